"""Random crops of labelled tiles, turned, zoomed and relit, as a network's feed."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from phytospec.aliases import Array, Floats, Indices
from phytospec.nn.feed import Feed
from phytospec.training.context_features import Variants
from phytospec.training.label_tiles import Tiles

_MOST_ZOOM = 0.5  # As a natural logarithm.
# The weight of the loss between neighbours that look alike, and the share of training in which it
# grows to that. Any sooner, and it would smooth the rare classes away.
_SPREADING, _SPREADING_RAMP = 2.0, 0.33


@njit(cache=True, nogil=True, fastmath=True)
def _cut(
    features: Floats,
    labels: Array,
    warp: Floats,
    matrix: Floats,
    offset: Floats,
    crop: Floats,
    crop_labels: Array,
) -> None:
    """`warp` takes a line, a sample and 1 to their place in the tile, which is mirrored outside."""
    lines, samples, channels = features.shape
    mixed = np.empty(channels, np.float32)
    for i in range(crop.shape[0]):
        for j in range(crop.shape[1]):
            y = abs(warp[0, 0] * i + warp[0, 1] * j + warp[0, 2])
            x = abs(warp[1, 0] * i + warp[1, 1] * j + warp[1, 2])
            y, x = max(0.0, min(y, 2 * (lines - 1) - y)), max(0.0, min(x, 2 * (samples - 1) - x))
            crop_labels[i, j] = labels[int(y + 0.5), int(x + 0.5)]
            top, left = int(y), int(x)
            bottom, right = min(top + 1, lines - 1), min(left + 1, samples - 1)
            down, across = np.float32(y - top), np.float32(x - left)
            for k in range(channels):
                above, below = features[top, left, k], features[bottom, left, k]
                above += (features[top, right, k] - above) * across
                below += (features[bottom, right, k] - below) * across
                mixed[k] = above + (below - above) * down
            for k in range(channels):
                total = offset[k]
                for other in range(channels):
                    total += matrix[k, other] * mixed[other]
                crop[i, j, k] = total


def _sharpness(tiles: Tiles) -> float:
    """Neighbours look alike if they differ by little more than noise."""
    steps = [np.square(np.diff(each[::8], axis=1)).sum(axis=2).ravel() for each in tiles.features]
    noise = np.median(np.concatenate([*steps, [0]]))
    return 1 / max(0.08, 2 * float(noise))


class CropFeed(Feed):
    """Its rows are drawn anew in each epoch. `labels` and `spreading` follow those last given."""

    bands = 0

    def __init__(self, tiles: Tiles, variants: Variants, side: int, rows: int, epochs: int) -> None:
        self._tiles, self._variants, self._side = tiles, variants, side
        self.image = side, side, tiles.features[0].shape[2]
        self.labels = np.zeros((rows, side, side), np.uint16)
        self.spreading = np.tile(np.array([0, _sharpness(tiles)], np.float32), (rows, 1))
        self._growth = _SPREADING / (_SPREADING_RAMP * epochs)

    def __len__(self) -> int:
        return len(self.labels)

    def digest(self) -> str:
        raise NotImplementedError("Its training is too short to be resumed.")

    def _warps(self, centres: Indices, rng: np.random.Generator) -> Floats:
        """Half are only mirrored and turned by right angles, which keeps their pixels sharp."""
        count, half = len(centres), self._side // 2
        is_free = rng.random(count) < 0.5
        angles = np.pi / 2 * (rng.integers(4, size=count) + is_free * rng.random(count))
        zooms = np.exp(is_free * rng.uniform(-_MOST_ZOOM, _MOST_ZOOM, count))
        cos, sin, mirror = np.cos(angles), np.sin(angles), rng.choice([-1, 1], count)
        turns = np.moveaxis(zooms * np.array([[cos, sin * mirror], [-sin, cos * mirror]]), -1, 0)
        # An anchor may lie anywhere in its crop, or the network learns that lesions are central.
        within = rng.integers(1, 2 * half - 1, (count, 2, 1))
        return np.concatenate([turns, centres[..., None] - turns @ within], axis=2).round(9)

    def chunks(
        self, rows: Indices, size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Indices, Floats]]:
        assert rng is not None
        assert self.image is not None
        tiles, (matrices, offsets) = self._tiles, self._variants
        for some in np.split(rows, range(size, len(rows), size)):
            anchors = rng.choice(tiles.anchors, len(some), p=tiles.chances)
            warps, lights = self._warps(anchors[:, 1:], rng), rng.choice(len(offsets), len(some))
            crops = np.empty((len(some), *self.image), np.float32)
            for at, (tile, light) in enumerate(zip(anchors[:, 0], lights, strict=True)):
                source = tiles.features[tile], tiles.labels[tile], warps[at]
                _cut(*source, matrices[light], offsets[light], crops[at], self.labels[some[at]])
            yield some, crops.reshape(len(some), -1)
        self.spreading[:, 0] = np.minimum(self.spreading[:, 0] + self._growth, _SPREADING)
