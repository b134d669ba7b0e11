"""
Potato early blight: preprocessing and a CNN
============================================

The recipe :doc:`/methods/potato-early-blight` detrends the spectra, corrects scatter, scales each
band, and trains a 1-D convolutional network. Its paper also compares many kinds of preprocessing.

We lack the paper's data, so it runs on real spectra of pine crowns: ``pine-wilt``, by
suiminghao6-rgb, under the MIT licence. See :doc:`where to get them </example-data>`.
"""

# %%
# Compare the preprocessing steps
# -------------------------------
# ``potato-steps`` is one of the paper's tables. To save time, PLS-DA takes the network's place.
import os
from pathlib import Path

import matplotlib.pyplot as plt

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "pine-wilt"
spectra = ps.read_spectra(data / "spectra.csv")

steps = ps.compare(spectra, "label", "block", "potato-steps", recipe="pls")
steps.scores[["step", "balanced_accuracy", "accuracy"]].round(3)

# %%
# Train the network
# -----------------
# One split and 20 epochs keep this quick. For real work, leave out ``epochs``, and score with
# ``ps.evaluate``. The lower panel shows which bands move the network's answer.
is_test = spectra.meta["block"] == 3
training, test = spectra[~is_test], spectra[is_test]
model = ps.train(training, "label", "block", "potato-early-blight", epochs=20)
print(f"Held-out accuracy: {(model.predict(test) == test.meta['label']).mean():.2f}")

_, (above, below) = plt.subplots(2, figsize=(7, 5), layout="constrained")
ps.figures.class_spectra(spectra, spectra.meta["label"], ax=above)
ps.figures.saliency(test, ps.saliency(model, test), ax=below)
plt.show()
