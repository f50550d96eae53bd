"""Stock jobs go by the right time, count each row once and keep securities apart, or they stop."""

import datetime
import gzip
import random
import re
import shlex

from support import cli

BAR = "symbol,date,open,high,low,close,volume\n"
JOBS = [
    ["yearly"],
    ["bars", "--every=1w"],
    ["changes"],
    ["moving", "--window=2"],
    ["risk", "--periods=9"],
]


class Jobs(cli.TestCase):
    def job(self, *arguments: object, **options: object) -> list[str]:
        return self.output(*arguments, cwd=self.folder, **options).splitlines()[1:]

    def stop(self, *arguments: object, **options: object) -> str:
        return self.error(*arguments, cwd=self.folder, **options)

    def remedy(self, message: str, start: str) -> list[str]:
        """The option that a message offers, as a shell would pass it."""
        return shlex.split(re.search(rf"""{start}(?:"[^"]*"|'[^']*'|[^ ,;\n])*""", message)[0])


class TimeOfDay(Jobs):
    def test_a_column_that_holds_the_rest_is_used(self):
        times = ["09:31:00", "09:30:00", "15:59:00"]
        epochs = [1704187860, 1704187800, 1704211140]
        for name, values in [
            ("time_m", times),
            ("executed", times),
            ("exec_time", [time.replace(":", "") for time in times]),
            ("timestamp", [f"2024-01-02 {time}" for time in times]),
            ("time", [f"2024-01-02T{time}Z" for time in times]),
            ("time", [f"1900-01-01 {time}" for time in times]),
            ("when", [f"2024-01-02 {time}" for time in times]),
            ("time", epochs),
            ("sip_timestamp", [epoch * 10**9 for epoch in epochs]),
        ]:
            for date in ("20240102", "2024-01-02 00:00:00-05:00"):
                with self.subTest(name=name, values=values, date=date):
                    trades = f"symbol,date,{name},price\nA,{date},{values[0]},60\n"
                    self.file(
                        "q.csv",
                        f"symbol,date,{name},bid\nA,{date},{values[1]},59\nA,{date},{values[2]},80\n",
                    )
                    (row,) = self.job("asof", "-", "--quotes=q.csv", input=trades)
                    self.assertTrue(row.endswith(",59"), row)

    def test_a_long_pipe_survives_the_look_at_its_rows(self):
        rows = "".join(
            f"A,2024-01-02,2024-01-02 09:30:00.{i:06},{i},1\n" for i in reversed(range(400_000))
        )
        (bar,) = self.job("bars", "-", "--every=1d", input="symbol,date,stamp,price,size\n" + rows)
        self.assertTrue(bar.startswith("A,2024-01-02,0,399999,0,399999,400000,"), bar)

    def test_daily_rows_stay_daily_beside_other_times(self):
        for name, values in [
            ("timestamp", ["2024-01-04 06:00:00"] * 2),
            ("updated", ["2024-01-02 18:00:00", "2024-01-03 18:00:00"]),
            ("halted", ["10:00:00", ""]),
            ("unix", [1704153600, 1704240000]),
        ]:
            self.file(
                "A.csv", f"date,close,{name}\n2024-01-02,4,{values[0]}\n2024-01-03,5,{values[1]}\n"
            )
            self.assertEqual(self.job("changes", "A.csv")[1], "A,2024-01-03,5,1,0.25")

    def test_the_time_of_a_download_is_not_a_rows(self):
        self.file(
            "A.csv",
            "date,close,timestamp\n2024-01-03,2,2024-01-05 06:00:00\n"
            "2024-01-02,1,2024-01-05 06:00:01\n2024-01-04,3,\n",
        )
        self.assertEqual(
            self.job("changes", "A.csv")[1:], ["A,2024-01-03,2,1,1", "A,2024-01-04,3,1,0.5"]
        )
        for name in ("updated_at", "download_time", "seen"):
            stamps = ["02 18:00", "03 18:00", "03 19:00"]
            rows = "".join(f"2024-01-{stamp[:2]},1,2,2024-01-{stamp}\n" for stamp in stamps)
            self.file("A.csv", f"date,open,close,{name}\n{rows}")
            self.assertIn("A.csv:3 and A.csv:4", self.stop("yearly", "A.csv"))

    def test_a_gap_or_a_late_start_does_not_hide_the_times(self):
        rows = "A,2024-05-06,15:00:00,20,1\nA,2024-05-06,09:30:00,10,1\n"
        gap = "B,2024-05-06,,5,1\n"
        self.file("in.csv", "sym,date,exec_time,price,size\n" + rows + gap)
        self.assertEqual(
            self.job("bars", "in.csv", "--every=1d"), ["A,2024-05-06,10,20,10,20,2,15"]
        )
        self.file("in.csv", "sym,date,exec_time,price,size\n" + gap * 10_001 + rows * 9000)
        message = self.stop("bars", "in.csv", "--every=1d")
        self.assertIn("exec_time", message)
        self.assertEqual(len(self.job("bars", "in.csv", "--every=1d", "--role=time=date")), 2)

    def test_a_time_in_an_unknown_form_stops_the_job(self):
        for name, values in [
            ("ms_of_day", [34_215_000, 34_200_000, 57_540_000]),
            ("hour", [9, 9, 15]),
            ("ExecTime", [931, 930, 1559]),
        ]:
            self.file("t.csv", f"symbol,date,{name},price\nA,2024-01-02,{values[0]},60\n")
            quotes = "".join(f"A,2024-01-02,{value},1\n" for value in values[1:])
            self.file("q.csv", f"symbol,date,{name},bid\n{quotes}")
            self.assertIn(name, self.stop("asof", "t.csv", "--quotes=q.csv"))
        self.file("A.csv", "date,time,close\n2024-01-02,34200,4\n2024-01-02,34215,5\n")
        self.assertIn("34200", self.stop("changes", "A.csv"))

    def test_a_time_of_day_with_an_offset_has_a_way_out(self):
        self.file("A.csv", "DATE,TIME,close\n2024-12-31,19:30:00-05:00,4\n")
        remedy = self.remedy(self.stop("changes", "A.csv"), "--role ")
        self.assertEqual(self.job("changes", "A.csv", *remedy), ["A,2024-12-31 19:30:00,4,,"])

    def test_days_are_those_of_the_date_column(self):
        self.file("A.csv", "date,timestamp,open,close\n2024-01-01,2023-12-31T16:00:00Z,4,5\n")
        self.assertEqual(self.job("yearly", "A.csv"), ["A,2024,1,4,5,1,25"])

    def test_two_candidates_are_refused(self):
        self.file("A.csv", "date,sent,seen,price,size\n2024-01-02,09:30:00,09:31:00,4,1\n")
        message = self.stop("bars", "A.csv", "--every=1m")
        (bar,) = self.job("bars", "A.csv", "--every=1m", *self.remedy(message, "--role "))
        self.assertIn("09:30:00", bar)


class Clocks(Jobs):
    def setUp(self):
        super().setUp()
        rows = [
            "2023-12-31 09:30:01-05:00,1",
            "2023-12-31 19:30:00-05:00,2",
            "2024-07-01 15:59:00-04:00,3",
        ]
        self.file("A.csv", "time,price\n" + "\n".join(rows))
        self.file("B.csv", "time,price\n2024-01-01 05:10:00+05:30,4\n")

    def starts(self, *options: object) -> list[str]:
        bars = self.job("bars", "A.csv", "B.csv", "--role=volume=1", *options)
        return [f"{bar.split(',')[1]} {bar.split(',')[6]}" for bar in bars]

    def test_days_and_hours_are_the_files(self):
        self.assertEqual(
            self.starts("--every=1d"), ["2023-12-31 2", "2024-07-01 1", "2024-01-01 1"]
        )
        self.assertEqual(
            self.starts("--every=1d", "--hours=09:30-16:00"), ["2023-12-31 1", "2024-07-01 1"]
        )
        self.assertEqual(
            self.starts("--every=1h", "--from=2024-01-01"),
            ["2024-07-01T19:00:00Z 1", "2023-12-31T23:30:00Z 1"],
        )

    def test_a_table_keeps_the_clock(self):
        select = "--select=file_stem() as symbol, time as datetime, price"
        columns = {"symbol": "text", "datetime": "instant", "price": "int64"}
        schema = "".join(f'[[column]]\nname="{n}"\ntype="{t}"\n' for n, t in columns.items())
        self.file("s.toml", schema)
        self.job("table", "create", "t", "--schema=s.toml", "--key=symbol,datetime")
        self.job("import", "A.csv", "--into=t", select)
        self.job("import", "B.csv", "--into=t", select, "--mode=upsert")
        self.job("table", "compact", "t")
        self.job("import", "t", "--into=copy", "--layout=rows")
        options = ["--role=volume=1", "--every=1d", "--hours=05:00-16:00"]
        for table in ("t", "copy"):
            self.assertEqual(
                self.job("bars", table, *options), self.job("bars", "A.csv", "B.csv", *options)
            )
            self.assertEqual(self.job("query", table, "--limit=1"), ["A,2023-12-31T14:30:01Z,1"])
        self.file("C.csv", "time,price\n2024-01-01T23:30:00Z,4\n")
        self.job("import", "C.csv", "--into=t", select, "--mode=append")
        (bar,) = self.job("bars", "t", *options[:2], "--symbols=C")
        self.assertTrue(bar.startswith("C,2024-01-01,"), bar)

    def test_a_zone_overrules_them(self):
        roles = ["--role=open=price", "--role=close=price"]
        for zone, days in [([], ["2023,2", "2024,1"]), (["--tz=UTC"], ["2023,1", "2024,2"])]:
            self.assertEqual([row[2:8] for row in self.job("yearly", "A.csv", *roles, *zone)], days)

    def test_a_pattern_keeps_its_offset(self):
        self.file("A.csv", "time,open,close\n-0500 2023/12/31 23h30,4,5\n")
        (row,) = self.job("yearly", "A.csv", "--date-format=X yyyy/MM/dd HH'h'mm")
        self.assertEqual(row, "A,2023,1,4,5,1,25")


class Order(Jobs):
    def test_a_series_function_needs_an_order(self):
        self.file("in.csv", "symbol,date,close\nA,2024-01-03,110\nA,2024-01-02,100\n")
        query = ["query", "in.csv", "--over=symbol"]
        for call in ("diff(close)", "cumsum(close)", "row_number()", "moving_max(close, 2)"):
            self.assertIn("--along", self.stop(*query, "--select", call))
        self.assertEqual(self.job(*query, "--select=max(close)"), ["110", "110"])
        self.assertEqual(
            self.job(*query, "--select=cumsum(close)", "--along=input_order()"), ["110", "210"]
        )
        self.assertIn("turned around", self.stop(*query, "--along=input_order() desc"))


class Risk(Jobs):
    def closes(self, step: datetime.timedelta, closes: list[float]) -> str:
        start = datetime.datetime(2024, 1, 1, 16)
        return self.file(
            "A.csv",
            "time,close\n" + "".join(f"{start + i * step},{c}\n" for i, c in enumerate(closes)),
        ).name

    def test_rows_that_are_not_daily_need_periods(self):
        for hours in (1, 12, 7 * 24, 30 * 24):
            path = self.closes(datetime.timedelta(hours=hours), [100, 101, 121])
            self.assertIn("--periods", self.stop("risk", path))
            self.assertAlmostEqual(
                float(self.job("risk", path, "--periods=2")[0].split(",")[2]), 0.21
            )
        self.assertIn("--periods", self.stop("risk", self.closes(datetime.timedelta(3), [9] * 4)))
        path = self.closes(datetime.timedelta(days=1), [100, 100, 100])
        self.assertEqual(self.job("risk", path), ["A,2,0,0,,0"])

    def test_a_close_of_zero_must_be_the_end(self):
        path = self.closes(datetime.timedelta(days=1), [100, 0, 110])
        message = self.stop("risk", path, "--periods=1")
        self.assertIn("2024-01-02", message)
        (row,) = self.job("risk", path, "--periods=1", *self.remedy(message, "--where "))
        self.assertAlmostEqual(float(row.split(",")[2]), 0.1)
        (row,) = self.job("risk", self.closes(datetime.timedelta(days=1), [100, 50, 0]))
        self.assertEqual(row.split(",")[2], "-1")
        self.file(
            "A.csv",
            "date,close,x\n" + "".join(f"2024-01-0{i + 1},1,{i % 2}\n" for i in range(1, 5)),
        )
        job = ["risk", "A.csv", "--role=close=x"]
        (row,) = self.job(*job, *self.remedy(self.stop(*job), "--where "))
        self.assertTrue(row.startswith("A,1,0,"), row)


class Repeats(Jobs):
    def test_every_job_names_both_places(self):
        for clock in ("", " 09:30:00"):
            first, second, third = (f"A,2024-01-0{day}{clock},1,2,1,2,5\n" for day in (2, 3, 4))
            self.file("a.csv", BAR + first + second)
            self.file("b.csv", BAR + second + third)
            self.file("c.csv", BAR + first + second + third)
            for job in JOBS:
                with self.subTest(job=job, clock=clock):
                    message = self.stop(*job, "a.csv", "b.csv")
                    self.assertIn(f"2024-01-03{clock}: a.csv:3 and b.csv:2", message)
                    self.assertEqual(
                        self.job(*job, "a.csv", "b.csv", "--duplicates=last"),
                        self.job(*job, "c.csv"),
                    )

    def test_places_on_ranks_in_streams_and_beside_bad_rows(self):
        days = [datetime.date(2020, 1, 1) + datetime.timedelta(i) for i in range(900)]
        rows = [f"{symbol},{day},1,2,1,2,5\n" for symbol in "AB" for day in days]
        content = BAR + "".join([*rows[:5], "bad\n", *rows[5:], rows[1000]])
        self.file("in.csv", content)
        self.file("in.csv.gz", gzip.compress(content.encode()))
        for name in ("in.csv", "in.csv.gz"):
            message = self.stop("yearly", name, "--rejects=bad.csv", "--split-size=999", ranks=3)
            self.assertIn(f"{name}:1003 and {name}:1803", message)
        self.assertFalse((self.folder / "bad.csv").exists())

    def test_the_chosen_row_is_taken_whole(self):
        self.file("in.csv", BAR + "A,2024-01-02,1,2,1,2,5\nA,2024-01-02,3,4,3,4,\n")
        for choice, bar in [("first", "1,2,1,2,5"), ("last", "3,4,3,4,"), ("keep", "1,4,1,4,5")]:
            self.assertEqual(
                self.job("bars", "in.csv", "--every=1d", "--duplicates", choice),
                [f"A,2024-01-02,{bar}"],
            )

    def test_trades_may_tie(self):
        self.file("A.csv", "time,price,size\n" + "2024-01-02 09:30:00,4,1\n" * 2)
        self.assertEqual(len(self.job("changes", "A.csv")), 2)
        self.assertEqual(self.job("bars", "A.csv", "--every=1d"), ["A,2024-01-02,4,4,4,4,2,4"])

    def test_repeated_agrees_with_a_count(self):
        rng = random.Random(13)
        lists = []
        for _ in range(300):
            values = []
            for _ in range(rng.randrange(1, 4)):
                start, step = rng.randrange(-900, 900), rng.choice([-7, -1, 1, 2, 5])
                values += range(start, start + step * rng.randrange(1, 30), step)
            lists.append(rng.sample(values, len(values)) if rng.random() < 0.3 else values)
        self.file(
            "in.csv", "k,n\n" + "".join(f"{k},{n}\n" for k, ns in enumerate(lists) for n in ns)
        )
        least = [min((n for n in ns if ns.count(n) > 1), default="") for ns in lists]
        select = "repeated(n), repeated(date '2024-06-01' + n) - date '2024-06-01'"
        for layout in ([], ["--split-size=301", "--memory=64K", "--threads=3"]):
            found = self.job("query", "in.csv", "--group-by=k", "--select", select, *layout)
            self.assertEqual(found, [f"{k},{n},{n}" for k, n in enumerate(least)])

    def test_repeated_agrees_with_a_count_in_sweeps_through_the_groups(self):
        rng = random.Random(14)
        sweeps = [[day] * 100 for day in range(0, 700, 7)]
        for _ in range(60):
            rng.choice(sweeps)[rng.randrange(100)] = rng.randrange(0, 700, rng.choice([1, 7]))
        sweeps.append([-3] * 50 + [350] * 50)
        rows = "".join(f"{k},{n}\n" for sweep in sweeps for k, n in enumerate(sweep))
        self.file("in.csv", "k,n\n" + rows)
        lists = zip(*sweeps, strict=True)
        least = [min((n for n in ns if ns.count(n) > 1), default="") for ns in lists]
        select = "repeated(date '2024-01-01' + n) - date '2024-01-01'"
        for layout in (["--threads=1"], ["--split-size=3001", "--threads=3"]):
            found = self.job("query", "in.csv", "--group-by=k", "--select", select, *layout)
            self.assertEqual(found, [f"{k},{n}" for k, n in enumerate(least)])


class Securities(Jobs):
    def test_keys_that_are_numbers_tell_them_apart(self):
        for key in ("PERMNO", "instrument_id"):
            self.file("in.csv", f"{key},date,open,close\n7,2024-01-02,4,5\n8,2024-01-03,4,5\n")
            self.assertEqual([row[0] for row in self.job("yearly", "in.csv")], ["7", "8"])

    def test_a_key_of_any_name_is_noticed(self):
        rows = "".join(
            f"{'XY'[i % 2]},2024-01-02 09:{i:02},{10 + i % 2 * 40},1\n" for i in range(12)
        )
        for key in ("Underlying Stock", "what"):
            self.file("in.csv", f"{key},time,price,size\n{rows}")
            message = self.stop("bars", "in.csv", "--every=1d")
            bars = self.job("bars", "in.csv", "--every=1d", *self.remedy(message, "--role "))
            self.assertEqual([bar[0] for bar in bars], ["X", "Y"])
        self.file("in.csv", f"side,time,price,size\n{rows.replace(',50,', ',10.1,')}")
        self.assertEqual(len(self.job("bars", "in.csv", "--every=1d")), 1)

    def test_taq_names_a_share_in_two_columns(self):
        rows = "BRK,A,20240506,9:31:00,10\nBRK,B,20240506,9:32:00,5\nKO,,20240506,9:32:00,5\n"
        self.file("in.csv", "SYM_ROOT,SYM_SUFFIX,DATE,TIME_M,PRICE\n" + rows)
        self.assertEqual(
            [row.split(",")[0] for row in self.job("changes", "in.csv")], ["BRK.A", "BRK.B", "KO"]
        )

    def test_a_ticker_that_two_companies_had_is_refused(self):
        self.file("in.csv", "PERMNO,TICKER,date,PRC\n7,A,1990-01-02,4\n8,A,2024-01-03,5\n")
        message = self.stop("changes", "in.csv")
        self.assertEqual(len(self.job("changes", "in.csv", *self.remedy(message, "--role "))), 2)

    def test_files_of_one_name_must_cover_different_times(self):
        def trades(name: str, *times: str) -> None:
            self.file(name, "time,price,size\n" + "".join(f"{time},4,1\n" for time in times))

        trades("mixed/KO/trades.csv", "2024-01-02 09:30", "2024-01-02 09:35")
        trades("mixed/PG/trades.csv", "2024-01-02 09:31", "2024-01-02 09:36")
        message = self.stop("bars", "mixed", "--every=1d", ranks=2)
        self.assertIn("mixed/KO/trades.csv and mixed/PG/trades.csv", message)
        self.assertIn("same times", self.stop("bars", "mixed", "--every=1d", "--duplicates=first"))
        bars = self.job("bars", "mixed", "--every=1d", *self.remedy(message, "--role "))
        self.assertEqual([bar[:2] for bar in bars], ["KO", "PG"])
        trades("years/2023/KO.csv", "2023-05-02 09:30", "2023-12-31 23:00")
        trades("years/2024/KO.csv", "2023-12-31 23:00", "2024-01-02 09:36")
        self.assertEqual(len(self.job("changes", "years")), 4)

    def test_a_symbol_that_the_input_lacks_stops_the_job(self):
        self.file("in.csv", "symbol,date,open,close\nA,2024-01-02,4,5\nB,2020-01-02,4,5\n")
        self.assertIn(
            'symbol "C"\n', self.stop("yearly", "in.csv", "--symbols=A,C", "-o", "out.csv", ranks=2)
        )
        self.assertFalse((self.folder / "out.csv").exists())
        self.assertEqual(len(self.job("yearly", "in.csv", "--symbols=A,B", "--from=2024-01-01")), 1)
        self.assertEqual(len(self.job("yearly", "in.csv", "--where=symbol in ('A', 'C')")), 1)


class Prices(Jobs):
    def test_bars_carry_the_adjusted_close(self):
        rows = "A,2024-01-30,9,9,9,9,1,4\nA,2024-01-31,100,100,100,100,1,50\n"
        rows += "A,2024-02-29,50,50,50,50,1,\n"
        self.file("in.csv", BAR.strip() + ",Adj Close\n" + rows)
        self.assertEqual(
            self.output("bars", self.folder / "in.csv", "--every=1mo").splitlines(),
            [
                "symbol,start,open,high,low,close,volume,adj_close",
                "A,2024-01-01,9,100,9,100,2,50",
                "A,2024-02-01,50,50,50,50,1,",
            ],
        )

    def test_the_adjusted_close_may_have_any_such_name(self):
        for name in ("close_adjusted", "adj_price", "AAPL.Adjusted", "5. adjusted close"):
            self.file("in.csv", f"{BAR.strip()},adj_volume,{name}\nA,2024-01-30,9,9,9,9,1,2,4\n")
            self.assertEqual(self.job("bars", "in.csv", "--every=1d"), ["A,2024-01-30,9,9,9,9,1,4"])

    def test_crsps_minus_is_a_flag_and_its_zero_no_price(self):
        self.file("A.csv", "date,PRC\n20240102,10\n20240103,0\n20240104,-12.5\n")
        self.assertEqual(self.job("changes", "A.csv")[1:], ["A,2024-01-04,12.5,2.5,0.25"])

    def test_a_negative_size_is_a_bad_row(self):
        self.file("A.csv", "time,price,size\n2024-01-02 09:30,60,2\n2024-01-02 09:31,63,-1\n")
        self.assertIn("A.csv:3", self.stop("bars", "A.csv", "--every=1d"))
        (bar,) = self.job("bars", "A.csv", "--every=1d", "--role=volume=abs(size)")
        self.assertTrue(bar.endswith(",3,61"), bar)
