"""From cubes to a table of spectra."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Indices, PathLike
from phytospec.data.capture import Capture, CubeOptions
from phytospec.data.cube import Cube
from phytospec.data.labels import read_labels
from phytospec.data.spectra import Spectra, join_spectra
from phytospec.data.study import Study
from phytospec.datasets import pixel_noise
from phytospec.datasets.areas import area_pixels, neighbour_pairs
from phytospec.datasets.inputs import as_list, as_study
from phytospec.datasets.squares import draw_regions, find_veins
from phytospec.io.label_files import Labels
from phytospec.kernels.arrays import whole_number
from phytospec.progress import track
from phytospec.segment.leaf_mask import EmptyMaskError, MaskChoice, is_auto, resolve_mask

_PER = ("pixel", "region", "cube", "random", "interior", "sample")
_NOISE_PIXELS, _FEWEST_NOISE_PIXELS = 6000, 32  # In all, and from each cube.


class _Drawing(NamedTuple):
    regions: int
    size: int | None
    rng: np.random.Generator
    noise_pixels: int


def extract(
    cube: Any,
    labels: ArrayLike | PathLike | None = None,
    per: str | None = None,
    *,
    mask: MaskChoice = "auto",
    regions: int | None = None,
    size: int | None = None,
    seed: int = 0,
    drawn: bool = True,
    **options: Unpack[CubeOptions],
) -> Spectra:
    """Take the labelled spectra from a cube, a study, a folder of cubes, or a list of them.

    `labels` is an image or its path, with 0 for unlabelled. A cube without labels gives the
    spectra within `mask`. `per` is "pixel"; "region", the mean of each connected area of one label
    value; or "cube", the mean of each label value in each cube. The default is "pixel" for
    labelled cubes and "cube" for others.

    "random" gives the means of up to `regions` (10) squares of `size` pixels, drawn from each label
    value or else each leaf. "interior" keeps them clear of veins and edges. "sample" gives
    `regions` random pixels of each cube. `labels=False` passes over a study's label images.
    Without `labels`, those `drawn` in the viewer come before a study's.
    """
    if per not in (None, *_PER):
        raise ValueError(f"per must be one of {', '.join(_PER)}, not {per!r}.")
    if per not in ("random", "interior", "sample") and not regions is size is None:
        raise ValueError("regions and size apply where per is random, interior or sample.")
    study = as_study(as_list(cube), labels=labels, **options)
    if labels is False:
        study = Study(map(Capture.without_labels, study), study.sheets)
    elif labels is None and drawn:
        study = study.with_drawn_labels()
    drawing = _Drawing(
        10 if regions is None else whole_number("regions", regions, 1),
        None if size is None else whole_number("size", size, 1),
        np.random.default_rng(seed),
        max(_FEWEST_NOISE_PIXELS, _NOISE_PIXELS // max(1, len(study))),
    )
    labelled = [capture for capture in study if "labels" in capture.settings]
    if 0 < len(labelled) < len(study):
        warnings.warn(
            f"{len(study) - len(labelled)} cubes have no labels, and are left out.", stacklevel=2
        )
    parts = []
    captures = labelled or study.captures
    for capture in track(captures, "Extracting spectra"):
        try:
            parts.append(_extract_one(study.open(capture), capture, per, mask, drawing))
        except EmptyMaskError as error:
            if len(captures) == 1:
                raise
            warnings.warn(f"{error} It is left out.", stacklevel=2)
    if not parts:
        raise ValueError("No cube has a labelled or masked pixel.")
    spectra = join_spectra(parts)
    study.note_whites(spectra.meta)
    spectra.files += (*study.paths, *mask_files(mask))
    return spectra


def mask_files(mask: MaskChoice) -> list[Path]:
    return [Path(mask)] if isinstance(mask, str | os.PathLike) and Path(mask).is_file() else []


def _wanted(cube: Cube, capture: Capture, mask: MaskChoice) -> Labels:
    if "labels" not in capture.settings:
        inside = resolve_mask(cube, mask)
        return Labels(
            np.ones(cube.shape[:2], int) if inside is None else inside.astype(int), {}, ()
        )
    labels = read_labels(capture.settings["labels"], cube)
    # Labels may mark background on purpose, so only the user's own mask trims them.
    inside = None if is_auto(mask) else resolve_mask(cube, mask)
    return labels if inside is None else labels._replace(image=labels.image * inside)


def _areas(cube: Cube, image: Array, per: str, is_labelled: bool, drawing: _Drawing) -> Array:
    """A number for each area whose mean is wanted, and 0 elsewhere."""
    from skimage.measure import label

    if per in ("pixel", "cube", "region"):
        return label(image, connectivity=2) if per == "region" else image
    if per == "sample":
        chosen = drawing.rng.permutation(np.flatnonzero(image))[: drawing.regions]
        return np.bincount(chosen, minlength=image.size).reshape(image.shape)
    veins = find_veins(cube, image > 0) if per == "interior" else None
    sources = np.searchsorted(np.union1d(0, image), image) if is_labelled else label(image)
    return draw_regions(sources, drawing.regions, drawing.size, veins, drawing.rng)


def _means_and_noise(
    cube: Cube, areas: Array, member: Indices, is_labelled: bool, budget: int
) -> tuple[Floats, list[str | None]]:
    """Larger areas get more of the `budget` of pixels. An area without neighbours gets no noise."""
    roots = np.sqrt(np.bincount(member))
    kept = np.minimum(budget * roots // roots.sum() + 2, pixel_noise.most_pixels(cube.shape[2]))
    kept = kept.astype(int)
    pairs = neighbour_pairs(areas, member, np.maximum(kept, _FEWEST_NOISE_PIXELS))
    numbered, wanted = np.zeros(areas.shape, np.int32), np.zeros(areas.shape, bool)
    numbered[areas != 0] = member + 1
    places, order = np.unique(pairs.ravel(), return_inverse=True)
    wanted.flat[np.flatnonzero(areas)[places]] = True
    means, seen = cube.pixels.area_means(numbered), area_pixels(cube, wanted)[order]
    each = np.split(
        seen.reshape(len(pairs), 2, cube.shape[2]),
        np.searchsorted(member[pairs[:, 0]], np.arange(1, len(means))),
    )
    return means, [
        pixel_noise.PixelNoise.measure(mean, own[:, 0], own[:, 1], count, is_labelled).text()
        if len(own)
        else None
        for mean, own, count in zip(means, each, kept, strict=True)
    ]


def _extract_one(
    cube: Cube, capture: Capture, per: str | None, mask: MaskChoice, drawing: _Drawing
) -> Spectra:
    is_labelled = "labels" in capture.settings
    labels = _wanted(cube, capture, mask)
    if not labels.image.any():
        cause = "no labelled pixel" if is_labelled else "an empty mask: no leaf was found"
        raise EmptyMaskError(f"{cube.name} has {cause}.")
    per = per or ("pixel" if is_labelled else "cube")
    areas = (
        labels.image if per == "pixel" else _areas(cube, labels.image, per, is_labelled, drawing)
    )
    lines, samples = np.nonzero(areas)
    value = labels.image[lines, samples]
    columns: dict[str, Any]
    if per in ("pixel", "sample"):
        values, columns = area_pixels(cube, areas), {"line_px": lines, "sample_px": samples}
    else:
        _, first, member = np.unique(areas[lines, samples], return_index=True, return_inverse=True)
        value, sizes = value[first], np.bincount(member)
        values, noise = _means_and_noise(cube, areas, member, is_labelled, drawing.noise_pixels)
        columns = {
            "region_number": np.arange(1, len(first) + 1),
            "area_px": sizes,
            "line_px": (np.bincount(member, lines) / sizes).round().astype(int),
            "sample_px": (np.bincount(member, samples) / sizes).round().astype(int),
            pixel_noise.COLUMN: noise,
        }
    if is_labelled:
        columns = {"label": labels.named(value), **columns}
    spectra = capture.describe(values, cube, **columns)
    spectra.files += labels.files
    return spectra
