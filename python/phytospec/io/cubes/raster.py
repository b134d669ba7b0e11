"""What is written of a cube or a map, besides its values."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.geography import Geography


class Raster(NamedTuple):
    shape: tuple[int, ...]  # (lines, samples, bands)
    dtype: np.dtype[Any]
    geography: Geography | None = None
    wavelengths: Floats | None = None
    fwhm: Floats | None = None
    bad_bands: Sequence[int] = ()
    # Those of the bands or, if there is one band, of its values from 1.
    classes: Sequence[str] = ()
    band_names: Sequence[str] = ()

    @property
    def is_classification(self) -> bool:
        return bool(self.classes) and self.shape[2] == 1

    @property
    def good_bands(self) -> list[int]:
        return [int(band not in self.bad_bands) for band in range(self.shape[2])]

    @property
    def description(self) -> str:
        return json.dumps({"classes": list(self.classes)})

    @property
    def band_items(self) -> list[dict[str, str]]:
        """A TIFF has no tag for wavelengths, so they go where GDAL keeps its notes on a band."""
        columns: dict[str, Any] = {}
        if self.wavelengths is not None:
            columns = {"DESCRIPTION": self.wavelengths, "wavelength": self.wavelengths}
            columns["wavelength_units"] = ["Nanometers"] * self.shape[2]
        elif self.classes and not self.is_classification:
            columns["DESCRIPTION"] = self.classes
        elif self.band_names:
            columns["DESCRIPTION"] = self.band_names
        if self.bad_bands:
            columns["bbl"] = self.good_bands
        return [
            {name: " ".join(str(values[band]).split()) for name, values in columns.items()}
            for band in range(self.shape[2])
        ]
