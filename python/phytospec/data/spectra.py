"""A table of spectra, with what is known about each."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from phytospec.aliases import Floats, PathLike
from phytospec.data.bands import describe_bands, require_same_bands
from phytospec.data.notebook_hook import ShownInNotebooks
from phytospec.engine.pixels import as_readable, float_type
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.column_names import find_column
from phytospec.io.headings import band_columns
from phytospec.io.spectra_table import write_spectra_table
from phytospec.io.wavelengths import is_descending
from phytospec.kernels.arrays import as_wavelengths


class Spectra(ShownInNotebooks):
    """A table of spectra, with what is known about each.

    Use `read_spectra` for files. If the wavelengths descend, the bands are reversed.

    Parameters
    ----------
    values : array_like of shape (n, bands)
        A row for each spectrum.
    wavelengths : array_like of shape (bands,), optional
        Each band's centre, in nm.
    meta : DataFrame or dict, optional
        Columns with a row for each spectrum, such as its label and its plant.
    files : iterable of Path, optional
        The files that the values came from. Nothing is saved over them.

    Attributes
    ----------
    values : ndarray of shape (n, bands)
        The spectra, as floats.
    wavelengths : ndarray of shape (bands,) or None
        In nm.
    meta : DataFrame
        The other columns.

    Examples
    --------
    >>> import phytospec as ps
    >>> meta = {"label": ["healthy", "rust"]}
    >>> spectra = ps.Spectra([[0.05, 0.5], [0.2, 0.4]], [670, 800], meta)
    >>> spectra
    <Spectra 2 x 2 bands (670-800 nm), with ['label']>
    """

    def __init__(
        self,
        values: ArrayLike,
        wavelengths: ArrayLike | None = None,
        meta: pd.DataFrame | dict[str, Any] | None = None,
        *,
        files: Iterable[Path] = (),
    ) -> None:
        table = np.atleast_2d(as_readable(values))
        if table.ndim != 2 or table.shape[1] == 0:
            raise ValueError(f"Spectra are (n, bands), not of shape {table.shape}.")
        self.values: Floats = table.astype(float_type(table.dtype), copy=False)
        self.wavelengths = as_wavelengths(wavelengths, table.shape[1])
        if self.wavelengths is not None and is_descending(self.wavelengths):
            self.values, self.wavelengths = self.values[:, ::-1], self.wavelengths[::-1].copy()
        frame = meta if isinstance(meta, pd.DataFrame) else pd.DataFrame(meta)
        self.meta = frame.reset_index(drop=True)
        if self.meta.columns.empty:
            self.meta = pd.DataFrame(index=range(len(table)))
        if len(self.meta) != len(table):
            raise ValueError(f"meta has {len(self.meta)} rows for {len(table)} spectra.")
        self.files = tuple(files)
        self.notes: tuple[str, ...] = ()  # What was assumed in reading them.
        self.history: tuple[str, ...] = ()  # How they were made, as sentences for the methods.

    @property
    def bands(self) -> int:
        """The number of bands.

        Examples
        --------
        >>> import phytospec as ps
        >>> ps.Spectra([[0.05, 0.5, 0.4]]).bands
        3
        """
        return int(self.values.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of spectra and bands.

        Examples
        --------
        >>> import phytospec as ps
        >>> ps.Spectra([[0.05, 0.5, 0.4]]).shape
        (1, 3)
        """
        return self.values.shape

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: ArrayLike | slice) -> "Spectra":
        """Take some of the spectra.

        Parameters
        ----------
        rows : slice, or array_like of int or bool
            The rows to keep.

        Returns
        -------
        Spectra
            Those rows, with their part of ``meta``.

        Examples
        --------
        >>> import phytospec as ps
        >>> meta = {"label": ["healthy", "rust"]}
        >>> spectra = ps.Spectra([[0.05, 0.5], [0.2, 0.4]], [670, 800], meta)
        >>> len(spectra[spectra.meta["label"] == "rust"])
        1
        """
        chosen = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        some = Spectra(
            self.values[chosen], self.wavelengths, self.meta.iloc[chosen], files=self.files
        )
        some.history = self.history
        return some

    def __repr__(self) -> str:
        bands = describe_bands(self.bands, self.wavelengths)
        return f"<Spectra {len(self)} x {bands}, with {list(self.meta.columns)}>"

    def column(self, name: str) -> "pd.Series[Any]":
        """Get a column of ``meta``.

        Parameters
        ----------
        name : str
            Its name, in any letter case.

        Returns
        -------
        Series
            A value for each spectrum.

        Examples
        --------
        >>> import phytospec as ps
        >>> meta = {"label": ["healthy", "rust"]}
        >>> spectra = ps.Spectra([[0.05, 0.5], [0.2, 0.4]], [670, 800], meta)
        >>> spectra.column("Label").tolist()
        ['healthy', 'rust']
        """
        found = find_column(self.meta.columns, name)
        if found is None:
            present = ", ".join(map(repr, self.meta.columns)) or "none but the bands"
            raise ValueError(f"The column {name!r} is missing. The data's columns are: {present}.")
        return self.meta[found]

    def has(self, *names: str) -> bool:
        """Tell whether ``meta`` has some columns.

        Parameters
        ----------
        *names : str
            Their names, in any letter case.

        Returns
        -------
        bool
            True if it has them all.

        Examples
        --------
        >>> import phytospec as ps
        >>> meta = {"label": ["healthy", "rust"]}
        >>> spectra = ps.Spectra([[0.05, 0.5], [0.2, 0.4]], [670, 800], meta)
        >>> spectra.has("label", "plant")
        False
        """
        return all(find_column(self.meta.columns, name) is not None for name in names)

    def save(self, path: PathLike) -> None:
        """Write a CSV file that `read_spectra` reads.

        Parameters
        ----------
        path : path
            The file to write. It gets the columns of ``meta``, and one for each band.

        Examples
        --------
        >>> import phytospec as ps
        >>> meta = {"label": ["healthy", "rust"]}
        >>> spectra = ps.Spectra([[0.05, 0.5], [0.2, 0.4]], [670, 800], meta)
        >>> spectra.save("leaves.csv")
        >>> ps.read_spectra("leaves.csv").wavelengths
        array([670., 800.])
        """
        refuse_to_overwrite([Path(path)], self.files)
        write_spectra_table(Path(path), self.values, self.wavelengths, self.meta)


def join_spectra(parts: Sequence[Spectra]) -> Spectra:
    """Stack tables that have the same bands."""
    if len(parts) == 1:
        return parts[0]
    model = next((part for part in parts if part.wavelengths is not None), parts[0])

    def side(part: Spectra) -> tuple[str, int, Floats | None]:
        return str(part.files[0]) if part.files else "One table", part.bands, part.wavelengths

    names: list[Any] = []
    metas = []
    for part in parts:
        require_same_bands(side(part), side(model))
        known = {name: find_column(names, str(name)) or name for name in part.meta.columns}
        names += [name for name in known.values() if name not in names]
        metas.append(part.meta.rename(columns=known))
    joined = Spectra(
        np.concatenate([part.values for part in parts]),
        model.wavelengths,
        pd.concat(metas, ignore_index=True),
        files=dict.fromkeys(file for part in parts for file in part.files),
    )
    joined.notes = parts[0].notes
    joined.history = tuple(dict.fromkeys(step for part in parts for step in part.history))
    return joined


def from_frame(frame: pd.DataFrame) -> Spectra:
    """The columns with band headings are the spectra or, if there are none, all columns are."""
    bands = band_columns(list(map(str, frame.columns)))
    if not bands.columns:
        return Spectra(frame)
    others = np.setdiff1d(np.arange(frame.shape[1]), bands.columns)
    return Spectra(frame.iloc[:, bands.columns], bands.wavelengths, frame.iloc[:, others])
