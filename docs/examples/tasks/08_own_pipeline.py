"""
Our kernels in your own pipeline
================================

Every step is both a plain function of arrays and a scikit-learn estimator. Here SNV and CARS work
inside ordinary NumPy and scikit-learn code.

The spectra are real: ``myrtle-rust``, by Heim et al. (2018), under the MIT licence. See
:doc:`where to get them </example-data>`.
"""

# %%
# As functions
# ------------
# They take any array with bands last. ``cars`` takes numbers, so classes become columns of 0 and 1.
import os
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from phytospec import kernels
from phytospec.preprocess import SNV
from phytospec.select import CARS

table = pd.read_csv(Path(os.environ.get("PHYTOSPEC_DATA", "data")) / "myrtle-rust/spectra.csv")
bands = table.loc[:, "505":]
x, nm = bands.to_numpy(), bands.columns.astype(float)
labels, groups = table["label"], table["block"]

corrected = kernels.snv(x)
found = kernels.cars(corrected, pd.get_dummies(labels, dtype=float), random_state=0, groups=groups)

mean = corrected.mean(axis=0)
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
left.plot(nm, mean, color="grey")
left.plot(nm[found.support], mean[found.support], "o", markersize=4)
left.set(xlabel="wavelength (nm)", ylabel="mean after SNV", title="The bands that CARS keeps")
right.semilogx(found.counts, found.rmsecv, ".-")
right.set(xlabel="bands", ylabel="RMSECV", title="The subsets that it tried")
plt.show()

# %%
# As estimators
# -------------
# In a pipeline, the bands are chosen anew in each fold. That keeps the score honest.
pipeline = make_pipeline(SNV(), CARS(random_state=0), LinearDiscriminantAnalysis())
scores = cross_val_score(
    pipeline, x, labels, groups=groups, cv=GroupKFold(5), scoring="balanced_accuracy"
)
print(f"Balanced accuracy: {scores.mean():.2f}")
