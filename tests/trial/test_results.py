import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from phytospec.evaluation.agreement import concordance, weighted_kappa
from phytospec.io.ownership import OutputFolder
from phytospec.options.maps import TrialOptions
from phytospec.report.folder import Folder
from phytospec.report.trial_section import write_findings, write_results, write_tables
from phytospec.trial.design import Design
from phytospec.trial.grades import Scale, cotton_grade
from phytospec.trial.results import Trial

NO_DOUBT = {"doubtful_px": 0, "doubtful_diseased_px": 0}


def tables(severities, options=None, areas=100, **columns):
    """`severities` lists each cube's leaves."""
    meta = pd.DataFrame({"cube": [f"c{row}" for row in range(len(severities))], **columns})
    leaves = pd.DataFrame({"severity_percent": np.concatenate(severities), "counted_px": areas})
    leaves["diseased_px"] = leaves["severity_percent"] * leaves["counted_px"] / 100
    rows = np.repeat(meta.index, list(map(len, severities)))
    return Trial(
        Design.of(meta, TrialOptions(**options or {})), leaves.assign(lesions=1, **NO_DOUBT), rows
    ).tables()


def test_grades_at_their_edges():
    assert Scale.of("0, 25%,50").grade([0, 0.1, 25, 25.1, 50, 100]).tolist() == [0, 1, 1, 2, 2, 3]
    assert Scale.of([5], 1).grade([5, 6]).tolist() == [1, 2]
    assert cotton_grade([0, 24, 25, 50, 51], 100).tolist() == [0, 1, 2, 2, 3]
    for wrong in ("25,5", "5,100", "-1", "low", "", "nan"):
        with pytest.raises(ValueError, match="rising percentages"):
            Scale.of(wrong)


def test_incidence_and_indices_by_hand():
    found = tables(
        [[0, 20, 60], [0, 0], [4], [0]],
        areas=[100, 100, 200, 100, 100, 100, 100],
        treatment=["Rust", "rust ", "Rust", "mock"],
        plant=[1, 2, 3, 1],
    )
    rust, mock = found["incidence"].to_dict("records")
    assert (rust["treatment"], rust["plants"], mock["incidence_percent"]) == ("Rust", 3, 0)
    assert rust["incidence_percent"] == pytest.approx(100 * 2 / 3)
    assert rust["leaf_incidence_percent"] == 50
    assert rust["disease_index"] == pytest.approx(100 * (2 + 4 + 1) / (4 * 6))
    assert rust["cotton_disease_index"] == pytest.approx(100 * (3 + 3) / (3 * 3))
    assert found["progress"]["severity_percent"].tolist() == [35, 0, 4, 0]
    assert rust["severity_se"] == pytest.approx(np.std([35, 0, 4], ddof=1) / np.sqrt(3))


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("day", [0, 3, 10]),
        ("DPI", ["day 0", "Day 3", "day 10"]),
        ("Date", ["2026-03-29", "2026-04-01", "2026-04-08"]),
        ("date", ["29/03/2026", "01/04/2026", "8 April 2026"]),
        ("date", [20260329, 20260401, 20260408]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_curves_follow_plants_in_any_row_order(name, times, seed):
    rng = np.random.default_rng(seed)
    severity = rng.uniform(4, 90, (2, 3, 3, 2))  # Treatments, plants, days and leaves.
    severity[0, :, 0] = 0
    rows = rng.permutation(list(np.ndindex(2, 3, 3)))
    found = tables(
        [severity[tuple(row)] for row in rows],
        treatment=np.array(["late", "soon"])[rows[:, 0]],
        plant=rows[:, 1],
        **{name: [times[day] for day in rows[:, 2]]},
    )
    plants = found["plants"].sort_values(["treatment", "plant"])
    expected = np.trapezoid(severity.mean(axis=3), [0, 3, 10])
    assert plants["audpc"].tolist() == pytest.approx(expected.ravel())
    assert plants["standardised_audpc"].tolist() == pytest.approx(expected.ravel() / 10)
    assert plants["first_detection"].tolist() == [times[1]] * 3 + [times[0]] * 3
    groups = found["groups"].sort_values("treatment")
    assert groups["audpc"].tolist() == pytest.approx(expected.mean(axis=1))
    assert groups["first_detection"].tolist() == [times[1], times[0]]


def test_gaps_make_no_false_areas():
    found = tables(
        [[0], [10], [0], [20], [0], [], [30], [50], [70], [np.nan], [90]],
        plant=["a", "a", "b", "b", "c", "c", "c", "d", None, "d", "a"],
        day=[0, 4, 0, 4, 0, 4, 2, 0, 4, 4, None],
    )
    assert found["plants"]["audpc"].tolist() == pytest.approx([20, 40, 30, np.nan], nan_ok=True)
    (group,) = found["groups"].to_dict("records")
    assert (group["audpc"], group["audpc_plants"], group["plants"]) == (30, 2, 4)
    assert found["incidence"]["plants"].tolist() == [4, 1, 3, 1]


def test_without_plants_no_leaf_is_followed():
    found = tables([[0, 5], [10, 50]], day=[1, 2])
    assert set(found) == {"incidence", "cubes"}
    assert found["incidence"]["severity_percent"].tolist() == [2.5, 30]


def test_several_cubes_of_a_plant_are_pooled():
    options = {"plant": "tray,pot", "by": "line", "visual_cotton": "score"}
    columns = {"tray": [1, 1, 2], "pot": 1, "line": "x", "score": [None, 2, 0], "leaves": 9}
    found = tables([[0], [50], [0]], options, **columns)
    assert found["progress"][["cubes", "cotton_grade"]].to_numpy().tolist() == [[2, 2], [1, 0]]
    assert found["agreement"][["value", "pairs"]].to_numpy().tolist() == [[1, 2]] * 3
    assert found["cubes"]["data_leaves"].tolist() == [9] * 3


def test_dates_that_could_be_either_way_round():
    meta = pd.DataFrame({"cube": "c", "plant": 1, "date": ["01/02/2026", "03/02/2026"]})
    assert "could start with the day or the month" in Design.of(meta, TrialOptions()).notes[0]
    with pytest.raises(ValueError, match="could start with the day or the month"):
        Design.of(meta, TrialOptions(time="date"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "line"}, "the column 'line' is missing"),
        ({"visual_grade": "score"}, "9 in the column 'score' is not a whole grade from 0 to 4"),
        ({"visual_percent": "cube"}, "c in the column 'cube' is not a percentage"),
    ],
)
def test_wrong_columns_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Design.of(pd.DataFrame({"cube": "c", "score": [1, 9]}), TrialOptions(**options))


@pytest.mark.parametrize("seed", range(4))
def test_agreement_matches_its_definitions(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 80, 60)
    y, plants = 0.8 * x + rng.normal(5, 8, 60), np.arange(60) // 3
    value, low, high = concordance(x, y, plants)
    spread = x.var() + y.var() + (x.mean() - y.mean()) ** 2
    assert value == pytest.approx(2 * np.corrcoef(x, y)[0, 1] * x.std() * y.std() / spread)
    assert value - 0.2 < low < value < high < 1
    first, second = (rng.choice([0, 1, 4], 60) for _ in range(2))  # Unused grades keep their room.
    for power, weights in enumerate(("linear", "quadratic"), 1):
        expected = cohen_kappa_score(first, second, labels=range(5), weights=weights)
        assert weighted_kappa(first, second, plants, power)[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(40))
def test_any_sheet_gets_its_section_of_the_report(seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    cubes = int(rng.integers(1, 9))
    kinds = [[1, 2, 3], [0.5, None], ["a", "A ", None], [True, False], [7], [None], ["1/2", "x", 3]]
    kinds += [["2026-01-02", "2026-01-09", None], [2, 4, np.inf], [20260101, 20269999]]
    names = rng.permutation(["plant", "day", "treatment", "genotype", "block", "leaves", "time"])
    meta = pd.DataFrame({"cube": range(cubes), "score": rng.choice([0, 1, np.nan], cubes)})
    for name in map(str, names[: rng.integers(8)]):
        meta[name] = rng.choice(np.array(kinds[rng.integers(len(kinds))], object), cubes).tolist()
    visual = dict.fromkeys(("visual_percent", "visual_grade", "visual_cotton"), "score")
    design = Design.of(
        meta, TrialOptions(**visual if meta["score"].notna().any() and seed % 2 else {})
    )
    rows = np.sort(rng.integers(cubes, size=rng.integers(1, 12)))
    leaves = pd.DataFrame({"counted_px": rng.choice([0, 100], len(rows)) * (seed % 5 > 0)})
    leaves["diseased_px"] = leaves["lesions"] = leaves["counted_px"] // rng.integers(1, 200)
    leaves["severity_percent"] = 100 * leaves["diseased_px"] / leaves["counted_px"]
    trial = Trial(design, leaves.assign(**NO_DOUBT), rows)
    found = trial.tables()
    counted = (leaves["counted_px"] > 0).sum()
    assert found["incidence"]["leaves"].sum() == found["cubes"]["leaves"].sum() == counted
    monkeypatch.setattr(Folder, "figure", lambda *_: None)  # They are drawn, and not rendered.
    folder = Folder(OutputFolder(tmp_path, "map"), [], None)
    write_findings(folder, trial, found)
    write_results(folder, trial)
    write_tables(folder, trial, found)


@pytest.mark.parametrize(
    "spell",
    ["{:%Y-%m-%d %H:%M}".format, "{:%d.%m.%Y %H:%M:%S}".format, "{:%Y-%m-%dT%H:%M}+12:00".format],
)
def test_a_time_of_day_makes_no_day_of_its_own(spell):
    start = pd.Timestamp("2026-05-20 09:00")
    moments = [start + pd.Timedelta(days=day, hours=plant) for day in (0, 3) for plant in range(6)]
    meta = pd.DataFrame(
        {"cube": range(12), "Plant No": [*range(6)] * 2, "date": map(spell, moments)}
    )
    design = Design.of(meta, TrialOptions())
    assert design.times.tolist() == [0] * 6 + [3] * 6
    assert design.meta["date"].unique().tolist() == ["2026-05-20", "2026-05-23"]
    time_lapse = Design.of(meta.assign(**{"Plant No": 1}), TrialOptions())
    assert time_lapse.times[:2].tolist() == pytest.approx([0, 1 / 24])


def test_a_cube_with_much_in_doubt_has_bounds_and_is_not_taken_for_healthy():
    meta = pd.DataFrame({"cube": ["sure", "dead"], "plant": [1, 2]})
    counts = {"diseased_px": [30, 5], "counted_px": [100, 40], "doubtful_px": [0, 60]}
    leaves = pd.DataFrame({"severity_percent": [30, np.nan], "lesions": 1, **NO_DOUBT | counts})
    found = Trial(Design.of(meta, TrialOptions()), leaves, np.arange(2)).tables()
    dead = found["cubes"].iloc[1]
    assert np.isnan(dead["severity_percent"])
    assert [dead["severity_low_percent"], dead["severity_high_percent"]] == [5, 65]
    assert found["incidence"][["plants", "severity_percent"]].to_numpy().tolist() == [[1, 30]]
