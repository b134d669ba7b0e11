"""
Cotton wilt: a spectrum and an image
====================================

The recipe :doc:`/methods/cotton-verticillium-wilt` grades a whole plant. Its network, SSFNet, looks
at both the plant's mean spectrum and its picture.

We lack the paper's data, so the plants are simulated. The score says nothing about real ones.
"""

# %%
# Train on nine plants, and grade three others
# --------------------------------------------
# Each cube is one sample, and its grade is a column of the study. Small images and 80 epochs keep
# this quick. For real work, use hundreds of plants, and leave out ``size`` and ``epochs``.
from tempfile import mkdtemp

import matplotlib.pyplot as plt

import phytospec as ps

sheet = ps.simulate.write_trial(mkdtemp(), 12, days=[3, 6, 9, 12, 15], shape=(56, 80, 30))
study = ps.read_study(sheet)
is_test = (study.meta["plant"] > 9).to_numpy()
training, test = study[~is_test], study[is_test]

model = ps.train(training, "grade", "plant", "cotton-verticillium-wilt", size=32, epochs=80)
grades = model.predict(test)

# %%
# One plant as its disease grows
# ------------------------------
_, axes = plt.subplots(1, 5, figsize=(10, 2), layout="constrained")
for row, ax in enumerate(axes):
    cube = test.open(row)
    colour = ps.kernels.resample(cube, cube.wavelengths, [640, 550, 460])
    ax.imshow((3 * colour).clip(0, 1) ** 0.6)
    ax.set_title(f"Grade {test.meta['grade'].iloc[row]}, called {grades[row]}")
    ax.set_axis_off()
plt.show()

print(f"Held-out accuracy: {(grades == test.meta['grade']).mean():.2f}")
