"""Model files of format 2 keep their answers. Never write those files again."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps

FOLDER = Path(__file__).with_name("format_2")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


def examples(name):
    cubes = np.load(FOLDER / "simulated.npy")
    if name != "series":
        return [ps.Cube(cube) for cube in cubes]
    meta = {"plant": list("aaabbb"), "day": [0, 1, 2] * 2}
    return ps.Spectra(cubes[:, 0, :3].reshape(6, 24), meta=meta)


@pytest.mark.parametrize("name", ANSWERS)
def test_it_answers_as_when_it_was_saved(name):
    model = ps.load_model(FOLDER / f"{name}.phytospec")
    assert_allclose(model.predict_proba(examples(name), mask=None), ANSWERS[name], atol=1e-4)
