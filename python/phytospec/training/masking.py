"""Learning from the labels which pixels a map is to cover."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.datasets.labelled_images import LabelledImages
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE, Windows
from phytospec.measure.severity import is_not_blade
from phytospec.model.masking import Masking
from phytospec.segment.regions import find_regions
from phytospec.segment.runs import Runs
from phytospec.training.label_tiles import LabelStyle
from phytospec.training.samples import Samples

_MOST_EXAMINED = 8  # Cubes.
_FULL_FRAME, _LEAST_KEPT = 0.9, 0.7
_SPECKS = 0.002  # The share of the labelled leaves' area that lies in pieces too small to count.


def _some_sources(images: LabelledImages) -> list[tuple[int, Array]]:
    sources = list(images.by_source())
    return sources[:: -(-len(sources) // _MOST_EXAMINED)]


def _least_area(images: LabelledImages, background: list[str]) -> int | None:
    areas = []
    for source in (images.sources[number] for number, _ in _some_sources(images)):
        cube = source.cube()
        if cube.shape[0] * cube.shape[1] <= MOST_PIXELS_AT_ONCE:
            labels = source.labels(cube)
            values = np.unique(image := labels.image[:])
            names = np.char.lower(labels.named(values).astype(str))
            runs = Runs.of(np.isin(image, values[(values != 0) & ~np.isin(names, background)]))
            areas += np.bincount(runs.pieces, runs.lengths).tolist()
    if not areas:
        return None
    ranked = np.sort(areas)
    return int(ranked[np.searchsorted(np.cumsum(ranked), _SPECKS * ranked.sum())] // 4)


def _share_kept(samples: Samples) -> float:
    """By the automatic mask, of the class that it keeps least of."""
    images, kept = samples.data.detail, np.full(len(samples.y), np.nan)
    for number, rows in _some_sources(images):
        cube, (_, down, across) = images.sources[number].cube(), images.places[rows].T
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            regions = find_regions(cube, "auto")
        for lines in Windows.of(cube.shape):
            here = (down >= lines.start) & (down < lines.stop)
            kept[rows[here]] = regions.mask_of(lines)[down[here] - lines.start, across[here]]
    classes, y = np.unique(samples.y, return_inverse=True)
    counts = np.isfinite(kept) & ~np.array([is_not_blade(str(name)) for name in classes])[y]
    shares = pd.Series(kept[counts]).groupby(y[counts]).mean()
    return float(shares.min()) if len(shares) else 1


def learn_masking(
    samples: Samples, classes: Array, style: LabelStyle | None, roles: Mapping[str, str]
) -> Masking:
    """`style` is None unless the labels are images."""
    names = [str(name).casefold() for name in classes]
    background = [name for name in names if roles.get(name) == "background"]
    background += [n for n in names if n == "background" and roles.get(n, "ignored") == "ignored"]
    if background and len(background) < len(names):
        is_outlined = style is not None and style.are_outlines
        least = _least_area(samples.data.detail, background) if is_outlined else None
        return Masking(list(map(names.index, background)), least)
    if style is None:
        return Masking()
    is_full = style.labelled_share >= _FULL_FRAME
    return Masking(is_whole_frame=bool(is_full or _share_kept(samples) < _LEAST_KEPT))
