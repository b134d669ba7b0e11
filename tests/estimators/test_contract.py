import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import phytospec as ps
from phytospec import kernels, models, preprocess, select
from tests import reference

WAVELENGTHS = np.arange(400.0, 1000, 15)


def doubled(spectrum):
    return 2 * spectrum


class NamedPixelFunction(preprocess.PixelFunction):
    def __repr__(self):
        return "PixelFunction(doubled)"  # Parallel workers must agree on the tests' names.


class IndicesOfAnyTable(preprocess.SpectralIndices):
    """scikit-learn's checks use tables of many widths, which have no wavelengths."""

    def _stages(self, spectra):
        if spectra.shape[1] < 2:
            raise ValueError("1 feature(s)")
        self.wavelengths_in_ = np.linspace(670, 800, spectra.shape[1])
        return super()._stages(spectra)


DEFAULTS = [
    getattr(module, name)()
    for module in (preprocess, select, models)
    for name in module.__all__
    if name not in ("SpectralIndices", "GAPLS", "RepeatedCARS", "NetClassifier", "NetRegressor")
    and not name.startswith("Auto")
]
OTHERS = [
    preprocess.SavitzkyGolay(5, 2, 1),
    preprocess.GramianAngularField(2, "difference"),
    NamedPixelFunction(doubled),
    IndicesOfAnyTable("NDVI"),
    select.GAPLS(3, 6),
    select.RepeatedCARS(3, 5, n_repeats=3),
    models.PLSDA(2),
    models.AutoClassifier(8),
    models.AutoRegressor(8),
    models.NetClassifier(epochs=25),
    models.NetRegressor(epochs=40),
]


@pytest.mark.filterwarnings("ignore:The window shrinks")
@parametrize_with_checks(DEFAULTS + OTHERS)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


STEPS = [
    (preprocess.SavitzkyGolay(7, 2, 1), lambda x: kernels.savgol(x, 7, 2, 1)),
    (preprocess.MovingAverage(5), lambda x: kernels.moving_average(x, 5)),
    (preprocess.Detrend(3), lambda x: kernels.detrend(x, 3)),
    (preprocess.SNV(), kernels.snv),
    (preprocess.MSC(), lambda x: kernels.msc(x, x.mean(0))),
    (preprocess.Absorbance(), kernels.absorbance),
    (preprocess.Crop(500, 700), lambda x: kernels.crop(x, WAVELENGTHS, 500, 700)),
    (
        preprocess.Resample(step=50, fwhm=30),
        lambda x: kernels.resample(x, WAVELENGTHS, range(400, 951, 50), fwhm=30),
    ),
    (
        preprocess.SpectralIndices(["NDVI", "pri"]),
        lambda x: kernels.spectral_index(x, WAVELENGTHS, ["NDVI", "PRI"]),
    ),
    (preprocess.WaveletDenoise("db2", 2), lambda x: kernels.wavelet_denoise(x, "db2", 2)),
    (preprocess.EMDDenoise(), kernels.emd_denoise),
    (preprocess.GramianAngularField(6), lambda x: kernels.gaf(x, 6).reshape(len(x), 36)),
    (
        select.CARS(3, random_state=0),
        lambda x: x[:, kernels.cars(x, x[:, 9] ** 2, 3, random_state=0).support],
    ),
    (select.SPA(6), lambda x: x[:, kernels.spa(x, x[:, 9] ** 2, 6).support]),
    (select.GAPLS(3, 8, 0), lambda x: x[:, kernels.ga_pls(x, x[:, 9] ** 2, 3, 8, 0).support]),
    (select.FixedBands([2, 9]), lambda x: x[:, [2, 9]]),
]
each_step = pytest.mark.parametrize(
    ("step", "function"), STEPS, ids=[type(step).__name__ for step, _ in STEPS]
)


@pytest.fixture
def x(rng):
    return reference.spectra(rng, 60, len(WAVELENGTHS))


@each_step
def test_a_step_equals_its_function_on_data_frames(x, step, function):
    frame = pd.DataFrame(x, columns=[f"{value:g}" for value in WAVELENGTHS], index=range(100, 160))
    step = clone(step).set_output(transform="pandas")
    result = step.fit_transform(frame, x[:, 9] ** 2)
    assert_allclose(result, function(x), atol=1e-12)
    assert result.index.equals(frame.index)
    assert result.columns.is_unique
    if getattr(step, "wavelengths_", None) is not None:
        assert_array_equal(result.columns.astype(float), step.wavelengths_)

    search = GridSearchCV(
        make_pipeline(step, models.PLS()), {"pls__n_components": [1, 2]}, cv=2, error_score="raise"
    )
    assert search.fit(frame, x[:, 9] ** 2).predict(frame).shape == (60,)


@each_step
def test_a_step_trains_saves_and_maps(tmp_path, x, step, function):
    y = x[:, 9] ** 2
    ps.train(
        ps.Spectra(x, WAVELENGTHS, {"y": y}), "y", recipe=make_pipeline(step, models.PLS(2))
    ).save(tmp_path / "m")
    features = function(x)
    expected = reference.pls(features, y, min(2, features.shape[1])).predict(features)
    found = ps.load_model(tmp_path / "m").map(x.reshape(6, 10, -1), None)
    assert_allclose(found.values.ravel(), expected, atol=1e-6)


def test_wavelengths_follow_the_bands_through_a_recipe(x):
    steps = (
        preprocess.Crop(450, 900),
        preprocess.SNV(),
        preprocess.Resample(step=20),
        select.FixedBands([0, 3]),
    )
    model = ps.train(
        ps.Spectra(x, WAVELENGTHS, {"y": x[:, 9]}), "y", recipe=make_pipeline(*steps, models.PLS(1))
    )
    assert model.steps[3].wavelengths_.tolist() == [460, 520]
    with pytest.raises(ValueError, match="needs the wavelengths"):
        preprocess.Crop(450, 900).fit(x)
