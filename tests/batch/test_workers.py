import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import phytospec as ps
from phytospec.batch import memory, workers
from phytospec.threads import map_on_threads, using_threads
from tests.batch.runs import PHYTOSPEC, contents, finished, repeat_study, wait_until

needs_cores = pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="One core gets no workers.")


@needs_cores
def test_workers_write_what_one_thread_does(work):
    """The script has no guard for `__main__`."""
    Path("script.py").write_text(
        "import phytospec as ps, phytospec.batch.run as run, phytospec.batch.workers as workers\n"
        "workers._FEWEST_CUBES = workers._CUBES_PER_WORKER = 1\n"
        "workers.map_on_threads = lambda work, items, _: (print(item) for item in items)\n"
        "ps.set_threads(2)\n"
        "print(ps.map_study('m.phytospec', 'study.csv', 'apart').mapped)\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "8\n"
    with using_threads(1):
        ps.map_study("m.phytospec", "study.csv", "alone")
    assert contents(work / "apart") == contents(work / "alone")


@needs_cores
def test_threads_take_over_from_workers_that_decline_or_die():
    def here(item):
        return item, os.getpid()

    def declining(item):
        if item == 5:
            raise workers.DeclinedError
        return here(item)

    def dying(item):
        return os._exit(1) if item == 5 else here(item)

    with using_threads(2), workers.workers_for(1000) as pool:
        for in_worker in (declining, dying, here):
            found = dict(pool.map(here, range(100), "", in_worker))
            assert list(found) == list(range(100))
            assert found[5] == found[99] == os.getpid()
            assert in_worker is not declining or found[4] != os.getpid()


@needs_cores
@pytest.mark.skipif(os.name == "nt", reason="It needs signals.")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_no_worker_outlives_its_batch(work, how):
    cubes = repeat_study(80)
    command = *PHYTOSPEC, "map", "m.phytospec", "study.csv", "--out", "maps"
    environment = os.environ | {"PHYTOSPEC_THREADS": "2"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        wait_until(lambda: finished(work / "maps"))
        assert len(psutil.Process(process.pid).children()) >= 2
        process.send_signal(signal.Signals[how])
        said = process.communicate(timeout=60)[1]  # Every worker holds this pipe open.
    assert finished(work / "maps") < cubes
    assert how == "SIGKILL" or (process.returncode, said) == (130, b"")


def test_many_threads_keep_to_the_memory():
    cube, lock, counts = (
        ps.Cube(np.broadcast_to(np.uint8(0), (2000, 2000, 1))),
        threading.Lock(),
        [0],
    )

    def work(_):
        with memory.room_for(cube):
            for change in (1, -1):
                with lock:
                    counts.append(counts[-1] + change)
                time.sleep(0.05 if change > 0 else 0)

    with using_threads(40):
        list(map_on_threads(work, range(40), ""))
    assert 1 < max(counts) <= 16
    assert memory.fits_in_worker(cube, 16)
    assert not memory.fits_in_worker(cube, 17)


def test_a_cold_map_of_one_cube_loads_no_heavy_library(work):
    references = "--white", "references/white.hdr", "--dark", "references/dark.hdr"
    words = "map", "m.phytospec", "cubes/plant01_day10.hdr", *references, "--out", "maps"
    command = sys.executable, "-X", "importtime", "-m", "phytospec", *words
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    heavy = "scipy skimage sklearn matplotlib statsmodels jax numba cv2 rasterio pydantic joblib"
    assert "xlsxwriter" in imports
    assert not set(heavy.split()).intersection(imports)
