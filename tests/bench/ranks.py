#!/usr/bin/env python3
"""Measures quern on two ranks of one core each: against one rank, with a slow rank, with unequal
files and crowded keys, after a kill, and against Spark and Dask.

A time is the job's own, from its summary, and so leaves out MPI's start. Results must be equal.
"""

import argparse
import contextlib
import filecmp
import itertools
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from contenders import memory_at_hand

HERE = Path(__file__).resolve().parent
CPUS = sorted(os.sched_getaffinity(0))[:2]
JOBS = {
    "yearly": "yearly prices.csv",
    "changes": "changes prices.csv",
    "join": """query prices.csv --join more.csv --on symbol,date --group-by symbol
        --select 'count(*) as days, mean(close * right_volume) as value'""",
    "joined": "query prices.csv --join more.csv --on symbol,date",
    "groups": "query prices.csv --group-by symbol,close --select 'count(*), sum(volume)'",
}
SORT = "query prices.csv --select symbol,date,close --order-by close,symbol,date"
# The peer's columns, in quern's rows.
SAME_ROWS = """import sys, polars, polars.testing
ours, theirs = polars.read_parquet(sys.argv[1]), polars.read_parquet(sys.argv[2] + "/*.parquet")
ours = ours.select(theirs.columns).cast(dict(theirs.schema))
polars.testing.assert_frame_equal(ours, theirs, rel_tol=1e-9)"""


@dataclass(frozen=True)
class Bench:
    build: Path
    runs: int
    python: Path | None

    def command(self, job: str, ranks: int, output: str, cpu: int = 0) -> list[str]:
        words = [str(self.build / "quern"), *shlex.split(job), "--threads=1", "-o", output]
        return on_ranks(words, ranks, cpu)

    def seconds(self, job: str, ranks: int, output: str = "result.csv", cpu: int = 0) -> float:
        Path(output).unlink(missing_ok=True)
        command = self.command(job, ranks, output, cpu)
        log = subprocess.check_output(command, stderr=subprocess.STDOUT)
        return float(re.findall(rb" in ([\d.]+) s\n", log)[-1])

    def medians(self, *contenders: Callable[[], float]) -> list[float]:
        """They take turns, so that a change in the load falls on them all."""
        turns = [[contender() for contender in contenders] for _ in range(self.runs)]
        return [statistics.median(times) for times in zip(*turns, strict=True)]

    def make(self, job: str, output: str) -> None:
        if not Path(output).exists():
            subprocess.run(
                [self.build / "quern", *shlex.split(job), "--quiet", "-o", output], check=True
            )


def on_ranks(words: list[str], ranks: int, cpu: int = 0) -> list[str]:
    """Rank N has CPU N, and a lone process has `cpu`."""
    pin = f'cpus=({CPUS[0]} {CPUS[1]}); exec taskset -c "${{cpus[${{PMIX_RANK:-{cpu}}}]}}" "$@"'
    launcher = ["mpirun", "-n", str(ranks), "--bind-to", "none"] if ranks > 1 else []
    return [*launcher, "bash", "-c", pin, "-", *words]


def expect_equal(one: str, other: str) -> None:
    if not filecmp.cmp(one, other, shallow=False):
        sys.exit(f"ranks.py: {one} and {other} differ")


@contextlib.contextmanager
def second_cpu_at_a_third() -> Iterator[None]:
    loop = ["taskset", "-c", str(CPUS[1]), "sh", "-c", "while :; do :; done"]
    with subprocess.Popen(loop) as one, subprocess.Popen(loop) as other:
        try:
            yield
        finally:
            one.kill()
            other.kill()


def two_ranks(bench: Bench) -> None:
    def slowed(job: str) -> float:
        with second_cpu_at_a_third():
            return bench.seconds(job, 2, "slowed.csv")

    def twice_at_once(job: str) -> float:
        with ThreadPoolExecutor() as pool:
            return max(pool.map(lambda cpu: bench.seconds(job, 1, f"{cpu}.csv", cpu), (0, 1)))

    for name, job in JOBS.items():
        one, two, twice, slow = bench.medians(
            partial(bench.seconds, job, 1, "one.csv"),
            partial(bench.seconds, job, 2),
            partial(twice_at_once, job),
            partial(slowed, job),
        )
        expect_equal("one.csv", "result.csv")
        expect_equal("one.csv", "slowed.csv")
        # The ranks then have 4/3 of a core in place of 2.
        print(
            f"{name:8} 1 rank {one:.2f} s; 2 ranks {two:.2f} s, {one / two:.2f} times as fast; "
            f"the cores give {2 * one / twice:.2f}; "
            f"one at a third {slow:.2f} s, {slow / (1.5 * two):.2f} times the ideal"
        )


def unequal_files(bench: Bench) -> None:
    Path("unequal").mkdir()
    for file in range(16):
        prices = f"generate prices --days 2500 --symbols {20 if file % 2 else 600} --seed {file}"
        bench.make(prices, f"unequal/{file:02}.csv.gz")
    job = "yearly unequal --duplicates keep"
    one, two = bench.medians(
        lambda: bench.seconds(job, 1, "one.csv"), lambda: bench.seconds(job, 2)
    )
    expect_equal("one.csv", "result.csv")
    print(
        f"unequal  1 rank {one:.2f} s; 2 ranks {two:.2f} s, {two / (one / 2):.2f} times the ideal"
    )


def crowded_key(bench: Bench) -> None:
    bench.make("query more.csv --limit 1", "first.csv")
    _, symbol, date, *_ = Path("first.csv").read_text(encoding="utf-8").split()[1].split(",")
    key = f"""if(is_crowded, '{symbol}', symbol) as symbol, if(is_crowded, 1, close) as close,
        if(is_crowded, date '{date}', date) as date, volume"""
    for name, share in (("even", "false"), ("crowded", "round(100 * high) % 2 = 0")):
        select = key.replace("is_crowded", share)
        bench.make(f"query prices.csv --select {shlex.quote(select)}", f"{name}.csv")
    for name in ("join", "groups"):
        even, crowded = bench.medians(
            *(
                partial(bench.seconds, JOBS[name].replace("prices.csv", rows), 2)
                for rows in ("even.csv", "crowded.csv")
            )
        )
        print(f"{name:8} even {even:.2f} s; crowded {crowded:.2f} s, {crowded / even:.2f} times")


def after_a_kill(bench: Bench) -> None:
    for name, copies in (("changes", 14), ("join", 40), ("gzip", 1)):
        job = JOBS.get(name, "yearly long.csv.gz").replace("prices.csv", "prices.csv " * copies)
        job += " --checkpoint saved --memory 4G" + (" --duplicates keep" if name != "join" else "")
        if name == "gzip":
            bench.make("query prices.csv", "prices.csv.gz")
            with Path("long.csv.gz").open("wb") as long:
                long.writelines([Path("prices.csv.gz").read_bytes()] * 26)
        whole = bench.seconds(job, 1, "whole.csv.zst")
        command = bench.command(job, 1, "result.csv.zst")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(0.7 * whole)
            process.kill()
        rest = bench.seconds(job, 1, "result.csv.zst")
        same = "cmp <(zstdcat whole.csv.zst) <(zstdcat result.csv.zst)"
        subprocess.run(["bash", "-c", same], check=True)
        print(f"{name:8} whole {whole:.1f} s; killed at 70%, the rest takes {rest / whole:.0%}")
        shutil.rmtree("saved")


def write_text(path: Path, words: int) -> None:
    """Of 50,000 words, whose frequencies follow Zipf's law."""
    chance = random.Random(1)
    lengths = (2 + min(n.bit_length() // 2, 6) + chance.randrange(3) for n in range(50_000))
    known = ["".join(chance.choices("etaoinshrdlucmfw", k=length)) for length in lengths]
    weights = list(itertools.accumulate(1 / (n + 1) for n in range(len(known))))
    lines = [
        " ".join(chance.choices(known, cum_weights=weights, k=10)) + "\n" for _ in range(10**5)
    ]
    with path.open("w", encoding="utf-8") as text:
        for _ in range(words // 10**6):
            chance.shuffle(lines)
            text.writelines(lines)


def word_count(bench: Bench) -> float:
    """The example prints no time, so that of an empty file is taken off."""

    def seconds(text: str) -> float:
        words = [str(bench.build / "examples" / "word_count"), "words.parquet", text]
        start = time.perf_counter()
        subprocess.run(on_ranks(words, 2), check=True, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start

    Path("empty.txt").touch()
    start = seconds("empty.txt")
    return seconds("text.txt") - start


def peer_seconds(python: Path, peer: str, job: str) -> float:
    variables = {"JAVA_HOME": str(python.parents[1] / "lib/jvm"), "SPARK_LOCAL_IP": "127.0.0.1"}
    command = [str(python), str(HERE / "cluster_peers.py"), peer, str(Path.cwd()), job]
    return float(subprocess.check_output(command, env=os.environ | variables))


def against_peers(bench: Bench) -> None:
    install = [str(HERE / "install_peers.sh"), "--clusters"]
    python = bench.python or Path(subprocess.check_output(install, text=True).strip())
    subprocess.run(["cmake", "--build", bench.build, "--target", "word_count"], check=True)
    write_text(Path("text.txt"), 100_000_000)
    jobs = {"yearly": JOBS["yearly"], "sort": SORT, "join": JOBS["join"]}
    ours = {name: partial(bench.seconds, job, 2, f"{name}.parquet") for name, job in jobs.items()}
    for name, quern in (ours | {"words": partial(word_count, bench)}).items():
        ratios = []
        for peer in ("spark", "dask"):
            # On both sides of the peer's run, as the machine's speed may move.
            times = [quern() for _ in range(bench.runs)]
            theirs = peer_seconds(python, peer, name)
            own = statistics.median(times + [quern() for _ in range(bench.runs)])
            subprocess.run(
                [python, "-c", SAME_ROWS, f"{name}.parquet", f"{peer}-{name}"], check=True
            )
            ratios.append(theirs / own)
            print(f"{name:8} {peer:6} {theirs:.1f} s; quern {own:.2f} s")
        print(f"{name:8} {min(ratios):.1f} times as fast as the faster", flush=True)


PARTS = {
    "two-ranks": two_ranks,
    "unequal": unequal_files,
    "crowded": crowded_key,
    "kill": after_a_kill,
    "peers": against_peers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    add("--build", type=Path, default=HERE.parents[1] / "build", help="(build)")
    add("--runs", type=int, default=3, help="timed runs of each of quern's short jobs (3)")
    add(
        "--python", type=Path, help="one with pyspark, dask and polars (install_peers.sh makes one)"
    )
    add("--folder", type=Path, help="where to keep 40 GB of files while it runs (TMPDIR)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    bench = Bench(arguments.build.resolve(), arguments.runs, arguments.python)
    os.sched_setaffinity(0, CPUS)
    with (
        memory_at_hand(),
        tempfile.TemporaryDirectory(prefix="quern-ranks-", dir=arguments.folder) as folder,
    ):
        os.chdir(folder)
        bench.make("generate prices --symbols 4000 --days 5000 --order date", "prices.csv")
        bench.make("generate prices --symbols 4000 --days 2500 --seed 2", "more.csv")
        for part in arguments.parts or PARTS:
            PARTS[part](bench)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
