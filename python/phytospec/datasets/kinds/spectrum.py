"""The usual sample: one spectrum, of a pixel, an area or a row of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phytospec.aliases import Floats, Mask
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.base import Mapper, Plans, SampleKind
from phytospec.datasets.kinds.context_map import ContextMapper, answer_in_context
from phytospec.engine.backends import on_backend, settled_backend
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityFlags
from phytospec.engine.stages import Stage
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import ArrayFeed, Feed
from phytospec.options.data import ExtractOptions


class _PixelMapper(Mapper):
    def __init__(self, plan: Plan) -> None:
        self.plan, self.bands_read = plan, plan.bands_read

    def run(
        self,
        pixels: Pixels,
        mask: Mask | None,
        first_line: int,
        classify: bool,
        found: QualityFlags,
    ) -> Answer:
        return self.plan.run(pixels, mask, classify=classify, quality=found)


@dataclass(frozen=True)
class Spectrum(SampleKind):
    """There is nothing to assemble, so all its stages are `steps`, and run in one pass."""

    noun = "spectra"
    is_one_spectrum = True
    makes_maps = True

    def record(self) -> None:
        return None

    def read(self, sources: list[Any], request: Request) -> Dataset:
        from phytospec.datasets.extraction import extract_dataset  # Mapping does without pandas.
        from phytospec.datasets.inputs import read_unless_cubes

        options = request.options
        spectra = read_unless_cubes(sources, options.labels, options.wavelengths)
        if spectra is not None:
            request.refuse_all_but(
                ["labels", "wavelengths"], "cubes, but the data are a table of spectra"
            )
            return Dataset(spectra, self)
        request.refuse_all_but(list(ExtractOptions.about()), "patches")
        chosen = dict(request.extraction if options.per is None else {})
        chosen |= options.given(ExtractOptions) | {"mask": options.mask}
        wanted = ExtractOptions(drawn=request.takes_drawn_labels, **chosen)
        spectra, images = extract_dataset(sources, wanted)
        return Dataset(spectra, self, images)

    def content(self, data: Dataset) -> None:
        """Their pixels will do for the images."""

    def feed(self, data: Dataset, steps: Plan, rows: Floats, takes: Takes) -> Feed:
        return ArrayFeed(rows)

    def plans(self, bands: int, steps: Sequence[Stage], last: Sequence[Stage]) -> Plans:
        whole = Plan(bands, [*steps, *last])
        return Plans(whole, Plan(whole.outputs, []))

    def answer(self, data: Dataset, plans: Plans, backend: str) -> Floats:
        if plans.context is not None and data.detail is not None:
            return answer_in_context(data.detail, plans.context, backend)
        backend = settled_backend(backend, plans.steps, len(data.spectra))
        return on_backend(plans.steps, backend).transform(data.spectra.values)

    def mapper(self, plans: Plans, backend: str) -> Mapper:
        if plans.context is not None:
            return ContextMapper(plans.context, backend)
        return _PixelMapper(on_backend(plans.steps, backend))
