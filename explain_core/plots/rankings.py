"""Importance as ranked bars, and the strength of pairs as a matrix.

A bar or cell that stands for a term carries its features' names as `customdata`, so that a page
can turn it into a link.
"""

import numpy as np

from explain_core.explain.results import Contributions, Importance, LevelImportance, Term
from explain_core.explain.wording import Reading
from explain_core.plots.curves import series_colours
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import (
    ACCENT,
    NEUTRAL,
    PALE_ACCENT,
    Spec,
    chart,
    lines_axis,
    literal,
    notice,
    short_labels,
    tint,
)
from explain_core.plots.views import Overlay, PairStrengths
from explain_core.text.numbers import percent
from explain_core.text.words import counted

TOP = 15
_BESIDE = 24  # letters, up to which levels stand beside their bars
_MATRIX_FEATURES = 14


def term_label(term: Term, limit: int = 32) -> str:
    """A term's name for a chart, with each of its features shortened alike."""
    each = max(12, limit // max(1, len(term.features)))
    if len(term.label) <= limit or not term.features:
        return literal(term.label)
    return " × ".join(literal(feature.label, each) for feature in term.features)


def term_link(term: Term) -> list[str]:
    """The `customdata` of a mark that stands for a term."""
    return [feature.name for feature in term.features]


def importance_chart(importance: Importance, top: int = TOP) -> Spec:
    """The largest shares, and all the rest as one grey bar."""
    terms = importance.terms[:top]
    names = [literal(term.label, 90) for term in terms]
    colours = [ACCENT if len(term.features) == 1 else PALE_ACCENT for term in terms]
    figure = _shares_chart(
        [term_label(term, 50) for term in terms],
        names,
        importance.shares,
        colours,
        importance.by,
    )
    for bars in figure["data"]:
        bars["customdata"] = [term_link(term) for term in terms]
    return figure


def level_importance_chart(importance: LevelImportance, top: int = TOP) -> Spec:
    """The levels that carry most of a feature's importance."""
    order = np.argsort(-importance.shares, kind="stable")
    order = order[importance.counts[order] > 0]
    labels, counts = importance.axis.labels[order[:top]], importance.counts[order[:top]]
    return _shares_chart(
        short_labels(labels, 50),
        [f"{literal(label, 90)}, {counted(n)}" for label, n in zip(labels, counts, strict=True)],
        importance.shares[order],
        [ACCENT] * len(labels),
        "level",
    )


def _shares_chart(
    labels: list[str], names: list[str], shares: np.ndarray, colours: list[str], noun: str
) -> Spec:
    if not shares.any():
        return notice("The prediction is the same for all these rows, so nothing can be ranked.")
    drawn, rest = shares[: len(labels)].tolist(), shares[len(labels) :]
    if len(rest):
        others = counted(len(rest), f"other {noun}")
        labels, names = [*labels, others], [*names, others]
        drawn, colours = [*drawn, float(rest.sum())], [*colours, tint(NEUTRAL, 0.5)]
    bars: Spec = _share_bars(drawn, names) | {"marker": {"color": colours, "cornerradius": 3}}
    side, scale, line = lines_axis(labels), _share_axis(max(drawn)), 26
    if drawn[-1] > 2 * drawn[0]:  # as a bar, the rest would dwarf those that are named
        bars["x"], scale = [*drawn[:-1], 0], _share_axis(drawn[0])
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


def _share_bars(shares: list[float], names: list[str]) -> Spec:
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


def _share_axis(largest: float) -> Spec:
    return {
        "title": {"text": "Share of the variation"},
        "tickformat": ",.3~%",
        "range": [0, 1.18 * largest or 1],
        "nticks": 6,
        "tickangle": 0,
        "fixedrange": True,
    }


def importances_chart(overlay: Overlay, top: int = 12) -> Spec:
    """Several importances side by side, for the terms that matter most in any of them."""
    terms: dict[str, Term] = {}
    shares: dict[str, dict[str, float]] = {}
    for name, result in overlay.results.items():
        assert isinstance(result, Importance)
        # The same pair may be spelled either way round in two models.
        keys = ["\0".join(sorted(term_link(term))) for term in result.terms]
        terms = dict(zip(keys, result.terms, strict=True)) | terms
        shares[name] = dict(zip(keys, result.shares.tolist(), strict=True))
    largest = {key: max(each.get(key, 0.0) for each in shares.values()) for key in terms}
    ranked = sorted(terms, key=lambda key: -largest[key])[:top]
    traces = [
        _share_bars(
            [shares[name].get(key, 0.0) for key in ranked],
            [f"{literal(name, 40)}<br>{literal(terms[key].label, 90)}" for key in ranked],
        )
        | {
            "customdata": [term_link(terms[key]) for key in ranked],
            "marker": {"color": colour},
            "textfont": {"size": 11},
            "name": literal(name, 44),
            "showlegend": True,
        }
        for name, colour in series_colours(overlay).items()
    ]
    return chart(
        traces,
        height=100 + len(ranked) * (10 + 14 * len(traces)),
        barmode="group",
        xaxis=_share_axis(max(largest.values(), default=0)),
        yaxis=lines_axis([term_label(terms[key]) for key in ranked]),
    )


def strength_chart(strengths: PairStrengths) -> Spec:
    """Feature by feature, for the features of the strongest pairs."""
    terms, shares = strengths.importance.terms, strengths.importance.shares
    if not strengths.pairs:
        return notice("This model has no pairs: each feature acts on its own.")
    ranked = {feature.name: feature for at in strengths.pairs for feature in terms[at].features}
    features = list(ranked.values())[:_MATRIX_FEATURES]
    line = {feature.name: position for position, feature in enumerate(features)}
    size = len(features)
    values, tips, links = (np.full((size, size), None) for _ in range(3))
    for at in strengths.pairs:
        names = term_link(terms[at])
        if all(name in line for name in names):
            first, second = (line[name] for name in names)
            for where in ((first, second), (second, first)):
                values[where], links[where] = float(shares[at]), names
                tips[where] = f"{literal(terms[at].label, 90)}<br><b>{percent(shares[at])}</b>"
    labels = [literal(feature.label, 18) for feature in features]
    bar = {
        "title": {"text": "Share of the variation", "side": "right", "font": {"size": 13}},
        "tickformat": ",.3~%",
    }
    matrix = {
        "type": "heatmap",
        "z": values.tolist(),
        "zmin": 0,
        "zmax": float(shares[strengths.pairs[0]]) or 1,
        "colorscale": [[0, tint(ACCENT, 0.08)], [0.25, tint(ACCENT, 0.45)], [1, tint(ACCENT, 1)]],
        "colorbar": bar | {"thickness": 12, "outlinewidth": 0},
        "xgap": 2,
        "ygap": 2,
        "customdata": links.tolist(),
        "hovertext": tips.tolist(),
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    return chart(
        [matrix],
        height=150 + 24 * max(size, 6),
        xaxis=lines_axis(labels) | {"range": [-0.5, size - 0.5], "tickangle": -45},
        yaxis=lines_axis(labels),
    )


def contribution_ranges(result: Contributions) -> tuple[np.ndarray, np.ndarray]:
    """The terms from widest to narrowest, and their percentiles 5, 25, 50, 75 and 95."""
    marks = np.percentile(result.values.to_numpy(), [5, 25, 50, 75, 95], axis=0)
    order = np.argsort(-np.abs(marks).max(axis=0), kind="stable")
    return order, marks[:, order]


def contributions_chart(result: Contributions, top: int = TOP) -> Spec:
    """How far each term moves the rows' predictions: a box for half of them, a line for 9 in 10."""
    if result.values.empty:
        return notice("There are no contributions to draw.")
    order, marks = contribution_ranges(result)
    terms, marks = [result.terms[at] for at in order[:top]], marks[:, :top]
    boxes = dict(
        zip(("lowerfence", "q1", "median", "q3", "upperfence"), marks.tolist(), strict=True)
    )
    style = {"line": {"color": ACCENT, "width": 1.5}, "fillcolor": tint(ACCENT, 0.25)}
    return chart(
        [
            {"type": "box", "orientation": "h", "y": list(range(len(terms))), "name": ""}
            | boxes
            | style
        ],
        height=70 + 28 * len(terms),
        xaxis=value_axis(Reading(result.measure, change=True), padded(0.0, marks)),
        yaxis=lines_axis([term_label(term) for term in terms]),
        shapes=[rule(0.0, "x")],
    )
