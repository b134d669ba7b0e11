"""Running jobs on the workers of a Dask scheduler. They must see the same files."""

import logging
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from phytospec.batch.job import Job, run_job
from phytospec.batch.records import CubeResult
from phytospec.progress import track
from phytospec.threads import using_threads

_ATTEMPTS = 3  # With TLS, a worker that joins can break another connection of the scheduler.
_log = logging.getLogger("phytospec")


def _run_on_worker(job: Job) -> CubeResult:
    with using_threads(1):  # Dask gives each task one thread.
        return run_job(job)


def run_on_cluster(jobs: Sequence[Job], scheduler: Any) -> Generator[CubeResult, None, None]:
    """`scheduler` is its address, the JSON file that it wrote, or a cluster object."""
    try:
        from distributed import Client
        from distributed.client import FutureCancelledError
        from distributed.comm.core import CommClosedError
    except ModuleNotFoundError:
        raise ValueError(
            'scheduler needs Dask. In a clone of phytospec, run: pip install ".[dask]"'
        ) from None

    is_file = str(scheduler).lower().endswith(".json")
    if is_file and not Path(scheduler).is_file():  # Dask would wait for it without end.
        raise FileNotFoundError(f"{scheduler}: there is no such file. Start the scheduler first.")
    place = {"scheduler_file": str(scheduler)} if is_file else {"address": scheduler}
    finished = 0
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            with Client(**place, set_as_default=False) as client:
                for result in _results(client, jobs[finished:]):
                    finished += 1
                    yield result
            return
        except (CommClosedError, FutureCancelledError):
            if not attempts_left:
                raise
            _log.info("The connection to the scheduler was lost. Connecting again.")


def _results(client: Any, jobs: Sequence[Job]) -> Iterator[CubeResult]:
    from distributed import KilledWorker

    if not client.nthreads():
        _log.info("Waiting for the first worker.")
    for future in track(client.map(_run_on_worker, jobs, pure=False), "Mapping cubes"):
        try:
            yield future.result()
        except KilledWorker:
            yield CubeResult(error="Every worker that took it died, perhaps for lack of memory.")
        future.release()
