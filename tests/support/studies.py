"""What the tests of the study jobs share: files of rows, and results that must nearly agree."""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import cli

OTHER_LAYOUT = ("--threads=2", "--split-size=700", "--memory=1M")


class TestCase(cli.TestCase):
    def csv(self, name: str, rows: Sequence[dict[str, Any]]) -> Path:
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return self.file(name, text.getvalue())

    def table(self, *job: object) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.output(*job))))[1:]

    def assert_gives(
        self, job: Sequence[object], expected: Sequence[Sequence[Any]], ranks: int | None = None
    ) -> None:
        """Floats may differ in their last digits, but not from one layout to another."""
        printed = self.output(*job, "--threads=1")
        self.assertEqual(self.output(*job, *OTHER_LAYOUT, ranks=ranks), printed)
        rows = list(csv.reader(io.StringIO(printed)))[1:]
        self.assertGreater(len(expected), 0)
        for got, wanted in zip(rows, expected, strict=False):
            for text, value in zip(got, wanted, strict=True):
                if isinstance(value, float) and text:
                    is_near = math.isclose(float(text), value, rel_tol=1e-8, abs_tol=1e-11)
                    self.assertTrue(is_near, f"{got} is not {wanted}")
                else:
                    self.assertEqual(
                        text, "" if value is None else str(value), f"{got} is not {wanted}"
                    )
        self.assertEqual(len(rows), len(expected))
