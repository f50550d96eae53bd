"""Numbers, dates and times as people write them. Python writes them, and knows what they mean."""

import datetime as dt
import random
from decimal import Decimal

from support import cli

SPELLINGS_OF_DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%y%m%d", "%Y-%b-%d", "%Y年%-m月%-d日"),
    *("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%-d.%-m.%Y", "%d/%m/%y", "%y-%m-%d"),
    *("%m/%d/%Y", "%-m/%-d/%Y", "%m-%d-%Y", "%-m/%-d/%y"),
    *("%d-%^b-%Y", "%d-%b-%y", "%b %-d, %Y", "%-d %B %Y", "%d%^b%Y", "%A, %B %-d, %Y"),
]
SPELLINGS_OF_TIMESTAMPS = [
    *("%Y-%m-%dT%H:%M:%S", "%Y%m%d %H%M%S", "%Y%m%d%H%M%S", "%Y%m%d %H:%M:%S"),
    *("%-m/%-d/%Y %-I:%M:%S %p", "%d.%m.%Y %H:%M:%S", "%b %d, %Y, %I:%M:%S %p"),
]


def grouped(number, thousands, mark):
    return f"{number:,}".translate({ord(","): thousands, ord("."): mark})


SPELLINGS_OF_NUMBERS = [
    lambda n: grouped(n, ",", "."),
    lambda n: grouped(n, ".", ","),
    lambda n: grouped(n, "", ","),
    lambda n: grouped(n, "\u202f", ",") + "\u00a0€",
    lambda n: grouped(n, " ", ",") + " %",
    lambda n: grouped(n, "'", "."),
    lambda n: f"{'-' if n < 0 else ''}${abs(n):,}",
    lambda n: f"£{n}".replace("-", "\u2212"),
    lambda n: f"{n:+}%",
    lambda n: f"{n:E}".replace(".", ","),
]


class Reading(cli.TestCase):
    def write(self, name, values, separator=","):
        rows = "".join(f'x{separator}"{value}"\n' for value in values)
        return self.file("input.csv", f"k{separator}{name}\n{rows}")

    def column(self, name, values, *options, separator=","):
        path = self.write(name, values, separator)
        return self.output("query", path, "--select", f'"{name}"', *options).splitlines()[1:]

    def refusal(self, name, values, *options, separator=","):
        return self.error("query", self.write(name, values, separator), *options)


class Numbers(Reading):
    def test_floats_printed_in_full_keep_their_bits(self):
        draw = random.Random(17)
        values = [draw.uniform(-1, 1) * 10.0 ** draw.randint(-30, 30) for _ in range(2000)]
        self.assertEqual([float(x) for x in self.column("x", map(repr, values))], values)
        commas = [repr(x).replace(".", ",") for x in values] + ["1234567890123456,"]
        read = self.column("x", commas, separator=";")
        self.assertEqual([float(x) for x in read], [*values, 1234567890123456.0])
        refusal = self.refusal("x", ["1.5", "3.5000000000000001e38"], "--type=x=float32")
        self.assertIn("too large for float32", refusal)
        no_value = "-999.00000000000001"
        self.assertEqual(
            self.output("query", self.write("x", ["1.5", no_value]), f"--null={no_value}"),
            "k,x\nx,1.5\nx,\n",
        )

    def test_every_spelling_gives_the_nearest_float(self):
        generator = random.Random(1)
        for index, spell in enumerate(SPELLINGS_OF_NUMBERS):
            for separator in ",;\t":
                numbers = [
                    Decimal(generator.randrange(-(10**size), 10**size)).scaleb(-decimals)
                    for size in range(1, 18)
                    for decimals in range(5)
                ]
                with self.subTest(spelling=index, separator=separator):
                    read = self.column("x", map(spell, numbers), separator=separator)
                    self.assertEqual(list(map(float, read)), list(map(float, numbers)))

    def test_grouped_integers_stay_exact(self):
        values = ["9,007,199,254,740,993", "12,34,567", "-1,000"]
        self.assertEqual(self.column("x", values), ["9007199254740993", "1234567", "-1000"])

    def test_wrong_groups_are_not_numbers(self):
        for value in ["1,23,4", "1234,567.5", "1,234 567", "0,123.5", "$5%", "--1"]:
            with self.subTest(value):
                self.assertIn(":3: ", self.refusal("x", ["1.5", value], "--type", "x=float64"))

    def test_two_readings_need_the_option(self):
        for value, separator in [("1,234", ","), ("1,234", ";"), ("1.234", ";")]:
            for option in [[], ["--relaxed"], ["--rejects", self.folder / "bad.csv"]]:
                self.assertIn("--decimal", self.refusal("x", [value], *option, separator=separator))
        self.assertEqual(self.column("x", ["1,234"], "--decimal", "."), ["1234"])
        self.assertEqual(self.column("x", ["1,234"], "--decimal", ","), ["1.234"])
        self.assertEqual(self.column("x", ["1.234"]), ["1.234"])

    def test_a_doubt_in_an_unused_column_is_no_error(self):
        path = self.write("x", ["1,234"])
        self.assertEqual(self.output("query", path, "--select", "k"), "k\nx\n")

    def test_other_columns_show_the_mark_but_files_with_another_separator_do_not(self):
        german = self.file("a.csv", "close;volume\n9,5;1.234\n")
        english = self.file("b.csv", 'close,volume\n9.5,"1,234"\n')
        self.assertEqual(self.output("query", german, english), "close,volume\n" + "9.5,1234\n" * 2)
        german.write_text("close;volume\n9;1.234\n")
        self.assertIn("a.csv:2", self.error("query", german, english))

    def test_the_other_mark_is_a_bad_row(self):
        self.assertIn(':4: column "x": "1,25"', self.refusal("x", ["1.5", "2.5", "1,25"]))

    def test_a_word_does_not_turn_thousands_into_decimals(self):
        for text in ["k;close;x\na;9,5;1.234\nb;9,5;n.v.\nc;1;2\n", "k;x\na;1.234\nb;?\nc;2,0\n"]:
            query = ["query", self.file("a.csv", text), "--select", "sum(x) as x"]
            self.assertEqual(self.output(*query, "--where", "k <> 'b'"), "x\n1236\n")

    def test_suffixes_shift_the_exponent_of_volumes_and_declared_numbers(self):
        values = ["1.38M", "610.66K", "0.07K", "2B", "-"]
        expected = ["1380000", "610660", "70", "2000000000", '""']
        self.assertEqual(self.column("Vol.", values), expected)
        self.assertEqual(self.column("x", values, "--type", "x=int64"), expected)
        self.assertEqual(self.column("x", values), expected)

    def test_null_words_can_be_added_and_leave_text_alone(self):
        nulls = ["--null", "-999", "--null", "n.v."]
        self.assertEqual(self.column("x", [1, -999, "N.V."], *nulls), ["1", '""', '""'])
        self.assertEqual(self.column("x", ["a", "n.v."], *nulls), ["a", "n.v."])

    def test_the_error_is_at_the_word_among_spelt_numbers(self):
        message = self.refusal("x", ["$1.50", "$2.50", "soon"], "--select", "sum(x)")
        self.assertIn(':4: column "x": "soon" is not a number', message)

    def test_the_summary_says_why_numbers_are_text(self):
        result = cli.run("query", self.write("x", [1, 2, "soon"]))
        self.assertIn('"x" is text because of "soon"', result.stderr)

    def test_a_late_value_widens_on_any_layout(self):
        rows = ["A;1\n"] * 200_000
        rows[77_777] = "A;1.000,25\n"
        query = ["query", self.file("a.csv", "k;x\n" + "".join(rows)), "--select", "sum(x) as x"]
        for ranks in [None, 3]:
            self.assertEqual(self.output(*query, ranks=ranks), "x\n200999.25\n")


class Dates(Reading):
    def test_every_spelling_of_a_date(self):
        days = [dt.date(1998, 12, 1) + dt.timedelta(7 * i) for i in range(300)]
        for spelling in SPELLINGS_OF_DATES:
            with self.subTest(spelling):
                read = self.column("Date", [day.strftime(spelling) for day in days])
                self.assertEqual(read, list(map(str, days)))

    def test_every_spelling_of_a_timestamp(self):
        times = [dt.datetime(2023, 12, 1) + dt.timedelta(seconds=20_011 * i) for i in range(300)]
        for spelling in SPELLINGS_OF_TIMESTAMPS:
            with self.subTest(spelling):
                read = self.column("date", [time.strftime(spelling) for time in times])
                self.assertEqual(read, list(map(str, times)))

    def test_zones_and_the_environment(self):
        values = ["Mon, 06 May 2024 13:30:00 GMT", "2024-05-06 09:30 -0400", "20240506T133000Z"]
        environment = {"TZ": "Asia/Tokyo", "LC_ALL": "de_DE.UTF-8"}
        read = self.output("query", self.write("t", values), env=environment)
        self.assertEqual(read, "k,t\n" + "x,2024-05-06T13:30:00Z\n" * 3)

    def test_an_order_that_the_sample_does_not_prove_needs_the_option(self):
        for values in [
            ["03/04/2024", "03/05/2024"],
            ["25/03/2024", "03/25/2024", "03/04/2024"],
            ["24/03/25", "24/03/26"],
            ["010324", "020324", "030324"],
        ]:
            with self.subTest(values):
                self.assertIn("--date-format", self.refusal("date", values, "--relaxed"))

    def test_a_pattern_gives_the_order_for_its_like_too(self):
        read = self.column("d", ["03/04/2024", "3.5.2024 09:30"], "--date-format", "dd/MM/yyyy")
        self.assertEqual(read, ["2024-04-03 00:00:00", "2024-05-03 09:30:00"])
        self.assertEqual(
            self.column("d", ["2024-03-04"], "--date-format", "yyyy-dd-MM"), ["2024-04-03"]
        )
        self.assertIn(":2: ", self.refusal("d", ["25/03/2024"], "--date-format", "MM/dd/yyyy"))

    def test_digits_are_dates_only_under_such_a_name(self):
        self.assertEqual(self.column("volume", [20240506]), ["20240506"])
        self.assertEqual(
            self.column("volume", [20240506], "--date-format", "yyyyMMdd"), ["20240506"]
        )
        self.assertEqual(self.column("day", [20240506, 20240230]), ["20240506", "20240230"])
        self.assertEqual(self.column("x", [20240506], "--type", "x=date"), ["2024-05-06"])

    def test_two_digit_years(self):
        values = ["15-Mar-39", "15-Mar-40"]
        self.assertEqual(self.column("d", values), ["2039-03-15", "1940-03-15"])
        self.assertEqual(
            self.column("d", values, "--first-year", 1900), ["1939-03-15", "1940-03-15"]
        )

    def test_a_date_that_does_not_exist_is_an_error(self):
        for values in [
            ["2023-02-28", "2023-02-29"],
            ["28-Feb-23", "29-Feb-23"],
            ["30/04/2024", "31/04/2024"],
        ]:
            self.assertRegex(self.refusal("d", values), ":3: .* does not exist")

    def test_hints_name_the_options_of_the_second_input(self):
        left = self.file("left.csv", "k,n\nx,1\n")
        join = ["query", left, "--join", self.write("d", ["03/04/2024"]), "--on", "k"]
        self.assertIn("add --right-date-format", self.error(*join))
        self.assertIn("2024-03-04", self.output(*join, "--right-date-format", "MM/dd/yyyy"))

    def test_hints_leave_a_value_that_looks_like_a_flag_alone(self):
        left = self.file("left.csv", "k,n\nx,1\n")
        right = self.file("right.csv", "k,v\nx,--type\n")
        error = self.error("query", left, "--join", right, "--on", "k", "--right-type", "v=int64")
        self.assertIn('column "v": "--type" is not', error)
        self.assertIn('add --right-null="--type"', error)


class TimesOfStockJobs(cli.TestCase):
    def rows_at(self, header, rows, moment, *options):
        """How many rows `yearly` finds at a moment, which is an expression."""
        text = f"{header},open,close\n" + "".join(f"{row},1,1\n" for row in rows)
        result = self.output("yearly", self.file("A.csv", text), "--where", moment, *options)
        return sum(int(line.split(",")[2]) for line in result.splitlines()[1:])

    def test_epochs_in_each_unit(self):
        second = int(dt.datetime(2024, 5, 6, 13, 30, tzinfo=dt.UTC).timestamp())
        for suffix in ["", ".0", "000", "000000", "000000000"]:
            rows = [f"{second}{suffix}", f"{second + 1}{suffix}"]
            self.assertEqual(self.rows_at("unix", rows, "time = '2024-05-06T13:30:00Z'"), 1)

    def test_other_numbers_among_epochs_are_bad_rows(self):
        for value in ["17150022000", "45418"]:
            text = f"unix,open,close\n1715002200000,1,1\n1715002201000,1,1\n{value},1,1\n"
            self.assertIn(
                f':4: column "unix": "{value}"', self.error("yearly", self.file("A.csv", text))
            )

    def test_a_role_makes_digits_dates(self):
        self.assertEqual(
            self.rows_at("x", [20240506], "time = '2024-05-06'", "--role", "time=x"), 1
        )

    def test_digits_beside_a_date_are_times_of_day(self):
        for times in [
            ["093000", "160000"],
            [93000, 160000],
            [93000000, 160000000],
            ["9:30 AM", "4:00 PM"],
        ]:
            rows = [f"20240506,{time}" for time in times]
            self.assertEqual(self.rows_at("day,trade_time", rows, "time = '2024-05-06 09:30'"), 1)

    def test_four_digits_need_a_pattern(self):
        path = self.file("A.csv", "date,time,open,close\n20240506,930,1,1\n20240506,1600,1,1\n")
        self.assertIn("--date-format HHmm", self.error("yearly", path))
        rows = ["20240506,930", "20240506,1600"]
        self.assertEqual(
            self.rows_at("day,trade_time", rows, "hour(time) = 16", "--date-format", "HHmm"), 1
        )

    def test_a_time_that_the_sample_of_midnights_missed_is_not_dropped(self):
        rows = ["20240506,000000,1,1\n"] * 100_000
        rows[33_333] = "20240506,093000,1,1\n"
        path = self.file("A.csv", "date,time,open,close\n" + "".join(rows))
        self.assertRegex(self.error("yearly", path), '(?s):33335: .*--type "time=time"')
        kept = self.output("yearly", path, "--type", "time=time", "--duplicates=keep")
        self.assertIn(",100000,", kept)

    def test_one_instant_at_midnight_among_others(self):
        rows = ["2024-05-06T00:00:00Z", "2024-05-06T01:00:00Z"]
        self.assertEqual(self.rows_at("time", rows, "hour(time) = 1"), 1)
