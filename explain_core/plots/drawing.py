"""From any result to its figure, its sentence and its help."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from explain_core.errors import InputError
from explain_core.explain.results import (
    Case,
    Contributions,
    Effect,
    Importance,
    LevelImportance,
    PartialDependence,
)
from explain_core.explain.wording import axis_title
from explain_core.plots import help as helps
from explain_core.plots import rankings, sentences, waterfall
from explain_core.plots.accuracy.view import AccuracyView, accuracy_views
from explain_core.plots.axis_layout import can_widen, has_order
from explain_core.plots.curves import Curve, overlaid
from explain_core.plots.gallery import gallery_chart
from explain_core.plots.heatmaps import heatmap_chart
from explain_core.plots.levels import levels_chart
from explain_core.plots.loss import loss_chart, loss_sentence
from explain_core.plots.marks import with_marks
from explain_core.plots.steps import steps_chart
from explain_core.plots.style import TEMPLATES, Spec, literal
from explain_core.plots.surfaces import Surface, sliced
from explain_core.plots.switches import with_buttons, with_slider
from explain_core.plots.views import Gallery, LossCurve, Overlay, PairStrengths
from explain_core.plots.waterfall import CaseChange

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Options:
    """The keywords of `plot`, `figure`, `describe` and `how_to_read`. Each applies where it can."""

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


def plot(result: object, *, dark: bool = False, **options: Any) -> "Figure":
    """A Plotly figure of any result, titled with what it shows.

    Options: `difference`, `full_range`, `sort`, `lines`, `swap`, `at`, `top` and `columns`.
    """
    from plotly.graph_objects import Figure

    result = _drawable(result)
    spec = figure(result, **options)
    layout = spec["layout"]
    title = {"text": literal(result.heading, 100), "font": {"size": 15}}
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
    chosen = Options(**options)
    top = {} if chosen.top is None else {"top": chosen.top}
    match result := _drawable(result):
        case Overlay(first=Importance()):
            return rankings.importances_chart(result, **top)
        case PartialDependence() | Effect() | Overlay():
            return _feature_figure(result, chosen)
        case Importance():
            return rankings.importance_chart(result, **top)
        case LevelImportance():
            return rankings.level_importance_chart(result, **top)
        case Contributions():
            return rankings.contributions_chart(result, **top)
        case PairStrengths():
            return rankings.strength_chart(result)
        case Gallery():
            return gallery_chart(result, chosen.columns)
        case Case():
            return waterfall.waterfall_chart(result, **top)
        case CaseChange():
            return waterfall.change_chart(result, **top)
        case LossCurve():
            return loss_chart(result)
    return result.figure()


def describe(result: object, **options: Any) -> str:
    """One plain sentence about a result, computed from its numbers."""
    chosen = Options(**options)
    full_range = bool(chosen.full_range)
    match result := _drawable(result):
        case PartialDependence():
            return sentences.dependence_sentence(result, chosen.difference, full_range)
        case Effect():
            at = chosen.at if len(result.axes) == 3 else None
            return sentences.effect_sentence(result, full_range, at)
        case Overlay():
            return sentences.overlay_sentence(result, chosen.difference, full_range)
        case AccuracyView():
            return result.sentence()
    return _PLAIN[type(result)][0](result)


def how_to_read(result: object, **options: Any) -> helps.Help:
    """How to read a result's chart, and the formula behind it."""
    chosen = Options(**options)
    match result := _drawable(result):
        case PartialDependence() | Effect() if chosen.lines and len(result.axes) > 1:
            return helps.lines_help(result)
        case PartialDependence():
            return helps.dependence_help(result)
        case Effect():
            return helps.effect_help(result)
        case Overlay():
            return helps.overlay_help(result)
        case Importance():
            return helps.importance_help(result)
        case Case():
            return helps.case_help(result)
        case AccuracyView():
            return result.help()
    return _PLAIN[type(result)][1]


# The sentence of each kind of result that takes no options, and its help if that is fixed.
_PLAIN: dict[type, tuple[Any, Any]] = {
    Importance: (sentences.importance_sentence, None),
    Case: (sentences.case_sentence, None),
    LevelImportance: (sentences.level_sentence, helps.LEVELS),
    Contributions: (sentences.contributions_sentence, helps.CONTRIBUTIONS),
    PairStrengths: (sentences.strengths_sentence, helps.STRENGTHS),
    Gallery: (sentences.gallery_sentence, helps.GALLERY),
    CaseChange: (sentences.change_sentence, helps.CHANGE),
    LossCurve: (loss_sentence, helps.LOSS),
}


def _drawable(result: object) -> Any:
    if isinstance(result, (PartialDependence, Effect, Overlay, AccuracyView, *_PLAIN)):
        return result
    from explain_core.models.accuracy import Accuracy

    if isinstance(result, Accuracy):
        return accuracy_views(result)[0]
    hint = " Choose one of its entries." if isinstance(result, dict) else ""
    raise InputError(f"Only a result can be drawn, not a {type(result).__name__}.{hint}")


def _feature_figure(result: PartialDependence | Effect | Overlay, options: Options) -> Spec:
    first = result.first if isinstance(result, Overlay) else result
    assert not isinstance(first, Importance)
    axes = first.axes
    if len(axes) > 3:
        raise InputError("An effect of more than three features cannot be drawn. Read its .table.")
    if len(axes) == 3 and options.at is None:
        surface = Surface.of(first)
        slices = {
            literal(axes[2].labels[cell]): _feature_figure(
                first, replace(options, at=cell, full_range=bool(options.full_range))
            )
            for cell in surface.slices
        }
        shown = literal(axes[2].labels[surface.commonest_slice])
        return with_slider(slices, shown, f"{literal(axis_title(axes[2]), 40)}: ")
    if options.full_range is None and any(can_widen(axis) for axis in axes[:2]):
        usual, full = (
            _feature_figure(result, replace(options, full_range=f)) for f in (False, True)
        )
        return with_buttons({"Usual range": usual, "Full range": full})

    full_range = bool(options.full_range)
    if isinstance(result, Overlay):
        curves = overlaid(result, options.difference)
    elif len(axes) == 1:
        curves = [Curve.of(result, options.difference)]
    else:
        whole = Surface.of(result, options.difference).arranged(options.swap)
        at = options.at if len(axes) == 3 else None
        if not options.lines:
            return heatmap_chart(whole, full_range, at)
        curves = sliced(whole if at is None else whole.at(at))
    axis = curves[0].axis
    in_order = has_order(axis) and not (options.sort and axis.feature.categorical)
    # Levels are placed by position, so curves in order must list the same ones.
    aligned = all(curve.axis.feature.levels == axis.feature.levels for curve in curves)
    if not (in_order and aligned):
        return levels_chart(curves, full_range)
    steps = steps_chart(curves, full_range)
    return with_marks(steps, curves, full_range, options.marks, options.marks_name)
