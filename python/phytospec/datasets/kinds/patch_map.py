"""A map from the answers for patches."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Floats, Indices, Mask
from phytospec.data.band_images import band_means
from phytospec.data.cube import Cube
from phytospec.datasets.kinds.base import Dataset
from phytospec.datasets.kinds.patch_feed import PatchSet, packed
from phytospec.datasets.kinds.patches import Patches, patch_means


def _stretched(values: Floats, centres: Indices, length: int) -> Floats:
    """Interpolate along the first axis, from `centres` to every pixel."""
    places = np.interp(np.arange(length), centres, np.arange(len(centres)))
    before = places.astype(np.intp)
    share = (places - before).astype(np.float32)[:, None, None]
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(values) - 1)] * share


def map_patches(
    layout: Patches, cube: Cube, mask: Mask | None, answer: Callable[[Dataset], Floats]
) -> Floats:
    """(lines, samples, outputs), with NaN where there is no answer.

    A pixel blends the four patches around it, by their nearness and their share of leaf.
    """
    from phytospec.data.spectra import Spectra

    assert layout.size is not None
    assert layout.stride is not None
    size, (lines, samples, bands) = layout.size, cube.shape
    wanted = np.isfinite(band_means(cube, [np.arange(bands)])[0]) & (True if mask is None else mask)
    tops, lefts, covers = layout.grid(wanted, min(layout.stride, max(1, size // 2)))
    down, across = np.nonzero(covers if wanted.any() else [[1]])
    seen = wanted if layout.masked else np.ones_like(wanted)
    places = PatchSet.places_in(cube, 0, tops[down], lefts[across])
    patches = PatchSet(lambda _: cube, [packed(seen)], places, size)
    answers = answer(Dataset(Spectra(patch_means(patches, bands)), layout, patches))

    weights = covers[down, across, None] * np.isfinite(answers[:, :1])
    blend = np.zeros((*covers.shape, answers.shape[1] + 1), np.float32)
    blend[down, across] = np.hstack([np.nan_to_num(answers) * weights, weights])
    blend = _stretched(blend.swapaxes(0, 1), lefts + size // 2, samples).swapaxes(0, 1)
    image = _stretched(blend, tops + size // 2, lines)
    with np.errstate(invalid="ignore"):
        return np.where(wanted[..., None], image[..., :-1] / image[..., -1:], np.nan)
