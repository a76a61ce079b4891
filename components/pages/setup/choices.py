"""The data set and its set-up, as the address gives them.

The address holds only what the user changed. The rest comes from the header's model if that was
trained on this data set, or else from an example's recommendation, or else from the guesses.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.states import empty_state, link_button
from explain_core.data.columns import Kind
from explain_core.data.examples import EXAMPLES
from explain_core.data.guesses import ColumnGuess, guess_target
from explain_core.data.levels import Level
from explain_core.data.profiles import ColumnProfile, profile_column
from explain_core.data.proposal import Proposal, propose
from explain_core.data.scaling import SCALINGS, Scaling
from explain_core.data.schema import Task
from explain_core.data.setup import Setup
from explain_core.errors import InputError
from explain_core.workspace.datasets import DatasetInfo
from explain_core.workspace.models import ModelInfo

# "use", "type", "scale", "name" and "direction" are families, with one key for each column.
# "every" switches all columns on or off, and "use" then holds the exceptions.
SETUP_KEYS = ("target", "task", "positive", "every", "use", "type", "scale", "name", "test", "seed")
TRAINING_KEYS = (
    *("library", "size", "depth", "direction", "objective"),
    *("trees", "rate", "native", "group", "title"),
)
KEYS = ("data", "start", *SETUP_KEYS, *TRAINING_KEYS)
_KINDS = ("numeric", "categorical")
_LARGEST_SEED = 2**31 - 1


def chosen_dataset(view: View) -> DatasetInfo | None:
    """The data set in the address, or else that of the header's model, or else the newest."""
    datasets = {info.id: info for info in view.workspace.datasets.list()}
    if view.get("data") in datasets:
        return datasets[view.get("data")]
    if (model := _header_model(view)) and model.dataset_id in datasets:
        return datasets[model.dataset_id]
    return next(iter(datasets.values()), None)


def keep_to(view: View, dataset: DatasetInfo) -> None:
    """Name the data set in the address if nothing there does, or a newer one would replace it."""
    if view.get("data") != dataset.id and model_of(view, dataset) is None:
        view.go_to(view.link(data=dataset.id))


def dataset_link(view: View, path: str, dataset_id: str) -> str:
    """A page for a data set, without the choices that were made for another."""
    return view.link(path, **dict.fromkeys((*KEYS, "job")) | {"data": dataset_id})


def dataset_select(view: View, dataset: DatasetInfo) -> Content:
    """The control that changes the data set, and drops the choices that were made for this one."""
    names = {info.id: info.name for info in view.workspace.datasets.list()}
    resets = [key for key in (*KEYS, "job", "find", "page") if key != "data"]
    return controls.select(view, "data", "Data set", names, dataset.id, resets=resets)


def no_data() -> Content:
    """What Set up and Train show in an empty workspace."""
    advice = "Drop in a file or pick an example first."
    return empty_state(
        "There is no data yet", advice, link_button("Add data", "/data"), picture="database"
    )


def model_of(view: View, dataset: DatasetInfo) -> ModelInfo | None:
    """The header's model, if it belongs to this data set."""
    model = _header_model(view)
    return model if model and model.dataset_id == dataset.id else None


def _header_model(view: View) -> ModelInfo | None:
    try:
        return view.info
    except InputError:
        return None


def profile_of(view: View, dataset: DatasetInfo, name: str) -> ColumnProfile:
    """What a column holds."""
    frame = view.workspace.frame
    return view.remember(
        ("profile", dataset.id, name), lambda: profile_column(frame(dataset.id)[name])
    )


def starting_point(view: View, dataset: DatasetInfo) -> tuple[Setup, str]:
    """The set-up that the address changes, and where it comes from unless it is all guessed."""
    model = model_of(view, dataset)
    if view.get("start") != "guesses":
        if model and model.setup:
            return Setup(**model.setup), f"the set-up of {model.name}"
        if dataset.example in EXAMPLES:
            return Setup(**EXAMPLES[dataset.example].keywords), "the example's recommended set-up"
    frame = view.workspace.frame
    target = view.remember(("target", dataset.id), lambda: guess_target(frame(dataset.id)))
    return Setup(target or dataset.columns[-1]), ""


@dataclass(frozen=True)
class ColumnChoice:
    """How one column is used."""

    on: bool
    kind: Kind
    scaling: Scaling
    display_name: str


@dataclass(frozen=True)
class Choices:
    """A data set's set-up. Only the methods that take a view read the user's changes to it."""

    dataset: DatasetInfo
    start: Setup
    proposal: Proposal

    @classmethod
    def read(cls, view: View) -> "Choices":
        """Raises InputError if the chosen target cannot be predicted."""
        dataset = chosen_dataset(view)
        if dataset is None:
            raise InputError("The data set has been deleted. Add data on the Data page.")
        start = _start_for_target(view, dataset)
        task = view.choice("task", (None, *get_args(Task)), start.task)
        positive = start.positive if task in (None, start.task) else None
        proposal = _proposal(view, dataset, start.target, task, positive)
        if proposal.positive is not None:
            chosen = view.choice("positive", proposal.target.classes, proposal.positive)
            if chosen != proposal.positive:
                proposal = _proposal(view, dataset, start.target, task, chosen)
        if (every := view.get("every")) in ("on", "off"):
            on, off = (tuple(proposal.columns) if every == state else () for state in ("on", "off"))
            start = replace(start, active=on, inactive=off)
        return cls(dataset, start, proposal)

    @cached_property
    def _started_on(self) -> dict[str, bool]:
        return dict.fromkeys(self.start.inactive, False) | dict.fromkeys(self.start.active, True)

    @cached_property
    def _started_as(self) -> dict[str, Kind]:
        kinds: dict[str, Kind] = dict.fromkeys(self.start.numeric, "numeric")
        kinds.update(dict.fromkeys(self.start.categorical, "categorical"))
        return kinds

    def default(self, name: str) -> ColumnChoice:
        """A column, or the target, before the user's changes."""
        start = self.start
        target_kind: Kind = "categorical" if self.proposal.target.classes else "numeric"
        guess = self.proposal.columns.get(name, ColumnGuess(name, target_kind))
        on, kind = self._started_on.get(name, guess.active), self._started_as.get(name, guess.kind)
        return ColumnChoice(
            on, kind, start.scale.get(name, "none"), start.display_names.get(name, "")
        )

    def in_use(self, view: View) -> list[str]:
        """The columns that are switched on."""
        changed = {name: value == "on" for name, value in view.family("use").items()}
        return [name for name in self.proposal.columns if changed.get(name, self.default(name).on)]

    def split(self, view: View) -> tuple[float, int]:
        """The share of test rows, and the seed."""
        seed = view.get("seed", str(self.start.seed)).strip()
        if not (seed.isdecimal() and len(seed) <= 10 and int(seed) <= _LARGEST_SEED):
            raise InputError(f"The seed must be a whole number such as 0 or 42, not '{seed}'.")
        return view.integer("test", round(100 * self.start.test_size), 1, 90) / 100, int(seed)

    def keywords(self, view: View) -> dict[str, Any]:
        """The whole set-up, as `prepare` takes it."""
        target, in_use = self.proposal.target, self.in_use(view)
        types, scalings = view.family("type"), view.family("scale")
        kinds = {name: _one_of(_KINDS, types.get(name), self.default(name).kind) for name in in_use}
        numeric = [name for name in in_use if kinds[name] == "numeric"]
        scalable = numeric if target.classes else [*numeric, target.name]
        scale = {
            name: _one_of(SCALINGS, scalings.get(name), self.default(name).scaling)
            for name in scalable
        }
        names = self.start.display_names | view.family("name")
        test_size, seed = self.split(view)
        return {
            "target": target.name,
            "task": target.task,
            "positive": self.proposal.positive,
            "active": in_use,
            "inactive": [name for name in self.proposal.columns if name not in kinds],
            "numeric": numeric,
            "categorical": [name for name in in_use if kinds[name] == "categorical"],
            "scale": {name: method for name, method in scale.items() if method != "none"},
            "display_names": {name: text.strip() for name, text in names.items() if text.strip()},
            "units": self.dataset.units | self.start.units,
            "test_size": test_size,
            "seed": seed,
        }


def _one_of(options: tuple[str, ...], asked: str | None, default: str) -> str:
    return asked if asked and asked in options else default


def _start_for_target(view: View, dataset: DatasetInfo) -> Setup:
    """The starting point, less all that was decided with another target in mind."""
    start, _ = starting_point(view, dataset)
    target = view.choice("target", dataset.columns, start.target)
    if target == start.target:
        return start
    scale = {name: method for name, method in start.scale.items() if name != start.target}
    return replace(
        start, target=target, task=None, positive=None, active=(), inactive=(), scale=scale
    )


def _proposal(
    view: View, dataset: DatasetInfo, target: str, task: Task | None, positive: Level | None
) -> Proposal:
    def compute() -> Proposal:
        return propose(view.workspace.frame(dataset.id), target, task=task, positive=positive)

    return view.remember(("proposal", dataset.id, target, task, positive), compute)
