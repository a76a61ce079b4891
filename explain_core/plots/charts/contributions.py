"""How far each term moves many rows' predictions, as boxes."""

import numpy as np

from explain_core.explain.results import Contributions
from explain_core.explain.wording import Reading
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.rankings import TOP, term_label
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import ACCENT, Spec, chart, lines_axis, notice, tint


class ContributionsChart(Chart[Contributions], draws=Contributions):
    """The widest terms first."""

    def figure(self) -> Spec:
        return contributions_chart(self.result, self.top or TOP)

    def sentence(self) -> str:
        return contributions_sentence(self.result)

    def help(self) -> Help:
        return CONTRIBUTIONS


def contribution_ranges(result: Contributions) -> tuple[np.ndarray, np.ndarray]:
    """The terms from widest to narrowest, and their percentiles 5, 25, 50, 75 and 95."""
    marks = result.quantiles([0.05, 0.25, 0.5, 0.75, 0.95])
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


def contributions_sentence(result: Contributions) -> str:
    """The term that moves predictions furthest."""
    if result.values.empty:
        return "There are no contributions."
    order, marks = contribution_ranges(result)
    low, high = (Reading(result.measure, change=True).text(value) for value in marks[[0, -1], 0])
    label = result.terms[order[0]].label
    if low == high:
        return f"{label} moves the prediction furthest: {high}."
    return f"{label} moves predictions furthest: between {low} and {high} for nine rows in ten."


CONTRIBUTIONS = Help(
    "How far each term moves these rows’ predictions. Half of the rows lie in the box, and nine in "
    "ten between the ends of its line.",
    "The 5th, 25th, 50th, 75th and 95th percentiles of each term, on the scale shown.",
)
