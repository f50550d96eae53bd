"""What tests/minimal_build.sh asks of a quern that has neither MPI nor HDF5."""

import subprocess
from pathlib import Path

from support import cli

TABLE = Path(__file__).resolve().parents[1] / "fixtures" / "table-1" / "keyed"
PRICES = """symbol,date,open,high,low,close,volume
B,2024-01-02,5,6,4,5,10
A,2024-01-02,1,3,1,2,100
A,2024-01-03,2,9,2,4,200
"""


class MinimalBuild(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.prices = self.file("prices.csv", PRICES)

    def test_it_links_neither(self) -> None:
        self.assertNotRegex(subprocess.check_output(["ldd", cli.QUERN], text=True), "libmpi|hdf5")

    def test_yearly(self) -> None:
        rows = self.output("yearly", self.prices, "--threads=2").splitlines()[1:]
        self.assertEqual(rows, ["A,2024,2,3,6,3,100", "B,2024,1,5,5,0,0"])

    def test_query_alone_and_as_the_only_rank(self) -> None:
        job = ["query", self.prices, "--group-by=symbol", "--select=sum(volume) as shares"]
        for ranks in (None, 1):
            self.assertEqual(self.output(*job, ranks=ranks), "symbol,shares\nA,300\nB,10\n")

    def test_hdf5_is_refused_and_nothing_is_written(self) -> None:
        jobs: list[list[object]] = [
            ["query", TABLE],
            ["query", next(TABLE.rglob("*.h5"))],
            ["query", self.prices, "-o", self.folder / "out.h5"],
            ["import", self.prices, "--into", self.folder / "table"],
            ["table", "info", TABLE],
            ["table", "verify", TABLE],
        ]
        for job in jobs:
            self.assertIn("built without HDF5", self.error(*job))
        self.assertEqual(list(self.folder.iterdir()), [self.prices])

    def test_several_ranks_are_refused(self) -> None:
        job = ["query", self.prices, "-o", self.folder / "out.csv"]
        self.assertIn("built without MPI", self.error(*job, ranks=2, status=2))
        for env in ({"SLURM_STEP_NUM_TASKS": "4"}, {"PMI_RANK": "1", "PMI_SIZE": "2"}):
            self.assertIn("built without MPI", self.error(*job, env=env, status=2))
            self.assertEqual(self.output("query", self.prices, "--no-mpi", env=env), PRICES)
        self.assertEqual(list(self.folder.iterdir()), [self.prices])
