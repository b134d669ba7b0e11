"""One cube's work: map it, measure it and write its files. A job holds paths, and no arrays."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from phytospec import __version__
from phytospec.aliases import Array
from phytospec.batch.memory import fits_in_worker, room_for
from phytospec.batch.records import FOLDER, CubeResult, digest, read_record, stamps, write_record
from phytospec.batch.workers import DeclinedError
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube, open_file
from phytospec.data.labels import image_for, read_labels
from phytospec.data.layout import NumberImage
from phytospec.diagnostics import collect_warnings, in_words
from phytospec.io.atomic import WriteError, file_digest, replacing, writing
from phytospec.io.cubes.folder_stamps import listed_once
from phytospec.io.cubes.writing import files_of
from phytospec.io.images import picture_bytes
from phytospec.io.text import listed
from phytospec.measure.leaf_spectra import LeafSpectra
from phytospec.measure.leaf_tables import LeafTables
from phytospec.measure.map_files import MapFiles, map_paths
from phytospec.measure.severity import Severity
from phytospec.model.mapping import CubeMapping
from phytospec.model.model import Model, load_model
from phytospec.options.maps import JobOptions, MapOptions
from phytospec.report.map_picture import boxes_in_picture, draw_map
from phytospec.report.overview import Overview


@dataclass(frozen=True)
class Settings:
    """All that decides a cube's results, besides its own files. Its paths are absolute."""

    model_digest: str
    severity: Severity
    has_classes: bool
    options: JobOptions
    version: str = __version__


@dataclass(frozen=True)
class Job:
    """Its paths are absolute. `capture` has labels only if they are to be shown."""

    capture: Capture
    leaf_image: Path | None
    stem: Path
    model: Path
    settings: Settings
    start: str  # The working folder, which messages leave out.
    begun: float  # When the batch began.

    @property
    def picture(self) -> Path:
        return Path(f"{self.stem}.png")

    @property
    def record(self) -> Path:
        return self.stem.parent / FOLDER / self.stem.name

    @property
    def outputs(self) -> list[Path]:
        images = map_paths(self.stem, self.settings.has_classes, self.settings.options.format)
        return [*(path for image in images for path in files_of(image)), self.picture]


@lru_cache(maxsize=1)
def _model(path: Path, digest: str, version: str) -> Model:
    if version != __version__:
        raise ValueError(f"A worker has phytospec {__version__}, and not {version}.")
    model = load_model(path)
    if file_digest(path) != digest:
        raise ValueError(f"{path} has changed since the batch began.")
    return model


@lru_cache(maxsize=8)
def _averaged(path: Path, _: Any) -> Cube:
    return open_file(path).averaged()


@lru_cache(maxsize=8)
def _files_of_reference(path: Path, begun: float) -> tuple[Path, ...]:
    return open_file(path).files


def _reference(path: Path, begun: float) -> Cube:
    """A worker outlives a batch, so its cache goes by the files' stamps."""
    return _averaged(path, stamps(_files_of_reference(path, begun)))


def _key(job: Job, cube: Cube) -> str:
    settings = job.capture.settings
    mask = job.settings.options.mask
    if callable(mask):  # Nothing shows whether a function does what it did before.
        return os.urandom(16).hex()
    masks = [path for path in (job.leaf_image, mask) if isinstance(path, Path)]
    files = [file for path in masks for file in image_for("mask", path, cube).files]
    files += read_labels(settings["labels"], cube).files if "labels" in settings else []
    wavelengths = None if cube.band_centres is None else cube.band_centres.tolist()
    named = {k: v.resolve() if isinstance(v, Path) else v for k, v in sorted(settings.items())}
    if layout := job.capture.layout:
        named["layout"] = layout.digest
        files += [layout.places.path] if isinstance(layout.places, NumberImage) else []
    return digest(job.settings, named, stamps([*cube.files, *files]), wavelengths)


def _labels_as_map(capture: Capture, overview: Overview) -> Array | None:
    classes = overview.info.classes
    if "labels" not in capture.settings or classes is None:
        return None
    labels = read_labels(capture.settings["labels"], overview.cube)
    known = {str(name).casefold(): number for number, name in enumerate(classes, 1)}
    values, which = np.unique(overview.of(labels.image), return_inverse=True)
    names = [str(name).casefold() for name in labels.named(values)]
    return (np.array([known.get(name, 0) for name in names]) * (values > 0))[which]


def _map(job: Job, cube: Cube) -> dict[str, dict[str, Array]]:
    """Write the cube's files, and return its tables. With no leaf and no layout, it has none."""
    settings, options = job.settings, job.settings.options
    model = _model(job.model, settings.model_digest, settings.version)
    mapping = CubeMapping(
        replace(model, severity=settings.severity),
        cube,
        replace(MapOptions.taken_from(options), leaf_image=job.leaf_image),
        job.capture.pixel_mm,
        job.capture.layout,
    )
    info = mapping.info
    if info.regions.is_empty and not info.regions.places:
        return {}
    measured, spectra, overview = LeafTables(info), LeafSpectra(info, cube), Overview(info, cube)
    with MapFiles(info, job.stem, options.format) as files:
        mapping.run([files, measured, spectra, overview])
        tables = measured.tables()
        tables["leaves"] |= spectra.indices(
            None if options.indices is None else listed(options.indices)
        )
        picture = picture_bytes(draw_map(overview, _labels_as_map(job.capture, overview)))
        with writing(job.picture):
            job.record.unlink(missing_ok=True)  # The files are about to be a mixture.
    with writing(job.picture), replacing(job.picture) as temporary:
        temporary.write_bytes(picture)
    boxes = info.regions.extents.boxes[tables["leaves"]["leaf"] - 1]
    tables["picture"] = {
        "shape": np.array(cube.shape[:2]),
        "boxes": boxes_in_picture(overview, boxes),
    }
    tables["spectra"] = {"values": spectra.means()}
    if cube.band_centres is not None:
        tables["spectra"]["wavelengths"] = cube.band_centres
    return tables


def run_job(job: Job, workers: int = 0) -> CubeResult:
    """A fault of the cube is part of the result. One in writing is raised, and ends the batch.

    If this process is one of several `workers`, it declines a cube that is too large for it.
    """

    def shortened(message: str) -> str:
        return message.replace(job.start + os.sep, "")

    with collect_warnings() as notes, listed_once(job.begun):
        try:
            cube = job.capture.open(partial(_reference, begun=job.begun))
            key = _key(job, cube)
            if finished := read_record(job.record, key):
                return finished
            if workers and not fits_in_worker(cube, workers):
                raise DeclinedError
            with room_for(cube):
                tables = _map(job, cube)
        except (WriteError, DeclinedError):
            raise
        except Exception as error:
            return CubeResult({}, list(map(shortened, notes)), shortened(in_words(error)))
    result = CubeResult(tables, list(map(shortened, notes)))
    write_record(job.record, key, result, job.outputs if tables else [])
    return result
