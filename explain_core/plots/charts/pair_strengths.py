"""The strength of each pair, as a matrix of feature by feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.explain.results import Importance, Result
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.help import VARIANCES
from explain_core.plots.rankings import shares_table, term_link
from explain_core.plots.style import ACCENT, Spec, chart, lines_axis, literal, notice, tint
from explain_core.text.numbers import percent

_MATRIX_FEATURES = 14


@dataclass(frozen=True, repr=False, eq=False)
class PairStrengths(Result):
    """The pairs of an effect importance, as a matrix of feature by feature."""

    importance: Importance

    @cached_property
    def pairs(self) -> list[int]:
        """Where the pairs stand among the importance's terms, strongest first."""
        return [at for at, term in enumerate(self.importance.terms) if len(term.features) == 2]

    @property
    def title(self) -> str:
        return f"Strength of each pair over {self.importance.row_count:,} rows"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.importance.table.iloc[self.pairs].reset_index(drop=True)


class PairStrengthsChart(Chart[PairStrengths], draws=PairStrengths):
    """The pairs among the features of the strongest ones."""

    def figure(self) -> Spec:
        return strength_chart(self.result, self.narrow)

    def sentence(self) -> str:
        return strengths_sentence(self.result)

    def help(self) -> Help:
        return STRENGTHS

    def table(self) -> pd.DataFrame:
        return shares_table(self.result.table)


def strength_chart(strengths: PairStrengths, narrow: bool = False) -> Spec:
    """Feature by feature, for the features of the strongest pairs."""
    terms, shares = strengths.importance.terms, strengths.importance.shares
    if not strengths.pairs:
        return notice("This model has no pairs: each feature acts on its own.")
    ranked = {feature.name: feature for at in strengths.pairs for feature in terms[at].features}
    features = list(ranked.values())[: _MATRIX_FEATURES // (2 if narrow else 1)]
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
    labels = [literal(feature.label, 14 if narrow else 30) for feature in features]
    bar = {
        "title": {"text": "Share of the importance", "side": "right", "font": {"size": 13}},
        "tickformat": ",.3~%",
    }
    matrix = {
        "type": "heatmap",
        "z": values.tolist(),
        "zmin": 0,
        "zmax": float(shares[strengths.pairs[0]]) or 1,
        "colorscale": [[0, tint(ACCENT, 0.08)], [0.25, tint(ACCENT, 0.45)], [1, tint(ACCENT, 1)]],
        "colorbar": bar | {"thickness": 12, "outlinewidth": 0},
        "showscale": not narrow,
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


def strengths_sentence(strengths: PairStrengths) -> str:
    """The strongest pair, beside all pairs together."""
    if not strengths.pairs:
        return "The model has no pairs: each feature acts on its own."
    shares, top = strengths.importance.shares, strengths.pairs[0]
    if len(strengths.pairs) == 1:
        label = strengths.importance.terms[top].label
        return f"The only pair, {label}, has {percent(shares[top])} of the effect importance."
    return (
        f"The strongest pair, {strengths.importance.terms[top].label}, has "
        f"{percent(shares[top])} of the effect importance. "
        f"All pairs together, {len(strengths.pairs):,} of them, have "
        f"{percent(shares[strengths.pairs].sum())}."
    )


STRENGTHS = Help(
    "Each square is a pair of features, and the stronger its colour, the more one changes what "
    "the other does. A blank square means that the model never combines the two. The features of "
    "the strongest pairs are shown.",
    f"Var(fⱼₖ) / Σ Var(f_S) over the chosen rows, for the purified effects. {VARIANCES}",
)
