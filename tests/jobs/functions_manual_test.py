"""Runs the examples of the reference of expressions."""

from support import manual


class FunctionsManual(manual.TestCase):
    def test_examples(self):
        self.follow("docs/functions.md")
