"""Linear maps that make a new instrument's spectra look like the old one's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.engine.stages import Affine, Stage, Sum
from phytospec.model.summary import Spread

_WINDOW = 5
_SMOOTHNESS = 0.15  # The share of the range over which two instruments differ alike.


class Standardisation(NamedTuple):
    """Each band is a mix of its neighbours, plus a correction of low rank, plus a bias."""

    local: Floats  # (bands, window)
    left: Floats  # (bands, rank)
    right: Floats  # (rank, bands)
    bias: Floats

    @classmethod
    def of_gains(cls, gains: Floats, bias: Floats) -> "Standardisation":
        bands = len(gains)
        local = (_neighbours(bands) == np.arange(bands)[:, None]) * gains[:, None]
        return cls(local, np.empty((bands, 0)), np.empty((0, bands)), bias)

    @classmethod
    def mean(cls, several: "Sequence[Standardisation]") -> "Standardisation":
        local, left, right, bias = zip(*several, strict=True)
        return cls(
            np.mean(local, 0), np.hstack(left), np.vstack(right) / len(several), np.mean(bias, 0)
        )

    def __call__(self, x: Floats) -> Floats:
        local = np.einsum("nbw,bw->nb", x[:, _neighbours(x.shape[1])], self.local)
        return local + x @ self.left @ self.right + self.bias

    def matching(self, new: Floats, old: Floats) -> "Standardisation":
        """With the bias that brings their means together."""
        return self._replace(bias=self.bias + (old - self(new)).mean(axis=0))

    def stage(self) -> Stage:
        bands = len(self.bias)
        local = Affine.banded(bands, _neighbours(bands)[:, 0], self.local, self.bias)
        if not len(self.right):
            return local
        return Sum(bands, [[local], [Affine.dense(self.left.T), Affine.dense(self.right.T)]])


def _neighbours(bands: int) -> Indices:
    width = min(bands, _WINDOW)
    return (np.arange(bands) - width // 2).clip(0, bands - width)[:, None] + np.arange(width)


def unchanged(bands: int) -> Standardisation:
    return Standardisation.of_gains(np.ones(bands), np.zeros(bands))


def offset(new: Floats, old: Floats) -> Standardisation:
    return unchanged(new.shape[1]).matching(new, old)


def gain(new: Floats, old: Floats) -> Standardisation:
    """An offset where the values are too small for a ratio."""
    before, after = new.mean(axis=0), old.mean(axis=0)
    floor = 0.02 * np.abs(before).mean() ** 2 + 1e-300
    gains = (before * after + floor) / (before**2 + floor)
    return Standardisation.of_gains(gains, np.zeros(len(gains))).matching(new, old)


def piecewise(new: Floats, old: Floats, shrinkage: float) -> Standardisation:
    """Each band's difference, by ridge regression on its neighbours."""
    start = unchanged(new.shape[1])
    windows = (new - new.mean(axis=0))[:, _neighbours(new.shape[1])].swapaxes(0, 1)
    grams = windows.swapaxes(1, 2) @ windows
    penalties = shrinkage * np.trace(grams, axis1=1, axis2=2) + 1e-300
    crossed = windows.swapaxes(1, 2) @ (old - new).T[..., None]
    extra = np.linalg.solve(grams + penalties[:, None, None] * np.eye(grams.shape[1]), crossed)
    return start._replace(local=start.local + extra[..., 0]).matching(new, old)


def direct(new: Floats, old: Floats, shrinkage: float) -> Standardisation:
    """The whole difference, by ridge regression on the whole spectrum."""
    scores, sizes, axes = np.linalg.svd(new - new.mean(axis=0), full_matrices=False)
    factors = sizes / (sizes**2 + shrinkage * (sizes**2).sum() + 1e-300)
    right = (scores * factors).T @ (old - new)
    return unchanged(new.shape[1])._replace(left=axes.T, right=right).matching(new, old)


def filtered(new: Floats, old: Floats, spread: Spread) -> Standardisation:
    """Wiener's filter: the instruments' disagreement is the noise, and `spread` the signal."""
    noise = (old - new - (old - new).mean(axis=0)) / np.sqrt(len(new))
    basis = np.linalg.qr(np.vstack([spread.axes, noise]).T)[0]
    signal, noise = (each.T @ each for each in (spread.axes @ basis, noise @ basis))
    floor = (3e-3 * np.trace(noise) + 1e-12 * np.trace(signal)) / new.shape[1]
    kept = np.linalg.solve(signal + noise + floor * np.eye(len(signal)), signal)
    shift, bands = (old - new).mean(axis=0), new.shape[1]
    bias = spread.mean + (shift - spread.mean) @ basis @ kept @ basis.T
    return Standardisation(0 * unchanged(bands).local, basis @ kept, basis.T, bias)


def from_standards(spread: Spread | None) -> dict[str, Callable[[Floats, Floats], Standardisation]]:
    """The methods for samples that both instruments measured, the steadiest first."""
    single: dict[str, Callable[[Floats, Floats], Standardisation]] = {
        "an offset": offset,
        "piecewise direct standardisation": lambda new, old: piecewise(new, old, 0.03),
        "direct standardisation": lambda new, old: direct(new, old, 0.01),
    }
    if spread is not None:
        single["an offset and a Wiener filter"] = lambda new, old: filtered(new, old, spread)
    return {
        "the mean of several standardisations": lambda new, old: Standardisation.mean(
            [method(new, old) for method in single.values()]
        ),
        **single,
        "a gain": gain,
        "unshrunk piecewise direct standardisation": lambda new, old: piecewise(new, old, 1e-5),
        "unshrunk direct standardisation": lambda new, old: direct(new, old, 1e-6),
    }


def expected_mean(new: Floats, spread: Spread, is_classifier: bool) -> Floats:
    """What the old instrument would show for these unlabelled samples, however diseased they are.

    The difference of the means is split into disease, and what instruments differ by: smooth
    gains and offsets, and a shift of wavelength.
    """
    mean, usual = spread.mean, spread.usual_answer
    disease = spread.by_answer - mean if is_classifier else spread.by_answer[1:]
    gap, place = new.mean(axis=0) - mean, np.linspace(0, 1, len(mean))
    smooth = (
        np.exp(-0.5 * ((place[:, None] - place) / _SMOOTHNESS) ** 2) + 4 + np.outer(place, place)
    )
    shift = np.gradient(mean) if len(mean) > 1 else mean
    usual_gaps = smooth * (np.outer(mean, mean) + 0.1 * np.mean(mean**2)) + 100 * np.outer(
        shift, shift
    )
    usual_gaps *= (gap @ gap + 1e-300) / np.trace(usual_gaps)
    usual_gaps += spread.axes.T @ spread.axes / len(new)
    usual_gaps += 1e-3 * np.trace(usual_gaps) / len(mean) * np.eye(len(mean))
    weighted = np.linalg.solve(usual_gaps, disease.T)
    amounts = np.linalg.pinv(disease @ weighted, 1e-9) @ (gap @ weighted)
    if not is_classifier:
        return mean + amounts @ disease
    shares = (usual + amounts - usual * amounts.sum()).clip(0)
    return shares / shares.sum() @ spread.by_answer
