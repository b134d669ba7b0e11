"""
A spectrometer's folder to a model
==================================

Read a folder with one file for each leaf, join it to a sheet of labels, score a model on held-out
groups, and save it. ASD, SVC and Spectral Evolution files all go this way.

The spectra are real: ``myrtle-rust``, by Heim et al. (2018), under the MIT licence. See
:doc:`where to get them </example-data>`.
"""

# %%
# Make the folder
# ---------------
# These data were published as one table. So we write every third leaf as a ``.sed`` file, as a
# Spectral Evolution instrument would. The sheet needs one column that names the files.
import os
from pathlib import Path
from tempfile import mkdtemp

import matplotlib.pyplot as plt
import pandas as pd

import phytospec as ps

data = Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "myrtle-rust"
work = Path(mkdtemp())
(work / "scans").mkdir()

table = ps.read_spectra(data / "spectra.csv")[::3]
names = [f"leaf{number:03}.sed" for number in range(len(table))]
for name, values in zip(names, table.values, strict=True):
    rows = pd.DataFrame({"Wvl": table.wavelengths, "Reflect. %": values})
    (work / "scans" / name).write_text("Data:\n" + rows.to_csv(sep="\t", index=False))
sheet = table.meta[["label", "block"]].assign(file=names)
sheet.to_csv(work / "labels.csv", index=False)
sheet.head(3)

# %%
# Read it, and look
# -----------------
spectra = ps.read_spectra(work / "scans", work / "labels.csv")
_, ax = plt.subplots(figsize=(7, 3.4), layout="constrained")
ps.figures.class_spectra(spectra, spectra.meta["label"], ax=ax)
plt.show()

# %%
# Score it on held-out groups
# ---------------------------
# ``group`` should be the plant. These data name none, so ``block`` stands in: it numbers the fifths
# of each class's rows. To save time, the search is short. For real work, leave out ``recipe``.
quick = ps.models.AutoClassifier(budget=40)
result = ps.evaluate(spectra, "label", "block", recipe=quick)
print(f"Balanced accuracy: {result.metrics['balanced_accuracy']:.2f}")
print(f"That of plain PLS-DA: {result.baseline.metrics['balanced_accuracy']:.2f}")

_, ax = plt.subplots(figsize=(4.2, 3.4), layout="constrained")
ps.figures.confusion_matrix(result, ax=ax)
plt.show()

# %%
# Train on everything, save, and predict
# --------------------------------------
ps.train(spectra, "label", "block", recipe=quick).save(work / "rust.phytospec")
model = ps.load_model(work / "rust.phytospec")
print(model.predict(work / "scans/leaf000.sed"))
