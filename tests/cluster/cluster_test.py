"""Jobs under a real Slurm and across hosts give what one thread gives. Needs root."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from cluster import hosts
from support import cli, manual

HPC = manual.ROOT / "hpc"


class Cluster(manual.TestCase):
    def setUp(self):
        if reason := hosts.why_not():
            self.skipTest(reason)
        super().setUp()
        self.stack = self.enterContext(contextlib.ExitStack())
        path = os.pathsep.join([str(Path(cli.QUERN).parent), os.environ["PATH"], "/usr/sbin"])
        self.env = os.environ | cli.ENVIRONMENT | {"PATH": path, "ASAN_OPTIONS": "detect_leaks=0"}
        self.prices = self.folder / "prices.csv"
        self.output("generate", "prices", "--symbols=60", "--days=1500", "-o", self.prices)
        self.result = self.folder / "result.csv"

    def assert_result_of(self, *arguments):
        expected = self.output(*arguments, "--threads=1")
        self.assertTrue(self.result.read_text() == expected, arguments)
        self.result.unlink()

    def test_slurm(self):
        slurm = hosts.Slurm(self.folder, self.stack, self.env | {"QUERN_RANKS_PER_NODE": "2"})
        job = ["yearly", self.prices, "-o", self.result, "--stats"]
        for script, layout in (
            ("one-node", "1 rank, 2 threads and a memory limit of 500.0 MiB"),
            ("many-nodes", "2 ranks, 1 thread and a memory limit of 250.0 MiB"),
        ):
            log = slurm.finish(slurm.submit("--mem=1000", HPC / f"{script}.sbatch", *job))
            self.assertIn(layout, log)
            self.assertNotIn("warning", log)
            self.assert_result_of("yearly", self.prices)

        copies = slurm.run("srun", "-n", 2, "quern", *job)
        self.assertEqual(copies.returncode, 2)
        self.assertIn("srun --mpi=pmix", copies.stderr)
        self.assertFalse(self.result.exists())

        commands = 'quern schema "$2" && quern "$@" --no-mpi && quern "$@" --no-mpi'
        shell = ["sh", "-c", f'[ "$SLURM_PROCID" != 0 ] || {{ {commands}; }}', "-", *job]
        for mpi in ("none", "pmix"):
            self.assertIn('name = "close"', slurm.call("srun", f"--mpi={mpi}", "-n", 2, *shell))
            self.assert_result_of("yearly", self.prices)
        slurm.call("srun", "--mpi=pmix", "-n", 1, "sh", "-c", 'quern "$@" && quern "$@"', "-", *job)
        self.assert_result_of("yearly", self.prices)

        long_job = ["yearly", *[self.prices] * 150, "--duplicates=keep", "--split-size=8K"]
        script = ["--ntasks=2", HPC / "requeue.sbatch"]
        number = slurm.submit(*script, *long_job, "--checkpoint-every=0", "-o", self.result)
        hosts.wait_until((self.folder / f"checkpoint-{number}/quern-state").exists, "no save")
        slurm.call("scancel", "--batch", "--signal=USR1", number)
        log = slurm.finish(number)
        self.assertIn("stopped by SIGUSR1", log)
        self.assertIn("resuming, with", log)
        self.assert_result_of(*long_job)

    def test_three_hosts(self):
        three = hosts.Hosts(self.folder, self.stack)

        def start(*arguments):
            command = [*three.mpirun(), cli.QUERN, *map(str, arguments), "--threads=2"]
            return self.enterContext(subprocess.Popen(command, env=self.env))

        for job in ("yearly", "changes"):
            self.assertEqual(start(job, self.prices, "-o", self.result).wait(hosts.SECONDS), 0)
            self.assert_result_of(job, self.prices)

        saved, arrangement = (
            self.folder / "saved",
            ["--partition=value:year(date)", "--key=symbol,date"],
        )
        importing = ["import", self.prices, *arrangement, "--into"]
        process = start(*importing, self.folder / "three", "--checkpoint", saved)
        self.assertEqual(process.wait(hosts.SECONDS), 0)
        self.assertRegex(self.output("status", saved), r"1  host2 .*\n +2  host3 ")
        self.output(*importing, self.folder / "one", "--threads=1")
        self.output("query", self.folder / "three", "-o", self.result)
        self.assert_result_of("query", self.folder / "one")

        shutil.rmtree(saved)
        long_job = [
            "yearly",
            *[self.prices] * 150,
            "--duplicates=keep",
            "--split-size=8K",
            "--checkpoint",
            saved,
        ]
        process = start(*long_job, "--checkpoint-every=0", "-o", self.result)
        hosts.wait_until((saved / "quern-state").exists, "no save")
        pids = three.hosts[2].pids()
        (rank,) = (pid for pid in pids if Path(f"/proc/{pid}/comm").read_text() == "quern\n")
        os.kill(rank, signal.SIGKILL)
        deadline = time.monotonic() + 10
        self.assertNotEqual(process.wait(10), 0)
        hosts.wait_until(lambda: not any(host.pids() for host in three.hosts), "ranks live on")
        self.assertLess(time.monotonic(), deadline)
        self.assertFalse(self.result.exists())
        self.output(*long_job, "-o", self.result)
        self.assert_result_of(*long_job[:-2])
