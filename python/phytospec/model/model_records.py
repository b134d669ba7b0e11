"""A model as the description and arrays of its file, and back."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phytospec import __version__
from phytospec.aliases import Array
from phytospec.datasets.kinds.base import Context
from phytospec.datasets.kinds.patches import Patches
from phytospec.datasets.kinds.plant import Plant
from phytospec.datasets.kinds.series import Series
from phytospec.datasets.kinds.spectrum import Spectrum
from phytospec.engine.plan import Plan
from phytospec.io.guards import MOST_BANDS
from phytospec.io.model_file import read_model_file, write_model_file
from phytospec.io.records import built
from phytospec.kernels.arrays import as_wavelengths
from phytospec.measure.severity import Severity
from phytospec.model.intensity import IntensityRange
from phytospec.model.masking import Masking
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.stage_records import check_stages, from_records, to_records
from phytospec.model.summary import LEVELS, Spread, TrainingSummary
from phytospec.nn.context import ContextNetwork

if TYPE_CHECKING:
    from phytospec.model.model import Model

# What the names of their arrays start with.
_CONTEXT, _WATCH, _SPREAD = "context/", "watch/", "spread/"
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Patches, Plant, Series)}


@dataclass
class _Saved:
    """What `model.json` holds."""

    format: int
    written_by: str
    bands: int
    wavelengths: list[float] | None
    classes: list[str | bool | int | float] | None
    target: str
    recipe: str
    healthy: list[int]
    ignore: list[int]
    level: tuple[float, float]
    stages: list[dict[str, Any]]
    layout: dict[str, Any] | None
    head_from: int | None
    curves: dict[str, list[Any]]
    familiarity: dict[str, Any] | None
    methods: str
    context: list[dict[str, Any]] | None
    masking: dict[str, Any]
    watch: list[dict[str, Any]] | None = None
    error_limits: list[float] | None = None


def write_model(path: Path, model: "Model") -> None:
    records, arrays = to_records(model.plans.stages)
    context = None
    if model.plans.context is not None:
        features, network = model.plans.context
        context, own = to_records([*features.stages, network])
        arrays |= {_CONTEXT + name: array for name, array in own.items()}
    summary, watch = model.summary, None
    if summary.watch is not None:
        watch, own = to_records(summary.watch.stages)
        arrays |= {_WATCH + name: array for name, array in own.items()}
    if summary.spread is not None:
        arrays |= {_SPREAD + name: array for name, array in summary.spread._asdict().items()}
    description = {
        "written_by": __version__,
        "bands": model.plan.inputs,
        "wavelengths": None if model.wavelengths is None else model.wavelengths.tolist(),
        "classes": None if model.classes is None else model.classes.tolist(),
        "target": model.target,
        "recipe": model.recipe,
        "healthy": model.severity.healthy,
        "ignore": model.severity.ignore,
        "level": model.intensity,
        "stages": records,
        "layout": model.kind.record(),
        "head_from": len(model.plan.stages),
        "curves": model.curves,
        "familiarity": model.novelty and asdict(model.novelty),
        "methods": model.methods,
        "context": context,
        "masking": asdict(model.masking),
        "watch": watch,
        "error_limits": summary.error_limits,
    }
    write_model_file(path, description, arrays)


def _under(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def _summary(saved: _Saved, arrays: dict[str, Array], plan: Plan) -> TrainingSummary:
    watch = spread = None
    if saved.watch is not None:
        check_stages(stages := from_records(saved.watch, _under(_WATCH, arrays)))
        watch = Plan(saved.bands, stages)
    if parts := _under(_SPREAD, arrays):
        spread = Spread(**parts)
        if not spread.axes.shape[1:] == spread.mean.shape == plan.bands_read.shape:
            raise ValueError("its summary of the training data does not fit it")
    if saved.error_limits is not None and len(saved.error_limits) != len(LEVELS):
        raise ValueError("its prediction intervals are incomplete")
    return TrainingSummary(spread, watch, saved.error_limits)


def _context(saved: _Saved, arrays: dict[str, Array], outputs: int) -> Context | None:
    if saved.context is None:
        return None
    *stages, network = from_records(saved.context, _under(_CONTEXT, arrays))
    check_stages(stages)
    features = Plan(saved.bands, stages)
    is_network = isinstance(network, ContextNetwork) and saved.layout is None
    if not is_network or (network.inputs, network.outputs) != (features.outputs, outputs):
        raise ValueError("its context network does not fit it")
    assert isinstance(network, ContextNetwork)
    return Context(features, network)


def _restored(saved: _Saved, arrays: dict[str, Array]) -> dict[str, Any]:
    if not 0 < saved.bands <= MOST_BANDS:
        raise ValueError(f"it claims {saved.bands} bands")
    own = {k: v for k, v in arrays.items() if not k.startswith((_CONTEXT, _WATCH, _SPREAD))}
    stages, fields = from_records(saved.stages, own), saved.layout
    check_stages(stages)
    kind = built(_KINDS[fields.pop("kind")], fields) if fields else Spectrum()
    head_from = len(stages) if saved.head_from is None else saved.head_from
    plans = kind.plans(saved.bands, stages[:head_from], stages[head_from:])
    classes = None if saved.classes is None else np.array(saved.classes)
    count = 0 if classes is None else len(np.unique(classes))
    if plans.head.outputs != (1 if classes is None else count) or count != np.size(
        saved.classes or []
    ):
        raise ValueError("its stages do not end in one value for each class")
    masking = built(Masking, saved.masking)
    if any(place >= count for place in saved.healthy + saved.ignore + masking.background):
        raise ValueError("it counts a class that it does not have")
    novelty = built(NoveltyDetector, saved.familiarity) if saved.familiarity else None
    if novelty:
        novelty.check(saved.bands)
    return {
        "plans": plans._replace(context=_context(saved, arrays, count)),
        "kind": kind,
        "wavelengths": as_wavelengths(saved.wavelengths, saved.bands),
        "classes": classes,
        "target": saved.target,
        "recipe": saved.recipe,
        "severity": Severity(tuple(saved.healthy), tuple(saved.ignore)),
        "intensity": IntensityRange(*saved.level),
        "curves": saved.curves,
        "novelty": novelty,
        "methods": saved.methods,
        "masking": masking,
        "summary": _summary(saved, arrays, plans.steps),
    }


def read_model(path: Path) -> dict[str, Any]:
    """The arguments of a `Model`."""
    saved, arrays = read_model_file(path)
    try:
        return _restored(built(_Saved, saved), arrays)
    except Exception as error:
        raise ValueError(f"{path} is a damaged model file: {error!r}") from error
