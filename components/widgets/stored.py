"""Renaming and deleting data sets and models. Deleting asks first, and says what goes along."""

import json
from typing import Any, Literal

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, html

from components.framework.address import SELECTION
from components.framework.callbacks import callback, clicked
from components.framework.page import all_pages
from components.framework.parts import Content
from components.framework.view import View
from components.theme import attributes
from components.widgets.layout import row, stack
from components.widgets.states import icon_button, note
from explain_core.errors import InputError
from explain_core.text import counted
from explain_core.workspace import Store, current_user

Kind = Literal["data set", "model"]


def stored_dialog() -> dmc.Modal:
    """The dialog that the buttons open. A page that shows them holds it once."""
    return dmc.Modal(id="stored-dialog")


def stored_actions(kind: Kind, entry_id: str, name: str) -> html.Div:
    """The buttons to rename and to delete, for those who may."""
    buttons = [
        icon_button(picture, f"{action} {name}", id=_id(action, kind, entry_id))
        for picture, action in (("pencil", "Rename"), ("trash", "Delete"))
    ]
    return html.Div(buttons if current_user().may("editor") else [], className="actions")


def unreadable(view: View, kind: Kind) -> list[html.Div]:
    """What is stored but cannot be opened, each with the reason and a way to delete it."""
    return [
        note(
            html.P(entry.message),
            dmc.Button("Delete", id=_id("Delete", kind, entry.id), variant="default", mt=8),
            tone="warning",
        )
        for entry in _store(view, kind).unreadable()
    ]


def _id(action: str, kind: Kind, entry_id: str) -> dict[str, str]:
    return {"action": action, "kind": kind, "entry": entry_id}


def _store(view: View, kind: Kind) -> Store[Any]:
    return view.workspace.models if kind == "model" else view.workspace.datasets


@callback(
    Output("stored-dialog", "title"),
    Output("stored-dialog", "children"),
    Output("stored-dialog", "opened"),
    Input({"action": ALL, "kind": ALL, "entry": ALL}, "n_clicks"),
    role="editor",
)
def _ask(view: View, _clicks: Any) -> tuple[str, Content, bool]:
    asked = dict(clicked())
    action, kind = asked["action"], asked["kind"]
    names = {entry.id: entry.name for entry in _store(view, kind).list()}
    name = names.get(asked["entry"], f"This {kind}")
    title = f"{action} the {kind}"
    try:
        if action == "Rename":
            view.workspace.check_unapproved(asked["entry"], "this cannot be renamed")
        else:
            view.workspace.check_deletable(asked["entry"])
    except InputError as error:
        close = dmc.Button("Close", id="stored-cancel", variant="default")
        refusal = note(str(error), tone="warning")
        return title, stack(refusal, html.Div(id="stored-problem"), row(close)), True
    if action == "Rename":
        focus = attributes(data_autofocus="true")
        question = [
            dmc.TextInput(id="stored-name", label="Name", value=name, debounce=True, **focus)
        ]
    else:
        question = _what_goes(view, kind, asked["entry"], name)
    buttons = row(
        dmc.Button(action, id="stored-confirm", color="red.9" if action == "Delete" else None),
        dmc.Button("Cancel", id="stored-cancel", variant="default"),
    )
    problem = html.Div(id="stored-problem")
    content = stack(
        *question,
        problem,
        buttons,
        html.Div(id="stored-asked", **attributes(data_asked=json.dumps(asked))),
    )
    return title, content, True


def _what_goes(view: View, kind: Kind, entry_id: str, name: str) -> list[Content]:
    along = "its review and history" if kind == "model" else "its saved subgroups"
    words = [html.P([html.Strong(name), f" will be deleted for good, with {along}."])]
    if kind == "data set" and (models := view.workspace.models.of(entry_id)):
        warning = f"This also deletes the {counted(len(models), 'model')} made from it:"
        listed = html.Ul([html.Li(info.name) for info in models])
        return [*words, note(warning, listed, tone="warning")]
    return words


@callback(
    Output("stored-dialog", "opened", allow_duplicate=True),
    Input("stored-confirm", "n_clicks"),
    Input("stored-name", "n_submit"),
    Input("stored-cancel", "n_clicks"),
    State("stored-name", "value"),
    State("stored-asked", "data-asked"),
    role="editor",
    problems="stored-problem",
)
def _answer(view: View, *values: Any) -> bool:
    if clicked() == "stored-cancel":
        return False
    name, asked = values[-2], json.loads(values[-1])
    if asked["action"] == "Rename":
        workspace = view.workspace
        rename = workspace.rename_model if asked["kind"] == "model" else workspace.rename_dataset
        rename(asked["entry"], name or "")
    else:
        _delete(view, asked["kind"], asked["entry"])
    view.refresh()
    return False


def _delete(view: View, kind: Kind, entry_id: str) -> None:
    workspace = view.workspace
    (workspace.delete_model if kind == "model" else workspace.delete_dataset)(entry_id)
    gone, keeps = ["job"], all_pages()[view.path].keeps
    if view.get("model") not in workspace.models:
        gone += SELECTION
    if view.get("data") == entry_id:
        gone += keeps
    changes: dict[str, str | None] = dict.fromkeys(gone)
    if view.get("model") == entry_id and "start" in keeps:  # it may be deleted to be made again
        changes["start"] = entry_id
    view.go_to(view.link(**changes))
    view.notify(f"The {kind} is deleted.")
