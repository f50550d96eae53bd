"""How this process runs jobs."""

from __future__ import annotations

import atexit

from quern import _core, _options
from quern._errors import UsageError

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable

    from quern._types import Path

atexit.register(_core.close)

shows_progress: bool | Callable[[str, float], object] = True


def configure(
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    scratch: Path | None = None,
    split_size: int | str | None = None,
    progress: bool | Callable[[str, float], object] | None = None,
    mpi: bool | None = None,
) -> None:
    """Changes the given settings for all later jobs. None of them changes a result.

    threads: On each rank. Default: OMP_NUM_THREADS, else its CPUs.
    memory: What a rank may hold before it spills, in bytes or such as "512M". Default: a share of
        the machine's.
    scratch: Where to spill. Default: TMPDIR, else /tmp.
    split_size: The bytes of input that a thread takes at a time.
    progress: Whether a notebook or a terminal shows how far a long job is. Or a function, which
        hears of the phase and the fraction of it that is done.
    mpi: False, before any other call, has each of a launcher's processes run jobs by itself.
    """
    global shows_progress  # noqa: PLW0603
    given = {"threads": threads, "memory": memory, "scratch": scratch, "split_size": split_size}
    _core.configure(_options.keywords({**given, "mpi": mpi}))
    if mpi is False and ranks() > 1:
        raise UsageError("mpi=False must come before any other call of quern")
    if progress is not None:
        shows_progress = progress


def rank() -> int:
    """This process's number among the ranks, from 0."""
    return _core.place()[0]


def ranks() -> int:
    """How many processes run each job together, which is 1 without a launcher."""
    return _core.place()[1]
