"""Fuzz one of our parsers with atheris: `python3 run.py python fuzz/run.py TARGET [SECONDS]`.

A parser may raise ValueError or OSError. Any other error, a crash, ten seconds or 4 GB is a
finding, and its input is saved in the current folder.
"""

import io
import json
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["phytospec"]):
    import phytospec as ps
    from phytospec.data import spectra_files
    from phytospec.data.labels import read_labels
    from phytospec.model import model
    from phytospec.report import description

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT))
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
MODELS = sorted(ROOT.glob("tests/model/format_*/*.phytospec"))
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    7,
    2**31,
    10**12,
    1e300,
    float("nan"),
    "",
    "Sum",
    [],
    [0],
    {},
]


def written(name, content):
    (FOLDER / name).write_bytes(content)
    return FOLDER / name


def envi(content):
    written("c.raw", bytes(range(256)) * 4)
    description.info(written("c.hdr", content))
    ps.open_cube(FOLDER / "c.hdr").save(FOLDER / "copy.tif")


def spectrometers(content):
    suffix = ".asd" if content[:1] in b"aA" else ".sed" if b"Wvl" in content else ".sig"
    spectra_files.read_spectra(written(f"s{suffix}", content), splice=len(content) % 2 == 0)


def tables(content):
    description.info(written("t.csv", content))


def outlines(content):
    suffix = {b"<": ".xml", b"{": ".json"}.get(content[:1], ".roi")
    read_labels(written(f"l{suffix}", content), ps.Cube(np.ones((12, 20, 2))))


def _places(node):
    for key in (
        range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ()
    ):
        if not isinstance(key, int) or key < 4:
            yield node, key
            yield from _places(node[key])


def models(content):
    """The bytes choose changes to a real model. Flipping its bits would only fail a checksum."""
    import safetensors.numpy

    choices = atheris.FuzzedDataProvider(content)
    with zipfile.ZipFile(choices.PickValueInList(MODELS)) as archive:
        saved = json.loads(archive.read("model.json"))
        arrays = safetensors.numpy.load(archive.read("arrays.safetensors"))
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        value, name = choices.PickValueInList(ODD_VALUES), choices.PickValueInList(sorted(arrays))
        array, change = np.atleast_1d(arrays[name]).copy(), choices.ConsumeIntInRange(0, 3)
        if change < 2:
            node, key = choices.PickValueInList(list(_places(saved)))
            node[key] = json.loads(json.dumps(value))
        elif change == 2 and array.size:
            array.reshape(-1).view(np.uint8)[choices.ConsumeIntInRange(0, array.nbytes - 1)] = (
                choices.ConsumeIntInRange(0, 255)
            )
            arrays[name] = array
        else:
            shapes = [array[:0], array[1:], array.ravel(), array.T, array[None], array.astype("f4")]
            arrays[name] = np.ascontiguousarray(choices.PickValueInList(shapes))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("model.json", json.dumps(saved))
        archive.writestr("arrays.safetensors", safetensors.numpy.save(arrays))
    loaded = model.load_model(written("m.phytospec", packed.getvalue()))
    if loaded.kind.is_one_spectrum and (loaded.network is None or loaded.network.outline):
        loaded.map(np.full((2, 35, loaded.plan.inputs), 0.3, np.float32), None).leaves.to_csv()


def seeds(target):
    from tests.io import test_label_formats, test_tables
    from tests.reference import asd_bytes

    if target is envi:
        header = (
            "ENVI\nsamples = 4\nlines = 2\nbands = 3\ndata type = 12\ninterleave = bil\n"
            "byte order = 0\nheader offset = 0\nwavelength = {0,45, 0,55, 0,65}\nbbl = {1, 0, 1}\n"
            "fwhm = {1,1,1}\nwavelength units = um\ndata ignore value = 2\ntint = 3\n"
            "reflectance scale factor = 100\nband names = {400 nm, 500 nm, 600 nm}\n"
            "map info = {UTM, 1, 1, 5, 6, 2, 2, 11, North, WGS-84, rotation=3}\n"
        )
        library = (
            "file type = ENVI Spectral Library\nspectra names = {a, b}\nsamples = 3\nbands = 1"
        )
        return [header.encode(), (header + library).encode()]
    if target is spectrometers:
        rows = "400 1 1 5\n402 1 1 6\n404 1 1 6\n403 1 1 7\n405 1 1 8\n407 1 1 9\n"
        sed = "Channels: 6\nData:\nWvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n"
        return [asd_bytes(np.ones(9)), f"data=\n{rows}".encode(), (sed + rows).encode()]
    if target is tables:
        others = (
            b"nm;a;b\n400;0,1;2\n410;3;4",
            b"400 1\n410 2",
            b"cube,white,day\na.hdr,C:\\w.hdr,1",
        )
        return [*test_tables.VARIANTS.values(), *others, b"file,label\na.asd,x"]
    if target is outlines:
        test_label_formats.envi_rois(FOLDER / "a")
        test_label_formats.labelme(FOLDER / "b")
        test_label_formats.imagej(FOLDER / "c.zip")
        with zipfile.ZipFile(FOLDER / "c.zip") as archive:
            rois = list(map(archive.read, archive.namelist()))
        return [(FOLDER / "a").read_bytes(), (FOLDER / "b").read_bytes(), *rois]
    return [np.random.default_rng(seed).bytes(40) for seed in range(50)]


def main(name, seconds="300"):
    target = {each.__name__: each for each in (envi, spectrometers, tables, outlines, models)}[name]
    (FOLDER / "corpus").mkdir()
    for number, content in enumerate(seeds(target)):
        written(f"corpus/{number}", content)

    def attempt(content):
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OSError):
            target(content)

    limits = f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=4096"
    atheris.Setup([name, str(FOLDER / "corpus"), *limits], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
