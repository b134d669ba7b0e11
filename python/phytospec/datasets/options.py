"""The arguments that say how data are read."""

from numpy.typing import ArrayLike

from phytospec.aliases import PathLike
from phytospec.data.capture import CubeOptions
from phytospec.segment.leaf_mask import MaskChoice


class DataOptions(CubeOptions, total=False):
    """Those of `extract`; a cube recipe's `size` and `stride`; and the columns of a series."""

    labels: ArrayLike | PathLike | None
    per: str | None
    mask: MaskChoice
    regions: int | None
    size: int | None
    stride: int | None
    series: str | None
    time: str | None
