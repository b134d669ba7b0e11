"""A model's answer for every pixel of a cube, and what it means for each leaf."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from phytospec.aliases import Array, Floats, Image, Mask, PathLike
from phytospec.data.columns import with_places
from phytospec.data.cube import Cube
from phytospec.data.notebook_hook import ShownInNotebooks
from phytospec.measure.leaf_spectra import LeafSpectra
from phytospec.measure.leaf_tables import LeafTables
from phytospec.measure.map_files import MapFiles
from phytospec.measure.sinks import MapInfo, MapWindow, send

if TYPE_CHECKING:  # A map that is not measured does without pandas.
    import pandas as pd
    import xarray as xr

    from phytospec.data.spectra import Spectra


class DiseaseMap(ShownInNotebooks):
    """A model's answer for every pixel of a cube, and the measurements of each leaf.

    It is made by `Model.map`.

    Attributes
    ----------
    labels : ndarray of shape (lines, samples)
        ``i + 1`` stands for ``classes[i]``, and 0 for a pixel outside the mask or without data. If
        the model predicts a number, every answer is 1.
    probability : ndarray of shape (lines, samples, classes) or None
        Each class's probability, and 0 where there is no answer. None for a number.
    values : ndarray of shape (lines, samples) or None
        The predicted number, and NaN where there is no answer. None for classes.
    flags : ndarray of shape (lines, samples)
        Reasons for doubt, added together: 1 is saturated, 2 is glare, and 4 is unfamiliar.
    classes : ndarray of shape (classes,) or None
        The names of the classes.
    pixel_mm : float or None
        The side of a pixel, in mm.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> found = model.map(ps.read_study(sheet).open(0))
    >>> found.probability.shape
    (32, 48, 2)
    """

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
        """The pixels that were mapped, as booleans of shape (lines, samples). None if all were.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> bool(found.labels[~found.mask].any())
        False
        """
        return self.info.regions.mask_or_none(slice(None))

    @cached_property
    def leaf_image(self) -> Array:
        """Each pixel's leaf number, from 1, and 0 elsewhere. Its shape is (lines, samples).

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> int(found.leaf_image.max())
        1
        """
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
        """A DataFrame with a row for each leaf: its area, severity, lesions and classes' shares.

        A column's name ends in its unit, as in ``area_px``, ``area_mm2`` and ``severity_percent``.
        A leaf with much unfamiliar tissue has bounds for its severity, and no single number.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> found.leaves[["leaf", "area_px", "severity_percent"]].shape
        (1, 3)
        """
        return self._tables["leaves"]

    @property
    def lesions(self) -> "pd.DataFrame":
        """A DataFrame with a row for each lesion: its leaf, its area and its centre.

        It is empty if no class counts as healthy.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> found.lesions["leaf"].unique().tolist()
        [1]
        """
        return self._tables["lesions"]

    def leaf_spectra(self, cube: Cube, indices: Sequence[str] | None = None) -> "Spectra":
        """Take each leaf's mean spectrum, leaving out glare and saturated pixels.

        Parameters
        ----------
        cube : Cube
            The cube that was mapped.
        indices : sequence of str, optional
            Vegetation indices to work out from each mean. By default, NDVI, NDRE, PRI, PSRI, ARI
            and WI, as far as the camera has bands for them.

        Returns
        -------
        Spectra
            Of shape (leaves, bands). Its ``meta`` has ``leaf`` and the indices.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> cube = ps.read_study(sheet).open(0)
        >>> model.map(cube).leaf_spectra(cube, ["NDVI"])
        <Spectra 1 x 20 bands (400-1000 nm), with ['leaf', 'NDVI']>
        """
        from phytospec.data.spectra import Spectra

        if cube.shape[:2] != self.labels.shape:
            raise ValueError(f"{cube.name} is not the size of this map, {self.labels.shape}.")
        spectra = LeafSpectra(self.info, cube)
        send(self._windows(), [spectra])
        meta = {"leaf": self.info.regions.table["leaf"], **spectra.indices(indices)}
        return Spectra(spectra.means(), cube.band_centres, meta, files=cube.files)

    def save(self, stem: PathLike, format: Literal["tiff", "envi"] = "tiff") -> None:
        """Write the labels, the probabilities or values, the flags and the leaf numbers as images.

        Parameters
        ----------
        stem : path
            The start of each file's name. ``.labels``, ``.probability`` or ``.values``, ``.flags``
            and ``.leaves`` are added to it.
        format : {"tiff", "envi"}, default="tiff"
            The format of the images.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> found.save("leaf")
        >>> ps.open_cube("leaf.labels.tif").shape
        (32, 48, 1)
        """
        with MapFiles(self.info, stem, format) as files:
            send(self._windows(), [files])

    def to_xarray(self) -> "xr.Dataset":
        """Give the map to xarray.

        Returns
        -------
        xarray.Dataset
            It has ``labels``, ``flags``, ``leaves``, and ``probability`` or ``values``, with the
            dimensions ``y``, ``x`` and ``class``, and the cube's map coordinates.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> found.to_xarray()["probability"].sel({"class": "diseased"}).shape
        (32, 48)
        """
        from phytospec.io.xarray_export import dataset

        images = {"labels": self.labels, "flags": self.flags, "leaves": self.leaf_image}
        answers = {"probability": self.probability, "values": self.values}
        images |= {name: image for name, image in answers.items() if image is not None}
        return dataset(images, self.classes, self.geography)
