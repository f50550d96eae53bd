"""Holds the engine to DuckDB on inputs so large that it chooses among its routes.

Which route runs depends on the memory, the ranks and the keys, and no result may.
"""

import csv
import io
import math

import duckdb

from support import cli

LAYOUTS = [
    (["--threads", "2"], None),
    (["--threads", "2", "--memory", "16M", "--split-size", "200000"], None),
    (["--threads", "1", "--memory", "64M"], 3),
]


def uniform(count, salt):
    return f"(hash(i, {salt}) % {count})::bigint"


def or_null(value, salt):
    return f"case when hash(i, {salt}) % 50 != 0 then {value} end"


TABLES = {
    "big": f"""select i * 7919 % 150000 - 70000 as id, {uniform(5, 1)} as few,
        {or_null(uniform(20000, 2), 3)} as many, {uniform(9000, 4)} * 1000000007 as wide,
        case when i between 60000 and 110000 then 7 else i end as phased,
        'a long name ' || {uniform(12000, 5)} as name, 'n' || {uniform(90000, 6)} as tag,
        {or_null(f"({uniform(10**9, 7)} - 400000000) / 7e3", 8)} as x,
        {uniform(3000, 9)} / 1e2 as price, {uniform(9, 10)} - 4 as small,
        date '2000-01-01' + {uniform(9000, 11)}::int as day from range(150000) t(i)""",
    "little": f"""select {uniform(200000, 1)} - 90000 as id,
        {or_null(uniform(25000, 2), 3)} as many,
        {uniform(12000, 4)} * 1000000007 as wide, 'a long name ' || {uniform(15000, 5)} as name,
        {uniform(3000, 6)} / 1e2 as price, i as n from range(400) t(i)""",
}
TOTALS = "count(*), count(x), sum(x), avg(price), sum(small), min(x), max(name)"
GROUPINGS = [
    *(
        f"select {keys}, {TOTALS} from big group by all"
        for keys in ("few", "many", "tag", "phased", "name, few, day")
    ),
    *(
        f"""select {key}, median(x), quantile_cont(price, 0.9), median(small), count(distinct x),
        count(distinct small), count(distinct tag), stddev(small), covar_samp(small, id)
        from big group by all"""
        for key in ("few", "many", "phased")
    ),
    *(f"select count(distinct {value}) from big" for value in ("x", "many", "name")),
    "select few, count(distinct nullif(tag, 'n7')) from big group by all",
    "select count(distinct name) from big where id > 1e9",
]
FIRST_ROWS = [
    *(
        f"select id, {function} over (partition by {key} order by {order}) as r from big "
        f"qualify {condition}"
        for function, key, order, condition in [
            ("row_number()", "few", "x desc, id", "r <= 3"),
            ("row_number()", "many", "x nulls first, id", "r = 2"),
            ("row_number()", "name", "tag desc, id", "r between 2 and 3"),
            ("rank()", "few", "price", "r < 40"),
            ("dense_rank()", "few", "price", "r <= 3"),
            ("rank()", "day", "small desc", "2 >= r and id > 0"),
            ("row_number()", "few", "x, id", "r <= 2 or id = 5"),
        ]
    ),
    "select id from big order by x desc nulls first, id limit 3100",
    "select id from big order by name desc, id limit 10 offset 2000",
    "select id from big order by price, id limit 77",
]
JOINS = [
    *(
        query
        for key in ("id", "many", "wide", "name", "price")
        for query in (
            f"select n, b.id, b.tag from little l left join big b on l.{key} = b.{key}",
            f"select n from little l where exists (from big b where b.{key} = l.{key} and x > n)",
            f"select n, (select sum(small) from big b where b.{key} = l.{key}) from little l",
            f"select count(*), sum(n) from big join little using ({key})",
        )
    ),
    "select n, many in (select many from big) from little",
    "select n from little where many not in (select many from big where many is not null)",
    "select n, b.id from little l left join big b on l.many is not distinct from b.many and x > 0",
    "select n, b.id from little l full join big b on l.id = b.id",
    "select a.id, b.name, b.x from big a left join big b on a.many = b.id",
]


def value_of(field):
    try:
        return float(field)
    except ValueError:
        return field


def rows_in(text):
    rows = [[value_of(field) for field in row] for row in csv.reader(io.StringIO(text))]
    return sorted(rows[1:], key=lambda row: [(isinstance(value, str), value) for value in row])


def are_alike(a, b):
    is_number = isinstance(a, float) and isinstance(b, float)
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-7) if is_number else a == b


class RoutesTest(cli.TestCase):
    def check(self, queries):
        database = duckdb.connect()
        tables = []
        for name, making in TABLES.items():
            path = self.folder / f"{name}.parquet"
            database.sql(f"create table {name} as {making}")
            database.table(name).write_parquet(str(path), row_group_size=20_000)
            tables += ["--table", f"{name}={path}"]
        for query in queries:
            with self.subTest(query):
                database.sql(query).write_csv(str(self.folder / "expected.csv"))
                expected = rows_in((self.folder / "expected.csv").read_text())
                first, *others = (
                    self.output("sql", query, *tables, *flags, ranks=ranks)
                    for flags, ranks in LAYOUTS
                )
                self.assertEqual([other == first for other in others], [True] * len(others))
                found = rows_in(first)
                self.assertEqual(len(found), len(expected))
                wrong = [
                    (ours, theirs)
                    for ours, theirs in zip(found, expected, strict=True)
                    if ours != theirs and not all(map(are_alike, ours, theirs))
                ]
                self.assertEqual(wrong[:3], [])

    def test_groupings(self):
        self.check(GROUPINGS)

    def test_a_key_of_minus_zero_is_zero_on_every_route(self):
        rows = self.file("rows.csv", "id,z\n" + "".join(f"{i},-0.0\n" for i in range(100_000)))
        groups = self.output("sql", f"select distinct id, z from '{rows}'", "--memory=16M")
        self.assertEqual({line.split(",")[1] for line in groups.split()}, {"z", "0"})

    def test_bad_rows_that_match_nothing_are_set_aside_too(self):
        few = self.file("few.csv", "k\n1\n2\n")
        many = self.file("many.csv", "k,v\n" + "".join(f"{i},5\n" for i in range(999)) + "7,x\n")
        rejects = self.folder / "rejects.csv"
        typed = f"read('{many}', type='v=int64')"
        for kind in ("left", "inner"):
            query = f"select sum(v) as s from '{few}' {kind} join {typed} using (k)"
            self.assertEqual(self.output("sql", query, "--rejects", rejects), "s\n10\n")
            self.assertIn("7,x", rejects.read_text())

    def test_first_rows(self):
        self.check(FIRST_ROWS)

    def test_joins(self):
        self.check(JOINS)
