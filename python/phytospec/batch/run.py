"""A batch from its arguments to its report."""

import logging
import warnings
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from phytospec.aliases import CubeSource, PathLike
from phytospec.batch.cluster import run_on_cluster
from phytospec.batch.job import Job, Settings, run_job
from phytospec.batch.planning import job_options, plan_jobs
from phytospec.batch.records import FOLDER, CubeResult
from phytospec.batch.tables import Gathered
from phytospec.batch.tracking import follow_lesions
from phytospec.batch.workers import Workers, workers_for
from phytospec.data.study import Study
from phytospec.datasets.inputs import as_list, as_study
from phytospec.datasets.schedule import Schedule
from phytospec.diagnostics import merged
from phytospec.engine.backends import has_gpu
from phytospec.io.atomic import file_digest, remove_partial_files
from phytospec.io.ownership import EARLIER
from phytospec.model.model import Model, load_model
from phytospec.nn.stage import Network
from phytospec.notices import warn
from phytospec.options.declaring import takes
from phytospec.options.maps import BatchOptions
from phytospec.report.folder import Folder, results_folder
from phytospec.report.map_report import FILES, Shown, write_map_report
from phytospec.segment.regions import mask_files
from phytospec.trial.design import Design
from phytospec.trial.places import Places
from phytospec.trial.results import Trial

# The slowest of what a trial's tests and figures import.
_FOR_A_TRIAL = "phytospec.figures", "scipy.sparse.csgraph", "statsmodels.regression.linear_model"
_log = logging.getLogger("phytospec")


class StudyMap(NamedTuple):
    """The results of a whole trial. It is made by `map_study`.

    Attributes
    ----------
    tables : dict of str to DataFrame
        ``leaves``, ``lesions``, and those tables of the trial that its columns allow.
    trial : Trial or None
        What the trial's figures are drawn from. None if no class counts as healthy.
    counted : str
        A sentence on which classes severity counts.
    cubes, mapped, skipped : int
        How many cubes there are, how many have a map, and how many of those an earlier run had
        finished.
    failed : list of str
        The cubes that could not be mapped.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps")
    >>> result.mapped, result.failed
    (4, [])
    """

    tables: dict[str, pd.DataFrame]
    trial: Trial | None  # For the trial's figures. None without a severity.
    counted: str  # What severity counts.
    cubes: int
    mapped: int
    skipped: int  # The cubes that an earlier run had finished.
    failed: list[str]

    def __repr__(self) -> str:
        return f"<StudyMap of {self.mapped} of {self.cubes} cubes, with {list(self.tables)}>"


@takes(BatchOptions)
def map_study(
    model: Model | PathLike, cubes: CubeSource, out: PathLike, options: BatchOptions
) -> StudyMap:
    """Map every cube of a trial, and write the maps, the tables and a report.

    Cubes that an earlier run finished are skipped. One that fails gets a warning, and the others go
    on. A cube of any size is read, mapped, measured and written one part at a time.

    Parameters
    ----------
    model : Model or path
        A trained model, or its file.
    cubes : Study, path or a list of them
        A path is a cube, a folder of cubes or a study sheet.
    out : path
        The folder to write to. Open ``report.html`` in it afterwards.

    Returns
    -------
    StudyMap
        The tables, and what became of the cubes.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps")
    >>> result.tables["leaves"]["plant"].tolist()
    [1, 2, 3, 4]
    """
    out = Path(out)
    loaded = model if isinstance(model, Model) else load_model(model)
    loaded.kind.require_maps()
    own = job_options(options)
    severity = loaded.severity.choose(loaded.classes, options.healthy, options.ignore)
    loaded, study = replace(loaded, severity=severity), as_study(as_list(cubes), options)
    if not len(study):
        raise ValueError("There are no cubes to map.")
    schedule = Schedule.of(study, options.plant, options.time)
    design = _checked_design(study, schedule, options, loaded)
    model_file = out / FOLDER / ".model" if isinstance(model, Model) else Path(model)
    inputs = [*study.paths, *loaded.files, model_file, *mask_files(own.mask)]
    with (
        results_folder(out, "map", inputs, options.figures) as folder,
        workers_for(len(study) if _suits_processes(loaded, options) else 0) as workers,
    ):
        if isinstance(model, Model):
            model.save(model_file)
        settings = Settings(file_digest(model_file), severity, loaded.classes is not None, own)
        jobs = plan_jobs(study.with_drawn_labels(), out, model_file, settings, options.show_labels)
        outputs = [path for job in jobs for path in job.outputs]
        folder.reserve([*(path.name for path in outputs), *FILES])
        folder.claim([path.name for path in outputs])
        with workers.importing(_FOR_A_TRIAL if design.by else []):
            results, shown = _run(study, jobs, options.scheduler, workers)
        gathered = Gathered(study, schedule, results)
        leaves, trial = _leaves_and_trial(gathered, options, loaded)
        tables, spectra = {"leaves": leaves}, gathered.leaf_spectra()
        if trial is not None and loaded.classes is not None:
            classes = len(loaded.classes)
            tracks = follow_lesions(schedule, jobs, results, gathered.followed, classes, workers)
            tables |= gathered.lesion_tables(trial, *tracks) | trial.tables()
        write_map_report(
            folder, loaded, shown, tables, spectra, trial, options.note, own.least_lesion
        )
        _retire_stale(folder, jobs, results)
        records = [job.record for job in jobs]
        remove_partial_files([*outputs, *records, *folder.written, model_file])
    counted = "" if loaded.classes is None else loaded.severity.describe(loaded.classes)
    return StudyMap(
        tables,
        trial,
        counted,
        len(study),
        sum(bool(each.tables) for each in results),
        sum(each.was_finished for each in results),
        [capture.name for capture, each in zip(study, results, strict=True) if each.error],
    )


def _retire_stale(folder: Folder, jobs: list[Job], results: list[CubeResult]) -> None:
    """The maps of cubes that have left the study, or that failed this time, are no results."""
    mapped = (job for job, result in zip(jobs, results, strict=True) if result.tables)
    if kept := folder.retire_stale(path.name for job in mapped for path in job.outputs):
        _log.info(
            f"{len(kept)} files of maps from an earlier run are moved to {folder.path / EARLIER}."
        )


def _suits_processes(model: Model, options: BatchOptions) -> bool:
    """A function of the user's may not survive being copied, and JAX is too large to load often."""
    if options.scheduler is not None or callable(options.mask):
        return False
    is_on_cpu = options.backend == "native" or (options.backend == "auto" and not has_gpu())
    parts = (part for stage in model.plans.stages for part in stage.lowered())
    return is_on_cpu and not any(isinstance(part, Network) for part in parts)


def _run(
    study: Study, jobs: list[Job], scheduler: Any, workers: Workers
) -> tuple[list[CubeResult], list[Shown]]:
    results, shown = [], []
    coming = (
        run_on_cluster(jobs, scheduler)
        if scheduler is not None
        else workers.map(run_job, jobs, "Mapping cubes", partial(run_job, workers=workers.count))
    )
    with closing(coming):
        for capture, job, result in zip(study, jobs, coming, strict=True):
            if result.error and len(jobs) == 1:
                raise ValueError(result.error)
            failure = result.error and f"{capture.name} was not mapped. {result.error}"
            if failure:
                warn(failure)
            results.append(result)
            leaves = result.tables.get("leaves")
            boxes = result.tables.get("picture", {}).get("boxes")
            shown.append(Shown(capture, job.picture, leaves, boxes, failure, result.warnings))
    for text in merged(text for result in results for text in result.warnings):
        warn(text)
    return results, shown


def _checked_design(
    study: Study, schedule: Schedule, options: BatchOptions, model: Model
) -> Design:
    """Wrong names are refused now, and not after hours of work."""
    places = Places.of(schedule, [each.layout for each in study], [None] * len(study), {})
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # They will come again.
        design = Design.of(places.meta, options, places.columns)
    if design.visual and not model.severity.healthy:
        raise ValueError("Visual scores are compared with severity, which needs a healthy class.")
    return design


def _leaves_and_trial(
    gathered: Gathered, options: BatchOptions, model: Model
) -> tuple[pd.DataFrame, Trial | None]:
    leaves, cubes, rows = gathered.table("leaves")
    if not model.severity.healthy or leaves.empty:
        return gathered.joined(leaves, cubes, rows), None
    places = gathered.places
    design = Design.of(places.meta, options, places.columns)
    grades = pd.Series(design.scale.grade(leaves["severity_percent"]), dtype="Int64")
    table = gathered.joined(leaves.assign(severity_grade=grades), cubes, rows)
    return table, Trial(design, leaves, rows, places)
