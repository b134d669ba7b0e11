import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import phytospec as ps

HEAVY = ("jax", "numba", "pandas", "sklearn", "scipy", "matplotlib")


def loaded_by(code):
    report = f"import sys; print(*(name for name in {HEAVY} if name in sys.modules))"
    return subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"], text=True).split()


def test_the_package_and_its_kernels_need_only_numpy():
    assert loaded_by("import phytospec as ps; ps.kernels.snv([1, 2, 4]); ps.open_cube") == []


def test_a_linear_map_loads_no_heavy_library(tmp_path, model):
    model.save(tmp_path / "m")
    code = f"import numpy, phytospec as ps; m = ps.load_model({str(tmp_path / 'm')!r})"
    assert loaded_by(code + "; m.map(numpy.random.rand(3, 3, 40), None, backend='native')") == []


def test_the_runner_releases_the_gil():
    x, done, ticks = np.ones((60_000, 300)), threading.Event(), []

    def tick():
        while not done.wait(0.0005):
            ticks.append(time.perf_counter())

    ps.kernels.savgol(x[:1], 201, 2)
    thread = threading.Thread(target=tick)
    thread.start()
    start = time.perf_counter()
    ps.kernels.savgol(x, 201, 2)
    end = time.perf_counter()
    done.set()
    thread.join()
    margin = (end - start) / 4
    assert any(start + margin < moment < end - margin for moment in ticks)


def test_the_thread_count(monkeypatch):
    monkeypatch.setenv("PHYTOSPEC_THREADS", "3")
    ps.set_threads(None)
    assert ps.get_threads() == 3
    with pytest.raises(ValueError, match="at least 1"):
        ps.set_threads(0)
    ps.set_threads(None)
