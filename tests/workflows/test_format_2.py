"""Model files of format 2 keep their answers. Never write those files again."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps

FOLDER = Path(__file__).with_name("format_2")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_it_answers_as_when_it_was_saved(name):
    model, cubes = ps.load_model(FOLDER / f"{name}.phytospec"), np.load(FOLDER / "simulated.npy")
    data = [ps.Cube(cube) for cube in cubes]
    if name == "series":
        data = ps.Spectra(
            cubes[:, 0, :3].reshape(6, 24), meta={"plant": list("aaabbb"), "day": [0, 1, 2] * 2}
        )
    assert_allclose(model.predict_proba(data, mask=None), ANSWERS[name], atol=1e-4)
