"""A rank that is silent ends the job, a slow one does not, and a job that dies is started again."""

import os
import signal
import subprocess
from pathlib import Path

from cluster import hosts
from support import cli, manual

RESTART = manual.ROOT / "hpc" / "restart.sh"
ENVIRONMENT = {"QUERN_RANK_TIMEOUT": "3", "QUERN_RESTART_WAIT": "0", "QUERN_RESTARTS": "2"}


class Survival(cli.TestCase):
    def setUp(self):
        super().setUp()
        self.text = "".join(f"{n}\n" for n in range(3000))
        self.lines = self.file("lines.txt", self.text)

    def run_job(self, mapper, *options, prefix=()):
        """A mapper's parent is its rank."""
        job = ["stream", self.lines, "--mapper", mapper, "--split-size=200", "--threads=1"]
        return subprocess.run(
            [*prefix, *cli.command(*job, *options, ranks=3)],
            env=os.environ | cli.ENVIRONMENT | ENVIRONMENT,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=cli.SECONDS,
            check=False,
        )

    def once_at(self, line, action):
        return f"""lines=$(cat); echo "$lines"
            if echo "$lines" | grep -qx {line} && mkdir done{line} 2>/dev/null; then {action}; fi"""

    def test_a_silent_rank_is_named(self):
        rank = "tr '\\0' '\\n' </proc/$PPID/environ | sed -n s/^PMIX_RANK=//p >rank"
        result = self.run_job(self.once_at(1500, f"{rank}; echo $PPID >pid; kill -STOP $PPID"))
        silent = Path("/proc", (self.folder / "pid").read_text().strip())
        self.assertEqual(result.returncode, 75, result.stderr)
        name = f"rank {(self.folder / 'rank').read_text().strip()} on {os.uname().nodename}"
        self.assertIn(f"quern: {name} has not answered for 3 s", result.stderr)
        hosts.wait_until(lambda: not silent.exists() or " Z " in (silent / "stat").read_text(), "")

    def test_a_slow_rank_is_waited_for(self):
        result = self.run_job(self.once_at(1500, "sleep 5"))
        self.assertEqual((result.returncode, result.stdout), (0, self.text), result.stderr)

    def test_a_job_is_started_again(self):
        mapper = self.once_at(2000, f"kill -{signal.SIGKILL.value} $PPID")
        result = self.run_job(
            mapper, "--checkpoint=saved", "--checkpoint-every=0", prefix=[RESTART]
        )
        self.assertEqual((result.returncode, result.stdout), (0, self.text), result.stderr)
        self.assertRegex(result.stderr, r"(?s)restart 1 of 2 follows.*resuming, with [1-9]\d%")

    def test_restarts_are_bounded_and_not_for_errors(self):
        result = self.run_job("kill -9 $PPID", "--checkpoint=saved", prefix=[RESTART])
        self.assertIn("has died 3 times", result.stderr)
        self.assertNotEqual(result.returncode, 0)
        result = self.run_job("exit 4", "--checkpoint=other", prefix=[RESTART])
        self.assertEqual((result.returncode, result.stderr.count("restart.sh")), (1, 0))
