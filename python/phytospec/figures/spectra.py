"""Figures of spectra. They take `Spectra`, or an (n, bands) array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec import kernels
from phytospec.aliases import Floats
from phytospec.data.columns import CONTROL_NAMES
from phytospec.figures.canvas import (
    GREEN,
    GREY,
    ORANGE,
    GivenPanels,
    Panels,
    legend,
    panel,
    panels,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from sklearn.feature_selection import SelectorMixin

    from phytospec.data.spectra import Spectra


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
def class_spectra(
    spectra: Spectra | ArrayLike, labels: ArrayLike, *, named: bool = True, ax: Axes | None = None
) -> Axes:
    """Plot each class's mean spectrum, in a band of one standard deviation.

    Parameters
    ----------
    spectra : Spectra or array_like of shape (n, bands)
        An array is plotted by band number, since it has no wavelengths.
    labels : array_like of shape (n,)
        Each spectrum's class. Fractional numbers are cut into quarters.
    named : bool, default=True
        Whether to add a legend.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> spectra = ps.extract(sheet)
    >>> ax = ps.figures.class_spectra(spectra, spectra.meta["label"])
    """
    ax = panel(ax)
    values, places = _axis(spectra, ax)
    given = np.asarray(labels)
    names, member = np.unique(given, return_inverse=True)
    if given.dtype.kind == "f" and len(names) > 10:
        member = np.searchsorted(np.unique(np.quantile(given, [0.25, 0.5, 0.75])), given)
        spans = [given[member == part] for part in np.unique(member)]
        names = np.array([f"{span.min():.3g} to {span.max():.3g}" for span in spans])
    # Healthy leaves come first, and so are green, as in the maps.
    order = np.argsort([str(name).casefold() not in CONTROL_NAMES for name in names], kind="stable")
    lines = []
    for part in np.unique(member)[order]:
        own = np.ma.masked_invalid(values[member == part])
        mean, spread = own.mean(axis=0), own.std(axis=0)
        lines += ax.plot(places, mean)
        shade = {"color": lines[-1].get_color(), "alpha": 0.5 / max(3, len(names)), "linewidth": 0}
        ax.fill_between(places, mean - spread, mean + spread, **shade)
    ax.set_ylabel("mean ± SD")
    if named:
        legend(ax, lines, list(names[order]))
    return ax


@styled
def chosen_bands(
    spectra: Spectra | ArrayLike, bands: ArrayLike | SelectorMixin, *, ax: Axes | None = None
) -> Axes:
    """Mark some bands on the mean spectrum.

    Parameters
    ----------
    spectra : Spectra or array_like of shape (n, bands)
        An array is plotted by band number, since it has no wavelengths.
    bands : array_like of int or bool, or a fitted selector
        The bands to mark, counted from 0.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> ax = ps.figures.chosen_bands(table, [1, 4])
    """
    ax = panel(ax)
    places, mean = _mean_spectrum(spectra, ax)
    chosen = bands.get_support() if hasattr(bands, "get_support") else np.asarray(bands)
    ax.plot(places[chosen], mean[chosen], "o", color=ORANGE, markersize=4)
    ax.set_title(f"{len(places[chosen])} of {len(places)} bands")
    return ax


@styled
def saliency(spectra: Spectra | ArrayLike, values: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Plot how much a model depends on each band, over the mean spectrum.

    Parameters
    ----------
    spectra : Spectra or array_like of shape (n, bands)
        An array is plotted by band number, since it has no wavelengths.
    values : array_like of shape (bands,)
        What `phytospec.saliency` returns.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> model = ps.train(table, "oil", recipe="pls")
    >>> ax = ps.figures.saliency(table, ps.saliency(model, table))
    """
    ax = panel(ax)
    places, _ = _mean_spectrum(spectra, ax)
    twin = ax.twinx()
    twin.fill_between(places, values, color=ORANGE, alpha=0.45, linewidth=0)
    twin.set_ylim(bottom=0)
    twin.set_ylabel("saliency", color=ORANGE)
    twin.spines["right"].set_visible(True)
    return ax


@styled
def imfs(spectra: Spectra | ArrayLike, *, ax: GivenPanels = None) -> Panels:
    """Plot a spectrum's empirical mode decomposition.

    Each intrinsic mode function (IMF) is shown with its similarity to the spectrum.

    Parameters
    ----------
    spectra : Spectra or array_like of shape (n, bands)
        Only the first is shown.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each IMF, and two for the spectrum and the residue. By default,
        a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> axes = ps.figures.imfs(np.sin(np.arange(60)) + np.linspace(0, 5, 60))
    """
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
def denoising(
    spectra: Spectra | ArrayLike, denoised: ArrayLike, *, ax: GivenPanels = None
) -> Panels:
    """Plot a spectrum before and after denoising, and what was taken from it.

    Parameters
    ----------
    spectra : Spectra or array_like of shape (n, bands)
        Only the first is shown.
    denoised : array_like of shape (n, bands)
        The same spectra afterwards.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: two. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> noisy = np.random.default_rng(0).normal(0.4, 0.01, (1, 60))
    >>> axes = ps.figures.denoising(noisy, ps.kernels.savgol(noisy, 11, 2))
    """
    axes = panels(2, 1, (6, 2.2), ax, sharex=True)
    before, places = _axis(spectra, axes[1])
    after = np.atleast_2d(denoised)[0]
    lines = axes[0].plot(places, before[0], color=ORANGE) + axes[0].plot(places, after, color=GREEN)
    legend(axes[0], lines, ["before", "after"])
    axes[1].plot(places, before[0] - after, color=GREY)
    axes[1].set_ylabel("removed")
    return axes
