"""
A leaf to a severity
====================

Learn lesions from a few outlined photographs of coffee leaves. Then map leaves that the model has
never seen, and measure how much of each is diseased. Hyperspectral cubes go the same way.

The photographs and their outlines are real: ``coffee-leaf-rgb``, by Esgario, Krohling and Ventura
(2020), under the MIT licence. See :doc:`where to get them </example-data>`.
"""

# %%
# List the images and their labels
# --------------------------------
# A study is a sheet with a row for each image. The file ``classes.csv`` beside the masks calls
# their values background, leaf and symptom.
import os
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")).resolve() / "coffee-leaf-rgb"
work = Path(mkdtemp())

seen = [1, 20, 21, 61, 90, 94, 149, 269]
sheet = pd.DataFrame(
    {
        "cube": [data / f"images/{number}.jpg" for number in seen],
        "labels": [data / f"masks/{number}.png" for number in seen],
    }
)
sheet.to_csv(work / "study.csv", index=False)

# %%
# Train
# -----
# Eight leaves, 15 epochs and few pixels keep this example quick. For real work, label about twenty
# leaves, and leave out ``epochs`` and ``max_pixels``.
model = ps.train(work / "study.csv", epochs=15, max_pixels=600)

# %%
# Map three other leaves
# ----------------------
# ``found.labels`` is an image of class numbers, and ``found.leaves`` has a row for each leaf.
symptom = 1 + list(model.classes).index("symptom")
_, axes = plt.subplots(2, 3, figsize=(9, 3.8), layout="constrained")
for number, (above, below) in zip([88, 146, 283], axes.T, strict=True):
    photograph = data / f"images/{number}.jpg"
    found = model.map(ps.open_cube(photograph))
    severity = found.leaves["severity_percent"].iloc[0]
    drawn = np.asarray(Image.open(data / f"masks/{number}.png"))

    for ax, lesions, title in [
        (above, found.labels == symptom, f"Mapped: {severity:.1f}%"),
        (below, drawn == 3, f"Outlined by people: {np.mean(drawn[drawn > 1] == 3):.1%}"),
    ]:
        ax.imshow(Image.open(photograph))
        ax.contour(lesions, [0.5], colors="magenta", linewidths=1)
        ax.set_title(title)
        ax.set_axis_off()
plt.show()

# %%
# The last leaf's lesions, with their areas and centres in pixels:
found.lesions.round()
