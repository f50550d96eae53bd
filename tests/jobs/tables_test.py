"""Imports, upkeep and reads of tables, case by case."""

import os
import re
import shutil
import stat
import unittest
from pathlib import Path

import h5py

from support import cli, pausing, tables

FIXTURE = Path(__file__).resolve().parents[1] / "fixtures" / "table-1"
PRICES = "symbol,date,close\nA,2023-12-29,1.5\nB,2023-12-29,20\nA,2024-01-02,1.75\n"
BY_YEAR = ["--partition", "value:year(date)", "--key", "symbol,date"]


class Values(tables.TestCase):
    def test_every_value_comes_back_in_both_layouts(self):
        rows = (
            "id,flag,whole,cents,odd,text,day,time,stamp,instant,nothing\n"
            '1,true,-9223372036854775808,-0.01,0.30000000000000004,"",0001-01-01,00:00:00,'
            "1677-09-22 00:00:00.000000001,2024-05-06T13:30:00.25Z,\n"
            "2,,,,,,,,,,\n"
            f'3,false,9223372036854775807,99999999.99,-0,"é,""{"x" * 200}",9999-12-31,'
            "23:59:59.999999999,2262-01-01 00:00:00,1969-12-31T23:59:59Z,\n"
            "4,true,0,5,1e+300,null or not,1970-01-01,12:00:00,1970-01-01 00:00:00,,\n"
        )
        for layout in ["columns", "rows"]:
            self.table = self.folder / layout
            self.load(rows, "--layout", layout)
            self.assertEqual(self.rows(), rows)

    def test_a_later_file_is_read_with_the_tables_types(self):
        self.load("symbol,close,note\nA,1.5,\n")
        self.load("CLOSE,symbol,note\n2,0700,x\n", "--mode", "append")
        self.assertEqual(self.rows(), "symbol,close,note\nA,1.5,\n0700,2,x\n")

    def test_what_does_not_fit_the_table_is_refused(self):
        self.load("symbol,size\nA,1\n")
        for rows, cause in [
            ("symbol,size\nB,1.5\n", "1.5"),
            ("symbol\nB\n", '"size", which the input lacks'),
            ("symbol,size,more\nB,1,2\n", '"more", which the table lacks'),
        ]:
            self.assertIn(cause, self.error(*self.importing(rows, "--mode", "append")))
        self.assertIn("--key", self.error(*self.importing("symbol,size\nB,1\n", "--key", "size")))
        self.assertEqual(self.rows(), "symbol,size\nA,1\n")

    def test_a_code_keeps_its_zeros_or_is_refused(self):
        self.load("n\n600000\n")
        for name, more in [("n", []), ("m", ["--select", "m as n"])]:
            codes = self.importing(f"{name}\n000001\n", "--mode", "append", *more)
            self.assertIn("leading zero", self.error(*codes))
        self.load("n\n07\n", "--mode", "append", "--type", "n=int64")
        self.assertEqual(self.rows(), "n\n600000\n7\n")

    def test_a_dry_run_finds_bad_rows_and_stores_none(self):
        self.load("n\n1\n", "--dry-run", 5)
        self.assertFalse(self.table.exists())
        self.load("n\n1\n")
        self.assertIn("new one", self.error(*self.importing("n\n2.5\n", "--dry-run", 5)))

    def test_no_import_bends_a_key_or_stores_numbers_as_text(self):
        self.assertIn("--null", self.error(*self.importing("close\n1.5\n--\n")))
        renaming = ["--select", "id as code", "--key", "code", "--mode", "upsert"]
        self.load("id\nKO\n1.10\nPG\n", *renaming)
        self.assertIn("--type NAME=text", self.error(*self.importing("id\n1.10\n", *renaming)))
        self.load("id\n1.10\n", *renaming, "--type", "id=text")
        self.assertEqual(self.rows(), "code\n1.10\nKO\nPG\n")

    def test_a_partition_value_stays_in_the_folder(self):
        rows = f"name,n\n../../out,1\n/abs,2\n_manifest,3\n{'y' * 500},4\n,5\n"
        self.load(rows, "--partition", "value:name")
        self.assertEqual(self.rows(), rows)
        self.assertEqual({path.parents[1] for path in self.folder.rglob("*.h5")}, {self.table})

    def test_a_row_outside_the_ranges_is_a_bad_row(self):
        arguments = self.importing("n\n1\n50\n2\n", "--partition", "range:n:0,10")
        self.assertRegex(self.error(*arguments), r"csv:3: .*50 is in no partition")
        self.assertFalse(self.table.exists())
        self.output(*arguments, "--rejects", self.folder / "rejects.csv")
        self.assertEqual(self.rows(), "n\n1\n2\n")

    def test_balanced_partitions_are_even_also_from_a_pipe(self):
        rows = "n\n" + "".join(f"{n * n}\n" for n in range(400))
        self.output("import", "-", "--into", self.table, "--partition=balanced:n:4", input=rows)
        self.load("n\n-5\n999999\n", "--mode", "append")
        partitions = self.manifest()["partitions"]
        sizes = [sum(part["rows"] for part in partition["parts"]) for partition in partitions]
        self.assertEqual(sizes, [101, 100, 100, 101])


class Jobs(tables.TestCase):
    def setUp(self):
        super().setUp()
        self.prices = self.folder / "prices.csv"
        self.output("generate", "prices", "--symbols", 200, "--days", 700, "-o", self.prices)

    def plan(self, *arguments):
        return self.output(*arguments, "--explain")

    def test_jobs_give_the_same_bytes_as_on_the_text(self):
        jobs = [["yearly"], ["changes"], ["moving", "--window", 5], ["risk"]]
        expected = [self.output(*job, self.prices) for job in jobs]
        for number, (arrangement, ranks) in enumerate(
            [
                (BY_YEAR, None),
                ([*BY_YEAR, "--partition", "hash:symbol:3", "--memory", "4M"], 3),
                (["--partition", "balanced:close:3", "--layout", "rows"], None),
            ]
        ):
            table = self.folder / f"table-{number}"
            self.output("import", self.prices, "--into", table, *arrangement, ranks=ranks)
            for job, text in zip(jobs, expected, strict=True):
                self.assertTrue(self.output(*job, table, ranks=ranks) == text, (job, arrangement))

    def test_the_plan_shows_what_is_skipped(self):
        self.output("import", self.prices, "--into", self.table, *BY_YEAR)
        query = ["query", self.table, "--select", "close", "--where"]
        plan = self.plan(*query, "symbol < 'B' and year(date) = 2001")
        self.assertIn("1 of 3 partitions, 1 of 3 files, 1 of ", plan)
        self.assertIn("3 of 9 columns: symbol, date, close", plan)
        self.assertIn("no shuffle", self.plan("changes", self.table))
        self.upkeep("index", "--on", "volume", "--with", "close")
        self.assertIn("by the index on volume", self.plan(*query, "volume < 20000"))
        self.upkeep("index", "--on", "volume", "--remove")
        self.assertNotIn("index", self.plan(*query, "volume < 20000"))

    def test_a_filter_on_a_levels_expression_skips_partitions(self):
        levels = ["--partition", "value:month(date)", "--partition", "hash:lower(symbol):4"]
        self.output("import", self.prices, "--into", self.table, *levels)
        symbol = self.rows("--select", "lower(symbol)", "--limit", 1).split()[1]
        for where, partitions in [
            ("MONTH( date ) = 3", 4),
            ("not (month(date) > 2) and close > 0", 8),
            (f"lower(symbol) = '{symbol}'", 12),
            ("day(date) = 3 or month(date) = 3", 48),
        ]:
            query = ["--where", where, "--select", "count(*), sum(close)"]
            self.assertIn(f" {partitions} of 48 partitions", self.plan("query", self.table, *query))
            self.assertEqual(self.rows(*query), self.output("query", self.prices, *query))

    def test_a_join_in_the_tables_order_gives_the_same_rows(self):
        self.output("import", self.prices, "--into", self.table, "--key", "symbol,date")
        select = ["--on", "symbol,date", "--select", "symbol, date, close, right_open"]
        for kind in [[], ["--how", "left"]]:
            query = [*select, *kind, "--memory", "8M"]
            expected = self.output("query", self.prices, "--join", self.prices, *query)
            self.assertTrue(self.rows("--join", self.table, *query) == expected)
        self.assertIn("no shuffle", self.plan("query", self.table, "--join", self.table, *query))


class Damage(tables.TestCase):
    def setUp(self):
        super().setUp()
        self.load(PRICES, *BY_YEAR)
        self.upkeep("delete", "--where", "symbol = 'B'")

    def test_a_missing_or_cut_file_is_named(self):
        for file in [*self.listed_files(), self.manifest_file()]:
            whole = file.read_bytes()
            for damage in [file.unlink, lambda: file.write_bytes(whole[:-9])]:  # noqa: B023
                damage()
                self.assertIn(file.name, self.error("query", self.table))
                self.assertIn(file.name, self.error("table", "verify", self.table))
                file.write_bytes(whole)

    def test_a_changed_byte_never_changes_the_rows(self):
        rows = self.rows()
        for file in sorted({*self.listed_files(), self.manifest_file()}):
            whole = file.read_bytes()
            for place in [at for at in range(0, len(whole), 13) if whole[at] != 0]:
                file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
                result = cli.run("query", self.table)
                if (result.returncode, result.stdout) != (0, rows):
                    self.assertEqual(result.returncode, 1, (file, place))
                    self.assertIn(file.name, result.stderr)
            self.assertIn(file.name, self.error("table", "verify", self.table))
            file.write_bytes(whole)

    def test_opening_reads_only_the_manifest(self):
        for file in self.listed_files():
            file.unlink()
        self.assertIn("2 rows in 2 partitions", self.upkeep("info"))
        self.assertEqual(self.rows("--where", "year(date) = 1999"), "symbol,date,close\n")

    def test_a_newer_format_is_refused(self):
        file = self.manifest_file()
        file.write_text(re.sub('"format":1', '"format":2', file.read_text()))
        self.assertIn("use a newer quern", self.error("query", self.table))
        self.assertIn("use a newer quern", self.error(*self.importing(PRICES, "--mode=upsert")))


class Files(tables.TestCase):
    def test_a_folder_with_other_files_is_left_alone(self):
        self.file("table/notes.txt", "mine")
        self.assertIn("neither a table nor an empty folder", self.error(*self.importing(PRICES)))
        self.assertEqual([path.name for path in self.table.iterdir()], ["notes.txt"])

    def test_files_follow_the_umask(self):
        self.load(PRICES, *BY_YEAR, umask=0o027)
        for path in [self.table, *self.table.rglob("*")]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o750 if path.is_dir() else 0o640)

    def test_files_take_the_folders_group(self):
        groups = {1, *os.getgroups()} if os.geteuid() == 0 else set(os.getgroups())
        group = min(groups - {os.getegid()}, default=None)
        if group is None:
            raise unittest.SkipTest("the user is in one group only")
        self.table.mkdir()
        os.chown(self.table, -1, group)
        self.load(PRICES, *BY_YEAR)
        self.assertEqual({path.stat().st_gid for path in self.table.rglob("*")}, {group})

    def test_tables_of_format_1_open_and_change(self):
        for name in ["keyed", "by-rows"]:
            self.table = self.folder / name
            shutil.copytree(FIXTURE / name, self.table)
            header, *lines = (FIXTURE / f"{name}.csv").read_text(encoding="utf-8").splitlines(True)
            self.assertEqual(self.rows(), header + "".join(lines))
            self.upkeep("verify")
            for column, symbol in [("symbol = 'KO'", ",KO,"), ("id = 4", "4,")]:
                found = [line for line in lines if re.match(rf"(\d+(?=,))?{symbol}", line)]
                self.assertEqual(self.rows("--where", column), header + "".join(found))
            self.upkeep("compact", "--keep", "0s")
            self.assertEqual(self.rows(), header + "".join(lines))
        parts = [part for entry in self.manifest()["partitions"] for part in entry["parts"]]
        self.assertTrue(all("seal" in part["file"] for part in parts))


class Overwritten(tables.TestCase):
    """The two partitions' files are as long as each other, and hold as many rows."""

    def setUp(self):
        super().setUp()
        self.load("day,n\n1,1\n1,2\n1,3\n2,4\n2,5\n2,6\n", "--partition", "value:day")
        self.upkeep("index", "--on", "n")
        self.upkeep("delete", "--where", "n in (1, 6)")

    def twins(self, kind):
        first, second = sorted(self.table.glob(f"day=*/*.{kind}.h5"))
        self.assertEqual(first.stat().st_size, second.stat().st_size)
        return first, second

    def test_a_read_notices_each_kind_of_file(self):
        for kind in ("rows", "index", "deleted"):
            first, second = self.twins(kind)
            saved = shutil.copy2(first, self.folder / "saved")
            shutil.copyfile(second, first)
            shutil.copystat(saved, first)
            message = self.error("query", self.table, "--where", "n = 2")
            self.assertIn(f"{first}: this file of the table is damaged: another has", message)
            self.assertEqual(self.rows("--where", "day = 2"), "day,n\n2,4\n2,5\n")
            shutil.copyfile(saved, first)
            self.assertEqual(self.rows("--where", "n = 2"), "day,n\n1,2\n")

    def test_a_read_notices_it_at_any_moment(self):
        first, second = self.twins("rows")
        saved, job = first.read_bytes(), ["query", self.table, "--threads=1"]
        for at in range(1, pausing.run(job, first)[2] + 1):
            first.write_bytes(saved)
            status, message, _ = pausing.run(job, first, at, lambda: shutil.copyfile(second, first))
            self.assertEqual(status, 1)
            self.assertIn(str(first), message)

    def test_a_file_with_no_seal_is_known_by_its_checksum(self):
        self.table = shutil.copytree(FIXTURE / "by-rows", self.folder / "by-rows")
        path = min(self.listed_files())
        with h5py.File(path) as file:
            chunk = file["rows"].id.get_chunk_info(0).byte_offset
        # The header of another level of compression leaves a sound file.
        with path.open("r+b") as file:
            file.seek(chunk)
            file.write(b"\x78\x9c")
        self.assertRegex(self.error("query", self.table), f"{path}: .* fails its checksum")
