"""One case as a waterfall: the way from the starting point to its prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.explain.results import Case
from explain_core.explain.wording import Reading, values_text
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.help import raw_scale_help, units_help
from explain_core.plots.rankings import term_link
from explain_core.plots.scales import padded
from explain_core.plots.style import ACCENT, NEUTRAL, Spec, literal, tint
from explain_core.plots.waterfall import (
    SLIGHT,
    TOP,
    Line,
    change_bars,
    move_texts,
    plain_axis,
    with_labels,
)
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted

_NEGLIGIBLE = 1e-3  # of the largest term


@dataclass(frozen=True, kw_only=True)
class CaseChart(Chart[Case], draws=Case):
    """The largest terms one by one, then all the rest as one bar."""

    reference_name: str = ""  # what the average is of, such as "training rows"

    def figure(self) -> Spec:
        case = self.result
        level, change = Reading(case.measure), Reading(case.measure, change=True)
        sizes = np.abs(case.contributions)
        count = min(self.top or TOP, int(np.sum(sizes > _NEGLIGIBLE * sizes.max(initial=0))))
        count += len(case.terms) == count + 1  # one more takes no more room than "1 other"
        terms, moves = case.terms[:count], case.contributions[:count].tolist()
        lines = [
            Line(
                term.label,
                "",
                values_text(case, term),
                f"typical: {values_text(case, term, typical=True)}" * bool(term.features),
            )
            for term in terms
        ]
        if rest := len(case.terms) - count:
            lines.append(Line(counted(rest, f"other {case.by}"), ""))
            moves.append(float(case.contributions[count:].sum()))
        texts = move_texts(change, moves)
        lines = [line._replace(figure=text) for line, text in zip(lines, texts, strict=True)]
        order = _within(case.baseline, moves, _possible(case))
        lines, moves = [lines[at] for at in order], [moves[at] for at in order]
        tips = [
            f"{literal(f'{line.name}: {line.value}' if line.value else line.name, 160)}<br>"
            f"{literal(line.note, 120)}<br><b>{literal(change.detail(move))}</b>"
            for line, move in zip(lines, moves, strict=True)
        ]
        stops = np.cumsum([case.baseline, *moves]).tolist()
        bars = change_bars(moves, tips, first_line=1)
        links = [term_link(terms[at]) if at < count else None for at in order]
        bars |= {"base": stops[:-1], "customdata": links}
        joints, dots = _joints_and_ends(stops)
        start, end = self._totals(stops[-1])
        scale = plain_axis(level, padded(np.array(stops), margin=0.05))
        return with_labels([joints, bars, dots], scale, [start, *lines, end], self.narrow)

    def _totals(self, end: float) -> tuple[Line, Line]:
        """The first line and the last."""
        case, whose = self.result, self.reference_name and f"of the {self.reference_name}"
        own, average = Reading(case.response_measure).texts(
            case.prediction, case.average_prediction
        )
        start = "Average prediction"
        if not _in_units(case):
            start = f"Average {case.measure.kind}"
            own, average = f"{number(end)}, which is {own}", number(case.baseline)
            if len(case.chances) > 2:  # the other classes' scores count too
                own = f"{number(end)} (chance: {percent(case.prediction)})"
        if not case.centered:
            start, whose, average = (
                "The model’s constant",
                "",
                Reading(case.measure).text(case.baseline),
            )
        return Line(start, average, note=whose, is_total=True), Line(
            "This prediction", own, is_total=True
        )

    def sentence(self) -> str:
        case, reading = self.result, Reading(self.result.response_measure)
        own, average = reading.texts(case.prediction, case.average_prediction)
        whose = self.reference_name and f" over the {self.reference_name}"
        opening = f"The predicted {reading.noun} is {own}, against {average} on average{whose}"
        # One class's score can rise while its chance falls.
        moved = "this class’s score" if len(case.chances) > 2 and not _in_units(case) else "it"
        reasons, slight = [], SLIGHT * np.abs(case.contributions).max(initial=0)
        change = Reading(case.measure, change=True, step=slight / SLIGHT / 100)
        for sign, verb in ((1, "raises"), (-1, "lowers")):
            if (sign * case.contributions > slight).any():
                at = int((sign * case.contributions).argmax())
                term = case.terms[at]
                value = values_text(case, term)
                size = f", by {change.size(case.contributions[at])}" * _in_units(case)
                reasons.append(f"{term.label}{value and f' ({value})'} {verb} {moved} most{size}")
        # Uncentred bars do not explain the gap to the average.
        lead = ": " if case.centered else ". Counted from the model’s constant instead, "
        why = lead + ", and ".join(reasons) if reasons else ""
        return f"{likeliest_sentence(case)}{opening}{why}."

    def help(self) -> Help:
        case = self.result
        reading = (
            "Read from the top: each bar moves the prediction on, up in orange or down in blue."
        )
        if case.measure.scale == "response":
            return Help(
                f"{reading} The start is the average prediction, and the bars lead to this row’s. "
                "A bar says what this value does for this row, compared with the values that other "
                "rows have. The largest come first, unless they would lead beyond what a "
                "prediction can be. “Typical” is the median or the commonest level.",
                "φⱼ = the mean over the reference rows b of (zⱼ(x) − zⱼ(b)) · (g(rₓ) − g(r_b)) / "
                "(rₓ − r_b), with raw contributions z, raw predictions r and inverse link g. They "
                "add up exactly to the prediction less the average. With many classes, the slope "
                "is the class’s gradient averaged from r_b to rₓ, and every class’s z counts.",
            )
        if case.centered:
            reading += " The bars are on the model’s own scale, and start from its average there."
        else:
            reading += (
                " The start is the model’s own constant, and the bars are its trees as they are."
            )
        return Help(
            f"{reading} “Typical” is the median or the commonest level.{units_help(case.measure)}",
            "baseline + Σ terms = the row’s raw prediction, exactly. Centred terms are purified "
            "effects, each less its mean over the reference; uncentred ones are the effects before "
            "purification. A feature’s term shares each effect equally among its features."
            + raw_scale_help(case.measure),
        )

    def table(self) -> pd.DataFrame:
        """From the start through every term to the end, so that the column adds up."""
        case = self.result
        amounts = np.array([case.baseline, *case.contributions])
        start, end = self._totals(amounts.sum())
        level = Reading(case.measure)
        return pd.DataFrame(
            {
                "name": [start.name, *(term.name for term in case.terms), end.name],
                "value": [
                    "",
                    *(values_text(case, t) for t in case.terms),
                    "",
                ],
                "typical": [
                    "",
                    *(values_text(case, t, typical=True) for t in case.terms),
                    "",
                ],
                "contribution": level.as_read(np.append(amounts, amounts.sum())),
                "unit": level.unit,
                "prediction": Reading(case.response_measure).as_read(case.prediction),
            }
        )


def _in_units(case: Case) -> bool:
    """Whether the bars are on the prediction's own scale, as a plain amount's always are."""
    return case.measure.kind == case.response_measure.kind


def _possible(case: Case) -> tuple[float, float]:
    """The range that a running total should keep to, lest it read as a chance below 0%."""
    if case.measure.kind == "probability":
        return 0.0, 1.0
    is_positive = case.measure.kind == "amount" and min(case.baseline, case.prediction) >= 0
    return (0.0 if is_positive else -np.inf), np.inf


def _within(start: float, moves: list[float], bounds: tuple[float, float]) -> list[int]:
    """The order of the moves: as given, but one that would leave the bounds waits for room."""
    waiting, order = list(range(len(moves))), []
    while waiting:
        fitting = (at for at in waiting if bounds[0] <= start + moves[at] <= bounds[1])
        order.append(next(fitting, waiting[0]))
        waiting.remove(order[-1])
        start += moves[order[-1]]
    return order


def likeliest_sentence(case: Case) -> str:
    """Names the likeliest of many classes, with a space after it. Otherwise it is empty."""
    if len(case.chances) <= 2:
        return ""
    return f"The likeliest class is “{case.likeliest}”, at {percent(max(case.chances.values()))}. "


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
