import json

import pytest
from PIL import Image

import phytospec as ps
from phytospec.benchmarking import run, timing
from phytospec.benchmarking.workload import Sizes


@pytest.fixture(autouse=True)
def small(monkeypatch):
    sizes = Sizes((48, 70, 40), (48, 70, 40), 1, training_rows=40, table_rows=40, kernel_rows=40)
    monkeypatch.setattr(run, "SIZES", sizes)
    monkeypatch.setattr(timing, "_MOST_REPEATS", 1)


def test_the_table_the_json_and_the_chart(cli, tmp_path):
    printed = cli("benchmark", "--only", "kernels,tables", "--out", tmp_path)
    results = json.loads((tmp_path / run.RESULTS).read_text())
    assert results["machine"]["threads"] == ps.get_threads()
    assert results["machine"]["phytospec"] == ps.__version__
    assert {job["group"] for job in results["jobs"]} == {"tables", "kernels"}
    for job in results["jobs"]:
        line = next(line for line in printed.splitlines() if line.startswith(job["job"]))
        assert "40 x 40" in line
        assert timing.duration(job["seconds"]) in line
    assert Image.open(tmp_path / run.CHART).width > 1000


def test_it_refuses_before_it_times_anything(cli, tmp_path):
    refusal = cli("benchmark", "--only", "map", "--out", tmp_path, fails=True)
    assert "no group 'map'. The groups are: training, maps" in refusal
    (tmp_path / run.RESULTS).write_text("mine")
    assert "would overwrite" in cli("benchmark", "--out", tmp_path, fails=True)
    assert (tmp_path / run.RESULTS).read_text() == "mine"


def test_the_first_call_is_not_among_the_repeats(monkeypatch):
    clock = iter([0, 3, 3, 3.1, 4, 4.3, 5, 5.2])
    monkeypatch.setattr(timing, "perf_counter", clock.__next__)
    monkeypatch.setattr(timing, "_MOST_REPEATS", 10)
    found = timing.time_job("group", timing.Job("job", "", int))
    assert (found.seconds, found.first_seconds, found.repeats) == (pytest.approx(0.2), 3, 3)


def test_durations():
    seconds = 12.34, 0.9996, 0.01724, 5.5e-7
    assert list(map(timing.duration, seconds)) == ["12.3 s", "1 s", "17.2 ms", "0.55 µs"]
