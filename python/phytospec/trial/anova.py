"""Comparing groups of independent units, which may lie in blocks."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices
from phytospec.trial.corrections import dunnett, letters, tukey

LEVEL = 0.05
MOST_PAIRED = 1000  # Groups.
_MOST_CELLS = 100_000_000  # Units times blocks.


class NoTestError(ValueError):
    """Its text says why the design supports none."""


class Anova(NamedTuple):
    means: pd.DataFrame  # By group, from the lowest up.
    pairs: pd.DataFrame
    test: dict[str, Any]


def _within(values: Floats, groups: Indices) -> Floats:
    frame = pd.DataFrame(values)
    return (frame - frame.groupby(groups).transform("mean")).to_numpy()


def _fit(values: Floats, groups: Indices, blocks: Indices) -> tuple[Floats, Floats, Any]:
    """The adjusted means and their covariance, and statsmodels' fit.

    The groups are absorbed, so that thousands of genotypes add no columns.
    """
    from statsmodels.regression.linear_model import OLS

    sizes, count = np.bincount(groups), blocks.max() + 1
    freedom = len(values) - len(sizes) - count + 1
    if freedom < 1:
        raise NoTestError(
            "no group is replicated" if count == 1 else "the blocks leave no replication"
        )
    if len(values) * count > _MOST_CELLS:
        raise NoTestError(f"{len(values):,} units in {count:,} blocks are too many. Give --block")
    design = np.eye(count)[blocks]  # The first block's column is left at 0.
    design[:, 0] = 0
    centred = _within(values, groups)[:, 0]
    if np.abs(centred).max() < 1e-9:
        raise NoTestError("the replicates do not vary at all")
    model = OLS(centred, _within(design, groups) + np.eye(count)[0], hasconst=True)
    model.df_resid = freedom
    fit = model.fit()
    if fit.ssr < 1e-18 * (centred @ centred):
        raise NoTestError("the replicates do not vary within blocks")
    # Each group is judged as if it lay in every block alike.
    excess = pd.DataFrame(design).groupby(groups).mean().to_numpy() - (np.arange(count) > 0) / count
    means = np.bincount(groups, values) / sizes - excess @ fit.params
    return means, np.diag(fit.scale / sizes) + excess @ fit.cov_params() @ excess.T, fit


def _test(values: Floats, groups: Indices, blocks: Indices, fit: Any) -> dict[str, Any]:
    """Of the groups, after the blocks. Variances are found from the expected mean squares."""
    from scipy.special import fdtrc, fdtri

    between, residual = int(groups.max()), int(fit.df_resid)
    ratio = max(np.square(_within(values, blocks)).sum() - fit.ssr, 1e-300) / between / fit.scale
    cells = pd.Series(1, [blocks, groups]).groupby(level=[0, 1]).size()
    replicates = (
        len(values) - ((cells**2).groupby(level=0).sum() / np.bincount(blocks)).sum()
    ) / between
    genetic = max(ratio - 1, 0) / replicates
    limits = fdtri(between, residual, np.array([1 - LEVEL / 2, LEVEL / 2]))
    low, high = (1 - limits / ratio).clip(0)  # Knapp, Stroup and Ross (1985).
    return {
        "f": ratio,
        "df": between,
        "residual_df": residual,
        "p": fdtrc(between, residual, ratio),
        "heritability": max(1 - 1 / ratio, 0),
        "heritability_low": low,
        "heritability_high": high,
        "heritability_of_one_unit": genetic / (genetic + 1),
    }


def anova(values: Floats, groups: Indices, blocks: Indices, control: int | None) -> Anova:
    """Groups and blocks are numbered from 0, and shared groups must link all the blocks."""
    from scipy.special import stdtrit

    means, covariance, fit = _fit(values, groups, blocks)
    freedom, variances, order = int(fit.df_resid), np.diag(covariance), means.argsort(kind="stable")
    reach = stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(variances)
    table = pd.DataFrame(
        {"mean": means, "se": np.sqrt(variances), "low": means - reach, "high": means + reach}
    )
    first, second = (
        order[each] for each in np.triu_indices(len(means) * (len(means) <= MOST_PAIRED), 1)
    )
    differences = means[first] - means[second]
    errors = np.sqrt(variances[first] + variances[second] - 2 * covariance[first, second])
    pairs = pd.DataFrame(
        {"first": first, "second": second, "difference": differences, "se": errors}
    )
    if len(pairs):
        pairs["p"] = tukey(differences / errors, len(means), freedom)
        are_alike = np.eye(len(means), dtype=bool)
        are_alike[first, second] = are_alike[second, first] = pairs["p"] >= LEVEL
        table["letters"] = pd.Series(letters(are_alike[np.ix_(order, order)]), order)
    if control is not None:
        others = np.delete(np.arange(len(means)), control)
        shared = covariance[others, control]
        joint = covariance[np.ix_(others, others)] - shared - shared[:, None] + variances[control]
        gaps, errors = means[others] - means[control], np.sqrt(np.diag(joint))
        table["from_control"] = pd.Series(gaps, others)
        table["from_control_se"] = pd.Series(errors, others)
        table["p_control"] = pd.Series(dunnett(gaps / errors, joint, freedom), others)
    return Anova(table.loc[order], pairs, _test(values, groups, blocks, fit))
