"""Compares each stock job with a naive reference, on shuffled rows and over layouts."""

import csv
import io
import itertools
import math
import random
import statistics
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

from support import cli

LAYOUTS = [
    (None, ["--threads", 1]),
    (None, ["--threads", 3, "--split-size", 97, "--memory", "32K"]),
    (3, ["--threads", 2, "--split-size", 300, "--memory", "64K"]),
]
# One symbol holds most rows, and one is too long for a cell.
SYMBOLS = ["A"] * 8 + ["B", "B", "0700", "a symbol of many bytes"]
MINUTE = timedelta(minutes=1)


def by_symbol(rows):
    """Sorted by symbol and time. Ties keep their order."""
    series = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[:2]):
        series[row[0]].append(row[1:])
    return series.items()


def complete(rows):
    return [row for row in rows if None not in row]


def daily_rows(rng, repeats=False):
    days = {
        (rng.choice(SYMBOLS), date(2023, 6, 1) + timedelta(rng.randrange(500))) for _ in range(900)
    }
    keys = [*sorted(days), ("lone", date(2024, 1, 2)), ("A", None)]
    keys += rng.choices(keys, k=200) if repeats else []
    rng.shuffle(keys)
    return [(*key, None if rng.random() < 0.05 else rng.randrange(900, 1100) / 100) for key in keys]


def ticks(rng, count, start, steps, step):
    """Symbols and times, with many ties and a few gaps."""
    return [
        (rng.choice(SYMBOLS), None if rng.random() < 0.02 else start + rng.randrange(steps) * step)
        for _ in range(count)
    ]


def start_of_bar(instant, minutes, zone, hours):
    """Walks back a minute at a time, to where the clock showed or skipped a bar's start."""

    def since_open(clock):
        return (clock.hour * 60 + clock.minute - hours[0]) % 1440

    def clock_at(moment):
        return moment.astimezone(zone).replace(tzinfo=None)

    if since_open(clock_at(instant)) > hours[1]:
        return None
    instant -= MINUTE if since_open(clock_at(instant)) == hours[1] else timedelta()
    while True:
        clock, before = clock_at(instant), clock_at(instant - MINUTE)
        passed = [clock - i * MINUTE for i in range(max((clock - before) // MINUTE, 1))]
        if any(since_open(reading) % minutes == 0 for reading in passed):
            return instant
        instant -= MINUTE


def bars_of(trades, start_of):
    bars = defaultdict(list)
    for symbol, series in by_symbol(complete(trades)):
        for time, price, size in series:
            if (start := start_of(time)) is not None:
                bars[symbol, start].append((price, size))
    for key, rows in sorted(bars.items()):
        prices = [price for price, _ in rows]
        volume = sum(size for _, size in rows)
        vwap = float(sum(Fraction(p) * size for p, size in rows) / volume) if volume else None
        yield [*key, prices[0], max(prices), min(prices), prices[-1], volume, vwap]


class Reference(cli.TestCase):
    def table(self, name, header, rows):
        text = io.StringIO()
        csv.writer(text).writerows([header.split(","), *rows])
        return self.file(name, text.getvalue())

    def check(self, arguments, header, expected, layouts=LAYOUTS):
        first, *others = (self.output(*arguments, *more, ranks=ranks) for ranks, more in layouts)
        for other in others:
            self.assertEqual(other, first)
        names, *rows = csv.reader(io.StringIO(first))
        self.assertEqual(names, header.split(","))
        self.assertGreater(len(rows), 0)
        for row, wanted in zip(rows, expected, strict=True):
            for text, value in zip(row, wanted, strict=True):
                if isinstance(value, float):
                    self.assertAlmostEqual(float(text), value, delta=1e-10 * (1 + abs(value)))
                elif isinstance(value, date):
                    self.assertEqual(type(value).fromisoformat(text), value, (row, wanted))
                else:
                    self.assertEqual(text, "" if value is None else str(value), (row, wanted))

    def test_changes_with_each_choice_among_duplicates(self):
        rows = daily_rows(random.Random(1), repeats=True)
        file = self.table("prices.csv", "symbol,date,close", rows)
        choices = {"first": slice(1), "last": slice(-1, None), "keep": slice(None)}
        for choice, part in choices.items():
            expected = []
            for symbol, series in by_symbol(complete(rows)):
                days = itertools.groupby(series, lambda row: row[0])
                before = None
                for day, close in (row for _, same in days for row in list(same)[part]):
                    moves = [close - before, close / before - 1] if before else [None, None]
                    expected.append([symbol, day, close, *moves])
                    before = close
            arguments = ["changes", file, "--duplicates", choice]
            self.check(arguments, "symbol,date,close,change,return", expected)
        errors = {self.error("risk", file, "--quiet", *more, ranks=n) for n, more in LAYOUTS}
        self.assertEqual(len(errors), 1)
        self.assertIn("--duplicates first, last or keep", errors.pop())

    def test_moving_over_rows_and_over_a_span(self):
        rows = daily_rows(random.Random(2))
        file = self.table("prices.csv", "symbol,date,close", rows)
        for window in ("20", "9d"):
            expected = []
            for symbol, series in by_symbol(complete(rows)):
                for i, (day, close) in enumerate(series):
                    recent = [c for d, c in series[: i + 1] if (day - d).days < 9]
                    if window == "20":
                        recent = [c for _, c in series[i - 19 : i + 1]] if i >= 19 else []
                    deviation = statistics.stdev(recent) if len(recent) > 1 else None
                    mean = statistics.fmean(recent) if recent else None
                    extremes = [min(recent, default=None), max(recent, default=None)]
                    expected.append([symbol, day, close, mean, deviation, *extremes])
            header = "symbol,date,close,mean,std,min,max"
            self.check(["moving", file, "--window", window], header, expected)

    def test_risk(self):
        rows = daily_rows(random.Random(3))
        file = self.table("prices.csv", "symbol,date,adj_close,close", [(*r, 1) for r in rows])
        expected = []
        for symbol, series in by_symbol(complete(rows)):
            closes = [close for _, close in series]
            returns = [b / a - 1 for a, b in itertools.pairwise(closes)]
            fall = min(close / max(closes[: i + 1]) - 1 for i, close in enumerate(closes))
            measures = [None] * 3
            if returns:
                deviation = statistics.stdev(returns)
                excess = statistics.fmean(r - (1.04 ** (1 / 52) - 1) for r in returns)
                growth = (closes[-1] / closes[0]) ** (52 / len(returns)) - 1
                measures = [growth, deviation * math.sqrt(52), excess / deviation * math.sqrt(52)]
            expected.append([symbol, len(returns), *measures, fall])
        arguments = ["risk", file, "--periods", 52, "--risk-free", 0.04]
        self.check(arguments, "symbol,returns,growth,volatility,sharpe,max_drawdown", expected)

    def trades(self, seed, start, steps, step):
        rng = random.Random(seed)
        rows = [
            (*key, None if rng.random() < 0.03 else rng.randrange(900) / 8, rng.randrange(3) * 100)
            for key in ticks(rng, 900, start, steps, step)
        ]
        return rows, self.table("trades.csv", "symbol,time,price,size", rows)

    def test_bars_across_changes_of_the_clock(self):
        header = "symbol,start,open,high,low,close,volume,vwap"
        changes = [
            ("America/New_York", datetime(2024, 11, 2, 12, tzinfo=UTC)),
            ("America/New_York", datetime(2024, 3, 9, 12, tzinfo=UTC)),
            ("Australia/Lord_Howe", datetime(2024, 4, 5, 20, tzinfo=UTC)),  # by half an hour
        ]
        hours = {"": (0, 1440), "09:30-16:00": (570, 390), "18:00-05:10": (1080, 670)}
        for seed, (zone, start) in enumerate(changes):
            rows, file = self.trades(seed, start, 220, 10 * MINUTE)
            for i, (minutes, text) in enumerate(itertools.product((45, 60, 120), hours)):
                starts = {
                    time: start_of_bar(time, minutes, ZoneInfo(zone), hours[text])
                    for time in {row[1] for row in complete(rows)}
                }
                arguments = ["bars", file, "--every", f"{minutes}m", "--tz", zone]
                arguments += ["--hours", text] if text else []
                with self.subTest(arguments):
                    layouts = LAYOUTS if i == 4 else LAYOUTS[1:2]
                    self.check(arguments, header, bars_of(rows, starts.get), layouts)

    def test_bars_of_days_from_trades_and_from_finer_bars(self):
        rows, file = self.trades(4, datetime(2023, 11, 20, tzinfo=UTC), 500, 290 * MINUTE)
        finer = self.folder / "finer.csv"
        self.output("bars", file, "--every", "1h", "--tz", "Asia/Kolkata", "-o", finer)
        periods = {
            "1d": lambda day: day,
            "1w": lambda day: day - timedelta(day.weekday()),
            "1mo": lambda day: day.replace(day=1),
            "1y": lambda day: day.replace(month=1, day=1),
        }
        header = "symbol,start,open,high,low,close,volume"
        for period, first_day in periods.items():
            zone = ZoneInfo("Asia/Kolkata")
            starts = {row[1]: first_day(row[1].astimezone(zone).date()) for row in complete(rows)}
            expected = list(bars_of(rows, starts.get))
            options = ["--every", period, "--tz", zone.key]
            self.check(["bars", file, *options], header + ",vwap", expected, LAYOUTS[:2])
            self.check(["bars", finer, *options], header, [r[:-1] for r in expected], LAYOUTS[:2])

    def test_asof(self):
        rng = random.Random(5)
        start, second = datetime(2024, 5, 6, 9, 30), timedelta(seconds=1)
        trades = [(*key, i) for i, key in enumerate(ticks(rng, 500, start, 600, second))]
        trades.append(("unquoted", start, -1))
        quotes = [
            (*key, rng.choice([None, i / 4]), rng.choice([None, "N", f"a venue's long name {i}"]))
            for i, key in enumerate(ticks(rng, 2000, start + 20 * second, 600, second))
        ]
        files = [self.table("trades.csv", "symbol,time,price", trades), "--quotes"]
        files.append(self.table("quotes.csv", "ticker,time,price,venue", quotes))
        timed = dict(by_symbol(row for row in quotes if row[1]))
        for options, least, most in (
            ([], 0, math.inf),
            (["--strict"], 1, math.inf),
            (["--tolerance", "3s"], 0, 3),
            (["--tolerance", "0s"], 0, 0),
        ):
            expected = []
            for symbol, series in by_symbol(row for row in trades if row[1]):
                for time, price in series:
                    near = [
                        q for q in timed.get(symbol, []) if least <= (time - q[0]) / second <= most
                    ]
                    expected.append([symbol, time, price, *(near[-1] if near else [None] * 3)])
            header = "symbol,time,price,quote_time,quote_price,venue"
            layouts = [*LAYOUTS, (2, ["--threads", 2, "--split-size", 5000])]
            self.check(["asof", *files, *options], header, expected, layouts)


class Inputs(cli.TestCase):
    def test_files_without_rows_give_a_header(self):
        file = self.file("none.csv", "symbol,time,open,high,low,close,volume\n")
        for job in (
            ["changes"],
            ["moving", "--window", "5d"],
            ["risk"],
            ["bars", "--every", "5m"],
            ["yearly"],
        ):
            self.assertEqual(self.output(*job, file).count("\n"), 1)

    def test_trades_stay_where_there_are_no_quotes(self):
        trades = self.file("trades.csv", "symbol,time\nA,2024-05-06T09:30:00Z\n")
        result = cli.run("asof", trades, "--quotes", self.file("quotes.csv", "symbol,time,bid\n"))
        self.assertEqual(result.stdout, "symbol,time,quote_time,bid\nA,2024-05-06T09:30:00Z,,\n")
        self.assertIn("found no match for 1", result.stderr)

    def test_a_quote_from_before_the_first_day_counts(self):
        self.file("trades/A.csv", "date,time\n2024-05-06,09:30:00\n2024-05-03,09:30:00\n")
        self.file("quotes/A.csv", "timestamp,bid\n2024-05-03 16:00:00,7\n")
        self.assertEqual(
            self.output(
                "asof", "trades", "--quotes", "quotes", "--from", "2024-05-06", cwd=self.folder
            ),
            "symbol,date,time,timestamp,bid\nA,2024-05-06,09:30:00,2024-05-03 16:00:00,7\n",
        )

    def test_filters_add_no_columns(self):
        trades = self.file("t.csv", "sym,time,price,size\nA,2024-05-06 09:30:00,1,2\n")
        quotes = self.file("q.csv", "sym,time,bid\nA,2024-05-06 09:00:00,3\n")
        filters = ["--where", "volume > 0", "--right-where", "bid > 0"]
        self.assertEqual(
            self.output("asof", trades, "--quotes", quotes, *filters),
            "sym,time,price,size,quote_time,bid\nA,2024-05-06 09:30:00,1,2,2024-05-06 09:00:00,3\n",
        )

    def test_days_are_those_of_the_session_and_of_the_written_midnights(self):
        times = ["05 18:30", "06 10:00", "06 18:30", "07 10:00"]
        rows = "".join(f"2024-05-{time},{price},1\n" for price, time in enumerate(times, 1))
        options = ["--every=1d", "--hours=18:00-17:00", "--from=2024-05-06", "--to=2024-05-06"]
        bars = self.output("bars", self.file("A.csv", "time,price,size\n" + rows), *options)
        self.assertEqual(bars.splitlines()[1:], ["A,2024-05-06,1,2,1,2,2,1.5"])
        days = self.file("A.csv", "time,close\n2024-05-07 00:00:00+05:30,1\n")
        joined = self.output("asof", days, "--quotes", days, "--from", "2024-05-07")
        self.assertEqual(joined.splitlines()[1:], ["A,2024-05-07,1,2024-05-07,1"])

    def test_negative_closes_have_no_growth(self):
        closes = self.file("A.csv", "date,close\n2024-05-06,-5\n2024-05-07,-10\n")
        self.assertEqual(self.output("risk", closes).splitlines()[1], "A,1,,,,")

    def test_mistakes_name_their_cause(self):
        self.file("daily.csv", "symbol,date,price,volume\nA,2024-05-06,1,1\n")
        self.file("local.csv", "time,price,size\n2024-05-06 09:30:00,1,1\n")
        self.file("local2.csv", "time,bid\n2024-05-06 09:30:00,1\n")
        self.file("utc.csv", "symbol,time,bid\nA,2024-05-06T09:30:00Z,1\n")
        for command, status, message in (
            ("moving absent.csv", 2, "a window is needed"),
            ("moving absent.csv --window 0", 2, '"0" is not a window'),
            ("moving daily.csv --window 3m", 1, "mo is months"),
            ("bars absent.csv --every 36h", 2, "is not a bar's length"),
            ("bars absent.csv --every 1h --tz Mars", 2, 'no time zone "Mars"'),
            ("bars absent.csv --every 1h --hours 9-5", 2, "is not a range of hours"),
            ("bars daily.csv --every 5m", 1, "the prices are daily"),
            ("bars local.csv --every 5m --tz UTC", 1, "--tz needs instants"),
            ("risk absent.csv --risk-free 4", 2, "write 4% as 0.04"),
            ("risk absent.csv --plot risk.jpg", 2, "does not end in .svg"),
            ("asof absent.csv", 2, "--quotes INPUT"),
            ("asof absent.csv --quotes q --tolerance 1mo", 2, "is not a tolerance"),
            ("asof local.csv --quotes utc.csv", 1, "say which zone, as in --role"),
            ("asof local.csv --quotes local2.csv", 1, "neither file has a column of symbols"),
            ("asof utc.csv --quotes utc.csv --right-role time=when", 1, "--right-role time"),
        ):
            with self.subTest(command):
                self.assertIn(message, self.error(*command.split(), status=status, cwd=self.folder))


class GeneratedTicks(cli.TestCase):
    def test_they_are_skewed_ordered_and_the_same_on_any_layout(self):
        options = ["--symbols", 20, "--days", 2]
        text = self.output("generate", "trades", *options)
        self.assertEqual(
            self.output("generate", "trades", *options, "--split-size", 999, ranks=2), text
        )
        rows = list(csv.DictReader(io.StringIO(text)))
        times = [datetime.fromisoformat(row["time"]) for row in rows]
        self.assertEqual((len(rows), times), (40_000, sorted(times)))
        busiest = statistics.mode(row["symbol"] for row in rows)
        self.assertGreater(sum(row["symbol"] == busiest for row in rows), 19_000)
        resorted = csv.DictReader(
            io.StringIO(self.output("generate", "trades", *options, "--order", "symbol"))
        )
        self.assertEqual(list(resorted), sorted(rows, key=lambda row: row["symbol"]))

    def test_a_bid_lies_below_its_ask(self):
        quotes = csv.DictReader(
            io.StringIO(self.output("generate", "quotes", "--symbols", 3, "--days", 1))
        )
        self.assertEqual([0 < float(q["bid"]) < float(q["ask"]) for q in quotes], [True] * 12_000)
