"""Terms as ranked bars.

A bar or cell that stands for a term carries its features' names as `customdata`, so that a page
can turn it into a link.
"""

import numpy as np
import pandas as pd

from explain_core.explain.results import Term
from explain_core.plots.style import (
    NEUTRAL,
    Spec,
    chart,
    lines_axis,
    literal,
    notice,
    tint,
)
from explain_core.text.numbers import short_percent
from explain_core.text.words import counted

TOP = 15
_BESIDE = 24  # letters, up to which levels stand beside their bars


def term_label(term: Term, limit: int = 32) -> str:
    """A term's name for a chart, with each of its features shortened alike."""
    each = max(12, limit // max(1, len(term.features)))
    if len(term.label) <= limit or not term.features:
        return literal(term.label)
    return " × ".join(literal(feature.label, each) for feature in term.features)


def term_link(term: Term) -> list[str]:
    """The `customdata` of a mark that stands for a term."""
    return [feature.name for feature in term.features]


def shares_chart(
    labels: list[str], names: list[str], shares: np.ndarray, colours: list[str], noun: str
) -> Spec:
    """A bar for each label, and the shares beyond them as one grey bar."""
    if not shares.any():
        return notice("The prediction is the same for all these rows, so nothing can be ranked.")
    drawn, rest = shares[: len(labels)].tolist(), shares[len(labels) :]
    if len(rest):
        others = counted(len(rest), f"other {noun}")
        labels, names = [*labels, others], [*names, others]
        drawn, colours = [*drawn, float(rest.sum())], [*colours, tint(NEUTRAL, 0.5)]
    bars: Spec = share_bars(drawn, names) | {"marker": {"color": colours, "cornerradius": 3}}
    scale = importance_axis(max(drawn))
    if drawn[-1] > 2 * drawn[0]:  # as a bar, the rest would dwarf those that are named
        bars["x"], scale = [*drawn[:-1], 0], importance_axis(drawn[0])
        bars["text"][-1] += " together"
    if noun != "level" or max(map(len, labels)) > _BESIDE:
        return names_above(bars, labels, scale)
    return chart(
        [bars],
        50 + 26 * len(labels),
        hovermode="y",
        xaxis=scale,
        yaxis=lines_axis(labels),
        bargap=0.28,
    )


def names_above(bars: Spec, labels: list[str], scale: Spec) -> Spec:
    """A chart of bars with their names above them, where a narrow chart has room for both."""
    side = lines_axis(labels) | {"ticklabelposition": "inside top", "ticklabelstandoff": 0}
    return chart(
        [bars | {"width": 0.36, "offset": 0}],
        height=50 + 37 * len(labels),
        hovermode="y",
        xaxis=scale | {"showticklabels": False, "showgrid": False},
        yaxis=side | {"range": [len(labels) - 0.4, -0.6]},
    )


def shares_table(table: pd.DataFrame) -> pd.DataFrame:
    """A table of importances in percent, as it is drawn."""
    return table.assign(importance=100 * table["importance"], unit="Share of the importance (%)")


def share_bars(shares: list[float], names: list[str]) -> Spec:
    """Bars with their shares written at their ends. `names` open the tooltips."""
    return labelled_bars(shares, [literal(short_percent(share)) for share in shares], names)


def labelled_bars(sizes: list[float], texts: list[str], names: list[str]) -> Spec:
    """Bars with `texts` at their ends."""
    return {
        "type": "bar",
        "orientation": "h",
        "x": sizes,
        "y": list(range(len(sizes))),
        "text": texts,
        "textposition": "outside",
        "textfont": {"size": 12},
        "constraintext": "none",
        "cliponaxis": False,
        "hovertext": [f"{name}<br><b>{text}</b>" for name, text in zip(names, texts, strict=True)],
        "hoverinfo": "text",
    }


def importance_axis(largest: float) -> Spec:
    """The axis of such bars."""
    return {
        "title": {"text": "Share of the importance"},
        "tickformat": ",.3~%",
        "range": [0, 1.18 * largest or 1],
        "nticks": 6,
        "tickangle": 0,
        "fixedrange": True,
    }
