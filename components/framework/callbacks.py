"""Callbacks, for what a user does rather than chooses: start work, save, delete, page a grid."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar
from uuid import uuid4

from dash import Dash, Input, Output, State, ctx, no_update, set_props
from dash.exceptions import PreventUpdate

from components.framework.view import Reply, View
from components.widgets.states import problem
from explain_core.errors import message_for
from explain_core.workspace import Role, current_user

ADDRESS = "address"  # a Store that always holds the address
COMMAND = "command"  # a Store through which a callback asks something of the browser

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class _Callback:
    function: Callable[..., Any]
    dependencies: tuple[Output | Input | State, ...]
    role: Role | None
    problems: str | None


_CALLBACKS: list[_Callback] = []


def callback(
    *dependencies: Output | Input | State, role: Role | None = None, problems: str | None = None
) -> Callable[[Function], Function]:
    """Like Dash's, but the function gets the view first and never runs as a page opens.

    `role` is the least that a user needs: "viewer" only if nothing is stored and no job is started.

    If it fails, nothing on the page changes. The message goes into the element whose id is
    `problems`, or else into a corner of the screen. An input that is not on the page gives None.
    """

    def declare(function: Function) -> Function:
        _CALLBACKS.append(_Callback(function, dependencies, role, problems))
        return function

    return declare


def declared_callbacks() -> list[_Callback]:
    """Every callback of the pages that have been loaded."""
    return _CALLBACKS


def clicked() -> Any:
    """The id of the button that was pressed. Ends the callback if none was."""
    if not any(trigger["value"] for trigger in ctx.triggered):
        raise PreventUpdate
    return ctx.triggered_id


def register_callbacks(app: Dash, view_of: Callable[[str], View]) -> None:
    """Put every declared callback on an app."""
    for declared in _CALLBACKS:
        for dependency in declared.dependencies:
            if not isinstance(dependency, Output):
                dependency.allow_optional = True
        app.callback(
            *declared.dependencies,
            State(ADDRESS, "data"),
            prevent_initial_call=True,
            running=[(Output("working", "className"), "is-working", "")],
        )(_guarded(declared, view_of))


def _guarded(declared: _Callback, view_of: Callable[[str], View]) -> Callable[..., Any]:
    has_outputs = any(isinstance(dependency, Output) for dependency in declared.dependencies)

    def run(*values: Any) -> Any:
        view = view_of(values[-1] or "/")
        result, message = no_update, None
        try:
            current_user().require(declared.role or "editor")
            result = declared.function(view, *values[:-1])
        except PreventUpdate:
            raise
        except Exception as error:
            message = message_for(error)
        if declared.problems:
            set_props(declared.problems, {"children": problem(message) if message else None})
            message = None
        if message or view.reply != Reply():
            # The id makes the same command count as new when it is given twice.
            command = asdict(view.reply) | {"problem": message, "id": uuid4().hex}
            set_props(COMMAND, {"data": command})
        return result if has_outputs else None

    return run
