"""The figures of a first look at data, and of a choice of bands."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from phytospec.figures.canvas import BLUE, GREY, GivenPanels, Panels, legend, panel, panels, styled
from phytospec.figures.trials import group_colours
from phytospec.segment.regions import find_regions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from phytospec.data.cube import Cube
    from phytospec.evaluation.band_choice import BandChoice
    from phytospec.exploring.exploration import Exploration
    from phytospec.segment.regions import MaskChoice

_SHOWN, _MOST_COLOURS, _MOST_POINTS, _SIDE = 3, 12, 4000, 700
_CLUSTERS = ListedColormap(group_colours(range(7)) + [f"C{at % 9}" for at in range(13)])


def _band_title(found: Any) -> str:
    return "band" if found.rows.wavelengths is None else "wavelength (nm)"


@styled
def loadings(found: Exploration, *, ax: GivenPanels = None) -> Panels:
    """Plot the first loadings of PCA and MNF, and the clusters' mean spectra.

    Parameters
    ----------
    found : Exploration
        What `phytospec.explore` returns.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: three, or two for a table. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet)
    >>> axes = ps.figures.loadings(found)
    """
    kinds = {"PC": found.pca} | ({"MNF": found.mnf} if found.mnf else {})
    axes, bands = panels(len(kinds) + 1, 3, (3.8, 2.9), ax), found.bands["band"]
    for each, (name, components) in zip(axes, kinds.items(), strict=False):
        for at, loading in enumerate(components.loadings[:_SHOWN]):
            share = f" ({components.shares[at]:.1%})" if name == "PC" else ""
            each.plot(
                bands,
                loading / np.linalg.norm(loading),
                color=_CLUSTERS(at),
                label=f"{name}{at + 1}{share}",
            )
        each.set(xlabel=_band_title(found), ylabel="loading")
        each.legend()
    for at, (mean, share) in enumerate(
        zip(found.clusters.means, found.clusters.shares, strict=True)
    ):
        axes[-1].plot(
            bands, mean, color=_CLUSTERS(at), linestyle="-", label=f"{at + 1} ({share:.0%})"
        )
    axes[-1].set(xlabel=_band_title(found), ylabel="mean of the cluster")
    axes[-1].legend()
    return axes


@styled
def score_plots(found: Exploration, *, ax: GivenPanels = None) -> Panels:
    """Plot the rows on the first two components, coloured by each column. Outliers are ringed.

    Parameters
    ----------
    found : Exploration
        What `phytospec.explore` returns.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each column that groups the rows. By default, a new figure is
        made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet)
    >>> axes = ps.figures.score_plots(found)
    """
    scores, columns = (
        found.scores[:: 1 + len(found.scores) // _MOST_POINTS],
        found.columns or ["cluster"],
    )
    axes = panels(len(columns), 2, (5.2, 3.6), ax)
    x, y = scores["PC1"], scores.get("PC2", scores["distance"])
    size = float(np.clip(600 / np.sqrt(len(scores)) / 3, 3, 22))
    for each, column in zip(axes, columns, strict=True):
        codes, names = pd.factorize(scores[column], sort=True)
        if len(names) > _MOST_COLOURS:
            is_number = scores[column].dtype.kind in "iuf"
            dots = each.scatter(x, y, size, scores[column] if is_number else codes, cmap="cividis")
            each.figure.colorbar(dots, ax=each, ticks=None if is_number else [])
        else:
            colours = group_colours(names)
            dots = [
                each.scatter(
                    x[codes == at], y[codes == at], size, colours[at], marker="os"[at // 7]
                )
                for at in range(len(names))
            ]
            legend(each, dots, list(names))
        each.scatter(
            x[scores["outlier"]],
            y[scores["outlier"]],
            4 * size,
            "none",
            edgecolors="red",
            linewidths=0.6,
        )
        each.set(title=column, xlabel=x.name, ylabel=y.name)
    return axes


@styled
def group_differences(found: Exploration, *, ax: GivenPanels = None) -> Panels:
    """Plot each group's mean spectrum, and its difference from the controls or from all rows.

    Parameters
    ----------
    found : Exploration
        What `phytospec.explore` returns.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: two for each column that groups the rows. By default, a new figure is
        made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet)
    >>> axes = ps.figures.group_differences(found)
    """
    if found.groups.empty:
        raise ValueError("No column groups the rows.")
    columns = found.groups.groupby("column", sort=False)
    axes = panels(2 * len(columns), 2, (5.2, 2.7), ax)
    for (means, gaps), (column, table) in zip(axes.reshape(-1, 2), columns, strict=True):
        groups, lines = table.groupby("value", sort=False), []
        names = list(table["value"].unique())
        for at, (colour, (_, own)) in enumerate(zip(group_colours(names), groups, strict=True)):
            style = {"color": colour, "linestyle": "-" if at < 7 else "--"}
            lines += means.plot(own["band"], own["mean"], **style)
            gaps.plot(own["band"], own["difference"], **style)
        if len(names) <= _MOST_COLOURS:
            legend(means, lines, names)
        means.set(title=column, xlabel=_band_title(found), ylabel="mean")
        gaps.set(xlabel=_band_title(found), ylabel=f"less the mean of {table['against'].iloc[0]}")
    return axes


@styled
def band_noise(found: Exploration, *, ax: Axes | None = None) -> Axes:
    """Plot each band's noise, and mark the noisy bands.

    Parameters
    ----------
    found : Exploration
        What `phytospec.explore` returns.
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
    >>> found = ps.explore(sheet)
    >>> ax = ps.figures.band_noise(found)
    """
    ax, bands = panel(ax, (5.2, 2.6)), found.bands
    ax.plot(bands["band"], bands["noise"], color=BLUE)
    ax.plot(*bands[bands["noisy"]][["band", "noise"]].to_numpy().T, ".", color="red")
    ax.set(xlabel=_band_title(found), ylabel="noise", ylim=(0, None))
    return ax


@styled
def component_images(
    found: Exploration, cube: Cube, mask: MaskChoice = "auto", *, ax: GivenPanels = None
) -> Panels:
    """Show a cube's first components and its clusters as images.

    Parameters
    ----------
    found : Exploration
        What `phytospec.explore` returns.
    cube : Cube
        With the bands of the explored data.
    mask : "auto", None, path or array_like of shape (lines, samples), default="auto"
        The pixels to show: the leaves, all of them, or those of an image that are not 0.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: seven, or four without MNF. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> found = ps.explore(sheet)
    >>> axes = ps.figures.component_images(found, ps.read_study(sheet).open(0))
    """
    step = 1 + max(cube.shape[:2]) // _SIDE
    regions = find_regions(cube, mask)
    inside = np.concatenate(
        [regions.mask_of(at)[-at.start % step :: step, ::step] for at in regions.windows]
    )
    cube, images = cube[::step, ::step], dict[str, Any]()
    for name, components in {"PC": found.pca, "MNF": found.mnf}.items():
        if components:
            scores = np.moveaxis(components.transform(cube), 2, 0)[:_SHOWN]
            images |= {f"{name}{at}": image for at, image in enumerate(scores, 1)}
    height = 2.6 * np.clip(cube.shape[0] / cube.shape[1], 0.3, 1.6) + 0.3
    axes = panels(len(images) + 1, 4, (2.6, height), ax)
    for each, (name, image) in zip(axes, images.items(), strict=False):
        low, high = np.nanquantile(image[inside], [0.01, 0.99])
        each.imshow(np.where(inside, image, np.nan), "cividis", vmin=low, vmax=high)
        each.set_title(name)
    labels = np.ma.masked_equal(found.clusters.labels(cube) * inside, 0)
    axes[-1].imshow(labels, _CLUSTERS, vmin=0.5, vmax=20.5, interpolation="nearest")
    axes[-1].set_title("clusters")
    for each in axes:
        each.set_axis_off()
    return axes


@styled
def band_curve(choice: BandChoice, *, ax: GivenPanels = None) -> Panels:
    """Plot the held-out score against the number of filters, and each fold's filters.

    Parameters
    ----------
    choice : BandChoice
        What `phytospec.choose_bands` returns.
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
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> choice = ps.choose_bands(table, "oil", counts=[2], recipe=ps.models.PLS(2))
    >>> axes = ps.figures.band_curve(choice)
    """
    curve, picks = axes = panels(2, 2, (5.2, 3.6), ax)
    table, name = choice.table, choice.main_metric
    curve.fill_between(
        table["count"], table[f"{name}_low"], table[f"{name}_high"], fc=BLUE, alpha=0.15
    )
    curve.plot(table["count"], table[name], "o-", color=BLUE, label="chosen filters")
    curve.axhline(
        choice.cameras[name][0], color=GREY, linestyle="--", label=choice.cameras["camera"][0]
    )
    for marker, (_, row) in zip("s^D", choice.cameras[1:].iterrows(), strict=False):
        curve.plot(row["count"], row[name], marker, color="black", mfc="none", label=row["camera"])
    curve.set(xlabel="filters", ylabel=name.replace("_", " "), xticks=table["count"])
    curve.legend(loc="lower right")
    final, folds = (choice.choices[(choice.choices["fold"] == 0) == each] for each in (True, False))
    heights = folds["count"] + 0.6 * (folds["fold"] / (folds["fold"].max() + 1) - 0.5)
    picks.plot(folds["wavelength"], heights, ".", color=GREY, markersize=3, label="in a fold")
    picks.plot(
        final["wavelength"], final["count"], "|", color=BLUE, ms=14, mew=2, label="on all the data"
    )
    picks.set(xlabel="wavelength (nm)", ylabel="filters", yticks=table["count"])
    picks.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return axes
