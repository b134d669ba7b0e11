import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label, regionprops

import phytospec as ps
from phytospec.engine.windows import Windows
from phytospec.measure.disease_map import DiseaseMap
from phytospec.measure.severity import Severity
from phytospec.measure.sinks import MapInfo
from phytospec.segment.regions import NumberedRegions, Regions

CLASSES = np.array(["healthy", "rust", "shadow"])
LABELS = np.array([[1, 2, 2, 0, 2], [1, 3, 2, 0, 1], [1, 2, 0, 0, 1]], np.uint8)
MASK = np.array([[1, 1, 1, 0, 1]] * 3, bool)


def leaves(healthy=None, ignore=None, flags=0 * LABELS):
    severity = Severity((), ()).choose(CLASSES, healthy, ignore)
    info = MapInfo(Regions(Windows.of(MASK.shape), MASK), CLASSES, severity, 0.5)
    return DiseaseMap(info, LABELS, flags, np.zeros((3, 5, 3))).leaves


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
    assert first["severity_percent"] == pytest.approx(100 * 3 / 6)  # With the unfamiliar one.
    counts = ["area", "no_data", "flagged", "saturated", "glare", "unfamiliar"]
    assert [first[f"{name}_px"] for name in counts] == [9, 1, 2, 1, 1, 1]


def leaf_with(unfamiliar, **options):
    """400 pixels, with a ring of 64 diseased ones around 36 that are called healthy."""
    labels, flags = np.ones((20, 20), np.uint8), np.zeros((20, 20), np.uint8)
    labels[:10, :10], labels[2:8, 2:8], labels[19, :3] = 2, 1, 2
    flags[unfamiliar] = 4
    info = MapInfo(Regions(Windows.of(labels.shape, 3)), CLASSES[:2], Severity((0,), ()), **options)
    return DiseaseMap(info, labels, flags, np.zeros((20, 20, 2))).leaves.iloc[0]


@pytest.mark.parametrize(
    ("unfamiliar", "expected"),
    [
        (np.s_[:0], [67 / 4, 67 / 4, 67 / 4]),
        (np.s_[2:8, 2:8], [103 / 4, 67 / 4, 103 / 4]),  # The lesion's dead centre.
        (np.s_[14:17, 14:17], [6700 / 391, 67 / 4, 76 / 4]),
        (np.s_[12:18, 12:18], [np.nan, 67 / 4, 103 / 4]),
        (np.s_[:10, :10], [np.nan, 3 / 4, 103 / 4]),
    ],
)
def test_unfamiliar_tissue_never_lowers_a_severity(unfamiliar, expected):
    found = leaf_with(unfamiliar)[[f"severity{end}_percent" for end in ("", "_low", "_high")]]
    np.testing.assert_allclose(found, expected)


def test_the_least_lesion():
    assert [leaf_with(np.s_[:0], least_lesion=size)["lesions"] for size in (3, 4, 65)] == [2, 1, 0]


def test_without_a_healthy_class_there_are_only_shares():
    table = leaves()
    assert table["severity_percent"].isna().all()
    assert table["share_rust_percent"].tolist() == pytest.approx([50, 100 / 3])


@pytest.mark.parametrize(
    ("classes", "given", "healthy", "ignore"),
    [
        (["Control", "rust"], None, (0,), ()),
        (["blight", "healthy"], None, (1,), ()),
        ([0, 1], None, (0,), ()),
        ([1, 2], None, (), ()),
        (["a", "b"], None, (), ()),
        ([0, 1, 2], None, (), ()),
        (["blight", "Healthy", "rust"], None, (1,), ()),
        (["background", "leaf", "symptom"], None, (1,), (0,)),
        (["background", "leaf"], None, (), ()),
        (["Background", "healthy", "rust", "shadows"], None, (1,), (0, 3)),
        (["background", "green", "rust", "shadow"], "green", (1,), (0,)),
    ],
)
def test_the_default_roles(classes, given, healthy, ignore):
    assert Severity.of_training(np.array(classes), given, None) == (healthy, ignore)


def test_an_unknown_class_is_named():
    with pytest.raises(ValueError, match="'green' is not one of the classes healthy, rust, shadow"):
        leaves(healthy="green")


@pytest.mark.parametrize("window", [None, 1, 7])
@pytest.mark.parametrize("seed", range(5))
def test_lesions_and_spectra_match_a_leaf_by_leaf_count(seed, window):
    rng = np.random.default_rng(seed)
    labels = 1 + (ndimage.gaussian_filter(rng.normal(size=(40, 50)), 1) > 0.1).astype(np.uint8)
    numbers = np.repeat([[2] * 20 + [7] * 20 + [0] * 10], 40, axis=0)
    flags = rng.choice(np.array([0, 1, 2, 4], np.uint8), labels.shape, p=[0.97, 0.01, 0.01, 0.01])
    cube = ps.Cube(rng.random((40, 50, 61)), np.linspace(400, 1000, 61))
    regions = NumberedRegions(Windows.of(labels.shape, window), numbers)
    info = MapInfo(regions, CLASSES[:2], Severity((0,), ()), 0.5)
    found = DiseaseMap(info, labels * (numbers > 0), flags, np.zeros((40, 50, 2)))
    spectra = found.leaf_spectra(cube)
    assert found.leaves["leaf"].tolist() == spectra.meta["leaf"].tolist() == [2, 7]
    for row, number in enumerate((2, 7)):
        spots = label((numbers == number) & (((labels == 2) & (flags == 0)) | (flags == 4)))
        expected = [each for each in regionprops(spots) if each.area >= 4]
        areas, leaf = [each.area for each in expected], found.leaves.iloc[row]
        lesions = found.lesions[found.lesions["leaf"] == number]
        assert sorted(lesions["area_mm2"] * 4) == sorted(areas)
        centres = sorted(np.round(each.centroid).tolist() for each in expected)
        assert sorted(lesions[["line_px", "sample_px"]].to_numpy().tolist()) == centres
        assert [leaf["lesions"], leaf["largest_lesion_px"]] == [len(areas), max(areas)]
        assert leaf["mean_lesion_mm2"] == pytest.approx(np.mean(areas) / 4)
        mean = cube.read()[(numbers == number) & (flags % 4 == 0)].mean(axis=0)
        np.testing.assert_allclose(spectra.values[row], mean)
        ndvi = (mean[40] - mean[27]) / (mean[40] + mean[27])
        assert spectra.meta["NDVI"][row] == pytest.approx(ndvi)

    counts = ps.Cube(cube.read() * 4000, cube.wavelengths)
    assert list(found.leaf_spectra(counts).meta) == ["leaf"]
    with pytest.raises(ValueError, match="Indices need reflectance"):
        found.leaf_spectra(counts, ["NDVI"])
