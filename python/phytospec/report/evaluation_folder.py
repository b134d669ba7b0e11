"""An evaluation as a folder: `metrics.json`, `predictions.csv`, figures and `report.html`."""

import json

import pandas as pd

from phytospec import figures
from phytospec.figures.scores import TITLES
from phytospec.io.atomic import replacing
from phytospec.io.table import write_csv
from phytospec.report import page
from phytospec.report.folder import Folder
from phytospec.workflows.evaluation import Evaluation

FILES = "metrics.json", "predictions.csv", "report.html"


def with_intervals(scores: pd.DataFrame) -> pd.DataFrame:
    """Each score and its columns NAME_low and NAME_high as one cell of text."""
    shown = scores.copy()
    for name in [name for name in scores if f"{name}_low" in scores]:
        form = ".3g" if name == "rmse" else ".3f"
        cells = zip(scores[name], shown.pop(f"{name}_low"), shown.pop(f"{name}_high"), strict=True)
        shown[name] = [
            "" if pd.isna(value) else f"{value:{form}} ({low:{form}}\xa0to\xa0{high:{form}})"
            for value, low, high in cells
        ]
    return shown.rename(columns=lambda name: TITLES.get(name, page.as_title(name)))


def describe_folds(folder: Folder, grouping: str, groups: int) -> None:
    folder.say(
        "Every step is refitted in each fold, and the held-out predictions are pooled. No group "
        f"is split across folds. Groups are by {grouping}. The scores hold for new plants only if "
        "each plant lies within one group."
    )
    caution = " So few groups make them rough, and probably too narrow." if groups < 10 else ""
    folder.say(f"In brackets are 95% intervals, from a bootstrap of the {groups} groups.{caution}")


def add_figures(folder: Folder, name: str, results: dict[str, Evaluation]) -> None:
    """The errors and the training curves of some named results of one task."""
    are_classes = next(iter(results.values())).classes is not None
    draw = figures.confusion_matrix if are_classes else figures.predicted_against_true
    kind = "confusion" if are_classes else "predictions"
    for label, result in results.items():
        axes = draw(result)
        axes.set_title(label, parse_math=False)
        folder.figure(f"{name} {label} {kind}", axes, "Held-out predictions.")
    for label, result in results.items():
        if result.curves:
            caption = f"Training of {label}, with a line for each fold."
            folder.figure(f"{name} {label} training", figures.training_curves(result), caption)


def write_evaluation(folder: Folder, result: Evaluation) -> None:
    with replacing(folder.file("metrics.json")) as temporary:
        temporary.write_text(json.dumps(result.metrics, indent=1) + "\n", encoding="utf-8")
    write_csv(folder.file("predictions.csv"), result.predictions)
    folder.say(
        f"The recipe {result.recipe} predicts {result.target} for {len(result.predictions)} "
        f"{result.noun}, in {result.predictions['fold'].max()} folds with seed {result.seed}."
    )
    describe_folds(folder, result.grouping, result.groups)
    folder.heading("Held-out scores")
    folder.parts.append(page.table(with_intervals(pd.DataFrame([result.scores]))))
    if result.per_class is not None:
        folder.say("Precision, recall, F1 and AUC are means over the classes.")
        folder.heading("Each class")
        each = result.per_class.astype({"class": str})
        folder.parts.append(page.table(each.rename(columns=TITLES | {"spectra": result.noun})))
    folder.heading("Figures")
    if result.classes is not None:
        folder.figure("roc", figures.roc_curves(result), "Each class against the rest.")
    add_figures(folder, "", {result.recipe: result})
    folder.finish("Evaluation")
