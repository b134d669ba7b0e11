"""The figures of a first look at data, and of a choice of bands."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from phytospec.figures.canvas import BLUE, GREY, legend, panel, panels, styled
from phytospec.figures.trials import group_colours
from phytospec.segment.regions import find_regions

_SHOWN, _MOST_COLOURS, _MOST_POINTS, _SIDE = 3, 12, 4000, 700
_CLUSTERS = ListedColormap(group_colours(range(7)) + [f"C{at % 9}" for at in range(13)])


def _band_title(found: Any) -> str:
    return "band" if found.rows.wavelengths is None else "wavelength (nm)"


@styled
def loadings(found: Any, *, ax: Any = None) -> Any:
    """The first loadings of PCA and MNF, and the clusters' mean spectra.

    Parameters
    ----------
    found : Exploration

    Examples
    --------
    >>> save(loadings(ps.explore("study.csv")), "loadings.pdf")  # doctest: +SKIP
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
def score_plots(found: Any, *, ax: Any = None) -> Any:
    """The rows on the first two components, coloured by each column. Outliers are ringed.

    Parameters
    ----------
    found : Exploration

    Examples
    --------
    >>> save(score_plots(ps.explore("study.csv")), "scores.pdf")  # doctest: +SKIP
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
def group_differences(found: Any, *, ax: Any = None) -> Any:
    """For each column, its groups' mean spectra and their differences by wavelength.

    Parameters
    ----------
    found : Exploration

    Examples
    --------
    >>> save(group_differences(ps.explore("study.csv")), "groups.pdf")  # doctest: +SKIP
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
def band_noise(found: Any, *, ax: Any = None) -> Any:
    """Each band's noise, with the noisy ones marked.

    Parameters
    ----------
    found : Exploration

    Examples
    --------
    >>> save(band_noise(ps.explore("study.csv")), "noise.pdf")  # doctest: +SKIP
    """
    ax, bands = panel(ax, (5.2, 2.6)), found.bands
    ax.plot(bands["band"], bands["noise"], color=BLUE)
    ax.plot(*bands[bands["noisy"]][["band", "noise"]].to_numpy().T, ".", color="red")
    ax.set(xlabel=_band_title(found), ylabel="noise", ylim=(0, None))
    return ax


@styled
def component_images(found: Any, cube: Any, mask: Any = "auto", *, ax: Any = None) -> Any:
    """A cube's first components and its clusters.

    Parameters
    ----------
    found : Exploration
    cube : Cube
        With the bands of the explored data.
    mask : as for `Model.map`

    Examples
    --------
    >>> save(component_images(ps.explore(cube), cube), "images.png")  # doctest: +SKIP
    """
    step = 1 + max(cube.shape[:2]) // _SIDE
    regions = find_regions(cube, mask)
    inside = np.concatenate(
        [regions.mask_of(at)[-at.start % step :: step, ::step] for at in regions.windows]
    )
    cube, images = cube[::step, ::step], dict[str, Any]()
    for name, components in {"PC": found.pca, "MNF": found.mnf}.items():
        scores = np.moveaxis(components.transform(cube), 2, 0)[:_SHOWN] if components else []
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
def band_curve(choice: Any, *, ax: Any = None) -> Any:
    """The held-out score against the number of filters, and the filters that each fold chose.

    Parameters
    ----------
    choice : BandChoice

    Examples
    --------
    >>> save(band_curve(ps.choose_bands("spectra.csv")), "bands.pdf")  # doctest: +SKIP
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
