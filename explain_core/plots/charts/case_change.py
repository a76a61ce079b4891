"""What an edit of a case moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.explain.results import Case, Result, Term
from explain_core.explain.wording import Reading, values_text
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.rankings import term_link
from explain_core.plots.scales import padded, rule
from explain_core.plots.style import Spec, literal, notice
from explain_core.plots.waterfall import (
    SLIGHT,
    TOP,
    Line,
    change_bars,
    move_texts,
    plain_axis,
    with_labels,
)
from explain_core.text.words import counted

_ROUNDING = 1e-9
_NOTICEABLE = 0.1  # of all that moved


@dataclass(frozen=True, repr=False, eq=False)
class CaseChange(Result):
    """A case before and after some of its values were edited."""

    before: Case
    after: Case

    @property
    def title(self) -> str:
        return f"From {self.before.prediction:.4g} to {self.after.prediction:.4g}"

    @cached_property
    def moves(self) -> dict[Term, float]:
        """How far each term's contribution moved, furthest first, if it moved at all."""
        old = dict(zip(self.before.terms, self.before.contributions.tolist(), strict=True))
        new = dict(zip(self.after.terms, self.after.contributions.tolist(), strict=True))
        noise = _ROUNDING * np.abs(self.after.contributions).max(initial=0)
        moves = [(term, new[term] - old[term]) for term in new]
        return dict(sorted((m for m in moves if abs(m[1]) > noise), key=lambda m: -abs(m[1])))

    def values(self, term: Term) -> tuple[str, str]:
        """A term's values before and after, as text."""
        old, new = (values_text(c, term) for c in (self.before, self.after))
        return old, new

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = [(term.name, *self.values(term), move) for term, move in self.moves.items()]
        return pd.DataFrame(rows, columns=["name", "value_before", "value_after", "change"])


class CaseChangeChart(Chart[CaseChange], draws=CaseChange):
    """The contributions that an edit moved, furthest first."""

    @property
    def _on_a_score(self) -> bool:
        """Whether the bars are one class's score, which does not fix its chance."""
        return len(self.result.after.chances) > 2 and self.result.after.measure.scale == "raw"

    def figure(self) -> Spec:
        change, reading = self.result, Reading(self.result.after.measure, change=True)
        if not change.moves:
            what = "this class’s score" if self._on_a_score else "the prediction"
            return notice(f"These edits do not move {what}.")
        terms, every = list(change.moves), list(change.moves.values())
        count = min(self.top or TOP, sum(abs(move) >= SLIGHT * abs(every[0]) for move in every))
        count += len(terms) == count + 1
        lines, moves = [], every[:count]
        for term in terms[:count]:
            old, new = change.values(term)
            if old == new and self.narrow:  # where there is no room for a note
                lines.append(Line(f"{term.label} (not edited)", ""))
            else:
                lines.append(
                    Line(term.label, "", new, "not edited" if old == new else f"was {old}")
                )
        if rest := every[count:]:
            lines.append(Line(counted(len(rest), f"other {change.after.by}"), ""))
            moves.append(sum(rest))
        if len(moves) > 1:
            lines.append(Line("All together", "", is_total=True))
            moves.append(sum(moves))
        tips = [
            f"{literal(line.name, 90)}<br><b>{literal(reading.detail(move))}</b>"
            for line, move in zip(lines, moves, strict=True)
        ]
        texts = move_texts(reading, moves)
        figure = with_labels(
            [change_bars(moves, tips, 0) | {"customdata": [term_link(t) for t in terms[:count]]}],
            plain_axis(reading, padded(0.0, np.array(moves))),
            [line._replace(figure=text) for line, text in zip(lines, texts, strict=True)],
            self.narrow,
        )
        figure["layout"]["shapes"] = [] if self.narrow else [rule(0.0, "x")]
        return figure

    def sentence(self) -> str:
        change, reading = self.result, Reading(self.result.after.response_measure)
        old, new = change.before.prediction, change.after.prediction
        before, after = reading.texts(old, new)
        verb = f"{'rises' if new > old else 'falls'} from {before} to {after}"
        verb = f"stays at {after}" if before == after else verb
        text = f"With these edits, the predicted {reading.noun} {verb}."
        if len(change.after.chances) > 2:
            was, now = change.before.likeliest, change.after.likeliest
            turn = f"stays “{now}”" if was == now else f"changes from “{was}” to “{now}”"
            text += f" The likeliest class {turn}."
        sizes = np.abs(list(change.moves.values()))
        unedited = np.array([len(set(change.values(term))) == 1 for term in change.moves], bool)
        if sizes[unedited].sum() > _NOTICEABLE * sizes.sum():
            text += (
                " Features that were not edited move too, so no single bar is what an edit does."
            )
        return text

    def help(self) -> Help:
        return Help(
            "How each contribution differs after your edits. A feature that you did not edit can "
            "move too, since what it is worth depends on the rest of the row. This is what the "
            "model would predict, which is not always what would happen.",
            "Each term after the edits, less the same term before, on the scale shown. They add up "
            "to the change in the prediction on that scale.",
        )

    def table(self) -> pd.DataFrame:
        change, level = self.result, Reading(self.result.after.measure)
        response = Reading(change.after.response_measure)
        return change.table.assign(
            change=level.as_read(change.table["change"]),
            unit=level.unit,
            prediction_before=response.as_read(change.before.prediction),
            prediction_after=response.as_read(change.after.prediction),
        )
