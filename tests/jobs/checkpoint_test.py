"""A job that is stopped and resumed on another layout gives an unbroken run's result."""

import gzip
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support import cli

FAULTS = Path(cli.QUERN).parent / "tests" / "libfaults.so"
ROWS = 40_000
LAYOUTS = [(None, 1), (3, 2), (None, 3), (2, 1)]  # ranks and threads
GROUPS = [
    "--group-by=k",
    "--select=count(*), sum(x), std(x), first(n), last(note), median(x), count_distinct(note)",
]


class Checkpoints(cli.TestCase):
    def setUp(self):
        super().setUp()
        chance = random.Random(8)
        self.lines = [
            f'{n},{chance.randrange(3000)},{chance.gauss(0, 1e6):.3f},"note\n{n % 50}, and long"\n'
            for n in range(ROWS)
        ]
        self.rows = self.csv("rows.csv", self.lines)
        # A process that is killed loses nothing that it has written, so no disk need be waited for.
        memory = tempfile.TemporaryDirectory(prefix="quern-test-", dir="/dev/shm")
        self.saved = Path(self.enterContext(memory)).resolve() / "saved"
        self.result = self.folder / "result.csv"
        self.small = ["--split-size=2K", "--memory=4M"]

    def csv(self, name, lines):
        text = "n,k,x,note\n" + "".join(lines)
        return self.file(name, gzip.compress(text.encode(), 1) if name.endswith(".gz") else text)

    def saving(self, job):
        return [*job, *self.small, "--checkpoint", self.saved, "--checkpoint-every=0"]

    def broken(self, job, fault, at, ranks=None, threads=1):
        """Runs until that call in the checkpoint's folder."""
        settings = {
            "FAULT_FOLDER": self.saved,
            "FAULT": fault,
            "FAULT_AT": at,
            "LD_PRELOAD": FAULTS,
            "OMPI_MCA_odls_base_sigkill_timeout": 0,
        }
        env = {name: str(value) for name, value in settings.items()}
        return cli.run(*self.saving(job), f"--threads={threads}", ranks=ranks, env=env)

    def in_stages(self, job, calls=None):
        """Kills it again and again, each time on another layout. Returns the last run's log.

        With no number of `calls`, its splits are coarser, and a stage does about a fifth of it.
        """
        whole = 0
        if calls is None:
            self.small = ["--split-size=10K", "--memory=4M"]
            whole = self.broken(job, "kill", 0).stderr.count("call ")
        reached = [0]
        for turn in range(40):
            ranks, threads = LAYOUTS[turn % len(LAYOUTS)]
            stage = calls or whole // 5 // ((ranks or 1) * threads) + 5
            result = self.broken(job, "kill", stage + (7 + turn) * turn, ranks, threads)
            reached += map(int, re.findall(r"resuming, with (\d+)%", result.stderr))
            if result.returncode == 0:
                self.assertGreater(len(reached), 2, "it was hardly stopped")
                self.assertEqual(list(self.saved.glob("quern-data*")), [])
                return result.stderr
            # Now and then PMIx's own thread crashes as Open MPI ends such a job.
            if "pmix_ptl_base_recv_handler" not in result.stderr:
                self.assertIn(result.returncode, (-9, 137), result.stderr[-3000:])

        return self.fail("it never ended")

    def assert_resumes(self, job, calls=15):
        whole = cli.run(*job)
        log = self.in_stages([*job, "-o", self.result], calls)
        self.assertTrue(self.result.read_text() == whole.stdout)
        counts = re.compile(r"^read [\d,]+ rows|(?:left out|wrote) [\d,]+", re.MULTILINE)
        self.assertEqual(counts.findall(log), counts.findall(whole.stderr))

    def test_groups(self):
        self.assert_resumes(["query", self.rows, *GROUPS])

    def test_rows_sorts_and_series(self):
        for steps in (
            ["--where=k > 5"],
            ["--order-by=k desc", "--limit=30000"],
            ["--over=note", "--along=k", "--select=n, ema(x, 9), lead(x), sum(x) as all_x"],
        ):
            with self.subTest(steps):
                self.assert_resumes(["query", self.rows, *steps], calls=None)

    def test_joins(self):
        few = self.csv("few.csv", [*self.lines[:900:3], "-1,-1,0,alone\n"])
        for right in (few, self.rows):  # held by each rank, and shuffled
            with self.subTest(right):
                job = ["query", self.rows, "--join", right, "--on=n", "--how=full"]
                self.assert_resumes(job, calls=None)

    def test_sql(self):
        query = f"""with sums as (select k, sum(x) as total from '{self.rows}' group by k)
            select n, median(x) over (partition by note order by n rows 9 preceding) as m, total
            from '{self.rows}' join sums using (k) where total > (select avg(total) from sums)
            union all select a.n, b.x, 0 from '{self.rows}' a
                asof join '{self.rows}' b on a.k = b.k and a.n > b.n
            union all values (1, 2, 3) order by all"""
        self.assert_resumes(["sql", query], calls=None)

    def test_scripts(self):
        scripts = ["--mapper=tr , '\t' | cut -f 2-", "--reducer=cat", "--reducers=40"]
        self.assert_resumes(
            ["stream", self.csv("some.csv", self.lines[:9000]), *scripts], calls=None
        )

    def test_a_watch_still_sees_the_rows_of_earlier_runs(self):
        prices = self.folder / "prices.csv"
        self.output("generate", "prices", "--symbols=20", "--days=500", "-o", prices)
        first = prices.read_text().splitlines()[1].split(",")[1]
        self.assert_resumes(["changes", prices, "--symbols", first], calls=None)
        job = ["changes", prices, "--symbols", f"{first},NONE"]
        self.broken(job, "kill", 60)
        self.assertRegex(self.error(*self.saving(job)), "(?s)resuming.*NONE")

    def test_parquet_in_and_out(self):
        rows, result = self.folder / "rows.parquet", self.folder / "result.parquet"
        self.output("query", self.rows, "-o", rows, "--memory=1M")
        self.in_stages(["query", rows, "-o", result])
        self.assertTrue(self.output("query", result) == self.output("query", self.rows))

    def test_outputs_that_take_their_rows_again(self):
        for target, options in (
            (self.folder / "parts", ["--file-per=note"]),
            (f"sqlite:{self.folder}/d.db?table=t", []),
        ):
            job = ["query", self.rows, "-o", target, *options]
            for ranks in (None, 3):
                self.assertIn(self.broken(job, "kill", 60, ranks).returncode, (-9, 137))
            self.assertIn("resuming", cli.run(*self.saving(job), ranks=2).stderr)
            query = ["--select=n, k, x", "--order-by=n"]
            self.assertTrue(
                self.output("query", target, *query) == self.output("query", self.rows, *query)
            )

    def test_one_compressed_file(self):
        lines = [f"{n},{n % 7},{n * n % 9973},a\n" for n in range(200_000)]
        self.csv("plain.csv", lines)
        self.output("query", self.folder / "plain.csv", "-o", self.folder / "one.csv.zst")
        self.assert_resumes(["query", self.csv("one.csv.gz", lines), "--where=k = 1"], calls=None)
        self.assert_resumes(["query", self.folder / "one.csv.zst", *GROUPS], calls=12)

    def test_another_format_is_refused_once_rows_are_written(self):
        self.broken(["query", self.rows, "-o", self.result], "kill", 200)
        job = self.saving(["query", self.rows, "--output-format=tsv"])
        self.assertIn("only now: the output is tsv", self.error(*job))

    def test_a_type_that_widens_late_and_bad_rows(self):
        self.lines[ROWS * 2 // 3 + 77] = "0.5,1,1,late\n"
        self.lines[::997] = ["bad row\n"] * len(self.lines[::997])
        rejects = self.folder / "rejects.csv"
        job = ["query", self.csv("rows.csv", self.lines), "--select=sum(n), last(note)"]
        self.output(*job, "--rejects", rejects)
        expected = rejects.read_text()
        self.assert_resumes([*job, "--rejects", rejects], calls=80)
        self.assertEqual(rejects.read_text(), expected)

    def test_compressed_files(self):
        for start in range(0, ROWS, 1000):
            self.csv(f"parts/{start:06}.csv.gz", self.lines[start : start + 1000])
        self.assert_resumes(["query", self.folder / "parts", *GROUPS], calls=8)

    def test_a_table_as_the_input(self):
        table = self.folder / "table"
        self.output("import", self.rows, "--into", table, "--sort-by=k", "--partition=hash:n:150")
        self.assert_resumes(["query", table, *GROUPS], calls=8)

    def test_imports(self):
        for name, options in {"plain": [], "keyed": ["--key=k,n", "--partition=hash:k:3"]}.items():
            with self.subTest(name):
                whole, resumed = self.folder / f"{name}-whole", self.folder / name
                self.output("import", self.rows, *options, "--into", whole)
                log = self.in_stages(["import", self.rows, *options, "--into", resumed], 25)
                self.assertRegex(log, f"wrote {ROWS:,} rows|has finished this import")
                self.assertTrue(self.output("query", resumed) == self.output("query", whole))
                self.output("table", "verify", resumed)

    def test_an_import_is_added_once_wherever_it_is_killed(self):
        table = self.folder / "t"
        job = ["import", self.csv("few.csv", self.lines[:5]), "--into", table, "--mode=append"]
        for call in itertools.count(1):
            shutil.rmtree(self.saved, ignore_errors=True)
            first = self.broken(job, "kill", call)
            self.output(*self.saving(job))
            count = self.output("query", table, "--select=count(*) as n")
            self.assertEqual(count, f"n\n{5 * call}\n")
            if first.returncode == 0:
                break
        self.assertGreater(call, 10)
        self.assertIn("has finished this import", cli.run(*self.saving(job)).stderr)
        shutil.rmtree(self.saved)
        shutil.rmtree(table)
        for _ in range(2):  # A receipt is for a table that still has the rows.
            self.assertIn("wrote 5 rows", cli.run(*self.saving(job)).stderr)
            shutil.rmtree(table)

    def test_changes_are_refused(self):
        schema = self.file("s.toml", self.output("schema", self.rows))
        job = ["query", self.rows, "--schema", schema, *GROUPS]
        self.broken(job, "kill", 30)
        self.assertRegex(
            self.output("status", self.saved), r"^stopped, with \d+% .*\n.*\n +0 .* read "
        )
        self.assertIn("only now: where n > 5", self.error(*self.saving(job), "--where=n > 5"))
        text = schema.read_text()
        schema.write_text(text + 'default = "none"\n')
        self.assertIn("only now: default", self.error(*self.saving(job)))
        schema.write_text(text)
        for path in self.saved.glob("quern-data-*"):
            path.write_bytes(path.read_bytes()[:-1] + b"?")
        self.assertIn("is damaged", self.error(*self.saving(job)))
        status = self.rows.stat()
        self.rows.touch()
        self.assertIn(f"only then: {self.rows}", self.error(*self.saving(job)))
        os.utime(self.rows, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertIn(f"only then: {self.rows}", self.error(*self.saving(job)))

    def test_a_pipe_cannot_resume_and_says_so_before_any_row(self):
        result = cli.run(*self.saving(["query", "-"]), input=self.rows.read_text())
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("cannot resume", result.stderr)

    def test_a_full_disk_keeps_the_last_save(self):
        job = ["query", self.rows, *GROUPS]
        self.assertIn("No space left", self.broken(job, "fail", 30).stderr)
        result = cli.run(*self.saving(job))
        self.assertIn("resuming", result.stderr)
        self.assertTrue(result.stdout == self.output(*job))

    def test_signals_save_and_end_all_ranks(self):
        job = ["query", *[self.rows] * 150, "--select=sum(x), last(n)", "--split-size=1K"]
        saving = [*job, "--checkpoint", self.saved, "--checkpoint-every=999", "-o", self.result]
        for number, ranks in ((signal.SIGTERM, None), (signal.SIGUSR1, 2)):
            (self.saved / "quern-rank-0").unlink(missing_ok=True)
            process = self.enterContext(
                subprocess.Popen(
                    cli.command(*saving, "--threads=1", ranks=ranks),
                    env=os.environ | cli.ENVIRONMENT,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            self.addCleanup(process.terminate)
            while not (self.saved / "quern-rank-0").exists():
                self.assertIsNone(process.poll())
                time.sleep(0.002)
            if ranks is None:
                process.send_signal(signal.SIGSTOP)
                self.assertRegex(self.output("status", self.saved), "^running")
                self.assertIn("another run is using", self.error(*saving))
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            self.assertIn(f"stopped by {number.name}", process.communicate(timeout=10)[1])
            self.assertEqual(process.returncode, 1)
            self.assertFalse(self.result.exists())
        self.assertIn("resuming", cli.run(*saving).stderr)
        self.assertEqual(self.result.read_text(), self.output(*job[:-1]))
        self.assertRegex(self.output("status", self.saved), "^done")
