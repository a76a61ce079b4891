"""One case as a waterfall: the way from the starting point to its prediction."""

import math

import numpy as np

from explain_core.explain.results import (
    Case,
)
from explain_core.explain.wording import Reading, with_units
from explain_core.plots.drawing import Chart, Help
from explain_core.plots.help import (
    raw_scale_help,
    units_help,
)
from explain_core.plots.rankings import term_link
from explain_core.plots.rulers import Ruler
from explain_core.plots.scales import padded
from explain_core.plots.style import (
    ACCENT,
    NEUTRAL,
    Spec,
    direction_colour,
    literal,
    small,
    tint,
)
from explain_core.plots.waterfall import SLIGHT, TOP, change_bars, value_label, with_columns
from explain_core.text.words import counted

_NEGLIGIBLE = 1e-3  # of the largest term


class CaseChart(Chart[Case], draws=Case):
    """A bar for each of the largest terms."""

    def figure(self) -> Spec:
        return waterfall_chart(self.result, self.top or TOP)

    def sentence(self) -> str:
        return case_sentence(self.result)

    def help(self) -> Help:
        return case_help(self.result)


def waterfall_chart(case: Case, top: int = TOP) -> Spec:
    """The largest terms one by one, then all the rest as one bar."""
    ruler, effect = Ruler.of(case), Reading(case.measure, change=True)
    reading = ruler.reading
    labels, names, changes = _largest(case, top)
    shown = [*range(len(changes)), -1]
    places, stops = ruler.places[shown].tolist(), ruler.values[shown].tolist()
    if ruler.stretched:
        ends = zip(changes, stops[1:], strict=True)
        texts = [f"{effect.text(change)}, to {reading.text(end)}" for change, end in ends]
    else:
        texts = _aligned(Reading(reading.measure, change=True), np.diff(stops).tolist())
    tips = [
        f"{name}<br><b>{literal(effect.detail(change))}</b><br>"
        + literal("from {} to {}".format(*reading.texts(start, end)))
        for name, change, start, end in zip(names, changes, stops, stops[1:], strict=False)
    ]
    colours = [direction_colour(change) for change in changes]
    links = [term_link(term) for term in case.terms[: len(names) - (len(names) < len(case.terms))]]

    if neutral_note(case):
        average = case.average_prediction
        labels.insert(0, f"Step to a neutral case<br>{small('the same for every row')}")
        texts.insert(0, f"to {reading.text(stops[0])}")
        tips.insert(0, f"A neutral case<br><b>{literal(reading.detail(stops[0]))}</b>")
        stops, colours, links = [average, *stops], [tint(NEUTRAL, 0.45), *colours], [[], *links]
        places.insert(0, ruler.place(average))

    bars = change_bars(np.diff(places).tolist(), tips, first_line=1)
    bars |= {"base": places[:-1], "customdata": links, "marker": {"color": colours}}
    final = reading.text(stops[-1])
    if case.running is None:
        final += f" (chance: {Reading(case.response_measure).text(case.prediction)})"
    start = "Average score" if case.running is None else "Average prediction"
    start = start if case.centered else "The model’s constant"
    joints, dots = _joints_and_ends(places)
    return with_columns(
        [joints, bars, dots],
        ruler.axis(padded(np.array(places), margin=0.05)),
        [f"<b>{start}</b>", *labels, "<b>This prediction</b>"],
        [
            f"<b>{literal(reading.text(stops[0]))}</b>",
            *(literal(text, 44) for text in texts),
            f"<b>{literal(final)}</b>",
        ],
    )


def neutral_note(case: Case) -> str:
    """Where effects compound, they do not add up from the average. This says why, or is empty."""
    if not case.centered or case.running is None:
        return ""
    neutral, average = case.running[0], case.average_prediction
    if math.isclose(neutral, average, rel_tol=1e-6, abs_tol=1e-6 * np.ptp(case.running)):
        return ""
    side, pull = ("below", "highest") if neutral < average else ("above", "lowest")
    return (
        f"In a neutral case no feature raises or lowers the prediction. It lies {side} the "
        f"average, which the {pull} predictions pull their way."
    )


def _largest(case: Case, top: int) -> tuple[list[str], list[str], list[float]]:
    """Each bar's label, its name in a tooltip, and its contribution."""
    sizes = np.abs(case.contributions)
    count = min(top, int(np.sum(sizes > _NEGLIGIBLE * sizes.max(initial=0))))
    count += len(case.terms) == count + 1  # one more takes no more room than "1 other"
    labels, names, changes = [], [], case.contributions[:count].tolist()
    for term, *texts in zip(case.terms[:count], case.values, case.typical, strict=False):
        value, typical = (with_units(text, term.features) for text in texts)
        labels.append(value_label(term, value, f"typical: {typical}"))
        name = literal(f"{term.label}: {value}".rstrip(": "), 160)
        names.append(name + (f"<br>typical: {literal(typical, 110)}" if typical else ""))
    if rest := len(case.terms) - count:
        labels.append(counted(rest, f"other {case.by}"))
        names.append(labels[-1])
        changes.append(float(case.contributions[count:].sum()))
    return labels, names, changes


def _aligned(step: Reading, moves: list[float]) -> list[str]:
    """Moves as text, the small ones with no more decimals than the largest needs."""
    if step.measure.kind == "probability":  # points have two digits anyway
        return [step.text(move) for move in moves]
    largest = max(map(abs, moves), default=0) or 1
    return [step.text(round(move, 2 - math.floor(math.log10(largest)))) for move in moves]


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


def case_sentence(case: Case) -> str:
    """The prediction, and what raises and lowers it most."""
    reading = Reading(case.response_measure)
    own, average = reading.texts(case.prediction, case.average_prediction)
    reasons = []
    for sign, verb in ((1, "raises"), (-1, "lowers")):
        if (sign * case.contributions > SLIGHT * np.abs(case.contributions).max(initial=0)).any():
            at = int((sign * case.contributions).argmax())
            features = case.terms[at].features
            value = f" ({with_units(case.values[at], features)})" if features else ""
            reasons.append(f"{case.terms[at].label}{value} {verb} it most")
    opening = f"The predicted {reading.noun} is {own}, against {average} on average"
    return f"{opening}: {', and '.join(reasons)}." if reasons else f"{opening}."


def case_help(case: Case) -> Help:
    """For the waterfall."""
    reading = "Read from the top: each bar moves the prediction on, up in orange or down in blue."
    if not case.centered:
        reading += " The start is the model’s own constant, and the bars are its trees as they are."
    elif case.measure.kind != case.response_measure.kind and case.running is not None:
        reading += (
            " The start is the average prediction. A grey bar, the same for every row, leads to a"
            " neutral case, in which no feature raises or lowers it. The two differ where effects"
            " compound, since rows far to one side then pull the average their way."
        )
    else:
        reading += " The start is the average over the reference rows."
    return Help(
        f"{reading} “Typical” is the median or the commonest level.{units_help(case.measure)}",
        "baseline + Σ terms = the row’s raw prediction, exactly. Centred terms are the purified "
        "effects, each less its mean over the reference; uncentred ones are the effects before "
        "purification. A feature’s term shares each effect equally among its features. Bars are "
        "added on the raw scale, largest first. Where effects multiply, the axis is that scale "
        f"too, labelled in the target’s own terms.{raw_scale_help(case.measure)}",
    )
