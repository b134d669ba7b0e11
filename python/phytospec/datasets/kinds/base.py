"""What every layout does."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.engine.plan import Plan
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import Feed

if TYPE_CHECKING:
    from phytospec.data.spectra import Spectra
    from phytospec.data.study import Study
    from phytospec.segment.leaf_mask import MaskChoice


class Dataset(NamedTuple):
    """Samples as they were read. `layout` has settled whatever depends on the data."""

    spectra: "Spectra"  # Each sample's mean spectrum and columns.
    layout: "SampleKind | None" = None
    detail: Any = None  # What else the layout holds of each sample. An index array picks from it.

    @property
    def noun(self) -> str:
        return "spectra" if self.layout is None else self.layout.noun

    def take(self, rows: Indices) -> "Dataset":
        detail = None if self.detail is None else self.detail[rows]
        return Dataset(self.spectra[rows], self.layout, detail)

    def step_rows(self) -> Floats:
        """The spectra that a recipe's steps see: the same number for each sample, in turn."""
        return self.spectra.values if self.layout is None else self.layout.step_rows(self)


class SampleKind(ABC):
    """A frozen dataclass, whose name and fields are part of the model file format."""

    noun: ClassVar[str]  # What messages call its samples.

    def step_rows(self, data: Dataset) -> Floats:
        return data.spectra.values

    def fitted(self, data: Dataset) -> Self:
        """With whatever it learns from the training samples."""
        return self

    @abstractmethod
    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        """The last step's input. `rows` are what `steps` made of `step_rows`."""

    def answer_units(self, data: Dataset, groups: Indices | None = None) -> Indices:
        """Samples that share a number share one answer. `groups` are given when scoring."""
        return np.arange(len(data.spectra))

    def apart(self, data: Dataset, training: Indices, held_out: Indices) -> Indices:
        """The training samples that share no pixel with a held-out one."""
        return training


class CubeKind(SampleKind):
    """A layout that reads cubes itself."""

    @abstractmethod
    def read(self, study: "Study", mask: "MaskChoice", target: str | None) -> Dataset:
        """Without `target`, the samples are for prediction, and the layout stays as it is."""
