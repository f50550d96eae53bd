"""Follows a page of the manual as a reader would.

A fenced block whose first line ends in `file=NAME` is saved under that name. In a `console` block,
each `$ ` line is run by bash, and must print the lines below it, if there are any.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import cli

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class TestCase(cli.TestCase):
    def shell(self, command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        folders = [str(Path(program).parent) for program in (cli.QUERN, sys.executable)]
        path = os.pathsep.join([*folders, os.environ["PATH"]])
        if "mpirun" in command:  # Open MPI leaks by itself.
            variables["ASAN_OPTIONS"] = "detect_leaks=0"
        return subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=os.environ | cli.ENVIRONMENT | {"PATH": path} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=5 * cli.SECONDS,
            check=False,
        )

    def follow(self, page: str, **variables: str) -> None:
        """A command that fails must print its lines on standard error."""
        checked = 0
        for info, body in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
            if "file=" in info:
                self.file(info.split("file=")[1], body)
            for command, expected in COMMAND.findall(body) if info == "console" else []:
                result = self.shell(command, **variables)
                printed = result.stdout if result.returncode == 0 else result.stderr
                if expected:
                    self.assertEqual(printed, expected, command)
                    checked += 1
                else:
                    self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}{printed}")
        self.assertGreater(checked, 0, f"{page} shows no output")
