"""What experts expect of each feature, what they made of a model, and the decision on it.

All of it is read from the model's history. An expectation is knowledge about the world, so a child
inherits it. A verdict, a note and a decision are about one model, and stay with it.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, get_args

from pydantic import TypeAdapter, ValidationError

from explain_core.errors import InputError
from explain_core.export.sign_off import Decision, Event, Generation, SignOff, standing
from explain_core.limits import check_note
from explain_core.workspace.files import Scratch
from explain_core.workspace.history import History
from explain_core.workspace.models import Models
from explain_core.workspace.users import current_user


@dataclass(frozen=True)
class FeatureReview:
    """One feature. `direction` is 1 for "should rise", -1 for "should fall" and 0 for neither."""

    direction: Literal[-1, 0, 1] = 0
    verdict: Literal["accept", "question"] | None = None
    note: str = ""


@dataclass(frozen=True)
class Review:
    """One model's review, by feature name, with a note on the whole.

    Where several people have written, their notes follow each other as paragraphs.
    """

    features: dict[str, FeatureReview] = field(default_factory=dict)
    note: str = ""

    @property
    def expectations(self) -> dict[str, int]:
        """The stated directions, in the form of `train`'s `monotone`."""
        return {name: part.direction for name, part in self.features.items() if part.direction}


_FEATURE_REVIEW = TypeAdapter(FeatureReview)


def may_rewrite(note: Event) -> bool:
    """Whether the current user may change a note: their own, or one without a name."""
    return note.by in (None, current_user().name)


class Reviews:
    """Reads and changes each model's review, in the name of the current user."""

    def __init__(self, models: Models, history: History, scratch: Scratch) -> None:
        self._models = models
        self._history = history
        self._lock = scratch.lock

    def get(self, model_id: str) -> Review:
        """A model's review, which is empty at first."""
        events = self._history.events(model_id)
        parts: dict[str | None, dict[str, Any]] = {}
        for event in events:
            if event.kind == "direction":
                parts.setdefault(event.feature, {})["direction"] = event.value
        known = self._models.get(model_id).features
        stated_here = {event.feature for event in events if event.model_id == model_id}
        parts = {name: own for name, own in parts.items() if name in known or name in stated_here}
        for event in standing(event for event in events if event.model_id == model_id):
            own = parts.setdefault(event.feature, {})
            if event.kind == "verdict":
                own["verdict"] = event.value
            else:
                own["note"] = "\n\n".join(filter(None, [own.get("note"), event.text]))
        features = {
            name: FeatureReview(**own)
            for name, own in parts.items()
            if name is not None and any(own.values())
        }
        return Review(features, parts.get(None, {}).get("note", ""))

    def sign_off(self, model_id: str) -> SignOff:
        """The model's lineage, its history and the decision on it."""
        lineage = []
        for ancestor, copied in groupby(self._history.events(model_id), lambda one: one.model_id):
            events = list(copied)
            name = events[0].value
            if ancestor in self._models:  # it may have been renamed, or reviewed further
                name = self._models.get(ancestor).name
                events = events if ancestor == model_id else self._history.own(ancestor)
            lineage.append(Generation(name, tuple(events)))
        return SignOff(self._models.checksum(model_id), tuple(lineage))

    def update(self, model_id: str, feature: str, **changes: Any) -> Review:
        """Change a feature's `direction` or `verdict`, or the current user's `note` on it."""
        try:
            checked = _FEATURE_REVIEW.validate_python(changes)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"'{first['loc'][-1]}' cannot be saved. {first['msg']}.") from error
        with self._lock:
            before = self.get(model_id).features.get(feature, FeatureReview())
            for kind in changes:
                if kind == "note":
                    self.write_note(model_id, feature, checked.note)
                elif (value := getattr(checked, kind)) != getattr(before, kind):
                    self._history.add(model_id, kind, feature=feature, value=value)
            return self.get(model_id)

    def set_note(self, model_id: str, note: str) -> Review:
        """Change the current user's note on the whole model."""
        self.write_note(model_id, None, note)
        return self.get(model_id)

    def notes(self, model_id: str, feature: str | None) -> list[Event]:
        """Everyone's standing notes on a feature, or on the whole model, oldest first."""
        held = standing(self._history.own(model_id))
        return [one for one in held if (one.kind, one.feature) == ("note", feature)]

    def write_note(
        self,
        model_id: str,
        feature: str | None,
        text: str,
        seen: Collection[int] | None = None,
        window: str = "",
    ) -> Event | None:
        """Save a note, and give its event. Nobody else's text is ever replaced.

        It replaces only the user's own notes: those whose numbers the writer has `seen` (by default
        all), and those last saved from the same `window`. So a writer who has not seen the latest
        version adds a second note beside it. An empty text with nothing to replace gives None.
        """
        check_note(text)
        text = text if text.strip() else ""
        with self._lock:
            replaced = [
                note
                for note in self.notes(model_id, feature)
                if may_rewrite(note)
                and (seen is None or note.number in seen or (window and note.window == window))
            ]
            if [note.text for note in replaced] == ([text] if text else []):
                return next(iter(replaced), None)
            numbers = tuple(note.number for note in replaced)
            return self._history.add(
                model_id, "note", feature=feature, text=text, replaces=numbers, window=window
            )

    def decide(
        self, model_id: str, decision: Decision, comment: str = "", seen: int | None = None
    ) -> Event:
        """Approve or reject a model, or withdraw the decision. Only an approver may.

        `seen` is the number of the last event that the approver had before them. If someone else
        has added to the history since, the decision is refused: it needs all the facts.
        """
        user = current_user()
        user.require("approver")
        check_note(comment)
        if decision not in get_args(Decision):
            raise InputError(
                f"'{decision}' is no decision. Choose {', '.join(get_args(Decision))}."
            )
        with self._lock:
            unseen = [] if seen is None else self._history.events(model_id)[seen + 1 :]
            if news := [one for one in unseen if one.by != user.name or one.kind == "decision"]:
                raise InputError(
                    f"The review has changed since you opened it ({news[-1].who}: "
                    f"{news[-1].action}). Nothing was decided. Look again, then decide."
                )
            return self._history.add(model_id, "decision", value=decision, text=comment.strip())
