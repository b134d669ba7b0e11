"""Moving a model to another instrument or season."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Floats, Indices
from phytospec.data.spectra import Spectra
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Affine, Stage
from phytospec.io.column_names import is_identifier
from phytospec.kernels.folds import deal_folds
from phytospec.model import standardisation
from phytospec.model.intensity import IntensityRange
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.standardisation import Standardisation
from phytospec.model.summary import (
    LEVELS,
    TrainingSummary,
    answer_terms,
    error_limits,
    normal_reach,
)
from phytospec.notices import warn
from phytospec.options.data import DataOptions, TransferOptions

if TYPE_CHECKING:
    from phytospec.model.model import Model

_FEWEST, _MOST_ROWS, _FOLDS = 3, 500, 10
_CLEAR_GAIN = 0.75  # Among few samples, a later method must cut the error to this share.


class _Fix(NamedTuple):
    """What goes before the model, and for a number the slope and the bias that go after it."""

    before: Standardisation
    after: tuple[float, float] = (1, 0)


type _Method = Callable[[Indices], _Fix]


class _Old:
    """The model, as a function of the bands that it reads."""

    def __init__(self, model: "Model") -> None:
        self.model, self.read = model, model.plan.bands_read
        self.spread = model.summary.spread
        self.widening = Affine.banded(len(self.read), 0, np.zeros((model.plan.inputs, 1)))
        self.widening.starts[self.read], self.widening.weights[self.read] = range(len(self.read)), 1
        self._plan = Plan(len(self.read), [self.widening, *model.plan.stages])

    def __call__(self, x: Floats, fix: _Fix | None = None) -> Floats:
        if fix is None:
            return self._plan.transform(np.ascontiguousarray(x))
        return self(fix.before(x)) * fix.after[0] + fix.after[1]

    def taking(self, spectra: Spectra) -> list[Stage]:
        """From a table's bands, and from fractions or percentages, to those that it reads."""
        adapter, inputs = self.model.input_adapter, self.model.plan.inputs
        name = str(spectra.files[0]) if spectra.files else "The table"
        stages = adapter.of_bands(name, spectra.bands, spectra.wavelengths).stages
        stages = (*stages, Affine.pick(inputs, self.read))
        if adapter.intensity.suits_rows(spectra.values):
            return list(stages)
        scale = 10 ** np.round(
            np.log10(adapter.intensity.high / IntensityRange.of(spectra.values).high)
        )
        return [*stages, Affine.diagonal(np.full(len(self.read), scale))]

    def rows(self, spectra: Spectra) -> Floats:
        return Plan(spectra.bands, self.taking(spectra)).transform(
            spectra.values.astype(np.float64)
        )


def _best(
    old: _Old, methods: dict[str, _Method], x: Floats, wanted: Floats
) -> tuple[str, _Fix, Floats]:
    """By cross-validation, with that one's held-out answers. Earlier methods are preferred."""
    rows, found = np.arange(len(x)), dict[str, Floats]()
    folds = deal_folds(rows * 1.0, None, _FOLDS)
    for name, method in methods.items():
        found[name] = np.empty_like(wanted)
        for fold in folds:
            found[name][fold] = old(x[fold], method(np.delete(rows, fold)))
    errors = {name: np.sqrt(np.mean((each - wanted) ** 2)) for name, each in found.items()}
    enough = np.nanmin(list(errors.values())) / _CLEAR_GAIN ** min(1, (10 / len(x)) ** 0.5)
    name = next(name for name, error in errors.items() if error <= enough + 1e-12)
    return name, methods[name](rows), found[name]


def _closeness(old: _Old, before: Floats, after: Floats, wanted: Floats) -> str:
    if old.model.classes is None:
        first, second = (np.sqrt(np.mean((each - wanted) ** 2)) for each in (before, after))
        return f"the RMSE went from {first:.3g} to {second:.3g}"
    first, second = (
        np.mean(each.argmax(axis=1) == wanted.argmax(axis=1)) for each in (before, after)
    )
    return f"the agreement went from {first:.0%} to {second:.0%}"


def _paired(new: Spectra, reference: Spectra) -> tuple[Spectra, Spectra]:
    """By an id that both have, or else by their order."""
    for column in filter(is_identifier, new.meta.columns.intersection(reference.meta.columns)):
        ours, theirs = (pd.Index(each.meta[column].astype(str)) for each in (new, reference))
        if ours.is_unique and theirs.is_unique and ours.isin(theirs).sum() >= _FEWEST:
            return new[ours.isin(theirs)], reference[theirs.get_indexer(ours[ours.isin(theirs)])]
    if len(new) != len(reference):
        raise ValueError(
            f"There are {len(new)} new spectra and {len(reference)} in the reference. Give the "
            "same samples in the same order, or a column such as sample_id in both."
        )
    return new, reference


class _Outcome(NamedTuple):
    fix: _Fix
    text: str
    error_limits: list[float] | None = None


def _usable(noun: str, *tables: Array) -> Indices:
    rows = np.flatnonzero(np.isfinite(np.column_stack(tables)).all(axis=1))
    if len(rows) < _FEWEST:
        raise ValueError(f"A transfer needs {_FEWEST} {noun} or more, and there are {len(rows)}.")
    return (
        np.random.default_rng(0).permutation(rows)[:_MOST_ROWS] if len(rows) > _MOST_ROWS else rows
    )


def _slope(ours: Floats, true: Floats) -> float:
    """Two imagined samples hold it near 1."""
    pull, centred = 2 * ours.var() + 1e-300, ours - ours.mean()
    return max(0.0, float((centred @ true + pull) / (centred @ centred + pull)))


def _by_standards(old: _Old, new: Spectra, reference: Spectra) -> _Outcome:
    x, goal = map(old.rows, _paired(new, reference))
    x, goal = x[rows := _usable("standards", x, goal)], goal[rows]

    def on_rows(method: Callable[[Floats, Floats], Standardisation]) -> _Method:
        return lambda rows: _Fix(method(x[rows], goal[rows]))

    methods = {k: on_rows(v) for k, v in standardisation.from_standards(old.spread).items()}
    name, fix, held_out = _best(old, methods, x, wanted := old(goal))
    if old.model.classes is None:
        # The new instrument's own noise widens the answers' spread, and shrinking takes it out.
        slope = min(1, _slope(held_out[:, 0], wanted[:, 0]))
        fix = fix._replace(after=(slope, float(np.mean(wanted - slope * old(x, fix)))))
    limits = old.model.summary.error_limits
    added = np.array(list(map(normal_reach, LEVELS))) * np.sqrt(np.mean((held_out - wanted) ** 2))
    return _Outcome(
        fix,
        f"It was moved by {name}, from {len(x)} standards. For held-out ones, against the old "
        f"instrument's answers, {_closeness(old, old(x), held_out, wanted)}.",
        limits and np.hypot(limits, added).tolist(),
    )


def _known_answers(old: _Old, cells: "pd.Series[Any]") -> Floats:
    """As `answer_terms`, with NaN where there is none."""
    classes = old.model.classes
    if classes is None:
        return answer_terms(
            pd.to_numeric(cells.astype(str).str.rstrip("% "), errors="coerce").to_numpy(), None
        )
    names, known = (
        cells.convert_dtypes().astype(str).str.casefold(),
        np.char.lower(classes.astype(str)),
    )
    if len(others := cells[cells.notna() & ~names.isin(known)]):
        raise ValueError(
            f"{others.iloc[0]!r} is not one of the classes {', '.join(map(str, classes))}."
        )
    return np.where(
        cells.notna().to_numpy()[:, None], answer_terms(names.to_numpy(object), known), np.nan
    )


def _by_answers(old: _Old, new: Spectra, target: str) -> _Outcome:
    x, terms = old.rows(new), _known_answers(old, new.column(target))
    x, terms = x[rows := _usable("known answers", x, terms)], terms[rows]
    is_number = old.model.classes is None
    wanted = terms[:, 1:] if is_number else terms

    def method(match: Callable[[Floats, Floats], Standardisation] | None, refits: bool) -> _Method:
        def fit(rows: Indices) -> _Fix:
            before = standardisation.unchanged(x.shape[1])
            if match is not None and old.spread is not None:
                before = match(x[rows], terms[rows] @ old.spread.by_answer)
            if not is_number:
                return _Fix(before)
            ours, true = old(before(x[rows]))[:, 0], wanted[rows, 0]
            slope = _slope(ours, true) if refits else 1
            return _Fix(before, (slope, float(np.mean(true - slope * ours))))

        return fit

    matches: dict[str, Any] = {"no change of the spectra": None}
    if old.spread is not None and old.spread.by_answer.shape[0] == terms.shape[1]:
        matches = {
            "a gain for each band": standardisation.gain,
            "an offset for each band": standardisation.offset,
        } | matches
    elif not is_number:
        raise ValueError(_TOO_OLD)
    endings = {", and a bias": False, ", and a slope and bias": True} if is_number else {"": False}
    methods = {
        a + b: method(match, refits)
        for a, match in matches.items()
        for b, refits in endings.items()
    }
    name, fix, held_out = _best(old, methods, x, wanted)
    return _Outcome(
        fix,
        f"It was moved by {name}, from {len(x)} known answers. For held-out ones, "
        f"{_closeness(old, old(x), held_out, wanted)}. They also chose the method, which "
        "flatters it.",
        error_limits((held_out - wanted)[:, 0]) if is_number else None,
    )


_TOO_OLD = "This model keeps no summary of its training data. Give a reference, or train it again."


def _by_spectra(old: _Old, new: Spectra) -> _Outcome:
    if old.spread is None:
        raise ValueError(_TOO_OLD)
    x = old.rows(new)
    x = x[np.isfinite(x).all(axis=1)]
    _usable("spectra", x)
    goal = standardisation.expected_mean(x, old.spread, old.model.classes is not None)
    doubt = "This cannot be verified: disease that looks like a change of instrument is lost."
    if len(old.spread.by_answer) == 1:
        doubt = "This cannot be verified, and holds only if those were like the training data."
    warn(f"{doubt} Measure a few standards, or score a few samples.")
    return _Outcome(
        _Fix(standardisation.gain(x, goal[None])),
        f"It was moved by a gain for each band, from the mean of {len(x)} unlabelled spectra. A "
        f"difference along the direction of the target was kept. {doubt}",
    )


def _novelty(old: _Old, new: Spectra, conversion: Plan) -> NoveltyDetector | None:
    """The few new spectra vary too little, so they are given the training data's spread."""
    rows = new.values[np.isfinite(new.values[:, conversion.bands_read]).all(axis=1)].astype(
        np.float64
    )
    if old.model.novelty is None or old.spread is None:
        return None
    rng, centres = np.random.default_rng(0), old.model.wavelengths
    changes = rng.standard_t(4, (2000, len(old.spread.axes))) @ old.spread.axes
    nearest = np.searchsorted(old.read, np.arange(new.bands))
    if centres is not None and new.wavelengths is not None:
        nearest = np.abs(new.wavelengths[:, None] - centres[old.read]).argmin(axis=1)
    scale = np.nanmean(np.abs(rows)) / np.abs(old.spread.mean).mean()
    likely = (
        rng.choice(rows, len(changes)) + scale * changes[:, nearest.clip(max=len(old.read) - 1)]
    )
    return NoveltyDetector.of(likely, np.zeros(len(likely)), conversion.bands_read)


def transfer(model: "Model", data: Any, options: TransferOptions) -> "Model":
    if not (model.kind.converts_bands and model.kind.is_one_spectrum):
        raise ValueError("Only a model of single spectra, or of label images, can be transferred.")
    if options.reference is not None and options.target is not None:
        raise ValueError("Give reference or target, and not both.")
    old, reading = _Old(model), DataOptions.taken_from(options)
    new = model.read(data, reading).spectra
    files = (*model.files, *new.files)
    if options.reference is not None:
        reference = model.read(options.reference, DataOptions(per=reading.per)).spectra
        outcome, files = _by_standards(old, new, reference), (*files, *reference.files)
    elif options.target is not None:
        outcome = _by_answers(old, new, options.target)
    else:
        outcome = _by_spectra(old, new)

    before, (slope, bias) = outcome.fix
    conversion = Plan(new.bands, [*old.taking(new), before.stage(), old.widening])
    plans = model.plans_after(conversion)
    if model.classes is None:
        last = Affine.diagonal(np.array([slope], np.float64), bias)
        plans = plans._replace(steps=Plan(new.bands, [*plans.steps.stages, last]))
    watch = model.summary.watch
    if watch is not None:
        watch = Plan(new.bands, [*conversion.stages, *watch.stages])
        limits = np.fmax(1, 1.5 * np.nanquantile(np.abs(watch.transform(new.values)), 0.95, axis=0))
        watch = Plan(new.bands, [*watch.stages, Affine.diagonal(1 / limits)])
    return replace(
        model,
        plans=plans,
        wavelengths=new.wavelengths,
        intensity=IntensityRange.of(new.values),
        steps=[],
        files=files,
        novelty=_novelty(old, new, conversion),
        methods=f"{model.methods} {outcome.text}".strip(),
        summary=TrainingSummary(None, watch, outcome.error_limits),
    )
