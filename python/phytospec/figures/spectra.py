"""Figures of spectra. They take `Spectra`, or an (n, bands) array."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec import kernels
from phytospec.aliases import Floats
from phytospec.figures.canvas import GREEN, GREY, ORANGE, legend, panel, panels, styled


def _axis(spectra: Any, ax: Any) -> tuple[Floats, Floats]:
    """The values, and their places along the axis, which it labels."""
    values, wavelengths = np.atleast_2d(np.asarray(spectra)), getattr(spectra, "wavelengths", None)
    ax.set_xlabel("band" if wavelengths is None else "wavelength (nm)")
    return values, np.arange(1.0, values.shape[1] + 1) if wavelengths is None else wavelengths


def _mean_spectrum(spectra: Any, ax: Any) -> tuple[Floats, Floats]:
    values, places = _axis(spectra, ax)
    mean = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
    ax.plot(places, mean, "-", color=GREY)
    ax.set_ylabel("mean spectrum")
    return places, mean


@styled
def class_spectra(spectra: Any, labels: ArrayLike, *, named: bool = True, ax: Any = None) -> Any:
    """Each class's mean, within one standard deviation. Fractions are cut into quarters."""
    ax = panel(ax)
    values, places = _axis(spectra, ax)
    given = np.asarray(labels)
    names, member = np.unique(given, return_inverse=True)
    if given.dtype.kind == "f" and len(names) > 10:
        member = np.searchsorted(np.unique(np.quantile(given, [0.25, 0.5, 0.75])), given)
        spans = [given[member == part] for part in np.unique(member)]
        names = np.array([f"{span.min():.3g} to {span.max():.3g}" for span in spans])
    lines = []
    for part in np.unique(member):
        own = np.ma.masked_invalid(values[member == part])
        mean, spread = own.mean(axis=0), own.std(axis=0)
        lines += ax.plot(places, mean)
        shade = {"color": lines[-1].get_color(), "alpha": 0.5 / max(3, len(names)), "linewidth": 0}
        ax.fill_between(places, mean - spread, mean + spread, **shade)
    ax.set_ylabel("mean ± SD")
    if named:
        legend(ax, lines, list(names))
    return ax


@styled
def chosen_bands(spectra: Any, bands: Any, *, ax: Any = None) -> Any:
    """Marks on the mean spectrum. `bands` are indices, a boolean mask, or a fitted selector."""
    ax = panel(ax)
    places, mean = _mean_spectrum(spectra, ax)
    chosen = bands.get_support() if hasattr(bands, "get_support") else np.asarray(bands)
    ax.plot(places[chosen], mean[chosen], "o", color=ORANGE, markersize=4)
    ax.set_title(f"{len(places[chosen])} of {len(places)} bands")
    return ax


@styled
def saliency(spectra: Any, values: ArrayLike, *, ax: Any = None) -> Any:
    """What `phytospec.saliency` gives, over the mean spectrum."""
    ax = panel(ax)
    places, _ = _mean_spectrum(spectra, ax)
    twin = ax.twinx()
    twin.fill_between(places, values, color=ORANGE, alpha=0.45, linewidth=0)
    twin.set_ylim(bottom=0)
    twin.set_ylabel("saliency", color=ORANGE)
    twin.spines["right"].set_visible(True)
    return ax


@styled
def imfs(spectra: Any, *, ax: Any = None) -> Any:
    """The first spectrum, each of its IMFs with its similarity to it, and the residue."""
    spectrum = np.atleast_2d(np.asarray(spectra))[0]
    modes, residue = kernels.emd(spectrum)
    similarity = kernels.imf_similarity(spectrum, modes)
    titles = [f"IMF {i}, of similarity {value:.3f}" for i, value in enumerate(similarity, 1)]
    curves = dict(zip(["spectrum", *titles, "residue"], [spectrum, *modes, residue], strict=True))
    axes = panels(len(curves), 1, (6, 1.15), ax, sharex=True)
    _, places = _axis(spectra, axes[-1])
    for each, (title, curve) in zip(axes, curves.items(), strict=True):
        each.plot(places, curve, color=GREEN)
        each.set_title(title, loc="left")
    return axes


@styled
def denoising(spectra: Any, denoised: ArrayLike, *, ax: Any = None) -> Any:
    """The first spectrum before and after, and what was taken from it."""
    axes = panels(2, 1, (6, 2.2), ax, sharex=True)
    before, places = _axis(spectra, axes[1])
    after = np.atleast_2d(denoised)[0]
    lines = axes[0].plot(places, before[0], color=ORANGE) + axes[0].plot(places, after, color=GREEN)
    legend(axes[0], lines, ["before", "after"])
    axes[1].plot(places, before[0] - after, color=GREY)
    axes[1].set_ylabel("removed")
    return axes
