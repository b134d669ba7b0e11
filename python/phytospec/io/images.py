"""Photographs, band images, label images and masks."""

import io
import zlib
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array
from phytospec.io.atomic import replacing
from phytospec.io.guards import check_packed, reading

if TYPE_CHECKING:
    from PIL import Image

PHOTOGRAPH_SUFFIXES = (".jpg", ".jpeg", ".png")
IMAGE_SUFFIXES = (*PHOTOGRAPH_SUFFIXES, ".tif", ".tiff", ".bmp", ".pgm")
_MOST_COLOURS = 32


def read_photograph(path: Path) -> Array:
    """Return (lines, samples, 3) of 8-bit red, green and blue."""
    from PIL import Image

    with reading(path, "image"), Image.open(path) as opened:
        if opened.mode in ("1", "L", "LA", "I", "I;16", "F"):
            raise ValueError(f"{path} is a grey image, not a cube or a colour photograph.")
        return np.asarray(opened.convert("RGB"))


def _stored(path: Path, most_channels: int = 4) -> Array | None:
    """A palette's indices, not its colours. None for a TIFF of many bands or pages."""
    with reading(path, "image"):
        if path.suffix.lower() not in (".tif", ".tiff"):
            from PIL import Image

            with Image.open(path) as opened:
                return np.asarray(opened)
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            series = tiff.series[0]
            if (
                prod(series.shape) > most_channels * prod(tiff.pages.first.shaped[2:4])
                or len(tiff.series) > 2
            ):
                return None
            check_packed(path, series.nbytes)
            image: Array = series.asarray()
            return image[0] if image.ndim == 3 and len(image) == 1 else image


def _as_grey(image: Array) -> Array:
    """One channel, if all are the same."""
    return image[..., 0] if image.ndim == 3 and (image == image[..., :1]).all() else image


def read_grey(path: Path) -> Array | None:
    """None if it has colours, or several bands."""
    image = _stored(path, 1)
    if image is not None and image.ndim == 3:
        image = _as_grey(image[..., :3] if image.shape[2] > 2 else image[..., :1])
    return image if image is not None and image.ndim == 2 else None


def read_label_image(path: Path) -> tuple[Array, dict[int, str]]:
    """The values and, for an image in colours, their names, such as #ff0000."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise ValueError(f"{path} is a JPEG, which blurs label values. Save it as PNG.")
    image = _stored(path)
    if image is not None and image.ndim == 3 and image.shape[2] in (2, 4):
        image = np.where(image[..., -1:] == 0, 0, image[..., :-1])  # Transparent is unlabelled.
    image = None if image is None else _as_grey(image)
    if image is not None and image.ndim == 2:
        return image, {}
    if image is not None and image.shape[2:] == (3,) and image.dtype == np.uint8:
        image = image @ np.array([1 << 16, 1 << 8, 1])
        if len(colours := np.unique(image).tolist()) <= _MOST_COLOURS:
            return image, {colour: f"#{colour:06x}" for colour in colours if colour}
    raise ValueError(
        f"{path} is a stack, or a colour image with over {_MOST_COLOURS} colours. Save it as one "
        "grey or palette image, whose values are the classes."
    )


def png_bytes(image: "Image.Image") -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return buffer.getvalue()


def write_png(path: Path, values: Array, palette: Array | None = None) -> None:
    """A `palette` shows the values in colour, and leaves them as they are."""
    from PIL import Image

    image = Image.fromarray(values)
    if palette is not None:
        image.putpalette(palette.tobytes())
    with replacing(path) as temporary:
        temporary.write_bytes(png_bytes(image))
