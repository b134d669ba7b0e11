"""
Maize leaf blight: CARS and a CNN
=================================

The recipe :doc:`/methods/maize-leaf-blight` corrects scatter by MSC, chooses bands by CARS, and
classifies them with a 1-D convolutional network.

We lack the paper's data, so it runs on real spectra of rusted myrtle leaves: ``myrtle-rust``, by
Heim et al. (2018), under the MIT licence. See :doc:`where to get them </example-data>`.
"""

# %%
# Train on four blocks, and test on the fifth
# -------------------------------------------
# One split and 40 epochs keep this quick. For real work, leave out ``epochs``, and score with
# ``ps.evaluate``.
import os
from pathlib import Path

import matplotlib.pyplot as plt

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "myrtle-rust"
spectra = ps.read_spectra(data / "spectra.csv")
is_test = spectra.meta["block"] == 3
training, test = spectra[~is_test], spectra[is_test]

model = ps.train(training, "label", "block", "maize-leaf-blight", epochs=40)
print(f"Held-out accuracy: {(model.predict(test) == test.meta['label']).mean():.2f}")

# %%
# The bands that it reads, and how it learnt
# ------------------------------------------
_, axes = plt.subplots(1, 3, figsize=(10, 3), width_ratios=[2, 1, 1], layout="constrained")
ps.figures.chosen_bands(spectra, ps.chosen_bands(model), ax=axes[0])
ps.figures.training_curves(model, ax=axes[1:])
plt.show()
