"""Photographs, band images, label images and masks."""

import io
import zlib
from collections.abc import Mapping
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phytospec.aliases import Array
from phytospec.io.atomic import replacing
from phytospec.io.guards import check_packed, reading

if TYPE_CHECKING:
    from PIL import Image

PHOTOGRAPH_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".pgm")
IMAGE_SUFFIXES = (*PHOTOGRAPH_SUFFIXES, ".tif", ".tiff")
ORIENTATION_TAG = 274
_MOST_COLOURS = 32


def oriented(image: Array, orientation: int) -> Array:
    """As a viewer shows it, given its EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    down, across = (-1 if orientation in turned else 1 for turned in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return image[::down, ::across]


def read_photograph(path: Path) -> tuple[Array, int]:
    """(lines, samples, 3) of red, green and blue, or one grey band; and the orientation applied.

    What is wholly transparent is NaN.
    """
    from PIL import Image

    with reading(path, "image"), Image.open(path) as opened:
        orientation = opened.getexif().get(ORIENTATION_TAG, 1)
        with path.open("rb") as file:
            is_deep_png = opened.format == "PNG" and file.read(25)[24] == 16
        if is_deep_png:  # Pillow would keep 8 bits of each colour.
            from imagecodecs import png_decode

            image = np.asarray(png_decode(path.read_bytes()))
        elif opened.mode in ("L", "LA", "I", "I;16", "F"):
            image = np.asarray(opened)
        else:
            colours = "L" if opened.mode == "1" else "RGB"
            image = np.asarray(opened.convert(colours + "A" * opened.has_transparency_data))
    image = oriented(np.atleast_3d(image), orientation)
    if image.shape[2] in (2, 4):
        image, is_clear = image[..., :-1], image[..., -1:] == 0
        image = np.where(is_clear, np.float32(np.nan), image) if is_clear.any() else image
    return np.ascontiguousarray(image), orientation


def _stored(path: Path, most_channels: int = 4) -> Array | None:
    """A palette's indices, not its colours. None for a TIFF of many bands or pages."""
    with reading(path, "image"):
        if path.suffix.lower() not in (".tif", ".tiff"):
            from PIL import Image

            with Image.open(path) as opened:
                return oriented(np.asarray(opened), opened.getexif().get(ORIENTATION_TAG, 1))
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            series, page = tiff.series[0], tiff.pages.first
            if prod(series.shape) > most_channels * prod(page.shaped[2:4]) or len(tiff.series) > 2:
                return None
            check_packed(path, series.nbytes)
            image: Array = series.asarray()
            image = image[0] if image.ndim == 3 and len(image) == 1 else image
            return oriented(image, page.tags.valueof(ORIENTATION_TAG, 1))


def is_grey(path: Path) -> bool:
    """Whether it has one band, besides any alpha. A TIFF, which may be vast, is not read."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return read_grey(path) is not None
    import tifffile

    with reading(path, "image"), tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        bands = prod(tiff.series[0].shape) // prod(page.shaped[2:4])
        return bands == 1 + (page.extrasamples in ((1,), (2,))) and len(tiff.series) <= 2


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


def is_damaged_image(path: Path) -> bool:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        try:
            _stored(path)
        except (ValueError, OSError):
            return True
    return False


def png_bytes(image: "Image.Image", text: Mapping[str, str] = {}) -> bytes:
    from PIL.PngImagePlugin import PngInfo

    buffer, info = io.BytesIO(), PngInfo()
    for key, value in text.items():
        info.add_text(key, value)
    image.save(buffer, "PNG", compress_level=1, compress_type=zlib.Z_RLE, pnginfo=info)
    return buffer.getvalue()


def picture_bytes(image: "Image.Image") -> bytes:
    """An RGB picture as PNG. Pillow tries every filter on each row, and takes six times as long."""
    from imagecodecs import PNG, png_encode

    return bytes(png_encode(np.asarray(image), level=1, filter=PNG.FILTER.SUB))


def read_png_text(path: Path, key: str) -> str | None:
    from PIL import Image

    with suppress(OSError, ValueError), Image.open(path) as opened:
        return opened.info.get(key)
    return None


def write_png(
    path: Path, values: Array, palette: Array | None = None, text: Mapping[str, str] = {}
) -> None:
    """A `palette` shows the values in colour, and leaves them as they are."""
    from PIL import Image

    image = Image.fromarray(values)
    if palette is not None:
        image.putpalette(palette.tobytes())
    with replacing(path) as temporary:
        temporary.write_bytes(png_bytes(image, text))
