"""A place to drop a file. assets/upload.js streams it to the upload route."""

import json

from dash import Input, html

from components.server.transfers import UPLOAD_URL
from components.theme import attributes, icon
from explain_core.errors import InputError
from explain_core.limits import MAX_FILE_BYTES
from explain_core.workspace import current_user


def drop_zone(zone_id: str, title: str, hint: str) -> html.Button:
    """The zone. A callback takes `dropped(zone_id)`, and hands its value to `upload_id`."""
    allowed = current_user().may("editor")
    hint = hint if allowed else "Your account can look, but not add files."
    return html.Button(
        [icon("upload"), html.Strong(title), html.Span(hint, className="quiet")],
        id=zone_id,
        className="drop-zone",
        disabled=not allowed,
        **attributes(data_url=UPLOAD_URL, data_limit=MAX_FILE_BYTES),
    )


def dropped(zone_id: str) -> Input:
    """The input that fires once for each file."""
    # Not a Store, which would fire again whenever the page around it is redrawn.
    return Input(zone_id, "data-reply")


def upload_id(reply: str) -> str:
    """The id in `workspace.uploads` of the file that was dropped. Raises if it did not arrive."""
    answer = json.loads(reply)
    if "error" in answer:
        raise InputError(answer["error"])
    return answer["upload_id"]
