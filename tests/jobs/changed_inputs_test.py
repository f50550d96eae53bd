"""An input that changes under a job is an error, and never a mix of old and new rows."""

import gzip
import os
import shutil
import struct
import subprocess

import h5py
import numpy as np

from support import cli, pausing

ROWS = 40_000


def rewrite(path, content):
    """In place, and with the old time, as rsync --inplace --times may."""
    before = path.stat()
    with path.open("r+b") as file:
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path, content):
    other = path.with_name("other")
    other.write_bytes(content)
    shutil.copystat(path, other)
    other.replace(path)


CHANGES = {
    "was changed": rewrite,
    "was replaced": replace,
    "became shorter": lambda path, content: os.truncate(path, len(content) // 2),
    "grew": lambda path, content: path.write_bytes(content + content[-8:]),
}


class ChangedInputs(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = self.folder.resolve()
        self.result = self.folder / "result.csv"
        self.schema = self.file("schema.toml", '[[column]]\nname = "n"\ntype = "int64"\n')

    def content(self, name, value):
        """Of one size, whatever the digit."""
        if name.endswith(".bin"):
            return struct.pack("<q", value) * ROWS
        if name.endswith(".h5"):
            with h5py.File(self.folder / "draft", "w") as file:
                file["n"] = np.full(ROWS, value)
            return (self.folder / "draft").read_bytes()
        text = b"n\n" + f"{value}\n".encode() * ROWS
        return gzip.compress(text, 0, mtime=0) if name.endswith(".gz") else text

    def job(self, path):
        records = ["--input-format=records", "--schema", self.schema]
        layout = ["--threads=1", "--split-size=16K", *(records if path.suffix == ".bin" else [])]
        return ["query", path, "--select=sum(n) as n", "-o", self.result, *layout]

    def count_reads(self, path, total, **how):
        status, messages, reads = pausing.run(self.job(path), path, **how)
        self.assertEqual((status, self.result.read_text()), (0, f"n\n{total}\n"), messages)
        self.result.unlink()
        return reads

    def assert_stops(self, outcome, path, cause):
        self.assertEqual(outcome[0], 1)
        self.assertRegex(outcome[1], f"{path}[:0-9]*: the file {cause} while the job was reading")
        self.assertFalse(self.result.exists())

    def strike(self, name, cause):
        path, new = self.file(name, self.content(name, 1)), self.content(name, 2)
        reads = self.count_reads(path, ROWS)
        for at in {1, reads // 2 + 1, reads}:
            with self.subTest(name=name, cause=cause, at=at):
                self.file(name, self.content(name, 1))
                job = self.job(path)
                outcome = pausing.run(job, path, at, lambda: CHANGES[cause](path, new))
                self.assert_stops(outcome, path, cause)

    def rewrite_late(self, job, path, prefix=()):
        """At a late read of the second rank. Ranks take each other's splits, so a run may end
        before that. It must then be right, and the next is struck at the last read of that one."""
        new, at = self.content(path.name, 2), 0
        while True:
            outcome = pausing.run(job, path, at, lambda: rewrite(path, new), 2, prefix)
            if 0 < at <= outcome[2]:
                return outcome
            self.assertEqual((outcome[0], self.result.read_text()), (0, f"n\n{ROWS}\n"), outcome[1])
            self.result.unlink()
            at = outcome[2]
            self.assertGreater(at, 0)

    def test_each_change_to_each_format_at_the_first_a_middle_and_the_last_read(self):
        for name in ("a.csv", "a.csv.gz", "a.bin", "a.h5"):
            for cause in CHANGES:
                self.strike(name, cause)

    def test_a_change_under_another_rank(self):
        for name in ("a.csv", "a.h5"):
            path = self.file(name, self.content(name, 1))
            self.assert_stops(self.rewrite_late(self.job(path), path), path, "was changed")

    def test_a_change_to_a_ranks_own_copy(self):
        for rank in "01":
            copy = self.file(f"{rank}/a.csv", self.content("a.csv", 1))
        script = self.file("enter", f'#!/bin/sh\ncd {self.folder}/$OMPI_COMM_WORLD_RANK; exec "$@"')
        script.chmod(0o755)
        job = self.job(copy.relative_to(copy.parent))
        self.assert_stops(self.rewrite_late(job, copy, [str(script)]), "a.csv", "was changed")

    def test_a_file_that_is_read_already_or_was_empty_counts_too(self):
        for content, cause, change in [
            ("n\n1\n", "was removed", lambda path: path.unlink()),
            ("", "grew", lambda path: path.write_text("n\n1\n")),
        ]:
            first = self.file("in/a.csv", content)
            last = self.file("in/b.csv", self.content("b.csv", 1))
            job = self.job(first.parent)
            reads = pausing.run(job, last)[2]
            self.result.unlink()
            outcome = pausing.run(job, last, reads, lambda c=change, p=first: c(p))
            self.assert_stops(outcome, first, cause)

    def test_the_source_of_a_virtual_dataset_counts_too(self):
        source, path = self.file("source.h5", self.content("a.h5", 1)), self.folder / "view.h5"
        with h5py.File(path, "w") as file:
            layout = h5py.VirtualLayout((ROWS,), "i8")
            layout[:] = h5py.VirtualSource(source.name, "n", (ROWS,))
            file.create_virtual_dataset("n", layout)
        job, new = self.job(path), self.content("a.h5", 2)
        reads = pausing.run(job, source)[2]
        self.result.unlink()
        outcome = pausing.run(job, source, reads, lambda: rewrite(source, new))
        self.assert_stops(outcome, source, "was changed")

    def test_a_file_on_standard_input_counts_too(self):
        path = self.file("a.csv", b"n\n" + b"1\n" * ROWS)
        job = ["query", "-", "--select=sum(n) as n", "-o", self.result]
        redirect = ["sh", "-c", 'exec "$@" < "$0"', str(path)]
        outcome = pausing.run(job, path, 2, lambda: rewrite(path, b"n\n2\n"), prefix=redirect)
        self.assert_stops(outcome, "stdin", "was changed")

    def test_a_new_mode_or_link_is_no_change(self):
        path = self.file("a.csv", self.content("a.csv", 1))
        for change in (lambda: path.chmod(0o400), lambda: os.link(path, self.folder / "backup")):
            self.count_reads(path, ROWS, at=2, change=change)


class LongWindows(cli.TestCase):
    def test_zstd_with_a_window_of_2_gib_is_read(self):
        text = "n\n" + "".join(f"{n}\n" for n in range(1000))
        # From a pipe, zstd cannot shrink the window to the input.
        packed = subprocess.check_output(["zstd", "--long=31"], input=text.encode())
        self.assertEqual(10 + (packed[5] >> 3), 31)
        self.assertEqual(self.output("query", self.file("long.csv.zst", packed)), text)
