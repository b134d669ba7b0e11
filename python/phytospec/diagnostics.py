"""Warnings and errors as text, for work whose outcome is reported and not raised."""

import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from phytospec.notices import warn
from phytospec.threads import shared

_own = threading.local()
# A name with an extension, which may have a few spaces; or else a word with a folder.
_FILE_NAME = re.compile(
    r"(?<!\S)(?:(?:[^\s/\\]*[/\\](?:\S* ){0,3}?)?\S+\.[A-Za-z]\w{1,7}\b|[^\s/\\]*[/\\]\S*[^\s:,.])"
)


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
    outer, _own.notes = getattr(_own, "notes", None), notes
    try:
        with _diverted():
            yield notes
    finally:
        _own.notes = outer


def merged(texts: Iterable[str], most_named: int | None = 10) -> list[str]:
    """Warnings that differ only in the file that they name become one."""
    alike: dict[str, dict[str, str]] = {}
    for text in texts:
        name = _FILE_NAME.search(text)
        alike.setdefault(_FILE_NAME.sub("", text, 1), {})[name[0] if name else ""] = text
    found = []
    for texts_by_name in alike.values():
        first, *others = texts_by_name
        more = f" The same holds for {len(others)} more: {first_few(others, most_named)}"
        found.append(texts_by_name[first] + (more.rstrip(".") + "." if others else ""))
    return found


@contextmanager
def merging_warnings() -> Iterator[None]:
    """For a loop over files."""
    notes: list[str] = []
    try:
        with collect_warnings() as notes:
            yield
    finally:
        for text in merged(notes):
            warn(text)


def in_words(error: Exception) -> str:
    """What a user is told of an error. Ours are ValueErrors and OSErrors, and need no more."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for these data."
    is_worded = isinstance(error, ValueError | OSError)
    return str(error) if is_worded else f"{type(error).__name__}: {error}"


def first_few(items: Iterable[Any], most: int | None = 3, *, is_counted: bool = False) -> str:
    """Examples for a message. The rest are counted, or else shown as dots."""
    names = list(map(str, items))
    if not most or len(names) <= most:
        return ", ".join(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if is_counted else ", ...")
