"""The data set that Set up and Train work on, and the set-up that they start from.

Neither is ever replaced by another: what has been deleted is said to be gone.
"""

from dataclasses import replace

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.states import empty_state, link_button
from explain_core import Subgroup
from explain_core.data import (
    EXAMPLES,
    ColumnProfile,
    Setup,
    guess_target,
    kept_rows,
    profile_column,
)
from explain_core.workspace import DatasetInfo, ModelInfo, deleted_model

# Families, such as "use" and "codes", have one key for each column, as in "use.age".
# "every" switches all columns on or off, and "use" then holds the exceptions.
SETUP_KEYS = (
    *("target", "task", "positive", "every", "use", "type", "scale", "name", "parts"),
    *("exposure", "weight", "time", "together", "protected", "coded", "codes"),
    *("keep", "from", "to", "among", "test", "since", "seed"),
)
TRAINING_KEYS = (
    *("library", "size", "depth", "direction", "objective"),
    *("trees", "rate", "native", "group", "title"),
)
# "start" is "guesses", or the id of a deleted model to start from in place of the header's.
KEYS = ("data", "start", *SETUP_KEYS, *TRAINING_KEYS)
_IMPORT_KEYS = ("outcome", "own-predictions", "own-exposure", "own-weight")
AFRESH = "guesses"
DELETED = "The data set has been deleted. Choose another, or add data on the Data page."


def chosen_dataset(view: View) -> DatasetInfo | None:
    """The data set in the address, or else that of its model, or if it names neither the newest.

    None if that one has been deleted, or there is none.
    """
    datasets = {info.id: info for info in view.workspace.datasets.list()}
    if view.get("data"):
        return datasets.get(view.get("data"))
    if view.get("model"):
        model = _starting_model(view)
        return datasets.get(model.dataset_id) if model else None
    return next(iter(datasets.values()), None)


def dataset_link(view: View, path: str, dataset_id: str) -> str:
    """A page for a data set, without the choices that were made for another."""
    return view.link(path, **dict.fromkeys((*KEYS, "job")) | {"data": dataset_id})


def dataset_select(view: View, dataset: DatasetInfo | None) -> Content:
    """The control that changes the data set, and drops the choices that were made for this one."""
    names = {info.id: info.name for info in view.workspace.datasets.list()}
    resets = [key for key in (*KEYS, "job", "find", "page", *_IMPORT_KEYS) if key != "data"]
    chosen = dataset.id if dataset else None
    return controls.select(
        view, "data", "Data set", names, chosen, resets=resets, placeholder="Choose a data set"
    )


def no_data(view: View) -> Content:
    """What Set up and Train show without a data set."""
    add = link_button("Add data", view.link("/data", data=None))
    if view.workspace.datasets.list():
        advice = "It has been deleted, or the model that named it has. Choose another."
        title, picker = "That data set is not here", dataset_select(view, None)
        return empty_state(title, advice, picker, picture="database")
    advice = "Drop in a file or pick an example first."
    return empty_state("There is no data yet", advice, add, picture="database")


def model_of(view: View, dataset: DatasetInfo) -> ModelInfo | None:
    """The header's model, if it belongs to this data set."""
    model = view.info if view.has_model else None
    return model if model and model.dataset_id == dataset.id else None


def recipe_of(view: View, dataset: DatasetInfo) -> ModelInfo | None:
    """The model of this data set whose set-up and settings the forms start from, deleted or not."""
    model = None if view.get("start") == AFRESH else _starting_model(view)
    return model if model and model.dataset_id == dataset.id else None


def _starting_model(view: View) -> ModelInfo | None:
    datasets = view.workspace.datasets
    if deleted := deleted_model(datasets, view.get("start")):
        return deleted
    return view.info if view.has_model else deleted_model(datasets, view.get("model"))


def starting_point(view: View, dataset: DatasetInfo) -> tuple[Setup, str]:
    """The set-up that the address changes, and where it comes from unless it is all guessed."""
    if (model := recipe_of(view, dataset)) and model.setup:
        gone = "" if model.id in view.workspace.models else ", which has been deleted"
        return Setup(**model.setup), f"the set-up of {model.name}{gone}"
    if model and model.target in dataset.columns and model.id in view.workspace.models:
        return _like_import(view, dataset, model), f"the columns of {model.name}"
    if dataset.example in EXAMPLES and view.get("start") != AFRESH:
        return Setup(**EXAMPLES[dataset.example].keywords), "the example's recommended set-up"
    frame = view.workspace.frame
    target = view.remember(("target", dataset.id), lambda: guess_target(frame(dataset.id)))
    return Setup(target or dataset.columns[-1]), ""


def _like_import(view: View, dataset: DatasetInfo, model: ModelInfo) -> Setup:
    """A model trained elsewhere has no set-up, but says what it predicts, and from what."""
    schema = view.workspace.open(model.id).model.schema
    setup = Setup(
        model.target,
        model.task,
        model.classes[-1] if model.task == "binary" else None,
        weight=schema.weight,
        exposure=schema.exposure,
    )
    used = {model.target, *setup.roles, *schema.inputs, *model.features}
    return replace(setup, inactive=tuple(name for name in dataset.columns if name not in used))


def profile_of(
    view: View, dataset: DatasetInfo, name: str, keep: Subgroup | None = None
) -> ColumnProfile:
    """What a column holds, in all rows or in those that are kept."""

    def compute() -> ColumnProfile:
        frame = view.workspace.frame(dataset.id)
        needed = dict.fromkeys([name, *(one.column for one in keep.conditions)] if keep else [name])
        narrow = frame[list(needed)] if set(needed) <= set(frame.columns) else frame
        return profile_column(kept_rows(narrow, keep)[name])

    return view.remember(("profile", dataset.id, name, repr(keep)), compute)


def chosen_columns(view: View, key: str, dataset: DatasetInfo, first: list[str]) -> list[str]:
    """The columns that a control names, or else those that it starts with."""
    return view.several(key, dataset.columns, what="column") if view.many(key) else first
