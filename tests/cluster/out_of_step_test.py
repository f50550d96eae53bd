"""A rank that leaves early, or makes other calls than its peers, ends the job on all ranks."""

import os
import subprocess
from pathlib import Path

from support import cli

ASTRAY = Path(cli.QUERN).parent / "tests" / "astray"
RANKS = 3


class OutOfStep(cli.TestCase):
    def start(self, way, rank):
        """Every rank's exit status, and the job's output and messages."""
        rows = self.file("rows.csv", "n\n1\n2\n4\n")
        # The shell keeps mpirun from killing the other ranks, so each has to end by itself.
        script = '"$@"; echo $? > "$0/status$OMPI_COMM_WORLD_RANK"'
        launcher = cli.command(ranks=RANKS)[:-1]
        result = subprocess.run(
            [*launcher, "sh", "-c", script, self.folder, ASTRAY, way, str(rank), rows],
            env=os.environ | cli.ENVIRONMENT,
            capture_output=True,
            text=True,
            check=True,
        )
        statuses = [int((self.folder / f"status{each}").read_text()) for each in range(RANKS)]
        return statuses, result.stdout, result.stderr

    def assert_fails(self, way, rank, message, output=""):
        statuses, printed, messages = self.start(way, rank)
        self.assertEqual((statuses, printed), ([1] * RANKS, output), messages)
        self.assertRegex(messages, message)
        return messages

    def test_ranks_in_step_end_in_silence(self):
        for way in ("none", "own context"):
            self.assertEqual(self.start(way, 0), ([0] * RANKS, "total\n7\n", ""))

    def test_a_rank_returns_early(self):
        for rank in (0, 2):
            messages = self.assert_fails("return", rank, f"rank {rank} has left the job")
            self.assertEqual(messages.count("quern:"), 1)

    def test_catching_the_error_does_not_make_it_a_success(self):
        self.assert_fails("ignore and return", 1, "rank 1 has left the job")

    def test_a_rank_drops_its_context(self):
        statuses, printed, messages = self.start("own context, return", 0)
        self.assertEqual((statuses[1:], printed), ([1, 1], ""))
        self.assertRegex(messages, "quern: .* rank 0 has left the job")
        self.assertRegex(messages, "caught: .* rank 0 has left the job")

    def test_a_rank_collects_while_the_others_write(self):
        self.assert_fails("collect", 1, "out of step|have different")

    def test_a_rank_runs_one_job_more(self):
        self.assert_fails("more", 2, "rank 0 has left the job, but rank 2", output="total\n7\n")

    def test_an_error_between_jobs_stays_the_cause(self):
        self.assertNotIn("out of step", self.assert_fails("throw", 1, "this rank gives up"))

    def test_calls_of_one_shape_do_not_mix(self):
        self.assert_fails("cluster sum", 1, "rank 0 adds up a number, but rank 1 compares")

    def test_digests_must_agree(self):
        self.assert_fails("cluster digest", 2, "rank 2 and rank 0 have different plans")

    def test_a_second_thread_gets_no_ranks(self):
        self.assert_fails("thread", 0, "only the thread that started MPI")
