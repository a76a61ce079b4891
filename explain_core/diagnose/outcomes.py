"""What really happened beside what was predicted, summed over groups of rows."""

from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from explain_core.errors import InputError
from explain_core.explain.choices import rows_of
from explain_core.explain.rows import Rows, RowSet, Sums, Weight
from explain_core.models.model import Model, check_is_model

LEAST_ROWS = 30  # a rate or a mean of fewer is not quoted, however small the whole table is
Z = 1.959964  # standard errors, 95 times in 100
_SURE_Z = 3  # for an alarm, which must be rarer than that


def checked_rows(model: Model, frame: Any, *columns: str, weight: Weight = None) -> RowSet:
    """The door of every check: a pandas or Dask DataFrame, coded, with these further columns."""
    check_is_model(model)
    rows = rows_of(model, frame, weight).including(*columns)
    if not len(rows):
        raise InputError("There are no rows to check. Choose a wider subgroup, or another file.")
    if rows.lacks_weights:
        raise InputError(
            f"Each row counts by its '{rows.weight}', but these rows have no such column. Add it. "
            "If it is 1 everywhere, all rows count alike."
        )
    if not rows.mass:
        raise InputError("All of these rows have a weight of zero. Choose a wider subgroup.")
    return rows


def has_target(rows: RowSet) -> bool:
    """Whether the rows have the columns that say what happened, and the model predicts its mean."""
    target, exposure = rows.model.schema.target, rows.model.schema.exposure
    return target.estimate == "mean" and {target.name, exposure or target.name} <= set(rows.columns)


def actual_of(rows: Rows, output: int) -> np.ndarray:
    """Each row's amount, or 1 where the output's class came and 0 elsewhere. NaN if not known."""
    if not has_target(rows):
        return np.full(len(rows), np.nan)
    outcomes, target = rows.outcomes, rows.model.schema.target
    known = np.isfinite(outcomes) & (rows.weights > 0)
    if target.classes:
        outcomes = outcomes == (1 if target.task == "binary" else output)
    return np.where(known, outcomes, np.nan)


def outcome_terms(rows: Rows, output: int) -> np.ndarray:
    """What each row adds to `Observed.sums`, as 8 × rows. One without an outcome adds nothing."""
    actual, predicted = actual_of(rows, output), rows.response()[output]
    known = np.isfinite(actual)
    weights, actual = rows.weights * known, np.where(known, actual, 0)
    missed, schema = weights * (actual - predicted), rows.model.schema
    if schema.target.classes:
        noise = weights**2 * predicted * (1 - predicted)
    elif schema.exposure:
        noise = weights * np.abs(predicted)
    else:
        noise = weights**2 * (np.abs(predicted) if _grows_by_factors(rows.model) else 1)
    sums = weights * actual, weights * predicted
    return np.array([known, weights, *sums, weights**2, weights * missed, missed**2, noise])


@dataclass(frozen=True, eq=False)
class Observed:
    """Actual and predicted, per group of the rows whose outcome is known.

    With weight `w`, outcome `y`, prediction `p` and `r = y − p`, the lines of `sums` are the count,
    Σw, Σwy, Σwp, Σw², Σw²r, Σw²r², and the variance of Σwr that a right model would show. For
    amounts, that last one is known up to the factor `dispersion`, which all rows tell.
    """

    sums: np.ndarray  # 8 × groups
    is_share: bool
    by_factors: bool  # whether the outcome is positive and skewed, as under a log link
    dispersion: float = 1.0

    @classmethod
    def overall(cls, rows: RowSet, output: int) -> "Observed":
        """All the rows as one group. Its count is 0 if no outcome is known."""
        (sums,) = rows.remember(("observed", output), lambda: rows.total(partial(_sum, output)))
        is_share = bool(rows.model.schema.target.classes)
        dispersion = 1.0 if is_share or not sums[7, 0] else float(sums[6, 0] / sums[7, 0])
        return cls(sums, is_share, _grows_by_factors(rows.model), dispersion)

    @classmethod
    def required(cls, rows: RowSet, output: int) -> "Observed":
        """The same, for a check that cannot do without outcomes."""
        overall = cls.overall(rows, output)
        if not overall.counts[0]:
            raise InputError(
                f"The predictions cannot be held against what happened, since {no_outcomes(rows)}. "
                "Stability and Fairness can do without outcomes."
            )
        return overall

    def grouped(self, sums: np.ndarray) -> "Observed":
        """Groups of these same rows, from their sums of `outcome_terms`."""
        return replace(self, sums=sums)

    def __getitem__(self, groups: Any) -> "Observed":
        return replace(self, sums=self.sums[:, np.atleast_1d(groups)])

    @property
    def counts(self) -> np.ndarray:
        """How many rows each group has."""
        return self.sums[0].round().astype(np.int64)

    @property
    def masses(self) -> np.ndarray:
        """Their summed weight."""
        return self.sums[1]

    @property
    def actual(self) -> np.ndarray:
        """The mean outcome."""
        return ratio(self.sums[2], self.masses)

    @property
    def predicted(self) -> np.ndarray:
        """The mean prediction."""
        return ratio(self.sums[3], self.masses)

    @property
    def is_one_class(self) -> bool:
        """Whether the class came in every row, or in none."""
        return self.is_share and self.sums[2].sum() in (0, self.masses.sum())

    @property
    def excess(self) -> np.ndarray:
        """Σwr: how much more happened than was predicted."""
        return self.sums[2] - self.sums[3]

    @property
    def variance(self) -> np.ndarray:
        """Of `excess`. Where rare outcomes happen not to occur, the rows alone understate it."""
        return np.maximum(self.sums[6], self.dispersion * self.sums[7])

    @property
    def z(self) -> np.ndarray:
        """By how many standard errors actual exceeds predicted. 0 for a group of too few rows."""
        z = ratio(self.excess, np.sqrt(self.variance))
        return np.where((self.counts >= LEAST_ROWS) & np.isfinite(z), z, 0)

    @property
    def bias(self) -> float:
        """Of one group: how far the prediction is off, as a share of the actual. 0 if by luck."""
        actual = abs(float(self.sums[2, 0]))
        if abs(self.z[0]) < _SURE_Z:
            return 0.0
        return abs(float(self.excess[0])) / actual if actual else np.inf

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval of `actual`. For amounts it is NaN where the rows cannot tell it."""
        _, mass, _, _, squares, products, misses, _ = self.sums
        actual = self.actual
        if self.is_share:
            return wilson(actual, ratio(mass**2, squares))
        mean_miss = ratio(self.excess, mass)
        spread = np.maximum(misses - 2 * mean_miss * products + mean_miss**2 * squares, 0)
        can_tell = (self.counts >= LEAST_ROWS) & (actual != 0)
        half = np.where(can_tell, Z * ratio(np.sqrt(spread), mass), np.nan)
        if not self.by_factors:
            return actual - half, actual + half
        factor = np.exp(ratio(half, np.abs(actual)))
        return actual / factor, actual * factor

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The columns of a result's table."""
        low, high = self.interval
        numbers = {"count": self.counts, "actual": self.actual, "predicted": self.predicted}
        return numbers | {"low": low, "high": high, "mass": self.masses}

    def table(self, labels: Any) -> pd.DataFrame:
        """One line for each group."""
        return pd.DataFrame({"label": list(labels)} | self.columns)


def no_outcomes(rows: RowSet) -> str:
    """Why no outcome is known, as part of a sentence."""
    schema = rows.model.schema
    if not schema.target.name:
        return "the model was opened without a target"
    if schema.target.estimate != "mean":
        return f"the model predicts the {schema.target.predicted_label}, and not an average"
    for name in (schema.target.name, schema.exposure):
        if name and name not in rows.columns:
            return f"the column '{name}' is missing"
    known = " or holds none of the model's classes" * bool(schema.target.classes)
    return f"'{schema.target.name}' is empty{known}"


def ratio(above: Any, below: Any) -> np.ndarray:
    """A quotient, which is NaN where there is nothing to divide by."""
    return np.divide(above, np.where(below == 0, np.nan, below))


def wilson(shares: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval of a share. Of weighted rows, the count is Kish's: (Σw)² ÷ Σw²."""
    pull, shares = ratio(Z**2, counts), shares.clip(0, 1)
    half = np.sqrt(pull * shares * (1 - shares) + pull**2 / 4)
    low, high = ((shares + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return np.clip(low, 0, shares), np.clip(high, shares, 1)


def z_limit(tests: int, sides: int = 2) -> float:
    """The `z` that luck passes in any of so many tests one time in twenty (Bonferroni)."""
    return -NormalDist().inv_cdf(0.05 / sides / max(tests, 1))


def _grows_by_factors(model: Model) -> bool:
    return model.link.name == "exp" or model.schema.target.scaler.method == "log1p"


def _sum(output: int, rows: Rows) -> Sums:
    return (outcome_terms(rows, output).sum(axis=1, keepdims=True),)
