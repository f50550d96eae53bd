"""The study jobs on daily prices with gaps, against their definitions."""

import datetime as dt
import math
import random

from reference import studies as reference

from support import cli, studies

DAYS = [dt.date(2023, 11, 1) + dt.timedelta(n) for n in range(200)]
WEEKDAYS = [day for day in DAYS if day.weekday() < 5]


def prices(seed, symbols=14, days=DAYS):
    """Symbols come and go, skip days, lack closes, and now and then have a row on a weekend."""
    chance = random.Random(seed)
    rows = []
    for number in range(symbols):
        first, end = (
            (0, len(days)) if number % 3 == 0 else sorted(chance.sample(range(len(days)), 2))
        )
        close = chance.uniform(20, 80)
        for day in days[first:end]:
            if chance.random() < (0.93 if day.weekday() < 5 else 0.05):
                close = round(close * math.exp(chance.gauss(0, 0.02)), 2)
                bar = {"open": close, "high": round(close + 1, 2), "low": round(close - 1, 2)}
                bar["close"] = close if chance.random() < 0.98 else None
                rows.append(
                    {
                        "symbol": f"S{number:03}",
                        "date": day,
                        **bar,
                        "volume": chance.randrange(1, 900),
                    }
                )
    chance.shuffle(rows)
    return rows


class DailyStudies(studies.TestCase):
    def setUp(self):
        super().setUp()
        self.rows = prices(1)
        self.path = self.csv("prices.csv", self.rows)
        self.days = reference.market_days(self.rows)

    def calendar(self):
        return self.csv(
            "days.csv", [{"date": day, "open": "09:30", "close": "16:00"} for day in WEEKDAYS[3:]]
        )


class Check(DailyStudies):
    def setUp(self):
        super().setUp()
        chance = random.Random(2)
        for row in chance.sample(self.rows, 90):
            row[chance.choice(["open", "high", "low", "close"])] = chance.choice(
                [None, 0, -1, 3, 500]
            )
        self.rows += chance.sample(self.rows, 20)
        self.csv("prices.csv", self.rows)

    def test_counts(self):
        self.assert_gives(
            ["check", self.path], reference.check(self.rows, reference.market_days(self.rows)), 3
        )
        self.assert_gives(
            ["check", self.path, "--calendar", self.calendar()],
            reference.check(self.rows, WEEKDAYS[3:]),
        )

    def test_the_rows_have_the_causes_that_are_counted(self):
        expected = reference.check(self.rows, reference.market_days(self.rows))
        listed = self.table("check", self.path, "--rows")
        kinds = [
            "duplicates",
            "missing_days",
            "missing_prices",
            "not_positive",
            "outside_range",
            "jumps",
        ]
        for symbol, _, _, _, *counts in expected:
            causes = [cause for row in listed if row[0] == symbol for cause in row[-1].split()]
            self.assertEqual([causes.count(kind) for kind in kinds], counts)

    def test_fail_comes_after_the_result(self):
        for more in ([], ["--rows"]):
            result = cli.run("check", self.path, "--fail", "duplicates", *more)
            self.assertEqual(
                (result.returncode, result.stdout), (1, self.output("check", self.path, *more))
            )
            self.assertIn("duplicates = 20", result.stderr)
        self.output("check", self.path, "--fail=duplicates", "--duplicates=last")
        self.assertIn("the kinds are", self.error("check", self.path, "--fail=gaps", status=2))


class Adjust(DailyStudies):
    def adjust(self, actions, *more, closes=(100, 102, 50, 51)):
        rows = [
            {"symbol": "A", "date": day, "close": close}
            for day, close in zip(WEEKDAYS, closes, strict=False)
        ]
        return [
            "adjust",
            self.csv("raw.csv", rows),
            "--actions",
            self.file("actions.csv", actions),
            *more,
        ]

    def test_splits_and_dividends_in_any_spelling(self):
        chance = random.Random(3)
        actions, spelt = [], []
        for symbol in ("S000", "S001", "S003", "OTHER"):
            for day in DAYS[5::23]:
                split, text = chance.choice(
                    [(None, ""), (0, "0"), (2, "2:1"), (0.5, "1:2"), (1.5, "3-for-2"), (3, "3")]
                )
                actions.append(
                    {
                        "symbol": symbol,
                        "date": day,
                        "split": split,
                        "dividend": chance.choice([None, 0.01]),
                    }
                )
                spelt.append(
                    {
                        "Ticker": symbol,
                        "Date": DAYS[0],
                        "Ex-Date": day,
                        "Split": text,
                        "Dividends": actions[-1]["dividend"],
                    }
                )
                for row in self.rows:
                    if split and row["symbol"] == symbol and row["date"] < day and row["close"]:
                        row["close"] *= split
        last = {
            symbol: own[-1]["date"]
            for symbol, own in reference.series(reference.priced(self.rows)).items()
        }
        known = [action["date"] <= last.get(action["symbol"], DAYS[-1]) for action in actions]
        actions, spelt = (
            [each for each, is_known in zip(rows, known, strict=True) if is_known]
            for rows in (actions, spelt)
        )
        job = [
            "adjust",
            self.csv("raw.csv", self.rows),
            "--actions",
            self.csv("actions.csv", spelt),
        ]
        self.assert_gives(job, reference.adjust(self.rows, actions), 3)

    def test_a_split_is_never_applied_twice(self):
        actions = f"symbol,date,split,dividend\nA,{WEEKDAYS[2]},2,5\n"
        message = self.error(*self.adjust(actions, closes=(50, 50, 46, 47)))
        self.assertRegex(message, f'"A" has a split of 2 on {WEEKDAYS[2]} .*\n.*--only dividends')
        for closes in ((50, 50, 46, 47), (100, 100, 46, 47)):
            self.assertEqual(
                self.table(*self.adjust(actions, "--only=dividends", closes=closes))[0][3], "0.9"
            )
        self.assertEqual(self.table(*self.adjust(actions, "--only=splits"))[0][3], "0.5")
        self.assertEqual(self.table(*self.adjust(actions, "--to", WEEKDAYS[1]))[0][3], "1")

    def test_a_calendar_and_actions_that_meet_no_price(self):
        actions = "symbol,date,dividend\nA,2030-01-01,1\nB,2020-01-01,1\n"
        result = cli.run(*self.adjust(actions, "--calendar", self.calendar()))
        self.assertEqual(
            [row.split(",")[1] for row in result.stdout.split()[1:]], [str(WEEKDAYS[3])]
        )
        self.assertIn("last price = 1\nactions of symbols with no prices = 1\n", result.stderr)

    def test_actions_that_cannot_be_right(self):
        day = WEEKDAYS[2]
        for rows, cause in [
            (f"A,{day},,102", "no less than its price of 102"),
            (f"A,{day},1:2,", "do not show"),
            (f"A,{day},-2,", "actions.csv:2: the split -2 is negative"),
            (f"A,{day},2:0,", "2:0"),
            (f"A,{day},,2%", "the dividends are in percent"),
            (f"A,{day},2,\nA,{day},2,", "two splits"),
            (f"A,{day},,1\nA,{day},,1", "the same dividend twice"),
            (f"a,{day},2,", "no action is of a symbol that has prices"),
        ]:
            self.assertIn(cause, self.error(*self.adjust(f"symbol,date,split,dividend\n{rows}\n")))
        self.assertIn("--right-role", self.error(*self.adjust(f"symbol,date,amount\nA,{day},1\n")))


class Returns(DailyStudies):
    def test_months_and_weeks(self):
        self.assert_gives(["returns", self.path, "--every=1mo"], reference.returns(self.rows), 3)
        weeks = reference.returns(
            self.rows, lambda row: row["date"] - dt.timedelta(row["date"].weekday())
        )
        self.assert_gives(["returns", self.path, "--every=1w"], weeks)

    def test_risk_takes_them(self):
        path = self.file(
            "returns.csv", self.output("returns", self.path, "--every=1d", "--symbols=S000,S003")
        )
        expected = [
            [row[0], int(row[1]), *map(float, row[2:])]
            for row in self.table("risk", self.path, "--symbols=S000,S003")
        ]
        self.assert_gives(["risk", path], expected)
        self.assert_gives(["risk", path, "--role", "return=return + 0"], expected)

    def test_returns_in_percent(self):
        def job(*values):
            rows = [
                {"date": day, "return": value} for day, value in zip(WEEKDAYS, values, strict=False)
            ]
            return ["risk", self.csv("r.csv", rows)]

        self.assertEqual(self.output(*job("50%", "-25%", "0%")), self.output(*job(0.5, -0.25, 0)))
        self.assertIn("and some are not", self.error(*job("50%", -0.25)))
        self.assertIn("if it is in percent", self.error(*job(50, -25, 0)))

    def test_a_bar_that_ends_at_midnight_is_of_the_day_before(self):
        days = ("2024-01-31", "2024-02-01", "2024-02-02")
        path = self.csv(
            "m.csv", [{"time": f"{day} 00:00", "close": 2**n} for n, day in enumerate(days)]
        )
        self.assertEqual(
            [row[3] for row in self.table("returns", path, "--every=1mo", "--stamped=end")],
            ["1", "1"],
        )


class Regressions(DailyStudies):
    def test_beta(self):
        job = ["beta", self.path, "--market=S003"]
        self.assert_gives(job, reference.beta(self.rows, self.days, "S003"), 3)
        self.assert_gives(
            [*job, "--risk-free=0.05", "--calendar", self.calendar()],
            reference.beta(
                [row for row in self.rows if row["date"] in WEEKDAYS[3:]],
                WEEKDAYS[3:],
                "S003",
                free=1.05 ** (1 / 252) - 1,
            ),
        )
        self.assert_gives(
            [*job, "--window=12"], reference.beta(self.rows, self.days, "S003", 12), 2
        )

    def test_beta_counts_a_missing_close_once(self):
        text = "symbol,date,close\n" + "".join(
            f"{symbol},2024-05-0{day},{'' if day == 8 else day}\n"
            for symbol in "AM"
            for day in range(6, 10)
        )
        result = cli.run("beta", self.file("gaps.csv", text), "--market=M")
        self.assertIn("left out 2 (no close)", result.stderr)

    def test_the_market_from_another_input(self):
        index = self.csv(
            "index.csv",
            [{"Date": r["date"], "Close": r["close"]} for r in self.rows if r["symbol"] == "S003"],
        )
        got = self.table("beta", self.path, "--market-input", index)
        self.assertEqual(
            [row for row in got if row[0] != "S003"], self.table("beta", self.path, "--market=S003")
        )
        self.assertIn("several symbols", self.error("beta", self.path, "--market-input", self.path))
        self.assertIn(
            'the market "s003" has no close', self.error("beta", self.path, "--market=s003")
        )

    def test_correlations_with_a_price_that_stands_still_for_long(self):
        for row in self.rows:
            if row["symbol"] == "S000" and row["date"] > DAYS[20] and row["close"]:
                row["close"] = 7
        job = ["correlations", self.csv("prices.csv", self.rows), "--min-overlap=5"]
        self.assert_gives(job, reference.correlations(self.rows, self.days, 5), 3)
        self.assertEqual(self.output(*job, env={"QUERN_KERNELS": "SCALAR"}), self.output(*job))

    def test_correlations_of_more_symbols_than_a_block_has(self):
        rows = prices(4, 430, WEEKDAYS[:12])
        job = ["correlations", self.csv("many.csv", rows), "--min-overlap=3"]
        self.assert_gives(job, reference.correlations(rows, reference.market_days(rows), 3))


def terms(rows):
    last = rows[-1]
    signal = math.floor(last["close"] - rows[-6]["close"] + 0.499) if len(rows) > 5 else None
    return {
        "signal": signal,
        "among": last["volume"] > 100,
        "breakpoints": last["volume"] % 3 != 0,
        "weight": last["volume"] * last["close"],
    }


PORTFOLIOS = [
    "--signal=floor(diff(close, 5) + 0.499)",
    "--among=volume > 100",
    "--breakpoints=volume % 3 <> 0",
    "--weight=volume * close",
    "--groups=4",
]


class Portfolios(DailyStudies):
    def test_ties_filters_weights_and_lost_members(self):
        rows = prices(5, 60)
        job = ["portfolios", self.csv("prices.csv", rows), *PORTFOLIOS, "--lost-return=-0.3"]
        expected = reference.portfolios(rows, 4, terms, -0.3)
        self.assertGreater(sum(row[3] for row in expected), 0)
        self.assert_gives(job, expected, 3)

    def test_a_weekend_loses_nobody(self):
        rows = [{"symbol": "A", "date": day, "close": 2**n} for n, day in enumerate(WEEKDAYS[:9])]
        job = ["portfolios", self.csv("a.csv", rows), "--signal=close", "--groups=1", "--every=1d"]
        self.assert_gives(job, [[day, 1, 1, 0, 1] for day in WEEKDAYS[1:9]])

    def test_a_mistake_names_its_option(self):
        self.assertIn(
            '--among: "volume" is of type int64',
            self.error("portfolios", self.path, "--signal=close", "--among=volume"),
        )
        self.assertIn(
            "--weight", self.error("portfolios", self.path, "--signal=close", "--weight=shares")
        )
        self.assertIn(
            "is negative", self.error("portfolios", self.path, "--signal=close", "--weight=-close")
        )


class AllJobs(DailyStudies):
    JOBS = (
        ("returns", "--every=1mo"),
        ("beta", "--market=S003"),
        ("correlations",),
        ("portfolios", "--signal=close"),
    )

    def test_no_result_uses_later_rows(self):
        """With a calendar, as a symbol's span, and so the market days, may depend on later rows."""
        indicators = """rsi(close, 5), atr(high, low, close, 5), wilder(close, 4),
            moving_median(close, 5, 2), moving_zscore(close, '9d'), lag(close, '1mo')"""
        cut, calendar = dt.date(2024, 3, 1), self.calendar()
        early = self.csv("early.csv", [row for row in self.rows if row["date"] < cut])
        for (name, *options), column in [
            (("returns", "--every=1mo"), 1),
            (("beta", "--market=S003", "--window=10", "--calendar", calendar), 1),
            (("portfolios", *PORTFOLIOS), 0),
            (("query", "--over=symbol", "--along=date", "--select", f"date, {indicators}"), 0),
        ]:
            whole = [row for row in self.table(name, self.path, *options) if row[column] < str(cut)]
            self.assertGreater(len(whole), 5)
            self.assertEqual(self.table(name, early, *options), whole, name)

    def test_repeated_rows_stop_them_unless_one_is_chosen(self):
        twice = self.csv("twice.csv", [*self.rows, reference.priced(self.rows)[0] | {"close": 1}])
        actions = self.file("actions.csv", "symbol,date,dividend\nS000,2024-01-05,0.5\n")
        for name, *options in (*self.JOBS, ("adjust", "--actions", actions)):
            self.assertRegex(self.error(name, twice, *options), "more than one row on .*twice.csv:")
            self.assertEqual(
                self.output(name, twice, *options, "--duplicates=first"),
                self.output(name, self.path, *options),
            )

    def test_a_pipe_and_an_empty_input(self):
        empty = self.file("empty.csv", "symbol,date,close\n")
        for name, *options in (*self.JOBS, ("check",)):
            self.assertEqual(
                self.output(name, "-", *options, input=self.path.read_text()),
                self.output(name, self.path, *options),
            )
            if name != "beta":
                self.assertEqual(self.table(name, empty, *options), [])

    def test_the_symbol_from_a_files_name(self):
        for (symbol, year), rows in reference.by(
            self.rows, lambda row: (row["symbol"], row["date"].year)
        ).items():
            self.csv(
                f"by year/{symbol}_{year}.csv",
                [{"date": row["date"], "close": row["close"]} for row in rows],
            )
        job = ["returns", self.folder / "by year", "--every=1y", "--symbol-from"]
        self.assertEqual(
            self.output(*job, "{symbol}_*.csv"), self.output("returns", self.path, "--every=1y")
        )
        self.file("by year/BRK_B_2023.csv", "date,close\n2023-05-05,1\n")
        self.assertIn("could be BRK or BRK_B", self.error(*job, "{symbol}_*.csv").replace('"', ""))
        self.assertEqual(self.table(*job, "{symbol}_????.csv")[0][0], "BRK_B")
        self.assertIn("does not end as --symbol-from says", self.error(*job, "{symbol}-*.csv"))

    def test_plots(self):
        actions = self.file("actions.csv", "symbol,date,dividend\nS000,2024-01-05,0.5\n")
        for name, *options in (
            *self.JOBS,
            ("beta", "--market=S003", "--window=9"),
            ("adjust", "--actions", actions),
        ):
            self.output(name, self.path, *options, "--plot", self.folder / "plot.svg")
            self.assertIn(
                "Top less bottom" if name == "portfolios" else "S000",
                (self.folder / "plot.svg").read_text(),
            )
