"""The loss while a model trains."""

from explain_core.plots.style import SERIES, Spec, chart, literal
from explain_core.plots.views import LossCurve
from explain_core.text.numbers import number
from explain_core.text.words import counted

_MOST_LOSS_POINTS = 400


def loss_chart(curve: LossCurve) -> Spec:
    """The loss as trees are added."""
    stride = len(curve.rounds) // _MOST_LOSS_POINTS + 1
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": list(curve.rounds[::stride]),
            "y": list(losses[::stride]),
            "line": {"color": colour, "width": 2},
            "name": literal(name),
            "showlegend": True,
            "hovertemplate": "%{y:,.4~r} after %{x:,} trees<extra></extra>",
        }
        for (name, losses), colour in zip(curve.losses.items(), SERIES, strict=False)
        if len(losses)
    ]
    return chart(
        traces,
        260,
        xaxis={"title": {"text": "Trees"}, "fixedrange": True, "rangemode": "tozero"},
        yaxis={"title": {"text": literal(curve.metric, 28)}, "fixedrange": True},
    )


def loss_sentence(curve: LossCurve) -> str:
    """Where the last listed loss started, and where it was lowest."""
    started = [(name, losses) for name, losses in curve.losses.items() if len(losses)]
    if not started:
        return "No tree has been added yet."
    name, losses = started[-1]
    best = min(range(len(losses)), key=losses.__getitem__)
    trees = counted(curve.rounds[best], "tree")
    fall = f"{name} error has gone from {number(losses[0])} to {number(losses[best])} after {trees}"
    return f"{fall}." if best == len(losses) - 1 else f"{fall}. More trees have not lowered it."
