"""Why a pixel's answer is not to be trusted. Each reason is one bit of a map's `flags`."""

import numpy as np

from phytospec.aliases import Array
from phytospec.measure.severity import Severity

FLAGS = {"saturated": 1, "glare": 2, "unfamiliar": 4}
# Beyond these shares, a leaf has only bounds: of unfamiliar tissue, and of that outside lesions.
_MOST_DOUBT, _MOST_LEFT_OUT = 0.2, 0.05


def counted_labels(labels: Array, flags: Array, severity: Severity, classes: int) -> Array:
    """With 0 for flagged pixels. Unfamiliar tissue that is called diseased still counts."""
    if not flags.any():
        return labels
    is_diseased = np.zeros(classes + 1, bool)
    is_diseased[1:][severity.diseased(classes) if severity.healthy else []] = True
    counts = flags == 0
    unfamiliar = np.flatnonzero(flags == FLAGS["unfamiliar"])
    counts.flat[unfamiliar] = is_diseased[labels.flat[unfamiliar]]
    return np.asarray(labels * counts)


@np.errstate(invalid="ignore", divide="ignore")
def severity_columns(
    diseased: Array, counted: Array, doubtful: Array, doubtful_diseased: Array
) -> dict[str, Array]:
    """From counts of pixels. The last are among each of the others."""
    whole, sure = counted + doubtful - doubtful_diseased, diseased - doubtful_diseased
    is_unsure = (doubtful > _MOST_DOUBT * whole) | (whole - counted > _MOST_LEFT_OUT * whole)
    return {
        "severity_percent": np.where(is_unsure, np.nan, 100 * diseased / counted),
        "severity_low_percent": 100 * sure / whole,
        "severity_high_percent": 100 * (sure + doubtful) / whole,
    }
