"""Following the lesions of a batch's scenes, from the maps that it has written."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from phytospec.aliases import Array, Indices
from phytospec.batch.job import Job
from phytospec.batch.records import CubeResult
from phytospec.batch.visits import Visits, track_scene
from phytospec.batch.workers import Workers
from phytospec.data.layout import Layout
from phytospec.datasets.schedule import Schedule
from phytospec.engine.windows import MOST_PIXELS_AT_ONCE

_MOST_PIXELS = 8 * MOST_PIXELS_AT_ONCE  # Of a map whose lesions are followed.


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
    workers: Workers,
) -> tuple[Indices, pd.DataFrame]:
    """The track of every lesion of the batch, or 0; and each merge's `track`, `heir` and `time`."""

    def is_followed(row: int) -> bool:
        tables = results[row].tables
        has_names = jobs[row].capture.layout is not None or row in followed
        return bool(tables) and has_names and tables["picture"]["shape"].prod() <= _MOST_PIXELS

    def visits(rows: list[int]) -> Visits:
        return [
            (
                jobs[row],
                _identities(
                    results[row].tables["leaves"], jobs[row].capture.layout, followed.get(row)
                ),
            )
            for row in rows
        ]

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
    track = partial(track_scene, classes=classes)
    coming = workers.map(track, list(map(visits, scenes)), "Following lesions")
    for rows, found in zip(scenes, coming, strict=True):
        assert schedule.times.values is not None
        for row, (numbers, merged) in zip(rows, found, strict=True):
            tracks[row] = numbers + highest
            merges.append(np.insert(merged + 0.0 + highest, 2, schedule.times.values[row], axis=1))
        highest += max(int(each.numbers.max(initial=0)) for each in found)
    table = pd.DataFrame(np.vstack(merges), columns=["track", "heir", "time"])
    return np.concatenate(tracks), table.astype({"track": np.intp, "heir": np.intp})
