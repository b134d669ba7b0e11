"""What the page shows of a cube: a band, an index, or a map to lay over it."""

from typing import Any

import numpy as np

from phytospec.aliases import Array, Floats, Mask
from phytospec.data.cube import Cube
from phytospec.engine.plan import Plan
from phytospec.kernels.indices import index_stages
from phytospec.measure.disease_map import DiseaseMap
from phytospec.report import colours
from phytospec.viewer.classes import Classes

Legend = list[dict[str, Any]]  # Each entry's name, and its colours from low to high.
_DOUBT = 255, 60, 220


def _entry(name: str, shades: Any) -> dict[str, Any]:
    return {"name": name, "colours": np.reshape(shades, (-1, 3)).tolist()}


def _stretched(values: Floats, table: Array, leaves: Mask | None) -> tuple[Array, Legend]:
    """The range is that of the leaves, which a panel or a noisy background would swamp."""
    steps, low, high = colours.value_steps(
        values, leaves if leaves is None or leaves.any() else None
    )
    image = np.vstack([colours.BACKGROUND, table]).astype(np.uint8)[steps]
    return image, [_entry(f"{low:.3g} to {high:.3g}", table[::15])]


def band_picture(cube: Cube, band: int, leaves: Mask) -> tuple[Array, Legend]:
    greys = np.repeat(np.arange(256), 3).reshape(-1, 3)
    return _stretched(cube.read(bands=band)[..., 0], greys, leaves)


def index_picture(cube: Cube, name: str, leaves: Mask) -> tuple[Array, Legend]:
    plan = Plan(cube.shape[2], index_stages(cube.shape[2], [name], cube.band_centres))
    return _stretched(plan.run(cube.pixels).values[..., 0], colours.value_colours(), leaves)


def component_picture(scores: Floats, leaves: Mask) -> tuple[Array, Legend]:
    return _stretched(scores, colours.value_colours(), leaves)


def doubt_overlay(doubt: Floats) -> tuple[Array, Legend]:
    image = np.empty((*doubt.shape, 4), np.uint8)
    image[..., :3], image[..., 3] = _DOUBT, 255 * doubt
    return image, [_entry("doubt", _DOUBT)]


def _outlines(found: DiseaseMap) -> Mask:
    """The rims of the leaves, and of all that is not healthy. The tissue stays in view."""
    from scipy import ndimage

    labels = found.labels.astype(np.int32)
    is_rim = labels != ndimage.minimum_filter(labels, 3)
    is_rim |= labels != ndimage.maximum_filter(labels, 3)
    is_healthy = np.isin(labels - 1, found.severity.healthy)
    return np.asarray(is_rim & (~is_healthy | (ndimage.minimum_filter(labels, 3) == 0)))


def map_overlay(found: DiseaseMap, classes: Classes, as_outlines: bool) -> tuple[Array, Legend]:
    """RGBA. A class has the colour of its labels, if the page has all the model's."""
    if found.classes is None:
        assert found.values is not None
        image, legend = _stretched(found.values, colours.value_colours(), None)
    else:
        names = list(map(str, found.classes))
        values = [classes.find(name) or 0 for name in names]
        own = colours.class_colours(len(names), found.severity)
        table = classes.colours()[values] if all(values) else own
        image = colours.paint_labels(found.labels, table, found.mask)
        legend = list(map(_entry, names, table))
    if found.flags.any():
        image[found.flags != 0] = colours.FLAGGED
        legend.append(_entry("flagged", colours.FLAGGED))
    is_shown = found.labels != 0
    if as_outlines and found.classes is not None:
        is_shown &= _outlines(found) | (found.flags != 0)
    return np.dstack([image, is_shown * np.uint8(255)]), legend
