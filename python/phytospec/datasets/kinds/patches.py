"""Square patches of cubes as samples."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.data.label_fit import require_fit
from phytospec.data.labels import read_labels
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.base import Mapper, Plans, pooled
from phytospec.datasets.kinds.cubes import (
    CubeKind,
    as_in_training,
    bounding_box,
    usual_side,
    wanted_pixels,
)
from phytospec.datasets.kinds.patch_feed import PatchFeed, PatchSet, covers_of, packed, patch_means
from phytospec.datasets.kinds.patch_map import PatchMapper
from phytospec.engine.plan import Plan
from phytospec.kernels.arrays import whole_number
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import ArrayFeed, Feed
from phytospec.progress import track
from phytospec.segment.regions import MaskChoice, is_auto, is_unmasked

if TYPE_CHECKING:
    import pandas as pd

    from phytospec.data.study import Study

_USUAL_SIZE = 16
_SIZE_FOR_PIXELS = 5
_PATCHES_FOR_PIXELS = 5000


@dataclass(frozen=True)
class Patches(CubeKind):
    """Squares of `size` pixels every `stride`, of which at least the share `cover` is leaf.

    They take their cube's target. If that is in label images instead, each is centred on a
    labelled pixel, and takes its label.
    """

    noun = "patches"
    makes_maps = True
    size: int | None = None
    stride: int | None = None
    cover: float = 0.5
    masked: bool = True
    centred: bool = False

    def _settled(self, study: "Study", mask: MaskChoice, target: str | None) -> Self:
        from phytospec.io.column_names import find_column

        if not 0 <= self.cover <= 1:
            raise ValueError(f"cover must be from 0 to 1, not {self.cover!r}.")
        labelled = [capture for capture in study if "labels" in capture.settings]
        is_column = target is None or find_column(study.meta.columns, target) is not None
        centred = bool(labelled) and not is_column
        size = _SIZE_FOR_PIXELS if centred else min(_USUAL_SIZE, ceil(usual_side(study) / 2))
        size = whole_number("size", size if self.size is None else self.size, 1)
        stride = ceil(size / 2) if self.stride is None else whole_number("stride", self.stride, 1)
        if centred and self.stride is None:
            images = (read_labels(c.settings["labels"], c.stored()).image[:] for c in labelled)
            stride = max(1, ceil(sqrt(sum(map(np.count_nonzero, images)) / _PATCHES_FOR_PIXELS)))
        # Labels may mark background on purpose, so only the user's own mask trims them.
        masked = not (is_unmasked(mask) or (centred and is_auto(mask)))
        return replace(self, size=size, stride=stride, masked=masked, centred=centred)

    def grid(self, box: tuple[slice, slice], stride: int) -> tuple[Indices, Indices]:
        """The tops and lefts of patches spread over a mask's bounding box."""
        assert self.size is not None
        starts = []
        for span in box:
            first, last = span.start, span.stop - self.size
            if self.centred:
                first, last = span.start - self.size // 2, span.stop - 1 - self.size // 2
            elif last < first:
                first = last = (first + last) // 2
            starts.append(np.linspace(first, last, ceil((last - first) / stride) + 1).round())
        tops, lefts = (part.astype(np.intp) for part in starts)
        return tops, lefts

    def _corners(
        self, cube: Cube, capture: Capture, inside: Mask, by_labels: bool
    ) -> tuple[Indices, Indices, dict[str, Array]]:
        assert self.size is not None
        assert self.stride is not None
        if not by_labels:
            stride = max(self.stride, self.size // 2) if self.centred else self.stride
            tops, lefts = self.grid(bounding_box(inside), stride)
            covers = covers_of(inside, tops, lefts, self.size)
            # A cube's best patch always counts, so that thin leaves get an answer.
            down, across = np.nonzero(covers >= min(max(self.cover, 1e-9), float(covers.max())))
            kept = slice(None if inside.any() else 1)
            return tops[down[kept]], lefts[across[kept]], {}
        labels = read_labels(capture.settings.get("labels", 0 * inside), cube)
        require_fit(labels, cube)
        image = labels.image[:]
        marked = (image * inside)[:: self.stride, :: self.stride]
        lines, samples = (self.stride * places for places in np.nonzero(marked))
        names = labels.named(image[lines, samples])
        return lines - self.size // 2, samples - self.size // 2, {"label": names}

    def read_study(self, study: "Study", request: Request) -> Dataset:
        from phytospec.data.spectra import join_spectra

        mask = request.options.mask
        kind = self._settled(study, mask, request.target) if request.is_training else self
        size, mask = kind.size, as_in_training(mask, kind.masked)
        assert size is not None
        parts, masks, places = [], [], []
        for number, capture in enumerate(track(study.captures, "Cutting patches")):
            cube = study.open(capture)
            inside = wanted_pixels(cube, mask)
            masks.append(packed(inside))
            by_labels = kind.centred and request.is_training
            tops, lefts, columns = kind._corners(cube, capture, inside, by_labels)
            places.append(PatchSet.places_in(cube.pixels, number, tops, lefts))
            if len(tops):
                own = PatchSet({number: cube.pixels}.__getitem__, masks, places[-1], size)
                centres = {"line_px": tops + size // 2, "sample_px": lefts + size // 2}
                means = patch_means(own, cube.shape[2])
                parts.append(capture.describe(means, cube, columns | centres))
        if not parts:
            raise ValueError("No patch is centred on a labelled pixel. Give a smaller stride.")
        patches = PatchSet(
            lambda number: study.open(number).pixels, masks, np.concatenate(places), size
        )
        return Dataset(join_spectra(parts), kind, patches)

    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        if takes == Takes.BOTH:
            raise ValueError('This network needs whole plants: an [input] with kind = "plant".')
        return PatchFeed(data.detail, steps, rows) if takes == Takes.IMAGE else ArrayFeed(rows)

    def nudged(self, values: Floats, rows: Floats) -> Floats:
        """A patch's pixels move as its mean spectrum does."""
        if values.shape == rows.shape:  # The model sees only the mean.
            return values
        return values + np.tile(rows - rows[0], values.shape[1] // rows.shape[1])

    def content(self, data: Dataset) -> None:
        """The patches' means will do."""

    def pool(
        self, data: Dataset, values: Floats, groups: Indices | None = None
    ) -> tuple[Indices, Floats]:
        """A cube has one answer. Scores count each labelled pixel, or each part of a split cube."""
        cubes = data.detail.places[:, 0]
        if groups is not None and self.centred:
            return super().pool(data, values)
        keys: Any = cubes if groups is None else cubes << 32 | groups
        return pooled(values, np.unique(keys, return_inverse=True)[1])

    def pooled_meta(self, data: Dataset, firsts: Indices) -> "pd.DataFrame":
        meta = data.spectra.meta.iloc[firsts]
        return meta.drop(columns=list(PLACE_COLUMNS)).reset_index(drop=True)

    def mapper(self, plans: Plans, backend: str) -> Mapper:
        return PatchMapper(self, plans, backend)

    def apart(self, data: Dataset, training: Indices, held_out: Indices) -> Indices:
        from scipy.spatial import KDTree

        size = data.detail.size
        points = data.detail.places[:, [0, 2, 3]] * [2 * size, 1, 1]
        tree = KDTree(points[held_out])
        distance, _ = tree.query(points[training], p=np.inf, distance_upper_bound=size)
        return training[distance >= size]
