"""The part of a map report that is about plants and treatments."""

from typing import Any

import pandas as pd

from phytospec.report import page
from phytospec.report.folder import Folder
from phytospec.trial.results import Trial

_MOST_OPEN_ROWS, _MOST_ROWS = 20, 500
_CONTROLS = "control", "mock", "healthy", "uninoculated", "non-inoculated"
FIGURES = "progress-curves", "audpc", "agreement"


def _table(tables: dict[str, pd.DataFrame], name: str, style: str = ".1f") -> list[str]:
    table = tables[name]
    parts = [page.table(table.head(_MOST_ROWS).rename(columns=page.with_unit), style)]
    if len(table) > _MOST_ROWS:
        parts.append(page.paragraph(f"These are the first of {len(table):,} rows in {name}.csv."))
    is_short = len(table) <= _MOST_OPEN_ROWS
    return parts if is_short else [page.folded(f"{name}.csv, {len(table):,} rows", parts)]


def _design_notes(trial: Trial) -> list[str]:
    design, visits = trial.design, trial.visits
    notes = list(design.notes)
    if pooled := (visits["cubes"] > 1).sum():
        when = f"on one {design.time}" if design.time else "and no day to tell them apart"
        notes.append(
            f"In {pooled} cases a plant has several cubes {when}, and their leaves are pooled. If "
            "that is wrong, name the columns with --plant and --time."
        )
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
        names.map(lambda name: str(name).casefold() in _CONTROLS).any(axis=1).to_numpy()
    ]
    if sick := (controls["leaves_with_symptoms"] > 0).sum():
        notes.append(
            f"Control plants have symptoms in {sick} of {len(controls)} cases, with up to "
            f"{controls['severity_percent'].max():.1f}%. Look at their maps. If the model is wrong "
            "there, label some of them, or raise the first of --grades."
        )
    return notes


def write_trial_section(folder: Folder, trial: Trial, tables: dict[str, pd.DataFrame]) -> None:
    design = trial.design
    has_course = design.time and trial.course["time"].nunique() > 1

    def figure(name: str, caption: str) -> None:
        from phytospec.figures import trials  # A few cubes map in less time than it takes to load.

        draw: Any = getattr(trials, name.replace("-", "_"))
        folder.figure(name, draw(trial), caption)

    folder.heading("Incidence and severity")
    plant = f"named by {', '.join(design.plant)}" if design.plant else "a cube (see --plant)"
    folder.say(
        f"A plant is {plant}. Its severity pools its leaves' pixels, and it has symptoms if any "
        f"leaf has. {design.scale.describe()} The disease index is the leaves' mean grade, as a "
        "percentage of the scale. The cotton index is the same for plants, graded by their share "
        "of leaves with symptoms."
    )
    folder.parts += map(page.notice, _design_notes(trial))
    if has_course:
        figure("progress-curves", f"Disease progress by {', '.join(design.by) or design.time}.")
    folder.parts += _table(tables, "incidence")
    if has_course and "plants" in tables:
        folder.heading("Progress")
        folder.say(
            "AUDPC is the area under a plant's severity curve, by trapezoids from its first "
            "image to its last. First detection is the first time at which it had symptoms."
        )
        if trial.curves["is_whole"].any():
            figure("audpc", "Each plant, and the means of up to 60 groups, lowest first.")
        folder.parts += _table(tables, "groups")
        folder.parts += _table(tables, "plants")
    if "agreement" in tables:
        folder.heading("Agreement with visual scores")
        figure("agreement", "The line marks perfect agreement.")
        folder.parts += _table(tables, "agreement", ".3f")
        folder.say("Low and high bound the central 95% of a bootstrap over plants.")
