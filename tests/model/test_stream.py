"""A stream of lines gives the map of the whole cube. The camera is simulated."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import phytospec as ps
from phytospec.datasets.kinds.patches import Patches
from phytospec.simulate import Camera, grow_leaf
from phytospec.training.recipes import Recipe
from tests import planted

WAVELENGTHS = np.linspace(400, 1000, 30)
CAMERA, LEAF = Camera(50, WAVELENGTHS), grow_leaf(1, 10, (40, 50))
COUNTS = CAMERA.record(LEAF.reflectance(WAVELENGTHS))
REFERENCES = {"white": CAMERA.white(), "dark": CAMERA.dark()}
CUBE = ps.Cube(COUNTS, WAVELENGTHS).calibrate(**REFERENCES)


@pytest.fixture(scope="module")
def pls():
    return ps.train(ps.extract(CUBE, LEAF.truth), recipe="pls")


def streamed(stream, counts, cuts):
    """The camera writes into one buffer again and again."""
    buffer, parts = np.empty_like(counts), []
    for start, stop in pairwise([0, *cuts, len(counts)]):
        buffer[: stop - start] = counts[start:stop]
        parts.append(stream.push(buffer[: stop - start]))
        buffer[:] = 0
    return [*parts, stream.close()]


def joined(parts, name):
    return np.concatenate([getattr(part, name) for part in parts])


@pytest.mark.parametrize("smooth", [0, 1.5])
@pytest.mark.parametrize("recipe", ["pls", SVC(), RandomForestClassifier(5, random_state=0)])
def test_any_cuts_give_the_whole_map(rng, recipe, smooth):
    model = ps.train(ps.extract(CUBE, LEAF.truth), recipe=recipe)
    whole = model.map(CUBE, None, smooth=smooth)
    assert len(np.unique(whole.labels)) > 1
    for cuts in (range(1, 40), [], np.sort(rng.integers(0, 41, 9))):
        parts = streamed(model.stream(WAVELENGTHS, **REFERENCES, smooth=smooth), COUNTS, cuts)
        assert_array_equal(joined(parts, "labels"), whole.labels)
        assert_array_equal(joined(parts, "flags"), whole.flags)
        assert_allclose(joined(parts, "probability"), whole.probability, atol=1e-5)


def test_a_line_is_answered_at_once_unless_it_needs_later_ones(pls):
    assert pls.stream(WAVELENGTHS, **REFERENCES).push(COUNTS[0]).labels.shape == (1, 50)
    parts = streamed(pls.stream(WAVELENGTHS, **REFERENCES, smooth=1), COUNTS, range(1, 40))
    assert [len(part.labels) for part in parts] == [0] * 4 + [1] * 36 + [4]


def test_a_regressor():
    model = ps.train(planted.table(), "day", recipe="pls", task="regress")
    values = planted.study(2).open(0).read()
    parts = streamed(model.stream(planted.WAVELENGTHS), values, [3])
    whole = model.map(ps.Cube(values, planted.WAVELENGTHS), None)
    assert_allclose(joined(parts, "values"), whole.values, 1e-5)


def test_a_patch_model_answers_at_the_end():
    study = planted.study(12)
    model = ps.train(study, recipe=Recipe("svm", [], {"classify": SVC()}, kind=Patches(4, 2)))
    cube = study.open(1)
    parts = streamed(model.stream(cube.wavelengths), cube.read(), [2, 5])
    assert_array_equal(joined(parts, "labels"), model.map(cube, None).labels)


def test_bands_from_long_to_short(pls):
    backwards = {name: frames[..., ::-1] for name, frames in REFERENCES.items()}
    parts = streamed(pls.stream(WAVELENGTHS[::-1], **backwards), COUNTS[..., ::-1], [7])
    assert_array_equal(joined(parts, "labels"), pls.map(CUBE, None).labels)


def test_reflectance_after_an_empty_belt(pls):
    values = np.concatenate([np.zeros((3, 50, 30), np.float32), CUBE.read()])
    parts = streamed(pls.stream(WAVELENGTHS), values, range(1, 43))
    assert_array_equal(joined(parts, "labels"), pls.map(ps.Cube(values, WAVELENGTHS), None).labels)


def test_wrong_lines_are_refused_and_the_stream_goes_on(pls):
    with pytest.raises(ValueError, match="white"):
        pls.stream(WAVELENGTHS).push(COUNTS[20])
    stream = pls.stream(WAVELENGTHS, **REFERENCES)
    stream.push(COUNTS[:2])
    for wrong in (COUNTS[:2, :9], COUNTS[:2, :, :9], COUNTS[0, 0]):
        with pytest.raises(ValueError, match=r"shape \(n, 50, 30\)"):
            stream.push(wrong)
    assert_array_equal(stream.push(COUNTS[2:]).labels, pls.map(CUBE, None).labels[2:])
    assert stream.close().labels.shape == stream.close().labels.shape == (0, 50)
    assert len(stream.close().leaves) == len(stream.close().lesions) == 0
    with pytest.raises(ValueError, match="closed"):
        stream.push(COUNTS[:1])
