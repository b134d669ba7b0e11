"""Cubes and maps as RGB images."""

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.data.band_images import (
    are_fractions,
    bands_between,
    colour_bands_of,
    false_colour_bands,
)
from phytospec.data.cube import Cube
from phytospec.data.quantiles import quantile
from phytospec.measure.severity import Severity

BACKGROUND = (24, 26, 28)
NO_DATA = (255, 255, 255)
FLAGGED = (205, 215, 255)
# Blue-green against orange stays apart for colour-blind readers.
_HEALTHY = [(27, 138, 120), (102, 194, 165), (14, 88, 80)]
_DISEASED = [(255, 140, 26), (220, 50, 70), (250, 220, 70), (200, 110, 200), (150, 85, 40)]
LESION = _DISEASED[0]
_IGNORED = [(130, 134, 140), (185, 188, 192), (85, 88, 94)]
_GAMMA = (255 * np.linspace(0, 1, 1024) ** (1 / 1.6)).astype(np.uint8)


def _distinct(count: int) -> list[tuple[int, ...]]:
    from matplotlib import colormaps

    # Strong shades come first, then their pale partners.
    table = np.vstack([colormaps[name](np.r_[0:20:2, 1:20:2]) for name in ("tab20", "tab20b")])
    return [
        tuple(colour) for colour in (np.resize(table, (count, 4))[:, :3] * 255).astype(int).tolist()
    ]


def class_colours(count: int, severity: Severity) -> Array:
    """A (classes, 3) table, which shows each class's part in severity where it can."""
    roles = [
        (severity.healthy, _HEALTHY),
        (severity.ignore, _IGNORED),
        (severity.diseased(count), _DISEASED),
    ]
    if not severity.healthy or any(len(members) > len(shades) for members, shades in roles):
        return np.array(_distinct(count), np.uint8)
    colours = np.zeros((count, 3), np.uint8)
    for members, shades in roles:
        for member, shade in zip(members, shades, strict=False):
            colours[member] = shade
    return colours


def paint_labels(labels: Array, colours: Array, mask: Mask | None) -> Array:
    image: Array = np.vstack([BACKGROUND, colours]).astype(np.uint8).take(labels, axis=0)
    if (is_missing := (labels == 0) & (True if mask is None else mask)).any():
        image[is_missing] = NO_DATA
    return image


def value_colours() -> Array:
    from matplotlib import colormaps

    return colormaps["viridis"](np.arange(256), bytes=True)[:, :3]


def value_steps(values: Floats, within: Mask | None = None) -> tuple[Array, float, float]:
    """Labels from 1 to 256 for the values' central 98%, 0 for NaN, and the ends of that range."""
    known = np.isfinite(values)
    seen = values[known if within is None else known & within]
    low, high = np.quantile(seen, [0.01, 0.99]).tolist() if len(seen) else (0, 1)
    steps = np.clip((values - low) * (255 / (high - low or 1)), 0, 255) + 1
    return np.where(known, steps, 0).astype(np.uint16), low, high


def colour_bands(cube: Cube) -> tuple[list[Indices], str]:
    """Those to show as red, green and blue; and whether that is true colour or false."""
    if (colours := colour_bands_of(cube)) is not None:
        return colours, "true colour"
    found = [bands_between(cube, centre - 10, centre + 10, 30) for centre in (640, 550, 465)]
    band_sets = [each for each in found if each is not None]
    # Near infrared as green keeps a plant green.
    infrared = bands_between(cube, 790, 810, 60)
    if len(band_sets) == 2 and infrared is not None:
        return [band_sets[0], infrared, band_sets[1]], "false colour"
    return false_colour_bands(cube), "false colour"


def photograph(cube: Cube, light: Floats, mask: Mask | None) -> Array:
    """`light` is (3, lines, samples), from the `colour_bands` of `cube`. It is used up."""
    if not np.isfinite(light).all():
        light = np.nan_to_num(light, False, posinf=0, neginf=0)
    # Exposed for the leaves, not for a bright panel beside them.
    shown = np.flatnonzero(mask) if mask is not None and mask.any() else np.arange(light[0].size)
    sample = light[:, *np.divmod(shown[:: 1 + len(shown) // 20_000], light.shape[2])]
    if not are_fractions(cube, sample):  # Counts have a dark level, and haze adds another.
        black = 0.8 * np.quantile(sample, 0.01, axis=1, keepdims=True)
        sample = sample - black
        light -= black[..., None]
    white = 1.3 * quantile(sample, 0.99)
    image = np.empty((*light.shape[1:], 3), np.uint8)
    for channel, plane in enumerate(light):
        plane *= 1023 / white if white > 0 else 0
        image[..., channel] = _GAMMA.take(plane.clip(0, 1023, out=plane).astype(np.intp))
    return image
