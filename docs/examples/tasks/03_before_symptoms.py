"""
Detection before symptoms
=========================

Nobody can outline an infection that does not show yet. But a lesion on day 7 tells which tissue was
infected on day 2. With ``trace_back=True``, phytospec follows each leaf back in time, and labels
that tissue on the earlier days.

The cubes are simulated, so the scores say nothing about real leaves.
"""

# %%
# A trial, labelled as a person could label it
# --------------------------------------------
# Six plants are imaged on four days, and their leaves move a little in between. One is a control.
# We overwrite the simulator's labels, so that they mark only the lesions that can be seen.
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import phytospec as ps

work = Path(mkdtemp())
sheet = ps.simulate.write_trial(work, 6, days=[2, 3, 4, 7], shape=(112, 160, 40), moves=True)
for path in (work / "truth").glob("*.png"):
    leaf = np.asarray(Image.open(path)) > 0
    visible = np.asarray(Image.open(work / "visible" / path.name)) > 0
    Image.fromarray(np.select([visible, leaf], [2, 1]).astype(np.uint8)).save(path)
study = ps.read_study(sheet)

# %%
# Train with and without tracing back
# -----------------------------------
# To save time, the model is a short search on few single pixels. For real work, label more plants,
# and leave out ``quick``.
quick = {"recipe": ps.models.AutoClassifier(budget=12), "max_pixels": 1500}
others = study[(study.meta["plant"] != 1).to_numpy()]
models = {
    "visible only": ps.train(others, **quick),
    "traced back": ps.train(others, trace_back=True, **quick),
}

# %%
# Map a plant that training never saw
# -----------------------------------
# The white lines surround the tissue that is truly infected.
figure, axes = plt.subplots(3, 4, figsize=(9, 4.9), layout="constrained")
for row, (above, *below) in enumerate(axes.T):
    cube, day = study.open(row), study.meta["day"][row]
    colour = ps.kernels.resample(cube, cube.wavelengths, [640, 550, 460])
    above.imshow(np.clip(3 * colour, 0, 1) ** 0.6)
    above.set_title(f"Day {day}")
    infected = ps.simulate.grow_leaf(plant=1, day=day, moves=True).truth == 2
    for ax, model in zip(below, models.values(), strict=True):
        diseased = list(model.classes).index("diseased")
        shown = ax.imshow(model.map(cube).probability[..., diseased], vmin=0, vmax=1)
        ax.contour(infected, [0.5], colors="white", linewidths=0.5)
for ax, name in zip(axes[1:, 0], models, strict=True):
    ax.set_ylabel(name)
plt.setp(axes, xticks=[], yticks=[])
figure.colorbar(shown, ax=axes[1:], label="probability of infection")
plt.show()

# %%
# To measure how early infection is found, run ``ps.evaluate(study, trace_back=True)``. See
# :doc:`/following`.
