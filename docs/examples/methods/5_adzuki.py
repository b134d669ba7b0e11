"""
Adzuki rust: spectra as pictures
================================

The recipe :doc:`/methods/adzuki-rust` removes noise, chooses a few bands, and turns them into a
picture called a Gramian angular field. A 2-D network then classifies the picture.

We lack the paper's data, so it runs on real spectra of rusted myrtle leaves: ``myrtle-rust``, by
Heim et al. (2018), under the MIT licence. See :doc:`where to get them </example-data>`.
"""

# %%
# Train on four blocks, and test on the fifth
# -------------------------------------------
# A quarter of the leaves, one split and 30 epochs keep this quick. For real work, leave out
# ``epochs``, and score with ``ps.evaluate``.
import os
from pathlib import Path

import matplotlib.pyplot as plt

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "myrtle-rust"
spectra = ps.read_spectra(data / "spectra.csv")[::4]
is_test = spectra.meta["block"] == 3
training, test = spectra[~is_test], spectra[is_test]

model = ps.train(training, "label", "block", "adzuki-rust", epochs=30)
print(f"Held-out accuracy: {(model.predict(test) == test.meta['label']).mean():.2f}")

# %%
# What the network sees
# ---------------------
# Each chosen band's value becomes an angle. A pixel of the field is the cosine of the sum of two
# bands' angles. Here is one leaf of each class.
leaves = test[~test.meta["label"].duplicated()]
chosen = ps.kernels.emd_denoise(leaves.values)[:, ps.chosen_bands(model)]

_, axes = plt.subplots(1, 3, figsize=(8, 2.7), layout="constrained")
ps.figures.angular_fields(ps.kernels.gaf(chosen), list(leaves.meta["label"]), ax=axes)
plt.show()
