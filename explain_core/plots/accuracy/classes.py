"""Accuracy in predicting classes: ROC, calibration and confusion."""

import numpy as np
import pandas as pd

from explain_core.models.accuracy import Accuracy
from explain_core.plots.accuracy.chart import (
    HEIGHT,
    AccuracyChart,
    curves_table,
    diagonal,
    titled_axis,
)
from explain_core.plots.drawing import Help
from explain_core.plots.style import (
    ACCENT,
    SERIES,
    Spec,
    chart,
    lines_axis,
    literal,
    tint,
)
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted

_MOST_WRITTEN_CLASSES = 12


def _per_class(traces: list[Spec], labels: list, titles: tuple[str, str], top: float) -> Spec:
    """Curves of shares against shares, with the diagonal."""
    dashes = ("solid", "dash", "dot")
    for position, (trace, label) in enumerate(zip(traces, labels, strict=True)):
        turn, colour = divmod(position, len(SERIES))
        trace |= {
            "type": "scatter",
            "name": literal(label, 20),
            "showlegend": 1 < len(traces) <= 2 * len(SERIES),
            "line": {"color": SERIES[colour], "width": 2, "dash": dashes[turn % len(dashes)]},
        }
    x_axis, y_axis = (
        titled_axis(title, (-0.02 * top, 1.02 * top), tickformat=",.3~%") for title in titles
    )
    return chart(traces, HEIGHT, xaxis=x_axis, yaxis=y_axis, shapes=[diagonal(0, top)])


def _roc_chart(accuracy: Accuracy) -> Spec:
    tip = "%{meta}<br>Catches <b>%{y:.0%}</b> with %{x:.0%} false alarms<extra></extra>"
    traces = [
        {"x": curve.false_positive_rate, "y": curve.true_positive_rate, "mode": "lines"}
        | {"meta": literal(curve.label, 60), "hovertemplate": tip}
        for curve in accuracy.roc
    ]
    labels = [curve.label for curve in accuracy.roc]
    return _per_class(traces, labels, ("False alarms", "Real cases caught"), 1.0)


def _roc_words(accuracy: Accuracy) -> str:
    caught = [curve.caught_at(0.1) for curve in accuracy.roc]
    opening = "a cut-off that wrongly flags 10% of the other rows catches"
    if len(caught) == 1:
        return f"{opening} {percent(caught[0])} of the real cases"
    worst = int(np.argmin(caught))
    hardest = accuracy.roc[worst].label
    return f"{opening} {percent(caught[worst])} of the hardest class, {hardest}"


def _calibration_chart(accuracy: Accuracy) -> Spec:
    tip = "%{meta}<br>Predicted %{x:.1%}, observed <b>%{y:.1%}</b><br>%{text:,} rows<extra></extra>"
    curves = accuracy.calibration
    traces = [
        {"x": curve.predicted, "y": curve.observed, "text": curve.count, "mode": "lines+markers"}
        | {"meta": literal(curve.label, 60), "hovertemplate": tip}
        for curve in curves
    ]
    top = min(1.0, 1.08 * max(max(*curve.predicted, *curve.observed) for curve in curves)) or 1.0
    labels = [curve.label for curve in curves]
    return _per_class(traces, labels, ("Predicted chance", "How often it happened"), top)


def _calibration_words(accuracy: Accuracy) -> str:
    gap = sum(curve.mean_gap for curve in accuracy.calibration) / len(accuracy.calibration)
    return (
        f"predicted chances are on average {number(100 * gap, 2)} percentage points away from how "
        "often the outcome happened"
    )


def _confusion_table(accuracy: Accuracy) -> pd.DataFrame:
    assert accuracy.confusion is not None
    labels = accuracy.confusion.labels
    pairs = pd.MultiIndex.from_product([labels, labels], names=["actual", "predicted"])
    counts, shares = np.ravel(accuracy.confusion.counts), accuracy.confusion.shares.ravel()
    return pd.DataFrame({"count": counts, "share": shares}, pairs).reset_index()


def _confusion_chart(accuracy: Accuracy) -> Spec:
    assert accuracy.confusion is not None
    counts, names = np.array(accuracy.confusion.counts), accuracy.confusion.labels
    labels = [literal(name, 14) for name in names]
    shares = accuracy.confusion.shares
    tips = [
        [
            f"Really {literal(actual, 40)}, predicted {literal(predicted, 40)}<br>"
            f"<b>{counted(count)}</b>, {percent(share)} of that class"
            for predicted, count, share in zip(names, *row, strict=True)
        ]
        for actual, *row in zip(names, counts, shares, strict=True)
    ]
    cells = {
        "type": "heatmap",
        "z": shares.tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, tint(ACCENT, 0.05)], [1, tint(ACCENT, 0.6)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertext": tips,
        "hoverinfo": "text",
    }
    rows, columns = np.indices(counts.shape).reshape(2, -1).tolist()
    texts = [f"{count:,}" for count in counts.ravel()]
    written = {"type": "scatter", "mode": "text", "x": columns, "y": rows, "text": texts}
    small = len(labels) <= _MOST_WRITTEN_CLASSES
    return chart(
        [cells, written | {"hoverinfo": "skip"}] if small else [cells],
        max(HEIGHT, 120 + 15 * len(labels)),
        xaxis=lines_axis(labels) | titled_axis("Predicted", (-0.5, len(labels) - 0.5)),
        yaxis=lines_axis(labels) | {"title": {"text": "Actual"}},
    )


def _confusion_words(accuracy: Accuracy) -> str:
    assert accuracy.confusion is not None
    return (
        f"the likeliest class is right for {percent(accuracy.confusion.right)}; always choosing "
        f"the commonest would be right for {percent(accuracy.confusion.commonest)}"
    )


CLASS_CHARTS = {
    "roc": AccuracyChart(
        "Telling cases apart (ROC)",
        _roc_chart,
        lambda accuracy: curves_table(accuracy.roc),
        _roc_words,
        Help(
            "Flag every row whose predicted chance is above some cut-off. A lower cut-off catches "
            "more real cases and raises more false alarms. The closer the curve is to the top "
            "left, the better; the dotted line is guessing.",
            "The true positive rate against the false positive rate, one class against the rest. "
            "AUC is the area beneath, and Gini = 2 × AUC − 1.",
        ),
    ),
    "calibration": AccuracyChart(
        "Are the chances right? (calibration)",
        _calibration_chart,
        lambda accuracy: curves_table(accuracy.calibration),
        _calibration_words,
        Help(
            "Rows are grouped by their predicted chance. On the dotted line, the outcome happened "
            "just as often as predicted; above it, more often.",
            "The observed frequency against the mean predicted probability, per bin. The sentence "
            "gives the mean absolute gap, weighted by rows.",
        ),
    ),
    "confusion": AccuracyChart(
        "Right and wrong calls",
        _confusion_chart,
        _confusion_table,
        _confusion_words,
        Help(
            "Each row is given the class that the model finds likeliest. Those on the diagonal "
            "are right. The colour is the share of the actual class.",
            "The confusion matrix of the class with the highest probability: for two classes, a "
            "cut-off of 50%.",
        ),
    ),
}
