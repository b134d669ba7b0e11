"""Many leaves or plants of about one size, which show what one of them is like."""

import numpy as np

from phytospec.aliases import Array, Mask
from phytospec.segment.morphology import grown
from phytospec.segment.runs import Runs

_FEWEST = 8
_LOBED = 1.5  # An outline's square over that of a disc of the same area.
_LEAST_AREA, _WIDEST_GAP = 200, 0.25  # In pixels, and as a share of the area's root.


def usual_pieces(areas: Array) -> Mask | None:
    """Those of about the commonest size. None if they are too few for a tray."""
    if len(areas) < _FEWEST:
        return None
    ranked = np.sort(areas)
    usual = ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]
    is_usual = (areas > usual / 3) & (areas < 3 * usual)
    return is_usual if is_usual.sum() >= _FEWEST else None


def rosettes(mask: Mask) -> Mask | None:
    """On a tray of lobed, round plants, a mask in which their lobes are joined. Otherwise None."""
    runs = Runs.of(mask)
    areas = np.bincount(runs.pieces, runs.lengths)
    if (is_usual := usual_pieces(areas)) is None or np.median(areas[is_usual]) < _LEAST_AREA:
        return None
    # A disc of radius r has 5.66 r pixels at its edge.
    outlines = np.bincount(runs.pieces, runs.sums(mask & grown(~mask, 1)))
    if np.quantile((outlines**2 * np.pi / 32 / areas)[is_usual], 0.15) < _LOBED:
        return None
    from skimage.measure import regionprops

    pieces = regionprops(runs.paint(((1 + runs.pieces) * is_usual[runs.pieces]).astype(np.int32)))
    if np.median([each.axis_minor_length / each.axis_major_length for each in pieces]) < 0.6:
        return None
    reach = round(_WIDEST_GAP / 2 * np.sqrt(np.median(areas[is_usual])))
    return grown(mask, reach)
