"""One cube's work: map it, measure it and write its files. A job holds paths, and no arrays."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from phytospec import __version__
from phytospec.aliases import Array
from phytospec.batch.records import FOLDER, CubeResult, digest, read_record, stamps, write_record
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube, open_cube
from phytospec.data.labels import image_for, read_labels
from phytospec.diagnostics import collect_warnings, in_words
from phytospec.io.atomic import file_digest, replacing
from phytospec.io.cubes.writing import files_of
from phytospec.io.images import png_bytes
from phytospec.measure.disease_map import DiseaseMap, map_files
from phytospec.measure.severity import Severity
from phytospec.model.model import Model, load_model
from phytospec.report.map_picture import draw_map
from phytospec.threads import using_threads

_MANY_PIXELS, _turns = 8_000_000, threading.Lock()


@dataclass(frozen=True)
class Settings:
    """All that decides a cube's results, besides its own files."""

    model_digest: str
    severity: Severity
    has_classes: bool
    mask: str | Path
    smooth: float
    split: bool
    indices: tuple[str, ...] | None
    format: str
    backend: str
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

    @property
    def picture(self) -> Path:
        return Path(f"{self.stem}.png")

    @property
    def record(self) -> Path:
        return self.stem.parent / FOLDER / self.stem.name

    @property
    def outputs(self) -> list[Path]:
        images = map_files(self.stem, self.settings.has_classes, self.settings.format)
        return [*(path for image in images for path in files_of(image)), self.picture]


@lru_cache(maxsize=1)
def _model(path: Path, settings: Settings) -> Model:
    if settings.version != __version__:
        raise ValueError(f"A worker has phytospec {__version__}, and not {settings.version}.")
    model = load_model(path)
    if file_digest(path) != settings.model_digest:
        raise ValueError(f"{path} has changed since the batch began.")
    return replace(model, severity=settings.severity)


@lru_cache(maxsize=8)
def _averaged(path: Path, _: Any) -> Cube:
    return open_cube(path).averaged()


def _reference(path: Path) -> Cube:
    """A worker outlives a batch, so its cache goes by the files' stamps."""
    return _averaged(path, stamps(open_cube(path).files))


def _key(job: Job, cube: Cube) -> str:
    settings = job.capture.settings
    masks = [path for path in (job.leaf_image, job.settings.mask) if isinstance(path, Path)]
    files = [file for path in masks for file in image_for("mask", path, cube).files]
    files += read_labels(settings["labels"], cube).files if "labels" in settings else []
    wavelengths = None if cube.wavelengths is None else cube.wavelengths.tolist()
    named = {k: v.resolve() if isinstance(v, Path) else v for k, v in sorted(settings.items())}
    return digest(job.settings, named, stamps([*cube.files, *files]), wavelengths)


def _labels_as_map(capture: Capture, cube: Cube, found: DiseaseMap) -> Array | None:
    if "labels" not in capture.settings or found.classes is None:
        return None
    labels = read_labels(capture.settings["labels"], cube)
    known = {str(name).casefold(): number for number, name in enumerate(found.classes, 1)}
    values, which = np.unique(labels.image, return_inverse=True)
    names = [str(name).casefold() for name in labels.named(values)]
    return (np.array([known.get(name, 0) for name in names]) * (values > 0))[which]


def _columns(table: pd.DataFrame) -> dict[str, Array]:
    return {str(name): column.to_numpy() for name, column in table.items()}


def _map(job: Job, cube: Cube) -> tuple[DiseaseMap, dict[str, dict[str, Array]], bytes]:
    settings = job.settings
    found = _model(job.model, settings).map(
        cube,
        settings.mask,
        smooth=settings.smooth,
        split=settings.split,
        leaf_image=job.leaf_image,
        backend=settings.backend,
        pixel_mm=job.capture.pixel_mm,
    )
    if found.mask is not None and not found.mask.any():
        return found, {}, b""
    spectra = found.leaf_spectra(cube, settings.indices)
    bands = {} if spectra.wavelengths is None else {"wavelengths": spectra.wavelengths}
    tables = {
        "leaves": _columns(found.leaves) | _columns(spectra.meta),
        "lesions": _columns(found.lesions),
        "spectra": {"values": spectra.values, **bands},
    }
    return found, tables, png_bytes(draw_map(cube, found, _labels_as_map(job.capture, cube, found)))


@contextmanager
def _turn() -> Iterator[None]:
    """Memory goes by the pixels, so vast cubes are mapped one at a time, with all the threads."""
    with _turns, using_threads(None):
        yield


def run_job(job: Job) -> CubeResult:
    """A fault of the cube is part of the result. One in writing is raised, and ends the batch."""

    def shortened(message: str) -> str:
        return message.replace(job.start + os.sep, "")

    def failed(error: Exception) -> CubeResult:
        return CubeResult({}, list(map(shortened, notes)), shortened(in_words(error)))

    with collect_warnings() as notes:
        try:
            cube = job.capture.open(_reference)
            key = _key(job, cube)
        except Exception as error:
            return failed(error)
        if finished := read_record(job.record, key):
            return finished
        with _turn() if cube.shape[0] * cube.shape[1] > _MANY_PIXELS else nullcontext():
            try:
                found, tables, picture = _map(job, cube)
            except Exception as error:
                return failed(error)
            job.record.unlink(missing_ok=True)  # The files are about to be a mixture.
            if tables:
                found.save(job.stem, job.settings.format)
                with replacing(job.picture) as temporary:
                    temporary.write_bytes(picture)
        result = CubeResult(tables, list(map(shortened, notes)))
        write_record(job.record, key, result, job.outputs if tables else [])
        return result
