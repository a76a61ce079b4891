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
from components.widgets.layout import row, stack
from components.widgets.states import icon_button
from explain_core import InputError


def builder() -> dmc.Modal:
    """The dialog, empty until it is opened."""
    return dmc.Modal(id="builder", title="Subgroup", size=560)


def column_names(view: View) -> dict[str, str]:
    """Every column that a condition can test."""
    return view.column_names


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
        html.Div(_saved(view), id="saved-subgroups", className="stack"),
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


def _saved(view: View) -> list[Content]:
    content: list[Content] = [html.H3("Saved subgroups")]
    for named in view.workspace.subgroups.of(view.info.dataset_id):
        label = view.describe(named.subgroup)
        words = [html.Strong(named.name), html.Span(label, className="quiet")]
        use = html.Button(words, id={"use-subgroup": named.id})
        forget = icon_button("trash", f"Forget {named.name}", id={"forget-subgroup": named.id})
        content.append(html.Div([use, forget], className="saved-subgroup"))
    if view.subgroup:
        name = dmc.TextInput(
            id="subgroup-name",
            label="Name the present subgroup",
            value=view.subgroup_name,
            flex=1,
            debounce=True,
        )
        content.append(row(name, dmc.Button("Save", id="save-subgroup", variant="default")))
    elif len(content) == 1:
        content.append(html.P("Apply a condition, then come back to name it.", className="quiet"))
    return content


@callback(
    Output("saved-subgroups", "children"),
    Input("save-subgroup", "n_clicks"),
    Input("subgroup-name", "n_submit"),
    Input({"forget-subgroup": ALL}, "n_clicks"),
    State("subgroup-name", "value"),
    problems="builder-problem",
    role="editor",
)
def _save_or_forget(view: View, _save: int, _enter: int, _forget: Any, name: str | None) -> Content:
    pressed = clicked()
    if isinstance(pressed, dict):
        view.workspace.subgroups.delete(pressed["forget-subgroup"])
    elif view.subgroup:
        view.workspace.subgroups.save(view.info.dataset_id, name or "", view.subgroup)
    view.refresh()
    return _saved(view)


@callback(
    Output("builder", "opened", allow_duplicate=True),
    Input({"use-subgroup": ALL}, "n_clicks"),
    problems="builder-problem",
    role="viewer",
)
def _use(view: View, _clicks: Any) -> bool:
    named = view.workspace.subgroups.get(clicked()["use-subgroup"])
    view.go_to(view.subgroup_link(named.subgroup))
    return False
