"""Hyperspectral plant-disease detection, from raw camera counts to a per-pixel disease map.

The public names are in `__init__.pyi`. They load on first use, so importing the package loads
neither JAX, Numba, pandas nor scikit-learn.
"""

import lazy_loader

from phytospec.data.notebook_hook import use_views

__version__ = "0.4.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# `import *` must not load every subpackage, or hide Python's own `select`.
__all__ = sorted({*_names} - {"figures", "kernels", "models", "preprocess", "select", "simulate"})


def _html_view(thing: object) -> str:
    from phytospec.report.notebook import html_view

    return html_view(thing)


use_views(_html_view)
