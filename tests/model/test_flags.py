import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import GaussianNB

import phytospec as ps
from phytospec.models import PLSDA
from tests import planted, reference

SATURATED, GLARE, UNFAMILIAR = 1, 2, 4


def test_each_kind_is_flagged_keeps_its_label_and_leaves_severity(model, trial):
    capture = ps.read_study(trial).captures[1]
    references = {name: capture.settings[name] for name in ("white", "dark")}
    raw, clean = capture.stored(), model.map(capture.open())
    assert np.count_nonzero(clean.flags) < 0.01 * clean.mask.sum()
    white, dark = (ps.open_cube(path).read().mean(axis=0) for path in references.values())
    counts = raw.read()
    counts[22, 30:34, 17] = 4095
    counts[24, 30:35] += 0.35 * (white - dark)[30:35]
    counts[26, 30:36] = (dark + (white - dark) * (0.2 + 0.18 * np.sin(np.arange(40) / 3)))[30:36]
    found = model.map(ps.Cube(counts.astype(np.uint16), raw.wavelengths), clean.mask, **references)
    assert np.argwhere(found.flags & SATURATED).tolist() == [[22, at] for at in range(30, 34)]
    assert (found.flags[24, 30:35] & GLARE).all()
    assert (found.flags[26, 30:36] & UNFAMILIAR).all()
    assert_array_equal(found.labels > 0, clean.mask)
    trusted = found.labels[found.mask & (found.flags == 0)]
    assert found.leaves["severity_percent"][0] == pytest.approx(100 * (trusted == 1).mean())
    assert found.leaves["flagged_px"][0] == np.count_nonzero(found.flags)


@pytest.fixture(scope="module", params=[PLSDA(2), GaussianNB()], ids=["slabs", "blocks"])
def wide_model(request):
    x = np.random.default_rng(0).uniform(0, 1, (200, 150))
    return ps.train(ps.Spectra(x, meta={"label": np.arange(200) % 2}), recipe=request.param)


@pytest.mark.parametrize("interleave", ["bil", "bsq", "bip"])
@pytest.mark.parametrize(("kind", "top"), [("u2", 4095), ("u2", 65520), ("u1", 255), ("f4", 16383)])
def test_flags_equal_numpys(tmp_path, rng, instruction_set, wide_model, interleave, kind, top):
    raw = rng.integers(0, top, (37, 45, 150)).astype(kind)
    raw[5, 5], raw[9, 44] = min(1023, top - 1), raw[9, 44] // 40  # A lower ceiling is none.
    raw[rng.integers(0, 37, 20), rng.integers(0, 45, 20), rng.integers(0, 150, 20)] = top
    header = reference.write_envi(tmp_path / "c.hdr", raw, interleave)
    cube, mask = ps.open_cube(header).calibrate(np.full(150, top)), rng.random((37, 45)) < 0.9
    flags = wide_model.map(cube, mask).flags
    assert_array_equal(flags & SATURATED, (raw == top).any(axis=2) & mask)
    by_rows = wide_model.novelty.unfamiliar(cube.read().reshape(-1, 150), True)
    assert by_rows.any()
    assert_array_equal(flags & UNFAMILIAR > 0, by_rows.reshape(37, 45) & mask)


def test_the_no_data_value_is_no_ceiling(tmp_path, rng, wide_model):
    raw = rng.integers(0, 4000, (3, 40, 150), np.uint16)
    raw[0, 0], raw[0, 1, 9] = 65535, 4095
    header = reference.write_envi(tmp_path / "c.hdr", raw)
    header.write_text(header.read_text() + "\ndata ignore value = 65535\n")
    flags = wide_model.map(ps.open_cube(header).calibrate(np.full(150, 4095)), None).flags
    assert np.argwhere(flags & SATURATED).tolist() == [[0, 1]]


def test_a_white_disease_that_was_learnt_is_not_glare(rng):
    mildew = np.arange(400) % 20 == 0
    x = planted.leaf_spectra(rng, 0 * mildew) + 0.3 * mildew[:, None]
    model = ps.train(ps.Spectra(x, meta={"label": mildew}), recipe=PLSDA(2))
    assert not model.map(x.reshape(20, 20, 24), None).flags.any()


def test_a_map_of_something_else_says_so(model, trial):
    cube = ps.read_study(trial).open(0)
    with pytest.warns(UserWarning, match="Most pixels .* 100% unfamiliar"):
        found = model.map(cube.read()[..., ::-1], model.map(cube).mask)
    assert found.leaves["severity_percent"].isna().all()


@pytest.mark.parametrize("target", ["severity", "label"])
def test_a_chickpea_model_of_2020_says_that_2022_is_unfamiliar(shared, cli, tmp_path, target):
    path = shared / "data/chickpea-ascochyta/spectra.csv"
    table = ps.read_spectra(path)
    early = (table.meta["year"] == 2020).to_numpy()
    seen = early & (table.meta["replicate"] != table.meta["replicate"][0]).to_numpy()
    ps.train(table[seen], target, "replicate").save(tmp_path / "m")
    assert "are unfamiliar" in cli("predict", tmp_path / "m", path, "--out", tmp_path / "p.csv")
    flagged = pd.read_csv(tmp_path / "p.csv")["unfamiliar"]
    assert flagged[early].mean() < 0.02 < 0.9 < flagged[~early].mean()
    assert_array_equal(ps.load_model(tmp_path / "m").unfamiliar(table), flagged)
