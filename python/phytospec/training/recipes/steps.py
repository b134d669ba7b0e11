"""From a TOML table to an unfitted estimator. The list is closed, so a file cannot run code."""

from typing import Any

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from phytospec import models, preprocess, select
from phytospec.estimators.sklearn_models import SKLEARN_MODELS

_STEPS = {kind.__name__: kind for kind in (StandardScaler, PCA, *SKLEARN_MODELS)} | {
    name: getattr(module, name)
    for module in (preprocess, select, models)
    for name in module.__all__
    if name != "PixelFunction"
}


def _is_step(value: Any) -> bool:
    return isinstance(value, dict) and "step" in value


def _argument(value: Any) -> Any:
    """A step, or a list of steps, may be another's argument."""
    if isinstance(value, list) and value and all(map(_is_step, value)):
        return make_pipeline(*map(make_step, value))
    return make_step(value) if _is_step(value) else value


def make_step(table: Any) -> Any:
    arguments = {key: _argument(value) for key, value in dict(table).items()}
    name = arguments.pop("step", None)
    if name not in _STEPS:
        raise ValueError(f"There is no step {name!r}. Choose from: {', '.join(sorted(_STEPS))}.")
    return _STEPS[name](**arguments)
