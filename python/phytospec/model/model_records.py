"""A model as the description and arrays of its file, and back."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phytospec import __version__
from phytospec.aliases import Array
from phytospec.datasets.kinds.patches import Patches
from phytospec.datasets.kinds.plant import Plant
from phytospec.datasets.kinds.series import Series
from phytospec.engine.plan import Plan
from phytospec.io.guards import MOST_BANDS
from phytospec.io.model_file import read_model_file, write_model_file
from phytospec.io.records import built
from phytospec.kernels.arrays import as_wavelengths
from phytospec.measure.severity import Severity
from phytospec.model.intensity import IntensityRange
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.stage_records import check_stages, from_records, to_records

_LAYOUTS: dict[str, Any] = {kind.__name__: kind for kind in (Patches, Plant, Series)}


@dataclass
class _Saved:
    """What `model.json` holds."""

    format: int
    written_by: str
    bands: int
    wavelengths: list[float] | None
    classes: list[str] | list[bool] | list[float] | None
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


def write_model(path: Path, model: Any) -> None:
    records, arrays = to_records([*model.plan.stages, *(model.head.stages if model.head else ())])
    layout: Any = model.layout
    description = {
        "written_by": __version__,
        "bands": model.plan.inputs,
        "wavelengths": None if model.wavelengths is None else model.wavelengths.tolist(),
        "classes": None if model.classes is None else model.classes.tolist(),
        "target": model.target,
        "recipe": model.recipe,
        "healthy": model.severity.healthy,
        "ignore": model.severity.ignore,
        "level": model.level,
        "stages": records,
        "layout": layout and {"kind": type(layout).__name__, **asdict(layout)},
        "head_from": len(model.plan.stages),
        "curves": model.curves,
        "familiarity": model.familiarity and asdict(model.familiarity),
        "methods": model.methods,
    }
    write_model_file(path, description, arrays)


def _restored(saved: _Saved, arrays: dict[str, Array]) -> dict[str, Any]:
    if not 0 < saved.bands <= MOST_BANDS:
        raise ValueError(f"it claims {saved.bands} bands")
    stages, fields = from_records(saved.stages, arrays), saved.layout
    check_stages(stages)
    layout = built(_LAYOUTS[fields.pop("kind")], fields) if fields else None
    plan, last = Plan(saved.bands, stages[: saved.head_from]), stages[saved.head_from :]
    head = Plan(last[0].inputs, last) if layout else None
    classes = None if saved.classes is None else np.array(saved.classes)
    count = 0 if classes is None else len(np.unique(classes))
    if (head or plan).outputs != (1 if classes is None else count) or count != np.size(
        saved.classes or []
    ):
        raise ValueError("its stages do not end in one value for each class")
    if any(place >= count for place in saved.healthy + saved.ignore):
        raise ValueError("it counts a class that it does not have")
    familiarity = built(NoveltyDetector, saved.familiarity) if saved.familiarity else None
    if familiarity:
        familiarity.check(saved.bands)
    return {
        "plan": plan,
        "wavelengths": as_wavelengths(saved.wavelengths, plan.inputs),
        "classes": classes,
        "target": saved.target,
        "recipe": saved.recipe,
        "severity": Severity(tuple(saved.healthy), tuple(saved.ignore)),
        "level": IntensityRange(*saved.level),
        "layout": layout,
        "head": head,
        "curves": saved.curves,
        "familiarity": familiarity,
        "methods": saved.methods,
    }


def read_model(path: Path) -> dict[str, Any]:
    """The arguments of a `Model`."""
    saved, arrays = read_model_file(path)
    try:
        return _restored(built(_Saved, saved), arrays)
    except Exception as error:
        raise ValueError(f"{path} is a damaged model file: {error!r}") from error
