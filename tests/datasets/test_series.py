import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from phytospec.datasets.kinds.series import Series
from phytospec.io.times import as_times
from phytospec.nn.catalogue import Takes
from tests import planted

SERIES = {"series": "plant", "time": "day", "recipe": "pls"}


def test_series_come_in_order_of_first_appearance_whatever_the_rows(rng):
    table = planted.table()
    model = ps.train(table, **SERIES)
    shuffled = table[rng.permutation(len(table))]
    order = shuffled.meta["plant"].unique()
    assert_allclose(model.predict_proba(shuffled), model.predict_proba(table)[order])
    assert model.plans.head.inputs == 3 * 24


def test_missing_days_are_filled_in_time_and_counted():
    meta = {"plant": ["Aster", "aster ", "Aster", "Bean", "Bean", "Bean", "Cress", "Cress"]}
    meta["day"] = [10, 1, 1, 1, 2, 10, 2, 10]
    values = np.array([[19, 0], [0, 0], [2, 0], [5, 1], [6, np.nan], [7, 10], [3, 3], [np.nan] * 2])
    with pytest.warns(UserWarning, match="2 of 3 series lack .* 3 gaps"):
        stacked = Series("plant", "day").stack(ps.Spectra(values, meta=meta))
    assert_allclose(stacked.detail[..., 0], [[1, 3, 19], [5, 6, 7], [3, 3, 3]])
    assert_allclose(stacked.detail[1, :, 1], [1, 2, 10])
    assert stacked.spectra.meta.to_dict("list") == {
        "plant": ["Aster", "Bean", "Cress"],
        "missing_times": [1, 0, 2],
    }


def test_days_are_the_channels_of_a_field():
    stacked = Series("plant", "day").stack(planted.table(4))
    fields = ps.kernels.gaf(stacked.detail)
    feed = stacked.kind.feed(stacked, None, fields.reshape(12, -1), Takes.IMAGE)
    assert_array_equal(feed.values.reshape(4, *feed.image)[2, :, :, 1], fields[2, 1])


def test_days_that_the_model_does_not_know():
    table = planted.table(8, 4)
    model = ps.train(table[(table.meta["day"] < 3).to_numpy()], **SERIES)
    only_late = (table.meta["plant"] > 0) | (table.meta["day"] == 3)
    with pytest.warns(UserWarning, match="series lack|left out") as caught:
        called = model.predict(table[only_late.to_numpy()])
    assert "8 rows have no plant, or none of the model's values of day (0, 1, 2)" in str(
        caught[0].message
    )
    assert [name is None for name in called] == [True] + [False] * 7
    with pytest.raises(ValueError, match="No row has one of"):
        model.predict(table[(table.meta["day"] == 3).to_numpy()])


def test_a_series_is_scored_once_and_never_split():
    result = ps.evaluate(planted.table(), **SERIES)
    assert result.predictions["plant"].tolist() == list(range(80))
    assert "plant" in result.grouping


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"series": "plant"}, "Give both"),
        ({**SERIES, "target": "day"}, "'day' must have one value for each plant"),
        ({**SERIES, "group": "day"}, "'day' must have one value for each plant"),
        ({"series": "plant", "time": "plant"}, "most series lack most"),
        ({"series": "plant", "time": "label"}, "neither a number nor a date"),
    ],
)
def test_unsuitable_columns(options, message):
    with pytest.raises(ValueError, match=message):
        ps.train(planted.table(), **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-02", "2024-03-10", "2024-03-14"],
        ["02.03.2024", "10.03.2024", "14.03.2024"],
        ["3/2/24", "3/10/24", "3/14/24"],
        ["2 Mar 2024", "March 10, 2024", "2024-03-14 00:00:00"],
        ["day 2", "Day 10", "day_14"],
        ["2 dpi", "10 dpi", "14dpi"],
        ["T-2", "T-10", "T-14"],
        ["-2 d", "6 d", "10 d"],
    ],
)
def test_times_in_any_spelling(cells):
    times = as_times(pd.Series([*cells, None]))
    assert_array_equal(times - times[0], [0, 8, 12, np.nan])


def test_a_date_equals_its_number_in_a_spreadsheet():
    assert as_times(pd.Series(["2016-06-23"])) == [42544]


def test_dates_that_could_be_either_way_round():
    with pytest.raises(ValueError, match="the day or the month"):
        as_times(pd.Series(["02/03/2024", "10/03/2024"], name="date"))
