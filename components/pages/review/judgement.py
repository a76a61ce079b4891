"""The fields in which an expert judges a feature, or the whole model. Each saves itself."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import html, set_props

from components.framework.parts import Content
from components.framework.view import View
from components.theme import attributes
from components.widgets.controls import choices
from explain_core import Feature
from explain_core.export import Event
from explain_core.workspace import FeatureReview, current_user, may_rewrite

_OPTIONS: dict[str, dict[Any, str]] = {
    "direction": {0: "No view", 1: "Rise", -1: "Fall"},
    "verdict": {None: "Undecided", "accept": "Accept", "question": "Question"},
}
# For each kind of choice, the element that holds the last event that the user has been shown.
SHOWN = {kind: f"review-shown-{kind}" for kind in _OPTIONS}


def choice_id(kind: Any, model_id: Any, position: Any) -> dict[str, Any]:
    """A choice names its model and its feature, since it may be saved as the user moves on."""
    return {"review": kind, "model": model_id, "position": position}


def join_id(model_id: Any, numbers: Any) -> dict[str, Any]:
    """The button that makes one note of several, which it names by their numbers."""
    return {"join-notes": numbers, "model": model_id}


def last_event(view: View) -> int:
    """The number of the last event in the history of the header's model."""
    return view.workspace.history.events(view.info.id)[-1].number


def feature_form(view: View, feature: Feature) -> Content:
    """The expected direction, the verdict and the notes."""
    info, shown = view.info, last_event(view)
    position = info.features.index(feature.name)
    own = view.workspace.reviews.get(info.id).features.get(feature.name, FeatureReview())
    question = f"As {feature.label} rises, the prediction should"
    if reason := _why_no_direction(view, feature):
        direction = _labelled("Expected direction", html.P(reason, className="quiet"))
    else:
        direction = _choice(choice_id("direction", info.id, position), question, own.direction)
    verdict = _choice(choice_id("verdict", info.id, position), "Verdict", own.verdict)
    marks = [html.Div(id=name, **attributes(data_number=shown)) for name in SHOWN.values()]
    return [
        html.Div([direction, verdict], className="judgement"),
        *notes(view, feature.name, f"Your note on {feature.label}"),
        html.Div(marks, hidden=True),
    ]


def notes(view: View, feature: str | None, label: str) -> list[Content]:
    """The user's own note, to type in, then other people's, then those on the parent."""
    model_id, user, shown = view.info.id, current_user(), last_event(view)
    sign_off = view.workspace.reviews.sign_off(model_id)
    written = [one for one in sign_off.notes if (one.kind, one.feature) == ("note", feature)]
    own = [one for one in written if may_rewrite(one) and user.may("editor")]
    content: list[Content] = []
    if user.may("editor"):
        state = {
            "model": model_id,
            "feature": feature,
            "author": user.name,
            "text": own[-1].text if own else "",
            "seen": [one.number for one in own[-1:]],
            "shown": shown,
        }
        # assets/review.js puts the field here, and saves it whenever the typing pauses.
        data = attributes(data_note=json.dumps(state), data_label=label)
        content.append(html.Div(className="note-editor", **data))
    elif not written:
        content.append(html.P("Nobody has written a note.", className="quiet"))
    content += [quote(one) for one in written if one not in own[-1:]]
    if len(own) > 1:
        numbers = " ".join(str(one.number) for one in own)
        join = dmc.Button(
            "Join my notes into one", id=join_id(model_id, numbers), variant="default"
        )
        content.append(html.Div(join))
    if inherited := [one for one in sign_off.parent_notes if one.feature == feature]:
        whose = f"Said of “{sign_off.parent_name}”, from which this model was made, not of this one"
        quotes = [html.P(whose, className="label"), *map(quote, inherited)]
        content.append(html.Div(quotes, className="parent-notes"))
    return content


def quote(event: Event) -> html.Figure:
    """A note or a verdict, with who gave it and when."""
    caption = html.Figcaption(f"{event.who}, {event.when}")
    return html.Figure([html.Blockquote(event.remark or event.action), caption], className="said")


def save_choice(view: View, field: dict[str, Any], text: str, shown: int) -> bool:
    """Store a direction or a verdict, and say whether that changed anything.

    If it takes the place of one that was given after event number `shown`, the user is told.
    """
    workspace, kind = view.workspace, field["review"]
    info = workspace.models.get(field["model"])
    feature = info.features[field["position"]]
    value = {str(option): option for option in _OPTIONS[kind]}[text]
    with workspace.scratch.lock:
        before = workspace.history.latest(info.id, kind, feature)
        workspace.reviews.update(info.id, feature, **{kind: value})
        after = workspace.history.latest(info.id, kind, feature)
    if after is None or after == before:
        return False
    set_props(SHOWN[kind], {"data-number": after.number})
    if before and before.number > shown:
        view.notify(
            f"Meanwhile {before.who} had chosen “{_OPTIONS[kind][before.value]}”. Yours now "
            "stands, and the history keeps both."
        )
    return True


def join_notes(view: View, button: dict[str, Any]) -> None:
    """Put the user's notes from several windows together, as paragraphs of one."""
    reviews, model_id = view.workspace.reviews, button["model"]
    numbers = [int(number) for number in button["join-notes"].split()]
    parts = [one for one in reviews.sign_off(model_id).notes if one.number in numbers]
    if parts:
        text = "\n\n".join(one.text for one in parts)
        reviews.write_note(model_id, parts[0].feature, text, numbers)


def _why_no_direction(view: View, feature: Feature) -> str | None:
    if feature.categorical:
        return "None: levels have no order."
    return "None: each class has its own curve." if view.info.task == "multiclass" else None


def _choice(field: dict[str, Any], label: str, value: object) -> html.Div:
    control = dmc.SegmentedControl(
        id=field,
        data=choices(_OPTIONS[field["review"]]),
        value=str(value),
        readOnly=not current_user().may("editor"),
        **attributes(aria_label=label),
    )
    return _labelled(label, control)


def _labelled(label: str, content: Content) -> html.Div:
    return html.Div([html.Span(label, className="label"), content], className="control")
