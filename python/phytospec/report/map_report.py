"""What a batch writes for the whole run: `leaves.csv`, its other tables, and `report.html`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array
from phytospec.data.capture import Capture
from phytospec.data.spectra import Spectra
from phytospec.diagnostics import first_few, merged
from phytospec.io.csv_writing import write_csv
from phytospec.io.workbook import MOST_ROWS, write_workbook
from phytospec.measure.flags import FLAGS
from phytospec.model.model import Model
from phytospec.notices import warn
from phytospec.report import page
from phytospec.report.contact_sheet import write_contact_sheet
from phytospec.report.findings import trial_methods
from phytospec.report.folder import Folder
from phytospec.report.map_picture import thumbnail
from phytospec.report.trial_section import FIGURES, write_findings, write_results, write_tables
from phytospec.threads import map_on_threads
from phytospec.trial.results import Trial

_TABLES = (
    *("ranking", "tests", "comparisons", "incidence", "groups", "plants", "progress"),
    *("agreement", "cubes", "lesions", "lesion_growth"),
)
_WORKBOOK = "tables/results.xlsx"
FILES = [
    "leaves.csv",
    "report.html",
    *(f"tables/{name}.csv" for name in (*_TABLES, "leaf_spectra")),
    *(f"figures/{name}.{kind}" for name in FIGURES for kind in ("png", "svg", "pdf")),
    _WORKBOOK,
]
_MOST_OPEN = 3  # Cubes whose maps are not folded away.
_MOST_EMBEDDED, _MOST_EMBEDDED_BYTES = 64, 40 << 20  # Beyond these, the page links to the pictures.
_MOST_LEAVES_SHOWN, _MOST_NOTICES, _CUBES_PER_FOLD = 20, 8, 100


class Shown(NamedTuple):
    capture: Capture
    picture: Path
    leaves: dict[str, Array] | None  # None if it has no map.
    boxes: Array | None  # Where they lie in the picture.
    failure: str | None
    warnings: list[str]


def write_map_report(
    folder: Folder,
    model: Model,
    cubes: Sequence[Shown],
    tables: dict[str, pd.DataFrame],
    spectra: Iterable[Spectra],
    trial: Trial | None,
    note: str,
    least_lesion: int,
) -> None:
    _write_tables(folder, tables, spectra)
    mapped = [cube for cube in cubes if cube.leaves]
    if note:
        folder.parts.append(page.notice(note))
    leaves = tables["leaves"]
    folder.heading("Findings")
    found = (leaves["area_px"] > 0).sum()
    folder.say(f"Cubes mapped: {len(mapped):,} of {len(cubes):,}. Leaves: {found:,}.")
    trial = trial if trial and len(trial.design.meta) > 1 else None
    if trial is not None:
        write_findings(folder, trial, tables)
    if doubtful := [cube.capture.name for cube in mapped if _has_doubtful_leaf(cube)]:
        notice = (
            f"{len(doubtful)} cubes have leaves without a severity, since much of them is unlike "
            f"the training data: {first_few(doubtful, 20)}. leaves.csv gives their bounds. They "
            "may be the sickest. Label that tissue and train again, or check the references."
        )
        warn(notice)
        folder.parts.append(page.notice(notice))
    problems = [page.notice(cube.failure) for cube in cubes if cube.failure]
    problems += map(page.notice, merged((text for cube in cubes for text in cube.warnings), None))
    if len(problems) > _MOST_NOTICES:
        problems = [page.folded(f"{len(problems):,} warnings", problems, "notice")]
    folder.parts += problems
    written = [path for path in folder.written if path.exists()]
    if trial is not None:
        write_results(folder, trial)
    folder.heading("Leaves")
    if len(leaves) > _MOST_OPEN and leaves["area_px"].any():
        pictures = [(cube.picture, cube.boxes) for cube in mapped if cube.boxes is not None]
        named_by, plant = (trial.design.by, trial.design.plant) if trial else ([], [])
        write_contact_sheet(folder, leaves, pictures, named_by, plant)
    if len(mapped) <= _MOST_OPEN:
        folder.parts += _embedded(mapped, len(leaves) <= _MOST_LEAVES_SHOWN)
    elif (
        len(mapped) <= _MOST_EMBEDDED
        and sum(cube.picture.stat().st_size for cube in mapped) <= _MOST_EMBEDDED_BYTES
    ):
        folder.parts.append(
            page.folded(f"The maps of all {len(mapped)} cubes", _embedded(mapped, True))
        )
    else:
        folder.parts += _linked(mapped)
    if trial is not None:
        write_tables(folder, trial, tables)
    folder.parts.append(page.links("Files:", written, folder.path))
    folder.heading("Methods")
    _describe(folder, model, leaves, least_lesion)
    folder.parts += map(page.paragraph, [*(trial_methods(trial) if trial else []), model.methods])
    folder.finish("Disease maps")


@contextmanager
def _if_installed(name: str) -> Iterator[None]:
    """A node that is offline may lack the libraries that only write these."""
    try:
        yield
    except ModuleNotFoundError as error:
        warn(f"{name} was not written, as {error.name} is not installed.")


def _write_tables(
    folder: Folder, tables: dict[str, pd.DataFrame], spectra: Iterable[Spectra]
) -> None:
    write_csv(folder.file("leaves.csv"), tables["leaves"])
    for name in filter(tables.__contains__, _TABLES):
        write_csv(folder.file(f"tables/{name}.csv"), tables[name])
    with _if_installed("leaf_spectra.csv"):
        for number, table in enumerate(spectra, 1):
            name = "leaf_spectra" if number == 1 else f"leaf_spectra_{number}"
            table.save(folder.file(f"tables/{name}.csv"))
    names = [
        name for name in (*_TABLES, "leaves") if name in tables and not name.startswith("lesion")
    ]
    with _if_installed("results.xlsx"):
        sheets = {name: tables[name] for name in names if len(tables[name]) <= MOST_ROWS}
        write_workbook(folder.file(_WORKBOOK), sheets)


def _describe(folder: Folder, model: Model, leaves: pd.DataFrame, least_lesion: int) -> None:
    folder.say(f"The model predicts {model.target}, by the recipe {model.recipe}.")
    if model.classes is not None:
        counted = model.severity.describe(model.classes)
        if model.severity.healthy:
            counted += f" A lesion is a diseased area of {least_lesion} pixels or more."
        folder.say(counted)
    if flagged := leaves.get("flagged_px", pd.Series()).sum():
        folder.say(
            f"{flagged:,} pixels ({flagged / leaves['area_px'].sum():.1%}) are saturated, "
            "glaring, or unlike the training data. They are flagged, and left out of "
            "severity, lesions and shares, except for unfamiliar tissue in a lesion."
        )


def _has_doubtful_leaf(cube: Shown) -> bool:
    leaves = cube.leaves or {}
    return "doubtful_px" in leaves and bool(
        (np.isnan(leaves["severity_percent"]) & (leaves["doubtful_px"] > 0)).any()
    )


def _embedded(cubes: Sequence[Shown], with_tables: bool) -> Iterator[str]:
    pictures = map_on_threads(thumbnail, [cube.picture for cube in cubes], "Writing the report")
    for cube, png in zip(cubes, pictures, strict=True):
        yield from (page.heading(cube.capture.name, 3), page.paragraph(cube.capture.details))
        yield page.picture(png, f"{cube.capture.name} beside its map")
        leaves, layout = pd.DataFrame(cube.leaves), cube.capture.layout
        if layout:
            leaves["leaf"] = layout.columns_of(leaves["leaf"].to_numpy())["position"]
        table = _leaf_table(leaves)
        yield from table if with_tables else [page.folded("Its leaves", table)]


def _linked(cubes: Sequence[Shown]) -> Iterator[str]:
    """The browser loads a picture only when its fold is open, and in view."""
    yield page.paragraph("The pictures are the PNG files beside this page.")
    for start in range(0, len(cubes), _CUBES_PER_FOLD):
        some = cubes[start : start + _CUBES_PER_FOLD]
        figures = [page.linked_figure(cube.picture.name, _caption(cube)) for cube in some]
        ends = f"{some[0].capture.name} to {some[-1].capture.name}"
        yield page.folded(f"Cubes {start + 1} to {start + len(some)}: {ends}", figures)


def _caption(cube: Shown) -> str:
    leaves = cube.leaves or {}
    facts = [f"leaves {len(leaves['leaf'])}"]
    if _has_doubtful_leaf(cube):
        facts.append("severity in doubt")
    elif "counted_px" in leaves and (counted := leaves["counted_px"].sum()):
        facts.append(f"severity {leaves['diseased_px'].sum() / counted:.1%}")
    return f"{cube.capture.name}: {', '.join(facts)}. {cube.capture.details}"


def _leaf_table(leaves: pd.DataFrame) -> list[str]:
    usual = "leaf|area_.*|severity_percent|lesions|mean_value|share_.*|largest_lesion_.*|NDVI"
    if leaves["severity_percent"].isna().any():
        usual += "|severity_.*"
    rare = [f"{name}_px" for name in ("no_data", *FLAGS)]
    shown = leaves.nlargest(_MOST_LEAVES_SHOWN, "area_px").sort_index().dropna(axis=1, how="all")
    shown = shown[[*shown.filter(regex=f"(?s)^({usual})$"), *(n for n in rare if shown[n].any())]]
    style = ".4g" if "mean_value" in shown else ".2f"
    titles = {name: page.with_unit(name.removeprefix("share_")) for name in shown.columns}
    parts = [page.table(shown.rename(columns=titles), style)]
    if len(shown) < len(leaves):
        parts.append(
            page.paragraph(f"These are the largest of {len(leaves)} leaves. leaves.csv has all.")
        )
    return parts
