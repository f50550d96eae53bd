"""Writes and reads folders named KEY=VALUE, and reads inputs of several formats at once."""

import os

from support import cli

PRICES = "symbol,date,open,close\nB,2024-01-02,4,5\nA,2023-12-29,10,11\nA,2024-01-02,8,12\n"


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Writing(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def test_files_hold_their_rows_in_order_less_the_keys(self):
        path = self.file("in.csv", "n,k\n" + "".join(f"{n},{n % 3}\n" for n in range(3000)))
        rows = {k: "".join(f"{n}\n" for n in range(k, 3000, 3)) for k in range(3)}
        expected = {f"k={k}/part-000000.csv": f"n\n{rows[k]}".encode() for k in range(3)}
        for ranks in (None, 3):
            arguments = ["-o", self.out, "--partition-by=k", "--mode=replace", "--split-size=500"]
            self.output("query", path, *arguments, ranks=ranks)
            self.assertEqual(tree(self.out), expected)
            self.assertEqual(sorted(os.listdir(self.folder)), ["in.csv", "out"])

    def test_any_value_stays_within_the_folder_and_comes_back(self):
        text = 'n,_k\n1,../../x\n2,""\n3,\n4,__HIVE_DEFAULT_PARTITION__\n5,%2F\n6,"a\nb"\n7,.\n'
        for kind in ("csv", "parquet", "jsonl"):
            query = f"copy 'in.csv' to 'out' (format {kind}, partition_by (_k), mode replace)"
            self.file("in.csv", text)
            self.output("sql", query, cwd=self.folder)
            self.assertEqual({name.count("/") for name in tree(self.out)}, {1})
            self.assertEqual(self.output("query", self.out, "--order-by=n"), text)

    def test_a_failure_leaves_what_was_there(self):
        path = self.file("in.csv", PRICES)
        arguments = ["-o", self.out, "--partition-by=symbol"]
        self.output("query", path, *arguments)
        before = tree(self.folder)
        self.assertIn("--mode replace", self.error("query", path, *arguments))
        arguments.append("--mode=replace")
        self.assertIn("holds an input", self.error("query", self.out, *arguments))
        too_long = (
            "--select=case when open = 4 then rpad('B', 300, 'x') else 'A' end as symbol, open"
        )
        self.assertIn("too long", self.error("query", path, too_long, *arguments))
        self.assertEqual(tree(self.folder), before)
        self.file("out/symbol=A/thesis.tex", "")
        self.assertIn('"thesis.tex", which is no partition', self.error("query", path, *arguments))


class Reading(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.file("p/year=2023/month=09/a.csv", "n\n1\n")
        self.file("p/year=2024/month=10/a.csv", "n\n2\n")
        self.path = self.folder / "p"

    def test_keys_are_typed_as_columns_are(self):
        self.assertEqual(self.output("query", self.path), "n,year,month\n1,2023,09\n2,2024,10\n")
        rows = self.output("query", self.path, "--type=month=int64", "--select=year + month as m")
        self.assertEqual(rows, "m\n2032\n2034\n")
        schema = self.file(
            "s.toml", '[[column]]\nname = "y"\nsource = "year"\n[[column]]\nname = "n"\n'
        )
        self.assertEqual(
            self.output("query", self.path, "--schema", schema), "y,n\n2023,1\n2024,2\n"
        )
        schema.write_text(self.output("schema", self.path))
        self.assertEqual(
            self.output("query", self.path, "--schema", schema), self.output("query", self.path)
        )

    def test_a_filter_leaves_files_unread(self):
        self.file("p/year=2023/month=09/b.csv", "n\n" + "1\n" * 200 + "1,2\n" + "1\n" * 200)
        self.assertIn("b.csv:202", self.error("query", self.path))
        for options, ranks in [([], None), (["--split-size=7"], 2), (["--encoding=latin1"], None)]:
            rows = self.output("query", self.path, "--where=year > 2023", *options, ranks=ranks)
            self.assertEqual(rows, "n,year,month\n2,2024,10\n")
        self.assertIn(
            "1 of 3 files", self.output("query", self.path, "--where=year > 2023", "--explain")
        )

    def test_a_files_own_column_counts(self):
        path = self.file("n=5/a.csv", "N\n1\n")
        self.assertEqual(self.output("query", path), "N\n1\n")
        other = self.file("n=6/a.csv", "m\n1\n")
        self.assertEqual(self.output("query", path, other, "--union"), "N,m\n1,\n6,1\n")

    def test_typing_loses_no_value(self):
        paths = [self.file(f"c=NA/k={key}/a.csv", "n\n1\n") for key in ("12E3", "12000")]
        self.assertEqual(self.output("query", *paths), "n,c,k\n1,NA,12E3\n1,NA,12000\n")

    def test_a_file_outside_the_folders_lacks_their_columns(self):
        self.file("p/z.csv", "n\n3\n")
        self.assertEqual(self.output("query", self.path, "--select=n"), "n\n1\n2\n3\n")
        self.assertIn(
            "z.csv:2: the file is in no folder year=",
            self.error("query", self.path, "--where=year = 2023"),
        )
        self.assertEqual(self.output("query", self.path, "--union").split()[-1], "3,,")


class SeveralFormats(cli.TestCase):
    def test_a_table_and_files_give_what_one_file_does(self):
        header, *rows = PRICES.splitlines(keepends=True)
        self.output("import", self.file("0.csv", header + rows[0]), "--into", self.folder / "db")
        self.output("query", self.file("1.csv", header + rows[1]), "-o", self.folder / "1.parquet")
        self.file("2.jsonl", '{"Close":12,"open":8.0,"date":"2024-01-02","symbol":"A"}')
        for job, ranks in [("query", None), ("yearly", None), ("changes", 2)]:
            self.assertEqual(
                self.output(job, "db", "1.parquet", "2.jsonl", cwd=self.folder, ranks=ranks),
                self.output(job, self.file("all.csv", PRICES)),
            )

    def test_columns_that_do_not_match_matter_only_if_they_are_used(self):
        inputs = [
            self.file("a.jsonl", '{"n":1,"x":true,"y":1}'),
            self.file("b.csv", "n,x\n2,2024-05-06\n"),
        ]
        self.assertEqual(self.output("query", *inputs, "--select=n"), "n\n1\n2\n")
        self.assertIn('b.csv lacks the column "y"', self.error("query", *inputs, "--select=y"))
        self.assertIn('"x" is of type date in', self.error("query", *inputs, "--select=x"))
        rows = self.output("query", *inputs, "--union", "--type=x=text")
        self.assertEqual(rows, "n,x,y\n1,true,1\n2,2024-05-06,\n")

    def test_text_beside_a_table_stays_as_it_is_spelt(self):
        self.output("import", self.file("0.csv", "a,b\nUS,x\n"), "--into", self.folder / "db")
        inputs = [
            self.folder / "db",
            self.file("1.csv", "a,b\nNA,1.50\n"),
            self.file("2.jsonl", ""),
        ]
        self.assertEqual(self.output("query", *inputs), "a,b\nUS,x\nNA,1.50\n")

    def test_one_folder_has_one_kind(self):
        self.output("query", self.file("a.csv", PRICES), "-o", self.folder / "a.parquet")
        self.assertIn("files of two kinds", self.error("query", self.folder))
