"""Files whose first or last rows, or whose neighbours, could mislead the reader."""

import gzip

from support import cli

HOLDINGS = "Symbol,Qty,Value\nAAPL,10,100.5\nMSFT,20,200.5\n"


class Layouts(cli.TestCase):
    def read(self, text, *options):
        """The result or the message, which must be the same from a compressed file."""
        results = [
            cli.run("query", self.file(name, content), "--quiet", *options)
            for name, content in [("a.csv", text), ("a.csv.gz", gzip.compress(text.encode()))]
        ]
        plain, packed = ((r.stdout + r.stderr).replace(".gz", "") for r in results)
        self.assertEqual(plain, packed)
        return plain

    def test_a_first_row_with_odd_values_is_no_further_header(self):
        for row in ["AAPL,1.2M", "Al,(120.50)", "Al,#VALUE!", "Al,--", "AAPL,k.A.", "Al,leer"]:
            text = f"name,volume\n{row}\nMSFT,900\nIBM,300\n"
            self.assertEqual(self.read(text, "--null=leer", "--select=count(*) as n"), "n\n3\n")
        self.assertEqual(self.read("name,volume\nName,Stück\nIBM,300\n"), "name,volume\nIBM,300\n")

    def test_headers_of_years_and_days(self):
        for header in ["ticker,2023,2022", "ticker,2024-01-02,2024-01-03"]:
            text = f"{header}\nA,185.5,184.2\nB,1.5,2\n"
            self.assertEqual(self.read(text), text)

    def test_comments_and_titles_above_the_header(self):
        self.assertEqual(self.read("# by x, on, y\na,b\n1,2\n"), "a,b\n1,2\n")
        self.assertEqual(self.read("#,name\nNo.,Name\n1,A\n"), "#,name\n1,A\n")
        self.assertEqual(self.read("Report\nname,kind\nA,x\nB,y\n"), "name,kind\nA,x\nB,y\n")

    def test_totals_are_refused_until_all_are_skipped(self):
        for ending, lines in [
            ("Total,30,301\nAverage,15,150.5\n", 2),
            ("Total,30,301\nData as of 22 March\n", 2),
            ('Total,30,301\n"","",""\n', 1),
            ("Account Total,,301\n", 1),
            (",30,301\n", 1),
            ("TOTAL,30,301\n", 1),
            ("Source: Vendor,,\n", 1),
        ]:
            for options in [[], *([["--skip-footer", 1]] if lines == 2 else [])]:
                self.assertIn(f"add --skip-footer {lines};", self.read(HOLDINGS + ending, *options))
            self.assertEqual(self.read(HOLDINGS + ending, "--skip-footer", lines), HOLDINGS)

    def test_rows_that_only_resemble_totals_are_data(self):
        for ending in ["TOTAL,30,5\n", "Total Energies,1,2\n", ",30,7\n", "Total,1,2\nIBM,1,2\n"]:
            self.assertEqual(self.read(HOLDINGS + ending), HOLDINGS + ending)

    def test_a_placeholder_changes_no_number_and_no_order(self):
        german = "Symbol;Kurs;Stück\nSAP;172,50;1.200\nBMW;101,20;k.A.\nVOW;120,10;k.A.\n"
        first = ["--where", "Symbol = 'SAP'", "--select", '1 * "Stück" as n']
        self.assertEqual(self.read(german, *first), "n\n1200\n")
        closes = "close\n9.5\n100.5\n--\n20.5\n"
        for job in ["--select=max(close) as m", "--order-by=close", "--where=close > '50'"]:
            self.assertIn('add --null="--"', self.read(closes, job))
        self.assertEqual(self.read(closes, "--select=max(close) as m", "--null=--"), "m\n100.5\n")
        self.assertEqual(self.read("code\n9\n10\n0700\n", "--order-by=code"), "code\n9\n10\n0700\n")

    def test_digits_that_need_not_be_days(self):
        months = "date\n200101\n200102\n200201\n"
        self.assertIn("--date-format yyyyMM", self.read(months))
        self.assertIn("2002-01-01", self.read(months, "--date-format", "yyyyMM"))
        self.assertEqual(self.read("Volume Today\n120315\n"), "Volume Today\n120315\n")

    def test_floats_are_not_rounded_and_may_be_infinite(self):
        self.assertIn("would be rounded", self.read("id\n9007199254740993\n1.5\n"))
        self.assertEqual(self.read("x\n1.5\n-inf\n", "--select=-x as x"), "x\n-1.5\ninf\n")

    def test_a_compressed_file_is_sampled_all_over(self):
        text = "vol\tpx\n" + "1.204\t12\n" * 50_000 + "1.204\t12,5\n" * 10_000
        self.assertEqual(self.read(text, "--select", "sum(vol) as s"), "s\n72240000\n")

    def test_unlike_files_prove_nothing_about_one_another(self):
        for ours, theirs, option in [
            ("date,n\n03/04/2024,1\n", "date;n\n25.03.2024;2\n", "--date-format"),
            ("date,n\n03/04/2024,1\n", "date,n\n25.03.2024,2\n", "--date-format"),
            ("k\tx\nA\t10,125\n", "k\tx\nB\t10.25\n", "--decimal"),
        ]:
            files = self.file("a.csv", ours), self.file("b.csv", theirs)
            self.assertIn(option, self.error("query", *files))
        files = self.file("a.csv", "date\n03/04/2024\n"), self.file("b.csv", "date\n25/03/2024\n")
        self.assertEqual(self.output("query", *files), "date\n2024-04-03\n2024-03-25\n")

    def test_a_file_is_read_as_it_is_alone_beside_a_larger_one(self):
        for large, small in [("A,1.5,\n" * 9, "F,2\n"), ("A,1.5\n" * 9, ",USD\nF,2\n")]:
            files = [self.file(n, "k,x\n" + rows) for n, rows in [("a", large), ("b", small)]]
            self.assertEqual(self.output("query", *files), "k,x\n" + "A,1.5\n" * 9 + "F,2\n")
