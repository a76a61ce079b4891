"""The dialog that adds a condition to the subgroup, and keeps subgroups by name."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content
from components.framework.view import View
from components.header.condition_form import FIELDS, condition_form, condition_from
from components.widgets.controls import choices, searchable
from components.widgets.layout import row, stack
from components.widgets.states import icon_button
from explain_core.data.subgroups import Condition, Subgroup
from explain_core.errors import InputError


def builder() -> dmc.Modal:
    """The dialog, empty until it is opened."""
    return dmc.Modal(id="builder", title="Subgroup", size=560)


def column_names(view: View) -> dict[str, str]:
    """Every column that a condition can test, the model's features first, with its shown name."""
    opened = view.opened
    schema = opened.model.schema
    names = {feature.name: feature.label for feature in schema.features}
    if schema.target.name in opened.frame.columns:
        names[schema.target.name] = schema.target.label
    shown = (opened.info.setup or {}).get("display_names", {})
    return names | {name: shown.get(name) or name for name in opened.frame if name not in names}


def described(names: dict[str, str], condition: Condition) -> str:
    """A condition in words, with its column's shown name."""
    return condition.describe(names.get(condition.column, condition.column))


def subgroup_link(view: View, subgroup: Subgroup) -> str:
    """This page, for another subgroup."""
    return view.link(subgroup=subgroup.to_json() if subgroup else None)


def saved_name(view: View) -> str:
    """The name under which the header's subgroup is kept, if it is."""
    saved = view.workspace.subgroups.of(view.info.dataset_id)
    return next((named.name for named in saved if named.subgroup == view.subgroup), "")


def _conditions(view: View) -> tuple[Condition, ...]:
    return view.subgroup.conditions if view.subgroup else ()


def _with(view: View, condition: Condition) -> Subgroup:
    """The subgroup, with this in place of its condition on the same column."""
    by_column = {other.column: other for other in _conditions(view)}
    return Subgroup(tuple((by_column | {condition.column: condition}).values()))


def _form(view: View, column: str) -> Content:
    present = next((other for other in _conditions(view) if other.column == column), None)
    return condition_form(view.opened, column, present)


@callback(
    Output("builder", "children"),
    Output("builder", "opened"),
    Input("open-builder", "n_clicks"),
    Input({"edit-condition": ALL}, "n_clicks"),
)
def _open(view: View, *_clicks: Any) -> tuple[Content, bool]:
    pressed, names = clicked(), column_names(view)
    column = None
    if pressed != "open-builder":
        column = _conditions(view)[pressed["edit-condition"]].column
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
    apply = dmc.Button("Apply condition", id="apply-condition")
    count = html.Span(id="condition-count", className="quiet", role="status")
    content = stack(
        picker,
        html.Div(_form(view, column) if column else None, id="condition-form"),
        row(apply, count),
        html.Div(id="builder-problem"),
        html.Div(_saved(view), id="saved-subgroups", className="stack"),
    )
    return content, True


@callback(
    Output("condition-form", "children"),
    Input("condition-column", "value"),
    problems="builder-problem",
)
def _choose_column(view: View, column: str | None) -> Content:
    return _form(view, column) if column else None


@callback(
    Output("condition-count", "children"),
    *(Input(*field) for field in FIELDS),
    State("condition-column", "value"),
)
def _count(view: View, *values: Any) -> str:
    try:
        mask = view.opened.mask(view.part, _with(view, condition_from(values[-1], *values[:-1])))
    except InputError:
        return ""  # still being typed; Apply says what is wrong
    return f"{mask.sum():,} of {len(mask):,} rows"


@callback(
    Output("builder", "opened", allow_duplicate=True),
    Input("apply-condition", "n_clicks"),
    State("condition-column", "value"),
    *(State(*field) for field in FIELDS),
    problems="builder-problem",
)
def _apply(view: View, _clicks: int, column: str | None, *values: Any) -> bool:
    clicked()
    if not column:
        raise InputError("Choose a column first.")
    view.go_to(subgroup_link(view, _with(view, condition_from(column, *values))))
    return False


def _saved(view: View) -> list[Content]:
    content: list[Content] = [html.H3("Saved subgroups")]
    names = column_names(view)
    for named in view.workspace.subgroups.of(view.info.dataset_id):
        label = " and ".join(described(names, each) for each in named.subgroup.conditions)
        words = [html.Strong(named.name), html.Span(label, className="quiet")]
        use = html.Button(words, id={"use-subgroup": named.id})
        forget = icon_button("trash", f"Forget {named.name}", id={"forget-subgroup": named.id})
        content.append(html.Div([use, forget], className="saved-subgroup"))
    if view.subgroup:
        name = dmc.TextInput(
            id="subgroup-name",
            label="Name the present subgroup",
            value=saved_name(view),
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
)
def _use(view: View, _clicks: Any) -> bool:
    named = view.workspace.subgroups.get(clicked()["use-subgroup"])
    view.go_to(subgroup_link(view, named.subgroup))
    return False
