"""The cubes and label images behind a table of pixels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask
from phytospec.data.bands import are_same_wavelengths
from phytospec.data.cube import Cube
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Stage
from phytospec.io.label_files import Labels
from phytospec.kernels.resampling import resample_stages

if TYPE_CHECKING:
    from phytospec.data.capture import Capture


class Source(NamedTuple):
    """Nothing is held open, since a study may have thousands."""

    capture: "Capture"
    cube: Callable[[], Cube]
    labels: Callable[[Cube], Labels]


@dataclass(frozen=True, eq=False)
class LabelledImages:
    """An index array picks from its pixels, as it does from the table."""

    sources: list[Source]
    wavelengths: Floats | None  # The table's.
    all_places: Indices  # Each pixel's source, line and sample, before any were picked.
    picked: Indices
    has_labels: bool

    def __getitem__(self, rows: Indices) -> "LabelledImages":
        return replace(self, picked=self.picked[rows])

    @property
    def places(self) -> Indices:
        return self.all_places[self.picked]

    def by_source(self) -> Iterator[tuple[int, Indices]]:
        """Each source's number, and its rows."""
        numbers = self.places[:, 0]
        order = numbers.argsort(kind="stable")
        found, starts = np.unique(numbers[order], return_index=True)
        return zip(found.tolist(), np.split(order, starts[1:]), strict=True)

    def plan_for(self, cube: Cube, plan: Plan) -> Plan:
        """`plan` takes the table's bands, and the result the cube's."""
        own, common = cube.band_centres, self.wavelengths
        if own is None or common is None or are_same_wavelengths(own, common):
            return plan
        first: list[Stage] = resample_stages(len(own), own, common.clip(own.min(), own.max()))
        return Plan(len(own), [*first, *plan.stages])

    def own_part(self, number: int) -> Callable[[Array, int, int], Array]:
        """What clears the labels of a source that lie nearest to a pixel that was not picked.

        It takes a piece of the label image, and its top and left. So a fold that holds out part of
        a cube holds out those labels too.
        """
        rows = np.flatnonzero(self.all_places[:, 0] == number)
        is_picked: Mask = np.isin(rows, self.picked)
        if is_picked.all():
            return lambda image, top, left: image
        from scipy.spatial import KDTree

        tree = KDTree(self.all_places[rows, 1:])

        def cleared(image: Array, top: int, left: int) -> Array:
            labelled, image = np.argwhere(image), image.copy()
            others = labelled[~is_picked[tree.query(labelled + np.array([top, left]))[1]]]
            image[tuple(others.T)] = 0
            return image

        return cleared
