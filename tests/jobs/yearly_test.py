"""`quern yearly` from outside, against sums by math.fsum."""

import csv
import datetime
import io
import itertools
import math
import os
import random
import resource
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from support import cli

HEADER = "symbol,year,days,open_sum,close_sum,gain,gain_pct\n"
Result = tuple[str, int, int, float, float, float, float]


class Row(NamedTuple):
    symbol: str
    date: datetime.date
    open: float
    close: float
    volume: int
    adj_close: float


def random_rows(count: int) -> list[Row]:
    """In no order, and of such different sizes that a plain sum would depend on the order."""
    rng = random.Random(count)

    def price() -> float:
        return round(rng.uniform(1, 10) * 10.0 ** rng.randrange(9), rng.randrange(7))

    symbols = ["A", "NA", "BRK.B", "O'NEIL", "0700", "A NAME OF MANY LETTERS"]
    return [
        Row(
            symbol,
            datetime.date(2019, 12, 1) + datetime.timedelta(day),
            price(),
            price(),
            rng.randrange(100),
            price(),
        )
        for symbol, day in rng.sample(list(itertools.product(symbols, range(900))), count)
    ]


def as_csv(rows: Iterable[Row]) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in [Row._fields, *rows])


def expected(rows: Iterable[Row]) -> list[Result]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.symbol, row.date.year].append(row)
    results = []
    for (symbol, year), group in sorted(groups.items()):
        opens = math.fsum(row.open for row in group)
        closes = math.fsum(row.close for row in group)
        gain = closes - opens
        results.append((symbol, year, len(group), opens, closes, gain, 100 * gain / opens))
    return results


def parsed(output: str) -> list[tuple[object, ...]]:
    lines = csv.reader(io.StringIO(output.removeprefix(HEADER)))
    return [(symbol, *map(float, numbers)) for symbol, *numbers in lines]


class Sums(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.rows = random_rows(600)
        self.prices = self.file("prices.csv", as_csv(self.rows))

    def check(self, rows: list[Row], *options: object) -> None:
        self.assertTrue(rows)
        self.assertEqual(parsed(self.output("yearly", self.prices, *options)), expected(rows))

    def test_sums_are_correctly_rounded(self) -> None:
        self.check(self.rows)

    def test_every_layout_writes_the_same_bytes(self) -> None:
        plain = self.output("yearly", self.prices, "--threads", 1)
        for ranks, threads, size in [(None, 3, "1"), (None, 2, "1K"), (2, 2, "97"), (3, 1, "4K")]:
            with self.subTest(ranks=ranks, threads=threads, size=size):
                layout = ["--threads", threads, "--split-size", size, "--memory", "64K"]
                self.assertEqual(self.output("yearly", self.prices, *layout, ranks=ranks), plain)

    def test_adjusted_replaces_only_the_close(self) -> None:
        self.check([row._replace(close=row.adj_close) for row in self.rows], "--adjusted")

    def test_filters_all_apply_and_include_their_ends(self) -> None:
        rows = [r for r in self.rows if r.symbol in ("O'NEIL", "0700", "NA") and r.volume > 20]
        dates = sorted(row.date for row in rows)
        first, last = dates[20], dates[-20]
        self.check(
            [row for row in rows if first <= row.date <= last],
            *["--symbols", "O'NEIL, 0700", "--symbols", "NA", "--where", "volume > 20"],
            *["--from", first, "--to", last],
        )

    def test_a_symbol_is_never_read_as_an_expression(self) -> None:
        message = self.error("yearly", self.prices, "--symbols", "X') or ('1'='1")
        self.assertIn("""no row has the symbol "X') or ('1'='1\"""", message)


class Edges(cli.TestCase):
    def yearly(self, rows: str, *options: object) -> str:
        path = self.file("in.csv", "symbol,date,open,close\n" + rows)
        return self.output("yearly", path, *options).removeprefix(HEADER)

    def test_a_header_alone_gives_a_header_alone(self) -> None:
        self.assertEqual(self.yearly("", "--from", "2020-01-01"), "")

    def test_symbols_that_match_nothing_get_a_hint(self) -> None:
        path = self.file("in.csv", "symbol,date,open,close\nIBM,2024-01-02,1,2\n")
        self.assertIn("letter case", cli.run("yearly", path, "--symbols", "ibm").stderr)
        self.assertNotIn("letter case", cli.run("yearly", path, "--symbols", "IBM").stderr)

    def test_gain_pct_is_null_when_the_opens_sum_to_zero(self) -> None:
        self.assertEqual(self.yearly("A,2024-01-02,0,2\n"), "A,2024,1,0,2,2,\n")

    def test_to_keeps_the_whole_day(self) -> None:
        rows = "A,2024-03-01 00:00:00,1,2\nA,2024-03-01 23:59:59.9,1,2\nA,2024-03-02 00:00:00,8,8\n"
        kept = self.yearly(rows, "--from", "2024-03-01", "--to", "2024-03-01")
        self.assertEqual(kept, "A,2024,2,2,4,2,100\n")

    def test_a_bad_value_in_a_row_that_is_filtered_out_is_no_error(self) -> None:
        rows = "A,2024-01-02,1,2\nB,soon,cheap,2\n"
        self.assertEqual(self.yearly(rows, "--symbols", "A"), "A,2024,1,1,2,1,100\n")

    def test_rows_with_gaps_are_left_out_and_counted_after_the_filters(self) -> None:
        rows = "A,2024-01-02,1,2\nA,,4,4\nA,2024-01-04,NA,8\nA,2024-01-05,16,\nB,2024-01-05,,\n"
        path = self.file("in.csv", "symbol,date,open,close\n" + rows)
        result = cli.run("yearly", path, "--symbols", "A", "--split-size", 9, ranks=2)
        self.assertEqual(result.stdout, HEADER + "A,2024,1,1,2,1,100\n")
        self.assertEqual(result.stderr.count("left out 3 (no time or no open or no close)"), 1)


class BadInput(cli.TestCase):
    def check_fails(self, *arguments: object, says: list[str], ranks: int | None = None) -> None:
        """One message, exit 1, and nothing in the output's folder changes."""
        earlier = self.file("out/yearly.csv", "earlier\n")
        message = self.error("yearly", *arguments, "-o", earlier, "--quiet", ranks=ranks)
        self.assertEqual(message.count("quern: "), 1, message)
        for text in says:
            self.assertIn(text, message)
        self.assertEqual(os.listdir(earlier.parent), [earlier.name])
        self.assertEqual(earlier.read_text(), "earlier\n")

    def test_a_bad_row_on_any_rank_stops_the_job(self) -> None:
        bad_rows = {
            "A,2023-02-29,1,2": "2023-02-29",
            "A,2023-02-28,1,2,3": "5 fields",
            "A,2023-02-28,one,2": '"one"',
        }
        for rank, (bad, cause) in enumerate(bad_rows.items()):
            with self.subTest(bad):
                lines = ["symbol,date,open,close"] + ["A,2023-02-28,1.5,2.5"] * 149
                lines[25 + 50 * rank] = bad  # in the middle of this rank's split
                path = self.file("bad.csv", "\n".join(lines))
                place = f"bad.csv:{26 + 50 * rank}:"
                self.check_fails(path, "--split-size", 1060, says=[place, cause], ranks=3)

    def test_a_missing_file_or_role_stops_the_job(self) -> None:
        path = self.file("in.csv", "symbol,date,worth\nA,2024-01-02,1\n")
        for ranks in (None, 2):
            self.check_fails(self.folder / "none.csv", says=["none.csv"], ranks=ranks)
            self.check_fails(path, says=['"worth"', "--role open="], ranks=ranks)

    def test_a_late_bad_row_prints_no_result_and_makes_no_file(self) -> None:
        path = self.file("bad.csv", as_csv(random_rows(5000)) + "A,2024-01-02\n")
        result = cli.run("yearly", path, "--split-size", "1K")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("bad.csv:5002:", self.error("yearly", path, "-o", self.folder / "new.csv"))
        self.assertEqual(os.listdir(self.folder), ["bad.csv"])

    def test_a_failed_write_keeps_the_earlier_output(self) -> None:
        path = self.file("in.csv", as_csv(random_rows(100)))
        earlier = self.file("out/yearly.csv", "earlier\n")

        def limit_file_size() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        message = self.error("yearly", path, "-o", earlier, preexec_fn=limit_file_size)
        self.assertIn("yearly.csv", message)
        self.assertEqual(os.listdir(earlier.parent), [earlier.name])
        self.assertEqual(earlier.read_text(), "earlier\n")

    def test_the_output_is_never_an_input(self) -> None:
        content = as_csv(random_rows(3))
        path = self.file("in.csv", content)
        self.assertIn("input", self.error("yearly", path, "-o", path))
        self.assertEqual(path.read_text(), content)
