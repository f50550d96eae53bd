"""Pauses quern at one of its reads, so that a test can change a file under it."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from support import cli

FAULTS = Path(cli.QUERN).parent / "tests" / "libfaults.so"


def run(
    arguments: Sequence[object],
    path: Path,
    at: int = 0,
    change: Callable[[], object] = lambda: None,
    ranks: int | None = None,
    prefix: Sequence[str] = (),
) -> tuple[int, str, int]:
    """Calls `change` just before read number `at` of the files whose paths begin as `path` does.

    Only the last rank is paused. The words of `prefix` start each rank. Returns the exit status,
    quern's messages and the number of those reads.
    """
    last = f'[ "${{OMPI_COMM_WORLD_RANK:-0}}" = {(ranks or 1) - 1} ] && export FAULT_FOLDER="$0"'
    settings = [f"LD_PRELOAD={FAULTS}", "FAULT_IN=reads", "FAULT=stop", f"FAULT_AT={at}"]
    command = cli.command(*arguments, ranks=ranks)
    start = command.index(cli.QUERN)
    command[start:start] = [*prefix, "sh", "-c", f'{last}; exec "$@"', str(path), "env", *settings]
    messages, reads = "", 0
    with subprocess.Popen(
        command,
        env=os.environ | cli.ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        for line in process.stderr or []:
            if line.startswith("striking "):
                paused = int(line.split()[1])
                while Path(f"/proc/{paused}/stat").read_text(encoding="utf-8").split()[2] != "T":
                    time.sleep(0.001)
                try:
                    change()
                finally:
                    os.kill(paused, signal.SIGCONT)
            elif line.startswith("call "):
                reads += 1
            else:
                messages += line
    return process.returncode, messages, reads
