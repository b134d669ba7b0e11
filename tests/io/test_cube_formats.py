import h5py
import numpy as np
import pandas as pd
import pytest
import rasterio
import spectral
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat

import phytospec as ps
from phytospec.engine.pixels import Pixels
from phytospec.io.cubes import chunked
from tests.reference import write_envi

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

VALUES = np.random.default_rng(0).integers(1, 4000, (6, 7, 9), np.uint16)
PLANES = VALUES.transpose(2, 0, 1)
NM = np.arange(9) * 50.5 + 450
GREY = {"photometric": "minisblack"}


def by_gdal(path, driver="GTiff", **options):
    with rasterio.open(path, "w", driver, 7, 6, 9, dtype="uint16", **options) as file:
        file.write(PLANES)
        for band, nm in enumerate(NM, 1):
            file.set_band_description(band, f"Band {band} ({nm} nm)")


def pages(path):
    with tifffile.TiffWriter(path) as tiff:
        for plane, nm in zip(PLANES, NM, strict=True):
            tiff.write(plane, description=f"{nm} nm", metadata=None)


def hdf5(path, matlab=False, **arrays):
    with h5py.File(path, "w", userblock_size=512 * matlab) as file:
        for name, array in arrays.items():
            file.create_dataset(
                name.replace("__", "/"),
                data=array.T if matlab else array,
                compression="gzip" if matlab else None,
            )
    if matlab:
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")


def numpy(path, values):
    np.save(path, values)
    path.with_suffix(".wavelengths.txt").write_text(
        "nm\n" + "\n".join(map(str, NM)).replace(".", ",")
    )


def band_images(folder, suffix):
    folder.mkdir()
    for band, (plane, nm) in enumerate(zip(PLANES, NM, strict=True)):
        Image.fromarray(plane).save(folder / f"leaf2_{band + 5}_{nm:g}nm{suffix}")
    Image.new("RGB", (3, 3), "red").save(folder / "preview.png")


WRITERS = {
    "lzw.tif": lambda path: by_gdal(path, compress="lzw", predictor=2),
    "tiled.TIFF": lambda path: by_gdal(path, tiled=True, interleave="band", compress="deflate"),
    "plain.tif": by_gdal,
    "planar.tif": lambda path: by_gdal(path, interleave="band", endianness="big"),
    "pages.tif": pages,
    "imagej.tif": lambda path: tifffile.imwrite(
        path, PLANES, imagej=True, metadata={"Labels": list(map(str, NM))}
    ),
    "as-it-is.tif": lambda path: tifffile.imwrite(
        path, VALUES, metadata={"wavelengths": NM.tolist()}, **GREY
    ),
    "gdal.img": lambda path: by_gdal(path, "ENVI"),
    "old.mat": lambda path: savemat(
        path, {"c": VALUES, "w": NM, "fwhm": NM, "leaf": NM / 1e3, "white": VALUES}
    ),
    "struct.mat": lambda path: savemat(
        path, {"s": {"data": 1.0 * PLANES, "lambda": NM / 1e3}}, do_compression=True
    ),
    "new.mat": lambda path: hdf5(path, True, cube=VALUES, wavelengths=NM[:, None]),
    "nested.h5": lambda path: hdf5(path, a__b__cube=VALUES.astype(">i4"), a__wl=NM),
    "bands-first.hdf5": lambda path: hdf5(path, cube=PLANES, wavelength=NM),
    "plain.npy": lambda path: numpy(path, VALUES),
    "fortran.npy": lambda path: numpy(path, np.asfortranarray(VALUES)),
    "several.npz": lambda path: np.savez_compressed(
        path, cube=VALUES[..., ::-1], wavelengths=NM[::-1]
    ),
    "pngs": lambda path: band_images(path, ".png"),
    "tiffs": lambda path: band_images(path, ".tif"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_cube(tmp_path, name):
    WRITERS[name](tmp_path / name)
    cube = ps.open_cube(tmp_path / name)
    assert_array_equal(cube.read(), VALUES)
    assert_array_equal(cube.read(slice(2, 4), [7, 1]), VALUES[2:4, :, [7, 1]])
    assert_allclose(cube.wavelengths, NM)
    assert "6 lines x 7 samples x 9 bands" in ps.info(tmp_path / name)
    assert_allclose(ps.extract(tmp_path / name, mask=None).values[0], VALUES.mean((0, 1)), 1e-6)


@pytest.mark.parametrize("name", [name for name in WRITERS if "." in name])
def test_a_truncated_file_is_named(tmp_path, name):
    WRITERS[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) // 5])
    with pytest.raises((ValueError, OSError), match=name):
        ps.open_cube(tmp_path / name).read()


def test_numbered_images_have_no_wavelengths(tmp_path):
    for band, plane in enumerate(PLANES):
        Image.fromarray(plane).save(tmp_path / f"IMG_{995 + band}.png")
    cube = ps.open_cube(tmp_path)
    assert cube.wavelengths is None
    assert_array_equal(cube.read(), VALUES)


def test_what_is_ambiguous_is_refused_until_it_is_named(tmp_path, cli):
    savemat(tmp_path / "two.mat", {"a": VALUES, "b": VALUES + 1, "wl": NM, "wavelength": NM + 1})
    with pytest.raises(ValueError, match=r"cube .* could be any of a \(6, 7, 9\), b"):
        ps.open_cube(tmp_path / "two.mat")
    with pytest.raises(ValueError, match="wavelengths could be any of"):
        ps.open_cube(tmp_path / "two.mat", variable="b")
    np.savetxt(tmp_path / "nm.txt", NM)
    cli(
        "convert",
        tmp_path / "two.mat",
        "--variable",
        "b",
        "--wavelengths",
        tmp_path / "nm.txt",
        "--out",
        tmp_path / "b.hdr",
    )
    assert_array_equal(ps.open_cube(tmp_path / "b.hdr").read(), VALUES + 1)


def test_files_cannot_run_code_or_read_other_files(tmp_path):
    np.save(tmp_path / "objects.npy", VALUES.astype(object))
    (tmp_path / "secret").write_bytes(VALUES.tobytes())
    with h5py.File(tmp_path / "outside.h5", "w") as file:
        file.create_dataset("cube", VALUES.shape, "u2", external=str(tmp_path / "secret"))
    for name in ("objects.npy", "outside.h5"):
        with pytest.raises(ValueError, match="holds no cube"):
            ps.open_cube(tmp_path / name)


def test_a_large_packed_cube_is_mapped_in_parts(tmp_path, monkeypatch, model, trial):
    cube = ps.read_study(trial).open(1)
    stored = (cube.read() * 1e4).round().astype(np.int16)
    stored[24, 30] = -9999
    with h5py.File(tmp_path / "c.h5", "w") as file:
        attributes = file.create_dataset("r", data=stored, compression="gzip").attrs
        attributes.update(
            {"scale_factor": 1e-4, "_FillValue": -9999, "wavelengths": cube.wavelengths}
        )
    whole = model.map(tmp_path / "c.h5")
    assert (whole.labels != model.map(cube).labels).mean() < 0.002
    monkeypatch.setattr(chunked, "_MOST_KEPT_BYTES", 1000)
    monkeypatch.setattr(chunked, "_BYTES_PER_PART", 20_000)
    parts = model.map(tmp_path / "c.h5")
    assert parts.labels[24, 30] == 0
    for name in ("labels", "probability", "flags"):
        assert_array_equal(getattr(parts, name), getattr(whole, name))


def specim(folder, name, scene):
    """The white frame has half the scene's exposure, and a dark frame of its own."""
    (folder / "capture").mkdir(parents=True)
    Image.new("RGB", (3, 3), "red").save(folder / f"{name}.png")
    for prefix, values, time in [
        ("", scene * 2000 + 100, 20),
        ("WHITEREF_", 1060, 10),
        ("DARKREF_", 100, 20),
        ("WHITEDARKREF_", 60, 10),
    ]:
        values = np.broadcast_to(values, scene.shape if not prefix else (2, *scene.shape[1:]))
        header = write_envi(folder / f"capture/{prefix}{name}.hdr", values.astype("f4"))
        header.write_text(header.read_text() + f"\ntint = {time}\n")


def test_capture_folders_bring_their_references(tmp_path, model, trial, cli):
    scene = ps.read_study(trial).open(1).read()
    for name in ("run.1", "run.2"):
        specim(tmp_path / "all" / name, name, scene)
    for path in ("all/run.1", "all/run.1/capture"):
        assert_allclose(ps.open_cube(tmp_path / path).read(), scene, atol=1e-6)
    assert ps.open_cube(tmp_path / "all/run.1/capture/run.1.hdr").read().min() > 90
    (tmp_path / "study.csv").write_text("cube,panel_reflectance\nall\\run.2,0.5")
    assert_allclose(ps.read_study(tmp_path / "study.csv").open(0).read(), scene / 2, atol=1e-6)
    (tmp_path / "all/notes.txt").write_text("Sunny")
    assert (
        len(ps.extract(tmp_path / "all", mask=None))
        == len(model.predict(tmp_path / "all", mask=None))
        == 2
    )
    model.save(tmp_path / "m")
    cli("map", tmp_path / "m", tmp_path / "all", "--mask", "none", "--out", tmp_path / "maps")
    assert len(pd.read_csv(tmp_path / "maps/leaves.csv")) == 2
    assert "WHITEDARKREF_run.1.hdr" in ps.info(tmp_path / "all/run.1")


def test_bad_bands_are_left_out_of_training_even_through_a_csv(tmp_path, rng):
    header = write_envi(tmp_path / "c.hdr", VALUES)
    header.write_text(header.read_text() + "\nbbl = {1, 0, 1, 1, 1, 1, 1, 0.0, 1}\n")
    ps.extract(header, rng.integers(1, 3, (6, 7))).save(tmp_path / "s.csv")
    with pytest.warns(UserWarning, match="2 bands are bad"):
        model = ps.train(tmp_path / "s.csv", recipe="pls")
    assert ps.chosen_bands(model).tolist() == [0, 2, 3, 4, 5, 6, 8]


PLACES = {
    "utm": ("EPSG:32755", rasterio.Affine(0.5, 0, 300_000, 0, -0.5, 6_100_000)),
    "degrees": ("EPSG:4326", rasterio.Affine(1e-5, 0, 12.5, 0, -2e-5, 48.25)),
    "turned": (
        "EPSG:32611",
        rasterio.Affine.translation(257_000, 4_112_000)
        @ rasterio.Affine.rotation(25)
        @ rasterio.Affine.scale(2, -2),
    ),
    "national": ("EPSG:27700", rasterio.Affine(1, 0, 400_000, 0, -1, 300_000)),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("source", ["in.tif", "in.img"])
@pytest.mark.parametrize("kind", ["tiff", "envi"])
def test_gdal_reads_back_cubes_and_maps_in_their_place(tmp_path, rng, place, source, kind):
    crs, transform = PLACES[place]
    by_gdal(
        tmp_path / source, "GTiff" if source == "in.tif" else "ENVI", crs=crs, transform=transform
    )
    cube = ps.open_cube(tmp_path / source).calibrate(np.full(9, 4000))
    rows = ps.Spectra(cube.read()[0], meta={"label": ["a, {b}", "<ü&>"] * 3 + ["<ü&>"]})
    found = ps.train(rows, recipe="pls").map(cube, None)
    cube.save(tmp_path / ("out.tif" if kind == "tiff" else "out.hdr"))
    found.save(tmp_path / "out", kind)
    end = "tif" if kind == "tiff" else "raw"
    for name, values in {
        "out": cube.read(),
        "out.labels": found.labels,
        "out.probability": found.probability,
    }.items():
        with rasterio.open(tmp_path / f"{name}.{end}") as file:
            assert_array_equal(file.read().transpose(1, 2, 0), np.atleast_3d(values))
            assert_allclose(file.transform, transform, atol=1e-7)
            assert file.crs.to_epsg() == int(crs[5:])
            if name == "out":
                assert [
                    float(file.tags(band)["wavelength"]) for band in file.indexes
                ] == NM.tolist()
            if name == "out.probability":
                assert file.descriptions[0] == "<ü&>"
    again = ps.open_cube(tmp_path / f"out.{end}")
    assert_array_equal(again.wavelengths, NM)
    assert_allclose(again.geography.transform, transform.to_gdal(), atol=1e-7)


def test_spectral_python_reads_back_envi(tmp_path, model, trial, cli):
    capture = ps.read_study(trial).captures[0]
    flags = [word for name in ("white", "dark") for word in (f"--{name}", capture.settings[name])]
    cli("convert", capture.cube, *flags, "--out", tmp_path / "c.hdr")
    image = spectral.open_image(str(tmp_path / "c.hdr"))
    assert_array_equal(image.open_memmap(), capture.open().read())
    assert image.bands.centers == capture.open().wavelengths.tolist()
    model.save(tmp_path / "m")
    cli("map", tmp_path / "m", tmp_path / "c.hdr", "--format", "envi", "--out", tmp_path)
    labels = spectral.open_image(str(tmp_path / "c.labels.hdr"))
    assert labels.metadata["class names"] == ["Unclassified", "diseased", "healthy"]
    assert_array_equal(labels.read_band(0), model.map(capture.open()).labels)
    assert "would overwrite" in cli(
        "convert", tmp_path / "c.hdr", "--out", tmp_path / "c.hdr", fails=True
    )


def test_a_cube_is_saved_in_blocks(tmp_path, monkeypatch):
    blocks = Pixels.line_blocks
    monkeypatch.setattr(Pixels, "line_blocks", lambda self: blocks(self, 4 * 63))
    for name in ("c.tif", "c.hdr"):
        ps.Cube(VALUES, NM).save(tmp_path / name)
        assert_array_equal(ps.open_cube(tmp_path / name).read(), VALUES)
