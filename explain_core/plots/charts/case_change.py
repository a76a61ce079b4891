"""What an edit of a case moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.explain.results import Case, Result
from explain_core.explain.wording import Reading, with_units
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.rankings import term_link
from explain_core.plots.scales import padded, rule, value_axis
from explain_core.plots.style import Spec, literal, notice
from explain_core.plots.waterfall import SLIGHT, TOP, change_bars, value_label, with_columns
from explain_core.text.words import counted

_ROUNDING = 1e-9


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


class CaseChangeChart(Chart[CaseChange], draws=CaseChange):
    """The contributions that differ between two cases."""

    def figure(self) -> Spec:
        return change_chart(self.result, self.top or TOP)

    def sentence(self) -> str:
        return change_sentence(self.result)

    def help(self) -> Help:
        return CHANGE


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
        labels.append(value_label(term, new, note))
        tips.append(f"{literal(term.label, 90)}<br><b>{literal(reading.detail(move))}</b>")
        links.append(term_link(term))
    moves = [move for _, _, move in change.moves[:top]]
    if rest := change.moves[top:]:
        labels.append(counted(len(rest), f"other {after.by}"))
        moves.append(sum(move for _, _, move in rest))
        tips.append(f"{labels[-1]}<br><b>{literal(reading.detail(moves[-1]))}</b>")
    figure = with_columns(
        [change_bars(moves, tips, first_line=0) | {"customdata": links}],
        value_axis(reading, padded(0.0, np.array(moves)), 4),
        labels,
        [literal(reading.text(move), 44) for move in moves],
    )
    figure["layout"]["shapes"] = [rule(0.0, "x")]
    return figure


def change_sentence(change: CaseChange) -> str:
    """The prediction before and after, and the contribution that moved furthest."""
    reading = Reading(change.after.response_measure)
    old, new = change.before.prediction, change.after.prediction
    before, after = reading.texts(old, new)
    verb = f"{'rises' if new > old else 'falls'} from {before} to {after}"
    verb = f"stays at {after}" if before == after else verb
    opening = f"With these edits, the predicted {reading.noun} {verb}"
    if not change.moves:
        return f"{opening}."
    _, at, move = change.moves[0]
    size = Reading(change.after.measure, change=True).text(move)
    return f"{opening}; the contribution of {change.after.terms[at].label} moved most ({size})."


CHANGE = Help(
    "How each contribution differs after your edits. A feature that you did not edit can move too, "
    "if it interacts with one that you did. This is what the model would predict, which is not "
    "always what would happen.",
    "Each term after the edits, less the same term before, on the raw scale. They add up to the "
    "change in the raw prediction.",
)
