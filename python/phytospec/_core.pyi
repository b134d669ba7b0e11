from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from phytospec.aliases import Array, Floats, Indices, Mask

MOST_NEIGHBOURS: int

def is_ceiling(value: float) -> bool: ...
def instruction_sets() -> list[str]: ...
def instruction_set() -> str: ...
def return_freed_memory() -> None: ...
def use_instruction_set(name: str) -> None: ...

class Interleave:
    __members__: ClassVar[dict[str, Interleave]]

class Source:
    def __init__(
        self, array: Array, bands: Indices | None = None, no_data: bytes | None = None
    ) -> None: ...
    @staticmethod
    def from_file(
        descriptor: int,
        offset: int,
        dtype: np.dtype[Any],
        shape: tuple[int, int, int],
        interleave: Interleave,
        lines: tuple[int, int],
        samples: tuple[int, int],
        bands: Indices | None,
        no_data: bytes | None,
    ) -> Source: ...
    def add_areas(
        self,
        calibration: Calibration | None,
        areas: Array,
        totals: Floats,
        in_float32: bool,
        threads: int,
    ) -> None: ...
    def line_mean(self, means: Floats, threads: int) -> None: ...

class Calibration:
    def __init__(self, dark: Source, gain: Source) -> None: ...

class Program32:
    def __init__(self, inputs: int) -> None: ...
    @property
    def outputs(self) -> int: ...
    def append(self, operation: str, inputs: int, outputs: int, /, **fields: object) -> None: ...
    def keep_alive(self, owner: object) -> None: ...
    def transform(
        self, spectra: Array, bands: Indices | None, out: Floats | None, threads: int
    ) -> Floats: ...
    def run(
        self,
        source: Source,
        calibration: Calibration | None,
        values: Floats,
        labels: Array | None,
        mask: Mask | None,
        fill: float,
        threads: int,
        quality: tuple[Floats, list[tuple[Program32, int]], Array, Array] | None,
    ) -> float: ...

class Program64(Program32): ...

class PlsData:
    x_squares: float
    y_squares: float
    def __init__(self, x: Array, y: Array, components: int, threads: int) -> None: ...
    def fit(self, components: int) -> dict[str, Floats]: ...
    def cross_validate(
        self, components: int, folds: Sequence[Indices], threads: int
    ) -> tuple[Floats, Floats]: ...
    def cross_validate_subsets(
        self, components: int, folds: Sequence[Indices], masks: Mask, threads: int
    ) -> Floats: ...
    def spa(
        self, length: int, folds: Sequence[Indices], threads: int
    ) -> tuple[Indices, Floats]: ...
    def cars(
        self,
        components: int,
        left_out: Sequence[Indices],
        survivors: Sequence[int],
        uniforms: Floats,
    ) -> tuple[Mask, Floats]: ...

def label_runs(image: Array, diagonally: bool) -> tuple[Indices, Indices, Indices, Indices]: ...
def emd(
    spectra: Floats,
    modes: Floats,
    residues: Floats,
    usual: float,
    share: float,
    most: float,
    most_sifts: int,
    threads: int,
) -> int: ...
def angular_fields(spectra: Floats, out: Floats, difference: bool, threads: int) -> None: ...
def convolve_images(
    image: Any, coarse: Any, kernel: Any, bias: Any, pools: bool, threads: int
) -> Any: ...
def xla_functions() -> dict[str, Any]: ...
