#!/usr/bin/env python3
"""Runs jobs in quern and in its peers, checks that the answers agree, and prints the times.

Every run is a whole process, from files in the page cache to a file, on the same CPUs. After
an untimed run of each, the contenders take turns, so that a change in the load falls on them all.
"""

import argparse
import contextlib
import filecmp
import fnmatch
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from answers import first_difference
from case import Case, Contender, Input, Quern, Stored
from cases import CASES, VALUES
from contenders import (
    Measurement,
    Tools,
    can_run,
    command,
    measure,
    memory_at_hand,
    seconds_to_read,
    twin_of,
    versions,
)

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from support.databases import Mariadb  # noqa: E402

Results = dict[str, list[Measurement]]  # by contender
# For outputs that are Parquet, or in any order. Floats may differ as sums in other orders do.
SAME_FRAMES = """import sys, polars, polars.testing
keys = sys.argv[3:]
read = lambda path: polars.read_csv(path).sort(keys) if keys else polars.read_parquet(path)
polars.testing.assert_frame_equal(
    read(sys.argv[1]), read(sys.argv[2]), check_exact=not keys, rel_tol=1e-9, abs_tol=1e-12)"""


@dataclass(frozen=True)
class Data:
    """How the generated inputs differ from their recipes."""

    scale: float
    values: dict[str, str]


def generate(recipe: Input, path: Path, data: Data, tools: Tools) -> None:
    symbols = max(round(recipe.symbols * data.scale), 1)
    arguments = [*shlex.split(recipe.arguments), "--symbols", str(symbols), "--quiet"]
    subprocess.run([tools.quern, "generate", *arguments, "-o", path], check=True)
    if data.values:
        query = [str(tools.quern), "query", "--quiet"]
        plain = path.rename(path.with_name("plain-" + path.name))
        names = subprocess.check_output([*query, plain, "--limit=1"], text=True).split()[0]
        items = [f"{data.values.get(n, '{}').format(n)} as {n}" for n in names.split(",")]
        subprocess.run([*query, plain, "--select", ", ".join(items), "-o", path], check=True)
        plain.unlink()
    if recipe.respell is not None:
        plain = path.rename(path.with_suffix(".plain"))
        with plain.open("rb") as lines, path.open("wb") as respelt:
            respelt.writelines(map(recipe.respell, lines))
        plain.unlink()
    if recipe.files > 1:
        split(path, recipe.files)


def split(path: Path, files: int) -> None:
    whole = path.rename(path.with_suffix(".whole"))
    path.mkdir()
    with whole.open("rb") as rows:
        header, size = rows.readline(), whole.stat().st_size // files + 1
        for index in range(files):
            part = rows.read((index + 1) * size - rows.tell()) + rows.readline()
            (path / f"{index:06}.csv").write_bytes(header + part)
    whole.unlink()


def size_of(path: Path) -> int:
    return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def make_inputs(
    case: Case, folder: Path, made: dict[Path, Input | Stored], data: Data, tools: Tools
) -> dict[str, Path]:
    """Those that `made` has stay from the case before, unless they come of one that does not."""
    inputs: dict[str, Path] = {}
    rows, is_kept = round(10_000_000 * data.scale), True
    for name, recipe in case.inputs.items():
        inputs[name] = folder / (name + recipe.suffix)
        is_kept = is_kept and made.get(inputs[name]) == recipe
        made[inputs[name]] = recipe
        if is_kept:
            continue
        remove(inputs[name])
        if isinstance(recipe, Stored):
            for step in recipe.commands:
                names: dict[str, Path | int] = {**inputs, "output": inputs[name], "rows": rows}
                subprocess.run(command(step, names, tools), check=True)
        else:
            generate(recipe, inputs[name], data, tools)
    for path in set(folder.iterdir()) - set(inputs.values()):
        remove(path)
        made.pop(path, None)
    os.sync()  # or the writing would go on during the timed runs
    return inputs


def outputs_of(case: Case, folder: Path) -> list[Path]:
    suffix = "" if case.stores else ".parquet" if case.is_parquet else ".csv"
    return [folder / f"output-{index}{suffix}" for index in range(len(case.peers) + 1)]


def is_yardstick(contender: Contender) -> bool:
    return isinstance(contender, Quern) and contender.is_yardstick


def compare_answers(case: Case, outputs: list[Path], tools: Tools) -> None:
    for peer, output in zip(case.peers, outputs[1:], strict=True):
        if is_yardstick(peer):
            continue
        if case.is_parquet or case.unordered_by:
            pair = map(str, (outputs[0], output))
            subprocess.run([tools.python, "-c", SAME_FRAMES, *pair, *case.unordered_by], check=True)
        elif (isinstance(peer, Quern) and not case.stores) or case.database:
            if not filecmp.cmp(outputs[0], output, shallow=False):
                sys.exit(f"{case.name}: {case.subject.name} and {peer.name} wrote different bytes")
        elif not case.stores and (
            difference := first_difference(outputs[0], output, case.tolerances)
        ):
            sys.exit(f"{case.name}: {case.subject.name} and {peer.name} disagree: {difference}")


def read_back(case: Case, files: dict[str, Path | str], tools: Tools) -> None:
    """Puts the rows that a contender has loaded in the place of its output."""
    rows = Path(files["output"]).with_name("rows.csv")
    subprocess.run(command(Quern(f"query {case.database} -o {rows}"), files, tools), check=True)
    rows.rename(files["output"])


def run_case(case: Case, inputs: dict[str, Path], folder: Path, runs: int, tools: Tools) -> Results:
    contenders = [case.subject, *case.peers]
    outputs = outputs_of(case, folder)
    results: Results = {contender.name: [] for contender in contenders}
    if len(results) != len(contenders):
        sys.exit(f"{case.name}: two contenders have the same name")
    symbol = ""
    if "$symbol" in case.subject.arguments:
        first = [str(tools.quern), "query", str(next(iter(inputs.values()))), "--select=symbol"]
        symbol = subprocess.check_output([*first, "--limit=1", "--quiet"]).split()[1].decode()
    for turn in range(runs + 1):
        for contender, output in zip(contenders, outputs, strict=True):
            remove(output)
            twin_of(output).unlink(missing_ok=True)
            files: dict[str, Path | str] = {**inputs, "output": output, "symbol": symbol}
            with contextlib.ExitStack() as stack:
                if "$socket" in case.database:
                    server = stack.enter_context(contextlib.closing(Mariadb(folder)))
                    files["socket"] = server.socket
                measurement = measure(command(contender, files, tools), tools)
                if case.database and turn == runs:
                    read_back(case, files, tools)
            if turn > 0:
                results[contender.name].append(measurement)
    compare_answers(case, outputs, tools)
    return results


def medians_of(results: Results) -> dict[str, float]:
    return {name: statistics.median(m.seconds for m in runs) for name, runs in results.items()}


def fastest_peer(case: Case, results: Results) -> str:
    rivals = [peer for peer in case.peers if not is_yardstick(peer)] or case.peers
    return min((peer.name for peer in rivals), key=medians_of(results).__getitem__)


def report(case: Case, inputs: dict[str, Path], outputs: list[Path], results: Results) -> str:
    medians, fastest = medians_of(results), fastest_peer(case, results)
    sizes = ", ".join(f"{name} {size_of(path) / 1e6:,.0f} MB" for name, path in inputs.items())
    lines = [
        f"\n{case.name}: {sizes}",
        f"  {'':14} {'median s':>9} {'range s':>15} {'peak MB':>8} {'read MB':>9} {'out MB':>8}"
        f"  speed against {fastest}",
    ]
    for (name, runs), output in zip(results.items(), outputs, strict=True):
        seconds = [run.seconds for run in runs]
        spread = f"{min(seconds):.3f}-{max(seconds):.3f}"
        peak = max(run.peak_bytes for run in runs) / 1e6
        read = max(run.read_bytes for run in runs) / 1e6
        written = size_of(output) / 1e6 if output.exists() else 0
        lines.append(
            f"  {name:14} {medians[name]:9.3f} {spread:>15} {peak:8.0f} {read:9.2f} {written:8.1f}"
            f"  {medians[fastest] / medians[name]:.2f}x"
        )
    used = [path for name, path in inputs.items() if f"${name}" in case.subject.arguments]
    reading = statistics.median(sum(map(seconds_to_read, used)) for _ in range(3))
    return "\n".join([*lines, f"  {'plain read':14} {reading:9.3f}"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="names or patterns such as 'yearly-*' (all)")
    add("--list", action="store_true", help="print the cases' names")
    add("--quern", type=Path, default=HERE.parents[1] / "build" / "quern", help="(build/quern)")
    add("--before", type=Path, help="another build of quern, to run in place of the peers")
    add("--one-thread", action="store_true", help="run quern on one thread in place of the peers")
    add("--python", type=Path, help="a Python with polars and duckdb (install_peers.sh makes one)")
    add("--threads", type=int, default=2, help="threads, and CPUs to run on (2)")
    add("--runs", type=int, default=5, help="timed runs of each contender (5)")
    add("--scale", type=float, default=1, help="multiplies the size of the inputs (1)")
    add("--values", choices=VALUES, help="other prices or symbols than cents and short tickers")
    add("--folder", type=Path, help="where to keep a case's files while it runs (TMPDIR)")
    arguments = parser.parse_args()
    names = [case.name for case in CASES]
    for pattern in arguments.cases:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no case matches {pattern}; the cases are {', '.join(names)}")
    if min(arguments.threads, arguments.runs, arguments.scale) <= 0:
        parser.error("--threads, --runs and --scale must be above 0")
    if arguments.threads > len(os.sched_getaffinity(0)):
        parser.error(f"there are fewer than {arguments.threads} CPUs")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    patterns = arguments.cases or ["*"]
    cases = [case for case in CASES if any(fnmatch.fnmatch(case.name, p) for p in patterns)]
    if arguments.list:
        print("\n".join(case.name for case in cases))
        return
    python = arguments.python or subprocess.check_output([HERE / "install_peers.sh"], text=True)
    tools = Tools(arguments.quern.resolve(), Path(str(python).strip()), arguments.threads)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: tools.threads])
    print(f"{versions(tools)}; {tools.threads} threads, {arguments.runs} timed runs", flush=True)
    data = Data(arguments.scale, VALUES.get(arguments.values, {}))
    suites: dict[str, dict[str, float]] = {}
    made: dict[Path, Input | Stored] = {}
    with (
        memory_at_hand(),
        tempfile.TemporaryDirectory(prefix="quern-bench-", dir=arguments.folder) as name,
    ):
        folder = Path(name)
        for whole in cases:
            case = replace(whole, peers=[peer for peer in whole.peers if can_run(peer, tools)])
            if arguments.before:
                earlier = replace(whole.subject, name="before", program=arguments.before.resolve())
                case = replace(whole, peers=[earlier])
            elif arguments.one_thread:
                case = replace(whole, peers=[replace(whole.subject, name="1 thread", threads=1)])
            inputs = make_inputs(case, folder, made, data, tools)
            results = run_case(case, inputs, folder, arguments.runs, tools)
            print(report(case, inputs, outputs_of(case, folder), results), flush=True)
            seconds = medians_of(results)
            ratio = seconds[fastest_peer(case, results)] / seconds[case.subject.name]
            suites.setdefault(case.suite, {})[case.name] = ratio
    for suite, ratios in suites.items():
        if suite:
            worst = min(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            print(f"\n{suite}: geometric mean {mean:.2f}x, least {ratios[worst]:.2f}x in {worst}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"run.py: {error}")
