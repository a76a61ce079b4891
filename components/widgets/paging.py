"""Long lists of columns, a screenful at a time."""

from collections.abc import Sequence
from typing import Any

from dash import html

from components.framework.view import View
from components.theme import icon
from components.widgets import controls
from components.widgets.layout import row
from components.widgets.states import link_button

PAGE_SIZE = 30


def search_field(view: View, label: str) -> html.Div:
    """The control for the key "find"."""
    look: dict[str, Any] = {
        "hide_label": True,
        "placeholder": label,
        "leftSection": icon("search"),
        "w": 220,
    }
    return controls.text(view, "find", label, resets=("page",), debounce=300, **look)


def matching(view: View, names: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The names that hold the text of the key "find", themselves or in their labels."""
    wanted = view.get("find").strip().casefold()
    pairs = zip(names, labels, strict=True)
    return [name for name, label in pairs if wanted in f"{name}\n{label}".casefold()]


def one_page(view: View, names: Sequence[str]) -> tuple[Sequence[str], html.Div | None]:
    """The names on the page that the key "page" gives, and the links to its neighbours."""
    last = max(1, -(-len(names) // PAGE_SIZE))
    number = view.integer("page", 1, 1, last)
    start = (number - 1) * PAGE_SIZE
    shown = names[start : start + PAGE_SIZE]
    if last == 1:
        return shown, None
    steps = [
        link_button(label, view.link(page=other), primary=False)
        for label, other in (("Previous", number - 1), ("Next", number + 1))
        if 1 <= other <= last
    ]
    place = f"{start + 1:,} to {start + len(shown):,} of {len(names):,}"
    return shown, row(*steps, html.Span(place, className="quiet"))
