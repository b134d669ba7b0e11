"""Spectra as images."""

from itertools import product
from math import isqrt

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import NamingTransformer
from phytospec.kernels.angular_fields import gaf_stages


class GramianAngularField(NamingTransformer):
    """Each spectrum's "summation" or "difference" field, as one row of `size * size` values.

    `size` averages the bands down first. `kernels.gaf` gives the fields as squares.
    """

    def __init__(self, size: int | None = None, method: str = "summation") -> None:
        self.size = size
        self.method = method

    def _stages(self, spectra: Array) -> list[Stage]:
        return gaf_stages(spectra.shape[1], self.size, self.method)

    def _output_names(self) -> list[str]:
        return [f"field_{i}_{j}" for i, j in product(range(isqrt(self.plan_.outputs)), repeat=2)]
