"""The colours and the frame that every chart shares.

Traces use only colours that work on a light and on a dark page. Whatever differs between the two
is in `TEMPLATES`, so a page changes theme by swapping `layout.template` and nothing else.
"""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from itertools import takewhile
from typing import Any

import numpy as np

Spec = dict[str, Any]  # a figure, or a part of one, as Plotly's plain JSON

ACCENT = "#4263eb"
PALE_ACCENT = "#91a7ff"  # features in combination
RAISES = "#e8590c"
LOWERS = "#1c7ed6"
NEUTRAL = "#868e96"
# For curves that share a chart. Orange is left out, as it means "raises".
SERIES = (ACCENT, "#0ca678", "#d6336c", "#d9a400", "#9c6ade", "#22b8cf")
CLEAR = "rgba(0,0,0,0)"
_PHONE_LETTERS = 32  # that fit along an axis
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


def shortened(text: object, limit: int | None) -> str:
    """Text on one line, cut in the middle to `limit` letters."""
    words = " ".join(str(text).split())
    if limit is None or len(words) <= limit:
        return words
    tail = max(1, limit // 3)  # long names often differ only at the end
    return f"{words[: limit - tail - 1]}…{words[-tail:]}"


def literal(text: object, limit: int | None = None) -> str:
    """A user's text, `shortened` and safe from Plotly's markup."""
    # Text between two dollar signs would be set as a formula in a notebook.
    return escape(shortened(text, limit), quote=False).replace("$", "&#36;")


def short_labels(labels: Iterable[str], limit: int) -> list[str]:
    """Labels as `literal` gives them, but long ones first lose the words they all open with."""
    texts = list(labels)
    if len(texts) > 1 and max(map(len, texts)) > limit:
        words = [text.split(" ") for text in texts]
        if shared := _shared_opening(each[:-1] for each in words):
            texts = ["…" + " ".join(each[shared:]) for each in words]
    alike = defaultdict(set)
    for text in texts:
        alike[shortened(text, limit)].add(text)
    for same in (each for each in alike.values() if len(each) > 1):
        # They differ only in the part that is cut, so they start from there.
        shared = _shared_opening(same)
        texts = ["…" + text[shared:] if text in same else text for text in texts]
    return [literal(text, limit) for text in texts]


def _shared_opening(sequences: Iterable[Sequence[str]]) -> int:
    """How many words, or letters, all of them open with."""
    places = zip(*sequences, strict=False)
    return len(list(takewhile(lambda same: len(set(same)) == 1, places)))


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


def for_phone(figure: Spec) -> Spec:
    """A chart with its side title on top, its legend beneath that, and fewer ticks across."""
    layout = dict(figure["layout"])
    side, across = dict(layout["yaxis"]), dict(layout["xaxis"])
    title = side.pop("title")["text"]
    listed = [*figure["data"], *layout.get("shapes", ())]
    above = 18 * (1 + title.count("<br>")) + 8
    top = above + 20 * sum(bool(each.get("showlegend")) for each in listed) + 12
    corner = {"xref": "container", "yref": "container", "x": 0, "yanchor": "top"}
    layout["height"] += top - layout["margin"]["t"]
    layout["title"] = corner | {"text": title, "y": 1, "pad": {"t": 16}, "font": {"size": 13}}
    layout["legend"] = layout["legend"] | {
        "orientation": "v",
        "x": 1,  # from the right, a long name can reach over the side's ticks
        "xanchor": "right",
        "font": {"size": 12},
        "maxheight": 120,
    }
    left = (
        8 if side.get("automargin", True) else 14 + 7 * max(map(len, side["ticktext"]), default=3)
    )
    layout["margin"] = layout["margin"] | {"t": top, "l": left, "r": 8}
    if layout.get("xaxis2", {}).get("ticktext"):  # cells apart, which the title must clear
        layout["xaxis2"] = layout["xaxis2"] | {"tickfont": {"size": 10}}
        across["title"] = across["title"] | {"standoff": 20}
        layout["margin"]["b"] += 10
    if "ticktext" in across and not across.get("tickangle"):
        stride = 1 + sum(len(text) + 1 for text in across["ticktext"]) // _PHONE_LETTERS
        across |= {key: across[key][::stride] for key in ("tickvals", "ticktext")}
    elif "dtick" not in across:
        across["nticks"] = 5
    return figure | {"layout": layout | {"xaxis": across, "yaxis": side}}


def gaps_as_none(values: np.ndarray) -> list:
    """A list that is valid JSON, which has no NaN."""
    return [value if math.isfinite(value) else None for value in values.tolist()]
