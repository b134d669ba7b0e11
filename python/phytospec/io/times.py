"""A column of days, dates or numbered visits, as numbers in their order."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd

from phytospec.aliases import Floats, Indices

_DAY_OF_1970 = 25569
SERIAL_DATES = 10_000  # Times beyond this are dates, counted in days.
_SAME_VISIT = 0.5 / 24  # In days.
_THREE_NUMBERS = r"\d{1,2}([./-])\d{1,2}\1(?:\d{2}|\d{4})(?:[ T].*)?"
_HAS_YEAR = (
    r"^(?:(?:19|20)\d\d[-./]\d+[-./]\d|\d+[-./ ]+\w+[-./ ]+\d\d|[A-Za-z]{3,9}\.? \d+,? \d{4})"
)
_ONE_NUMBER = r"(?:\D*[^\d\s-]-|\D*?)(-?\d+(?:[.,]\d+)?)\D*"  # In T-2, the dash is no minus.


def _dates(text: "pd.Series[str]", name: Any) -> "pd.Series[Any]":
    """Dates in any spelling. Those such as 03/04/2024 take the order that the others show."""
    parts = text[text.str.fullmatch(_THREE_NUMBERS)].str.extract(r"(\d+)\D(\d+)").astype(int)
    day_first, month_first = (parts > 12).any()
    if day_first == month_first and (parts[0] != parts[1]).any():
        raise ValueError(
            f"In the column {name!r}, {text[parts.index[0]]!r} could start with the day or the "
            "month. Write dates as 2024-03-31."
        )

    def parse(cell: str) -> Any:
        is_day_first = bool(day_first and re.fullmatch(_THREE_NUMBERS, cell))
        date = pd.to_datetime(cell, dayfirst=is_day_first, errors="coerce")
        if pd.isna(date):
            raise ValueError(f"In the column {name!r}, {cell!r} is neither a number nor a date.")
        return date.tz_localize(None)  # The day is the local one.

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return text.map(parse)


def unified_dates(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Give each date its first spelling. Any other column, or an ambiguous one, stays as it is.

    Where there are several days, times of day are dropped.
    """
    text = pd.Series(column.dropna().unique()).astype(str)
    if column.dtype.kind in "biuf" or not text.str.contains(_HAS_YEAR).all():
        return column
    try:
        dates = pd.to_datetime(_dates(text, column.name))
    except ValueError:
        return column
    days = dates.dt.normalize()
    if days.nunique() > 1 and (days != dates).any():
        first = days.dt.strftime("%Y-%m-%d")
    else:
        first = text.groupby(dates).transform("first")
    return column.astype(str).map(dict(zip(text, first, strict=True)))


def as_times(column: "pd.Series[Any]") -> Floats:
    """Numbers as they are, names such as "day 3" by their number, and dates as serial numbers."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = pd.factorize(column)
    text = pd.Series(list(map(str, distinct)), dtype=str).str.strip()
    words = text.str.replace(r"[\d\W_]", "", regex=True).str.casefold()
    if text.str.fullmatch(_ONE_NUMBER).all() and words.nunique() == 1:
        numbers = text.str.extract(_ONE_NUMBER)[0].str.replace(",", ".").astype(float)
    else:
        numbers = _dates(text, column.name).map(
            lambda date: date.timestamp() / 86400 + _DAY_OF_1970
        )
    return np.append(numbers.to_numpy(np.float64), np.nan)[codes]


def as_visits(times: Floats, plants: Indices) -> Floats:
    """Dates without their time of day, unless most plants come again that day: a time-lapse."""
    if not (times > SERIAL_DATES).any() or (times > 10 * SERIAL_DATES).any():
        return times
    days = np.floor(times)
    visits = pd.Series(times).groupby([plants, days])
    is_time_lapse = (visits.max() - visits.min() >= _SAME_VISIT).mean() > 0.5
    return times if is_time_lapse else days
