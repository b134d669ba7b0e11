"""A map by a model that looks at each pixel's neighbours."""

import numpy as np

from phytospec.aliases import Floats, Image, Mask
from phytospec.datasets.kinds.base import Context, Mapper
from phytospec.datasets.labelled_images import LabelledImages
from phytospec.engine.backends import on_backend
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, Plan, QualityFlags
from phytospec.engine.stages import Softmax
from phytospec.engine.windows import Windows
from phytospec.nn.context import GRID, REACH, Runner, run_by_core


def finite_features(features: Floats) -> tuple[Floats, Mask | None]:
    """With the mean, which is 0, where there are no data; and those that have data, if not all."""
    known = np.isfinite(features[..., 0])  # One missing value spoils them all.
    if known.all():
        return features, None
    features[~known] = 0
    return features, known


class ContextMapper(Mapper):
    """A mask changes no answer, since the pixels outside it are context too."""

    reads_outside_mask = True

    def __init__(self, context: Context, backend: str) -> None:
        self._features, self._network = on_backend(context.features, backend), context.network
        self._run: Runner = run_by_core
        if self._features is not context.features:
            from phytospec.nn.context_device import run_on_device

            self._run = run_on_device
        self._softmax = Plan(context.network.outputs, [Softmax(context.network.outputs)])
        self.bands_read = context.features.bands_read
        binning = context.network.binning
        self.halo = self.fewest_lines = (REACH + GRID + (binning > 1)) * binning
        self._cube_lines = 0  # Those of a stream are not known.

    def prepare(self, pixels: Pixels, mask: Image | None, windows: Windows) -> None:
        self._cube_lines = windows.shape[0]

    def run(
        self,
        pixels: Pixels,
        mask: Mask | None,
        first_line: int,
        classify: bool,
        found: QualityFlags | None,
    ) -> Answer:
        features, known = finite_features(self._features.run(pixels, quality=found).values)
        # The network's grid starts at the cube's first line. Lines before it here are halo.
        start = -first_line % (GRID * self._network.binning)
        top = self.halo if first_line else 0
        bottom = self.halo if first_line + len(features) < self._cube_lines else 0
        wanted = range(top - start, len(features) - bottom - start)
        scores = self._network.scores(features[start:], self._run, wanted)
        scores = np.pad(scores, [(start, 0), (0, 0), (0, 0)]) if start else scores
        if known is not None:
            mask = known if mask is None else known & mask
        return self._softmax.run(Pixels.of(scores), mask, classify=classify)


def answer_in_context(images: LabelledImages, context: Context, backend: str) -> Floats:
    """The probabilities of the table's pixels, as their cubes' maps have them."""
    places = images.places
    answers = np.empty((len(places), context.network.outputs), np.float32)
    for number, rows in images.by_source():
        cube = images.sources[number].cube()
        own = context._replace(features=images.plan_for(cube, context.features))
        mapper, windows = ContextMapper(own, backend), Windows.of(cube.shape)
        for lines in windows:
            some = rows[(places[rows, 1] >= lines.start) & (places[rows, 1] < lines.stop)]
            if len(some):
                wider = windows.widened(lines, mapper.halo)[0]
                found = mapper.run(cube.pixels.take_lines(wider), None, wider.start, False, None)
                answers[some] = found.values[places[some, 1] - wider.start, places[some, 2]]
    return answers
