"""What a page is handed: the user's choices, checked, and the model and rows that they name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import pandas as pd

from components.framework.address import EMPTIED, SELECTION, Address, href
from components.server.cache import ResultCache
from explain_core import (
    By,
    Explainer,
    Importance,
    InputError,
    Level,
    Part,
    Rows,
    Subgroup,
    Weighting,
)
from explain_core.text import quoted
from explain_core.workspace import WEIGHTINGS, ModelInfo, StoredStudy, Workspace

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")


class Named(Protocol):
    """A part, as far as a view needs to know it."""

    name: str


class NotOnOffer(InputError):
    """The address names something that is not there. Nothing is shown or done in its place."""

    def __init__(self, key: str, value: str, what: str = "") -> None:
        named = f"The chosen {what}" if what else f"The choice of {key.partition('.')[0]}"
        super().__init__(f"{named}, {quoted([value])}, is not available here. Choose another.")
        self.key = key


@dataclass
class Trace:
    """What one part read and held when it was drawn. The browser keeps it, and sends it back."""

    name: str
    reads: dict[str, Any] = field(default_factory=dict)
    controls: dict[str, dict[str, Any]] = field(default_factory=dict)
    children: list[Trace] = field(default_factory=list)
    stale: bool = False


@dataclass
class Reply:
    """What goes to the browser beside the components."""

    figures: dict[str, dict[str, Any]] = field(default_factory=dict)
    go: str | None = None
    refresh: list[str] = field(default_factory=list)
    notice: str | None = None
    poll: bool = False


@dataclass(frozen=True)
class Download:
    """A chart's numbers. `about` holds the columns that say whose they are."""

    title: str
    table: Callable[[], pd.DataFrame]
    about: dict[str, str]


@dataclass(frozen=True)
class View:
    """One address, seen by one part. Each read is noted, so a change to it redraws the part.

    A default stands in only for a key that is absent. A value that is not on offer raises
    `NotOnOffer`, so no part shows, and no callback acts on, anything but what was chosen.
    """

    workspace: Workspace
    cache: ResultCache
    address: Address
    trace: Trace = field(default_factory=lambda: Trace(""))
    reply: Reply = field(default_factory=Reply)
    tables: dict[str, Download] = field(default_factory=dict)  # by the id of each chart
    narrow_window: bool = False
    downloading: bool = False  # whether the part is drawn only for its charts' numbers

    def current(self, key: str) -> Any:
        """What a noted read would give now. This itself is not noted."""
        if key == "/":
            return self.address.path
        if key == "?narrow":
            return self.narrow_window
        if key == "?model":
            return next(iter(self.current("model")), "") in self.workspace.models
        if key == "?empty":
            with suppress(InputError):
                return replace(self, trace=Trace("")).row_count == 0
            return True
        if key.startswith("*"):
            return self.address.family(key[1:])
        return self.address.query.get(key, [])

    def _read(self, key: str) -> Any:
        self.trace.reads[key] = self.current(key)
        return self.trace.reads[key]

    @property
    def path(self) -> str:
        """The page's path."""
        return self._read("/")

    @property
    def narrow(self) -> bool:
        """Whether the window is as narrow as a phone's."""
        return self._read("?narrow")

    def get(self, key: str, default: str = "") -> str:
        """One value of the address, as text."""
        return next(iter(self._read(key)), default)

    def many(self, key: str) -> list[str]:
        """All the values of a repeated key."""
        return list(self._read(key))

    def family(self, name: str) -> dict[str, str]:
        """The keys "name.x" and "name.y", as {"x": value, "y": value}."""
        return dict(self._read(f"*{name}"))

    def choice(
        self, key: str, options: Iterable[Value], default: Value | None = None, *, what: str = ""
    ) -> Value:
        """The option that the address names. If it names none: the default, or else the first.

        `what` is the word for an option in a message, such as "data set".
        """
        offered = list(options)
        if chosen := self.several(key, offered, what=what):
            return chosen[0]
        return offered[0] if default is None else default

    def optional(self, key: str, options: Iterable[Value], *, what: str = "") -> Value | None:
        """The option that the address names, or None if it names none."""
        return next(iter(self.several(key, options, what=what)), None)

    def several(self, key: str, options: Iterable[Value], *, what: str = "") -> list[Value]:
        """The options that a repeated key names, each once."""
        by_text = {str(option): option for option in options}
        texts = [text for text in self.many(key) if text != EMPTIED]
        for text in texts:
            if text not in by_text:
                raise NotOnOffer(key, text, what)
        return [by_text[text] for text in dict.fromkeys(texts)]

    def flag(self, key: str, default: bool = False) -> bool:
        """Whether a switch is on."""
        return self.choice(key, ("on", "off"), "on" if default else "off") == "on"

    def integer(self, key: str, default: int, low: int, high: int, *, what: str = "") -> int:
        """The whole number from `low` to `high` that the address names, or else the default."""
        if not (text := self.get(key)):
            return default
        with suppress(ValueError):
            if low <= (number := int(text)) <= high:
                return number
        raise NotOnOffer(key, text, what)

    @property
    def has_model(self) -> bool:
        """Whether the header's model is there. A part that asks is redrawn once it is deleted."""
        return bool(self.get("model")) and self._read("?model")

    @property
    def info(self) -> ModelInfo:
        """The header's model as it is listed. Cheaper than `opened`."""
        return self.workspace.models.get(self.get("model"))

    @property
    def opened(self) -> StoredStudy:
        """The header's model, with its rows."""
        return self.workspace.open(self.get("model"))

    @property
    def output(self) -> Level | None:
        """The chosen class for `output=`, or None unless the model has many."""
        info = self.info
        return (
            self.choice("class", info.classes, what="class") if info.task == "multiclass" else None
        )

    @property
    def part(self) -> Part:
        """Whether all rows, the training rows or the test rows are chosen."""
        return self.choice("rows", self.info.parts)

    @property
    def subgroup(self) -> Subgroup | None:
        """The header's subgroup, if there is one."""
        text = self.get("subgroup")
        return (Subgroup.from_json(text) or None) if text else None

    @property
    def column_names(self) -> dict[str, str]:
        """Every column that a condition can test, the features first, with its shown name."""
        opened = self.opened
        schema = opened.model.schema
        names = {feature.name: feature.label for feature in schema.known}
        if schema.target.name in opened.frame.columns:
            names[schema.target.name] = schema.target.label
        shown = (opened.info.setup or {}).get("display_names", {})
        return names | {name: shown.get(name) or name for name in opened.frame if name not in names}

    def describe(self, subgroup: Subgroup) -> str:
        """A subgroup's conditions in words, with the columns' shown names."""
        names = self.column_names
        return " and ".join(
            each.describe(names.get(each.column, each.column)) for each in subgroup.conditions
        )

    @property
    def subgroup_name(self) -> str:
        """The name under which the header's subgroup is kept, if it is."""
        saved = self.workspace.subgroups.of(self.info.dataset_id)
        return next((named.name for named in saved if named.subgroup == self.subgroup), "")

    @property
    def subgroup_label(self) -> str:
        """What to call the header's subgroup: its name, or else its conditions, or "Everyone"."""
        subgroup = self.subgroup
        return (self.subgroup_name or self.describe(subgroup)) if subgroup else "Everyone"

    @property
    def weighting(self) -> Weighting:
        """The chosen weighting."""
        return self.choice("weighting", WEIGHTINGS)

    @property
    def explainer(self) -> Explainer:
        """The explainer under the chosen weighting."""
        return self.opened.explainer(self.weighting)

    @property
    def rows(self) -> Rows:
        """The chosen rows, for `rows=`."""
        return self.opened.select(self.part, self.subgroup)

    @property
    def everyone(self) -> Rows:
        """The chosen rows without the subgroup's conditions."""
        return self.opened.select(self.part)

    @property
    def row_count(self) -> int:
        """How many rows are chosen."""
        info, part, subgroup = self.info, self.part, self.subgroup
        if subgroup is None:
            return {"all": info.rows, "train": info.train_rows, "test": info.test_rows}[part]
        key = "row_count", info.id, part, self.get("subgroup")
        return self.remember(key, lambda: int(self.opened.mask(part, subgroup).sum()))

    @property
    def has_no_rows(self) -> bool:
        """Whether the subgroup is empty or unusable. Going between usable ones redraws nothing."""
        unnoted = replace(self, trace=Trace(""))
        _ = unnoted.part, unnoted.output, unnoted.weighting  # refused once, not by every part
        return self._read("?empty")

    def importance(self, by: By) -> Importance:
        """Feature or effect importance for the header's selection."""
        return _importance(self, by)

    def remember(self, key: tuple[object, ...], compute: Callable[[], Value]) -> Value:
        """A small result from the cache. The key must name everything that it depends on."""
        return self.cache.remember(key, compute)

    def link(self, path: str | None = None, /, **query: object) -> str:
        """A link that keeps the header's selection, and within a page the other choices too."""
        kept = {key: values for key in SELECTION if (values := self.many(key))}
        return href(path or self.address.path, kept | query)

    def subgroup_link(self, subgroup: Subgroup) -> str:
        """This page, for another subgroup."""
        return self.link(subgroup=subgroup.to_json() if subgroup else None)

    def pin(self, **defaults: object) -> None:
        """Write defaults into the address where their keys are absent. A list repeats its key.

        What is shown then stays the same when the data behind a default changes.
        """
        for key, value in defaults.items():
            values = value if isinstance(value, list) else [value]
            self.address.query.setdefault(key, [str(each) for each in values])
            self._read(key)

    def go_to(self, link: str) -> None:
        """Take the browser to a link. From a part, this leaves no step for Back."""
        self.reply.go = link

    def refresh(self, *parts: Named) -> None:
        """Redraw these parts, or everything, because the workspace has changed."""
        self.reply.refresh += [part.name for part in parts] or ["*"]

    def notify(self, message: str) -> None:
        """Confirm something in a corner of the screen."""
        self.reply.notice = message

    def poll(self) -> None:
        """Draw this part again in a moment."""
        self.trace.stale = self.reply.poll = True


def cached(
    function: Callable[Concatenate[View, Arguments], Value],
) -> Callable[Concatenate[View, Arguments], Value]:
    """Keep a small result, keyed by the header's selection and the arguments' reprs.

    The function sees only the selection, so pass the page's own choices as arguments.
    """

    @wraps(function)
    def lookup(view: View, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        selection = Address("/", {key: view.many(key) for key in SELECTION})
        # This changes once the model has bands, and a deleted model answers no more.
        version = view.workspace.models.version(view.get("model"))
        key = function.__module__, function.__qualname__, repr((version, selection, args, kwargs))
        return view.remember(
            key, lambda: function(replace(view, address=selection), *args, **kwargs)
        )

    return lookup


@cached
def _importance(view: View, by: By) -> Importance:
    return view.opened.importance(by, view.part, view.subgroup, view.weighting, view.output)
