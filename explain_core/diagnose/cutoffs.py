"""What each cut-off selects, catches and earns."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.bins import roundest_between
from explain_core.data.levels import Level
from explain_core.data.quantiles import Tally
from explain_core.diagnose.fit import rounded_down
from explain_core.diagnose.outcomes import Observed, actual_of, checked_rows, no_outcomes, ratio
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows
from explain_core.models.model import Model
from explain_core.text.words import counted


@dataclass(frozen=True, repr=False, eq=False)
class Cutoffs(Result):
    """Every cut-off that selects other rows than its neighbours, from all rows down to none.

    `selected` and `caught` are weighted sums: of the rows, and of their outcomes. `caught` is NaN
    if no outcome is known.
    """

    values: np.ndarray
    counts: np.ndarray
    selected: np.ndarray
    caught: np.ndarray
    gain: float | None
    cost: float
    at: float | None
    measure: Measure
    notes: tuple[str, ...] = ()

    @cached_property
    def profits(self) -> np.ndarray:
        """`gain × caught − cost × selected`, or NaN without a gain."""
        return (
            np.nan if self.gain is None else self.gain
        ) * self.caught - self.cost * self.selected

    @property
    def shares(self) -> np.ndarray:
        """The share of all rows that is selected."""
        return self.selected / self.selected[0]

    @property
    def caught_shares(self) -> np.ndarray:
        """The share of the outcome's total that is caught."""
        return ratio(self.caught, self.caught[0])

    @property
    def best(self) -> float:
        """The most profitable cut-off. Of equals, the one that selects fewest."""
        if self.gain is None:
            raise InputError("The best cut-off is the most profitable one. Give a gain and a cost.")
        return float(self.values[::-1][self.profits[::-1].argmax()])

    @property
    def chosen(self) -> int | None:
        """The table's line for the cut-off that was asked for, or else the best, if either is."""
        if self.at is None and self.gain is None:
            return None
        return self.line_of(self.best if self.at is None else self.at)

    def line_of(self, cutoff: float) -> int:
        """Where one of the listed cut-offs stands in the table."""
        return int(np.searchsorted(self.values, cutoff))

    def for_share(self, share: float) -> float:
        """The lowest cut-off that selects at most this share of the rows."""
        if not 0 <= share <= 1:
            raise InputError(f"A share must lie between 0% and 100%, not {100 * share:g}%.")
        return float(self.values[np.argmax(self.shares <= share + 1e-12)])

    @property
    def title(self) -> str:
        return f"What each cut-off on the predicted {self.measure.label} selects"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "cutoff": self.values,
                "selected": self.selected,
                "caught": self.caught,
                "profit": self.profits,
                "count": self.counts,
                "share": self.shares,
                "caught_share": self.caught_shares,
            }
        )


def cutoffs(
    model: Model,
    frame: Any,
    gain: float | None = None,
    cost: float = 0.0,
    *,
    at: float | None = None,
    output: Level | None = None,
) -> Cutoffs:
    """What every cut-off selects, catches and earns. A row is selected at or above the cut-off.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame. If it has outcomes, rows without one are left out.
        gain: What a selected row earns if it has the outcome; for an amount, per unit of it.
        cost: What selecting a row costs.
        at: A cut-off of your own, which then has a line in the table.
        output: The class, in a model of many.

    Returns:
        A result with `.best`, `.for_share(0.1)` and a `.table` of `cutoff`, `selected`, `caught`,
        `profit`, `count`, `share` and `caught_share`. Each cut-off is a round number between two
        predictions. Predictions that agree in six digits are not parted.
    """
    for name, amount in (("gain", gain), ("cost", cost), ("cut-off", at)):
        is_number = isinstance(amount, int | float | np.number) and math.isfinite(amount)
        if not is_number and (amount is not None or name == "cost"):
            raise InputError(f"The {name} must be a number, not {amount!r}.")
    rows, position = checked_rows(model, frame), output_position(model, output)
    overall = (Observed.overall if gain is None else Observed.required)(rows, position)
    if gain is not None and overall.is_one_class:
        raise InputError(
            "All these rows have the same outcome, so they cannot show which cut-off pays best. "
            "Choose rows with both outcomes."
        )
    known, notes = int(overall.counts[0]), []
    if not known:
        notes.append(f"What is caught is not known, since {no_outcomes(rows)}.")
    elif known < len(rows):
        notes.append(f"{counted(len(rows) - known)} without an outcome or a weight: left out.")
    tally: Any = rows.total(partial(_tally, position, bool(known), at))[0]
    counts, selected, caught = np.cumsum(np.pad(tally.sums, [(0, 0), (0, 1)])[:, ::-1], 1)[:, ::-1]
    measure = Measure.for_model(model, "response", position)
    values = _between(tally.keys, at, measure.kind == "probability")
    caught = caught if known else np.full(len(values), np.nan)
    counts = counts.round().astype(np.int64)
    return Cutoffs(values, counts, selected, caught, gain, cost, at, measure, tuple(notes))


def _tally(output: int, has_outcomes: bool, at: float | None, rows: Rows) -> tuple[Any, ...]:
    actual, predicted = actual_of(rows, output), rows.response()[output]
    kept = np.isfinite(actual) if has_outcomes else rows.weights > 0
    predicted, weights = predicted[kept], rows.weights[kept]
    keys = rounded_down(predicted)[0]
    if at is not None:
        keys = np.where(predicted >= at, np.maximum(keys, at), keys)
    return (Tally.of(keys, [np.ones(len(keys)), weights, weights * np.nan_to_num(actual[kept])]),)


def _between(keys: np.ndarray, at: float | None, are_chances: bool) -> np.ndarray:
    """For each key a cut-off that selects it and none below, and last one that selects nothing.

    They keep clear of the predictions, which the library may give with other last digits.
    """
    above = rounded_down(keys)[1]
    margin = (keys[-1] - keys[0]) / 10 or abs(keys[0]) / 10 or 1.0
    lows = np.minimum(np.append(keys[0] - margin, above), np.append(keys, np.inf))
    highs = np.append(keys, above[-1] + margin)
    if are_chances:
        highs[-1] = max(min(highs[-1], 1), lows[-1])
    clear = (highs - lows) / 4
    values = roundest_between(lows + clear, highs - clear)
    if are_chances:
        values[0] = 0
    if at is not None:
        values[np.searchsorted(keys, at)] = at
    return values
