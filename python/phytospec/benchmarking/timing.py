"""Timing one job, and writing its time for people."""

from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

_SECONDS_OF_REPEATS = 0.5
_MOST_REPEATS = 100
_TOO_SLOW_TO_REPEAT = 4  # Seconds.


class Job(NamedTuple):
    name: str
    size: str
    run: Callable[[], object]


class Timing(NamedTuple):
    group: str
    job: str
    size: str
    seconds: float  # The median of the repeats or, without any, the first call.
    first_seconds: float  # With any imports and compilation.
    repeats: int


def _seconds(run: Callable[[], object]) -> float:
    start = perf_counter()
    run()
    return perf_counter() - start


def time_job(group: str, job: Job) -> Timing:
    first = _seconds(job.run)
    if first > _TOO_SLOW_TO_REPEAT:
        return Timing(group, job.name, job.size, first, first, 0)
    repeats: list[float] = []
    while sum(repeats) < _SECONDS_OF_REPEATS and len(repeats) < _MOST_REPEATS:
        repeats.append(_seconds(job.run))
    return Timing(group, job.name, job.size, median(repeats), first, len(repeats))


def duration(seconds: float) -> str:
    """To three digits, such as 17.2 ms."""
    seconds = float(f"{seconds:.3g}")
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * factor:g} {unit}"


def size(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))
