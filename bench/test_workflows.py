"""Whole jobs on files, as functions and as commands. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import phytospec as ps
from bench.measure import Command
from bench.scenes import size
from bench.test_backend import problem
from phytospec.simulate import write_trial


def snv(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, ddof=1, keepdims=True)


@pytest.mark.parametrize("shape", [(420, 260), (40, 60), (4200, 260)], ids=size)
def test_tables(race, tmp_path, shape):
    x, y = problem(shape)
    meta = {"y": y, "plant": np.arange(len(y)) // 4}
    ps.Spectra(x, np.linspace(400, 1000, shape[1]), meta).save(path := tmp_path / "s.csv")
    search = GridSearchCV(PLSRegression(scale=False), {"n_components": range(1, 21)}, cv=5)
    peer = make_pipeline(FunctionTransformer(snv), search)

    def read():
        table = pd.read_csv(path)
        return table.iloc[:, 2:].to_numpy(), table["y"].to_numpy(), table["plant"]

    def peer_evaluation():
        x, y, groups = read()
        return cross_val_predict(peer, x, y, groups=groups, cv=GroupKFold(5))

    data = "s.csv", "--target", "y", "--group", "plant"
    race(
        f"train, pls: {size(shape)}",
        {
            "phytospec": lambda: ps.train(path, "y", "plant", "pls"),
            "phytospec command": Command(tmp_path, "train", *data, "--recipe", "pls", "--out", "m"),
            "pandas and scikit-learn": lambda: peer.fit(*read()[:2]),
        },
    )
    model = ps.load_model(tmp_path / "m")
    race(
        f"predict, pls: {size(shape)}",
        {
            "phytospec": lambda: model.predict(path),
            "phytospec command": Command(tmp_path, "predict", "m", "s.csv", "--out", "p.csv"),
            "pandas and scikit-learn": lambda: peer.predict(read()[0]),
        },
    )
    race(
        f"evaluate, pls: {size(shape)}",
        {
            "phytospec": lambda: ps.evaluate(path, "y", "plant", "pls"),
            "phytospec command": Command(
                tmp_path, "evaluate", *data, "--recipe", "pls", "--out", "e"
            ),
            "pandas and scikit-learn": peer_evaluation,
        },
    )
    race(
        f"compare, potato-64 with PLS: {size(shape)}",
        {"phytospec": lambda: ps.compare(path, "y", "plant", "potato-64", recipe="pls")},
    )
    if shape == (420, 260):
        flags = "--recipe", "maize-leaf-blight", "--out", "m"
        race(
            f"train, maize-leaf-blight: {size(shape)}",
            {
                "phytospec command": Command(tmp_path, "train", *data, *flags),
                "phytospec": lambda: ps.train(path, "y", "plant", "maize-leaf-blight"),
            },
        )


@pytest.mark.parametrize("plants", [5, 1, 50])
def test_studies(race, tmp_path, plants):
    study = write_trial(tmp_path, plants)
    cubes = f"{4 * plants} cubes of 112 x 160 x 100"
    race(
        f"extract, region means: {cubes}",
        {
            "phytospec": lambda: ps.extract(study, per="region"),
            "phytospec command": Command(
                tmp_path, "extract", study, "--per", "region", "--out", "s.csv"
            ),
        },
    )
