"""Each leaf's mean spectrum, and its indices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.data.band_images import are_fractions
from phytospec.data.cube import Cube
from phytospec.data.spectra import Spectra
from phytospec.kernels.indices import covered_indices, index_names, spectral_index

_USUAL_INDICES = "NDVI", "NDRE", "PRI", "PSRI", "ARI", "WI"


def leaf_spectra(
    cube: Cube, leaf_image: Array, numbers: Array, indices: Sequence[str] | None
) -> Spectra:
    """Without `indices`, the usual ones that the cube has the bands for."""
    means = np.full((numbers.max(initial=0), cube.shape[2]), np.nan, cube.pixels.dtype)
    means[: leaf_image.max()] = cube.pixels.area_means(leaf_image)
    means, meta = means[numbers - 1], pd.DataFrame({"leaf": numbers})
    if not are_fractions(cube, means):  # Indices of counts or percentages would be wrong.
        if indices:
            raise ValueError(f"Indices need reflectance as fractions. Calibrate {cube.name}.")
    elif names := index_names(
        covered_indices(cube.wavelengths, _USUAL_INDICES) if indices is None else indices
    ):
        meta[list(names)] = spectral_index(means, cube.wavelengths, names)  # type: ignore[arg-type]
    return Spectra(means, cube.wavelengths, meta, files=cube.files)
