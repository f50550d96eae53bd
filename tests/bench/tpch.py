#!/usr/bin/env python3
"""Runs the 22 queries of TPC-H on CSV or Parquet files, in quern and in DuckDB.

The data and the queries come from DuckDB 1.1, which has their generator built in. quern must give
DuckDB's answers, and the same bytes on 2 threads, on 3 ranks and in 256 MB.
"""

import argparse
import csv
import filecmp
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

from contenders import Tools, measure, versions

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "quern"
TABLES = ("lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region")

GENERATE = """
import duckdb, sys
connection = duckdb.connect()
connection.execute(f"call dbgen(sf={sys.argv[1]})")
for table in sys.argv[2:]:
    connection.execute(f"copy {table} to '{table}.csv'")
    connection.execute(f"copy {table} to '{table}.parquet'")
for number, text in connection.execute("from tpch_queries()").fetchall():
    open(f"q{number}.sql", "w").write(text)
"""

ASK_DUCKDB = """
import duckdb, sys
threads, query, output, kind, *tables = sys.argv[1:]
connection = duckdb.connect(config={"threads": threads})
text = open(query).read().strip().rstrip(";")
files = ", ".join(f"{name} as not materialized (from '{name}.{kind}')" for name in tables)
connection.execute("set enable_progress_bar = false")
connection.execute(f"copy (with {files} from ({text})) to '{output}'")
"""


def generate(scale: float) -> None:
    """Into the current folder, unless it is there."""
    if Path("q22.sql").exists() and Path("region.parquet").exists():
        return
    generator = CACHE / "tpch-generator"
    if not generator.exists():
        channel = ["--override-channels", "--channel", "conda-forge"]
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(generator), *channel]
        subprocess.run([*create, "python-duckdb=1.1"], check=True)
    subprocess.run([generator / "bin/python", "-c", GENERATE, str(scale), *TABLES], check=True)


def quern_command(number: int, kind: str, output: str, tools: Tools, *more: str) -> list[str]:
    """By RFC 4180, since the spaces at the ends of a comment are part of the answers."""
    tables = ["--dialect=default", *(f"--table={table}={table}.{kind}" for table in TABLES)]
    return [
        str(tools.quern),
        "sql",
        f"--file=q{number}.sql",
        *tables,
        "--quiet",
        "-o",
        output,
        *more,
    ]


def is_same_value(ours: str, theirs: str) -> bool:
    """DuckDB's sums of floats depend on the order of the rows."""
    try:
        return ours == theirs or math.isclose(float(ours), float(theirs), rel_tol=1e-9)
    except ValueError:
        return False


def check_answer(number: int, kind: str, tools: Tools) -> None:
    ours, theirs = (
        list(csv.reader(Path(name).read_text().splitlines()))[1:]
        for name in ("quern.csv", "duckdb.csv")
    )
    if len(ours) != len(theirs):
        sys.exit(f"query {number}: quern gives {len(ours)} rows, and DuckDB {len(theirs)}")
    for own, other in zip(ours, theirs, strict=True):
        if len(own) != len(other) or not all(map(is_same_value, own, other)):
            sys.exit(f"query {number}: quern gives {own}, and DuckDB {other}")
    ranks = ["mpirun", "-n", "3", "--oversubscribe", "--bind-to", "none"]
    for command in (
        [*ranks, *quern_command(number, kind, "again.csv", tools, "--threads=1")],
        quern_command(
            number, kind, "again.csv", tools, f"--threads={tools.threads}", "--memory=256M"
        ),
    ):
        measure(command, tools)
        if not filecmp.cmp("quern.csv", "again.csv", shallow=False):
            sys.exit(f"query {number}: other bytes come from {' '.join(command)}")


def run_query(number: int, kind: str, runs: int, tools: Tools) -> float:
    """Prints its line, and returns how many times as fast as DuckDB quern is."""
    asking = [str(tools.threads), f"q{number}.sql", "duckdb.csv", kind, *TABLES]
    commands = (
        quern_command(number, kind, "quern.csv", tools, f"--threads={tools.threads}"),
        [str(tools.python), "-c", ASK_DUCKDB, *asking],
    )
    turns = [[measure(command, tools) for command in commands] for _ in range(runs)]
    check_answer(number, kind, tools)
    seconds = [statistics.median(turn[i].seconds for turn in turns) for i in range(2)]
    peaks = [max(turn[i].peak_bytes for turn in turns) / 1e6 for i in range(2)]
    cells = (f"{time:7.2f} ({peak:5.0f})" for time, peak in zip(seconds, peaks, strict=True))
    print(f"{number:5} {' '.join(cells)} {seconds[1] / seconds[0]:6.1f}x", flush=True)
    return seconds[1] / seconds[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("queries", nargs="*", type=int, metavar="NUMBER", help="(all)")
    add("--format", choices=["csv", "parquet"], default="csv", help="(csv)")
    add("--quern", type=Path, default=HERE.parents[1] / "build" / "quern", help="(build/quern)")
    add("--python", type=Path, help="a Python with duckdb (install_peers.sh makes one)")
    add("--threads", type=int, default=2, help="threads, and CPUs to run on (2)")
    add("--runs", type=int, default=3, help="timed runs of each (3)")
    add("--scale", type=float, default=1, help="the scale factor (1)")
    add("--folder", type=Path, help="where the data is kept (in the user's cache)")
    arguments = parser.parse_args()
    python = arguments.python or subprocess.check_output([HERE / "install_peers.sh"], text=True)
    tools = Tools(arguments.quern.resolve(), Path(str(python).strip()), arguments.threads)
    folder = arguments.folder or CACHE / f"tpch-{arguments.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    generate(arguments.scale)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: tools.threads])
    print(f"{versions(tools)}; {tools.threads} threads; seconds (peak MB)")
    print(f"query {'quern':>15} {'duckdb':>15}")
    ratios = [
        run_query(number, arguments.format, arguments.runs, tools)
        for number in arguments.queries or range(1, 23)
    ]
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


if __name__ == "__main__":
    main()
