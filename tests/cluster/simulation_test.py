"""On enough simulated ranks that rows go by way of a grid, jobs give the bytes of one process."""

import shlex
import unittest
from pathlib import Path

from support import cli, manual


class Simulation(manual.TestCase):
    @unittest.skipIf(b"libasan" in Path(cli.QUERN).read_bytes(), "SimGrid cannot load such a build")
    def test_both_jobs(self):
        result = self.shell(
            shlex.join([str(manual.ROOT / "hpc" / "simulate.sh"), "2 45"]),
            QUERN_BUILD=str(Path(cli.QUERN).parent),
            AGGREGATION_MB="1",
            SORT_MB="1",
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"aggregation .* 45 .*\n.*\nsort .* 45 .*\n.*\d% efficient")
