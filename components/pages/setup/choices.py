"""A data set's set-up, as the address gives it.

The address holds only what the user changed. The rest comes from the header's model if that was
trained on this data set, or else from an example's recommendation, or else from the guesses.
"""

import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, get_args

from components.framework.view import NotOnOffer, View
from components.pages.setup.kept_rows import kept_subgroup
from components.pages.setup.origin import DELETED, chosen_columns, chosen_dataset, starting_point
from explain_core.data import (
    DATE_PARTS,
    SCALINGS,
    TEST_SIZE,
    ColumnGuess,
    Kind,
    Proposal,
    Scaling,
    Setup,
    Task,
    checked_codes,
    part_name,
    propose,
    typed_number,
)
from explain_core.errors import InputError
from explain_core.workspace import DatasetInfo

# The key of each role that one column has, by its keyword in `prepare`.
ROLE_KEYS = {"weight": "weight", "time": "time", "group": "together"}
_KINDS: tuple[Kind, ...] = ("numeric", "categorical")
_LARGEST_SEED = 2**31 - 1
# A comma within a number, as in 9,999, parts no codes.
_BETWEEN_CODES = re.compile(r"[;,]?\s+|;|,(?=[-−])")


@dataclass(frozen=True)
class ColumnChoice:
    """How one column is used."""

    on: bool
    kind: Kind
    scaling: Scaling
    display_name: str


@dataclass(frozen=True)
class Choices:
    """A data set's set-up. Only the methods that take a view read the user's changes to columns.

    `first` is the set-up that the controls start with, and `start` the same with the chosen rows
    and roles, on which the guesses for the columns depend.
    """

    dataset: DatasetInfo
    first: Setup
    start: Setup
    proposal: Proposal

    @classmethod
    def read(cls, view: View) -> "Choices":
        """Raises InputError if the data set is gone, or the chosen target cannot be predicted."""
        dataset = chosen_dataset(view)
        if dataset is None:
            raise InputError(DELETED)
        first = _start_for_target(view, dataset)
        task = view.optional("task", get_args(Task)) or first.task
        start = replace(first, keep=kept_subgroup(view, dataset), task=task)
        if task != first.task:
            start = replace(start, positive=None)
        proposal = _proposal(view, dataset, start)
        first = replace(first, exposure=proposal.exposure_under(first))
        exposure = next(iter(chosen_columns(view, "exposure", dataset, _one(first.exposure))), None)
        if exposure != start.exposure and (start.exposure or exposure != proposal.exposure):
            task = view.optional("task", get_args(Task)) or (None if exposure else task)
            start = replace(start, task=task, positive=None, exposure=exposure)
            proposal = _proposal(view, dataset, start)
        if proposal.positive is not None:
            chosen = view.choice("positive", proposal.target.classes, proposal.positive)
            if chosen != proposal.positive:
                proposal = _proposal(view, dataset, replace(start, positive=chosen))
        if every := view.optional("every", ("on", "off")):
            on, off = (tuple(proposal.columns) if every == state else () for state in ("on", "off"))
            start = replace(start, active=on, inactive=off)
        start = _with_roles(view, dataset, first, replace(start, exposure=exposure), proposal)
        return cls(dataset, first, start, proposal)

    @cached_property
    def guesses(self) -> dict[str, ColumnGuess]:
        """Each column's type, and why it starts off if it does."""
        return self.proposal.guesses(self.start)

    @cached_property
    def _started_on(self) -> dict[str, Kind]:
        return self.proposal.kinds(self.start, self.guesses)

    @cached_property
    def _started_as(self) -> dict[str, Kind]:
        kinds: dict[str, Kind] = dict.fromkeys(self.start.numeric, "numeric")
        kinds.update(dict.fromkeys(self.start.categorical, "categorical"))
        return kinds

    def default(self, name: str) -> ColumnChoice:
        """A column, or the target, before the user's changes."""
        target_kind: Kind = "categorical" if self.proposal.target.classes else "numeric"
        guess = self.guesses.get(name, ColumnGuess(name, target_kind))
        return ColumnChoice(
            name in self._started_on,
            self._started_as.get(name, guess.kind),
            self.start.scale.get(name, "none"),
            self.start.display_names.get(name, ""),
        )

    def is_reserved(self, name: str) -> bool:
        """Whether a column has another role, and so cannot be switched on."""
        return self.guesses[name].role == "reserved" and not self.default(name).on

    def in_use(self, view: View) -> list[str]:
        """The columns that are switched on."""
        changed = _family(view, "use", ("on", "off"))
        return [
            name
            for name in self.guesses
            if (changed[name] == "on" if name in changed else self.default(name).on)
            and not self.is_reserved(name)
        ]

    def first_parts(self, name: str) -> list[str]:
        """The parts of a date that its control starts with. With none, they are guessed."""
        return [part for part in DATE_PARTS if part_name(name, part) in self.start.active]

    @cached_property
    def first_codes(self) -> dict[str, tuple[float, ...]]:
        """The special codes that the page starts with."""
        guessed = {n: c for n, c in self.proposal.special.items() if self.default(n).on}
        return {name: own for name, own in (guessed | self.start.special).items() if own}

    def codes(self, view: View) -> dict[str, tuple[float, ...]]:
        """The special codes of each column that is listed as having some."""
        codes = {}
        for name in chosen_columns(view, "coded", self.dataset, list(self.first_codes)):
            text = view.get(f"codes.{name}", codes_text(self.first_codes.get(name, ())))
            words = filter(None, _BETWEEN_CODES.split(text.strip()))
            codes[name] = checked_codes(name, [typed_number(word) for word in words])
        return codes

    def split(self, view: View) -> dict[str, Any]:
        """The seed, and either the share of test rows or the time at which they start."""
        seed = view.get("seed", str(self.start.seed)).strip()
        if not (seed.isdecimal() and len(seed) <= 10 and int(seed) <= _LARGEST_SEED):
            raise InputError(f"The seed must be a whole number such as 0 or 42, not '{seed}'.")
        share = view.integer("test", 0, 1, 90, what="test share") / 100
        share, since = share or self.start.test_size or TEST_SIZE, self.test_from(view)
        return {"test_size": None if since else share, "test_from": since, "seed": int(seed)}

    def test_from(self, view: View) -> str | None:
        """The time at which the test rows start, if that is stated."""
        typed = view.get("since", self.first_test_from).strip()
        return typed if typed and self.start.time else None

    @property
    def first_test_from(self) -> str:
        """The same before the user's changes. It means nothing in another column."""
        return (self.first.test_from or "") if self.start.time == self.first.time else ""

    def keywords(self, view: View) -> dict[str, Any]:
        """The whole set-up, as `prepare` takes it."""
        start, target, in_use = self.start, self.proposal.target, self.in_use(view)
        types, scalings = _family(view, "type", _KINDS), _family(view, "scale", SCALINGS)
        kinds = {name: types.get(name, self.default(name).kind) for name in in_use}
        numeric = [name for name in in_use if kinds[name] == "numeric"]
        scalable = numeric if target.classes or start.exposure else [*numeric, target.name]
        scale = {name: scalings.get(name, self.default(name).scaling) for name in scalable}
        names, codes = start.display_names | view.family("name"), self.codes(view)
        parts_on, parts_off = self._parts(view, [name for name in kinds if kinds[name] == "date"])
        setup = replace(
            start,
            task=target.task,
            positive=self.proposal.positive,
            active=(*in_use, *parts_on),
            inactive=(*(name for name in self.guesses if name not in kinds), *parts_off),
            numeric=tuple(numeric),
            categorical=(
                *(name for name in in_use if kinds[name] == "categorical"),
                *(n for n in start.categorical if n not in self.guesses and n not in parts_off),
            ),
            scale={name: method for name, method in scale.items() if method != "none"},
            display_names={name: text.strip() for name, text in names.items() if text.strip()},
            units=self.dataset.units | start.units,
            **self.split(view),
            special={
                n: codes.get(n, ()) for n in numeric if n in codes or n in self.proposal.special
            },
        )
        return asdict(setup)

    def _parts(self, view: View, dates: list[str]) -> tuple[list[str], list[str]]:
        """The parts of dates that are switched on, and those switched off."""
        on, off = [], []
        for name in dates:
            parts, key = [part_name(name, part) for part in DATE_PARTS], f"parts.{name}"
            if not view.many(key):
                on += [part for part in parts if part in self.start.active]
                off += [part for part in parts if part in self.start.inactive]
            elif chosen := [part_name(name, part) for part in view.several(key, DATE_PARTS)]:
                on += chosen
                off += [part for part in parts if part not in chosen]
        return on, off


def codes_text(codes: tuple[float, ...]) -> str:
    """Special codes as they are shown, and can be typed."""
    return ", ".join(f"{code:.15g}".replace("-", "−") for code in codes)


def _one(name: str | None) -> list[str]:
    return [name] if name else []


def _family(view: View, family: str, options: tuple[str, ...]) -> dict[str, Any]:
    chosen = view.family(family)
    for name, value in chosen.items():
        if value not in options:
            raise NotOnOffer(f"{family}.{name}", value)
    return chosen


def _start_for_target(view: View, dataset: DatasetInfo) -> Setup:
    """The starting point, less all that was decided with another target in mind."""
    start, _ = starting_point(view, dataset)
    target = view.choice("target", dataset.columns, start.target, what="target")
    if target == start.target:
        return start
    kept = {role: name for role in ROLE_KEYS if (name := getattr(start, role)) != target}
    return Setup(
        target,
        categorical=tuple(name for name in start.categorical if name != target),
        scale={name: method for name, method in start.scale.items() if name != start.target},
        display_names=start.display_names,
        units=start.units,
        test_size=start.test_size,
        test_from=start.test_from,
        seed=start.seed,
        keep=start.keep,
        protected=tuple(name for name in start.protected if name != target),
        special={name: codes for name, codes in start.special.items() if name != target},
        **kept,
    )


def _with_roles(
    view: View, dataset: DatasetInfo, first: Setup, start: Setup, proposal: Proposal
) -> Setup:
    """The set-up with the chosen roles. A column that has one is no feature, nor is its twin."""
    roles: dict[str, Any] = {
        role: next(iter(chosen_columns(view, key, dataset, _one(getattr(first, role)))), None)
        for role, key in ROLE_KEYS.items()
    }
    protected = chosen_columns(view, "protected", dataset, list(first.protected))
    start = replace(start, protected=tuple(protected), **roles)
    unstated = proposal.guesses(replace(start, active=(), numeric=(), categorical=(), scale={}))
    # A column that was given both uses in Python keeps both.
    new = set(start.roles) - (set(first.roles) & set(first.active))
    off = {name for name in new if name in unstated and unstated[name].role == "reserved"}
    for repeat in proposal.repeats:
        if repeat.twin and {repeat.name, repeat.of} & (off - set(first.roles) - {start.group}):
            off |= {repeat.name, repeat.of}

    def without(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in off)

    lists = {key: without(getattr(start, key)) for key in ("active", "numeric", "categorical")}
    return replace(start, **lists)  # type: ignore[arg-type]


def _proposal(view: View, dataset: DatasetInfo, setup: Setup) -> Proposal:
    keywords: dict[str, Any] = {
        key: getattr(setup, key) for key in ("task", "positive", "keep", "exposure")
    }
    return view.remember(
        ("proposal", dataset.id, setup.target, repr(keywords)),
        lambda: propose(view.workspace.frame(dataset.id), setup.target, **keywords),
    )
