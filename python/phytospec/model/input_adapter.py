"""Bringing data to a model's bands and scale where that is certain, and refusing the rest."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phytospec.aliases import Floats
from phytospec.data.bands import (
    are_covered,
    are_same_wavelengths,
    describe_bands,
    require_same_bands,
)
from phytospec.data.cube import Cube
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine
from phytospec.kernels.resampling import resample_stages
from phytospec.model.intensity import IntensityRange, sample_of
from phytospec.model.novelty import NoveltyDetector
from phytospec.notices import warn
from phytospec.segment.regions import Regions

if TYPE_CHECKING:
    from phytospec.data.spectra import Spectra


class InputAdapter(NamedTuple):
    """What a model takes. Each method gives the plan from some data to that, which may be empty."""

    plan: Plan
    wavelengths: Floats | None
    intensity: IntensityRange
    novelty: NoveltyDetector | None
    converts: bool

    def of_bands(self, name: str, bands: int, given: Floats | None) -> Plan:
        known = self.wavelengths
        if (
            given is None
            or known is None
            or not self.converts
            or are_same_wavelengths(given, known)
        ):
            require_same_bands((name, bands, given), ("the model", self.plan.inputs, known))
            return Plan(bands, [])
        sides = (
            f"{name} has {describe_bands(bands, given)}, and the model has "
            f"{describe_bands(len(known), known)}."
        )
        read = self.plan.bands_read
        step = float(np.median(np.diff(np.unique(known)))) if np.ptp(known) else 0.0
        if len(missing := known[read][~are_covered(known[read], given, step)]):
            span = f"{missing.min():g}" + (f" to {missing.max():g}" if len(missing) > 1 else "")
            raise ValueError(
                f"{sides} The data's wavelengths do not cover the model's at {span} nm. Train a "
                "model on the range and spacing that both have."
            )
        if not np.array_equal(np.sort(known), np.sort(given)):
            warn(f"{sides} The data are resampled.")
        # Bands that the model passes over need not be covered.
        wanted = known.clip(known[read].min(), known[read].max()).clip(given.min(), given.max())
        return Plan(bands, resample_stages(bands, given, wanted))

    def _rescaled(self, name: str, rows: Floats, before: Plan) -> Plan:
        def is_familiar(factor: float) -> bool:
            if self.novelty is None or not self.converts:
                return False
            strange = self.novelty.unfamiliar(before.transform(rows) * factor, True)
            return bool(strange.mean() < 0.5)

        factors = np.full(before.outputs, self.intensity.factor(rows, name, is_familiar))
        return Plan(before.inputs, [*before.stages, Affine.diagonal(factors)])

    def of_table(self, spectra: "Spectra") -> Plan:
        name = str(spectra.files[0]) if spectra.files else "The table"
        plan = self.of_bands(name, spectra.bands, spectra.wavelengths)
        if self.intensity.suits_rows(spectra.values):
            return plan
        return self._rescaled(name, spectra.values, plan)

    def require_exact(self, spectra: "Spectra") -> None:
        self._replace(converts=False).of_table(spectra)

    def of_cube(self, cube: Cube, regions: Regions, of_bands: Plan) -> Plan:
        if self.intensity.suits_cube(cube.pixels, regions):
            return of_bands
        return self._rescaled(cube.name, sample_of(cube.pixels, regions), of_bands)
