"""Refusing labels that are plainly turned or flipped on their cube."""

from collections.abc import Callable

import numpy as np

from phytospec.aliases import Array, Floats
from phytospec.data.band_images import band_means
from phytospec.data.cube import Cube
from phytospec.data.drawn import SUFFIX
from phytospec.io.label_files import Labels

_SIDE, _BANDS = 160, 4  # Of the small picture that is compared.
_FEWEST_EDGES = 40
# Another way round, the outlines stand out by so many deviations, and by so many more than now.
_CLEAR, _BETTER = 4.5, 2
_TURNS: dict[str, Callable[[Array], Array]] = {
    "flipped from left to right": np.fliplr,
    "flipped from top to bottom": np.flipud,
    "turned by 180 degrees": lambda image: np.rot90(image, 2),
    "turned by 90 degrees anticlockwise": np.rot90,
    "turned by 90 degrees clockwise": lambda image: np.rot90(image, -1),
    "with lines and samples swapped": np.transpose,
    "mirrored in its other diagonal": lambda image: np.rot90(image, 2).T,
}


def _outlines(labels: Array) -> Floats:
    """Between each pixel and the one above it, and the one to its left."""
    edges = np.zeros((2, *labels.shape), np.float32)
    edges[0, 1:], edges[1, :, 1:] = labels[1:] != labels[:-1], labels[:, 1:] != labels[:, :-1]
    return edges


def _steepness(cube: Cube, step: int) -> Floats:
    """Of the cube, at the same places. It is capped, so that a few sharp edges do not rule."""
    bands = np.unique(((np.arange(_BANDS) + 0.5) * cube.shape[2] / _BANDS).astype(int))
    picture = np.nan_to_num(band_means(cube.pixels, list(bands[:, None]), step), posinf=0, neginf=0)
    picture = picture / (picture.std(axis=(1, 2), keepdims=True) + 1e-30)
    differences = (
        np.diff(picture, axis=1, prepend=picture[:, :1]),
        np.diff(picture, prepend=picture[..., :1]),
    )
    steps = np.abs(differences).sum(axis=1)
    return np.minimum(steps, np.quantile(steps, 0.97))


def _fit(labels: Array, transformed_steepness: Array) -> tuple[float, bool]:
    """How far the outlines stand out among all their shifts, and whether none is better."""
    products = np.fft.rfft2(_outlines(labels)).conj() * transformed_steepness
    scores = np.fft.irfft2(products.sum(axis=0), labels.shape)
    in_place = scores[np.ix_([-1, 0, 1], [-1, 0, 1])].max()
    return float((in_place - scores.mean()) / (scores.std() + 1e-30)), in_place == scores.max()


def require_fit(labels: Labels, cube: Cube) -> None:
    """Strokes that follow no edge show nothing, and pass."""
    image = labels.image
    if not isinstance(image, np.ndarray) or any(f.parent.suffix == SUFFIX for f in labels.files):
        return
    step = -(-max(image.shape) // _SIDE)
    small = image[::step, ::step]
    if min(small.shape) < 8 or _outlines(small).sum() < _FEWEST_EDGES:
        return
    steepness = np.fft.rfft2(_steepness(cube, step))
    as_given, is_best = _fit(small, steepness)
    turned = () if is_best else ((name, turn(image)) for name, turn in _TURNS.items())
    for name, other in turned:
        if other.shape == image.shape:
            fit, is_best = _fit(other[::step, ::step], steepness)
            if is_best and fit > max(_CLEAR, as_given + _BETTER):
                source = f"The labels {labels.files[0]}" if labels.files else "The labels"
                raise ValueError(
                    f"{source} do not lie on {cube.name}: their outlines follow its edges only "
                    f"when their image is {name}. Save them that way round."
                )
