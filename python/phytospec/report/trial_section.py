"""The part of a map report that is about plants and treatments."""

import pandas as pd

from phytospec.data.columns import CONTROL_NAMES
from phytospec.report import page
from phytospec.report.findings import findings, p_text
from phytospec.report.folder import Folder
from phytospec.trial.places import MOST_PLATES
from phytospec.trial.ranking import Ranking
from phytospec.trial.results import Trial

_MOST_RANKINGS, _MOST_ROWS = 20, 500
FIGURES = "heat-maps", "ranking", "progress-curves", "audpc", "severities", "agreement"
_NO_PLATE = "Places are not followed through time, since no column names the plate. Add one."


def _design_notes(trial: Trial) -> list[str]:
    design, visits = trial.design, trial.visits
    notes = list(design.notes)
    if pooled := (visits["cubes"] > 1).sum():
        when = f"on one {design.time}" if design.time else "and no day to tell them apart"
        notes.append(
            f"In {pooled} cases a plant has several cubes {when}, and their leaves are pooled. If "
            "that is wrong, name the columns with --plant and --time."
        )
    if design.plant[-2:] == ["cube", "position"]:
        notes += [_NO_PLATE] * (visits["time"].nunique() > 1)
    if design.plant and (unnamed := (~design.is_named).sum()):
        notes.append(f"{unnamed} cubes name no plant. Each counts as one, and has no curve.")
    if design.time and (undated := visits["time"].isna().sum()):
        notes.append(f"{undated} cubes have no {design.time}, and are on no curve.")
    if trial.curves["is_whole"].any() and (short := (~trial.curves["is_whole"]).sum()):
        notes.append(
            f"{short} plants were not followed over their group's usual span, and are left out of "
            "its mean AUDPC."
        )
    names = design.meta.iloc[visits["row"]][design.by].astype(str)
    controls = visits[
        names.map(lambda name: str(name).casefold() in CONTROL_NAMES).any(axis=1).to_numpy()
    ]
    if sick := (controls["leaves_with_symptoms"] > 0).sum():
        notes.append(
            f"Control plants have symptoms in {sick} of {len(controls)} cases, with up to "
            f"{controls['severity_percent'].max():.1f}%. Look at their maps. If the model is wrong "
            "there, label some of them, or raise the first of --grades."
        )
    return notes


def write_findings(folder: Folder, trial: Trial, tables: dict[str, pd.DataFrame]) -> None:
    folder.parts.append(page.bullets(findings(trial, tables)))
    folder.parts += map(page.notice, _design_notes(trial))


def _figure(folder: Folder, trial: Trial, name: str, caption: str) -> None:
    from phytospec import figures  # A few cubes map in less time than it takes to load.

    folder.figure(name, getattr(figures, name.replace("-", "_"))(trial), caption)


def _ranking_table(ranking: Ranking) -> list[str]:
    means = ranking.means.reset_index(names=ranking.factor, allow_duplicates=True)
    shown = means.drop(columns=["se", "from_control_se"], errors="ignore")
    if "p_control" in shown:
        shown["p_control"] = shown["p_control"].map(p_text, na_action="ignore")
    titles = {
        "units": f"{ranking.unit}s",
        "from_control": f"less {ranking.control}",
        "p_control": "Dunnett",
    }
    parts = [page.table(shown.head(_MOST_ROWS).rename(columns=titles), ".1f")]
    return [
        page.folded(
            f"The means of {ranking.response}{ranking.title and ', '}{ranking.title}", parts
        )
    ]


def write_results(folder: Folder, trial: Trial) -> None:
    design, plates = trial.design, trial.places.plates if trial.places else []
    if plates:
        folder.heading("Plates and plots")
        caption = "The severity of each place when it was last seen. Grey ones have none."
        _figure(
            folder,
            trial,
            "heat-maps",
            caption + (f" These are the first {MOST_PLATES}." * (len(plates) > MOST_PLATES)),
        )
    if trial.rankings:
        folder.heading("Ranking")
        caption = "Means with 95% intervals. Those that share a letter are not shown to differ."
        _figure(folder, trial, "ranking", caption)
        folder.parts += [
            part for each in trial.rankings[:_MOST_RANKINGS] for part in _ranking_table(each)
        ]
    if design.time and trial.course["time"].nunique() > 1:
        folder.heading("Progress")
        _figure(
            folder,
            trial,
            "progress-curves",
            f"Disease progress by {', '.join(design.by) or design.time}.",
        )
    if not trial.rankings and trial.curves["is_whole"].any():
        _figure(
            folder, trial, "audpc", "Each plant, and the means of up to 60 groups, lowest first."
        )
    elif not trial.rankings and len(trial.visits) > 2:
        _figure(folder, trial, "severities", "The severity of each plant when it was last seen.")


def write_tables(folder: Folder, trial: Trial, tables: dict[str, pd.DataFrame]) -> None:
    if "agreement" in tables:
        folder.heading("Agreement with visual scores")
        _figure(folder, trial, "agreement", "The line marks perfect agreement.")
        folder.parts.append(page.table(tables["agreement"], ".3f"))
        folder.say("Low and high bound the central 95% of a bootstrap over plants.")
    folder.heading("Tables")
    for name in filter(tables.__contains__, ("incidence", "groups", "plants")):
        table = tables[name]
        table = (
            table
            if trial.design.shows_cotton
            else table.drop(columns="cotton_disease_index", errors="ignore")
        )
        parts = [page.table(table.head(_MOST_ROWS).rename(columns=page.with_unit), ".1f")]
        if len(table) > _MOST_ROWS:
            parts.append(page.paragraph(f"These are the first {_MOST_ROWS}."))
        folder.parts.append(page.folded(f"{name}.csv, {len(table):,} rows", parts))
