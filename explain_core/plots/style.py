"""The colours and the frame that every chart shares.

Traces use only colours that work on a light and on a dark page. Whatever differs between the two
is in `TEMPLATES`, so a page changes theme by swapping `layout.template` and nothing else.
"""

import textwrap
from collections.abc import Iterable
from html import escape
from itertools import takewhile
from typing import Any

Spec = dict[str, Any]  # a figure, or a part of one, as Plotly's plain JSON

ACCENT = "#4263eb"
PALE_ACCENT = "#91a7ff"  # features in combination
RAISES = "#e8590c"
LOWERS = "#1c7ed6"
NEUTRAL = "#868e96"
# For curves that share a chart. Orange is left out, as it means "raises".
SERIES = (ACCENT, "#0ca678", "#d6336c", "#d9a400", "#9c6ade", "#22b8cf")
CLEAR = "rgba(0,0,0,0)"
FADED = 0.3  # the opacity of what rests on few rows
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'

# Plotly's `config` for showing a chart. Nothing may offer to send a user's data elsewhere.
CONFIG: Spec = {"displaylogo": False, "showSendToCloud": False, "displayModeBar": False}


def _template(text: str, grid: str, line: str, surface: str) -> Spec:
    axis = {
        "automargin": True,
        "gridcolor": grid,
        "linecolor": line,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 5,
        "tickfont": {"size": 12},
        "title": {"font": {"size": 13}, "standoff": 10},
    }
    return {
        "layout": {
            "font": {"family": FONT, "size": 13, "color": text},
            "paper_bgcolor": surface,
            "plot_bgcolor": CLEAR,
            "colorway": list(SERIES),
            "xaxis": axis,
            "yaxis": axis,
            "hoverlabel": {
                "align": "left",
                "bgcolor": surface,
                "bordercolor": line,
                "font": {"family": FONT, "size": 13, "color": text},
            },
        }
    }


TEMPLATES: dict[str, Spec] = {
    "light": _template(text="#343a40", grid="#eef0f3", line="#ced4da", surface="#ffffff"),
    "dark": _template(text="#d5d7db", grid="#343434", line="#555555", surface="#242424"),
}


def tint(colour: str, opacity: float) -> str:
    """A "#rrggbb" colour that lets the page show through."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def direction_colour(change: float) -> str:
    """The colour that means "raises" or "lowers"."""
    return RAISES if change > 0 else LOWERS


def literal(text: object, limit: int | None = None) -> str:
    """A user's text, safe from Plotly's markup and shortened in the middle to `limit` letters."""
    words = " ".join(str(text).split())
    if limit is not None and len(words) > limit:
        tail = limit // 3  # long names often differ only at the end
        words = f"{words[: limit - tail - 1]}…{words[-tail:]}"
    # Text between two dollar signs would be set as a formula in a notebook.
    return escape(words, quote=False).replace("$", "&#36;")


def short_labels(labels: Iterable[str], limit: int) -> list[str]:
    """Labels as `literal` gives them, but long ones first lose the words they all open with."""
    texts = list(labels)
    if len(texts) > 1 and max(map(len, texts)) > limit:
        words = [text.split(" ") for text in texts]
        openings = zip(*(each[:-1] for each in words), strict=False)
        if shared := len(list(takewhile(lambda same: len(set(same)) == 1, openings))):
            texts = ["…" + " ".join(each[shared:]) for each in words]
    return [literal(text, limit) for text in texts]


def small(markup: str) -> str:
    """A second line of small print."""
    return f'<span style="font-size:11px">{markup}</span>'


def wrapped(text: str, width: int = 40) -> str:
    """The same on at most two lines, for an axis title."""
    even = min(width, len(text) // 2 + 6)  # no word is left alone on the second line
    first, *rest = textwrap.wrap(text, even if len(text) > width else width) or [""]
    return "<br>".join(filter(None, [literal(first), literal(" ".join(rest), width)]))


def chart(traces: list[Spec], height: int = 420, **layout: Any) -> Spec:
    """A whole figure from its traces and its own layout."""
    shared = {
        "template": TEMPLATES["light"],
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 12, "b": 8},
        "showlegend": any(trace.get("showlegend") for trace in traces),
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "itemclick": False},
        "barmode": "overlay",
        "hovermode": "closest",
        "dragmode": False,
    }
    return {"data": [{"showlegend": False} | trace for trace in traces], "layout": shared | layout}


def lines_axis(labels: list[str]) -> Spec:
    """A vertical axis with one labelled line each, the first on top at position 0."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
    }


def unmeasured(axis: Spec) -> Spec:
    """An axis whose room is left beforehand. Measuring labels is half of Plotly's redraw."""
    return {"tickangle": 0, "ticklabeloverflow": "allow"} | axis | {"automargin": False}


def notice(text: str) -> Spec:
    """A figure with nothing to draw, which says why."""
    hidden = {"visible": False}
    words = {"text": literal(text), "showarrow": False, "xref": "paper", "yref": "paper"}
    return chart([], height=160, xaxis=hidden, yaxis=hidden, annotations=[words])
