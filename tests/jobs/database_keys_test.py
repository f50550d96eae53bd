"""Which table a URL names, and which of its rows an upsert or a replace touches."""

from support.database_cases import OnMariadb, OnPostgres, OnSqlite, ThroughOdbc

UPSERT = "--mode=upsert"


class Suite:
    """Needs `blind_texts`, types whose collation takes the two texts for one, and `schema`."""

    def test_an_upsert_updates_in_place(self):
        for more in ("", "not null"):  # With that, no upsert clause serves.
            self.sql(
                f"create table t (k bigint primary key, x text, kept text {more})",
                "create table child (k bigint, foreign key (k) references t (k) on delete cascade)",
                "insert into t values (1, 'a', 'one'), (2, 'b', 'two')",
                "insert into child values (1), (2)",
            )
            self.load("k,x\n2,B\n", UPSERT)
            self.load("k\n1\n", UPSERT)
            rows = [["1", "a", "one"], ["2", "B", "two"]]
            if more:
                self.assertIn("kept", self.refusal("k,x\n1,A\n3,c\n", UPSERT))
            else:
                self.load("k,x\n3,c\n", UPSERT)
                rows.append(["3", "c", "NULL"])
            self.assertEqual(self.held(), rows)
            self.assertEqual(self.held(table="child"), [["1"], ["2"]])
            self.sql("drop table child", "drop table t")

    def test_an_upsert_goes_by_its_key_alone(self):
        self.sql(
            "create table t (k bigint primary key, code bigint unique, x text)",
            "insert into t values (1, 10, 'a')",
        )
        self.assertIn("needs --key", self.refusal("k,code,x\n2,10,b\n", UPSERT))
        self.assertRegex(self.refusal("k,code,x\n2,10,b\n", UPSERT, "--key=k"), "(?i)unique|dupl")
        self.load("k,code,x\n1,11,A\n2,20,b\n", UPSERT, "--key=k")
        self.assertEqual(self.held(), [["1", "11", "A"], ["2", "20", "b"]])

    def test_a_collation_never_merges_two_keys(self):
        for kind, old, new in self.blind_texts:
            with self.subTest(kind):
                self.sql("drop table if exists t", f"create table t (k {kind} primary key, x int)")
                both = f'k,x\n"{old}",1\n"{new}",2\n'
                self.assertIn('collation of the column "k"', self.refusal(both, UPSERT))
                self.assertRegex(self.refusal(both), "(?i)unique|duplicate")
                self.load(f'k,x\n"{old}",1\n', UPSERT)
                message = self.refusal(f'k,x\n"{new}",2\n', UPSERT)
                self.assertIn(f'takes "{old}" and "{new}" for one key', message)
                self.load(f'k,x\n"{old}",3\nz,4\n', UPSERT)
                self.assertEqual(self.held(), [[old, "3"], ["z", "4"]])

    def test_many_keys_are_looked_up(self):
        self.sql(f"create table t (k {self.blind_texts[0][0]}, n int, x int, primary key (k, n))")
        self.load("k,n,x\n" + "".join(f"s{i % 7},{i},1\n" for i in range(0, 3000, 3)))
        self.load("k,n,x\n" + "".join(f"s{i % 7},{i},2\n" for i in range(0, 5000, 2)), UPSERT)
        expected = dict.fromkeys(range(0, 3000, 3), "1") | dict.fromkeys(range(0, 5000, 2), "2")
        self.assertEqual(self.held("n, x"), [[str(n), x] for n, x in sorted(expected.items())])

    def test_a_new_table_keeps_keys_apart(self):
        rows = 'k\na\nA\n"a "\ná\n'
        self.load(rows, "--key=k", UPSERT)
        self.load(rows, UPSERT)
        self.assertCountEqual(self.held(), [["a"], ["A"], ["a "], ["á"]])

    def test_replace_refuses_every_rule_that_changes_another_table(self):
        self.sql("create table t (k bigint primary key)", "insert into t values (1)")
        child = "create table child (k bigint, foreign key (k) references t (k) on delete {})"
        for rule in self.changing_rules:
            self.sql(child.format(rule), "insert into child values (1)")
            self.assertIn('the table "child"', self.refusal("k\n1\n", "--mode=replace"))
            self.assertEqual(self.held(table="child"), [["1"]])
            self.sql("drop table child")
        self.sql(child.format("restrict"))
        self.load("k\n2\n", "--mode=replace")
        self.assertEqual(self.held(), [["2"]])

    def test_a_dot_parts_schema_and_table(self):
        self.make_schema()
        table = f"{self.schema}.t"
        self.load("k,x\n1,a\n", "--key=k", table=table)
        self.load("k,x\n1,b\n2,c\n", UPSERT, table=table, ranks=2)
        self.assertEqual(self.held(table=table), [["1", "b"], ["2", "c"]])
        self.assertEqual(self.output("query", self.at(table)), "k,x\n1,b\n2,c\n")
        self.assertNotIn(table, self.database.tables())
        self.assertIn("is an input", self.error("query", self.at(table), "-o", self.at(table)))
        self.assertIn('no schema "none"', self.refusal("k\n1\n", table="none.t"))

    def test_a_table_with_dots_that_name_no_schema_opens_by_its_name(self):
        self.sql('create table "NYSE.BRK.B" (k bigint)')
        self.load("k\n1\n", table="NYSE.BRK.B")
        self.assertEqual(self.output("query", self.at("NYSE.BRK.B")), "k\n1\n")
        self.assertEqual(self.database.tables(), ["NYSE.BRK.B"])

    def test_a_table_may_have_a_dot_in_its_name(self):
        self.make_schema()
        dotted = self.with_table(f"{self.schema}%2Et")
        plain = self.with_table(f"t&schema={self.schema}")
        self.output("import", self.file("in.csv", "k\n1\n"), "--into", dotted)
        self.load("k\n2\n", "--mode=append", table=f"{self.schema}.t")
        self.assertEqual(self.held(table=f'"{self.schema}.t"'), [["1"], ["2"]])
        self.assertEqual(self.output("query", self.at(f"{self.schema}.t")), "k\n1\n2\n")
        self.output("import", self.file("in.csv", "k\n3\n"), "--into", plain)
        self.assertIn("and also one called", self.error("query", self.at(f"{self.schema}.t")))
        self.assertEqual(self.output("query", dotted), "k\n1\n2\n")
        self.assertEqual(self.output("query", plain), "k\n3\n")


class RichIndexes:
    """For a database with partial indexes, indexes on expressions and SET DEFAULT."""

    changing_rules = ("cascade", "set null", "set default")

    def test_an_index_of_some_rows_or_of_an_expression_is_no_key(self):
        self.sql("create table t (id bigint, k text, x int)", "insert into t values (1, 'a', 0)")
        for index in ("(k) where x > 0", "(lower(k))", "(k, abs(x))"):
            self.sql("drop index if exists i", f"create unique index i on t {index}")
            for key in ([], ["--key=k"]):
                self.assertIn("is no key", self.refusal("id,k,x\n1,a,1\n", UPSERT, *key))
        self.sql("create unique index real_key on t (id)")
        self.load("id,k,x\n1,b,1\n", UPSERT)
        self.assertEqual(self.held(), [["1", "b", "1"]])

    def test_the_collation_of_the_index_counts(self):
        self.sql(
            "create table t (k text primary key, x int)",
            f"create unique index i on t (k collate {self.case_blind})",
            "insert into t values ('a', 1)",
        )
        self.assertIn('takes "a" and "A"', self.refusal("k,x\nA,2\n", UPSERT))
        self.load("k,x\na,3\n", UPSERT)
        self.assertEqual(self.held(), [["a", "3"]])


class Sqlite(Suite, RichIndexes, OnSqlite):
    schema = "main"
    case_blind = "nocase"
    blind_texts = (("text collate nocase", "a", "A"), ("text collate rtrim", "a", "a "))

    def make_schema(self):
        """It is always there."""

    def test_a_time_is_found_however_the_table_spells_it(self):
        for kind, stored, given in [
            ("timestamp", "2024-01-02 09:30:00.250000", "2024-01-02 09:30:00.25"),
            ("timestamp", "2024-01-02T09:30:00", "2024-01-02 09:30:00"),
            ("timestamp", "2024-01-02 09:30", "2024-01-02 09:30:00"),
            ("timestamp", "2024-01-02 09:30:00+00:00", "2024-01-02 09:30:00"),
            ("timestamp", "2024-01-02 09:30:00+00:00", "2024-01-02T09:30:00Z"),
            ("timestamp", "2024-01-01 23:30:00-05:00", "2024-01-02T05:30:00+01:00"),
            ("timestamp", "2024-01-02 00:00:00", "2024-01-02"),
            ("timestamp", "2024-01-02", "2024-01-02 00:00:00"),
            ("date", "2024-01-02 00:00:00.000000", "2024-01-02"),
            ("date", "2024/01/02", "2024-01-02"),
            ("time", "09:30:00.000000", "09:30:00"),
            ("text", "2024-01-02T09:30:00.250", "2024-01-02 09:30:00.25"),
            ("text", "2024-01-02 09:30:00", "2024-01-02T09:30:00"),
            ("", "2024-01-02T09:30:00.000", "2024-01-02 09:30:00"),
        ]:
            with self.subTest(kind=kind, stored=stored):
                self.sql(
                    "drop table if exists t",
                    f"create table t (s text, at {kind}, x int, unique (s, at))",
                    f"insert into t values ('KO', '{stored}', 1), ('PG', '{stored}', 1)",
                )
                rows = f"s,at,x\nKO,{given},2\n"
                self.assertIn("UNIQUE", self.refusal(rows, "--mode=append"))
                self.load(rows, UPSERT)
                self.assertEqual(self.held(), [["KO", stored, "2"], ["PG", stored, "1"]])

    def test_one_table_may_have_many_spellings_and_new_times_sort_among_them(self):
        stored = ["2024-01-02T09:30:00", "2024-01-02T09:32:00.500000", "2024-01-03 09:30:00"]
        self.sql("create table t (at timestamp primary key, x int)")
        self.sql(*(f"insert into t values ('{at}', 1)" for at in stored))
        given = ["02 09:30:00", "02 09:31:00", "02 09:32:00.5", "03 09:30:00"]
        self.load("at,x\n" + "".join(f"2024-01-{at},2\n" for at in given), UPSERT)
        stored.insert(1, "2024-01-02T09:31:00")
        self.assertEqual(self.held(), [[at, "2"] for at in stored])

    def test_times_that_cannot_be_compared_stop_the_load(self):
        for stored, cause in {
            "('2024-01-02 09:30:00.000'), ('2024-01-02T09:30:00')": "has one key twice",
            "('2024-01-01 09:30:00'), ('2024-07-01 09:30:00+01:00')": "names no zone",
            "('2024-01-01 09:30:00+00:00'), ('2024-07-01 09:30:00+01:00')": "to_zone()",
            "(1704187800)": "cannot tell which time",
        }.items():
            self.sql(
                "drop table if exists t",
                "create table t (at timestamp primary key)",
                f"insert into t values {stored}",
            )
            self.assertIn(cause, self.refusal("at\n2024-01-02 09:30:00\n", UPSERT))
        self.sql("update t set at = datetime(at, 'unixepoch')")
        self.load("at\n2024-01-02 09:30:00\n", UPSERT)
        self.assertEqual(self.held(), [["2024-01-02 09:30:00"]])

    def test_clock_times_join_local_instants_by_their_zone(self):
        self.sql(
            "create table t (at timestamp primary key, x int)",
            "insert into t values ('2024-01-02 09:30:00-05:00', 1)",
        )
        rows = "at,x\n2024-01-02 09:30:00,2\n"
        self.assertIn("to_zone()", self.refusal(rows, UPSERT))
        self.load(rows, UPSERT, "--select=to_zone(at, 'America/New_York') as at, x")
        self.assertEqual(self.held(), [["2024-01-02 09:30:00-05:00", "2"]])

    def test_text_that_is_new_stays_as_it_is(self):
        self.load("k\n2024-01-02 09:30:00\n1:30\n", "--key=k", "--type=k=text")
        self.load("k\n2024-01-03T09:30:00.50\n01:30\n", UPSERT)
        kept = ["01:30", "1:30", "2024-01-02 09:30:00", "2024-01-03T09:30:00.50"]
        self.assertEqual(self.held(), [[k] for k in kept])


class SqliteThroughOdbc(ThroughOdbc, Sqlite):
    pass


class OnServer:
    schema = "other"

    def make_schema(self):
        self.sql("create schema other")

    def test_a_table_of_the_same_name_in_another_schema_is_another(self):
        self.make_schema()
        self.load("k\n1\n", "--key=k")
        own = f"{self.own_schema}.t"
        reference = f"foreign key (k) references {own} (k) on delete cascade"
        self.sql(f"create table other.t (k bigint, {reference})")
        self.output("query", self.at(own), "-o", self.at("other.t"))
        self.assertIn("would also delete", self.refusal("k\n1\n", "--mode=replace"))
        self.assertIn("needs a table with", self.refusal("k\n1\n", UPSERT, table="other.t"))
        self.assertIn("is an input", self.error("query", self.at(), "-o", self.at(own)))
        self.assertEqual(self.held(table="other.t"), [["1"]])


class Mariadb(Suite, OnServer, OnMariadb):
    own_schema = "test"
    changing_rules = ("cascade", "set null")
    blind_texts = (
        ("varchar(9) collate utf8mb4_general_ci", "a", "A"),
        ("varchar(9) collate utf8mb4_unicode_ci", "e", "é"),
        ("varchar(9) collate utf8mb4_bin", "a", "a "),
    )


class MariadbThroughOdbc(ThroughOdbc, Mariadb):
    pass


class Postgres(Suite, RichIndexes, OnServer, OnPostgres):
    own_schema = "public"
    case_blind = "blind"
    blind_texts = (("text collate blind", "e", "É"), ("citext", "a", "A"))

    def setUp(self):
        super().setUp()
        self.sql(
            "create extension citext; create collation blind "
            "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )

    def test_keys_that_are_deferrable_padded_or_carry_more_columns(self):
        for columns in (
            "k text primary key deferrable, x int",
            "k char(5) primary key, x int",
            "k text, x int, unique (k) include (x)",
        ):
            self.sql(f"drop table if exists t; create table t ({columns})")
            self.load("k,x\na,1\n", UPSERT)
            self.load("k,x\na,2\nb,3\n", UPSERT)
            self.assertEqual(self.held("k::text, x"), [["a", "2"], ["b", "3"]])

    def test_replace_looks_through_views_and_partitions(self):
        self.sql(
            "create table t (k bigint primary key) partition by range (k)",
            "create table part partition of t default; create view v as select * from t",
            "create table child (k bigint references part on delete cascade)",
        )
        for table in ("t", "v"):
            self.assertIn('"child"', self.refusal("k\n1\n", "--mode=replace", table=table))

    def test_a_name_that_would_be_cut_is_refused(self):
        self.assertIn("to 63 bytes", self.refusal("k\n1\n", table="t" * 64))
        self.assertIn("to 63 bytes", self.refusal(f"{'k' * 64}\n1\n"))
