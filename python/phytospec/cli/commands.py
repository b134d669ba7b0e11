"""The commands. Each imports only what it needs, so that the program starts quickly."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.io.atomic import refuse_to_overwrite


@flags.with_extraction_flags
def extract(
    study: Annotated[list[Path], typer.Argument(help="Study sheets, cubes or folders of cubes.")],
    out: flags.OutFile,
    seed: flags.Seed = 0,
    **options: Any,
) -> None:
    """Write the labelled spectra of cubes as a CSV table."""
    spectra = ps.extract(study, seed=seed, **options)
    spectra.save(out)
    print(f"Wrote {len(spectra)} spectra of {spectra.bands} bands to {out}.")


@flags.with_data_flags
def train(
    data: flags.Data,
    out: flags.OutFile,
    target: flags.Target = "label",
    group: flags.Group = None,
    recipe: flags.Recipe = "auto",
    seed: flags.Seed = 0,
    task: flags.Task = None,
    epochs: flags.Epochs = None,
    patience: flags.Patience = None,
    healthy: flags.Healthy = None,
    ignore: flags.Ignore = None,
    pixel_noise: flags.PixelNoise = True,
    leaf_scores: flags.LeafScores = False,
    **options: Any,
) -> None:
    """Fit a recipe, and save the model and a report. Run it again to resume a network."""
    from phytospec.report.training_page import training_page_of, write_training_page
    from phytospec.training.recipes import load_recipe
    from phytospec.training.samples import load_samples

    loaded = load_recipe(recipe)
    samples = load_samples(
        data, target, group, loaded, seed, task, pixel_noise, leaf_scores, **options
    )
    loaded.require_saving(samples.fitted_task)
    report = training_page_of(out)
    refuse_to_overwrite([out, report], [*samples.spectra.files, *loaded.files])
    progress = out.with_name(f"{out.name}.progress")
    model = ps.train(
        samples,
        recipe=loaded,
        seed=seed,
        epochs=epochs,
        patience=patience,
        checkpoint=progress,
        healthy=healthy,
        ignore=ignore,
    )
    model.save(out)
    write_training_page(report, model, samples)
    with suppress(OSError):  # It may be absent, or hold another job's work.
        progress.rmdir()
    if model.classes is not None and model.makes_maps:
        print(
            "Labels in maps:", ", ".join(f"{i} = {name}" for i, name in enumerate(model.classes, 1))
        )
    print(f"Wrote {out} and {report}.")


@flags.with_data_flags
def evaluate(
    data: flags.Data,
    out: flags.OutFolder,
    target: flags.Target = "label",
    group: flags.Group = None,
    recipe: flags.Recipe = "auto",
    seed: flags.Seed = 0,
    folds: flags.Folds = 5,
    split: flags.Split = "grouped",
    hold_out: Annotated[
        str | None,
        typer.Option(help="A column such as the day or site, or COLUMN=VALUE, to test as unseen."),
    ] = None,
    permutations: Annotated[
        int, typer.Option(help="Repeat it so often with shuffled targets, for a p-value.")
    ] = 0,
    task: flags.Task = None,
    epochs: flags.Epochs = None,
    patience: flags.Patience = None,
    pixel_noise: flags.PixelNoise = True,
    leaf_scores: flags.LeafScores = False,
    figures: flags.Figures = None,
    **options: Any,
) -> None:
    """Cross-validate a recipe, refitting every step in each fold. Run it again to resume."""
    from phytospec.report.evaluation_folder import FILES, write_evaluation
    from phytospec.report.folder import Folder
    from phytospec.training.recipes import load_recipe
    from phytospec.training.samples import load_samples

    loaded = load_recipe(recipe)
    samples = load_samples(
        data, target, group, loaded, seed, task, pixel_noise, leaf_scores, **options
    )
    folder = Folder(out, [*samples.spectra.files, *loaded.files], figures)
    folder.reserve(FILES)
    result = ps.evaluate(
        samples,
        recipe=loaded,
        seed=seed,
        folds=folds,
        split=split,
        hold_out=hold_out,
        permutations=permutations,
        epochs=epochs,
        patience=patience,
        checkpoint=out / "progress" if loaded.has_epochs else None,
    )
    write_evaluation(folder, result)
    print(f"Held-out scores, with groups by {result.grouping}:")
    for name, value in result.metrics.items():
        print(f"{name:<18} {value:.4g}")
    name = "rmse" if result.classes is None else result.main_metric
    for label, other in ({"the PLS baseline": result.baseline} | result.held_out).items():
        if other is not None:
            print(f"For {label}, {name} is {other.metrics[name]:.4g}.")
    print(f"Wrote {out / 'report.html'}.")


@flags.with_data_flags
def predict(
    model: flags.ModelFile,
    data: flags.Data,
    out: flags.OutFile,
    backend: flags.Backend = "auto",
    **options: Any,
) -> None:
    """Write a model's answer for each spectrum, series or cube, whichever it learnt from."""
    from phytospec.io.csv_writing import write_csv

    loaded = ps.load_model(model)
    dataset = loaded.read(data, **options)
    refuse_to_overwrite([out], [model, *dataset.spectra.files])
    table = loaded.answer(dataset, backend).warned().table(loaded.classes)
    write_csv(out, table)
    if missing := table["prediction"].isna().sum():
        warnings.warn(f"{missing} rows have missing values, and get no answer.", stacklevel=1)
    print(f"Wrote {len(table)} predictions to {out}.")
