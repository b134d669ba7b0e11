"""A Gaussian for each class: a quick, rough model of single pixels."""

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.training.label_tiles import Tiles

_FILLED_SHARE = 0.06  # Of the unlabelled cells. The strokes themselves must keep their weight.
_TYPICAL, _LEAD = 0.9, 8  # A quantile of a class's own distances, and a lead over any other class.


def _distances(x: Floats, y: Indices, rows: Floats) -> Floats:
    """(classes, rows): twice the negative log density of `rows`, but for a constant."""
    ridge, distances = 1e-4 * np.eye(x.shape[1]), []
    for own in (x[y == each].astype(np.float64) for each in np.unique(y)):
        centred = own - own.mean(axis=0)
        root = np.linalg.cholesky(centred.T @ centred / len(own) + ridge)
        whitened = (rows - own.mean(axis=0)) @ np.linalg.inv(root).T
        distances.append((whitened**2).sum(axis=1) + 2 * np.log(np.diag(root)).sum())
    return np.array(distances)


def gaussian_error(x: Floats, y: Indices) -> float:
    """On the same rows, as a mean over the classes."""
    classes = np.unique(y)
    is_wrong = classes[_distances(x, y, x).argmin(axis=0)] != y
    return float(np.mean([is_wrong[y == each].mean() for each in classes]))


def fill_in_strokes(tiles: Tiles, rng: np.random.Generator) -> None:
    """Label some cells that plainly belong to a widespread class.

    Strokes keep clear of edges. Without these, a network would let lesions swell into the tissue
    around them. Rare classes get none, since a midrib may have a lesion's colour.
    """
    picked = [tiles.anchors[tiles.anchors[:, 0] == at, 1:].T for at in range(len(tiles.labels))]
    x, y = (
        np.concatenate([image[tuple(own)] for image, own in zip(images, picked, strict=True)])
        for images in (tiles.features, tiles.labels)
    )
    x, y = x[y > 0], y[y > 0]
    classes, sizes = np.unique(y, return_counts=True)
    if len(classes) < 2:
        return
    own = _distances(x, y, x)
    limits = np.array(
        [np.quantile(own[at, y == each], _TYPICAL) for at, each in enumerate(classes)]
    )
    guesses = []
    for features, labels in zip(tiles.features, tiles.labels, strict=True):
        cells = np.flatnonzero((labels == 0) & (rng.random(labels.shape) < _FILLED_SHARE))
        distances = _distances(x, y, features.reshape(labels.size, -1)[cells])
        best, (least, second) = distances.argmin(axis=0), np.sort(distances, axis=0)[:2]
        is_plain = (least < limits[best]) & (second > least + _LEAD)
        guesses.append((cells[is_plain], best[is_plain]))
    areas = sum(np.bincount(best, minlength=len(classes)) for _, best in guesses)
    is_widespread = areas * sizes.sum() > 0.5 * sizes * np.sum(areas)
    for labels, (cells, best) in zip(tiles.labels, guesses, strict=True):
        labels.flat[cells] = classes[best] * is_widespread[best]
