"""Predictions that cannot be right: off in their average, or beyond what an outcome can be."""

from functools import partial

import numpy as np

from explain_core.diagnose.findings.finding import HIGH, MEDIUM, Finding
from explain_core.diagnose.findings.outline import rows_text
from explain_core.explain.measure import Measure
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.explain.wording import Reading

_LEAST_BIAS = 0.1  # as a share of the outcomes' mean size
_STANDARD_ERRORS = 3
_LEAST_IMPOSSIBLE = 0.001  # of the rows


def wrong_average(rows: RowSet) -> list[Finding]:
    """A finding for the output whose mean prediction is furthest from its mean outcome, if far."""
    model, target = rows.model, rows.model.schema.target
    if target.estimate != "mean":
        return []
    mass, actual, predicted, size, squares = rows.total(_error_sums)
    gaps = np.abs(predicted - actual)
    biases = np.divide(gaps, size, out=np.zeros(len(gaps)), where=size > 0)
    biases[gaps <= _STANDARD_ERRORS * np.sqrt(squares)] = 0
    if biases[output := int(biases.argmax())] < _LEAST_BIAS:
        return []
    reading = Reading(Measure.for_model(model, "response", output))
    ours, theirs = reading.texts(predicted[output] / mass, actual[output] / mass)
    way = "high" if predicted[output] > actual[output] else "low"
    return [
        Finding(
            "average",
            f"The predictions are too {way} on average",
            f"The average predicted {reading.noun} is {ours}, but the actual average is {theirs}.",
            "Totals made from these predictions will be off by as much. Class weights, a scaled "
            "target or an objective that aims at the median can cause it, and so can rows that "
            "differ from those that the model was trained on.",
            float(min(1.5 * MEDIUM * biases[output] / _LEAST_BIAS, 10)),
            output=target.classes[output] if model.outputs > 1 else None,
        )
    ]


def impossible_predictions(rows: RowSet) -> list[Finding]:
    """A finding if an amount that is never negative is predicted so, or a share above 1."""
    target = rows.model.schema.target
    if target.classes or target.estimate not in ("mean", "quantile", "expectile"):
        return []
    ((least, negated, lowest),) = rows.total(_extremes, np.minimum)
    if not 0 <= least < np.inf:
        return []
    is_share = -negated <= 1 and rows.model.schema.exposure is None
    below, above = map(int, rows.total(partial(_count_outside, 1 if is_share else np.inf))[0])
    if (share := (below + above) / len(rows)) < _LEAST_IMPOSSIBLE:
        return []
    reading = Reading(Measure.for_model(rows.model, "response", 0))
    if above:
        bounds, beyond = "always between 0 and 1", "outside that range"
    else:
        bounds, beyond = "never below zero", f"below zero, down to {reading.text(lowest)}"
    return [
        Finding(
            "impossible",
            "Some predictions are impossible",
            f"{target.label} is {bounds} in the data, but {rows_text(below + above, len(rows))} "
            f"get a prediction {beyond}.",
            "Train with the Poisson or Tweedie objective, whose predictions stay above zero. For "
            "an outcome of 0 and 1, predict classes.",
            float(min(np.sqrt(share), HIGH) + MEDIUM / 2),
            row_count=below + above,
        )
    ]


def _error_sums(rows: Rows) -> Sums:
    """The mass, and per output the sums of outcomes, predictions, sizes and squared errors."""
    known = np.isfinite(rows.outcomes)
    actual, predicted, weights = (
        rows.outcomes[known],
        rows.response()[:, known],
        rows.weights[known],
    )
    if rows.model.outputs > 1:
        actual = actual == np.arange(rows.model.outputs)[:, None]
    actual = np.atleast_2d(actual).astype(float)
    squares = (actual - predicted) ** 2 @ weights**2
    return weights.sum(), actual @ weights, predicted @ weights, np.abs(actual) @ weights, squares


def _extremes(rows: Rows) -> Sums:
    """The least and the negated greatest outcome, and the least prediction."""
    outcomes, predicted = rows.outcomes[np.isfinite(rows.outcomes)], rows.response()[0]
    return (np.array([each.min(initial=np.inf) for each in (outcomes, -outcomes, predicted)]),)


def _count_outside(most: float, rows: Rows) -> Sums:
    predicted = rows.response()[0]
    return (np.array([(predicted < 0).sum(), (predicted > most).sum()]),)
