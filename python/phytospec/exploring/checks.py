"""Faults of the captures: noisy bands, saturation, stripes, and a white reference that drifts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import ndimage

from phytospec import _core
from phytospec.aliases import Floats, Indices
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.diagnostics import first_few

_LINES = 48
_LEAST_SIGNAL, _NOISIER = 30, 3  # A band's mean over its noise; and its noise over the usual.
_MOST_SATURATED, _MOST_STRIPES, _MOST_DRIFT = 0.5, 1, 2  # In percent.


def _some_lines(cube: Cube) -> Floats:
    return cube.read(
        slice(None, None, 1 + cube.shape[0] // _LINES), slice(None, None, 1 + cube.shape[2] // 32)
    )


def _saturated_percent(stored: Cube) -> float:
    values = np.nan_to_num(_some_lines(stored))
    if stored.is_photograph:  # Any vivid colour fills one of its channels.
        return np.nan
    is_top = (values == values.max()).any(axis=2)
    return 100 * float(is_top.mean()) * _core.is_ceiling(float(values.max()))


def _stripes_percent(cube: Cube) -> float:
    """What sets columns apart from their neighbours in both halves of the image alike."""
    values = _some_lines(cube)
    if min(values.shape[:2]) < 8:
        return np.nan
    sides = (values[:, :-2] + values[:, 2:]) / 2
    level = np.abs(sides) + 0.2 * np.nanmedian(np.abs(values)) + 1e-30
    ridges = np.nan_to_num((values[:, 1:-1] - sides) / level)
    upper, lower = (np.median(half, axis=0) for half in np.array_split(ridges, 2))
    # An edge in the scene is a few columns, and stripes are most of them.
    shared = np.clip(upper * lower, *np.quantile(upper * lower, [0.02, 0.98]))
    by_chance = 3 * shared.std() / np.sqrt(len(shared))
    return 100 * float(np.sqrt(max(0, shared.mean() - by_chance) / 1.5))


def white_spectrum(cube: Cube, stored: Cube) -> Floats | None:
    """The counts that calibration turns into a reflectance of 1."""
    if not cube.calibrated or cube.pixels.calibration is None or stored.pixels.calibration:
        return None
    return np.nanmedian(1 / np.atleast_2d(cube.pixels.calibration.gain), axis=0)


def check_capture(capture: Capture, cube: Cube) -> tuple[dict[str, float], Floats | None]:
    """Also its white reference."""
    stored = capture.stored()
    found = {
        "saturated_percent": _saturated_percent(stored),
        "stripes_percent": _stripes_percent(cube),
    }
    return found, white_spectrum(cube, stored)


def white_drift(whites: list[Floats | None]) -> Floats:
    """The largest change of each cube's from the first, in percent, over broad bands."""
    first = next((each for each in whites if each is not None), None)

    def change(white: Floats | None) -> float:
        if white is None or first is None or white.shape != first.shape:
            return np.nan
        ratios = ndimage.median_filter(
            np.nan_to_num(white / first, nan=1), 1 + len(first) // 12, mode="nearest"
        )
        return 100 * float(np.abs(ratios - 1).max())

    return np.array(list(map(change, whites)))


def band_table(values: Floats, steps: Floats | None, known: Indices, names: Floats) -> pd.DataFrame:
    """Each band's mean and noise. Without neighbouring pixels, noise is a band's own roughness."""
    noise, used = np.full(values.shape[1], np.nan), values[:, known]
    if steps is not None and len(steps):
        # Shade and texture move all bands together, and noise does not.
        used = steps[:, known] / np.sqrt(2)
    if len(known) >= 12:
        rough = np.diff(used, 4) / np.sqrt(70)
        noise[known] = np.pad(
            1.48 * np.median(np.abs(rough - np.median(rough, axis=0)), axis=0), 2, "edge"
        )
    mean = np.full(values.shape[1], np.nan)
    mean[known] = values[:, known].mean(axis=0)
    table = pd.DataFrame({"band": names, "mean": mean, "noise": noise})
    is_weak = table["mean"].abs() < _LEAST_SIGNAL * table["noise"]
    is_noisy = is_weak & (table["noise"] > _NOISIER * table["noise"].median())
    return table.assign(noisy=is_noisy | table["mean"].isna())


def _spans(bands: pd.DataFrame) -> str:
    noisy = bands[bands["noisy"]]
    runs = noisy["band"].groupby(noisy.index - np.arange(len(noisy)))
    return first_few(f"{own.min():g}" + f" to {own.max():g}" * (len(own) > 1) for _, own in runs)


def faults(bands: pd.DataFrame, cubes: pd.DataFrame | None) -> Iterator[str]:
    if bands["noisy"].any():
        yield f"{bands['noisy'].sum()} bands are noisy or empty: {_spans(bands)}."
    limits = {
        "saturated_percent": (_MOST_SATURATED, "are saturated, in up to {:.1f}% of their pixels"),
        "stripes_percent": (_MOST_STRIPES, "have stripes of up to {:.1f}%. Check their references"),
        "white_change_percent": (
            _MOST_DRIFT,
            "have a white reference up to {:.1f}% from the first",
        ),
    }
    for column, (limit, text) in limits.items():
        if cubes is not None and len(own := cubes[cubes[column] > limit]):
            yield f"{len(own)} cubes {text.format(own[column].max())}: {first_few(own['cube'])}."
