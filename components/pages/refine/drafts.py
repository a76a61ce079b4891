"""Edits that are not saved yet. The address holds them, and the one that is being tried."""

import math
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from components.framework.view import NotOnOffer, View
from explain_core import Feature, InputError, Measure
from explain_core.data import typed_number
from explain_core.refine import Action, Edit, asked_edit, level_choices

KEY = "edits"
FIELDS = ("action", "low", "high", "levels", "amount")  # each has a key for each feature


@dataclass(frozen=True)
class _KeptEdits:
    model: str
    edits: tuple[Edit, ...]


_KEPT_EDITS = TypeAdapter(_KeptEdits)


class OfAnotherModel(InputError):
    """The address holds edits that were made to another model than the header's."""

    def __init__(self, model_id: str) -> None:
        super().__init__("The unsaved edits belong to another model. Go back to it, or drop them.")
        self.model_id = model_id


def kept_edits(view: View) -> tuple[Edit, ...]:
    """The edits that have been kept so far, oldest first."""
    if not (text := view.get(KEY)):
        return ()
    try:
        kept = _KEPT_EDITS.validate_json(text)
    except ValidationError:
        raise NotOnOffer(KEY, text, "list of edits") from None
    if kept.model != view.get("model"):
        raise OfAnotherModel(kept.model)
    return kept.edits


def link_to(view: View, edits: tuple[Edit, ...], **query: object) -> str:
    """This page with these edits kept, and none being tried."""
    text = _KEPT_EDITS.dump_json(
        _KeptEdits(view.get("model"), edits), exclude_defaults=True
    ).decode()
    cleared: dict[str, object] = dict.fromkeys([*FIELDS, "job"])
    return view.link(**cleared | {KEY: text if edits else None} | query)


def key_of(field: str, features: list[Feature]) -> str:
    """The key of one of `FIELDS`, so that one feature's stretch is never tried on another."""
    return ".".join([field, *(feature.name for feature in features)])


def actions_for(features: list[Feature]) -> dict[Action, str]:
    """What can be done to an effect, with the words for each."""
    if len(features) > 1:
        return {"remove": "Remove"}
    if features[0].categorical:
        return {"merge": "Merge", "shift": "Shift", "remove": "Remove"}
    return {"flatten": "Flatten", "smooth": "Smooth", "shift": "Shift", "remove": "Remove"}


def chosen_action(view: View, features: list[Feature]) -> Action:
    """The action that is being tried."""
    return view.choice(key_of("action", features), actions_for(features), what="action")


def amount_label(view: View) -> str:
    """What the number of a shift stands for."""
    measure = _shift_measure(view)
    if measure.kind == "amount":
        return f"Add ({measure.unit})" if measure.unit else "Add"
    labels = {"log": "Change by (%)", "log-odds": "Multiply the odds by"}
    return labels.get(measure.kind, "Add to the raw score")


def tried_edit(view: View, features: list[Feature]) -> Edit | None:
    """The edit that the form describes, or None while it is not filled in."""
    action = chosen_action(view, features)
    low, high, amount = (
        view.get(key_of(one, features)).strip() for one in ("low", "high", "amount")
    )
    levels = view.several(key_of("levels", features), level_choices(features[0]), what="level")
    given: dict[str, object] = {}
    if action in ("flatten", "smooth", "shift"):
        given |= {"low": low or None, "high": high or None}
    if action in ("flatten", "merge", "shift"):
        given["levels"] = levels or None
        if len(levels) < 1 + (action == "merge") and not (low or high):
            return None
    if action == "shift":
        if not amount:
            return None
        given |= {"amount": _raw_amount(view, amount), "output": view.output}
    names = [one.name for one in features]
    # Several parts ask, and reading a typed number takes longer than drawing some of them.
    key = "edit", view.info.id, repr((action, names, given))
    return view.remember(key, lambda: asked_edit(view.opened.model, action, names, **given))


def _raw_amount(view: View, text: str) -> float:
    measure = _shift_measure(view)
    if measure.kind not in ("log", "log-odds"):
        return typed_number(text, unit=measure.unit)
    if measure.kind == "log":
        factor, least = 1 + typed_number(text, unit="%") / 100, "−100%"
    else:
        factor, least = typed_number(text.removeprefix("×")), "0"
    if factor <= 0 or factor == 1:
        raise InputError(f"Give a number above {least} that makes a change, such as 1.5.")
    return math.log(factor)


def _shift_measure(view: View) -> Measure:
    model = view.opened.model
    measure = Measure.for_model(model, "raw", 0)
    # Adding to one class's score multiplies that class's odds against the rest.
    return replace(measure, kind="log-odds") if model.link.name == "softmax" else measure
