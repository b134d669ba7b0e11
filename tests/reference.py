"""Plain float64 formulas, and data, that share no code with the package."""

import struct

import numpy as np
from sklearn.cross_decomposition import PLSRegression

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}


def write_envi(header, values, interleave="bil", order="<", extra="", wavelengths=None):
    lines, samples, bands = values.shape
    axes = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}[interleave]
    stored = values.transpose(axes).astype(values.dtype.newbyteorder(order))
    header.with_suffix(".raw").write_bytes(stored.tobytes())
    if wavelengths is not None:
        extra += f"\nwavelength = {{{', '.join(map(str, wavelengths))}}}"
    header.write_text(
        f"ENVI\nlines = {lines}\nsamples = {samples}\nbands = {bands}\ninterleave = {interleave}\n"
        f"data type = {ENVI_TYPES[values.dtype.str[1:]]}\nbyte order = {'<>'.index(order)}\n{extra}"
    )
    return header


def spectra(rng, samples, bands):
    """Smooth, correlated, positive spectra with scatter and noise."""
    place = np.linspace(0, 1, bands)
    peaks = np.exp(-(((place - np.linspace(0, 1, 9)[:, None]) / 0.12) ** 2))
    shapes = (1 + np.arange(9) % 3 + 0.3 * rng.standard_normal((samples, 9))) @ peaks / 10
    scatter = shapes * rng.uniform(0.7, 1.3, (samples, 1)) + rng.uniform(0, 0.1, (samples, 1))
    return scatter + 0.005 * rng.standard_normal((samples, bands))


def snv(x, ddof=1):
    x = np.asarray(x, np.float64)
    return (x - x.mean(-1, keepdims=True)) / x.std(-1, ddof=ddof, keepdims=True)


def msc(x, reference):
    rows = np.asarray(x, np.float64).reshape(-1, len(reference))
    slope, offset = np.polyfit(reference, rows.T, 1)
    return ((rows - offset[:, None]) / slope[:, None]).reshape(np.shape(x))


def pls(x, y, components):
    return PLSRegression(components, scale=False, tol=1e-22, max_iter=20_000).fit(x, y)


def held_out_rmse(x, y, components, folds):
    errors = []
    for rows in folds:
        others = np.setdiff1d(np.arange(len(x)), rows)
        errors.append(pls(x[others], y[others], components).predict(x[rows]) - y[rows])
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


def dice(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def asd_bytes(reflectance, has_reference=True):
    """A version 7 file from 350 nm, whose detectors join at 1000 and 1800 nm."""
    header = bytearray(b"as7".ljust(484, b"\0"))
    struct.pack_into("<ffB4xH", header, 191, 350, 1, 2, len(reflectance))
    struct.pack_into("<ff", header, 444, 1000, 1800)
    white = np.linspace(1e3, 3e4, len(reflectance))
    between = struct.pack("<h16xH", -has_reference, 5) + b"panel"
    return bytes(header) + (reflectance * white).tobytes() + between + white.tobytes()
