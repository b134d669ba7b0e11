"""Following the lesions of one scene, from the maps that a batch has written."""

from collections.abc import Sequence
from pathlib import Path

from phytospec.aliases import Array
from phytospec.batch.job import Job
from phytospec.engine.windows import Windows
from phytospec.io.cubes.opening import read_cube
from phytospec.io.guards import reading
from phytospec.measure.lesions import lesion_image
from phytospec.measure.map_files import map_paths
from phytospec.segment.arrangement import Extents
from phytospec.segment.lesion_links import Visit
from phytospec.trial.lesion_tracks import Tracks, track_lesions

type Visits = Sequence[tuple[Job, dict[object, int]]]  # With the leaves' numbers, by identity.


def _image(path: Path) -> Array:
    """Opening a TIFF as a cube would ask GDAL about it, which takes five times as long."""
    if path.suffix != ".tif":
        return read_cube(path).read_all()[..., 0]
    import tifffile

    with reading(path, "TIFF"), tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        return page.asarray(maxworkers=1).reshape(page.imagelength, page.imagewidth)


def _visit(job: Job, classes: int) -> Visit:
    paths = map_paths(job.stem, True, job.settings.options.format)
    labels, flags, leaves = (_image(paths[at]) for at in (0, 2, 3))
    least = job.settings.options.least_lesion
    lesions = lesion_image(labels, flags, leaves, job.settings.severity, classes, least)
    return Visit(leaves, lesions, Extents.of(leaves, Windows.of(leaves.shape), int(leaves.max())))


def track_scene(visits: Visits, classes: int) -> list[Tracks]:
    return list(track_lesions((_visit(job, classes), leaves) for job, leaves in visits))
