"""Who did what to a model, and when: its lineage, its notes and the decision on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

Decision = Literal["approved", "rejected", "withdrawn"]

_DIRECTIONS = {1: "Expected a rise with", -1: "Expected a fall with", 0: "Withdrew the view on"}
_VERDICTS = {"accept": "Accepted", "question": "Questioned", None: "Withdrew the verdict on"}
_DECISIONS = {"approved": "Approved", "rejected": "Rejected", "withdrawn": "Withdrew the decision"}


@dataclass(frozen=True, kw_only=True)
class Event:
    """One line of a model's history.

    | `kind`    | `value`                        | `text`                  |
    |-----------|--------------------------------|-------------------------|
    | made      | the model's name               | how it was made         |
    | change    | the reason                     | an edit by hand         |
    | direction | 1, -1 or 0, for `feature`      |                         |
    | verdict   | "accept", "question" or None   |                         |
    | note      |                                | the note                |
    | decision  | a `Decision`                   | the approver's comment  |
    | any other | whatever JSON holds            | what was done, in words |
    """

    number: int  # its place in the history, from 0
    model_id: str
    checksum: str  # the model's, at that moment
    kind: str
    by: str | None  # None, like `at`, for what version 0.1 stored
    at: datetime | None
    feature: str | None = None  # None for the model as a whole
    value: Any = None
    text: str = ""
    replaces: tuple[int, ...] = ()  # the notes that this note is a new version of
    window: str = ""  # the browser window in which a note was typed

    @property
    def who(self) -> str:
        """The name, for a page."""
        return self.by or "name not recorded"

    @property
    def when(self) -> str:
        """The time, for a page. It is in UTC, since readers may be anywhere."""
        return f"{self.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if self.at else "time not recorded"

    @property
    def action(self) -> str:
        """What was done, in a few words. `remark` has the person's own."""
        match self.kind:
            case "made":
                return f"Made “{self.value}”" + (f" ({self.text})" if self.text else "")
            case "direction":
                return f"{_DIRECTIONS[self.value]} {self.feature}"
            case "verdict":
                return f"{_VERDICTS[self.value]} {self.feature}"
            case "note":
                noun = f"note on {self.feature}" if self.feature else "conclusion"
                return f"Wrote a {noun}" if self.text else f"Removed a {noun}"
            case "decision":
                return _DECISIONS[self.value]
        return self.text

    @property
    def remark(self) -> str:
        """The person's own words, if the event has any."""
        if self.kind == "change":
            return self.value or ""
        return self.text if self.kind in ("note", "decision") else ""


def standing(events: Iterable[Event]) -> list[Event]:
    """One model's notes and verdicts that hold now, oldest first.

    A verdict gives way to the next on its feature. A note gives way only to one that names it, so
    two people who write at once both keep theirs.
    """
    held: dict[object, Event] = {}
    for event in events:
        if event.kind == "verdict":
            held.pop(("verdict", event.feature), None)
            held["verdict", event.feature] = event
        elif event.kind == "note":
            for number in event.replaces:
                held.pop(number, None)
            held[event.number] = event
    return [event for event in held.values() if event.value or event.text]


@dataclass(frozen=True)
class Generation:
    """One model of a lineage, with the events that are its own."""

    name: str
    events: tuple[Event, ...]

    @property
    def made(self) -> Event:
        """Who made it and when, with its checksum."""
        return self.events[0]

    @property
    def changes(self) -> list[Event]:
        """The edits by hand that made it differ from its parent."""
        return [event for event in self.events if event.kind == "change"]


@dataclass(frozen=True)
class SignOff:
    """A model's standing. `lineage` runs from its oldest ancestor to the model itself."""

    checksum: str
    lineage: tuple[Generation, ...]

    @property
    def events(self) -> list[Event]:
        """The model's own history, oldest first, with each spell of typing as its last version."""
        own = self.lineage[-1].events
        return [
            event
            for event, after in zip(own, [*own[1:], None], strict=True)
            if not (after and event.window and after.window == event.window)
        ]

    @property
    def decision(self) -> Event | None:
        """The approval or rejection in force. It holds only for the model that was decided on."""
        last = next((one for one in self.lineage[-1].events[::-1] if one.kind == "decision"), None)
        holds = last and last.value != "withdrawn" and last.checksum == self.checksum
        return last if holds else None

    @property
    def approved(self) -> bool:
        """Whether an approval is in force."""
        return self.decision is not None and self.decision.value == "approved"

    @property
    def sentence(self) -> str:
        """The decision, and anything that a validator should know about it."""
        own, decision = self.lineage[-1], self.decision
        if decision is None:
            if any(one.kind == "decision" and one.checksum != self.checksum for one in own.events):
                return "Not signed off. The model’s file is not the one that was decided on."
            return "Not signed off."
        words = [f"{decision.action} by {decision.who} on {decision.when}."]
        if decision.by == own.made.by:
            words.append("The same person made the model.")
        if own.events[-1] != decision:
            words.append("Its history has later entries, which the decision does not cover.")
        return " ".join(words)

    @property
    def verdicts(self) -> list[str]:
        """The verdicts on its features: those that the decision was made on, if one is in force."""
        own, decision = self.lineage[-1].events, self.decision
        earlier = own[: own.index(decision)] if decision else own
        return [one.value for one in standing(earlier) if one.kind == "verdict"]

    @property
    def notes(self) -> list[Event]:
        """The model's own standing notes and verdicts."""
        return standing(self.lineage[-1].events)

    @property
    def parent_notes(self) -> list[Event]:
        """Those of the nearest ancestor that has any. They judge that model, not this one."""
        return standing(self._reviewed.events) if self._reviewed else []

    @property
    def parent_name(self) -> str | None:
        """The name of the model that `parent_notes` are about."""
        return self._reviewed.name if self._reviewed else None

    @property
    def _reviewed(self) -> Generation | None:
        return next((one for one in self.lineage[-2::-1] if standing(one.events)), None)
