"""Indicators, moving quantiles, lags by a span and mean ranks, against their definitions."""

import datetime as dt
import random
import statistics

from support import studies


def wilder(values, n):
    seen, mean, results = [], None, []
    for value in values:
        if value is not None:
            seen.append(value)
            mean = (
                None
                if len(seen) < n
                else statistics.fmean(seen)
                if len(seen) == n
                else (mean * (n - 1) + value) / n
            )
        results.append(mean)
    return results


def before_each(values):
    return [
        next((v for v in reversed(values[:i]) if v is not None), None) for i in range(len(values))
    ]


def rsi(values, n):
    steps = [
        None if None in (a, b) else b - a for a, b in zip(before_each(values), values, strict=True)
    ]
    ups, downs = (wilder([step and max(sign * step, 0) for step in steps], n) for sign in (1, -1))
    return [up and 100 * up / (up + down) for up, down in zip(ups, downs, strict=True)]


def quantile(values, q):
    place = (len(values) - 1) * q
    below, above = (sorted(values)[min(int(place) + i, len(values) - 1)] for i in (0, 1))
    return below + place % 1 * (above - below)


class Indicators(studies.TestCase):
    def setUp(self):
        super().setUp()
        chance = random.Random(1)
        self.series = {}
        for symbol, count in (("A", 1), ("B", 2600), ("C", 40)):
            days = sorted(chance.choices(range(3000), k=count))
            self.series[symbol] = [
                {
                    "symbol": symbol,
                    "date": dt.date(2010, 1, 1) + dt.timedelta(day),
                    "x": None if chance.random() < 0.05 else float(chance.randrange(40) + day // 9),
                }
                for day in days
            ]
        self.path = self.csv("x.csv", [row for rows in self.series.values() for row in rows])

    def expect(self, expression, results_of, ranks=None):
        expected = [
            [result]
            for rows in self.series.values()
            for result in results_of([row["x"] for row in rows], [row["date"] for row in rows])
        ]
        job = [
            "query",
            self.path,
            "--over=symbol",
            "--along=date",
            "--select",
            f"{expression} as y, 1",
        ]
        self.assert_gives(job, [[*row, 1] for row in expected], ranks)

    def expect_window(self, expression, statistic, least, rows=0, days=0, ranks=None):
        def results_of(values, dates):
            for i, date in enumerate(dates):
                first = (
                    max(i + 1 - rows, 0)
                    if rows
                    else next(j for j, d in enumerate(dates) if (date - d).days < days)
                )
                known = [value for value in values[first : i + 1] if value is not None]
                yield statistic(known, values[i]) if len(known) >= least else None

        self.expect(expression, results_of, ranks)

    def test_wilders_indicators(self):
        def atr(values, _):
            ranges = [
                None if None in (x, c) else max(x + 3, c) - min(x - 2, c)
                for x, c in zip(values, before_each(values), strict=True)
            ]
            return wilder(ranges, 14)

        self.expect("wilder(x, 5)", lambda values, _: wilder(values, 5))
        self.expect("rsi(x, 14)", lambda values, _: rsi(values, 14), 3)
        self.expect("atr(x + 3, x - 2, x, 14)", atr)
        self.expect(
            "rsi(7, 2)", lambda values, _: [None if i < 2 else 0 for i in range(len(values))]
        )

    def test_moving_quantiles(self):
        self.expect_window(
            "moving_median(x, 10)", lambda known, _: statistics.median(known), 10, rows=10
        )
        self.expect_window(
            "moving_quantile(x, 0.9, 900, 3)",
            lambda known, _: quantile(known, 0.9),
            3,
            rows=900,
            ranks=3,
        )
        self.expect_window(
            "moving_quantile(-x, 0.3, 2000, 1)",
            lambda known, _: -quantile(known, 0.7),
            1,
            rows=2000,
        )
        self.expect_window(
            "moving_median(x, '20d', 4)", lambda known, _: statistics.median(known), 4, days=20
        )

    def test_the_least_number_of_values(self):
        def score(known, own):
            return (
                None
                if own is None or len(set(known)) < 2
                else (own - statistics.mean(known)) / statistics.stdev(known)
            )

        self.expect_window("moving_zscore(x, 12, 6)", score, 6, rows=12)
        self.expect_window("moving_max(x, 1500, 2)", lambda known, _: max(known), 2, rows=1500)
        self.expect_window(
            "moving_cov(x, -x, '9d', 5)", lambda known, _: -statistics.variance(known), 5, days=9
        )
        self.assertIn(
            "least number",
            self.error("query", self.path, "--along=date", "--select=moving_sum(x, 3, 4)"),
        )

    def test_a_lag_by_a_span(self):
        def lag(earlier):
            def results_of(values, dates):
                for date in dates:
                    known = [
                        x for x, day in zip(values, dates, strict=True) if day <= earlier(date)
                    ]
                    yield known[-1] if known else None

            return results_of

        def year_before(date):
            return date.replace(
                year=date.year - 1, day=min(date.day, 28 if date.month == 2 else 31)
            )

        self.expect("lag(x, '12mo')", lag(year_before), 3)
        self.expect("lag(x, '3d')", lag(lambda date: date - dt.timedelta(3)))

    def test_mean_ranks(self):
        def ranks(values, _):
            known = sorted(x for x in values if x is not None)
            return [
                None if x is None else known.index(x) + (known.count(x) + 1) / 2 for x in values
            ]

        self.expect("mean_rank(x)", ranks, 3)
        with_order = self.table(
            "query", self.path, "--over=symbol", "--along=date", "--select=mean_rank(x)"
        )
        self.assertEqual(
            self.table("query", self.path, "--over=symbol", "--select=mean_rank(x)"), with_order
        )
