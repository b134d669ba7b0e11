import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import phytospec as ps
from phytospec.datasets.dataset import Request
from phytospec.datasets.kinds.spectrum import Spectrum
from phytospec.datasets.reading import read_dataset
from phytospec.options.data import DataOptions


@pytest.fixture
def scene(rng):
    labels = np.zeros((300, 90), np.uint8)
    labels[2:290, 3:9], labels[2:290, 9:12], labels[100:104, 50:60] = 1, 7, 1
    return rng.random((300, 90, 100), np.float32), labels


def test_pixels(scene):
    values, labels = scene
    spectra = ps.extract(ps.Cube(values), labels, per="pixel")
    assert_array_equal(spectra.values, values[labels > 0])
    assert_array_equal(spectra.meta["label"], labels[labels > 0])
    assert_array_equal(spectra.meta[["line_px", "sample_px"]], np.argwhere(labels))
    assert spectra.wavelengths is None


def test_regions_and_cubes_pass_over_missing_values(scene):
    values, labels = scene
    values[5, 5, 3] = np.nan
    regions = ps.extract(values, labels, per="region")
    areas = values[2:290, 3:9], values[2:290, 9:12], values[100:104, 50:60]
    assert_allclose(regions.values, [np.nanmean(area, (0, 1), np.float64) for area in areas], 1e-6)
    assert regions.meta[["label", "area_px"]].to_numpy().tolist() == [[1, 1728], [7, 864], [1, 40]]
    by_cube = ps.extract(values, labels, per="cube").values[0]
    assert_allclose(by_cube, np.nanmean(values[labels == 1], 0, np.float64), 1e-6)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "I;16"])
def test_label_files_and_their_names(tmp_path, scene, mode):
    values, labels = scene
    image = Image.fromarray(labels.astype(np.uint16) if mode == "I;16" else labels).convert(mode)
    if mode == "P":
        image.putpalette(bytes(range(255, 15, -1)))
    image.save(tmp_path / "labels.png")
    (tmp_path / "classes.csv").write_text("Class;Name\n0;none\n1;healthy\n7;rust\n")
    spectra = ps.extract(values, tmp_path / "labels.png", "region")
    assert spectra.meta["label"].tolist() == ["healthy", "rust", "healthy"]


def test_bad_labels_name_the_cause(scene):
    values, labels = scene
    for wrong, message in [
        (labels.T, r"\(90, 300\).*300 lines"),
        (labels / 2, "whole"),
        (0 * labels, "no labelled"),
    ]:
        with pytest.raises(ValueError, match=message):
            ps.extract(values, wrong)


def test_a_study_brings_its_columns(trial):
    study = ps.read_study(trial)
    spectra = ps.extract(study, per="cube")
    assert {"cube", "plant", "day", "label"} <= set(spectra.meta)
    assert set(spectra.meta["label"][spectra.meta["plant"] == 4]) == {"healthy"}
    truth = np.asarray(Image.open(study.captures[0].settings["labels"]))
    assert_allclose(spectra.values[0], study.open(0).read()[truth == 1].mean(0, np.float64), 1e-6)
    assert_allclose(
        ps.extract(study.open(0)).values[0], study.open(0).read()[truth > 0].mean(0), 0.02
    )


def test_a_studys_own_columns_are_not_taken_for_ours(tmp_path, trial):
    cube = trial.parent / "cubes/plant01_day06.hdr"
    (tmp_path / "study.csv").write_text(f"cube,R1,R2,line,sample,region\n{cube},3,4,B73,9,north\n")
    spectra = read_dataset(tmp_path / "study.csv", Spectrum(), Request(DataOptions())).spectra
    assert spectra.bands == 40
    assert spectra.meta.loc[0, ["line", "sample", "region"]].tolist() == ["B73", 9, "north"]
