import numpy as np
import pandas as pd
from PIL import Image

import phytospec as ps


def test_real_lesions_from_healthy_leaves_alone(shared, tmp_path):
    folder = shared / "data/coffee-leaf-rgb"
    sheet = pd.read_csv(folder / "labels.csv")
    images = sheet["image"].map(folder.joinpath)
    healthy, sick = images[sheet["symptom_percent"] == 0].tolist(), sheet.query("grade > 0")[::8]
    ps.train(healthy[::2], recipe="anomaly").save(tmp_path / "m")
    model = ps.load_model(tmp_path / "m")
    assert model.classes.tolist() == ["anomalous", "healthy"]
    assert max(model.map(each).leaves["severity_percent"].iloc[0] for each in healthy[1::2]) < 2
    found = np.array([model.map(each).labels == 1 for each in images[sick.index]])
    true = np.array([np.array(Image.open(folder / each)) == 3 for each in sick["mask"]])
    assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.6


def test_labelled_lesions_are_not_learnt_as_healthy(trial):
    study = ps.read_study(trial)
    model = ps.train(study, recipe="anomaly", max_pixels=4000)
    assert "Only the spectra whose label is healthy" in model.methods
    sick, control = (model.map(study.open(row)).leaves["severity_percent"].item() for row in (1, 7))
    assert control < 2 < 10 < sick
