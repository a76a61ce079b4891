"""Each model's history: a file that is only ever added to, one line of JSON for each event.

A model's file starts with a copy of its parent's, so that its lineage outlives the parent.
"""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from explain_core.export.sign_off import Event
from explain_core.workspace.files import Scratch, reading
from explain_core.workspace.migration import history_from_review
from explain_core.workspace.models import HISTORY_FILE, Models
from explain_core.workspace.users import current_user

_EVENT = TypeAdapter(Event)


class History:
    """Reads and adds to the histories of a workspace's models."""

    def __init__(self, models: Models, scratch: Scratch) -> None:
        self._models = models
        self._scratch = scratch

    def events(self, model_id: str) -> list[Event]:
        """Every event, oldest first: the ancestors' until this model was made, then its own."""
        path = self._path(model_id)
        with reading("The model's history"):
            # What follows the last line's end was cut short by a crash, and never confirmed.
            return [_EVENT.validate_json(line) for line in path.read_bytes().split(b"\n")[:-1]]

    def own(self, model_id: str) -> list[Event]:
        """The events of this model alone."""
        return [event for event in self.events(model_id) if event.model_id == model_id]

    def latest(self, model_id: str, kind: str, feature: str | None = None) -> Event | None:
        """The model's own last event of a kind."""
        backwards = reversed(self.own(model_id))
        return next((one for one in backwards if (one.kind, one.feature) == (kind, feature)), None)

    def add(self, model_id: str, kind: str, **fields: Any) -> Event:
        """Record what the current user does now. It is on the disk when this returns.

        `fields` are further fields of `Event`.
        """
        user = current_user()
        user.require("editor")
        checksum = self._models.checksum(model_id)
        with self._scratch.lock, self._path(model_id).open("rb+") as file:
            lines = file.read()
            event = Event(
                number=lines.count(b"\n"),
                model_id=model_id,
                checksum=checksum,
                kind=kind,
                by=user.name,
                at=datetime.now(UTC),
                **fields,
            )
            line = _lines([event])
            file.seek(lines.rfind(b"\n") + 1)
            file.truncate()
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        return event

    def _path(self, model_id: str) -> Path:
        """The file, which for a model from version 0.1 is first made from its review."""
        path = self._models.folder(model_id) / HISTORY_FILE
        if not path.exists():
            with self._scratch.lock:
                if not path.exists():
                    events = history_from_review(self._models, model_id, self.events)
                    with self._scratch.staged(path) as draft:
                        write_history(draft, events)
        return path


def write_history(path: Path, events: Iterable[Event]) -> None:
    """Begin a history."""
    path.write_bytes(_lines(events))


def _lines(events: Iterable[Event]) -> bytes:
    return b"".join(_EVENT.dump_json(event, exclude_defaults=True) + b"\n" for event in events)
