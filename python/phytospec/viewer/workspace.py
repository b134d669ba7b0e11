"""What the page can ask about a study, and do to it. It names cubes by their row, never by path."""

import base64
import re
import shlex
import threading
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from phytospec.aliases import Array
from phytospec.data.band_images import are_fractions, band_means
from phytospec.data.capture import Capture
from phytospec.data.cube import Cube
from phytospec.data.labels import read_labels
from phytospec.data.layout import Wells
from phytospec.data.study import Study
from phytospec.datasets.inputs import as_study
from phytospec.diagnostics import collect_warnings
from phytospec.io.images import png_bytes
from phytospec.kernels.indices import covered_indices
from phytospec.measure.disease_map import DiseaseMap
from phytospec.model.masking import Masking
from phytospec.model.model import Model, load_model
from phytospec.options.cubes import ViewOptions
from phytospec.report import colours
from phytospec.report.page import with_unit
from phytospec.segment.grid import Anchor
from phytospec.segment.places import place_leaves
from phytospec.segment.regions import find_regions, is_auto
from phytospec.viewer import insight, pictures
from phytospec.viewer.drawings import Drawings, has_labels, with_own_drawings
from phytospec.viewer.saved_models import SavedModels
from phytospec.viewer.training import held_out_score, train_on_drawings

LAYERS = "labels", "leaves"
_MOST_PIXELS, _LONGEST_SIDE = 25_000_000, 16_384  # What browsers' canvases hold.
_MOST_LEAVES_LISTED, _CUBES_SEARCHED = 200, 8


class _Opened(NamedTuple):
    cube: Cube
    leaves: Array  # As they are found, before any correction.
    notes: list[str]


def _as_address(image: Array) -> str:
    return f"data:image/png;base64,{base64.b64encode(png_bytes(Image.fromarray(image))).decode()}"


def _plain(values: Any) -> list[Any]:
    """JSON has no NaN."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


class Workspace:
    def __init__(
        self, source: Path, model: Path | None = None, options: ViewOptions = ViewOptions()
    ) -> None:
        self._flags = [
            word
            for name, value in options.given(ViewOptions).items()
            if name != "labels" and value not in ("auto", False)
            for word in (f"--{name.replace('_', '-')}", value)[: 1 if value is True else 2]
        ]
        self._source, self._mask = source, options.mask
        self._study = study = with_own_drawings(as_study([source], options))
        if len(study) == 1:  # With nothing else to show, a bad file is an error.
            cube = study.open(0)
            if options.labels is not None:
                read_labels(options.labels, cube)
        self._cached, self._opening = lru_cache(maxsize=4)(self._open), threading.Lock()
        self._drawings = Drawings(study.captures[0], lambda capture: self._opened(capture).leaves)
        self.folder = self._drawings.folder
        self._models = SavedModels(self.folder, model)
        self._model_file = model or self._models.latest
        self._model: Model | None = load_model(self._model_file) if self._model_file else None
        if self._model:
            self._model.kind.require_maps()
        self._labelled: Study | None = None  # What the model was trained on in this page.
        self._components = lru_cache(maxsize=1)(self._find_components)
        self._last_edits: dict[str, int] = {}
        self._training = threading.Lock()
        if not self._drawings.classes:
            self._start_classes()

    def _start_classes(self) -> None:
        """Those of the study's own labels, or else of the model, or else the usual two."""
        if first := next(filter(has_labels, self._study), None):
            with suppress(ValueError, OSError):  # The page will say why, at that cube.
                self._drawings.original("labels", first, first.stored())
        classes, model = self._drawings.classes, self._model
        if not classes and model and model.classes is not None:
            roles = dict.fromkeys(model.severity.healthy, "healthy")
            roles |= dict.fromkeys(model.severity.ignore, "ignored")
            for place, name in enumerate(model.classes):
                classes.change(None, str(name), roles.get(place))
        for name in () if classes else ("healthy", "diseased"):
            classes.change(None, name)

    def _open(self, capture: Capture) -> _Opened:
        with collect_warnings() as notes:
            cube = self._study.open(capture)
            lines, samples, _ = cube.shape
            if lines * samples > _MOST_PIXELS or max(lines, samples) > _LONGEST_SIDE:
                raise ValueError(
                    f"{capture.name} has {lines} x {samples} pixels. The page shows up to "
                    f"{_MOST_PIXELS:,}, and {_LONGEST_SIDE:,} along a side."
                )
            leaves = place_leaves(find_regions(cube, self._mask), cube, capture.layout).image[:]
        return _Opened(cube, leaves, notes)

    def _opened(self, capture: Capture) -> _Opened:
        with self._opening:  # The page asks for several things of a new cube at once.
            return self._cached(capture)

    def _find_components(self, capture: Capture) -> insight.ComponentImages:
        opened = self._opened(capture)
        return insight.ComponentImages.of(opened.cube, opened.leaves > 0)

    def _row(self, row: int) -> tuple[Capture, Cube]:
        if not 0 <= row < len(self._study):
            raise ValueError(f"The study has no cube {row}.")
        capture = self._study.captures[row]
        return capture, self._opened(capture).cube

    def close(self) -> None:
        """Wait for an edit that is being saved, and take no more."""
        self._drawings.lock.acquire()

    def study(self) -> dict[str, Any]:
        cubes = [
            {"name": each.name, "details": each.details, "labelled": has_labels(each)}
            for each in self._study
        ]
        return {
            "title": self._source.absolute().name,
            "folder": str(self.folder),
            "cubes": cubes,
            **self.classes(),
            **self._model_facts(),
        }

    def classes(self) -> dict[str, Any]:
        return {"classes": self._drawings.classes.listed()}

    def _model_facts(self) -> dict[str, Any]:
        words = ["phytospec", "map", self._model_file, self._source, *self._flags, "--out", "maps"]
        return {"command": self._model_file and shlex.join(map(str, words))}

    def cube(self, row: int) -> dict[str, Any]:
        capture, cube = self._row(row)
        lines, samples, bands = cube.shape
        has_indices = are_fractions(cube, cube.read(slice(lines // 2, lines // 2 + 1)))
        return {
            "lines": lines,
            "samples": samples,
            "bands": bands,
            "wavelengths": None if cube.band_centres is None else cube.band_centres.tolist(),
            "components": [
                f"{kind}{at + 1}"
                for kind in ("PC", "MNF")
                for at in range(min(bands, insight.SHOWN))
            ],
            "indices": covered_indices(cube.band_centres) if has_indices else [],
            "unit": "reflectance" if has_indices else "stored value",
            "places": capture.layout.positions if capture.layout else [],
            "hasGrid": bool(capture.layout and isinstance(capture.layout.places, Wells)),
            "notes": self._opened(capture).notes,
        }

    def picture(self, row: int, band: int | None, index: str | None) -> dict[str, Any]:
        capture, cube = self._row(row)
        leaves = self._opened(capture).leaves > 0
        if band is not None:
            image, legend = pictures.band_picture(
                cube, min(max(band, 0), cube.shape[2] - 1), leaves
            )
        elif index is not None and re.fullmatch(r"(PC|MNF)\d", index):
            image, legend = pictures.component_picture(
                self._components(capture).images[index], leaves
            )
        elif index is not None:
            image, legend = pictures.index_picture(cube, index, leaves)
        else:
            bands, kind = colours.colour_bands(cube)
            image = colours.photograph(cube, band_means(cube.pixels, bands), leaves)
            legend = [{"name": kind, "colours": []}]
        return {"image": _as_address(image), "legend": legend}

    def spectrum(self, row: int, line: int, sample: int) -> dict[str, Any]:
        _, cube = self._row(row)
        if not (0 <= line < cube.shape[0] and 0 <= sample < cube.shape[1]):
            raise ValueError("That pixel is outside the cube.")
        return {"values": _plain(cube.read(slice(line, line + 1))[0, sample])}

    def scores(self, row: int) -> bytes:
        capture, _ = self._row(row)
        return self._components(capture).as_steps(self._opened(capture).leaves > 0).tobytes()

    def class_means(self, row: int) -> dict[str, Any]:
        capture, cube = self._row(row)
        means = insight.class_means(cube, self._drawings.read("labels", capture, cube))
        return {
            "means": [{"value": value, "values": _plain(mean)} for value, mean in means.items()]
        }

    def layer(self, row: int, layer: str, original: bool = False) -> bytes:
        read = self._drawings.original if original else self._drawings.read
        return read(layer, *self._row(row)).astype("<u2").tobytes()

    def anchored(self, row: int, anchor: Anchor) -> bytes:
        """The leaves as they are named if the grid is laid by that one well."""
        capture, cube = self._row(row)
        if not (capture.layout and 0 <= anchor.place < len(capture.layout)):
            raise ValueError("Choose a well in the list first, and then click its leaf.")
        with collect_warnings() as notes:
            regions = place_leaves(
                find_regions(cube, self._mask), cube, capture.layout, anchor=anchor
            )
        if not regions.extents.areas[: regions.places].any():
            raise ValueError(" ".join(notes) or "There are no leaves.")
        return regions.image[:].astype("<u2").tobytes()

    def edit(self, tab: str, edits: list[dict[str, Any]]) -> dict[str, Any]:
        """A closing tab sends again all that it has no answer for, so each edit is numbered."""
        if not self._last_edits:
            threading.Thread(target=self._load_trainer).start()
        with self._drawings.lock:
            for edit in edits:
                if edit["layer"] not in LAYERS:
                    raise ValueError("There is no such layer.")
                if edit["number"] > self._last_edits.get(tab, 0):
                    self._drawings.edit(edit["layer"], *self._row(edit["row"]), edit["runs"])
                    self._last_edits[tab] = edit["number"]
            return {"saved": self._last_edits.get(tab, 0)}

    def _load_trainer(self) -> None:
        """That takes two seconds, in which the user is still drawing."""
        with self._training:
            for module in ("training.train", "nn.trainer"):
                import_module(f"phytospec.{module}")

    def change_class(self, name: str, value: int | None, role: str | None) -> dict[str, Any]:
        return {"value": self._drawings.change_class(value, name, role), **self.classes()}

    def train(self, recipe: str) -> dict[str, Any]:
        with self._training, collect_warnings() as notes:
            model, summary, self._labelled = train_on_drawings(self._study, self._drawings, recipe)
            self._model, self._model_file = model, self._models.save(model)
        return {"summary": summary, "notes": notes, **self._model_facts(), **self.classes()}

    def held_out(self) -> dict[str, Any]:
        return {"summary": "" if self._labelled is None else held_out_score(self._labelled)}

    def next_place(self, row: int) -> dict[str, Any]:
        """Where a label would teach most: in this cube, or in some others spread over the study."""
        step, places = max(1, len(self._study) // _CUBES_SEARCHED), []
        for other in dict.fromkeys(
            (row + at * step + (at > 0)) % len(self._study) for at in range(_CUBES_SEARCHED)
        ):
            with suppress(OSError), collect_warnings():
                labels = self._drawings.read("labels", *self._row(other))
                places.append(
                    {"row": other}
                    | insight.most_doubtful(insight.doubt_of(self._map(other)), labels)
                )
        return max(places, key=lambda place: place["doubt"])

    def _map(self, row: int) -> DiseaseMap:
        capture, cube = self._row(row)
        if self._model is None:
            raise ValueError("There is no model yet. Label some pixels, and train.")
        assert capture.drawn is not None
        is_corrected = capture.drawn.leaves.is_file()
        is_models_own = (
            is_auto(self._mask) and self._model.masking != Masking() and not is_corrected
        )
        leaves = None if is_models_own else self._drawings.read("leaves", capture, cube)
        layout: Any = capture.layout if leaves is None else None
        return self._model.map(cube, leaf_image=leaves, pixel_mm=capture.pixel_mm, layout=layout)

    def map(self, row: int, style: str = "outlines") -> dict[str, Any]:
        with collect_warnings() as notes:
            found = self._map(row)
        if style == "doubt":
            image, legend = pictures.doubt_overlay(insight.doubt_of(found))
        else:
            image, legend = pictures.map_overlay(found, self._drawings.classes, style == "outlines")
        table = found.leaves.filter(regex="^(leaf|area_.*|severity_percent|lesions|mean_value)$")
        table = table.dropna(axis=1, how="all").head(_MOST_LEAVES_LISTED)
        return {
            "image": _as_address(image),
            "legend": legend,
            "columns": list(map(with_unit, table.columns)),
            "rows": _plain(table.to_numpy(np.float64)),
            "notes": notes,
        }
