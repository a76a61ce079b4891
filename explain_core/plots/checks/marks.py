"""The shapes that the checks' charts share: values along groups, values on lines, and bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain_core.diagnose.outcomes import LEAST_ROWS
from explain_core.explain.wording import Reading
from explain_core.plots.rankings import labelled_bars
from explain_core.plots.scales import padded, value_axis
from explain_core.plots.style import (
    FADED,
    NEUTRAL,
    Spec,
    chart,
    gaps_as_none,
    lines_axis,
    literal,
    tint,
    wrapped,
)
from explain_core.text.words import capitalised

HEIGHT = 360
_LETTERS_ACROSS, _NARROW_LETTERS = 110, 40
_LETTERS_BESIDE = 20  # up to which a line's label stands beside it, and not above


@dataclass(frozen=True)
class Series:
    """One value for each group, with its interval if it has one."""

    name: str
    values: np.ndarray
    colour: str
    interval: tuple[np.ndarray, np.ndarray] | None = None
    joined: bool = False  # as a line, where the groups have an order

    def __getitem__(self, groups: np.ndarray) -> "Series":
        ends = self.interval and (self.interval[0][groups], self.interval[1][groups])
        return Series(self.name, self.values[groups], self.colour, ends, self.joined)

    def trace(self, axis: str, counts: np.ndarray, tips: Sequence[str]) -> Spec:
        """The marks, with their values on this axis. Groups of few rows are faded."""
        marker = {
            "color": self.colour,
            "size": 7 if self.joined else 9,
            "symbol": "circle" if self.joined else "diamond",
            "opacity": np.where(counts < LEAST_ROWS, FADED, 1).tolist(),
        }
        trace = {
            "type": "scatter",
            "mode": "markers",
            "name": literal(self.name, 30),
            axis: gaps_as_none(self.values),
            "x" if axis == "y" else "y": list(range(len(counts))),
            "marker": marker,
            "hovertext": list(tips),
            "hoverinfo": "text",
            "cliponaxis": True,
        }
        if self.interval is not None:
            low, high = (np.nan_to_num(np.abs(end - self.values)).tolist() for end in self.interval)
            look = {"color": tint(self.colour, 0.5), "thickness": 2, "width": 0}
            trace[f"error_{axis}"] = {"array": high, "arrayminus": low} | look
        return trace


def span_of(series: Sequence[Series], counts: np.ndarray) -> tuple[float, float]:
    """A range for the groups with enough rows, so that a wild one cannot flatten all the rest."""
    kept = counts >= LEAST_ROWS if (counts >= LEAST_ROWS).any() else counts >= 0
    return padded(*(own[kept] for one in series for own in (one.values, *(one.interval or ()))))


def outcome_axis(reading: Reading, span: tuple[float, float], count: int = 6) -> Spec:
    """An axis that holds actual values as well as predicted ones."""
    measure = reading.measure
    title = measure.label if measure.kind == "amount" else capitalised(measure.label)
    return value_axis(reading, span, count) | {"title": {"text": wrapped(title)}}


def share_axis(title: str, span: tuple[float, float]) -> Spec:
    """An axis of percentages."""
    titled = {"title": {"text": wrapped(title)}, "range": list(span), "fixedrange": True}
    return titled | {"tickformat": ",.3~%", "nticks": 6, "tickangle": 0}


def groups_axis(labels: Sequence[str], title: str, narrow: bool) -> Spec:
    """A horizontal axis of groups, with each label on two lines. Of many, some go unlabelled."""
    letters = 1 + max(len(line) for label in labels for line in label[:24].rsplit(" ", 1))
    step = -(-len(labels) * letters // (_NARROW_LETTERS if narrow else _LETTERS_ACROSS))
    texts = ["<br>".join(literal(label, 24).rsplit(" ", 1)) for label in labels]
    return {
        "title": {"text": literal(title, 60)},
        "range": [-0.6, len(labels) - 0.4],
        "tickvals": list(range(0, len(labels), step)),
        "ticktext": texts[::step],
        "ticklabeloverflow": "allow",
        "showgrid": False,
        "fixedrange": True,
    }


def along(
    labels: Sequence[str],
    series: Sequence[Series],
    counts: np.ndarray,
    tips: Sequence[str],
    axis: Spec,
    title: str,
    *,
    ordered: int | None = None,
    volume: bool = True,
    narrow: bool = False,
) -> Spec:
    """Groups from left to right, with their rows beneath. Lines join the first `ordered`."""
    places = list(range(len(labels)))
    traces: list[Spec] = []
    for one in series:
        if one.joined:
            line = {
                "x": places[:ordered],
                "y": gaps_as_none(one.values[:ordered]),
                "hoverinfo": "skip",
            }
            look = {"color": one.colour, "width": 2}
            traces.append({"type": "scatter", "mode": "lines", "line": look} | line)
        traces.append(one.trace("y", counts, tips) | {"showlegend": len(series) > 1})
    layout: Spec = {"xaxis": groups_axis(labels, title, narrow), "yaxis": axis}
    if volume:
        bars = {"type": "bar", "x": places, "y": counts.tolist(), "yaxis": "y2", "width": 0.7}
        look = {"marker": {"color": tint(NEUTRAL, 0.35)}, "hovertext": list(tips)}
        traces.append(bars | look | {"hoverinfo": "text", "name": "Rows", "showlegend": True})
        layout["xaxis"]["anchor"] = "y2"
        layout["yaxis"] = axis | {"domain": [0.18, 1]}
        layout["yaxis2"] = {"domain": [0, 0.14], "visible": False, "fixedrange": True}
    return chart(traces, HEIGHT + 40 * volume, **layout)


def on_lines(
    labels: Sequence[str], traces: list[Spec], axis: Spec, *, narrow: bool = False, **layout: Any
) -> Spec:
    """One labelled line for each group. Long labels stand above their marks."""
    texts = [literal(label, 46 if narrow else 100) for label in labels]
    side, line = lines_axis(texts), 28
    if max(map(len, labels)) > (_LETTERS_BESIDE // 2 if narrow else _LETTERS_BESIDE):
        # Plotly would hide the other axis's ticks beneath labels that stand inside the chart.
        look = {
            "xref": "paper",
            "x": 0,
            "xanchor": "left",
            "showarrow": False,
            "font": {"size": 12},
        }
        above = [{"text": text, "y": at - 0.2} | look for at, text in enumerate(texts)]
        layout["annotations"] = [*layout.get("annotations", ()), *above]
        layout["shapes"] = [  # a rule would run through the labels, so it keeps to the marks
            rule | {"yref": "y", "y0": at, "y1": at + 0.45}
            for rule in layout.get("shapes", ())
            for at in range(len(labels))
        ]
        side, line = side | {"showticklabels": False}, 42
        traces = [own | {"y": [at + 0.2 for at in own["y"]]} for own in traces]
        traces = [own | {"width": 0.34} if own["type"] == "bar" else own for own in traces]
    # A faint line leads the eye from a label to its marks.
    side |= {"showgrid": traces[0]["type"] != "bar", "tickvals": traces[0]["y"]}
    legend = 28 * any(trace.get("showlegend") for trace in traces)
    height = 76 + legend + line * max(len(labels), 2)
    return chart(traces, height, xaxis=axis, yaxis=side, bargap=0.3, **layout)


def bars(
    values: np.ndarray, texts: Sequence[str], colours: Sequence[str] | str, names: Sequence[str]
) -> Spec:
    """Bars for `on_lines`, each with a text at its end. `names` open the tooltips."""
    plain = ([literal(text, 90) for text in own] for own in (texts, names))
    return labelled_bars(values.tolist(), *plain) | {
        "marker": {"color": colours, "cornerradius": 3}
    }


def as_drawn(table: pd.DataFrame, reading: Reading, *columns: str) -> pd.DataFrame:
    """A table for a download, with these columns as the axis labels them, and their unit."""
    read = {name: reading.as_read(table[name]) for name in columns if name in table}
    return table.assign(**read, unit=reading.unit)


def room_for_texts(values: np.ndarray, narrow: bool) -> tuple[float, float]:
    """A range for such bars, with room for the texts on their right."""
    low, high = min(values.min(), 0), max(values.max(), 0)
    air = ((high - low) or 1.0) * (0.6 if narrow else 0.5)
    return 1.05 * low, high + air
