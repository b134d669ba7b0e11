"""From the samples as given to the rows that a recipe is fitted on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from phytospec.aliases import Floats
from phytospec.datasets.groups import numbered
from phytospec.datasets.pixel_noise import COLUMN, MOST_ADDED, PixelNoise, copies_of
from phytospec.io.column_names import column_key
from phytospec.training.leaf_scores import pixel_labels
from phytospec.training.samples import Samples

_MOST_COPIES = 8


def _pixels_share_target(samples: Samples) -> bool:
    """A label image's values do. So does anything else that differs within a cube."""
    if column_key(samples.target) == "label" or not samples.spectra.has("cube"):
        return True
    cubes = numbered(samples.spectra, "cube")
    return len(set(zip(cubes.tolist(), samples.y.tolist(), strict=True))) > int(cubes.max()) + 1


def _enlarged(
    samples: Samples, make: Callable[[PixelNoise, Floats], Floats], rng: np.random.Generator
) -> Samples:
    means, cells = samples.spectra.values, samples.spectra.column(COLUMN).to_numpy(object)
    owners, copies = copies_of(means, cells, samples.y, make, rng)
    enlarged = samples.take(np.append(np.arange(len(means)), owners))
    enlarged.spectra.values[len(means) :] = copies
    return enlarged


def training_rows(samples: Samples) -> Samples:
    """Called on each fold's training samples alone, so that nothing comes from held-out ones."""
    spectra = samples.spectra
    if samples.has_leaf_scores:
        labels = pixel_labels(
            spectra.values[:, samples.bands], samples.y, numbered(spectra, "cube")
        )
        return replace(samples, y=labels, task="classify")
    if not samples.has_pixel_noise:
        return samples
    rng, is_shared = np.random.default_rng(samples.seed), _pixels_share_target(samples)
    count = min(_MOST_COPIES, -(-MOST_ADDED // len(spectra)))

    def copies(measured: PixelNoise, mean: Floats) -> Floats:
        # A leaf's grade does not hold for each of its pixels, so those would teach it wrongly.
        if is_shared and measured.is_labelled and len(measured.deviations):
            return measured.pixels(mean)
        return measured.noisy(mean, count, rng)

    return _enlarged(samples, copies, rng)


def familiar_rows(samples: Samples, rows: Samples) -> Samples:
    """The training `rows`, or where they are means, those and the pixels that were behind them."""
    if not samples.data.kind.is_one_spectrum or not samples.spectra.has(COLUMN):
        return rows
    return _enlarged(samples, PixelNoise.pixels, np.random.default_rng(samples.seed))
