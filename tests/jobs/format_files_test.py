"""AsciiIngest's format files."""

from support import cli


class FormatFiles(cli.TestCase):
    def query(self, items, data, *options, header=0):
        described = self.file("f.fmt", f"# items\n{len(items)}\n{header}\n" + "\n".join(items))
        return ["query", self.file("data.txt", data), "--format-file", described, *options]

    def test_fields_header_values_and_constants(self):
        items = [
            "H1 REAL8 0 0 'z =' z",
            "H2 INT4 2:5 3 '' run",
            "C1 CHAR 0 0 'box A' box",
            "D1 INT4 0 3 '' id",
            "D2 REAL8 1 8 '' mass",
            "D3 CHAR 1 2 '' SKIP_THIS_COL",
            "D4 CHAR 0 0 '\\t' kind",
            "D5 REAL4 0 0 '\\n' rate",
        ]
        data = "Omega_z = 9 z = 0.5\r\nrun: 042\r\n  1 1.25D+03 xyhalo\t0.1\r\n\r\n# note\r\n"
        data += " 22          xy\t\r\n"
        self.assertEqual(
            self.output(*self.query(items, data.replace("Omega_z", "Omegaz"), header=2)),
            "z,run,box,id,mass,kind,rate\n0.5,42,box A,1,1250,halo,0.1\n0.5,42,box A,22,,,\n",
        )

    def test_each_converter(self):
        numbers = {
            "ADD(1; D1)": 11.25,
            "SUBTRACT(D1; 1)": 1.25,
            "MULTIPLY(2; D2)": 78.125,
            "DIVIDE(2; 5)": 0.625,
            "MADD(2; D1)": 16.5,
            "POWER(2)": 39.0625,
            "SQRT": 2.5,
            "FLOOR": 6,
            "PERIODICBOUND(4)": 2.25,
            "SET(-1),CONV_PERIODICBOUND(4)": 3,
            "ISEQ(D1; 4)": 1,
            "ISNE(D1; 4)": 0,
            "ISGT(D1; 4)": 0,
            "ISGE(D1; 4)": 1,
            "ISLT(D1; D2)": 1,
            "ISLE(D2; D1)": 0,
            "IFTHEN(0; 9)": 6.25,
            "IFTHEN(D1; 9)": 9,
            "IFTHENELSE(0; 1; 2)": 2,
        }
        texts = {"CONCAT(D1; 'x')": "4x", "3CONCAT(D2; -; D1)": "6.25-4", "TRIM": "6.25"}
        texts["SET('éa'),CONV_CAPITALIZE"] = "ÉA"
        for kind, cases in (("REAL8", numbers), ("CHAR", texts), ("INT2", {"MULTIPLY(-3)": -18})):
            for call, expected in cases.items():
                items = ["D1 INT4 0 0 ',' SKIP_THIS_COL", f"D2 {kind} 0 0 ',' v CONV_{call}"]
                self.assertEqual(
                    self.output(*self.query(items, "4,6.25\n")), f"v\n{expected}\n", call
                )

    def test_each_assertion(self):
        for name, good, bad in (
            ("ISNOTNULL", "0", ""),
            ("ISNOTNEGATIVE", "0", "-1"),
            ("ISPOSITIVE", "0", "-1e-9"),
            ("ISNEGATIVE", "-1", "0"),
            ("ISNOTNAN", "", "NaN"),
            ("ISNOTINF", "1e308", "-Infinity"),
        ):
            items = ["D1 INT4 0 0 ',' id", f"D2 REAL8 0 0 ',' v ASRT_{name},CONV_SET(5)"]
            message = self.error(*self.query(items, f"1,{good}\n2,{bad}\n", "--select=id"))
            self.assertIn(f'data.txt:2: column "v": "{bad}" fails ASRT_{name}', message)

    def test_counters_and_earlier_rows_on_any_layout(self):
        items = [
            "S1 INT8 0 0 '0' row CONV_ADD(1)",
            "S2 INT8 0 0 '0' total CONV_ADD(D1)",
            "D1 INT4 0 0 ' ' n",
            "C1 INT4 0 0 '0' before CONV_POSTSET(D1)",
        ]
        data = "".join(f"   {n}  \n" for n in range(1, 3001))
        rows = [f"{n},{n * (n + 1) // 2},{n},{max(n - 1, 1)}\n" for n in range(1, 3001)]
        for split, ranks in (("1M", None), ("50", None), ("1K", 3)):
            query = self.query(items, data, "--greedy", "--split-size", split)
            self.assertEqual(
                self.output(*query, ranks=ranks), "row,total,n,before\n" + "".join(rows)
            )

    def test_bad_lines_on_any_layout(self):
        items = ["D1 UINT1 0 0 ',' a", "D2 INT4 0 0 ',' b"]
        data = "head\n" + "1,2\n" * 500 + "1\n256,1\n1,2,3\n1,x\n3,4"
        rejects = self.folder / "bad.csv"
        for split, ranks in (("1M", None), ("3", None), ("100", 2)):
            query = self.query(items, data, "--split-size", split, header=1)
            self.assertIn("data.txt:502: the line ends before", self.error(*query, ranks=ranks))
            rows = self.output(*query, "--rejects", rejects, ranks=ranks)
            self.assertEqual(rows, "a,b\n" + "1,2\n" * 500 + "3,4\n")
            lines = [line.split(",")[1] for line in rejects.read_text().splitlines()[1:]]
            self.assertEqual(lines, ["502", "503", "504", "505"])

    def test_rejects_name_an_option_as_a_flag(self):
        rejects = self.folder / "bad.csv"
        self.output(*self.query(["D1 CHAR 0 0 ',' a"], b"x\nB\xf6rse\n"), "--rejects", rejects)
        self.assertIn(b"is not UTF-8; --encoding names another", rejects.read_bytes())

    def test_a_mistake_has_its_line(self):
        first = "D1 INT4 0 0 ',' a CONV_ADD(D2)"
        for second, cause in {
            "D2 INT4 0 0 ',' b CONV_ADD(D1)": "cycle: D1 needs D2 needs D1",
            "D2 INT3 0 0 ',' b": 'no type "INT3"',
            "D2 INT4 0 0 ',' b CONV_SQRTT": 'did you mean "SQRT"',
            "D2 INT4 0 0 ',' b CONV_MADD(1)": "takes 2 arguments",
            "D2 INT4 0 0 ',' b CONV_ADD(D9)": "no item D9",
            "D2 INT4 0 0 ',' a": "already a column",
            "D2 INT4 0 0 ', b": "never closed",
        }.items():
            message = self.error(*self.query([first, second], "1,2\n"), status=2)
            self.assertIn("f.fmt:5: ", message)
            self.assertIn(cause, message)
