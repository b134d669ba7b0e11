"""How many cubes may be mapped at once, so that memory does not grow with the number of cores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod

from phytospec.data.cube import Cube
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.threads import using_threads

_BUDGET, _BYTES_PER_PIXEL = 4 << 30, 64
_ALWAYS_AT_ONCE = 8  # So many fit, unless they are vast.
_VAST_PIXELS = 8_000_000
_turns, _room, _taken = threading.Lock(), threading.Condition(), 0


def _is_vast(cube: Cube) -> bool:
    return prod(cube.shape[:2]) > _VAST_PIXELS


def _bytes_for(cube: Cube) -> int:
    """Roughly. A raw file is read piece by piece, but others are decoded and kept."""
    storage = cube.pixels.storage
    decoded = cube.shape[2] * storage.dtype.itemsize if isinstance(storage, ChunkedSource) else 0
    return min(prod(cube.shape[:2]) * (_BYTES_PER_PIXEL + decoded), _BUDGET // _ALWAYS_AT_ONCE)


def fits_in_worker(cube: Cube, workers: int) -> bool:
    """Processes do not wait for each other, so each keeps to its share."""
    return not _is_vast(cube) and workers * _bytes_for(cube) <= _BUDGET


@contextmanager
def room_for(cube: Cube) -> Iterator[None]:
    """Wait for other threads to leave enough. Vast cubes go one at a time, with all the threads."""
    global _taken
    if _is_vast(cube):
        with _turns, using_threads(None):
            yield
        return
    size = _bytes_for(cube)
    with _room:
        _room.wait_for(lambda: _taken + size <= _BUDGET)
        _taken += size
    try:
        yield
    finally:
        with _room:
            _taken -= size
            _room.notify_all()
