"""A screen's plates as heat maps, and its ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap

from phytospec.figures.canvas import BLUE, GREEN, ORANGE, GivenPanels, Panels, panel, panels, styled
from phytospec.figures.trials import group_colours
from phytospec.trial.places import MOST_PLATES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from phytospec.trial.results import Trial

_SEVERITY = LinearSegmentedColormap.from_list(
    "severity", [(0, GREEN), (0.1, "#f3eec2"), (0.6, ORANGE), (1, "#a34208")]
)
_MOST_NAMED_PLACES, _MOST_RANKINGS, _MOST_RANKED, _MOST_LETTERS = 150, 4, 40, 8


@styled
def heat_maps(trial: Trial, *, ax: Axes | None = None) -> Axes:
    """Show each plate or field when it was last seen, with its places coloured by severity.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns. The study needs a layout, or a column
        such as ``tray``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_plates("screen", plates=1, days=[8], shape=(60, 80, 20))
    >>> result = ps.map_study(ps.train(sheet, recipe="pls"), sheet, "maps")
    >>> ax = ps.figures.heat_maps(result.trial)
    """
    if not (plates := trial.places.plates[:MOST_PLATES] if trial.places else []):
        raise ValueError("The study has no layout, and no column that names a plate.")
    corners = [np.vstack(plate.outlines or [np.zeros(2)]) for plate in plates]
    sizes = np.array([np.ptp(each, axis=0) / (np.ptp(each[:, 0]) or 1) for each in corners])
    sizes = np.minimum(sizes, sizes / np.maximum(sizes[:, 1:], 1))
    pitch = sizes.max(axis=0) + np.array([0.08, 0.17])
    columns = min(len(plates), max(3, round(1.2 * np.sqrt(len(plates)))))
    extent = pitch * (columns, -(-len(plates) // columns))
    inches = min(10 / extent[0], 5.5)
    ax = panel(ax, (inches * extent[0] + 1.2, inches * extent[1] + 0.2))
    outlines, rows = [], np.concatenate([plate.rows for plate in plates])
    for at, (plate, points) in enumerate(zip(plates, corners, strict=True)):
        origin, scale = pitch * divmod(at, columns)[::-1], 1 / (np.ptp(points, axis=0).max() or 1)
        outlines += [origin + (ring - points.min(axis=0)) * scale for ring in plate.outlines]
        ax.text(origin[0], origin[1] - 0.02, plate.title[-30:], fontsize=min(9, 7.5 * inches))
    severities = np.ma.masked_invalid(trial.severities[rows])
    shades = _SEVERITY.with_extremes(bad="#d4d6d9")
    tiles = PolyCollection(
        outlines, array=severities, cmap=shades, edgecolors="white", linewidths=0.2
    )
    tiles.set_clim(0, max(10, severities.filled(0).max(initial=0)))
    ax.add_collection(tiles)
    if len(rows) <= _MOST_NAMED_PLACES:
        for ring, name in zip(outlines, trial.design.meta["position"].iloc[rows], strict=True):
            if (size := min(8, 90 * inches * np.ptp(ring[:, 0]) / max(3, len(name)))) >= 4:
                middle = (ring.min(axis=0) + ring.max(axis=0)) / 2
                ax.text(*middle, name, ha="center", va="center", fontsize=size)
    ax.set(xlim=(-0.02, extent[0] - 0.06), ylim=(extent[1] - 0.15, -0.12), aspect="equal")
    ax.set_axis_off()
    ax.figure.colorbar(
        tiles, ax=ax, label="severity (%)", shrink=min(0.9, 3 / (inches * extent[1]))
    )
    return ax


def _draw_ranking(ax: Any, found: Any) -> None:
    means, half = found.means, _MOST_RANKED // 2
    title = found.title
    if len(means) > _MOST_RANKED:
        title = f"{title}{title and ': '}the lowest and highest {half} of {len(means)}"
        is_shown = (np.arange(len(means)) + half) % len(means) < _MOST_RANKED
        means = means[is_shown | (means.index.astype(str) == found.control)]
    places = means.index.get_indexer(found.units["name"])
    values, places = found.units["value"][places >= 0], places[places >= 0]
    colours = np.array(
        [each if each in (GREEN, ORANGE) else BLUE for each in group_colours(means.index)]
    )
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(places))
    alpha = float(np.clip(1.5 / np.sqrt(means["units"].mean()), 0.1, 0.6))
    ax.scatter(values, places + spread, 10, colours[places], alpha=alpha, linewidths=0)
    rows = np.arange(len(means))
    if "low" in means:
        ax.hlines(rows, means["low"], means["high"], "black", linewidth=1.4)
    ax.plot(means["mean"], rows, "|", color="black", markersize=9, markeredgewidth=1.6)
    if "letters" in means and means["letters"].str.len().max() <= _MOST_LETTERS:
        for row, letters in enumerate(means["letters"]):
            ax.text(1.01, row, letters, va="center", transform=ax.get_yaxis_transform())
    ax.set_yticks(rows, [str(name)[:30] for name in means.index])
    ax.set(title=title, xlabel=found.response, ylabel=found.factor, ylim=(len(means) - 0.4, -0.6))


@styled
def ranking(trial: Trial, *, ax: GivenPanels = None) -> Panels:
    """Plot the ranking of genotypes or treatments: adjusted means, intervals and letters.

    Those that share a letter do not differ significantly. Up to four rankings are shown.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each ranking. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps")
    >>> axes = ps.figures.ranking(result.trial)
    """
    if not (found := trial.rankings[:_MOST_RANKINGS]):
        raise ValueError("The study has no genotypes or treatments to rank. Name them with by.")
    rows = min(_MOST_RANKED + 1, max(len(each.means) for each in found))
    axes = panels(len(found), 2, (5.6, 1.1 + 0.21 * rows), ax)
    for each, own in zip(axes, found, strict=True):
        _draw_ranking(each, own)
    return axes


@styled
def severities(trial: Trial, *, ax: Axes | None = None) -> Axes:
    """Plot a histogram of the plants' severities, when each was last seen.

    Parameters
    ----------
    trial : Trial
        The ``trial`` of what `phytospec.map_study` returns.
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
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps")
    >>> ax = ps.figures.severities(result.trial)
    """
    values = trial.visits.drop_duplicates("plant", keep="last")["severity_percent"]
    ax = panel(ax, (5, 2.6))
    ax.hist(values, 20, range=(0, max(10, values.max())), color=BLUE, rwidth=0.92)
    ax.yaxis.get_major_locator().set_params(integer=True)
    ax.set(xlabel="severity (%)", ylabel="plants" if trial.design.plant else "cubes")
    return ax
