"""What multispectral cameras, such as MicaSense's and DJI's, note in a band's TIFF file."""

import re
from typing import Any

import numpy as np

from phytospec.aliases import Floats
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.wavelengths import are_wavelengths

_XMP, _EXIF, _BLACK_LEVEL, _RATIONAL = 700, 34665, 50714, 5


class CameraTags:
    def __init__(self, page: Any) -> None:
        self._tags, xmp = page.tags, page.tags.valueof(_XMP, b"")
        self._xmp = xmp if isinstance(xmp, str) else bytes(xmp).decode(errors="replace")

    def _items(self, *names: str) -> list[str]:
        """An XMP property is an attribute or an element, and may be a list."""
        for name in names:
            if found := re.search(
                rf':{name}(?:="([^"]*)"|>(.{{0,2000}}?)</\w+:{name}>)', self._xmp, re.S
            ):
                parts = re.split(r"<[^<>]*>|,", found[1] or found[2] or "")
                return [part.strip() for part in parts if part.strip()]
        return []

    def _numbers(self, *names: str) -> Floats:
        found = (
            re.match(r"[0-9]+(\.[0-9]+)?([eE]-?[0-9]+)?", item) for item in self._items(*names)
        )
        return np.array([match[0] for match in found if match], np.float64)

    def _exif(self, *names: str) -> float | None:
        exif = self._tags.valueof(_EXIF, {})
        for value in (exif.get(name, self._tags.valueof(name)) for name in names):
            if isinstance(value, tuple) and len(value) == 2:
                return value[0] / value[1] if value[1] else None
            if isinstance(value, int | float):
                return value
        return None

    @property
    def capture(self) -> str | None:
        """The same in each of one capture's files."""
        return next(iter(self._items("CaptureId", "CaptureUUID")), None)

    @property
    def _black_level(self) -> float:
        levels = self._numbers("BlackLevel", "BlackCurrent")
        if tag := self._tags.get(_BLACK_LEVEL):
            levels = np.ravel(tag.value)
            levels = levels[::2] / levels[1::2] if tag.dtype == _RATIONAL else levels
        return float(levels.mean()) if len(levels) else 0

    @property
    def _sensitivity(self) -> float | None:
        """The exposure in ms, times the gain."""
        if len(gain := self._numbers("SensorGain")) and len(time := self._numbers("ExposureTime")):
            adjustment = self._numbers("SensorGainAdjustment").prod()
            return float(time[0] / 1000 * gain[0] / adjustment)  # DJI's is in microseconds.
        seconds = self._exif("ExposureTime")
        speed = self._exif("ISOSpeed", "ISOSpeedRatings", "PhotographicSensitivity") or 100
        return seconds and 1000 * seconds * speed / 100

    def describe(self, cube: StoredCube) -> None:
        """Each band of each capture has its own exposure, so counts compare only without it."""
        names, centres = self._items("BandName"), self._numbers("CentralWavelength", "BandFreq")
        bands = cube.data.shape[2]
        cube.name_bands(names)
        if len(centres) == bands and are_wavelengths(centres):
            widths = self._numbers("WavelengthFWHM")
            cube.wavelengths, cube.fwhm = centres, widths if len(widths) == bands else None
            cube.notes.append("The wavelengths are from the camera's XMP.")
        is_raw = cube.data.dtype.kind == "u" and not cube.is_scaled and cube.geography is None
        if bands == 1 and (names or len(centres)) and is_raw and (sensitivity := self._sensitivity):
            cube.scale, cube.offset = sensitivity, -self._black_level / sensitivity
            cube.notes.append(
                "The values are counts above the black level, for 1 ms at a gain of 1 (ISO 100)."
            )
