"""Runs the examples of the manual's pages on tables and HDF5, those in Python too."""

from support import manual


class TablesManual(manual.TestCase):
    def test_the_guide(self):
        self.follow("docs/tables.md")

    def test_the_format(self):
        self.follow("docs/table-format.md")

    def test_plain_files(self):
        self.follow("docs/hdf5.md")
