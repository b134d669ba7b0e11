"""Exposures and references apply however a capture is named."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import phytospec as ps
from tests.reference import write_envi

NM = np.linspace(400, 1000, 6)
TRUTH = np.random.default_rng(0).uniform(0.1, 0.6, (5, 4, 6))
DETECTORS = "tint1 = {}\ntint2 = {}\nvimg1 = {{1, 2}}\nvimg2 = {{3, 6}}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("leaf/capture").mkdir(parents=True)


def capture(field="tint = {}", white=(10, 10)):
    scene = np.array([20, 30]) if "tint2" in field else np.array([20, 20])
    for name, light, times in (
        ("leaf", TRUTH, scene),
        ("WHITEREF_leaf", 1, white),
        ("DARKREF_leaf", 0, scene),
    ):
        counts = 100 + 1000 * np.broadcast_to(light, TRUTH.shape) * np.repeat(times, [2, 4])
        header = Path(f"leaf/capture/{name}.hdr")
        write_envi(header, counts.round().astype("u2"), extra=field.format(*times), wavelengths=NM)


def mean_of(source, **options):
    return ps.extract(source, mask=None, **options).values[0]


@pytest.mark.parametrize(
    ("field", "white"),
    [
        ("tint = {}", (10, 10)),
        ("shutter = {}", (5, 5)),
        (DETECTORS, (10, 6)),
        ("description = {{\nIntegration time = {}\n}}", (8, 8)),
    ],
)
def test_exposures_apply_however_the_files_are_named(field, white):
    capture(field, white)
    assert_allclose(ps.open_cube("leaf").read(), TRUTH, atol=1e-4)
    for name in ("leaf/capture/leaf.hdr", "leaf/capture/leaf.raw"):
        assert_allclose(mean_of(name), TRUTH.mean(axis=(0, 1)), atol=1e-4)
    for old, new in (("leaf", "a"), ("WHITEREF_leaf", "w"), ("DARKREF_leaf", "d")):
        for suffix in (".hdr", ".raw"):
            Path(f"leaf/capture/{old}{suffix}").rename(new + suffix)
    Path("s.csv").write_text("cube,white,dark\na.hdr,w.hdr,d.hdr\n")
    assert_allclose(ps.read_study("s.csv").open(0).read(), TRUTH, atol=1e-4)
    assert_allclose(ps.open_cube("a.hdr").calibrate("w.hdr", "d.hdr").read(), TRUTH, atol=1e-4)
    equal = ps.open_cube("a.hdr").calibrate("w.hdr", "d.hdr", exposure=1, white_exposure=1)
    assert_allclose(equal.read()[..., 0], TRUTH[..., 0] * 20 / white[0], 1e-3)


def test_open_cube_says_when_it_gives_counts():
    capture()
    with pytest.warns(UserWarning, match="opened as counts, though its reference WHITEREF_leaf"):
        cube = ps.open_cube("leaf/capture/leaf.hdr")
    references = (f"leaf/capture/{name}REF_leaf.hdr" for name in ("WHITE", "DARK"))
    assert_allclose(cube.calibrate(*references).read(), TRUTH, atol=1e-4)


def test_reflectance_beside_references_is_not_calibrated_again():
    capture()
    ps.Cube(TRUTH.astype("f4"), NM).save("leaf/capture/REFLECTANCE_leaf.hdr")
    assert_allclose(ps.open_cube("leaf").read(), TRUTH, atol=1e-4)
    assert_allclose(mean_of("leaf/capture/REFLECTANCE_leaf.hdr"), TRUTH.mean(axis=(0, 1)), 1e-6)
    ps.Cube(TRUTH.astype("f4"), NM).save("leaf/capture/leaf.hdr")
    assert_allclose(mean_of("leaf/capture/leaf.hdr"), TRUTH.mean(axis=(0, 1)), 1e-6)


def test_without_references_the_cameras_reflectance_is_taken():
    capture()
    ps.Cube(TRUTH, NM).save("leaf/capture/REFLECTANCE_leaf.hdr")
    for path in Path("leaf/capture").glob("*REF_leaf*"):
        path.unlink()
    assert_array_equal(ps.open_cube("leaf").read(), TRUTH)
