"""A value goes in and out of a database unchanged, or the job stops with a remedy that works."""

from support.database_cases import OnMariadb, OnPostgres, OnSqlite, ThroughOdbc

LONG_DECIMALS = ["1234567890.1234567891", "1.0000000000000000001", "99999999999999999999.5"]


class Suite:
    def test_no_character_is_lost(self):
        name = "größe 東京"
        # Wide text comes in parts, so some pair of surrogates lies across the end of one.
        texts = ["ß€\uffff\U0010ffff", "a\r\nb", "🙂" * 3000, "x" + "🙂" * 3000]
        rows = f"id,{name}\n" + "".join(f'{i},"{text}"\n' for i, text in enumerate(texts))
        self.load(rows, "--key=id", table=name)
        self.assertEqual(self.database.tables(), [name])
        quoted = f'"{name}"'
        stored = self.held(f"id, {self.as_hex.format(quoted)}", quoted)
        self.assertEqual([bytes.fromhex(row[1]).decode() for row in stored], texts)
        self.output("query", self.at(name), "-o", self.folder / "out.csv")
        unquoted = (self.folder / "out.csv").read_bytes().decode().replace('"', "")
        self.assertEqual(unquoted, rows.replace('"', ""))

    def test_a_long_decimal_is_not_rounded_on_the_way_in(self):
        for value in LONG_DECIMALS:
            rows = f"a\n1.5\n{value}\n"
            self.assertIn("in.csv:3", self.refusal(rows))
            message = self.error("query", self.file("in.csv", rows), "-o", self.at())
            self.assertRegex(message, '"a=float64" rounds it.*"a=text" keeps it')
        self.load(rows, "--type=a=text")
        self.assertEqual(self.held(), [["1.5"], [value]])
        self.load(rows, "--type=a=float64", table="u")
        self.assertEqual([float(row[0]) for row in self.held(table="u")], [1.5, float(value)])
        self.assertIn("more digits", self.refusal(f"a\n{10**19 + 1}\n", "--mode=append", table="u"))

    def test_a_long_decimal_can_be_set_aside(self):
        rejects = self.folder / "bad.csv"
        self.load(f'k,a\n1,1.5\n2,{LONG_DECIMALS[0]}\n3,"1,234.25"\n', "--rejects", rejects)
        self.assertEqual(self.held(), [["1", "1.5"], ["3", "1234.25"]])
        self.assertIn(LONG_DECIMALS[0], rejects.read_text())

    def test_a_float_may_be_printed_in_full(self):
        self.load(f"a\n{0.1:.17g}\n{0.7:.18e}\n{1 / 3}\n")
        self.assertEqual([float(row[0]) for row in self.held()], [0.1, 1 / 3, 0.7])

    def test_a_negative_zero_is_a_zero(self):
        self.load("k,x\n0.0,1\n", "--key=k")
        self.load("k,x\n-0.0,2\n", "--mode=upsert")
        self.assertEqual(self.output("query", self.at(), "--select=k = 0 as z, x"), "z,x\ntrue,2\n")

    def test_type_applies_to_what_is_read(self):
        self.load("n,day,flag,at\n7,20240102,true,2024-01-02T09:30:00.25Z\n", "--type=day=int64")
        self.assertEqual(
            self.output("query", self.at(), "--type=*=text", "--select=n || flag || at as x"),
            "x\n7true2024-01-02T09:30:00.25Z\n",
        )
        types = ["--type=n=float32", "--type=day=date"]
        self.assertEqual(
            self.output("query", self.at(), *types, "--select=n / 2 as half, day"),
            "half,day\n3.5,2024-01-02\n",
        )

    def test_the_remedy_for_a_missing_column_works(self):
        self.sql("create table t (a int, b int, c int not null)")
        self.assertIn('select "*, null as b"', self.refusal("a\n1\n"))
        self.assertIn('"*, VALUE as c"', self.refusal("a\n1\n", "--select=*, null as b"))
        self.load("a\n1\n", "--select=*, null as b, 3 as c")
        self.assertEqual(self.held(), [["1", "NULL", "3"]])


class Sqlite(Suite, OnSqlite):
    as_hex = "hex({})"

    def test_a_decimal_column_takes_only_what_a_float_keeps(self):
        self.sql("create table t (a decimal(40, 20))")
        for value in LONG_DECIMALS:
            self.assertIn("more digits", self.refusal(f"a\n{value}\n"))
            self.assertIn("only a TEXT column", self.refusal(f"a\n{value}\n", "--type=a=text"))
        self.assertIn("does not fit", self.refusal("a\n007\n", "--type=a=text"))
        self.load("a\n1.25\n9007199254740993\n", "--type=a=text")
        self.assertEqual(self.held(), [["1.25"], ["9007199254740993"]])
        self.assertIn('"a=text" keeps it', self.error("query", self.at()))
        self.assertEqual(
            self.output("query", self.at(), "--type=a=text"), "a\n1.25\n9007199254740993\n"
        )
        self.assertEqual(self.output("query", self.at(), "--type=a=float64"), f"a\n1.25\n{2**53}\n")

    def test_type_reads_a_column_that_holds_what_it_should_not(self):
        self.sql(
            "create table t (n integer, day date)",
            "insert into t values (2, '2024-01-02'), ('x', 'soon')",
        )
        self.assertIn('--type "n=text"', self.error("query", self.at()))
        self.assertEqual(
            self.output("query", self.at(), "--type=n=text", "--type=day=text"),
            "n,day\n2,2024-01-02\nx,soon\n",
        )


class SqliteThroughOdbc(ThroughOdbc, Sqlite):
    pass


class OnServer:
    def test_a_long_decimal_keeps_its_digits_in_and_out(self):
        self.sql("create table t (a decimal(40, 19), n decimal(20, 0))")
        whole = "12345678901234567891"
        for value in LONG_DECIMALS:
            rows = f"a,n\n{value},{whole}\n"
            self.assertIn("more digits", self.refusal(rows, "--mode=replace"))
            self.load(rows, "--type=a=text", "--mode=replace")
            stored = value.ljust(value.index(".") + 20, "0")
            self.assertEqual(self.held(), [[stored, whole]])
            for source in ([self.at()], [self.url, "--sql=select a, n from t"]):
                for name in "an":
                    message = self.error("query", *source, "--select", name)
                    self.assertIn(f'--type "{name}=text" keeps it', message)
                self.assertEqual(
                    self.output("query", *source, "--type=*=text"), f"a,n\n{stored},{whole}\n"
                )
        rounded = self.output("query", self.at(), "--type=a=float64", "--type=n=float64")
        self.assertEqual([*map(float, rounded.split()[1].split(","))], [float(value), float(whole)])

    def test_the_remedies_for_values_that_would_be_rounded_work(self):
        self.sql(f"create table t (p decimal(6, 2), f float4, at {self.timestamp}(3), c time(0))")
        rows = "p,f,at,c\n1.006,0.123456789,2024-01-01 09:00:00.123456,09:00:00.5\n"
        selected = {name: name for name in ("p", "f", "at", "c")}
        self.assertIn("--type NAME=float32", self.refusal(rows, "--select=1 as p, f, at, c"))
        for name, remedy in {
            "p": "round(p, 2)",
            "at": "bucket(at, '1000us')",
            "c": "bucket(c, '1000000us')",
        }.items():
            columns = ", ".join(f"{value} as {column}" for column, value in selected.items())
            self.assertIn(remedy, self.refusal(rows, "--type=f=float32", "--select", columns))
            selected[name] = remedy
        columns = ", ".join(f"{value} as {column}" for column, value in selected.items())
        self.load(rows, "--type=f=float32", "--select", columns)
        self.assertEqual(self.held("p, at, c"), [["1.01", "2024-01-01 09:00:00.123", "09:00:00"]])


class Mariadb(Suite, OnServer, OnMariadb):
    as_hex = "hex({})"
    timestamp = "datetime"

    def test_an_enum_or_a_set_takes_only_its_members_as_they_are_spelt(self):
        self.sql("create table t (e enum('A', 'it''s'), s set('x', 'y'))")
        for row in ("a,x", "A,X", 'A,"x,Y"'):
            self.assertIn("does not fit", self.refusal(f"e,s\n{row}\n"))
        self.load('e,s\nit\'s,"x,y"\n')
        self.assertEqual(self.held(), [["it's", "x,y"]])

    def test_an_unsigned_bigint_keeps_its_20_digits(self):
        self.sql("create table t (n bigint unsigned)")
        self.load(f"n\n{2**64 - 1}\n")
        self.assertIn("more digits", self.error("query", self.at()))
        self.assertEqual(self.output("query", self.at(), "--type=n=text"), f"n\n{2**64 - 1}\n")


class MariadbThroughOdbc(ThroughOdbc, Mariadb):
    pass


class Postgres(Suite, OnServer, OnPostgres):
    as_hex = "encode(convert_to({}, 'UTF8'), 'hex')"
    timestamp = "timestamp"

    def test_numbers_arrive_as_they_are_written(self):
        self.sql("create table t (a numeric, b float8, m money)")
        rows = "a,b,m\n0.1,-inf,-1234.56\n0.30000000000000004,5e-324,0.1\n"
        self.load(rows)
        self.assertEqual(self.held("a, b"), [["0.1", "-Infinity"], [str(0.1 + 0.2), "5e-324"]])
        self.assertEqual(self.output("query", self.at()), rows)
        self.assertEqual(self.output("query", self.url, "--sql=select * from t"), rows)

    def test_what_a_column_would_change_is_refused(self):
        self.sql("create domain cents as numeric(6, 2); create domain price as cents")
        for kind, value in {
            "price": "1.005",
            "money": "1.005",
            "numeric(5, -2)": "1250",
            "varchar(3)": '"abc "',
            "char(5)": '"x "',
            "text": "a\0b",
            "timestamp": "2024-01-01 09:00:00.0000005",
        }.items():
            self.sql(f"drop table if exists t; create table t (a {kind})")
            self.assertIn("does not fit", self.refusal(f"a\n{value}\n", "--dialect=default"), kind)

    def test_values_that_quern_has_no_type_for_are_not_bent(self):
        for literal, text in {
            "date 'infinity'": "infinity",
            "date '0044-03-15 BC'": "0044-03-15 BC",
            "timestamptz '-infinity'": "-infinity",
            "date '12024-01-02'": "12024-01-02",
        }.items():
            self.sql(f"drop table if exists t; create table t as select {literal} as a")
            for source in ([self.at()], [self.url, "--sql=select a from t"]):
                self.assertIn(f'"{text}" is not of type', self.error("query", *source))
                self.assertEqual(self.output("query", *source, "--type=a=text"), f"a\n{text}\n")
        self.sql("create table u as select timetz '09:30+02' a, array[1] b, b'101' c, true d")
        for source in ([self.at("u")], [self.url, "--sql=select * from u"]):
            self.assertEqual(self.output("query", *source), "a,b,c,d\n09:30:00+02,{1},101,true\n")

    def test_the_ansi_driver_loses_no_character_either(self):
        self.url = self.database.odbc_url("PostgreSQL ANSI")
        self.test_no_character_is_lost()
