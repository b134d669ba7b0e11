"""Layouts, following and tracing back: `python -m bench.trials [JOB...]`."""

import sys
import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

import phytospec as ps
from bench.lesion_maps import DATA, SEEDS, SYMPTOM, read, strokes
from phytospec.simulate import write_plates, write_trial
from tests.segment.test_registration import dice, moved

CLASSES = "class,name\n1,background\n2,healthy\n3,diseased\n"


def _stroked(labels, path, rng, count):
    Image.fromarray(strokes(labels.astype(np.uint8), rng, count)).save(path)
    path.with_name("classes.csv").write_text(CLASSES)
    return path


def trays(folder):
    """The strokes are model-labelled, within the automatic mask and a rule for brown tissue."""
    source, rng = DATA / "sclerotinia-trays-rgb", np.random.default_rng(0)
    sheet = pd.read_csv(source / "study.csv").assign(labels=None)
    sheet["cube"] = sheet["cube"].map(source.joinpath)
    for row in sheet.groupby("tray").nth(-2).index:
        leaves = ps.find_leaves(sheet["cube"][row]) > 0
        red, green, _ = np.moveaxis(
            ndimage.gaussian_filter(1.0 * read(sheet["cube"][row]), (1, 1, 0)), 2, 0
        )
        labels = np.select([~leaves, green > 1.05 * red, green < 0.97 * red], [1, 2, 3])
        sheet.loc[row, "labels"] = _stroked(labels, folder / f"{row}.png", rng, 25)
    sheet.to_csv(folder / "study.csv", index=False)
    model, boxes = ps.train(folder / "study.csv"), source / "leaf_boxes.csv"
    boxed = ps.map_study(model, folder / "study.csv", folder / "boxed", layout=boxes).tables[
        "leaves"
    ]
    whole = boxed.groupby(["tray", "position"])["severity_percent"].agg(lambda s: s.notna().all())
    free = ps.map_study(model, folder / "study.csv", folder / "free").tables["leaves"]
    kept = []
    for box in pd.read_csv(boxes).itertuples():
        own = free[free["tray"] == box.tray]
        inside = own[
            own["line_px"].between(box.top, box.bottom)
            & own["sample_px"].between(box.left, box.right)
        ]
        names = inside.sort_values("area_px").groupby("frame")["position"].last()
        kept.append(len(names) == own["frame"].nunique() and names.nunique() == 1)
    return {"boxed, with a whole curve": whole.mean(), "unboxed, with one identity": np.mean(kept)}


def lanes(folder):
    """The strokes are model-labelled: within the leaves' dark and pale tissue at 470 nm."""
    source, rng = DATA / "macrobot-mildew", np.random.default_rng(0)
    cube, sheet = source / "cubes/plate.hdr", pd.read_csv(source / "leaves.csv")
    numbers = read(source / "leaf_numbers.png")
    blue = ndimage.gaussian_filter(ps.open_cube(cube).read()[..., 1], 1)
    inner = ndimage.binary_erosion(numbers > 0, iterations=4)
    cut = threshold_otsu(blue[inner])
    kinds = read(source / "labels/plate.png") == 1, inner & (blue <= cut), inner & (blue > cut)
    labels = np.select(kinds, [1, 2, 3])
    model = ps.train(cube, labels=_stroked(labels, folder / "strokes.png", rng, 40))
    layout = sheet.rename(columns={"lane": "column", "row_from_top": "row"}).drop(columns="leaf")
    found = model.map(cube, layout=layout)
    named = [found.leaf_image[numbers == leaf] for leaf in sheet["leaf"]]
    right = sum(np.bincount(each).argmax() == at for at, each in enumerate(named, 1))
    means = found.leaves.groupby("column")[
        ["severity_percent", "macrobot_lane_mean_percent"]
    ].mean()
    return {"named rightly": right, "lanes": means.round(1).to_numpy().tolist()}


def turned(_):
    source, scores = DATA / "coffee-leaf-rgb", []
    for image, mask in pd.read_csv(source / "labels.csv")[["image", "mask"]].to_numpy():
        photograph, lesions = read(source / image), read(source / mask) == SYMPTOM
        if lesions.sum() > 100:
            found = ps.register(moved(photograph, 1), photograph)
            scores.append(dice(found.apply(moved(lesions, 0)), lesions))
    return {"leaves": len(scores), "lesion Dice": np.mean(scores), "worst": min(scores)}


def apple(_):
    source, rows = DATA / "apple-blight-days-rgb", []
    sheet = pd.read_csv(source / "study.csv").query("has_outline == 1")
    for _, days in sheet.groupby("leaf_id"):
        for pair in pairwise(days.itertuples()):
            cubes = [source / each.cube for each in pair]
            masks = [read(source / each.labels) > 1 for each in pair]
            found = (ps.register(*cubes[::-1], masks=given) for given in (None, masks[::-1]))
            rows.append([dice(*masks), *(dice(each.apply(masks[1]), masks[0]) for each in found)])
    names = "unregistered", "registered", "given the outlines"
    return dict(zip(names, np.mean(rows, axis=0).round(3).tolist(), strict=True)) | {
        "each": np.round(rows, 2)[:, 1]
    }


def _with_visible_labels(sheet):
    study = pd.read_csv(sheet)
    for path in study["labels"].map(sheet.parent.joinpath):
        shows = read(sheet.parent / "visible" / path.name) > 0
        Image.fromarray(((read(path) > 0) + shows * 1).astype(np.uint8)).save(path)
    return ps.read_study(sheet)


def _day_found(study, scores):
    """The mean day from which a leaf scores above 95% of the controls' images."""
    meta, scores = study.meta, pd.Series(scores)
    is_control = meta["treatment"] == "control"
    missed = meta["day"].where(scores <= scores[is_control].quantile(0.95), 0)[~is_control]
    return 1 + missed.groupby(meta["plant"]).max().mean()


def early(folder):
    """Simulated. Twelve plants train on what shows of their lesions, and twenty others test."""
    found = []
    for seed in SEEDS:
        sheet = write_trial(folder / str(seed), 32, range(1, 9), seed=seed, moves=True)
        study = _with_visible_labels(sheet)
        is_seen = (study.meta["plant"] <= 12).to_numpy()
        for trace_back in (False, True):
            model = ps.train(study[is_seen], seed=seed, trace_back=trace_back)
            unseen, place = study[~is_seen], list(model.classes).index("diseased")
            maps = [model.map(unseen.open(each)) for each in unseen]
            chances = [each.probability[..., place] for each in maps]
            tenth_likeliest = [np.sort(each, None)[-10] for each in chances]
            days = {
                "by its severity": _day_found(unseen, [(each > 0.5).mean() for each in chances]),
                "by its likeliest pixels": _day_found(unseen, tenth_likeliest),
            }
            found.append({"traced back": trace_back, **days})
            print(" ", found[-1], flush=True)
    return pd.DataFrame(found).groupby("traced back").mean().round(2).to_dict()


def screen(folder):
    """Simulated. Two plates are on disk, and the other cubes are links to them."""
    days = 2, 4, 6, 8, 10
    sheet = write_plates(folder, 2, days, (520, 696, 260), wells=(8, 12), genotypes=48)
    model = ps.train(ps.read_study(sheet)[2:4], recipe="pls")
    study, layout = pd.read_csv(sheet).drop(columns="labels"), pd.read_csv(folder / "layout.csv")
    copies = [
        study.assign(plate=study["plate"] + 2 * at, cube=f"{at}/" + study["cube"])
        for at in range(50)
    ]
    for at in range(50):
        (folder / str(at)).symlink_to(folder)
    pd.concat(copies).to_csv(sheet, index=False)
    pd.concat(layout.assign(plate=layout["plate"] + 2 * at) for at in range(50)).to_csv(
        folder / "layout.csv", index=False
    )
    start = time.perf_counter()
    found = ps.map_study(model, sheet, folder / "maps")
    seconds, page = time.perf_counter() - start, folder / "maps/report.html"
    return {
        "seconds": seconds,
        "rows": len(found.tables["leaves"]),
        "page MB": page.stat().st_size / 1e6,
    }


JOBS = {job.__name__: job for job in (trays, lanes, turned, apple, early, screen)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for name in sys.argv[1:] or JOBS:
        with tempfile.TemporaryDirectory() as scratch:
            print(name, JOBS[name](Path(scratch)), flush=True)
