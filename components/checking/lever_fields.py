"""The fields that say what can be changed: the levers, how many at once, and their limits."""

from typing import Any

from components.framework.parts import Content
from components.framework.view import View
from components.widgets import controls
from components.widgets.layout import disclosure, row
from explain_core import Feature, InputError
from explain_core.data import typed_value

_CHANGES = {1: "1", 2: "2", 3: "3"}
_ENDS = {"least": "at least", "most": "at most"}


def _features(view: View) -> dict[str, Feature]:
    return {feature.name: feature for feature in view.opened.model.schema.features}


def lever_picker(view: View) -> Content:
    """The features that the user can change, and how many of them for one row."""
    names = {name: feature.label for name, feature in _features(view).items()}
    picker = controls.multi_select(
        view,
        "lever",
        "What you can change",
        names,
        placeholder="Choose features",
        w=320,
        maw="100%",
    )
    return row(picker, controls.segmented(view, "changes", "Changes for each row", _CHANGES, 2))


def limit_fields(view: View) -> Content:
    """For each chosen lever, the values that it may be moved to. Draw it in a part of its own."""
    fields = []
    for feature in _levers(view):
        if feature.levels is None:
            fields += [
                controls.text(view, f"{end}.{feature.name}", f"{feature.label} {words}", w=170)
                for end, words in _ENDS.items()
            ]
        else:
            key, label = f"allow.{feature.name}", f"{feature.label} may become"
            levels = _levels(feature)
            fields.append(controls.multi_select(view, key, label, levels, placeholder="Any", w=260))
    return disclosure("Limits on the new values", row(*fields)) if fields else None


def chosen_levers(view: View) -> dict[str, Any]:
    """What those fields hold, as the keywords of `action_list`."""
    limits: dict[str, list[Any]] = {}
    for feature in (levers := _levers(view)):
        if feature.levels is None:
            limits[feature.name] = [
                _end(feature, view.get(f"{end}.{feature.name}")) for end in _ENDS
            ]
        elif allowed := view.several(f"allow.{feature.name}", _levels(feature), what="level"):
            limits[feature.name] = allowed
    changes = view.choice("changes", _CHANGES, 2)
    return {"levers": [feature.name for feature in levers], "changes": changes, "limits": limits}


def _levers(view: View) -> list[Feature]:
    features = _features(view)
    return [features[name] for name in view.several("lever", features, what="feature")]


def _levels(feature: Feature) -> dict[Any, str]:
    levels = feature.levels or ()
    return {level: str(level) for level in levels[: len(levels) - feature.pooled]}


def _end(feature: Feature, text: str) -> Any:
    if not text.strip():
        return None
    value = typed_value(feature, text)
    if value != value:
        raise InputError(f"A limit on {feature.label} must be a number. Leave it empty for none.")
    return value
