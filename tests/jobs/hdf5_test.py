"""HDF5 files that h5py writes and reads."""

import h5py
import numpy as np

from support import cli

ROWS = (
    "symbol,date,close,size,halted,at\n"
    'é,2024-05-06,1.5,-3,true,2024-05-06T13:30:00.25Z\n"",2024-05-07,,4,,\n,,1e+300,,false,\n'
)


class Hdf5(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "data.h5"

    def write(self, **datasets):
        with h5py.File(self.path, "w") as file:
            for name, values in datasets.items():
                file[name.replace("_", "/")] = values

    def test_a_result_comes_back_as_it_was(self):
        self.output("query", self.file("rows.csv", ROWS), "-o", self.path)
        self.assertEqual(self.output("query", self.path), ROWS)
        with h5py.File(self.path) as file:
            self.assertEqual(list(file["symbol"].asstr()), ["é", "", ""])
            self.assertEqual(list(file["_nulls/symbol"]), [False, False, True])
            np.testing.assert_array_equal(file["close"], [1.5, np.nan, 1e300])

    def test_ranks_and_threads_do_not_change_the_file(self):
        prices = self.folder / "prices.csv"
        self.output("generate", "prices", "--symbols", 100, "--days", 1500, "-o", prices)
        self.output("query", prices, "-o", self.path, "--threads", 1)
        other = self.folder / "other.h5"
        self.output("query", prices, "-o", other, "--split-size", "100K", ranks=3)
        self.assertTrue(self.path.read_bytes() == other.read_bytes())
        self.assertTrue(self.output("query", other, ranks=2) == self.output("query", prices))

    def test_a_group_of_datasets_is_read(self):
        with h5py.File(self.path, "w") as file:
            group = file.create_group("market/prices", track_order=True)
            group["name"] = np.array(["é", "b"], dtype=h5py.string_dtype())
            group["code"] = np.array([b"KO", b"ABCD"])
            group["big"] = np.array([1, -2], dtype=">i2")
            group.create_dataset("close", data=np.array([0.5, np.nan], "f4"), compression="gzip")
            group["flag"] = [True, False]
            group["side"] = np.array([1, 0], dtype=h5py.enum_dtype({"buy": 0, "sell": 1}))
            group["note"] = 7
        self.assertEqual(
            self.output("query", f"{self.path}:/market/prices"),
            "name,code,big,close,flag,side\né,KO,1,0.5,true,sell\nb,ABCD,-2,,false,buy\n",
        )
        self.assertIn("it holds market", self.error("query", self.path))

    def test_a_compound_dataset_is_read_and_imported(self):
        kinds = [("symbol", "S3"), ("date", "S10"), ("close", "f8")]
        self.write(rows=np.array([(b"KO", b"2024-05-06", 1.5)], dtype=kinds))
        table = self.folder / "table"
        arguments = ["--type", "date=date", "--partition", "value:year(date)"]
        self.output("import", self.path, "--into", table, *arguments)
        self.assertEqual(self.output("query", table), "symbol,date,close\nKO,2024-05-06,1.5\n")

    def test_what_is_no_table_is_refused(self):
        for datasets, cause in [
            ({"a": [1, 2], "b": [1]}, '"a" has 2 rows, but "b" has 1'),
            ({"a": [[1, 2]]}, "2 dimensions"),
            ({"a": np.array([2**63], dtype="u8")}, "does not fit int64"),
            ({"a": np.array([b"\xff"])}, "not UTF-8"),
        ]:
            self.write(**datasets)
            self.assertIn(cause, self.error("query", self.path))
        self.assertIn("text.h5", self.error("query", self.file("text.h5", "a,b\n1,2\n")))
