"""Random queries give the reference's rows, and the same bytes on every layout.

QUERN_SEEDS=1000:3000 tries those seeds in place of the usual few.
"""

import json
import os
import shlex
from collections import Counter
from datetime import date
from random import Random

from jobs import random_queries, random_tables
from jobs.reference import steps
from jobs.reference.values import Near, OutOfRangeError, as_text
from support import cli

SEEDS = range(*map(int, os.environ.get("QUERN_SEEDS", "0:100").split(":")))
SIZES = [0, 1, 2, 7, 40, 40, 200, 200, 200, 600, 600, 1500]


def agrees(got: object, expected: object) -> bool:
    if isinstance(expected, Near):
        return type(got) in (int, float) and expected.admits(got)
    if isinstance(expected, float):
        return type(got) in (int, float) and float(got) == expected
    if isinstance(expected, date):
        return got == as_text(expected)
    return type(got) is type(expected) and got == expected


class RandomQueries(cli.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.functions = set()
        self.phases = Counter()

    def draw(self, random: Random, shape: str, joins: bool) -> tuple:
        """A query, its two tables and its answer."""
        while True:
            rows = 9000 if shape != "series" and random.random() < 0.02 else random.choice(SIZES)
            left = random_tables.random_table(random, random_tables.TYPES, rows)
            right_rows = random.choice(SIZES) if joins else 0
            right = random_tables.random_table(random, random_tables.RIGHT_TYPES, right_rows)
            of_right = {"w": "float64", "right_s": "text"} if joins else {}
            query = random_queries.Generator(random, left.types | of_right).query(shape)
            if joins:
                query.on = random.choice([["k"], ["k"], ["g", "k"], ["g"], ["id"]])
                query.how = random.choice(["inner", "left", "right", "full"])
                random_tables.limit_matches(random, left, right, query.on, 3000)
                if shape == "plain" and random.random() < 0.5:
                    query.select, query.having, query.order_by = {}, None, []
            try:
                return query, left, right, steps.answer(query, left, right)
            except (OutOfRangeError, OverflowError):
                continue

    def inputs(self, random: Random, table: steps.Table, side: str) -> list[str]:
        """Writes a table as two files. Types are declared if the values may not show them."""
        cut = random.randint(0, len(table.rows))
        words = []
        for i, rows in enumerate([table.rows[:cut], table.rows[cut:]]):
            path = self.file(f"{side}{i}.csv", random_tables.as_csv(list(table.types), rows))
            words.append(f"--join={path}" if side else str(path))
        for name, kind in table.types.items():
            if len(table.rows) < 200 or sum(row[name] is not None for row in table.rows) < 100:
                words.append(f"--{side}type={name}={kind}")
        return words

    def run_on_layouts(self, random: Random, words: list[str], rows: int) -> str:
        def layout(memory: str) -> list[str]:
            split = random.choice([1, 50, 1000] if rows < 10 else [300, 4096, 100_000])
            threads = random.randint(1, 4)
            return [f"--threads={threads}", f"--memory={memory}", f"--split-size={split}"]

        expected = self.output(*words, "--threads=1")
        layouts = [(None, layout("64K")), (None, layout(random.choice(["64K", "1M", "1G"])))]
        if random.random() < 0.06:
            layouts.append((random.randint(2, 4), layout(random.choice(["64K", "1M"]))))
        for ranks, options in layouts:
            result = cli.run(*words, *options, "--stats", ranks=ranks)
            self.assertEqual(result.returncode, 0, f"{ranks} ranks, {options}: {result.stderr}")
            self.assertTrue(result.stdout == expected, f"other bytes on {ranks} ranks, {options}")
            self.phases.update(line[:16].strip() for line in result.stderr.splitlines())
        return expected

    def compare(self, output: str, expected: list[dict]) -> None:
        rows = [json.loads(line) for line in output.split("\n")[:-1]]
        self.assertEqual(len(rows), len(expected))
        for place, (row, wanted) in enumerate(zip(rows, expected, strict=True)):
            self.assertEqual(list(row), list(wanted))
            for name, value in wanted.items():
                if not agrees(row[name], value):
                    self.fail(f"row {place}, {name}: {row[name]!r:.200} is not {value!r:.200}")

    def check(self, shape: str | None) -> None:
        """With no shape, the query is a join followed by any."""
        for seed in SEEDS:
            random = Random(f"{shape} {seed}")
            then = shape or random.choice(["plain", "plain", "groups", "series"])
            query, left, right, expected = self.draw(random, then, joins=shape is None)
            words = ["query", *self.inputs(random, left, ""), *query.options()]
            words += self.inputs(random, right, "right-") if query.on else []
            words += ["--output-format=jsonl", "--quiet", f"--scratch={self.folder}"]
            with self.subTest(shlex.join(words), seed=seed):
                size = len(left.rows) + len(right.rows)
                self.compare(self.run_on_layouts(random, words, size), expected)
            if expected:
                self.functions.update(*map(steps.functions_in, query.select.values()))

    def assert_tried(self, signatures: list[str]) -> None:
        if "QUERN_SEEDS" in os.environ:
            return  # Other seeds may well miss a function.
        tried = {name.replace(" ", "_") for name in self.functions}
        self.assertEqual({signature.split()[1] for signature in signatures} - tried, set())

    def test_filters_and_scalar_expressions(self) -> None:
        self.check("plain")
        self.assert_tried(random_queries.SCALARS)

    def test_aggregates(self) -> None:
        self.check("groups")
        self.assert_tried(random_queries.AGGREGATES)

    def test_series(self) -> None:
        self.check("series")
        self.assert_tried([*random_queries.SERIES, *random_queries.WINDOWS, "int64 rank"])

    def test_joins(self) -> None:
        self.check(None)
        shuffled = self.phases["join"]  # A broadcast has no such phase.
        self.assertGreater(shuffled, len(SEEDS) // 10)
        self.assertLess(shuffled, 2 * len(SEEDS))
