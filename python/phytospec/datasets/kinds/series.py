"""A plant's spectra on several days as one sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.base import SampleKind
from phytospec.datasets.kinds.spectrum import Spectrum
from phytospec.engine.plan import Plan
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import ArrayFeed, Feed
from phytospec.notices import warn

if TYPE_CHECKING:
    import pandas as pd

    from phytospec.data.spectra import Spectra


def _filled(values: Floats, times: Floats) -> Floats:
    """Fill the NaN in (series, times, bands) linearly in time, and at the ends with the nearest."""
    known, places = np.isfinite(values), np.arange(len(times), dtype=np.int32)[:, None]
    before = np.maximum.accumulate(np.where(known, places, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, places, len(times))[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after < len(times), after, before)
    before, after = before.clip(0, len(times) - 1), after.clip(0, len(times) - 1)
    span = times[after] - times[before]
    share = (times[:, None] - times[before]) / np.where(span > 0, span, np.inf)
    early, late = (np.take_along_axis(values, ends, axis=1) for ends in (before, after))
    return (early + share * (late - early)).astype(values.dtype)


def _constant_columns(
    spectra: "Spectra", owner: Indices, series: str, required: Sequence[str]
) -> "pd.DataFrame":
    """The columns that have one value in each series. Those `required` must."""
    from phytospec.io.cells import unified

    needed = [spectra.column(name).name for name in required]
    owned = spectra.meta[owner >= 0].apply(unified).groupby(owner[owner >= 0])
    varies, first = owned.nunique() > 1, owned.first()
    for name in needed:
        if varies[name].any():
            example = first[spectra.column(series).name][varies[name]].iloc[0]
            raise ValueError(
                f"The column {name!r} must have one value for each {series}, but {series} "
                f"{example} has several."
            )
    return first.loc[:, ~varies.any()]


@dataclass(frozen=True)
class Series(SampleKind):
    """Stacks the rows of each value of the column `series`, in the order of the column `time`."""

    noun = "series"
    series: str
    time: str
    times: Sequence[float] = ()  # Those of training, once it has settled them.
    time_names: Sequence[str] = ()

    @property
    def unit(self) -> str:
        return self.series

    @property
    def channel_names(self) -> list[str]:
        return list(self.time_names)

    def with_columns(self, series: str | None, time: str | None, is_training: bool) -> Self:
        return replace(self, series=series or self.series, time=time or self.time)

    def read(self, sources: list[Any], request: Request) -> Dataset:
        return self.stack(Spectrum().read(sources, request).spectra, request.columns)

    def stack(self, spectra: "Spectra", constant: Sequence[str] = ()) -> Dataset:
        """Series come in order of first appearance. Rows of one day are averaged."""
        import pandas as pd

        from phytospec.data.spectra import Spectra
        from phytospec.io.cells import unified
        from phytospec.io.times import as_times, as_visits

        owner = pd.factorize(unified(spectra.column(self.series)))[0]
        moments = np.where(owner < 0, np.nan, as_times(spectra.column(self.time)))
        if not np.isin(moments, self.times).any():
            moments = as_visits(moments, owner)
        if np.isnan(moments).all():
            raise ValueError(f"No row has both a {self.series} and a {self.time}.")
        kind = self if self.times else self._settled(spectra, owner, moments)
        times = np.array(kind.times)
        used = kind._usable(moments)
        cells = owner[used] * len(times) + np.searchsorted(times, moments[used])
        rows = spectra.values[used]
        means = pd.DataFrame(np.where(np.isfinite(rows), rows, np.nan)).groupby(cells).mean()
        shape = owner.max() + 1, len(times), spectra.bands
        values: Floats = (
            means.reindex(range(shape[0] * shape[1])).to_numpy(rows.dtype).reshape(shape)
        )

        missing = np.isnan(values).all(axis=2).sum(axis=1)
        if missing.any():
            warn(
                f"{np.count_nonzero(missing)} of {len(values)} series lack some of the "
                f"{len(times)} values of {self.time}. The {missing.sum()} gaps are interpolated in "
                "time, or at either end copied from the nearest. missing_times counts them."
            )
        values = _filled(values, times) if np.isnan(values).any() else values
        meta = _constant_columns(spectra, owner, self.series, constant)
        meta = meta.rename(columns={"missing_times": "data_missing_times"})
        summary = values.mean(axis=1), spectra.wavelengths, meta.assign(missing_times=missing)
        stacked = Spectra(*summary, files=spectra.files)
        step = f"Each {self.series}'s spectra at {len(times)} values of {self.time} were one series"
        gaps = f", and {missing.sum()} gaps were interpolated in time" if missing.any() else ""
        stacked.history = (*spectra.history, f"{step}{gaps}.")
        return Dataset(stacked, kind, values)

    def _settled(self, spectra: "Spectra", owner: Indices, moments: Floats) -> "Series":
        dated = np.flatnonzero(np.isfinite(moments))
        times, first, which = np.unique(moments[dated], return_index=True, return_inverse=True)
        present = len(np.unique(owner[dated] * len(times) + which))
        if 3 * present < (owner.max() + 1) * len(times):
            raise ValueError(
                f"The column {self.time!r} has {len(times)} values, and most series lack most of "
                "them. Give a column that the series share, such as days since inoculation."
            )
        names: Any = spectra.column(self.time).iloc[dated[first]]
        return replace(self, times=times.tolist(), time_names=list(map(str, names)))

    def _usable(self, moments: Floats) -> Indices:
        used = np.flatnonzero(np.isin(moments, self.times))
        known = f"the model's values of {self.time} ({', '.join(self.time_names)})"
        if not len(used):
            raise ValueError(f"No row has one of {known}.")
        if len(used) < len(moments):
            warn(
                f"{len(moments) - len(used)} rows have no {self.series}, or none of {known}, and "
                "are left out."
            )
        return used

    def step_rows(self, data: Dataset) -> Floats:
        return data.detail.reshape(-1, data.spectra.bands)

    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        """A 2-D network gets the days as channels. Any other model gets them end to end."""
        count, side = len(data.spectra), isqrt(rows.shape[1])
        if takes == Takes.SPECTRUM:
            return ArrayFeed(rows.reshape(count, -1))
        if takes == Takes.BOTH or side * side != rows.shape[1]:
            raise ValueError(
                "A series suits a 1-D network, or a 2-D one after the step GramianAngularField."
            )
        return ArrayFeed(None, np.moveaxis(rows.reshape(count, -1, side, side), 1, -1))
