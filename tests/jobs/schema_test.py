"""Schema files, `quern schema` and constants."""

import csv
import datetime as dt
import struct
import tomllib

from support import cli


def columns(*tables):
    return "".join("[[column]]\n" + table.replace("; ", "\n") + "\n" for table in tables)


class Schemas(cli.TestCase):
    def query(self, text, schema, *options):
        path = self.file("input.csv", text)
        return ["query", path, "--schema", self.file("s.toml", schema), *options]

    def test_sources_by_name_position_and_place(self):
        schema = columns('name="b"', 'name="x"; source="A"', 'name="y"; source=0; type="text"')
        self.assertEqual(self.output(*self.query("a,B,c\n01,2,3\n", schema)), "b,x,y\n2,01,01\n")
        schema = columns('name="x"', 'name="sum"; formula="x + y"', 'name="y"')
        self.assertEqual(
            self.output(*self.query("1,2,9\n3,4,9\n", schema)), "x,sum,y\n1,3,2\n3,7,4\n"
        )

    def test_a_missing_or_ambiguous_source_is_an_error_even_if_unused(self):
        query = self.query(
            "a,b,b\n1,2,3\n", columns('name="a"', 'name="z"; type="int64"; default=7')
        )
        self.assertIn('no column "z"', self.error(*query, "--select", "a"))
        self.assertEqual(self.output(*query, "--union"), "a,z\n1,7\n")
        self.assertIn(
            "more than one", self.error(*self.query("a,b,b\n1,2,3\n", columns('name="b"')))
        )

    def test_defaults_replace_nulls_and_with_relaxed_unreadable_values(self):
        schema = columns(
            'name="n"; type="int64"; default=-1',
            'name="d"; type="date"; default=2024-05-06',
            'name="b"; type="bool"; default=true',
            'name="c"; type="bool"',
            'name="s"; type="text"; default="it\'s"',
        )
        query = self.query("n,d,b,c,s\n1,2020-01-01,F,1,a\nNA,,,,\nx,x,x,x,b\n", schema)
        self.assertIn("input.csv:4", self.error(*query))
        self.assertEqual(
            self.output(*query, "--relaxed").splitlines()[1:],
            ["1,2020-01-01,false,true,a", "-1,2024-05-06,true,,it's", "-1,2024-05-06,true,false,b"],
        )

    def test_checks_hold_for_unused_columns_on_any_layout(self):
        rows = [(i, "" if i % 7 == 0 else i % 50 - 3) for i in range(2000)]
        text = "id,v\n" + "".join(f"{i},{v}\n" for i, v in rows)
        schema = columns('name="id"', 'name="v"; required=true; check="v >= 0"')
        query = self.query(text, schema, "--select", "count(*) as n")
        self.assertIn(':2: column "v": a value is required', self.error(*query))
        self.assertIn(
            ':3: column "v": "-2" fails the check v >= 0', self.error(*query, "--where", "id > 0")
        )
        bad = [i + 2 for i, v in rows if v == "" or v < 0]
        for ranks in [None, 3]:
            rejects = self.folder / "bad.csv"
            counted = self.output(*query, "--rejects", rejects, "--split-size", 100, ranks=ranks)
            self.assertEqual(counted, f"n\n{len(rows) - len(bad)}\n")
            lines = [int(row["line"]) for row in csv.DictReader(rejects.read_text().splitlines())]
            self.assertEqual(lines, bad)

    def test_narrow_integers_have_their_range(self):
        for bits in [8, 16, 32]:
            least, most = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
            schema = columns(f'name="x"; type="int{bits}"')
            text = f"x\n{least}\n{most}\n"
            self.assertEqual(self.output(*self.query(text, schema)), text)
            for value in [least - 1, most + 1, 1.5]:
                self.assertRegex(
                    self.error(*self.query(f"{text}{value}\n", schema)), f":4: .*int{bits}"
                )
        schema = columns('name="x"', 'name="y"; type="int8"; formula="2 * x"')
        self.assertIn(
            ':3: column "y": 128 does not fit', self.error(*self.query("x\n1\n64\n", schema))
        )

    def test_a_float32_widens_exactly_and_prints_as_itself(self):
        (tenth,) = struct.unpack("f", struct.pack("f", 0.1))
        query = self.query("x\n0.1\n", columns('name="x"; type="float32"'))
        for step in ["--order-by", "--over"]:
            printed = self.output(*query, "--select", "x, x * 1 as y", step, "x")
            self.assertEqual(printed, f"x,y\n0.1,{tenth}\n")

    def test_a_format_is_the_only_spelling(self):
        schema = columns('name="t"; type="time"; format="HHmmssSSS"', 'name="d"; format="dd/MM/yy"')
        text = "t,d\n91804000,01/02/03\n"
        self.assertEqual(self.output(*self.query(text, schema)), "t,d\n09:18:04,2003-02-01\n")
        self.assertIn("does not match", self.error(*self.query(text + "0,2003-02-01\n", schema)))

    def test_mistakes_give_their_line_before_any_input_is_opened(self):
        for schema, message in [
            (columns('name="a"; tpye="text"'), 's.toml:3: tpye: .*\n.*"type"'),
            (columns('name="a"; type="word"'), 's.toml:3: type: there is no type "word"'),
            (columns('name="a"', 'name="a"'), "s.toml:3: there is already"),
            (columns('type="text"'), "s.toml:1: .*a name is needed"),
            (columns('name="a"; type="int8"; default=1.5'), 's.toml:1: .*the default "1.5"'),
            (columns('name="a"; type="date"; format="HHmm"'), "s.toml:1: .*gives time"),
            (columns('name="a"; check="a >"'), "s.toml:1: "),
            (columns('name="a"; source=-1'), "s.toml:3: source"),
            ("[column]\n", r"s.toml:1: .*\[\[column\]\]"),
            ("[[column\n", "s.toml:1: "),
            ("", "declares no column"),
        ]:
            with self.subTest(schema):
                path = self.file("s.toml", schema)
                self.assertRegex(
                    self.error("query", "absent.csv", "--schema", path, status=2), message
                )

    def test_a_stock_job_finds_its_roles_among_declared_columns(self):
        schema = columns(
            'name="symbol"; formula="7 * 100"',
            'name="date"; source="Tag"',
            'name="open"; source="E"',
            'name="close"; formula="open + 1"',
        )
        job = ["yearly", *self.query("Tag,E\n20240506,2\n", schema)[1:]]
        self.assertEqual(self.output(*job).splitlines()[1], "700,2024,1,2,3,1,50")


class PrintedSchemas(cli.TestCase):
    def test_what_is_printed_reads_the_same(self):
        for text in [
            'Date;"a ""b"" \\";é\x1b;Vol.;symbol;none\n25.03.2024;1,5;true;2K;700;\n',
            "2024-05-06,x,09:30,1\n2024-05-07,y,09:31,2\n",
        ]:
            path = self.file("input.csv", text)
            schema = self.file("s.toml", self.output("schema", path, ranks=2))
            self.assertEqual(
                self.output("query", path, "--schema", schema), self.output("query", path)
            )
            self.assertEqual(self.output("schema", path, "--schema", schema), schema.read_text())

    def test_names_types_sources_and_patterns(self):
        path = self.file("input.csv", "d,x,x\n03/04/2024,1,1.5\n")
        self.assertEqual(
            tomllib.loads(self.output("schema", path, "--date-format", "dd/MM/yyyy"))["column"],
            [
                {"name": "d", "type": "date", "source": "d", "format": "dd/MM/yyyy"},
                {"name": "x", "type": "int64", "source": 1},
                {"name": "x_2", "type": "float64", "source": 2},
            ],
        )


class Constants(cli.TestCase):
    def test_they_are_columns_and_fill_in_paths(self):
        self.file("{x}/20240506/a*.csv", "n\n1\n")
        self.file("{x}/20240506/ab.csv", "n\n2\n")
        constants = ["--constant", "day=date '2024-05-06'", "--constant", "f='a*'"]
        path = self.folder / "{x}/{day:yyyyMMdd}/{f}.csv"
        self.assertEqual(
            self.output("query", path, *constants, "--constant", "y=year(day)"),
            "n,day,f,y\n1,2024-05-06,a*,2024\n",
        )

    def test_today(self):
        for days in range(2):  # The day may end meanwhile.
            self.file(f"{dt.datetime.now(dt.UTC).date() + dt.timedelta(days)}.csv", "n\n1\n")
        query = ["query", self.folder / "{d}.csv", "--constant", "d=today()", "--select", "n"]
        self.assertEqual(self.output(*query), "n\n1\n")

    def test_mistakes(self):
        path = self.file("input.csv", "n\n1\n")
        self.assertIn("single quotes", self.error("query", path, "--constant", "f=eod", status=2))
        self.assertIn("name of a column", self.error("query", path, "--constant", "n=1"))
        self.assertIn("only a date", self.error("query", "{f:yy}", "--constant", "f=1", status=2))
