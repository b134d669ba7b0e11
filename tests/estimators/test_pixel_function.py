import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import phytospec as ps
from phytospec.models import PLS
from phytospec.preprocess import SNV, PixelFunction
from tests import reference

FUNCTIONS = {
    "number": lambda s: s[5] / s[2],
    "tuple": lambda s: (s.max(), s.argmax(), 1.5),
    "array": lambda s: np.sqrt(np.abs(s[::2])),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_equals_the_plain_function(rng, instruction_set, on_threads, name):
    x = rng.uniform(1, 2, (9001, 50))
    expected = np.array([FUNCTIONS[name](row) for row in x]).reshape(len(x), -1)
    x[7, 3] = expected[7] = np.nan
    step = PixelFunction(FUNCTIONS[name]).fit(x)
    for result in on_threads(lambda: step.transform(x)):
        assert_allclose(result, expected)


def picky(spectrum):
    if spectrum[0] == spectrum[1]:
        raise ValueError("flat")
    return np.cumsum(spectrum)


def test_it_maps_between_other_stages_and_skips_masked_pixels(tmp_path, rng):
    x = reference.spectra(rng, 400, 20).astype(np.float32)
    table = ps.Spectra(x, meta={"y": x[:, 3]})
    model = ps.train(table, "y", recipe=make_pipeline(SNV(), PixelFunction(picky), PLS(3)))
    features = np.cumsum(reference.snv(x), 1)
    expected = reference.pls(features, x[:, 3], 3).predict(features).reshape(8, 50)
    cube = x.reshape(8, 50, 20)
    cube[2, 9], expected[2, 9] = 0.3, np.nan
    assert_allclose(model.map(cube, np.isfinite(expected)).values, expected, atol=1e-5)
    with pytest.raises(ValueError, match="PixelFunction raised"):
        model.map(cube, None)
    with pytest.raises(ValueError, match="PixelFunction cannot be saved"):
        model.save(tmp_path / "m")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda s: s[99], "IndexError"),
        (lambda s: s.unknown, "cannot compile"),
        (lambda s: s[s > 0.5], "another number of values"),
    ],
)
def test_faulty_functions_are_named(rng, function, message):
    with pytest.raises(ValueError, match=message):
        PixelFunction(function).fit_transform(rng.random((50, 8)))


def overwriting(spectrum):
    spectrum[0] = 7
    return spectrum.sum()


def test_a_function_that_changes_its_argument_leaves_the_input_alone():
    x = np.ones((3, 40))
    assert_allclose(PixelFunction(overwriting).fit_transform(x), 46)
    assert (x == 1).all()
