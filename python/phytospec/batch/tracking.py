"""Following the lesions of a batch's scenes, from the maps that it has written."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.batch.job import Job
from phytospec.batch.records import CubeResult
from phytospec.data.layout import Layout
from phytospec.datasets.schedule import Schedule
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE, Windows
from phytospec.io.cubes.opening import read_cube
from phytospec.measure.lesions import lesion_image
from phytospec.measure.map_files import map_paths
from phytospec.segment.arrangement import Extents
from phytospec.segment.lesion_links import Visit
from phytospec.threads import map_on_threads
from phytospec.trial.lesion_tracks import Tracks, track_lesions

_MOST_PIXELS = 8 * MOST_PIXELS_AT_ONCE  # Of a map whose lesions are followed.


def _visit(job: Job, classes: int) -> Visit:
    paths = map_paths(job.stem, True, job.settings.options.format)
    labels, flags, leaves = (read_cube(paths[at]).read_all()[..., 0] for at in (0, 2, 3))
    least = job.settings.options.least_lesion
    lesions = lesion_image(labels, flags, leaves, job.settings.severity, classes, least)
    return Visit(leaves, lesions, Extents.of(leaves, Windows.of(leaves.shape), int(leaves.max())))


def _identities(
    leaves: dict[str, Array], layout: Layout | None, followed: Indices | None
) -> dict[object, int]:
    numbers, is_there = leaves["leaf"].tolist(), (leaves["area_px"] > 0).tolist()
    names = layout.positions if layout else [] if followed is None else followed.tolist()
    return {
        name: leaf for name, leaf, there in zip(names, numbers, is_there, strict=False) if there
    }


def follow_lesions(
    schedule: Schedule,
    jobs: Sequence[Job],
    results: Sequence[CubeResult],
    followed: dict[int, Indices],
    classes: int,
) -> tuple[Indices, pd.DataFrame]:
    """The track of every lesion of the batch, or 0; and each merge's `track`, `heir` and `time`."""

    def is_followed(row: int) -> bool:
        tables = results[row].tables
        has_names = jobs[row].capture.layout is not None or row in followed
        return bool(tables) and has_names and tables["picture"]["shape"].prod() <= _MOST_PIXELS

    def visits(rows: list[int]) -> Iterator[tuple[Visit, dict[object, int]]]:
        for row in rows:
            own = results[row].tables["leaves"], jobs[row].capture.layout, followed.get(row)
            yield _visit(jobs[row], classes), _identities(*own)

    def track(rows: list[int]) -> list[Tracks]:
        return list(track_lesions(visits(rows)))

    scenes = [
        rows
        for each in schedule.series()
        if len(rows := list(filter(is_followed, each.tolist()))) > 1
    ]
    tracks = [
        np.zeros(len(each.tables["lesions"]["leaf"]) if each.tables else 0, np.intp)
        for each in results
    ]
    merges, highest = [np.empty((0, 3))], 0
    for rows, found in zip(scenes, map_on_threads(track, scenes, "Following lesions"), strict=True):
        assert schedule.times.values is not None
        for row, (numbers, merged) in zip(rows, found, strict=True):
            tracks[row] = numbers + highest
            merges.append(np.insert(merged + 0.0 + highest, 2, schedule.times.values[row], axis=1))
        highest += max(int(each.numbers.max(initial=0)) for each in found)
    table = pd.DataFrame(np.vstack(merges), columns=["track", "heir", "time"])
    return np.concatenate(tracks), table.astype({"track": np.intp, "heir": np.intp})
