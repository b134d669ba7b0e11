"""A trained model: it predicts, maps, and is saved."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, Floats, Mask, PathLike
from phytospec.data.bands import describe_bands
from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.datasets.dataset import Dataset, Request
from phytospec.datasets.kinds.base import Plans, SampleKind
from phytospec.engine.plan import Plan
from phytospec.io.atomic import refuse_to_overwrite
from phytospec.measure.disease_map import DiseaseMap
from phytospec.measure.severity import Severity
from phytospec.measure.sinks import MapArrays
from phytospec.model.answers import Answers, decide
from phytospec.model.input_adapter import InputAdapter
from phytospec.model.intensity import IntensityRange
from phytospec.model.mapping import CubeMapping
from phytospec.model.masking import Masking
from phytospec.model.model_records import read_model, write_model
from phytospec.model.novelty import NoveltyDetector
from phytospec.model.stream import Stream
from phytospec.model.summary import TrainingSummary
from phytospec.nn.stage import Network
from phytospec.options.data import DataOptions, IntervalOptions, PredictOptions, TransferOptions
from phytospec.options.declaring import takes
from phytospec.options.maps import MapOptions, StreamOptions


@dataclass(eq=False, repr=False)
class Model:
    """Made by `train` or `load_model`. `classes` is None for a regressor."""

    plans: Plans
    kind: SampleKind
    wavelengths: Floats | None
    classes: Array | None
    target: str
    recipe: str
    severity: Severity
    intensity: IntensityRange
    curves: dict[str, list[float]] = field(default_factory=dict)  # A network's, by epoch.
    steps: list[Any] = field(default_factory=list)  # The fitted estimators; a file has none.
    files: tuple[Path, ...] = ()  # What it was trained on.
    novelty: NoveltyDetector | None = None  # Files before format 3 have none.
    methods: str = ""  # How it was trained, as a paragraph.
    masking: Masking = field(default_factory=Masking)
    summary: TrainingSummary = field(default_factory=TrainingSummary)

    @property
    def task(self) -> str:
        return "regress" if self.classes is None else "classify"

    def __repr__(self) -> str:
        bands = describe_bands(self.plan.inputs, self.wavelengths)
        return f"<Model {self.recipe}: {self.task} {self.target} from {bands}>"

    @property
    def plan(self) -> Plan:
        """What each spectrum goes through."""
        return self.plans.steps

    @property
    def network(self) -> Network | None:
        return self.plans.network

    @takes(PredictOptions)
    def predict(self, data: Any, options: PredictOptions) -> Array:
        """A class or a number for each spectrum, series or cube, whichever it learnt from.

        One that has missing values or an empty mask gets None or NaN. `data` is as for `train`;
        a plain (n, bands) array also works.
        """
        answers = self.answer(self.read(data, options), options.backend)
        return decide(answers.warned().values, self.classes)

    @takes(PredictOptions)
    def predict_proba(self, data: Any, options: PredictOptions) -> Floats:
        """A row of probabilities for each answer of `predict`, with NaN where there is none."""
        if self.classes is None:
            raise ValueError("This model predicts a number, so it has no probabilities.")
        return self.answer(self.read(data, options), options.backend).warned().values

    @takes(IntervalOptions)
    def predict_interval(self, data: Any, options: IntervalOptions) -> Floats:
        """Bounds on each number of `predict`, from the errors on held-out groups in training.

        They hold for data like the training data, and not for rows that are `unfamiliar`.

        Returns
        -------
        ndarray of shape (n, 2)
            The lower and the upper ends.

        Examples
        --------
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 5))
        >>> model = ps.train(ps.Spectra(x, meta={"oil": x[:, 0]}), "oil", recipe="pls")
        >>> model.predict_interval(x[:3], level=0.8).shape
        (3, 2)
        """
        reach = self.summary.reach(options.level)
        found = self.answer(self.read(data, options), options.backend).warned()
        return found.values + np.array([-reach, reach])

    @takes(TransferOptions)
    def transfer(self, new: Any, options: TransferOptions) -> "Model":
        """Make a model for another instrument or season. This one stays as it is.

        Give `reference` if the same samples were measured on the old instrument, or `target` if
        some answers are known. With neither, only the spectra's mean is matched, except along
        the direction of disease, and the result cannot be checked.

        Parameters
        ----------
        new : Spectra, Study, path or array_like of shape (n, bands)
            From the new instrument.

        Returns
        -------
        Model
            It takes the new instrument's bands. Its `methods` say what was done and checked.

        Examples
        --------
        >>> import phytospec as ps
        >>> x = np.random.default_rng(0).random((40, 5))
        >>> model = ps.train(ps.Spectra(x, meta={"oil": x[:, 0]}), "oil", recipe=ps.models.PLS())
        >>> moved = model.transfer(x[:8] + 0.1, reference=x[:8])
        >>> bool(np.allclose(moved.predict(x + 0.1), model.predict(x), atol=0.01))
        True
        """
        from phytospec.model.transfer import transfer

        return transfer(self, new, options)

    @takes(DataOptions)
    def unfamiliar(self, data: Any, options: DataOptions) -> Mask:
        """For each answer of `predict`, whether its spectrum is unlike the training data."""
        return self.answer(self.read(data, options)).unfamiliar

    def read(self, data: Any, options: DataOptions = DataOptions()) -> Dataset:
        """Samples of the kind that this model takes, in their own bands and scale."""
        from phytospec.datasets.reading import read_dataset  # Mapping does without pandas.

        return read_dataset(data, self.kind, Request(options))

    @property
    def input_adapter(self) -> InputAdapter:
        known = self.wavelengths, self.intensity, self.novelty
        return InputAdapter(self.plan, *known, self.kind.converts_bands)

    def plans_after(self, conversion: Plan) -> Plans:
        if not conversion.stages:
            return self.plans
        steps = Plan(conversion.inputs, [*conversion.stages, *self.plan.stages])
        context = self.plans.context and self.plans.context.after(conversion)
        return self.plans._replace(steps=steps, context=context)

    def answer(self, data: Dataset, backend: str = "auto") -> Answers:
        """One for each thing that `predict` answers for, such as a cube for all its patches."""
        spectra, kind = data.spectra, self.kind
        conversion = self.input_adapter.of_table(spectra)
        values = replace(self, plans=self.plans_after(conversion)).answer_samples(data, backend)
        strange = np.zeros(len(values), bool)
        if self.novelty is not None:
            are_pixels = spectra.has(*PLACE_COLUMNS) and not spectra.has("area_px")
            rows = conversion.transform(spectra.values) if conversion.stages else spectra.values
            strange = self.novelty.unfamiliar(rows, are_pixels)
            strange |= False if are_pixels else self.summary.unfamiliar(rows)
            strange &= np.isfinite(values[:, 0])
        firsts, means = kind.pool(data, values)
        strange_shares = kind.pool(data, 1.0 * strange[:, None])[1][:, 0]
        return Answers(kind.pooled_meta(data, firsts), means, strange_shares > 0.5)

    def answer_samples(self, data: Dataset, backend: str = "native") -> Floats:
        """The probabilities, or the (n, 1) values, with NaN rows where there is no answer."""
        values = self.kind.answer(data, self.plans, backend)
        values[~np.isfinite(values).all(axis=1)] = np.nan
        return values

    @takes(MapOptions)
    def map(self, cube: Cube | PathLike | ArrayLike, options: MapOptions) -> DiseaseMap:
        """Answer for each pixel in `mask`: "auto" for the leaves, None for all, or an image.

        A model that has learnt the background, or a field, chooses its own pixels for "auto".
        `mask` may also be a function from the cube to an image. If that image has several whole
        numbers besides 0, they are the leaves' numbers.
        """
        self.kind.require_maps()
        capture = Capture.of(cube).with_defaults(options)
        mapping = CubeMapping(self, capture.open(), options, capture.pixel_mm, capture.layout)
        arrays = MapArrays(mapping.info)
        mapping.run([arrays])
        return DiseaseMap(mapping.info, *arrays.images)

    @takes(StreamOptions)
    def stream(self, wavelengths: ArrayLike | None, options: StreamOptions) -> Stream:
        """Start mapping a line-scan camera's lines as they come. There is no mask.

        Parameters
        ----------
        wavelengths : array_like of shape (bands,), or None
            The camera's, in nm.

        Returns
        -------
        Stream
            `push(lines)` gives the map of the lines that are finished, and `close()` the rest.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> stream = ps.train(table, recipe="pls").stream(None, white=1000)
        >>> stream.push([[[100, 200, 400], [400, 200, 100]]]).labels
        array([[1, 2]], dtype=uint8)
        >>> stream.close().labels.shape
        (0, 2)
        """
        return Stream(self, wavelengths, options)

    def save(self, path: PathLike) -> None:
        """Write the model as one file. A step that has no stages cannot be saved."""
        refuse_to_overwrite([Path(path)], self.files)
        write_model(Path(path), self)


def load_model(path: PathLike) -> Model:
    """Open a model file. That runs no code from the file."""
    return Model(**read_model(Path(path)))
