"""A new model that is made to follow the expert's expectations."""

from components.framework.view import View
from explain_core.errors import InputError
from explain_core.workspace.models import ModelInfo
from explain_core.workspace.runner import Job
from explain_core.workspace.tasks.training import start_training

# It comes first, because a long name is cut off at its end.
_OPENING = "With expectations · "
_MOST_NAMED = 6


def kept_directions(info: ModelInfo) -> dict[str, int]:
    """The directions that a model was trained to keep."""
    stated = (info.training or {}).get("monotone") or {}
    return {name: way for name, way in stated.items() if way}


def wanted_directions(view: View) -> dict[str, int]:
    """Those that it keeps already, overruled by the review's."""
    return kept_directions(view.info) | view.workspace.reviews.get(view.info.id).expectations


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
    if info.setup is None or info.training is None:
        return (
            "This model was trained elsewhere, so its settings are not known here. Send the report "
            "with your expectations to its maker, or train a model of your own on the Train page."
        )
    if not wanted_directions(view):
        return "First choose a feature above, and say whether the prediction should rise or fall."
    if wanted_directions(view) == kept_directions(info):
        return "This model was already trained to keep every direction that you have stated."
    return None


def retrain(view: View) -> Job:
    """Start training with the same data, split and settings, so that only the directions differ."""
    info = view.info
    if reason := obstacle(view):
        raise InputError(reason)
    assert info.setup is not None and info.training is not None
    return start_training(
        view.workspace,
        info.dataset_id,
        info.setup,
        info.library,
        info.training | {"monotone": wanted_directions(view)},
        name=_OPENING + info.name.removeprefix(_OPENING),
        parent_id=info.id,
    )
