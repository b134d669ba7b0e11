"""`auto` against tuned PLS and an RBF SVM, by nested, grouped cross-validation on the shared data.

Run `python -m bench.accuracy`. It takes about a quarter of an hour on two cores.
"""

import sys
import warnings

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import phytospec as ps
from bench.data_sets import DATA, read_data_sets
from bench.scoring import table_scores
from phytospec.preprocess import SNV

SEEDS = 0, 1, 2
FEW, DRAWS = 40, 10


def tasks():
    tables = read_data_sets(DATA).tables
    return {name: (each.read(), each.target, each.group) for name, each in tables.items()}


def recipes(target):
    machine = SVC(C=10, class_weight="balanced")
    if target != "label":
        machine = TransformedTargetRegressor(SVR(C=10), transformer=StandardScaler())
    return "auto", "pls", make_pipeline(SNV(), StandardScaler(), machine)


def cross_validated(data, target, group, recipe):
    scores = table_scores(data, target, group, recipe, SEEDS)
    return scores.get("rmse") or 1 - scores["balanced_accuracy"]


def from_few(data, target, _, recipe):
    """Trained on a few random rows, as even in their classes as may be, and scored on the rest."""
    errors, y = [], data.meta[target]
    for draw in range(DRAWS):
        order = y.sample(frac=1, random_state=1000 + draw)
        turns = order.groupby(order).cumcount() if target == "label" else order * 0
        few = turns.sort_values(kind="stable").index[:FEW]
        rest = y.drop(few)
        plain = ps.Spectra(data.values[few], meta={target: y[few]})
        task = "classify" if target == "label" else "regress"
        found = ps.train(plain, target, recipe=recipe, task=task).predict(data.values[rest.index])
        if target == "label":
            errors.append((rest != found).groupby(rest).mean().mean())
        else:
            errors.append(np.sqrt(((rest - found) ** 2).mean()))
    return np.mean(errors)


def main(wanted):
    warnings.simplefilter("ignore", UserWarning)
    chosen = {name: task for name, task in tasks().items() if not wanted or name in wanted}
    for measure in (from_few, cross_validated):
        print(f"{measure.__name__}: the errors of auto, PLS and the SVM")
        rows = []
        for name, task in chosen.items():
            rows.append([measure(*task, recipe) for recipe in recipes(task[1])])
            print(f"  {name:<18}", *(f"{error:8.4g}" for error in rows[-1]), flush=True)
        means = np.exp(np.log(rows).mean(axis=0))
        print("  Geometric mean, over auto's:", *(f"{ratio:.2f}" for ratio in means[1:] / means[0]))


if __name__ == "__main__":
    main(sys.argv[1:])
