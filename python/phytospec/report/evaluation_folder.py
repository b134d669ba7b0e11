"""An evaluation as a folder: `metrics.json`, `predictions.csv`, figures and `report.html`."""

import json

import pandas as pd

from phytospec import figures
from phytospec.evaluation.evaluate import Evaluation
from phytospec.evaluation.lesion_scores import METRICS as LESION_METRICS
from phytospec.figures.scores import TITLES
from phytospec.io.atomic import replacing
from phytospec.io.csv_writing import write_csv
from phytospec.report import page
from phytospec.report.folder import Folder
from phytospec.report.lesion_section import write_lesion_section
from phytospec.report.provenance import closing

_TABLES = "tables/scores.csv", "tables/classes.csv", "tables/cubes.csv", "tables/detection.csv"
FILES = "metrics.json", "predictions.csv", "report.html", *_TABLES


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
    folder.say(f"In brackets are 95% intervals, from the spread between the {groups} groups.")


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


def _score_table(folder: Folder, name: str, kind: str, results: dict[str, Evaluation]) -> None:
    rows = [{kind: label, **result.scores} for label, result in results.items()]
    scores = pd.DataFrame(rows).drop(columns=["p_value", *LESION_METRICS], errors="ignore")
    folder.table(name, scores, ".3f", with_intervals(scores))


def describe_permutations(result: Evaluation) -> str:
    assert result.permuted is not None
    return (
        f"With the target shuffled {len(result.permuted)} times, {TITLES[result.main_metric]} "
        f"was {result.permuted.mean():.3f} on average, and at most {result.permuted.max():.3f}: "
        f"p = {result.metrics['p_value']:.3g}."
    )


def _write_detection(folder: Folder, table: pd.DataFrame) -> None:
    folder.heading("Before symptoms")
    folder.say(
        "Of the tissue that was labelled a lesion so many days later, this share was called "
        "diseased, as a mean over unseen plants. False alarms are the share of the tissue of "
        "leaves that never had a lesion. The earlier labels are model-labelled, by registration."
    )
    folder.figure("detection", figures.early_detection(table), "Means and standard errors.")
    folder.table("detection", table, ".3g", table.rename(columns=page.with_unit))


def write_evaluation(folder: Folder, result: Evaluation) -> None:
    with replacing(folder.file("metrics.json")) as temporary:
        temporary.write_text(json.dumps(result.metrics, indent=1) + "\n", encoding="utf-8")
    write_csv(folder.file("predictions.csv"), result.predictions)
    folder.say(
        f"The recipe {result.recipe} predicts {result.target} for {len(result.predictions)} "
        f"{result.noun}, in {result.predictions['fold'].max()} folds with seed {result.seed}."
    )
    folder.parts += map(page.notice, result.cautions)
    describe_folds(folder, result.grouping, result.groups)
    if result.lesions is not None:
        write_lesion_section(folder, result.lesions)
    if result.detection is not None:
        _write_detection(folder, result.detection)
    folder.heading("Held-out scores")
    compared = {result.recipe: result}
    if result.baseline is not None and result.recipe != result.baseline.recipe:
        compared["PLS baseline"] = result.baseline
    _score_table(folder, "scores", "recipe", compared)
    if result.per_class is not None:
        folder.say("Precision, recall, F1 and AUC are means over the classes.")
    if result.permuted is not None:
        folder.say(describe_permutations(result))
    if result.per_class is not None:
        folder.heading("Each class")
        each = result.per_class.astype({"class": str}).rename(columns={"spectra": result.noun})
        folder.table("classes", each, ".3f", with_intervals(each))
    if result.held_out:
        folder.heading("Held-out days or sites")
        folder.say(
            "Each row is scored by models that saw neither its value nor its groups. Where that "
            "leaves out a whole class, answers are read as healthy or infected."
        )
        _score_table(folder, "held-out", "held out", result.held_out)
    folder.heading("Figures")
    if result.classes is not None:
        folder.figure("roc", figures.roc_curves(result), "Each class against the rest.")
        bins = result.reliability
        gap = (bins["probability"] - bins["right"]).abs() @ bins["count"] / bins["count"].sum()
        caption = f"Calibration. Probabilities are {gap:.3f} from the diagonal, on average."
        folder.figure("reliability", figures.reliability(result), caption)
    add_figures(folder, "", {result.recipe: result})
    folder.parts += closing(result.methods, result.seed, result.files)
    folder.finish("Evaluation")
