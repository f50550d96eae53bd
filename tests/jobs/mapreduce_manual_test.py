"""The examples of docs/mapreduce.md print what the page shows."""

from support import manual


class MapReduceManual(manual.TestCase):
    def test_examples(self):
        self.follow("docs/mapreduce.md")
