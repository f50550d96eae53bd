"""Drives the page in Chromium, with page.test.ts. QUERN_SCREENSHOTS names a folder for pictures."""

import os
import subprocess
from pathlib import Path

from support import cli, server

ROOT = Path(__file__).resolve().parents[2]


class Page(server.TestCase):
    def test_in_a_browser(self):
        script = self.folder / "page.test.cjs"
        bundling = ["--bundle", "--platform=node", "--packages=external", "--log-level=error"]
        subprocess.run(
            ["esbuild", ROOT / "tests/web/page.test.ts", *bundling, f"--outfile={script}"],
            check=True,
        )
        given = {
            "LINK": self.server.link.geturl(),
            "WORKSPACE": str(self.folder),
            "QUERN": cli.QUERN,
            "NODE_PATH": str(ROOT / "node_modules"),
        }
        self.assertEqual(
            subprocess.run(["node", script], env=os.environ | given, check=False).returncode, 0
        )
