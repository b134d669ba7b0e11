import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import LocalCluster

import phytospec as ps
from phytospec.batch import run
from tests.batch.runs import contents, finished, repeat_study, wait_until

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler, and two worker processes that start in another folder and are not restarted."""
    elsewhere = tmp_path_factory.mktemp("workers")
    with LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as scheduler:
        address = scheduler.scheduler_address
        command = sys.executable, "-m", "dask", "worker", address, "--nthreads", "2", "--no-nanny"
        workers = [
            subprocess.Popen([*command, *LOOPBACK], cwd=elsewhere, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            scheduler.wait_for_workers(2, 120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_killing_a_worker_loses_nothing(work, cluster):
    address, workers = cluster
    cubes = repeat_study(20)
    os.truncate("cubes/plant02_day06.raw", 10)
    with pytest.warns(UserWarning, match="truncated"):
        calm = ps.map_study("m.phytospec", "study.csv", "calm")

    def kill_one():
        wait_until(lambda: finished(work / "killed") >= 30)
        workers[0].kill()
        return finished(work / "killed")

    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_one)
        with pytest.warns(UserWarning, match="truncated"):
            found = ps.map_study("m.phytospec", "study.csv", "killed", scheduler=address)
    assert killing.result() < calm.mapped == found.mapped == cubes - 20
    assert found.failed == calm.failed
    assert contents(work / "killed") == contents(work / "calm")


def test_workers_get_paths_and_no_arrays(work, model, monkeypatch):
    sizes = []

    def run_here(jobs, scheduler):
        for job in jobs:
            sizes.append(len(packed := pickle.dumps(job)))
            assert b"numpy" not in packed
            yield run.run_job(pickle.loads(packed))

    monkeypatch.setattr(run, "run_on_cluster", run_here)
    assert ps.map_study(model, "study.csv", "maps", scheduler="any").mapped == len(sizes) == 8
    assert max(sizes) < 2000
    with pytest.raises(ValueError, match="takes its cubes from a file"):
        ps.map_study(model, ps.read_study("study.csv").open(0), "maps")


def test_a_missing_scheduler_file_is_not_waited_for(cli, work):
    flags = "--scheduler", "absent.json", "--out", "maps"
    assert "Start the scheduler" in cli("map", "m.phytospec", "study.csv", *flags, fails=True)
