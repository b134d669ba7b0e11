"""
A drone mosaic to plots
=======================

Map a five-band GeoTIFF of a field trial, and get a severity for each plot from a file of polygons.
A large mosaic is read in strips, so it need not fit in memory.

The field is simulated. With your own files, skip the first step.
"""

# %%
# Make a mosaic and its plots
# ---------------------------
# There are four blocks of six cultivars, with soil in between. Disease comes in patches.
import json
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
import rasterio
import shapely
from scipy.ndimage import gaussian_filter

import phytospec as ps

work, rng = Path(mkdtemp()), np.random.default_rng(0)
to_map = rasterio.Affine(0.05, 0, 500_000, 0, -0.05, 5_600_000)  # Pixels of 5 cm.
patches = gaussian_filter(rng.normal(size=(330, 490)), 3)
patches /= patches.std()

cover, plots = np.zeros(patches.shape, int), []  # 0 is soil, 1 healthy and 2 diseased.
for block in range(4):
    for column, cultivar in enumerate(rng.permutation(6)):
        top, left = 10 + 80 * block, 10 + 80 * column
        plot = np.s_[top : top + 70, left : left + 70]
        cover[plot] = 1 + (patches[plot] > 1.9 - 0.4 * cultivar)
        box = shapely.box(*to_map * (left, top + 70), *to_map * (left + 70, top))
        about = {"plot": f"P{len(plots) + 1}", "block": block + 1, "cultivar": "ABCDEF"[cultivar]}
        plots.append({"type": "Feature", "geometry": box.__geo_interface__, "properties": about})
crs = {"type": "name", "properties": {"name": "EPSG:32632"}}
(work / "plots.geojson").write_text(
    json.dumps({"type": "FeatureCollection", "crs": crs, "features": plots})
)

soil = [0.10, 0.14, 0.18, 0.20, 0.24]
healthy = [0.03, 0.09, 0.04, 0.22, 0.52]
diseased = [0.05, 0.14, 0.11, 0.26, 0.42]
pixels = np.array([soil, healthy, diseased])[cover] * rng.normal(1, 0.05, (*cover.shape, 5))
with rasterio.open(
    work / "mosaic.tif", "w", "GTiff", 490, 330, 5, "EPSG:32632", to_map, "float32"
) as file:
    file.write(pixels.transpose(2, 0, 1))
    file.descriptions = "Blue", "Green", "Red", "RedEdge", "NIR"

# %%
# Train on one corner
# -------------------
# A window of a cube keeps its map coordinates. In real work, the labels would be polygons that you
# draw in a GIS, or strokes from the :doc:`viewer </viewer>`.
mosaic = ps.open_cube(work / "mosaic.tif")
corner = np.s_[:90, :170]
model = ps.train(mosaic[corner], labels=cover[corner], recipe="pls", healthy="1")

# %%
# Measure every plot
# ------------------
# Each polygon gets the plants within it, without the soil. Areas come from the map coordinates.
result = ps.map_study(model, work / "mosaic.tif", work / "maps", layout=work / "plots.geojson")
result.tables["leaves"][["position", "block", "cultivar", "area_mm2", "severity_percent"]].head()

# %%
_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.3), layout="constrained")
left.imshow(np.clip(4 * mosaic.read(bands=[2, 1, 0]), 0, 1))
left.set_axis_off()
ps.figures.heat_maps(result.trial, ax=right)
plt.show()

# %%
# The cultivars' means are adjusted for their blocks.
_, ax = plt.subplots(figsize=(6, 2.6), layout="constrained")
ps.figures.ranking(result.trial, ax=ax)
plt.show()
