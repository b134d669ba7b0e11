"""When a folder must be listed again. A batch lists each once, though it writes to them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from phytospec.io.listing import listing_stamp

_batch: ContextVar[float | None] = ContextVar("batch", default=None)


@contextmanager
def listed_once(begun: float) -> Iterator[None]:
    """This thread reuses the listings of the batch that began at that time."""
    before = _batch.set(begun)
    try:
        yield
    finally:
        _batch.reset(before)


def folder_stamp(folder: Path) -> tuple[Path, float]:
    """A key to cache its listing by."""
    begun = _batch.get()
    return listing_stamp(folder) if begun is None else (folder.absolute(), begun)
