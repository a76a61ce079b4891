"""When rows happened: their order, the column that tells it, and the calendar's cycles."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.data.columns import DatePart, dates_of, kind_of, numbers_of
from explain_core.data.levels import count_levels, in_order, level_positions
from explain_core.data.schema import Schema
from explain_core.data.typed import typed_date, typed_number
from explain_core.errors import InputError

_PERIOD = re.compile(r"\d{4}(\D|$)")  # such as 2024-Q1 or 2024-W07
# A date of birth or of expiry is a fact about a row, and not when it happened.
_ORIGIN = re.compile("(?i)birth|born|dob|geburt|naiss|nacim|nasc|earliest|since|built|founded")
_DEADLINE = re.compile("(?i)expir|matur|due|until")
_FEWEST_TIMES, _LEAST_FILLED = 4, 0.9
# Each part's cycle, and the days that the dates must span for it to come round again.
_CYCLES = {"month": ("year", 396), "weekday": ("week", 13), "hour": ("day", 1.9)}
_DAYS_OF_MONTHLY_DATES = 4  # a month ends on the 28th to the 31st
_ENDS = np.nanargmin, np.nanargmax


@dataclass(frozen=True, eq=False)
class Times:
    """A column of dates, numbers or periods. `order` rises with time, and is NaN for a gap."""

    column: pd.Series
    order: np.ndarray

    @classmethod
    def of(cls, column: pd.Series) -> "Times":
        """Raises InputError for text that has no order in time."""
        if (kind := kind_of(column)) == "date":
            column = dates_of(column)
            return cls(column, numbers_of(column - column.min()))
        if kind == "numeric":
            numbers = numbers_of(column)
            return cls(column, np.where(np.isfinite(numbers), numbers, np.nan))
        levels = list(count_levels(column))
        is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
        if not is_ordered and (odd := [one for one in levels if not _PERIOD.match(str(one))]):
            raise InputError(
                f"'{column.name}' cannot tell which rows are later, since it holds "
                f"'{str(odd[0])[:40]}'. Choose dates, numbers, or periods such as 2024-Q1."
            )
        return cls(column, level_positions(column, in_order(levels, column), np.nan))

    def at(self, position: int) -> str | float:
        """One row's time: a number, a period, or a date in ISO form."""
        if self.column.dtype.kind in "iufm":
            return float(self.order[position])
        return str(self.column.iloc[position]).removesuffix(" 00:00:00")

    def since(self, start: object) -> np.ndarray:
        """Which rows lie at or after a date, a number or a period. Some must, and some must not."""
        column, text = self.column, str(start).strip()
        if column.dtype.kind == "M":
            is_later = (column >= pd.Timestamp(typed_date(text))).to_numpy()
        elif kind_of(column) == "numeric":
            is_later = self.order >= typed_number(text)
        else:
            named = self.order[level_positions(column, (text,), -1) == 0]
            is_later = self.order >= (named[0] if len(named) else np.inf)
        if not is_later.any() or is_later[~np.isnan(self.order)].all():
            first, last = (time_text(self.at(int(end(self.order)))) for end in _ENDS)
            raise InputError(
                f"'{column.name}' runs from {first} to {last}, so the test cannot start at "
                f"'{text}'. Choose one of its later values."
            )
        return is_later


def time_text(time: str | float) -> str:
    """What `Times.at` gave, as it is shown and can be typed."""
    return time if isinstance(time, str) else f"{time:.15g}"


def latest(times: np.ndarray, share: float) -> np.ndarray:
    """The latest rows, as near this share as equal times allow. None, if all times are equal."""
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        return np.zeros(len(times), bool)
    later = len(times) - np.cumsum(counts)[:-1]
    return times > distinct[np.argmin(np.abs(later - share * len(times)))]


def guess_time(frame: pd.DataFrame, dates: Iterable[str]) -> str | None:
    """The first of these date columns that seems to tell when each row happened."""
    for name in dates:
        if not (_ORIGIN.search(name) or _DEADLINE.search(name)):
            times = dates_of(frame[name])
            if times.notna().mean() >= _LEAST_FILLED and times.nunique() >= _FEWEST_TIMES:
                return name
    return None


def features_of_time(schema: Schema) -> list[str]:
    """The features in which later rows must differ: the time, and the year and month of a date.

    A date of birth, or another that stays behind as time passes, is none of them.
    """
    return [
        one.name
        for one in schema.features
        if one.name in (schema.time, *schema.calendar)
        or (one.date_part in ("year", "month") and not _ORIGIN.search(one.column))
    ]


def why_not_calendar(dates: pd.Series, part: DatePart) -> str | None:
    """Why a calendar part of these dates would only stand in for the passing of time, if so."""
    if part == "weekday" and dates.dt.day.nunique() <= _DAYS_OF_MONTHLY_DATES:
        return "the dates only mark months"
    cycle, days = _CYCLES.get(part, ("", 0))
    if dates.max() - dates.min() < pd.Timedelta(days=days):
        return f"one {cycle} cannot tell a cycle from a trend"
    return None
