"""A trained model: it predicts, maps, and is saved."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from phytospec import __version__
from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.data.bands import describe_bands, require_same_bands
from phytospec.data.capture import PLACE_COLUMNS, Capture, CubeOptions
from phytospec.data.cube import Cube
from phytospec.device.choice import on_backend
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.io.model_file import read_model_file, write_model_file
from phytospec.kernels.arrays import as_wavelengths
from phytospec.layouts.base import Gathered, Layout
from phytospec.layouts.patch_map import map_patches
from phytospec.layouts.patches import Patches
from phytospec.layouts.plant import Plant
from phytospec.layouts.series import Series
from phytospec.leaves.disease_map import DiseaseMap
from phytospec.leaves.mask import MaskChoice, mask_or_warning
from phytospec.leaves.severity import ClassNames, Severity
from phytospec.nn.catalogue import Takes, takes
from phytospec.nn.feed import Feed
from phytospec.nn.stage import Network
from phytospec.plan.pixels import Pixels
from phytospec.plan.plan import Answer, Plan
from phytospec.threads import ahead
from phytospec.workflows.answers import decide, pooled
from phytospec.workflows.level import Level
from phytospec.workflows.options import DataOptions
from phytospec.workflows.stage_records import from_records, to_records

if TYPE_CHECKING:
    import pandas as pd

_LAYOUTS: dict[str, Any] = {kind.__name__: kind for kind in (Patches, Plant, Series)}


@dataclass(eq=False, repr=False)
class Model:
    """Made by `train` or `load_model`. `classes` is None for a regressor."""

    plan: Plan
    wavelengths: Floats | None
    classes: Array | None
    target: str
    recipe: str
    severity: Severity
    level: Level
    # With a layout, `plan` holds only the steps, and `head` answers for what the layout makes.
    layout: Layout | None = None
    head: Plan | None = None
    curves: dict[str, list[float]] = field(default_factory=dict)  # A network's, by epoch.
    steps: list[Any] = field(default_factory=list)  # The fitted estimators; a file has none.
    files: tuple[Path, ...] = ()  # What it was trained on.

    @property
    def task(self) -> str:
        return "regress" if self.classes is None else "classify"

    def __repr__(self) -> str:
        bands = describe_bands(self.plan.inputs, self.wavelengths)
        return f"<Model {self.recipe}: {self.task} {self.target} from {bands}>"

    @property
    def network(self) -> Network | None:
        stages = (self.head or self.plan).stages
        return next((stage for stage in stages if isinstance(stage, Network)), None)

    def predict(self, data: Any, *, backend: str = "auto", **options: Unpack[DataOptions]) -> Array:
        """A class or a number for each spectrum, series or cube, whichever it learnt from.

        One that has missing values or an empty mask gets None or NaN. `data` and `options` are as
        for `train`; a plain (n, bands) array also works.
        """
        return decide(self.answer(self.read(data, **options), backend)[1], self.classes)

    def predict_proba(
        self, data: Any, *, backend: str = "auto", **options: Unpack[DataOptions]
    ) -> Floats:
        """A row of probabilities for each answer of `predict`, with NaN where there is none."""
        if self.classes is None:
            raise ValueError("This model predicts a number, so it has no probabilities.")
        return self.answer(self.read(data, **options), backend)[1]

    def read(self, data: Any, **options: Unpack[DataOptions]) -> Gathered:
        """Samples as this model takes them. Other bands and scales are refused."""
        from phytospec.workflows.gathering import gather  # Mapping does without pandas.

        gathered = gather(data, self.layout, **options)
        spectra = gathered.spectra
        name = str(spectra.files[0]) if spectra.files else "The table"
        self._check_bands(name, spectra.bands, spectra.wavelengths)
        self.level.check_rows(spectra.values, name)
        return gathered

    def answer(self, data: Gathered, backend: str = "auto") -> tuple["pd.DataFrame", Floats]:
        """Each answer's columns, and its probabilities or value. A cube's patches are averaged."""
        meta, values = data.spectra.meta, self.answer_samples(data, backend)
        if not isinstance(self.layout, Patches):
            return meta, values
        first, means = pooled(values, self.layout.answer_units(data))
        return meta.iloc[first].drop(columns=list(PLACE_COLUMNS)).reset_index(drop=True), means

    def feed(self, data: Gathered, rows: Floats) -> Feed:
        """What `head` takes. `rows` are what the steps made of the spectra."""
        assert self.layout is not None
        wanted = Takes.SPECTRUM if self.network is None else takes(self.network.name)
        return self.layout.feed(data, self.plan, rows, wanted)

    def answer_samples(self, data: Gathered, backend: str = "native") -> Floats:
        """The probabilities, or the (n, 1) values, with NaN rows where there is no answer."""
        plan = on_backend(self.plan, backend)
        if self.head is None:
            values = plan.transform(data.spectra.values)
        else:
            rows = plan.transform(data.step_rows())
            feed = self.feed(data, rows)
            usable = np.flatnonzero(np.isfinite(rows).reshape(len(feed), -1).all(axis=1))
            values = np.full((len(feed), self.head.outputs), np.nan)
            for some, chunk in ahead(feed.chunks(usable, 256 * feed.rows_within(1 << 13))):
                values[some] = apply_head(self.head, chunk, backend)
        values[~np.isfinite(values).all(axis=1)] = np.nan
        return values

    def map(
        self,
        cube: Cube | PathLike | ArrayLike,
        mask: MaskChoice = "auto",
        *,
        healthy: ClassNames = None,
        ignore: ClassNames = None,
        backend: str = "auto",
        **options: Unpack[CubeOptions],
    ) -> DiseaseMap:
        """Answer for each pixel in `mask`: "auto" for the leaves, None for all, or an image.

        `backend` is "native" for the C++ runner, "jax" for JAX's default device, or "auto": JAX if
        it has a GPU.
        """
        self.require_pixels()
        severity = self.severity.choose(self.classes, healthy, ignore)
        capture = Capture.of(cube).with_defaults(**options)
        cube = capture.open()
        self._check_bands(cube.name, cube.shape[2], cube.wavelengths)
        inside = mask_or_warning(cube, mask)
        self.level.check_cube(cube.pixels, inside, cube.name)
        values, labels = self._run(cube, inside, backend)
        values = values.astype(np.float32, copy=False)
        if labels is not None:
            labels = labels.astype(np.min_scalar_type(values.shape[2]), copy=False)
            return DiseaseMap(
                labels, values, None, self.classes, inside, severity, capture.pixel_mm
            )
        answered = np.isfinite(values[..., 0])
        image = np.where(answered, values[..., 0], np.nan)
        return DiseaseMap(
            answered.view(np.uint8), None, image, None, inside, severity, capture.pixel_mm
        )

    @property
    def makes_maps(self) -> bool:
        return self.layout is None or isinstance(self.layout, Patches)

    def require_pixels(self) -> None:
        if self.layout and not self.makes_maps:
            raise ValueError(
                f"This model answers for whole {self.layout.noun}, so it makes no map. Use predict."
            )

    def _run(self, cube: Cube, inside: Mask | None, backend: str) -> Answer:
        if not isinstance(self.layout, Patches):
            plan = on_backend(self.plan, backend)
            return plan.run(cube.pixels, inside, classify=self.classes is not None)
        values = map_patches(
            self.layout, cube, inside, partial(self.answer_samples, backend=backend)
        )
        unchanged = Plan(values.shape[2], [])
        return unchanged.run(Pixels.of(values), classify=self.classes is not None)

    def _check_bands(self, name: str, bands: int, wavelengths: Floats | None) -> None:
        require_same_bands(
            (name, bands, wavelengths), ("the model", self.plan.inputs, self.wavelengths)
        )

    def save(self, path: PathLike) -> None:
        """Write the model as one file. A step that has no stages cannot be saved."""
        refuse_to_overwrite([Path(path)], self.files)
        records, arrays = to_records([*self.plan.stages, *(self.head.stages if self.head else ())])
        layout: Any = self.layout
        description = {
            "written_by": __version__,
            "bands": self.plan.inputs,
            "wavelengths": None if self.wavelengths is None else self.wavelengths.tolist(),
            "classes": None if self.classes is None else self.classes.tolist(),
            "target": self.target,
            "recipe": self.recipe,
            "healthy": self.severity.healthy,
            "ignore": self.severity.ignore,
            "level": self.level,
            "stages": records,
            "layout": layout and {"kind": type(layout).__name__, **asdict(layout)},
            "head_from": len(self.plan.stages),
            "curves": self.curves,
        }
        write_model_file(Path(path), description, arrays)


def apply_head(head: Plan, rows: Floats, backend: str = "native") -> Floats:
    first = head.stages[0]
    if isinstance(first, Network) and first.image:  # A plan would pass over rows with background.
        return Plan(first.outputs, head.stages[1:]).transform(first(rows))
    return on_backend(head, backend).transform(rows)


def load_model(path: PathLike) -> Model:
    """Open a model file. That runs no code from the file."""
    saved, arrays = read_model_file(Path(path))
    try:
        stages, layout = from_records(saved["stages"], arrays), saved["layout"]
        layout = layout and _LAYOUTS[layout.pop("kind")](**layout)
        plan = Plan(saved["bands"], stages[: saved["head_from"]])
        last = stages[saved["head_from"] :]
        head = Plan(last[0].inputs, last) if layout else None
        (head or plan).program(np.dtype(np.float32))
        classes = None if saved["classes"] is None else np.array(saved["classes"])
        if (head or plan).outputs != (1 if classes is None else len(classes)):
            raise ValueError("its stages do not end in one value for each class")
        return Model(
            plan,
            as_wavelengths(saved["wavelengths"], plan.inputs),
            classes,
            saved["target"],
            saved["recipe"],
            Severity(tuple(saved["healthy"]), tuple(saved["ignore"])),
            Level(*saved["level"]),
            layout,
            head,
            saved["curves"],
        )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{path} is a damaged model file: {error!r}") from error
