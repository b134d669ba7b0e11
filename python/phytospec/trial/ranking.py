"""From a trial's plants to a ranking: what is compared, in which units, and within which blocks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Indices
from phytospec.data.columns import CONTROL_NAMES, beside
from phytospec.datasets.schedule import numbered
from phytospec.io.column_names import PLOT_WORDS, columns_naming, is_genotype
from phytospec.trial.anova import Anova, NoTestError, anova
from phytospec.trial.design import Design

if TYPE_CHECKING:
    from phytospec.trial.results import Trial

_MOST_LISTED_PAIRS = 20_000
_CHECK_NAMES = "check", "wt", "wild type", "wild-type", "wildtype", "untreated"


class Ranking(NamedTuple):
    """Of the values of one column, within one combination of the others."""

    factor: str
    within: dict[str, Any]
    response: str  # Such as "AUDPC".
    unit: str  # Such as "plant" or "tray".
    blocks: list[str]
    control: str | None
    means: pd.DataFrame
    pairs: pd.DataFrame
    test: dict[str, Any]  # Empty if there is none.
    reason: str  # Why there is none.
    units: pd.DataFrame  # Each one's `name` and `value`.

    @property
    def title(self) -> str:
        return ", ".join(f"{column} {value}" for column, value in self.within.items())


def _responses(trial: "Trial") -> tuple[pd.DataFrame, str]:
    """Each plant's `value` and `row`. Areas compare only over spans of one length."""
    curves, visits = trial.curves, trial.visits
    spans = (curves["end"] - curves["start"]).round(6)[curves["times"] > 1]
    if 2 * len(spans) > visits["plant"].nunique():
        whole = curves.loc[spans.index[spans == spans.mode().max()]]
        return whole.assign(value=whole["audpc"]), "AUDPC"
    last = visits[visits["time"] == visits["time"].max()]
    if trial.design.time is None or visits["time"].nunique() < 2:
        last, when = visits.drop_duplicates("plant", keep="last"), ""
    else:
        when = f" on {trial.design.time} {trial.time_of(last['row']).iloc[0]}"
    return last.assign(value=last["severity_percent"]), f"severity (%){when}"


def _linked_sets(groups: Indices, blocks: Indices) -> Indices:
    """Groups can be compared only if a chain of shared blocks joins them."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = groups.max() + 1
    shape = (count + blocks.max() + 1,) * 2
    links = coo_array((np.ones(len(groups)), (groups, count + blocks)), shape)
    return connected_components(links, directed=False)[1][groups]


def _units(plants: pd.DataFrame, factor: str, design: Design) -> tuple[pd.DataFrame, str]:
    """Plants that share a pot or a plot, or a tray of their own kind, are one unit."""
    unit = "plant" if design.plant else "cube"
    pots = [name for name in columns_naming(plants.columns, PLOT_WORDS) if name != factor]
    for column in dict.fromkeys([*pots, *design.plates, *design.blocks]):
        if column not in plants or plants[column].isna().any():
            continue
        where = list(dict.fromkeys([*(name for name in design.sites if name in plants), column]))
        if column not in pots and plants.groupby(where, dropna=False)[factor].nunique().max() > 1:
            continue
        keys = numbered(plants, [*where, factor])
        if column in pots and unit == "plant" and design.plant[-1] == "position":
            unit = column
        if keys.max() + 1 < len(plants):
            grouped = plants.groupby(keys)
            is_steady = grouped.nunique(dropna=False).max() <= 1
            plants = grouped.first().loc[:, is_steady].assign(value=grouped["value"].mean())
            unit = column
    return plants, unit


def _blocks(units: pd.DataFrame, factor: str, design: Design) -> list[str]:
    """Those columns whose blocks hold several groups, and leave some replication."""
    chosen, groups = list[str](), numbered(units, [factor])
    for column in design.blocks:
        if column in units and column != factor:
            blocks = numbered(units, [*chosen, column])
            sets = _linked_sets(groups, blocks).max() + 1
            is_finer = blocks.max() > numbered(units, chosen).max()
            freedom = len(units) - (groups.max() + 1) - (blocks.max() + 1) + sets
            if is_finer and 2 * sets <= groups.max() + 1 and (freedom > 0 or not chosen):
                chosen.append(column)
    return chosen


def _control(names: pd.Index, given: str | None) -> int | None:
    keys = [str(name).casefold() for name in names]
    if given is not None and given in map(str, names):
        return list(map(str, names)).index(given)
    wanted = [*CONTROL_NAMES, *_CHECK_NAMES] if given is None else [given.casefold()]
    return next((keys.index(name) for name in wanted if name in keys), None)


def _ranked(units: pd.DataFrame, about: Ranking, given_control: str | None) -> Ranking:
    groups, names = pd.factorize(units[about.factor])
    values, control = units["value"].to_numpy(np.float64), _control(names, given_control)
    plain = pd.DataFrame({"mean": units["value"].groupby(groups).mean().sort_values(kind="stable")})
    found, reason = Anova(plain, pd.DataFrame(), {}), "there is only one group"
    if len(names) > 1:
        try:
            found, reason = anova(values, groups, numbered(units, about.blocks), control), ""
        except NoTestError as error:
            reason = str(error)
    means, pairs, test = found
    means = means.assign(
        units=pd.Series(np.bincount(groups)), rank=means["mean"].rank(method="min").astype(int)
    )
    means = means[["rank", "units", *found.means.columns]].set_axis(names[means.index])
    pairs = pairs.head(_MOST_LISTED_PAIRS * (len(pairs) <= _MOST_LISTED_PAIRS))
    with suppress(KeyError):
        pairs = pairs.assign(first=names[pairs["first"]], second=names[pairs["second"]])
    if not is_genotype(about.factor) or len(names) < 3:
        test = {name: value for name, value in test.items() if "heritability" not in name}
    return about._replace(
        control=None if control is None else str(names[control]),
        means=means,
        pairs=pairs,
        test=test,
        reason=reason,
        units=pd.DataFrame({"name": names[groups], "value": values}),
    )


def rankings(trial: "Trial") -> Iterator[Ranking]:
    """Genotypes are ranked within each treatment. Without them, the treatments are."""
    design = trial.design
    varied = [column for column in design.by if design.meta[column].nunique() > 1]
    if not varied or trial.visits.empty:
        return
    factor = next(filter(is_genotype, varied), varied[-1])
    others = [column for column in varied if column != factor]
    responses, response = _responses(trial)
    # A column in which a plant's own leaves differ cannot place that plant.
    pots = columns_naming(design.meta.columns, PLOT_WORDS)
    wanted = list(dict.fromkeys([*design.blocks, *design.plates, *design.sites, *pots]))
    spreads = design.meta[wanted].groupby(design.plants).nunique().max()
    steady = [name for name in wanted if spreads[name] <= 1 and name not in varied]
    plants = design.meta.iloc[responses["row"]][[*varied, *steady]].reset_index(drop=True)
    plants = plants.assign(value=responses["value"].to_numpy()).dropna(subset=[factor, "value"])
    for _, own in plants.groupby(numbered(plants, others)):
        units, unit = _units(own, factor, design)
        blocks, nothing = _blocks(units, factor, design), pd.DataFrame()
        sets = _linked_sets(numbered(units, [factor]), numbered(units, blocks))
        for number in range(sets.max() + 1):
            within = {column: own[column].iloc[0] for column in others}
            within |= {"set": number + 1} if sets.max() else {}
            about = Ranking(
                factor, within, response, unit, blocks, None, nothing, nothing, {}, "", nothing
            )
            yield _ranked(units[sets == number], about, design.control)


def ranking_tables(found: list[Ranking]) -> dict[str, pd.DataFrame]:
    def stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
        labelled = (
            beside(pd.DataFrame(each.within, part.index), part)
            for each, part in zip(found, parts, strict=True)
        )
        return pd.concat(labelled, ignore_index=True)

    if not found:
        return {}
    means = [each.means.reset_index(names=each.factor, allow_duplicates=True) for each in found]
    tests = [
        {"compared": each.factor, "response": each.response, "unit": each.unit}
        | {"blocks": ", ".join(each.blocks), "control": each.control}
        | each.test
        | {"why_no_test": each.reason}
        for each in found
    ]
    tables = {"ranking": stacked(means), "tests": stacked([pd.DataFrame([row]) for row in tests])}
    pairs = stacked([each.pairs for each in found])
    return tables | ({"comparisons": pairs} if len(pairs) else {})
