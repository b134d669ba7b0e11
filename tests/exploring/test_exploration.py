import numpy as np
import pandas as pd
import pytest
import spectral
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import phytospec as ps
from phytospec.simulate import Camera, grow_leaf

WAVELENGTHS = np.linspace(400, 1000, 40)


def leaf(shape=(48, 70), plant=1):
    return grow_leaf(plant, 8, shape).reflectance(WAVELENGTHS)


def noisy(scene, rng, level=0.002):
    return ps.Cube(scene + rng.normal(0, level, scene.shape).astype("f4"), WAVELENGTHS)


@pytest.mark.parametrize(("shape", "least"), [((48, 70), 0.99999), ((300, 420), 0.99)])
def test_components_match_their_peers_even_from_a_sample(rng, shape, least):
    cube = noisy(leaf(shape), rng)
    found, values = ps.explore(cube, mask=None), cube.read().astype(np.float64)
    noise = spectral.noise_from_diffs(values, direction="right")
    theirs = {
        "pca": PCA(3).fit_transform(values.reshape(-1, 40)),
        "mnf": spectral.mnf(spectral.calc_stats(values), noise)
        .reduce(values, num=3)
        .reshape(-1, 3)
        .real,
    }
    for name, scores in theirs.items():
        ours = getattr(found, name).transform(cube).reshape(len(scores), -1)
        for at in range(3):
            assert abs(np.corrcoef(ours[:, at], scores[:, at])[0, 1]) > least - 0.01 * (
                name == "mnf"
            )
    rows, labels = values.reshape(-1, 40)[::5], found.clusters.labels(cube).ravel()[::5]
    inertia = np.square(
        rows - pd.DataFrame(rows).groupby(labels).transform("mean").to_numpy()
    ).sum()
    assert inertia < 1.05 * KMeans(5, random_state=0).fit(rows).inertia_


def test_groups_and_outliers_of_a_table(rng):
    x = leaf()[20, 30] * rng.normal(1, 0.05, (60, 1)) + rng.normal(0, 0.001, (60, 40))
    x[30:, 18] += 0.002
    x[7, 25:30] += 0.05
    x[:, 3] = np.nan
    table = ps.Spectra(x, WAVELENGTHS, {"treatment": ["Mock"] * 30 + ["rust"] * 30})
    found = ps.explore(table, controls="Treatment=mock")
    assert np.flatnonzero(found.scores["outlier"]).tolist() == [7]
    assert np.flatnonzero(found.bands["noisy"]).tolist() == [3]
    assert_allclose(
        found.groups.query("value == 'rust'")["difference"], x[30:].mean(0) - x[:30].mean(0)
    )
    with pytest.raises(ValueError, match="The values are Mock, rust"):
        ps.explore(table, controls="treatment=water")


def test_faults_of_the_captures_are_named(tmp_path, rng, cli):
    camera, rows = Camera(70, WAVELENGTHS), []
    for name in ("sound", "saturated", "striped", "warm"):
        counts, white = camera.record(leaf() * (2.6 if name == "saturated" else 1)), camera.white()
        if name == "striped":
            counts = (counts * rng.normal(1, 0.04, (70, 1))).astype(np.uint16)
        white = white * np.linspace(1, 1.08 if name == "warm" else 1, 40)
        for kind, values in {"": counts, "-white": white, "-dark": camera.dark()}.items():
            ps.Cube(values, WAVELENGTHS).save(tmp_path / f"{name}{kind}.hdr")
        rows.append([f"{name}{kind}.hdr" for kind in ("", "-white", "-dark")])
    pd.DataFrame(rows, columns=["cube", "white", "dark"]).to_csv(tmp_path / "s.csv", index=False)
    lines = cli("explore", tmp_path / "s.csv", "--out", tmp_path / "look").splitlines()
    named = [line.split(": ")[-1] for line in lines if line.startswith("1 cubes")]
    assert named == ["saturated.hdr.", "striped.hdr.", "warm.hdr."]
    assert "sound" not in "".join(lines)
    assert (tmp_path / "look/figures/loadings.png").is_file()


def test_a_noisy_band_of_a_cube(rng):
    scene = leaf()
    scene[..., 30] += rng.normal(0, 0.08, scene.shape[:2])
    flagged = np.flatnonzero(ps.explore(noisy(scene, rng)).bands["noisy"])
    assert 30 in flagged
    assert set(flagged) <= set(range(28, 33))
