"""From a study's rows to jobs that any worker can run."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phytospec.batch.job import Job, Settings
from phytospec.batch.names import output_names
from phytospec.data.capture import Capture
from phytospec.data.cube import given_wavelengths
from phytospec.data.layout import POSITION
from phytospec.data.study import Study
from phytospec.io.cubes.capture_folder import Scene
from phytospec.io.text import listed
from phytospec.kernels.indices import check_indices, index_names
from phytospec.options.maps import JobOptions
from phytospec.segment.regions import MaskChoice, is_auto, is_unmasked


def _file(option: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"A batch takes its {option} from a file. For arrays, use model.map.")
    return Path(value).absolute()


def _mask(mask: MaskChoice) -> MaskChoice:
    if is_auto(mask) or is_unmasked(mask):
        return "auto" if is_auto(mask) else "none"
    return mask if callable(mask) else _file("mask", mask).resolve()


def job_options(options: JobOptions) -> JobOptions:
    """Each in one spelling, so that the same settings give the same digest."""
    indices = None if options.indices is None else index_names(listed(options.indices))
    check_indices(indices or ())
    own = JobOptions.taken_from(options)
    return replace(own, mask=_mask(own.mask), smooth=float(own.smooth), indices=indices)


def _on_disk(capture: Capture, show_labels: bool) -> Capture:
    """Without what only the report needs, and with paths that hold in any working folder."""
    settings = dict((capture if show_labels else capture.without_labels()).settings)
    for name in settings.keys() & {"white", "dark", "labels"}:
        settings[name] = _file(name, settings[name])
    if capture.layout:
        settings["layout"] = replace(capture.layout, table=capture.layout.table[[POSITION]])
    if "wavelengths" in settings:
        settings["wavelengths"] = np.ravel(given_wavelengths(settings["wavelengths"])).tolist()  # type: ignore[arg-type]
    reflectance = settings.get("panel_reflectance", 1)
    if not isinstance(reflectance, int | float) and not str(reflectance).strip(" %")[-1:].isdigit():
        settings["panel_reflectance"] = _file("panel_reflectance", reflectance)
    scene = capture.scene and Scene(*(path and path.absolute() for path in capture.scene))  # type: ignore[arg-type]
    return Capture(_file("cubes", capture.cube), capture.name, settings, {}, scene)


def plan_jobs(
    study: Study, out: Path, model: Path, settings: Settings, show_labels: bool
) -> list[Job]:
    jobs, batch = [], (model.absolute(), settings, str(Path.cwd()), time.time())
    for capture, name in output_names(study).items():
        leaves = capture.drawn.leaves.absolute() if capture.drawn else None
        is_corrected = leaves and leaves.is_file()
        where = out.absolute() / name, *batch
        jobs.append(Job(_on_disk(capture, show_labels), leaves if is_corrected else None, *where))
    return jobs
