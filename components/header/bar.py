"""The header's controls, and the subgroup as chips with a count."""

import math
from contextlib import suppress
from dataclasses import replace

import dash_mantine_components as dmc
from dash import html

from components.framework.page import all_pages
from components.framework.parts import Content, part
from components.framework.view import View
from components.theme import attributes, icon
from components.widgets import controls
from explain_core import InputError, Subgroup
from explain_core.plots import few_rows
from explain_core.text import counted

_FEW_ROWS = few_rows(math.inf)  # a subgroup stands alone, however small its table is
_PARTS = {"all": "All", "train": "Train", "test": "Test"}


@part
def header(view: View) -> Content:
    """The choices that every explanation page follows."""
    page = all_pages().get(view.path)
    resets = ("class", "job", *(page.keeps if page else ()))
    models = {info.id: info.name for info in view.workspace.models.list()}
    if not models:
        return html.P("No model yet. Add data, set it up, and train.", className="quiet")
    picker = controls.select(
        view, "model", "Model", models, resets=resets, placeholder="Choose a model"
    )
    if not view.has_model or view.get("model") not in models:
        return picker
    if page and page.section == "Build":
        return picker  # the rest does not apply there, and may be about other data
    info = view.info
    content = [picker]
    if info.task == "multiclass":
        classes = {level: str(level) for level in info.classes}
        content.append(controls.select(view, "class", "Class", classes))
    if len(info.parts) > 1:
        content.append(controls.segmented(view, "rows", "Rows", _PARTS))
    return [*content, _subgroup(view, "subgroup")]


@part
def _subgroup(view: View) -> Content:
    button = dmc.Button(
        "Subgroup", id="open-builder", leftSection=icon("filter"), variant="default"
    )
    chips, count = [], None
    # The page says why a subgroup cannot be used. Here its chips remain, to be removed.
    with suppress(InputError):
        chips = _chips(view, view.subgroup) if view.subgroup else []
        count = _count(view)
    if view.get("subgroup") and len(chips) != 1:
        chips.append(html.A("Clear", href=view.link(subgroup=None), className="clear"))
    return [button, *chips, count]


def _chips(view: View, subgroup: Subgroup) -> list[Content]:
    name = view.subgroup_name
    chips: list[Content] = [html.Strong(name, className="subgroup-name")] if name else []
    for position, condition in enumerate(subgroup.conditions):
        label = view.describe(Subgroup((condition,)))
        others = tuple(other for other in subgroup.conditions if other != condition)
        remove = html.A(
            icon("x"),
            href=view.subgroup_link(replace(subgroup, conditions=others)),
            **attributes(aria_label=f"Remove the condition: {label}"),
        )
        edit = html.Button(label, id={"edit-condition": position}, title=f"Change: {label}")
        chips.append(html.Span([edit, remove], className="chip"))
    return chips


def _count(view: View) -> html.Span:
    count, total = view.row_count, view.info.rows
    text = counted(total, "row") if count == total else f"{count:,} of {total:,} rows"
    if 0 < count < min(_FEW_ROWS, total):
        words: list[Content] = [icon("alert-triangle"), f"Only {text}: read with care"]
        return html.Span(words, id="row-count", className="few", role="status")
    return html.Span(text, id="row-count", role="status")
