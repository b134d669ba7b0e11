"""Samples from whatever `train`, `evaluate`, `compare` and `predict` accept."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Unpack

from phytospec.data.capture import OPTIONAL_COLUMNS
from phytospec.datasets.extraction import extract, mask_files
from phytospec.datasets.inputs import as_list, as_study, read_unless_cubes
from phytospec.datasets.kinds.base import CubeKind, Dataset, SampleKind
from phytospec.datasets.kinds.series import Series
from phytospec.datasets.options import DataOptions
from phytospec.io.table import column_key


def read_dataset(
    data: Any,
    layout: SampleKind | None = None,
    *,
    columns: Sequence[str] = (),
    extraction: dict[str, Any] | None = None,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Dataset:
    """For training, `columns` are the target and any group, and `extraction` the recipe's."""
    for name in options.keys() - DataOptions.__annotations__.keys():
        raise TypeError(f"There is no argument {name!r}.")
    mask = options.pop("mask", "auto")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    layout = _with_series(layout, given.pop("series", None), given.pop("time", None), bool(columns))
    sources = as_list(data)
    if not sources:
        raise ValueError("There are no data.")
    spectra = read_unless_cubes(sources, given)
    # Drawing on a few cubes must not take the others from a job that is not about those labels.
    drawn = bool(columns) and column_key(columns[0]) == "label" and "labels" not in given
    if isinstance(layout, CubeKind):
        if spectra is not None:
            raise ValueError(
                "This recipe looks at images, so it needs cubes or a study, not a table of spectra."
            )
        return _read_cubes(layout, sources, mask, columns[0] if columns else None, drawn, given)
    if spectra is None:
        _refuse(given.keys() & {"stride"}, "patches")
        defaults = {} if "per" in given else extraction or {}
        spectra = extract(sources, mask=mask, seed=seed, drawn=drawn, **defaults | given)
    else:
        _refuse(given, "cubes, but the data are a table of spectra")
    return layout.stack(spectra, columns) if isinstance(layout, Series) else Dataset(spectra)


def _refuse(names: Any, use: str) -> None:
    for name in sorted(names):
        raise ValueError(f"{name} applies to {use}.")


def _with_series(
    layout: SampleKind | None, series: str | None, time: str | None, is_training: bool
) -> SampleKind | None:
    if isinstance(layout, Series):
        return replace(layout, series=series or layout.series, time=time or layout.time)
    if series is time is None:
        return layout
    if layout is not None or not is_training:
        raise ValueError(
            f"series and time do not suit {'this recipe' if is_training else 'this model'}, which "
            "looks at one day at a time."
        )
    if series is None or time is None:
        raise ValueError("Give both series, such as the plant, and time, such as the day.")
    return Series(series, time)


def _read_cubes(
    layout: Any,
    sources: list[Any],
    mask: Any,
    target: str | None,
    drawn: bool,
    given: dict[str, Any],
) -> Dataset:
    study = as_study(sources, **{name: given.pop(name, None) for name in OPTIONAL_COLUMNS})
    study = study.with_drawn_labels() if drawn else study
    settable = {field.name for field in fields(layout)} if target else set()
    _refuse(given.keys() - settable, "other recipes" if target else "training")
    data: Dataset = replace(layout, **given).read(study, mask, target)
    study.note_whites(data.spectra.meta)
    data.spectra.files += (*study.paths, *mask_files(mask))
    return data
