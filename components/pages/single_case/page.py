"""Single case: why one row got its prediction, and what would change it."""

from functools import partial

import pandas as pd
from dash import html

from components.explaining.links import term_href
from components.explaining.weighting import weighting_note, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.single_case.case_grid import case_picker
from components.pages.single_case.case_table import CaseTable
from components.pages.single_case.what_if import Values, edit_form, edited, typical_values
from components.theme import attributes
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.grid import cell_text
from components.widgets.layout import row, stack
from components.widgets.states import problem
from explain_core.explain.results import By, Case
from explain_core.plots import CaseChange
from explain_core.plots.charts.case import neutral_note
from explain_core.text import number_text

_BY: dict[By, str] = {"feature": "By feature", "effect": "By effect"}
_STARTS = {"on": "From the average", "off": "Uncentred"}
_MOST_BARS = 60
_SCORES = "The bars add up to this class’s score. The class that scores highest is the likeliest."


def _layout(view: View) -> Content:
    options = row(
        controls.segmented(view, "by", "Split", _BY, hide_label=True),
        controls.segmented(view, "centred", "Start", _STARTS, hide_label=True),
        controls.switch(view, "bars", "More bars"),
        controls.switch(view, "edit", "Edit values"),
    )
    return [case_picker(view), options, _explanation(view)]


@part
def _explanation(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return wait
    return [weighting_note(view), html.Div([_waterfall(view), _form(view)], className="case")]


def _position(view: View) -> int | None:
    """Where the case stands in the model's rows: as named, or the first found. None if new."""
    if view.get("row") == "new":
        return None
    if number := view.integer("row", 0, 1, view.info.rows):
        return number - 1
    table = CaseTable(view)
    found = table.search(view.get("find"))
    return table.number(found[0] if len(found) else 0) - 1


def _row(view: View, position: int | None) -> Values | pd.DataFrame:
    if position is None:
        return typical_values(view)
    return view.opened.frame.iloc[position : position + 1]


def _values(view: View, position: int | None) -> Values:
    if isinstance(case := _row(view, position), dict):
        return case
    features = view.opened.model.schema.features
    return {feature.name: feature.series(case).iloc[0] for feature in features}


def _case(view: View, values: Values | pd.DataFrame) -> Case:
    by, centred = view.choice("by", _BY), view.flag("centred", True)
    return view.explainer.case(values, by=by, centered=centred, output=view.output)


@part
def _form(view: View) -> Content:
    return edit_form(view, _values(view, _position(view))) if view.flag("edit") else None


@part
def _waterfall(view: View) -> Content:
    position = _position(view)
    case, moved = _case(view, _row(view, position)), None
    faults: list[str] = []
    title = "A new case" if position is None else f"Row {position + 1:,}"
    link, top = partial(term_href, view), _MOST_BARS if view.flag("bars") else None
    if view.flag("edit") and view.family("set"):
        changed, faults = edited(view, _values(view, position))
        change = CaseChange(case, _case(view, changed))
        undo = html.A("Undo all edits", href=view.link(set=None))
        moved = chart_card(
            view, change, "What your edits changed", key="moved", link=link, footer=undo, top=top
        )
        case, title = change.after, title + ("" if position is None else ", as edited")
    marker = attributes(data_case_row="" if position is None else str(position + 1))
    facts = html.P(_facts(view, position), className="quiet", **marker)
    text = _SCORES if case.running is None else neutral_note(case)
    why = html.P(text, className="quiet") if text else None
    waterfall = chart_card(view, case, title, controls=facts, footer=why, link=link, top=top)
    return stack(*map(problem, faults), moved, waterfall)


def _facts(view: View, position: int | None) -> str:
    """Who the case is, what really happened, and whether the model saw it in training."""
    if position is None:
        return "Each feature has its typical value until you type another."
    opened, table = view.opened, CaseTable(view)
    target, frame = opened.model.schema.target, opened.frame
    facts = [f"{name}: {cell_text(frame[name].iloc[position])}" for name in table.identifiers[:3]]
    if table.has_outcomes:
        actual = frame[target.name].iloc[position]
        text = cell_text(actual) if target.classes or pd.isna(actual) else number_text(actual)
        facts.append(f"Actual {target.label}: {text or 'not known'}")
    if view.info.test_rows:
        facts.append("A test row" if opened.is_test[position] else "A training row")
    if (view.subgroup or view.part != "all") and position not in table.rows.positions:
        facts.append("Not among the rows chosen in the header")
    return " · ".join(facts)


page = Page(
    path="/case",
    title="Single case",
    summary="Why one row got its prediction, and what would change it.",
    icon="user-search",
    section="Explain",
    order=5,
    layout=_layout,
)
