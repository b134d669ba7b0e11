"""The pieces of labelled cubes that a context network learns from, within a fixed room."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any, NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.cube import Cube
from phytospec.datasets.kinds.context_map import finite_features
from phytospec.datasets.labelled_images import LabelledImages
from phytospec.engine.plan import Plan
from phytospec.nn.context import binned
from phytospec.progress import track
from phytospec.training.samples import Samples

_TILE, _SURVEYED_TILE = 512, 1024  # In cells, and in pixels.
_MOST_VALUES, _MOST_SURVEYED = 48_000_000, 24
_BINNINGS, _LEAST_DICE = (2, 3, 4, 6, 8), 0.975
# Of a binned cube's shorter side. Strokes and boxes say little of how fine the lesions are.
_FEWEST_CELLS = {True: 160, False: 400}
_MOST_BINNING = {True: 8, False: 4}
_MOST_SAMPLES = 40_000  # Times the binning. A map in windows needs room for so wide a halo.
_TOUCHING = 0.3
_RARE_SHARE = 0.25  # Of the crops. The others follow the classes' areas, so that severity is true.


class _Place(NamedTuple):
    source: int
    lines: slice
    samples: slice
    rows: Indices  # The table's, that lie in it.


def _anchor_chances(samples: Samples) -> Floats:
    """How likely each pixel is to have a crop cut around it."""
    y, weights = np.unique(samples.y, return_inverse=True)[1], samples.weights
    cells = np.unique(samples.data.detail.places[:, 0] * (y.max() + 1) + y, return_inverse=True)[1]
    # A cube with a few small lesions gets more than its share, and so does a rare class.
    even = weights / np.sqrt(np.bincount(cells, weights)[cells])
    even /= (np.bincount(y, even) * np.bincount(y, weights))[y]
    return np.asarray((1 - _RARE_SHARE) * weights / weights.sum() + _RARE_SHARE * even / even.sum())


def _spans(size: int, most: int) -> list[slice]:
    ends = np.linspace(0, size, -(-size // most) + 1).round().astype(int).tolist()
    return [slice(*pair) for pair in pairwise(ends)]


def _places(images: LabelledImages, side: int) -> list[_Place]:
    found, pixels = [], images.places
    for number, rows in images.by_source():
        spans = [_spans(size, side) for size in images.sources[number].capture.stored().shape[:2]]
        down, across = (
            np.searchsorted([span.stop for span in own], pixels[rows, axis], "right")
            for axis, own in enumerate(spans, 1)
        )
        for (i, lines), (j, samples) in product(*map(enumerate, spans)):
            if len(inside := rows[(down == i) & (across == j)]):
                found.append(_Place(number, lines, samples, inside))
    return found


def _some(places: list[_Place], chances: Floats, most: int, rng: Any) -> list[_Place]:
    if len(places) <= most:
        return places
    weights = np.array([chances[place.rows].sum() for place in places])
    return [
        places[at] for at in np.sort(rng.choice(len(places), most, False, weights / weights.sum()))
    ]


class ClassImage:
    """One source's labels as the numbers of `classes`, from 1, as far as they are the samples'."""

    def __init__(self, samples: Samples, classes: Array, source: int, cube: Cube) -> None:
        images: LabelledImages = samples.data.detail
        self._labels, self._own_part = images.sources[source].labels(cube), images.own_part(source)
        numbers = 1 + np.searchsorted(classes, samples.y)
        pairs = set(zip(samples.spectra.column("label").tolist(), numbers.tolist(), strict=True))
        self._by_name = dict(pairs)
        rows = images.places[:, 0] == source
        # Where a test has shuffled the targets, only the samples' own are known.
        is_shuffled = len(self._by_name) < len(pairs)
        self._points = np.c_[images.places[rows, 1:], numbers[rows]] if is_shuffled else None

    def piece(self, lines: slice, samples: slice) -> Array:
        values = self._labels.image[lines][:, samples]
        classes = np.zeros(values.shape, np.uint16)
        if self._points is not None:
            places = self._points[:, :2] - [lines.start, samples.start]
            inside = ((places >= 0) & (places < values.shape)).all(axis=1)
            classes[tuple(places[inside].T)] = self._points[inside, 2]
            return classes
        present = np.unique(values[values != 0])
        for value, name in zip(present, self._labels.named(present).tolist(), strict=True):
            classes[values == value] = self._by_name.get(name, 0)
        return self._own_part(classes, lines.start, samples.start)


def _read(samples: Samples, places: list[_Place]) -> Iterator[tuple[_Place, Cube, Array]]:
    """Each place's cube and classes."""
    source, classes = None, np.unique(samples.y)
    for place in track(places, "Reading the labelled images"):
        if place.source != source:
            source, cube = place.source, samples.data.detail.sources[place.source].cube()
            image = ClassImage(samples, classes, source, cube)
            cube.pixels.keep_decoded()
        yield place, cube, image.piece(place.lines, place.samples)


def _centres(labels: Array, binning: int) -> Array:
    """The label at the centre of each cell."""
    down, across = (
        np.minimum(np.arange(0, size, binning) + binning // 2, size - 1) for size in labels.shape
    )
    return np.asarray(labels[down][:, across])


class LabelStyle(NamedTuple):
    """How a study is labelled, to judge by some of its images."""

    are_outlines: bool  # Classes meet at their edges, as those of strokes and boxes do not.
    coherence: float  # 1 if neighbours always share their class, and 0 if only by chance.
    labelled_share: float
    binning: int  # The coarsest that keeps the outlines.

    @classmethod
    def of(cls, samples: Samples) -> Self:
        count, rng = len(np.unique(samples.y)) + 1, np.random.default_rng(samples.seed)
        places = _places(samples.data.detail, _SURVEYED_TILE)
        places = _some(places, _anchor_chances(samples), _MOST_SURVEYED, rng)
        pairs, sides, widest = np.zeros((count, count)), [], 1
        areas, kept = np.zeros(count), np.zeros((len(_BINNINGS), count))
        for _, cube, labels in _read(samples, places):
            sides.append(min(cube.shape[:2]))
            widest = max(widest, cube.shape[1])
            areas += np.bincount(labels.ravel(), minlength=count)
            for image in (labels, labels.T):
                codes = image[1:].astype(np.intp) * count + image[:-1]
                pairs += np.bincount(codes.ravel(), minlength=count**2).reshape(count, count)
            for at, binning in enumerate(_BINNINGS):
                if sides[-1] >= binning * min(_FEWEST_CELLS.values()):
                    coarse = _centres(labels, binning).repeat(binning, 0).repeat(binning, 1)
                    is_kept = coarse[: labels.shape[0], : labels.shape[1]] == labels
                    kept[at] += np.bincount(labels[is_kept], minlength=count)
                else:
                    kept[at] += np.bincount(labels.ravel(), minlength=count)
        pairs += pairs.T
        known, edges = pairs[1:, 1:], pairs.sum(axis=1) - np.diag(pairs)
        are_outlines = bool((1 - (pairs[1:, 0] + 1) / (edges[1:] + 1)).max() > _TOUCHING)
        by_chance = np.square(known.sum(axis=0) / (known.sum() or 1)).sum()
        unlike = 1 - np.trace(known) / known.sum() if known.any() else 0
        fitting = [
            binning
            for binning, own in zip(_BINNINGS, kept, strict=True)
            if (own[1:] >= _LEAST_DICE * areas[1:]).all()
            and np.median(sides) >= binning * _FEWEST_CELLS[are_outlines]
            and binning <= min(_MOST_BINNING[are_outlines], _MOST_SAMPLES / widest)
        ]
        coherence = 1 - unlike / max(1 - by_chance, 1e-9)
        return cls(are_outlines, coherence, 1 - areas[0] / areas.sum(), max(fitting, default=1))


class Tiles(NamedTuple):
    features: list[Floats]
    labels: list[Array]
    anchors: Indices  # Labelled cells to cut around: their tile, line and sample.
    chances: Floats

    @classmethod
    def read(cls, samples: Samples, plan: Plan, binning: int, rng: np.random.Generator) -> Self:
        images: LabelledImages = samples.data.detail
        places, pixels = _places(images, _TILE * binning), images.places
        chances = _anchor_chances(samples)
        sizes = [
            (p.lines.stop - p.lines.start) * (p.samples.stop - p.samples.start) for p in places
        ]
        most = int(_MOST_VALUES * binning**2 / (np.mean(sizes) * plan.outputs))
        features, labels, anchors, rows = list[Floats](), [], [], []
        for place, cube, classes in _read(samples, _some(places, chances, most, rng)):
            window = cube.pixels.take_lines(place.lines).take_samples(place.samples)
            image, known = finite_features(images.plan_for(cube, plan).run(window).values)
            cells = (pixels[place.rows] - [0, place.lines.start, place.samples.start]) // binning
            cells[:, 0] = len(features)
            anchors.append(cells)
            rows.append(place.rows)
            features.append(np.ascontiguousarray(binned(image, binning), np.float32))
            classes = _centres(classes if known is None else classes * known, binning)
            labels.append(np.ascontiguousarray(classes))
        own = chances[np.concatenate(rows)]
        return cls(features, labels, np.concatenate(anchors), own / own.sum())

    @property
    def cells(self) -> int:
        return sum(image.size for image in self.labels)
