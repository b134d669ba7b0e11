"""A trained model: it predicts, maps, and is saved."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Array, DataSource, Floats, Mask, PathLike
from phytospec.data.bands import describe_bands
from phytospec.data.capture import PLACE_COLUMNS, Capture
from phytospec.data.cube import Cube
from phytospec.data.notebook_hook import ShownInNotebooks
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
class Model(ShownInNotebooks):
    """A trained model, which predicts for spectra and maps cubes.

    It is made by `train` or `load_model`.

    Attributes
    ----------
    classes : ndarray of shape (classes,) or None
        The names of the classes. None if it predicts a number.
    wavelengths : ndarray of shape (bands,) or None
        Those of the training data, in nm.
    target : str
        The column that it predicts.
    recipe : str
        The name of the recipe that it was trained by.
    methods : str
        How it was trained, as a paragraph for a paper's methods.
    curves : dict of str to list of float
        A network's loss and accuracy in each epoch.
    steps : list of estimators
        The fitted steps. A model that was loaded from a file has none.

    Examples
    --------
    >>> import phytospec as ps
    >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
    >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
    >>> model
    <Model pls: classify label from 20 bands (400-1000 nm)>
    """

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
    def task(self) -> Literal["classify", "regress"]:
        """Whether it predicts a class ("classify") or a number ("regress").

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> model.task
        'classify'
        """
        return "regress" if self.classes is None else "classify"

    def __repr__(self) -> str:
        bands = describe_bands(self.plan.inputs, self.wavelengths)
        return f"<Model {self.recipe}: {self.task} {self.target} from {bands}>"

    @property
    def plan(self) -> Plan:
        """What each spectrum goes through.

        :meta private:
        """
        return self.plans.steps

    @property
    def network(self) -> Network | None:
        """:meta private:"""
        return self.plans.network

    @takes(PredictOptions)
    def predict(self, data: DataSource, options: PredictOptions) -> Array:
        """Give a class or a number for each sample.

        A sample is a spectrum, a series or a cube, whichever the model learnt from.

        Parameters
        ----------
        data : Spectra, Cube, Study, path or array_like of shape (n, bands)
            The samples, in any form that `train` takes.

        Returns
        -------
        ndarray of shape (n,)
            A sample with missing values or an empty mask gets None or NaN.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> model.predict([[0.4, 0.2, 0.1]]).tolist()
        ['rust']
        """
        answers = self.answer(self.read(data, options), options.backend)
        return decide(answers.warned().values, self.classes)

    @takes(PredictOptions)
    def predict_proba(self, data: DataSource, options: PredictOptions) -> Floats:
        """Give the probability of each class, for each sample.

        Parameters
        ----------
        data : Spectra, Cube, Study, path or array_like of shape (n, bands)
            The samples, in any form that `train` takes.

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of ``classes``, with NaN where there is no answer.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> model.predict_proba([[0.4, 0.2, 0.1]]).argmax(axis=1)
        array([1])
        """
        if self.classes is None:
            raise ValueError("This model predicts a number, so it has no probabilities.")
        return self.answer(self.read(data, options), options.backend).warned().values

    @takes(IntervalOptions)
    def predict_interval(self, data: DataSource, options: IntervalOptions) -> Floats:
        """Give a range for each predicted number.

        Its width comes from the errors on held-out groups in training. So it holds for data like
        the training data, and not for rows that are ``unfamiliar``.

        Parameters
        ----------
        data : Spectra, Cube, Study, path or array_like of shape (n, bands)
            The samples, in any form that `train` takes.

        Returns
        -------
        ndarray of shape (n, 2)
            The lower and the upper ends, in the target's unit.

        Examples
        --------
        >>> import numpy as np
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
    def transfer(self, new: DataSource, options: TransferOptions) -> "Model":
        """Make a model for another instrument or season. This one stays as it is.

        Give ``reference`` if the same samples were measured on the old instrument, or ``target`` if
        some answers are known. With neither, the new spectra's mean is matched to the old, except
        where disease would change it, and the result cannot be checked.

        Parameters
        ----------
        new : Spectra, Study, path or array_like of shape (n, bands)
            Data from the new instrument.

        Returns
        -------
        Model
            It takes the new instrument's bands. Its ``methods`` say what was done and checked.

        Examples
        --------
        >>> import numpy as np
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
    def unfamiliar(self, data: DataSource, options: DataOptions) -> Mask:
        """Tell which samples are unlike the training data. Do not trust their predictions.

        Parameters
        ----------
        data : Spectra, Cube, Study, path or array_like of shape (n, bands)
            The samples, in any form that `train` takes.

        Returns
        -------
        ndarray of bool, of shape (n,)
            One for each answer of ``predict``.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> leaves = ps.extract(sheet, per="cube")
        >>> leaves.values[0] = leaves.values[0, ::-1]  # No leaf looks like this.
        >>> model.unfamiliar(leaves)[:2]
        array([ True, False])
        """
        return self.answer(self.read(data, options)).unfamiliar

    def read(self, data: DataSource, options: DataOptions = DataOptions()) -> Dataset:
        """Samples of the kind that this model takes, in their own bands and scale.

        :meta private:
        """
        from phytospec.datasets.reading import read_dataset  # Mapping does without pandas.

        return read_dataset(data, self.kind, Request(options))

    @property
    def input_adapter(self) -> InputAdapter:
        """:meta private:"""
        known = self.wavelengths, self.intensity, self.novelty
        return InputAdapter(self.plan, *known, self.kind.converts_bands)

    def plans_after(self, conversion: Plan) -> Plans:
        """:meta private:"""
        if not conversion.stages:
            return self.plans
        steps = Plan(conversion.inputs, [*conversion.stages, *self.plan.stages])
        context = self.plans.context and self.plans.context.after(conversion)
        return self.plans._replace(steps=steps, context=context)

    def answer(self, data: Dataset, backend: str = "auto") -> Answers:
        """One for each thing that `predict` answers for, such as a cube for all its patches.

        :meta private:
        """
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
        """The probabilities, or the (n, 1) values, with NaN rows where there is no answer.

        :meta private:
        """
        values = self.kind.answer(data, self.plans, backend)
        values[~np.isfinite(values).all(axis=1)] = np.nan
        return values

    @takes(MapOptions)
    def map(self, cube: Cube | PathLike | ArrayLike, options: MapOptions) -> DiseaseMap:
        """Give an answer for every leaf pixel of a cube.

        With ``mask="auto"``, a model that has learnt the background, or a field, chooses its own
        pixels. If a function given as ``mask`` returns several whole numbers besides 0, they are
        taken as the leaves' numbers.

        Parameters
        ----------
        cube : Cube, path or array_like of shape (lines, samples, bands)
            Reflectance, or raw counts together with ``white`` and ``dark``.

        Returns
        -------
        DiseaseMap
            Each pixel's label and probabilities, and each leaf's measurements.

        Examples
        --------
        >>> import phytospec as ps
        >>> sheet = ps.simulate.write_trial("trial", plants=4, days=[8], shape=(32, 48, 20))
        >>> model = ps.train(sheet, target="label", group="plant", recipe="pls")
        >>> found = model.map(ps.read_study(sheet).open(0))
        >>> found.labels.shape
        (32, 48)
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
            Its ``push`` gives the map of the lines that are finished, and its ``close`` the rest.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> stream = model.stream(None, white=1000)
        >>> stream.push([[[100, 200, 400], [400, 200, 100]]]).labels
        array([[1, 2]], dtype=uint8)
        """
        return Stream(self, wavelengths, options)

    def save(self, path: PathLike) -> None:
        """Write the model as one file, which `load_model` opens.

        Every built-in recipe can be saved. A step of your own that phytospec cannot describe as
        plain numbers is refused.

        Parameters
        ----------
        path : path
            The file to write. Its usual ending is ``.phytospec``.

        Examples
        --------
        >>> import phytospec as ps
        >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
        >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
        >>> model = ps.train(table, recipe="pls")
        >>> model.save("rust.phytospec")
        """
        refuse_to_overwrite([Path(path)], self.files)
        write_model(Path(path), self)


def load_model(path: PathLike) -> Model:
    """Open a model file. No code from the file is run.

    Parameters
    ----------
    path : path
        A file that ``Model.save`` or ``phytospec train`` wrote.

    Returns
    -------
    Model
        It gives the same answers as the one that was saved.

    Examples
    --------
    >>> import phytospec as ps
    >>> rows = [[0.1, 0.2, 0.4], [0.4, 0.2, 0.1]] * 3
    >>> table = ps.Spectra(rows, meta={"label": ["healthy", "rust"] * 3})
    >>> model = ps.train(table, recipe="pls")
    >>> model.save("rust.phytospec")
    >>> ps.load_model("rust.phytospec").classes.tolist()
    ['healthy', 'rust']
    """
    return Model(**read_model(Path(path)))
