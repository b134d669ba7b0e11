"""A hyperspectral image, read and calibrated only as it is used."""

import copy
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from phytospec.aliases import Floats, PathLike
from phytospec.data.bands import describe_bands, require_same_bands
from phytospec.data.panel import Rectangle, Reflectance, panel_slices, panel_spectrum
from phytospec.io.envi import EnviCube, read_envi
from phytospec.io.images import PHOTOGRAPH_SUFFIXES, read_photograph
from phytospec.io.wavelengths import is_descending
from phytospec.kernels.arrays import as_wavelengths
from phytospec.kernels.calibration import reference_frame, reflectance_gain
from phytospec.plan.pixels import Pixels, as_readable
from phytospec.plan.plan import read_pixels

Reference: TypeAlias = "Cube | PathLike | ArrayLike"


class Cube:
    """An image of shape (lines, samples, bands), with `wavelengths` and `fwhm` in nm or None.

    An array is used in place, not copied. A wholly descending band axis is reversed.
    """

    def __init__(self, array: ArrayLike | EnviCube, wavelengths: ArrayLike | None = None) -> None:
        self.files: tuple[Path, ...] = ()
        self.calibrated = False
        self.fwhm: Floats | None = None
        if isinstance(array, EnviCube):
            self.files, wavelengths = (array.header, array.data.path), array.wavelengths
            self.pixels, self.fwhm = Pixels.of(array.data), array.fwhm
            if array.no_data is not None:
                self.pixels = self.pixels.ignoring(array.no_data)
            if array.scale != 1:
                self.pixels = self.pixels.scaled(0, 1 / array.scale)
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

    def read(self, lines: slice = slice(None), bands: ArrayLike | slice | None = None) -> Floats:
        """Return floats, with NaN where there is no data. Only what is asked for is read.

        The type is float32 if that holds every stored value exactly, else float64.
        """
        pixels = self.pixels.take_lines(lines)
        if bands is not None:
            chosen = bands if isinstance(bands, slice) else np.atleast_1d(np.asarray(bands))
            pixels = pixels.take_bands(np.arange(self.shape[2])[chosen])
        return read_pixels(pixels)

    def calibrate(
        self,
        white: "Reference | None" = None,
        dark: "Reference | None" = None,
        *,
        panel: Rectangle | None = None,
        panel_reflectance: Reflectance = 1.0,
        exposure: float | None = None,
        white_exposure: float | None = None,
    ) -> "Cube":
        """Return the lazy cube `(raw - dark) / (white - dark) * panel_reflectance`.

        `white` and `dark` are averaged over their lines, and kept for each sample and band.
        `panel`, as "x,y,width,height", is a reference in the scene itself. With both, `white`
        evens out the detector and the panel sets the level. `white - dark` is scaled by
        `exposure / white_exposure`. Where a reference is not above dark, the result is NaN.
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
            signal: Floats = white_frame - dark_frame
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
            from_array = isinstance(self.pixels.storage, np.ndarray)
            return frame[:, ::-1] if self._reversed and from_array else frame, ()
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


def open_cube(path: PathLike) -> Cube:
    """Open an ENVI cube by the name of its header or of its data file. No pixel is read yet.

    A JPEG or PNG photograph is read at once, as three bands.
    """
    if Path(path).suffix.lower() not in PHOTOGRAPH_SUFFIXES:
        return Cube(read_envi(Path(path)))
    cube = Cube(read_photograph(Path(path)))
    cube.files = (Path(path),)
    return cube
