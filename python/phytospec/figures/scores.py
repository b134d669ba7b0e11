"""Figures of training and of held-out predictions. A result is what `evaluate` returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from phytospec.figures.canvas import (
    GREEN,
    GREY,
    ORANGE,
    GivenPanels,
    Panels,
    legend,
    panel,
    panels,
    styled,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from phytospec.evaluation.evaluate import Evaluation
    from phytospec.model.model import Model
    from phytospec.models import NetClassifier, NetRegressor

TITLES = {
    "auc": "AUC",
    "f1": "F1",
    "rmse": "RMSE",
    "r2": "R²",
    "balanced_accuracy": "balanced accuracy",
}
_MOST_NUMBERED_CLASSES = 20


@styled
def training_curves(
    trained: Model | Evaluation | NetClassifier | NetRegressor, *, ax: GivenPanels = None
) -> Panels:
    """Plot a network's loss and accuracy in each epoch.

    Parameters
    ----------
    trained : Model, Evaluation, NetClassifier or NetRegressor
        It must have trained a network. An evaluation gives a line for each fold.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: two for classes, or one for a number. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> network = ps.models.NetRegressor("cbam-cnn", epochs=1)
    >>> recipe = make_pipeline(ps.preprocess.GramianAngularField(), network)
    >>> axes = ps.figures.training_curves(ps.train(table, "oil", recipe=recipe))
    """
    curves = getattr(trained, "curves_", None) or trained.curves
    if not curves:
        raise ValueError("Only a network has training curves.")
    folds = curves if isinstance(curves, list) else [curves]
    names = [name for name in ("loss", "accuracy") if name in folds[0]]
    axes = panels(len(names), 2, (4.2, 3), ax)
    for each, name in zip(axes, names, strict=True):
        lines = {}
        for fold in folds:
            for part, key, colour in (
                ("training", name, GREEN),
                ("validation", f"validation_{name}", ORANGE),
            ):
                if key in fold:
                    epochs, mark = range(1, len(fold[key]) + 1), "-" if len(fold[key]) > 1 else "o"
                    (lines[part],) = each.plot(epochs, fold[key], mark, color=colour, linewidth=0.9)
        each.set(xlabel="epoch", ylabel=name)
        each.locator_params(axis="x", integer=True, min_n_ticks=1)
        legend(each, list(lines.values()), list(lines))
    return axes


@styled
def metric_bars(results: Mapping[str, Evaluation], *, ax: GivenPanels = None) -> Panels:
    """Plot several evaluations side by side, with a bar and a 95% interval for each score.

    Parameters
    ----------
    results : mapping of str to Evaluation
        Each evaluation, under the name to show.
    ax : sequence of matplotlib.axes.Axes, optional
        The axes to draw on: one for each score. By default, a new figure is made.

    Returns
    -------
    ndarray of matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((40, 6))
    >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
    >>> result = ps.evaluate(table, recipe="pls")
    >>> axes = ps.figures.metric_bars({"PLS-DA": result})
    """
    first = next(iter(results.values()))
    names = [name for name in first.intervals if name != "recall"]  # It is balanced accuracy.
    width = (8 + max(map(len, results)) / 14) / len(names)
    axes = panels(len(names), 4, (width, 0.8 + 0.2 * len(results)), ax, sharey=True)
    places = np.arange(len(results))
    for each, name in zip(axes, names, strict=True):
        each.barh(
            places, [result.metrics[name] for result in results.values()], color=GREEN, alpha=0.7
        )
        ends = np.array([result.intervals[name] for result in results.values()])
        each.hlines(places, *ends.T, color="black", linewidth=1)
        each.set(xlabel=TITLES.get(name, name), ylim=(len(results) - 0.4, -0.6))
        if first.classes is not None:
            each.set_xlim(0, 1)
    axes[0].set_yticks(places, list(results))
    return axes


@styled
def reliability(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Plot how often answers were right, against the probability that they were given.

    Parameters
    ----------
    result : Evaluation
        What `phytospec.evaluate` returns for classes.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((40, 6))
    >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
    >>> result = ps.evaluate(table, recipe="pls")
    >>> ax = ps.figures.reliability(result)
    """
    ax, bins = panel(ax, (4.4, 4.2)), result.reliability
    assert result.classes is not None  # A number has no reliability.
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    ax.plot(bins["probability"], bins["right"], "o-", color=GREEN)
    ends = min(1 / len(result.classes), bins["right"].min()) - 0.02, 1.02
    ax.set(xlabel="probability of the answer", ylabel="share right", xlim=ends, ylim=ends)
    return ax


def _roc(result: Any, index: int) -> tuple[Any, Any]:
    from sklearn.metrics import roc_curve

    is_member = result.predictions["truth"].to_numpy() == result.classes[index]
    return roc_curve(is_member, result.probabilities[:, index], sample_weight=result.weights)[:2]


@styled
def roc_curves(results: Evaluation | Mapping[str, Evaluation], *, ax: Axes | None = None) -> Axes:
    """Plot ROC curves, with the area under each.

    Parameters
    ----------
    results : Evaluation, or mapping of str to Evaluation
        One evaluation gives a curve for each class against the rest. Named ones each give their
        mean over the classes.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((40, 6))
    >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
    >>> result = ps.evaluate(table, recipe="pls")
    >>> ax = ps.figures.roc_curves(result)
    """
    ax = panel(ax, (5.6, 4.2))
    curves = {}
    named = results if isinstance(results, Mapping) else {"": results}
    for name, result in named.items():
        if result.classes is None or result.per_class is None:
            raise ValueError("This is an evaluation of a number, so it has no ROC curve.")
        areas = result.per_class["auc"].dropna()
        areas = areas.iloc[1:] if len(result.classes) == 2 else areas
        if named is not results:
            curves = {f"{result.classes[i]} ({areas[i]:.3f})": _roc(result, i) for i in areas.index}
        elif len(areas):
            grid = np.linspace(0, 1, 501)
            mean = np.mean([np.interp(grid, *_roc(result, index)) for index in areas.index], axis=0)
            curves[f"{name} ({result.metrics['auc']:.3f})"] = np.append(0, grid), np.append(0, mean)
    lines = [ax.plot(*curve)[0] for curve in curves.values()]
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    ax.set(xlabel="false positive rate", ylabel="true positive rate", title="ROC (AUC)")
    legend(ax, lines, list(curves), loc="lower right")
    return ax


@styled
def confusion_matrix(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Show what each true class was called. Counts are shaded by their share of the class.

    Parameters
    ----------
    result : Evaluation
        What `phytospec.evaluate` returns for classes.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((40, 6))
    >>> table = ps.Spectra(x, meta={"label": np.where(x[:, 1] > 0.5, "rust", "healthy")})
    >>> result = ps.evaluate(table, recipe="pls")
    >>> ax = ps.figures.confusion_matrix(result)
    """
    if result.classes is None or result.confusion is None:
        raise ValueError("This is an evaluation of a number, so it has no confusion matrix.")
    counts, names = result.confusion, [str(name)[:24] for name in result.classes]
    side = min(2.6 + 0.32 * len(names), 12)
    ax = panel(ax, (side, side))
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    ax.imshow(shares, cmap="BuGn", vmin=0, vmax=1)
    if len(names) <= _MOST_NUMBERED_CLASSES:
        for (true, called), count in np.ndenumerate(counts):
            colour = "white" if shares[true, called] > 0.6 else "black"
            ax.text(called, true, count or "", ha="center", va="center", color=colour, fontsize=8)
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="predicted", ylabel="true")
    return ax


@styled
def predicted_against_true(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Plot each held-out prediction against the true number.

    Parameters
    ----------
    result : Evaluation
        What `phytospec.evaluate` returns for a number.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> x = np.random.default_rng(0).random((30, 6))
    >>> table = ps.Spectra(x, [500, 550, 600, 650, 700, 750], {"oil": x[:, 1] - x[:, 4]})
    >>> ax = ps.figures.predicted_against_true(ps.evaluate(table, "oil", recipe="pls"))
    """
    if result.classes is not None:
        raise ValueError("This is an evaluation of classes. Draw its confusion matrix.")
    ax = panel(ax, (4.2, 4))
    truth, predicted = result.predictions["truth"], result.predictions["prediction"]
    ax.axline((truth.min(), truth.min()), slope=1, color=GREY, linewidth=1)
    ax.plot(truth, predicted, ".", color=GREEN, alpha=0.7, rasterized=len(truth) > 5000)
    ax.set(xlabel=f"true {result.target}", ylabel="held-out prediction")
    return ax


@styled
def early_detection(table: DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the infected tissue that is found, by days before its symptoms, and false alarms.

    Parameters
    ----------
    table : DataFrame
        The ``detection`` of an evaluation with ``trace_back=True``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> import phytospec as ps
    >>> table = pd.DataFrame({"days_before_symptoms": [4, 2], "detected_percent": [30, 80]})
    >>> ax = ps.figures.early_detection(table.assign(detected_se=5, false_alarm_percent=2))
    """
    ax, days = panel(ax, (5, 3)), table["days_before_symptoms"]
    found = table["detected_percent"], table["detected_se"].fillna(0)
    ax.errorbar(days, *found, color=ORANGE, marker="o", label="infected tissue")
    ax.plot(days, table["false_alarm_percent"], color=GREEN, label="controls")
    ax.set(xlabel="days before symptoms", ylabel="called diseased (%)", ylim=(-3, 103))
    ax.invert_xaxis()
    ax.legend()
    return ax
