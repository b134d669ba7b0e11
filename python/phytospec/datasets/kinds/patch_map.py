"""A map from the answers for patches."""

from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Floats, Image, Indices, Mask
from phytospec.data.band_images import band_means
from phytospec.datasets.dataset import Dataset
from phytospec.datasets.kinds.base import Mapper, Plans
from phytospec.datasets.kinds.cubes import span_of
from phytospec.datasets.kinds.patch_feed import PatchSet, covers_of, packed, patch_means
from phytospec.engine.pixels import Pixels
from phytospec.engine.plan import Answer, QualityFlags, check_quality, decided
from phytospec.engine.windows import Windows

if TYPE_CHECKING:
    from phytospec.datasets.kinds.patches import Patches


def _stretched(values: Floats, centres: Indices, length: int) -> Floats:
    """Interpolate along the first axis, from `centres` to every pixel."""
    places = np.interp(np.arange(length), centres, np.arange(len(centres)))
    before = places.astype(np.intp)
    share = (places - before).astype(np.float32)[:, None, None]
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(values) - 1)] * share


class PatchMapper(Mapper):
    """A pixel blends the four patches around it, by their nearness and their share of leaf."""

    needs_whole_cube = True  # The patches are spread evenly over its mask.
    judges_pixels = False  # It knows only the means of patches, which say little about a pixel.

    def __init__(self, kind: "Patches", plans: Plans, backend: str) -> None:
        assert kind.size is not None
        assert kind.stride is not None
        self._kind, self._plans, self._backend = kind, plans, backend
        self._size, self._stride = kind.size, min(kind.stride, max(1, kind.size // 2))
        self.halo = self._size + self._stride
        self.bands_read = np.arange(plans.steps.inputs)

    def prepare(self, pixels: Pixels, mask: Image | None, windows: Windows) -> None:
        def wanted(lines: slice) -> Mask:
            brightness = band_means(pixels.take_lines(lines), [self.bands_read])[0]
            return np.isfinite(brightness) & (True if mask is None else mask[lines])

        self._wanted = inside = windows.image(wanted)
        down = np.concatenate([inside[lines].any(axis=1) for lines in windows])
        across = np.any([inside[lines].any(axis=0) for lines in windows], axis=0)
        self._tops, self._lefts = self._kind.grid((span_of(down), span_of(across)), self._stride)

    def run(
        self,
        pixels: Pixels,
        mask: Mask | None,
        first_line: int,
        classify: bool,
        found: QualityFlags,
    ) -> Answer:
        check_quality(pixels, mask, found)
        wanted = self._wanted[first_line : first_line + pixels.shape[0]]
        if not wanted.any():
            return decided(np.full((*wanted.shape, self._plans.head.outputs), np.nan), classify)
        tops = self._tops - first_line
        tops = tops[(tops > -self._size) & (tops < len(wanted))]
        return decided(self._blended(pixels, wanted, tops), classify)

    def _blended(self, pixels: Pixels, wanted: Mask, tops: Indices) -> Floats:
        """(lines, samples, outputs), with NaN where there is no answer."""
        from phytospec.data.spectra import Spectra

        size, lefts, (lines, samples, bands) = self._size, self._lefts, pixels.shape
        covers = covers_of(wanted, tops, lefts, size)
        down, across = np.nonzero(covers)
        seen = wanted if self._kind.masked else np.ones_like(wanted)
        places = PatchSet.places_in(pixels, 0, tops[down], lefts[across])
        patches = PatchSet(lambda _: pixels, [packed(seen)], places, size)
        data = Dataset(Spectra(patch_means(patches, bands)), self._kind, patches)
        answers = self._kind.answer(data, self._plans, self._backend)

        is_answered = np.isfinite(answers).all(axis=1, keepdims=True)
        weights = covers[down, across, None] * is_answered
        blend = np.zeros((*covers.shape, answers.shape[1] + 1), np.float32)
        blend[down, across] = np.hstack([np.where(is_answered, answers, 0) * weights, weights])
        blend = _stretched(blend.swapaxes(0, 1), lefts + size // 2, samples).swapaxes(0, 1)
        image = _stretched(blend, tops + size // 2, lines)
        with np.errstate(invalid="ignore"):
            return np.where(wanted[..., None], image[..., :-1] / image[..., -1:], np.nan)
