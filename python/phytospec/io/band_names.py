"""Bands that a multispectral camera names by their colour."""

import re
from collections.abc import Sequence

import numpy as np

from phytospec.aliases import Floats

# Each name's spellings, and a nominal centre in nm: that of MicaSense's cameras, or Landsat's.
_BANDS = {
    "coastal[ _-]?blue|coastal": 444,
    "red[ _-]?edge|reg|re": 717,
    "near[ _-]?infra[ _-]?red|infra[ _-]?red|nir": 842,
    "blue|blu|b": 475,
    "green|gre|g": 560,
    "red|r": 668,
    "swir[ _-]?2": 2200,
    "swir[ _-]?1|swir": 1610,
    "panchro(?:matic)?|pan": 625,
    "lwir|thermal(?:[ _-]?ir)?": 11_000,
}
_NAME = re.compile(
    rf"(?<![^\W_])(?:{'|'.join(f'({each})' for each in _BANDS)})(?![^\W_])", re.IGNORECASE
)


def find_band_name(text: str) -> tuple[re.Match[str], float] | None:
    """The last word of `text` that names a band, and that band's nominal centre."""
    for match in reversed(list(_NAME.finditer(text))):
        assert match.lastindex is not None
        if len(match[0]) > 2 or match.end() == len(text):
            return match, list(_BANDS.values())[match.lastindex - 1]
    return None


def nominal_centres(names: Sequence[str]) -> Floats | None:
    """None unless each name is that of another band."""
    centres = [found[1] for found in map(find_band_name, names) if found]
    return np.array(centres, np.float64) if len(set(centres)) == len(names) > 0 else None
