"""Rows that are longer than a block or a round, and tables of very many columns."""

import random
from collections import Counter

from support import cli

LAYOUTS = [
    (None, ["--threads=1"]),
    (None, ["--threads=1", "--memory=256K", "--split-size=20K"]),
    (None, ["--threads=3", "--memory=2M", "--split-size=50K"]),
    (3, ["--threads=2", "--memory=256K", "--split-size=20K"]),
]


def text_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


class LongKeys(cli.TestCase):
    def setUp(self):
        """Texts that part at any place or not at all, among short ones."""
        super().setUp()
        draw = random.Random(1)
        stem = "".join(draw.choices("xyz", k=30_000))
        lengths = [1, 12, 13, 31, 32, 33, 254, 255, 256, 257, 1000, 4097, 29_999, 30_000]
        texts = [stem[:length] + end for length in lengths for end in ("", "x", "z", "zx")]
        keys = texts * 4 + [stem] * 40 + [f"y{number}" for number in range(300)]
        draw.shuffle(keys)
        self.rows = [(n, draw.randrange(3), key) for n, key in enumerate(keys)]
        self.path = self.file("rows.csv", text_of([("n", "g", "t"), *self.rows]))

    def assert_query(self, options, expected):
        for ranks, layout in LAYOUTS:
            output = self.output("query", self.path, *options, *layout, ranks=ranks)
            self.assertTrue(output.partition("\n")[2] == text_of(expected), (ranks, layout))

    def test_sort(self):
        self.assert_query(["--order-by=t"], sorted(self.rows, key=lambda row: row[2]))

    def test_sort_descending_with_a_later_key(self):
        by_g = sorted(self.rows, key=lambda row: row[1])
        expected = sorted(by_g, key=lambda row: row[2], reverse=True)
        self.assert_query(["--order-by=t desc, g"], expected)

    def test_long_texts_beside_a_short_key(self):
        self.assert_query(["--order-by=g"], sorted(self.rows, key=lambda row: row[1]))

    def test_grouping(self):
        groups = {}
        for n, _, key in self.rows:
            groups.setdefault(key, []).append(n)
        expected = [(key, len(ns), sum(ns), ns[0], ns[-1]) for key, ns in sorted(groups.items())]
        selection = "--select=count(*), sum(n), first(n), last(n)"
        self.assert_query(["--group-by=t", selection], expected)

    def test_series(self):
        sizes, sums, expected = Counter(key for _, _, key in self.rows), Counter(), []
        for n, _, key in sorted(self.rows, key=lambda row: row[2]):
            expected.append((n, sums[key] or "", sizes[key]))
            sums[key] = n + 1
        options = ["--over=t", "--along=n", "--select=n, lag(n + 1), count(*)"]
        self.assert_query(options, expected)


class WideTables(cli.TestCase):
    def assert_read_back(self, columns, rows, *options):
        def value(row, column):
            return (row * 7 + column) % 100 if column % 5 else f"w{(row + column) % 9}"

        names = [f"c{column}" for column in range(columns)]
        values = ([value(row, column) for column in range(columns)] for row in range(rows))
        text = text_of([names, *values])
        table = self.folder / "table"
        self.output("import", self.file("wide.csv", text), "--into", table, *options)
        self.assertTrue(self.output("query", table, "--memory=64M", "--threads=2") == text)

    def test_more_columns_than_stay_open_in_several_chunks(self):
        self.assert_read_back(300, 17_000)

    def test_by_rows(self):
        self.assert_read_back(250, 600, "--layout=rows")
