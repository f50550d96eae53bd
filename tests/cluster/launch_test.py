"""Launches that would go wrong are refused or warned of, and the scripts in hpc work."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support import cli, manual


class Launch(manual.TestCase):
    def setUp(self):
        super().setUp()
        self.rows = self.file("a/rows.csv", "n\n1\n2\n")

    def mpirun(self, *words):
        return subprocess.run(
            [os.environ.get("MPIEXEC", "mpirun"), "--timeout", str(cli.SECONDS), *map(str, words)],
            env=os.environ | cli.ENVIRONMENT | {"ASAN_OPTIONS": "detect_leaks=0"},
            capture_output=True,
            text=True,
            check=False,
        )

    def in_two_folders(self, *arguments, second=cli.QUERN):
        ranks = [
            ["-n", 1, "--wdir", self.folder / name, program, *arguments]
            for name, program in (("a", cli.QUERN), ("b", second))
        ]
        return self.mpirun("--oversubscribe", "--bind-to", "none", *ranks[0], ":", *ranks[1])

    def test_ranks_must_see_the_same_files(self):
        self.file("b/rows.csv", "n\n1\n2\n")
        self.assertEqual(self.in_two_folders("query", "rows.csv").stdout, "n\n1\n2\n")
        for other in ("n\n1\n3\n", "n\n1\n2\n3\n", None):
            path = self.file("b/rows.csv", other or "")
            if other is None:
                path.unlink()
            result = self.in_two_folders("query", "rows.csv")
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn("the ranks see different files at rows.csv", result.stderr)

    def test_ranks_must_share_settings_and_checkpoint(self):
        for name, kind in (("a", "int64"), ("b", "text")):
            self.file(f"{name}/s.toml", f'[[column]]\nname = "n"\ntype = "{kind}"\n')
        result = self.in_two_folders("query", self.rows, "--schema=s.toml")
        self.assertIn("different options or files of settings", result.stderr)
        result = self.in_two_folders("query", self.rows, "--select=sum(n)", "--checkpoint=saved")
        self.assertIn("does not see the folder saved", result.stderr)

    def test_ranks_must_run_one_version(self):
        version = self.output("--version").split()[1].encode()
        other = b"9" + version[1:]
        program = self.file(
            "b/quern", Path(cli.QUERN).read_bytes().replace(version + b"\0", other + b"\0")
        )
        program.chmod(0o755)
        result = self.in_two_folders("query", self.rows, second=program)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"runs quern {other.decode()}, but rank 0 runs", result.stderr)

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it needs two CPUs")
    def test_binding(self):
        def warning(binding, *options):
            job = [cli.QUERN, "query", self.rows, *options]
            return self.mpirun("-n", 1, "--bind-to", binding, *job).stderr

        self.assertRegex(warning("hwthread"), r"bound to 1 of the job's .* idle; .*--bind-to none")
        self.assertIn("runs 2 threads, but is bound to 1", warning("hwthread", "--threads=2"))
        self.assertNotIn("warning", warning("none"))

    def test_defaults_follow_slurm(self):
        step = {"SLURM_STEP_NUM_TASKS": "1", "SLURM_CPUS_ON_NODE": "8", "SLURM_CPUS_PER_TASK": "1"}
        result = cli.run("query", self.rows, "--stats", env=step | {"SLURM_MEM_PER_CPU": "10"})
        self.assertIn("1 thread and a memory limit of 40.0 MiB", result.stderr)

    def test_scaling_script(self):
        self.output("generate", "prices", "--symbols=20", "--days=900", "-o", self.folder / "p.csv")
        result = self.shell(
            f'{manual.ROOT}/hpc/scaling.sh "1 3" changes p.csv --threads 1',
            LAUNCHER="mpirun --oversubscribe --bind-to none -x ASAN_OPTIONS=detect_leaks=0 -n",
        )
        _, one, three = (line.split() for line in result.stdout.splitlines())
        self.assertEqual([one[0], *one[2:5]], ["1", "1.00", "0.00", "0"])
        self.assertGreater(float(three[3]) * int(three[4]) * int(three[5]), 0)

    def test_nightly_import_may_run_twice(self):
        job = shutil.copy(manual.ROOT / "hpc/nightly-import.toml", self.folder / "a")
        day = "symbol,date,close\nKO,2024-05-06,62.35\n"
        self.file("a/incoming/monday.csv", day)
        for _ in range(2):
            result = self.shell(f"{manual.ROOT}/hpc/nightly-import.sh {job}")
            self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual(self.output("query", self.folder / "a/db/prices"), day)
