"""Runs the `quern` command for the tests in *_test.py, which say `from support import cli`.

To run the tests of jobs/NAME_test.py: ctest --test-dir build -R jobs/NAME --output-on-failure
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

QUERN = os.environ.get("QUERN", str(Path(__file__).resolve().parents[2] / "build" / "quern"))

# Tests run more ranks and threads than a small machine has cores, so whatever waits must yield.
ENVIRONMENT = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}
SECONDS = 120


def command(*arguments: object, ranks: int | None = None) -> list[str]:
    """The command line: plain, or under mpirun if `ranks` is given."""
    launcher = []
    if ranks is not None:
        launcher = [os.environ.get("MPIEXEC", "mpirun"), "-n", str(ranks), "--oversubscribe"]
        launcher += ["--bind-to", "none", "--quiet", "--timeout", str(SECONDS)]
        # Open MPI leaks by itself, and some tests preload a library.
        launcher += ["-x", "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"]
    return [*launcher, QUERN, *map(str, arguments)]


def run(
    *arguments: object,
    ranks: int | None = None,
    env: dict[str, str] | None = None,
    **options: Any,
) -> subprocess.CompletedProcess[str]:
    """Runs quern, whatever its exit status. `options`, such as cwd, go to subprocess.run."""
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": SECONDS + 10}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    return subprocess.run(
        command(*arguments, ranks=ranks),
        env=os.environ | ENVIRONMENT | (env or {}),
        encoding="utf-8",
        check=False,
        **(defaults | options),
    )


class TestCase(unittest.TestCase):
    """A test with a temporary folder of its own, `self.folder`."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="quern-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, name: str, content: str | bytes) -> Path:
        """Writes a file in the folder."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def output(self, *arguments: object, **options: Any) -> str:
        """Runs quern, which must succeed, and returns its standard output."""
        result = run(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def error(self, *arguments: object, status: int = 1, **options: Any) -> str:
        """Runs quern, which must exit with `status`, and returns its standard error."""
        result = run(*arguments, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr
