"""Spectra as images."""

from itertools import product
from math import isqrt

from phytospec.aliases import Array
from phytospec.engine.stages import Stage
from phytospec.estimators.base import NamingTransformer
from phytospec.kernels.angular_fields import FieldMethod, gaf_stages


class GramianAngularField(NamingTransformer):
    """Turn each spectrum into a square image, given as one row of ``size * size`` values.

    The spectrum is scaled to the range from -1 to 1, and ``a`` is the arccosine of that.
    ``phytospec.kernels.gaf`` gives the same images as squares.

    Parameters
    ----------
    size : int, optional
        The side of the image. Neighbouring bands are first averaged down to this many values.
        By default, it is the number of bands.
    method : {"summation", "difference"}, default="summation"
        The image is ``cos(a[i] + a[j])`` for summation, and ``sin(a[i] - a[j])`` for difference.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    References
    ----------
    Wang and Oates (2015).

    Examples
    --------
    >>> from phytospec.preprocess import GramianAngularField
    >>> GramianAngularField().fit_transform([[0.1, 0.4, 0.5]]).round(2)
    array([[ 1. , -0.5, -1. , -0.5, -0.5,  0.5, -1. ,  0.5,  1. ]])
    """

    def __init__(self, size: int | None = None, method: FieldMethod = "summation") -> None:
        self.size = size
        self.method = method

    def _stages(self, spectra: Array) -> list[Stage]:
        return gaf_stages(spectra.shape[1], self.size, self.method)

    def _output_names(self) -> list[str]:
        return [f"field_{i}_{j}" for i, j in product(range(isqrt(self.plan_.outputs)), repeat=2)]
