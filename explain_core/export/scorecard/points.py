"""Whole-number points on a lender's scale, and what rounding to them costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from explain_core.errors import InputError
from explain_core.explain.measure import Measure
from explain_core.explain.rows import Rows
from explain_core.export.scorecard.tables import Card, against_base_levels, cards_of, rounded
from explain_core.models.metrics import METRICS
from explain_core.models.model import Model
from explain_core.models.predictions import Predictions
from explain_core.text.numbers import number

_LARGEST = 1e9


@dataclass(frozen=True)
class PointScale:
    """A case scores `score` when the odds against the outcome are `odds` to 1.

    Each `doubling` points more double those odds, so a higher score means a lower chance.
    """

    score: float
    odds: float
    doubling: float

    @classmethod
    def of(cls, points: Sequence[float]) -> "PointScale":
        """From the three numbers that a user gives."""
        given = list(points) if isinstance(points, tuple | list) else []
        are_numbers = all(isinstance(one, Real) and abs(float(one)) < _LARGEST for one in given)
        if len(given) != 3 or not are_numbers or min(given[1:]) <= 0:
            raise InputError(
                "A scale of points is a score, the odds at that score, and the points that double "
                f"the odds, such as (600, 50, 20), not {points!r}. The last two must be above 0."
            )
        return cls(*map(float, given))

    def card(self, model: Model) -> Card:
        """A model's tables against base levels, in points that are not yet rounded."""
        if reason := why_no_points(model):
            raise InputError(reason)
        card = against_base_levels(cards_of(model)[0], model)
        per_log_odds = self.doubling / math.log(2)
        per_raw = -per_log_odds * model.link.factor
        base = self.score - per_log_odds * math.log(self.odds) + per_raw * card.base
        return Card(base, [replace(one, points=per_raw * one.points) for one in card.lookups])

    def instructions(self, model: Model) -> str:
        """What a score means, and how to turn it into a chance."""
        subject = Measure.for_model(model, "response", 0).subject
        score, odds, doubling = (f"{one:.15g}" for one in (self.score, self.odds, self.doubling))
        return (
            f"A score of {score} means odds of {odds} to 1 against {subject}, and each {doubling} "
            f"points more double them. The chance is: 1 / (1 + {odds} × 2 ^ ((score − {score}) / "
            f"{doubling}))"
        )


@dataclass(frozen=True)
class RoundingCost:
    """How far whole points move a score, and the AUC of some rows before and after, if known."""

    typical: float  # the root mean square, in points
    worst: float  # a bound for any case at all
    doubling: float
    aucs: tuple[float, float] | None = None

    @property
    def sentence(self) -> str:
        """The cost in words."""
        odds = 100 * (2 ** (self.typical / self.doubling) - 1)
        words = (
            f"Rounding to whole points typically moves a score by {number(self.typical, 1)}, "
            f"or its odds by {number(odds, 1)}%, and never by more than "
            f"{number(math.ceil(10 * self.worst) / 10)}."
        )
        if self.aucs is None:
            return words
        return (
            f"{words} The AUC is {self.aucs[0]:.4f} before rounding and {self.aucs[1]:.4f} after."
        )


def why_no_points(model: Model) -> str | None:
    """Why a model's tables cannot be scaled to points, or None if they can."""
    if model.schema.target.task != "binary":
        return "Points stand for the odds of one of two classes, which this model does not predict."
    if model.link.name != "logistic":
        return (
            "This model's tables do not add up to odds, as points must. Simplify it first, which "
            "gives a twin whose tables do."
        )
    return None


def rounding_cost(model: Model, points: Sequence[float], rows: Any = None) -> RoundingCost:
    """What the whole numbers of `scorecard_table(model, points)` cost.

    Args:
        model: A model of two classes, with main effects and pairs only.
        points: The score, the odds at that score, and the points that double the odds.
        rows: A DataFrame to measure on. With outcomes in it, the AUC is compared too. Without
            rows, the typical move is worked out from the training rows' shares.
    """
    scale = PointScale.of(points)
    exact = scale.card(model)
    errors = [replace(one, points=one.points.round() - one.points) for one in exact.lookups]
    of_base = round(exact.base) - exact.base
    lowest, highest = (of_base + sum(end(one.points) for one in errors) for end in (np.min, np.max))
    worst = float(max(-lowest, highest))
    if rows is None:
        mean = of_base + sum(one.mean(one.points) for one in errors)
        variance = sum(one.variance for one in errors)
        return RoundingCost(math.sqrt(mean**2 + variance), worst, scale.doubling)

    rows = rows if isinstance(rows, Rows) else Rows.of(model, rows)
    before, after = (card.total(rows.codes(slice(None))) for card in (exact, rounded(exact, model)))
    cost = RoundingCost(math.sqrt(rows.mean((after - before) ** 2)), worst, scale.doubling)
    if model.schema.target.name not in rows.frame:
        return cost
    first, second = (
        METRICS["AUC"](Predictions.of(model, rows.outcomes, -scores, rows.weights))
        for scores in (before, after)
    )
    return cost if first is None or second is None else replace(cost, aucs=(first, second))
