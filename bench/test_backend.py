"""Each chemometric step beside its peers, at several sizes. The data are simulated."""

import subprocess
import sys
from functools import cache

import emd
import modewise
import numpy as np
import pytest
import pywt
from ikpls.fast_cross_validation.numpy import PLS as CrossValidatingIkpls
from ikpls.numpy import PLS as Ikpls
from n4m.feature_selection import wrapper as n4m_select
from n4m.transform import scatter as n4m_scatter
from n4m.transform import smoothing as n4m_smoothing
from pyts.image import GramianAngularField as PytsField
from scipy.ndimage import uniform_filter1d
from scipy.signal import savgol_filter

from phytospec import kernels, preprocess, select
from phytospec.models import PLS
from phytospec.simulate import grow_leaf

TABLES = [(100_000, 260), (1, 260), (60, 2151), (20_000, 200), (1_000_000, 260)]
PROBLEMS = [(420, 260), (60, 2151), (20_000, 200), (4200, 260)]


def shapes(*listed):
    return pytest.mark.parametrize("shape", listed, ids=lambda shape: f"{shape[0]}x{shape[1]}")


@cache
def leaf_pixels(bands):
    leaf = grow_leaf(1, 8)
    return leaf.reflectance(np.linspace(400, 1000, bands))[leaf.truth > 0]


def spectra(shape, dtype=np.float64):
    rng, pixels = np.random.default_rng(0), leaf_pixels(shape[1])
    x = pixels[rng.integers(len(pixels), size=shape[0])].astype(dtype, copy=False)
    x += 0.003 * rng.standard_normal(shape, dtype)
    return x


def problem(shape):
    x = spectra(shape)
    y = x[:, :: shape[1] // 5] @ np.cos(np.arange(len(x[0, :: shape[1] // 5])))
    return x, y + np.random.default_rng(1).normal(0, 0.1 * y.std(), len(y))


def transforming(estimator, x):
    estimator.fit(x[:1000])
    return lambda: estimator.transform(x)


def title(name, x):
    return f"{name}: {x.shape[0]} x {x.shape[1]} {x.dtype}"


@shapes(*TABLES)
def test_savgol(race, shape):
    x = spectra(shape, np.float32)
    matrix, double = savgol_filter(np.eye(shape[1]), 11, 2).astype(np.float32), x.astype(np.float64)
    race(
        title("SG", x),
        {
            "phytospec": lambda: kernels.savgol(x, 11, 2),
            "phytospec estimator": transforming(preprocess.SavitzkyGolay(11, 2), x),
            "BLAS product": lambda: x @ matrix,
            "SciPy": lambda: savgol_filter(x, 11, 2),
            "n4m, float64": transforming(n4m_smoothing.SavitzkyGolay(11, 2, mode="interp"), double),
            "(a copy)": x.copy,
        },
    )


@shapes(*TABLES)
def test_snv(race, shape):
    x = spectra(shape, np.float32)

    def by_numpy():
        centred = x - x.mean(1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred) / (shape[1] - 1))[:, None]
        return centred

    race(
        title("SNV", x),
        {
            "phytospec": lambda: kernels.snv(x),
            "phytospec estimator": transforming(preprocess.SNV(), x),
            "NumPy": by_numpy,
            "n4m, float64": transforming(n4m_scatter.SNV(ddof=1), x.astype(np.float64)),
            "(a copy)": x.copy,
        },
    )


@shapes(*TABLES)
def test_msc(race, shape):
    x = spectra(shape, np.float32)
    reference = x[:1000].mean(0)
    fit = np.linalg.pinv(np.vander(reference, 2)).T.astype(np.float32)

    def by_numpy():
        line = x @ fit
        corrected = x - line[:, 1:]
        corrected /= line[:, :1]
        return corrected

    double, peer = x.astype(np.float64), n4m_scatter.MSC().fit(spectra((100, shape[1])))
    race(
        title("MSC", x),
        {
            "phytospec": lambda: kernels.msc(x, reference),
            "phytospec estimator": transforming(preprocess.MSC(), x),
            "NumPy": by_numpy,
            "n4m, float64": lambda: peer.transform(double),
            "(a copy)": x.copy,
        },
    )


@shapes(*TABLES[:3])
def test_other_steps(race, shape):
    x, wavelengths = spectra(shape, np.float32), np.linspace(400, 1000, shape[1])
    basis = np.linalg.qr(np.vander(wavelengths - 700, 3)).Q.astype(np.float32)
    target = np.arange(410, 990, 5.0)
    matrix = np.array([np.interp(target, wavelengths, row) for row in np.eye(shape[1])], np.float32)
    for name, ours, peer_name, peer in [
        (
            "moving average",
            lambda: kernels.moving_average(x, 5),
            "SciPy",
            lambda: uniform_filter1d(x, 5),
        ),
        ("detrend", lambda: kernels.detrend(x), "NumPy", lambda: x - x @ basis @ basis.T),
        (
            "absorbance",
            lambda: kernels.absorbance(x),
            "NumPy",
            lambda: -np.log10(np.maximum(x, 1e-5)),
        ),
        (
            "resample",
            lambda: kernels.resample(x, wavelengths, target),
            "BLAS product",
            lambda: x @ matrix,
        ),
    ]:
        race(title(name, x), {"phytospec": ours, peer_name: peer})


@shapes(*PROBLEMS)
def test_pls(race, shape):
    x, y = problem(shape)
    fold = np.arange(len(x)) % 5

    def errors(truth, predicted):
        return ((predicted - truth) ** 2).sum((1, 2))

    def looped(algorithm):
        model = Ikpls(algorithm, scale_X=False, scale_Y=False, copy=False)
        return [
            errors(
                y[fold == k, None], model.fit(x[fold != k], y[fold != k], 10).predict(x[fold == k])
            )
            for k in range(5)
        ]

    def built_in():
        model = CrossValidatingIkpls(2 if shape[0] > shape[1] else 1, scale_X=False, scale_Y=False)
        return model.cross_validate(x, y, 10, fold, errors, n_jobs=1, verbose=0)

    race(
        title("PLS, 5 folds, 1-10 components", x),
        {
            "phytospec": lambda: kernels.pls_cross_validate(x, y, 10),
            "phytospec estimator, with the final fit": lambda: PLS(max_components=10).fit(x, y),
            "ikpls, algorithm 1": lambda: looped(1),
            "ikpls, fast cross-validation": built_in,
        },
    )


@shapes(*PROBLEMS)
def test_cars(race, shape):
    x, y = problem(shape)
    race(
        title("CARS, 10 components, 50 runs, 5 folds", x),
        {
            "phytospec": lambda: kernels.cars(x, y, 10, 50, 5, 0),
            "phytospec estimator": lambda: select.CARS(10, 50, 5, 0).fit(x, y),
            "n4m": lambda: n4m_select.CARS(n_components=10, n_iterations=50, n_folds=5).fit(x, y),
        },
    )


@shapes(*PROBLEMS)
def test_spa(race, shape):
    x, y = problem(shape)
    race(
        title("SPA, 30 bands", x),
        {
            "phytospec, every start scored": lambda: kernels.spa(x, y, 30),
            "phytospec estimator": lambda: select.SPA(30).fit(x, y),
            "n4m, one start": lambda: n4m_select.SPA(30, n_components=10).fit(x, y),
        },
    )


@shapes(*PROBLEMS)
def test_ga_pls(race, shape):
    x, y = problem(shape)
    peer = n4m_select.GA(
        n_components=10, n_generations=10, population_size=40, n_folds=5, max_features=40
    )
    race(
        title("GA-PLS, 10 generations of 40", x),
        {
            "phytospec": lambda: kernels.ga_pls(x, y, 10, 40, 0),
            "phytospec estimator": lambda: select.GAPLS(10, 40, 0).fit(x, y),
            "n4m, held to 40 bands as ours start near 30": lambda: peer.fit(x, y),
        },
    )


@shapes((96, 750), (1, 750), (60, 2151), (20_000, 200), (960, 750))
def test_emd(race, shape):
    x = spectra(shape)
    contenders = {
        "phytospec": lambda: kernels.emd(x),
        "modewise, the same rule": lambda: modewise.emd(x, 1.0),
    }
    if shape[0] < 100:
        contenders["emd, a looser rule"] = lambda: [emd.sift.sift(row) for row in x]
    race(title("EMD", x), contenders)


@shapes((20_000, 260), (1, 750))
def test_denoising(race, shape):
    x = spectra(shape)

    def by_pywavelets():
        smooth, *details = pywt.wavedec(x, "sym5", level=4)
        limit = (
            np.median(np.abs(details[-1]), 1, keepdims=True)
            * np.sqrt(2 * np.log(shape[1]))
            / 0.6745
        )
        return pywt.waverec([smooth, *(pywt.threshold(d, limit, "soft") for d in details)], "sym5")

    race(
        title("wavelet denoising", x),
        {
            "phytospec": lambda: kernels.wavelet_denoise(x),
            "PyWavelets": by_pywavelets,
            "phytospec estimator": transforming(preprocess.WaveletDenoise(), x),
        },
    )
    race(
        title("EMD denoising", x),
        {
            "phytospec": lambda: kernels.emd_denoise(x),
            "phytospec estimator": transforming(preprocess.EMDDenoise(), x),
        },
    )


@shapes(
    (100_000, 12), (2000, 128), (1, 128), (20, 2151), (4000, 200), (1_000_000, 12), (20_000, 128)
)
def test_gasf(race, shape):
    x = spectra(shape)
    fields = kernels.gaf(x)
    race(
        title("GASF", x),
        {
            "phytospec": lambda: kernels.gaf(x),
            "phytospec estimator": transforming(preprocess.GramianAngularField(), x),
            "pyts": transforming(PytsField(), x),
            "(a copy of the output)": fields.copy,
        },
    )


def red_edge_peak(spectrum):
    steepest = 0.0
    for band in range(110, 150):
        steepest = max(steepest, spectrum[band + 1] - spectrum[band])
    return steepest


def test_pixel_function(race):
    x = spectra(TABLES[0], np.float32)
    race(
        title("PixelFunction, steepest red edge", x),
        {
            "phytospec estimator": transforming(preprocess.PixelFunction(red_edge_peak), x),
            "NumPy, vectorised by hand": lambda: np.diff(x[:, 110:151]).max(1),
        },
    )


def test_import(race):
    def running(program):
        return lambda: subprocess.run([sys.executable, "-c", program], check=True)

    race(
        "import phytospec.kernels: a new process",
        {
            "phytospec": running("from phytospec.kernels import savgol, snv"),
            "(NumPy alone)": running("import numpy"),
        },
    )
