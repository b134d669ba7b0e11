"""What every kind of sample does. Callers never ask which kind they have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from phytospec.aliases import Floats, Image, Indices, Mask
from phytospec.datasets.dataset import Dataset, Request
from phytospec.engine.backends import Settled, on_backend, settled_backend
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityFlags
from phytospec.engine.stages import Stage
from phytospec.engine.windows import Windows
from phytospec.nn.catalogue import Takes, takes
from phytospec.nn.context import ContextNetwork
from phytospec.nn.feed import Feed
from phytospec.nn.stage import Network
from phytospec.threads import prefetch

if TYPE_CHECKING:
    import pandas as pd


class Context(NamedTuple):
    """What maps images: the features of each pixel, and a network that sees their neighbours."""

    features: Plan
    network: ContextNetwork

    def after(self, conversion: Plan) -> "Context":
        stages = [*conversion.stages, *self.features.stages]
        return Context(Plan(conversion.inputs, stages), self.network)


class Plans(NamedTuple):
    """A model's stages. Its kind of sample assembles what `steps` make, for `head` to answer."""

    steps: Plan
    head: Plan
    context: Context | None = None  # It answers for pixels of cubes, in place of the others.

    @property
    def stages(self) -> tuple[Stage, ...]:
        return self.steps.stages + self.head.stages

    @property
    def network(self) -> Network | None:
        return next((stage for stage in self.stages if isinstance(stage, Network)), None)

    @property
    def head_takes(self) -> Takes:
        return Takes.SPECTRUM if self.network is None else takes(self.network.name)

    def backend_for(self, pixels: int, backend: str) -> Settled:
        if self.context is None:
            return settled_backend(backend, self.steps, pixels)
        features, network = self.context
        return settled_backend(backend, features, pixels, network.products_per_pixel)

    def cut_before(self, stage: Stage) -> "Plans":
        count, before_head = self.stages.index(stage), len(self.steps.stages)
        steps = Plan(self.steps.inputs, self.steps.stages[:count])
        if count < before_head:
            return Plans(steps, Plan(steps.outputs, []))
        return Plans(steps, Plan(self.head.inputs, self.head.stages[: count - before_head]))

    def apply_head(self, rows: Floats, backend: str = "native") -> Floats:
        for first in self.head.stages[:1]:
            # A plan would pass over rows with background.
            if isinstance(first, Network) and first.image:
                return Plan(first.outputs, self.head.stages[1:]).transform(first(rows))
        return on_backend(self.head, backend).transform(rows)


class Mapper(ABC):
    """How a kind of sample answers for a window of pixels."""

    bands_read: Indices
    halo = 0  # The lines that it needs above and below those that it is to get right.
    fewest_lines = 1  # That are worth answering for at once, given the halo.
    reads_outside_mask = False
    needs_whole_cube = False  # Whether `prepare` must see the cube first.
    judges_pixels = True  # Whether the model knows what a familiar pixel is.

    def prepare(self, pixels: Pixels, mask: Image | None, windows: Windows) -> None:
        return

    @abstractmethod
    def run(
        self,
        pixels: Pixels,
        mask: Mask | None,
        first_line: int,
        classify: bool,
        found: QualityFlags,
    ) -> Answer: ...


class SampleKind(ABC):
    """A frozen dataclass, whose name and fields are part of the model file format."""

    noun: ClassVar[str]  # What messages call its samples.
    is_one_spectrum: ClassVar[bool] = False
    has_images: ClassVar[bool] = False
    makes_maps: ClassVar[bool] = False
    converts_bands: ClassVar[bool] = True  # Whether other bands and scales can be converted.

    @property
    def unit(self) -> str:
        """What the rows of its table stand for, if no group is named."""
        return "distinct spectrum"

    @property
    def channel_names(self) -> list[str] | None:
        """Those of a sample's `step_rows`, if it has several."""
        return None

    def record(self) -> dict[str, Any] | None:
        return {"kind": type(self).__name__, **asdict(self)}  # type: ignore[call-overload]

    def with_columns(self, series: str | None, time: str | None, is_training: bool) -> Self:
        raise ValueError(
            f"series and time do not suit {'this recipe' if is_training else 'this model'}, which "
            "looks at one day at a time."
        )

    @abstractmethod
    def read(self, sources: list[Any], request: Request) -> Dataset:
        """For prediction, the kind stays as it is."""

    def step_rows(self, data: Dataset) -> Floats:
        return data.spectra.values

    def fitted(self, data: Dataset) -> Self:
        """With whatever it learns from the training samples."""
        return self

    @abstractmethod
    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        """The last step's input. `rows` are what `steps` made of `step_rows`."""

    def nudged(self, values: Floats, rows: Floats) -> Floats:
        """A feed's `values` for copies of one sample, with the changes that their `rows` have."""
        return values

    def colour_image(self, data: Dataset, row: int) -> Floats:
        raise ValueError('It needs a recipe whose [input] has kind = "plant".')

    def content(self, data: Dataset) -> Any:
        """What tells its samples from others, besides their `step_rows`."""
        return data.detail

    def plans(self, bands: int, steps: Sequence[Stage], last: Sequence[Stage]) -> Plans:
        return Plans(Plan(bands, steps), Plan(last[0].inputs, last))

    def answer(self, data: Dataset, plans: Plans, backend: str) -> Floats:
        """A row for each sample, which is not finite where there is no answer."""
        rows = on_backend(plans.steps, backend).transform(data.step_rows())
        feed = self.feed(data, plans.steps, rows, plans.head_takes)
        usable = np.flatnonzero(np.isfinite(rows).reshape(len(feed), -1).all(axis=1))
        values = np.full((len(feed), plans.head.outputs), np.nan)
        for some, chunk in prefetch(feed.chunks(usable, 256 * feed.rows_within(1 << 13))):
            values[some] = plans.apply_head(chunk, backend)
        return values

    def pool(
        self, data: Dataset, values: Floats, groups: Indices | None = None
    ) -> tuple[Indices, Floats]:
        """The first sample of each thing that gets one answer, and that answer.

        `groups` are given when scoring.
        """
        return np.arange(len(values)), values

    def pooled_meta(self, data: Dataset, firsts: Indices) -> "pd.DataFrame":
        return data.spectra.meta

    def apart(self, data: Dataset, training: Indices, held_out: Indices) -> Indices:
        """The training samples that share no pixel with a held-out one."""
        return training

    def require_maps(self) -> None:
        if not self.makes_maps:
            raise ValueError(
                f"This model answers for whole {self.noun}, so it makes no map. Use predict."
            )

    def mapper(self, plans: Plans, backend: str) -> Mapper:
        raise NotImplementedError


def pooled(answer: Floats, units: Indices) -> tuple[Indices, Floats]:
    """Each unit's first row, and the mean of its rows that have an answer."""
    known = np.isfinite(answer).all(axis=1)
    sums = np.zeros((units.max() + 1, answer.shape[1]))
    np.add.at(sums, units[known], answer[known])
    with np.errstate(invalid="ignore"):
        return np.unique(units, return_index=True)[1], sums / np.bincount(units, known)[:, None]
