"""Runs the examples of the page on SQL."""

from support import manual


class SqlManual(manual.TestCase):
    def test_examples(self):
        self.follow("docs/sql.md")
