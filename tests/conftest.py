import logging
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import phytospec as ps
from phytospec import _core
from phytospec.cli import main
from phytospec.engine import backends

# scikit-learn skips one of its estimator checks without this.
os.environ.setdefault("SCIPY_ARRAY_API", "1")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """Tests leave the user's cache alone, and use a GPU for maps only where they ask for JAX."""
    logging.getLogger("phytospec").disabled = False  # Importing the emd package disables it.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(backends, "has_gpu", lambda: False)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    if not (SHARED / "data").is_dir():
        reason = "the real data in ../shared are absent"
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    return SHARED


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    """Runs a test on each instruction set that this processor has."""
    before = _core.instruction_set()
    _core.use_instruction_set(request.param)
    yield request.param
    _core.use_instruction_set(before)


@pytest.fixture
def on_threads():
    """Returns what a function gives on 1, 2 and 7 threads."""

    def run(function):
        results = []
        for count in (1, 2, 7):
            ps.set_threads(count)
            results.append(function())
        return results

    yield run
    ps.set_threads(None)


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its output. With `fails`, returns its error message."""

    def run(*words, fails=False):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        captured = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, captured.err)
        return f"{captured.err}{stop.value.code}" if fails else captured.out + captured.err

    return run


@pytest.fixture(scope="session")
def trial(tmp_path_factory):
    """A small simulated study. Tests must not change its files."""
    from phytospec.simulate import write_trial

    return write_trial(tmp_path_factory.mktemp("trial"), 4, (6, 10), (48, 70, 40))


@pytest.fixture(scope="session")
def model(trial):
    return ps.train(trial, "label", "plant", "pls")


@pytest.fixture
def work(tmp_path, trial, model, monkeypatch):
    """A copy of the trial as the working folder, with a model in it."""
    shutil.copytree(trial.parent, tmp_path, dirs_exist_ok=True)
    model.save(tmp_path / "m.phytospec")
    monkeypatch.chdir(tmp_path)
    return tmp_path
