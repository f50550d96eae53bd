"""Runs the examples of the manual's page on stock jobs."""

from support import manual


class StockManual(manual.TestCase):
    def test_the_examples_print_what_they_show(self):
        self.follow("docs/stock-jobs.md")
