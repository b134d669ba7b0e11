"""A comparison as a folder: `results.csv`, a file for each table and figure, and `report.html`."""

import pandas as pd

from phytospec import figures
from phytospec.evaluation.comparison import ComparedTable, Comparison
from phytospec.evaluation.evaluate import Evaluation
from phytospec.io.csv_writing import write_csv
from phytospec.report import page
from phytospec.report.diagnostic_plots import DiagnosticPlots
from phytospec.report.evaluation_folder import add_figures, describe_folds, with_intervals
from phytospec.report.folder import Folder

FILES = "results.csv", "report.html"
_MOST_DRAWN = 6


def _merit(result: Evaluation) -> float:
    return result.metrics.get("balanced_accuracy", -result.metrics.get("rmse", 0))


def _add_table(folder: Folder, name: str, table: ComparedTable) -> None:
    folder.heading(table.title)
    if table.note:
        folder.say(table.note)
    if table.scores is None:
        return
    write_csv(folder.file(f"tables/{name}.csv"), table.scores)
    # The mean recall is the balanced accuracy. Two tasks leave no room for precision and F1.
    hidden = ["recall", "precision", "f1"] if len(table.evaluations) > 1 else ["recall"]
    columns = [f"{score}{end}" for score in hidden for end in ("", "_low", "_high")]
    shown = table.scores.drop(columns=columns, errors="ignore")
    for column in shown.columns.intersection(["bands", "regression_bands"]):
        shown[column] = [f"{count:.4g}" if pd.notna(count) else "" for count in shown[column]]
    folder.parts.append(page.table(with_intervals(shown)))
    if "class" in shown and "all_folds" in shown:
        folder.say("Each cell is the share of a class's held-out samples that were called right.")
        return
    for task, found in table.evaluations.items():
        results = {label: each for label, each in zip(table.labels, found, strict=True) if each}
        if not results:
            continue
        stem = name if len(table.evaluations) == 1 else f"{name} {task}"
        folder.figure(f"{stem} scores", figures.metric_bars(results), "Scores, with 95% intervals.")
        if len(results) > _MOST_DRAWN:
            best = max(results, key=lambda label: _merit(results[label]))
            folder.say(
                f"The best row is {best}. It was picked from {len(results)} by these very scores, "
                "so its own is a little too kind."
            )
            results = {best: results[best]}
        if task == "classify":
            folder.figure(f"{stem} roc", figures.roc_curves(results), "Means over the classes.")
        add_figures(folder, stem, results)


def write_comparison(folder: Folder, comparison: Comparison) -> None:
    """The scores come before the diagnostic plots, which may take a while."""
    samples = comparison.samples
    write_csv(folder.file("results.csv"), comparison.scores)
    folder.say(
        f"Each row predicts {samples.target} from {len(samples.y)} {samples.data.kind.noun}, in "
        f"the same {comparison.folds} folds, with seed {comparison.seed}. A row that names no "
        f"model has that of the recipe {comparison.grid.recipe.name}. Bands are a mean over the "
        "folds. Precision, F1 and AUC are means over the classes."
    )
    describe_folds(folder, samples.groups.description, len(set(samples.groups.scoring.tolist())))
    folder.parts += map(page.notice, [*samples.cautions, *comparison.failures])
    for name, table in comparison.tables.items():
        _add_table(folder, name, table)
    DiagnosticPlots(folder, comparison).add_all()
    folder.finish(f"Comparison: {comparison.grid.name}")
