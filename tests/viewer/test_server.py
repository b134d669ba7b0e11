import json
import shutil
import signal
import subprocess
from contextlib import nullcontext
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import phytospec as ps
from tests.batch.runs import PHYTOSPEC, contents
from tests.viewer.page import serving


def ask(server, path, body=None, token=None, **headers):
    connection = HTTPConnection(*server.server_address)
    content = None if body is None else json.dumps(body)
    address = f"/{server.token if token is None else token}/{path}"
    connection.request("GET" if body is None else "POST", address, content, headers)
    response = connection.getresponse()
    return response.status, response.read()


def edits(*runs, row=0, layer="labels", tab="a"):
    numbered = enumerate(runs, 1)
    return {
        "tab": tab,
        "edits": [{"number": n, "row": row, "layer": layer, "runs": r} for n, r in numbered],
    }


@pytest.fixture
def server(work):
    with serving(Path("study.csv")) as running:
        yield running


def test_it_answers_only_its_own_page(server, work):
    before, port = contents(work), server.server_port
    assert server.server_address[0] == "127.0.0.1"
    assert (
        ask(server, "study", Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200
    )
    for wrong in (
        {"token": ""},
        {"token": server.token[:-1]},
        {"Host": f"other.example:{port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        for path, body in (
            ("", None),
            ("main.js", None),
            ("study", None),
            ("edits", edits([0, 5, 1])),
        ):
            assert ask(server, path, body, **wrong)[0] == 403
    for path in (
        "../study.csv",
        "study.csv",
        "%2e%2e/server.py",
        "cubes/0/../../x",
        "cubes/8",
        "cubes/-1",
    ):
        assert ask(server, path)[0] in (400, 404)
    assert ask(server, "edits", {}, **{"Content-Length": str(1 << 40)})[0] == 400
    assert contents(work) == before


@pytest.mark.parametrize(
    "body",
    [
        edits([-1, 1, 1]),
        edits([48 * 70 - 1, 2, 1]),
        edits([0, 2**62, 1]),
        edits([0, 1, 9]),
        edits([0, 1]),
        edits([0, 1, 1], layer="../x"),
        edits([0, 1, 1], row=99),
        [],
    ],
)
def test_a_bad_edit_changes_nothing(server, work, body):
    assert ask(server, "edits", body)[0] == 400
    assert not (work / "study.labels").exists()


def test_edits_start_from_the_studys_labels_and_leave_them_alone(server, work):
    before = contents(work / "truth")
    assert ask(server, "edits", edits([0, 3, 2], [1, 1, 0]))[0] == 200
    ask(server, "edits", edits([0, 3, 2]))  # One that arrives late is not made twice.
    expected = np.array(Image.open("truth/plant01_day06.png"))
    expected[0, [0, 2]] = 2
    first = ps.extract("study.csv").meta.query("cube == 'cubes/plant01_day06.hdr'")
    assert_array_equal(first[["line_px", "sample_px"]], np.argwhere(expected))
    assert_array_equal(first["label"] == "diseased", expected[expected > 0] == 2)
    assert len(ps.extract("study.csv", drawn=False)) == len(ps.extract("study.csv")) - 2
    assert contents(work / "truth") == before
    assert "drawn labels:   for 1" in ps.info("study.csv")
    assert "study.labels" not in ps.info("study.csv")
    ask(server, "edits", edits([0, 3, 0], tab="b"))
    assert not list(work.glob("study.labels/*.png"))


def test_drawn_and_unnamed_labels_train_together(work):
    (work / "truth/classes.csv").unlink()
    with serving(Path("study.csv")) as server:
        ask(server, "edits", edits([0, 3, 2]))
    assert list(map(str, ps.train("study.csv", recipe="pls").classes)) == ["1", "2"]


def test_drawing_leaves_other_targets_all_their_cubes(work):
    pd.read_csv("study.csv").drop(columns="labels").to_csv("study.csv", index=False)
    with serving(Path("study.csv")) as server:
        ask(server, "edits", edits([0, 3, 2]))
    assert (
        len(ps.train("study.csv", "true_severity_percent", recipe="pls").predict("study.csv")) == 8
    )


def test_classes(server, work):
    for name in ("Healthy ", "", "NA", "x" * 200):
        assert ask(server, "classes", {"name": name})[0] == 400
    ask(server, "classes", {"name": '=1+1, "é"', "role": "ignored"})
    ask(server, "edits", edits([0, 70, 3]))
    with serving(Path("study.csv")) as again:
        assert ask(again, "train", {"recipe": "pls"})[0] == 200
        ask(again, "classes", {"name": "vein"})
    ask(server, "edits", edits([70, 1, 1], tab="b"))
    assert pd.read_csv("study.labels/classes.csv").iloc[3].tolist() == [4, "vein", "ignored"]
    model = ps.load_model("study.labels/model.phytospec")
    assert model.severity.describe(model.classes).endswith('Left out: =1+1, "é".')
    assert "'=1+1" in (work / "study.labels/classes.csv").read_text("utf-8")


@pytest.mark.parametrize("source", ["days", "days/a", "days/a/leaf.hdr"])
def test_cubes_without_a_sheet_keep_their_labels(work, source):
    for day in "ab":
        ps.read_study("study.csv").open(0).save(f"days/{day}/leaf.hdr")
    with serving(Path(source)) as server:
        ask(server, "edits", edits([0, 4, 1]))
        ask(server, "edits", edits([0, 1, 9], layer="leaves", tab="b"))
    with (
        pytest.warns(UserWarning, match="1 cubes have no labels")
        if source == "days"
        else nullcontext()
    ):
        assert ps.extract(source).meta["label"].tolist() == ["healthy"] * 4
    leaves = ps.map_study("m.phytospec", source, "o").tables["leaves"]
    assert leaves["leaf"].tolist() == [1, 9, *[1] * (source == "days")]


def test_saved_drawings_keep_opening(work):
    shutil.copytree(Path(__file__).parent / "format_1", "study.labels")
    found = ps.extract(ps.read_study("study.csv")[0]).meta["label"].value_counts()
    assert found.to_dict() == {"healthy": 20, "rust": 10, "shadow": 5}
    with serving(Path("study.csv")) as server:
        classes = json.loads(ask(server, "classes")[1])["classes"]
    assert [each["role"] for each in classes] == ["healthy", "diseased", "ignored"]
    leaves = ps.map_study("m.phytospec", ps.read_study("study.csv")[0], "o").tables["leaves"]
    assert leaves[["leaf", "area_px"]].to_numpy().tolist() == [[1, 100], [300, 50]]


def test_the_command_prints_its_address_and_stops_quietly(work):
    command = *PHYTOSPEC, "view", "study.csv", "--no-browser"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        address = urlsplit(process.stdout.readline().split()[1])
        connection = HTTPConnection(address.hostname, address.port)
        connection.request("GET", address.path)
        assert b"<canvas" in connection.getresponse().read()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == ("", 0)
