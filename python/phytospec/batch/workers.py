"""Worker processes for a long batch, whose threads would wait for Python's interpreter lock."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from itertools import batched, islice
from typing import Any

from phytospec.progress import check_stop, track, worker
from phytospec.threads import get_threads, map_on_threads, serial_blas

_FEWEST_CUBES, _CUBES_PER_WORKER = 128, 16  # Fewer do not repay starting Python again.
_LARGEST_PARCEL, _PARCELS_AHEAD = 8, 4  # In items, and for each worker.
_GRACE_SECONDS = 2
_ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")},
    # glibc would hand each cube's arrays back to the system, which clears them for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class DeclinedError(Exception):
    """An item is not for a worker. It and those after it are left to the main process."""


def _begin(lifeline: Any, threads: int) -> None:
    """`lifeline` closes when the batch ends, even if its process is killed."""
    stop = threading.Event()

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        stop.set()
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the main process.
    gc.set_threshold(50_000)  # The collector would search the libraries many times as they load.
    worker.begin(threads, stop)
    threading.Thread(target=watch, daemon=True).start()
    import_module("phytospec.batch.visits")  # And with it the jobs, while the batch is planned.
    gc.freeze()


def _import(modules: Sequence[str]) -> None:
    for name in modules:
        with suppress(ImportError):  # Whatever needs it will say so.
            import_module(name)


def _run_parcel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    results = []
    with suppress(DeclinedError):
        for item in items:
            check_stop()
            results.append(work(item))
    return results


class Workers:
    """Without a `pool` of `count` processes, threads do the work."""

    def __init__(self, pool: Any = None, count: int = 0) -> None:
        self._pool, self.count = pool, count

    def map[Item, Result](
        self,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        description: str,
        in_worker: Callable[[Item], Result] | None = None,
    ) -> Generator[Result, None, None]:
        """Yield `work(item)` in order. A worker calls `in_worker` in its place, which may decline.

        Threads take over if it does, or if a worker dies.
        """
        done: dict[int, Result] = {}
        given = 0
        if self._pool is not None:
            parcels = self._parcels(in_worker or work, items)
            for _ in track(items, description):
                while given not in done and (parcel := next(parcels, None)) is not None:
                    done |= parcel
                if given not in done:
                    break
                yield done.pop(given)
                given += 1

        def result_of(at: int) -> Result:
            return done.pop(at) if at in done else work(items[at])

        with closing(map_on_threads(result_of, range(given, len(items)), description)) as rest:
            yield from rest

    @contextmanager
    def importing(self, modules: Sequence[str]) -> Iterator[None]:
        """The main process only waits for the workers, so it can load what it will need."""
        if self._pool is None:
            yield
            return
        thread = threading.Thread(target=_import, args=(modules,))
        thread.start()
        try:
            yield
        finally:
            thread.join()  # Two threads that import one package may see it half made.

    def _parcels[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[dict[int, Result]]:
        """Results by their positions. Once one is missing, no more work is handed out."""
        from concurrent.futures import BrokenExecutor

        ahead = _PARCELS_AHEAD * self.count
        size = min(1 + len(items) // (4 * ahead), _LARGEST_PARCEL)
        waiting: Iterator[tuple[int, ...]] = batched(range(len(items)), size)
        sent: deque[tuple[tuple[int, ...], Any]] = deque()
        with suppress(BrokenExecutor):
            while True:
                for places in islice(waiting, ahead - len(sent)):
                    parcel = [items[at] for at in places]
                    sent.append((places, self._pool.submit(_run_parcel, work, parcel)))
                if not sent:
                    return
                places, future = sent.popleft()
                if len(results := future.result()) < len(places):
                    waiting = iter(())
                yield dict(zip(places, results, strict=False))


@contextmanager
def workers_for(cubes: int) -> Iterator[Workers]:
    """They start as fresh programs, so nothing is forked, and no script is run again."""
    if cubes < _FEWEST_CUBES:
        yield Workers()
        return
    from multiprocessing import Pipe, current_process

    from joblib.externals import loky

    cores = min(get_threads(), loky.cpu_count())  # That heeds a container's quota.
    count = min(cores, cubes // _CUBES_PER_WORKER)
    pool, (lifeline, held) = None, Pipe(duplex=False)
    if count > 1 and not current_process().daemon:  # A daemon may have no children.
        with suppress(OSError, NotImplementedError):  # Some containers have no semaphores.
            starting = loky.ProcessPoolExecutor(
                count,
                context=loky.backend.get_context("loky"),
                initializer=_begin,
                initargs=(lifeline, cores // count),
                env=_ENVIRONMENT,
            )
            starting.submit(int)  # That starts them.
            pool = starting
    with lifeline, serial_blas():  # BLAS then rounds here as it does in the workers.
        try:
            yield Workers(pool, count)
        except BaseException:
            held.close()
            raise
        finally:
            if pool is not None:
                pool.shutdown()
            held.close()
