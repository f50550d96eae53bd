"""One suite, against SQLite and MariaDB, directly and through ODBC, and against PostgreSQL."""

import csv
import io
import os
import subprocess
import time

from support import cli
from support.database_cases import OnMariadb, OnPostgres, OnSqlite, ThroughOdbc

TYPES = {
    "flag": "bool",
    "tiny": "int8",
    "small": "int16",
    "medium": "int32",
    "big": "int64",
    "single": "float32",
    "real": "float64",
    "note": "text",
    "day": "date",
    "clock": "time",
    "stamp": "timestamp",
    "moment": "instant",
}
EVERY_TYPE = f"""{",".join(TYPES)}
true,127,32767,2147483647,9223372036854775807,0.1,0.30000000000000004,007,2024-02-29,\
23:59:59.999999,2024-03-31 02:30:00.25,2100-01-01T00:00:00.000001Z
false,-128,-32768,-2147483648,-9223372036854775808,3.4028235e+38,1.7976931348623157e+308,"",\
1000-01-01,00:00:00,1900-01-01 00:00:00,1969-12-31T23:59:59Z
,,,,0,,,,,,,
true,0,0,0,9007199254740993,16777216,-2.5e-300,Zürich 東京 🙂,9999-12-31,09:30:00,\
2024-01-01 00:00:00,2024-10-27T01:30:00Z
"""
DECLARED = [f"--type={name}={kind}" for name, kind in TYPES.items()]
NASTY = ["'; drop table keep; --", '"', "`", "\\", "?", "a\nb", "a\0b", " x ", "%s{}", "NULL"]


def as_csv(rows):
    return "".join(",".join('"' + v.replace('"', '""') + '"' for v in row) + "\n" for row in rows)


def numbered(first, count):
    return "id,note\n" + "".join(f"{i},row number {i}\n" for i in range(first, first + count))


class Suite:
    """Needs `has_uncommitted_rows`."""

    nasty = NASTY
    widened = ()

    def start_long_load(self, *options):
        """Returns when it has sent rows, and is waiting for more."""
        process = subprocess.Popen(
            cli.command("import", "-", "--into", self.at(), "--memory=16M", "--quiet", *options),
            env=os.environ | cli.ENVIRONMENT,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        process.stdin.write(numbered(100, 450_000))  # more than the reader samples
        process.stdin.flush()
        deadline = time.monotonic() + cli.SECONDS
        while not self.has_uncommitted_rows():
            self.assertIsNone(process.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        return process

    def test_every_type_survives(self):
        self.load(EVERY_TYPE, *DECLARED)
        self.assertEqual(self.output("query", self.at()), EVERY_TYPE)
        self.assertEqual(self.output("query", self.url, "--sql=select * from t"), EVERY_TYPE)
        schema = self.output("schema", self.at())
        for name, kind in (TYPES | dict(self.widened)).items():
            self.assertIn(f'name = "{name}"\ntype = "{kind}"', schema)
        self.assertEqual(
            self.held("big, day, note"),
            [
                ["-9223372036854775808", "1000-01-01", ""],
                ["0", "NULL", "NULL"],
                ["9007199254740993", "9999-12-31", "Zürich 東京 🙂"],
                ["9223372036854775807", "2024-02-29", "007"],
            ],
        )

    def test_names_and_values_stay_text(self):
        self.database.sql("create table keep (a int)")
        table = 'a"b`c; drop table keep; --&?'
        rows = [["select", "it's \"a` ?"], *([str(i), text] for i, text in enumerate(self.nasty))]
        rows.append(["99", "long " * 50_000])
        self.load(as_csv(rows), "--key=select", "--dialect=rfc4180", table=table)
        self.load(as_csv(rows), "--mode=upsert", "--dialect=rfc4180", table=table)
        csv.field_size_limit(1 << 20)
        self.assertEqual(list(csv.reader(io.StringIO(self.output("query", self.at(table))))), rows)
        self.assertEqual(sorted(self.database.tables()), [table, "keep"])

    def test_the_four_modes(self):
        self.load("id,x\n1,a\n2,b\n", "--key=id")
        self.assertIn("already has rows", self.refusal("id,x\n3,c\n"))
        self.load("X,id\nc,3\n", "--mode=append")
        self.load("id,x\n4,d\n2,B\n", "--mode=upsert")
        self.assertEqual(self.held(), [["1", "a"], ["2", "B"], ["3", "c"], ["4", "d"]])
        twice = self.error(*self.loading("id,x\n5,e\n5,f\n", "--mode=upsert"))
        self.assertIn("more than one row has the key 5", twice)
        self.load("id,x\n9,z\n", "--mode=replace")
        self.assertEqual(self.held(), [["9", "z"]])

    def test_any_layout_loads_and_reads_the_same_rows(self):
        rows = numbered(0, 9_000)
        self.output("query", self.file("in.csv", rows), "-o", self.at(), "--split-size=4K", ranks=3)
        self.assertEqual(self.held("count(*), sum(id)"), [["9000", str(sum(range(9_000)))]])
        self.assertEqual(self.output("query", self.at(), "--threads=3"), rows)
        self.assertEqual(self.output("query", self.at(), ranks=2), rows)
        self.assertEqual(self.output("query", self.at(), "--select=count(*) as n"), "n\n9000\n")
        self.assertEqual(self.output("query", self.at(), "--select=id", "--limit=1"), "id\n0\n")

    def test_a_failure_leaves_the_rows(self):
        self.database.sql("create table t (id smallint primary key, note text, check (id <> 77))")
        self.load(numbered(1, 1))
        many = numbered(100, 20_000)
        for last, cause in {
            "5": "in.csv:20002",
            "70000,x": "in.csv:20002",
            "100,x": "UNIQUE constraint|Duplicate entry|duplicate key",
            "77,x": "(?i:check) constraint|CONSTRAINT",
        }.items():
            load = self.loading(f"{many}{last}\n", "--mode=replace", "--memory=1M")
            self.assertRegex(self.error(*load), cause)
            self.assertEqual(self.held(), [["1", "row number 1"]])

    def test_a_failure_leaves_no_new_table(self):
        self.assertIn("in.csv:5002", self.refusal(numbered(0, 5000) + "1\n"))
        self.assertEqual(self.database.tables(), [])

    def test_columns_must_match(self):
        self.database.sql("create table t (id bigint, day date, source varchar(9) default 'x')")
        for rows, cause in {
            "id,day,more\n1,2024-01-01,1\n": 'no column "more"',
            "id\n1\n": 'lack the table\'s column "day"',
            "id,day\n1.5,2024-01-01\n": "in.csv:2",
        }.items():
            self.assertIn(cause, self.refusal(rows))
        self.load("id,day\n1,2024-01-01\n")
        self.assertEqual(self.held(), [["1", "2024-01-01", "x"]])

    def test_a_query_reads_and_never_writes(self):
        self.load(numbered(1, 3))
        query = "select id * 2 as twice, note from t where note <> 'row number 2' order by id desc;"
        self.assertEqual(
            self.output("query", self.url, "--sql", query, "--select=twice + 1 as n"), "n\n7\n3\n"
        )
        for sql in ("delete from t", "delete from t returning id", "select 1; delete from t"):
            self.error("query", self.url, "--sql", sql)
        self.assertIn("nothing", self.error("query", self.url, "--sql=select nothing from t"))
        self.assertIn('no table "u"', self.error("query", self.at("u")))
        self.assertIn("is an input", self.error("query", self.at(), "-o", self.at()))
        self.assertEqual(self.held("count(*)"), [["3"]])

    def test_one_table_feeds_another_and_a_view_is_read(self):
        self.load(numbered(0, 30_000), table="u")
        self.database.sql("create view v as select id from u where id >= 10")
        self.output("query", self.at("v"), "-o", self.at(), "--memory=1M")
        self.assertEqual(self.held("count(*), min(id)"), [["29990", "10"]])

    def test_replace_never_reaches_another_table(self):
        self.load("k\n1\n", "--key=k")
        self.database.sql(
            "create table child (k bigint, foreign key (k) references t (k) on delete cascade)"
        )
        self.assertIn('"child"', self.refusal("k\n1\n", "--mode=replace"))
        self.assertRegex(self.error(*self.loading("k\n2\n", table="child")), "(?i)foreign key")

    def test_a_kill_leaves_the_rows(self):
        self.load(numbered(1, 2))
        process = self.start_long_load("--mode=replace")
        process.kill()
        process.wait()
        self.assertEqual(self.output("query", self.at()), numbered(1, 2))


class Sqlite(Suite, OnSqlite):
    def has_uncommitted_rows(self):
        return self.database.path.stat().st_size > 1 << 20

    def test_reading_creates_no_file(self):
        self.error("query", self.at())
        self.assertFalse(self.database.path.exists())

    def test_columns_with_no_type_or_the_wrong_one(self):
        self.database.sql("create table t (a, b integer, c date)")
        self.database.sql("insert into t values (1, 2, '2024-01-02'), (1.5, 'x', null)")
        self.assertEqual(
            self.output("query", self.at(), "--select=a, year(c) as y"), "a,y\n1,2024\n1.5,\n"
        )
        self.assertIn(':2: column "b": "x"', self.error("query", self.at()))
        rejects = self.folder / "bad.csv"
        self.assertEqual(
            self.output("query", self.at(), "--select=b", "--rejects", rejects), "b\n2\n"
        )
        self.assertIn("1.5,x,", rejects.read_text())


class SqliteThroughOdbc(ThroughOdbc, Sqlite):
    pass


class OnServer:
    def test_the_server_dies_in_a_load(self):
        self.load(numbered(1, 2))
        process = self.start_long_load("--mode=replace")
        self.database.kill()
        try:
            message = process.communicate("7,last\n", timeout=cli.SECONDS)[1]
        finally:
            self.database.start()
        self.assertEqual(process.returncode, 1, message)
        self.assertRegex(
            message,
            "(?i)gone away|lost connection|connection (has been lost|unexpectedly)"
            "|savepoint failed|no connection",
        )
        self.assertEqual(self.held("id"), [["1"], ["2"]])


class Mariadb(Suite, OnServer, OnMariadb):
    def has_uncommitted_rows(self):
        dirty = "set transaction isolation level read uncommitted; select count(*) from t"
        return int(self.database.sql(dirty)[0][0]) > 1000

    def test_what_the_server_would_change_is_refused(self):
        self.sql("create table t (price decimal(6, 2), code varchar(3), at datetime)")
        for row, cause in {
            "1.005,a,2024-01-01 09:00:00": "1.005 does not fit decimal(6,2)",
            "1,abcd,2024-01-01 09:00:00": '"abcd" does not fit varchar(3)',
            "1,a,2024-01-01 09:00:00.5": "does not fit datetime",
        }.items():
            self.assertIn(cause, self.refusal(f"price,code,at\n{row}\n"))
        self.load("price,code,at\n1234.56,abc,2024-01-01 09:00:00\n")
        self.assertEqual(self.output("query", self.at(), "--select=price + 1 as p"), "p\n1235.56\n")

    def test_what_a_column_would_take_for_something_else_is_refused(self):
        for kind, value in {
            "float(7, 2)": "1.239",
            "enum('5', '1')": "2",
            "year": "24",
            "char(5)": '"x "',
            "int unsigned": "-1",
            "decimal(20, 2)": "123456789012345.678",
            "decimal(30, 2)": "123456789012345678.91",
        }.items():
            self.sql(f"create or replace table t (a {kind})")
            self.assertRegex(self.refusal(f"a\n{value}\n"), "does not fit|more digits", kind)

    def test_long_decimals_lose_no_digit(self):
        self.sql("create table t (a decimal(20, 2))")
        self.load("a\n99999999999999.99\n", "--type=a=text")
        self.assertEqual(self.held(), [["99999999999999.99"]])
        self.assertIn("more digits", self.error("query", self.at()))

    def test_bits_and_prefix_keys(self):
        self.sql("create table t (k varchar(9), b bit(8) default 49, unique(k(4)))")
        self.load("k\nGOOG\n")
        self.assertIn("start of a column", self.refusal("k\nGOOGL\n", "--mode=upsert"))
        self.assertEqual(self.output("query", self.at()), "k,b\nGOOG,49\n")
        self.assertIn("BIT", self.error("query", self.url, "--sql=select b from t"))

    def test_a_table_with_no_transactions_is_refused(self):
        self.sql("create table t (id int, note text) engine = MyISAM")
        self.assertIn("MyISAM", self.refusal(numbered(1, 1)))

    def test_a_password_comes_from_the_environment_and_is_never_shown(self):
        self.sql("create or replace user loader@localhost identified by 'se}c;ret'")
        self.sql("grant all on test.* to loader@localhost")
        self.url = self.url.replace("root", "loader")
        wrong = self.error(*self.loading("a\n1\n"), env={"QUERN_DB_PASSWORD": "guess"})
        self.assertIn("Access denied", wrong)
        self.assertNotIn("guess", wrong)
        self.load("a\n1\n", env={"QUERN_DB_PASSWORD": "se}c;ret"})
        self.url = self.url.replace("loader@", "loader:guess@").replace("User=", "PWD=guess;User=")
        self.assertNotIn("guess", self.error("query", self.at(), status=2))


class MariadbThroughOdbc(ThroughOdbc, Mariadb):
    pass


class Postgres(Suite, OnServer, OnPostgres):
    nasty = tuple(text for text in NASTY if "\0" not in text)  # which it refuses
    widened = (("tiny", "int16"),)

    def has_uncommitted_rows(self):
        return int(self.database.sql("select pg_relation_size('t')")[0][0]) > 1 << 20

    def test_a_second_load_waits_and_then_sees_the_rows_of_the_first(self):
        self.sql("create table t (id bigint, note text)")
        first = self.start_long_load()
        second = subprocess.Popen(
            cli.command(*self.loading(numbered(1, 1))), stderr=subprocess.PIPE, encoding="utf-8"
        )
        self.enterContext(second)
        self.addCleanup(second.kill)
        while not self.database.sql("select 1 from pg_locks where not granted"):
            self.assertIsNone(second.poll())
        first.communicate(timeout=cli.SECONDS)
        self.assertIn("already has rows", second.communicate(timeout=cli.SECONDS)[1])
        self.assertEqual(self.held("count(*)"), [["450000"]])
