"""Warnings and errors as text, for work whose outcome is reported and not raised."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from phytospec.threads import shared

_own = threading.local()


@shared
@contextmanager
def _diverted() -> Iterator[None]:
    show = warnings.showwarning

    def note(message: Any, category: type[Warning], *rest: Any, **more: Any) -> None:
        if category is UserWarning and getattr(_own, "notes", None) is not None:
            _own.notes.append(str(message))
        else:
            show(message, category, *rest, **more)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = note
        yield


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings, while other threads collect their own."""
    notes: list[str] = []
    _own.notes = notes
    try:
        with _diverted():
            yield notes
    finally:
        _own.notes = None


def in_words(error: Exception) -> str:
    """What a user is told of an error. Ours are ValueErrors and OSErrors, and need no more."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for these data."
    is_worded = isinstance(error, ValueError | OSError)
    return str(error) if is_worded else f"{type(error).__name__}: {error}"


def first_few(items: Iterable[Any]) -> str:
    """Examples for a message."""
    names = list(map(str, items))
    return ", ".join(names if len(names) <= 3 else [*names[:3], "..."])
