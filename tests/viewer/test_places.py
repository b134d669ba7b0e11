import pandas as pd

import phytospec as ps
from phytospec.simulate import write_plates
from tests.viewer.page import Page, chromium, serving


def test_an_unclear_grid_is_named_by_one_click(tmp_path):
    sheet = write_plates(tmp_path, 1, [7], (150, 210, 30))
    model = ps.train(sheet, recipe="pls", max_pixels=2000)
    expected = ps.map_study(model, sheet, tmp_path / "first").tables["leaves"].set_index("position")
    expected = expected.query("position >= 'B' and position < 'D'")
    layout = pd.read_csv(tmp_path / "layout.csv").query("well >= 'B' and well < 'D'")
    layout.to_csv(tmp_path / "layout.csv", index=False)
    with chromium() as browser, serving(sheet) as server:
        page = Page(browser, server.url)
        assert "have no position" in page["#messages"].text
        name, leaf = next(expected.query("area_px > 0")[3:].iterrows())
        page.choose("Leaves", name, "Grid")
        page.click((leaf["sample_px"], leaf["line_px"]))
        page.saved()
    layout[::-1].to_csv(tmp_path / "layout.csv", index=False)  # Names hold, and not their rows.
    found = ps.map_study(model, sheet, tmp_path / "maps").tables["leaves"].set_index("position")
    assert found["area_px"].to_dict() == expected["area_px"].to_dict()
