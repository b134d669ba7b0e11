"""Any ceiling is found, and scenes that reach none are left alone."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import phytospec as ps
from phytospec.simulate import Camera, grow_leaf

NM = np.linspace(400, 1000, 40).round(2)


@pytest.fixture(scope="module")
def frames():
    camera = Camera(70, NM)
    return camera.record(grow_leaf(4, 8, (48, 70)).reflectance(NM)), camera.white(), camera.dark()


def saturated(model, counts, white, dark, **options):
    cube = ps.Cube(counts, NM).calibrate(white, dark)
    return model.map(cube, None, **options).flags & 1 == 1


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
@pytest.mark.parametrize(
    ("gain", "ceiling"), [(3, 4094), (6, 8190), (12, 16380), (48, 65520), (1, 1500), (10, 14321)]
)
def test_any_ceiling_is_found(model, frames, instruction_set, dtype, gain, ceiling):
    raw, white, dark = (gain * frame.astype(np.int64) for frame in frames)
    counts = raw.clip(max=ceiling).astype(dtype)
    clipped = (counts == ceiling).any(axis=2)
    assert 0.01 < clipped.mean() < 0.9
    assert_array_equal(saturated(model, counts, white, dark), clipped)
    first = np.flatnonzero(clipped.any(axis=1))[0]  # A lone line may be gone before it tells.
    assert_array_equal(
        saturated(model, counts, white, dark, window=7)[first + 1 :], clipped[first + 1 :]
    )


def test_repeated_values_are_no_ceiling(model, frames, rng):
    raw, white, dark = frames
    plateau = np.round(200 + 1500 / (1 + np.exp((715 - NM) / 8)))
    lesions = plateau + (NM < 650) * rng.integers(0, 300, (48, 70, 1))
    for counts in (
        raw,
        np.tile(plateau, (48, 70, 1)),
        lesions,
        rng.integers(200, 2000, raw.shape),
        raw // 50 * 50,
    ):
        assert not saturated(model, counts.astype("u2"), white, dark).any()


def test_a_stream_finds_an_odd_ceiling(model, frames):
    raw, white, dark = frames
    counts, stream = raw.clip(max=1500), model.stream(NM, white, dark)
    flags = np.vstack([stream.push(line).flags for line in counts]) & 1 == 1
    clipped = (counts == 1500).any(axis=2)
    assert (flags <= clipped).all()
    assert flags.sum() > 0.9 * clipped.sum()
