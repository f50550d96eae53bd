"""Helps the tests of tables."""

import json
from pathlib import Path
from typing import Any

from support import cli


class TestCase(cli.TestCase):
    """A test with a path for a table, `self.table`."""

    def setUp(self) -> None:
        super().setUp()
        self.table = self.folder.resolve() / "table"

    def importing(self, rows: str, *options: object) -> list[object]:
        """The arguments that import this CSV text."""
        path = self.file(f"input-{len(list(self.folder.iterdir()))}.csv", rows)
        return ["import", path, "--into", self.table, *options]

    def load(self, rows: str, *options: object, **how: Any) -> None:
        self.output(*self.importing(rows, *options), **how)

    def rows(self, *options: object, **how: Any) -> str:
        return self.output("query", self.table, *options, **how)

    def upkeep(self, action: str, *options: object, **how: Any) -> str:
        return self.output("table", action, self.table, *options, **how)

    def manifest_file(self) -> Path:
        return max(self.table.glob("_manifest/*.jsonl"), key=lambda path: int(path.stem))

    def manifest(self) -> Any:
        return json.loads(self.manifest_file().read_text(encoding="utf-8").split("\n")[1])

    def listed_files(self) -> set[Path]:
        parts = [part for partition in self.manifest()["partitions"] for part in partition["parts"]]
        files = [f for part in parts for f in (part["file"], part["deletions"], *part["indexes"])]
        return {self.table / file["path"] for file in files if file}

    def leftovers(self) -> set[Path]:
        files = {path for path in self.table.rglob("*") if path.is_file()}
        others = files - self.listed_files()
        return {path for path in others if path.suffix != ".jsonl" and path.name != "latest"}
