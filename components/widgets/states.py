"""What a page says when it has nothing to show, or something to point out."""

from collections.abc import Sequence
from typing import Any, Literal

from dash import html

from components.theme import attributes, icon
from components.widgets.layout import disclosure

Tone = Literal["info", "warning", "problem", "success"]
_ICONS = {"info": "info-circle", "success": "circle-check"}
_NOTES_IN_SIGHT = 6


def note(*content: Any, tone: Tone = "info") -> html.Div:
    """A remark in a tinted box."""
    return html.Div(
        [icon(_ICONS.get(tone, "alert-triangle")), html.Div(list(content))],
        className=f"note {tone}",
        role="alert" if tone == "problem" else "note",
    )


def note_list(heading: str, texts: Sequence[str], tone: Tone = "info") -> html.Div:
    """Remarks under a heading, in one box. All but the first few are folded away."""
    items = [html.Li(text) for text in texts]
    first, rest = items[:_NOTES_IN_SIGHT], items[_NOTES_IN_SIGHT:]
    more = disclosure(f"{len(rest):,} more", html.Ul(rest)) if rest else None
    return note(html.Strong(heading), html.Ul(first) if first else None, more, tone=tone)


def new_rows_note(heading: str, cautioned: int, notes: Sequence[str]) -> html.Div:
    """What a model made of a new file. It is a warning if any row has a caution."""
    if cautioned:
        heading += (
            f" {cautioned:,} of them {'is' if cautioned == 1 else 'are'} unlike the training rows: "
            "see the column “caution”."
        )
    return note_list(heading, notes, "warning" if cautioned else "success")


def problem(message: str) -> html.Div:
    """An error's cause and remedy."""
    return note(message, tone="problem")


def empty_state(title: str, advice: str, *actions: Any, picture: str = "search") -> html.Div:
    """Why there is nothing here, and what to do next."""
    return html.Div(
        [icon(picture), html.H2(title), html.P(advice), html.Div(list(actions), className="row")],
        className="card empty",
    )


def link_button(label: str, href: str, *, primary: bool = True, picture: str = "") -> html.A:
    """A real link that looks like a button."""
    return html.A(
        [label, icon(picture) if picture else None],
        href=href,
        className="button primary" if primary else "button",
    )


def icon_button(picture: str, label: str, **props: Any) -> html.Button:
    """A small button that shows only an icon. `label` is its tooltip and its spoken name."""
    return html.Button(
        icon(picture), title=label, className="icon-button", **attributes(aria_label=label), **props
    )
