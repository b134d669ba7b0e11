"""Why a pixel's answer is not to be trusted. Each reason is one bit of a map's `flags`."""

import numpy as np

from phytospec import _core
from phytospec.aliases import Array

FLAGS = {"saturated": 1, "glare": 2, "unfamiliar": 4}


def mark_saturated(flags: Array, peaks: Array, top: float) -> None:
    """No file states its sensor's depth. A largest count such as 4095 shows it."""
    if _core.is_ceiling(top):
        flags[peaks == top] |= np.uint8(FLAGS["saturated"])
