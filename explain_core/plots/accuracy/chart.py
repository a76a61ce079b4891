"""What every chart of accuracy consists of."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import pandas as pd

from explain_core.models.accuracy import Accuracy
from explain_core.plots.drawing import Help
from explain_core.plots.style import NEUTRAL, Spec

HEIGHT = 340


@dataclass(frozen=True)
class AccuracyChart:
    """One kind of chart: its figure, its numbers, its sentence and its help."""

    title: str
    draw: Callable[[Accuracy], Spec]
    table: Callable[[Accuracy], pd.DataFrame]
    say: Callable[[Accuracy], str]
    help: Help


def curves_table(curves: list) -> pd.DataFrame:
    """The points of some curves, one below the other."""
    tables = [pd.DataFrame(asdict(curve)).dropna(axis="columns", how="all") for curve in curves]
    return pd.concat(tables, ignore_index=True)


def titled_axis(title: str, span: tuple[float, float], **more: object) -> Spec:
    """An axis over a fixed span."""
    return {"title": {"text": title}, "range": list(span), "fixedrange": True, **more}


def diagonal(low: float, high: float) -> Spec:
    """The dotted line on which both axes agree."""
    line = {"color": NEUTRAL, "width": 1.2, "dash": "dot"}
    return {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": line}
