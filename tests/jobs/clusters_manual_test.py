"""The examples of docs/clusters.md print what the page shows."""

from support import manual


class ClustersManual(manual.TestCase):
    def test_examples(self):
        self.follow("docs/clusters.md")
