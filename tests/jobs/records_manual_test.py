"""Runs the examples of the manual's pages on records and databases."""

from support import manual


class RecordsManual(manual.TestCase):
    def test_records(self):
        self.follow("docs/records.md")

    def test_databases(self):
        self.follow("docs/databases.md")
