"""The measures of accuracy: one entry each, with its name, words, direction and function.

Every measure weighs rows, so that whole-number weights equal repeated rows.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from explain_core.data.schema import Task
from explain_core.models.predictions import Predictions
from explain_core.models.ranking import Ranking, harrells_c
from explain_core.text.numbers import number

# Each metric's value by its key. It is None where undefined, as AUC is for one class.
Measures = Mapping[str, float | None]

_STANDARD_ERRORS = 1.96  # 95 times in 100


@dataclass(frozen=True)
class Metric:
    """One measure of accuracy. Call it on `Predictions`.

    `influence` gives, for each row, the derivative of the measure by that row's weight.
    """

    key: str  # its column in a table
    name: str
    meaning: str
    higher_is_better: bool
    suits: Callable[[Predictions], bool]
    function: Callable[[Predictions], float | None]
    influence: Callable[[Predictions], np.ndarray] | None = None

    def __call__(self, predictions: Predictions) -> float | None:
        """The value, or None where it is undefined."""
        value = self.function(predictions) if len(predictions) else None
        return float(value) if value is not None and math.isfinite(value) else None

    @property
    def noun(self) -> str:
        """The name within a sentence."""
        is_proper = self.name.split()[0] in ("Gini", "Brier") or not self.name[1].islower()
        return self.name if is_proper else self.name.lower()

    def margin(self, predictions: Predictions, other: Predictions | None = None) -> float | None:
        """How far the value strays by the luck of the rows, 95 times in 100.

        With another model's predictions for the same rows, how far their difference strays. This
        is the delta method, which for AUC is DeLong's.
        """
        if self.influence is None or len(predictions) < 2 or self(predictions) is None:
            return None
        moves = self.influence(predictions) - (0 if other is None else self.influence(other))
        variance = np.sum((predictions.weights * moves) ** 2) / (1 - 1 / len(predictions))
        return _STANDARD_ERRORS * math.sqrt(variance)

    @staticmethod
    def text(value: float | None, *, signed: bool = False) -> str:
        """Three decimals for an everyday score, and three digits for a large or a tiny one."""
        if value is None or not math.isfinite(value):
            return "–"
        if abs(value) > 1 or (0 < abs(value) < 0.01 and not signed):
            return number(value, signed=signed)
        text = format(value, "+z.3f" if signed else "z.3f")
        return text.replace("-", "−").replace("+0.000", "0.000")


PerRow = Callable[[Predictions], np.ndarray]


def _mean_of(per_row: PerRow) -> tuple[Callable[[Predictions], float], PerRow]:
    """The function and the influence of a weighted mean."""

    def influence(rows: Predictions) -> np.ndarray:
        values = per_row(rows)
        return (values - rows.mean(values)) / rows.weights.sum()

    return lambda rows: rows.mean(per_row(rows)), influence


def _share_explained(
    loss: Callable[[Predictions, np.ndarray | float], np.ndarray],
) -> tuple[Callable[[Predictions], float | None], PerRow]:
    """The function and the influence of 1 − loss ÷ the loss of always predicting the mean."""

    def losses(rows: Predictions) -> tuple[np.ndarray, np.ndarray]:
        return loss(rows, rows.predicted[0]), loss(rows, rows.mean(rows.actual))

    def function(rows: Predictions) -> float | None:
        if not np.ptp(rows.actual):
            return None
        left, whole = map(rows.mean, losses(rows))
        return 1 - left / whole

    def influence(rows: Predictions) -> np.ndarray:
        left, whole = losses(rows)
        return (whole * rows.mean(left) / rows.mean(whole) - left) / (rows.weights @ whole)

    return function, influence


def _squared_errors(rows: Predictions, predicted: np.ndarray | float) -> np.ndarray:
    return (rows.actual - predicted) ** 2


# An amount that the distribution cannot have, such as a negative count, gives NaN.
@np.errstate(all="ignore")
def _deviances(rows: Predictions, predicted: np.ndarray | float) -> np.ndarray:
    """Each row's Tweedie deviance."""
    actual, power = rows.actual, rows.power
    assert power is not None
    if power == 1:
        return 2 * (np.where(actual, actual * np.log(actual / predicted), 0) - actual + predicted)
    if power == 2:
        return 2 * (np.log(predicted / actual) + actual / predicted - 1)
    return 2 * (
        actual ** (2 - power) / (1 - power) / (2 - power)
        - actual * predicted ** (1 - power) / (1 - power)
        + predicted ** (2 - power) / (2 - power)
    )


def _over_classes(measure: Callable[[Ranking], float]) -> Callable[[Predictions], float | None]:
    """The plain mean over the classes that the rows hold, each against the rest."""
    return lambda rows: (
        float(np.mean([measure(one) for one in rows.rankings.values()])) if rows.rankings else None
    )


def _gini_influence(rows: Predictions) -> np.ndarray:
    return np.mean([ranking.influence() for ranking in rows.rankings.values()], axis=0)


def _average_precision(rows: Predictions) -> float | None:
    if rows.task == "binary" and 0 < rows.shares[0] < rows.shares[1]:
        return Ranking(-rows.predicted[0], 1 - rows.actual, rows.weights).average_precision
    return _over_classes(lambda ranking: ranking.average_precision)(rows)


def _f1(rows: Predictions) -> float:
    masses = rows.confusion(rows.weights)
    cases = masses.sum(axis=0) + masses.sum(axis=1)
    scores = 2 * np.diag(masses) / np.where(cases > 0, cases, 1)
    return scores[1] if rows.task == "binary" else scores[cases > 0].mean()


def _log_losses(rows: Predictions) -> np.ndarray:
    return -np.log(np.maximum((rows.chances * rows.came).sum(axis=0), np.finfo(float).eps))


def _brier_scores(rows: Predictions) -> np.ndarray:
    return ((rows.chances - rows.came) ** 2).sum(axis=0) / (2 if rows.task == "binary" else 1)


def _tilted_errors(rows: Predictions, power: int) -> np.ndarray:
    """The loss of a quantile (power 1) or of an expectile (power 2)."""
    alpha = 0.5 if rows.alpha is None else rows.alpha
    return np.where(rows.errors > 0, alpha, 1 - alpha) * np.abs(rows.errors) ** power


def _concordance(rows: Predictions) -> float | None:
    if rows.estimate in ("hazard", "log_hazard"):
        # A higher hazard means a shorter time, and a censored time is written as negative.
        return harrells_c(-rows.predicted[0], np.abs(rows.actual), rows.weights, rows.actual >= 0)
    return harrells_c(rows.predicted[0], rows.actual, rows.weights, np.ones(len(rows), bool))


def _amounts(rows: Predictions) -> bool:
    """Whether the predictions stand for the amounts themselves, as a mean or a median does."""
    return rows.task == "regression" and (rows.estimate == "mean" or rows.alpha == 0.5)


def _classes(rows: Predictions) -> bool:
    return rows.task != "regression"


def _log_link(rows: Predictions) -> bool:
    return rows.power is not None and rows.estimate == "mean"


# In the order of a table's columns.
_METRICS = (
    Metric(
        "MSE",
        "MSE",
        "The average squared miss",
        False,
        _amounts,
        *_mean_of(lambda rows: rows.errors**2),
    ),
    Metric(
        "MAE",
        "MAE",
        "The average size of a miss",
        False,
        _amounts,
        *_mean_of(lambda rows: np.abs(rows.errors)),
    ),
    Metric(
        "R2",
        "R²",
        "The share of the variation explained; 1 is perfect",
        True,
        _amounts,
        *_share_explained(_squared_errors),
    ),
    Metric(
        "RMSE",
        "RMSE",
        "Like MAE, but large misses count more",
        False,
        _amounts,
        lambda rows: rows.mean(rows.errors**2) ** 0.5,
    ),
    Metric(
        "Deviance",
        "Deviance",
        "The error that suits counts and skewed amounts; lower is better",
        False,
        _log_link,
        *_mean_of(lambda rows: _deviances(rows, rows.predicted[0])),
    ),
    Metric(
        "D2",
        "Deviance explained",
        "Like R², for the deviance: 0 is predicting the average, 1 is perfect",
        True,
        _log_link,
        *_share_explained(_deviances),
    ),
    Metric(
        "AUC",
        "AUC",
        "How well cases are ranked: 0.5 is guessing, 1 is perfect",
        True,
        _classes,
        _over_classes(lambda ranking: (ranking.gini + 1) / 2),
        lambda rows: _gini_influence(rows) / 2,
    ),
    Metric(
        "AveragePrecision",
        "Average precision",
        "How many flagged cases really have the rare outcome; guessing gets its share",
        True,
        lambda rows: rows.has_rare_class,
        _average_precision,
    ),
    Metric(
        "ACC",
        "Accuracy",
        "The share of cases whose likeliest class was right",
        True,
        _classes,
        *_mean_of(lambda rows: rows.likeliest == rows.actual),
    ),
    Metric(
        "F1", "F1", "Balances missed cases against false alarms; 1 is best", True, _classes, _f1
    ),
    Metric(
        "LogLoss",
        "Log loss",
        "Punishes being sure and wrong; lower is better",
        False,
        _classes,
        *_mean_of(_log_losses),
    ),
    Metric(
        "Brier",
        "Brier score",
        "The squared error of the chances; lower is better",
        False,
        _classes,
        *_mean_of(_brier_scores),
    ),
    Metric(
        "Gini",
        "Gini",
        "How well cases are ranked: 0 is guessing, 1 is perfect",
        True,
        lambda rows: rows.task == "binary" or _log_link(rows),
        _over_classes(lambda ranking: ranking.gini),
        _gini_influence,
    ),
    Metric(
        "KS",
        "KS",
        "The widest separation of the two classes, from 0 to 1",
        True,
        lambda rows: rows.task == "binary",
        _over_classes(lambda ranking: np.abs(np.subtract(*ranking.roc())).max()),
    ),
    Metric(
        "Pinball",
        "Pinball loss",
        "The error of a predicted quantile; lower is better",
        False,
        lambda rows: rows.estimate == "quantile",
        *_mean_of(lambda rows: _tilted_errors(rows, 1)),
    ),
    Metric(
        "Coverage",
        "Coverage",
        "The share of outcomes at or below the prediction, which should equal the quantile",
        True,
        lambda rows: rows.estimate == "quantile",
        *_mean_of(lambda rows: rows.errors <= 0),
    ),
    Metric(
        "ExpectileLoss",
        "Expectile loss",
        "The error of a predicted expectile; lower is better",
        False,
        lambda rows: rows.estimate == "expectile",
        *_mean_of(lambda rows: _tilted_errors(rows, 2)),
    ),
    Metric(
        "Concordance",
        "Concordance",
        "How often two cases are put in the right order: 0.5 is guessing, 1 is perfect",
        True,
        lambda rows: rows.only_ranks,
        _concordance,
    ),
)
METRICS = {metric.key: metric for metric in _METRICS}


def suited(*parts: Predictions) -> list[Metric]:
    """The metrics that suit any of these predictions."""
    return [metric for metric in METRICS.values() if any(map(metric.suits, parts))]


def measure(
    predictions: Predictions, metrics: Iterable[Metric] | None = None
) -> dict[str, float | None]:
    """Each metric's value by its key. By default, those that suit the predictions."""
    chosen = suited(predictions) if metrics is None else metrics
    return {metric.key: metric(predictions) for metric in chosen}


def headline(task: Task, measures: Measures) -> Metric:
    """The one metric to quote: the first of those that suit the task to have a value here."""
    if task == "regression":
        ranked = ("Pinball", "ExpectileLoss", "Concordance", "Gini", "R2", "MAE")
        keys = tuple(key for key in ranked if key in measures) or ranked
    elif "AveragePrecision" in measures:  # a class is rare, so plain accuracy would flatter
        keys = ("AUC", "LogLoss")
    else:
        keys = ("AUC", "ACC") if task == "binary" else ("ACC",)
    defined = {key for key, value in measures.items() if value is not None and math.isfinite(value)}
    return METRICS[next((key for key in keys if key in defined), keys[-1])]
