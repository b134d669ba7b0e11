"""Figures of the images that 2-D networks see."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats
from phytospec.figures.canvas import GREEN, GREY, legend, panel, panels, styled


def _show(ax: Any, image: Floats, title: str, **options: Any) -> Any:
    ax.set_axis_off()
    ax.set_title(title)
    return ax.imshow(image, interpolation="nearest", **options)


@styled
def colour_histograms(image: ArrayLike, *, ax: Any = None) -> Any:
    """An image of (height, width, 6) RGB and LAB: both forms, and the plant's histograms."""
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
def grad_cam(found: Any, *, ax: Any = None) -> Any:
    """What `phytospec.grad_cam` gives: each image with its answer, above the same with its heat."""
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
def polar_spectrum(values: ArrayLike, *, ax: Any = None) -> Any:
    """One spectrum as its field sees it: each value is an angle, and each band a radius."""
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
    fields: ArrayLike, titles: Sequence[str] | None = None, *, ax: Any = None
) -> Any:
    """(n, size, size) from `kernels.gaf`, such as one plant's days."""
    squares = np.asarray(fields)
    squares = squares.reshape(-1, *squares.shape[-2:])
    axes = panels(len(squares), 6, (1.5, 1.6) if len(squares) > 1 else (2.8, 2.3), ax)
    for index, (each, field) in enumerate(zip(axes, squares, strict=True)):
        shown = _show(each, field, titles[index] if titles else "", cmap="RdBu_r", vmin=-1, vmax=1)
    axes[0].figure.colorbar(shown, ax=list(axes), shrink=0.7)
    return axes
