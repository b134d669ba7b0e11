"""
Rapeseed Sclerotinia: ResNet-50 on patches
==========================================

The recipe :doc:`/methods/rapeseed-sclerotinia` classifies small square patches of a cube, with all
their bands.

We lack the paper's data, so it runs on a real airborne scene of farmland, which shows land cover
and not disease: ``indian-pines``, by Baumgardner, Biehl and Landgrebe (2015), under CC BY 3.0. See
:doc:`where to get it </example-data>`.
"""

# %%
# Shrink the network
# ------------------
# A recipe is a text file, which ``phytospec recipe rapeseed-sclerotinia`` prints. This copy has a
# far smaller network and few epochs, to keep the example quick. For real work, give the recipe's
# name instead of this file.
import os
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import phytospec as ps

small = """
[input]
kind = "patches"

[[steps]]
step = "SavitzkyGolay"
window = 7

[classify]
step = "NetClassifier"
net = "hyperspectral-resnet50"
net_options = { width = 8, depths = [1, 1, 1, 1] }
epochs = 10
learning_rate = 3e-3
"""

# %%
# Train, and map the scene
# ------------------------
# The fields that train are also mapped, so this picture is no test of the model.
data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "indian-pines"
cube = ps.open_cube(data / "cube.hdr")
truth = np.asarray(Image.open(data / "ground_truth.png"))
recipe = Path(mkdtemp()) / "small.toml"
recipe.write_text(small)
model = ps.train(cube, labels=truth, recipe=recipe)
found = model.map(cube, mask=truth > 0)

mapped = np.append(0, model.classes.astype(int))[found.labels]
_, axes = plt.subplots(1, 3, figsize=(9, 3.3), layout="constrained")
axes[0].imshow(cube.read(bands=[45])[..., 0], "grey")
for ax, classes in zip(axes[1:], [truth, mapped], strict=True):
    ax.imshow(np.ma.masked_equal(classes, 0), "tab20", vmin=1, vmax=20, interpolation="nearest")
for ax, title in zip(axes, ["Near infrared", "Surveyed", "Mapped"], strict=True):
    ax.set(title=title, xticks=[], yticks=[])
plt.show()
