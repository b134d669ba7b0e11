"""A model's answer for every pixel of a cube, and what it means for each leaf."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array, Floats, Image, Mask, PathLike
from phytospec.data.columns import with_places
from phytospec.data.cube import Cube
from phytospec.measure.leaf_spectra import LeafSpectra
from phytospec.measure.leaf_tables import LeafTables
from phytospec.measure.map_files import MapFiles
from phytospec.measure.sinks import MapInfo, MapWindow, send

if TYPE_CHECKING:  # A map that is not measured does without pandas.
    import pandas as pd
    import xarray as xr

    from phytospec.data.spectra import Spectra


class DiseaseMap:
    """A classifier gives `probability`, and a regressor `values`. The other is None."""

    def __init__(self, info: MapInfo, labels: Image, flags: Image, values: Image) -> None:
        self.info, self._images = info, (labels, flags, values)
        self.classes, self.severity = info.classes, info.severity
        self.pixel_mm, self.geography = info.pixel_mm, info.geography
        self.labels: Array = np.asarray(labels)  # As in a `MapWindow`.
        self.flags: Array = np.asarray(flags)  # 1 = saturated, 2 = glare and 4 = unfamiliar
        self.probability: Floats | None = None if info.classes is None else np.asarray(values)
        self.values: Floats | None = np.asarray(values)[..., 0] if info.classes is None else None

    def _windows(self) -> Iterator[MapWindow]:
        regions = self.info.regions
        for lines in regions.windows:
            yield MapWindow(lines, regions, *(image[lines] for image in self._images))

    @cached_property
    def mask(self) -> Mask | None:
        """The pixels that were mapped, or None if all were."""
        return self.info.regions.mask_or_none(slice(None))

    @cached_property
    def leaf_image(self) -> Array:
        """Each pixel's leaf number, or 0."""
        return np.require(self.info.regions.image[:], requirements=["C", "W"])

    @cached_property
    def _tables(self) -> "dict[str, pd.DataFrame]":
        import pandas as pd

        measured = LeafTables(self.info)
        send(self._windows(), [measured])
        tables = {name: pd.DataFrame(columns) for name, columns in measured.tables().items()}
        if (layout := self.info.regions.layout) is None:
            return tables
        return {
            k: with_places(v, layout.columns_of(v["leaf"].to_numpy())) for k, v in tables.items()
        }

    @property
    def leaves(self) -> "pd.DataFrame":
        """A row for each leaf: its area, severity, lesions and each class's share.

        A leaf with much unfamiliar tissue has bounds for its severity, and no single number.
        """
        return self._tables["leaves"]

    @property
    def lesions(self) -> "pd.DataFrame":
        """A row for each lesion: its leaf, area and centre. Without a severity there are none."""
        return self._tables["lesions"]

    def leaf_spectra(self, cube: Cube, indices: Sequence[str] | None = None) -> "Spectra":
        """Each leaf's mean in the mapped `cube`, without glare and saturation.

        `meta` has `leaf`, and the `indices` of the mean. By default, they are the usual ones.
        """
        from phytospec.data.spectra import Spectra

        if cube.shape[:2] != self.labels.shape:
            raise ValueError(f"{cube.name} is not the size of this map, {self.labels.shape}.")
        spectra = LeafSpectra(self.info, cube)
        send(self._windows(), [spectra])
        meta = {"leaf": self.info.regions.table["leaf"], **spectra.indices(indices)}
        return Spectra(spectra.means(), cube.band_centres, meta, files=cube.files)

    def save(self, stem: PathLike, format: str = "tiff") -> None:
        """Write STEM.labels, .probability or .values, .flags and .leaves, as "tiff" or "envi"."""
        with MapFiles(self.info, stem, format) as files:
            send(self._windows(), [files])

    def to_xarray(self) -> "xr.Dataset":
        """Give the map to xarray.

        Returns
        -------
        xarray.Dataset
            `labels`, `flags`, `leaves`, and `probability` or `values`, with the dimensions `y`,
            `x` and `class`, and the cube's map coordinates.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = ps.Spectra([[1, 2, 4], [4, 2, 1]] * 3, meta={"label": ["healthy", "rust"] * 3})
        >>> found = ps.train(rows, recipe="pls").map(np.array([[[4, 2, 1]]]), None)
        >>> found.to_xarray()["probability"].idxmax("class").item()
        'rust'
        """
        from phytospec.io.xarray_export import dataset

        images = {"labels": self.labels, "flags": self.flags, "leaves": self.leaf_image}
        answers = {"probability": self.probability, "values": self.values}
        images |= {name: image for name, image in answers.items() if image is not None}
        return dataset(images, self.classes, self.geography)
