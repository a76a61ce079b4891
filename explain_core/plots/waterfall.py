"""Bars of contributions, each with its label and its number."""

from typing import NamedTuple
from unicodedata import east_asian_width

from explain_core.explain.wording import Reading
from explain_core.plots.style import (
    Spec,
    chart,
    direction_colour,
    literal,
    shortened,
    small,
    unmeasured,
    wrapped,
)

TOP = 10
SLIGHT = 0.02  # of the largest move
_LINE, _PHONE_LINE = 37, 42  # pixels
_ROOM, _PHONE_ROOM = 44, 46  # letters in a label, and on a phone in a label with its number
_LETTER = 6.4  # pixels
_GAP = "\N{EN SPACE}"


class Line(NamedTuple):
    """The words of one line of the chart, as plain text."""

    name: str
    figure: str
    value: str = ""
    note: str = ""
    is_total: bool = False

    def label(self) -> tuple[str, float]:
        """The markup that stands left of the bar, on two lines, and its width in letters."""
        name, value, note = shortened(self.name, _ROOM), self.value, shortened(self.note, _ROOM)
        first = f"<b>{literal(name)}</b>" if self.is_total else literal(name)
        if value and len(name) + len(value) <= _ROOM - 2:
            top, below = f"{name}: {value}", note
            markup = [f"{first}: <b>{literal(value)}</b>", small(literal(note))]
        elif value:
            value = shortened(value, max(_ROOM // 2, _ROOM - len(note)))
            note = shortened(note, max(_ROOM // 2, _ROOM - len(value)))
            top, below = name, f"{value} · {note}"
            markup = [first, small(f"<b>{literal(value)}</b> · {literal(note)}")]
        else:
            top, below, markup = name, note, [first, *([small(literal(note))] if note else [])]
        return f"{_GAP}<br>".join(markup) + _GAP, max(_width(top), 0.92 * _width(below))

    def short_label(self) -> str:
        """The markup that stands above the bar on a phone."""
        room = _PHONE_ROOM - min(len(self.figure), 22)
        if not self.value:
            name = literal(self.name, room)
            return f"<b>{name}</b>" if self.is_total else name
        value = shortened(self.value, max(room // 2, room - len(self.name) - 2))
        return f"{literal(self.name, room - len(value) - 2)}: <b>{literal(value)}</b>"

    def number(self) -> str:
        """The markup of its number."""
        return f"<b>{literal(self.figure, 44)}</b>" if self.is_total else literal(self.figure, 44)


def _width(text: str) -> float:
    """In letters. Capitals and East Asian letters are wider."""
    return sum(2 if east_asian_width(c) in "WF" else 1.3 if c.isupper() else 1 for c in text)


def move_texts(reading: Reading, moves: list[float]) -> list[str]:
    """Changes as text, the small ones with no finer digits than the largest needs."""
    step = max(map(abs, moves), default=0) / 100
    aligned = Reading(reading.measure, change=True, step=0 if reading.multiplies else step)
    return [aligned.text(move) if abs(move) >= step / 20 else "≈ 0" for move in moves]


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


def plain_axis(reading: Reading, span: tuple[float, float]) -> Spec:
    """An axis whose ticks Plotly chooses, so that they suit whatever room the labels leave."""
    title = reading.title
    if reading.measure.scale == "raw" and reading.change:
        title = f"Change in {reading.measure.label}"
    axis = {"title": {"text": wrapped(title)}, "range": list(span), "fixedrange": True}
    digits = {"exponentformat": "B", "separatethousands": True}
    if reading.measure.kind == "probability":
        digits = {"tickformat": ",.4~%"}
    return axis | digits | {"tickangle": 0, "automargin": False}


def with_labels(traces: list[Spec], scale: Spec, lines: list[Line], narrow: bool) -> Spec:
    """A chart with each line's label at its left and its number at its right, or both above it.

    They are a trace of text, which Plotly draws much sooner than the ticks of an axis.
    """
    count, (low, high) = len(lines), scale["range"]
    if narrow:
        texts = [*(line.short_label() for line in lines), *(line.number() for line in lines)]
        sides, lift, left, right = ("middle right", "middle left"), 0.37, 10.0, 10.0
        traces = [each | {"width": 0.34} if each["type"] == "bar" else each for each in traces]
        traces = [each for each in traces if each.get("mode") != "lines"]  # would cross the text
    else:
        labels, widths = zip(*(line.label() for line in lines), strict=True)
        texts = [*labels, *(_GAP + line.number() for line in lines)]
        sides, lift = ("middle left", "middle right"), 0.0
        left = 16 + _LETTER * max(widths)
        right = 20 + _LETTER * max(_width(line.figure[:44]) for line in lines)
    words = {
        "type": "scatter",
        "mode": "text",
        "x": [low] * count + [high] * count,
        "y": [line - lift for line in range(count)] * 2,
        "text": texts,
        "textposition": [sides[0]] * count + [sides[1]] * count,
        "textfont": {"size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    below = 54 + 18 * scale["title"]["text"].count("<br>")
    return chart(
        [*traces, words],
        height=below + 4 + (_PHONE_LINE if narrow else _LINE) * count + 10 * narrow,
        hovermode="y",
        margin={"l": left, "r": right, "t": 4, "b": below, "autoexpand": False},
        xaxis=scale if narrow else unmeasured(scale),  # wide margins have room for any tick
        yaxis={"range": [count - 0.5, -0.5 - lift / 2], "visible": False, "fixedrange": True},
    )
