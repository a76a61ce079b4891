"""The loss while a model trains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from explain_core.explain.results import Result
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.style import SERIES, Spec, chart, literal
from explain_core.text.numbers import number
from explain_core.text.words import counted

_MOST_LOSS_POINTS = 400


@dataclass(frozen=True, repr=False, eq=False)
class LossCurve(Result):
    """The loss after each of `rounds`, by part of the data: {"Training": [...], ...}."""

    rounds: Sequence[int]
    losses: Mapping[str, Sequence[float]]
    metric: str = "loss"
    kept: int | None = None  # the trees of the finished model

    @property
    def title(self) -> str:
        return f"{self.metric} while training"

    @cached_property
    def table(self) -> pd.DataFrame:
        losses = {name: pd.Series(values, dtype=float) for name, values in self.losses.items()}
        return pd.DataFrame({"trees": pd.Series(self.rounds)} | losses)


class LossChart(Chart[LossCurve], draws=LossCurve):
    """The loss as trees are added."""

    def figure(self) -> Spec:
        return _figure(self.result)

    def sentence(self) -> str:
        return _sentence(self.result)

    def help(self) -> Help:
        return Help(
            "The model’s error as trees are added; lower is better. Once the error on rows held "
            "back from training stops falling, more trees would only learn noise.",
            "The library’s own loss after each boosting round.",
        )


def _figure(curve: LossCurve) -> Spec:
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


def _sentence(curve: LossCurve) -> str:
    """Where the last listed loss started, how low it came, and how many trees were kept."""
    started = [(name, losses) for name, losses in curve.losses.items() if len(losses)]
    if not started:
        return "No tree has been added yet."
    name, losses = started[-1]
    fall = f"{name} error has gone from {number(losses[0])} to {number(min(losses))}"
    if curve.kept is None:
        return f"{fall} in {counted(curve.rounds[len(losses) - 1], 'tree')} so far."
    stopped = ", since more lowered it too little or not at all" * (curve.kept < curve.rounds[-1])
    return f"{fall}. The model has {counted(curve.kept, 'tree')}{stopped}."
