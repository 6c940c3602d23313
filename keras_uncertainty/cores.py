"""Sharing the cores among processes."""

import os
import sys
from typing import Any

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)
#: Windows cannot wait for more processes at once.
_MOST_ON_WINDOWS = 61


def available_cores() -> int:
    """Return the number of cores that this process may use, for a worker each."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return most_workers(cores or 1)


def most_workers(wanted: int) -> int:
    """Return how many of these worker processes one pool can have."""
    return min(wanted, _MOST_ON_WINDOWS) if sys.platform == "win32" else wanted


def use_one_thread() -> None:
    """Limit the libraries that load from now on, here and in child processes, to one thread."""
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))


def one_blas_thread() -> Any:
    """Return a context in which the BLAS libraries that are loaded already use one thread.

    On a busy machine their threads wait for each other, which costs more than they gain.
    """
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
