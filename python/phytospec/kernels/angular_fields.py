"""Gramian angular fields: a spectrum as an image."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from phytospec import _core
from phytospec.aliases import Floats
from phytospec.engine.stages import Affine, BlockStage, Stage
from phytospec.kernels.arrays import as_rows, as_spectra, transform, whole_number, write_result
from phytospec.threads import get_threads

if TYPE_CHECKING:
    from phytospec.engine.jax_ops import JaxOp

type FieldMethod = Literal["summation", "difference"]


def _is_difference(method: str) -> bool:
    if method not in ("summation", "difference"):
        raise ValueError(f"method must be 'summation' or 'difference', not {method!r}.")
    return method == "difference"


def _shrinking_stages(bands: int, size: int) -> list[Stage]:
    """The means of `size` runs of bands, whose lengths differ by at most one."""
    if whole_number("size", size, 1) > bands:
        raise ValueError(
            f"size ({size}) is more than the spectra have: {bands} feature(s), or bands."
        )
    bounds = np.arange(size + 1) * bands // size
    return [Affine.means(bands, bounds[:-1], bounds[1:])]


@dataclass(eq=False)
class AngularField(BlockStage, saved_as="AngularField"):
    """Gives each field row by row."""

    inputs: int
    method: FieldMethod

    @property
    def outputs(self) -> int:
        return self.inputs**2

    def jax_op(self) -> "JaxOp":
        from phytospec.engine.jax_ops import JaxOp, angular_field

        return JaxOp(angular_field, (), (self.method == "difference",))

    def __call__(self, rows: Floats) -> Floats:
        return gaf(rows, method=self.method).reshape(len(rows), self.outputs)

    def write(self, rows: Floats, out: Floats) -> None:
        gaf(rows, method=self.method, out=out.reshape(len(rows), self.inputs, self.inputs))


def gaf_stages(bands: int, size: int | None, method: FieldMethod) -> list[Stage]:
    _is_difference(method)
    if size is None:
        return [AngularField(bands, method)]
    return [*_shrinking_stages(bands, size), AngularField(int(size), method)]


def gaf(
    x: ArrayLike,
    size: int | None = None,
    method: FieldMethod = "summation",
    *,
    out: Floats | None = None,
) -> Floats:
    """Turn each spectrum into a square image, its Gramian angular field.

    The spectrum is scaled to the range from -1 to 1, and ``a`` is the arccosine of that. A flat
    spectrum scales to -1.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Spectra, with the bands along the last axis.
    size : int, optional
        The side of the image. Neighbouring bands are first averaged down to this many values.
        By default, it is the number of bands.
    method : {"summation", "difference"}, default="summation"
        The image is ``cos(a[i] + a[j])`` for summation, and ``sin(a[i] - a[j])`` for difference.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., size, size)
        The images, with values from -1 to 1.

    References
    ----------
    Wang and Oates (2015).

    Examples
    --------
    >>> from phytospec.kernels import gaf
    >>> gaf([0.1, 0.4, 0.5]).round(2)
    array([[ 1. , -0.5, -1. ],
           [-0.5, -0.5,  0.5],
           [-1. ,  0.5,  1. ]])
    """
    difference = _is_difference(method)
    spectra = as_spectra(x) if size is None else transform(_shrinking_stages, x, None, size)
    rows = as_rows(spectra)
    return write_result(
        (*spectra.shape, spectra.shape[-1]),
        spectra,
        out,
        lambda fields: _core.angular_fields(rows, fields, difference, get_threads()),
    )
