"""A trial's progress curves, their areas, and its agreement with visual scores."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from phytospec.data.columns import CONTROL_NAMES
from phytospec.figures.canvas import (
    BLUE,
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

    from phytospec.trial.results import Trial

_NEUTRAL = BLUE, "#8e5bb5", "#222222", "#56b4e9", "#d36fb1", "#8a8f98", "#1d2f6f"
_INOCULATED = "inoculated", "infected", "diseased", "infested"
_LINES = "-", "--", ":"
_MOST_NAMED_GROUPS = len(_NEUTRAL) * len(_LINES)
_MOST_AREA_GROUPS = 60


def group_names(trial: Any, rows: Any) -> list[str]:
    values = trial.design.meta.iloc[rows][trial.design.by].astype("string").fillna("none given")
    return [", ".join(map(str, row))[:40] or "all" for row in values.to_numpy()]


def group_colours(names: Iterable[Any]) -> list[str]:
    """Green and orange mean healthy and diseased, as in the maps. Other groups get neither."""
    keys = [str(name).casefold() for name in names]
    meanings = dict.fromkeys(CONTROL_NAMES, GREEN) | dict.fromkeys(_INOCULATED, ORANGE)
    neutral = cycle(_NEUTRAL)
    return [meanings.get(key) or next(neutral) for key in keys]


def _colours_by_group(trial: Any) -> pd.Series[str]:
    rows = trial.course.groupby("group")["row"].first()
    return pd.Series(group_colours(group_names(trial, rows)), rows.index)


@styled
def progress_curves(trial: Trial, *, ax: GivenPanels = None) -> Panels:
    """Plot severity and incidence through time.

    The panels show each group's mean severity with its standard error, each plant's severity, and
    the share of plants with symptoms.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns. The study needs a column of days.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: three, or two if no column names the plants. By default, a new figure
        is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=2, days=[4, 8], shape=(32, 48, 20))
    >>> result = ps.map_study(ps.train(sheet, recipe="pls"), sheet, "maps")
    >>> axes = ps.figures.progress_curves(result.trial)
    """
    design, course = trial.design, trial.course.dropna(subset="time")
    if design.time is None:
        raise ValueError("The study has no column of days, so there are no progress curves.")
    titles = ["Mean and standard error", "Incidence"]
    if len(trial.curves):
        titles.insert(1, "Each plant")
    axes, lines = panels(len(titles), 3, (3.7, 3.3), ax), []
    colours, is_named = _colours_by_group(trial), course["group"].nunique() <= _MOST_NAMED_GROUPS
    colours = colours if is_named else colours.map(lambda _: BLUE)
    for at, (group, own) in enumerate(course.groupby("group")):
        style: dict[str, Any] = {"color": colours[group]}
        style |= {"linestyle": _LINES[at // len(_NEUTRAL) * is_named]}
        style |= {"marker": "o", "markersize": 3} if is_named else {"alpha": 0.4, "linewidth": 0.8}
        time, mean, error = own["time"], own["severity_percent"], own["severity_se"].fillna(0)
        (line,) = axes[0].plot(time, mean, **style)
        if is_named:
            axes[0].fill_between(time, mean - error, mean + error, fc=line.get_color(), alpha=0.18)
            lines.append(line)
        axes[-1].plot(time, own["incidence_percent"], **style)
    if len(trial.curves):
        visits = trial.visits[trial.visits["plant"].isin(trial.curves.index)].dropna(subset="time")
        cuts = np.flatnonzero(np.diff(visits["plant"])) + 1
        curves = np.split(visits[["time", "severity_percent"]].to_numpy(), cuts)
        shades = colours[trial.curves["group"]].tolist()
        alpha = float(np.clip(4 / np.sqrt(len(curves)), 0.05, 0.9))
        axes[1].add_collection(LineCollection(curves, colors=shades, lw=0.9, alpha=alpha))
        axes[1].autoscale()
    for each, title in zip(axes, titles, strict=True):
        unit = f"days since the first {design.time}" if design.are_dates else design.time
        each.set(title=title, xlabel=unit, ylabel="severity (%)")
    axes[-1].set(ylabel="plants with symptoms (%)", ylim=(-4, 104))
    if design.by and lines:
        names = group_names(trial, course.groupby("group")["row"].first())
        legend(axes[0 if len(lines) <= 8 else -1], lines, names, loc="upper left")
    return axes


@styled
def audpc(trial: Trial, *, ax: Axes | None = None) -> Axes:
    """Plot each plant's area under the disease progress curve, and each group's mean.

    The 60 groups with the lowest means are shown.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns. The study needs columns of plants and
        days.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=2, days=[4, 8], shape=(32, 48, 20))
    >>> result = ps.map_study(ps.train(sheet, recipe="pls"), sheet, "maps")
    >>> ax = ps.figures.audpc(result.trial)
    """
    curves = trial.curves[trial.curves["is_whole"]]
    means = curves.groupby("group")["audpc"].mean().sort_values(kind="stable")[:_MOST_AREA_GROUPS]
    ax = panel(ax, (5.6, 1.1 + 0.26 * len(means)))
    curves = curves[curves["group"].isin(means.index)]
    places = means.index.get_indexer(pd.Index(curves["group"]))
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(places))
    colours = _colours_by_group(trial)[curves["group"]].tolist()
    ax.scatter(curves["audpc"], places + spread, 12, colours, alpha=0.7, linewidths=0)
    ax.vlines(means, np.arange(len(means)) - 0.36, np.arange(len(means)) + 0.36, "black")
    rows = curves.groupby("group")["row"].first()[means.index]
    ax.set_yticks(range(len(means)), group_names(trial, rows))
    unit = "day" if trial.design.are_dates else trial.design.time
    ax.set(xlabel=f"AUDPC (% x {unit})", ylim=(len(means) - 0.4, -0.6))
    return ax


@styled
def agreement(trial: Trial, *, ax: GivenPanels = None) -> Panels:
    """Plot the mapped severities or grades against those scored by eye.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns. It must have been given
        ``visual_percent``, ``visual_grade`` or ``visual_cotton``.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each column of scores. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps", visual_percent="true_severity_percent")
    >>> axes = ps.figures.agreement(result.trial)
    """
    if not trial.pairs:
        raise ValueError("The trial has no visual scores.")
    axes = panels(len(trial.pairs), 3, (3.5, 3.3), ax)
    titles = {"percent": "severity (%)", "grade": "severity grade", "cotton": "cotton grade"}
    for each, (kind, pairs) in zip(axes, trial.pairs.items(), strict=True):
        each.axline((pairs["ours"].min(),) * 2, slope=1, color=GREY, linewidth=0.8)
        each.set(xlabel=trial.design.visual[kind].name, ylabel=f"mapped {titles[kind]}")
        if kind == "percent":
            each.plot(pairs["visual"], pairs["ours"], ".", color=BLUE, alpha=0.7)
            continue
        counts = pairs.groupby(["visual", "ours"]).size().reset_index(name="count")
        areas = 170 + 500 * counts["count"] / counts["count"].max()
        each.scatter(counts["visual"], counts["ours"], areas, BLUE, zorder=2)
        for visual, ours, count in counts.itertuples(index=False):
            each.text(visual, ours, count, ha="center", va="center", color="white", fontsize=8)
        grades = pairs[["visual", "ours"]].to_numpy()
        ends = grades.min() - 0.5, grades.max() + 0.5
        each.set(xlim=ends, ylim=ends)
        for axis in (each.xaxis, each.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return axes
