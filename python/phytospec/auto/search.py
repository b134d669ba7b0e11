"""Trying models within a budget of fits."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Floats, Indices
from phytospec.auto import pretreatments
from phytospec.auto.members import Kernel, Pretreated, Rows
from phytospec.auto.pretreatments import Pretreatment
from phytospec.progress import check_stop
from phytospec.threads import map_on_threads

_WHITENINGS = None, 1e-3, 1e-4, 1e-2, 1e-5
_FIRST_SHARPNESS, _OTHER_SHARPNESSES = 0.5, (0.125, 2)
_KERNEL_RANGES = (0, 0.5), (0.25, 0.75), (0.5, 1), (0, 0.75), (0.25, 1)
_VARIED = 12  # The best kernels of the first round.
_SOLVED = 1e-4  # A mean squared error that leaves a second round nothing to gain.
_SECOND_ROUND = 0.25  # Its share of a budget that is too small for everything.


class Candidate(NamedTuple):
    pretreatment: Pretreatment
    kernel: Kernel | None = None

    def describe(self, bands: int) -> str:
        model = self.kernel.describe() if self.kernel else "ridge"
        return f"{self.pretreatment.describe(bands)}; {model}"


class ScoredFit(NamedTuple):
    candidate: Candidate
    penalty: float
    answers: Floats  # Held out, and clipped.
    loss: float
    axes: int


class Search(NamedTuple):
    rows: Rows
    folds: list[Indices] | None  # None holds out each row by itself.
    centres: Indices
    limits: tuple[float, float]  # Of a model's answer, so that one wild model cannot rule a blend.

    def run(self, budget: int) -> list[ScoredFit]:
        """A broad round, and then one that varies the best kernels."""
        x = self.rows.x
        kernels = [
            Candidate(pretreatment, Kernel(whitening, _FIRST_SHARPNESS))
            for whitening, pretreatment in product(
                _WHITENINGS, pretreatments.kernel_pretreatments(x)
            )
        ]
        linear = list(
            map(
                Candidate,
                pretreatments.whole_pretreatments(x) + pretreatments.range_pretreatments(x),
            )
        )
        # A small budget takes both kinds in turn, each in its order of promise.
        places = {each: at for kind in (linear, kernels) for at, each in enumerate(kind)}
        first = sorted(places, key=places.__getitem__)[: budget - int(_SECOND_ROUND * budget)]
        fits = self._try(first)
        if min((fit.loss for fit in fits), default=0) < _SOLVED * len(x):
            return fits
        ranked = (fit.candidate for fit in sorted(fits, key=lambda fit: fit.loss))
        best = [(pretreatment, kernel) for pretreatment, kernel in ranked if kernel][:_VARIED]
        second = [
            Candidate(pretreatment, kernel._replace(sharpness=sharpness))
            for (pretreatment, kernel), sharpness in product(best, _OTHER_SHARPNESSES)
        ]
        second += [
            Candidate(pretreatment._replace(start=start, stop=stop), kernel)
            for (pretreatment, kernel), (start, stop) in product(best, _KERNEL_RANGES)
            if x.shape[1] >= pretreatments.FEWEST_TO_FILTER
        ]
        return fits + self._try(second[: budget - len(first)])

    def _try(self, candidates: list[Candidate]) -> list[ScoredFit]:
        by_pretreatment = defaultdict(list)
        for candidate in candidates:
            by_pretreatment[candidate.pretreatment].append(candidate)
        jobs = sorted(by_pretreatment.values(), key=len, reverse=True)
        return [
            fit
            for some in map_on_threads(self._try_pretreatment, jobs, "Searching")
            for fit in some
        ]

    def _try_pretreatment(self, candidates: list[Candidate]) -> list[ScoredFit]:
        pretreated, fits = Pretreated.of(candidates[0].pretreatment, self.rows), []
        for candidate in candidates if pretreated.rank else []:
            check_stop()
            kernel = candidate.kernel
            penalties, answers = pretreated.held_out(kernel, self.folds, self.centres)
            answers = answers.clip(*self.limits)
            losses = ((answers - self.rows.targets) ** 2).sum(axis=2) @ self.rows.weights
            # The centre of the good penalties is a steadier choice than the very best.
            merit = (max(losses.min(), 1e-300) / np.maximum(losses, 1e-300)) ** 20
            at = round(np.average(np.arange(len(losses)), weights=merit))
            at = at if merit[at] > 0.3 else int(losses.argmin())
            axes = pretreated.axes_kept(kernel) if kernel else 0
            fits.append(ScoredFit(candidate, penalties[at], answers[at].copy(), losses[at], axes))
        return fits
