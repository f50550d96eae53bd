"""A table holds its old rows or its new ones, whatever befalls its writers."""

import os
import random
import shutil
import signal
import subprocess
import time
from itertools import count

from support import cli, pausing, tables

HEADER = "day,symbol,close\n"
OLD = HEADER + "1,A,10\n1,B,20\n2,A,11\n2,B,21\n"
CHANGE = HEADER + "2,B,22\n3,A,12\n"
NEW = HEADER + "1,A,10\n1,B,20\n2,A,11\n2,B,22\n3,A,12\n"
ARRANGEMENT = ["--partition", "value:day", "--key", "day,symbol"]


class Faults(tables.TestCase):
    def faulty(self, fault, at):
        return {
            "LD_PRELOAD": str(pausing.FAULTS),
            "FAULT_FOLDER": str(self.table),
            "FAULT": fault,
            "FAULT_AT": str(at),
        }

    def calls(self, result):
        lines = result.stderr.splitlines()
        return [tuple(line.split(" ", 2)[1:]) for line in lines if line.startswith("call ")]

    def start(self, arguments, env=None):
        process = subprocess.Popen(
            cli.command(*arguments),
            env=os.environ | cli.ENVIRONMENT | (env or {}),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def paused(self, arguments):
        """Starts a writer, and returns once it is about to commit."""
        process = self.start(arguments, self.faulty("stop", "link"))
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def resume(self, process):
        process.send_signal(signal.SIGCONT)
        message = process.stderr.read()
        return process.wait(), message

    def strike_each_call(self, arguments, old, new):
        """`old` is None if there is no table yet."""
        saved = self.folder / "saved"
        if old is not None:
            shutil.copytree(self.table, saved)
        struck = set()
        for fault in ["fail", "kill"]:
            for at in count(1):
                shutil.rmtree(self.table, ignore_errors=True)
                if old is not None:
                    shutil.copytree(saved, self.table)
                result = cli.run(*arguments, "--threads", 1, env=self.faulty(fault, at))
                if len(self.calls(result)) < at:
                    self.assertEqual((result.returncode, self.rows()), (0, new))
                    break
                struck.add(self.calls(result)[at - 1][0])
                with self.subTest(fault=fault, call=self.calls(result)[at - 1]):
                    self.check_aftermath(arguments, result, old, new)
        self.assertLessEqual({"pwrite", "fsync", "link", "rename"}, struck)

    def check_aftermath(self, arguments, result, old, new):
        read = cli.run("query", self.table)
        rows = read.stdout if read.returncode == 0 else None
        if result.returncode == 0 or "the change is made" in result.stderr:
            self.assertEqual(rows, new)
        elif result.returncode == 1:
            self.assertIn("No space left on device", result.stderr)
            self.assertEqual(rows, old)
        else:
            self.assertEqual(result.returncode, -signal.SIGKILL)
            self.assertIn(rows, [old, new])
        if rows is not None:
            self.upkeep("verify")
        self.output(*arguments)
        self.upkeep("compact", "--keep", "0s")
        self.assertEqual(self.rows(), new)
        self.assertEqual(self.leftovers(), set())

    def test_each_call_of_a_first_import_fails(self):
        self.strike_each_call(self.importing(OLD, *ARRANGEMENT, "--mode", "replace"), None, OLD)

    def test_each_call_of_an_upsert_fails(self):
        self.load(OLD, *ARRANGEMENT)
        self.upkeep("index", "--on", "close")
        self.strike_each_call(self.importing(CHANGE, "--mode", "upsert"), OLD, NEW)

    def test_each_call_of_a_compaction_fails(self):
        self.load(OLD, *ARRANGEMENT)
        self.load(CHANGE, "--mode", "upsert")
        self.strike_each_call(["table", "compact", self.table, "--keep", "0s"], NEW, NEW)

    def test_a_failure_on_one_of_several_ranks_changes_nothing(self):
        self.load(OLD, *ARRANGEMENT)
        arguments = self.importing(CHANGE, "--mode", "upsert")
        message = self.error(*arguments, ranks=3, env=self.faulty("fail", "pwrite"))
        self.assertIn("No space left on device", message)
        self.assertEqual((self.rows(), self.leftovers()), (OLD, set()))

    def test_all_is_synced_before_the_commit_and_the_commit_before_the_end(self):
        calls = self.calls(cli.run(*self.importing(OLD, *ARRANGEMENT), env=self.faulty("", 0)))
        commit = calls.index(("link", str(self.manifest_file())))
        for file in self.listed_files():
            written = calls.index(("pwrite", str(file)))
            for path in [file, file.parent, self.table]:
                self.assertIn(("fsync", str(path)), calls[written:commit])
        self.assertEqual([call for call, _ in calls[commit - 2 : commit]], ["pwrite", "fsync"])
        self.assertIn(("fsync", str(self.table / "_manifest")), calls[commit:])

    def test_writers_are_killed_at_random_moments(self):
        def rows_of(close):
            return HEADER + "".join(f"{row // 5000},S{row:05},{close}\n" for row in range(30_000))

        chance = random.Random(1)
        start = time.monotonic()
        self.load(rows_of(0), *ARRANGEMENT)
        span, held = time.monotonic() - start, 0
        for turn in range(1, 25):
            arguments = self.importing(rows_of(turn), "--mode", ["upsert", "replace"][turn % 2])
            writer = self.start(["table", "compact", self.table] if turn % 5 == 0 else arguments)
            time.sleep(chance.uniform(0, 2 * span))
            writer.kill()
            writer.wait()
            self.upkeep("verify")
            rows = self.rows()
            held = held if rows == rows_of(held) else turn
            self.assertTrue(rows == rows_of(held), f"turn {turn}")
        self.upkeep("compact", "--keep", "0s")
        self.assertEqual(self.leftovers(), set())

    def test_the_next_import_removes_what_a_killed_one_left(self):
        self.load(OLD, *ARRANGEMENT)
        cli.run(*self.importing(CHANGE, "--mode", "upsert"), env=self.faulty("kill", "link"))
        self.assertNotEqual(self.leftovers(), set())
        self.load(HEADER + "4,A,1\n")
        self.assertEqual((self.rows(), self.leftovers()), (OLD + "4,A,1\n", set()))

    def test_writers_to_different_partitions_both_succeed(self):
        self.load(OLD, *ARRANGEMENT)
        slow = self.paused(self.importing(HEADER + "3,A,1\n"))
        self.load(HEADER + "4,A,2\n")
        self.upkeep("compact")
        self.assertEqual(self.resume(slow)[0], 0)
        self.assertEqual(self.rows(), OLD + "3,A,1\n4,A,2\n")

    def test_of_two_writers_to_one_partition_the_later_fails(self):
        self.load(OLD, *ARRANGEMENT)
        slow = self.paused(self.importing(HEADER + "3,A,1\n4,A,1\n"))
        self.load(HEADER + "4,B,2\n")
        status, message = self.resume(slow)
        self.assertEqual(status, 1)
        self.assertIn("another writer changed the partition day = 4", message)
        self.assertEqual((self.rows(), self.leftovers()), (OLD + "4,B,2\n", set()))

    def test_two_writers_cannot_bring_one_key_to_two_partitions(self):
        self.load(HEADER + "1,A,1\n", "--partition", "value:day", "--key", "symbol")
        slow = self.paused(self.importing(HEADER + "2,B,1\n"))
        self.load(HEADER + "3,B,2\n")
        self.assertEqual(self.resume(slow)[0], 1)
        self.assertEqual(self.rows(), HEADER + "1,A,1\n3,B,2\n")

    def test_a_writer_that_was_taken_for_dead_cannot_commit(self):
        self.load(OLD, *ARRANGEMENT)
        slow = self.paused(self.importing(HEADER + "3,A,1\n"))
        self.upkeep("compact", "--keep", "0s")
        self.assertIn("took this writer for dead", self.resume(slow)[1])
        self.assertEqual((self.rows(), self.leftovers()), (OLD, set()))

    def test_a_reader_sees_whole_versions_while_two_writers_race(self):
        def change(first_day, close):
            return HEADER + f"{first_day},A,{close}\n{first_day + 1},A,{-close}\n"

        self.load(change(1, 0), *ARRANGEMENT)
        self.load(change(3, 0))
        for turn in range(1, 21):
            changes = [self.importing(change(day, turn), "--mode", "upsert") for day in (1, 3)]
            writers = [self.start(arguments) for arguments in changes]
            while any(writer.poll() is None for writer in writers):
                totals = self.rows("--select", "count(*) as days, sum(close) as sum")
                self.assertEqual(totals, "days,sum\n4,0\n")
            self.assertEqual([writer.returncode for writer in writers], [0, 0])
        self.assertEqual(self.rows(), change(1, 20) + change(3, 20).removeprefix(HEADER))
        self.upkeep("verify")
