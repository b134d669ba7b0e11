"""The ways in which the search preprocesses spectra."""

from itertools import product
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Absorbance, Affine, NormalVariate, Stage
from phytospec.kernels.filters import savgol_stage

FEWEST_TO_FILTER = 24  # Fewer bands are channels, not a curve.
_MOST_BANDS = 1000


class Pretreatment(NamedTuple):
    """A correction, a derivative and scaling of each band, in that order, in a range of bands."""

    correction: str  # "none", "snv", "absorbance", or "snv last", which follows the derivative.
    derivative: int = 0
    is_wide: bool = False  # Whether the derivative's window is.
    is_scaled: bool = True
    start: float = 0  # As shares of the bands.
    stop: float = 1
    is_cut_last: bool = False  # A narrow range is corrected best by the whole spectrum.

    @property
    def has_own_snv(self) -> bool:
        """One that other members of a blend cannot share."""
        is_cut_first = self.stop - self.start < 1 and not self.is_cut_last
        return self.correction == "snv last" or (self.correction == "snv" and is_cut_first)

    def _range(self, bands: int) -> Indices:
        return np.arange(int(self.start * bands), int(self.stop * bands))

    def _window(self, bands: int) -> int | None:
        if bands < FEWEST_TO_FILTER:
            return None
        return max(9, bands // 44 * 2 + 1) if self.is_wide else max(5, bands // 200 * 2 + 1)

    def fit(self, x: Floats) -> tuple[list[Stage], Floats]:
        """Its stages, and what they make of `x`."""
        kept = self._range(x.shape[1])
        if self.is_cut_last:
            stages, x = self._replace(start=0, stop=1, is_cut_last=False).fit(x)
            return [*stages, Affine.pick(x.shape[1], kept)], x[:, kept]
        bands, window = len(kept), self._window(len(kept))
        stages = [Affine.pick(x.shape[1], kept)] if bands < x.shape[1] else []
        if self.correction == "snv":
            stages.append(NormalVariate(bands, 0))
        if self.correction == "absorbance":
            stages.append(Absorbance(bands, float(np.quantile(x[x > 0], 0.01) / 2)))
        if self.derivative and window:
            stages.append(savgol_stage(bands, window, 2, self.derivative))
        elif self.derivative:
            stages.append(Affine.banded(bands, np.arange(bands - 1), [[-1, 1]] * (bands - 1)))
        if self.correction == "snv last":
            stages.append(NormalVariate(stages[-1].outputs, 0))
        x = Plan(x.shape[1], stages).transform(x)
        if self.is_scaled:
            spread = x.std(axis=0)
            # A band that varies only by rounding must not be blown up.
            scale = 1 / (spread + (1e-3 * spread.mean() + 1e-9 * np.abs(x).max() or 1))
            stages.append(Affine.diagonal(scale))
            x *= scale
        return stages, x

    def describe(self, bands: int) -> str:
        kept = self._range(bands)
        words = {"snv": ["SNV"], "absorbance": ["absorbance"]}.get(self.correction, [])
        if self.derivative:
            window = self._window(bands if self.is_cut_last else len(kept))
            words.append(
                f"derivative {self.derivative} ({window} bands)" if window else "differences"
            )
        if self.correction == "snv last":
            words.append("SNV")
        if self.is_scaled:
            words.append("scaled")
        if len(kept) < bands:
            cut = f"{self.start:.0%} to {self.stop:.0%} of the bands"
            words.insert(len(words) if self.is_cut_last else 0, cut)
        return ", ".join(words) or "as given"


_FOR_KERNELS = (
    Pretreatment("snv"),
    Pretreatment("none", 1, True),
    Pretreatment("snv last", 1, True, False),
    Pretreatment("snv", 1, True),
    Pretreatment("snv last", 2, True, False),
    Pretreatment("none"),
    Pretreatment("snv", 2, True),
    Pretreatment("absorbance", 1, True),
    Pretreatment("snv", 1),
    Pretreatment("absorbance"),
)
_FOR_RANGES = (
    Pretreatment("snv"),
    Pretreatment("absorbance"),
    Pretreatment("none"),
    Pretreatment("snv", 1, True),
)


def binning(bands: int) -> list[Stage]:
    """Means of neighbouring bands, if there are very many."""
    size = -(-bands // _MOST_BANDS)
    firsts = np.arange(0, bands, size)
    return [Affine.means(bands, firsts, np.minimum(firsts + size, bands))] if size > 1 else []


def _suited(pretreatments: list[Pretreatment], x: Floats) -> list[Pretreatment]:
    bands, is_positive = x.shape[1], (x > 0).mean() > 0.98
    if bands < FEWEST_TO_FILTER:
        pretreatments = [
            v._replace(derivative=min(v.derivative, 1), is_wide=False) for v in pretreatments
        ]
    return [
        pretreatment
        for pretreatment in dict.fromkeys(pretreatments)
        if (is_positive or pretreatment.correction != "absorbance")
        and bands > pretreatment.derivative + 2 * pretreatment.correction.startswith("snv")
    ]


def kernel_pretreatments(x: Floats) -> list[Pretreatment]:
    return _suited(list(_FOR_KERNELS), x)


def whole_pretreatments(x: Floats) -> list[Pretreatment]:
    filters = [(0, False), *product((1, 2), (True, False))]
    pretreatments = [
        Pretreatment(correction, *chosen, is_scaled)
        for is_scaled in (True, False)
        for chosen in filters
        for correction in ("none", "snv", "absorbance", "snv last")
        if chosen[0] or correction != "snv last"
    ]
    return _suited(pretreatments, x)


def range_pretreatments(x: Floats) -> list[Pretreatment]:
    """Halves, quarters and eighths of the bands, each overlapping the next by half."""
    pretreatments = [
        pretreatment._replace(start=first / steps, stop=(first + 2) / steps, is_cut_last=True)
        for steps in (4, 8, 16)
        for pretreatment in _FOR_RANGES
        for first in range(steps - 1)
    ]
    return _suited(pretreatments, x) if x.shape[1] >= FEWEST_TO_FILTER else []
