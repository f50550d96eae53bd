"""Launches that would go wrong are refused or warned of, and the scripts in hpc work."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support import cli, manual

STEP = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}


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

    def test_one_rank_may_run_quern_again_and_again(self):
        result = self.mpirun(
            "-n", 1, "bash", "-ec", '"$@"; "$@"', "-", cli.QUERN, "query", self.rows
        )
        self.assertEqual((result.returncode, result.stdout), (0, 2 * "n\n1\n2\n"))

    def rankless_commands(self):
        schema = self.file("s.toml", self.output("schema", self.rows))
        table = self.folder / "table"
        return [
            (["schema", self.rows], 'name = "n"'),
            (["--version"], "quern"),
            (["query", "--help"], "--no-mpi"),
            (["help"], "yearly"),
            (["table", "create", table, "--schema", schema], "created"),
            (["table", "info", table], "int64"),
        ]

    def test_commands_that_use_no_ranks_work_in_the_shell_of_a_step(self):
        for pmix in ({}, {"PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.1.0"}):
            shutil.rmtree(self.folder / "table", ignore_errors=True)
            for arguments, expected in self.rankless_commands():
                result = cli.run(*arguments, env=STEP | pmix)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertIn(expected, result.stdout + result.stderr)
        self.assertIn("did you mean", self.error("shema", status=2, env=STEP))

    def test_on_ranks_they_run_once_and_leave_mpi_to_a_job(self):
        script = '"$0" "$@" && "$0" query "$ROWS" -o "$ROWS.jsonl" --quiet'
        for arguments, _ in self.rankless_commands():
            launch = ["-n", 3, "--oversubscribe", "--bind-to", "none", "-x", f"ROWS={self.rows}"]
            result = self.mpirun(*launch, "sh", "-c", script, cli.QUERN, *arguments)
            self.assertEqual(result.returncode, 0, result.stderr)
            if "create" in arguments:
                self.assertEqual(result.stderr.count("created"), 1)
            else:
                self.assertEqual(result.stdout, self.output(*arguments))
        self.assertEqual(self.error("schema", "nothing", ranks=3).count("cannot open"), 1)
        self.assertEqual(self.error("query", "--what", status=2, ranks=3).count("no option"), 1)

    def test_the_refusal_names_switches_that_work(self):
        job, saved = ["query", self.rows], self.file("job.toml", "no_mpi = true\n")
        for env in (STEP, STEP | {"QUERN_NO_MPI": "0"}):
            self.assertIn("--no-mpi or set QUERN_NO_MPI=1", self.error(*job, status=2, env=env))
        for arguments, env in [
            ([*job, "--no-mpi"], {}),
            (["--no-mpi", *job], {}),
            ([*job, "--config", saved], {}),
            (job, {"QUERN_NO_MPI": "1"}),
        ]:
            self.assertEqual(self.output(*arguments, env=STEP | env), "n\n1\n2\n")
        self.assertIn("no option", self.error(*job, "--what", "--no-mpi", status=2, env=STEP))

    def test_without_mpi_each_rank_is_a_job_of_its_own(self):
        for job in (["query", self.rows], ["schema", self.rows]):
            lines = self.output(*job, "--no-mpi", ranks=2).splitlines()
            self.assertCountEqual(lines, 2 * self.output(*job).splitlines())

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
