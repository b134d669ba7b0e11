import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from phytospec.models import NetClassifier, NetRegressor


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(0, 0.3, (400, 24)) + rng.normal(0, 1, (400, 1)) * np.sin(np.arange(24) / 3)
    return 100 + 20 * x, x[:, 3:7].mean(1)


def test_a_classifier_learns_and_equals_numpy(data):
    x, signal = data
    model = NetClassifier("maize-cnn", 15, 32, 0).fit(x[:250], signal[:250] > 0)
    assert model.score(x[250:], signal[250:] > 0) > 0.9
    assert len(model.loss_curve_) == 15

    weights = model.plan_.stages[1].weights
    values = ((x - x[:250].mean(0)) / x[:250].std(0))[..., None]
    for block in range(3):
        kernel = weights[f"blocks.{block}.convolution.kernel"].reshape(3, values.shape[2], -1)
        windows = np.lib.stride_tricks.sliding_window_view(values, 3, axis=1)
        values = (
            np.einsum("nlct,tcf->nlf", windows, kernel)
            + weights[f"blocks.{block}.convolution.bias"]
        )
        half = values.shape[1] // 2
        values = np.maximum(values, 0)[:, : 2 * half].reshape(400, half, 2, -1).max(2)
    hidden = np.maximum(
        values.reshape(400, -1) @ weights["hidden.kernel"] + weights["hidden.bias"], 0
    )
    expected = expit(hidden @ weights["output.kernel"] + weights["output.bias"])[:, 0]
    assert_allclose(model.predict_proba(x)[:, 1], expected, atol=1e-5)

    again = NetClassifier("maize-cnn", 15, 32, 0).fit(x[:250], signal[:250] > 0)
    assert_array_equal(again.predict_proba(x[:7]), model.predict_proba(x)[:7])


def test_a_regressor_learns_with_batch_norm(data):
    x, signal = data
    model = NetRegressor(
        epochs=40, random_state=0, net_options={"batch_norm": True, "dropout": 0.0}
    )
    assert (
        model.fit(x[:250], 500 + 80 * signal[:250]).score(x[250:], 500 + 80 * signal[250:]) > 0.85
    )


def test_an_unknown_network(data):
    with pytest.raises(ValueError, match=r"no network 'wheat'.*maize-cnn"):
        NetRegressor("wheat").fit(*data)
