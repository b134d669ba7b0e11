"""Figures of the images that 2-D networks see."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.figures.canvas import GREEN, GREY, GivenPanels, Panels, legend, panel, panels, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from phytospec.model.explanation import GradCam


def _show(ax: Any, image: Floats, title: str, **options: Any) -> Any:
    ax.set_axis_off()
    ax.set_title(title)
    return ax.imshow(image, interpolation="nearest", **options)


@styled
def colour_histograms(image: ArrayLike, *, ax: GivenPanels = None) -> Panels:
    """Show a plant in RGB and in LAB, each with the histograms of its pixels.

    Parameters
    ----------
    image : array_like of shape (height, width, 6)
        Red, green and blue from 0 to 1, and then L, a and b. The background is 0.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: four. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> image = np.random.default_rng(0).random((16, 16, 6)) * [1, 1, 1, 100, 40, 40]
    >>> axes = ps.figures.colour_histograms(image)
    """
    axes = panels(4, 4, (2.5, 2.5), ax)
    rgb, lab = np.split(np.asarray(image), 2, axis=-1)
    plant = rgb.any(axis=-1)
    _show(axes[0], rgb.clip(0, 1), "RGB")
    _show(axes[2], np.clip(lab / [100, 160, 160] + [0, 0.5, 0.5], 0, 1), "LAB, as red, green, blue")
    shades = ("#c2334d", GREEN, "#3565b5")
    for each, values, names in ((axes[1], rgb, "RGB"), (axes[3], lab, "Lab")):
        steps = [
            each.stairs(*np.histogram(channel, 32), color=shade)
            for channel, shade in zip(values[plant].T, shades, strict=True)
        ]
        each.set(xlabel="value", ylabel="pixels")
        legend(each, steps, list(names))
    return axes


def _picture(image: Floats) -> Floats:
    """The RGB part of a plant's image, or else the mean of the channels in grey."""
    if image.shape[-1] == 6 and 0 <= image[..., :3].min() <= image[..., :3].max() <= 1:
        return image[..., :3]
    mean = image.mean(axis=-1, keepdims=True)
    grey = np.nan_to_num((mean - np.nanmin(mean)) / (np.nanmax(mean) - np.nanmin(mean) or 1))
    return grey.repeat(3, axis=-1)


@styled
def grad_cam(found: GradCam, *, ax: GivenPanels = None) -> Panels:
    """Show each image with its answer, above the same image with its heat map.

    Parameters
    ----------
    found : GradCam
        What `phytospec.grad_cam` returns.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: two for each image. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> image = np.random.default_rng(0).random((1, 8, 8, 1))
    >>> found = ps.GradCam(np.array([0]), np.array(["rust"]), image, heat=image[..., 0])
    >>> axes = ps.figures.grad_cam(found)
    """
    count = len(found.images)
    axes = panels(2 * count, count, (1.6, 1.75), ax)
    for index, (image, heat) in enumerate(zip(found.images, found.heat, strict=True)):
        picture = _picture(image)
        answer = found.answers[index]
        _show(
            axes[index],
            picture,
            f"{answer:.3g}" if isinstance(answer, np.floating) else str(answer)[:18],
        )
        _show(axes[count + index], picture.mean(axis=-1), "", cmap="gray", vmin=0, vmax=1)
        axes[count + index].imshow(heat, cmap="inferno", alpha=0.65, vmin=0, vmax=1)
    return axes


@styled
def polar_spectrum(values: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Plot a spectrum as an angular field sees it: values are angles, and bands are radii.

    Parameters
    ----------
    values : array_like of shape (bands,)
        One spectrum.
    ax : matplotlib.axes.Axes, optional
        Polar axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> ax = ps.figures.polar_spectrum([0.05, 0.1, 0.05, 0.5])
    """
    ax = panel(ax, (4.6, 3.2), subplot_kw={"projection": "polar"})
    spectrum = np.ravel(values)
    scaled = 2 * (spectrum - spectrum.min()) / (np.ptp(spectrum) or 1) - 1
    radius = np.arange(1, len(spectrum) + 1) / len(spectrum)
    ax.plot(np.arccos(scaled.clip(-1, 1)), radius, "o-", color=GREEN, markersize=3)
    ax.set_thetalim(0, np.pi)
    ax.set_rticks([0, 0.5, 1])
    ax.grid(color=GREY, alpha=0.3)
    return ax


@styled
def angular_fields(
    fields: ArrayLike, titles: Sequence[str] | None = None, *, ax: GivenPanels = None
) -> Panels:
    """Show Gramian angular fields side by side, such as those of one plant's days.

    Parameters
    ----------
    fields : array_like of shape (n, size, size)
        What `phytospec.kernels.gaf` returns.
    titles : sequence of str, optional
        One for each field.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each field. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import phytospec as ps
    >>> fields = ps.kernels.gaf([[0.05, 0.1, 0.05, 0.5], [0.1, 0.2, 0.2, 0.4]])
    >>> axes = ps.figures.angular_fields(fields, ["day 2", "day 8"])
    """
    squares = np.asarray(fields)
    squares = squares.reshape(-1, *squares.shape[-2:])
    axes = panels(len(squares), 6, (1.5, 1.6) if len(squares) > 1 else (2.8, 2.3), ax)
    for index, (each, field) in enumerate(zip(axes, squares, strict=True)):
        shown = _show(each, field, titles[index] if titles else "", cmap="RdBu_r", vmin=-1, vmax=1)
    axes[0].figure.colorbar(shown, ax=list(axes), shrink=0.7)
    return axes
