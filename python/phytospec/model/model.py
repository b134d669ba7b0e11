"""A trained model: it predicts, maps, and is saved."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.data.bands import describe_bands
from phytospec.data.capture import PLACE_COLUMNS, Capture, CubeOptions
from phytospec.data.cube import Cube
from phytospec.data.labels import read_leaf_image
from phytospec.datasets.kinds.base import Dataset, SampleKind
from phytospec.datasets.kinds.patch_map import map_patches
from phytospec.datasets.kinds.patches import Patches
from phytospec.datasets.kinds.plant import Plant
from phytospec.datasets.options import DataOptions
from phytospec.engine.backends import on_backend
from phytospec.engine.plan import Answer, Plan, QualityFlags, check_quality
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.measure.disease_map import DiseaseMap
from phytospec.measure.severity import ClassNames, Severity
from phytospec.model.answers import Answers, decide, pooled
from phytospec.model.input_adapter import InputAdapter
from phytospec.model.intensity import IntensityRange
from phytospec.model.model_records import read_model, write_model
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.predictor import decided, flags_of, new_watch, smooth_answer
from phytospec.model.smoothing import check_smooth
from phytospec.nn.catalogue import Takes, takes
from phytospec.nn.feed import Feed
from phytospec.nn.stage import Network
from phytospec.segment.leaf_mask import MaskChoice, mask_or_warning
from phytospec.threads import prefetch


@dataclass(eq=False, repr=False)
class Model:
    """Made by `train` or `load_model`. `classes` is None for a regressor."""

    plan: Plan
    wavelengths: Floats | None
    classes: Array | None
    target: str
    recipe: str
    severity: Severity
    level: IntensityRange
    # With a layout, `plan` holds only the steps, and `head` answers for what the layout makes.
    layout: SampleKind | None = None
    head: Plan | None = None
    curves: dict[str, list[float]] = field(default_factory=dict)  # A network's, by epoch.
    steps: list[Any] = field(default_factory=list)  # The fitted estimators; a file has none.
    files: tuple[Path, ...] = ()  # What it was trained on.
    familiarity: NoveltyDetector | None = None  # Files before format 3 have none.
    methods: str = ""  # How it was trained, as a paragraph.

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
        return decide(
            self.answer(self.read(data, **options), backend).warned().values, self.classes
        )

    def predict_proba(
        self, data: Any, *, backend: str = "auto", **options: Unpack[DataOptions]
    ) -> Floats:
        """A row of probabilities for each answer of `predict`, with NaN where there is none."""
        if self.classes is None:
            raise ValueError("This model predicts a number, so it has no probabilities.")
        return self.answer(self.read(data, **options), backend).warned().values

    def unfamiliar(self, data: Any, **options: Unpack[DataOptions]) -> Mask:
        """For each answer of `predict`, whether its spectrum is unlike the training data."""
        return self.answer(self.read(data, **options)).unfamiliar

    def read(self, data: Any, **options: Unpack[DataOptions]) -> Dataset:
        """Samples of the kind that this model takes, in their own bands and scale."""
        from phytospec.datasets.reading import read_dataset  # Mapping does without pandas.

        return read_dataset(data, self.layout, **options)

    @property
    def input_adapter(self) -> InputAdapter:
        # A plant's image does not pass through the plan, so nothing could convert it.
        converts = not isinstance(self.layout, Plant)
        return InputAdapter(self.plan, self.wavelengths, self.level, self.familiarity, converts)

    def _after(self, conversion: Plan) -> "Model":
        stages = [*conversion.stages, *self.plan.stages]
        return replace(self, plan=Plan(conversion.inputs, stages)) if conversion.stages else self

    def answer(self, data: Dataset, backend: str = "auto") -> Answers:
        """A cube's patches are averaged."""
        spectra = data.spectra
        conversion = self.input_adapter.of_table(spectra)
        meta, values = spectra.meta, self._after(conversion).answer_samples(data, backend)
        strange = np.zeros(len(values), bool)
        if self.familiarity is not None:
            are_pixels = spectra.has(*PLACE_COLUMNS) and not spectra.has("area_px")
            rows = conversion.transform(spectra.values) if conversion.stages else spectra.values
            strange = self.familiarity.unfamiliar(rows, are_pixels) & np.isfinite(values[:, 0])
        if not isinstance(self.layout, Patches):
            return Answers(meta, values, strange)
        units = self.layout.answer_units(data)
        first, means = pooled(values, units)
        meta = meta.iloc[first].drop(columns=list(PLACE_COLUMNS)).reset_index(drop=True)
        return Answers(meta, means, pooled(1.0 * strange[:, None], units)[1][:, 0] > 0.5)

    def feed(self, data: Dataset, rows: Floats) -> Feed:
        """What `head` takes. `rows` are what the steps made of the spectra."""
        assert self.layout is not None
        wanted = Takes.SPECTRUM if self.network is None else takes(self.network.name)
        return self.layout.feed(data, self.plan, rows, wanted)

    def answer_samples(self, data: Dataset, backend: str = "native") -> Floats:
        """The probabilities, or the (n, 1) values, with NaN rows where there is no answer."""
        plan = on_backend(self.plan, backend)
        if self.head is None:
            values = plan.transform(data.spectra.values)
        else:
            rows = plan.transform(data.step_rows())
            feed = self.feed(data, rows)
            usable = np.flatnonzero(np.isfinite(rows).reshape(len(feed), -1).all(axis=1))
            values = np.full((len(feed), self.head.outputs), np.nan)
            for some, chunk in prefetch(feed.chunks(usable, 256 * feed.rows_within(1 << 13))):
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
        smooth: float = 0,
        split: bool = True,
        leaf_image: ArrayLike | PathLike | None = None,
        backend: str = "auto",
        **options: Unpack[CubeOptions],
    ) -> DiseaseMap:
        """Answer for each pixel in `mask`: "auto" for the leaves, None for all, or an image.

        `smooth` blurs the answers by a Gaussian of so many pixels. `backend` is "native" for the
        C++ runner, "jax" for JAX's default device, or "auto": JAX if it has a GPU. `split` parts
        leaves that touch. `leaf_image` gives each pixel's leaf number, and stands in for `mask`.
        """
        self.require_pixels()
        check_smooth(smooth)
        severity = self.severity.choose(self.classes, healthy, ignore)
        capture = Capture.of(cube).with_defaults(**options)
        cube = capture.open()
        conversion = self.input_adapter.of_bands(cube.name, cube.shape[2], cube.wavelengths)
        leaves = None if leaf_image is None else read_leaf_image(leaf_image, cube)
        inside = mask_or_warning(cube, mask if leaves is None else leaves)
        conversion = self.input_adapter.of_cube(cube, inside, conversion)
        answer, watch = self._after(conversion)._run(cube, inside, conversion, backend)
        flags = flags_of(watch, answer, cube, inside)
        values, labels = smooth_answer(answer, flags, smooth) if smooth else answer
        values, rest = (
            values.astype(np.float32, copy=False),
            (inside, severity, capture.pixel_mm, cube.geography, split, leaves),
        )
        if labels is not None:
            labels = labels.astype(np.min_scalar_type(values.shape[2]), copy=False)
            return DiseaseMap(labels, flags, values, None, self.classes, *rest)
        answered = np.isfinite(values[..., 0])
        image = np.where(answered, values[..., 0], np.nan)
        return DiseaseMap(answered.view(np.uint8), flags, None, image, None, *rest)

    @property
    def makes_maps(self) -> bool:
        return self.layout is None or isinstance(self.layout, Patches)

    def require_pixels(self) -> None:
        if self.layout and not self.makes_maps:
            raise ValueError(
                f"This model answers for whole {self.layout.noun}, so it makes no map. Use predict."
            )

    def _run(
        self, cube: Cube, inside: Mask | None, conversion: Plan, backend: str
    ) -> tuple[Answer, QualityFlags]:
        classify = self.classes is not None
        if not isinstance(self.layout, Patches):
            watch = new_watch(cube, self.familiarity, conversion)
            plan = on_backend(self.plan, backend)
            return plan.run(cube.pixels, inside, classify=classify, watch=watch), watch
        # It knows only the means of patches, which say little about a pixel.
        watch = new_watch(cube, None, conversion)
        check_quality(cube.pixels, inside, watch)
        answer = partial(self.answer_samples, backend=backend)
        return decided(map_patches(self.layout, cube, inside, answer), classify), watch

    def save(self, path: PathLike) -> None:
        """Write the model as one file. A step that has no stages cannot be saved."""
        refuse_to_overwrite([Path(path)], self.files)
        write_model(Path(path), self)


def apply_head(head: Plan, rows: Floats, backend: str = "native") -> Floats:
    first = head.stages[0]
    if isinstance(first, Network) and first.image:  # A plan would pass over rows with background.
        return Plan(first.outputs, head.stages[1:]).transform(first(rows))
    return on_backend(head, backend).transform(rows)


def load_model(path: PathLike) -> Model:
    """Open a model file. That runs no code from the file."""
    return Model(**read_model(Path(path)))
