"""A model file of format 4 keeps its mask, answers and flags. Never write that file again."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import phytospec as ps

FOLDER = Path(__file__).with_name("format_4")


def test_it_maps_in_context_as_when_it_was_saved(instruction_set):
    model, expected = ps.load_model(FOLDER / "context.phytospec"), np.load(FOLDER / "answers.npz")
    values = np.load(FOLDER / "simulated.npy").astype(np.float32)
    found = model.map(ps.Cube(values, np.linspace(420, 960, 10)))
    assert found.mask.tolist() == expected["mask"].tolist()
    assert found.flags.tolist() == expected["flags"].tolist()
    assert_allclose(found.probability, expected["probability"], atol=2e-3)
    assert_allclose(model.predict_proba(values[20]), expected["rows"], atol=1e-3)
