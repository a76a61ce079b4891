"""The dialog that adds a condition to the subgroup, and keeps subgroups by name."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content
from components.framework.view import View
from components.header.condition_form import (
    FIELDS,
    condition_form,
    conditions_of,
    drafted,
    is_blank,
)
from components.theme import attributes
from components.widgets.controls import choices, searchable
from components.widgets.layout import stack
from components.widgets.saved_subgroups import saved_subgroups
from explain_core import InputError


def builder() -> dmc.Modal:
    """The dialog, empty until it is opened."""
    return dmc.Modal(id="builder", title="Subgroup", size=560)


@callback(
    Output("builder", "children"),
    Output("builder", "opened"),
    Input("open-builder", "n_clicks"),
    Input({"edit-condition": ALL}, "n_clicks"),
    role="viewer",
)
def _open(view: View, *_clicks: Any) -> tuple[Content, bool]:
    pressed, names = clicked(), view.column_names
    column = (
        None if pressed == "open-builder" else conditions_of(view)[pressed["edit-condition"]].column
    )
    picker = dmc.Select(
        id="condition-column",
        label="Column",
        description="The charts will describe only the rows that meet every condition.",
        placeholder="Choose any column",
        data=choices(names),
        value=column,
        clearSearchOnFocus=True,
        **searchable(names),
    )
    form = html.Div(
        condition_form(view, column) if column else None,
        id="condition-form",
        **attributes(data_submit="apply-condition"),
    )
    # The button stands at the right, clear of an open list of levels.
    count = html.Span(id="condition-count", className="quiet", role="status")
    apply = html.Div(
        [count, dmc.Button("Apply condition", id="apply-condition")], className="row at-end"
    )
    content = stack(
        picker,
        form,
        apply,
        html.Div(id="builder-problem"),
        saved_subgroups(view),
    )
    return content, True


@callback(
    Output("condition-form", "children"),
    Input("condition-column", "value"),
    problems="builder-problem",
    role="viewer",
)
def _choose_column(view: View, column: str | None) -> Content:
    return condition_form(view, column) if column else None


@callback(
    Output("condition-count", "children"),
    *(Input(*field) for field in FIELDS),
    role="viewer",
)
def _count(view: View, *values: Any) -> str:
    try:
        mask = view.opened.mask(view.part, drafted(view, *values))
    except InputError:
        return ""  # still being typed; Apply says what is wrong
    return f"{mask.sum():,} of {len(mask):,} rows"


@callback(
    Output("builder", "opened", allow_duplicate=True),
    Input("apply-condition", "n_clicks"),
    *(State(*field) for field in FIELDS),
    problems="builder-problem",
    role="viewer",
)
def _apply(view: View, _clicks: int, *values: Any) -> bool:
    clicked()
    if is_blank(*values):
        raise InputError("The condition is empty. Choose a column, and then a range or values.")
    view.go_to(view.subgroup_link(drafted(view, *values)))
    return False
