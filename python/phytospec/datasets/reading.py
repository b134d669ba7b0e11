"""Samples from whatever `train`, `evaluate`, `compare` and `predict` accept."""

from dataclasses import replace
from typing import Any

from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.inputs import as_list
from phytospec.datasets.kinds.base import SampleKind
from phytospec.datasets.kinds.series import Series


def read_dataset(data: Any, kind: SampleKind, request: Request) -> Dataset:
    sources, options = as_list(data), request.options
    if not sources:
        raise ValueError("There are no data.")
    if options.series is not None or options.time is not None:
        if request.is_training and kind.is_one_spectrum:
            if options.series is None or options.time is None:
                raise ValueError("Give both series, such as the plant, and time, such as the day.")
            kind = Series(options.series, options.time)
        kind = kind.with_columns(options.series, options.time, request.is_training)
        request = request._replace(options=replace(options, series=None, time=None))
    return kind.read(sources, request)
