"""What a file holds, and every assumption that is made in reading it."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from phytospec import _core
from phytospec.aliases import Array, Floats, PathLike
from phytospec.data.band_images import are_fractions
from phytospec.data.bands import MOST_REFLECTANCE, describe_bands
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube, given_wavelengths, scene_settings
from phytospec.data.labels import LEGEND, read_class_names
from phytospec.data.layout_files import read_layout
from phytospec.data.spectra_files import read_sources
from phytospec.data.spectra_sources import is_library_file
from phytospec.data.study import read_study
from phytospec.datasets.inputs import as_study, spectra_source
from phytospec.engine.plan import read_pixels
from phytospec.io.cells import are_whole
from phytospec.io.cubes.band_sets import band_files
from phytospec.io.cubes.capture_folder import Scene, scene_of, scenes_in
from phytospec.io.cubes.formats.envi import read_library
from phytospec.io.cubes.opening import read_cube
from phytospec.io.cubes.raw import RawFile
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.cubes.variables import ARRAY_SUFFIXES, list_variables, read_whole
from phytospec.io.guards import in_words
from phytospec.io.images import read_grey
from phytospec.io.label_files import OUTLINES, read_outlines
from phytospec.io.outlines.shapes import Canvas
from phytospec.io.spectrometers.opening import is_spectrometer_file, read_spectrometer_file
from phytospec.io.table import TABLE_SUFFIXES, Table
from phytospec.model.model import load_model
from phytospec.options.cubes import CubeOptions, WavelengthOptions
from phytospec.options.declaring import takes
from phytospec.options.tables import SpectraOptions

Facts = Iterator[tuple[str, Any]]
_MOST_LISTED = 12
_SAMPLED_VALUES = 4_000_000


def _listed(items: Iterable[Any]) -> str:
    texts = list(map(str, items))
    if len(texts) > _MOST_LISTED:
        texts[_MOST_LISTED:] = [f"and {len(texts) - _MOST_LISTED} more"]
    return ", ".join(texts) or "none"


def _numbers(values: float | Floats) -> str:
    return _listed(f"{value:g}" for value in np.ravel(values))


def _bands(count: int, wavelengths: Floats | None) -> Facts:
    unknown = ", of unknown wavelengths" if wavelengths is None else ""
    yield "bands", describe_bands(count, wavelengths) + unknown
    if wavelengths is not None and len(back := np.flatnonzero(np.diff(wavelengths) <= 0)):
        yield "note", f"The wavelengths do not rise after band {_listed(back + 1)}."


def _values(values: Floats, quantity: str | None = None) -> Facts:
    known = values[np.isfinite(values)]
    if not known.size:
        yield "values", "none: all are missing"
        return
    missing = f"; {1 - known.size / values.size:.2%} missing" if known.size < values.size else ""
    yield "values", f"{known.min():.6g} to {known.max():.6g}{missing}"
    low, high = np.quantile(known, [0.05, 0.95])
    if not (known % 1).any() and high > 1:
        guess = "counts, or reflectance in whole numbers"
    elif low < -0.2 * abs(high):
        guess = "neither counts nor reflectance"
    else:
        guess = (
            "reflectance as a fraction, or absorbance"
            if high <= MOST_REFLECTANCE
            else "percentages or radiance"
        )
        guess = guess if high <= 120 else "counts or radiance"
    yield "holds", quantity or f"{guess}, to judge by the values"


def _storage(stored: StoredCube) -> Facts:
    data = stored.data
    yield "format", stored.kind
    if isinstance(data, RawFile):
        order = "big-endian" if data.dtype.str[0] == ">" else "little-endian"
        yield (
            "storage",
            f"{data.dtype.name}, {order}, {data.interleave.upper()}, "
            f"from byte {data.offset} of {data.path.name}",
        )
    else:
        size = in_words(int(np.prod(data.shape)) * data.dtype.itemsize)
        yield "storage", f"{data.stored_type.name}, {size} when unpacked"
    scale = f"stored values are divided by {_numbers(stored.scale)}"
    if np.any(stored.offset):
        scale += f", plus {_numbers(stored.offset)}"
    yield "scale", scale if stored.is_scaled else "none stated"
    yield "no data", "none stated" if stored.no_data is None else f"{stored.no_data:g}"
    yield "bad bands", _listed(band + 1 for band in stored.bad_bands)
    yield from (("assumed", note) for note in stored.notes)


def _sample(cube: Cube) -> Floats:
    lines, samples, bands = cube.shape
    count = max(1, min(lines, _SAMPLED_VALUES // (samples * bands)))
    chosen = np.linspace(0, lines - 1, count).round().astype(int).tolist()
    step = 1 + samples * bands // _SAMPLED_VALUES
    return np.vstack(
        [read_pixels(cube.pixels.take_lines(slice(at, at + 1)))[:, ::step] for at in chosen]
    )


def _cube(scene: Scene, options: WavelengthOptions) -> Facts:
    stored = read_cube(scene.path, None, given_wavelengths(options.wavelengths))
    cube = Cube(stored)
    yield "cube", "{} lines x {} samples x {} bands".format(*cube.shape)
    yield from _bands(cube.shape[2], cube.wavelengths)
    yield from _storage(stored)
    if (
        stored.wavelengths is not None
        and cube.wavelengths is not None
        and stored.wavelengths[0] != cube.wavelengths[0]
    ):
        yield "assumed", "The wavelengths descend, so the bands are reversed."
    if cube.geography:
        yield "map", cube.geography.describe()
        if size := cube.geography.pixel_mm:
            yield "pixel", f"{size:.4g} mm"
    sample = _sample(cube)
    if len(sample) < cube.shape[0]:
        yield "sampled", f"{len(sample)} lines, for what follows"
    is_reflectance = np.any(stored.scale != 1) and are_fractions(cube, sample)
    yield from _values(sample, "reflectance, by its scale" if is_reflectance else None)
    if _core.is_ceiling(top := float(np.nan_to_num(sample).max())):
        yield "saturated", f"{(sample == top).any(axis=2).mean():.2%} of pixels reach {top:g}"
    flat = np.flatnonzero(~(np.fmax.reduce(sample, (0, 1)) > np.fmin.reduce(sample, (0, 1))))
    if len(flat) and sample[..., 0].size > 1:
        yield "flat bands", _listed(flat + 1)
    if cube.band_names:
        yield "band names", _listed(cube.band_names)
    if cube.exposure is not None:
        yield "exposure", _numbers(np.unique(cube.exposure))
    references = scene_settings(scene, cube)
    yield from ((name.replace("_", " "), path.name) for name, path in references.items())
    if "white" in references:
        calibrated = Capture(scene.path, "", scene=scene).with_defaults(options).open()
        if (exposure := read_cube(references["white"]).exposure) is not None:
            yield "white exposure", _numbers(np.unique(exposure))
        yield "calibrated", dict(_values(_sample(calibrated)))["values"]


def _spectra(source: Path | Table, options: WavelengthOptions) -> Facts:
    spectra = read_sources([source], SpectraOptions.taken_from(options))
    first, quantity, joins = spectra.files[0], None, None
    if is_spectrometer_file(first):
        reading = read_spectrometer_file(first)[0]
        quantity, joins = reading.quantity, _listed(f"{join:g} nm" for join in reading.joins)
        yield "format", reading.kind
    yield "spectra", len(spectra)
    yield from _bands(spectra.bands, spectra.wavelengths)
    yield from _values(spectra.values, quantity)
    yield "columns", _listed(spectra.meta.columns)
    if joins:
        yield "detector joins", joins
    if is_library_file(first):
        yield from _storage(read_library(first)[1])
    else:
        yield from (("assumed", note) for note in spectra.notes)


def _study(path: Path) -> Facts:
    study = read_study(path)
    yield "study", f"{len(study)} cubes"
    given = Counter(name for capture in study for name in capture.settings)
    yield "given", _listed(f"{name} for {count}" for name, count in given.items())
    if drawn := sum(bool(each.drawn and each.drawn.labels.is_file()) for each in study):
        yield "drawn labels", f"for {drawn}, which come before the sheet's"
    yield "columns", _listed(study.meta.columns[1:])
    yield (
        "missing files",
        _listed(dict.fromkeys(p for p in study.paths if not (p.exists() or band_files(p)))),
    )


def _model(path: Path) -> Facts:
    model = load_model(path)
    yield "model", f"the recipe {model.recipe}, to {model.task} {model.target}"
    yield from _bands(model.plan.inputs, model.wavelengths)
    yield "trained on", f"values of about {model.intensity.low:.3g} to {model.intensity.high:.3g}"
    if model.classes is not None:
        yield "classes", _listed(model.classes)
        yield "severity", model.severity.describe(model.classes)
    yield "methods", model.methods or "not recorded"


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(40)[30:] == b"model.json"  # The first member of its zip.


def _one_image(path: Path) -> Array | None:
    """Labels, a mask or one band. A file of arrays must hold nothing but its whole numbers."""
    if path.suffix.lower() in (".png", ".bmp", ".pgm", ".gif"):
        return read_grey(path)
    if path.suffix.lower() in ARRAY_SUFFIXES and path.is_file():
        variables = list_variables(path)[1]
        if len(variables) == 1 and len(variables[0].shape) == 2:
            image = read_whole(path, variables[0])
            return image if image.dtype.kind in "biuf" and are_whole(1.0 * image) else None
    return None


def _spectra_or_layout(path: Path, source: Path | Table, options: WavelengthOptions) -> Facts:
    try:
        yield from _spectra(source, options)
    except ValueError as error:
        try:
            layout = read_layout(path)
        except (ValueError, OSError):
            raise error from None
        yield "format", "a layout"
        yield "places", _listed(layout.positions)
        yield "columns", _listed(layout.table.columns)


def _facts(path: Path, options: WavelengthOptions) -> Facts:
    suffix = path.suffix.lower()
    if path.is_file() and _is_model(path):
        yield from _model(path)
    elif suffix in OUTLINES and not path.is_dir():
        kind, shapes = read_outlines(path, Canvas())
        yield "format", kind
        yield (
            "shapes",
            _listed(f"{n} of {name}" for name, n in Counter(s.name for s in shapes).items()),
        )
    elif path.name == LEGEND:
        yield (
            "classes",
            _listed(f"{value} {name}" for value, name in read_class_names(path).items()),
        )
    elif (image := _one_image(path)) is not None:
        yield "image", "{} lines x {} samples".format(*image.shape)
        yield "values", _listed(np.unique(image))
    elif (source := spectra_source(path)) is not None:
        yield from _spectra_or_layout(path, source, options)
    elif suffix in TABLE_SUFFIXES and not path.is_dir():
        yield from _study(path)
    elif not path.is_dir():
        yield from _cube(scene_of(path), options)
    elif len(scenes := scenes_in(path)) == 1:
        yield from _cube(scenes[0], options)
    else:
        yield (
            "cubes",
            _listed(Path(capture.name).name for capture in as_study([path], CubeOptions())),
        )


def lines_about(path: Path, options: WavelengthOptions) -> Iterator[str]:
    """What is known comes out before any error."""
    yield str(path)
    facts = _facts(path, options)
    while True:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            fact = next(facts, None)
        for name, value in [*(("warning", each.message) for each in caught), *filter(None, [fact])]:
            yield f"  {name + ':':<16}{''.join(c if c.isprintable() else ' ' for c in str(value))}"
        if fact is None:
            return


@takes(WavelengthOptions)
def info(path: PathLike, options: WavelengthOptions) -> str:
    """Describe what a file holds, and every assumption made in reading it.

    Parameters
    ----------
    path : path
        A cube, spectra, a study sheet, labels, a model or a folder.

    Returns
    -------
    str
        One fact on each line, as ``phytospec info`` prints them.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
    >>> cube.save("leaf.hdr")
    >>> "670-800 nm" in ps.info("leaf.hdr")
    True
    """
    return "\n".join(lines_about(Path(path), options))
