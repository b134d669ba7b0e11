"""Lesions followed as they appear, grow and merge."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from phytospec.aliases import Indices
from phytospec.segment.lesion_links import Visit, link_lesions


class Tracks(NamedTuple):
    """For each lesion of a visit."""

    numbers: Indices  # From 1 within the scene. A lesion keeps its number from visit to visit.
    merges: Indices  # Rows of a track that has ended, and the one that took it in.


class _Seen(NamedTuple):
    visit: Visit
    leaves: dict[object, int]  # By their identities, those that have not been seen since.
    tracks: Indices


def _inherited(links: Indices, count: int) -> tuple[Indices, Indices]:
    """`links` are of tracks to new lesions. Where several meet, the oldest goes on."""
    links = links[np.lexsort((-links[:, 2], links[:, 0]))]
    mains = links[np.unique(links[:, 0], return_index=True)[1]]
    numbers = np.zeros(count + 1, np.intp)
    # A lesion that has fallen into pieces is still one.
    for chosen in (links, mains):
        lesions, firsts = np.unique(chosen[:, 1], return_index=True)
        numbers[lesions] = chosen[firsts, 0]
    merges = np.column_stack([mains[:, 0], numbers[mains[:, 1]]])
    merges = merges[merges[:, 0] != merges[:, 1]]
    heirs = np.arange(links[:, 0].max(initial=0) + 1)
    heirs[merges[:, 0]] = merges[:, 1]
    return heirs[numbers[1:]], merges


def track_lesions(visits: Iterable[tuple[Visit, dict[object, int]]]) -> Iterator[Tracks]:
    """Each of a scene's visits comes with its leaves' numbers, by their identities."""
    seen, highest = list[_Seen](), 0
    for visit, leaves in visits:
        links = [np.empty((0, 3), np.intp)]
        for old in seen:
            becomes = np.zeros(len(old.visit.extents.areas) + 1, np.intp)
            for identity in old.leaves.keys() & leaves.keys():
                becomes[old.leaves.pop(identity)] = leaves[identity]
            if becomes.any() and len(old.tracks):
                links.append(link_lesions(old.visit, visit, becomes))
                links[-1][:, 0] = old.tracks[links[-1][:, 0] - 1]
        numbers, merges = _inherited(np.vstack(links), int(visit.lesions.max()))
        fresh = np.flatnonzero(numbers == 0)
        # Of lesions that appear together, the largest counts as the oldest.
        areas = np.bincount(visit.lesions[visit.lesions > 0] - 1)
        numbers[fresh[np.argsort(-areas[fresh], kind="stable")]] = (
            highest + 1 + np.arange(len(fresh))
        )
        highest += len(fresh)
        # Only so many visits are kept for leaves that have gone missing.
        seen = [*(old for old in seen[-3:] if old.leaves), _Seen(visit, dict(leaves), numbers)]
        yield Tracks(numbers, merges)
