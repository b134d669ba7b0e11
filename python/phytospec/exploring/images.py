"""Components and clusters of one cube, each by itself."""

from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices, PathLike
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.exploring.components import Clusters, Components, PixelSample, whole_rows
from phytospec.kernels.arrays import whole_number
from phytospec.segment.regions import MaskChoice, find_regions

_PIXELS, _PIXELS_FOR_NOISE = 10_000, 130_000  # The noise lies mostly in a few edges.
_MOST_VALUES = 34_000_000


def _sample(
    source: Cube | PathLike | ArrayLike, mask: MaskChoice, with_steps: bool
) -> tuple[Floats, Indices, Floats | None]:
    cube = Capture.of(source).open()
    regions = find_regions(cube, mask)
    most = min(_PIXELS_FOR_NOISE if with_steps else _PIXELS, _MOST_VALUES // cube.shape[2])
    sample = PixelSample.of(cube, regions, most, with_steps)
    return whole_rows(sample.values, sample.steps if with_steps else None)


def pca(cube: Cube | PathLike | ArrayLike, mask: MaskChoice = None) -> Components:
    """Find a cube's first ten principal components, from about 10,000 of its pixels.

    Parameters
    ----------
    cube : Cube, path or array_like of shape (lines, samples, bands)
        The image to learn from.
    mask : "auto", path or array_like of shape (lines, samples), optional
        The pixels to learn from: the leaves, or those of an image that are not 0. By default, all
        of them.

    Returns
    -------
    Components
        Its ``transform`` gives an image of each component.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
    >>> ps.pca(cube).transform(cube).shape
    (20, 30, 10)
    """
    return Components.of(*_sample(cube, mask, False))


def mnf(cube: Cube | PathLike | ArrayLike, mask: MaskChoice = None) -> Components:
    """Find a cube's first ten minimum noise fractions: the components with the least noise.

    Noise is estimated from the difference between each pixel and the one on its right.

    Parameters
    ----------
    cube : Cube, path or array_like of shape (lines, samples, bands)
        The image to learn from.
    mask : "auto", path or array_like of shape (lines, samples), optional
        The pixels to learn from: the leaves, or those of an image that are not 0. By default, all
        of them.

    Returns
    -------
    Components
        Its ``transform`` gives an image of each component.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.random.default_rng(0).random((20, 30, 12)))
    >>> ps.mnf(cube).loadings.shape
    (10, 12)
    """
    x, bands, steps = _sample(cube, mask, True)
    if steps is None:
        raise ValueError("MNF needs more pairs of neighbouring pixels than there are bands.")
    return Components.of(x, bands, steps)


def kmeans(cube: Cube | PathLike | ArrayLike, count: int = 5, mask: MaskChoice = None) -> Clusters:
    """Sort a cube's pixels into clusters, by k-means on their principal components.

    Parameters
    ----------
    cube : Cube, path or array_like of shape (lines, samples, bands)
        The image to learn from.
    count : int, default=5
        The number of clusters.
    mask : "auto", path or array_like of shape (lines, samples), optional
        The pixels to learn from: the leaves, or those of an image that are not 0. By default, all
        of them.

    Returns
    -------
    Clusters
        Its ``labels`` gives an image of them.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.repeat([[[0.1, 0.5], [0.1, 0.5], [0.4, 0.2]]], 2, axis=0))
    >>> ps.kmeans(cube, 2).labels(cube)[0].tolist()
    [1, 1, 2]
    """
    x, bands, _ = _sample(cube, mask, False)
    return Clusters.of(x, Components.of(x, bands), whole_number("count", count, 1), 0)
