"""Samples as they were read, and what was asked for in reading them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from phytospec.aliases import Floats, Indices
from phytospec.options.data import DataOptions

if TYPE_CHECKING:
    from phytospec.data.spectra import Spectra
    from phytospec.datasets.kinds.base import SampleKind


class Dataset(NamedTuple):
    spectra: "Spectra"  # Each sample's mean spectrum and columns.
    kind: "SampleKind"  # It has settled whatever depends on the data.
    detail: Any = None  # What else the kind holds of each sample. An index array picks from it.

    def take(self, rows: Indices) -> "Dataset":
        detail = None if self.detail is None else self.detail[rows]
        return Dataset(self.spectra[rows], self.kind, detail)

    def step_rows(self) -> Floats:
        """The spectra that a recipe's steps see: the same number for each sample, in turn."""
        return self.kind.step_rows(self)


class Request(NamedTuple):
    """All but `options` are for training."""

    options: DataOptions
    is_training: bool = False
    target: str | None = None
    columns: Sequence[str] = ()  # Those that each sample needs one value of.
    extraction: Mapping[str, Any] = {}  # A recipe's defaults for `extract`.

    @property
    def takes_drawn_labels(self) -> bool:
        """Drawing on a few cubes must not take the others from a job that is not about labels."""
        return str(self.target).strip().casefold() == "label" and self.options.labels is None

    def refuse_all_but(self, allowed: Sequence[str], use: str) -> None:
        for name in sorted(self.options.given(DataOptions).keys() - {"mask", *allowed}):
            raise ValueError(f"{name} applies to {use}.")
