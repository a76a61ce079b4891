"""Opening what version 0.1 stored.

Format 2 reads every record of format 1 as it is. Only a model's review has changed, into its
history. Each model's is converted on its own, by one atomic write, and `review.json` is left as it
was. So a kill at any moment loses nothing, and whatever is left is converted when it is first read.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from explain_core.export.sign_off import Event
from explain_core.workspace.files import DamagedError, read_record
from explain_core.workspace.models import Models

_REVIEW_FILE = "review.json"


@dataclass(frozen=True)
class _OldReview:
    features: dict[str, dict[str, Any]] = field(default_factory=dict)
    note: str = ""

    def said(self) -> list[tuple[str, str | None, str]]:
        """Each verdict and note, as its kind, its feature and its words."""
        found: list[tuple[str, str | None, str]] = [
            (kind, name, own[kind])
            for name, own in self.features.items()
            for kind in ("verdict", "note")
            if own.get(kind)
        ]
        return [*found, ("note", None, self.note)] if self.note else found


def history_from_review(
    models: Models, model_id: str, history_of: Callable[[str], list[Event]]
) -> list[Event]:
    """The history that a model's review amounts to. Version 0.1 kept no names and no times."""
    info, review = models.get(model_id), _old_review(models, model_id)
    if not info.is_old:
        raise DamagedError("The model's history is missing. Restore it from a backup.")
    checksum = models.checksum(model_id)
    events, copied = [], []
    if info.parent_id and info.parent_id in models:
        # A retrained model began with a copy of its parent's review. That judges the parent.
        events, copied = history_of(info.parent_id), _old_review(models, info.parent_id).said()

    def add(kind: str, at: datetime | None = None, **fields: Any) -> None:
        place: dict[str, Any] = {"number": len(events), "model_id": model_id, "checksum": checksum}
        events.append(Event(kind=kind, by=None, at=at, **place, **fields))

    add("made", info.created, value=info.name)
    inherited = {event.feature: event.value for event in events if event.kind == "direction"}
    stated = {name: own["direction"] for name, own in review.features.items() if own["direction"]}
    for name, direction in (dict.fromkeys(inherited, 0) | info.directions | stated).items():
        if direction != inherited.get(name, 0):
            add("direction", feature=name, value=direction)
    for kind, feature, words in review.said():
        if (kind, feature, words) not in copied:
            text, value = (words, None) if kind == "note" else ("", words)
            add(kind, feature=feature, text=text, value=value)
    return events


def _old_review(models: Models, model_id: str) -> _OldReview:
    path = models.folder(model_id) / _REVIEW_FILE
    return read_record(path, _OldReview, "The model's review") if path.exists() else _OldReview()
