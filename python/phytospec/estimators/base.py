"""Base classes: a fitted step describes itself as stages."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from phytospec.aliases import Array, Floats, Indices
from phytospec.engine.pixels import as_readable
from phytospec.engine.plan import Plan
from phytospec.engine.stages import Stage
from phytospec.estimators.targets import number_classes
from phytospec.io.headings import heading_wavelengths, wavelength_headings
from phytospec.kernels.arrays import as_wavelengths


class StagedEstimator(BaseEstimator):
    """An estimator whose `fit` sets `plan_`, which then runs on tables and on cubes alike."""

    plan_: Plan
    n_features_in_: int
    _allows_nan = False
    # Steps whose result would change with the wavelengths treat a DataFrame as they do its array.
    _reads_column_names = True

    def _note_wavelengths(self, X: ArrayLike) -> None:
        """Take them from the `wavelengths` argument, from `Spectra`, or from column names."""
        given = getattr(self, "wavelengths", None)
        if given is None and hasattr(X, "columns"):
            given = (
                heading_wavelengths(list(map(str, X.columns))) if self._reads_column_names else None
            )
        elif given is None:
            given = getattr(X, "wavelengths", None)
        self.wavelengths_in_ = as_wavelengths(given, self.n_features_in_)

    def _spectra(self, X: ArrayLike, *, reset: bool) -> Array:
        # Validation takes ten times as long as transforming a few spectra.
        if (
            type(X) is np.ndarray
            and self._allows_nan
            and not (reset or hasattr(self, "feature_names_in_"))
            and X.shape[1:] == (self.n_features_in_,)
            and X.dtype.kind == "f"
            and len(X) > 0
        ):
            return as_readable(X)
        return as_readable(
            validate_data(self, X, reset=reset, ensure_all_finite=not self._allows_nan)
        )

    def _run(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "plan_"):
            check_is_fitted(self, "plan_")
        return self.plan_.transform(self._spectra(X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._allows_nan
        return tags


class StagedTransformer(TransformerMixin, StagedEstimator):
    """A preprocessing step. A NaN spoils only the spectrum that holds it."""

    _allows_nan = True

    def _stages(self, spectra: Array) -> list[Stage]:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Prepare the step for spectra like these.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Training spectra.
        y : None
            It is ignored.

        Returns
        -------
        self
            The fitted step.
        """
        spectra = self._spectra(X, reset=True)
        self._note_wavelengths(X)
        self.plan_ = Plan(spectra.shape[1], self._stages(spectra))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Apply the step. float32 stays float32, and a NaN spoils only its own spectrum.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples, outputs)
            One row for each spectrum.
        """
        return self._run(X)

    def __sklearn_tags__(self) -> Any:
        return keeping_float32(super().__sklearn_tags__())


class NamingTransformer(StagedTransformer):
    """A step whose outputs are not its input's bands. `wavelengths_` are theirs, or None."""

    wavelengths_: Floats | None

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        self.wavelengths_ = None
        return super().fit(X, y)

    def _output_names(self) -> list[str]:
        if self.wavelengths_ is not None:
            return wavelength_headings(self.wavelengths_)
        return [f"{type(self).__name__.lower()}{index}" for index in range(self.plan_.outputs)]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        # The mixin checks that the step is fitted, and that the names are those it was fitted on.
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self._output_names(), object)


class StagedClassifier(ClassifierMixin, StagedEstimator):
    """A classifier whose plan ends in probabilities."""

    def _classes(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Indices]:
        """Check the training data, set `classes_`, and return each sample's class number."""
        spectra, names = validate_data(self, X, y)
        check_classification_targets(names)
        self.classes_, numbers = number_classes(names)
        return as_readable(spectra), numbers

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples, classes)
            The columns are in the order of ``classes_``.
        """
        return self._run(X)

    def predict(self, X: ArrayLike) -> Array:
        """Give the most probable class.

        Parameters
        ----------
        X : array_like of shape (samples, bands)
            Spectra with the bands that ``fit`` saw.

        Returns
        -------
        ndarray of shape (samples,)
            Class names, as in ``classes_``.
        """
        winners = self._run(X).argmax(axis=1)
        return self.classes_[winners]


def keeping_float32(tags: Any) -> Any:
    tags.transformer_tags.preserves_dtype = ["float64", "float32"]
    return tags
