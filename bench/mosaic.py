"""A simulated orchard from above, as a tiled and compressed GeoTIFF. Only tiles are in memory."""

import numpy as np
import rasterio
from rasterio.windows import Window

import phytospec as ps

WAVELENGTHS = [475, 560, 668, 717, 842]
_SOIL, _HEALTHY, _DISEASED = range(3)
_COUNTS = np.array(
    [[900, 1300, 1700, 1900, 2200], [300, 900, 400, 2000, 4800], [500, 1200, 1100, 2300, 3700]]
)
_TILE = 512


def _classes(rng, tile):
    """Round crowns with spots, 160 pixels apart, which cross the tiles' edges."""
    (top, bottom), (left, right) = tile.toranges()
    y, x = np.ogrid[top:bottom, left:right]
    is_crown = np.hypot(y % 160 - 80, x % 160 - 80) < 40 + (y // 160 * 7 + x // 160 * 3) % 25
    is_spot = np.kron(rng.random((_TILE // 4,) * 2) < 0.03, np.ones((4, 4), bool))
    return is_crown * (_HEALTHY + is_spot[: tile.height, : tile.width])


def _counts(rng, classes):
    return (_COUNTS[classes] + rng.integers(-64, 64, (*classes.shape, 5))).astype(np.uint16)


def write_mosaic(path, side):
    """As from a drone, a corner has no data."""
    rng = np.random.default_rng(0)
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.02, 0, 5e5, 0, -0.02, 5e6)}
    layout = {"tiled": True, "blockxsize": _TILE, "blockysize": _TILE, "BIGTIFF": "IF_SAFER"}
    packing = {"compress": "deflate", "zlevel": 1, "predictor": 2, "num_threads": "all_cpus"}
    with rasterio.open(
        path, "w", "GTiff", side, side, 5, dtype="uint16", nodata=0, **place, **layout, **packing
    ) as file:
        file.descriptions = [f"{nanometres} nm" for nanometres in WAVELENGTHS]
        for _, tile in file.block_windows(1):
            counts = _counts(rng, _classes(rng, tile))
            if tile.row_off + tile.col_off < side // 4:
                counts[:] = 0
            file.write(counts.transpose(2, 0, 1), window=tile)


def mosaic_model():
    rng = np.random.default_rng(1)
    classes = _classes(rng, Window(0, 0, _TILE, _TILE))
    pixels = ps.extract(ps.Cube(_counts(rng, classes), WAVELENGTHS), classes, max_pixels=5000)
    return ps.train(pixels, recipe="pls", healthy=_HEALTHY)
