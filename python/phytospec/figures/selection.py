"""Figures of fitted selectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from phytospec.figures.canvas import GREEN, ORANGE, GivenPanels, Panels, panel, panels, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from sklearn.decomposition import PCA

    from phytospec.select import CARS, SPA


@styled
def cars_runs(cars: CARS, *, ax: GivenPanels = None) -> Panels:
    """Plot the bands left, the cross-validated error and the coefficients in each run of CARS.

    Parameters
    ----------
    cars : phytospec.select.CARS
        A fitted selector.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: three. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> cars = ps.select.CARS(2, n_runs=10, random_state=0).fit(x, table.meta["oil"])
    >>> axes = ps.figures.cars_runs(cars)
    """
    axes = panels(3, 1, (6, 1.8), ax, sharex=True)
    runs = np.arange(1, len(cars.counts_) + 1)
    axes[0].plot(runs, cars.counts_, color=GREEN)
    axes[1].plot(runs, cars.rmsecv_, color=GREEN)
    axes[2].plot(runs, np.reshape(cars.coefficients_, (len(runs), -1)), "-", linewidth=0.5)
    for each, name in zip(axes, ("bands", "RMSECV", "coefficients"), strict=True):
        each.axvline(cars.best_run_ + 1, color=ORANGE, linestyle="--")
        each.set_ylabel(name)
    axes[0].set_title(
        f"CARS keeps run {cars.best_run_ + 1}, with {cars.counts_[cars.best_run_]} bands"
    )
    axes[2].set_xlabel("run")
    return axes


def _against_count(ax: Any, values: Any, kept: int, counted: str) -> None:
    ax.plot(np.arange(1, len(values) + 1), np.ma.masked_invalid(values), ".-", color=GREEN)
    ax.plot(kept, values[kept - 1], "o", color=ORANGE)
    ax.set_xlabel(counted)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)


@styled
def spa_errors(spa: SPA, *, ax: Axes | None = None) -> Axes:
    """Plot the least cross-validated error that SPA found for each number of bands.

    If it has an estimator, that estimator's best score is shown instead.

    Parameters
    ----------
    spa : phytospec.select.SPA
        A fitted selector.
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
    >>> ax = ps.figures.spa_errors(ps.select.SPA(4).fit(x, table.meta["oil"]))
    """
    ax = panel(ax)
    by_estimator = spa.estimator is not None
    _against_count(ax, spa.scores_ if by_estimator else spa.rmsecv_, len(spa.chain_), "bands")
    ax.set_ylabel("cross-validated score" if by_estimator else "RMSECV")
    ax.set_title(f"SPA keeps {len(spa.chain_)} bands")
    return ax


@styled
def pca_variance(pca: PCA, *, ax: Axes | None = None) -> Axes:
    """Plot the variance that each principal component explains, and the running sum.

    Parameters
    ----------
    pca : sklearn.decomposition.PCA
        A fitted one.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.decomposition import PCA
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> ax = ps.figures.pca_variance(PCA(4).fit(x))
    """
    ax = panel(ax)
    shares = 100 * pca.explained_variance_ratio_
    ax.bar(np.arange(1, len(shares) + 1), shares, color=GREEN, alpha=0.35)
    _against_count(ax, shares.cumsum(), len(shares), "components")
    ax.set_ylabel("variance explained (%)")
    ax.set_title(f"PCA keeps {len(shares)}, with {shares.sum():.1f}% of the variance")
    return ax
