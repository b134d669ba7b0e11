"""A user's own function of one spectrum, inside the fused pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from phytospec import _core
from phytospec.aliases import Array
from phytospec.engine.stages import NativeStage, Stage
from phytospec.estimators.base import NamingTransformer


@dataclass(eq=False)
class Callback(NativeStage):
    inputs: int
    n_outputs: int
    function: Callable[..., Any]
    step_name = "PixelFunction"

    @property
    def outputs(self) -> int:
        return self.n_outputs

    def append_to(self, program: _core.Program32) -> None:
        from phytospec.engine.callbacks import compile_for_runner

        dtype = np.float64 if isinstance(program, _core.Program64) else np.float32
        compiled = compile_for_runner(self.function, dtype, self.inputs, self.outputs)
        self._append(program, "callback", function=compiled.address)
        program.keep_alive(compiled)


class PixelFunction(NamingTransformer):
    """Apply your own function to each spectrum, compiled by Numba and on all threads.

    The function is not called for spectra that are masked or not finite. An exception in it
    becomes a ``ValueError``. A model that holds one can map, but cannot be saved.

    Parameters
    ----------
    function : callable, optional
        It takes one spectrum, of shape (bands,). It returns a number, or a tuple or 1-D array of
        the same length each time. Without a function, spectra pass unchanged.

    Attributes
    ----------
    n_features_in_ : int
        The number of bands that ``fit`` saw.

    Examples
    --------
    >>> from phytospec.preprocess import PixelFunction
    >>> def rise(spectrum):
    ...     return spectrum[2] - spectrum[1]
    >>> PixelFunction(rise).fit_transform([[0.1, 0.05, 0.45], [0.1, 0.15, 0.3]]).round(2)
    array([[0.4 ],
           [0.15]])
    """

    def __init__(self, function: Callable[..., Any] | None = None) -> None:
        self.function = function

    def _stages(self, spectra: Array) -> list[Stage]:
        if self.function is None:
            return []
        from phytospec.engine.callbacks import count_outputs

        finite = (row for row in spectra if np.isfinite(row).all())
        example = next(finite, np.ones(spectra.shape[1]))
        return [Callback(spectra.shape[1], count_outputs(self.function, example), self.function)]
