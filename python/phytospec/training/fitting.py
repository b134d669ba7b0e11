"""Fitting steps in turn, so that pipelines with a common start can share it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from phytospec.aliases import Floats
from phytospec.data.spectra import Spectra
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Stage
from phytospec.estimators.adapters import classes_found, stages_of, wavelengths_after
from phytospec.estimators.base import StagedEstimator
from phytospec.measure.severity import Severity
from phytospec.model.intensity import IntensityRange
from phytospec.model.model import Model
from phytospec.nn.catalogue import Takes
from phytospec.nn.feed import ArrayFeed
from phytospec.notices import warn
from phytospec.training.recipes import Recipe
from phytospec.training.samples import Samples


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """Some fitted steps, and what they make of the training samples."""

    samples: Samples
    intensity: IntensityRange
    x: Floats  # The same number of rows for each sample.
    wavelengths: Floats | None
    steps: tuple[Any, ...] = ()
    stages: tuple[Stage, ...] = ()

    @classmethod
    def start(cls, samples: Samples) -> "FittedSteps":
        data, bands = samples.data, samples.bands
        samples = replace(samples, data=data._replace(kind=data.kind.fitted(data)))
        x, wavelengths, stages = data.step_rows(), data.spectra.wavelengths, list[Stage]()
        if len(bands) < data.spectra.bands:
            stages.append(Affine.pick(data.spectra.bands, bands))
            x, wavelengths = x[:, bands], None if wavelengths is None else wavelengths[bands]
        return cls(samples, IntensityRange.of(x), x, wavelengths, (), tuple(stages))

    @property
    def rows_per_sample(self) -> int:
        return len(self.x) // len(self.samples.y)

    @property
    def spectra(self) -> Spectra:
        spectra = Spectra(self.x)
        spectra.wavelengths = self.wavelengths  # The constructor would reverse a descent.
        return spectra

    def _fit(self, step: Any, given: Any, repeats: int) -> None:
        y, groups = self.samples.y.repeat(repeats), self.samples.groups.tuning.repeat(repeats)
        # One group cannot be split, and training never refuses for that.
        with_groups = has_fit_parameter(step, "groups") and np.ptp(groups) > 0
        step.fit(given, y, **({"groups": groups} if with_groups else {}))

    def then(self, step: Any) -> "FittedSteps":
        """Fit a transformer."""
        samples, repeats = self.samples, self.rows_per_sample
        self._fit(step, self.spectra if isinstance(step, StagedEstimator) else self.x, repeats)
        added = stages_of(step, self.x[:2], False)
        x = Plan(self.x.shape[1], added).transform(self.x)
        finite = np.isfinite(x).reshape(len(samples.y), -1).all(axis=1)
        if not finite.all():
            warn(f"{(~finite).sum()} spectra are left out: {type(step).__name__} gives NaN.")
            step_before = (
                f"{(~finite).sum()} spectra gave NaN in {type(step).__name__}, and were left out."
            )
            samples = replace(samples, steps_before=(*samples.steps_before, step_before))
            samples, x = samples.take(np.flatnonzero(finite)), x[finite.repeat(repeats)]
        if self.x.shape[1] < 3 and (x == x[:1]).all() and (self.x != self.x[:1]).any():
            raise ValueError(
                f"{type(step).__name__} makes all spectra of so few bands the same. Take a recipe "
                "without it, such as auto."
            )
        wavelengths = wavelengths_after(step, self.wavelengths)
        return FittedSteps(
            samples, self.intensity, x, wavelengths, (*self.steps, step), (*self.stages, *added)
        )

    def finish(self, last: Any, recipe: Recipe) -> Model:
        """Fit the last step. The model has no severity yet."""
        samples, (spectra, kind, _) = self.samples, self.samples.data
        steps = Plan(spectra.bands, self.stages)
        feed = kind.feed(samples.data, steps, self.x, getattr(last, "takes", Takes.SPECTRUM))
        given = feed.values if isinstance(feed, ArrayFeed) and not feed.image else feed
        self._fit(last, given, 1)
        added = stages_of(last, given[:2] if isinstance(given, np.ndarray) else self.x, True)
        return Model(
            kind.plans(spectra.bands, self.stages, added),
            kind,
            spectra.wavelengths,
            samples.classes if samples.target else classes_found(last),
            samples.target,
            recipe.name,
            Severity((), ()),
            self.intensity,
            getattr(last, "curves_", {}),
            [*self.steps, last],
            spectra.files + recipe.files,
        )
