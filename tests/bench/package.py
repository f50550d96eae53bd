"""Measures the Python package: against the command, against DuckDB on a table of pyarrow's, and the
memory that a streamed result takes. After tests/run.sh:

    PYTHONPATH=build/python .peers/bin/python tests/bench/package.py
"""

import argparse
import contextlib
import filecmp
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pandas
import pyarrow.csv
from contenders import memory_at_hand

import quern

COMMAND = Path(quern.__file__).parents[2] / "quern"
GROUPINGS = {
    "by symbol": "select symbol, sum(volume), avg(close) from t group by all",
    "by date": "select date, max(high), min(low) from t group by all",
    "by symbol and year": "select symbol, year(date), sum(open), sum(close) from t group by all",
    "10 million groups": "select symbol, close, count(*) from t group by all",
}
STREAM = """import pyarrow, quern
quern.configure(threads=2, memory="256M")
stream = pyarrow.RecordBatchReader.from_stream(quern.read("prices.csv"){})
size = sum(batch.nbytes for batch in stream)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)
print(f"{{size / 1e6:.0f}} MB streamed, by a process of {{peak * 1024 / 1e6:.0f}} MB")"""


def medians(runs: int, *contenders: Callable[[], object]) -> list[float]:
    """They take turns, after one run that is not timed."""

    def seconds(contender: Callable[[], object]) -> float:
        start = time.perf_counter()
        contender()
        return time.perf_counter() - start

    turns = [[seconds(each) for each in contenders] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def yearly(runs: int) -> None:
    script = (
        "import quern; quern.configure(threads=2); quern.stocks.yearly('prices.csv').write('b.csv')"
    )
    words = ["yearly", "prices.csv", "--threads=2", "--quiet", "-o", "a.csv"]
    command, process, call = medians(
        runs,
        partial(subprocess.check_call, [str(COMMAND), *words]),
        partial(subprocess.check_call, [sys.executable, "-c", script]),
        lambda: quern.stocks.yearly(quern.read("prices.csv")).write("c.csv"),
    )
    assert filecmp.cmp("a.csv", "b.csv", shallow=False)
    print(
        f"yearly: the command {command:.3f} s, a script {process / command:.2f} times that, "
        f"a call {call / command:.2f}"
    )


def streams() -> None:
    for steps in (".limit(1)", "", ".order_by('close')"):
        print(f"read(){steps}: ", end="", flush=True)
        subprocess.check_call([sys.executable, "-c", STREAM.format(steps)])


def grouping(runs: int, name: str, table: pyarrow.Table) -> None:
    peer = duckdb.connect(config={"threads": 2})
    peer.register("t", table)
    query = GROUPINGS[name]
    ours, theirs = medians(
        runs, lambda: quern.sql(query, t=table).to_arrow(), lambda: peer.sql(query).to_arrow_table()
    )
    wanted = peer.sql(query + " order by all").df()
    pandas.testing.assert_frame_equal(
        quern.sql(query, t=table).to_pandas().set_axis(wanted.columns, axis=1),
        wanted,
        check_dtype=False,
    )
    print(f"{name}: {ours:.2f} s, DuckDB {theirs:.2f} s: {theirs / ours:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), memory_at_hand():
        subprocess.check_call(
            [
                COMMAND,
                "generate",
                "prices",
                "--symbols=4000",
                "--days=5000",
                "--quiet",
                "-o",
                "prices.csv",
            ]
        )
        streams()
        quern.configure(threads=2)
        yearly(runs)
        table = pyarrow.csv.read_csv("prices.csv")
        for name in GROUPINGS:
            grouping(runs, name, table)


if __name__ == "__main__":
    main()
