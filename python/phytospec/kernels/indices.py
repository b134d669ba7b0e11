"""Vegetation and disease indices. `r(550)` is the reflectance, as a fraction, at 550 nm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.engine.stages import BlockStage, Stage
from phytospec.kernels.arrays import known_wavelengths, transform
from phytospec.kernels.resampling import resample_stages

_NEAR, _WIDEST_STEP = 5, 25  # nm to a band that will do, and between two that may be interpolated.
# These indices were made for broad bands, so any band within its range may stand for a wavelength.
_BROAD = "NDVI", "GNDVI", "NDRE", "SR", "EVI", "OSAVI"
_RANGES = {
    480: (440, 500),
    550: (530, 580),
    670: (630, 690),
    720: (700, 745),
    790: (755, 900),
    800: (755, 900),
}


def _contrast(a: Any, b: Any) -> Any:
    return (a - b) / (a + b)


_FORMULAS: dict[str, Callable[[Callable[[int], Any]], Any]] = {
    # Greenness and chlorophyll
    "NDVI": lambda r: _contrast(r(800), r(670)),
    "GNDVI": lambda r: _contrast(r(800), r(550)),
    "NDRE": lambda r: _contrast(r(790), r(720)),
    "SR": lambda r: r(800) / r(670),
    "EVI": lambda r: 2.5 * (r(800) - r(670)) / (r(800) + 6 * r(670) - 7.5 * r(480) + 1),
    "OSAVI": lambda r: 1.16 * (r(800) - r(670)) / (r(800) + r(670) + 0.16),
    "MCARI": lambda r: (r(700) - r(670) - 0.2 * (r(700) - r(550))) * r(700) / r(670),
    "TCARI": lambda r: 3 * (r(700) - r(670) - 0.2 * (r(700) - r(550)) * r(700) / r(670)),
    "REP": lambda r: 700 + 40 * ((r(670) + r(780)) / 2 - r(700)) / (r(740) - r(700)),
    # Other pigments and senescence
    "PRI": lambda r: _contrast(r(531), r(570)),
    "SIPI": lambda r: (r(800) - r(445)) / (r(800) - r(680)),
    "PSRI": lambda r: (r(678) - r(500)) / r(750),
    "NPCI": lambda r: _contrast(r(680), r(430)),
    "ARI": lambda r: 1 / r(550) - 1 / r(700),
    "CRI": lambda r: 1 / r(510) - 1 / r(550),
    # Water
    "WI": lambda r: r(900) / r(970),
    "NDWI": lambda r: _contrast(r(860), r(1240)),
    # Disease: water stress; then sugar beet's health, Cercospora leaf spot, rust and powdery mildew
    "DSWI": lambda r: (r(800) + r(550)) / (r(1660) + r(680)),
    "HI": lambda r: _contrast(r(534), r(698)) - r(704) / 2,
    "CLSI": lambda r: _contrast(r(698), r(570)) - r(734),
    "SBRI": lambda r: _contrast(r(570), r(513)) + r(704) / 2,
    "PMI": lambda r: _contrast(r(520), r(584)) + r(724),
}
INDICES = tuple(_FORMULAS)


def _wavelengths_of(names: Sequence[str]) -> list[int]:
    """What the formulas ask for, found by running them."""
    asked: set[int] = set()

    def note(wavelength: int) -> float:
        asked.add(wavelength)
        return wavelength

    for name in names:
        if name not in _FORMULAS:
            raise ValueError(f"There is no index {name!r}. Choose from: {', '.join(INDICES)}.")
        _FORMULAS[name](note)
    return sorted(asked)


@dataclass(eq=False)
class IndexFormulas(BlockStage, saved_as="IndexFormulas"):
    """Takes the reflectance at each wavelength that the formulas name, in ascending order."""

    inputs: int
    names: list[str]

    @property
    def outputs(self) -> int:
        return len(self.names)

    def __call__(self, rows: Floats) -> Floats:
        reflectance = dict(zip(_wavelengths_of(self.names), rows.T, strict=True))
        with np.errstate(all="ignore"):
            values = np.stack([_FORMULAS[name](reflectance.__getitem__) for name in self.names], -1)
        values[np.isinf(values)] = np.nan
        return values


def index_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(name.upper() for name in ([names] if isinstance(names, str) else names))


def covered_indices(wavelengths: Floats | None, names: Sequence[str] = INDICES) -> list[str]:
    """Those of `names` that can be worked out from these bands."""
    return [n for n in names if wavelengths is not None and not _missing(wavelengths, n)]


def _is_bracketed(known: Floats, nm: int) -> bool:
    below, above = known[known <= nm], known[known >= nm]
    return bool(len(below) and len(above) and above.min() - below.max() <= _WIDEST_STEP)


def _stand_in(known: Floats, nm: int, is_broad: bool) -> float | None:
    """Where to read the reflectance for `nm`, if the camera has a band for it."""
    if _is_bracketed(known, nm):
        return nm
    low, high = _RANGES.get(nm, (nm, nm)) if is_broad else (nm, nm)
    fitting = known[(known >= min(low, nm - _NEAR)) & (known <= max(high, nm + _NEAR))]
    return float(fitting[np.abs(fitting - nm).argmin()]) if len(fitting) else None


def _missing(known: Floats, name: str) -> list[int]:
    return [nm for nm in _wavelengths_of([name]) if _stand_in(known, nm, name in _BROAD) is None]


def check_indices(names: Sequence[str]) -> None:
    _wavelengths_of(index_names(names))


def index_stages(bands: int, names: Sequence[str], wavelengths: ArrayLike | None) -> list[Stage]:
    known, wanted = known_wavelengths(wavelengths, bands), _wavelengths_of(names)
    for name in names:
        if missing := _missing(known, name):
            raise ValueError(f"{name} needs {missing[0]} nm, and the data have no band for it.")
    target = np.array([_stand_in(known, nm, True) for nm in wanted], np.float64)
    return [*resample_stages(bands, known, target), IndexFormulas(len(wanted), list(names))]


def spectral_index(
    x: ArrayLike, wavelengths: ArrayLike, names: str | Sequence[str], *, out: Floats | None = None
) -> Floats:
    """Work out vegetation and disease indices, such as NDVI.

    Parameters
    ----------
    x : array_like of shape (..., bands)
        Reflectance, as a fraction.
    wavelengths : array_like of shape (bands,)
        The wavelength of each band, in nm.
    names : str or sequence of str
        One or more of the names in ``phytospec.kernels.INDICES``, in upper or lower case.
    out : ndarray, optional
        An array of the result's shape and type, to write the result into.

    Returns
    -------
    ndarray of shape (..., indices), or (...) for a single name
        The indices. A division by zero gives NaN.

    Notes
    -----
    Each wavelength in a formula needs a band within 5 nm, or two around it that are at most 25 nm
    apart. NDVI, GNDVI, NDRE, SR, EVI and OSAVI take any band of the right colour. An index that
    the bands do not cover is an error.

    Examples
    --------
    >>> from phytospec.kernels import spectral_index
    >>> spectral_index([0.12, 0.05, 0.45], [550, 670, 800], ["NDVI", "SR"]).round(2)
    array([0.8, 9. ])
    """
    single = isinstance(names, str)
    wide = out[..., None] if single and isinstance(out, np.ndarray) else out
    values = transform(index_stages, x, wide, index_names(names), curves=(wavelengths,))
    return out if out is not None else values[..., 0] if single else values
