"""What all figures share: their look, their axes, and saving."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from phytospec.aliases import Array, PathLike
from phytospec.io.atomic import replacing

type Panels = NDArray[Any]  # Of axes.
type GivenPanels = Panels | Sequence[Axes] | None

FORMATS = ("png", "svg", "pdf")
# Blue-green against orange stays apart for colour-blind readers.
GREEN, ORANGE, BLUE, GREY = "#1b8a78", "#e8790c", "#3565b5", "#6b7280"
_COLOURS = [GREEN, ORANGE, BLUE, "#c2334d", "#8e5bb5", "#8a5a2b", "#d36fb1", GREY, "#a8a820"]
_STYLE: Any = {
    "text.parse_math": False,  # A class called $x$ stays text.
    "axes.prop_cycle": f"cycler(linestyle=['-', '--', ':']) * cycler(color={_COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,  # Text that journals can edit.
}


def styled[**Arguments, Drawn](draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    @wraps(draw)
    def in_style(*arguments: Arguments.args, **options: Arguments.kwargs) -> Drawn:
        with rc_context(_STYLE):
            return draw(*arguments, **options)

    return in_style


@styled
def panels(
    count: int, columns: int, size: tuple[float, float], given: Any = None, **options: Any
) -> Array:
    """A flat array of `count` axes, each of `size` inches: new ones, or else those `given`."""
    if given is not None:
        if np.size(given) != count:
            raise ValueError(f"This figure needs {count} axes, not {np.size(given)}.")
        return np.ravel(given)
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def panel(given: Any, size: tuple[float, float] = (6, 3.4), **options: Any) -> Any:
    return panels(1, 1, size, given, **options)[0]


def legend(ax: Any, lines: list[Any], names: list[Any], **options: Any) -> None:
    """Beside the axes if it is long."""
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": -(-len(names) // 18)}
    ax.legend(lines, [str(name)[:40] for name in names], **(beside if len(names) > 8 else options))


@styled
def rendered(axes: Any, kind: str, dpi: int = 150) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        np.ravel(axes)[0].figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


def check_format(kind: str) -> str:
    if kind.lower() not in FORMATS:
        raise ValueError(f"Figures are saved as {', '.join(FORMATS)}, not as {kind!r}.")
    return kind.lower()


def save(axes: Axes | Panels, path: PathLike, dpi: int = 300) -> None:
    """Write a figure to a file.

    Parameters
    ----------
    axes : Axes or array of Axes
        What any function here returns.
    path : path
        It ends in ``.png``, ``.svg`` or ``.pdf``, which decides the format.
    dpi : int, default=300
        Dots per inch.

    Examples
    --------
    >>> import phytospec as ps
    >>> ax = ps.figures.polar_spectrum([0.05, 0.1, 0.05, 0.5])
    >>> ps.figures.save(ax, "spectrum.svg")
    """
    content = rendered(axes, check_format(Path(path).suffix[1:]), dpi)
    with replacing(Path(path)) as temporary:
        temporary.write_bytes(content)
