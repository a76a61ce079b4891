"""One chart of a model's accuracy, as a result that can be drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.results import Result
from explain_core.models.accuracy import Accuracy
from explain_core.plots.accuracy.amounts import AMOUNT_CHARTS
from explain_core.plots.accuracy.classes import CLASS_CHARTS
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.style import Spec

Kind = Literal["roc", "calibration", "confusion", "lift", "lorenz", "predicted", "residuals"]
_CHARTS = CLASS_CHARTS | AMOUNT_CHARTS


@dataclass(frozen=True, repr=False, eq=False)
class AccuracyView(Result):
    """One chart of a model's accuracy."""

    accuracy: Accuracy
    kind: Kind

    def __post_init__(self) -> None:
        if self.kind not in _kinds(self.accuracy):
            choices = ", ".join(_kinds(self.accuracy)) or "none"
            raise InputError(f"This model has no '{self.kind}' chart. It has: {choices}.")

    @property
    def title(self) -> str:
        return _CHARTS[self.kind].title

    @cached_property
    def table(self) -> pd.DataFrame:
        return _CHARTS[self.kind].table(self.accuracy)


def _kinds(accuracy: Accuracy) -> list[Kind]:
    parts: dict[Kind, object] = {
        "roc": accuracy.roc,
        "calibration": accuracy.confusion and accuracy.calibration,
        "confusion": accuracy.confusion,
        "lift": accuracy.lorenz,
        "lorenz": accuracy.lorenz,
        "predicted": accuracy.scatter,
        "residuals": accuracy.residuals,
    }
    return [kind for kind, part in parts.items() if part]


def accuracy_views(accuracy: Accuracy) -> list[AccuracyView]:
    """The charts that suit this model's task."""
    return [AccuracyView(accuracy, kind) for kind in _kinds(accuracy)]


class AccuracyViewChart(Chart[AccuracyView | Accuracy], draws=AccuracyView):
    """One chart of a model's accuracy."""

    @property
    def view(self) -> AccuracyView:
        """A whole accuracy is drawn as the first of its charts."""
        if isinstance(self.result, AccuracyView):
            return self.result
        if not (views := accuracy_views(self.result)):
            raise InputError("This model only ranks rows, so its accuracy has no chart.")
        return views[0]

    def figure(self) -> Spec:
        return _CHARTS[self.view.kind].draw(self.view.accuracy)

    def sentence(self) -> str:
        accuracy = self.view.accuracy
        rows = {"test": "test rows", "train": "training rows"}.get(accuracy.part, "rows")
        return f"On the {rows}, {_CHARTS[self.view.kind].say(accuracy)}."

    def help(self) -> Help:
        return _CHARTS[self.view.kind].help

    def heading(self) -> str:
        return self.view.heading


class FirstAccuracyChart(AccuracyViewChart, draws=Accuracy):
    """The first chart of a model's accuracy."""
