"""Runs the examples of the reference of aggregates and series functions."""

from support import manual


class AggregatesManual(manual.TestCase):
    def test_examples(self):
        self.follow("docs/aggregates.md")
