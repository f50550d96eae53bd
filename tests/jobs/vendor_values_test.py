"""Values and layouts that real programs write, each against the value that a person would read."""

import csv
import gzip
import io
import random
import struct
from fractions import Fraction

from support import cli


class Files(cli.TestCase):
    def query(self, content: str, *options: object, name: str = "in.csv") -> list[str]:
        return self.output("query", self.file(name, content), *options).splitlines()[1:]

    def refusal(self, content: str, *options: object) -> str:
        return self.error("query", self.file("in.csv", content), *options)


def column(*values: str, name: str = "x") -> str:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows([("k", name), *enumerate(values, 5)])
    return lines.getvalue()


def late(usual: str, odd: str, rows: int = 60_000) -> str:
    """A file whose one odd value lies between the places that are sampled."""
    values = [usual] * rows
    values[rows // 62] = odd
    return column(*values)


class Numbers(Files):
    def test_brackets_are_a_minus(self):
        spelt = ["(1,234.50)", "($5.25)", "$(7)", "(2.5%)", "(3.5) €", "($1.5M)", "9.5"]
        values = ["-1234.5", "-5.25", "-7", "-2.5", "-3.5", "-1500000", "9.5"]
        self.assertEqual(self.query(column(*spelt), "--select=x"), values)

    def test_a_suffix_is_a_power_where_the_column_shows_amounts(self):
        for spelt, values in [
            (["$950M", "$2.9T", "$1.2bn", "$5m"], [950e6, 2.9e12, 1.2e9, 5e6]),
            (["950M", "12B"], [950e6, 12e9]),
            (["1.5K", "3K", "7"], [1500, 3000, 7]),
            (["9.5bn", "100bn"], [9.5e9, 100e9]),
            (["9.50-", "20.00"], [-9.5, 20]),
        ]:
            self.assertEqual(list(map(float, self.query(column(*spelt), "--select=x"))), values)

    def test_codes_that_look_like_amounts_stay(self):
        for spelt in (
            ["1M", "3M", "12M"],
            ["7203.T", "6758.T"],
            ["(030)", "(089)"],
            ["3B", "4"],
            ["12B", "14K"],
        ):
            self.assertEqual(self.query(column(*spelt), "--select=x"), spelt)
        self.assertIn('"1M"', self.refusal(column("1M", "3M", "12M"), "--order-by=x"))

    def test_mostly_numbers_are_never_ordered_by_bytes(self):
        steps = [
            ["--select=max(x)"],
            ["--order-by=x"],
            ["--where=x > '50'"],
            ["--along=x", "--select=row_number()"],
            ["--select=max(coalesce(x, x))"],
            ["--group-by=k", "--select=last(x) as y", "--order-by=y"],
            ["--along=k", "--select=lag(x) as y", "--order-by=y"],
        ]
        for stray in ("#DIV/0!", "12.5*", "see note 3", "2024-01-02"):
            for step in steps:
                with self.subTest(stray=stray, step=step):
                    self.assertIn(stray, self.refusal(column("12.5", stray, "9", "100"), *step))

    def test_numbers_in_an_unknown_unit_are_not_either(self):
        for spelt in (["9.5x", "100.1x"], ["USD 9.50", "USD 100.00"]):
            self.assertEqual(self.query(column(*spelt), "--select=x"), spelt)
            self.assertIn(spelt[0], self.refusal(column(*spelt), "--select=max(x)"))
        self.assertEqual(self.query(column("E11.9", "A01.1"), "--select=max(x)"), ["E11.9"])

    def test_a_stray_word_makes_no_column_of_text_in_a_database(self):
        path = self.file("in.csv", column("9", "#DIV/0!", "100"))
        target = f"sqlite:{self.folder}/out.db?table=t"
        self.assertIn("in.csv:3", self.error("import", path, "--into", target))
        self.output("import", path, "--into", target, "--null=#DIV/0!")
        self.assertEqual(self.output("query", target, "--select=max(x)").split()[1], "100")

    def test_the_ways_out_work(self):
        content = column("12.5", "#DIV/0!", "9", "100")
        self.assertIn('--null="#DIV/0!"', self.refusal(content, "--select=max(x)"))
        self.assertEqual(self.query(content, "--select=max(x)", "--null=#DIV/0!"), ["100"])
        self.assertEqual(self.query(content, "--select=max(x)", "--type=x=text"), ["9"])
        self.assertEqual(self.query(content, "--select=max(cast(x as text))"), ["9"])
        both = ["--group-by=k", "--select=first(x), first(cast(x as text)) as b", "--order-by=b"]
        self.assertEqual([row[0] for row in self.query(content, *both)], ["6", "8", "5", "7"])

    def test_codes_keep_their_zeros_and_are_ordered_by_value(self):
        for content in (column("999", "1000", "0700"), late("999", "0700") + "1,1000\n"):
            self.assertEqual(self.query(content, "--select=min(x), max(x)"), ["0700,1000"])
            self.assertEqual(
                self.query(content, "--select=x", "--order-by=x desc", "--limit=2"), ["1000", "999"]
            )
            table = self.folder / f"table{len(content)}"
            self.output("import", self.file("in.csv", content), "--into", table)
            self.assertEqual(
                self.output("query", table, "--where=x like '0%'", "--select=x"), "x\n0700\n"
            )

    def test_a_formula_guards_a_code(self):
        content = 'x,d\n="0700",="2024-01-02"\n"=""9988""",="2024-01-03"\n'
        self.assertEqual(self.query(content, "--select=x, day(d)"), ["0700,2", "9988,3"])
        self.assertIn('"text"', self.output("schema", self.file("in.csv", 'x\n="9988"\n')))
        self.assertEqual(self.query(content, "--select=length(x)", "--dialect=default")[0], "7")

    def test_float32_is_rounded_once(self):
        def narrow(bits: int) -> Fraction:
            return Fraction(struct.unpack("f", struct.pack("I", bits))[0])

        texts, nearest = [], []
        for bits in (0x3F800000, 0x3F800001, 0x4B000005, 0x00000002, 0x7F7FFFF0):
            middle = (narrow(bits) + narrow(bits + 1)) / 2
            for side in (0, 1):
                texts.append(f"{int(middle * 10**200) + 2 * side - 1}e-200")
                nearest.append(float(narrow(bits + side)))
        texts.append("16777217.0000001")
        nearest.append(16777218.0)
        formula = '[[column]]\nname="t"\nsource="x"\ntype="text"\n'
        formula += '[[column]]\nname="x"\ntype="float32"\nformula="t"\n'
        for how in (["--type=x=float32"], ["--schema", self.file("s.toml", formula)]):
            found = self.query(column(*texts), "--select=x * 1", *how)
            self.assertEqual(list(map(float, found)), nearest)


class Times(Files):
    def test_local_midnights_keep_their_dates(self):
        days = ["2024-03-28 00:00:00+01:00", "2024-04-02 00:00:00+02:00"]
        self.assertEqual(self.query(column(*days), "--select=x"), ["2024-03-28", "2024-04-02"])
        live = column(*days, "2024-04-03 11:30:00+02:00")
        self.assertEqual(self.query(live, "--select=day(x)"), ["28", "2", "3"])
        days_late = late(days[0], "2024-04-03 11:30:00+02:00")
        self.assertEqual(self.query(days_late, "--group-by=day(x)"), ["3", "28"])
        mixed = column("2024-05-06T00:00+02:00", "2024-05-06T00:00-04:00", "2024-05-06T01:00Z")
        self.assertEqual(self.query(mixed, "--select=k", "--order-by=x"), ["5", "7", "6"])
        declared = self.query(column(days[0]), "--select=x", "--type=x=instant")
        self.assertEqual(declared, ["2024-03-27T23:00:00Z"])

    def test_a_zone_may_be_named(self):
        spelt = {
            "20240116 09:30:00 US/Eastern": "2024-01-16T14:30:00Z,-18000",
            "20240716 09:30:00 America/New_York": "2024-07-16T13:30:00Z,-14400",
            "2024-07-16 09:30:00 CEST": "2024-07-16T07:30:00Z,7200",
            "2024-07-16T09:30:00+09:00[Asia/Tokyo]": "2024-07-16T00:30:00Z,32400",
            "2024-07-16 09:30:00+05:30": "2024-07-16T04:00:00Z,19800",
        }
        self.assertEqual(
            self.query(column(*spelt), "--select=x, utc_offset(x)"), list(spelt.values())
        )

    def test_a_zone_that_does_not_settle_the_time_is_refused(self):
        twice = column("2024-11-02 01:30:00 US/Eastern", "2024-11-03 01:30:00 US/Eastern")
        self.assertIn("in.csv:3", self.refusal(twice))
        for text, pattern in [
            ("2024-01-16 09:30:00 CST", "yyyy-MM-dd HH:mm:ss 'CST'"),
            ("20240116 09:30 IST", "yyyyMMdd HH:mm 'IST'"),
        ]:
            self.assertIn(pattern, self.refusal(column(text), "--type=x=instant"))
            self.assertEqual(
                self.query(column(text), "--date-format", pattern), ["5,2024-01-16 09:30:00"]
            )

    def test_epochs_may_change_their_unit(self):
        epochs = column("1735603200", "1735603201500", "1735689600000000", "1735689600000000001")
        self.assertEqual(
            self.query(epochs, "--select=x", "--type=x=instant"),
            [
                "2024-12-31T00:00:00Z",
                "2024-12-31T00:00:01.5Z",
                "2025-01-01T00:00:00Z",
                "2025-01-01T00:00:00.000000001Z",
            ],
        )

    def test_a_spreadsheets_days_are_a_jobs_time(self):
        def times(header: str, *rows: str) -> list[str]:
            path = self.file("A.csv", f"{header},close\n" + "".join(f"{row},1\n" for row in rows))
            return [line.split(",")[1] for line in self.output("changes", path).splitlines()[1:]]

        self.assertEqual(times("Date", "25570", "45289"), ["1970-01-02", "2023-12-29"])
        moments = ["2024-01-02 09:30:00", "2024-01-02 09:31:07"]
        self.assertEqual(times("Date", "45293.39583", "45293.396609"), moments)
        self.assertEqual(times("Timestamp", "45293.3958333333", "45293.3966087963"), moments)
        self.assertEqual(times("Date,Time", "45293,0.395833333", "45293,0.396608796"), moments)

    def test_other_counts_are_not_taken_for_those(self):
        for header, value in [("time", "35999.954513652"), ("time", "36000"), ("date", "19724")]:
            message = self.error("changes", self.file("A.csv", f"{header},close\n{value},1\n"))
            self.assertIn("A.csv:2", message)


class Headers(Files):
    def test_pandas_numbers_its_columns(self):
        self.assertEqual(self.query(",0\na,1.5\nb,2.5\n"), ["a,1.5", "b,2.5"])
        self.assertEqual(self.query(",0,1\n0,5,6\n1,7,8\n"), ["0,5,6", "1,7,8"])
        for header, row in [("ticker,0", "KO,5.5"), (",,0", "KO,2024,5.5"), (",1,2", "0,5.5,3")]:
            self.assertEqual(self.query(f"{header}\n{row}\n"), [row])
        self.assertEqual(self.query("KO,0\nPG,5\n"), ["KO,0", "PG,5"])
        self.assertEqual(self.query("0,1\n2024-01-02,1.5\n"), ["2024-01-02,1.5"])
        self.assertEqual(self.query("0,1,2\n.5,1.5,2.5\n"), ["0.5,1.5,2.5"])
        self.assertEqual(self.query("0,1\n1,3\n"), ["0,1", "1,3"])
        self.assertIn("--header", self.refusal("0\n1.5\n2.5\n"))
        self.assertEqual(self.query("0\n1.5\n2.5\n", "--header"), ["1.5", "2.5"])

    def test_r_writes_row_names_with_no_cell_in_the_header(self):
        for content in [
            '"s" "v"\n"1" "A, B" 8\n"2" "C" NA\n',
            '"s"\t"v"\n"x"\t"A, B"\t8\n"y"\t"C"\tNA\n',
            '"s" "v"\n"A, B" 8\n"C" NA\n',
        ]:
            self.assertEqual(self.query(content, "--select=s, v"), ['"A, B",8', "C,"])
        self.assertEqual(self.query("s v\n1 A 8\n2 C 9\n", "--select=s, v"), ["A,8", "C,9"])

    def test_spaces_in_one_column_separate_nothing(self):
        for values in (["Apple Inc", "Coca Cola"], ["2024-01-02 09:30:00"], ["Item 1", "Item 2"]):
            self.assertEqual(self.query("\n".join(["The name", *values])), values)

    def test_a_header_that_lacks_its_last_name_is_still_refused(self):
        for content in [
            "time,open\n2024-01-02,1,2\n2024-01-03,1,2\n",
            "part,name\n1,bolt,5\n2,nut,6\n",
            "id\tname\n1\tbolt\t5\n2\tnut\t6\n",
            '"date"\t"open"\n"2024-01-02"\t10\t11\n"2024-01-03"\t12\t13\n',
        ]:
            self.assertIn("3 fields", self.refusal(content))

    def test_symbols_side_by_side_give_a_row_each(self):
        rows = [
            "2024-01-02,A,11,8",
            "2024-01-02,B,,",
            "2024-01-03,A,14,12",
            "2024-01-03,B,103.5,100",
        ]
        by_price = "2024-01-02,11,,8,\r\n\r\n2024-01-03,14,103.5,12,100\r\n"
        by_symbol = "2024-01-02,11,8,,\n2024-01-03,14,12,103.5,100\n"
        for content in [
            "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n" + by_price,
            ",Close,Close,Open,Open\n,A,B,A,B\nDate,,,,\n" + by_price,
            "Date,Close,Close,Open,Open\n,A,B,A,B\n" + by_price,
            "Ticker,A,A,B,B\nPrice,Close,Open,Close,Open\nDate,,,,\n" + by_symbol,
            ",A,A,B,B\n,Close,Open,Close,Open\nDate,,,,\n" + by_symbol,
        ]:
            with self.subTest(content):
                self.assertEqual(self.query(content, "--select=Date, Ticker, Close, Open"), rows)
                self.assertEqual(
                    self.query(content, "--where=Ticker = 'B'", "--split-size=7"), rows[1::2]
                )
        one = "Ticker,A,A\nPrice,Close,Open\nDate,,\n2024-01-02,11,8\n"
        self.assertEqual(self.query(one), rows[:1])
        digits = "Price,Close,Close\nTicker,0700,7203\nDate,,\n2024-01-02,1,2\n"
        self.assertEqual(self.query(digits), ["2024-01-02,0700,1", "2024-01-02,7203,2"])
        uneven = "Price,Close,Close,Open\nTicker,A,B,A\nDate,,,\n2024-01-02,1,2,3\n"
        self.assertIn("--skip 3", self.refusal(uneven))
        self.assertEqual(self.query(uneven, "--skip=3", "--names=d,a,b,c"), ["2024-01-02,1,2,3"])

    def test_a_row_of_units_is_no_row(self):
        for units in (",,-,-", "-,-,USD,shares", "------,----,-----,------", ",,[USD],-"):
            content = f"symbol,date,close,volume\n{units}\nA,2024-01-02,1.5,7\n"
            self.assertEqual(self.query(content), ["A,2024-01-02,1.5,7"])
        self.assertEqual(self.query("symbol,close\nA,-\nB,2\n"), ["A,", "B,2"])

    def test_a_named_row_with_no_number_is_no_row_of_units(self):
        for missing in ("NM", "Suspended", "Err:502"):
            self.assertEqual(
                self.query(f"name,pe\nAcme,{missing}\nBeta,9.5\n", "--select=name"),
                ["Acme", "Beta"],
            )
        content = "name,pe,eps\nAcme,NM,neg\nBeta,9.5,1\n"
        self.assertIn("--header", self.refusal(content))
        self.assertEqual(len(self.query(content, "--header")), 2)


class Endings(Files):
    def test_unlabelled_totals_are_found_in_a_long_file(self):
        rows = [f"S{i},2024-01-02,{i % 7}.25,{i}\n" for i in range(30_000)]
        content = "symbol,date,price,volume\n" + "".join(rows)
        total = sum(range(30_000))
        for last in (f",,3.25,{total}\n", f'All,,,"{total:,}"\n'):
            plain = self.file("in.csv", content + last)
            packed = self.file("in.csv.gz", gzip.compress(plain.read_bytes()))
            for path, piped in [(plain, None), (packed, None), ("-", content + last)]:
                self.assertRegex(self.error("query", path, input=piped or ""), ":30002: .* totals")
                count = self.output(
                    "query", path, "--select=count(*)", "--skip-footer=1", input=piped or ""
                )
                self.assertEqual(count.split()[1], "30000")
        self.assertEqual(
            self.query(content + f",,3.25,{total + 999}\n", "--select=count(*)"), ["30001"]
        )

    def test_totals_may_be_rounded_apart_from_their_terms(self):
        rng = random.Random(6)
        for label in ("", "All") * 5:
            values = [rng.uniform(0, 1000) for _ in range(500)]
            rows = "".join(f"a{i},{value:.2f}\n" for i, value in enumerate(values))
            self.assertIn("totals", self.refusal(f"k,v\n{rows}{label},{sum(values):.2f}\n"))
        self.assertIn("totals", self.refusal("k,v\na,100\nb,200\nc,300\n,600\n"))
        self.assertEqual(len(self.query("k,v\na,1\nb,2\nc,3\n,6\n")), 4)

    def test_a_row_of_nulls_is_read_back(self):
        source = self.file("in.csv", 'k,n,s,t\n1,5,a,b\n2,,,\n3,,"",\n4,,#N/A,\n')
        for columns in ("n", "s", "s, n", "n, s", "s, t"):
            for name in ("out.csv", "out.tsv"):
                self.output("query", source, "--select", columns, "-o", self.folder / name)
                self.assertEqual(
                    self.output("query", self.folder / name, "--output-format=jsonl"),
                    self.output("query", source, "--select", columns, "--output-format=jsonl"),
                )


class CompressedTwins(Files):
    def test_what_lies_past_the_head_counts_as_in_a_plain_file(self):
        padding = "p" * 200
        for early, later, step, expected in [
            ("01/02/2024;1", "25/02/2024;1", "min(x)", "2024-02-01"),
            ("1.234;1", "1.234;2,5", "max(x)", "1234"),
            ("7;1", "word;1", "count_distinct(x)", "2"),
            ("--;1", "5;1", "count(*) + count(x) * 0", "100000"),
            (";1", "1,5;1", "sum(x)", "75000"),
        ]:
            for delimiter in ";|":
                with self.subTest(early=early, delimiter=delimiter):
                    lines = ["x;y;z\n", *[f"{row};{padding}\n" * 50_000 for row in (early, later)]]
                    content = "".join(lines).replace(";", delimiter).encode()
                    plain = self.file("in.csv", content)
                    packed = self.file("in.csv.gz", gzip.compress(content, 1))
                    for path, ranks in [(plain, None), (packed, 2 if delimiter == "|" else None)]:
                        found = self.output("query", path, "--select", step, ranks=ranks)
                        self.assertEqual(found.splitlines()[1], expected)
                    self.assertEqual(self.output("schema", packed), self.output("schema", plain))
