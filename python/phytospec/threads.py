"""How many threads the package may use."""

import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from operator import index
from typing import Any

from phytospec.progress import track, worker


def _default() -> int:
    text = os.environ.get("PHYTOSPEC_THREADS", "").strip()
    if text:
        if not text.isdecimal() or int(text) < 1:
            raise ValueError(f"PHYTOSPEC_THREADS must be a whole number above 0, not {text!r}.")
        return int(text)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


_threads: int | None = None


def get_threads() -> int:
    """Return the number of threads that the compiled core may use.

    Returns
    -------
    int
        By default, the CPUs that this process may use, or ``PHYTOSPEC_THREADS`` if that is set.

    Examples
    --------
    >>> import phytospec as ps
    >>> ps.get_threads() >= 1
    True
    """
    global _threads
    if _threads is None:
        _threads = _default()
    return worker.threads or _threads


def set_threads(count: int | None) -> None:
    """Limit the number of threads. No result depends on it.

    Parameters
    ----------
    count : int or None
        At least 1. None restores the default.

    Examples
    --------
    >>> import phytospec as ps
    >>> ps.set_threads(1)
    >>> ps.get_threads()
    1
    >>> ps.set_threads(None)
    """
    global _threads
    if count is not None and index(count) < 1:
        raise ValueError(f"The thread count must be at least 1, not {count}.")
    _threads = None if count is None else index(count)


def shared(
    setting: Callable[[], AbstractContextManager[Any]],
) -> Callable[[], AbstractContextManager[None]]:
    """The first thread to enter makes this setting of the process, and the last undoes it."""
    lock, made, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def entered() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                made.enter_context(setting())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    made.close()

    return entered


@shared
def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread, so that its rounding is fixed and our threads have the cores."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """This thread's calls get `count` threads, or with None the whole process's."""
    before, worker.threads = worker.threads, count
    try:
        yield
    finally:
        worker.threads = before


def map_on_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], description: str, most: int | None = None
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order, under a progress bar. It pays if `work` releases the GIL.

    Up to `most` run at once, and share the threads. If the caller stops, so do their loops.
    """
    workers = min(len(items), get_threads(), most or len(items))
    if workers < 2:
        yield from map(work, track(items, description))
        return
    from concurrent.futures import ThreadPoolExecutor

    share, stop = -(-get_threads() // workers), threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=worker.begin, initargs=(share, stop))
    try:
        # Libraries change the warning filters for a moment, and threads could leave them so.
        with warnings.catch_warnings():
            results = pool.map(work, items)
            for _ in track(items, description):
                yield next(results)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def prefetch[Item](items: Iterable[Item]) -> Generator[Item, None, None]:
    """Yield `items`, while another thread makes the next. None of them may be None."""
    from concurrent.futures import ThreadPoolExecutor

    source, stop = iter(items), threading.Event()
    with ThreadPoolExecutor(1, initializer=worker.begin, initargs=(get_threads(), stop)) as pool:
        try:
            coming = pool.submit(next, source, None)
            while (item := coming.result()) is not None:
                coming = pool.submit(next, source, None)
                yield item
        finally:
            stop.set()
