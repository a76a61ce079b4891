"""What the checks show, in the words that findings, charts and the command line share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from explain_core.diagnose.fairness import FOUR_FIFTHS, Fairness, Rates
from explain_core.diagnose.outcomes import LEAST_ROWS, Observed, Z
from explain_core.diagnose.performance import Score
from explain_core.diagnose.shifts import Shift
from explain_core.diagnose.stability import LARGE_PSI, SOME_PSI, Drift, Stability
from explain_core.explain.measure import Measure
from explain_core.explain.wording import Reading
from explain_core.models.metrics import METRICS
from explain_core.models.operating import Cutoff
from explain_core.text.numbers import number, percent
from explain_core.text.words import counted, listed

_NAMED = 3


def miss_text(observed: Observed, measure: Measure) -> str:
    """Of one group: "predicted 31%, actual 22%"."""
    predicted, actual = Reading(measure).texts(observed.predicted[0], observed.actual[0])
    return f"predicted {predicted}, actual {actual}"


def way_of(observed: Observed) -> str:
    """Of one group: "over-predicts" or "under-predicts"."""
    return "under-predicts" if observed.excess[0] > 0 else "over-predicts"


def level_sentence(observed: Observed, measure: Measure, whom: str) -> str:
    """Whether the mean prediction of one group, such as "the test rows", is right."""
    if observed.counts[0] < LEAST_ROWS:
        return f"With an outcome in only {counted(observed.counts[0])}, the fit cannot be judged."
    if observed.is_one_class:
        return f"All of {whom} have the same outcome, so the fit cannot be judged on them."
    if abs(observed.z[0]) > Z:
        figures = miss_text(observed, measure)
        return f"The model {way_of(observed)} {measure.subject} for {whom}: {figures}."
    right = f"the model gets {measure.subject} right on average"  # of many classes, only this one
    # A gap that is only luck needs no digits to show it.
    ours, theirs = (
        Reading(measure).text(own[0], 3) for own in (observed.predicted, observed.actual)
    )
    return f"For {whom}, {right}, as far as can be told: predicted {ours}, actual {theirs}."


def outcome_sentences(result: Stability) -> list[str]:
    """The later rows' level and score, as far as their outcomes tell them."""
    later, earlier = result.after, result.before
    if later.observed is None:
        return []
    level = level_sentence(later.observed, result.measure, later.name)
    return list(filter(None, [level, score_sentence(later.score, earlier.score, earlier.name)]))


def score_sentence(score: Score, other: Score, whose: str) -> str:
    """A score, beside that of other rows if it is known. Empty if it is not known itself."""
    if not np.isfinite(score.value):
        return ""
    metric = METRICS[score.metric]
    against = (
        f", against {metric.text(other.value)} for {whose}" if np.isfinite(other.value) else ""
    )
    return f"{metric.name} is {metric.text(score.value)}{against}."


def shift_sentence(shift: Shift) -> str:
    """The two mean predictions, and the feature that carries most of their difference."""
    reading, change = Reading(shift.measure), Reading(shift.measure, change=True)
    first, second = reading.texts(*shift.means, fewest=3)  # as their difference is quoted too
    opening = (
        f"The average predicted {reading.noun} is {second} for {shift.names[1]}, and {first} for "
        f"{shift.names[0]}."
    )
    if np.abs(shift.parts[0]) <= 1e-9 * np.abs(shift.means).max():
        return f"{opening} No feature sets them apart."
    towards = shift.parts * (np.sign(shift.change) or 1)
    along, against = int(towards.argmax()), int(towards.argmin())
    words = (
        f"{opening} Of that difference ({change.text(shift.change)}), the largest part comes from "
        f"{shift.features[along].label} ({change.text(shift.parts[along])})"
    )
    if -towards[against] > towards[along] / 2:
        words += f", while {shift.features[against].label} pulls the other way"
        words += f" ({change.text(shift.parts[against])})"
    return f"{words}."


def total_noun(measure: Measure) -> str:
    """What a share of the outcome is a share of: "all cases of default", or "the total cost"."""
    subject = replace(measure, per="").subject
    return f"all cases of {subject}" if measure.kind == "probability" else f"the total {subject}"


def psi_text(drift: Drift) -> str:
    """Such as "PSI 0.31"."""
    return f"PSI {drift.psi:.{2 if drift.psi >= 0.01 else 3}f}"


def psi_words(drift: Drift) -> str:
    """How far a column's spread has changed, to follow its name."""
    if drift.could_be_luck:
        return "shows no more change than luck explains"
    if drift.psi > LARGE_PSI:
        return "has changed a lot"
    return "has changed somewhat" if drift.psi > SOME_PSI else "has changed little"


def drift_sentence(result: Stability) -> str:
    """Which features' spreads have changed, and whether that of the prediction has."""
    changed = [drift for drift in result.by_psi if drift.exceeds(SOME_PSI)]
    prediction = f"The spread of predictions {psi_words(result.prediction)}"
    prediction += f" ({psi_text(result.prediction)})."
    if of_time := [result.drifts[name].feature.label for name in result.of_time]:
        prediction += f" Left out, as later rows must differ there: {listed(of_time)}."
    if not changed:
        return f"No feature’s spread has clearly changed by much. {prediction}"
    names = [f"{drift.feature.label} ({psi_text(drift)})" for drift in changed[:_NAMED]]
    if len(changed) > _NAMED:
        names.append(counted(len(changed) - _NAMED, "other feature"))
    return f"The spread has changed for {listed(names)}. {prediction}"


def cutoff_text(cutoff: Cutoff | float, measure: Measure) -> str:
    """Such as "25%" or "1,200 €", with the digits that it has."""
    value = cutoff.value if isinstance(cutoff, Cutoff) else cutoff
    if measure.kind != "probability":
        return Reading(measure).text(value, 6)
    # A rule has to be exact, so it is never "over 99.9%", and its leading nines take no digits.
    return number(100 * value, 12 if value > 0.999 else 6) + "%"


def fairness_sentence(result: Fairness) -> str:
    """The least and the most favoured group, their ratio, and how sure that is."""
    low, high, rates = result.least_favoured, result.reference, result.favoured.values
    cutoff = cutoff_text(result.cutoff, result.measure)
    side = f"at or above {cutoff}" if result.cutoff.favourable else f"below {cutoff}"
    if rates[low] == rates[high] and rates[low] in (0, 1):
        return f"{'All' if rates[low] else 'No'} rows are {side}, so this cut-off favours no group."
    ratios, name = result.ratios, result.column.label
    if ratios.highs[low] < FOUR_FIFTHS:
        verdict = "clearly below four fifths"
    elif ratios.values[low] < FOUR_FIFTHS:
        verdict = "below four fifths, but not clearly"
    elif ratios.lows[low] < FOUR_FIFTHS:
        verdict = "above four fifths, but not clearly"
    else:
        verdict = "above four fifths"
    basis = f", weighted by {result.measure.per}" if result.measure.per else ""
    return (
        f"If a prediction {side} is favourable, {percent(rates[low])} of the rows with {name} "
        f"“{result.labels[low]}” get one, against {percent(rates[high])} of those with "
        f"“{result.labels[high]}”{basis}. The ratio is {ratios.values[low]:.2f}: {verdict}."
    )


def rate_cells(result: Fairness) -> dict[str, list[tuple[str, str]]]:
    """By heading, each group's figure and its interval, which may be empty.

    Too few rows give a dash, and a column of nothing but dashes is left out.
    """
    amount, observed = Reading(result.measure).text, result.observed
    no_interval = np.full(len(result.labels), np.nan)
    columns: dict[str, tuple[Rates, Callable[[float], str]]] = {
        "Favoured": (result.favoured, percent),
        "Ratio": (result.ratios, "{:.2f}".format),
        "Predicted": (
            Rates(result.predicted, no_interval, no_interval, result.selected.counts),
            amount,
        ),
        "Actual": (Rates(observed.actual, *observed.interval, observed.counts), amount),
        "Real cases selected": (result.true_positives, percent),
        "Others selected": (result.false_positives, percent),
    }
    cells = {"Rows": [(f"{count:,}", "") for count in result.selected.counts]}
    for heading, (rates, text) in columns.items():
        told = (rates.counts >= LEAST_ROWS) & np.isfinite(rates.values)
        if told.any():
            cells[heading] = [
                (text(value), f"{text(low)} to {text(high)}" if low < high else "")
                if is_told
                else ("–", "")
                for is_told, value, low, high in zip(told, *rates[:3], strict=True)
            ]
    return cells
