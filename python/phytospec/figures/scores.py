"""Figures of training and of held-out predictions. A result is what `evaluate` returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phytospec.figures.canvas import GREEN, GREY, ORANGE, legend, panel, panels, styled

TITLES = {
    "auc": "AUC",
    "f1": "F1",
    "rmse": "RMSE",
    "r2": "R²",
    "balanced_accuracy": "balanced accuracy",
}
_MOST_NUMBERED_CLASSES = 20


@styled
def training_curves(trained: Any, *, ax: Any = None) -> Any:
    """Loss and accuracy by epoch, for a model, a fitted network, or each fold of a result."""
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
def metric_bars(results: Mapping[str, Any], *, ax: Any = None) -> Any:
    """A panel for each score, with a bar and its 95% interval for each named result."""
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
def reliability(result: Any, *, ax: Any = None) -> Any:
    """How often answers were right, against the probability that they were given."""
    ax, bins = panel(ax, (4.4, 4.2)), result.reliability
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
def roc_curves(results: Any, *, ax: Any = None) -> Any:
    """Each class of one result against the rest; or the mean over classes, for named results."""
    ax = panel(ax, (5.6, 4.2))
    curves = {}
    named = results if isinstance(results, Mapping) else {"": results}
    for name, result in named.items():
        if result.classes is None:
            raise ValueError("This is an evaluation of a number, so it has no ROC curve.")
        areas = result.per_class["auc"].dropna()
        areas = areas.iloc[1:] if len(result.classes) == 2 else areas
        if named is not results:
            curves = {
                f"{result.classes[i]} ({area:.3f})": _roc(result, i) for i, area in areas.items()
            }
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
def confusion_matrix(result: Any, *, ax: Any = None) -> Any:
    """Counts, shaded by their share of the true class."""
    if result.classes is None:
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
def predicted_against_true(result: Any, *, ax: Any = None) -> Any:
    if result.classes is not None:
        raise ValueError("This is an evaluation of classes. Draw its confusion matrix.")
    ax = panel(ax, (4.2, 4))
    truth, predicted = result.predictions["truth"], result.predictions["prediction"]
    ax.axline((truth.min(), truth.min()), slope=1, color=GREY, linewidth=1)
    ax.plot(truth, predicted, ".", color=GREEN, alpha=0.7, rasterized=len(truth) > 5000)
    ax.set(xlabel=f"true {result.target}", ylabel="held-out prediction")
    return ax


@styled
def early_detection(table: Any, *, ax: Any = None) -> Any:
    """The infected tissue that is found, by days before its symptoms, beside the false alarms.

    Parameters
    ----------
    table : DataFrame
        The `detection` of an evaluation with `trace_back`.

    Examples
    --------
    >>> save(early_detection(result.detection), "early.pdf")  # doctest: +SKIP
    """
    ax, days = panel(ax, (5, 3)), table["days_before_symptoms"]
    found = table["detected_percent"], table["detected_se"].fillna(0)
    ax.errorbar(days, *found, color=ORANGE, marker="o", label="infected tissue")
    ax.plot(days, table["false_alarm_percent"], color=GREEN, label="controls")
    ax.set(xlabel="days before symptoms", ylabel="called diseased (%)", ylim=(-3, 103))
    ax.invert_xaxis()
    ax.legend()
    return ax
