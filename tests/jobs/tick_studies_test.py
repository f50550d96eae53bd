"""Calendars, stamps, and the jobs on trades and quotes, against their definitions."""

import datetime as dt
import itertools
import random
from decimal import Decimal

from reference import studies as reference

from support import studies

MINUTE = dt.timedelta(minutes=1)
CENT = Decimal("0.01")


def at(day, clock):
    return dt.datetime.combine(dt.date(2024, 5, day), dt.time.fromisoformat(clock))


# A lunch break, a holiday, a half day, and a session that opens on the evening before.
CALENDAR = {
    dt.date(2024, 5, 6): [(at(6, "09:30"), at(6, "11:30")), (at(6, "13:00"), at(6, "15:00"))],
    dt.date(2024, 5, 8): [(at(8, "09:30"), at(8, "11:12"))],
    dt.date(2024, 5, 9): [(at(8, "21:00"), at(9, "02:30"))],
}


def ticks(seed, count, values):
    """On whole minutes, so that many tie, or fall on a mark."""
    chance = random.Random(seed)
    return [
        {"symbol": chance.choice("AB"), "time": at(6, "08:00") + chance.randrange(4200) * MINUTE}
        | values(chance)
        for _ in range(count)
    ]


def trade(chance):
    return {"price": chance.randrange(1008, 1016) * CENT, "size": chance.randrange(1, 99)}


def quote(chance):
    bid = chance.choice([0, *range(1005, 1013)])
    return {
        "bid": bid * CENT,
        "ask": chance.choice([0, *range(1011, 1019)]) * CENT,
        "ex": chance.choice("NPQ"),
    }


class TickStudies(studies.TestCase):
    def setUp(self):
        super().setUp()
        self.trades, self.quotes = ticks(1, 2500, trade), ticks(2, 900, quote)
        self.path, self.quoted = (
            self.csv("trades.csv", self.trades),
            self.csv("quotes.csv", self.quotes),
        )
        stretches = [
            {"date": day, "open": a.time(), "close": b.time()}
            for day, own in CALENDAR.items()
            for a, b in own
        ]
        self.calendar = self.csv("days.csv", stretches[::-1])

    def minutes(self, name, shift):
        """Bars of a minute through the first day's stretches."""
        starts = [a + n * MINUTE for a, _ in CALENDAR[dt.date(2024, 5, 6)] for n in range(120)]
        bars = [dict.fromkeys(["open", "high", "low", "close"], 10 + n * n % 7) for n in range(240)]
        rows = [
            {"symbol": "A", "time": start + shift, **bar, "volume": 1}
            for start, bar in zip(starts, bars, strict=True)
        ]
        return rows, self.csv(name, rows)

    def test_bars_keep_within_the_stretches(self):
        counts = {}
        for row, (a, b) in itertools.product(self.trades, itertools.chain(*CALENDAR.values())):
            if a <= row["time"] <= b:
                start = a + min(row["time"] - a, b - a - MINUTE) // (50 * MINUTE) * 50 * MINUTE
                counts[row["symbol"], str(start)] = (
                    counts.get((row["symbol"], str(start)), 0) + row["size"]
                )
        got = self.table("bars", self.path, "--every=50m", "--calendar", self.calendar)
        self.assertEqual({(row[0], row[1]): int(row[6]) for row in got}, counts)
        days = self.table(
            "bars", self.path, "--every=1d", "--calendar", self.calendar, "--symbols=A"
        )
        self.assertEqual([row[1] for row in days], [str(day) for day in CALENDAR])

    def test_bars_that_carry_their_end(self):
        job = ["--every=5m", "--calendar", self.calendar]
        expected = self.table("bars", self.minutes("starts.csv", 0 * MINUTE)[1], *job)
        self.assertEqual(len(expected), 48)
        self.assertEqual(
            self.table("bars", self.minutes("ends.csv", MINUTE)[1], "--every=5m", "--stamped=end"),
            expected,
        )

    def test_a_calendar_that_cannot_be_right(self):
        for text, cause in [
            ("date,open,close\n2024-05-06,09:30,12:00\n2024-05-06,11:00,16:00\n", "overlap"),
            ("date,open,close\n2024-05-06,09:30,\n", "is not a date with an open and a close"),
            ("date,holiday\n2024-05-06,Spring\n", "has the columns date, open and close"),
            ("date,open,close\n", "no day of trading"),
        ]:
            self.assertIn(
                cause,
                self.error(
                    "bars", self.path, "--every=5m", "--calendar", self.file("bad.csv", text)
                ),
            )

    def test_realized_of_trades(self):
        job = ["realized", self.path, "--every=7m"]
        self.assert_gives(
            [*job, "--calendar", self.calendar],
            reference.realized(self.trades, CALENDAR, 7 * MINUTE),
            3,
        )
        hours = {
            dt.date(2024, 5, day): [(at(day, "09:30"), at(day, "16:00"))] for day in range(6, 10)
        }
        self.assert_gives(
            [*job, "--hours=09:30-16:00"], reference.realized(self.trades, hours, 7 * MINUTE)
        )

    def test_a_bars_close_counts_at_its_end(self):
        rows, ends = self.minutes("ends.csv", MINUTE)
        for seconds in (300, 90, 20):
            expected = reference.realized(
                [row | {"price": row["close"]} for row in rows],
                CALENDAR,
                dt.timedelta(seconds=seconds),
            )
            job = [f"--every={seconds}s", "--calendar", self.calendar]
            self.assert_gives(["realized", ends, *job, "--stamped=end"], expected)
            self.assert_gives(
                ["realized", self.minutes("starts.csv", 0 * MINUTE)[1], *job], expected
            )

    def test_bars_after_the_close_and_of_other_symbols_change_nothing(self):
        bars = [
            {"symbol": "A", "time": at(6, "09:30") + 5 * n * MINUTE, "close": 100 + n * n}
            for n in range(5)
        ]
        job = ["--every=7m", "--hours=09:30-09:50"]
        more = self.csv("more.csv", [*bars, bars[0] | {"symbol": "B", "time": at(6, "09:31")}])
        self.assertEqual(
            self.table("realized", more, *job)[:1],
            self.table("realized", self.csv("bars.csv", bars[:4]), *job),
        )

    def test_spreads_within_hours(self):
        inside = [row for row in self.trades if dt.time(9, 30) <= row["time"].time() <= dt.time(16)]
        job = [
            "spreads",
            self.path,
            "--quotes",
            self.quoted,
            "--horizon=1m",
            "--exchange=ex",
            "--hours=09:30-16:00",
        ]
        self.assert_gives(
            job, reference.spreads(inside, reference.best_quotes(self.quotes), MINUTE)
        )

    def test_quotes_are_of_the_trades_sessions(self):
        trades = self.file(
            "night.csv",
            "symbol,time,price,size\n"
            "A,2024-05-06 19:00:01,11,1\nA,2024-05-07 00:00:01,11,1\nA,2024-05-07 18:00:01,11,1\n",
        )
        quotes = self.file(
            "night_quotes.csv",
            "symbol,time,bid,ask\nA,2024-05-06 19:00:00,10,11\nA,2024-05-07 16:00:00,9,11\n",
        )
        nights = self.file(
            "nights.csv", "date,open,close\n2024-05-07,18:00,17:00\n2024-05-08,18:00,17:00\n"
        )
        for job, bid in [
            (["spreads", "--rows", "--calendar", nights], 4),
            (["spreads", "--rows", "--hours=18:00-17:00"], 4),
            (["asof", "--same-day", "--calendar", nights], 5),
        ]:
            rows = self.table(*job, trades, "--quotes", quotes)
            self.assertEqual([row[bid] for row in rows], ["10", "10", ""], job)

    def test_spreads(self):
        job = ["spreads", self.path, "--quotes", self.quoted, "--horizon=15m"]
        self.assertRegex(self.error(*job), "several exchanges.*\n.*--exchange")
        self.assert_gives(
            [*job, "--exchange=ex"],
            reference.spreads(self.trades, reference.best_quotes(self.quotes), 15 * MINUTE),
            3,
        )
        own = [row for row in self.quotes if row["ex"] == "N"]
        self.assert_gives(
            [*job, "--right-where=ex = 'N'"], reference.spreads(self.trades, own, 15 * MINUTE)
        )
        self.assertEqual(len(self.table(*job, "--exchange=ex", "--rows")), len(self.trades))

    def test_which_quote_a_trade_may_meet(self):
        trades = sorted(self.trades[:300], key=lambda row: (row["symbol"], row["time"]))
        quotes = sorted(self.quotes, key=lambda row: row["time"])
        job = [
            "asof",
            self.csv("few.csv", self.trades[:300]),
            "--quotes",
            self.quoted,
            "--tolerance=20m",
        ]
        for is_forward, lag, is_strict in itertools.product([False, True], [0, 3], [False, True]):
            expected = []
            for row in trades:
                met = [None] * 4
                for other in reversed(quotes) if is_forward else quotes:
                    age = (row["time"] - other["time"]) / MINUTE * (-1 if is_forward else 1) - lag
                    is_that_day = lag == 0 or other["time"].date() == row["time"].date()
                    if other["symbol"] == row["symbol"] and is_strict <= age <= 20 and is_that_day:
                        met = [other["time"], float(other["bid"]), float(other["ask"]), other["ex"]]
                expected.append(
                    [row["symbol"], row["time"], float(row["price"]), row["size"], *met]
                )
            flags = (
                ["--forward"] * is_forward
                + ["--strict"] * is_strict
                + ["--lag=3m", "--same-day"] * (lag != 0)
            )
            self.assert_gives([*job, *flags], expected)

    def test_no_result_uses_later_rows(self):
        cut = at(8, "00:00")
        early, quoted = (
            self.csv(f"early-{n}.csv", [row for row in rows if row["time"] < cut])
            for n, rows in enumerate((self.trades, self.quotes))
        )
        for whole, part in [
            ([name, self.path, *options, *more[0]], [name, early, *options, *more[1]])
            for name, options, more in [
                ("realized", ["--every=5m", "--hours=09:30-16:00"], [[], []]),
                (
                    "spreads",
                    ["--exchange=ex", "--rows"],
                    [["--quotes", self.quoted], ["--quotes", quoted]],
                ),
            ]
        ]:
            self.assertEqual(
                [row for row in self.table(*whole) if row[1] < str(cut.date())], self.table(*part)
            )
