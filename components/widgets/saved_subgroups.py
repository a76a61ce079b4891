"""The named subgroups, in the subgroup dialog. Nothing is replaced or deleted unasked."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content
from components.framework.view import View
from components.header.condition_form import FIELDS, drafted
from components.widgets.layout import row
from components.widgets.states import icon_button, note
from explain_core.errors import InputError
from explain_core.workspace import current_user

_PROBLEMS = "builder-problem"


def saved_subgroups(view: View) -> html.Div:
    """The list, and the field that adds to it."""
    content: list[Content] = [
        html.H3("Saved subgroups"),
        html.Div(_listed(view), id="subgroup-list", className="stack"),
    ]
    if current_user().may("editor"):
        name = dmc.TextInput(
            id="subgroup-name",
            label="Name this subgroup",
            description="With the condition above, if there is one.",
            value=view.subgroup_name,
            flex=1,
            debounce=True,
        )
        content.append(row(name, dmc.Button("Save", id="save-subgroup", variant="default")))
    content.append(html.Div(id="subgroup-question"))
    return html.Div(content, id="saved-subgroups", className="stack")


def _listed(view: View) -> list[Content]:
    lines: list[Content] = []
    for named in view.workspace.subgroups.of(view.info.dataset_id):
        label = html.Span(view.describe(named.subgroup), className="quiet")
        use = html.Button([html.Strong(named.name), label], id={"use-subgroup": named.id})
        delete = icon_button("trash", f"Delete {named.name}", id={"forget-subgroup": named.id})
        buttons = [use, delete] if current_user().may("editor") else [use]
        lines.append(html.Div(buttons, className="saved-subgroup"))
    return lines or [html.P("None has been saved for this data set.", className="quiet")]


def _question(words: str, answer: str, answer_id: str | dict[str, str]) -> html.Div:
    buttons = row(
        dmc.Button(answer, id=answer_id, color="red.9"),
        # Taking the focus also brings the question into sight.
        html.Button("Keep it", id="keep-subgroup", className="button", autoFocus=True),
    )
    return note(html.Div([html.P(words), buttons], className="stack"), tone="warning")


@callback(
    Output("subgroup-list", "children"),
    Output("subgroup-question", "children"),
    Input("save-subgroup", "n_clicks"),
    Input("subgroup-name", "n_submit"),
    Input("replace-subgroup", "n_clicks"),
    State("subgroup-name", "value"),
    *(State(*field) for field in FIELDS),
    role="editor",
    problems=_PROBLEMS,
)
def _save(view: View, *values: Any) -> tuple[Content, Content]:
    replacing = clicked() == "replace-subgroup"
    name, subgroup = values[3] or "", drafted(view, *values[4:])
    if not subgroup:
        raise InputError("There is no condition yet. Choose a column, and a range or values.")
    subgroups, dataset_id = view.workspace.subgroups, view.info.dataset_id
    namesake = subgroups.named(dataset_id, name)
    if namesake and namesake.subgroup != subgroup and not replacing:
        words = f"“{namesake.name}” is already saved, as {view.describe(namesake.subgroup)}."
        return _listed(view), _question(words, "Replace it", "replace-subgroup")
    subgroups.save(dataset_id, name, subgroup, overwrite=replacing)
    view.refresh()
    view.go_to(view.subgroup_link(subgroup))
    return _listed(view), None


@callback(
    Output("subgroup-list", "children", allow_duplicate=True),
    Output("subgroup-question", "children", allow_duplicate=True),
    Input({"forget-subgroup": ALL}, "n_clicks"),
    Input({"delete-subgroup": ALL}, "n_clicks"),
    Input("keep-subgroup", "n_clicks"),
    role="editor",
    problems=_PROBLEMS,
)
def _delete(view: View, *_clicks: Any) -> tuple[Content, Content]:
    pressed, subgroups, question = clicked(), view.workspace.subgroups, None
    if "forget-subgroup" in pressed:
        named = subgroups.get(pressed["forget-subgroup"])
        words = f"Delete “{named.name}” for everyone who uses this data set?"
        question = _question(words, "Delete it", {"delete-subgroup": named.id})
    elif "delete-subgroup" in pressed:
        subgroups.delete(pressed["delete-subgroup"])
        view.refresh()
    return _listed(view), question


@callback(
    Output("builder", "opened", allow_duplicate=True),
    Input({"use-subgroup": ALL}, "n_clicks"),
    role="viewer",
    problems=_PROBLEMS,
)
def _use(view: View, _clicks: Any) -> bool:
    named = view.workspace.subgroups.get(clicked()["use-subgroup"])
    view.go_to(view.subgroup_link(named.subgroup))
    return False
