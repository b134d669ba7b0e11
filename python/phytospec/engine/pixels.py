"""A lazy view of stored values: which of them are wanted, and how they become floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Array, Floats, Indices
from phytospec.io.cubes.packed import READABLE, Packed, readable_type
from phytospec.io.cubes.raw import RawFile
from phytospec.threads import get_threads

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


@dataclass(frozen=True, eq=False)
class Pixels:
    """The values `(stored - dark) * gain`, shaped (lines, samples, bands)."""

    storage: Array | RawFile | Packed
    lines: range
    bands: Indices | None = None  # The stored bands in view, or None for all.
    no_data: bytes | None = None  # A stored value that stands for NaN.
    frames: tuple[Floats, Floats] | None = None  # dark and gain, each (samples or 1, bands)

    @classmethod
    def of(cls, storage: Array | RawFile | Packed) -> "Pixels":
        return cls(storage, range(storage.shape[0]))

    @property
    def shape(self) -> tuple[int, int, int]:
        _, samples, bands = self.storage.shape
        return len(self.lines), samples, bands if self.bands is None else len(self.bands)

    @property
    def dtype(self) -> np.dtype[Any]:
        return float_type(self.storage.dtype)

    def take_lines(self, lines: slice) -> "Pixels":
        taken = self.lines[lines]
        if taken.step != 1:
            raise ValueError("Lines are read in one piece: give a slice without a step.")
        return replace(self, lines=range(taken.start, taken.start + len(taken)))

    def take_bands(self, bands: Indices) -> "Pixels":
        frames = self.frames and (self.frames[0][:, bands], self.frames[1][:, bands])
        return replace(
            self, bands=bands if self.bands is None else self.bands[bands], frames=frames
        )

    def ignoring(self, value: float) -> "Pixels":
        """Read the stored `value` as NaN. It is compared in the stored type."""
        with np.errstate(invalid="ignore", over="ignore"):
            stored = np.array(value).astype(self.storage.dtype.newbyteorder("="))
        can_occur = stored.dtype.kind == "f" or stored == value
        return replace(self, no_data=stored.tobytes()) if can_occur else self

    def scaled(self, dark: ArrayLike, gain: ArrayLike) -> "Pixels":
        """Return the view `(self - dark) * gain`."""
        dark, gain = np.atleast_2d(dark, gain)
        if self.frames:
            dark, gain = self.frames[0] + dark / self.frames[1], self.frames[1] * gain
        dark, gain = (
            np.broadcast_to(frame.astype(self.dtype, copy=False), (len(frame), self.shape[2]))
            for frame in (dark, gain)
        )
        return replace(self, frames=(dark, gain))

    def line_blocks(self, values_per_block: int = 1 << 23) -> list[slice]:
        lines, samples, bands = self.shape
        step = max(1, values_per_block // max(1, samples * bands))
        return [slice(start, start + step) for start in range(0, lines, step)]

    @property
    def parts(self) -> list[slice]:
        """The lines that may be in memory at once."""
        if not (isinstance(self.storage, Packed) and self.storage.is_streamed):
            return [slice(None)]
        return replace(self, bands=None).line_blocks(1 << 25)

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
        return (mean.T - self.frames[0]) * self.frames[1] if self.frames else mean.T

    def area_means(self, areas: Array) -> Floats:
        """The mean of each area's finite values. `areas` numbers them from 1, or is 0."""
        totals = np.zeros((2, int(areas.max()), self.shape[2]))
        for lines in self.parts:
            with self.take_lines(lines).source() as source:
                frames, is_single = self.frame_sources(), self.dtype == _SINGLE
                source.add_areas(frames, areas[lines], totals, is_single, get_threads())
        with np.errstate(invalid="ignore"):
            return (totals[0] / totals[1]).astype(self.dtype)

    def frame_sources(self) -> _core.Calibration | None:
        if self.frames is None:
            return None
        shape = (1, *self.shape[1:])
        dark, gain = (_core.Source(np.broadcast_to(frame, shape)) for frame in self.frames)
        return _core.Calibration(dark, gain)

    @contextmanager
    def source(self) -> Iterator[_core.Source]:
        stored, start, stop = self.storage, self.lines.start, self.lines.stop
        if not isinstance(stored, RawFile):
            window = slice(start, stop)
            values = stored.read(window) if isinstance(stored, Packed) else stored[window]
            yield _core.Source(values, self.bands, self.no_data)
            return
        interleave = _core.Interleave.__members__[stored.interleave]
        with stored.path.open("rb", buffering=0) as file:
            try:
                yield _core.Source.from_file(
                    file.fileno(),
                    stored.offset,
                    stored.dtype,
                    stored.shape,
                    interleave,
                    (start, stop),
                    (0, stored.shape[1]),
                    self.bands,
                    self.no_data,
                )
            except OSError as error:
                raise OSError(f"{stored.path}: {error}") from error
