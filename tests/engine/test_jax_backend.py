"""The JAX runner, on JAX's default device, against the C++ runner."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import phytospec as ps
from phytospec import preprocess as pre
from phytospec.datasets.kinds.patches import Patches
from phytospec.engine import backends, jax_ops, jax_runner
from phytospec.engine.backends import on_backend
from phytospec.engine.plan import Plan
from phytospec.engine.stages import SAVED_STAGES, Affine, NativeStage
from phytospec.models import PLS, PLSDA, AutoClassifier, NetClassifier
from phytospec.select import FixedBands
from phytospec.training.recipes import Recipe
from tests import planted, reference


def halved(spectrum):
    return spectrum[::2]


RECIPES = {
    "merged": (pre.SavitzkyGolay(7, 2), pre.MSC(), PLSDA(5)),
    "steps": (pre.Absorbance(), pre.Detrend(), pre.SNV(), pre.SavitzkyGolay(5, 2, 1), SVC()),
    "numbers": (FixedBands([1, 5, 9, 14, 15, 20]), PLS(3)),
    "network": (pre.MSC(), NetClassifier("maize-cnn", 3)),
    "forest": (PCA(5), RandomForestClassifier(7)),
    "neighbours": (StandardScaler(), KNeighborsClassifier(weights="distance")),
    "perceptron": (StandardScaler(), MLPClassifier((6,), "tanh", max_iter=2000, tol=0.01)),
    "polynomial": (StandardScaler(), SVC(kernel="poly")),
    "fields": (pre.GramianAngularField(5), pre.GramianAngularField(4, "difference"), PLSDA(3)),
    "blend": (AutoClassifier(30),),
    "on the host": (pre.WaveletDenoise("db2"), pre.SNV(), pre.PixelFunction(halved), GaussianNB()),
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    level = np.arange(240) % 3
    return ps.Spectra(planted.leaf_spectra(rng, level / 4), planted.WAVELENGTHS, {"label": level})


def assert_same_maps(model, cube, mask):
    native, on_jax = (model.map(cube, mask, backend=name) for name in ("native", "jax"))
    assert native.labels.any()
    assert_array_equal(on_jax.labels, native.labels)
    assert_array_equal(on_jax.flags, native.flags)
    name = "values" if model.classes is None else "probability"
    assert_allclose(getattr(on_jax, name), getattr(native, name), atol=1e-4)


@pytest.mark.parametrize("name", RECIPES)
def test_every_stage(rng, table, name):
    model = ps.train(table, recipe=make_pipeline(*RECIPES[name]))
    values = planted.leaf_spectra(rng, rng.random((9, 13)) / 2).astype(np.float32)
    values[1, 2, 5], values[3, 4, 0] = np.nan, np.inf
    assert_same_maps(model, values, rng.random((9, 13)) < 0.8)
    rows = model.read(values.reshape(-1, 24).astype(np.float64))
    exact = 1e-5 if name == "network" else 1e-9
    assert_allclose(model.answer(rows, "jax")[1], model.answer(rows, "native")[1], atol=exact)


def test_every_saved_native_stage_has_a_jax_op():
    assert {
        kind for kind in SAVED_STAGES.values() if issubclass(kind, NativeStage)
    } <= jax_ops._OPS.keys()


@pytest.mark.parametrize(
    ("interleave", "dtype"), [("bil", "<u2"), ("bsq", ">i2"), ("bip", ">f4"), ("bil", "<i4")]
)
def test_raw_counts_from_a_file_in_several_blocks(
    tmp_path, rng, monkeypatch, table, interleave, dtype
):
    monkeypatch.setattr(jax_runner, "_BYTES_PER_BLOCK", 9000)
    model = ps.train(table, recipe=PLSDA(3))
    white, dark = rng.integers(3000, 3500, (2, 21, 24)), rng.integers(90, 110, (2, 21, 24))
    scene = planted.leaf_spectra(rng, rng.random((23, 21)) / 2)
    raw = (scene * (white - dark).mean(axis=0) + dark.mean(axis=0)).astype(dtype)[..., ::-1]
    raw[5, 6, 7] = 9
    header = reference.write_envi(tmp_path / "c.hdr", raw, interleave)
    listed = ", ".join(map(str, planted.WAVELENGTHS[::-1]))
    header.write_text(header.read_text() + f"\ndata ignore value = 9\nwavelength = {{{listed}}}\n")
    cube, mask = ps.open_cube(header).calibrate(white, dark), rng.random((23, 21)) < 0.3
    mask[:12] = False
    assert_same_maps(model, cube, mask)
    assert_same_maps(model, cube, None)
    assert np.argwhere(model.map(cube, None, backend="jax").labels == 0).tolist() == [[5, 6]]

    os.truncate(cube.files[1], cube.files[1].stat().st_size - 10)
    with pytest.raises(OSError, match="shorter"):
        on_backend(model.plan, "jax").run(cube.pixels)


def test_arrays_in_any_layout(rng, table):
    model = ps.train(table, recipe=PLSDA(3))
    values = planted.leaf_spectra(rng, rng.random((6, 8))).astype("f4")
    for cube in (np.asfortranarray(values), values[::-1, ::2], values[:1], values[:1, :1]):
        assert_same_maps(model, cube, None)


def test_patches(rng):
    model = ps.train(
        planted.study(10), recipe=Recipe("", [pre.SNV()], {"classify": SVC()}, kind=Patches())
    )
    assert_same_maps(model, planted.leaf_spectra(rng, rng.random((9, 13))), None)


def test_the_commands_take_a_backend(cli, tmp_path, model, trial):
    model.save(tmp_path / "m")
    for name in ("native", "jax"):
        cli("map", tmp_path / "m", trial, "--backend", name, "--out", tmp_path / name)
    assert (tmp_path / "jax/leaves.csv").read_text() == (tmp_path / "native/leaves.csv").read_text()
    for command in ("map", "predict"):
        words = command, tmp_path / "m", trial, "--backend", "gpu", "--out", tmp_path / "x"
        assert "auto, native or jax" in cli(*words, fails=True)


def test_a_second_run_compiles_nothing(tmp_path):
    code = (
        "import jax, numpy as np, phytospec as ps; seen = []\n"
        "jax.monitoring.register_event_listener(lambda name, **_: seen.append(name))\n"
        "ps.models.NetRegressor(epochs=1).fit(np.eye(9), np.arange(9.0))\n"
        "print(*(sum(kind in name for name in seen) for kind in ('cache_hits', 'cache_misses')))"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )
        for _ in range(2)
    )
    hits, misses = map(int, first.stdout.split())
    assert hits == 0 < misses <= int(second.stdout.split()[0])
    assert second.stderr == first.stderr


@pytest.mark.parametrize("backend", ["native", "jax"])
def test_a_wide_kernel_keeps_its_digits_in_float32(rng, table, backend):
    """Its weights add up to thousands in size, for answers from 0 to 1."""
    model = ps.train(table, recipe=AutoClassifier(30))
    values = planted.leaf_spectra(rng, rng.random((40, 50)) / 2).astype(np.float32)
    exact = model.map(values.astype(np.float64), None).probability
    assert_allclose(model.map(values, None, backend=backend).probability, exact, atol=5e-5)


def test_auto_takes_a_gpu_only_where_it_should_pay(monkeypatch):
    monkeypatch.setattr(backends, "has_gpu", lambda: True)
    light, heavy = (Plan(100, [Affine.dense(np.ones((rows, 100)))]) for rows in (3, 1000))
    assert backends.settled_backend("auto", light, 10**9) == "native"
    assert backends.settled_backend("auto", heavy, 1000) == "native"
    assert backends.settled_backend("auto", heavy, 10**6) == "jax"
    assert backends.settled_backend("auto", light, 10**6, 100_000) == "jax"
    assert backends.settled_backend("native", heavy, 10**6) == "native"
    monkeypatch.setattr(backends, "has_gpu", lambda: False)
    assert backends.settled_backend("auto", heavy, 10**6) == "native"
