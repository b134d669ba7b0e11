"""What a notebook shows for a cube, spectra, a model, a map and an evaluation."""

from collections.abc import Iterator
from functools import singledispatch
from html import escape
from math import prod

import numpy as np
import pandas as pd
from PIL import Image

from phytospec.aliases import Array
from phytospec.data.band_images import band_means
from phytospec.data.bands import describe_bands
from phytospec.data.cube import Cube
from phytospec.data.spectra import Spectra
from phytospec.datasets.pixel_noise import COLUMN as NOISE_COLUMN
from phytospec.evaluation.evaluate import Evaluation
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.images import png_bytes
from phytospec.measure.disease_map import DiseaseMap
from phytospec.model.model import Model
from phytospec.report import colours, page

_SIDE = 420  # Of a picture, in pixels.
_MOST_DECODED_VALUES = 1 << 26
_MOST_MEASURED_PIXELS = 1 << 24
_MOST_ROWS, _MOST_COLUMNS, _MOST_CLASSES, _MOST_AVERAGED = 8, 10, 10, 5000
_LEAF_COLUMNS = (
    *("leaf", "position", "area_px", "area_mm2"),
    *("severity_percent", "lesions", "mean_value", "flagged_px"),
)


def html_view(thing: object) -> str:
    # The classes keep a notebook from typesetting names that have dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(_parts(thing))}</div>'


@singledispatch
def _parts(thing: object) -> Iterator[str]:
    raise TypeError(f"There is no view of {type(thing).__name__}.")


def _first_rows(frame: pd.DataFrame) -> Iterator[str]:
    shown = frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]
    if shown.size:
        yield page.table(shown, ".4g")
        if shown.shape != frame.shape:
            yield page.paragraph(f"The start of {len(frame):,} rows and {frame.shape[1]} columns.")


def _step(shape: tuple[int, ...]) -> int:
    return -(-max(shape[:2]) // _SIDE)


def _picture(rgb: Array, description: str) -> str:
    zoom = max(1, _SIDE // max(rgb.shape[:2]))
    return page.picture(
        png_bytes(Image.fromarray(rgb.repeat(zoom, 0).repeat(zoom, 1))), description
    )


def _quick_part(cube: Cube) -> Cube | None:
    """Thinning a compressed cube would still decode all of it, so a large one gives its middle."""
    storage = cube.pixels.storage
    if not isinstance(storage, ChunkedSource):
        return cube
    spans = [each[-1] - each[0] + 1 for each in (cube.pixels.lines, cube.pixels.samples)]
    if (
        prod(np.maximum([*spans, storage.shape[2]], storage.chunks).tolist())
        <= _MOST_DECODED_VALUES
    ):
        return cube
    if prod(storage.chunks) > _MOST_DECODED_VALUES:
        return None
    window = []
    for length, stored in zip(cube.shape, (cube.pixels.lines, cube.pixels.samples), strict=False):
        kept = min(length, max(1, _SIDE // stored.step))
        window.append(slice((length - kept) // 2, (length + kept) // 2))
    return cube[tuple(window)]


@_parts.register
def _cube(cube: Cube) -> Iterator[str]:
    yield page.paragraph(repr(cube)[1:-1])
    if (part := _quick_part(cube)) is None:
        yield page.paragraph("It is compressed in pieces too large for a quick picture.")
        return
    bands, kind = colours.colour_bands(part)
    thinned = part[:: _step(part.shape), :: _step(part.shape)]
    # One line at a time, since a file is otherwise read through the lines between.
    rows = (thinned.pixels.take_lines(slice(at, at + 1)) for at in range(thinned.shape[0]))
    light = np.concatenate([band_means(row, bands) for row in rows], axis=1)
    yield _picture(colours.photograph(part, light, None), "The cube")
    lines, samples, _ = part.shape
    extent = "" if part.shape == cube.shape else f" Only the middle {lines} x {samples} pixels."
    yield page.paragraph(f"In {kind}.{extent}")


@_parts.register
def _spectra(spectra: Spectra) -> Iterator[str]:
    from phytospec.figures.canvas import rendered
    from phytospec.figures.spectra import class_spectra

    bands = describe_bands(spectra.bands, spectra.wavelengths)
    yield page.paragraph(f"{len(spectra):,} spectra of {bands}")
    if len(spectra):
        some = spectra[:: -(-len(spectra) // _MOST_AVERAGED)]
        has_classes = some.has("label") and some.column("label").nunique() <= _MOST_CLASSES
        labels = [*map(str, some.column("label"))] if has_classes else np.zeros(len(some), int)
        plot = rendered(class_spectra(some, labels, named=has_classes), "png", 90)
        yield page.picture(plot, "The mean spectrum and its standard deviation")
        if len(some) < len(spectra):
            yield page.paragraph(f"The plot is of {len(some):,} evenly spaced rows.")
    yield from _first_rows(spectra.meta.drop(columns=NOISE_COLUMN, errors="ignore"))


@_parts.register
def _model(model: Model) -> Iterator[str]:
    facts = {
        "Predicts": model.target,
        "From": describe_bands(model.plan.inputs, model.wavelengths),
        "Recipe": model.recipe,
    }
    if model.classes is not None:
        facts["Classes"] = ", ".join(map(str, model.classes))
        facts["Severity"] = model.severity.describe(model.classes)
    yield page.table(pd.DataFrame(facts.items(), columns=["Model", ""]))
    if model.methods:
        yield page.folded("How it was trained", [page.paragraph(model.methods)])


def _legend(entries: list[tuple[str, Array]]) -> str:
    swatches = (
        f'<span style="background:#{bytes(colour).hex()};border:1px solid grey">&emsp;</span> '
        f"{escape(name)}"
        for name, colour in entries
    )
    return f"<p>{' &ensp;'.join(swatches)}</p>"


def _map_picture(found: DiseaseMap) -> Iterator[str]:
    thin = (slice(None, None, _step(found.labels.shape)),) * 2
    if found.classes is None:
        assert found.values is not None
        steps, low, high = colours.value_steps(found.values[thin])
        table = colours.value_colours()
        legend = [(f"{low:.4g} or less", table[0]), (f"{high:.4g} or more", table[-1])]
    else:
        steps, table = found.labels[thin], colours.class_colours(len(found.classes), found.severity)
        legend = list(zip(map(str, found.classes), table, strict=True))
    image = colours.paint_labels(steps, table, steps > 0)
    if (flagged := found.flags[thin] != 0).any():
        image[flagged] = colours.FLAGGED
        legend.append(("flagged", np.array(colours.FLAGGED, np.uint8)))
    yield _picture(image, "The map")
    yield _legend(legend)


@_parts.register
def _map(found: DiseaseMap) -> Iterator[str]:
    lines, samples = found.labels.shape
    yield page.paragraph(f"Map of {lines:,} x {samples:,} pixels")
    if not found.labels.size:  # As a stream may give.
        return
    yield from _map_picture(found)
    if found.labels.size > _MOST_MEASURED_PIXELS:
        yield page.paragraph("Ask for .leaves to measure the leaves of a map this large.")
    else:
        yield from _first_rows(found.leaves.filter(_LEAF_COLUMNS).dropna(axis=1, how="all"))


@_parts.register
def _evaluation(result: Evaluation) -> Iterator[str]:
    from phytospec.figures.canvas import rendered
    from phytospec.figures.scores import confusion_matrix, predicted_against_true

    yield page.paragraph(
        f"Held-out scores of {result.recipe} for {result.target}, on "
        f"{len(result.predictions):,} {result.noun}, with groups by {result.grouping}"
    )
    ranges = {name: f"{low:.3f} to {high:.3f}" for name, (low, high) in result.intervals.items()}
    rows = [(name, value, ranges.get(name, "")) for name, value in result.metrics.items()]
    yield page.table(pd.DataFrame(rows, columns=["score", "value", "95% interval"]))
    draw = predicted_against_true if result.classes is None else confusion_matrix
    yield page.picture(rendered(draw(result), "png", 90), "Predictions against the truth")
    yield from map(page.notice, result.cautions)
