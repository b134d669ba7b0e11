"""A hyperspectral image, read and calibrated only as it is used."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from phytospec import _core
from phytospec.aliases import Floats, PathLike
from phytospec.data.bands import describe_bands, require_same_bands
from phytospec.data.indexing import window_of
from phytospec.data.panel import Rectangle, Reflectance, panel_slices, panel_spectrum
from phytospec.diagnostics import first_few
from phytospec.engine.pixels import Pixels, as_readable
from phytospec.engine.plan import read_pixels
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.cubes.capture_folder import Scene, scenes_in
from phytospec.io.cubes.lazy_arrays import is_lazy, open_lazy
from phytospec.io.cubes.opening import read_cube, read_wavelengths
from phytospec.io.cubes.raster import Raster
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.cubes.writing import files_of, raster_writer
from phytospec.io.geography import Geography
from phytospec.io.wavelengths import is_descending
from phytospec.kernels.arrays import as_wavelengths
from phytospec.kernels.calibration import reference_frame, reflectance_gain
from phytospec.notices import warn
from phytospec.progress import track

if TYPE_CHECKING:
    import xarray as xr

Reference: TypeAlias = "Cube | PathLike | ArrayLike"


class Cube:
    """An image of shape (lines, samples, bands), with `wavelengths` and `fwhm` in nm or None.

    `bad_bands` are those that its file marks, and `geography` its map coordinates or None.
    An array is used in place, not copied. One of xarray, Dask, Zarr or h5py is read only as it is
    used, and xarray's coordinate `wavelength` names the band axis. A wholly descending band axis
    is reversed.
    """

    def __init__(self, array: ArrayLike | StoredCube, wavelengths: ArrayLike | None = None) -> None:
        self.files: tuple[Path, ...] = ()
        self.calibrated = False
        self.fwhm: Floats | None = None
        self.bad_bands: list[int] = []
        self.geography: Geography | None = None
        self.exposure: float | None = None
        array = open_lazy(array) if is_lazy(array) else array
        if isinstance(array, StoredCube):
            self.files = array.files
            wavelengths = array.wavelengths if wavelengths is None else wavelengths
            self.pixels, self.fwhm = Pixels.of(array.data), array.fwhm
            self.bad_bands, self.geography = list(array.bad_bands), array.geography
            self.exposure = array.exposure
            if array.no_data is not None:
                self.pixels = self.pixels.ignoring(array.no_data)
            if array.is_scaled:
                self.pixels = self.pixels.scaled(-array.offset * array.scale, 1 / array.scale)
        else:
            values = as_readable(array)
            if values.ndim != 3 or values.size == 0:
                raise ValueError(f"A cube is (lines, samples, bands), not of shape {values.shape}.")
            self.pixels = Pixels.of(values)
        self.wavelengths = as_wavelengths(wavelengths, self.shape[2])
        self._reversed = is_descending(self.wavelengths)
        if self.wavelengths is not None and self._reversed:
            self.wavelengths = self.wavelengths[::-1].copy()
            self.fwhm = None if self.fwhm is None else self.fwhm[::-1].copy()
            self.pixels = self.pixels.take_bands(np.arange(self.shape[2])[::-1])
            self.bad_bands = sorted(self.shape[2] - 1 - band for band in self.bad_bands)

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.pixels.shape

    @property
    def is_photograph(self) -> bool:
        """Three bands of unknown wavelength are red, green and blue."""
        return self.shape[2] == 3 and self.wavelengths is None

    @property
    def name(self) -> str:
        """What messages call this cube."""
        return str(self.files[0]) if self.files else "The cube"

    def __repr__(self) -> str:
        lines, samples, bands = self.shape
        state = "calibrated" if self.calibrated else "as stored"
        return f"<Cube {lines} x {samples} x {describe_bands(bands, self.wavelengths)}, {state}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.read(), dtype)

    def __getitem__(self, key: Any) -> "Cube":
        """A window of the cube, which is read only as it is used.

        Parameters
        ----------
        key : slice or tuple
            Lines, samples and bands, as for an array. Bands may also be a list. A number keeps
            its axis, with a length of 1.

        Returns
        -------
        Cube
            It keeps its wavelengths, its calibration and its place on the map.

        Examples
        --------
        >>> cube = Cube(np.ones((300, 100, 3)), [550, 670, 800])
        >>> cube[100:200, 50:80]
        <Cube 100 x 30 x 3 bands (550-800 nm), as stored>
        """
        lines, samples, bands = window_of(key, self.shape)
        window = copy.copy(self)
        window.pixels = self.pixels.take_lines(lines).take_samples(samples)
        if self.geography:
            places = range(self.shape[0])[lines], range(self.shape[1])[samples]
            window.geography = self.geography.of_window(*places)
        if bands is not None:
            window.pixels = window.pixels.take_bands(bands)
            window.wavelengths = None if self.wavelengths is None else self.wavelengths[bands]
            window.fwhm = None if self.fwhm is None else self.fwhm[bands]
            window.bad_bands = np.flatnonzero(np.isin(bands, self.bad_bands)).tolist()
        return window

    def read(self, lines: slice = slice(None), bands: ArrayLike | slice | None = None) -> Floats:
        """Return floats, with NaN where there is no data. Only what is asked for is read.

        The type is float32 if that holds every stored value exactly, else float64.
        """
        pixels = self.pixels.take_lines(lines)
        if bands is not None:
            chosen = bands if isinstance(bands, slice) else np.atleast_1d(np.asarray(bands))
            pixels = pixels.take_bands(np.arange(self.shape[2])[chosen])
        return read_pixels(pixels)

    def save(self, path: PathLike) -> None:
        """Write what `read` gives: as ENVI if `path` ends in .hdr, or as TIFF if in .tif."""
        refuse_to_overwrite(files_of(Path(path)), self.files)
        facts = self.geography, self.wavelengths, self.fwhm, self.bad_bands
        with raster_writer(Path(path), Raster(self.shape, self.pixels.dtype, *facts)) as write:
            for lines in track(self.pixels.line_blocks(), "Writing lines"):
                write(self.read(lines))

    def to_xarray(self) -> "xr.DataArray":
        """Give the cube to xarray. No pixel is read until its values are asked for.

        Returns
        -------
        xarray.DataArray
            What `read` gives, with the dimensions `y`, `x` and `wavelength`, or `band` if the
            wavelengths are unknown. Map coordinates become `y`, `x` and `spatial_ref`.

        Examples
        --------
        >>> cube = Cube(np.ones((4, 5, 2)), [670, 800])
        >>> cube.to_xarray().sel(wavelength=800).shape
        (4, 5)
        """
        from phytospec.io.xarray_export import lazy_cube

        facts = self.wavelengths, self.geography
        return lazy_cube(self.shape, self.pixels.dtype, self._read_window, *facts)

    def _read_window(self, key: tuple[Any, ...]) -> Floats:
        return self[key].read()

    def calibrate(
        self,
        white: "Reference | None" = None,
        dark: "Reference | None" = None,
        *,
        panel: Rectangle | None = None,
        panel_reflectance: Reflectance = 1.0,
        exposure: float | None = None,
        white_exposure: float | None = None,
        white_dark: "Reference | None" = None,
    ) -> "Cube":
        """Return the lazy cube `(raw - dark) / (white - dark) * panel_reflectance`.

        `white` and `dark` are averaged over their lines, and kept for each sample and band.
        `panel`, as "x,y,width,height", is a reference in the scene itself. With both, `white`
        evens out the detector and the panel sets the level. `white - dark` is scaled by
        `exposure / white_exposure`, and `white_dark` is a dark reference for the white one alone.
        Where a reference is not above dark, the result is NaN.
        """
        if self.calibrated:
            raise ValueError(f"{self.name} is calibrated already.")
        if white is None and panel is None:
            raise ValueError("Calibration needs a white reference, or a panel in the scene.")
        calibrated = copy.copy(self)
        reflectance = panel_spectrum(panel_reflectance, self.shape[2], self.wavelengths)
        if isinstance(panel_reflectance, str | os.PathLike):
            calibrated.files += (Path(panel_reflectance),)
        dark_frame, files = self._frame("dark", 0 if dark is None else dark)
        calibrated.files += files
        gain: Any = 1.0
        if white is not None:
            white_frame, files = self._frame("white", white)
            calibrated.files += files
            if _core.is_ceiling(top := float(white_frame.max())) and white_frame.min() < top:
                warn(
                    f"The white reference of {self.name} is saturated at {top:g} in places, where "
                    "reflectance comes out too high."
                )
            own_dark, files = (
                (dark_frame, ()) if white_dark is None else self._frame("dark", white_dark)
            )
            calibrated.files += files
            signal: Floats = white_frame - own_dark
            _require_signal(signal, "The white reference is not brighter than the dark one")
            gain = reflectance_gain(signal, reflectance / _exposure_ratio(exposure, white_exposure))
        if panel is not None:
            lines, samples = panel_slices(panel, *self.shape[:2])
            columns = self.pixels.scaled(dark_frame, gain).take_lines(lines).line_mean()[samples]
            signal = Pixels.of(columns[:, None]).line_mean()
            _require_signal(signal, "The panel is not brighter than the dark reference")
            gain = gain * reflectance_gain(signal, reflectance)
        calibrated.pixels, calibrated.calibrated = self.pixels.scaled(dark_frame, gain), True
        return calibrated

    def _frame(self, name: str, reference: Reference) -> tuple[Floats, tuple[Path, ...]]:
        bands = self.shape[2]
        if isinstance(reference, str | os.PathLike):
            reference = open_cube(reference)
        if not isinstance(reference, Cube):
            frame = reference_frame(name, reference, self.pixels)
            # An array is in the order in which the user has the scene: as given, or as read.
            return frame[:, ::-1] if self._reversed and not self.files else frame, ()
        frame = reference_frame(name, reference.pixels, self.pixels)
        require_same_bands(
            (f"The {name} reference", bands, reference.wavelengths),
            ("the scene", bands, self.wavelengths),
        )
        needs_reversing = self._reversed and reference.wavelengths is None
        return frame[:, ::-1] if needs_reversing else frame, reference.files

    def averaged(self) -> "Cube":
        """The one-line cube of the mean over lines, for a reference that many cubes share."""
        mean = copy.copy(self)
        mean.pixels = Pixels.of(self.pixels.line_mean()[None])
        return mean


def _require_signal(signal: Floats, cause: str) -> None:
    if np.count_nonzero(signal > 0) <= signal.size // 4:
        raise ValueError(f"{cause}. Check that they are the right ones, and not swapped.")


def _exposure_ratio(exposure: float | None, white_exposure: float | None) -> float:
    if exposure is None or white_exposure is None:
        return 1.0
    if not (0 < exposure < np.inf and 0 < white_exposure < np.inf):
        raise ValueError(f"Exposure times must be above 0, not {exposure} and {white_exposure}.")
    return exposure / white_exposure


def only_scene(folder: Path) -> Scene:
    scenes = scenes_in(folder)
    if len(scenes) != 1:
        names = first_few(scene.path.name for scene in scenes)
        raise ValueError(f"The folder {folder} holds {len(scenes)} cubes, not one. {names}".strip())
    return scenes[0]


def scene_settings(scene: Scene) -> dict[str, Any]:
    """The arguments of `calibrate` that a capture folder gives."""
    found = {"white": scene.white, "dark": scene.dark, "white_dark": scene.whitedark}
    if scene.white is not None:
        exposures = (read_cube(path).exposure for path in (scene.path, scene.white))
        found |= dict(zip(("exposure", "white_exposure"), exposures, strict=True))  # type: ignore[arg-type]
    return {name: value for name, value in found.items() if value}


def open_cube(
    path: PathLike, *, variable: str | None = None, wavelengths: ArrayLike | PathLike | None = None
) -> Cube:
    """Open ENVI, TIFF, MAT, HDF5 or NumPy files, or a folder of band images. No pixel is read yet.

    A camera's capture folder is calibrated by its own references. A JPEG or PNG photograph is three
    bands. `variable` names the cube in a file of several arrays. `wavelengths` are a list or a
    file, and replace any that the cube has.
    """
    scene = only_scene(Path(path)) if Path(path).is_dir() else Scene(Path(path))
    given = None
    if isinstance(wavelengths, str | os.PathLike):
        given = read_wavelengths(Path(wavelengths))
    elif wavelengths is not None:
        given = as_wavelengths(wavelengths, np.size(wavelengths))
    cube = Cube(read_cube(scene.path, variable, given))
    return cube if scene.white is None else cube.calibrate(**scene_settings(scene))
