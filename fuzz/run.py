"""Fuzz one of our parsers with atheris: `python3 run.py python fuzz/run.py TARGET [SECONDS]`.

A parser may raise ValueError or OSError. Any other error, a crash, ten seconds or 4 GB is a
finding, and its input is saved in the current folder.
"""

import gc
import io
import json
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from types import FunctionType, SimpleNamespace

import atheris
import numpy as np

import phytospec as ps
from phytospec.data import spectra_files
from phytospec.data.labels import read_labels
from phytospec.io.cubes.camera_tags import CameraTags
from phytospec.io.cubes.chunked import ChunkedSource
from phytospec.io.cubes.stored import StoredCube
from phytospec.io.geography import Geography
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


def laboratory(content):
    suffix = {b"#": ".jdx", b"\n": ".0"}.get(content[:1], ".spc")
    spectra_files.read_spectra(written(f"s{suffix}", content))


def tables(content):
    path = written("t.csv", content)
    if len(content) % 4:
        description.info(path)
    else:
        spectra_files.read_spectra(path, spectra_in=("rows", "columns")[len(content) % 8 // 4])


def camera(content):
    """The XMP of a band's file."""
    tags = SimpleNamespace(valueof=lambda code, default=None: content if code == 700 else default)
    tags.get = {}.get
    stored = StoredCube("TIFF", (), ChunkedSource(None, (1, 1, 1), np.dtype("u2"), None))
    CameraTags(SimpleNamespace(tags=tags)).describe(stored)


def outlines(content):
    suffix = {b"<": ".xml", b"{": ".json", b"\0": ".shp"}.get(content[:1], ".roi")
    cube = ps.Cube(np.ones((12, 20, 2)))
    cube.geography = Geography((0, 1, 0, 12, 0, -1), 32615) if len(content) % 2 else None
    read_labels(written(f"l{suffix}", content), cube)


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


def other_outlines():
    import shapefile

    shape = {"type": "Polygon", "coordinates": [[[1, 1], [1, 8], [9, 8], [1, 1]]]}
    with shapefile.Writer(FOLDER / "l.shp") as writer:
        writer.field("label")
        writer.shape(shape)
        writer.record("rust")
    feature = {"type": "Feature", "geometry": shape, "properties": {"class": "rust"}}
    crs = {"properties": {"name": "EPSG:32615"}}
    outlines = [
        [[1, 1, 5, 5, 9, 1]],
        [],
        *({"size": [12, 20], "counts": c} for c in ([3, 4], "a2<")),
    ]
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 20, "height": 12}],
        "categories": [{"id": 1, "name": "rust"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": each, "bbox": [1, 1, 3, 3]}
            for each in outlines
        ],
    }
    cvat = (
        b'<annotations><image name="a"><mask label="a" rle="1, 2" left="1" top="1" width="2" '
        b'height="2"/><ellipse label="b" cx="4" cy="4" rx="2" ry="1" rotation="9"/><polygon '
        b'label="c" points="1,1;4,4;9,1"/></image></annotations>'
    )
    voc = b"<xmin>1</xmin><ymin>1</ymin><xmax>4</xmax><ymax>4</ymax>"
    voc = b"<annotation><object><name>a</name><bndbox>%s</bndbox></object></annotation>" % voc
    saved = feature, {"type": "FeatureCollection", "crs": crs, "features": [feature]}, coco
    return [
        *(json.dumps(each).encode() for each in saved),
        cvat,
        voc,
        (FOLDER / "l.shp").read_bytes(),
    ]


def instrument():
    """Function by function, since an editable install's imports bypass atheris."""
    for function in gc.get_objects():
        if isinstance(function, FunctionType) and str(function.__module__).startswith("phytospec."):
            is_own = "phytospec" in function.__code__.co_filename
            if is_own and "<locals>" not in function.__code__.co_qualname:
                atheris.instrument_func(function)


def seeds(target):
    from tests.io import test_label_formats, test_laboratory_files, test_table_layouts, test_tables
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
        detectors = "tint1 = 2\ntint2 = 3\nvimg1 = {1, 1}\nvimg2 = {2, 3}\n"
        gains = "data gain values = {1, 2, 3}\ndata offset values = {0, 0, 1}"
        esri = (
            "BYTEORDER I\nLAYOUT BIL\nNROWS 2\nNCOLS 4\nNBANDS 3\nNBITS 16\nPIXELTYPE SIGNEDINT\n"
            "BANDROWBYTES 8\nULXMAP 5\nULYMAP 6\nNODATA 3\nWAVELENGTHS\n400\n500\n600\n"
        )
        return [
            each.encode() for each in (header, header + library, header + detectors + gains, esri)
        ]
    if target is laboratory:
        return list(test_laboratory_files.FILES.values())
    if target is camera:
        return [
            b'<a d:BandName="NIR" d:BandFreq="860(+/-26)nm" d:BlackLevel="3200" d:SensorGain="2" '
            b'd:ExposureTime="900" d:SensorGainAdjustment="1.1"/>',
            b"<C:CentralWavelength><r:li>475</r:li></C:CentralWavelength><C:WavelengthFWHM>9"
            b"</C:WavelengthFWHM>",
        ]
    if target is spectrometers:
        rows = "400 1 1 5\n402 1 1 6\n404 1 1 6\n403 1 1 7\n405 1 1 8\n407 1 1 9\n"
        sed = "Channels: 6\nData:\nWvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n"
        sed = "Date: 1/2/2026,1/2/2026\nLatitude: 4.5\n" + sed
        sig = "time= 1, 2\nlatitude= 5000.1N, 5000.1N\nerror= 0, 1\ndata=\n"
        return [asd_bytes(np.ones(9)), (sig + rows).encode(), (sed + rows).encode()]
    if target is tables:
        others = (
            b"nm;a;b\n400;0,1;2\n410;3;4",
            b"400 1\n410 2",
            b"cube,white,day\na.hdr,C:\\w.hdr,1",
        )
        exports = (
            "\n".join(
                [head[-90:], *(row.format(nm=nm, r=1) for nm in range(400, 412)), foot]
            ).encode()
            for head, row, foot in test_table_layouts.EXPORTS.values()
        )
        long = b"leaf,nm,refl\na,400,1\na,410,2\nb,400,3\nb,410,4"
        bare = b"1,2,3,a\n4,5,6,b", b"id,S_4000,S_4100,S_4200\n1,2%,3%,4%", b"Red,NIR,Blue\n1,2,3"
        return [*test_tables.VARIANTS.values(), *others, *exports, long, *bare, b"file,x\na.asd,x"]
    if target is outlines:
        test_label_formats.envi_rois(FOLDER / "a")
        test_label_formats.labelme(FOLDER / "b")
        test_label_formats.imagej(FOLDER / "c.zip")
        with zipfile.ZipFile(FOLDER / "c.zip") as archive:
            rois = list(map(archive.read, archive.namelist()))
        return [(FOLDER / "a").read_bytes(), (FOLDER / "b").read_bytes(), *rois, *other_outlines()]
    return [np.random.default_rng(seed).bytes(40) for seed in range(50)]


def main(name, seconds="300"):
    targets = envi, spectrometers, laboratory, tables, camera, outlines, models
    target = {each.__name__: each for each in targets}[name]
    (FOLDER / "corpus").mkdir()
    corpus = seeds(target)
    for number, content in enumerate(corpus):
        written(f"corpus/{number}", content)

    def attempt(content):
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OSError):
            target(content)

    for content in corpus:  # That loads the modules which it needs.
        attempt(content)
    instrument()
    limits = f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=4096"
    atheris.Setup([name, str(FOLDER / "corpus"), *limits], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
