"""
A live camera
=============

A line-scan camera gives one line of the image at a time. A stream maps those lines as they come,
straight from raw counts.

The camera and the leaves are simulated. With a real camera, your loop reads from its maker's
library.
"""

# %%
# Train beforehand
# ----------------
# A stream has no leaf mask. So the model also learns the belt, as a class called ``background``.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import phytospec as ps

wavelengths = np.linspace(400, 1000, 60)
camera = ps.simulate.Camera(160, wavelengths)
white, dark = camera.white(), camera.dark()

leaf = ps.simulate.grow_leaf(plant=1, day=8)
counts = camera.record(leaf.reflectance(wavelengths))
pixels = ps.Cube(counts, wavelengths).calibrate(white, dark).read().reshape(-1, 60)
names = np.select([leaf.visible, leaf.truth > 0], ["diseased", "healthy"], "background")
spectra = ps.Spectra(pixels, wavelengths, pd.DataFrame({"label": names.ravel()}))
model = ps.train(spectra[::5], recipe=LinearDiscriminantAnalysis())

# %%
# Map the lines as they come
# --------------------------
# ``push`` returns the lines that are finished. ``close`` returns any that are left.
passing = ps.simulate.grow_leaf(plant=2, day=8)
stream = model.stream(wavelengths, white, dark)
lines = camera.record(passing.reflectance(wavelengths))
finished = [stream.push(line).labels for line in lines]
finished.append(stream.close().labels)

# %%
# The map as it grows. Diseased tissue is orange.
colours = ListedColormap(["#d4d6d9", "#e8790c", "#1b8a78"])  # In the order of model.classes.
_, axes = plt.subplots(1, 3, figsize=(9, 2.5), layout="constrained")
for ax, count in zip(axes, [45, 70, 112], strict=True):
    ax.imshow(np.concatenate(finished[:count]), colours, vmin=1, vmax=3, interpolation="nearest")
    ax.set(title=f"After {count} lines", ylim=(112, 0), xticks=[], yticks=[])
plt.show()
