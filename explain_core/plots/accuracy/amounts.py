"""Accuracy in predicting amounts: lift, Lorenz, predicted against actual, and the misses."""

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
from explain_core.plots.scales import padded, rule
from explain_core.plots.scores import amount_text, mass_text, subject_text, top_share_text
from explain_core.plots.style import ACCENT, NEUTRAL, Spec, chart, tint, wrapped
from explain_core.text.numbers import first_of_two, number, with_unit
from explain_core.text.words import counted


def _lift_chart(accuracy: Accuracy) -> Spec:
    [bands] = accuracy.calibration
    shared = {"x": list(range(1, len(bands.count) + 1)), "text": bands.count, "showlegend": True}
    actual = {
        "type": "bar",
        "name": "Actual",
        "y": bands.observed,
        "marker": {"color": tint(NEUTRAL, 0.45)},
        "textposition": "none",
        "hovertemplate": "Actual <b>%{y:,.3~r}</b><br>%{text:,} rows<extra></extra>",
    }
    predicted = {
        "type": "scatter",
        "mode": "lines+markers",
        "name": "Predicted",
        "y": bands.predicted,
        "line": {"color": ACCENT, "width": 2},
        "hovertemplate": "Predicted <b>%{y:,.3~r}</b><br>%{text:,} rows<extra></extra>",
    }
    across = "Bands, from the lowest predictions to the highest"
    return chart(
        [shared | actual, shared | predicted],
        HEIGHT,
        xaxis={"title": {"text": wrapped(across)}, "dtick": 1, "fixedrange": True},
        yaxis={"title": {"text": wrapped(subject_text(accuracy))}, "fixedrange": True},
    )


def _lift_words(accuracy: Accuracy) -> str:
    observed = accuracy.calibration[0].observed
    if len(observed) == 1:
        return "nearly every row gets the same prediction"
    return (
        f"the band with the highest predictions really had {amount_text(accuracy, observed[-1])}, "
        f"and the band with the lowest {number(observed[0])}"
    )


def _lorenz_chart(accuracy: Accuracy) -> Spec:
    assert accuracy.lorenz is not None
    curve = {
        "type": "scatter",
        "mode": "lines",
        "x": accuracy.lorenz.mass,
        "y": accuracy.lorenz.actual,
        "line": {"color": ACCENT, "width": 2},
        "hovertemplate": "The lowest %{x:.0%} hold <b>%{y:.0%}</b> of the total<extra></extra>",
    }
    titles = (
        f"Share of {mass_text(accuracy)}, lowest predictions first",
        f"Share of {accuracy.target}",
    )
    x_axis, y_axis = (
        titled_axis(wrapped(title), (-0.02, 1.02), tickformat=".0%") for title in titles
    )
    return chart([curve], HEIGHT, xaxis=x_axis, yaxis=y_axis, shapes=[diagonal(0, 1)])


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
        titled_axis(wrapped(f"{word} {subject_text(accuracy)}"), span)
        for word in ("Actual", "Predicted")
    )
    return chart([dots], HEIGHT, xaxis=x_axis, yaxis=y_axis, shapes=[diagonal(*span)])


def _predicted_words(accuracy: Accuracy) -> str:
    assert accuracy.scatter is not None
    drawn, miss = len(accuracy.scatter.actual), amount_text(accuracy, accuracy.scatter.median_miss)
    return f"half of the {drawn:,} predictions drawn are within {miss} of the actual value"


def _residuals_table(accuracy: Accuracy) -> pd.DataFrame:
    assert accuracy.residuals is not None
    edges, masses = accuracy.residuals.edges, accuracy.residuals.masses
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "count": accuracy.residuals.counts})
    return table if masses is None else table.assign(mass=masses)


def _residuals_chart(accuracy: Accuracy) -> Spec:
    table = _residuals_table(accuracy)
    bars = {
        "type": "bar",
        "x": ((table["from"] + table["to"]) / 2).tolist(),
        "y": table.get("mass", table["count"]).tolist(),
        "marker": {"color": tint(ACCENT, 0.8)},
        "hovertext": [
            f"{number(low)} to {number(high)}<br><b>{counted(count)}</b>"
            for low, high, count, *_ in table.itertuples(index=False)
        ],
        "hoverinfo": "text",
    }
    return chart(
        [bars],
        HEIGHT,
        xaxis={
            "title": {"text": wrapped(f"Actual less predicted {subject_text(accuracy)}")},
            "fixedrange": True,
        },
        yaxis={
            "title": {"text": wrapped(accuracy.exposure or accuracy.weight or "Rows")},
            "fixedrange": True,
        },
        shapes=[rule(0.0, "x")],
        bargap=0.08,
    )


def _residuals_words(accuracy: Accuracy) -> str:
    assert accuracy.residuals is not None
    low, high = (number(end, 2, signed=True) for end in accuracy.residuals.usual_range)
    ends = f"{first_of_two(low, accuracy.unit)} and {with_unit(high, accuracy.unit)}"
    return f"about nine in ten actual values differ from their prediction by between {ends}"


AMOUNT_CHARTS = {
    "lift": AccuracyChart(
        "From low to high (lift)",
        _lift_chart,
        lambda accuracy: curves_table(accuracy.calibration),
        _lift_words,
        Help(
            "Rows are sorted by their prediction, and cut into ten bands. The more steeply the "
            "bars rise, the better the model tells low from high. The closer the line is to the "
            "tops of the bars, the better its level.",
            "The weighted mean outcome and prediction, in bands of equal weight. Equal "
            "predictions share a band.",
        ),
    ),
    "lorenz": AccuracyChart(
        "Telling low from high (Lorenz)",
        _lorenz_chart,
        lambda accuracy: curves_table([accuracy.lorenz]),
        top_share_text,
        Help(
            "Rows are added up from the lowest prediction to the highest. The further the curve "
            "sags below the dotted line, the more of the total lies where the model expected it.",
            "The cumulative share of the actual total against that of the weight. Gini is the area "
            "between the curve and the diagonal, as a share of that area for the perfect order.",
        ),
    ),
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
