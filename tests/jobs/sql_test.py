"""`quern sql`: its statements, inputs, mistakes, limits and shell, and what SQLite cannot judge."""

import calendar
import csv
import datetime
import math
import os
import pty
import random
import re
import select
import signal
import sqlite3
import statistics
from fractions import Fraction

from support import cli

PRICES = """symbol,date,close,volume
KO,2024-01-30,60,100
IBM,2024-01-30,160.5,300
KO,2024-01-31,59.5,400
IBM,2024-01-31,158,
KO,2024-02-01,61,200
"""


class SqlCase(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.file("prices.csv", PRICES)
        self.file("sectors.csv", "symbol,sector\nKO,Food\nXOM,Energy\n")

    def sql(self, query, *options, **more):
        return self.output("sql", query, *options, cwd=self.folder, **more)

    def rows(self, query, *options):
        return [" ".join(row) for row in csv.reader(self.sql(query, *options).splitlines()[1:])]

    def mistake(self, query, *options, status=1):
        return self.error("sql", query, *options, cwd=self.folder, status=status)


class Statements(SqlCase):
    def test_a_copy_is_there_for_the_next_statement(self):
        script = """create view ko(s) as from 'prices.csv' where symbol = 'KO';
            copy (select s, close from ko) to 'ko.tsv'; copy ko to 'all' (format jsonl);
            select sum(close) from 'ko.tsv'"""
        self.assertEqual(self.rows(script), ["180.5"])
        self.assertIn('"s":"KO"', (self.folder / "all").read_text())

    def test_explain_copies_nothing(self):
        self.sql("copy (select 1) to 'a.csv'; copy (select 2) to 'b.csv'", "--explain")
        self.assertFalse(list(self.folder.glob("?.csv")))

    def test_a_late_mistake_of_syntax_runs_nothing(self):
        self.mistake("copy (select 1) to 'a.csv'; select from", status=2)
        self.assertFalse((self.folder / "a.csv").exists())

    def test_a_copy_never_replaces_its_input(self):
        self.mistake("copy (from 'prices.csv' limit 1) to 'prices.csv'")
        self.assertEqual((self.folder / "prices.csv").read_text(), PRICES)

    def test_a_copy_loads_a_database(self):
        self.sql("copy 'sectors.csv' to 'sqlite:x.db?table=s' (key symbol)")
        found = sqlite3.connect(self.folder / "x.db").execute("select * from s").fetchall()
        self.assertEqual(found, [("KO", "Food"), ("XOM", "Energy")])
        self.assertEqual(
            self.rows("select count(*) from 'sqlite:x.db?table=s' a, 'sqlite:x.db?table=s' b"),
            ["4"],
        )

    def test_a_view_follows_the_views_that_it_uses(self):
        script = """create view v as select 1 as x; create view w as from v;
            create or replace view v as select 2 as x;"""
        self.assertEqual(self.rows(script + "from w"), ["2"])
        self.assertIn('no table "v"', self.mistake(script + "drop view v; from w"))
        self.assertIn("of itself", self.mistake(script + "create or replace view v as from w"))

    def test_describe(self):
        self.assertEqual(self.rows("describe 'sectors.csv'"), ["symbol text", "sector text"])
        self.assertEqual(self.rows("describe select 1::real as x"), ["x float32"])

    def test_the_text_comes_from_a_file_or_standard_input(self):
        self.file("q.sql", "\ufeff-- it's a comment\r\nselect /* a /* nested */ one */ 1 as x;\r\n")
        self.assertEqual(self.output("sql", "--file", self.folder / "q.sql"), "x\n1\n")
        self.assertEqual(self.output("sql", input="select 2 as x"), "x\n2\n")
        self.assertEqual(self.sql("-- a comment\nselect 3 as x"), "x\n3\n")


class Inputs(SqlCase):
    def test_a_pipe_may_stand_in_several_places(self):
        rows = 1_500_000
        text = "x\n" + "".join(f"{i}\n" for i in range(rows))
        query = """create view v as from '-';
            select count(*) as n from v where x > (select avg(x) from v)"""
        self.assertEqual(self.sql(query, input=text), f"n\n{rows // 2}\n")

    def test_a_bad_row_is_set_aside_once(self):
        self.file("bad.csv", "k,x\n1,2\n1,3,4\n")
        query = "select count(*) from t a join t b using (k)"
        self.assertEqual(self.rows(query, "--table", "t=bad.csv", "--rejects", "r.csv"), ["1"])
        self.assertEqual(len((self.folder / "r.csv").read_text().splitlines()), 2)

    def test_all_inputs_and_statements_share_the_rejects(self):
        for name in "abc":
            self.file(f"{name}.csv", f"k,x\n1,2\n{name},3,4\n")
        script = "copy (from 'a.csv') to 'out.csv'; from 'b.csv' union all from 'c.csv'"
        self.sql(script, "--rejects=r.csv")
        with (self.folder / "r.csv").open() as file:
            self.assertEqual(
                [row["text"] for row in csv.DictReader(file)], ["a,3,4", "b,3,4", "c,3,4"]
            )

    def test_a_bad_number_after_a_join_has_its_row_in_any_memory(self):
        self.file("v.csv", "k,v\n" + "".join(f"{i},{'x' if i == 70 else i}\n" for i in range(900)))
        self.file("k.csv", "k\n" + "".join(f"{i}\n" for i in range(900)))
        for tables in ("'v.csv' left join 'k.csv'", "'k.csv' left join 'v.csv'"):
            for memory in ("--memory=2K", "--memory=1G"):
                query = f"select sum(v) from {tables} using (k)"
                self.assertIn("v.csv:72", self.mistake(query, memory))
                total = self.rows(query, memory, "--rejects=r.csv")
                self.assertEqual(total, [str(sum(range(900)) - 70)])
                query = f"select sum(9223372036854775000 + k) from {tables} using (k)"
                self.assertIn("overflow", self.mistake(query, memory, "--rejects=r.csv"))

    def test_a_declared_number_is_ordered_as_one(self):
        self.file("a.csv", "a\n1\nx\n4\n")
        self.assertIn("a.csv:3", self.mistake("from read('a.csv', type = 'a=int64') where a > 0"))

    def test_a_column_with_no_values_may_hold_dates(self):
        self.file("none.csv", "day\n")
        query = (
            "select count(*) from 'prices.csv', 'none.csv' where date between day - 5 and day + 5"
        )
        self.assertEqual(self.rows(query), ["0"])

    def test_a_remedy_is_spelt_as_sql_takes_it(self):
        self.file("us.csv", "day\n03/04/2024\n")
        remedy = re.search(r"date_format = '[^']*'", self.mistake("from 'us.csv'"))[0]
        self.assertRegex(self.sql(f"from read('us.csv', {remedy})"), r"2024-0(3-04|4-03)")
        self.assertIn("--date-format", self.mistake("from t", "--table", "t=us.csv"))

    def test_reading_options(self):
        query = """from read(['sectors.csv', 'sectors.csv'],
            header = false, names = ['a', 'b'], skip = 2)"""
        self.assertEqual(self.sql(query), "a,b\nXOM,Energy\nXOM,Energy\n")
        self.assertIn(
            '"delimiter"', self.mistake("from read_csv('prices.csv', delim = ';')", status=2)
        )

    def test_each_table_offers_its_own_file(self):
        query = (
            "select distinct s.file_name() from 'prices.csv' join 'sectors.csv' s using (symbol)"
        )
        self.assertEqual(self.rows(query), ["sectors.csv"])
        self.assertIn("ambiguous", self.mistake(query.replace("s.file", "file")))

    def test_the_keys_of_a_small_side_skip_a_tables_chunks(self):
        self.output(
            "generate", "prices", "--symbols=400", "--days=1000", "-o", "p.csv", cwd=self.folder
        )
        self.output("import", "p.csv", "--into=db", "--key=symbol,date", cwd=self.folder)
        symbol = self.rows("select symbol from 'p.csv' limit 1")[0]
        query = (
            f"select count(*) as n from (values ('{symbol}')) v(symbol) join 'db' using (symbol)"
        )
        result = cli.run("sql", query, cwd=self.folder)
        self.assertEqual(result.stdout, "n\n1000\n")
        self.assertLess(
            int(re.search(r"read ([\d,]+)", result.stderr)[1].replace(",", "")), 200_000
        )


class Language(SqlCase):
    def test_asof_joins_look_both_ways(self):
        sides = "(values (1), (2), (4), (null)) a(t) asof {} join (values (2), (3)) b(t) on {}"
        for how, condition, pairs in (
            ("", "a.t >= b.t", ["2 2", "4 3"]),
            ("", "b.t < a.t", ["4 3"]),
            ("", "a.t < b.t", ["1 2", "2 3"]),
            ("left", "a.t <= b.t", ["1 2", "2 2", "4 ", "#N/A "]),
        ):
            query = f"select a.t, b.t from {sides.format(how, condition)} order by 1"
            self.assertEqual(
                [pair.replace("#N/A", "") for pair in self.rows(query)],
                [pair.replace("#N/A", "") for pair in pairs],
            )

    def test_joins_by_a_range_agree_with_sqlite(self):
        rng = random.Random(1)
        other = sqlite3.connect(":memory:")
        for name in "ab":
            starts = [rng.randint(-150, 150) for _ in range(300)]
            rows = [(i, i % 3, s, s + rng.choice((0, 2, 9)), s / 4) for i, s in enumerate(starts)]
            rows += [(300, 0, None, 5, None), (301, 1, 5, None, -0.0), (302, 2, -99, 99, 0.0)]
            other.execute(f"create table {name} (i, k, s, e, x)")
            other.executemany(f"insert into {name} values (?, ?, ?, ?, ?)", rows)
            with (self.folder / f"{name}.csv").open("w") as file:
                csv.writer(file).writerows(["iksex", *rows])
        for on in (
            "a.s between b.s and b.e",
            "a.k = b.k and b.s > a.s and b.s <= a.e + 3",
            "a.x >= b.x and a.x <= b.x",
            "a.s > b.e + 250",
            "b.x > a.x + 60",
            "a.s = b.s or (b.s is null and a.s is null)",
        ):
            for query in (
                f"select a.i, coalesce(b.i, -1) from a left join b on {on} order by 1, 2",
                f"select i from a where not exists (select 1 from b where {on}) order by 1",
            ):
                expected = [" ".join(map(str, row)) for row in other.execute(query)]
                for memory in ("--memory=64K", "--memory=1G"):
                    found = self.rows(query, memory, "--table=a=a.csv", "--table=b=b.csv")
                    self.assertEqual(found, expected, query)

    def test_a_date_may_lie_beyond_all_timestamps(self):
        query = (
            "select timestamp '2024-01-01 10:00' between date '0001-01-01' and date '9999-12-31'"
        )
        self.assertEqual(self.rows(query), ["true"])

    def test_an_alias_may_hide_a_column(self):
        query = "select -close as CLOSE from 'prices.csv' order by close limit 1"
        self.assertEqual(self.rows(query), ["-160.5"])
        query = "select month(date) as date, count(*) from 'prices.csv' group by 1 having date > 1"
        self.assertEqual(self.rows(query), ["2 1"])

    def test_using_gives_one_column(self):
        query = """from 'sectors.csv' s {} join (select 'F' as symbol, 1 as n) f using (symbol)
            order by 1"""
        self.assertEqual(self.sql(query.format("right")), "symbol,sector,n\nF,,1\n")
        self.assertEqual(self.rows(query.format("full")), ["F  1", "KO Food ", "XOM Energy "])

    def test_distinct_on_keeps_the_first_in_order(self):
        query = (
            "select distinct on (symbol) symbol, close from 'prices.csv' order by symbol, date desc"
        )
        self.assertEqual(self.rows(query), ["IBM 158", "KO 61"])

    def test_wide_rows_can_be_distinct(self):
        row = ", ".join(f"x + {i}" for i in range(100))
        wide = f"select {row} from (values (1), (1), (2), (null)) v(x)"
        self.assertEqual(self.rows(f"select count(*) from ({wide} union {wide})"), ["3"])
        self.assertEqual(self.rows(f"select count(*) from ({wide} intersect all {wide})"), ["4"])

    def test_a_subquery_of_many_rows_is_an_error_only_where_it_is_used(self):
        value = "(select close from 'prices.csv' p where p.symbol = s.symbol)"
        self.assertIn("more than one row", self.mistake(f"select {value} from 'sectors.csv' s"))
        query = f"select symbol, {value} from 'sectors.csv' s where symbol <> 'KO'"
        self.assertEqual(self.rows(query), ["XOM "])

    def test_an_empty_grouping_set_has_a_row_of_no_rows(self):
        query = """select grouping(symbol), count(*) from 'prices.csv' where false
            group by rollup (symbol)"""
        self.assertEqual(self.rows(query), ["1 0"])
        groups = "select 1 from 'prices.csv' p where p.symbol = s.symbol group by rollup (date)"
        query = f"select symbol, (select count(*) from ({groups})) from 'sectors.csv' s order by 1"
        self.assertEqual(self.rows(query), ["KO 4", "XOM 1"])

    def test_a_frame_of_times_does_not_go_round_at_midnight(self):
        times = "(values (time '00:01'), (time '00:03'), (time '23:59')) v(t)"
        query = f"select count(*) over (order by t range interval 5 minute preceding) from {times}"
        self.assertEqual(self.rows(query), ["1", "2", "1"])

    def test_series_functions_take_a_window_and_nest(self):
        query = "select moving_sum(diff(close), 2) over (partition by symbol order by date) as m"
        self.assertEqual(self.rows(f"{query} from 'prices.csv' qualify m is not null"), ["1"])

    def test_query_has_the_same_expressions(self):
        columns = "sum(volume) filter (where close < 100) over (order by date) // 3 as v"
        self.assertEqual(
            self.output("query", "prices.csv", "--select", columns, cwd=self.folder),
            self.sql(f"select {columns} from 'prices.csv'"),
        )


class Functions(SqlCase):
    def check(self, cases):
        values = next(csv.reader(self.sql("select " + ", ".join(cases)).splitlines()[1:]))
        self.assertEqual(
            dict(zip(cases, values, strict=True)), {k: str(v) for k, v in cases.items()}
        )

    def test_constants_are_exact(self):
        texts = [
            "0.06 + 0.01",
            "0.3 / 0.1 + 0.5",
            "1.1 * 1.1",
            "1 / 3 + 0.1",
            "-(0.7 - 1e-3) * 3",
            "0.7 % 0.2",
        ]
        exact = {
            text: eval(re.sub(r"[\d.]+(e-\d)?", r"F('\g<0>')", text), {"F": Fraction})
            for text in texts
        }
        self.check({text: float(value) for text, value in exact.items()})

    def test_numbers(self):
        self.check(
            {
                "-7 // 2": -3,
                "7 // 0": "",
                "pi()": math.pi,
                "sign(-2.5)": -1,
                "trunc(-2.7)": -2,
                "mod(-7, 3)": -1,
                "log(1000)": 3,
                "log(2, 8)": 3,
                "log2(0)": "",
                "power(2, 10)": 1024,
                "1.005::decimal(5, 2)": 1.01,
                "0.1::real": 0.1,
                "try_cast('x' as int)": "",
                "try_cast(300 as int8)": "",
                "if(null, 1, 2)": 2,
                "ifnull(null, 3)": 3,
            }
        )
        self.assertIn("does not fit decimal(3, 1)", self.mistake("select 99.96::decimal(3, 1)"))

    def test_text(self):
        self.check(
            {
                "left('héllo', 2)": "hé",
                "right('héllo', -1)": "éllo",
                "left('abc', -9) || '.'": ".",
                "trim(leading 'é' from 'ééaé')": "aé",
                "rtrim('a.,', ',.')": "a",
                "rpad('a', 4, 'xy')": "axyx",
                "strpos('héllo', 'l')": 3,
                "position('z' in 'a')": 0,
                "split_part('a,b,c', ',', -1)": "c",
                "split_part('a,,c', ',', 2) || '.'": ".",
                "substring('héllo' from 2 for 2)": "él",
                "'É_' ilike 'é!_' escape '!'": "true",
                "'ab' like 'a!_' escape '!'": "false",
                "ends_with('ab', 'b') and starts_with('ab', 'a') and contains('ab', '')": "true",
                "regexp_matches('Ab', '^a', 'i')": "true",
                r"regexp_replace('abab', 'a(b)', '\1')": re.sub("a(b)", r"\1", "abab", count=1),
                "regexp_replace('aéb', '', '-', 'g')": re.sub("", "-", "aéb"),
            }
        )

    def test_dates_agree_with_python(self):
        days = [datetime.date(2023, 12, 25) + datetime.timedelta(i) for i in range(0, 440, 3)]
        self.file("days.csv", "d\n" + "".join(f"{day}\n" for day in days))
        epoch, pattern = datetime.date(1970, 1, 1), "%a %d %b %Y %j"

        def months_later(day, count):
            year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
            return datetime.date(
                year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1])
            )

        cases = {
            "d + interval '1 year 2 months'": lambda d: months_later(d, 14),
            "d - 3 * interval 1 month": lambda d: months_later(d, -3),
            "d + interval 36 hour": lambda d: f"{d + datetime.timedelta(1)} 12:00:00",
            "date_trunc('week', d)": lambda d: d - datetime.timedelta(d.weekday()),
            "date_trunc('quarter', d)": lambda d: d.replace(
                month=(d.month - 1) // 3 * 3 + 1, day=1
            ),
            "time_bucket(interval 2 week, d)": lambda d: (
                d - datetime.timedelta((d - datetime.date(2000, 1, 3)).days % 14)
            ),
            "last_day(d)": lambda d: d.replace(day=calendar.monthrange(d.year, d.month)[1]),
            "extract(dow from d)": lambda d: d.isoweekday() % 7,
            "dayofweek(d) + 10 * week(d)": lambda d: d.isoweekday() % 7 + 10 * d.isocalendar().week,
            "date_part('doy', d)": lambda d: d.timetuple().tm_yday,
            "date_diff('month', date '2024-01-31', d)": lambda d: (
                (d.year - 2024) * 12 + d.month - 1
            ),
            "epoch(d)::bigint": lambda d: (d - epoch).days * 86400,
            f"strftime(d, '{pattern}')": lambda d: d.strftime(pattern),
            "strptime(strftime(d, '%-d.%-m.%y'), '%d.%m.%y')": lambda d: f"{d} 00:00:00",
            "make_date(year(d), month(d), 1)": lambda d: d.replace(day=1),
        }
        expected = [" ".join(str(value(day)) for value in cases.values()) for day in days]
        self.assertEqual(self.rows(f"select {', '.join(cases)} from 'days.csv'"), expected)

    def test_aggregates_agree_with_python(self):
        xs = [1 + (i * 37 % 101 - 50) / 1000 for i in range(500)]
        ys = [x * 3 + i % 7 for i, x in enumerate(xs)]
        self.file("xy.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(xs, ys, strict=True)))
        line = statistics.linear_regression(xs, ys)
        cases = {
            "var_pop(x)": statistics.pvariance(xs),
            "stddev_pop(x)": statistics.pstdev(xs),
            "covar_pop(x, y)": statistics.covariance(xs, ys) * 499 / 500,
            "regr_slope(y, x)": line.slope,
            "regr_intercept(y, x)": line.intercept,
            "regr_r2(y, x)": statistics.correlation(xs, ys) ** 2,
            "count_if(x > 1)": sum(x > 1 for x in xs),
            "percentile_cont(0.25) within group (order by y)": statistics.quantiles(
                ys, method="inclusive"
            )[0],
        }
        values = self.rows(f"select product(-x), {', '.join(cases)} from 'xy.csv'")[0].split()
        self.assertAlmostEqual(
            float(values[0]) / float(math.prod(map(Fraction, xs))), 1, delta=3e-16
        )
        for (name, expected), value in zip(cases.items(), values[1:], strict=True):
            self.assertAlmostEqual(float(value) / expected, 1, delta=1e-11, msg=name)

    def test_aggregates_that_go_by_an_order(self):
        query = """select string_agg(symbol, '+'), string_agg(distinct symbol),
            string_agg(close order by date desc, close),
            first(close order by volume desc nulls first),
            product(volume), bool_and(close > 60), bool_or(close > 60)
            from 'prices.csv'"""
        self.assertEqual(
            self.rows(query),
            ["KO+IBM+KO+IBM+KO IBM,KO 61,59.5,158,60,160.5 158 2400000000 false true"],
        )


class Mistakes(SqlCase):
    def test_a_mistake_has_its_line_and_column(self):
        self.file("q.sql", "select symbol,\n\t'é', p.clse\nfrom 'prices.csv' p")
        self.assertEqual(
            self.error("sql", "--file", "q.sql", cwd=self.folder),
            'quern: q.sql: line 2, column 7: there is no column "clse"\n  did you mean "close"?\n'
            "     'é', p.clse\n          ^\n",
        )

    def test_the_nearest_name_is_suggested(self):
        for query, name, status in (
            ("with totals as (select 1) from total", "totals", 1),
            ("select price.close from 'prices.csv'", "prices", 1),
            ("select stdev(close) from 'prices.csv'", "stddev", 1),
            ("select close as last from 'prices.csv' order by lsat", "last", 1),
            ("select close form 'prices.csv'", "from", 2),
        ):
            self.assertIn(f'did you mean "{name}"?', self.mistake(query, status=status))

    def test_what_is_lacking_is_refused_by_name(self):
        for query, name in (
            ("with recursive t as (select 1) from t", "recursive"),
            ("from t, lateral (select 1)", "lateral"),
            ("insert into t values (1)", "insert"),
            ("select x isnull from t", "isnull"),
            ("select x collate nocase from t", "collate"),
            ("select 2 ^ 3", "^"),
            ("from t union by name from t", "by name"),
            ("from t using sample 10", "sample"),
            ("select sum(x) over (order by x groups 1 preceding) from t", "groups"),
            ("select sum(x) over (rows 1 preceding exclude ties) from t", "exclude"),
            ("from t fetch first 1 rows with ties", "ties"),
        ):
            self.assertRegex(self.mistake(query, status=2), f"lacks .*{re.escape(name)}")

    def test_what_would_be_misread_is_an_error(self):
        for columns, cause in (
            ("abs(close) over ()", "function of one row"),
            ("cumsum(close) over (order by date rows 1 preceding)", "takes no frame"),
            ("diff(close) over ()", "depends on the order"),
            ("lag(close ignore nulls) over (order by date)", "ignore nulls"),
            ("interval 1 day", "no value by itself"),
            ("(select sum(p.close))", "outer query"),
            ("sum(close) over (rows between 1 following and current row)", "starts after its end"),
            ("12345678901234567891", "would lose digits"),
            ("sum(sum(close))", "is an aggregate"),
        ):
            self.assertIn(cause, self.mistake(f"select {columns} from 'prices.csv' p"))

    def test_past_a_limit_it_is_refused(self):
        doubling = ", ".join(f"t{i + 1} as (from t{i} union all from t{i})" for i in range(60))
        chain = ", ".join(f"t{i + 1} as (select x + 1 as x from t{i})" for i in range(5000))
        aliases = ", ".join(f"a{i} + 1 as a{i + 1}" for i in range(5000))
        for text, status in (
            ("select " + "(" * 100_000, 2),
            ("select * from (" * 10_000, 2),
            ("select 1" + " except select 1" * 10_000, 2),
            ("select 1 from t" + ", t" * 200, 2),
            (f"select 1 group by cube ({', '.join('a' * 40)})", 2),
            ("select 1" + " " * (5 << 20), 2),
            (f"with t0 as (select 1), {doubling} from t60", 1),
            (f"with t0 as (select 1 as x), {chain} from t5000", 1),
            (f"select x as a0, {aliases} from (values (1)) v(x)", 1),
        ):
            self.assertIn("the limit of", self.error("sql", input=text, status=status))

    def test_below_the_limits_long_texts_work(self):
        union = " union all ".join(f"select {i} as x" for i in range(2000))
        self.assertEqual(
            self.output("sql", input=f"select sum(x) as s from ({union})"), "s\n1999000\n"
        )
        tables = ", ".join(f"(values (1)) t{i}(x)" for i in range(60))
        keys = " and ".join(f"t{i}.x = t{i + 1}.x" for i in range(59))
        self.assertEqual(
            self.output("sql", input=f"select count(*) as n from {tables} where {keys}"), "n\n1\n"
        )


class Shell(SqlCase):
    def start(self):
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.chdir(self.folder)
            os.execve(
                cli.QUERN,
                ["quern", "sql"],
                os.environ | {"XDG_STATE_HOME": str(self.folder), "TERM": "xterm"},
            )
        self.addCleanup(os.close, self.terminal)
        self.type("")

    def type(self, keys, until="quern> "):
        """Returns what is shown until the prompt."""
        os.write(self.terminal, keys.encode())
        shown = b""
        while not shown.endswith(until.encode()):
            if not select.select([self.terminal], [], [], 60)[0]:
                os.kill(self.process, signal.SIGKILL)
                self.fail(shown.decode())
            shown += os.read(self.terminal, 4096)
        return shown.decode()

    def leave(self):
        os.write(self.terminal, b"quit\n")
        self.assertEqual(os.waitpid(self.process, 0)[1], 0)

    def test_it_edits_lines_outlives_mistakes_and_keeps_its_history(self):
        self.start()
        self.type("create view v as select 'é;\n", until="...> ")
        self.type("' as x;\n")
        self.assertIn('did you mean "length"', self.type("select lenght(x) from v;\n"))
        self.assertIn("3000", self.type("elect length(x) * 1000 from v;\x01s\n"))
        self.type("select 6 * 7;\n")
        self.leave()
        self.assertEqual((self.folder / "quern/history").stat().st_mode & 0o077, 0)
        self.start()
        self.assertIn("42", self.type("\x1b[A\n"))
        self.leave()
