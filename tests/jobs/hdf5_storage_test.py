"""HDF5 values that are packed, missing, never written or kept in other files."""

import resource
import shutil

import h5py
import numpy as np

from support import cli


class TestCase(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "data.h5"

    def values(self, **how):
        """Of the column x."""
        lines = self.output("query", self.path, "--select=1 as one, x", **how).splitlines()
        return [line.removeprefix("1,") for line in lines[1:]]

    def assert_refused(self, cause, **how):
        self.assertRegex(self.error("query", self.path, **how), f"data.h5: .*{cause}")


class Packing(TestCase):
    def write(self, values, kind, **attributes):
        with h5py.File(self.path, "w") as file:
            file["x"] = np.array(values, kind)
            file["x"].attrs.update(attributes)

    def test_attributes_mask_and_scale(self):
        i2, f4, big = np.int16, np.float32, 2**62
        sides = h5py.enum_dtype({"buy": 0, "sell": 1}, "i1")
        for values, kind, attributes, expected in [
            ([3, -9], "i2", {"_FillValue": i2(-9), "scale_factor": 0.5, "add_offset": 9}, "10.5,"),
            ([1234], "i2", {"scale_factor": f4(0.01)}, "12.34"),
            ([2**24 + 1], "i4", {"scale_factor": f4(0.5)}, "8388608.5"),
            ([1.5, np.nan], "f8", {"add_offset": [2.0], "_FillValue": np.nan}, "3.5,"),
            ([big // 2 + 1], "i8", {"scale_factor": 2, "add_offset": -1}, f"{big + 1}"),
            ([1, 2, 3], "i4", {"missing_value": [1, 3]}, ",2,"),
            ([big, big + 1], "i8", {"_FillValue": big}, f",{big + 1}"),
            ([7, 2**64 - 2], "u8", {"_FillValue": np.uint64(2**64 - 2)}, "7,"),
            ([-999.9, 1], "f4", {"missing_value": -999.9}, ",1"),
            ([-999, 1], "i4", {"missing_value": "-999"}, ",1"),
            ([-2, -1, 5], "i1", {"_Unsigned": "true", "_FillValue": np.int8(-1)}, "254,,5"),
            ([0, 1, 5, 6], "i2", {"valid_range": i2([1, 5]), "scale_factor": 0.5}, ",0.5,2.5,"),
            ([1, 2, 4], "i2", {"valid_min": 1.0, "scale_factor": 0.5}, ",1,2"),
            ([1, 2, 4], "f8", {"valid_max": 2}, "1,2,"),
            ([b"KO", b"n/a"], "S3", {"_FillValue": "n/a"}, "KO,"),
            ([1, -1], sides, {"_FillValue": np.array(-1, sides)}, "sell,"),
        ]:
            with self.subTest(attributes=attributes):
                self.write(values, kind, **attributes)
                self.assertEqual(self.values(), expected.split(","))

    def test_a_compound_has_a_fill_value_for_each_member(self):
        kind = [("x", "i4"), ("y", "f8")]
        self.write([(-1, -1), (9, 9), (0, 0)], kind, _FillValue=np.array((-1, 9), kind))
        self.assertEqual(self.output("query", self.path), "x,y\n,-1\n9,\n0,0\n")

    def test_the_fill_value_of_netcdf_needs_no_attribute(self):
        for attributes, last in ({"_NCProperties": "version=2"}, ""), ({}, "-32767"):
            with h5py.File(self.path, "w") as file:
                file.attrs.update(attributes)
                file.create_dataset("x", data=np.int16([4, -32767]), fillvalue=-32767)
            self.assertEqual(self.values(), ["4", last])

    def test_attributes_that_make_no_sense_are_refused(self):
        for values, kind, attributes, cause in [
            ([1], "i2", {"scale_factor": [1.0, 2.0]}, "scale_factor is not one finite number"),
            ([1], "i2", {"add_offset": "some"}, "add_offset is not one finite number"),
            ([(1,)], [("x", "i2")], {"scale_factor": 2.0}, "not on a dataset of plain numbers"),
            ([2**62], "i8", {"scale_factor": 2}, f"{2**63} does not fit int64"),
            ([1], "i2", {"valid_range": [2, 1]}, "holds no value"),
        ]:
            self.write(values, kind, **attributes)
            self.assert_refused(cause)


class Storage(TestCase):
    def test_values_that_were_never_written_are_refused(self):
        for libver in ("earliest", "latest"):
            for options in ({}, {"compression": "gzip"}, {"fillvalue": 7}, {"maxshape": (None,)}):
                with h5py.File(self.path, "w", libver=libver) as file:
                    x = file.create_dataset("x", (6,), "i4", chunks=(2,), **options)
                    x[:2] = x[4:] = 1
                self.assert_refused('"x", index 2: this value was never written')
                with h5py.File(self.path, "r+") as file:
                    file["x"][2:4] = 0
                self.assertEqual(self.values(), list("110011"))
        with h5py.File(self.path, "w") as file:
            file.create_dataset("x", (6,), "f8")
        self.assert_refused("index 0: this value was never written")

    def test_they_are_null_if_the_file_has_a_value_for_none(self):
        for options, attributes in ({"fillvalue": np.nan}, {}), ({}, {"_FillValue": -1.0}):
            with h5py.File(self.path, "w") as file:
                x = file.create_dataset("x", (5,), "f8", chunks=(2,), **options)
                x.attrs.update(attributes)
                x[2:4] = 0
            self.assertEqual(self.values(), ["", "", "0", "0", ""])

    def test_a_late_first_null_comes_back(self):
        rows = "x,y\n" + "1,1\n" * 140_000 + ",1\n"
        self.output("query", self.file("rows.csv", rows), "-o", self.path)
        self.assertTrue(self.output("query", self.path) == rows)

    def test_a_file_that_its_writer_has_not_closed_is_refused(self):
        for options in ({}, {"libver": "v108"}, {"libver": "latest"}, {"userblock_size": 1024}):
            with h5py.File(self.path, "w", **options) as file:
                x = file.create_dataset("x", (2,), "i8")
                x[0] = 1
                file.flush()
                self.assert_refused("still being written")
                shutil.copy(self.path, self.folder / "crashed.h5")
                x[1] = 2
            self.assertEqual(self.values(), ["1", "2"])
            self.assertIn("without closing", self.error("query", self.folder / "crashed.h5"))

    def test_a_missing_filter_is_named(self):
        with h5py.File(self.path, "w") as file:
            file.create_dataset("x", data=np.zeros(1000), compression="lzf")
            file["y"] = np.ones(1000, "i4")
        self.assert_refused('column "x": it needs the HDF5 filter 32000, "lzf"')
        self.assertEqual(self.output("query", self.path, "--select=sum(y) as y"), "y\n1000\n")

    def test_external_storage_must_be_whole(self):
        raw = self.file("x.raw", np.arange(4, dtype="<i4").tobytes())
        with h5py.File(self.path, "w") as file:
            file.create_dataset("x", (3,), "<i4", external=[(str(raw), 4, h5py.h5f.UNLIMITED)])
        self.assertEqual(self.values(), ["1", "2", "3"])
        raw.write_bytes(raw.read_bytes()[:12])
        self.assert_refused("x.raw, which has only 12 of 16 bytes")
        raw.unlink()
        self.assert_refused("x.raw, which cannot be read")

    def test_the_file_behind_a_link_must_be_closed(self):
        with h5py.File(self.path, "w") as file:
            file["x"] = h5py.ExternalLink("other.h5", "x")
        with h5py.File(self.folder / "other.h5", "w") as other:
            other["x"] = [1]
            other.flush()
            self.assert_refused("other.h5: the file is still being written")
        self.assertEqual(self.values(), ["1"])


class Virtual(TestCase):
    def source(self, name, values):
        with h5py.File(self.folder / name, "w") as file:
            file["v"] = np.array(values, "i8")
        return h5py.VirtualSource(name, "v", np.shape(values))

    def view(self, rows, *mappings, path=None, **attributes):
        layout = h5py.VirtualLayout((rows,), "i8")
        for place, source in mappings:
            layout[place] = source
        with h5py.File(path or self.path, "w") as file:
            file.create_virtual_dataset("x", layout).attrs.update(attributes)

    def endless_view(self, *mappings):
        """Each is a file's name, the start, stride and block of its rows, and whether it grows."""
        endless = h5py.h5s.UNLIMITED
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        for name, start, stride, block, grows in mappings:
            rows = h5py.h5s.create_simple((0,), (endless,))
            rows.select_hyperslab((start,), (endless,), (stride,), (block,))
            values = h5py.h5s.create_simple((block,), (endless if grows else block,))
            if grows:
                values.select_hyperslab((0,), (1,), (1,), (endless,))
            creation.set_virtual(rows, name, b"v", values)
        with h5py.File(self.path, "w") as file:
            h5py.h5d.create(file.id, b"x", h5py.h5t.STD_I64LE, rows, creation)

    def test_every_source_must_be_there_and_whole(self):
        a, b = self.source("a.h5", [1, 3]), self.source("b.h5", [[9, 2], [9, 4]])
        self.view(4, (np.s_[0::2], a), (np.s_[1::2], b[:, 1]))
        self.assertEqual(self.values(), list("1234"))
        self.assertIn("a.h5", self.error("query", self.path, "-o", self.folder / "a.h5"))
        self.source("b.h5", [[9, 2]])
        self.assert_refused("its source b.h5:v: it is not of the size")
        with h5py.File(self.folder / "b.h5", "w") as file:
            file.create_dataset("v", (2, 2), "i8", chunks=(1, 1))[0] = 2
        self.assert_refused("its source b.h5:v: some of its values were never written")
        with h5py.File(self.folder / "b.h5", "w") as file:
            file["w"] = 1
        self.assert_refused("its source b.h5:v: cannot open it")
        (self.folder / "b.h5").unlink()
        self.assert_refused("its source b.h5:v: the file is missing")

    def test_sources_are_sought_where_the_library_seeks_them(self):
        self.view(1, (np.s_[:], self.source("a.h5", [5])))
        (self.folder / "moved").mkdir()
        (self.folder / "a.h5").rename(self.folder / "moved/a.h5")
        self.assertEqual(self.values(cwd=self.folder / "moved"), ["5"])
        self.assertEqual(self.values(env={"HDF5_VDS_PREFIX": "${ORIGIN}/moved"}), ["5"])

    def test_rows_with_no_source_were_never_written(self):
        mapping = np.s_[1:3], self.source("a.h5", [1, 2])
        self.view(4, mapping)
        self.assert_refused("index 0: this value was never written")
        self.view(4, mapping, _FillValue=-1)
        self.assertEqual(self.values(), ["", "1", "2", ""])

    def test_a_source_may_be_virtual_too(self):
        self.view(2, (np.s_[:], self.source("a.h5", [1, 2])), path=self.folder / "inner.h5")
        self.view(2, (np.s_[:], h5py.VirtualSource("inner.h5", "x", (2,))))
        self.assertEqual(self.values(), ["1", "2"])
        (self.folder / "a.h5").unlink()
        self.assert_refused("its source inner.h5:x: its source a.h5:v: the file is missing")

    def test_more_sources_than_may_be_open(self):
        def limit(soft, hard):
            return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

        self.view(300, *((np.s_[n], self.source(f"{n}.h5", [n])) for n in range(300)))
        self.assertEqual(self.values(preexec_fn=limit(280, 1000)), [f"{n}" for n in range(300)])
        self.assert_refused("too many files are open", preexec_fn=limit(280, 280))

    def test_a_source_may_be_an_input_too(self):
        self.view(1, (np.s_[:], self.source("a.h5", [5])), path=self.folder / "view.h5")
        with h5py.File(self.folder / "a.h5", "r+") as file:
            file["own/x"] = [4]
        inputs = [f"{self.folder}/a.h5:/own", self.folder / "view.h5"]
        self.assertEqual(self.output("query", *inputs), "x\n4\n5\n")

    def test_sources_that_grow(self):
        self.source("a.h5", [1, 3, 5])
        self.source("b.h5", [2, 4])
        self.endless_view((b"a.h5", 0, 2, 1, True), (b"b.h5", 1, 2, 1, True))
        self.assertEqual(self.values(), list("12345"))
        self.source("b.h5", [2])
        self.assert_refused("index 3: this value was never written")

    def test_numbered_sources(self):
        for number in range(3):
            self.source(f"part{number}.h5", [number, 7])
        self.endless_view((b"part%b.h5", 0, 2, 2, False))
        self.assertEqual(self.values(), list("071727"))
        (self.folder / "part1.h5").unlink()
        self.assert_refused("its source part1.h5:v: the file is missing")
