"""A new model that is made to follow the expert's expectations."""

from components.framework.view import View
from explain_core.errors import InputError
from explain_core.models import Edited, Simplified
from explain_core.text import listed
from explain_core.workspace import Job, start_training

# These come first, because a long name is cut off at its end.
_WITH, _WITHOUT = "With expectations · ", "Without expectations · "
_MOST_NAMED = 6


def wanted_directions(view: View) -> dict[str, int]:
    """The review's expectations. They begin as the directions that the model was trained with."""
    expected = view.workspace.reviews.get(view.info.id).expectations
    numbers = [one.name for one in view.opened.model.schema.features if not one.categorical]
    return {name: way for name, way in expected.items() if name in numbers}


def plan(view: View, labels: dict[str, str]) -> str:
    """What retraining would do. `labels` are the features' shown names."""
    wanted, words = wanted_directions(view), []
    if wanted:
        words.append(
            f"In the new model, the prediction can only {directions_text(wanted, labels)}."
        )
    if freed := [labels[name] for name in view.info.directions if name not in wanted]:
        words.append(f"The new model is no longer held to a direction in {listed(freed)}.")
    rest = "It gets the same rows and settings, and a review of its own. This model stays as it is."
    return " ".join([*words, rest])


def directions_text(directions: dict[str, int], labels: dict[str, str]) -> str:
    """Such as "rise as age rises, and fall as income or tenure rises"."""
    parts = []
    for way, verb in ((1, "rise"), (-1, "fall")):
        names = [labels.get(name, name) for name, own in directions.items() if own == way]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"one of {len(names) - _MOST_NAMED + 1} more"]
        if names:
            parts.append(f"{verb} as {' or '.join(names)} rises")
    return ", and ".join(parts)


def obstacle(view: View) -> str | None:
    """Why the header's model cannot be retrained now, if it cannot."""
    info = view.info
    if info.task == "multiclass":
        return (
            "With three or more classes a direction cannot be enforced, since one class gains what "
            "the others lose. To enforce one, add a yes-or-no column for a single class to your "
            "file, and predict that."
        )
    if isinstance(view.opened.model.origin, Simplified | Edited):
        return (
            "This model was simplified or edited, and retraining would undo that. Edit it on "
            "Refine, or retrain the model that it was made from and refine the new one."
        )
    if info.setup is None or info.training is None:
        return (
            "This model was trained elsewhere, so its settings are not known here. Send the report "
            "with your expectations to its maker, or train a model of your own on the Train page."
        )
    if not wanted_directions(view) and not info.directions:
        return "First choose a feature above, and say whether the prediction should rise or fall."
    if wanted_directions(view) == info.directions:
        return "This model was already trained to keep every direction that you have stated."
    return None


def retrain(view: View) -> Job:
    """Start training with the same data, split and settings, so that only the directions differ."""
    info = view.info
    if reason := obstacle(view):
        raise InputError(reason)
    assert info.setup is not None and info.training is not None
    wanted, name = wanted_directions(view), info.name.removeprefix(_WITH).removeprefix(_WITHOUT)
    return start_training(
        view.workspace,
        info.dataset_id,
        info.setup,
        info.library,
        info.training | {"monotone": wanted},
        name=(_WITH if wanted else _WITHOUT) + name,
        parent_id=info.id,
    )
