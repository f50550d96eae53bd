"""Turns contenders into commands, and measures a command as a whole process."""

import contextlib
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from case import Contender, Polars, Quern, Shell

# With no sample of its files, DuckDB takes them for tiny and would run an as-of join as two loops.
DUCKDB_SETTINGS = "set enable_progress_bar = false; set asof_loop_join_threshold = 0;"
HOLD_PAGES = """import ctypes, fcntl, mmap, os, sys
size, step = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE * 2 // 3 >> 30 << 30, 1 << 20
memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
first = ctypes.addressof(ctypes.c_char.from_buffer(memory))
for start in range(0, size, step):
    if start % (256 * step) == 0:
        pipe = os.pipe()[1]
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 256 * mmap.PAGESIZE)
    ctypes.CDLL(None).vmsplice(pipe, (ctypes.c_size_t * 2)(first + start, 1), 1, 0)
    memory.madvise(mmap.MADV_DONTNEED, start + mmap.PAGESIZE, step - mmap.PAGESIZE)
print(flush=True)
sys.stdin.read()"""


@dataclass(frozen=True)
class Tools:
    quern: Path
    python: Path  # which has the peers
    threads: int


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    read_bytes: int


def twin_of(output: Path) -> Path:
    """Where the second process of a doubled contender writes."""
    return output.with_stem(output.stem + "-twin")


def command(contender: Contender, files: Mapping[str, Path | str | int], tools: Tools) -> list[str]:
    """`files` are the case's inputs, "output", "symbol" and "socket"."""
    if isinstance(contender, Quern) and contender.is_doubled:
        single = replace(contender, is_doubled=False)
        twin = {**files, "output": twin_of(Path(str(files["output"])))}
        first, second = (shlex.join(command(single, own, tools)) for own in (files, twin))
        return ["sh", "-c", f"{first} & {second} && wait $!"]
    if isinstance(contender, Quern):
        launcher = ["mpirun", "-n", str(contender.ranks), "--oversubscribe", "--bind-to", "none"]
        threads = 1 if contender.ranks else contender.threads or tools.threads
        has_target = " -o " in contender.arguments or "$output" in contender.arguments
        output = "" if has_target else "-o $output"
        words = shlex.split(f"{contender.arguments} {output} --quiet --threads {threads}")
        arguments = [Template(word).substitute(files) for word in words]
        kernels = ["env", f"QUERN_KERNELS={contender.kernels}"] if contender.kernels else []
        program = str(contender.program or tools.quern)
        return [*kernels, *(launcher if contender.ranks else []), program, *arguments]
    if isinstance(contender, Shell):
        return ["sh", "-c", "exec " + Template(contender.script).substitute(files)]
    literals = {name: repr(str(path)) for name, path in files.items()}
    is_csv = Path(str(files["output"])).suffix == ".csv"
    if isinstance(contender, Polars):
        call = "sink_csv($output" if is_csv else "sink_parquet($output, compression='zstd'"
        sink = f"({contender.frame}).{call}, engine='streaming')"
        program = "import polars as pl\n" + Template(sink).substitute(literals)
    else:
        literals = {
            name: str(path) if isinstance(path, int) else "'" + str(path).replace("'", "''") + "'"
            for name, path in files.items()
        }
        options = "header" if is_csv else "format parquet, compression zstd"
        sql = Template(f"copy ({contender.query}) to $output ({options})").substitute(literals)
        connection = f"duckdb.connect(config={{'threads': {tools.threads}}})"
        program = f"import duckdb\n{connection}.execute({DUCKDB_SETTINGS + sql!r})"
    return [str(tools.python), "-c", program]


def measure(words: list[str], tools: Tools) -> Measurement:
    """The peak is of resident memory: it counts mapped files, and is at least this script's own."""
    environment = os.environ | {"POLARS_MAX_THREADS": str(tools.threads)}
    start = time.perf_counter()
    process = os.posix_spawnp(words[0], words, environment)
    os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - start
    read_bytes = int(Path(f"/proc/{process}/io").read_text(encoding="ascii").split()[1])
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return Measurement(seconds, usage.ru_maxrss * 1024, read_bytes)


@contextlib.contextmanager
def memory_at_hand() -> Iterator[None]:
    """A virtual machine may give free stretches of 2 MiB back to its host, and their next use then
    costs several times as much, at random. A page held in each MiB keeps them here. It is also in
    a pipe, or the kernel would soon move it away to make such stretches."""
    words = [sys.executable, "-c", HOLD_PAGES]  # Here, they would count as the contenders' memory.
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout is not None
        holder.stdout.readline()
        yield


def seconds_to_read(path: Path) -> float:
    """What one thread takes to copy the bytes out of the page cache, and do nothing with them."""
    if path.is_dir():
        return sum(map(seconds_to_read, path.iterdir()))
    block, start = bytearray(1 << 17), time.perf_counter()
    with path.open("rb", buffering=0) as file:
        while file.readinto(block):
            pass
    return time.perf_counter() - start


def can_run(contender: Contender, tools: Tools) -> bool:
    if not isinstance(contender, Quern) or not contender.kernels:
        return True
    trial = Quern("generate prices --symbols 1 --days 1", kernels=contender.kernels)
    words = command(trial, {"output": "-"}, tools)
    return subprocess.run(words, capture_output=True, check=False).returncode == 0


def versions(tools: Tools) -> str:
    program = "import duckdb as d, polars as p; print(f'polars {p.__version__}, '"
    program += " f'duckdb {d.__version__}')"
    commands = [[str(tools.quern), "--version"], [str(tools.python), "-c", program]]
    return ", ".join(subprocess.check_output(words, text=True).strip() for words in commands)
