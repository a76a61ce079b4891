"""Prediction intervals for amounts, from rows that training never saw."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.data.quantiles import sums_by
from explain_core.data.schema import weights_in
from explain_core.diagnose.outcomes import Observed, actual_of, checked_rows, ratio, wilson
from explain_core.errors import InputError
from explain_core.explain.choices import rows_of
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows
from explain_core.models.model import Model, check_is_model
from explain_core.models.operating import Margins
from explain_core.models.ranking import calibration_bands
from explain_core.text.words import counted

_MOST_ROWS = 20_000  # they fix the coverage to 0.2 points
_MISSES_PER_KNOT, _MOST_KNOTS = 100, 8
_LEAST_MISSES = 5
_FOLDS = 5
_ROWS_PER_BAND = 200


@dataclass(frozen=True, repr=False, eq=False)
class Coverage(Result):
    """In bands of the prediction, the mean interval, and the share of outcomes within their own.

    Each row is judged by intervals that were made without it.
    """

    level: float
    counts: np.ndarray
    predicted: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    covered: np.ndarray
    overall: float
    measure: Measure

    @property
    def is_generous(self) -> bool:
        """Whether clearly more outcomes fell within than the level asks for."""
        return bool(wilson(np.array(self.overall), self.counts.sum())[0] > self.level + 0.01)

    @property
    def title(self) -> str:
        return f"{100 * self.level:g}% prediction intervals, and how often they hold"

    @cached_property
    def table(self) -> pd.DataFrame:
        numbers = {"count": self.counts, "predicted": self.predicted}
        return pd.DataFrame(
            numbers | {"low": self.lows, "high": self.highs, "covered": self.covered}
        )


class _Unseen(NamedTuple):
    """Rows that training never saw. With exposure, each is a total over its `units`."""

    actual: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    positions: np.ndarray  # among the rows that were given

    def take(self, chosen: np.ndarray) -> "_Unseen":
        return _Unseen(*(own[chosen] for own in self))


def intervals(model: Model, data: Any, frame: Any, level: float = 0.9) -> pd.DataFrame:
    """For each row of `frame`, the `low` and `high` between which its amount should fall.

    Args:
        model: A model of amounts.
        data: Prepared data, whose test rows set the margins, or a DataFrame of rows with outcomes
            that training never saw.
        frame: A pandas or Dask DataFrame of rows to predict. It needs no outcomes.
        level: The share of outcomes that the intervals should hold.

    With exposure, the ends are per unit of it, as the predictions are.
    """
    margins = _margins(_unseen(model, data, level), level)
    return rows_of(model, frame).table(partial(_ends, margins), ["low", "high"])


def with_intervals(model: Model, data: Any, level: float = 0.9, *, strict: bool = True) -> Model:
    """The same model with the margins of `intervals`, so that scored rows gain `low` and `high`.

    Args:
        model, data, level: As in `intervals`.
        strict: If False, a model of classes or with too few test rows comes back as it is.
    """
    try:
        return model.with_margins(_margins(_unseen(model, data, level), level))
    except InputError:
        if strict:
            raise
        return model


def coverage(model: Model, data: Any, level: float = 0.9, *, mask: Any = None) -> Coverage:
    """How often the `intervals` hold on the rows that set them, each left out in turn.

    Args:
        model, data, level: As in `intervals`.
        mask: For each of those rows, whether to count it. The intervals stay those of all.
    """
    unseen = _unseen(model, data, level)
    fold = np.random.default_rng(0).permutation(len(unseen.actual)) % _FOLDS
    ends = np.empty((2, len(fold)))
    for held in (fold == number for number in range(_FOLDS)):
        ends[:, held] = _margins(unseen.take(~held), level).around(unseen.predicted[held])
    if mask is not None:
        counted_here = np.asarray(mask)[unseen.positions]
        unseen, ends = unseen.take(counted_here), ends[:, counted_here]
        _check_enough(len(unseen.actual), level)
    actual, predicted, weights, units, _ = unseen
    bands = calibration_bands(
        predicted / units, weights, min(max(len(actual) // _ROWS_PER_BAND, 2), 10)
    )
    inside = (ends[0] <= actual) & (actual <= ends[1])
    amounts = [weights * own for own in (1 / weights, 1, units, inside, predicted, *ends)]
    counts, masses, exposures, held_in, *totals = sums_by(bands, amounts, bands.max() + 1)
    predicted, lows, highs = ratio(totals, exposures)
    return Coverage(
        level,
        counts.round().astype(np.int64),
        predicted,
        lows,
        highs,
        held_in / masses,
        float(held_in.sum() / masses.sum()),
        Measure.for_model(model, "response", 0),
    )


def _exposures(rows: Rows) -> np.ndarray | None:
    name = rows.model.schema.exposure
    return weights_in(rows.frame, name) if name and name in rows.columns else None


def _ends(margins: Margins, rows: Rows) -> np.ndarray:
    return np.array(margins.around(rows.response()[0], _exposures(rows)))


def _unseen(model: Model, data: Any, level: float) -> _Unseen:
    check_is_model(model)
    if model.schema.target.classes:
        raise InputError(
            "Intervals are for amounts. A model of classes gives a chance, which already says how "
            "sure it is."
        )
    if not isinstance(level, float) or not 0.5 <= level < 1:
        raise InputError(f"The level must be at least 0.5 and below 1, such as 0.9, not {level!r}.")
    rows = checked_rows(model, data.test if isinstance(data, Dataset) else data)
    Observed.required(rows, 0)
    if not isinstance(rows, Rows):
        raise InputError(
            f"The margins are set on at most {_MOST_ROWS:,} rows. Pass a sample of the unseen rows "
            "as a pandas DataFrame."
        )
    actual, units = actual_of(rows, 0), _exposures(rows)
    units = np.ones(len(rows)) if units is None else units
    known = np.flatnonzero(np.isfinite(actual))
    _check_enough(len(known), level)
    if len(known) > _MOST_ROWS:
        known = np.sort(np.random.default_rng(0).choice(known, _MOST_ROWS, replace=False))
    totals = actual * units, rows.response()[0] * units, ratio(rows.weights, units)
    return _Unseen(*totals, units, np.arange(len(rows))).take(known)


def _check_enough(count: int, level: float) -> None:
    least = math.ceil(round(_LEAST_MISSES / (1 - level), 6))
    if count < least:
        raise InputError(
            f"{100 * level:g}% intervals need {counted(least)} that training never saw, and there "
            f"{'is' if count == 1 else 'are'} {count:,}. Add rows, or choose a lower level."
        )


def _margins(unseen: _Unseen, level: float) -> Margins:
    """Each end is a quantile of the outcome, as a broken line in the prediction.

    This is conformal prediction with guarantees along the line's pieces (Gibbs, Cherian and Candès
    2023), so the coverage holds for large predictions as for small ones.
    """
    actual, predicted, weights, _, _ = unseen
    count = min(2 + int(len(actual) * (1 - level) / _MISSES_PER_KNOT), _MOST_KNOTS)
    knots = np.unique(np.quantile(predicted, np.linspace(0, 1, count)))
    basis = np.array([np.interp(predicted, knots, one) for one in np.eye(len(knots))])
    # A line bends towards the rows that it is fitted to, which costs new rows this much coverage.
    overfit = level / 2 * len(knots) / len(actual)
    tail = max((1 - level) / 2 - overfit, 0.5 / len(actual))
    # A line would rest on a pile of equal counts and hold all of it, which is too much. Spread
    # evenly, they let it pass between (Machado and Santos Silva 2005).
    are_counts = np.allclose(actual, actual.round(), rtol=1e-12)
    spread = actual + are_counts * np.random.default_rng(0).uniform(-0.5, 0.5, len(actual))
    lows = _quantile_line(basis, spread, weights, np.full(len(actual), tail))
    # Where the low end rests on a pile of zeros nothing falls below it, and the top may take more.
    floor, rounding = actual.min(), 1e-9 * np.ptp(actual)
    on_floor = (lows @ basis <= floor + rounding) & (np.mean(actual == floor) > tail)
    highs = _quantile_line(basis, spread, weights, 1 - tail * (1 + on_floor))
    # Then the top moves until the counts themselves are held as often as asked. Rows that have
    # nearly always the least count are no part of that, since no interval holds them less often.
    if are_counts and (free := highs @ basis > floor + 0.5).any():
        beyond = np.where(actual < lows @ basis - rounding, np.inf, actual - highs @ basis)
        highs += np.clip(_limit_holding(beyond[free], weights[free], 1 - 2 * tail), -0.5, 0.5)
    # An end that rests on many equal outcomes must hold them, whatever the solver's rounding.
    lows, highs = lows - rounding, highs + rounding
    return Margins(level, _plain(knots), _plain(lows), _plain(highs), bool(floor >= 0))


def _limit_holding(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    """The value that comes nearest to having this share of the weight at or below it."""
    distinct, which = np.unique(values, return_inverse=True)
    held = np.bincount(which, weights).cumsum() / weights.sum()
    return distinct[np.abs(held - share).argmin()]


def _plain(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.tolist())


def _quantile_line(
    basis: np.ndarray, actual: np.ndarray, weights: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Quantile regression on knots × rows, with a share for each row, through its dual.

    scikit-learn's solves the primal, which has a constraint for each row and takes far longer.
    """
    from scipy.optimize import linprog

    centre, scale, weights = actual.mean(), actual.std() or 1.0, weights / weights.mean()
    solved = linprog(
        (centre - actual) / scale,
        A_eq=basis,
        b_eq=basis @ (weights * (1 - shares)),
        bounds=np.column_stack([np.zeros(len(actual)), weights]),
        options={"presolve": False},
    )
    return centre - scale * solved.eqlin.marginals
