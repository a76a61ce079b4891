"""Fit: where the model's predictions match what happened, and where they do not."""

from dash import html

import explain_core as ec
from components.checking.chosen_rows import is_large, rows_note
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.layout import card, columns, table, toolbar
from components.widgets.states import empty_state, note
from explain_core import Part
from explain_core.diagnose import (
    Coverage,
    FitBy,
    Lift,
    Score,
    WeakSegments,
    level_sentence,
    score_sentence,
)
from explain_core.plots import Reading

_INTERVALS = "How far one outcome can be from its prediction"
_TOO_NARROW = "If the model was trained on these rows, new rows will need wider intervals."
_LEVELS = {0.8: "80%", 0.9: "90%", 0.95: "95%"}


def _layout(view: View) -> Content:
    try:
        _lift(view)
    except ec.InputError as error:
        return empty_state("The fit cannot be checked", str(error))
    amounts = view.info.task == "regression"
    return [
        _level(view),
        toolbar(controls.select(view, "by", "Compare by", _columns(view), w=280)),
        _by_column(view),
        _segments.later(view, "Weak segments", slow=is_large(view)),
        _ranking(view),
        _intervals.later(view, _INTERVALS) if amounts else None,
    ]


@cached
def _lift(view: View) -> Lift:
    return ec.lift(view.opened.model, view.rows, output=view.output)


@cached
def _fit_by(view: View, column: str) -> FitBy:
    return ec.fit_by(view.opened.model, view.rows, column, output=view.output)


@cached
def _weak_segments(view: View) -> WeakSegments:
    return ec.weak_segments(view.opened.model, view.rows, output=view.output)


@cached
def _coverage(view: View, level: float) -> Coverage:
    study = view.opened
    unseen: Part = "test" if view.info.test_rows else "all"
    chosen = study.mask(unseen, view.subgroup)[study.mask(unseen)]
    return ec.coverage(study.model, study.select(unseen), level, mask=chosen)


@cached
def _scores(view: View) -> tuple[Score, Score]:
    """Of the chosen rows, and of those without the subgroup's conditions."""
    own = Score.of(view.rows)
    return own, Score.of(view.everyone, own.metric) if view.subgroup else Score()


@part
def _level(view: View) -> Content:
    result, (own, everyone) = _lift(view), _scores(view)
    words = level_sentence(result.overall, result.measure, f"these {result.row_count:,} rows")
    words += f" {score_sentence(own, everyone, 'everyone')}"
    return card(None, html.P(words, className="sentence"), rows_note(view))


def _columns(view: View) -> dict[str, str]:
    """The leading feature first."""
    names = view.column_names
    leading = view.opened.importance("feature", output=view.output).terms[0].name
    return {name: names[name] for name in [leading, *names] if name != view.info.target}


@part
def _by_column(view: View) -> Content:
    result = _fit_by(view, view.choice("by", _columns(view), what="column"))
    return chart_card(view, result, result.heading)


@part
def _segments(view: View) -> Content:
    try:
        result = _weak_segments(view)
    except ec.InputError as error:
        return card("Weak segments", note(str(error)))
    if not result.subgroups:
        return card("Weak segments", html.P(ec.describe(result), className="sentence"))
    within = view.subgroup.conditions if view.subgroup else ()
    links = [view.subgroup_link(ec.Subgroup(within + own.conditions)) for own in result.subgroups]
    reading = Reading(result.measure)
    lines = [
        [
            html.A(line.label, href=link),
            f"{line.count:,}",
            *reading.texts(line.predicted, line.actual),
        ]
        for line, link in zip(result.table.itertuples(), links, strict=True)
    ]
    headings = ["Make it the subgroup", "Rows", "Predicted", "Actual"]
    return chart_card(
        view,
        result,
        "Weak segments",
        link=lambda place: links[int(place[0])],
        footer=table(headings, lines, numbers=(1, 2, 3)),
    )


@part
def _ranking(view: View) -> Content:
    result = _lift(view)
    lorenz = result.lorenz and chart_card(view, result.lorenz, "Lorenz curve", key="lorenz")
    return columns(chart_card(view, result, "Lift"), lorenz)


@part
def _intervals(view: View) -> Content:
    picker = controls.segmented(view, "level", "Interval", _LEVELS, 0.9, hide_label=True)
    try:
        result = _coverage(view, view.choice("level", _LEVELS, 0.9))
    except ec.InputError as error:
        return card(_INTERVALS, picker, note(str(error)))
    is_apart = view.info.test_rows and view.part != "test"
    ignores = "These are test rows, whichever rows the header names." if is_apart else ""
    footer = None if view.info.test_rows else html.P(_TOO_NARROW, className="quiet")
    return chart_card(view, result, _INTERVALS, controls=picker, ignores=ignores, footer=footer)


page = Page(
    path="/fit",
    title="Fit",
    summary="Where the predictions match what really happened, and where they miss.",
    icon="target-arrow",
    section="Check",
    order=1,
    layout=_layout,
)
