"""Timing jobs side by side, so that a change in the machine's speed reaches all alike."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def rates(
    jobs: Mapping[str, Callable[[], Any]], sentences: int, rounds: int = 3
) -> dict[str, float]:
    """Return each job's sentences a second: the median of rounds in which they take turns."""
    times = [[seconds(job) for job in jobs.values()] for _ in range(1 + rounds)]
    return dict(zip(jobs, (sentences / np.median(times[1:], axis=0)).tolist(), strict=True))
