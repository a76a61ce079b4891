"""A small picture of each column, for choosing a set-up and for building a subgroup."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.data.columns import dates_of, numbers_of
from explain_core.data.guesses import ColumnGuess, guess_column, sample_of
from explain_core.data.levels import Level, count_levels
from explain_core.limits import MAX_LEVELS
from explain_core.text.numbers import number_text

_BARS = 20
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class ColumnProfile:
    """What a column holds. Its size does not depend on the number of rows.

    `counts` are the bars of a small histogram. For numbers and dates they lie between `edges`
    (dates in days since 1970), and the end bars take in any far outliers. For categories they
    belong to the first of `levels`, which lists the commonest first. `low` and `high` are the
    finite extremes: numbers, or dates as text.
    """

    guess: ColumnGuess
    missing_share: float
    distinct: int
    summary: str
    counts: tuple[int, ...] = ()
    edges: tuple[float, ...] = ()
    levels: tuple[Level, ...] = ()
    low: float | str | None = None
    high: float | str | None = None


def profile_column(column: pd.Series) -> ColumnProfile:
    """The profile of one column."""
    guess = guess_column(column)
    if guess.role == "empty":
        return ColumnProfile(guess, missing_share=1.0, distinct=0, summary="Empty")
    if guess.kind == "categorical":
        return _profile_levels(column, guess)
    if guess.kind == "date":
        dates = dates_of(column)
        values = numbers_of(dates - pd.Timestamp("1970-01-01").as_unit("s"))
    else:
        values = numbers_of(column)
    missing_share = float(np.isnan(values).mean())
    ordered = np.sort(values[np.isfinite(values)])
    if ordered.size == 0:
        return ColumnProfile(guess, missing_share, distinct=0, summary="No finite number")

    if guess.kind == "date":
        ends = shown = [str(dates.min().date()), str(dates.max().date())]
    else:
        ends = ordered[[0, -1]].tolist()
        shown = [number_text(end, 4, among=(ordered[0], ordered[-1])) for end in ordered[[0, -1]]]
    edges = _edges(ordered)
    inner = np.searchsorted(ordered, edges[1:-1])
    return ColumnProfile(
        guess,
        missing_share,
        distinct=int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1,
        summary=" to ".join(dict.fromkeys(shown)),
        counts=tuple(np.diff([0, *inner, len(ordered)]).tolist()),
        edges=tuple(edges.tolist()),
        low=ends[0],
        high=ends[1],
    )


def _profile_levels(column: pd.Series, guess: ColumnGuess) -> ColumnProfile:
    if guess.role in ("identifier", "free text") and len(column) > _SAMPLE_ROWS:
        # Merging the spellings of a million names is slow, and would show nothing.
        counts = count_levels(sample_of(column, _SAMPLE_ROWS))
        distinct, filled = column.astype(str).nunique(), int(column.count())
    else:
        counts = count_levels(column)
        distinct, filled = len(counts), sum(counts.values())
    levels = tuple(counts)[:MAX_LEVELS]
    listed = ", ".join(map(str, levels[:4]))
    return ColumnProfile(
        guess,
        missing_share=1 - filled / len(column),
        distinct=distinct,
        summary=listed if distinct <= 4 and len(listed) <= 30 else _count_of_values(distinct),
        counts=tuple(counts.values())[:_BARS],
        levels=levels,
    )


def _count_of_values(distinct: int) -> str:
    return "1 value" if distinct == 1 else f"{distinct:,} different values"


def _edges(ordered: np.ndarray) -> np.ndarray:
    ordered = ordered.clip(-1e300, 1e300)  # so that their range is finite too
    low, high = ordered[0], ordered[-1]
    # A long tail would squeeze nearly every row into one bar.
    margin = len(ordered) // 100
    usual_low, usual_high = ordered[margin], ordered[-1 - margin]
    if 0 < usual_high - usual_low < (high - low) / 2 and high - low > 2 * _BARS:
        low, high = usual_low, usual_high
    if low == high or np.array_equal(ordered, ordered.round()):
        # Each bar gets the same count of whole numbers, or some would stand twice as high.
        width = np.ceil((high - low + 1) / (1.5 * _BARS))
        return low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    return np.linspace(low, high, _BARS + 1)
