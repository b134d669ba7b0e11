"""Progress bars for long loops. They show only where standard error is a terminal."""

import sys
import threading
from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class _Worker(threading.local):
    """What a thread of a pool is told: its share of the threads, and when to give up."""

    threads: int | None = None
    stop: threading.Event | None = None

    def begin(self, threads: int, stop: threading.Event | None) -> None:
        self.threads, self.stop = threads, stop


worker = _Worker()


def check_stop() -> None:
    """The compiled core calls this too."""
    if worker.stop is not None and worker.stop.is_set():
        raise KeyboardInterrupt


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)


def track[Item](items: Collection[Item], description: str) -> Iterator[Item]:
    """Yield `items` under a bar. Nested loops share one display."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if len(items) < 2 or not on_terminal or threading.current_thread() != threading.main_thread():
        for item in items:
            check_stop()
            yield item
        return
    display = _display()
    task = display.add_task(description, total=len(items))
    display.start()
    try:
        for item in items:
            yield item
            display.advance(task)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
