"""Runs the examples of the manual's pages on studies."""

from support import manual


class StudiesManual(manual.TestCase):
    def test_daily(self):
        self.follow("docs/studies.md")

    def test_intraday(self):
        self.follow("docs/intraday.md")
