"""What a page is handed: the user's choices, checked, and the model and rows that they name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from components.framework.address import SELECTION, Address, href
from explain_core.data.levels import Level
from explain_core.data.subgroups import Subgroup
from explain_core.errors import InputError
from explain_core.explain.results import By, Importance, Weighting
from explain_core.explain.study import Part
from explain_core.workspace.models import ModelInfo
from explain_core.workspace.stored_study import WEIGHTINGS, StoredStudy
from explain_core.workspace.workspace import Workspace

if TYPE_CHECKING:
    from components.framework.parts import LivePart
    from components.server.cache import ResultCache
    from explain_core.explain.explainer import Explainer
    from explain_core.explain.rows import Rows

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")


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
class View:
    """One address, seen by one part. Each read is noted, so a change to it redraws the part."""

    workspace: Workspace
    cache: ResultCache
    address: Address
    trace: Trace = field(default_factory=lambda: Trace(""))
    reply: Reply = field(default_factory=Reply)
    tables: dict[str, Any] = field(default_factory=dict)  # each chart's source, for its CSV

    def current(self, key: str) -> Any:
        """What a noted read would give now. This itself is not noted."""
        if key == "/":
            return self.address.path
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

    def get(self, key: str, default: str = "") -> str:
        """One value of the address, as text."""
        return next(iter(self._read(key)), default)

    def many(self, key: str) -> list[str]:
        """All the values of a repeated key."""
        return list(self._read(key))

    def family(self, name: str) -> dict[str, str]:
        """The keys "name.x" and "name.y", as {"x": value, "y": value}."""
        return dict(self._read(f"*{name}"))

    def choice(self, key: str, options: Iterable[Value], default: Value | None = None) -> Value:
        """The option that the address names, or else the default, or else the first."""
        by_text = {str(option): option for option in options}
        fallback = next(iter(by_text.values())) if default is None else default
        return by_text.get(self.get(key), fallback)

    def flag(self, key: str, default: bool = False) -> bool:
        """Whether a switch is on."""
        return {"on": True, "off": False}.get(self.get(key), default)

    def integer(self, key: str, default: int, low: int, high: int) -> int:
        """A whole number from `low` to `high`, or else the default."""
        with suppress(ValueError):
            if low <= (number := int(self.get(key))) <= high:
                return number
        return default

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
        return self.choice("class", info.classes) if info.task == "multiclass" else None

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

    def go_to(self, link: str) -> None:
        """Take the browser to a link. From a part, this leaves no step for Back."""
        self.reply.go = link

    def refresh(self, *parts: LivePart) -> None:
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
        view.workspace.models.folder(view.get("model"))  # a deleted model answers no more
        key = function.__module__, function.__qualname__, repr((selection, args, kwargs))
        return view.remember(
            key, lambda: function(replace(view, address=selection), *args, **kwargs)
        )

    return lookup


@cached
def _importance(view: View, by: By) -> Importance:
    return view.opened.importance(by, view.part, view.subgroup, view.weighting, view.output)
