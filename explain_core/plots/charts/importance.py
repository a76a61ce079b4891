"""The importance of features, of effects, or of one feature's levels, as ranked bars."""

import numpy as np
import pandas as pd

from explain_core.explain.results import Importance, LevelImportance
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.help import VARIANCES
from explain_core.plots.rankings import TOP, shares_chart, shares_table, term_label, term_link
from explain_core.plots.sentences import NO_VARIATION, leaders
from explain_core.plots.style import ACCENT, PALE_ACCENT, Spec, literal, short_labels
from explain_core.text.words import counted


class ImportanceChart(Chart[Importance], draws=Importance):
    """The largest shares."""

    def figure(self) -> Spec:
        return importance_chart(self.result, self.top or TOP, self.narrow)

    def sentence(self) -> str:
        return importance_sentence(self.result)

    def help(self) -> Help:
        return importance_help(self.result)

    def table(self) -> pd.DataFrame:
        return shares_table(self.result.table)


class LevelImportanceChart(Chart[LevelImportance], draws=LevelImportance):
    """A feature's share, split by level."""

    def figure(self) -> Spec:
        return level_importance_chart(self.result, self.top or TOP, self.narrow)

    def sentence(self) -> str:
        return level_sentence(self.result)

    def help(self) -> Help:
        return LEVELS

    def table(self) -> pd.DataFrame:
        return shares_table(self.result.table)


def importance_chart(importance: Importance, top: int = TOP, narrow: bool = False) -> Spec:
    """The largest shares, and all the rest as one grey bar."""
    terms = importance.terms[:top]
    names = [literal(term.label, 90) for term in terms]
    colours = [ACCENT if len(term.features) == 1 else PALE_ACCENT for term in terms]
    figure = shares_chart(
        [term_label(term, 42 if narrow else 56) for term in terms],
        names,
        importance.shares,
        colours,
        importance.by,
    )
    for bars in figure["data"]:
        bars["customdata"] = [term_link(term) for term in terms]
    return figure


def level_importance_chart(
    importance: LevelImportance, top: int = TOP, narrow: bool = False
) -> Spec:
    """The levels that carry most of a feature's importance."""
    order = np.argsort(-importance.shares, kind="stable")
    order = order[importance.counts[order] > 0]
    labels, counts = importance.axis.labels[order[:top]], importance.counts[order[:top]]
    return shares_chart(
        short_labels(labels, 42 if narrow else 80),
        [f"{literal(label, 90)}, {counted(n)}" for label, n in zip(labels, counts, strict=True)],
        importance.shares[order],
        [ACCENT] * len(labels),
        "level",
    )


def importance_sentence(importance: Importance) -> str:
    """The three largest shares."""
    if not importance.shares.any():
        return NO_VARIATION
    measure = importance.measure
    of = f" for {measure.subject}" if measure.level is not None and measure.kind == "score" else ""
    labels = [term.label for term in importance.terms]
    if importance.by == "effect" and len(importance.terms[0].features) == 1:
        labels[0] += " on its own"
    return leaders(labels, importance.shares, f"the {importance.by} importance{of}")


def level_sentence(importance: LevelImportance) -> str:
    """The levels that carry the most."""
    if not importance.shares.any():
        return f"{importance.axis.feature.label} makes no difference between these rows."
    order = np.argsort(-importance.shares, kind="stable")
    labels = [f"“{label}”" for label in importance.axis.labels[order[:3]]]
    labels[0] = f"Of the levels of {importance.axis.feature.label}, {labels[0]}"
    return leaders(labels, importance.shares[order], "the model’s feature importance")


def importance_help(importance: Importance) -> Help:
    """For ranked bars of features or effects."""
    if importance.by == "feature":
        return Help(
            "The longer the bar, the more the model leans on this feature, "
            "counting its part in interactions. The shares add up to 100%. They rank the features, "
            "but are no share of the predictions themselves, and say nothing of direction.",
            "Var(zⱼ) / Σₖ Var(zₖ) over the chosen rows, where the contribution "
            f"zⱼ = Σ f_S / |S| over the effects S that contain feature j. {VARIANCES}",
        )
    return Help(
        "The importance, split into features acting on their own (dark bars) and in "
        "combination (pale bars). “Higher order” gathers the combinations that are not listed by "
        "name. The shares add up to 100%.",
        f"Var(f_S) / Σ Var(f_T) over the chosen rows, for the purified effects. {VARIANCES}",
    )


LEVELS = Help(
    "The feature’s importance, split by level. A level has a long bar if it moves predictions far, "
    "or holds many rows, or both. The bars add up to the feature’s own importance.",
    "Σ over the level’s rows of (zⱼ − mean zⱼ)² / n, as a share of Σₖ Var(zₖ), where z is a "
    "feature’s contribution.",
)
