"""Reads archives as folders, and names the files that quern does not read."""

import bz2
import gzip
import io
import lzma
import random
import tarfile
import zipfile

import h5py

from support import cli


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, compression=""):
    out = io.BytesIO()
    options = {"compresslevel": 1} if compression == "gz" else {}
    with tarfile.open(fileobj=out, mode="w:" + compression, **options) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return out.getvalue()


PACKERS = {
    "a.zip": zipped,
    "stored.ZIP": lambda members: zipped(members, zipfile.ZIP_STORED),
    "a.tar": tarred,
    "a.tgz": lambda members: tarred(members, "gz"),
    "a.tar.bz2": lambda members: tarred(members, "bz2"),
    "a.tar.xz": lambda members: tarred(members, "xz"),
}
NUMBERS = "n\n" + "".join(f"{n * n}\n" for n in range(5000))


class Archives(cli.TestCase):
    def test_an_archive_is_its_folder(self):
        members = {
            "./p/é.csv": "n\n3\n",
            "p/B.csv": "n\n2\n",
            "__MACOSX/p/._B.csv": "\0",
            "p/.x": "?",
        }
        members |= {"../A.csv": "n\n1\n", "p/" + "l" * 120 + ".csv": "n\n"}
        for name, pack in PACKERS.items():
            path = self.file(f"in/{name}", pack(members))
            rows = self.output("query", path, "--select=file_name() as f, n", cwd=path.parent)
            self.assertEqual(rows, "f,n\nA.csv,1\nB.csv,2\né.csv,3\n", name)
            self.assertEqual(self.output("query", f"{path}/p/B*"), "n\n2\n")
            self.assertEqual(self.output("query", f"{path}/p"), "n\n2\n3\n")
            self.assertIn("there are no files in", self.error("query", f"{path}/q"))
        self.assertEqual(sum(path.is_file() for path in self.folder.rglob("*")), len(PACKERS))

    def test_members_out_of_order_and_beyond_the_memory(self):
        numbers = random.Random(1).sample(range(40), 40)
        sizes = {n: 15_000 if n % 3 == 0 else 3000 for n in numbers}
        members = {
            f"{n:02}.csv": "n,x\n" + f"{n},{'x' * 100}\n" * size for n, size in sizes.items()
        }
        expected = ["n,rows", *(f"{n},{sizes[n]}" for n in range(40))]
        for name, ranks in [("a.tgz", None), ("a.tgz", 2), ("a.zip", 2)]:
            path = self.file(name, PACKERS[name](members))
            arguments = ["--group-by=n", "--select=count(*) as rows", "--memory=8M", "--threads=2"]
            self.assertEqual(self.output("query", path, *arguments, ranks=ranks).split(), expected)

    def test_compressed_streams_may_follow_each_other(self):
        for name, compress in {
            "a.csv.bz2": bz2.compress,
            "a.csv.xz": lzma.compress,
            "a.csv.gz": gzip.compress,
        }.items():
            first, second = compress(b"n\n1\n"), compress(b"2\n")
            self.assertEqual(self.output("query", self.file(name, first + second)), "n\n1\n2\n")
            for damaged in (first + second[:-5], first + b"?" + second[1:], b"n\n1\n"):
                self.assertIn(name, self.error("query", self.file(name, damaged)))

    def test_gzip_headers_may_lie_across_reads(self):
        out = io.BytesIO()
        lines = ["n", *map(str, range(30_000))]
        for number, line in enumerate(lines):
            with gzip.GzipFile("x" * (number % 37), "wb", fileobj=out) as member:
                member.write(f"{line}\n".encode())
        self.assertEqual(self.output("query", self.file("a.csv.gz", out.getvalue())).split(), lines)

    def test_so_may_tar_archives(self):
        for name in ("a.tar", "a.tgz"):
            both = b"".join(PACKERS[name]({f"{n}.csv": f"n\n{n}\n"}) for n in (1, 2))
            self.assertEqual(self.output("query", self.file(name, both)), "n\n1\n2\n")

    def test_damage_is_named(self):
        for name, pack in PACKERS.items():
            whole = pack({"a.csv": NUMBERS, "b.csv": NUMBERS})
            middle = len(whole) // 3
            flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
            # A plain tar has no checksum of its contents.
            at_header = whole[: whole.find(b"b.csv")]
            for damaged in (whole[:middle], at_header if name == "a.tar" else flipped):
                self.assertIn(name, self.error("query", self.file(name, damaged)))

    def test_a_bad_row_is_placed_in_its_member(self):
        path = self.file("a.zip", zipped({"p/a.csv": "n,m\n1,2\n3,4\n5\n6,7\n"}))
        self.assertIn("a.zip/p/a.csv:4:", self.error("query", path))
        self.assertIn(
            "also an input",
            self.error(
                "query", path, "--rejects=/dev/null", "--output-format=csv", "-o", self.link(path)
            ),
        )

    def link(self, path):
        (self.folder / "link").symlink_to(path)
        return self.folder / "link"


class OtherKinds(cli.TestCase):
    def test_inputs_are_named_with_a_way_out(self):
        for name, content, words in [
            (
                "a.xlsx",
                zipped({"xl/workbook.xml": ""}),
                "an Excel workbook\n  save the sheet as CSV",
            ),
            ("a.feather", b"ARROW1\0\0\xff\xff\xff\xff", "Arrow IPC"),
            ("a", b"ORC\n\x06\0", "ORC\n  convert it"),
            ("a.parquet", b"ARROW1\0\0\xff\xff\xff\xff", "Arrow IPC"),
        ]:
            self.assertIn(f"the file is {words}", self.error("query", self.file(name, content)))
        with h5py.File(self.folder / "store.h5", "w") as store:
            store.create_group("df").attrs["pandas_type"] = "frame"
            store["df/axis0"] = [1]
        for part in ("", ":/df"):
            self.assertIn("pandas HDFStore", self.error("query", f"{self.folder}/store.h5{part}"))

    def test_text_that_begins_like_another_kind_is_text(self):
        for text in ("ORCL,MSFT\n1,2\n", "PAR1,PAR2\n1,2\n"):
            self.assertEqual(self.output("query", self.file("a", text)), text)

    def test_text_is_not_written_under_their_names(self):
        path = self.file("a.csv", "n\n1\n")
        for name in ("b.xlsx", "b.parquet", "b.csv.xz", "b.h5"):
            arguments = ["query", path, "--output-format=csv", "-o", self.folder / name]
            self.assertIn("such a name stands for", self.error(*arguments, status=2))
        self.assertEqual(list(self.folder.iterdir()), [path])

    def test_a_delta_table_is_not_taken_for_its_files(self):
        self.file("t/_delta_log/0.json", "{}")
        self.file("t/k=1/a.csv", "n\n1\n")
        for name in ("t", "t/k=1"):
            self.assertIn("Delta Lake", self.error("query", self.folder / name))
