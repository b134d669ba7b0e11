"""What notebooks show."""

import base64
import io
import re

import dask.array as da
import numpy as np
import pytest
from PIL import Image

import phytospec as ps
from phytospec.figures.canvas import GREEN
from phytospec.report import colours

MARKUP = "<script>$x$</script>"


def picture_in(html):
    (encoded,) = re.findall(r'base64,([^"]*)', html)
    return np.array(Image.open(io.BytesIO(base64.b64decode(encoded))))


@pytest.fixture
def table(rng):
    x = rng.random((20, 4))
    return ps.Spectra(
        x, meta={"label": np.where(x[:, 0] > 0.5, MARKUP, "healthy"), MARKUP: x[:, 1]}
    )


def test_a_cube_is_shown_in_true_colour():
    values = np.full((4, 6, 3), 0.05)
    values[:, :3, 1] = values[:, 3:, 2] = 0.4
    html = ps.Cube(values, [465, 550, 640])._repr_html_()
    shown = picture_in(html)
    assert shown.shape[0] / shown.shape[1] == 4 / 6
    assert (shown[0, 0].argmax(), shown[0, -1].argmax()) == (1, 0)
    assert "true colour" in html


def test_a_huge_lazy_cube_reads_few_of_its_chunks():
    read = []

    def note(block):
        read.append(block.size)
        return block

    values = da.ones((30_000, 30_000, 5), chunks=(1000, 1000, 5), dtype="f4").map_blocks(note)
    html = ps.Cube(values)._repr_html_()
    assert "Only the middle" in html
    assert 0 < sum(read) <= 4 * 5_000_000 + 10


def test_a_cube_of_one_huge_chunk_is_not_decoded():
    html = ps.Cube(da.ones((30_000, 30_000, 5), chunks=-1))._repr_html_()
    assert "too large for a quick picture" in html


def test_a_map_shows_its_lesions_and_its_severity(trial, model):
    found = model.map(ps.read_study(trial).open(1))
    html = found._repr_html_()
    shown = picture_in(html)
    zoom = len(shown) // len(found.labels)
    is_lesion = (shown[::zoom, ::zoom] == colours.LESION).all(axis=2)
    assert is_lesion.any()
    assert (is_lesion == ((found.labels == 1) & (found.flags == 0))).all()
    assert f">{found.leaves['severity_percent'][0]:.4g}<" in html


@pytest.mark.parametrize("target", ["label", MARKUP])
def test_names_stay_text(table, target):
    model = ps.train(table, target, recipe="pls")
    result = ps.evaluate(table, target, recipe="pls")
    found = model.map(table.values.reshape(4, 5, 4), None)
    pages = [each._repr_html_() for each in (table, model, result, found)]
    assert not any("<script" in html for html in pages)
    assert all("&lt;script&gt;" in html for html in pages[:2])
    assert f"{result.metrics[result.main_metric]:.3f}" in pages[2]
    assert all(picture_in(pages[at]).std() > 0 for at in (0, 2, 3))


def test_empty_things_are_shown_too(table):
    assert "0 spectra" in table[:0]._repr_html_()
    model = ps.train(table, recipe="pls")
    assert "0 x 0 pixels" in model.stream(None).close()._repr_html_()
    assert picture_in(ps.Cube(np.full((2, 2, 1), np.nan))._repr_html_()).max() == 0


def test_healthy_spectra_are_green_as_in_the_maps():
    ax = ps.figures.class_spectra([[1, 1], [2, 2]], ["diseased", "healthy"])
    assert (ax.lines[0].get_color(), ax.lines[0].get_ydata()[0]) == (GREEN, 2)
    assert ax.get_legend().get_texts()[0].get_text() == "healthy"
