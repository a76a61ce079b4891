"""The registry of charts: from any result to its figure, its sentence, its help and its numbers.

A chart is a subclass of `Chart` in any module of this package, which is found by itself:

    class LiftChart(Chart[Lift], draws=Lift):
        def figure(self) -> Spec: ...
        def sentence(self) -> str: ...
        def help(self) -> Help: ...
"""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from explain_core.errors import InputError
from explain_core.plots.style import TEMPLATES, Spec, literal

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Drawn = TypeVar("Drawn", bound=Any)

_CHARTS: dict[type, type["Chart[Any]"]] = {}


@dataclass(frozen=True)
class Help:
    """`reading` is for anyone. `formula` is for a data scientist. Both are plain text."""

    reading: str
    formula: str


@dataclass(frozen=True, kw_only=True)
class Chart(ABC, Generic[Drawn]):
    """A result with the options of its drawing. Each option applies where it can.

    A subclass that is itself a frozen dataclass may add options of its own.
    """

    result: Drawn
    difference: bool = False  # partial dependence, less the average prediction
    # A skewed feature's whole range, or all of many levels. None puts a switch in the chart.
    full_range: bool | None = None
    sort: bool = False  # sort numbered levels, such as hours, by their value
    lines: bool = False  # two features as sliced lines instead of a heatmap
    swap: bool = False  # exchange the two features
    at: int | None = None  # the cell of a triple's last feature. None puts a slider in the chart.
    top: int | None = None  # how many bars to draw
    columns: int = 3  # of a gallery
    marks: tuple[tuple[int, int], ...] = ()  # runs of cells to shade, each by its first and last
    marks_name: str = ""  # what the legend calls them
    narrow: bool = False  # for a phone, where a chart is about 330 pixels wide

    def __init_subclass__(cls, draws: type | None = None) -> None:
        super().__init_subclass__()
        if draws is not None:
            _CHARTS[draws] = cls

    @abstractmethod
    def figure(self) -> Spec:
        """The figure as Plotly's plain JSON, with no title."""

    @abstractmethod
    def sentence(self) -> str:
        """One plain sentence that is true of the figure as it is drawn."""

    @abstractmethod
    def help(self) -> Help:
        """How to read the figure, and the formula behind it."""

    def table(self) -> pd.DataFrame:
        """The numbers as they are drawn, for a download."""
        return self.result.table

    def heading(self) -> str:
        """The figure's title where no page gives it one."""
        return self.result.heading


def chart_of(result: object, **options: Any) -> Chart[Any]:
    """The chart of any result. `options` are the fields of `Chart`."""
    if type(result) not in _CHARTS:
        for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
            import_module(module.name)
    if type(result) not in _CHARTS:
        hint = " Choose one of its entries." if isinstance(result, dict) else ""
        raise InputError(f"Only a result can be drawn, not a {type(result).__name__}.{hint}")
    return _CHARTS[type(result)](result=result, **options)


def plot(result: object, *, dark: bool = False, **options: Any) -> "Figure":
    """A Plotly figure of any result, titled with what it shows.

    Options: `difference`, `full_range`, `sort`, `lines`, `swap`, `at`, `top` and `columns`.
    """
    from plotly.graph_objects import Figure

    chart = chart_of(result, **options)
    spec = chart.figure()
    layout = spec["layout"]
    title = {"text": literal(chart.heading(), 100), "font": {"size": 15}}
    layout["title"] = title | {"x": 0, "y": 1, "yanchor": "top", "pad": {"t": 12, "l": 8}}
    layout["margin"] = layout["margin"] | {"t": 72, "autoexpand": True}
    layout["height"] += 60
    # A notebook shows the figure without our `CONFIG`, and would offer to upload it.
    unwanted = ["sendChartToCloud", "select2d", "lasso2d"]
    layout["modebar"] = {"remove": unwanted, "orientation": "v"}
    layout["template"] = TEMPLATES["dark" if dark else "light"]
    return Figure(spec)


def figure(result: object, **options: Any) -> Spec:
    """The same figure as plain JSON, with no title. It takes milliseconds and imports no Plotly."""
    return chart_of(result, **options).figure()


def describe(result: object, **options: Any) -> str:
    """One plain sentence about a result, computed from its numbers."""
    return chart_of(result, **options).sentence()


def how_to_read(result: object, **options: Any) -> Help:
    """How to read a result's chart, and the formula behind it."""
    return chart_of(result, **options).help()
