"""Hyperspectral plant-disease detection, from raw camera counts to a per-pixel disease map.

Names load on first use, so importing the package loads neither JAX, Numba, pandas nor
scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phytospec.batch.run import map_study as map_study
    from phytospec.data.cube import Cube as Cube
    from phytospec.data.cube import open_cube as open_cube
    from phytospec.data.spectra import Spectra as Spectra
    from phytospec.data.spectra_files import read_spectra as read_spectra
    from phytospec.data.study import Study as Study
    from phytospec.data.study import read_study as read_study
    from phytospec.threads import get_threads as get_threads
    from phytospec.threads import set_threads as set_threads
    from phytospec.workflows.comparison import compare as compare
    from phytospec.workflows.description import info as info
    from phytospec.workflows.evaluation import evaluate as evaluate
    from phytospec.workflows.explanation import chosen_bands as chosen_bands
    from phytospec.workflows.explanation import grad_cam as grad_cam
    from phytospec.workflows.explanation import saliency as saliency
    from phytospec.workflows.extraction import extract as extract
    from phytospec.workflows.model import Model as Model
    from phytospec.workflows.model import load_model as load_model
    from phytospec.workflows.training import train as train

__version__ = "0.3.0"

_HOMES = {
    "map_study": "batch.run",
    "Cube": "data.cube",
    "open_cube": "data.cube",
    "Spectra": "data.spectra",
    "read_spectra": "data.spectra_files",
    "Study": "data.study",
    "read_study": "data.study",
    "get_threads": "threads",
    "set_threads": "threads",
    "compare": "workflows.comparison",
    "chosen_bands": "workflows.explanation",
    "grad_cam": "workflows.explanation",
    "saliency": "workflows.explanation",
    "evaluate": "workflows.evaluation",
    "extract": "workflows.extraction",
    "info": "workflows.description",
    "Model": "workflows.model",
    "load_model": "workflows.model",
    "train": "workflows.training",
}
_SUBPACKAGES = ("figures", "kernels", "models", "preprocess", "select", "simulate")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
