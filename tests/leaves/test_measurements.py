import numpy as np
import pytest

from phytospec.leaves.disease_map import DiseaseMap
from phytospec.leaves.severity import Severity

CLASSES = np.array(["healthy", "rust", "shadow"])
LABELS = np.array([[1, 2, 2, 0, 2], [1, 3, 2, 0, 1], [1, 2, 0, 0, 1]], np.uint8)
MASK = np.array([[1, 1, 1, 0, 1]] * 3, bool)


def leaves(**choice):
    severity = Severity.default(CLASSES).choose(
        CLASSES, choice.get("healthy"), choice.get("ignore")
    )
    return DiseaseMap(
        LABELS, choice.get("flags", 0 * LABELS), None, None, CLASSES, MASK, severity, 0.5
    ).leaves


def test_severity_leaves_out_ignored_and_missing_pixels():
    table = leaves(healthy="Healthy", ignore=["shadow"])
    assert table["area_px"].tolist() == [9, 3]
    assert table["area_mm2"].tolist() == [2.25, 0.75]
    assert table["severity_percent"].tolist() == pytest.approx([100 * 4 / 7, 100 / 3])
    assert table["lesions"].tolist() == [1, 0]
    assert table["no_data_px"].tolist() == [1, 0]


def test_flagged_pixels_are_counted_and_left_out():
    flags = np.zeros_like(LABELS)
    flags[0, 1:3] = 1 + 2, 4
    first = leaves(healthy="healthy", ignore="shadow", flags=flags).iloc[0]
    assert first["severity_percent"] == pytest.approx(100 * 2 / 5)
    counts = ["area", "no_data", "flagged", "saturated", "glare", "unfamiliar"]
    assert [first[f"{name}_px"] for name in counts] == [9, 1, 2, 1, 1, 1]


def test_healthy_is_never_guessed_among_three_classes():
    table = leaves()
    assert table["severity_percent"].isna().all()
    assert table["share_rust_percent"].tolist() == pytest.approx([50, 100 / 3])


@pytest.mark.parametrize(
    ("classes", "healthy"),
    [
        (["Control", "rust"], (0,)),
        (["blight", "healthy"], (1,)),
        ([0, 1], (0,)),
        ([1, 2], ()),
        (["a", "b"], ()),
    ],
)
def test_the_default_for_two_classes(classes, healthy):
    assert Severity.default(np.array(classes)).healthy == healthy


def test_an_unknown_class_is_named():
    with pytest.raises(ValueError, match="'green' is not one of the classes healthy, rust, shadow"):
        leaves(healthy="green")
