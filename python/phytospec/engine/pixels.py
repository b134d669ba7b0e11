"""A lazy view of stored values: which of them are wanted, and how they become floats."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Array, Floats, Indices, Window
from phytospec.io.cubes.chunked import READABLE, ChunkedSource, readable_type
from phytospec.io.cubes.raw import RawFile
from phytospec.threads import get_threads

type Source = Array | RawFile | ChunkedSource

_VALUES_PER_PART = 1 << 24
_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def as_readable(values: ArrayLike) -> Array:
    """Return `values` in a type that the runner reads, copying only if they are not."""
    if type(values) is np.ndarray and values.dtype in READABLE:
        return values
    if np.ma.isMaskedArray(values):
        masked = np.ma.asarray(values)
        values = np.ma.filled(masked.astype(float_type(masked.dtype)), np.nan)
    array = np.asarray(values)
    if array.dtype in READABLE:
        return array
    if array.dtype.kind not in "biufO":
        raise ValueError(f"Spectra must be real numbers, not {array.dtype}.")
    return array.astype(readable_type(array.dtype))


def float_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """float32 if it holds every stored value exactly, else float64."""
    return _SINGLE if stored.itemsize <= (4 if stored.kind == "f" else 2) else _DOUBLE


def _as_slice(places: range) -> slice:
    stop = places[-1] + 1 if places else places.start
    return slice(places.start, stop, places.step)


def _cut(places: range, size: int) -> list[slice]:
    """Positions in `places`, cut wherever the stored ones pass a multiple of `size`."""
    blocks = np.arange(places.start, places.stop, places.step) // size
    ends = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(places)]
    return [slice(start, stop) for start, stop in pairwise(ends)]


class Calibration:
    """`(stored - dark) * gain`, with frames of (samples or 1, bands). It caches its other forms."""

    def __init__(self, dark: Floats, gain: Floats) -> None:
        self.dark, self.gain = dark, gain
        self._picked: dict[bytes, Calibration] = {}
        self._compiled: dict[int, _core.Calibration] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Calibration, (self.dark, self.gain)

    def take_samples(self, samples: slice) -> "Calibration":
        dark, gain = (each[samples] if len(each) > 1 else each for each in (self.dark, self.gain))
        return Calibration(dark, gain)

    def take_bands(self, bands: Indices) -> "Calibration":
        if (picked := self._picked.get(bands.tobytes())) is None:
            picked = Calibration(self.dark[:, bands], self.gain[:, bands])
            self._picked = {bands.tobytes(): picked}
        return picked

    def compiled(self, samples: int) -> _core.Calibration:
        if samples not in self._compiled:
            shape = 1, samples, self.dark.shape[1]
            frames = (_core.Source(np.broadcast_to(each, shape)) for each in (self.dark, self.gain))
            self._compiled[samples] = _core.Calibration(*frames)
        return self._compiled[samples]


@dataclass(frozen=True, eq=False)
class Pixels:
    """A window of a source, as calibrated values of the shape (lines, samples, bands)."""

    storage: Source
    lines: range
    samples: range
    bands: Indices | None = None  # The stored bands in view, or None for all.
    no_data: bytes | None = None  # A stored value that stands for NaN.
    calibration: Calibration | None = None

    @classmethod
    def of(cls, storage: Source) -> "Pixels":
        return cls(storage, range(storage.shape[0]), range(storage.shape[1]))

    @property
    def shape(self) -> tuple[int, int, int]:
        bands = self.storage.shape[2] if self.bands is None else len(self.bands)
        return len(self.lines), len(self.samples), bands

    @property
    def dtype(self) -> np.dtype[Any]:
        return float_type(self.storage.dtype)

    def take_lines(self, lines: slice) -> "Pixels":
        if (lines.step or 1) < 0:
            raise ValueError("Lines are read from the top down: give a step above 0.")
        return replace(self, lines=self.lines[lines])

    def take_samples(self, samples: slice) -> "Pixels":
        if (samples.step or 1) < 0:
            raise ValueError("Samples are read from left to right: give a step above 0.")
        if self.samples[samples] == self.samples:
            return self
        calibration = self.calibration and self.calibration.take_samples(samples)
        return replace(self, samples=self.samples[samples], calibration=calibration)

    def take_bands(self, bands: Indices) -> "Pixels":
        calibration = self.calibration and self.calibration.take_bands(bands)
        stored = bands if self.bands is None else self.bands[bands]
        return replace(self, bands=stored, calibration=calibration)

    def with_values(self, stored: Array) -> "Pixels":
        """Other lines of the same camera."""
        rest = self.samples, self.bands, self.no_data, self.calibration
        return Pixels(stored, range(len(stored)), *rest)

    def ignoring(self, value: float) -> "Pixels":
        """Read the stored `value` as NaN. It is compared in the stored type."""
        with np.errstate(invalid="ignore", over="ignore"):
            stored = np.array(value).astype(self.storage.dtype.newbyteorder("="))
        can_occur = stored.dtype.kind == "f" or stored == value
        return replace(self, no_data=stored.tobytes()) if can_occur else self

    def scaled(self, dark: ArrayLike, gain: ArrayLike) -> "Pixels":
        """Return the view `(self - dark) * gain`."""
        dark, gain = np.atleast_2d(dark, gain)
        if before := self.calibration:
            dark, gain = before.dark + dark / before.gain, before.gain * gain
        dark, gain = (
            np.broadcast_to(frame.astype(self.dtype, copy=False), (len(frame), self.shape[2]))
            for frame in (dark, gain)
        )
        return replace(self, calibration=Calibration(dark, gain))

    def line_blocks(self, values_per_block: int = 1 << 23) -> list[slice]:
        lines, samples, bands = self.shape
        step = max(1, values_per_block // max(1, samples * bands))
        return [slice(start, start + step) for start in range(0, lines, step)]

    @property
    def _window(self) -> Window:
        bands = slice(0, self.storage.shape[2])
        if self.bands is not None and len(self.bands):
            bands = slice(int(self.bands.min()), int(self.bands.max()) + 1)
        return _as_slice(self.lines), _as_slice(self.samples), bands

    @property
    def _is_read_in_place(self) -> bool:
        """Whether the runner reads the file by itself."""
        return isinstance(self.storage, RawFile) and self.lines.step == self.samples.step == 1

    def keep_decoded(self) -> None:
        """Call it before several passes."""
        if isinstance(self.storage, ChunkedSource):
            self.storage.keep(self._window)

    def forget_decoded(self) -> None:
        if isinstance(self.storage, ChunkedSource):
            self.storage.forget()

    def parts(self) -> list[tuple[slice, slice]]:
        """The lines and samples that may be in memory at once."""
        stored = self.storage
        if isinstance(stored, np.ndarray) or self._is_read_in_place or 0 in self.shape:
            return [(slice(None), slice(None))]
        if isinstance(stored, ChunkedSource):
            height, width = stored.part_size(self._window)
        else:
            height, width = max(1, _VALUES_PER_PART // prod(stored.shape[1:])), stored.shape[1]
        return list(product(_cut(self.lines, height), _cut(self.samples, width)))

    def stored_values(self) -> tuple[Array, Indices | None]:
        """The window in memory as it is stored, and the places of the bands in view."""
        if isinstance(self.storage, np.ndarray):
            return self.storage[_as_slice(self.lines), _as_slice(self.samples)], self.bands
        window = self._window
        bands = None if self.bands is None else self.bands - window[2].start
        return self.storage.read(window), bands

    def line_mean(self, dtype: np.dtype[Any] = _DOUBLE) -> Floats:
        """The mean over lines of the finite values, as (samples, bands), in `dtype` or better."""
        lines, samples, bands = self.shape
        # float32 adds up 256 values of 16 bits exactly.
        is_exact = lines == 1 or (lines <= 256 and self.storage.dtype.itemsize <= 2)
        mean = np.empty(
            (bands, samples), np.result_type(dtype, self.dtype) if is_exact else _DOUBLE
        )
        with self.source() as source:
            source.line_mean(mean, get_threads())
        frames = self.calibration
        return (mean.T - frames.dark) * frames.gain if frames else mean.T

    def add_areas(self, areas: Array, totals: Floats) -> None:
        """Add to each area's sums and counts of finite values, which are (2, areas, bands).

        `areas` numbers them from 1, or is 0.
        """
        for lines, samples in self.parts():
            if (inside := areas[lines, samples]).any():
                part = self.take_lines(lines).take_samples(samples)
                with part.source() as source:
                    calibration, is_single = part.compiled_calibration(), self.dtype == _SINGLE
                    source.add_areas(calibration, inside, totals, is_single, get_threads())

    def area_means(self, areas: Array) -> Floats:
        totals = np.zeros((2, int(areas.max()), self.shape[2]))
        self.add_areas(areas, totals)
        with np.errstate(invalid="ignore"):
            return (totals[0] / totals[1]).astype(self.dtype)

    def compiled_calibration(self) -> _core.Calibration | None:
        return None if self.calibration is None else self.calibration.compiled(len(self.samples))

    def source(self) -> AbstractContextManager[_core.Source]:
        if isinstance(self.storage, RawFile) and self._is_read_in_place:
            return self._file_source(self.storage)
        return nullcontext(_core.Source(*self.stored_values(), self.no_data))

    @contextmanager
    def _file_source(self, stored: RawFile) -> Iterator[_core.Source]:
        lines, samples, _ = self._window
        with stored.path.open("rb", buffering=0) as file:
            try:
                yield _core.Source.from_file(
                    file.fileno(),
                    stored.offset,
                    stored.dtype,
                    stored.shape,
                    _core.Interleave.__members__[stored.interleave],
                    (lines.start, lines.stop),
                    (samples.start, samples.stop),
                    self.bands,
                    self.no_data,
                )
            except OSError as error:
                raise OSError(f"{stored.path}: {error}") from error
