"""The fields in which an expert judges a feature, or the whole model. Each saves itself."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.theme import attributes
from components.widgets.controls import choices
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.workspace.reviews import FeatureReview

WHOLE_MODEL = -1  # in place of a feature's position
_DIRECTIONS = {0: "No view", 1: "Rise", -1: "Fall"}
_VERDICTS = {"open": "Undecided", "accept": "Accept", "question": "Question"}
_LONGEST_NOTE = 20_000


def field_id(field: Any, model_id: Any, position: Any) -> dict[str, Any]:
    """A field names its model and feature, since a note may be saved as the user moves on."""
    return {"review": field, "model": model_id, "position": position}


def feature_form(view: View, feature: Feature) -> Content:
    """The expected direction, the verdict and the note."""
    info = view.info
    position = info.features.index(feature.name)
    own = view.workspace.reviews.get(info.id).features.get(feature.name, FeatureReview())
    question = f"As {feature.label} rises, the prediction should"
    if reason := _why_no_direction(view, feature):
        direction = _labelled("Expected direction", html.P(reason, className="quiet"))
    else:
        direction = _choice(field_id("direction", info.id, position), question, own.direction)
    verdict = _choice(field_id("verdict", info.id, position), "Your verdict", own.verdict or "open")
    return [
        html.Div([direction, verdict], className="judgement"),
        note_field(view, position, f"Your note on {feature.label}", own.note),
    ]


def note_field(view: View, position: int, label: str, text: str) -> dmc.Textarea:
    """A note, which assets/review.js saves whenever the typing pauses."""
    return dmc.Textarea(
        id=field_id("note", view.info.id, position),
        label=label,
        value=text,
        placeholder="Saved with the model as you type, and printed in its report",
        debounce=True,
        autosize=True,
        minRows=1 + (position == WHOLE_MODEL),
        maxRows=12,
        className="review-note",
    )


def save(view: View, field: dict[str, Any], value: str | None) -> bool:
    """Store a field's value, and say whether that changed anything."""
    reviews, info = view.workspace.reviews, view.workspace.models.get(field["model"])
    name, position, before = field["review"], field["position"], reviews.get(info.id)
    if name == "note" and len(value or "") > _LONGEST_NOTE:
        raise InputError(f"A note holds {_LONGEST_NOTE:,} characters. Shorten it to save it.")
    if position == WHOLE_MODEL:
        return (value or "") != before.note and bool(reviews.set_note(info.id, value or ""))
    feature = info.features[position]
    parsed = {
        "note": value or "",
        "direction": {"1": 1, "-1": -1}.get(value or "", 0),
        "verdict": value if value in ("accept", "question") else None,
    }[name]
    if parsed == getattr(before.features.get(feature, FeatureReview()), name):
        return False
    reviews.update(info.id, feature, **{name: parsed})
    return True


def _why_no_direction(view: View, feature: Feature) -> str | None:
    if feature.categorical:
        return "None: levels have no order."
    return "None: each class has its own curve." if view.info.task == "multiclass" else None


def _choice(field: dict[str, Any], label: str, value: object) -> html.Div:
    options: dict[Any, str] = _DIRECTIONS if field["review"] == "direction" else _VERDICTS
    control = dmc.SegmentedControl(
        id=field, data=choices(options), value=str(value), **attributes(aria_label=label)
    )
    return _labelled(label, control)


def _labelled(label: str, content: Content) -> html.Div:
    return html.Div([html.Span(label, className="label"), content], className="control")
