"""A batch from its arguments to its report."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pandas as pd

from phytospec.aliases import PathLike
from phytospec.batch.cluster import run_on_cluster
from phytospec.batch.job import Job, Settings, run_job
from phytospec.batch.planning import mask_setting, plan_jobs
from phytospec.batch.records import FOLDER, CubeResult
from phytospec.batch.tables import leaf_spectra, stacked, with_study
from phytospec.data.capture import CubeOptions
from phytospec.data.study import Study
from phytospec.datasets.inputs import as_list, as_study
from phytospec.engine.backends import check_backend
from phytospec.io.atomic import file_digest, remove_partial_files
from phytospec.kernels.indices import check_indices, index_names
from phytospec.measure.severity import ClassNames
from phytospec.model.model import Model, load_model
from phytospec.model.smoothing import check_smooth
from phytospec.report.folder import Folder
from phytospec.report.map_report import FILES, Shown, write_map_report
from phytospec.threads import map_on_threads
from phytospec.trial.design import Design, TrialOptions
from phytospec.trial.results import Trial

_MOST_AT_ONCE = 8


class BatchOptions(CubeOptions, TrialOptions, total=False):
    """A study's optional columns, and the names of its own."""


class StudyMap(NamedTuple):
    """What `map_study` found. `tables` holds `leaves`, `lesions` and the trial's tables."""

    tables: dict[str, pd.DataFrame]
    trial: Trial | None  # For the trial's figures. None without a severity.
    counted: str  # What severity counts.
    cubes: int
    mapped: int
    skipped: int  # The cubes that an earlier run had finished.
    failed: list[str]

    def __repr__(self) -> str:
        return f"<StudyMap of {self.mapped} of {self.cubes} cubes, with {list(self.tables)}>"


def map_study(
    model: Model | PathLike,
    cubes: Any,
    out: PathLike,
    *,
    mask: PathLike | None = "auto",
    healthy: ClassNames = None,
    ignore: ClassNames = None,
    smooth: float = 0,
    split: bool = True,
    indices: str | Iterable[str] | None = None,
    show_labels: bool = False,
    format: str = "tiff",
    figures: str | Iterable[str] = (),
    note: str = "",
    backend: str = "auto",
    scheduler: Any = None,
    **options: Unpack[BatchOptions],
) -> StudyMap:
    """Map the files of cubes, folders or studies into `out`, with tables and a report.

    Cubes that an earlier run finished are skipped. One that fails gets a warning, and the others go
    on. `scheduler` is a Dask scheduler's address or file, or a cluster. `options` are a study's
    optional columns, and `plant`, `time`, `by`, `grades`, `first_grade` and the visual scores.
    """
    out, given = Path(out), dict[str, Any](options)
    loaded = model if isinstance(model, Model) else load_model(model)
    loaded.require_pixels()
    check_backend(backend)
    check_smooth(smooth)
    names = None if indices is None else index_names(_listed(indices))
    check_indices(names or ())
    loaded = replace(loaded, severity=loaded.severity.choose(loaded.classes, healthy, ignore))
    study = as_study(
        as_list(cubes), **{name: given.pop(name, None) for name in CubeOptions.__annotations__}
    )
    if not len(study):
        raise ValueError("There are no cubes to map.")
    meta = study.meta
    design = Design.of(meta, **given)
    if design.visual and not loaded.severity.healthy:
        raise ValueError("Visual scores are compared with severity, which needs a healthy class.")
    chosen = mask_setting(mask)
    model_file = out / FOLDER / ".model" if isinstance(model, Model) else Path(model)
    inputs = [*study.paths, *loaded.files, model_file, Path(chosen)]
    folder = Folder(out, inputs, _listed(figures))
    if isinstance(model, Model):
        model.save(model_file)
    settings = Settings(
        file_digest(model_file),
        loaded.severity,
        loaded.classes is not None,
        *(chosen, float(smooth), split, names, format, backend),
    )
    jobs = plan_jobs(study.with_drawn_labels(), out, model_file, settings, show_labels)
    outputs = [*(path for job in jobs for path in job.outputs), *(out / name for name in FILES)]
    folder.reserve(path.relative_to(out.absolute()) for path in map(Path.absolute, outputs))
    results, shown = _run(study, jobs, scheduler)
    tables, trial = _tables(results, meta, design if loaded.severity.healthy else None)
    counted = "" if loaded.classes is None else loaded.severity.describe(loaded.classes)
    write_map_report(folder, loaded, shown, tables, leaf_spectra(results, meta), trial, note)
    folder.remove_stale(listed := out / FOLDER / ".written")
    remove_partial_files(
        [*outputs, *(job.record for job in jobs), *folder.written, listed, model_file]
    )
    return StudyMap(
        tables,
        trial,
        counted,
        len(study),
        sum(bool(each.tables) for each in results),
        sum(each.was_finished for each in results),
        [capture.name for capture, each in zip(study, results, strict=True) if each.error],
    )


def _listed(names: str | Iterable[str]) -> list[str]:
    items = [names] if isinstance(names, str) else names
    return [name.strip() for item in items for name in item.split(",") if name.strip()]


def _run(study: Study, jobs: list[Job], scheduler: Any) -> tuple[list[CubeResult], list[Shown]]:
    results, shown = [], []
    coming = (
        run_on_cluster(jobs, scheduler)
        if scheduler is not None
        else map_on_threads(run_job, jobs, "Mapping cubes", _MOST_AT_ONCE)
    )
    with closing(coming):
        for capture, job, result in zip(study, jobs, coming, strict=True):
            if result.error and len(jobs) == 1:
                raise ValueError(result.error)
            problems = list(result.warnings)
            if result.error:
                problems.append(f"{capture.name} was not mapped. {result.error}")
            if not result.tables and job.picture.exists():
                problems.append(f"The files {job.stem.name}.* are from an earlier run.")
            for problem in problems:
                warnings.warn(problem, stacklevel=3)
            results.append(result)
            leaves = result.tables.get("leaves")
            shown.append(Shown(capture, job.picture, leaves, problems))
    return results, shown


def _tables(
    results: Sequence[CubeResult], meta: pd.DataFrame, design: Design | None
) -> tuple[dict[str, pd.DataFrame], Trial | None]:
    leaves, rows = stacked(results, "leaves")
    if design is None or leaves.empty:
        return {"leaves": with_study(meta, leaves, rows)}, None
    trial = Trial(design, leaves, rows)
    grades = pd.Series(design.scale.grade(leaves["severity_percent"]), dtype="Int64")
    tables = {
        "leaves": with_study(meta, leaves.assign(severity_grade=grades), rows),
        "lesions": with_study(meta, *stacked(results, "lesions")),
    }
    return tables | trial.tables(), trial
