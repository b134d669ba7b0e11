"""The intervals' coverage in simulation. bench/interval_coverage.py adds the fitting of models."""

import numpy as np
import pytest

from phytospec.evaluation.agreement import concordance
from phytospec.evaluation.metrics import intervals


def test_intervals_count_groups_not_rows():
    truth = np.arange(100) % 2
    called = np.where(np.arange(100) < 80, truth, 1 - truth)
    single = truth, called, np.ones(100), np.arange(100)
    copies = [np.repeat(part, 30) for part in single]
    low, high = intervals(*copies, 0)[0]["accuracy"]
    assert (low, high) == pytest.approx(intervals(*single, 0)[0]["accuracy"])
    assert 1 < (high - low) / (2 * 1.96 * 0.04) < 1.8  # Wald's interval, with room for the folds.
    assert np.ptp(intervals(*copies[:3], np.arange(3000), 0)[0]["accuracy"]) < (high - low) / 4


@pytest.mark.parametrize("groups", [8, 30])
@pytest.mark.parametrize("accuracy", [0.6, 0.9, 0.995])
@pytest.mark.parametrize("evenness", [0.3, 30])
def test_coverage_of_accuracy(rng, groups, accuracy, evenness):
    plant, covered = np.repeat(np.arange(groups), 10), []
    for _ in range(100):
        own = rng.beta(accuracy * evenness, (1 - accuracy) * evenness, groups)
        called = (plant + (rng.random(len(plant)) > own[plant])) % 2
        overall, each = intervals(plant % 2, called, np.ones(len(plant)), plant, 0)
        ends = overall["balanced_accuracy"], (each["recall_low"][0], each["recall_high"][0])
        covered.append([low < accuracy <= high and low < high for low, high in ends])
    assert (np.mean(covered, axis=0) >= 0.93).all()


@pytest.mark.parametrize("groups", [8, 30])
def test_coverage_of_numbers_and_agreement(rng, groups):
    covered = []
    for _ in range(200):
        truth, plants = rng.normal(size=groups), np.arange(groups)
        answer = truth + 0.3 * rng.normal(size=groups)
        found = intervals(truth, answer, np.ones(groups), plants, 0)[0]
        pairs = (
            (found["rmse"], 0.3),
            (found["r2"], 0.91),
            (concordance(truth, answer, plants)[1:], 2 / 2.09),
        )
        covered.append([low < true < high for (low, high), true in pairs])
    assert (np.mean(covered, axis=0) >= 0.93).all()


def test_perfect_agreement_has_a_width():
    value, low, high = concordance(np.arange(12.0), np.arange(12.0), np.arange(12))
    assert 0.6 < low < 0.95 < value == high == 1
