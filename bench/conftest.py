"""Times phytospec beside its peers, and ends with the ratios. Nothing here fails on time."""

import json
import os
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from bench.measure import first_call
from bench.publish import interface, publish, summarise
from bench.scenes import Scene
from phytospec import _core
from phytospec.benchmarking.machine import describe_machine
from phytospec.benchmarking.timing import duration

_PEERS = "torch", "openvino", "nirs4all-methods", "ikpls", "modewise", "pyts"
# Seconds. A slow first call of ours may be compiling, so it gets one more, unless it is very slow.
_SLOW, _VERY_SLOW = 2, 20
_RESULTS = Path(".benchmarks/results.json").resolve()
_jobs = defaultdict(dict)


@cache
def _machine():
    return describe_machine(_PEERS)


def _save():
    results = {"machine": _machine(), "jobs": _jobs}
    _RESULTS.parent.mkdir(exist_ok=True)
    _RESULTS.write_text(json.dumps(results, indent=1))
    return results


def pytest_addoption(parser):
    parser.addoption("--isa", choices=_core.instruction_sets(), help="the instruction set to use")
    parser.addoption("--publish", action="store_true", help="rewrite the docs' table and chart")


def pytest_configure(config):
    if config.getoption("--isa"):
        _core.use_instruction_set(config.getoption("--isa"))


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """So that a first call includes its compilation."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    made = {}

    def scene(*description):
        if description not in made:
            made[description] = Scene(tmp_path_factory.mktemp("scene"), *description)
        return made[description]

    yield scene
    for each in made.values():
        each.remove()


@pytest.fixture
def race(request):
    """Times a job's contenders side by side. Name a job "FEATURE: SIZE", the usual size first."""
    session = request.config._benchmarksession

    def median(job, name, function):
        benchmark = BenchmarkFixture(
            request.node,
            add_stats=session.benchmarks.append,
            logger=session.logger,
            warner=request.node.warn,
            disabled=False,
            **session.options,
        )
        benchmark.name, benchmark.group = f"{job}: {name}", job
        benchmark(function)
        return benchmark.stats.stats.median

    def run(job, contenders):
        for name, function in contenders.items():
            # BLAS threads spin for a while after a peer's last call, and would take a core.
            time.sleep(0.15)
            # The first calls also pay for memory that the process has never touched.
            warm = time.perf_counter() + 0.4
            first, peak = first_call(function)
            while time.perf_counter() < warm:
                function()
            if first < _SLOW:
                seconds = median(job, name, function)
            elif first < _VERY_SLOW and interface(name) != "peer":
                seconds = first_call(function)[0]
            else:
                seconds = first
            if interface(name) == "peer":  # BLAS sometimes slows down when it is called in a loop.
                seconds = min(seconds, first)
            found = {"seconds": seconds, "first_seconds": first, "peak_mb": max(0, peak)}
            _jobs[job][name] = {key: float(f"{value:.3g}") for key, value in found.items()}
            _save()  # So that an interrupted run keeps what it has.

    return run


def pytest_terminal_summary(terminalreporter, config):
    write = terminalreporter.write_line
    terminalreporter.section("median, first call, peak memory, and ratio to the fastest peer")
    if "OPENBLAS_CORETYPE" in os.environ:
        write("OPENBLAS_CORETYPE is set, which may slow the peers. Unset it for a fair race.")
    for job, contenders in _jobs.items():
        _, main, _, ratio = summarise(contenders)
        write(job)
        for name, each in contenders.items():
            times = "".join(f"{duration(each[key]):>11}" for key in ("seconds", "first_seconds"))
            verdict = f"{ratio:8.2f}x" if ratio and each is main else ""
            write(f"    {name:<46}{times}{each['peak_mb']:7.0f} MB{verdict}")
    results = _save()
    write(f"Wrote {_RESULTS}.")
    if config.getoption("--publish"):
        publish(results)
