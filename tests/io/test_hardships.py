"""Vast files, false claims, full disks and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
import time

import h5py
import numpy as np
import pytest
import tifffile

import phytospec as ps
from phytospec import kernels
from phytospec.engine.learners import GaussianKernel
from phytospec.engine.plan import Plan
from phytospec.threads import map_on_threads
from tests.reference import write_envi


def envi_claiming(path, lines, samples, bands, interleave="bil"):
    path.write_text(
        f"ENVI\nlines = {lines}\nsamples = {samples}\nbands = {bands}\ndata type = 12\n"
        f"interleave = {interleave}\n"
    )
    return path


def python(code, *arguments):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


@pytest.mark.parametrize("interleave", ["bil", "bsq", "bip"])
def test_the_last_pixel_of_a_cube_over_4_gib(tmp_path, interleave):
    shape = 9000, 1000, 500
    header = envi_claiming(tmp_path / "c.hdr", *shape, interleave)
    band_step = {"bil": 1000, "bsq": 9000 * 1000, "bip": 1}[interleave]
    with (tmp_path / "c.raw").open("wb") as file:
        for back in range(500):
            file.seek(2 * (np.prod(shape) - 1 - back * band_step))
            file.write((500 - back).to_bytes(2, "little"))
    assert ps.open_cube(header).read(slice(-1, None))[0, -1].tolist() == list(range(1, 501))


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_claims_of_terabytes_are_refused_at_once_within_1_gb(tmp_path):
    shape = 200_000, 100_000, 200
    envi_claiming(tmp_path / "short.hdr", *shape).with_suffix(".raw").write_bytes(bytes(100))
    envi_claiming(tmp_path / "alone.hdr", *shape)
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file.create_dataset("vast", shape, "u2", chunks=(8, 8, 8))
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("large", (9000, 9000, 200), "u2", chunks=(8, 8, 8))
    with (tmp_path / "c.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<u2", "fortran_order": True, "shape": shape}
        )
    tifffile.imwrite(
        tmp_path / "c.tif",
        np.ones((4, 4, 5), "u2"),
        photometric="minisblack",
        planarconfig="contig",
        compression="zlib",
        metadata=None,
    )
    with tifffile.TiffFile(tmp_path / "c.tif", mode="r+") as tiff:
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages[0].tags[name].overwrite(1_000_000)
    code = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
import phytospec as ps
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        ps.open_cube(path)
    except ValueError:
        print(time.process_time() - start)
"""
    done = python(code, *(path for path in tmp_path.iterdir() if path.suffix != ".raw"))
    seconds = list(map(float, done.stdout.split()))
    print(f"The slowest took {max(seconds):.2f} s.")
    assert (len(seconds), max(seconds) < 1) == (6, True), done.stderr


def test_a_cube_that_is_truncated_while_it_is_mapped(tmp_path, model, trial):
    values = np.tile(ps.read_study(trial).open(1).read(), (20, 4, 1))
    cube, errors = ps.open_cube(write_envi(tmp_path / "c.hdr", values)), []

    def keep_mapping():
        with pytest.raises(OSError, match="shorter") as error:
            [model.map(cube, None).labels[0, 0] for _ in range(10_000)]
        errors.append(error)

    thread = threading.Thread(target=keep_mapping)
    thread.start()
    time.sleep(0.05)
    os.truncate(tmp_path / "c.raw", values.nbytes // 2)
    thread.join()
    assert errors


@pytest.mark.parametrize(
    "words",
    [
        "extract {study} --out {out}/s.csv",
        "convert {cube} --out {out}/c.hdr",
        "convert {cube} --out {out}/c.tif",
        "train {study} --recipe pls --out {out}/m",
        "map {model} {study} --out {out}",
    ],
)
def test_a_full_disk_leaves_nothing_half_written(tmp_path, trial, model, words):
    """A limit on file size fails a write just as a full disk does."""
    out = tmp_path / "out"
    out.mkdir()
    model.save(tmp_path / "m")
    model.save(out / "m")
    ps.extract(trial, max_pixels=10).save(out / "s.csv")
    for name in ("c.hdr", "c.tif"):
        ps.Cube(np.ones((1, 1, 2))).save(out / name)
    old = {path: path.read_bytes() for path in out.iterdir()}
    places = {
        "study": trial,
        "cube": trial.parent / "cubes/plant01_day06.hdr",
        "model": tmp_path / "m",
        "out": out,
    }
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    code += "from phytospec.cli import main; main()"
    done = python(code, *(word.format(**places) for word in words.split()))
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"Error: {out}" in done.stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == old


def slow_plan(rng):
    stage = GaussianKernel(64, np.ones((40_000, 1)), rng.random((40_000, 64)), 1.0, np.zeros(1))
    plan, rows = Plan(64, [stage]), np.broadcast_to(np.ones(64, np.float32), (3_000_000, 64))
    plan.transform(rows[:1])
    return lambda: plan.transform(rows)


JOBS = {
    "a map": slow_plan,
    "maps on threads": lambda rng: (
        lambda job: lambda: list(map_on_threads(lambda _: job(), [1, 2], ""))
    )(slow_plan(rng)),
    "EMD": lambda rng: (lambda x: lambda: kernels.emd(x))(rng.random((400, 20_000))),
    "SPA": lambda rng: (lambda x: lambda: kernels.spa(x, x[:, 0], 300))(rng.random((400, 2500))),
}


@pytest.mark.parametrize("name", JOBS)
def test_ctrl_c_stops_long_work_within_a_second(rng, name):
    job, delay = JOBS[name](rng), 0.4
    timer = threading.Timer(
        delay, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)
    )
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            job()
    finally:
        timer.cancel()
    print(f"It stopped after {time.monotonic() - start - delay:.3f} s.")
    assert time.monotonic() - start < delay + 1


def test_ctrl_c_leaves_nothing_half_written(tmp_path):
    header = envi_claiming(tmp_path / "c.hdr", 4000, 1000, 200)
    header.with_suffix(".raw").touch()
    os.truncate(header.with_suffix(".raw"), 2 * 4000 * 1000 * 200)
    out = tmp_path / "out"
    command = [sys.executable, "-m", "phytospec", "convert", header, "--out", out / "c.tif"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(out.glob(".*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode != 0, list(out.iterdir())) == (True, [])
