"""Passing on an image's lines in blocks of one height, however they arrive."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Array


class LineBuffer:
    """Calls `use(lines, block)` for each `height` of the image's `lines`, and for the rest."""

    def __init__(self, lines: int, height: int, use: Callable[[slice, Array], None]) -> None:
        self._lines, self._height, self._use = lines, height, use
        self._done = 0
        self._waiting: list[Array] = []

    def add(self, block: Array) -> None:
        while len(block):
            stop = min(self._done + self._height, self._lines)
            wanted = stop - self._done - sum(map(len, self._waiting))
            self._waiting.append(block[:wanted])
            if len(block) < wanted:
                return
            parts, self._waiting, block = self._waiting, [], block[wanted:]
            self._use(slice(self._done, stop), np.concatenate(parts) if parts[1:] else parts[0])
            self._done = stop
