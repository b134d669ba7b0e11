"""From a raw uint16 file and its references to an answer for every pixel, on simulated data."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import phytospec as ps
from bench import openvino_network
from bench.numpy_map import NumpyMap
from bench.scenes import SMALL, TENFOLD, USUAL, size
from phytospec.engine.plan import Plan
from phytospec.models import PLSDA
from phytospec.nn.variables import restore
from phytospec.preprocess import MSC, SavitzkyGolay


def mapping(model, scene, mask=None, backend="native"):
    return lambda: model.map(scene.open(), mask, backend=backend)


@pytest.mark.parametrize(
    "case", [(USUAL,), (USUAL, "bsq"), (USUAL, "bip"), (SMALL,), (TENFOLD,)], ids=str
)
def test_linear(race, scenes, case):
    scene = scenes(*case)
    model = ps.train(
        scene.pixels, recipe=make_pipeline(SavitzkyGolay(11, 2), MSC(), PLSDA(10)), healthy=1
    )
    raw = model, scene.folder / "leaf.raw", scene.shape, scene.interleave
    plain, merged = (NumpyMap(*raw, **scene.references, merged=m).fastest() for m in (False, True))
    assert (plain() == mapping(model, scene)().labels).mean() > 0.999
    race(
        f"Map, SG + MSC + PLS-DA: {size(scene.shape)} {scene.interleave.upper()}",
        {
            "phytospec": mapping(model, scene),
            "phytospec command": scene.command(model),
            "NumPy": plain,
            # That is the planner's work done by hand, so it is shown but not raced.
            "(NumPy, steps multiplied out by hand)": merged,
            "(with the leaf mask and leaves)": lambda: mapping(model, scene, "auto")().leaves,
            "(backend jax)": mapping(model, scene, backend="jax"),
        },
    )


def bare_jax(network, rows):
    """Flax under jit, at the best of some batch sizes."""
    forward = jax.jit(lambda weights, x: restore(network.architecture, weights, training=False)(x))
    weights = jax.device_put(network.weights)

    def in_batches(batch):
        return lambda rows: np.concatenate(
            [
                forward(weights, x)
                for x in rows[: len(rows) // batch * batch].reshape(-1, batch, rows.shape[1])
            ]
        )

    return openvino_network.quickest(map(in_batches, (128, 512, 2048)), rows)


STRIP = (64, 696, 260)


@pytest.mark.parametrize(
    ("net", "bands", "shape"),
    [
        ("maize-cnn", 48, USUAL),
        ("maize-cnn", 48, SMALL),
        ("maize-cnn", 48, TENFOLD),
        *[("maize-cnn", bands, STRIP) for bands in (20, 101, 260)],
        *[
            (f"potato-{kind}", bands, STRIP)
            for kind in ("classifier", "regressor")
            for bands in (260, 20, 101)
        ],
    ],
    ids=str,
)
def test_network(race, scenes, net, bands, shape):
    """The peers get the network's input ready-made, in memory."""
    scene = scenes(shape)
    model = scene.network_model(net, bands)
    network, before = model.network, model.plan.stages[: model.plan.stages.index(model.network)]
    rows = Plan(shape[2], before).run(scene.open().pixels).values.reshape(-1, bands)
    by_openvino, by_jax = openvino_network.fastest(network, rows), bare_jax(network, rows)
    start = shape[0] // 2 * shape[1]
    some, found = slice(start, start + 4096), mapping(model, scene)().probability.reshape(-1, 2)
    answers = (softmax(peer(rows[some]) * [0, 1], axis=1) for peer in (by_jax, by_openvino))
    flax, leaf = next(answers), scene.truth.ravel()[some] > 0
    # MSC blows the flat background up a thousandfold, where no two float32 programs agree as well.
    for name, answer in {"phytospec": found[some], "OpenVINO": next(answers)}.items():
        errors = np.abs(answer - flax).max(axis=1)
        print(f"{name} from Flax: {errors[leaf].max():.1e} on the leaf, {errors.max():.1e} in all")
        assert errors[leaf].max() < 1e-4
    contenders = {"phytospec": mapping(model, scene), "OpenVINO": lambda: by_openvino(rows)}
    if shape != TENFOLD:
        contenders["JAX"] = lambda: by_jax(rows)
    if shape == USUAL:
        contenders["phytospec command"] = scene.command(model)
        contenders["(with the leaf mask)"] = mapping(model, scene, "auto")
    race(f"Map, {net}: {bands} bands of {size(shape)}", contenders)


def on_all_cores(predict, rows):
    def run():
        with ThreadPoolExecutor(ps.get_threads()) as pool:
            return np.concatenate(
                list(pool.map(predict, np.array_split(rows, max(2, len(rows) >> 13))))
            )

    return run


BASELINES = {
    "random forest": [RandomForestClassifier()],
    "RBF SVM": [StandardScaler(), SVC(C=10)],
    "KNN": [StandardScaler(), KNeighborsClassifier()],
    "MLP": [StandardScaler(), MLPClassifier(max_iter=500)],
}


@pytest.mark.parametrize(
    ("name", "shape", "noisy"),
    [(name, shape, False) for name in BASELINES for shape in (USUAL, SMALL)]
    + [("random forest", STRIP, True)],
    ids=str,
)
def test_baseline(race, scenes, name, shape, noisy):
    """scikit-learn gets reflectance in memory. Noisy labels on many pixels grow deep trees."""
    scene = scenes(shape)
    pixels = scene.pixels
    if noisy:
        pixels = ps.extract(scene.open(), scene.truth)[::2]
        pixels.meta["label"] += np.random.default_rng(0).integers(5, size=len(pixels)) // 4
    model = ps.train(pixels, recipe=make_pipeline(*BASELINES[name]))
    pipeline, rows = make_pipeline(*model.steps), scene.open().read().reshape(-1, shape[2])
    called = model.classes[mapping(model, scene)().labels.ravel() - 1]
    assert (called[::50] == pipeline.predict(rows[::50])).mean() > 0.999
    race(
        f"Map, {name}: {size(shape)}{', deep trees' * noisy}",
        {
            "phytospec": mapping(model, scene),
            "phytospec command": scene.command(model),
            "scikit-learn": on_all_cores(pipeline.predict, rows),
        },
    )
