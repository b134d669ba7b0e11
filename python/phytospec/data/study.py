"""A study: a sheet with a row for each cube."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from phytospec.aliases import PathLike
from phytospec.data.capture import OPTIONAL_COLUMNS, Capture
from phytospec.data.columns import TIME_COLUMNS
from phytospec.data.cube import Cube, open_file
from phytospec.data.drawn import SUFFIX
from phytospec.data.drawn_links import link_drawn
from phytospec.data.layout import Layout
from phytospec.data.layout_files import of_sheet, place_columns, with_columns
from phytospec.io.column_names import column_key, find_column
from phytospec.io.listing import Locator
from phytospec.io.table import read_sheet
from phytospec.io.text import parse_number
from phytospec.options.declaring import Options


class Study:
    """The cubes of a trial, with their references, their labels and your own columns.

    Use `read_study` for a sheet. Looping over a study gives each row as a `Capture`.

    Parameters
    ----------
    captures : iterable of Capture
        One for each cube.
    sheets : iterable of Path, optional
        The sheets that they came from. Nothing is saved over them.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> study = ps.read_study(sheet)
    >>> len(study)
    4
    """

    def __init__(self, captures: Iterable[Capture], sheets: Iterable[Path] = ()) -> None:
        self.captures, self.sheets = list(captures), tuple(sheets)
        # Neighbouring rows mostly share their references, which are then averaged once.
        self._reference = lru_cache(maxsize=8)(lambda path: open_file(path).averaged())

    def __reduce__(self) -> tuple[Any, ...]:
        return Study, (self.captures, self.sheets)

    def __len__(self) -> int:
        return len(self.captures)

    def __iter__(self) -> Iterator[Capture]:
        return iter(self.captures)

    def __getitem__(self, rows: ArrayLike | slice) -> "Study":
        """Take some of the rows.

        Parameters
        ----------
        rows : slice, or array_like of int or bool
            The rows to keep.

        Returns
        -------
        Study
            Of those cubes alone.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> study = ps.read_study(sheet)
        >>> len(study[study.meta["treatment"] == "inoculated"])
        3
        """
        chosen = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        return Study((self.captures[row] for row in chosen), self.sheets)

    def __repr__(self) -> str:
        return f"<Study of {len(self)} cubes, with {list(self.meta.columns)}>"

    @property
    def meta(self) -> pd.DataFrame:
        """A DataFrame with a row for each cube: its name as ``cube``, and your own columns.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> study = ps.read_study(sheet)
        >>> study.meta["plant"].tolist()
        [1, 2, 3, 4]
        """
        return pd.DataFrame([{"cube": capture.name, **capture.columns} for capture in self])

    @property
    def paths(self) -> list[Path]:
        """The sheets, and the files that they name.

        :meta private:
        """
        return [*self.sheets, *(path for capture in self for path in capture.paths)]

    def note_whites(self, meta: pd.DataFrame) -> None:
        """Add the column `white` beside `cube`, if the cubes differ in it.

        :meta private:
        """
        whites = {c.name: c.settings.get("white") for c in self}
        names = {
            cube: Path(white).absolute()
            for cube, white in whites.items()
            if isinstance(white, str | Path)
        }
        if len(set(names.values())) > 1 and "white" not in meta:
            root = os.path.commonpath(list(names.values()))
            meta["white"] = meta["cube"].map(
                {k: os.path.relpath(v, root) for k, v in names.items()}
            )

    def open(self, row: int | Capture) -> Cube:
        """Open one row's cube.

        Parameters
        ----------
        row : int or Capture
            The row, counted from 0.

        Returns
        -------
        Cube
            It is calibrated if the row has references or a panel.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> study = ps.read_study(sheet)
        >>> study.open(0)
        <Cube 32 x 48 x 20 bands (400-1000 nm), calibrated>
        """
        capture = row if isinstance(row, Capture) else self.captures[row]
        return capture.open(self._reference)

    def with_drawn_labels(self) -> "Study":
        """Labels that were drawn in the viewer take the place of the sheet's.

        :meta private:
        """
        return Study(map(Capture.with_drawn_labels, self), self.sheets)

    def with_defaults(self, options: Options) -> "Study":
        """Fill in the optional columns where the sheet leaves them empty.

        :meta private:
        """
        return Study((capture.with_defaults(options) for capture in self), self.sheets)


def _setting(name: str, value: Any, sheet: Path, line: Any, locate: Callable[[str], Path]) -> Any:
    if name == "panel":
        return str(value)
    if name == "wavelengths" and not Path(str(value)).suffix[1:].isalpha():
        return str(value)
    if name == "align_bands":
        return str(value).casefold() in ("1", "1.0", "true", "yes")
    if name not in ("cube", "white", "dark", "labels", "wavelengths", "layout"):
        number = parse_number(value)
        if number is not None:
            return number
        if name != "panel_reflectance" or not Path(str(value)).suffix[1:].isalpha():
            raise ValueError(f"{sheet}, line {line}: {name} must be a number, not {value!r}.")
    return locate(str(value))


def _places_of(rows: pd.DataFrame, name: str, given: Layout | None, sheet: Path) -> Layout:
    """`rows` are one cube's, and have only the columns in which they differ or name a place."""
    columns = place_columns(rows.columns)
    if given is not None and len(columns) == 1:
        return with_columns(given, rows, columns[0])
    return of_sheet(rows, f"{sheet}, for {name}")


def _gathered(captures: list[Capture], sheet: Path) -> list[Capture]:
    """Rows that repeat a cube with different wells or boxes become one, with a layout."""
    columns = place_columns(list(captures[0].columns))
    apart = [name for name in captures[0].columns if column_key(name) in (*TIME_COLUMNS, "plate")]
    by_cube: dict[Any, list[Capture]] = {}
    for capture in captures:
        visit = [str(cell) for name, cell in capture.columns.items() if name in apart]
        by_cube.setdefault((capture.cube, *visit), []).append(capture)
    places = ({str([each.columns[c] for c in columns]) for each in own} for own in by_cube.values())
    if not columns or max(map(len, places)) == 1:
        return captures
    gathered = []
    for first, *others in by_cube.values():
        settings = dict(first.settings)
        for name, value in (item for each in others for item in each.settings.items()):
            if settings.setdefault(name, value) != value:
                raise ValueError(f"{sheet}: the rows of {first.name} differ in {name}.")
        rows = pd.DataFrame([each.columns for each in (first, *others)])
        shared = [
            c for c in rows.columns if c not in columns and rows[c].nunique(dropna=False) == 1
        ]
        whole = replace(first, settings=settings, columns={c: first.columns[c] for c in shared})
        layout = _places_of(rows.drop(columns=shared), first.name, whole.layout, sheet)
        gathered.append(replace(whole, settings=settings | {"layout": layout}))
    return gathered


def read_study(path: PathLike) -> Study:
    """Read a study sheet, which has a row for each cube.

    Parameters
    ----------
    path : path
        A CSV or XLSX sheet with a column ``cube`` or ``image``. Paths in it are relative to the
        sheet. Optional columns such as ``white``, ``dark``, ``labels`` and ``layout`` say how to
        read each cube. All others are your own, and come along into the results.

    Returns
    -------
    Study
        No cube is opened yet.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> ps.read_study(sheet).meta["treatment"].tolist()
    ['inoculated', 'inoculated', 'inoculated', 'control']
    """
    path = Path(path)
    sheet = read_sheet(path, ["cube"], {"image": "cube"})
    known = {find_column(sheet.columns, name): name for name in ("cube", *OPTIONAL_COLUMNS)}
    layouts = sheet.get(find_column(sheet.columns, "layout"), pd.Series())
    if not any(Path(str(cell)).suffix[1:].isalpha() for cell in layouts.dropna()):
        known.pop(layouts.name, None)  # Such as "randomised blocks".
    captures, locate = [], cache(Locator(path.parent))
    for line, row in sheet.to_dict("index").items():
        if pd.isna(row["cube"]):
            raise ValueError(f"{path}, line {line}: the cube is missing.")
        settings = {
            known[column]: _setting(known[column], value, path, line, locate)
            for column, value in row.items()
            if column in known and pd.notna(value)
        }
        own = {str(column): value for column, value in row.items() if column not in known}
        name = str(row["cube"]).replace("\\", "/")
        captures.append(Capture(settings.pop("cube"), name, settings, own))
    if not captures:
        raise ValueError(f"{path} lists no cubes.")
    captures = _gathered(captures, path)
    cubes = [(each.name, Path(str(each.cube))) for each in captures]
    drawings = link_drawn(path.with_suffix(SUFFIX), cubes, may_borrow=True)
    rows = zip(captures, drawings, strict=True)
    return Study((replace(capture, drawn=drawn) for capture, drawn in rows), [path])
