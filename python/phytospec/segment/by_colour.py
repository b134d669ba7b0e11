"""Leaves in red, green and blue: what stands out from the background as tissue does.

The background is modelled in a small copy of the image, so no window changes the result.
"""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Array, Floats, Image, Mask
from phytospec.engine.windows import Windows
from phytospec.segment.morphology import grown, without_holes
from phytospec.segment.runs import Runs
from phytospec.segment.survey import otsu, thinned
from phytospec.segment.trays import usual_pieces

_WORKING_PIXELS, _LONGEST_STEP = 600_000, 8  # In a still larger image, leaves would be mere dots.
_FLOOR = 0.06  # Of the brightest. It keeps the ratios of dark pixels from being noise.
_NO_BACKGROUND = 0.15  # Paper, cloth and agar are less warm.
_FAINT = 0.045  # The least rise in warmth that counts.
_DARK, _SHADE = 0.33, (0.12, 0.35)  # Shares of the background's light, and of the leaves' warmth.
_SOFT = 0.035  # The edge of a shadow changes the light by less than this share in a pixel.
_LEAST_AREA, _LEAST_WIDTH, _LEAST_SHARPNESS = 0.1, 0.3, 0.5  # Of a tray's usual leaf.
_LEAST_GAP, _LIKE_GROUND = 0.004, 0.3  # Shares of the image, and of the background's light.
_HOARY = 1.4  # How much brighter than a dark tray its leaves are.


def _warmth(rgb: Floats, floor: float) -> Floats:
    """Green, yellow and brown all lack blue."""
    warm, blue = np.maximum(rgb[0], rgb[1]), rgb[2]
    return (warm - blue) / (np.abs(warm) + np.abs(blue) + floor)


def _is_green(rgb: Floats, floor: float) -> Mask:
    return np.asarray(rgb[1] - np.maximum(rgb[0], rgb[2]) > 0.03 * (rgb[1] + floor))


def _opened(mask: Mask, steps: int) -> Mask:
    return grown(~grown(~mask, steps), steps)


def _blurred(rgb: Floats) -> Floats:
    padded = np.pad(rgb, [(0, 0), (1, 1), (1, 1)], "edge")
    lines = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
    return (lines[..., :-2] + lines[..., 1:-1] + lines[..., 2:]) / 9


def _usual(values: Floats, known: Mask) -> Floats:
    """Of the `known` pixels around each one."""
    from scipy import ndimage

    step = max(1, max(known.shape) // 64)
    values, weights = values[::step, ::step], known[::step, ::step].astype(np.float32)
    overall = np.median(values[weights > 0] if weights.any() else values)
    sums = ndimage.gaussian_filter(np.stack([values * weights, weights]), 5, axes=(1, 2))
    field = (sums[0] + 1e-3 * overall) / (sums[1] + 1e-3)
    return np.asarray(field.repeat(step, 0).repeat(step, 1)[: known.shape[0], : known.shape[1]])


def _steepness(rgb: Floats, floor: float) -> Floats:
    logs = np.pad(np.log(rgb.clip(0) + floor), [(0, 0), (1, 1), (1, 1)], "edge")
    down, across = logs[:, 2:, 1:-1] - logs[:, :-2, 1:-1], logs[:, 1:-1, 2:] - logs[:, 1:-1, :-2]
    return np.asarray(np.sqrt((down**2 + across**2).max(axis=0)) / 2)


def _reached(allowed: Mask, seeds: Mask) -> Mask:
    runs = Runs.of(allowed, diagonally=False)
    is_seeded = np.bincount(runs.pieces, runs.sums(seeds.view(np.uint8))) > 0
    return runs.paint(is_seeded[runs.pieces])


def _pale_or_black(
    rgb: Floats, steepness: Floats, sure: Mask, floor: float, levels: tuple[float, float]
) -> Mask:
    """Dead tissue is a little warmer than the background, or far darker, within a sharp edge."""
    (low, high), warmth, light = levels, _warmth(rgb, floor), rgb.max(axis=0) + floor
    ground = warmth < low + _FAINT
    rise, usual_light = warmth - _usual(warmth, ground), _usual(light, ground)
    noise, level = np.median(thinned(np.stack([np.abs(rise[ground]), light[ground]])), axis=1)
    is_dimmed = (light < usual_light) & ~_is_green(rgb, floor)
    is_shade, may_be_shade = (is_dimmed & (rise < share * (high - low)) for share in _SHADE)
    is_dark = light < _DARK * np.minimum(usual_light, level)
    candidates = ((rise > max(_FAINT, 4 * noise)) & ~is_shade) | is_dark
    is_soft = (steepness < _SOFT) & ~sure
    candidates &= ~grown(_reached(is_soft, is_soft & ~candidates) & candidates, 2)
    runs = Runs.of(sure)
    if usual_pieces(np.bincount(runs.pieces, runs.lengths)) is None:
        return _opened(candidates, 2)
    # On a tray, rims of shade would join neighbours. They are narrower than a dead leaf.
    candidates &= ~sure
    wide = _opened(candidates, 5) | _opened(candidates & (is_dark | ~may_be_shade), 2)
    return np.asarray(grown(wide, 3) & candidates)


def _without_clutter(mask: Mask, sure: Mask, steepness: Floats) -> Mask:
    """On a tray, glints, rims and writing are smaller, thinner or softer than its leaves."""
    runs = Runs.of(mask)
    edge = mask & grown(~mask, 1)
    steps: Array = (edge * np.minimum(100 * steepness, 255)).astype(np.uint8)
    area = np.bincount(runs.pieces, runs.lengths)
    outline, sharpness = (np.bincount(runs.pieces, runs.sums(each)) for each in (edge, steps))
    if (is_usual := usual_pieces(area)) is None:
        return mask
    usual = np.median(area[is_usual])
    is_leaf = area >= _LEAST_AREA * usual
    outline = np.maximum(outline, 1)
    for values, least in ((area / outline, _LEAST_WIDTH), (sharpness / outline, _LEAST_SHARPNESS)):
        is_leaf &= values >= least * np.median(values[is_usual])
    is_leaf |= np.bincount(runs.pieces, runs.sums(sure)) > usual / 3
    return runs.paint(is_leaf[runs.pieces])


def _gaps(found: Mask, filled: Mask, rgb: Floats, floor: float) -> Mask:
    """Large holes that show the background, as between the stalks of a plant."""
    runs = Runs.of(filled & ~found, diagonally=False)
    area = np.bincount(runs.pieces, runs.lengths)
    if filled.all() or not (is_large := area > _LEAST_GAP * found.size).any():
        return np.zeros_like(found)
    ground = np.median(thinned(rgb[:, ~filled]), axis=1)[:, None, None] + floor
    is_like = (np.abs(rgb + floor - ground) < _LIKE_GROUND * ground).all(axis=0)
    like = np.bincount(runs.pieces, runs.sums(is_like.view(np.uint8)))
    return runs.paint((is_large & (like > 0.7 * area))[runs.pieces])


def _hoary(found: Mask, rgb: Floats) -> Mask:
    """On a dark tray, a disc that is grey with hairs or spores has the size of the others."""
    runs, light = Runs.of(found), rgb.max(axis=0)
    area = np.bincount(runs.pieces, runs.lengths)
    if (is_usual := usual_pieces(area)) is None or found.all():
        return np.zeros_like(found)
    usual = np.median(area[is_usual])
    leaves = runs.paint(is_usual[runs.pieces])
    ground, tissue = (np.median(light[each][::16]) for each in (~found, leaves))
    if tissue < _HOARY * ground:
        return np.zeros_like(found)
    bright = ((light > (ground + tissue) / 2) | found) & ~leaves
    runs = Runs.of(_opened(bright, max(1, int(np.sqrt(usual) / 8))))
    sizes = np.bincount(runs.pieces, runs.lengths) / usual
    _, line, left = runs.places(0)
    middles = left + (runs.lengths - 1) / 2
    sums = [
        runs.lengths * each for each in (line, middles, line**2 + middles**2 + runs.lengths**2 / 12)
    ]
    down, across, squares = (np.bincount(runs.pieces, each) / (sizes * usual) for each in sums)
    # No shape lies closer around its centre than a disc, and a sheen is far from one.
    is_round = 2 * np.pi * (squares - down**2 - across**2) < 1.04 * sizes * usual
    return grown(runs.paint((is_round & (np.abs(sizes - 1) < 0.3))[runs.pieces]), 2) & bright


def by_colour(read: Callable[[slice], Floats], windows: Windows) -> Image:
    """`read(lines)` gives finite (3, lines, samples)."""
    height, width = windows.shape
    step = int(np.ceil(np.sqrt(height * width / _WORKING_PIXELS)))
    middle = min(step // 2, height - 1, width - 1)
    parts = (read(at)[:, (middle - at.start) % step :: step, middle::step].copy() for at in windows)
    small = np.concatenate(list(parts), axis=1).astype(np.float32, copy=False)
    pixels = thinned(small.reshape(3, -1))
    floor = _FLOOR * abs(float(np.quantile(pixels, 0.999))) or 1
    threshold, low, high = otsu(_warmth(pixels, floor))
    if low >= _NO_BACKGROUND or _is_green(pixels, floor).mean() > 0.8:
        return windows.image(lambda at: np.ones((at.stop - at.start, width), bool))
    if step > _LONGEST_STEP:
        return without_holes(
            windows.image(lambda at: _warmth(read(at), floor) > threshold), windows
        )
    warmth, smooth = _warmth(small, floor), _blurred(small)
    # A bright corner of the background may be a little warm too, but not green.
    is_dim = small.max(axis=0) < 0.85 * np.median(pixels.max(axis=0))
    is_plain = _is_green(small, floor) | is_dim | (warmth > (threshold + high) / 2)
    sure = (warmth > threshold) & is_plain
    steepness = _steepness(smooth, floor)
    found = sure | _pale_or_black(smooth, steepness, sure, floor, (low, high))
    found |= _hoary(found, smooth)
    filled = without_holes(found, Windows.of(found.shape))[:]
    gaps = _gaps(found, filled, smooth, floor)
    found = _without_clutter(filled & ~gaps, sure, steepness)
    if step == 1:
        return windows.image(lambda lines: found[lines])
    inner, outer = found & ~(sure & grown(~found, 1)), grown(found, 1)
    across = np.minimum(np.arange(width) // step, found.shape[1] - 1)

    def enlarged(mask: Mask, lines: slice) -> Mask:
        return mask[np.minimum(np.arange(lines.start, lines.stop) // step, len(mask) - 1)][
            :, across
        ]

    def in_full(lines: slice) -> Mask:
        """The edges of green tissue are found again, pixel by pixel."""
        is_sure = _warmth(read(lines), floor) > threshold
        return np.asarray(enlarged(inner, lines) | (enlarged(outer, lines) & is_sure))

    whole = without_holes(windows.image(in_full), windows)
    return windows.image(lambda at: whole[at] & ~enlarged(gaps, at)) if gaps.any() else whole
