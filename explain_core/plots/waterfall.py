"""One case: the way from the starting point to its prediction, and what an edit moved."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from html import unescape
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

from explain_core.explain.results import Case, Result, Term
from explain_core.explain.wording import Reading, with_units
from explain_core.plots.rankings import term_label, term_link
from explain_core.plots.rulers import Ruler
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import (
    ACCENT,
    NEUTRAL,
    Spec,
    chart,
    direction_colour,
    literal,
    notice,
    small,
    tint,
    unmeasured,
)
from explain_core.text.words import counted

TOP = 10
_LINE = 37  # pixels, for a label of two lines
_ROUNDING = 1e-9
_NEGLIGIBLE = 1e-3  # of the largest term
SLIGHT = 0.02  # of the largest move
_ONE_LINE = 32  # letters
_LETTER = 6.4  # pixels
_GAP = "\N{EN SPACE}"


@dataclass(frozen=True, repr=False, eq=False)
class CaseChange(Result):
    """A case before and after some of its values were edited."""

    before: Case
    after: Case

    @property
    def title(self) -> str:
        return f"From {self.before.prediction:.4g} to {self.after.prediction:.4g}"

    @cached_property
    def moves(self) -> list[tuple[int, int, float]]:
        """For each term that moved, furthest first: its place before, its place after, the move."""
        was = {term: at for at, term in enumerate(self.before.terms)}
        old, new = self.before.contributions, self.after.contributions
        moves = [
            (was[term], at, float(new[at] - old[was[term]]))
            for at, term in enumerate(self.after.terms)
        ]
        noise = _ROUNDING * np.abs(new).max(initial=0)
        return sorted((move for move in moves if abs(move[2]) > noise), key=lambda m: -abs(m[2]))

    @cached_property
    def table(self) -> pd.DataFrame:
        before, after = self.before, self.after
        rows = [
            (after.terms[now].name, before.values[was], after.values[now], move)
            for was, now, move in self.moves
        ]
        return pd.DataFrame(rows, columns=["name", "value_before", "value_after", "change"])


def waterfall_chart(case: Case, top: int = TOP) -> Spec:
    """The largest terms one by one, then all the rest as one bar."""
    ruler, effect = Ruler.of(case), Reading(case.measure, change=True)
    reading = ruler.reading
    labels, names, changes = _largest(case, top)
    shown = [*range(len(changes)), -1]
    places, stops = ruler.places[shown].tolist(), ruler.values[shown].tolist()
    if ruler.stretched:
        ends = zip(changes, stops[1:], strict=True)
        texts = [f"{effect.text(change)}, to {reading.text(end)}" for change, end in ends]
    else:
        texts = _aligned(Reading(reading.measure, change=True), np.diff(stops).tolist())
    tips = [
        f"{name}<br><b>{literal(effect.detail(change))}</b><br>"
        + literal("from {} to {}".format(*reading.texts(start, end)))
        for name, change, start, end in zip(names, changes, stops, stops[1:], strict=False)
    ]
    colours = [direction_colour(change) for change in changes]
    links = [term_link(term) for term in case.terms[: len(names) - (len(names) < len(case.terms))]]

    if neutral_note(case):
        average = case.average_prediction
        labels.insert(0, f"Step to a neutral case<br>{small('the same for every row')}")
        texts.insert(0, f"to {reading.text(stops[0])}")
        tips.insert(0, f"A neutral case<br><b>{literal(reading.detail(stops[0]))}</b>")
        stops, colours, links = [average, *stops], [tint(NEUTRAL, 0.45), *colours], [[], *links]
        places.insert(0, ruler.place(average))

    bars = _change_bars(np.diff(places).tolist(), tips, first_line=1)
    bars |= {"base": places[:-1], "customdata": links, "marker": {"color": colours}}
    final = reading.text(stops[-1])
    if case.running is None:
        final += f" (chance: {Reading(case.response_measure).text(case.prediction)})"
    start = "Average score" if case.running is None else "Average prediction"
    start = start if case.centered else "The model’s constant"
    joints, dots = _joints_and_ends(places)
    return _with_columns(
        [joints, bars, dots],
        ruler.axis(padded(np.array(places), margin=0.05)),
        [f"<b>{start}</b>", *labels, "<b>This prediction</b>"],
        [
            f"<b>{literal(reading.text(stops[0]))}</b>",
            *(literal(text, 44) for text in texts),
            f"<b>{literal(final)}</b>",
        ],
    )


def neutral_note(case: Case) -> str:
    """Where effects compound, they do not add up from the average. This says why, or is empty."""
    if not case.centered or case.running is None:
        return ""
    neutral, average = case.running[0], case.average_prediction
    if math.isclose(neutral, average, rel_tol=1e-6, abs_tol=1e-6 * np.ptp(case.running)):
        return ""
    side, pull = ("below", "highest") if neutral < average else ("above", "lowest")
    return (
        f"In a neutral case no feature raises or lowers the prediction. It lies {side} the "
        f"average, which the {pull} predictions pull their way."
    )


def _largest(case: Case, top: int) -> tuple[list[str], list[str], list[float]]:
    """Each bar's label, its name in a tooltip, and its contribution."""
    sizes = np.abs(case.contributions)
    count = min(top, int(np.sum(sizes > _NEGLIGIBLE * sizes.max(initial=0))))
    count += len(case.terms) == count + 1  # one more takes no more room than "1 other"
    labels, names, changes = [], [], case.contributions[:count].tolist()
    for term, *texts in zip(case.terms[:count], case.values, case.typical, strict=False):
        value, typical = (with_units(text, term.features) for text in texts)
        labels.append(_label(term, value, f"typical: {typical}"))
        name = literal(f"{term.label}: {value}".rstrip(": "), 160)
        names.append(name + (f"<br>typical: {literal(typical, 110)}" if typical else ""))
    if rest := len(case.terms) - count:
        labels.append(counted(rest, f"other {case.by}"))
        names.append(labels[-1])
        changes.append(float(case.contributions[count:].sum()))
    return labels, names, changes


def _aligned(step: Reading, moves: list[float]) -> list[str]:
    """Moves as text, the small ones with no more decimals than the largest needs."""
    if step.measure.kind == "probability":  # points have two digits anyway
        return [step.text(move) for move in moves]
    largest = max(map(abs, moves), default=0) or 1
    return [step.text(round(move, 2 - math.floor(math.log10(largest)))) for move in moves]


def _joints_and_ends(stops: list[float]) -> tuple[Spec, Spec]:
    silent = {"type": "scatter", "hoverinfo": "skip"}
    joints = {
        "mode": "lines",
        "x": [x for stop in stops for x in (stop, stop, None)],
        "y": [y for line in range(len(stops)) for y in (line, line + 1, None)],
        "line": {"color": tint(NEUTRAL, 0.7), "width": 1},
    }
    dots = {"color": [NEUTRAL, ACCENT], "size": [11, 15], "opacity": 1, "line": {"width": 0}}
    ends = {"mode": "markers", "x": [stops[0], stops[-1]], "y": [0, len(stops)], "marker": dots}
    return silent | joints, silent | ends


def change_chart(change: CaseChange, top: int = TOP) -> Spec:
    """The contributions that an edit moved, furthest first."""
    if not change.moves:
        return notice("No contribution moved: the new values fall in the same steps as the old.")
    before, after = change.before, change.after
    reading = Reading(after.measure, change=True)
    top = min(top, sum(abs(move[2]) >= SLIGHT * abs(change.moves[0][2]) for move in change.moves))
    top += len(change.moves) == top + 1
    labels, tips, links = [], [], []
    for was, now, move in change.moves[:top]:
        term = after.terms[now]
        old, new = (with_units(v, term.features) for v in (before.values[was], after.values[now]))
        note = f"was {old}" if old != new else "through an interaction"
        labels.append(_label(term, new, note))
        tips.append(f"{literal(term.label, 90)}<br><b>{literal(reading.detail(move))}</b>")
        links.append(term_link(term))
    moves = [move for _, _, move in change.moves[:top]]
    if rest := change.moves[top:]:
        labels.append(counted(len(rest), f"other {after.by}"))
        moves.append(sum(move for _, _, move in rest))
        tips.append(f"{labels[-1]}<br><b>{literal(reading.detail(moves[-1]))}</b>")
    figure = _with_columns(
        [_change_bars(moves, tips, first_line=0) | {"customdata": links}],
        value_axis(reading, padded(0.0, np.array(moves)), 4),
        labels,
        [literal(reading.text(move), 44) for move in moves],
    )
    figure["layout"]["shapes"] = [rule(0.0, "x")]
    return figure


def _label(term: Term, value: str, note: str) -> str:
    """A term with its value, and a note in small print."""
    if not term.features:
        return term_label(term)
    if len(term.features) == 1 and len(term.label) + len(value) <= _ONE_LINE:
        return f"{term_label(term)}: <b>{literal(value)}</b><br>{small(literal(note, _ONE_LINE))}"
    below = f"<b>{literal(value, 18)}</b> · {literal(note, 24)}"
    return f"{term_label(term, _ONE_LINE + 6)}<br>{small(below)}"


def _change_bars(moves: list[float], tips: list[str], first_line: int) -> Spec:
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


def _with_columns(traces: list[Spec], scale: Spec, labels: list[str], figures: list[str]) -> Spec:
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
