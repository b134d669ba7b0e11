"""Each leaf's mean spectrum, and its indices."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.data.band_images import are_fractions
from phytospec.data.cube import Cube
from phytospec.engine.windows import Windows
from phytospec.io.cubes.line_buffer import LineBuffer
from phytospec.kernels.indices import covered_indices, index_names, spectral_index
from phytospec.measure.flags import FLAGS
from phytospec.measure.sinks import MapInfo, MapWindow

_USUAL_INDICES = "NDVI", "NDRE", "PRI", "PSRI", "ARI", "WI"


@lru_cache(maxsize=4)
def _usual_indices(centres: tuple[float, ...]) -> tuple[str, ...]:
    return tuple(covered_indices(np.array(centres), _USUAL_INDICES))


class LeafSpectra:
    """A sink. It leaves out saturated and glaring pixels."""

    def __init__(self, info: MapInfo, cube: Cube) -> None:
        self._cube, self._numbers = cube, info.regions.table["leaf"]
        self._totals = np.zeros((2, info.regions.highest_number, cube.shape[2]))
        # Sums are taken over the same lines whatever the map's windows, so they round the same.
        self._buffer = LineBuffer(cube.shape[0], Windows.of(cube.shape).height, self._add)

    def write(self, window: MapWindow) -> None:
        is_sound = window.flags & (FLAGS["saturated"] | FLAGS["glare"]) == 0
        self._buffer.add(window.leaves * is_sound)

    def _add(self, lines: slice, leaves: Array) -> None:
        self._cube.pixels.take_lines(lines).add_areas(leaves, self._totals)

    @np.errstate(invalid="ignore")
    def means(self) -> Floats:
        sums, counts = self._totals[:, self._numbers - 1]
        return (sums / counts).astype(self._cube.pixels.dtype)

    def indices(self, names: Sequence[str] | None) -> dict[str, Array]:
        """Without `names`, the usual ones that the cube has the bands for."""
        cube, means = self._cube, self.means()
        if not are_fractions(cube, means):  # Indices of counts or percentages would be wrong.
            if names:
                raise ValueError(f"Indices need reflectance as fractions. Calibrate {cube.name}.")
            return {}
        if names is None:
            centres = cube.band_centres
            names = () if centres is None else _usual_indices(tuple(centres.tolist()))
        names = index_names(names)
        if not names:
            return {}
        values = spectral_index(means, cube.band_centres, names)  # type: ignore[arg-type]
        return dict(zip(names, values.T, strict=True))
