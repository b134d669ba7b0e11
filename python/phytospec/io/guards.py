"""Limits on what a file may claim, and one kind of error for every damaged file."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.io.signatures import real_kind

MOST_BANDS = 100_000
MOST_SIDE = 10_000_000
_MOST_CUBE_BYTES = 1 << 40
MOST_UNPACKED_BYTES = 16 << 30  # Of what is read whole.
MOST_TABLE_BYTES = 2 << 30
MOST_TEXT_BYTES = 256 << 20  # Of headers, spectrometer files and outlines.
# Deflate packs no tighter than about 1,000 to 1. Small blank images may, by other means.
_MOST_PACKING, _ALWAYS_ALLOWED = 2000, 256 << 20


def in_words(size: float) -> str:
    power = min(int(size).bit_length() - 1, 49) // 10 if size >= 1 else 0
    return f"{size / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def check_size(path: Path, size: int, most: int) -> None:
    if size > most:
        raise ValueError(f"{path} holds {in_words(size)}, and the limit is {in_words(most)}.")


def check_file(path: Path, most: int) -> None:
    """A pipe or a device would be read for ever."""
    if not path.is_file():
        raise FileNotFoundError(f"{path}: there is no such file.")
    check_size(path, path.stat().st_size, most)


def check_cube(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    claim = " x ".join(map(str, shape))
    if dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {dtype} values, which are not real numbers.")
    if len(shape) != 3 or 0 in shape:
        raise ValueError(f"{path} holds {claim} values, and a cube is lines x samples x bands.")
    if max(shape[:2]) > MOST_SIDE or shape[2] > MOST_BANDS:
        raise ValueError(
            f"{path} claims {claim} values. The limits are {MOST_SIDE:,} lines or samples, and "
            f"{MOST_BANDS:,} bands."
        )
    check_size(path, prod(shape) * dtype.itemsize, _MOST_CUBE_BYTES)


def check_packed(path: Path, size: int, most: int = MOST_UNPACKED_BYTES) -> None:
    """For a file that unpacks to `size` bytes."""
    check_size(path, size, most)
    if size > max(_ALWAYS_ALLOWED, _MOST_PACKING * path.stat().st_size):
        raise ValueError(
            f"{path} claims {in_words(size)} of values, which its {in_words(path.stat().st_size)} "
            "cannot hold."
        )


def check_chunks(
    path: Path, shape: tuple[int, ...], chunks: tuple[int, ...], dtype: np.dtype[Any]
) -> None:
    """For a cube of which only some `chunks` are unpacked at a time."""
    check_size(path, prod(chunks) * dtype.itemsize, MOST_UNPACKED_BYTES)
    check_packed(path, prod(shape) * dtype.itemsize, _MOST_CUBE_BYTES)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Libraries answer a damaged file with errors of any type. Ours name the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ValueError | OSError) and str(path) in str(error):
            raise
        cause = real_kind(path) or str(error) or type(error).__name__
        raise ValueError(f"{path} is not a readable {kind}: {cause}") from error
