"""Random changes to a table, beside the same changes to a list of rows."""

import random
from collections import namedtuple

from support import cli, tables

Row = namedtuple("Row", "symbol day close size")
HEADER = ",".join(Row._fields) + "\n"
TYPES = ["symbol=text", "day=int64", "close=float64", "size=int64"]

# With what orders the partitions.
LEVELS = {
    "value:symbol": lambda row: row.symbol,
    "value:day % 3": lambda row: row.day % 3,
    "value:size": lambda row: (row.size is None, row.size),
    "range:day:0,7,30,100000": lambda row: (row.day >= 7) + (row.day >= 30),
    "list:symbol:C|A,B,D|E": lambda row: {"A": 0, "C": 0, "B": 1}.get(row.symbol, 2),
}
CONDITIONS = {
    "symbol = 'B'": lambda row: row.symbol == "B",
    "symbol in ('A', 'E') and day < 20": lambda row: row.symbol in "AE" and row.day < 20,
    "day = 5": lambda row: row.day == 5,
    "day between 25 and 600": lambda row: 25 <= row.day <= 600,
    "size = 1": lambda row: row.size == 1,
    "size is null": lambda row: row.size is None,
    "close > 99 or day = 3": lambda row: (row.close or 0) > 99 or row.day == 3,
    "close <= 1.5": lambda row: row.close is not None and row.close <= 1.5,
    "not (day > 9) and size != 2": lambda row: row.day <= 9 and row.size not in (2, None),
}


def text_of(rows, header=HEADER):
    def shown(value):
        return "" if value is None else str(value).removesuffix(".0")

    return header + "".join(",".join(map(shown, row)) + "\n" for row in rows)


class Model:
    def __init__(self, chance):
        self.levels = chance.sample(sorted(LEVELS), chance.choice([0, 1, 1, 2, 3]))
        self.order = chance.choice([[], ["symbol", "day"], ["symbol", "day"], ["day", "symbol"]])
        self.has_key = bool(self.order) and chance.random() < 0.6
        self.order = self.order if self.has_key else self.order[: chance.randint(1, 2)]
        self.layout = chance.choice(["columns", "rows"])
        self.entries = []  # (row, writer), as imported

    def options(self):
        order = ["--key" if self.has_key else "--sort-by", ",".join(self.order)]
        levels = [f"--partition={level}" for level in self.levels]
        return [*levels, *(order if self.order else []), "--layout", self.layout]

    def partition(self, row):
        return tuple(LEVELS[level](row) for level in self.levels)

    def key(self, row):
        return tuple(getattr(row, name) for name in self.order)

    def rows(self):
        rows = [row for row, _ in self.entries]
        return sorted(rows, key=lambda row: (self.partition(row), self.key(row)))

    def load(self, rows, mode, writer):
        """Returns whether the table takes them."""
        written, keys = set(map(self.partition, rows)), set(map(self.key, rows))
        kept = []
        for row, owner in self.entries:
            is_own = owner == writer and self.partition(row) in written
            if is_own and mode == "safe":
                return False
            if not (is_own if mode == "replace" else mode == "upsert" and self.key(row) in keys):
                kept.append((row, owner))
        kept += [(row, writer) for row in rows]
        if self.has_key and len({self.key(row) for row, _ in kept}) < len(kept):
            return False
        self.entries = kept
        return True

    def remove(self, holds, by_partition):
        going = {self.partition(row) for row, _ in self.entries if holds(row)}
        kept = [entry for entry in self.entries if not holds(entry[0])]
        if by_partition and any(self.partition(row) in going for row, _ in kept):
            return False
        self.entries = kept
        return True


class RandomChanges(tables.TestCase):
    def layout(self):
        options = ["--threads", self.chance.randint(1, 3)]
        options += self.chance.choice([[], [], ["--memory", "2M"], ["--split-size", "4K"]])
        return options, {"ranks": 3 if self.chance.random() < 0.03 else None}

    def change(self, arguments, succeeds):
        options, how = self.layout()
        result = cli.run(*arguments, *options, **how)
        self.assertEqual(result.returncode, 0 if succeeds else 1, (arguments, result.stderr))

    def random_rows(self, model):
        chance = self.chance
        days = chance.choice([3, 40, 40, 1500, 9000 if model.layout == "columns" else 300])
        first = chance.choice([0, 0, 20, 1000])
        rows = [
            Row(symbol, day, chance.randint(1, 10_000) / 100, chance.choice([None, 1, 2, 300]))
            for symbol in chance.sample("ABCDE", chance.randint(1, 5))
            for day in range(first, first + days)
        ]
        rows = [row._replace(close=None) if chance.random() < 0.05 else row for row in rows]
        chance.shuffle(rows)
        return rows + (rows[:1] if chance.random() < 0.1 else [])

    def step(self, model):
        chance = self.chance
        action = chance.choice(["import"] * 5 + ["delete", "delete", "drop", "index", "compact"])
        if action == "import":
            mode = chance.choice(["safe", "append", "replace"] + ["upsert"] * 3 * model.has_key)
            rows, writer = self.random_rows(model), chance.choice(["main", "main", "other"])
            arguments = self.importing(text_of(rows), "--mode", mode, "--writer", writer)
            self.change(arguments, model.load(rows, mode, writer))
            return
        options, succeeds = [], True
        if action == "index":
            on, other = chance.sample(Row._fields, 2)
            options = ["--on", on, *chance.choice([[], ["--with", other]])]
        elif action != "compact":
            options = ["--where", chance.choice(sorted(CONDITIONS))]
            succeeds = model.remove(CONDITIONS[options[1]], action == "drop")
        self.change(["table", action, self.table, *options], succeeds)

    def expect(self, query, expected):
        options, how = self.layout()
        got = self.rows(*query, *options, **how)
        self.assertTrue(got == expected, (query, options, how, got[:200], expected[:200]))

    def compare(self, model):
        rows = model.rows()
        self.expect([], text_of(rows))
        condition = self.chance.choice(sorted(CONDITIONS))
        self.expect(["--where", condition], text_of(filter(CONDITIONS[condition], rows)))
        by_symbol = {}
        for row in rows:
            by_symbol.setdefault(row.symbol, []).append(row)
        totals, lags = [], []
        for symbol, own in sorted(by_symbol.items()):
            totals.append((symbol, len(own), sum(row.day for row in own)))
            own.sort(key=lambda row: row.day)
            before = [None] + [row.close for row in own[:-1]]
            lags += [(symbol, row.day, close) for row, close in zip(own, before, strict=True)]
        self.expect(
            ["--group-by", "symbol", "--select", "count(*) as n, sum(day) as days"],
            text_of(totals, "symbol,n,days\n"),
        )
        self.expect(
            ["--over", "symbol", "--along", "day", "--select", "symbol, day, lag(close) as lag"],
            text_of(lags, "symbol,day,lag\n"),
        )

    def test_the_table_holds_what_the_model_does(self):
        for seed in range(14):
            self.chance = random.Random(seed)
            self.table = self.folder / f"table-{seed}"
            model = Model(self.chance)
            with self.subTest(seed=seed, options=model.options()):
                self.load(HEADER, *model.options(), *(f"--type={pair}" for pair in TYPES))
                for _ in range(10):
                    self.step(model)
                    self.compare(model)
                self.upkeep("verify")
