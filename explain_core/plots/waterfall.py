"""Bars of contributions between a column of labels and a column of numbers."""

import re
from html import unescape
from unicodedata import east_asian_width

from explain_core.explain.results import Term
from explain_core.plots.rankings import term_label
from explain_core.plots.style import (
    Spec,
    chart,
    direction_colour,
    literal,
    small,
    unmeasured,
)

TOP = 10
_LINE = 37  # pixels, for a label of two lines
SLIGHT = 0.02  # of the largest move
_ONE_LINE = 32  # letters
_LETTER = 6.4  # pixels
_GAP = "\N{EN SPACE}"


def value_label(term: Term, value: str, note: str) -> str:
    """A term with its value, and a note in small print."""
    if not term.features:
        return term_label(term)
    if len(term.features) == 1 and len(term.label) + len(value) <= _ONE_LINE:
        return f"{term_label(term)}: <b>{literal(value)}</b><br>{small(literal(note, _ONE_LINE))}"
    below = f"<b>{literal(value, 18)}</b> · {literal(note, 24)}"
    return f"{term_label(term, _ONE_LINE + 6)}<br>{small(below)}"


def change_bars(moves: list[float], tips: list[str], first_line: int) -> Spec:
    """One bar to a line, in the colours of "raises" and "lowers"."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": moves,
        "y": list(range(first_line, first_line + len(moves))),
        "width": 0.6,
        "marker": {"color": [direction_colour(move) for move in moves]},
        "hovertext": tips,
        "hoverinfo": "text",
    }


def with_columns(traces: list[Spec], scale: Spec, labels: list[str], figures: list[str]) -> Spec:
    """A chart with each line's label at its left, and its number at its right.

    Both are a trace of text, which Plotly draws much sooner than the ticks of an axis.
    """
    count, (low, high) = len(labels), scale["range"]
    columns = {
        "type": "scatter",
        "mode": "text",
        "x": [low] * count + [high] * count,
        "y": [*range(count), *range(count)],
        "text": [
            *(label.replace("<br>", f"{_GAP}<br>") + _GAP for label in labels),
            *(_GAP + figure for figure in figures),
        ],
        "textposition": ["middle left"] * count + ["middle right"] * count,
        "textfont": {"size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    below = 54 + 18 * scale["title"]["text"].count("<br>")
    return chart(
        [*traces, columns],
        height=below + 4 + _LINE * count,
        hovermode="y",
        margin={"l": _room(labels), "r": _room(figures), "t": 4, "b": below, "autoexpand": False},
        xaxis=unmeasured(scale),
        yaxis={"range": [count - 0.5, -0.5], "visible": False, "fixedrange": True},
    )


def _room(texts: list[str]) -> float:
    """The pixels that the longest line takes. Capitals and East Asian letters are wider."""
    lines = [unescape(re.sub("<.*?>", "", line)) for text in texts for line in text.split("<br>")]
    widths = (
        sum(2 if east_asian_width(c) in "WF" else 1.3 if c.isupper() else 1 for c in line)
        for line in lines
    )
    return 12 + _LETTER * max(widths)
