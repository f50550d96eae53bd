"""What `quern query` adds to the engine's steps, --explain and --config."""

import gzip
import shlex

from support import cli, manual

PRICES = "symbol,date,close,Adj Close\nB,2024-01-03,4,1\nA,2024-01-02,6,3\nB,2024-01-02,5,2\n"

ANSWERS = {
    "--along date --select 'first(close) as a, last(close) as b'": "a,b 6,4",
    "--along date --select 'close, lag(close) as a'": "close,a 6, 5,6 4,5",
    "--along date --select 'close - sum(close) as a'": "a -9 -10 -11",
    "--where \"from_epoch(close) < '1970-01-02'\" --select close": "close 4 6 5",
    "--along 'close desc' --select close": "close 6 5 4",
    "--over symbol --along 'input_order()' --select 'lag(close, 1, 0) as a'": "a 0 0 4",
    "--select 'file_name() as a' --limit 1": "a prices.csv",
    "--select '-close as close' --order-by close": "close -6 -5 -4",
    "--select 'close as a' --order-by '\"Adj Close\"DESC'": "a 6 5 4",
    "--select 'close as a' --order-by 'date asc, 1'": "a 5 6 4",
    "--select 'close as a' --order-by 'date, date desc, a'": "a 5 6 4",
    "--select close --order-by \"symbol in ('B', 'a, d') desc, date\"": "close 5 4 6",
    "--select close --having 'close < 6' --order-by date": "close 5 4",
    "--select '-close, date as d' --order-by -close": "-close,d -6,2024-01-02 -5,2024-01-02 "
    "-4,2024-01-03",
    "--over symbol --along date --select close --order-by 'lag(close)'": "close 4 6 5",
    "--group-by symbol --select 'count(*) as n' --order-by 'count(*) desc'": "symbol,n B,2 A,1",
    "--group-by symbol --select 'sum(close) as s' --having 'SUM( close ) > 6'": "symbol,s B,9",
    "--group-by symbol --having 'count(*) = 1' --order-by 'min(date)'": "symbol A",
    "--group-by 'close+1' --select '(CLOSE + 1) * 2 as a' --limit 1": "close+1,a 5,10",
    "--join prices.csv --on 'close = \"Adj Close\"' --how anti --select close": "close 4 6 5",
    "--join prices.csv --on symbol --how semi --select close": "close 4 6 5",
    "--join prices.csv --how cross --where 'close > right_close' --select 'count(*) as n'": "n 3",
    "--group-by 'day(date) as d' --having 'd > 0 and day(date) = 3'": "d 3",
    "--select \"sum(symbol='a')\" --having \"sum(symbol='A') > 0\"": "sum(symbol='a') 0",
}
MISTAKES = {
    "--over symbol --select '-close as close' --having 'close > max(close)'": '--having: "close"',
    "--where 'shut > 1'": '--where: there is no column "shut"',
    "--select shut": '--select: there is no column "shut"',
    "--group-by shut --select 'sum(close)'": '--group-by: there is no column "shut"',
    "--over shut --along date": '--over: there is no column "shut"',
    "--over symbol --along shut": '--along: there is no column "shut"',
    "--along date --select 'lag(shut)'": '--select: there is no column "shut"',
    "--select close --order-by shut": '--order-by: there is no column "shut"',
    "--select close --order-by 'date, 2'": "--order-by: this key is a constant",
    "--group-by symbol --order-by date": '--order-by: "date" is neither a key',
    "--group-by symbol --order-by 'sum(shut)'": '--order-by: there is no column "shut"',
    "--select '-close as close' --order-by 'close + day(date)'": '--order-by: "close" is a name',
    "--select symbol --order-by 'max(close)'": "--order-by: max is an aggregate",
    "--select \"format_time(date, 'yyyy-mm')\"": "--select: the pattern has minutes but no hour",
    "--select \"bucket(date, '1m')\"": "--select: a date has no time of day",
    "--along date --select \"moving_sum(close, '3m')\"": "--select: along dates, a span needs",
    "--select 'lag(close)'": "--select: lag runs along a series",
    "--join prices.csv --on shut": "--on: the join's left side",
    "--join none.csv --on symbol": "--join: cannot open none.csv",
}
CONFIG_MISTAKES = {
    "\nlimt = 1": 'job.toml:2: query has no key "limt"\n  did you mean "limit"?',
    "config = 'job.toml'": 'job.toml:1: query has no key "config"',
    "[reading]": 'job.toml:1: query has no key "reading"',
    "\n\nlimit = ": "job.toml:3: ",
    "limit = 1.5": 'job.toml:1: limit: "1.5" is not a whole number',
    "where = 'a >'": "job.toml:1: where: expected",
    "where = true": "job.toml:1: where: the value must be a string",
    "quiet = 'yes'": "job.toml:1: quiet: the value must be true or false",
    "select = ['a', 'b']": "job.toml:1: select: this option takes one value",
    "type = [['a=text']]": "job.toml:1: type: the value must be a string",
    "order-by = 'a'\norder_by = 'a'": "job.toml:2: order_by: this option is given more than once",
    'output = "a\\u0000.csv"': "job.toml:1: output: the value holds a null",
}


class WithPrices(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.file("prices.csv", PRICES)

    def lines(self, words: str, ranks: int | None = None) -> list[str]:
        return self.output(*shlex.split(words), cwd=self.folder, ranks=ranks).splitlines()

    def refusal(self, words: str, status: int) -> str:
        return self.error(*shlex.split(words), status=status, cwd=self.folder)


class Steps(WithPrices):
    def test_along_and_order_by(self) -> None:
        for words, rows in ANSWERS.items():
            with self.subTest(words):
                self.assertEqual(self.lines(f"query prices.csv {words}"), rows.split())

    def test_an_error_names_its_option(self) -> None:
        for words, text in MISTAKES.items():
            with self.subTest(words):
                self.assertIn(f"quern: {text}", self.refusal(f"query prices.csv {words}", 1))

    def test_the_right_side_has_its_own_files_and_reading_options(self) -> None:
        self.file("a.txt", "A:1.50\n")
        self.file("b.txt", "B:2.50\n")
        rows = self.lines(
            "query prices.csv --join a.txt --join b.txt --on 'symbol = ticker' --right-delimiter : "
            "--right-names ticker,close --right-type close=text --select 'close + 1, right_close'"
        )
        self.assertEqual(rows[1:], ["5,2.50", "7,1.50", "6,2.50"])

    def test_the_right_side_is_never_overwritten(self) -> None:
        right = self.file("right.csv", PRICES)
        self.refusal("query prices.csv --join right.csv --on symbol -o right.csv", 1)
        self.assertEqual(right.read_text(), PRICES)


class Explain(WithPrices):
    def test_every_job_prints_its_plan_once_and_writes_nothing(self) -> None:
        for job in ("query prices.csv", "yearly prices.csv --role open=close", "generate prices"):
            plan = self.lines(f"{job} --explain -o out.csv")
            self.assertTrue(plan[0].startswith("read "), plan)
            self.assertEqual([path.name for path in self.folder.iterdir()], ["prices.csv"])
        self.assertEqual(self.lines(f"{job} --explain", ranks=2), plan)

    def test_nothing_runs(self) -> None:
        overflows = "query prices.csv --select 'close * 9223372036854775807'"
        self.assertIn("overflow", self.refusal(overflows, 1))
        self.assertIn("compute close *", self.lines(f"{overflows} --explain")[1])


class Config(WithPrices):
    def test_the_command_line_overrides_each_option_as_a_whole(self) -> None:
        self.file("other.csv", "close,n\n10,1\n9,1\n")
        self.file(
            "jobs/job.toml",
            "inputs = ['other.csv', 'other.csv']\nselect = 'close'\norder_by = 'close'\nlimit = 3\n"
            "type = ['close=text', '*=text']\nsplit-size = 5\nexplain = false\n",
        )
        job = "query --config jobs/job.toml"
        self.assertEqual(self.lines(job, ranks=2), ["close", "10", "10", "9"])
        self.assertEqual(self.lines(f"{job} --type n=text --limit 1"), ["close", "9"])
        self.assertEqual(self.lines(f"{job} prices.csv"), ["close", "4", "5", "6"])

    def test_a_stock_job_takes_flags_and_dates(self) -> None:
        self.file(
            "job.toml",
            "inputs = 'prices.csv'\nrole = 'open=close'\nadjusted = true\nfrom = 2024-01-03\n",
        )
        self.assertEqual(self.lines("yearly --config job.toml")[1:], ["B,2024,1,4,1,-3,-75"])

    def test_a_mistake_gives_file_and_line(self) -> None:
        for content, text in CONFIG_MISTAKES.items():
            with self.subTest(content):
                self.file("job.toml", content)
                self.assertIn(text, self.refusal("query none.csv --config job.toml", 2))

    def test_the_file_must_be_one(self) -> None:
        self.assertIn("none.toml: No such file", self.refusal("query --config none.toml", 2))
        self.assertIn("not a regular file", self.refusal("query --config .", 2))


class Manual(manual.TestCase):
    def test_queries(self) -> None:
        self.follow("docs/query.md")

    def test_the_command_line(self) -> None:
        self.follow("docs/command-line.md")


class Summary(cli.TestCase):
    def test_rows_count_as_read_if_a_limit_ends_before_a_bad_one(self):
        text = "n\n" + "100\n" * 999 + "1,2\n"
        self.file("rows.csv", text)
        self.file("rows.csv.gz", gzip.compress(text.encode()))
        for name in ["rows.csv", "rows.csv.gz"]:
            job = ["query", self.folder / name, "--where", "n > 0", "--limit", 900]
            self.assertRegex(cli.run(*job).stderr, r"read (999|1,000) rows \(3.9 KiB")


class Joins(cli.TestCase):
    def test_a_limit_ends_a_join_of_many_matches_early(self):
        rows = self.file("rows.csv", "k,n\n" + "".join(f"1,{n}\n" for n in range(100_000)))
        join = ["query", rows, "--join", rows, "--on", "k", "--limit", 60_002]
        expected = "k,n,right_n\n" + "".join(f"1,0,{n}\n" for n in range(60_002))
        for ranks in [None, 3]:  # All 10,000,000,000 pairs would outlast the time limit.
            self.assertEqual(self.output(*join, "--memory", "1G", ranks=ranks), expected)

    def test_the_range_of_many_keys_drops_no_row_that_is_wanted(self):
        least, greatest = -5, 2_200_000
        right = self.file(
            "right.csv", "k\n" + "".join(f"{k}\n" for k in range(least, greatest + 1))
        )
        keys = [least - 1, least, 0, "NA", greatest, greatest + 1, -(2**63), 2**63 - 1]
        left = self.file(
            "left.csv", "k,n\n" + "".join(f"{k},{n}\n" for n, k in enumerate(keys)) * 200_000
        )
        for join, kept in [("join", [1, 2, 4]), ("left join", range(8))]:
            query = f"select n, count(*) as c from '{left}' a {join} '{right}' b on a.k = b.k"
            expected = "n,c\n" + "".join(f"{n},200000\n" for n in kept)
            for ranks in [None, 3]:
                self.assertEqual(
                    self.output("sql", f"{query} group by n order by n", ranks=ranks), expected
                )

    def test_an_integer_key_is_never_rounded_to_match(self):
        left = self.file("left.csv", f"id\n{2**53 + 1}\n")
        right = self.file("right.csv", f"id\n{2**53}\n0.5\n")
        self.assertIn("left.csv:2", self.error("query", left, "--join", right, "--on", "id"))
