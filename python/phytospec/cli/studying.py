"""The commands that compare methods and look into them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.cli.options import Argument
from phytospec.options.data import DataOptions
from phytospec.options.maps import FigureOptions
from phytospec.options.training import BandOptions, CompareOptions, ExploreOptions


def compare(
    data: flags.Data, out: flags.OutFolder, options: CompareOptions, saving: FigureOptions
) -> None:
    """Cross-validate a grid of pipelines on the same folds. Run it again to resume."""
    from phytospec.evaluation.comparison import compare_on
    from phytospec.evaluation.grids.grid import load_grid
    from phytospec.report.comparison_folder import FILES, write_comparison
    from phytospec.report.folder import results_folder
    from phytospec.training.samples import load_samples

    loaded = load_grid(options.grid, options.recipe)
    samples = load_samples(data, loaded.recipe, options)
    inputs = [*samples.spectra.files, *loaded.recipe.files]
    with results_folder(out, "compare", inputs, saving.figures) as folder:
        folder.reserve([*FILES, *(f"tables/{table.name}.csv" for table in loaded.tables)])
        result = compare_on(samples, loaded, replace(options, checkpoint=out / "progress"))
        write_comparison(folder, result)
    for table in result.tables.values():
        if table.scores is not None:
            main = table.scores.filter(
                [*table.axes, "class", "all_folds", "balanced_accuracy", "rmse"]
            )
            print(f"\n{table.title}\n{main.to_string(index=False, float_format='{:.4g}'.format)}")
    print(f"\nWrote {out / 'report.html'}.")
    if result.failures:
        raise ValueError(f"{len(result.failures)} of the grid's rows failed. The report says why.")


def explore(
    data: flags.Data, out: flags.OutFolder, options: ExploreOptions, saving: FigureOptions
) -> None:
    """Take a first look at data without labels, and check the captures."""
    from phytospec.report.exploration_folder import write_exploration
    from phytospec.report.folder import results_folder

    found = ps.explore(data, **vars(options))
    with results_folder(out, "explore", found.files, saving.figures) as folder:
        write_exploration(folder, found, options.mask)
        folder.retire_stale()
    print(*found.findings, f"Wrote {out / 'report.html'}.", sep="\n")


def bands(
    data: flags.Data, out: flags.OutFolder, options: BandOptions, saving: FigureOptions
) -> None:
    """Choose the few filters that a cheap camera needs, and score each number of them."""
    from phytospec.report.exploration_folder import write_band_choice
    from phytospec.report.folder import results_folder

    with results_folder(out, "bands", data, saving.figures) as folder:
        folder.reserve(["report.html"])
        choice = ps.choose_bands(data, **vars(options))
        write_band_choice(folder, choice)
        folder.retire_stale()
    shown = choice.table[["count", choice.main_metric, "wavelengths"]]
    print(shown.to_string(index=False, float_format="{:.3g}".format))
    print(f"Wrote {out / 'report.html'}.")


def explain(
    model: flags.ModelFile,
    data: flags.Data,
    out: flags.OutFolder,
    options: DataOptions,
    saving: FigureOptions,
) -> None:
    """Show which bands, and which places in an image, a model's answers rest on."""
    from phytospec.figures import training_curves
    from phytospec.report.explanation_folder import add_explanations
    from phytospec.report.folder import results_folder

    loaded = ps.load_model(model)
    dataset = loaded.read(data, options)
    loaded.input_adapter.require_exact(dataset.spectra)
    with results_folder(out, "explain", [model, *dataset.spectra.files], saving.figures) as folder:
        folder.reserve(["report.html"])
        folder.say(f"The model predicts {loaded.target}, by the recipe {loaded.recipe}.")
        add_explanations(folder, loaded, dataset)
        if loaded.curves:
            folder.figure("training", training_curves(loaded), "How the network's training went.")
        folder.finish("Explanation")
        folder.retire_stale()
    print(f"Wrote {out / 'report.html'}.")


def _show(path: Path) -> None:
    print(path.read_text(encoding="utf-8"), end="")


def recipe(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A built-in recipe. Without a name, they are listed."),
    ] = None,
) -> None:
    """Print a built-in recipe, to save, edit and give to --recipe."""
    from phytospec.training.recipes.files import built_in_recipes, recipe_path

    if name is None:
        print(*built_in_recipes(), sep="\n")
    else:
        _show(recipe_path(name))


def grid(
    name: Annotated[
        str | None,
        Argument(
            metavar="[NAME]",
            help="A built-in grid. Without a name, they are listed. The name 'choices' "
            "prints the steps that a grid can use.",
        ),
    ] = None,
) -> None:
    """Print a built-in grid, to save, edit and give to --grid."""
    from phytospec.evaluation.grids.files import CHOICES, built_in_grids, grid_path

    if name is None:
        for known, (_, table) in built_in_grids().items():
            print(f"  {known}" if table else known)
    else:
        _show(CHOICES if name == "choices" else grid_path(name)[0])
