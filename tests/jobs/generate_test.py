"""`quern generate prices` from outside."""

import csv
import datetime
import hashlib
import io
import itertools
import math
import statistics

from support import cli


class GeneratePrices(cli.TestCase):
    def text(self, symbols: int, days: int, *options: object, ranks: int | None = None) -> str:
        size = ["--symbols", symbols, "--days", days]
        return self.output("generate", "prices", *size, *options, ranks=ranks)

    def rows(self, symbols: int, days: int, *options: object) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.text(symbols, days, *options))))

    def test_every_symbol_has_every_weekday(self) -> None:
        calendar = (datetime.date(2000, 1, 3) + datetime.timedelta(n) for n in range(420))
        weekdays = [str(day) for day in calendar if day.weekday() < 5]
        rows = self.rows(9, len(weekdays))
        symbols = sorted({row["symbol"] for row in rows})
        self.assertEqual(len(symbols), 9)
        found = [(row["symbol"], row["date"]) for row in rows]
        self.assertEqual(found, list(itertools.product(symbols, weekdays)))

    def test_both_orders_hold_the_same_rows(self) -> None:
        by_date = sorted(self.rows(37, 101), key=lambda row: row["date"])
        self.assertEqual(self.rows(37, 101, "--order", "date"), by_date)

    def test_tickers_stay_distinct_when_three_letters_run_out(self) -> None:
        for count in (26**3, 26**3 + 1):
            symbols = [row["symbol"] for row in self.rows(count, 1)]
            self.assertEqual((len(symbols), symbols), (count, sorted(set(symbols))))
            self.assertRegex("".join(symbols), "^[A-Z]+$")

    def test_bars_are_consistent(self) -> None:
        for row in self.rows(40, 200):
            prices = [row[name] for name in ("low", "open", "close", "high", "adj_close")]
            for price in prices:
                self.assertRegex(price, r"^\d+(\.\d\d?)?$")
            low, first, last, high, adjusted = map(float, prices)
            self.assertTrue(0 < low <= min(first, last) <= max(first, last) <= high, row)
            self.assertTrue(0 < adjusted < last, row)
            self.assertGreater(int(row["volume"]), 0)

    def test_prices_move_like_a_random_walk(self) -> None:
        closes = [float(row["close"]) for row in self.rows(1, 9000)]
        moves = [math.log(after / before) for before, after in itertools.pairwise(closes)]
        self.assertTrue(0.005 < statistics.stdev(moves) < 0.03)
        self.assertLess(max(map(abs, moves)), 0.15)
        self.assertLess(abs(statistics.correlation(moves[1:], moves[:-1])), 0.05)

    def test_the_seed_decides_the_bytes_and_the_layout_does_not(self) -> None:
        plain = self.text(7, 50, "--threads", 1)
        self.assertEqual(self.text(7, 50, "--threads", 3, "--split-size", 1), plain)
        self.assertEqual(self.text(7, 50, "--split-size", "1K", ranks=3), plain)
        self.assertNotEqual(self.text(7, 50, "--seed", 2), plain)

    def test_the_bytes_are_the_same_on_every_machine(self) -> None:
        # Recorded from quern itself, so it changes with the model, but never with the compiler.
        digest = hashlib.sha256(self.text(50, 300).encode()).hexdigest()
        self.assertEqual(digest[:16], "76683841b6a694ff")

    def test_sizes_up_to_the_limits_work_and_larger_ones_are_refused(self) -> None:
        self.assertEqual(self.text(1, 65000).count("\n"), 65001)
        for option, limit in [("--days", 65_000), ("--symbols", 10_000_000)]:
            message = self.error("generate", "prices", option, limit + 1, status=2)
            self.assertIn(f"limit of {limit}", message)
