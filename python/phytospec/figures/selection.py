"""Figures of fitted selectors."""

from typing import Any

import numpy as np

from phytospec.figures.canvas import GREEN, ORANGE, panel, panels, styled


@styled
def cars_runs(cars: Any, *, ax: Any = None) -> Any:
    """For each run of a `CARS`: the bands left, the RMSECV and the coefficients."""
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
def spa_errors(spa: Any, *, ax: Any = None) -> Any:
    """An `SPA`'s least RMSECV at each band count, or its estimator's best score."""
    ax = panel(ax)
    by_estimator = spa.estimator is not None
    _against_count(ax, spa.scores_ if by_estimator else spa.rmsecv_, len(spa.chain_), "bands")
    ax.set_ylabel("cross-validated score" if by_estimator else "RMSECV")
    ax.set_title(f"SPA keeps {len(spa.chain_)} bands")
    return ax


@styled
def pca_variance(pca: Any, *, ax: Any = None) -> Any:
    """The variance that each of a `PCA`'s components explains, and the running sum."""
    ax = panel(ax)
    shares = 100 * pca.explained_variance_ratio_
    ax.bar(np.arange(1, len(shares) + 1), shares, color=GREEN, alpha=0.35)
    _against_count(ax, shares.cumsum(), len(shares), "components")
    ax.set_ylabel("variance explained (%)")
    ax.set_title(f"PCA keeps {len(shares)}, with {shares.sum():.1f}% of the variance")
    return ax
