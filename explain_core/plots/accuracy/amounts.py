"""Accuracy in predicting amounts: predicted against actual, and the misses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from explain_core.plots.accuracy.chart import HEIGHT, AccuracyChart, diagonal, titled_axis
from explain_core.plots.help import Help
from explain_core.plots.scales import padded, rule
from explain_core.plots.style import (
    ACCENT,
    Spec,
    chart,
    tint,
    wrapped,
)
from explain_core.text.numbers import number
from explain_core.text.words import counted

if TYPE_CHECKING:
    from explain_core.models.accuracy import Accuracy


def _predicted_table(accuracy: Accuracy) -> pd.DataFrame:
    assert accuracy.scatter is not None
    return pd.DataFrame(
        {"actual": accuracy.scatter.actual, "predicted": accuracy.scatter.predicted}
    )


def _predicted_chart(accuracy: Accuracy) -> Spec:
    table = _predicted_table(accuracy)
    span = padded(table.to_numpy(), margin=0.03)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": table["actual"].tolist(),
        "y": table["predicted"].tolist(),
        "marker": {"color": tint(ACCENT, 0.4), "size": 5},
        "hovertemplate": "Actual %{x:,.4~r}<br>Predicted <b>%{y:,.4~r}</b><extra></extra>",
    }
    x_axis, y_axis = (
        titled_axis(wrapped(f"{word} {accuracy.target}"), span) for word in ("Actual", "Predicted")
    )
    return chart([dots], HEIGHT, xaxis=x_axis, yaxis=y_axis, shapes=[diagonal(*span)])


def _predicted_words(accuracy: Accuracy) -> str:
    table = _predicted_table(accuracy)
    miss = number((table["actual"] - table["predicted"]).abs().median())
    return f"half of the {len(table):,} predictions drawn are within {miss} of the actual value"


def _residuals_table(accuracy: Accuracy) -> pd.DataFrame:
    assert accuracy.residuals is not None
    edges = accuracy.residuals.edges
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "count": accuracy.residuals.counts})


def _residuals_chart(accuracy: Accuracy) -> Spec:
    table = _residuals_table(accuracy)
    bars = {
        "type": "bar",
        "x": ((table["from"] + table["to"]) / 2).tolist(),
        "y": table["count"].tolist(),
        "marker": {"color": tint(ACCENT, 0.8)},
        "hovertext": [
            f"{number(low)} to {number(high)}<br><b>{counted(count)}</b>"
            for low, high, count in table.itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    return chart(
        [bars],
        HEIGHT,
        xaxis={
            "title": {"text": wrapped(f"Actual less predicted {accuracy.target}")},
            "fixedrange": True,
        },
        yaxis={"title": {"text": "Rows"}, "fixedrange": True},
        shapes=[rule(0.0, "x")],
        bargap=0.08,
    )


def _residuals_words(accuracy: Accuracy) -> str:
    table = _residuals_table(accuracy)
    reached = table["count"].cumsum() / table["count"].sum()
    low, high = table["from"][reached > 0.05].iloc[0], table["to"][reached >= 0.95].iloc[0]
    ends = " and ".join(number(end, 2, signed=True) for end in (low, high))
    return f"about nine in ten actual values differ from their prediction by between {ends}"


AMOUNT_CHARTS = {
    "predicted": AccuracyChart(
        "Predicted against actual",
        _predicted_chart,
        _predicted_table,
        _predicted_words,
        Help(
            "Each dot is a row. On the dotted line the prediction was exact; above it, too high.",
            "A sample of the rows, in original units. The accuracy figures use all rows.",
        ),
    ),
    "residuals": AccuracyChart(
        "Size of the misses",
        _residuals_chart,
        _residuals_table,
        _residuals_words,
        Help(
            "How many rows were missed by how much. A good model has a narrow peak at zero. To "
            "the right it predicted too little, and to the left too much.",
            "The histogram of actual − predicted, in original units.",
        ),
    ),
}
