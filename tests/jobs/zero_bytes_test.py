"""A zero byte in a column's name is kept, or spelt out, wherever the name goes."""

import json
import tomllib

import h5py
import numpy as np

from support import cli

NAMES = ["a\0b", "a\0c", "a\0", "a"]
ROWS = ",".join(NAMES) + "\n1,2,3,4\n"


class ZeroBytes(cli.TestCase):
    def setUp(self):
        super().setUp()
        columns = [
            f'[[column]]\nname = {json.dumps(n)}\nsource = "{s}"\n'
            for n, s in zip(NAMES, "wxyz", strict=True)
        ]
        schema = self.file("schema.toml", "".join(columns))
        self.input = [self.file("rows.csv", "w,x,y,z\n1,2,3,4\n"), "--schema", schema]

    def test_hdf5_and_tables_give_the_names_back(self):
        self.output("query", *self.input, "-o", self.folder / "copy.h5")
        self.output("import", *self.input, "--into", self.folder / "table")
        for name in ("copy.h5", "table"):
            self.assertEqual(self.output("query", self.folder / name), ROWS)
        self.assertIn(r"a\x00c", self.output("table", "info", self.folder / "table"))

    def test_text_formats_hold_them(self):
        def printed(name):
            return self.output("query", *self.input, "--output-format", name)

        self.assertEqual(printed("tsv"), ROWS.replace(",", "\t"))
        self.assertEqual(printed("excel"), "\ufeff" + ROWS)
        self.assertEqual(list(json.loads(printed("jsonl"))), NAMES)
        self.assertEqual(printed("pretty").split()[:4], [r"a\x00b", r"a\x00c", r"a\x00", "a"])
        columns = tomllib.loads(self.output("schema", *self.input))["column"]
        self.assertEqual([column["name"] for column in columns], NAMES)

    def test_a_padded_text_keeps_its_inner_zero(self):
        with h5py.File(self.folder / "texts.h5", "w") as file:
            file["x"] = np.array([b"a\0b", b"a"], "S5")
        self.assertEqual(self.output("query", self.folder / "texts.h5"), "x\na\0b\na\n")
