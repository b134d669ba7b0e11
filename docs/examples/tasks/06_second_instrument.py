"""
A second instrument
===================

A model from one spectrometer is usually wrong on the next. Measure about ten samples on both, and
``transfer`` moves the model over. Here the model predicts the oil content of maize.

The spectra are real: ``corn-nir``, by Cargill, through Eigenvector Research, as Jin Zhang packaged
them under the MIT licence. See :doc:`where to get them </example-data>`.
"""

# %%
# Train on the first instrument
# -----------------------------
# Both instruments measured the same 80 samples. Fifty train, ten are standards, and twenty test.
import os
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "corn-nir"
first = ps.read_spectra(data / "spectra.csv")
second = ps.read_spectra(data / "spectra_instrument2.csv")
training, standards, test = np.split(np.random.default_rng(0).permutation(80), [50, 60])

model = ps.train(first[training], "oil")

# %%
# The model notices the other instrument
# --------------------------------------
print(f"Unfamiliar on the first: {model.unfamiliar(first[test]).mean():.0%}")
print(f"Unfamiliar on the second: {model.unfamiliar(second[test]).mean():.0%}")

# %%
# Move it
# -------
# The standards need no known oil content. We silence the old model's warning about unfamiliar rows.
moved = model.transfer(second[standards], reference=first[standards])

truth = second[test].column("oil")
_, axes = plt.subplots(1, 2, figsize=(7.5, 3.6), sharey=True, layout="constrained")
for ax, each, title in zip(axes, [model, moved], ["Before", "After"], strict=True):
    with warnings.catch_warnings(action="ignore"):
        predicted = each.predict(second[test])
    ax.plot(truth, predicted, "o")
    ax.axline((3.5, 3.5), slope=1, color="grey")
    error = np.sqrt(np.mean((predicted - truth) ** 2))
    ax.set(title=f"{title}: RMSE {error:.2f}", xlabel="measured oil (%)")
axes[0].set_ylabel("predicted oil (%)")
plt.show()
