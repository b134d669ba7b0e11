"""The viewer in Chromium, driven as a user would drive it."""

import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.ui import Select, WebDriverWait

from phytospec.options.cubes import ViewOptions
from phytospec.viewer.server import Server
from phytospec.viewer.workspace import Workspace


@contextmanager
def serving(source, model=None, **options):
    with Server(Workspace(source, model, ViewOptions(**options))) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def chromium():
    """With both programs named, Selenium downloads nothing."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        reason = "Debian's chromium and chromium-driver are absent"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "headless",
        "no-sandbox",
        "disable-gpu",
        "disable-dev-shm-usage",
        "no-proxy-server",
    ):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1400,900")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    """Points are (sample, line) in the cube."""

    def __init__(self, browser, url):
        self.browser = browser
        browser.get(url)
        self.wait_for_cube(0)

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def wait(self, condition, seconds=60):
        return WebDriverWait(self.browser, seconds, 0.01).until(lambda _: condition())

    def wait_for_cube(self, row):
        self.wait(lambda: self.texts(f"body[data-cube='{row}']"))

    def go_to(self, row):
        Select(self["#cubes"]).select_by_index(row)
        self.wait_for_cube(row)

    def choose(self, *names):
        for name in names:
            self.browser.find_element("xpath", f"//label/span[.='{name}']").click()

    def press(self, *keys):
        self["body"].send_keys(*keys)

    def _pointer(self, points):
        places = self.browser.execute_script(
            """const { stage } = await import("./main.js");
            const { left, top } = stage.canvas.getBoundingClientRect();
            return arguments[0].map(([x, y]) => stage.onScreen({ x: x + 0.5, y: y + 0.5 }))
              .map(([x, y]) => [Math.round(x + left), Math.round(y + top)]);""",
            [list(map(float, point)) for point in points],
        )
        return ActionBuilder(self.browser, duration=0), places

    def click(self, *points):
        actions, places = self._pointer(points)
        for place in places:
            actions.pointer_action.move_to_location(*place).click()
        actions.perform()

    def drag(self, *points):
        actions, (first, *others) = self._pointer(points)
        actions.pointer_action.move_to_location(*first).pointer_down()
        for place in others:
            actions.pointer_action.move_to_location(*place)
        actions.pointer_action.pointer_up()
        actions.perform()

    def saved(self):
        self.wait(lambda: self["#saved"].text == "Saved")

    def train(self, recipe="quick"):
        Select(self["#recipe"]).select_by_value(recipe)
        self["#train"].click()
        self.wait(self["#train"].is_enabled)

    def paint_truth(self, classes):
        """A few strokes along lines, within each of the masks that `classes` names."""
        from scipy import ndimage

        for name, mask in classes.items():
            self.choose(name, "Brush")
            inner = ndimage.binary_erosion(
                mask, iterations=1 + int(self["#size"].get_property("value")) // 2
            )
            runs = ndimage.find_objects(ndimage.label(inner, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0])
            for lines, samples in runs[len(runs) // 12 :: 1 + len(runs) // 6]:
                self.drag((samples.start, lines.start), (samples.stop - 1, lines.start))
        self.saved()
