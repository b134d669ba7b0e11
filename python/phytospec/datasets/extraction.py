"""From cubes to a table of spectra."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Array, CubeSource, Floats, Image, Indices
from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.data.label_fit import require_fit
from phytospec.data.labels import read_labels
from phytospec.data.spectra import Spectra, join_spectra
from phytospec.data.study import Study
from phytospec.datasets import pixel_noise
from phytospec.datasets.areas import area_pixels, neighbour_pairs
from phytospec.datasets.common_bands import on_common_bands
from phytospec.datasets.inputs import as_list, as_study
from phytospec.datasets.labelled_images import LabelledImages, Source
from phytospec.datasets.sampling import (
    WEIGHT_COLUMN,
    Marked,
    count_values,
    draw_pixels,
    plan_sample,
)
from phytospec.datasets.squares import draw_regions, find_veins
from phytospec.diagnostics import merging_warnings
from phytospec.engine.windows import Windows
from phytospec.io.label_files import Labels
from phytospec.kernels.arrays import whole_number
from phytospec.notices import warn
from phytospec.options.data import ExtractOptions
from phytospec.options.declaring import takes
from phytospec.progress import track
from phytospec.segment.places import leaves_of
from phytospec.segment.regions import MaskChoice, find_regions, is_auto, is_unmasked, mask_files

_NOISE_PIXELS, _FEWEST_NOISE_PIXELS = 6000, 32  # In all, and from each cube.
_SPECTRA_BY_PER = {
    "pixel": "those of single pixels",
    "sample": "those of random pixels",
    "region": "the means of connected areas",
    "cube": "each cube's means",
    "random": "the means of random squares",
    "interior": "the means of random squares, clear of veins and edges,",
}
_log = logging.getLogger("phytospec")


class _Drawing(NamedTuple):
    regions: int
    size: int | None
    rng: np.random.Generator
    noise_pixels: int


@takes(ExtractOptions)
def extract(cube: CubeSource, options: ExtractOptions) -> Spectra:
    """Take spectra out of cubes, with their labels.

    In a label image, 0 means unlabelled. A cube without labels gives the spectra within ``mask``,
    and ``labels=False`` ignores a study's label images.

    With ``per="region"``, each connected area of one label gives its mean, and with ``"cube"``,
    each label in each cube does. ``"random"`` and ``"interior"`` give the means of up to
    ``regions`` squares (by default, 10) from each label, or else from each leaf.

    Parameters
    ----------
    cube : Cube, Study, path or a list of them
        A path is a cube, a folder of cubes or a study sheet.

    Returns
    -------
    Spectra
        Its ``meta`` has ``cube``, ``label``, the place as ``line_px`` and ``sample_px``, and the
        study's own columns.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> spectra = ps.extract(sheet, per="cube")
    >>> spectra.shape
    (7, 20)
    >>> spectra.meta["label"][:2].tolist()
    ['healthy', 'diseased']
    """
    return extract_dataset(cube, options)[0]


@merging_warnings()
def extract_dataset(
    cube: CubeSource, options: ExtractOptions
) -> tuple[Spectra, LabelledImages | None]:
    """If the spectra are pixels, also the images that they lie in."""
    regions, size = options.regions, options.size
    if options.per not in ("random", "interior", "sample") and not regions is size is None:
        raise ValueError("regions and size apply where per is random, interior or sample.")
    most = whole_number("max_pixels", options.max_pixels or 0, 0)
    study = as_study(as_list(cube), options)
    if options.labels is False:
        study = Study(map(Capture.without_labels, study), study.sheets)
    elif options.labels is None and options.drawn:
        study = study.with_drawn_labels()
    drawing = _Drawing(
        10 if regions is None else whole_number("regions", regions, 1),
        None if size is None else whole_number("size", size, 1),
        np.random.default_rng(options.seed),
        max(_FEWEST_NOISE_PIXELS, _NOISE_PIXELS // max(1, len(study))),
    )
    labelled = [capture for capture in study if "labels" in capture.settings]
    if 0 < len(labelled) < len(study):
        warn(f"{len(study) - len(labelled)} cubes have no labels, and are left out.")
    captures, per = labelled or study.captures, options.per or ("pixel" if labelled else "cube")
    plans = _plan_sample(study, captures, options.mask, most) if per == "pixel" and most else {}
    parts, sources, calibrated = [], [], 0
    for capture, opened, labels in _marked_cubes(study, captures, options.mask):
        calibrated += opened.calibrated
        places = _places_of(opened, capture, labels, options.mask)
        if per == "pixel":
            part = _pixels(opened, capture, labels, places, plans.get(capture), drawing.rng)
        else:
            part = _from_areas(opened, capture, labels, places, per, drawing)
        part.files += labels.files
        parts.append(part)
        wanted = partial(_wanted, capture=capture, mask=options.mask)
        sources.append(Source(capture, partial(study.open, capture), wanted))
    if not parts:
        raise ValueError("No cube has a labelled or masked pixel.")
    spectra = join_spectra(on_common_bands(parts))
    counts = len(study), len(captures), len(parts), calibrated
    spectra.history += _history(*counts, per, bool(labelled), options.mask)
    study.note_whites(spectra.meta)
    spectra.files += (*study.paths, *mask_files(options.mask))
    if per not in ("pixel", "sample"):
        return spectra, None
    numbers = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    places = np.column_stack([numbers, *map(spectra.column, PLACE_COLUMNS)])
    facts = places, np.arange(len(places)), bool(labelled) and per == "pixel"
    return spectra, LabelledImages(sources, spectra.wavelengths, *facts)


def _history(
    listed: int,
    taken: int,
    used: int,
    calibrated: int,
    per: str,
    is_labelled: bool,
    mask: MaskChoice,
) -> tuple[str, ...]:
    """The counts are of cubes."""
    steps = []
    if taken < listed:
        steps.append(f"{listed - taken} of {listed} cubes had no labels, and were left out.")
    if used < taken:
        cause = "no labelled pixel" if is_labelled else "an empty mask"
        steps.append(f"{taken - used} of {listed} cubes had {cause}, and were left out.")
    if calibrated:
        some = "The cubes" if calibrated == used else f"{calibrated} of the cubes"
        steps.append(f"{some} were calibrated to reflectance by their references.")
    within = "the whole images" if is_unmasked(mask) else "a given mask"
    within = "the labels" if is_labelled else "the automatic leaf mask" if is_auto(mask) else within
    return (*steps, f"Spectra were {_SPECTRA_BY_PER[per]} within {within}.")


def _wanted(cube: Cube, capture: Capture, mask: MaskChoice, check_fit: bool = False) -> Labels:
    if "labels" not in capture.settings and capture.layout:
        regions = leaves_of(capture, cube, mask)
        return Labels(regions.windows.image(regions.placed), {}, ())
    if "labels" not in capture.settings:
        inside = find_regions(cube, mask).mask
        return Labels(np.broadcast_to(True, cube.shape[:2]) if inside is None else inside, {}, ())
    labels = read_labels(capture.settings["labels"], cube)
    if check_fit:
        require_fit(labels, cube)
    # Labels may mark background on purpose, so only the user's own mask trims them.
    if is_auto(mask) or is_unmasked(mask):
        return labels
    own = find_regions(cube, mask)
    return labels._replace(image=own.windows.image(lambda at: labels.image[at] * own.mask_of(at)))


def _places_of(cube: Cube, capture: Capture, labels: Labels, mask: MaskChoice) -> Image | None:
    """Each pixel's place in the cube's layout, if it has one."""
    if not capture.layout:
        return None
    return leaves_of(capture, cube, mask).image if "labels" in capture.settings else labels.image


def _marked_cubes(
    study: Study, captures: Sequence[Capture], mask: MaskChoice
) -> Iterator[tuple[Capture, Cube, Labels]]:
    """Those that have a wanted pixel."""
    for capture in track(captures, "Extracting spectra"):
        cube = study.open(capture)
        labels = _wanted(cube, capture, mask, check_fit=True)
        if Windows.of(cube.shape).count(labels.image):
            yield capture, cube, labels
            continue
        is_labelled = "labels" in capture.settings
        cause = "no labelled pixel" if is_labelled else "an empty mask: no leaf was found"
        if len(captures) == 1:
            raise ValueError(f"{cube.name} has {cause}.")
        warn(f"{cube.name} has {cause}. It is left out.")


def _plan_sample(
    study: Study, captures: Sequence[Capture], mask: MaskChoice, most: int
) -> dict[Capture, tuple[Marked, Indices]]:
    """What each cube has, and how much of it to draw. It is empty if everything is to be taken."""
    cubes = []
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # They will come again.
        for capture in track(captures, "Counting pixels"):
            cube = study.open(capture)
            labels = _wanted(cube, capture, mask)
            values, counts = count_values(labels.image, Windows.of(cube.shape))
            cubes.append(Marked(values, counts, labels.named(values)))
    total = sum(int(marked.counts.sum()) for marked in cubes)
    if total <= most:
        return {}
    _log.info(
        f"Drawing {most:,} of the {total:,} pixels at random, across cubes and classes. "
        "max_pixels changes that number."
    )
    return dict(zip(captures, zip(cubes, plan_sample(cubes, most), strict=True), strict=True))


def _pixels(
    cube: Cube,
    capture: Capture,
    labels: Labels,
    places: Image | None,
    plan: tuple[Marked, Indices] | None,
    rng: np.random.Generator,
) -> Spectra:
    windows = Windows.of(cube.shape)
    image = labels.image if plan is None else draw_pixels(labels.image, windows, *plan, rng)
    lines, samples, values = _marked_pixels(image, windows)
    columns = {"label": labels.named(values)} if "labels" in capture.settings else {}
    columns |= {"line_px": lines, "sample_px": samples}
    if plan is not None:
        marked, quotas = plan
        which = np.searchsorted(marked.values, values)
        columns[WEIGHT_COLUMN] = marked.counts[which] / quotas[which]
    own = None if places is None else _values_at(places, windows, lines, samples)
    return capture.describe(area_pixels(cube, lines, samples), cube, columns, own)


def _values_at(image: Image, windows: Windows, lines: Indices, samples: Indices) -> Array:
    """The pixels are in reading order."""
    spans = ((at, slice(*np.searchsorted(lines, [at.start, at.stop]))) for at in windows)
    return np.concatenate([image[at][lines[own] - at.start, samples[own]] for at, own in spans])


def _marked_pixels(image: Image, windows: Windows) -> Sequence[Array]:
    """The lines, samples and values of the pixels that are not 0, in reading order."""
    found = []
    for lines in windows:
        part = image[lines]
        down, across = np.nonzero(part)
        found.append((down + lines.start, across, part[down, across]))
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def _areas(cube: Cube, image: Array, per: str, is_labelled: bool, drawing: _Drawing) -> Array:
    """A number for each area whose mean is wanted, and 0 elsewhere."""
    from skimage.measure import label

    if per in ("cube", "region"):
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
    numbered = np.zeros(areas.shape, np.int32)
    numbered[areas != 0] = member + 1
    places, order = np.unique(pairs.ravel(), return_inverse=True)
    wanted = np.divmod(np.flatnonzero(areas)[places], areas.shape[1])
    cube.pixels.keep_decoded()
    means, seen = cube.pixels.area_means(numbered), area_pixels(cube, *wanted)[order]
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


def _from_areas(
    cube: Cube, capture: Capture, labels: Labels, places: Image | None, per: str, drawing: _Drawing
) -> Spectra:
    is_labelled, image = "labels" in capture.settings, labels.image[:].astype(np.int64, copy=False)
    parted = image if places is None else (image > 0) * (image << 24 | places[:])
    areas = _areas(cube, parted, per, is_labelled or places is not None, drawing)
    if per == "sample":
        return _pixels(
            cube, capture, labels._replace(image=image * areas), places, None, drawing.rng
        )
    lines, samples = np.nonzero(areas)
    _, first, member = np.unique(areas[lines, samples], return_index=True, return_inverse=True)
    sizes = np.bincount(member)
    means, noise = _means_and_noise(cube, areas, member, is_labelled, drawing.noise_pixels)
    columns: dict[str, Any] = {}
    if is_labelled:
        columns["label"] = labels.named(image[lines[first], samples[first]])
    columns |= {
        "region_number": np.arange(1, len(first) + 1),
        "area_px": sizes,
        "line_px": (np.bincount(member, lines) / sizes).round().astype(int),
        "sample_px": (np.bincount(member, samples) / sizes).round().astype(int),
        pixel_noise.COLUMN: noise,
    }
    own = None if places is None else places[:][lines[first], samples[first]]
    return capture.describe(means, cube, columns, own)
