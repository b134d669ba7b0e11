"""What helps to label a cube: its components, its classes' spectra, and the model's doubt."""

from typing import Any, NamedTuple, Self

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.data.cube import Cube
from phytospec.exploring.images import mnf, pca
from phytospec.measure.disease_map import DiseaseMap

SHOWN = 3  # Components of each kind.
_STEPS = 65_535


class ComponentImages(NamedTuple):
    images: dict[str, Floats]  # By names such as "PC1".

    @classmethod
    def of(cls, cube: Cube, leaves: Mask) -> Self:
        inside = leaves if leaves.sum() > 2 * cube.shape[2] + 10 else None
        images: dict[str, Floats] = {}
        for name, find in {"PC": pca, "MNF": mnf}.items():
            scores = np.moveaxis(find(cube, inside).transform(cube), 2, 0)
            images |= {f"{name}{at}": each.copy() for at, each in enumerate(scores[:SHOWN], 1)}
        return cls(images)

    def as_steps(self, leaves: Mask) -> Array:
        """(SHOWN, lines, samples) of the principal components in 16 bits, with 0 for no data.

        All have one scale, so that distances between spectra hold.
        """
        scores = np.zeros((SHOWN, *leaves.shape), np.float32)
        for at in range(SHOWN):
            scores[at] = self.images.get(f"PC{at + 1}", 0)
        reach = float(np.nanquantile(np.abs(scores[:, ::4, ::4]), 0.999)) or 1
        steps = ((scores / (2 * reach) + 0.5) * _STEPS).clip(1, _STEPS)
        return np.nan_to_num(steps).astype("<u2")


def class_means(cube: Cube, labels: Array) -> dict[int, Floats]:
    values = np.setdiff1d(labels, 0)
    numbers = np.searchsorted(np.append(0, values), labels).astype(np.int32)
    return (
        dict(zip(values.tolist(), cube.pixels.area_means(numbers), strict=True))
        if len(values)
        else {}
    )


def doubt_of(found: DiseaseMap) -> Floats:
    """From 0 to 1: how near the two likeliest classes are. Unfamiliar tissue has at least half."""
    if found.probability is None:
        return (found.flags != 0).astype(np.float32)
    second, first = np.moveaxis(np.sort(found.probability, axis=2)[..., -2:], 2, 0)
    return np.maximum(1 - (first - second), 0.5 * (found.flags != 0)) * (found.labels != 0)


def most_doubtful(doubt: Floats, labels: Array) -> dict[str, Any]:
    """The middle of the widest doubt that lies clear of the labels."""
    from scipy import ndimage

    width = max(2, min(doubt.shape) // 40)
    is_free = ndimage.uniform_filter((labels > 0).astype(np.float32), 4 * width) < 0.01
    merit = ndimage.uniform_filter(doubt.astype(np.float32), 2 * width + 1) * is_free
    line, sample = np.unravel_index(merit.argmax(), merit.shape)
    return {"line": int(line), "sample": int(sample), "doubt": float(merit.max())}
