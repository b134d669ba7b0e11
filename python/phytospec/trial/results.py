"""Leaves pooled into cubes, plants and treatments."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.data.columns import beside
from phytospec.evaluation.agreement import concordance, weighted_kappa
from phytospec.measure.flags import severity_columns
from phytospec.trial.design import Design
from phytospec.trial.grades import TOP_COTTON_GRADE, cotton_grade
from phytospec.trial.places import Places
from phytospec.trial.ranking import Ranking, ranking_tables, rankings

_PIXELS = ["diseased_px", "counted_px", "doubtful_px", "doubtful_diseased_px"]
_POOLED = ["leaves", "leaves_with_symptoms", "severity_percent", "severity_grade", "cotton_grade"]


def _pooled(counts: pd.DataFrame, rows: Indices, length: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sums of the leaves of each row, and the bounds of its severity."""
    sums = counts.groupby(rows).sum().reindex(range(length), fill_value=0)
    bounds = pd.DataFrame(severity_columns(*sums[_PIXELS].to_numpy().T), sums.index)
    # A row with too much in doubt is missing, and not as healthy as the rest of it.
    return sums.mul(bounds.pop("severity_percent").notna(), axis=0), bounds


class Trial:
    """A trial's leaves, pooled into cubes, plants and treatments.

    It is the ``trial`` of what `map_study` returns. Give it to the trial's figures, such as
    `phytospec.figures.ranking`.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> result = ps.map_study(model, sheet, "maps")
    >>> ax = ps.figures.severities(result.trial)
    """

    def __init__(
        self, design: Design, leaves: pd.DataFrame, rows: Indices, places: Places | None = None
    ) -> None:
        self.design, self.places, length = design, places, len(design.meta)
        steps = design.scale.grade(leaves["severity_percent"]) - design.scale.first
        counts = leaves[[*_PIXELS, "lesions"]].assign(
            leaves=1 * (steps >= 0), leaves_with_symptoms=1 * (steps > 0), steps=steps
        )
        self._cube_of = np.arange(length) if places is None else places.cubes
        self._sums = _pooled(counts, rows, length)[0]
        self._cubes = _pooled(counts, np.append(self._cube_of, -1)[rows], self._cube_of[-1] + 1)

    @property
    def severities(self) -> Array:
        """Of each row of the design.

        :meta private:
        """
        return self._graded(self._sums)["severity_percent"].to_numpy()

    @cached_property
    def rankings(self) -> list[Ranking]:
        """:meta private:"""
        return list(rankings(self))

    def _graded(self, sums: pd.DataFrame) -> pd.DataFrame:
        severity = 100 * sums["diseased_px"] / sums["counted_px"]
        return sums.assign(
            severity_percent=severity,
            severity_grade=self.design.scale.grade(severity),
            cotton_grade=cotton_grade(sums["leaves_with_symptoms"], sums["leaves"]),
        )

    def _labelled(self, rows: Array, columns: list[str], ours: pd.DataFrame) -> pd.DataFrame:
        """`ours`, after the study's `columns` for its `rows`."""
        own = self.design.meta.iloc[rows][list(dict.fromkeys(columns))]
        whole = dict.fromkeys(ours.filter(like="_grade"), "Int64")
        return beside(own.reset_index(drop=True), ours.astype(whole).reset_index(drop=True))

    @cached_property
    def visits(self) -> pd.DataFrame:
        """A row for each plant at each time. `row` is the first of its rows of the design.

        :meta private:
        """
        design = self.design
        cubes = self._sums.assign(
            plant=design.plants,
            group=design.numbered(design.by),
            time=0.0 if design.times is None else design.times,
            row=design.meta.index,
            cube=self._cube_of,
        )
        # A cube of unknown time is not pooled with the plant's others.
        cubes["undated"] = cubes["time"].isna() * (1 + cubes["row"])
        grouped = cubes[cubes["leaves"] > 0].groupby(["plant", "time", "undated"], dropna=False)
        sums = grouped[list(self._sums)].sum().join(grouped[["group", "row"]].first())
        sums["cubes"] = grouped["cube"].nunique()
        return self._graded(sums.reset_index())

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each plant that the study names and dates.

        :meta private:
        """
        visits = self.visits
        is_dated = visits["time"].notna() & (self.design.time is not None)
        visits = visits[self.design.is_named[visits["row"]] & is_dated]
        plants = visits.groupby("plant")
        severity, before = visits["severity_percent"], plants[["severity_percent", "time"]].shift()
        areas = (severity + before["severity_percent"]) / 2 * (visits["time"] - before["time"])
        sick = visits[visits["leaves_with_symptoms"] > 0].groupby("plant")
        curves = plants.agg(
            group=("group", "first"),
            row=("row", "first"),
            last_row=("row", "last"),
            times=("time", "size"),
            start=("time", "first"),
            end=("time", "last"),
            final_severity_percent=("severity_percent", "last"),
        ).assign(
            audpc=areas.groupby(visits["plant"]).sum(min_count=1),
            detected=sick["time"].first(),
            detected_row=sick["row"].first(),
        )
        # Areas over different spans do not compare. A group's span is its commonest long one.
        long = curves[curves["times"] > 1].assign(length=curves["end"] - curves["start"])
        long["alike"] = long.groupby(["group", "start", "end"])["row"].transform("size")
        usual = long.sort_values(["alike", "length"]).groupby("group")[["start", "end"]].last()
        spans = usual.reindex(curves["group"]).to_numpy()
        return curves.assign(is_whole=(curves[["start", "end"]].to_numpy() == spans).all(axis=1))

    @cached_property
    def course(self) -> pd.DataFrame:
        """A row for each group at each time.

        :meta private:
        """
        visits = self.visits.assign(sick=self.visits["leaves_with_symptoms"] > 0)
        grouped = visits.groupby(["group", "time"], dropna=False)
        sums = grouped[["sick", "leaves", "leaves_with_symptoms", "steps", "cotton_grade"]].sum()
        plants, severity = grouped.size(), grouped["severity_percent"]
        columns = {
            "row": grouped["row"].first(),
            "plants": plants,
            "plants_with_symptoms": sums["sick"],
            "incidence_percent": 100 * sums["sick"] / plants,
            "leaves": sums["leaves"],
            "leaf_incidence_percent": 100 * sums["leaves_with_symptoms"] / sums["leaves"],
            "disease_index": 100 * sums["steps"] / (self.design.scale.steps * sums["leaves"]),
            "cotton_disease_index": 100 * sums["cotton_grade"] / (TOP_COTTON_GRADE * plants),
            "severity_percent": severity.mean(),
            "severity_se": severity.sem(),
        }
        return pd.DataFrame(columns).reset_index()

    @cached_property
    def pairs(self) -> dict[str, pd.DataFrame]:
        """For each kind of visual score: it, ours, and the plant, wherever there are both.

        :meta private:
        """
        found, cubes = {}, self._graded(self._sums)
        for kind, scores in self.design.visual.items():
            pairs = pd.DataFrame({"visual": scores, "plant": self.design.plants})
            if kind == "cotton":  # It grades a plant, whichever of its cubes the score is beside.
                times = 0.0 if self.design.times is None else self.design.times
                pairs = pairs.assign(time=times).groupby(["plant", "time"], as_index=False).first()
                pairs = pairs.merge(self.visits.assign(ours=self.visits["cotton_grade"]))
            else:
                pairs["ours"] = cubes[f"severity_{kind}"]
            found[kind] = pairs[["visual", "ours", "plant"]].dropna()
        return {kind: pairs for kind, pairs in found.items() if len(pairs)}

    def _agreement(self) -> pd.DataFrame:
        rows = []
        for kind, pairs in self.pairs.items():
            x, y, plants = pairs.to_numpy(np.float64).T
            found = {"Lin's concordance": concordance(x, y, plants)}
            if kind == "percent":
                x, y = map(self.design.scale.grade, (x, y))
            for power, name in enumerate(("linear", "quadratic"), 1):
                found[f"weighted kappa, {name}"] = weighted_kappa(x, y, plants, power)
            column = self.design.visual[kind].name
            rows += [(column, name, *values, len(x)) for name, values in found.items()]
        return pd.DataFrame(rows, columns=["scores", "measure", "value", "low", "high", "pairs"])

    def time_of(self, rows: "pd.Series[float]") -> "pd.Series[Any]":
        """As the study writes it.

        :meta private:
        """
        written = self.design.meta[self.design.time].convert_dtypes()
        return written.reindex(rows).set_axis(rows.index)

    def _plants(self, names: list[str]) -> pd.DataFrame:
        curves = self.curves
        columns = {
            "times": curves["times"],
            "first_time": self.time_of(curves["row"]),
            "last_time": self.time_of(curves["last_row"]),
            "first_detection": self.time_of(curves["detected_row"]),
            "audpc": curves["audpc"],
            "standardised_audpc": curves["audpc"] / (curves["end"] - curves["start"]),
            "final_severity_percent": curves["final_severity_percent"],
        }
        return self._labelled(curves["row"].to_numpy(), names, pd.DataFrame(columns))

    def _groups(self) -> pd.DataFrame:
        curves = self.curves
        grouped, whole = curves.groupby("group"), curves[curves["is_whole"]].groupby("group")
        detected = curves.sort_values("detected", kind="stable").groupby("group")["detected_row"]
        columns = {
            "plants": grouped.size(),
            "plants_detected": grouped["detected"].count(),
            "first_detection": self.time_of(detected.first()),
            "audpc": whole["audpc"].mean(),
            "audpc_se": whole["audpc"].sem(),
            "audpc_plants": grouped["is_whole"].sum(),
            "audpc_from": self.time_of(whole["row"].first()),
            "audpc_to": self.time_of(whole["last_row"].first()),
        }
        rows = grouped["row"].first().to_numpy()
        return self._labelled(rows, self.design.by, pd.DataFrame(columns))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that the study's columns allow.

        :meta private:
        """
        design, visits, course = self.design, self.visits, self.course
        time = [design.time] if design.time else []
        names = design.plant if design.is_named.all() else ["cube", *design.by, *design.plant]
        cubes = self._graded(self._cubes[0])[[*_POOLED, "lesions"]].join(self._cubes[1])
        of_cubes = list(design.meta.columns if self.places is None else self.places.cube_columns)
        tables = {
            "incidence": self._labelled(
                course["row"].to_numpy(), design.by + time, course.loc[:, "plants":]
            ),
            "cubes": self._labelled(
                np.unique(self._cube_of, return_index=True)[1], of_cubes, cubes
            ),
        }
        if design.plant:
            ours = visits[["cubes", *_POOLED]]
            tables["progress"] = self._labelled(visits["row"].to_numpy(), names + time, ours)
        if len(self.curves):
            tables |= {"plants": self._plants(design.plant), "groups": self._groups()}
        tables |= ranking_tables(self.rankings)
        return tables | ({"agreement": self._agreement()} if self.pairs else {})
