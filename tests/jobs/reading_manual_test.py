"""Runs the examples of the pages on reading."""

from support import manual


class ReadingManual(manual.TestCase):
    def test_reading(self):
        self.follow("docs/reading.md")

    def test_parquet(self):
        self.follow("docs/parquet.md")

    def test_schemas(self):
        self.follow("docs/schemas.md")
