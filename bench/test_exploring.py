"""Components and clusters of a whole cube in memory, beside scikit-learn and Spectral Python."""

import numpy as np
import pytest
import spectral
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import PCA

import phytospec as ps
from bench.scenes import USUAL, size
from phytospec.exploring.components import COMPONENTS


@pytest.fixture(scope="module")
def values(scenes):
    scene = scenes(USUAL)
    return ps.open_cube(scene.folder / "leaf.hdr").calibrate(**scene.references).read()


def ours(kind, values):
    if kind == "k-means":
        return ps.kmeans(values).labels(values)
    return getattr(ps, kind.lower())(values).transform(ps.Cube(values))


def test_pca(race, values):
    rows = values.reshape(-1, values.shape[2])
    peer = PCA(COMPONENTS, svd_solver="covariance_eigh")
    first, second = ours("PCA", values).reshape(len(rows), -1), peer.fit_transform(rows)
    assert all(abs(np.corrcoef(first[:, at], second[:, at])[0, 1]) > 0.999 for at in range(3))
    contenders = {
        "phytospec": lambda: ours("PCA", values),
        "scikit-learn": lambda: peer.fit_transform(rows),
    }
    race(f"PCA, {COMPONENTS} images: {size(values.shape)}", contenders)


def test_mnf(race, values):
    def peer():
        noise = spectral.noise_from_diffs(values, direction="right")
        return spectral.mnf(spectral.calc_stats(values), noise).reduce(values, num=COMPONENTS)

    first, second = (each.real.reshape(-1, COMPONENTS) for each in (ours("MNF", values), peer()))
    assert all(abs(np.corrcoef(first[:, at], second[:, at])[0, 1]) > 0.99 for at in range(3))
    race(
        f"MNF, {COMPONENTS} images: {size(values.shape)}",
        {"phytospec": lambda: ours("MNF", values), "Spectral Python": peer},
    )


def test_k_means(race, values):
    rows, labels = values.reshape(-1, values.shape[2]), ours("k-means", values).ravel()
    inertia = sum(
        rows[labels == each].var(axis=0, dtype="f8").sum() * (labels == each).sum()
        for each in range(1, 6)
    )
    assert inertia < 1.02 * KMeans(5, random_state=0).fit(rows).inertia_
    contenders = {
        "phytospec": lambda: ours("k-means", values),
        "scikit-learn": lambda: KMeans(5, random_state=0).fit_predict(rows),
        "scikit-learn, in mini-batches": lambda: MiniBatchKMeans(5, random_state=0).fit_predict(
            rows
        ),
    }
    race(f"k-means, 5 clusters: {size(values.shape)}", contenders)
