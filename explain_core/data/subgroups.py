"""Subgroups of rows. They are data, compared with a column and never evaluated."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from explain_core.data.columns import (
    DATE_PARTS,
    DatePart,
    column_of,
    dates_of,
    numbers_of,
    part_name,
    part_of,
    with_text_names,
)
from explain_core.data.levels import Level, as_level, calendar_number, level_positions
from explain_core.data.typed import typed_date, typed_number
from explain_core.errors import InputError
from explain_core.text.numbers import number_text
from explain_core.text.words import calendar_names

MAX_CONDITIONS = 50
_MOST_JSON_CHARACTERS = 100_000
_LEVELS_IN_LABEL = 3

Bound = float | str | None


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Condition:
    """The rows whose `column` lies in a range, or is one of some `levels`, or is missing.

    A range includes both ends, and may leave one open. Its ends are numbers, or dates written as
    "2024-01-31"; a last day without a time counts whole. With `missing`, rows with a gap match
    too, and they alone if nothing else is given. `exclude` takes all the other rows instead.

    A number may be written as the pages print it, "200,000", and a month or weekday by its name.
    """

    column: str
    low: Bound = None
    high: Bound = None
    levels: tuple[Level, ...] = ()
    missing: bool = False
    exclude: bool = False

    def __post_init__(self) -> None:
        levels = [self.levels] if isinstance(self.levels, str) else self.levels
        object.__setattr__(self, "column", str(self.column))
        object.__setattr__(self, "levels", tuple(map(self._named, map(as_level, levels))))
        object.__setattr__(self, "low", self._checked(self.low))
        object.__setattr__(self, "high", self._checked(self.high))
        if self._ends and self.levels:
            raise self._error("has both a range and levels. Give one or the other")
        if not (self._ends or self.levels or self.missing):
            raise self._error("is empty. Give a range or some levels, or ask for missing values")
        if len({type(end) for end in self._ends}) > 1:
            raise self._error("mixes a number and a date. Give two of a kind")
        if len(self._ends) == 2 and not self._within(self._first_value()):
            raise self._error("ends before it starts. Swap the two ends")

    def _error(self, problem: str) -> InputError:
        return InputError(f"The condition on '{self.column}' {problem}.")

    def _named(self, value: Any) -> Any:
        """The number of a month or weekday for its name. Any other value stays."""
        number = calendar_number(value, _date_part(self.column))
        return value if number is None else number

    def _checked(self, end: object) -> Bound:
        if end is None:
            return None
        end = _typed_end(self._named(end))
        if isinstance(end, int | float | np.number):
            if not math.isfinite(end):
                raise self._error("needs finite numbers. Leave an open end empty")
            return float(end)
        try:
            moment = datetime.fromisoformat(str(end)).replace(tzinfo=None)
        except ValueError:
            raise self._error(f"needs numbers or dates like 2024-01-31, not '{end}'") from None
        return str(moment if ":" in str(end) else moment.date())

    @property
    def _ends(self) -> list[float | str]:
        return [end for end in (self.low, self.high) if end is not None]

    @property
    def _on_dates(self) -> bool:
        return any(isinstance(end, str) for end in self._ends)

    def _first_value(self) -> np.ndarray:
        return np.array(self.low, dtype="datetime64[us]" if self._on_dates else float)

    def _within(self, values: np.ndarray) -> np.ndarray:
        inside = np.ones(values.shape, dtype=bool)
        for end, compare in ((self.low, np.greater_equal), (self.high, np.less_equal)):
            if isinstance(end, str):
                # Each end is compared at its own precision, so that a day counts whole.
                moment = np.datetime64(end)
                inside &= compare(values.astype(moment.dtype), moment)
            elif end is not None:
                inside &= compare(values, end)
        return inside

    def mask(self, frame: Any) -> np.ndarray:
        """Which rows meet the condition."""
        column = _column_or_date_part(with_text_names(frame), self.column)
        if self._ends:
            # A float32 column stays so, or its 0.1 would lie above the 0.1 that was typed.
            values = dates_of(column).to_numpy() if self._on_dates else numbers_of(column, True)
            gaps, chosen = pd.isna(values), self._within(values)
        elif not self.levels and column.dtype.kind in "iufmM":
            gaps, chosen = column.isna().to_numpy(), np.zeros(len(column), dtype=bool)
        else:
            # A column of the user's may be named like a date's part, and hold the names themselves.
            names: dict[Any, str] = calendar_names(_date_part(self.column))
            named = [full[:n] for one in self.levels if (full := names.get(one)) for n in (3, None)]
            positions = level_positions(column, (*self.levels, *named), -1)
            gaps, chosen = np.isnan(positions), positions >= 0
        return (chosen | (gaps & self.missing)) != self.exclude

    @property
    def label(self) -> str:
        """The condition in plain words: "Age is 30 to 45"."""
        return self._in_words(self.column, {})

    def describe(self, name: str) -> str:
        """The label for a page: under a display name, and with months and weekdays by name."""
        return self._in_words(name, calendar_names(_date_part(self.column)))

    def _in_words(self, name: str, names: dict[Any, str]) -> str:
        if self.exclude and len(self._ends) == 1:
            beyond = ("before", "after") if self._on_dates or names else ("below", "above")
            others = f"{beyond[self.low is None]} {_end_in_words(self._ends[0], names)}"
            return f"{name} is {others}{'' if self.missing else ' or missing'}"
        choices = [names.get(level, str(level)) for level in self.levels]
        if len(choices) > _LEVELS_IN_LABEL + 1:
            choices[_LEVELS_IN_LABEL:] = [f"{len(choices) - _LEVELS_IN_LABEL} others"]
        if self._ends:
            choices.append(self._range_in_words(names))
        if self.missing:
            choices.append("missing")
        listed = " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
        return f"{name} is {'not ' if self.exclude else ''}{listed}"

    def _range_in_words(self, names: dict[Any, str]) -> str:
        low, high = _end_in_words(self.low, names), _end_in_words(self.high, names)
        if not high:
            return f"{low} or later" if self._on_dates or names else f"at least {low}"
        if not low:
            return f"{high} or earlier" if self._on_dates or names else f"at most {high}"
        return low if low == high else f"{low} to {high}"


def _end_in_words(end: Bound, names: dict[Any, str]) -> str:
    if end in names:
        return names[end]
    if end is None or isinstance(end, str):
        return end or ""
    return "−" * (end < 0) + number_text(abs(end), 15)


def _typed_end(end: object) -> object:
    """A text as the number or date that it spells. ISO dates, and all else, stay as they are."""
    if isinstance(end, str) and not re.match(r"\d{4}-\d\d-\d\d", end):
        for parse in (typed_number, typed_date):
            with suppress(InputError):
                return parse(end)
    return end


def _date_part(name: str) -> DatePart | None:
    """The part that a name such as "opened (month)" stands for."""
    return next((part for part in DATE_PARTS if name.endswith(part_name("", part))), None)


def _column_or_date_part(frame: pd.DataFrame, name: str) -> pd.Series:
    source, part = name.rpartition(" (")[0], _date_part(name)
    if part and name not in frame.columns and source in frame.columns:
        return part_of(frame[source], part)
    return column_of(frame, name)


@dataclass(frozen=True)
class Subgroup:
    """The rows that meet all the conditions. With none it is everyone, and counts as false."""

    conditions: tuple[Condition, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "conditions", tuple(dict.fromkeys(self.conditions)))
        if len(self.conditions) > MAX_CONDITIONS:
            raise InputError(f"A subgroup can have {MAX_CONDITIONS} conditions. Remove some.")

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def mask(self, frame: Any, model: Any = None) -> np.ndarray:
        """Which rows belong to the subgroup. With `model`, they are read as it reads them."""
        frame = with_text_names(frame) if model is None else model.schema.read(frame, respell=True)
        chosen = np.ones(len(frame), dtype=bool)
        for condition in self.conditions:
            chosen &= condition.mask(frame)
        return chosen

    @property
    def label(self) -> str:
        """The subgroup in plain words."""
        return " and ".join(condition.label for condition in self.conditions) or "Everyone"

    def to_json(self) -> str:
        """A short list of the conditions, fit for an address or a cache key."""
        return _CONDITIONS.dump_json(self.conditions, exclude_defaults=True).decode()

    @classmethod
    def from_json(cls, text: str | None) -> "Subgroup":
        """The inverse of `to_json`, for text that cannot be trusted. No text means everyone."""
        if not text:
            return cls()
        remedy = "Clear the subgroup and build it again."
        if len(text) > _MOST_JSON_CHARACTERS:
            raise InputError(f"The subgroup is too long to be read. {remedy}")
        try:
            return cls(_CONDITIONS.validate_json(text, strict=True))
        except ValidationError as error:
            cause = error.errors()[0].get("ctx", {}).get("error")
            if isinstance(cause, InputError):
                raise cause from None
            raise InputError(f"The subgroup is damaged or cut short. {remedy}") from error


_CONDITIONS = TypeAdapter(tuple[Condition, ...])
