"""How often the 95% intervals hold the truth, in simulation: `python bench/interval_coverage.py`.

The truth is the score, on 1,500 new plants, of the model that all of a study's plants give.
"""

import sys
import warnings

import numpy as np

import phytospec as ps
from phytospec.evaluation.agreement import concordance

WAVELENGTHS = np.linspace(400, 1000, 20)
# The classes, or 0 for a number; whether a plant has one target; and the sizes of the effect.
DESIGNS = {
    "two classes, one for each plant": (2, True, (0, 0.01, 0.018, 0.03)),
    "two classes within each plant": (2, False, (0.004, 0.012)),
    "three classes, one for each plant": (3, True, (0.015,)),
    "a number for each plant": (0, True, (0.003, 0.015)),
}


def study(rng, plants, each, classes, is_by_plant, effect):
    plant = np.repeat(np.arange(plants), each)
    units = plants if is_by_plant else len(plant)
    y = rng.permutation(np.arange(units) % classes) if classes else rng.normal(size=units)
    y = y[plant] if is_by_plant else y
    x = 0.4 + 0.1 * np.cos(WAVELENGTHS / 100) + 0.01 * rng.normal(size=(plants, 20))[plant]
    x += 0.005 * rng.normal(size=x.shape) + effect * y[:, None] * np.sin(WAVELENGTHS / 50)
    return ps.Spectra(x, WAVELENGTHS, {"plant": plant, "label": y})


def true_scores(model, new):
    truth, answer = new.meta["label"].to_numpy(), model.predict(new)
    if model.classes is not None:
        return {"balanced_accuracy": (answer == truth).mean()}
    error = ((answer - truth) ** 2).mean()
    return {"rmse": error**0.5, "r2": 1 - error / truth.var()}


def summary(rows):
    """The mean truth, the share of intervals that hold it, and their median width."""
    true, covered, width = np.transpose(rows)
    return true.mean(), covered.mean(), np.median(width)


def coverage(rng, plants, design, repeats):
    new, rows = study(rng, 1500, 2, *design), {}
    for _ in range(repeats):
        data = study(rng, plants, 8, *design)
        intervals = ps.evaluate(data, recipe="pls").intervals
        for name, true in true_scores(ps.train(data, recipe="pls"), new).items():
            low, high = intervals[name]
            rows.setdefault(name, []).append((true, low <= true <= high, high - low))
    return {name: summary(found) for name, found in rows.items()}


def concordance_coverage(rng, plants, noise, repeats):
    true, rows = 2 / (2 + noise**2), []
    for _ in range(repeats):
        x = rng.normal(size=plants)
        _, low, high = concordance(x, x + noise * rng.normal(size=plants), np.arange(plants))
        rows.append((true, low <= true <= high, high - low))
    return summary(rows)


def main(repeats=300):
    warnings.simplefilter("ignore")
    rng, line = (
        np.random.default_rng(2027),
        "{}, {} plants: {} {:.3f}, covered {:.1%}, width {:.2f}",
    )
    for title, (classes, is_by_plant, effects) in DESIGNS.items():
        for plants in (8, 12, 30):
            for effect in effects:
                found = coverage(rng, plants, (classes, is_by_plant, effect), int(repeats))
                for name, figures in found.items():
                    print(line.format(title, plants, name, *figures), flush=True)
    for plants in (8, 12, 30):
        for noise in (0.2, 1):
            figures = concordance_coverage(rng, plants, noise, int(repeats))
            print(line.format("visual scores", plants, "concordance", *figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
