import base64
import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

import phytospec as ps
from tests.batch.runs import wait_until
from tests.viewer.page import Page, chromium, serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def server(work):
    sheet = pd.read_csv("study.csv").drop(columns="labels").assign(note="<b id=bold>x</b>")
    sheet.to_csv("study.csv", index=False)
    with serving(Path("study.csv")) as running:
        yield running


@pytest.fixture
def page(browser, server):
    yield Page(browser, server.url)
    faults = [entry for entry in browser.get_log("browser") if entry["source"] != "network"]
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert (faults, [name for name in loaded if not name.startswith(server.url)]) == ([], [])
    assert not browser.find_elements("id", "bold")
    browser.get("about:blank")


def drawn(row=0):
    path = ps.read_study("study.csv").captures[row].drawn.labels
    return np.array(Image.open(path)) if path.exists() else np.zeros((48, 70), np.uint8)


def stage(page):
    script = (
        "await new Promise(requestAnimationFrame); return arguments[0].toDataURL().split(',')[1]"
    )
    content = base64.b64decode(page.browser.execute_script(script, page["#stage"]))
    return np.array(Image.open(io.BytesIO(content)), int)


def test_views_and_spectra(page):
    def middle():
        image = stage(page)
        return image[image.shape[0] // 3 + 30, image.shape[1] // 2, :3]

    page.go_to(7)
    red, green, blue = middle()
    assert green > max(red, blue)
    Select(page["#show"]).select_by_value("band")
    page["#band"].send_keys(Keys.END)
    page.wait(lambda: page["#band-name"].text == "1000 nm" and np.ptp(middle()) == 0)
    Select(page["#show"]).select_by_visible_text("NDVI")
    page.wait(lambda: np.ptp(middle()) > 50)
    low, high = map(float, page["#picture-legend"].text.split(" to "))
    assert 0.6 < low < high < 0.95

    page.click((30, 20))
    page.wait(lambda: page.texts("#chart path"))
    page.press(Keys.LEFT)
    page.wait_for_cube(6)
    page.click((3, 40))
    page.wait(lambda: len(page.texts("#chart path")) == 2)
    assert page.texts("#spectra .name") == [
        "20, 30 in plant04_day10.hdr",
        "40, 3 in plant04_day06.hdr",
    ]
    heights = [
        float(step.split()[1]) for step in page["#chart path"].get_attribute("d")[1:].split("L")
    ]
    expected = ps.read_study("study.csv").open(7).read()[20, 30]
    assert np.corrcoef(heights, expected)[0, 1] == pytest.approx(-1)


def test_brush_polygon_undo_and_redo_reach_the_disk(page):
    page.choose("healthy")
    page.press("[[[")
    page.drag((10, 10), (30, 10))
    page.saved()
    y, x = np.mgrid[:48, :70]
    stroke = np.hypot(x - x.clip(10, 30), y - 10) <= 2.5
    assert_array_equal(drawn(), stroke)

    page.choose("diseased", "Polygon")
    page.click((20, 5), (60, 5), (20, 45))
    page.press(Keys.ENTER)
    page.saved()
    both = drawn()
    assert (both[(x > 20) & (y > 5) & (x + y < 65)] == 2).all()
    assert (both[(x < 20) | (y < 5) | (x + y > 65)] != 2).all()

    page["#next"].click()
    page.wait_for_cube(1)
    page.go_to(0)
    for button, expected in (
        ("#undo", stroke),
        ("#undo", 0 * both),
        ("#redo", stroke),
        ("#redo", both),
        ("#reset", 0 * both),
    ):
        page[button].click()
        wait_until(lambda expected=expected: np.array_equal(drawn(), expected), 20)
    page.press(Keys.CONTROL, "z")
    page.saved()
    assert_array_equal(drawn(), both)


def test_labels_survive_a_closed_tab(page, server):
    browser, first = page.browser, page.browser.current_window_handle
    browser.switch_to.new_window("tab")
    closing = Page(browser, server.url)
    closing.choose("diseased")
    with server.workspace._drawings.lock:  # No stroke is answered before the tab has gone.
        for line in (10, 25, 40):
            closing.drag((10, line), (50, line))
        browser.close()
        browser.switch_to.window(first)
    wait_until(lambda: (drawn()[[10, 25, 40], 30] == 2).all(), 20)
    before = stage(page)
    browser.refresh()
    page.wait_for_cube(0)
    assert (stage(page) != before).any(axis=2).mean() > 0.1


def test_a_failed_save_is_shown_and_tried_again(page, work):
    (work / "study.labels").touch()
    page.choose("healthy")
    page.click((10, 10))
    page.wait(lambda: page["#saved"].text.startswith("Not saved"))
    (work / "study.labels").unlink()
    page.saved()
    assert drawn()[10, 10] == 1


def test_a_bad_cube_is_named_and_the_next_one_shows(page, work):
    (work / "cubes/plant01_day10.raw").write_bytes(b"cut")
    page.press(Keys.RIGHT)
    assert "truncated" in page.wait(lambda: page.texts("#messages p"))[0]
    page.press(Keys.RIGHT)
    page.wait_for_cube(2)
    assert not page.texts("#messages p")


def test_from_strokes_to_progress_curves(page, cli):
    page.train()
    assert page.texts("#messages p") == ["Label at least two classes first."]
    page.press("[" * 7)
    for row in (1, 3, 5):
        page.go_to(row)
        name = f"plant{row // 2 + 1:02}_day10.png"
        truth, visible = (np.array(Image.open(f"{kind}/{name}")) for kind in ("truth", "visible"))
        page.paint_truth({"healthy": truth == 1, "diseased": visible > 0})
    plain = stage(page)
    page.train()
    assert "3 cubes" in page["#trained"].text
    assert 0.01 < (stage(page) != plain).any(axis=2).mean() < 0.1  # Outlines hide little.
    Select(page["#map-style"]).select_by_value("areas")
    page.wait(lambda: (stage(page) != plain).any(axis=2).mean() > 0.1)
    _, area, severity, _ = page.texts("#leaves td")
    assert float(severity) == pytest.approx(100 * (visible > 0).sum() / (truth > 0).sum(), abs=8)

    page["#new-class"].send_keys("<b id=bold>", Keys.ENTER)
    page.wait(lambda: "<b id=bold>" in page.texts("#inks .name"))
    page.drag((1, 46), (60, 46))
    page.train("pls")
    assert "<b id=bold>" in page["#map-legend"].text
    page["#undo"].click()
    page.train()

    page.choose("Leaves", "Polygon")
    page.click((35, 0), (69, 0), (69, 47), (35, 47), (35, 0))
    page.wait(lambda: len(page.texts("#leaves td")) == 8)
    cli(*shlex.split(page["#command"].text)[1:])
    halves = pd.read_csv("maps/leaves.csv").query("cube == 'cubes/plant03_day10.hdr'")["area_px"]
    assert (len(halves), f"{halves.sum():,}") == (2, area)
    groups = pd.read_csv("maps/tables/groups.csv").set_index("treatment")["audpc"]
    assert groups["inoculated"] > 10 * groups["control"]

    page.choose("Leaf 1", "Fill")
    page.click((45, 24))
    page.wait(lambda: len(page.texts("#leaves td")) == 4)
    assert "Skipped 7" in cli(*shlex.split(page["#command"].text)[1:])


def test_help_in_labelling(page):
    truth = np.array(Image.open("truth/plant01_day10.png"))
    shows = np.array(Image.open("visible/plant01_day10.png")) > 0
    page.go_to(1)
    Select(page["#show"]).select_by_visible_text("MNF2")
    page.wait(lambda: " to " in page["#picture-legend"].text)
    page.choose("diseased", "Wand")
    depth = ndimage.distance_transform_edt(shows)
    page.click(np.unravel_index(depth.argmax(), depth.shape)[::-1])
    page.wait(lambda: drawn(1).any())
    assert (drawn(1) > 0).sum() > 4
    assert shows[drawn(1) > 0].all()

    page["#score-plot summary"].click()
    page.wait(
        lambda: page.browser.execute_script(
            "return scores.getContext('2d').getImageData(0, 0, 300, 300).data.some(Boolean)"
        )
    )
    before = (drawn(1) > 0).sum()
    lasso = (
        ActionChains(page.browser, 0)
        .move_to_element_with_offset(page["#scores"], -120, -120)
        .click_and_hold()
    )
    lasso.move_by_offset(240, 0).move_by_offset(0, 110).move_by_offset(-240, 0).release().perform()
    page.wait(lambda: (drawn(1) > 0).sum() != before)
    assert (truth[drawn(1) > 0] > 0).all()
    page["#undo"].click()

    page.press("[" * 5)
    page.paint_truth({"healthy": truth == 1, "diseased": shows})
    page["#class-means"].click()
    page.wait(lambda: "healthy, mean in cube 2" in page["#spectra"].text)
    page.train("pls")
    page.wait(lambda: "balanced accuracy" in page["#held-out"].text)
    Select(page["#map-style"]).select_by_value("doubt")
    page.wait(lambda: "doubt" in page["#map-legend"].text)
    page["#next-place"].click()
    page.wait(
        lambda: page.browser.execute_script(
            "return performance.getEntriesByType('resource').some(e => e.name.endsWith('/next'))"
        )
    )
    assert not page.texts("#messages .error")
