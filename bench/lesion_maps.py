"""Default maps of real leaves, beside people's masks: `python -m bench.lesion_maps [JOB...]`.

Of each set, in the order of `default_rng(0).permutation`, 20 images train and the next 30 test.
Figures are means of three seeds. It takes about a quarter of an hour on two cores.
"""

import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

import phytospec as ps
from bench.data_sets import DATA, read_data_sets
from bench.scoring import Lesions, lesion_scores
from phytospec.simulate import Camera, grow_leaf, write_trial

SEEDS, SYMPTOM = (0, 1, 2), 3


def read(path):
    return np.asarray(Image.open(path)).astype(np.uint8)


def strokes(labels, rng, count=4):
    """Straight ones of 60 x 5 pixels, cut off 2 pixels short of their class's edge."""
    drawn = np.zeros_like(labels)
    for value in np.unique(labels[labels > 0]):
        inside = ndimage.binary_erosion(labels == value, iterations=2)
        for centre in rng.choice(np.argwhere(inside), count) if inside.any() else []:
            angle, line = rng.uniform(0, np.pi), np.zeros(labels.shape, bool)
            points = centre + np.arange(-30, 30)[:, None] * [np.sin(angle), np.cos(angle)]
            line[tuple(points.round().astype(int).clip(0, np.subtract(labels.shape, 1)).T)] = True
            drawn[ndimage.binary_dilation(line, iterations=2) & inside] = value
    return drawn


def with_strokes(study, folder, rng):
    """Strokes on the first six leaves that have lesions stand for the masks."""
    captures = [each for each in study if (read(each.settings["labels"]) == SYMPTOM).sum() > 200]
    (folder / "classes.csv").symlink_to(captures[0].settings["labels"].parents[1] / "classes.csv")
    drawn = []
    for capture in captures[:6]:
        path = capture.settings["labels"]
        Image.fromarray(strokes(read(path), rng)).save(folder / path.name)
        drawn.append(replace(capture, settings={"labels": folder / path.name}))
    return ps.Study(drawn)


def timed(*data, **options):
    start = time.perf_counter()
    return ps.train(*data, **options), time.perf_counter() - start


def photographs(name, seed, folder, as_strokes=False):
    images = read_data_sets(DATA).images[name]
    training, test = images.split()
    if as_strokes:
        training = with_strokes(training, folder, np.random.default_rng(seed))
    model, seconds = timed(training, seed=seed)
    return lesion_scores(images, test, partial(Lesions.of_model, model)) | {"seconds": seconds}


def plate(seed, scratch):
    folder = DATA / "macrobot-mildew"
    labels, cube = read(folder / "labels/plate.png"), folder / "cubes/plate.hdr"
    drawn = strokes(labels, np.random.default_rng(seed), 15)
    np.save(scratch / "strokes.npy", drawn)
    (scratch / "classes.csv").symlink_to(folder / "classes.csv")
    model, seconds = timed(cube, labels=scratch / "strokes.npy", seed=seed)
    found, leaf = model.map(cube), labels == 2
    dice = 2 * (found.mask & leaf).sum() / (found.mask.sum() + leaf.sum())
    return {"mask Dice": dice, "leaves": len(found.leaves), "seconds": seconds}


def field(seed, _):
    """A fifth of the tiles of 15 x 15 pixels are held out. Errors are means over the classes."""
    cube, labels = DATA / "indian-pines/cube.hdr", read(DATA / "indian-pines/ground_truth.png")
    down, across = np.indices(labels.shape) // 15
    is_test = np.random.default_rng(seed).permutation(100)[10 * down + across] % 5 == 0
    truth, errors = labels[is_test & (labels > 0)], {}
    for name, context in (("in context", True), ("pixels", False)):
        model = ps.train(cube, labels=labels * ~is_test, seed=seed, context=context)
        found = model.classes[model.map(cube).labels - 1][is_test & (labels > 0)]
        errors[name] = pd.Series(found != truth).groupby(truth).mean().mean()
    return errors


def latent(seed, folder):
    """Simulated. The labels include infection that does not show yet."""
    sheet, wavelengths = write_trial(folder, seed=seed), np.linspace(400, 1000, 100).round(2)
    camera, scores = Camera(160, wavelengths, seed), {}
    references = camera.white(), camera.dark()
    leaves = [grow_leaf(n, 2 + n % 4 * 2, infected=n < 32, seed=seed) for n in range(20, 44)]
    counts = (camera.record(leaf.reflectance(wavelengths)) for leaf in leaves)
    cubes = [ps.Cube(each, wavelengths).calibrate(*references) for each in counts]
    truth = np.array([leaf.truth for leaf in leaves])
    for name, context in (("in context", True), ("pixels", False)):
        model, seconds = timed(sheet, seed=seed, context=context)
        maps = [model.map(cube) for cube in cubes]
        is_wrong = np.array([each.labels == 1 for each in maps]) != (truth == 2)
        scores[f"error, {name}"] = np.mean([is_wrong[truth == each].mean() for each in (1, 2)])
        scores[f"worst control, {name}"] = max(
            m.leaves["severity_percent"].max() for m in maps[12:]
        )
        scores[f"seconds, {name}"] = seconds
    return scores


JOBS = {
    "coffee": lambda *given: photographs("coffee", *given),
    "soybean": lambda *given: photographs("soybean", *given),
    "strokes": lambda *given: photographs("coffee", *given, as_strokes=True),
    "plate": plate,
    "field": field,
    "latent": latent,
}


def main(wanted):
    warnings.simplefilter("ignore", UserWarning)
    for name in wanted or JOBS:
        rows = []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(JOBS[name](seed, Path(folder)))
        table = pd.DataFrame(rows).agg(["mean", "min", "max"]).round(3)
        print(name, table.to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
