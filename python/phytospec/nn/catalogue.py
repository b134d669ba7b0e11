"""The networks' names, and what each one looks at."""

from enum import Flag, auto
from math import prod
from typing import Any, NamedTuple

type Shape = tuple[int, ...]  # One sample's positions, then its channels.


class Takes(Flag):
    SPECTRUM = auto()
    IMAGE = auto()
    BOTH = SPECTRUM | IMAGE


BACKBONES = ("resnet", "densenet", "mobilenet", "efficientnet")
_NETWORKS = {
    "maize-cnn": Takes.SPECTRUM,
    "potato-classifier": Takes.SPECTRUM,
    "potato-regressor": Takes.SPECTRUM,
    **{f"{name}-1d": Takes.SPECTRUM for name in BACKBONES},
    **{f"{name}-2d": Takes.IMAGE for name in BACKBONES},
    "ssfnet": Takes.BOTH,
    "ssfnet-spectrum": Takes.SPECTRUM,
    "ssfnet-image": Takes.IMAGE,
    "hyperspectral-resnet50": Takes.IMAGE,
    "cbam-cnn": Takes.IMAGE,
}
NAMES = tuple(_NETWORKS)


def takes(name: str) -> Takes:
    if name not in _NETWORKS:
        raise ValueError(f"There is no network {name!r}. Choose from: {', '.join(NAMES)}.")
    return _NETWORKS[name]


class Architecture(NamedTuple):
    """A network without its weights. It keys the caches of compiled programs.

    A sample is one flat row: `bands` values of a spectrum, then an image, if there is one.
    """

    name: str
    bands: int
    image: Shape | None  # (height, width, channels)
    outputs: int
    options: tuple[tuple[str, Any], ...]

    @classmethod
    def of(
        cls, name: str, bands: int, image: Any, outputs: int, options: dict[str, Any]
    ) -> "Architecture":
        fixed = {key: tuple(v) if isinstance(v, list) else v for key, v in options.items()}
        return cls(name, bands, image and tuple(image), outputs, tuple(sorted(fixed.items())))

    @property
    def inputs(self) -> int:
        return self.bands + (prod(self.image) if self.image else 0)
