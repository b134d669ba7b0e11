"""scikit-learn's fitted models as stages."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import (
    discriminant_analysis,
    ensemble,
    linear_model,
    neighbors,
    neural_network,
    svm,
    tree,
)
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

from phytospec.aliases import Array, Floats
from phytospec.engine.learners import (
    MOST_NEIGHBOURS,
    Activation,
    Coupling,
    Forest,
    GaussianKernel,
    Neighbours,
    Power,
    Vote,
)
from phytospec.engine.stages import Affine, Softmax, Stage


def _scores(matrix: Floats, bias: Any, classify: bool) -> list[Stage]:
    """A linear output, and for classes its softmax. The sigmoid of z is the softmax of (0, z)."""
    if classify and len(matrix) == 1:
        matrix, bias = np.vstack([0 * matrix, matrix]), np.append(0, bias)
    return [Affine.dense(matrix, bias), *([Softmax(len(matrix))] if classify else [])]


def _linear(model: Any) -> list[Stage]:
    return _scores(np.atleast_2d(model.coef_), model.intercept_, is_classifier(model))


def _perceptron(model: Any) -> list[Stage]:
    stages: list[Stage] = []
    for weights, bias in zip(model.coefs_[:-1], model.intercepts_, strict=False):
        stages.append(Affine.dense(weights.T, bias))
        if model.activation != "identity":
            stages.append(Activation(len(bias), model.activation))
    return stages + _scores(model.coefs_[-1].T, model.intercepts_[-1], is_classifier(model))


def _neighbours(model: Any) -> list[Stage]:
    if model.n_neighbors > model.n_samples_fit_:
        raise ValueError(
            f"{model.n_samples_fit_} samples are too few for {model.n_neighbors} neighbours."
        )
    values = np.eye(len(model.classes_))[model._y] if is_classifier(model) else model._y[:, None]
    points, rule = np.asarray(model._fit_X), (int(model.n_neighbors), model.weights == "distance")
    return [Neighbours(points.shape[1], values.astype(np.float64), points, *rule)]


def _pair_weights(model: Any) -> tuple[Floats, Floats]:
    """The weight of each support vector in each pair's margin, and the pairs' biases."""
    ends = np.cumsum(model.n_support_)
    members = [slice(end - size, end) for end, size in zip(ends, model.n_support_, strict=True)]
    pairs = list(combinations(range(len(ends)), 2))
    weights = np.zeros((ends[-1], len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        weights[members[first], pair] = model.dual_coef_[second - 1, members[first]]
        weights[members[second], pair] = model.dual_coef_[first, members[second]]
    sign = -1 if len(pairs) == 1 else 1  # scikit-learn turns a lone pair round.
    return sign * weights, sign * model.intercept_


def _support_vectors(model: Any) -> list[Stage]:
    points, gamma, after = model.support_vectors_, float(model._gamma), list[Stage]()
    if not len(points):  # All targets lie within a regressor's tolerance.
        return [Affine.dense(np.zeros((1, model.n_features_in_)), model.intercept_)]
    if not is_classifier(model):
        weights, bias = model.dual_coef_.T, model.intercept_
    elif hasattr(model, "predict_proba"):
        weights, bias = _pair_weights(model)
        weights, bias = -model._probA * weights, -model._probA * bias - model._probB
        after = [Activation(len(bias), "logistic"), Coupling(len(bias))]
    else:
        # A sample on the margin gets odds of about 7 to 1.
        weights, bias = (2 * part for part in _pair_weights(model))
        after = [Vote(len(bias)), Softmax(len(model.classes_))]
    if model.kernel == "linear":
        return [Affine.dense(weights.T @ points, bias), *after]
    if model.kernel == "rbf":
        return [GaussianKernel(points.shape[1], weights, points, gamma, bias), *after]
    count = len(points)
    bend = Power(count, int(model.degree)) if model.kernel == "poly" else Activation(count, "tanh")
    return [Affine.dense(gamma * points, model.coef0), bend, Affine.dense(weights.T, bias), *after]


def _forest(model: Any) -> list[Stage]:
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    answers = np.concatenate([each.value[each.children_left < 0, 0] for each in trees])
    values, rows = np.unique(answers, axis=0, return_inverse=True)
    leaves = np.cumsum([each.n_leaves for each in trees])[:-1]
    parts = list(map(_nodes, trees, np.split(rows.ravel(), leaves)))
    sizes, thresholds, features, children = map(np.concatenate, zip(*parts, strict=True))
    bounds = np.append(0, np.cumsum(sizes))
    return [Forest(model.n_features_in_, values, bounds, thresholds, features, children)]


def _nodes(fitted: Any, rows: Array) -> tuple[Array, Floats, Array, Array]:
    """A tree as its distinct leaves, then its splits from the bottom up."""
    splits = np.flatnonzero(fitted.children_left >= 0)[::-1]
    distinct, leaf = np.unique(rows, return_inverse=True)
    count = len(distinct)
    place = np.empty(fitted.node_count, np.uint32)
    place[fitted.children_left < 0], place[splits] = leaf, count + np.arange(len(splits))
    exact = fitted.threshold[splits]
    limits = exact.astype(np.float32)  # Rounded down, they part float32 values just as before.
    limits = np.where(limits > exact, np.nextafter(limits, np.float32(-np.inf)), limits)
    below = np.column_stack([fitted.children_left[splits], fitted.children_right[splits]])
    return (
        np.array([count, len(splits)]),
        np.append(distinct, limits).astype(np.float32),
        np.append(np.zeros(count), fitted.feature[splits]).astype(np.uint32),
        np.vstack([np.arange(count).repeat(2).reshape(-1, 2), place[below]]).astype(np.uint32),
    )


def _scaled_target(model: Any) -> list[Stage]:
    zero, one = model.transformer_.inverse_transform([[0.0], [1.0]])
    return [
        *SKLEARN_MODELS[type(model.regressor_)](model.regressor_),
        Affine.diagonal(one - zero, zero),
    ]


def _kinds(module: Any, names: str) -> list[type]:
    return [getattr(module, name) for name in names.split()]


# By exact type, since a subclass may predict in its own way.
SKLEARN_MODELS: dict[type, Callable[[Any], list[Stage]]] = {
    kind: describe
    for describe, kinds in (
        (_linear, _kinds(linear_model, "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet")),
        (_linear, _kinds(linear_model, "ElasticNetCV LogisticRegression RidgeClassifier")),
        (_linear, [discriminant_analysis.LinearDiscriminantAnalysis, svm.LinearSVC, svm.LinearSVR]),
        (_scaled_target, [TransformedTargetRegressor]),
        (_perceptron, _kinds(neural_network, "MLPClassifier MLPRegressor")),
        (_neighbours, _kinds(neighbors, "KNeighborsClassifier KNeighborsRegressor")),
        (_support_vectors, _kinds(svm, "SVC NuSVC SVR NuSVR")),
        (_forest, _kinds(ensemble, "RandomForestClassifier RandomForestRegressor")),
        (_forest, _kinds(ensemble, "ExtraTreesClassifier ExtraTreesRegressor")),
        (_forest, _kinds(tree, "DecisionTreeClassifier DecisionTreeRegressor")),
    )
    for kind in kinds
}


def has_stages(model: Any) -> bool:
    """Whether `SKLEARN_MODELS` can describe it. Its settings tell, before it is fitted."""
    describe = SKLEARN_MODELS.get(type(model))
    if describe is _neighbours:
        is_euclidean = model.metric in ("euclidean", "l2") or (model.metric, model.p) == (
            "minkowski",
            2,
        )
        is_plain = model.weights in (None, "uniform", "distance") and not model.metric_params
        return is_euclidean and is_plain and model.n_neighbors <= MOST_NEIGHBOURS
    if describe is _support_vectors:
        is_polynomial = model.kernel == "poly" and 0 < model.degree <= 64
        is_known = is_polynomial or model.kernel in ("linear", "rbf", "sigmoid")
        return is_known and not getattr(model, "break_ties", False)
    if describe is _scaled_target:
        return type(model.transformer) is StandardScaler and has_stages(model.regressor)
    if type(model) is linear_model.LogisticRegression:
        # Before scikit-learn 1.8, these reached their probabilities in other ways.
        return model.solver != "liblinear" and getattr(model, "multi_class", "") not in (
            "ovr",
            "multinomial",
        )
    return describe is not None and getattr(model, "loss", "") != "poisson"
