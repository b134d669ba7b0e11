"""Samples for a model, as flat rows that need not be in memory all at once."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from math import prod

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.nn.catalogue import Shape


class Feed(ABC):
    """A row is `bands` values of a spectrum, then an image of the shape `image`, if any."""

    bands: int
    image: Shape | None

    @property
    def inputs(self) -> int:
        return self.bands + (prod(self.image) if self.image else 0)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def chunks(
        self, rows: Indices, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, Floats]]:
        """Yield all of `rows` and fresh copies of their values, `size` at a time.

        With `rng`, they are shuffled.
        """

    @abstractmethod
    def digest(self) -> str:
        """A hash that tells these samples from others."""

    def rows_within(self, values: int) -> int:
        return max(1, values // self.inputs)


class ArrayFeed(Feed):
    def __init__(self, spectra: Floats | None, images: Floats | None = None) -> None:
        self.bands = 0 if spectra is None else spectra.shape[1]
        self.image = None if images is None else images.shape[1:]
        parts = [
            part.reshape(len(part), prod(part.shape[1:]))
            for part in (spectra, images)
            if part is not None
        ]
        self.values = parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float32)

    def __len__(self) -> int:
        return len(self.values)

    def digest(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.values).data).hexdigest()

    def chunks(
        self, rows: Indices, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, Floats]]:
        order = rows if rng is None else rng.permutation(rows)
        for start in range(0, len(order), size):
            yield order[start : start + size], self.values[order[start : start + size]]
