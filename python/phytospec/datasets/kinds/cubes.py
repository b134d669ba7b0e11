"""What the kinds of sample that look at images share."""

from abc import abstractmethod
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phytospec.aliases import Mask
from phytospec.data.capture import OPTIONAL_COLUMNS
from phytospec.data.cube import Cube
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.base import SampleKind
from phytospec.diagnostics import merging_warnings
from phytospec.options.data import DataOptions
from phytospec.segment.regions import MaskChoice, find_regions, is_auto, mask_files

if TYPE_CHECKING:
    from phytospec.data.study import Study


class CubeKind(SampleKind):
    """In training, options that have the names of its fields set those."""

    has_images = True

    def read(self: Any, sources: list[Any], request: Request) -> Dataset:
        from phytospec.datasets.inputs import as_study, spectra_source

        options = request.options
        if any(spectra_source(source) is not None for source in sources):
            raise ValueError(
                "This recipe looks at images, so it needs cubes or a study, not a table of spectra."
            )
        settable = [each.name for each in fields(self)] if request.is_training else []
        use = "other recipes" if request.is_training else "training"
        request.refuse_all_but([*OPTIONAL_COLUMNS, *settable], use)
        given = options.given(DataOptions)
        kind = replace(self, **{name: given[name] for name in settable if name in given})
        study = as_study(sources, options)
        study = study.with_drawn_labels() if request.takes_drawn_labels else study
        with merging_warnings():
            data: Dataset = kind.read_study(study, request)
        study.note_whites(data.spectra.meta)
        data.spectra.files += (*study.paths, *mask_files(options.mask))
        return data

    @abstractmethod
    def read_study(self, study: "Study", request: Request) -> Dataset: ...


def as_in_training(mask: MaskChoice, masked: bool) -> MaskChoice:
    """A model that learnt from whole cubes is not given the automatic mask."""
    return None if is_auto(mask) and not masked else mask


def wanted_pixels(cube: Cube, mask: MaskChoice) -> Mask:
    regions = find_regions(cube, mask)
    regions.warn_if_empty(cube)
    return regions.mask_of(slice(None))


def span_of(used: Any) -> slice:
    """From the first that is used to the last. If none is, all of them."""
    places = np.flatnonzero(used | ~used.any())
    return slice(places[0], places[-1] + 1)


def bounding_box(inside: Mask) -> tuple[slice, slice]:
    return span_of(inside.any(axis=1)), span_of(inside.any(axis=0))


def usual_side(study: "Study") -> int:
    """The median of the cubes' shorter sides."""
    return int(np.median([min(capture.stored().shape[:2]) for capture in study]))
