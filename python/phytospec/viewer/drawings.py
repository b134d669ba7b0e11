"""The images that the page edits: each cube's labels, and its leaves.

Every edit goes straight to disk. The study's own label files are only read.
"""

import json
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from phytospec.aliases import Array
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.data.drawn import CUBE_TEXT, SUFFIX, Drawn, fingerprint
from phytospec.data.labels import LEGEND, MOST_LEAVES, image_for, read_labels
from phytospec.data.study import Study
from phytospec.io.images import write_png
from phytospec.io.ownership import place_to_keep
from phytospec.segment.places import PLACES_TEXT, leaves_of
from phytospec.viewer.classes import Classes


def _files(capture: Capture) -> Drawn:
    assert capture.drawn is not None
    return capture.drawn


def has_labels(capture: Capture) -> bool:
    return Path(capture.with_drawn_labels().settings.get("labels", "")).is_file()


def with_own_drawings(study: Study) -> Study:
    """A sheet that was saved under a new name gets a copy, so edits leave the other's alone."""
    source = _files(study.captures[0]).labels.parent
    own = study.sheets[0].with_suffix(SUFFIX) if study.sheets else source
    if own == source:
        return study
    if own.exists():  # It holds no drawing, but perhaps classes or a model.
        own.rename(place_to_keep(own.parent, own.name))
    wanted = {LEGEND, "model.phytospec", *(path.name for each in study for path in _files(each))}
    with TemporaryDirectory(
        prefix=".", dir=own.parent
    ) as scratch:  # Half a copy would hide the rest.
        copy = Path(scratch, own.name)
        shutil.copytree(source, copy, ignore=lambda _, names: set(names) - wanted)
        copy.rename(own)
    moved = (Drawn(*(own / path.name for path in _files(each))) for each in study)
    return Study(
        (replace(each, drawn=drawn) for each, drawn in zip(study, moved, strict=True)), study.sheets
    )


class Drawings:
    """`find_leaves` gives the leaves that a correction starts from."""

    def __init__(self, first: Capture, find_leaves: Callable[[Capture], Array]) -> None:
        self.folder = _files(first).labels.parent
        self._legend, self._find_leaves = self.folder / LEGEND, find_leaves
        self.classes, self.lock = Classes(), threading.RLock()
        self._take_saved_classes()

    def _take_saved_classes(self) -> None:
        """Another `view` of the study may have added some, which must not be written over."""
        if self._legend.is_file():
            self.classes = Classes(self.classes | Classes.read(self._legend))

    def change_class(self, value: int | None, name: str, role: str | None) -> int:
        with self.lock:
            self._take_saved_classes()
            changed = Classes(self.classes)
            value = changed.change(value, name, role)
            changed.write(self._legend)
            self.classes = changed
            return value

    def original(self, layer: str, capture: Capture, cube: Cube) -> Array:
        """The image before any edit. A study's own labels get the values of our classes."""
        if layer == "leaves":
            return self._find_leaves(capture).clip(max=MOST_LEAVES).astype(np.uint16)
        if not Path(source := capture.settings.get("labels", "")).is_file():
            return np.zeros(cube.shape[:2], np.uint16)
        labels = read_labels(source, cube)
        values, which = np.unique(labels.image[:], return_inverse=True)
        with self.lock:
            classes = Classes(self.classes)
            pairs = zip(values, labels.named(values), strict=True)
            ours = [value and classes.value_of(str(name)) for value, name in pairs]
            self.classes = classes
        return np.array(ours, np.uint16)[which]

    def read(self, layer: str, capture: Capture, cube: Cube) -> Array:
        path: Path = getattr(_files(capture), layer)
        with self.lock:
            if path.is_file() and layer == "leaves":
                return leaves_of(capture, cube, None).image[:].astype(np.uint16)
            if path.is_file():
                return image_for("image", path, cube).image[:].astype(np.uint16)
        return self.original(layer, capture, cube)

    def edit(self, layer: str, capture: Capture, cube: Cube, runs: Sequence[int]) -> None:
        """`runs` are triples: the first pixel, counted along the lines; a length; and a value."""
        starts, lengths, values = np.array(runs, np.int64).reshape(-1, 3).T
        is_labels, path = layer == "labels", getattr(_files(capture), layer)
        with self.lock:
            self._take_saved_classes()
            image = self.read(layer, capture, cube)
            allowed = [0, *self.classes] if is_labels else np.arange(MOST_LEAVES + 1)
            fits = (starts >= 0) & (lengths > 0) & (lengths <= image.size - starts)
            if not (fits & np.isin(values, allowed)).all() or lengths.sum() > image.size:
                raise ValueError("An edit lies outside the image, or has an unknown class.")
            offsets = np.repeat(starts - lengths.cumsum() + lengths, lengths)
            image.flat[offsets + np.arange(len(offsets))] = np.repeat(values, lengths)
            text = {CUBE_TEXT: fingerprint(Path(str(capture.cube))) or ""}
            if np.array_equal(image, self.original(layer, capture, cube)):
                path.unlink(missing_ok=True)
            elif is_labels:
                self.classes.write(self._legend)  # First, so that no value is ever without a name.
                write_png(path, image.astype(np.uint8), self.classes.colours(), text)
            else:
                text |= (
                    {PLACES_TEXT: json.dumps(capture.layout.positions)} if capture.layout else {}
                )
                write_png(path, image, text=text)
