"""The commands. Each imports only what it needs, so that the program starts quickly."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.cli.options import Argument
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.ownership import MODEL_MARK, PAGE_MARK, refuse_foreign
from phytospec.notices import warn
from phytospec.options.data import ExtractOptions, IntervalOptions, TransferOptions
from phytospec.options.maps import FigureOptions
from phytospec.options.training import EvaluateOptions, TrainOptions


def extract(
    study: Annotated[
        list[Path],
        Argument(metavar="STUDY...", help="Study sheets, cubes or folders of cubes."),
    ],
    out: flags.OutFile,
    options: ExtractOptions,
) -> None:
    """Write the labelled spectra of cubes as a CSV table."""
    spectra = ps.extract(study, **vars(options))
    refuse_to_overwrite([out], spectra.files)
    refuse_foreign(out, rb"\Acube,.*line_px,sample_px,")
    spectra.save(out)
    print(f"Wrote {len(spectra)} spectra of {spectra.bands} bands to {out}.")


def train(data: flags.Data, out: flags.OutFile, options: TrainOptions) -> None:
    """Fit a recipe, and save the model and a report. Run it again to resume a network."""
    from phytospec.report.training_page import training_page_of, write_training_page
    from phytospec.training.recipes import load_recipe
    from phytospec.training.samples import samples_to_fit
    from phytospec.training.train import train_on

    loaded = load_recipe(options.recipe)
    samples = samples_to_fit(data, loaded, options)
    loaded.require_saving(samples.fitted_task)
    report = training_page_of(out)
    refuse_to_overwrite([out, report], [*samples.spectra.files, *loaded.files])
    refuse_foreign(out, MODEL_MARK)
    refuse_foreign(report, PAGE_MARK)
    progress = out.with_name(f"{out.name}.progress")
    model = train_on(samples, loaded, replace(options, checkpoint=progress))
    model.save(out)
    write_training_page(report, model, samples)
    with suppress(OSError):  # It may be absent, or hold another job's work.
        progress.rmdir()
    if model.classes is not None and model.kind.makes_maps:
        print(
            "Labels in maps:", ", ".join(f"{i} = {name}" for i, name in enumerate(model.classes, 1))
        )
        print(model.severity.describe(model.classes))
        if samples.data.detail is not None:  # Only label images can teach a mask.
            print(model.masking.describe())
    print(f"Wrote {out} and {report}.")


def evaluate(
    data: flags.Data, out: flags.OutFolder, options: EvaluateOptions, saving: FigureOptions
) -> None:
    """Cross-validate a recipe, refitting every step in each fold. Run it again to resume."""
    from phytospec.evaluation.evaluate import evaluate_on
    from phytospec.report.evaluation_folder import FILES, write_evaluation
    from phytospec.report.folder import results_folder
    from phytospec.training.recipes import load_recipe
    from phytospec.training.samples import samples_to_fit

    loaded = load_recipe(options.recipe)
    samples = samples_to_fit(data, loaded, options)
    inputs = [*samples.spectra.files, *loaded.files]
    with results_folder(out, "evaluate", inputs, saving.figures) as folder:
        folder.reserve(FILES)
        progress = out / "progress" if loaded.has_epochs else None
        result = evaluate_on(samples, loaded, replace(options, checkpoint=progress))
        write_evaluation(folder, result)
        folder.retire_stale()
    print(f"Held-out scores, with groups by {result.grouping}:")
    for name, value in result.metrics.items():
        print(f"{name:<20} {value:.4g}")
    name = "rmse" if result.classes is None else result.main_metric
    for label, other in ({"the PLS baseline": result.baseline} | result.held_out).items():
        if other is not None:
            print(f"For {label}, {name} is {other.metrics[name]:.4g}.")
    print(f"Wrote {out / 'report.html'}.")


def predict(
    model: flags.ModelFile, data: flags.Data, out: flags.OutFile, options: IntervalOptions
) -> None:
    """Write a model's answer for each spectrum, series or cube, whichever it learnt from."""
    from phytospec.io.csv_writing import write_csv

    loaded = ps.load_model(model)
    dataset = loaded.read(data, options)
    refuse_to_overwrite([out], [model, *dataset.spectra.files])
    refuse_foreign(out, rb"\A(.*,)?prediction,(.*,)?unfamiliar\n")
    reach = loaded.summary.reach(options.level) if loaded.summary.error_limits else None
    table = loaded.answer(dataset, options.backend).warned().table(loaded.classes, reach)
    write_csv(out, table)
    if missing := table["prediction"].isna().sum():
        warn(f"{missing} rows have missing values, and get no answer.")
    print(f"Wrote {len(table)} predictions to {out}.")


def transfer(
    model: flags.ModelFile,
    new: Annotated[
        list[Path],
        Argument(metavar="NEW...", help="Spectra or cubes from the new instrument."),
    ],
    out: flags.OutFile,
    options: TransferOptions,
) -> None:
    """Move a model to another instrument or season."""
    loaded = ps.load_model(model)
    refuse_to_overwrite([out], [model])
    refuse_foreign(out, MODEL_MARK)
    moved = loaded.transfer(new, **vars(options))
    moved.save(out)
    print(f"{moved.methods.removeprefix(loaded.methods).strip()}\nWrote {out}.")
