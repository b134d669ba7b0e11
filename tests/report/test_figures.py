"""Figures as functions, and the folders that hold them."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import phytospec as ps
from phytospec import figures
from phytospec.select import CARS, SPA
from tests import planted


@pytest.fixture(scope="module")
def table():
    return planted.table(40)


def test_figures_draw_their_data(table):
    labels = table.meta["label"]
    ax = Figure().subplots()
    assert figures.class_spectra(table, labels, ax=ax) is ax
    assert_allclose(ax.lines[1].get_ydata(), table.values[labels == "sick"].mean(axis=0))
    assert_allclose(ax.lines[1].get_xdata(), table.wavelengths)

    cars = CARS(3, random_state=0).fit(table, labels)
    assert_allclose(figures.cars_runs(cars)[1].lines[0].get_ydata(), cars.rmsecv_)
    assert_allclose(figures.chosen_bands(table, cars).lines[1].get_xdata(), cars.wavelengths_)
    spa = SPA(6).fit(table, labels)
    assert_allclose(figures.spa_errors(spa).lines[0].get_ydata(), spa.rmsecv_)
    assert figures.pca_variance(PCA(24).fit(table.values)).lines[0].get_ydata()[
        -1
    ] == pytest.approx(100)
    parts = [each.lines[0].get_ydata() for each in figures.imfs(table)]
    assert_allclose(sum(parts[1:]), table.values[0])

    result = ps.evaluate(table, "shuffled", recipe="pls")
    false, true = figures.roc_curves(result).lines[0].get_data()
    assert np.trapezoid(true, false) == pytest.approx(result.metrics["auc"])
    counts = [int(text.get_text() or 0) for text in figures.confusion_matrix(result).texts]
    assert counts == result.confusion.ravel().tolist()
    bar = figures.metric_bars({"pls": result})[0].patches[0]
    assert bar.get_width() == result.metrics["balanced_accuracy"]


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_a_figure_is_saved_whatever_its_classes_are_called(tmp_path, table, kind, start):
    ax = figures.class_spectra(table.values, np.where(table.meta["sick"], r"$\oops{$", "_病"))
    assert isinstance(ax, Axes)
    assert len(ax.get_legend().texts) == 2
    figures.save(ax, tmp_path / f"f.{kind}", 50)
    assert (tmp_path / f"f.{kind}").read_bytes().startswith(start)
    with pytest.raises(ValueError, match="png, svg, pdf"):
        figures.save(ax, tmp_path / "f.gif")


def stems(folder):
    return {path.stem for path in folder.iterdir()}


def test_a_methods_whole_report(cli, tmp_path, table):
    meta = table.meta.replace({"label": {"sick": "=<b>$"}})
    ps.Spectra(table.values, table.wavelengths, meta).save(tmp_path / "long.csv")
    # The built-in grid, less the table of networks.
    grid = cli("grid", "adzuki-rust")
    grid = grid[: grid.index("[tables.adzuki-attention]")] + grid[grid.index("[[exhibits]]") :]
    (tmp_path / "grid.toml").write_text(grid)
    flags = "--grid", tmp_path / "grid.toml", "--series", "plant", "--time", "day", "--folds", 2
    flags += "--recipe", "pls", "--out", tmp_path / "out"
    cli("compare", tmp_path / "long.csv", *flags)
    assert stems(tmp_path / "out/tables") >= {
        "adzuki-selection",
        "imf-similarity",
        "denoisers",
        "wavelets",
    }
    assert stems(tmp_path / "out/figures") >= {
        "imfs",
        "denoising",
        "spa",
        "polar",
        "fields-label-healthy",
    }
    page = (tmp_path / "out/report.html").read_text()
    assert "<b>" not in page
    assert "Left out" not in page
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert (results["accuracy_low"] <= results["accuracy"]).all()


def test_a_second_run_resumes_and_no_input_is_overwritten(cli, tmp_path, table):
    table.save(tmp_path / "results.csv")
    (tmp_path / "grid.toml").write_text("axes.model = ['PLS', 'KNN']")
    words = (
        "compare",
        tmp_path / "results.csv",
        "--target",
        "plant",
        "--grid",
        tmp_path / "grid.toml",
    )
    assert "would overwrite" in cli(*words, "--out", tmp_path, fails=True)
    assert "finished before" not in cli(*words, "--out", tmp_path / "out")
    assert "10 fits were finished" in cli(*words, "--out", tmp_path / "out", "--figures", "svg,pdf")
    assert (tmp_path / "out/figures/scores-knn-predictions.pdf").is_file()


def test_the_exhibits_of_plants(cli, tmp_path, trial):
    recipe = (
        "[input]\nkind = 'plant'\nsize = 8\n[classify]\nstep = 'NetClassifier'\nnet = 'cbam-cnn'\n"
    )
    (tmp_path / "small.toml").write_text(recipe + "net_options.attention = 'none'")
    grid = cli("grid", "cotton-verticillium-wilt")
    grid = (
        grid[: grid.index("[tables.")]
        + "[axes]\nm = ['SVM']\n"
        + grid[grid.index("[[exhibits]]") :]
    )
    (tmp_path / "grid.toml").write_text(grid)
    flags = "--target", "day", "--recipe", tmp_path / "small.toml", "--epochs", 2
    cli("compare", trial, *flags, "--grid", tmp_path / "grid.toml", "--out", tmp_path)
    assert stems(tmp_path / "figures") >= {
        "colours-day-6",
        "pca",
        "lasso-bands",
        "saliency",
        "grad-cam",
    }

    cli("train", trial, *flags, "--out", tmp_path / "m")
    cli("explain", tmp_path / "m", trial, "--out", tmp_path / "why")
    assert stems(tmp_path / "why/figures") == {"saliency", "grad-cam", "training"}
    assert len(pd.read_csv(tmp_path / "why/tables/saliency.csv")) == 40
