"""Model files of format 3 keep their answers and flags. Never write those files again."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import phytospec as ps
from tests.model.test_format_2 import ANSWERS, examples

FOLDER = Path(__file__).with_name("format_3")
EXPECTED = json.loads((FOLDER / "answers.json").read_text())
# These are the models of format 2, saved again.
KINDS = "forest", "gaussian", "neighbours", "polynomial", "plain", "series", "patches", "plant"


@pytest.mark.parametrize("name", EXPECTED)
def test_it_maps_as_when_it_was_saved(name, instruction_set):
    model = ps.load_model(FOLDER / f"{name}.phytospec")
    found = model.map(np.load(FOLDER / "simulated.npy")[None], None)
    answers = found.values if model.classes is None else found.probability[..., 0]
    assert_allclose(answers[0], EXPECTED[name]["answers"], atol=1e-3)
    assert found.flags[0].tolist() == EXPECTED[name]["flags"]
    assert "18 spectra" in model.methods


@pytest.mark.parametrize("name", KINDS)
def test_each_other_kind_answers_as_when_it_was_saved(name):
    model = ps.load_model(FOLDER / f"{name}.phytospec")
    assert_allclose(model.predict_proba(examples(name), mask=None), ANSWERS[name], atol=1e-4)
