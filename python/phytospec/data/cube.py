"""A hyperspectral image, read and calibrated only as it is used."""

import copy
import os
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from phytospec import _core
from phytospec.aliases import Floats, Indices, PathLike
from phytospec.data.bands import MOST_REFLECTANCE, describe_bands, require_same_bands
from phytospec.data.indexing import window_of
from phytospec.data.notebook_hook import ShownInNotebooks
from phytospec.data.panel import Rectangle, Reflectance, panel_slices, panel_spectrum
from phytospec.diagnostics import first_few
from phytospec.engine.pixels import Pixels, as_readable
from phytospec.engine.plan import read_pixels
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.band_names import nominal_centres
from phytospec.io.cubes.capture_folder import Scene, scene_of, scenes_in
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

type Reference = "Cube | PathLike | ArrayLike"
_MOST_LENSES, _MOST_ALIGNED_PIXELS = 16, 30_000_000


class Cube(ShownInNotebooks):
    """A hyperspectral image, which is read and calibrated only as it is used.

    Use `open_cube` for a file. If the wavelengths descend, the bands are reversed.

    Parameters
    ----------
    array : array_like of shape (lines, samples, bands)
        It is used in place, and not copied. An array of xarray, Dask, Zarr or h5py is read only as
        needed. In xarray, the coordinate ``wavelength`` marks the band axis.
    wavelengths : array_like of shape (bands,), optional
        Each band's centre, in nm.

    Attributes
    ----------
    wavelengths, fwhm : ndarray of shape (bands,) or None
        Each band's centre and width, in nm.
    band_names : list of str or None
        The bands' names, if the file gives them.
    bad_bands : list of int
        The bands that the file marks as bad, counted from 0.
    exposure : float, ndarray of shape (bands,) or None
        The exposure time that the file states.
    geography : object or None
        The map coordinates, if the file has any.
    calibrated : bool
        Whether references have been applied to it here.
    files : tuple of Path
        The files that it is read from.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
    >>> cube
    <Cube 4 x 5 x 2 bands (670-800 nm), as stored>
    """

    def __init__(self, array: ArrayLike | StoredCube, wavelengths: ArrayLike | None = None) -> None:
        self.files: tuple[Path, ...] = ()
        self.calibrated = False
        self.fwhm: Floats | None = None
        self.bad_bands: list[int] = []
        self.geography: Geography | None = None
        self.band_names: list[str] | None = None
        self.exposure: float | Floats | None = None
        self.orientation = 1
        array = open_lazy(array) if is_lazy(array) else array
        if isinstance(array, StoredCube):
            self.files = array.files
            wavelengths = array.wavelengths if wavelengths is None else wavelengths
            self.pixels, self.fwhm = Pixels.of(array.data), array.fwhm
            self.bad_bands, self.geography = list(array.bad_bands), array.geography
            self.exposure, self.orientation = array.exposure, array.orientation
            self.band_names = list(array.band_names) or None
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
        if self._reversed:
            self._keep_bands(np.arange(self.shape[2])[::-1])

    def _keep_bands(self, bands: Indices) -> None:
        self.pixels = self.pixels.take_bands(bands)
        self.wavelengths = None if self.wavelengths is None else self.wavelengths[bands]
        self.fwhm = None if self.fwhm is None else self.fwhm[bands]
        self.bad_bands = np.flatnonzero(np.isin(bands, self.bad_bands)).tolist()
        self.band_names = self.band_names and [self.band_names[band] for band in bands]
        if isinstance(self.exposure, np.ndarray):
            self.exposure = self.exposure[bands]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of lines, samples and bands.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
        >>> cube.shape
        (4, 5, 2)
        """
        return self.pixels.shape

    @property
    def band_centres(self) -> Floats | None:
        """The wavelengths in nm, or nominal ones for bands that have only names such as NIR.

        It is None if neither is known.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((4, 5, 2)))
        >>> cube.band_names = ["Red", "NIR"]
        >>> cube.band_centres
        array([668., 842.])
        """
        if self.wavelengths is not None or self.band_names is None:
            return self.wavelengths
        centres = nominal_centres(self.band_names)
        is_rgb = np.array_equal(centres, nominal_centres(["red", "green", "blue"]))  # type: ignore[arg-type]
        return None if is_rgb else centres

    @property
    def is_photograph(self) -> bool:
        """Whether it has three bands of unknown wavelength, which stand for red, green and blue.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> ps.Cube(np.ones((4, 5, 3))).is_photograph
        True
        """
        return self.shape[2] == 3 and self.band_centres is None

    @property
    def name(self) -> str:
        """What messages call this cube.

        :meta private:
        """
        return str(self.files[0]) if self.files else "The cube"

    def __repr__(self) -> str:
        lines, samples, bands = self.shape
        state = "calibrated" if self.calibrated else "as stored"
        return f"<Cube {lines} x {samples} x {describe_bands(bands, self.wavelengths)}, {state}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.read(), dtype)

    def __getitem__(
        self, key: int | slice | tuple[int | slice | ArrayLike | EllipsisType, ...]
    ) -> "Cube":
        """Take a window of the cube, without reading it.

        Parameters
        ----------
        key : slice or tuple
            Lines, samples and bands, as for an array. Bands may also be a list. A number keeps its
            axis, with a length of 1.

        Returns
        -------
        Cube
            It keeps its wavelengths, its calibration and its place on the map.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((300, 100, 3)), [550, 670, 800])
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
            window._keep_bands(bands)
        return window

    def read(self, lines: slice = slice(None), bands: ArrayLike | slice | None = None) -> Floats:
        """Read the pixels into an array. Only the lines and bands that you ask for are read.

        Parameters
        ----------
        lines : slice, optional
            By default, all of them.
        bands : slice or array_like of int, optional
            Counted from 0. By default, all of them.

        Returns
        -------
        ndarray of shape (lines, samples, bands)
            Reflectance if the cube is calibrated, and NaN where there is no data. It is float32 if
            that holds every stored value exactly, and otherwise float64.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
        >>> cube.read(slice(0, 3), bands=[1]).shape
        (3, 5, 1)
        """
        pixels = self.pixels.take_lines(lines)
        if bands is not None:
            chosen = bands if isinstance(bands, slice) else np.atleast_1d(np.asarray(bands))
            pixels = pixels.take_bands(np.arange(self.shape[2])[chosen])
        return read_pixels(pixels)

    def save(self, path: PathLike) -> None:
        """Write the cube as ENVI or TIFF, with the values that ``read`` gives.

        Parameters
        ----------
        path : path
            It ends in ``.hdr`` for ENVI, or ``.tif`` for TIFF. It may not be one of the cube's own
            files.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
        >>> cube.save("leaf.hdr")
        >>> ps.open_cube("leaf.hdr").shape
        (4, 5, 2)
        """
        refuse_to_overwrite(files_of(Path(path)), self.files)
        facts = self.geography, self.wavelengths, self.fwhm, self.bad_bands
        raster = Raster(self.shape, self.pixels.dtype, *facts, band_names=self.band_names or ())
        with raster_writer(Path(path), raster) as write:
            for lines in track(self.pixels.line_blocks(), "Writing lines"):
                write(self.read(lines))

    def to_xarray(self) -> "xr.DataArray":
        """Give the cube to xarray. No pixel is read until its values are asked for.

        Returns
        -------
        xarray.DataArray
            What ``read`` gives, with the dimensions ``y``, ``x`` and ``wavelength``, or ``band`` if
            the wavelengths are unknown. Map coordinates become ``y``, ``x`` and ``spatial_ref``.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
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
        """Turn raw counts into reflectance: ``(raw - dark) / (white - dark) * panel_reflectance``.

        Nothing is clipped. Where a reference is not brighter than the dark one, the result is NaN.

        Parameters
        ----------
        white, dark : path, Cube or array_like of shape (..., bands), optional
            The references. Each is averaged over its lines, and kept for each sample and band.
            Either ``white`` or ``panel`` is needed.
        panel : str, four ints or a pair of slices, optional
            A reference panel within the scene, as x, y, width and height in pixels, or as slices of
            lines and samples. With ``white`` too, that evens out the detector and the panel sets
            the level.
        panel_reflectance : float, path or array_like of shape (bands,), default=1.0
            The reflectance of the panel or the white reference, as a fraction. A file has two
            columns: wavelength and reflectance.
        exposure, white_exposure : float, optional
            The exposure times of the scene and the white reference, in one unit. ``white - dark``
            is scaled by their ratio. By default, they are read from the headers.
        white_dark : path, Cube or array_like of shape (..., bands), optional
            A dark reference for the white one alone.

        Returns
        -------
        Cube
            The arithmetic is done as its pixels are read.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> raw = ps.Cube(np.full((4, 5, 2), 600), [670, 800])
        >>> raw.calibrate(white=[2100, 1100], dark=[100, 100]).read()[0, 0].round(2).tolist()
        [0.25, 0.5]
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
            white = open_file(white) if isinstance(white, str | os.PathLike) else white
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
            ratio = _exposure_ratio(
                self.exposure if exposure is None else exposure,
                self._exposure_of(white) if white_exposure is None else white_exposure,
            )
            gain = reflectance_gain(signal, reflectance / ratio)
        if panel is not None:
            lines, samples = panel_slices(panel, *self.shape[:2])
            columns = self.pixels.scaled(dark_frame, gain).take_lines(lines).line_mean()[samples]
            signal = Pixels.of(columns[:, None]).line_mean()
            _require_signal(signal, "The panel is not brighter than the dark reference")
            gain = gain * reflectance_gain(signal, reflectance)
        calibrated.pixels, calibrated.calibrated = self.pixels.scaled(dark_frame, gain), True
        return calibrated

    def _exposure_of(self, reference: Reference) -> float | Floats | None:
        if not isinstance(reference, Cube):
            return None
        needs_reversing = self._reversed and reference.wavelengths is None
        exposure = reference.exposure
        return exposure[::-1] if needs_reversing and isinstance(exposure, np.ndarray) else exposure

    def _frame(self, name: str, reference: Reference) -> tuple[Floats, tuple[Path, ...]]:
        bands = self.shape[2]
        if isinstance(reference, str | os.PathLike):
            reference = open_file(reference)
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

    def with_wavelengths(self, wavelengths: ArrayLike | PathLike) -> "Cube":
        """Give the bands other wavelengths.

        Parameters
        ----------
        wavelengths : path or array_like of shape (bands,)
            In nm. They replace any that the cube has.

        Returns
        -------
        Cube
            The same pixels. This cube stays as it is.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> ps.Cube(np.ones((4, 5, 2))).with_wavelengths([670, 800])
        <Cube 4 x 5 x 2 bands (670-800 nm), as stored>
        """
        cube = copy.copy(self)
        cube.wavelengths = as_wavelengths(given_wavelengths(wavelengths), self.shape[2])
        if is_descending(cube.wavelengths):
            cube._keep_bands(np.arange(self.shape[2])[::-1])
            cube._reversed = not self._reversed
        return cube

    def with_values(self, values: Floats) -> "Cube":
        """A cube in memory with the same bands, which has `values` in place of what `read` gives.

        :meta private:
        """
        if np.shape(values)[2:] != self.shape[2:]:
            raise ValueError(f"{self.name} has {self.shape[2]} bands, not {np.shape(values)[2:]}.")
        cube = copy.copy(self)
        cube.pixels, cube.geography = Pixels.of(as_readable(values)), None
        return cube

    def with_aligned_bands(self) -> "Cube":
        """Align the bands of a camera that has a lens for each.

        They are moved onto the green band, or else the middle one. Calibrate the cube first.

        Returns
        -------
        Cube
            It is held in memory, with NaN where a band does not reach.

        Examples
        --------
        >>> import numpy as np
        >>> import phytospec as ps
        >>> scene = np.random.default_rng(0).random((60, 80)).repeat(2, 0).repeat(2, 1)
        >>> cube = ps.Cube(np.dstack([scene, np.roll(scene, 5, 1)]), [560, 840])
        >>> aligned = cube.with_aligned_bands().read()[20:-20, 20:-20]
        >>> bool(np.abs(aligned[..., 0] - aligned[..., 1]).mean() < 0.05)
        True
        """
        from phytospec.kernels.image_warps import aligned_bands

        lines, samples, bands = self.shape
        if bands > _MOST_LENSES or lines * samples > _MOST_ALIGNED_PIXELS:
            raise ValueError(
                f"Bands are aligned in one capture of up to {_MOST_LENSES} bands and "
                f"{_MOST_ALIGNED_PIXELS:,} pixels. {self.name} has the shape {self.shape}."
            )
        centres = self.band_centres
        reference = bands // 2 if centres is None else int(np.abs(centres - 560).argmin())
        cube = self.with_values(aligned_bands(self.read(), reference))
        cube.geography = self.geography
        return cube

    def averaged(self) -> "Cube":
        """The one-line cube of the mean over lines, for a reference that many cubes share.

        :meta private:
        """
        mean = copy.copy(self)
        mean.pixels = Pixels.of(self.pixels.line_mean()[None])
        return mean


def _require_signal(signal: Floats, cause: str) -> None:
    if np.count_nonzero(signal > 0) <= signal.size // 4:
        raise ValueError(f"{cause}. Check that they are the right ones, and not swapped.")


def _exposure_ratio(
    exposure: float | Floats | None, white_exposure: float | Floats | None
) -> float | Floats:
    if exposure is None or white_exposure is None:
        return 1.0
    if not all(0 < each < np.inf for each in np.append(exposure, white_exposure)):
        raise ValueError(f"Exposure times must be above 0, not {exposure} and {white_exposure}.")
    return exposure / white_exposure


def only_scene(folder: Path) -> Scene:
    scenes = scenes_in(folder)
    if len(scenes) != 1:
        names = first_few(scene.path.name for scene in scenes)
        remedy = f" They are {names}. Name one, as {scenes[0].path}." if scenes else ""
        raise ValueError(f"The folder {folder} holds {len(scenes)} cubes, not one.{remedy}")
    return scenes[0]


def _middle_line(cube: Cube) -> Floats:
    return np.nan_to_num(cube.read(slice(cube.shape[0] // 2, cube.shape[0] // 2 + 1)))


def scene_settings(scene: Scene, cube: Cube) -> dict[str, Path]:
    """The arguments of `calibrate` that a camera's folder gives, unless `cube` is reflectance."""
    found = {"white": scene.white, "dark": scene.dark, "white_dark": scene.whitedark}
    if scene.white is not None:
        white = open_file(scene.white)
        is_stored_alike = white.pixels.storage.dtype == cube.pixels.storage.dtype
        if not is_stored_alike or cube.pixels.calibration:
            levels = (np.quantile(_middle_line(each), 0.9) for each in (cube, white))
            if next(levels) <= MOST_REFLECTANCE < next(levels):
                return {}
    return {name: path for name, path in found.items() if path}


def given_wavelengths(wavelengths: ArrayLike | PathLike | None) -> Floats | None:
    if isinstance(wavelengths, str | os.PathLike):
        return read_wavelengths(Path(wavelengths))
    return None if wavelengths is None else as_wavelengths(wavelengths, np.size(wavelengths))


def open_file(
    path: PathLike, variable: str | None = None, wavelengths: ArrayLike | PathLike | None = None
) -> Cube:
    """As it is stored, whatever references there are."""
    path = only_scene(Path(path)).path if Path(path).is_dir() else Path(path)
    return Cube(read_cube(path, variable, given_wavelengths(wavelengths)))


def open_cube(
    path: PathLike, *, variable: str | None = None, wavelengths: ArrayLike | PathLike | None = None
) -> Cube:
    """Open a cube from its file or folder. No pixel is read yet.

    A file is opened as it is stored. A camera's capture folder is calibrated by its own references.

    Parameters
    ----------
    path : path
        An ENVI, TIFF, MAT, HDF5 or NumPy file, a folder of band images, or a capture folder. A JPEG
        or PNG photograph gives three bands.
    variable : str, optional
        The cube's name in a file of several arrays.
    wavelengths : path or array_like of shape (bands,), optional
        In nm. They replace any that the file has.

    Returns
    -------
    Cube
        Of shape (lines, samples, bands).

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=1, days=[8], shape=(32, 48, 20))
    >>> ps.open_cube("trial/cubes/plant01_day08.hdr")
    <Cube 32 x 48 x 20 bands (400-1000 nm), as stored>
    """
    is_folder = Path(path).is_dir()
    scene = only_scene(Path(path)) if is_folder else scene_of(Path(path))
    cube = open_file(scene.path, variable, wavelengths)
    if scene.white is None or not (references := scene_settings(scene, cube)):
        return cube
    if is_folder:
        opened: Any = {k: open_file(v, variable, wavelengths) for k, v in references.items()}
        return cube.calibrate(**opened)
    warn(
        f"{path} is opened as counts, though its reference {scene.white.name} lies beside it. For "
        "reflectance, call calibrate, or open its folder."
    )
    return cube
