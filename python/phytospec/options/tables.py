"""How files of spectra are read, where they do not say."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from phytospec.options.cubes import WavelengthOptions
from phytospec.options.declaring import option

if TYPE_CHECKING:
    from phytospec.aliases import PathLike


@dataclass(frozen=True)
class SpectraOptions(WavelengthOptions):
    labels: PathLike | None = option(
        None, Path, "A sheet of labels, with a column that names the files."
    )
    _: KW_ONLY
    splice: bool = option(
        False, bool, "Remove the jumps where one detector's range meets the next."
    )
    unit: Literal["nm", "cm-1"] | None = option(
        None, str, "The unit of a table's band headings: nm or cm-1.", choices=("nm", "cm-1")
    )
    header: bool | None = option(None, bool, "Whether a table's first row is its header.")
    spectra_in: Literal["rows", "columns"] | None = option(
        None,
        str,
        "Whether spectra lie in rows or columns, if no wavelengths show it.",
        choices=("rows", "columns"),
    )
    label_column: Literal["first", "last"] | None = option(
        None,
        str,
        "The column of classes in a table without a header: first or last.",
        choices=("first", "last"),
    )
    column: str | None = option(
        None, str, "The values to read, where each spectrum has several, such as target."
    )
    sheet: str | None = option(None, str, "One sheet of a workbook. By default, all with spectra.")
    variable: str | None = option(None, str, "The array's name in a MAT, HDF5 or NumPy file.")
