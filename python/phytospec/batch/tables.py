"""The results of a study's cubes, gathered into tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.batch.records import CubeResult
from phytospec.data.columns import TREATMENT_COLUMNS, beside, with_places
from phytospec.data.layout import POSITION
from phytospec.data.spectra import Spectra
from phytospec.data.study import Study
from phytospec.datasets.schedule import Schedule, present
from phytospec.trial.lesion_growth import growth
from phytospec.trial.places import Places, follow_leaves
from phytospec.trial.results import Trial

_ALWAYS = ["leaf", "area_px", "severity_percent", "lesions"]


def stacked(results: Sequence[CubeResult], name: str) -> tuple[pd.DataFrame, Indices]:
    """Every cube's table `name`, and each row's cube. A column that a cube lacks is empty."""
    tables = {row: each.tables[name] for row, each in enumerate(results) if each.tables}
    sizes = [len(next(iter(table.values()))) for table in tables.values()]
    kinds = sorted({tuple(table) for table in tables.values()}, key=lambda k: (-len(k), k))
    columns = {
        column: np.concatenate(
            [
                table[column] if column in table else np.full(size, np.nan)
                for table, size in zip(tables.values(), sizes, strict=True)
            ]
        )
        for column in dict.fromkeys(column for kind in kinds for column in kind)
    }
    found = pd.DataFrame(columns) if tables else pd.DataFrame(columns=_ALWAYS)
    return found, np.repeat(np.array(list(tables), np.intp), sizes)


def _refuse_mixed_cubes(study: Study, leaves: Sequence[dict[str, Array] | None]) -> None:
    """Each of such rows would get the severity of the whole cube."""
    is_crowded = [
        bool(own and len(own["leaf"]) > 1 and not c.layout)
        for c, own in zip(study, leaves, strict=True)
    ]
    meta = study.meta[is_crowded]
    for column in present(meta, TREATMENT_COLUMNS):
        if (is_mixed := meta.groupby("cube")[column].transform("nunique") > 1).any():
            raise ValueError(
                f"The study lists {meta['cube'][is_mixed].iloc[0]} several times, with a different "
                f"{column}. Say where each lies: add a column well, or row and column, or a layout."
            )


class Gathered:
    """Joins the cubes' tables to their places, and to the study's columns."""

    def __init__(self, study: Study, schedule: Schedule, results: Sequence[CubeResult]) -> None:
        self._schedule, self._results = schedule, results
        layouts = [capture.layout for capture in study]
        leaves = [each.tables.get("leaves") for each in results]
        _refuse_mixed_cubes(study, leaves)
        self.followed = follow_leaves(schedule, layouts, leaves)
        self.places = Places.of(schedule, layouts, leaves, self.followed)

    def table(self, name: str) -> tuple[pd.DataFrame, Indices, Indices]:
        """As `stacked`, and each row's place."""
        ours, cubes = stacked(self._results, name)
        return ours, cubes, self.places.rows(cubes, ours["leaf"].to_numpy())

    def joined(self, ours: pd.DataFrame, cubes: Indices, places: Indices) -> pd.DataFrame:
        """`cube` and `position`, our columns, and then the study's own."""
        own = self.places.meta.iloc[places].reset_index(drop=True)
        if (is_placed := places >= 0).all() and not self.followed:
            return with_places(ours, own)
        if not is_placed.all():
            own = own.convert_dtypes().where(pd.Series(is_placed), axis=0)
            for column, cells in self._schedule.meta.iloc[cubes].reset_index(drop=True).items():
                own[column] = own[column].where(is_placed, cells)
        if self.followed and not self.places.columns:
            own = beside(
                own, pd.DataFrame({POSITION: self._identities(cubes, ours["leaf"].to_numpy())})
            )
        return with_places(ours, own)

    def _identities(self, cubes: Indices, leaves: Indices) -> "pd.Series[str]":
        known = {
            (cube, leaf): str(number)
            for cube, numbers in self.followed.items()
            for leaf, number in zip(
                self._results[cube].tables["leaves"]["leaf"].tolist(), numbers, strict=True
            )
        }
        return pd.Series(map(known.get, zip(cubes.tolist(), leaves.tolist(), strict=True)))

    def leaf_spectra(self) -> Iterator[Spectra]:
        """A table for each set of bands that the cubes have."""
        alike: dict[tuple[int, bytes], list[CubeResult]] = {}
        for row, result in enumerate(self._results):
            if spectra := result.tables.get("spectra"):
                bands = (
                    spectra["values"].shape[1],
                    spectra.get("wavelengths", np.empty(0)).tobytes(),
                )
                alike.setdefault(bands, [CubeResult()] * len(self._results))[row] = result
        for members in alike.values():
            parts = [each.tables["spectra"] for each in members if each.tables]
            leaves, cubes = stacked(members, "leaves")
            places = self.places.rows(cubes, leaves["leaf"].to_numpy())
            meta = self.joined(leaves[["leaf", "severity_percent"]], cubes, places)
            values = np.concatenate([part["values"] for part in parts])
            if (is_there := leaves["area_px"].to_numpy() > 0).any():
                yield Spectra(values, parts[0].get("wavelengths"), meta)[is_there]

    def lesion_tables(
        self, trial: Trial, tracks: Indices, merges: pd.DataFrame
    ) -> dict[str, pd.DataFrame]:
        """`tracks` has a number for each lesion that is followed, and 0 for the others."""
        lesions, cubes, places = self.table("lesions")
        times = self._schedule.times.values
        if times is None or not tracks.any():
            return {"lesions": self.joined(lesions, cubes, places)}
        grown = growth(lesions.assign(track=tracks), times[cubes], merges)
        first, last = (grown.pop(end).to_numpy() for end in ("first", "last"))
        for at, (name, rows) in enumerate((("first_time", first), ("last_time", last)), 1):
            grown.insert(at, name, trial.time_of(pd.Series(places[rows])))
        grown.insert(0, "leaf", lesions["leaf"].to_numpy()[first])
        lesions["track"] = pd.Series(tracks, dtype="Int64").where(tracks > 0)
        return {
            "lesions": self.joined(lesions, cubes, places),
            "lesion_growth": self.joined(grown, cubes[first], places[first]).drop(
                columns=trial.design.time
            ),
        }
