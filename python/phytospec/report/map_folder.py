"""Mapping a study into a folder: images for each cube, `leaves.csv` and `report.html`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from phytospec.aliases import Array
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.data.study import Study
from phytospec.io.atomic import refuse_to_overwrite, replacing
from phytospec.io.csv_writing import write_csv
from phytospec.io.cubes.writing import files_of
from phytospec.leaves.disease_map import SMALLEST_LESION, DiseaseMap, map_files
from phytospec.leaves.flags import FLAGS
from phytospec.report import page
from phytospec.report.map_picture import draw_map, png_bytes, thumbnail
from phytospec.workflows.answers import beside
from phytospec.workflows.model import Model

_MOST_LEAVES_SHOWN = 20


class Section(NamedTuple):
    capture: Capture
    leaves: pd.DataFrame
    thumbnail: bytes


def output_names(study: Study) -> dict[Capture, str]:
    """Each cube's file stem. Cubes that share one get their folders' names in front."""
    paths = {c: (c.cube if isinstance(c.cube, Path) else Path(c.name)).absolute() for c in study}
    stems = {capture: path.name if path.is_dir() else path.stem for capture, path in paths.items()}
    names = dict(stems)
    for depth in range(1, 4):
        uses = Counter(name.casefold() for name in names.values())
        for capture, path in paths.items():
            if uses[names[capture].casefold()] > 1:
                names[capture] = "_".join([*path.parent.parts[1:][-depth:], stems[capture]])
    taken: set[str] = set()
    for capture, name in names.items():
        copy = 1
        while names[capture].casefold() in taken:
            copy += 1
            names[capture] = f"{name}_{copy}"
        taken.add(names[capture].casefold())
    return names


class MapFolder:
    """Takes maps one at a time, so that memory holds only their thumbnails."""

    def __init__(
        self,
        folder: Path,
        model: Model,
        study: Study,
        other_inputs: Iterable[Path],
        format: str = "tiff",
    ) -> None:
        self._folder, self._model, self._names = folder, model, output_names(study)
        self._format = format
        self._sections: list[Section] = []
        self.problems: list[str] = []
        outputs = [path for capture in study for path in self._paths(capture)]
        outputs += [folder / "leaves.csv", folder / "report.html"]
        refuse_to_overwrite(outputs, [*study.paths, *other_inputs])

    @property
    def mapped(self) -> int:
        return len(self._sections)

    def _paths(self, capture: Capture) -> list[Path]:
        stem = self._folder / self._names[capture]
        images = map_files(stem, self._model.classes is not None, self._format)
        return [*(path for image in images for path in files_of(image)), Path(f"{stem}.png")]

    def add(self, section: Section) -> None:
        self._sections.append(section)

    def write(
        self, capture: Capture, cube: Cube, found: DiseaseMap, truth: Array | None = None
    ) -> Section:
        """Write a cube's files, from any thread. The result is for `add`."""
        image = draw_map(cube, found, truth)
        found.save(self._folder / self._names[capture], self._format)
        with replacing(self._paths(capture)[-1]) as temporary:
            temporary.write_bytes(png_bytes(image))
        return Section(capture, found.leaves, thumbnail(image))

    def finish(self, opening: Sequence[str] = ()) -> pd.DataFrame:
        """Write and return the table, and write the report, starting with the HTML `opening`."""
        leaves = self._leaves()
        write_csv(self._folder / "leaves.csv", leaves)
        model = self._model
        parts = [*opening, page.heading("Leaves")]
        parts.append(
            page.paragraph(f"The model predicts {model.target}, by the recipe {model.recipe}.")
        )
        if model.classes is not None:
            parts.append(page.paragraph(model.severity.describe(model.classes)))
        if model.severity.healthy:
            parts.append(
                page.paragraph(f"A lesion is a diseased area of {SMALLEST_LESION} pixels or more.")
            )
        if flagged := leaves.get("flagged_px", pd.Series()).sum():
            parts.append(
                page.paragraph(
                    f"{flagged:,} pixels ({flagged / leaves['area_px'].sum():.1%}) are saturated, "
                    "glaring, or unlike the training data. They are flagged, and left out of "
                    "severity, lesions and shares."
                )
            )
        parts += map(page.notice, self.problems)
        for capture, table, png in self._sections:
            details = ", ".join(
                f"{name} {value}" for name, value in capture.columns.items() if pd.notna(value)
            )
            parts += [page.heading(capture.name, 3), page.paragraph(details)]
            parts += [page.picture(png, f"{capture.name} beside its map"), *_leaf_table(table)]
        page.write_page(self._folder / "report.html", "Disease maps", parts)
        return leaves

    def _leaves(self) -> pd.DataFrame:
        if not self._sections:
            return pd.DataFrame(columns=["cube", "leaf", "area_px", "severity_percent", "lesions"])
        ours = pd.concat([section.leaves for section in self._sections], ignore_index=True)
        captures = [
            section.capture for section in self._sections for _ in range(len(section.leaves))
        ]
        ours.insert(0, "cube", [capture.name for capture in captures])
        table = beside(
            pd.DataFrame([capture.columns for capture in captures], index=ours.index), ours
        )
        return table[[*ours.columns, *table.columns.drop(ours.columns)]]


def _leaf_table(leaves: pd.DataFrame) -> list[str]:
    shown = leaves.nlargest(_MOST_LEAVES_SHOWN, "area_px").sort_index().dropna(axis=1, how="all")
    rare = [f"{name}_px" for name in ("no_data", *FLAGS)]
    shown = shown.drop(columns=["flagged_px", *(name for name in rare if not shown[name].any())])
    units = {"_px": " (px)", "_mm2": " (mm²)", "_percent": " (%)"}

    def title(column: str) -> str:
        unit = next((unit for unit in units if column.endswith(unit)), "")
        words = column.removesuffix(unit)
        words = (
            words.removeprefix("share_") if words.startswith("share_") else words.replace("_", " ")
        )
        return words + units.get(unit, "")

    parts = [page.table(shown.rename(columns=title), ".4g" if "mean_value" in shown else ".1f")]
    if len(shown) < len(leaves):
        parts.append(
            page.paragraph(f"These are the largest of {len(leaves)} leaves. leaves.csv has all.")
        )
    return parts
