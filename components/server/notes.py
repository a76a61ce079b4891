"""The route through which a note saves itself.

It is no callback, because a browser sends a last request as its page closes, and Dash does not.
"""

from dataclasses import dataclass
from typing import Annotated

from flask import Flask, abort, request
from flask.typing import ResponseReturnValue
from pydantic import Field, TypeAdapter, ValidationError

from components.server.roles import needs
from explain_core.errors import InputError, message_for
from explain_core.export import Event
from explain_core.workspace import NotFoundError, Workspace, current_user

NOTES_URL = "/notes"


@dataclass(frozen=True)
class _Draft:
    """A note as it is typed, and what its writer had before them."""

    model: str
    feature: str | None  # None for the conclusion
    author: str
    text: str
    seen: list[int]  # the writer's own notes, of which this is a new version
    shown: int  # the last event of the history when the page was drawn
    window: Annotated[str, Field(max_length=64)]


_DRAFT = TypeAdapter(_Draft)


def add_notes(server: Flask, workspace: Workspace) -> None:
    """Add the route. Its answer names those who have saved a note since the page was drawn."""

    @server.post(NOTES_URL)
    @needs("editor")
    def save_note() -> ResponseReturnValue:
        try:
            draft = _DRAFT.validate_json(request.get_data())
        except ValidationError:
            abort(400)
        try:
            if draft.author != current_user().name:
                raise InputError("Someone else has signed in here since. Reload the page.")
            if draft.feature not in (None, *workspace.models.get(draft.model).features):
                raise InputError("The model has no such feature. Reload the page.")
            saved = workspace.reviews.write_note(
                draft.model, draft.feature, draft.text, draft.seen, draft.window
            )
            notes = workspace.reviews.notes(draft.model, draft.feature)
        except NotFoundError:
            return {"error": "The model has been deleted."}, 404
        except (InputError, OSError) as error:
            return {"error": message_for(error)}, 400 if isinstance(error, InputError) else 507
        unseen = [note for note in notes if note.number > draft.shown and note != saved]
        return {
            "number": saved.number if saved else draft.shown,
            "others": sorted({_writer(note) for note in unseen}),
        }


def _writer(note: Event) -> str:
    return "another window" if note.by == current_user().name else note.who
