"""Charts of results, and the words that go with them. Pages and reports import from here."""

from explain_core.explain.axis import few_rows
from explain_core.explain.wording import (
    Reading,
    axis_title,
    cell_label,
    condition,
    outcome_text,
    titled,
    value_text,
)
from explain_core.plots.accuracy.view import AccuracyView, accuracy_views
from explain_core.plots.axis_layout import can_widen, has_order
from explain_core.plots.charts.case_change import CaseChange
from explain_core.plots.charts.drivers import driver_sizes
from explain_core.plots.charts.gallery import Gallery
from explain_core.plots.charts.overlay import Overlay
from explain_core.plots.charts.pair_strengths import PairStrengths
from explain_core.plots.charts.segments import segment_steps
from explain_core.plots.drawing import Chart, Help, chart_of, describe, figure, how_to_read, plot
from explain_core.plots.help import WEIGHTINGS
from explain_core.plots.loss import LossCurve
from explain_core.plots.rankings import term_link
from explain_core.plots.scores import (
    accuracy_figures,
    accuracy_sentence,
    later_sentence,
    score_lines,
    score_tables,
)
from explain_core.plots.sentences import order_sentence
from explain_core.plots.style import ACCENT, CONFIG, FONT, LOWERS, RAISES, SERIES, TEMPLATES, Spec
from explain_core.plots.summary import model_sentence
from explain_core.plots.surfaces import Surface

__all__ = [
    "ACCENT",
    "CONFIG",
    "FONT",
    "LOWERS",
    "RAISES",
    "SERIES",
    "TEMPLATES",
    "WEIGHTINGS",
    "AccuracyView",
    "CaseChange",
    "Chart",
    "Gallery",
    "Help",
    "LossCurve",
    "Overlay",
    "PairStrengths",
    "Reading",
    "Spec",
    "Surface",
    "accuracy_figures",
    "accuracy_sentence",
    "accuracy_views",
    "axis_title",
    "can_widen",
    "cell_label",
    "chart_of",
    "condition",
    "describe",
    "driver_sizes",
    "few_rows",
    "figure",
    "has_order",
    "how_to_read",
    "later_sentence",
    "model_sentence",
    "order_sentence",
    "outcome_text",
    "plot",
    "score_lines",
    "score_tables",
    "segment_steps",
    "term_link",
    "titled",
    "value_text",
]
