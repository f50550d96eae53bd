#!/usr/bin/env python3
"""Runs random queries in quern and in another engine, and prints those whose rows differ.

For DuckDB, run it with a Python that has it, such as the one that bench/install_peers.sh makes.
"""

import argparse
import collections
import csv
import importlib
import random
import sqlite3
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1]))
from jobs.random_sql import COLUMNS, FLOAT, INT, TEXT, Generator, Value, random_tables
from support import cli

Rows = collections.Counter[tuple[float | str | None, ...]]
SQL_TYPES = {INT: "bigint", FLOAT: "double", TEXT: "text"}


@dataclass(frozen=True)
class Difference:
    seed: int
    query: str
    ours: Rows | str  # or the error
    theirs: Rows

    def is_past_a_limit(self) -> bool:
        return isinstance(self.ours, str) and "more than the limit of" in self.ours

    def __str__(self) -> str:
        if isinstance(self.ours, str):
            return f"seed {self.seed}: {self.query}\n{self.ours}"
        only = [
            list((a - b).items())[:5]
            for a, b in ((self.ours, self.theirs), (self.theirs, self.ours))
        ]
        return (
            f"seed {self.seed}: {self.query}\n  only quern: {only[0]}\n  only the other: {only[1]}"
        )


def as_rows(rows: Iterable[Sequence[Any]]) -> Rows:
    """No text of the tables looks like a number, or is empty."""

    def plain(value: Any) -> float | str | None:
        if value in (None, "", "#N/A"):
            return None
        try:
            return float(value)
        except ValueError:
            return str(value)

    return collections.Counter(tuple(map(plain, row)) for row in rows)


def connect(engine: str, tables: dict[str, list[tuple[Value, ...]]]) -> Any:
    connection: Any = (
        sqlite3.connect(":memory:")
        if engine == "sqlite"
        else importlib.import_module("duckdb").connect(config={"threads": 1})
    )
    columns = ", ".join(f"{name} {SQL_TYPES[kind]}" for name, kind in COLUMNS.items())
    for name, rows in tables.items():
        connection.execute(f"create table {name} ({columns})")
        for row in rows:
            connection.execute(f"insert into {name} values (?, ?, ?, ?)", row)
    return connection


def write_tables(tables: dict[str, list[tuple[Value, ...]]], folder: Path) -> list[str]:
    """Returns the options that name them."""
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([list(COLUMNS), *rows])
    types = [f"--type={name}={SQL_TYPES[kind]}" for name, kind in COLUMNS.items()]
    return ["--dialect=default", *types, *(f"--table={name}={name}.csv" for name in tables)]


def run_in_quern(
    queries: list[str], folder: Path, options: list[str], ranks: int | None = None
) -> list[str]:
    """Each query's output, or its error, which starts with "quern:". One process runs many."""
    outputs: list[str] = []
    while len(outputs) < len(queries):
        rest = list(enumerate(queries))[len(outputs) :]
        script = "".join(f"copy ({query}) to 'out{i}.csv';\n" for i, query in rest)
        (folder / "script.sql").write_text(script)
        result = cli.run("sql", "--file=script.sql", "--quiet", *options, cwd=folder, ranks=ranks)
        while (path := folder / f"out{len(outputs)}.csv").exists():
            outputs.append(path.read_text())
            path.unlink()
        if len(outputs) < len(queries):
            outputs.append(f"quern: status {result.returncode}\n{result.stderr}")
    return outputs


def compare(
    engine: str, seed: int, count: int, folder: Path, options: Sequence[str] = ()
) -> tuple[int, list[Difference]]:
    """Returns how many of the queries the other engine could answer, and where quern differs."""
    rng = random.Random(seed)
    tables = random_tables(rng)
    generator = Generator(rng, is_rich=engine == "duckdb")
    connection = connect(engine, tables)
    answers = {}
    for query in (generator.query() for _ in range(count)):
        try:
            answers[query] = as_rows(connection.execute(query).fetchall())
        except Exception:  # Each lacks some kinds of correlation.
            connection = connect(engine, tables)
    outputs = run_in_quern(list(answers), folder, [*write_tables(tables, folder), *options])
    differences = []
    for (query, theirs), output in zip(answers.items(), outputs, strict=True):
        is_error = output.startswith("quern:")
        ours = output if is_error else as_rows(csv.reader(output.splitlines()[1:]))
        if ours != theirs:
            differences.append(Difference(seed, query, ours, theirs))
    return len(answers), differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=("sqlite", "duckdb"))
    parser.add_argument("--queries", type=int, default=1000, help="that both must answer (1000)")
    parser.add_argument("--seed", type=int, default=1, help="of the first 100 queries (1)")
    arguments, options = parser.parse_known_args()
    answered = differing = too_large = 0
    with tempfile.TemporaryDirectory(prefix="quern-sql-") as folder:
        while answered < arguments.queries:
            count, differences = compare(
                arguments.engine, arguments.seed, 100, Path(folder), options
            )
            others = [each for each in differences if not each.is_past_a_limit()]
            for difference in others:
                print(difference, flush=True)
            answered, differing = answered + count, differing + len(others)
            too_large += len(differences) - len(others)
            arguments.seed += 1
    print(f"{differing} of {answered} queries differ, and {too_large} are past a limit")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
