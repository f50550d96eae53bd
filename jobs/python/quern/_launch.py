"""What the bindings ask about the process."""

import _thread
import sys

from quern._errors import Error


def main_thread() -> int:
    """The one that handles signals. Until threading is imported there is no other."""
    threading = sys.modules.get("threading")
    return int(threading.main_thread().ident) if threading else _thread.get_ident()


def check_mpi() -> None:
    """Each call runs on a thread of its own, which the program's MPI must allow."""
    mpi = sys.modules.get("mpi4py.MPI")
    is_running = mpi and mpi.Is_initialized() and not mpi.Is_finalized()
    if (
        mpi
        and is_running
        and mpi.COMM_WORLD.size > 1
        and mpi.Query_thread() < mpi.THREAD_SERIALIZED
    ):
        raise Error(
            "mpi4py has started MPI for one thread only\n"
            "  leave mpi4py.rc.thread_level and mpi4py.rc.threads as they are"
        )
