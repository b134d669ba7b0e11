"""
A plate to a ranking
====================

Follow 56 detached soybean leaves on a tray as *Sclerotinia* spreads, and rank their groups by the
area under the disease progress curve (AUDPC). Plates of leaf discs go the same way.

The photographs are real: ``sclerotinia-trays-rgb``, by Barbacci et al. (2020), under the MIT
licence. See :doc:`where to get them </example-data>`.
"""

# %%
# Say what lies where
# -------------------
# A layout names the places in an image. This one has a box around each leaf. The leaves have names
# such as ``SM4_2``, and for this example we take ``SM4`` to be the genotype.
import os
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image, ImageFilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")).resolve() / "sclerotinia-trays-rgb"
work = Path(mkdtemp())

layout = pd.read_csv(data / "leaf_boxes.csv").query("tray == 'gmax'").drop(columns="tray")
layout["genotype"] = layout["leaf"].str.split("_").str[0]
layout.to_csv(work / "layout.csv", index=False)
layout.head(3)

# %%
# Train
# -----
# You would brush the labels in the :doc:`viewer </viewer>`. Here one frame is model-labelled, by a
# rule of colour: green tissue is healthy, and brown tissue is diseased. To save time, the model
# is a simple one of single pixels. For real work, leave out ``recipe``.
late = data / "images/gmax-30.jpg"
leaves = ps.find_leaves(late) > 0
red, green, _ = np.asarray(Image.open(late).filter(ImageFilter.GaussianBlur(1))).transpose(2, 0, 1)
labels = np.select([~leaves, green > 1.05 * red, green < 0.97 * red], [1, 2, 3])
Image.fromarray(labels.astype(np.uint8)).save(work / "labels.png")
(work / "classes.csv").write_text("class,name\n1,background\n2,healthy\n3,diseased\n")

model = ps.train(late, labels=work / "labels.png", recipe=LinearDiscriminantAnalysis())

# %%
# Map the frames
# --------------
# Four frames keep this quick. ``maps`` gets the maps, the tables and ``report.html``.
frames = [12, 18, 24, 30]
study = pd.DataFrame({"cube": [data / f"images/gmax-{n}.jpg" for n in frames], "frame": frames})
study.to_csv(work / "study.csv", index=False)
result = ps.map_study(model, work / "study.csv", work / "maps", layout=work / "layout.csv")

_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
left.imshow(Image.open(late))
left.set_axis_off()
ps.figures.heat_maps(result.trial, ax=right)
plt.show()

# %%
# Rank the genotypes
# ------------------
# Each dot is a leaf, and each bar a 95% interval of the mean. Genotypes that share a letter do not
# differ by Tukey's test. Most have only four leaves, so the intervals are wide. :doc:`/trials`
# explains the statistics.
_, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
ps.figures.ranking(result.trial, ax=ax)
plt.show()
