"""The chosen rows with their predictions, searched, filtered and sorted one page at a time."""

import operator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from components.framework.view import View
from explain_core import InputError, Rows
from explain_core.data import identifier_columns, typed_number
from explain_core.threads import cached_property

ROW, PREDICTION, MISS, LIKELIEST = "row", "prediction", "miss", "likeliest"
_USERS = "column:"  # sets the user's columns apart from those above
_NUMBER_TESTS = {
    "equals": operator.eq,
    "greaterThanOrEqual": operator.ge,
    "lessThanOrEqual": operator.le,
}
NUMBER_FILTERS = (*_NUMBER_TESTS, "inRange", "blank")
TEXT_FILTERS = ("contains", "equals", "blank")


def field_of(column: str) -> str:
    """The grid's name for one of the user's columns."""
    return _USERS + column


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column sorts and filters as numbers."""
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


@dataclass(frozen=True)
class CaseTable:
    """A case is known by its place among the chosen rows. Users see the data set's numbers."""

    view: View

    @cached_property
    def rows(self) -> Rows:
        """The header's rows."""
        return self.view.rows

    @cached_property
    def frame(self) -> pd.DataFrame:
        """All the model's rows, chosen or not."""
        return self.view.opened.frame

    @cached_property
    def identifiers(self) -> list[str]:
        """The columns by which a case can be found.

        One that the model reads as an amount is none, though it be named "months since acct".
        """
        key = "identifiers", self.view.info.id
        names = self.view.remember(key, lambda: identifier_columns(self.frame))
        features = self.view.opened.model.schema.known  # also those that simplifying dropped
        amounts = {feature.name for feature in features if feature.levels is None}
        return [name for name in names if name not in amounts]

    @property
    def has_outcomes(self) -> bool:
        """Whether the rows say what really happened."""
        return self.view.opened.model.schema.target.name in self.frame.columns

    @cached_property
    def predictions(self) -> np.ndarray:
        """The chance of the header's class, the amount, or the rate."""
        output = self.view.opened.outputs.index(self.view.output)
        return self.rows.remember(
            ("predictions", output), lambda: self.rows.response()[output].copy()
        )

    @cached_property
    def misses(self) -> np.ndarray:
        """How far each prediction is from what happened. NaN where that is not known.

        A rate's miss is over the row's own exposure, or the shortest rows would seem the worst.
        """
        schema = self.view.opened.model.schema
        outcomes, target = self.rows.outcomes, schema.target
        if target.classes:
            wanted = 1 if self.view.output is None else target.classes.index(self.view.output)
            outcomes = np.where(np.isnan(outcomes), np.nan, outcomes == wanted)
        exposure = self.rows.frame[schema.exposure].to_numpy(float) if schema.exposure else 1.0
        return np.abs(outcomes - self.predictions) * exposure

    def number(self, place: int) -> int:
        """The row number of a case."""
        return int(self.view.opened.numbers[self.rows.positions[place]])

    def column(self, field: str, places: np.ndarray) -> pd.Series:
        """One column of the grid for some cases. Chances are in percent, as they are shown."""
        if field == ROW:
            return pd.Series(self.view.opened.numbers[self.rows.positions[places]])
        if field == LIKELIEST:
            classes = np.array(self.view.info.classes, object)
            return pd.Series(classes[self.rows.raw[:, places].argmax(axis=0)])
        if field in (PREDICTION, MISS):
            values = self.predictions if field == PREDICTION else self.misses
            return pd.Series(values[places] * (100 if self.view.info.classes else 1))
        if (name := field.removeprefix(_USERS)) not in self.frame.columns:
            raise InputError(f"There is no column '{name}'. Reload the page.")
        return self.frame[name].iloc[self.rows.positions[places]]

    def named(self, text: str) -> np.ndarray:
        """The cases with exactly this identifier, the surest first, and then this row number."""
        everything, text, found = np.arange(len(self.rows)), text.strip(), []
        for field in (*map(field_of, self.identifiers), ROW):
            if holds_numbers(column := self.column(field, everything)):
                found.append(everything[_equals_number(column, text)])
            else:
                found.append(everything[_passes(column, {"type": "equals", "filter": text})])
        return pd.unique(np.concatenate(found))

    def search(self, text: str) -> np.ndarray:
        """The cases that the text names, and then those whose identifier only holds it."""
        everything = np.arange(len(self.rows))
        if not (text := text.strip()):
            return everything
        named, holding = self.named(text), np.zeros(len(everything), bool)
        for name in self.identifiers:
            if not holds_numbers(column := self.column(field_of(name), everything)):
                holding |= _passes(column, {"type": "contains", "filter": text})
        holding[named] = False
        return np.append(named, np.flatnonzero(holding))

    def page(self, text: str, request: dict[str, Any]) -> tuple[np.ndarray, int]:
        """The cases that one request of the grid asks for, and how many pass in all."""
        places = self.search(text)
        for field, test in (request.get("filterModel") or {}).items():
            places = places[_passes(self.column(field, places), test)]
        total, start = len(places), max(0, request["startRow"])
        end = min(request["endRow"], total)
        if start < end and (sorts := request.get("sortModel")):
            column = self.column(sorts[0]["colId"], places)
            places = places[_first_in_order(column, sorts[0]["sort"] == "desc", end)]
        return places[start:end], total


def _equals_number(column: pd.Series, text: str) -> np.ndarray:
    with suppress(InputError, OverflowError):
        # Long identifiers would lose digits as floats.
        return _mask(column == (int(text) if text.isdecimal() else typed_number(text)))
    return np.zeros(len(column), bool)


def _mask(tested: pd.Series) -> np.ndarray:
    return tested.to_numpy(dtype=bool, na_value=False)


def _passes(column: pd.Series, test: dict[str, Any]) -> np.ndarray:
    """Which values pass one of the grid's filters."""
    kind, wanted = test["type"], test.get("filter", "")
    if kind == "blank":
        return _mask(column.isna())
    if holds_numbers(column):
        if kind == "inRange":
            return _mask(column.between(wanted, test["filterTo"]))
        return _mask(_NUMBER_TESTS[kind](column, wanted))
    texts, wanted = column.astype("string").str.lower(), str(wanted).lower()
    return _mask(texts == wanted if kind == "equals" else texts.str.contains(wanted, regex=False))


def _first_in_order(column: pd.Series, descending: bool, count: int) -> np.ndarray:
    """The first places of a stable sort with gaps last, without sorting all the rest."""
    if not holds_numbers(column):
        column = column.astype("string").rank(method="dense")
    keys = column.to_numpy(dtype=float, na_value=np.nan) * (-1 if descending else 1)
    keys[np.isnan(keys)] = np.inf
    leading = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return leading[np.argsort(keys[leading], kind="stable")]
