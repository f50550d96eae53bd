"""How a job ends when its reader goes, when it is signalled, and when it cannot spill."""

import os
import resource
import signal
import subprocess
from pathlib import Path

from support import cli

ROWS = 200_000


class Endings(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        rows = "".join(f"{i},{i * 7919 % ROWS},some text to fill it\n" for i in range(ROWS))
        self.rows = self.file("rows.csv", "id,n,note\n" + rows)
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.sort = ["query", self.rows, "--order-by=n", "--memory=1M", f"--scratch={self.scratch}"]

    def start(self, command: list[str]) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            command,
            env=os.environ | cli.ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def assert_no_scratch_files(self) -> None:
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_closed_pipe_ends_the_job_quietly_and_early(self) -> None:
        # A job that went on to the end of its input would fail there.
        bad = self.file("bad.csv", "id,n,note\n1,2\n")
        stream = ["query", *[self.rows] * 40, bad, "--threads=2", "--split-size=64K"]
        self.assertIn("bad.csv:2", self.error(*stream, "--select=count(*)"))
        for arguments in (stream, self.sort):
            for ranks in (None, 2):
                with self.subTest(arguments[-1], ranks=ranks):
                    # The pipe is the rank's own, as mpirun aborts when its standard output closes.
                    command = cli.command(*arguments, ranks=ranks)
                    shell = ["bash", "-c", 'set -o pipefail; "$@" | head -n 1', "bash"]
                    at = command.index(cli.QUERN)
                    process = self.start([*command[:at], *shell, *command[at:]])
                    self.assertEqual(
                        process.communicate(timeout=cli.SECONDS), (b"id,n,note\n", b"")
                    )
                    self.assertEqual(process.returncode, 0)
        self.assert_no_scratch_files()

    def test_no_scratch_file_outlives_success_or_failure(self) -> None:
        for ranks in (None, 2):
            stats = cli.run(*self.sort, "--stats", ranks=ranks).stderr
            self.assertRegex(stats, r"\nread +\S+ +\S+ +\S+ \w+ +\S+ \w+ +\S+ MiB ")  # it spilled
            bad = self.file("bad.csv", "id,n,note\n1,2\n")
            self.assertIn("bad.csv:2", self.error(*self.sort, bad, ranks=ranks))
            self.assert_no_scratch_files()

    def test_no_scratch_file_outlives_a_signal(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            process = self.start(cli.command(*self.sort))
            process.stdout.readline()  # Now it waits, in its merge, for the pipe to drain.
            opened = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
            self.assertTrue(any(path.startswith(f"{self.scratch}/") for path in opened), opened)
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)
            self.assert_no_scratch_files()

    def test_a_full_scratch_disk_is_a_clear_error(self) -> None:
        def limit_files() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        output = self.file("out.csv", "earlier")
        message = self.error(*self.sort, "-o", output, preexec_fn=limit_files)
        self.assertIn(f"cannot write a scratch file in {self.scratch}: File too large", message)
        self.assertIn("--scratch", message)
        self.assertEqual(output.read_text(), "earlier")
        self.assert_no_scratch_files()

    def test_a_missing_scratch_folder_is_a_clear_error(self) -> None:
        self.scratch.rmdir()
        for ranks in (None, 2):
            message = self.error(*self.sort, ranks=ranks)
            self.assertEqual(message.count(f"scratch file in {self.scratch}: No such file"), 1)
            self.assertIn("a folder that exists", message)
