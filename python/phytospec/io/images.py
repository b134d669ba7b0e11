"""Photographs, label images and masks."""

from pathlib import Path

import numpy as np

from phytospec.aliases import Array
from phytospec.io.atomic import replacing

PHOTOGRAPH_SUFFIXES = (".jpg", ".jpeg", ".png")


def read_photograph(path: Path) -> Array:
    """Return (lines, samples, 3) of 8-bit red, green and blue."""
    from PIL import Image

    with Image.open(path) as opened:
        if opened.mode in ("1", "L", "LA", "I", "I;16", "F"):
            raise ValueError(f"{path} is a grey image, not a cube or a colour photograph.")
        return np.asarray(opened.convert("RGB"))


def read_label_image(path: Path) -> Array:
    """Return a (lines, samples) image as it is stored: palette indices, not their colours."""
    image: Array
    if path.suffix.lower() in (".tif", ".tiff"):
        import tifffile

        image = tifffile.imread(path)
    else:
        from PIL import Image

        with Image.open(path) as opened:
            if opened.format == "JPEG":
                raise ValueError(f"{path} is a JPEG, which blurs label values. Save it as PNG.")
            image = np.asarray(opened)
    if image.ndim == 3 and image.shape[2] in (2, 4):
        image = np.where(image[..., -1:] == 0, 0, image[..., :-1])  # Transparent is unlabelled.
    if image.ndim == 3 and (image == image[..., :1]).all():
        image = image[..., 0]
    if image.ndim != 2:
        raise ValueError(
            f"{path} is a colour image or a stack. Save it as one grey or palette image, whose "
            "values are the classes."
        )
    return image


def write_png(path: Path, image: Array) -> None:
    from PIL import Image

    with replacing(path) as temporary:
        Image.fromarray(image).save(temporary, "PNG")


def write_tiff(path: Path, image: Array, classes: list[str]) -> None:
    """Write (lines, samples) or (lines, samples, channels), with the class names as metadata."""
    import tifffile

    with replacing(path) as temporary:
        tifffile.imwrite(
            temporary,
            image,
            photometric="minisblack",
            planarconfig="contig" if image.ndim == 3 else None,
            metadata={"classes": classes},
        )
