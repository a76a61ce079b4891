"""Terms as ranked bars.

A bar or cell that stands for a term carries its features' names as `customdata`, so that a page
can turn it into a link.
"""

import numpy as np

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
from explain_core.text.numbers import percent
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
    side, scale, line = lines_axis(labels), share_axis(max(drawn)), 26
    if drawn[-1] > 2 * drawn[0]:  # as a bar, the rest would dwarf those that are named
        bars["x"], scale = [*drawn[:-1], 0], share_axis(drawn[0])
        bars["text"][-1] += " together"
    if noun != "level" or max(map(len, labels)) > _BESIDE:
        # Names go above their bars, which would otherwise have no room in a narrow chart.
        scale |= {"showticklabels": False, "showgrid": False}
        side |= {"ticklabelposition": "inside top", "ticklabelstandoff": 0}
        side["range"] = [len(labels) - 0.4, -0.6]
        bars, line = bars | {"width": 0.36, "offset": 0}, 37
    return chart(
        [bars],
        height=50 + line * len(labels),
        hovermode="y",
        xaxis=scale,
        yaxis=side,
        bargap=0.28,
    )


def share_bars(shares: list[float], names: list[str]) -> Spec:
    """Bars with their shares written at their ends. `names` open the tooltips."""
    texts = [percent(share).replace("under ", "&lt; ") for share in shares]
    return {
        "type": "bar",
        "orientation": "h",
        "x": shares,
        "y": list(range(len(shares))),
        "text": texts,
        "textposition": "outside",
        "textfont": {"size": 12},
        "constraintext": "none",
        "cliponaxis": False,
        "hovertext": [f"{name}<br><b>{text}</b>" for name, text in zip(names, texts, strict=True)],
        "hoverinfo": "text",
    }


def share_axis(largest: float) -> Spec:
    """The axis of such bars."""
    return {
        "title": {"text": "Share of the variation"},
        "tickformat": ",.3~%",
        "range": [0, 1.18 * largest or 1],
        "nticks": 6,
        "tickangle": 0,
        "fixedrange": True,
    }
