"""Single case: why one row got its prediction, and what would change it."""

import hashlib
from functools import partial
from typing import Any

import pandas as pd
from dash import html

from components.explaining.choices import scale_names
from components.explaining.links import term_href
from components.explaining.weighting import weighting_note, weighting_wait
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.single_case.case_grid import case_picker
from components.pages.single_case.case_table import CaseTable
from components.pages.single_case.what_if import (
    Values,
    best_changes,
    edit_form,
    edits_of,
    lever_choices,
    outside_the_data,
)
from components.theme import attributes
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.grid import cell_text
from components.widgets.layout import card, row, stack
from components.widgets.states import note, problem
from explain_core import By, Case, InputError
from explain_core.plots import CaseChange, outcome_text
from explain_core.text import counted, number, percent

_BY: dict[By, str] = {"feature": "By feature", "effect": "By effect"}
_STARTS = ("response", "raw", "uncentred")
_MOST_BARS = 60


def _layout(view: View) -> Content:
    starts = scale_names(view) | {"uncentred": "Uncentred"}
    options = row(
        controls.segmented(view, "by", "Split", _BY, hide_label=True),
        controls.segmented(view, "units", "Show in", starts, hide_label=True),
        controls.switch(view, "bars", "More bars"),
        controls.switch(view, "edit", "Edit values"),
    )
    return [case_picker(view), options, _explanation(view)]


def _position(view: View) -> int | None:
    """Where the case stands in the model's rows, or None for a new one.

    Once it has been found or edited, the address holds it, with a mark of what the row holds.
    No other row can then take its place when the header's rows or its model change.
    """
    if view.get("row") == "new":
        return None
    table, text = CaseTable(view), view.get("find").strip()
    if not (chosen := view.integer("row", 0, 1, int(view.opened.numbers[-1]), what="row")):
        if text and not len(named := table.named(text)):
            similar = len(table.search(text))
            hint = f" It is part of {counted(similar, 'identifier')}: choose one." * bool(similar)
            raise InputError(f"None of the chosen rows is “{text}”.{hint}")
        chosen = table.number(named[0] if text else 0)
        if not (text or view.flag("edit")):
            return view.opened.position_of(chosen)  # only the first row, which nobody chose
    position = view.opened.position_of(chosen)
    cells = "\0".join(map(cell_text, view.opened.frame.iloc[position]))
    mark = hashlib.sha256(cells.encode()).hexdigest()[:8]
    view.pin(row=chosen, **{f"of.{chosen}": mark})
    if view.get(f"of.{chosen}") != mark:
        raise InputError(
            f"Row {chosen:,} was chosen in another model’s data, and is another case here. "
            "Choose a case above."
        )
    return position


def _row(view: View, position: int) -> pd.DataFrame:
    return view.opened.frame.iloc[position : position + 1]


def _values(view: View, position: int | None) -> Values:
    opened = view.opened
    if position is None:
        return opened.explainer().typical_values()
    own = _row(view, position)
    return {feature.name: feature.series(own).iloc[0] for feature in opened.model.schema.features}


def _case(view: View, values: Values | pd.DataFrame) -> Case:
    start = view.choice("units", _STARTS)
    return view.explainer.case(
        values,
        by=view.choice("by", _BY),
        centered=start != "uncentred",
        scale="response" if start == "response" else "raw",
        output=view.output,
    )


def _is_there(view: View) -> bool:
    """Whether there is a case. If not, only the waterfall says why."""
    try:
        _position(view)
    except InputError:
        return False
    return True


@part
def _explanation(view: View) -> Content:
    if (wait := weighting_wait(view)) is not None:
        return wait
    levers = card("Best changes", lever_choices(view), _best(view), about="Up to two at a time.")
    case = html.Div([_waterfall(view), _form(view)], className="case")
    return [weighting_note(view), case, levers]


@part
def _form(view: View) -> Content:
    if not (view.flag("edit") and _is_there(view)):
        return None
    return edit_form(view, _values(view, _position(view)))


@part
def _best(view: View) -> Content:
    if not (view.many("lever") and _is_there(view)):
        return None
    return best_changes(view, _values(view, _position(view)) | edits_of(view)[0])


@part
def _waterfall(view: View) -> Content:
    position = _position(view)
    own = _values(view, None) if position is None else _row(view, position)
    case, moved, (edits, faults) = _case(view, own), None, edits_of(view)
    number = None if position is None else int(view.opened.numbers[position])
    title = f"Row {number:,}" if number else "A new case"
    identifiers = _identifiers(view, position)
    who = {"case": title} | identifiers
    shared: dict[str, Any] = {
        "link": partial(term_href, view),
        "top": _MOST_BARS if view.flag("bars") else None,
    }
    if edits:
        change = CaseChange(case, _case(view, _values(view, position) | edits))
        undo = html.A("Undo all edits", href=view.link(set=None))
        moved = chart_card(
            view, change, "What your edits changed", key="moved", footer=undo, about=who, **shared
        )
        case, title = change.after, title + ("" if position is None else ", as edited")
    marker = attributes(data_case_row=str(number or ""))
    reference = "training rows" if view.opened.split else "rows"
    waterfall = chart_card(
        view,
        case,
        title,
        controls=stack(
            html.P(_facts(view, position, identifiers), className="quiet", **marker),
            _chances(view, case),
        ),
        ignores=f"The average is that of all {reference}, whatever the header says."
        if view.subgroup or view.part == "test"
        else "",
        about=who | {"case": title},
        reference_name=reference,
        **shared,
    )
    warnings = [note(text, tone="warning") for text in outside_the_data(view, case)]
    return stack(*map(problem, faults), *warnings, moved, waterfall)


def _chances(view: View, case: Case) -> Content:
    """Of many classes, every chance. Each is a link to that class's explanation."""
    if view.output is None:
        return None
    ranked = sorted(case.chances.items(), key=lambda each: -each[1])
    lines = [Ranked(level, str(level), chance, percent(chance)) for level, chance in ranked]
    return controls.ranked_list(view, "class", "Chances", lines, view.info.classes[0])


def _identifiers(view: View, position: int | None) -> dict[str, str]:
    if position is None:
        return {}
    frame = view.opened.frame
    return {name: cell_text(frame[name].iloc[position]) for name in CaseTable(view).identifiers[:3]}


def _facts(view: View, position: int | None, identifiers: dict[str, str]) -> str:
    """Who the case is, what really happened, and whether the model saw it in training."""
    if position is None:
        return "Each feature has its typical value until you type another."
    opened, table = view.opened, CaseTable(view)
    schema, own = opened.model.schema, opened.frame.iloc[position]
    facts = [f"{name}: {text}" for name, text in identifiers.items()]
    if table.has_outcomes:
        target = schema.target
        text = outcome_text(target, own[target.name])
        if schema.exposure:
            text += f", with {schema.exposure} of {number(own[schema.exposure])}"
        facts.append(f"Actual {target.label}: {text}")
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
