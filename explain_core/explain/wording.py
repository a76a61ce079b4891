"""Numbers, cells and effects in words that need no statistics to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.levels import as_level
from explain_core.data.schema import Feature, Target
from explain_core.explain.axis import Axis
from explain_core.explain.measure import Measure
from explain_core.explain.results import Case, Term
from explain_core.text.numbers import (
    first_of_two,
    number,
    number_text,
    percent,
    with_sign,
    with_unit,
)
from explain_core.text.words import listed

UNREAL = ", so parts of the chart describe rows that may not exist"
_LARGEST_EXPONENT = 700  # exp() overflows just above this


def titled(feature: Feature) -> str:
    """A feature's name with its unit. Weekdays and months have names, and need none."""
    has_unit = feature.unit and not feature.value_names
    return f"{feature.label} ({feature.unit})" if has_unit else feature.label


def axis_title(axis: Axis) -> str:
    """The same for the feature of an axis."""
    return titled(axis.feature)


def value_text(
    feature: Feature,
    value: Any,
    *,
    unit: bool = True,
    digits: int = 6,
    among: tuple[float, float] | None = None,
) -> str:
    """A feature's value: "30 years", "Rent", "Sunday", "code −9" or "missing".

    `digits` are significant ones. `among`, the feature's range, tells a year from an amount.
    """
    if pd.isna(value):
        return "missing"
    if name := feature.name_of(value):
        return name
    if feature.categorical:
        return str(value)
    if among is None:
        among = (0, 0) if feature.unit and feature.unit != "year" else (value, value)
    text = ("−" if value < 0 else "") + number_text(abs(value), digits, among)
    if value in feature.special:
        return f"code {text}"
    return with_unit(text, feature.unit) if unit and not feature.value_names else text


def outcome_text(target: Target, value: Any) -> str:
    """What really happened in a row: a class, or an amount with its unit."""
    if pd.isna(value):
        return "not known"
    if target.classes:
        return str(as_level(value))
    return value_text(Feature(target.name, unit=target.unit), value, among=(0, 0))


def values_text(case: Case, term: Term, *, typical: bool = False) -> str:
    """A case's values of one term, or the typical ones: "30 years; Rent"."""
    values = case.typical_row if typical else case.row
    return "; ".join(
        value_text(feature, values[feature.name], among=case.ranges.get(feature.name))
        for feature in term.features
    )


def _ends(axis: Axis, cell: int, unit: bool = False) -> tuple[str, str]:
    """The least and the greatest value seen in a cell along a numeric axis."""
    assert axis.lows is not None and axis.highs is not None
    among = axis.lows[0], axis.highs[-1]
    low, high = (
        value_text(axis.feature, end, unit=unit, digits=axis.digits, among=among)
        for end in (axis.lows[cell], axis.highs[cell])
    )
    return low, high


def cell_label(axis: Axis, cell: int) -> str:
    """A cell where its unit is given elsewhere: "−5 to 3", a level, "code −9" or "Missing"."""
    if axis.feature.categorical or cell == len(axis) - 1:
        return axis.labels[cell]
    if cell >= axis.ordinary:
        return value_text(axis.feature, axis.values[cell], digits=15)
    low, high = _ends(axis, cell)
    return low if low == high else f"{low} to {high}"


def cell_text(axis: Axis, cell: int) -> str:
    """A cell with its unit: "30 to 39 years", "60 years or more", a level, or "missing"."""
    if cell == len(axis) - 1:
        return "missing"
    if axis.feature.categorical or cell >= axis.ordinary:
        return cell_label(axis, cell)
    low, high = _ends(axis, cell, unit=True)
    if low == high:
        return low
    # The outer cells run on beyond the values that were seen, unless a calendar ends there.
    if axis.ordinary > 1 and cell in (0, axis.ordinary - 1) and not axis.feature.bounds:
        return f"{low} or more" if cell else f"{high} or less"
    return f"{first_of_two(_ends(axis, cell)[0], axis.feature.unit)} to {high}"


def inner_value(axis: Axis, cell: int) -> float:
    """A value that rows have in a cell of a numeric axis: in an outer cell, its inner end."""
    assert axis.lows is not None and axis.highs is not None
    return float(axis.lows[cell] if cell else axis.highs[cell])


def point_text(axis: Axis, cell: int) -> str:
    """A cell by one value in it, where a range would be hard to read: "30 years"."""
    if axis.lows is None or cell >= axis.ordinary:
        return cell_text(axis, cell)
    return _ends(axis, cell, unit=True)[0 if cell else 1]


def condition(axis: Axis, cell: int) -> str:
    """What holds in a cell, such as "age is 30 to 39 years" or "income is missing"."""
    return f"{axis.feature.label} is {cell_text(axis, cell)}"


def partners_sentence(partners: Sequence[Feature], consequence: str) -> str:
    """Names a feature's close partners, with a space before it. Empty if it has none."""
    if not partners:
        return ""
    names, verb = (
        listed([each.label for each in partners[:3]]),
        "is" if len(partners) == 1 else "are",
    )
    return f" {names} {verb} closely tied to it but held fixed{consequence}."


def multiplier(change: float) -> float:
    """What a change on a log scale multiplies by."""
    return math.exp(min(change, _LARGEST_EXPONENT))


def _factor(change: float) -> str:
    """A multiplier with digits enough to tell it from 1."""
    factor = multiplier(change)
    gap = abs(factor - 1)
    return number(factor, 2 + (factor > 1) * (gap < 0.25) + (gap < 0.01))


def _rounded(value: float, step: float, digits: int) -> float:
    """To a multiple of `step`, unless `digits` significant ones are coarser. One always stays."""
    if not (step and value and math.isfinite(value)):
        return value
    first = 10.0 ** math.floor(math.log10(abs(value)))
    step = min(10.0 ** math.floor(math.log10(step)), first)
    return round(value / step) * step if step > 1 or step * 10 ** (digits - 1) > first else value


@dataclass(frozen=True)
class Reading:
    """How to read values of a measure: as they are, or with `change` as rises and falls.

    With a `step`, such as the width of a band, no digit is given that is much finer than it.
    """

    measure: Measure
    change: bool = False
    step: float = 0.0

    @property
    def multiplies(self) -> bool:
        """Whether the values read best as multipliers."""
        return self.change and self.measure.kind in ("log-odds", "log")

    @property
    def noun(self) -> str:
        """What is measured, to follow "predicted": "chance of default", or "cnt"."""
        return self.measure.subject if self.measure.kind == "amount" else self.measure.label

    @property
    def _multiplied(self) -> str:
        """What a percentage is of. Under log1p that differs much from a small amount itself."""
        return self.measure.subject + (" plus 1" if self.measure.shift else "")

    @property
    def title(self) -> str:
        """The title of an axis of these values."""
        measure = self.measure
        if not self.change:
            return f"Predicted {measure.label}"
        return {
            "log-odds": f"Odds of {measure.subject}, multiplied by",
            "log": f"Change in {self._multiplied} (%)",
            "probability": f"Change in {measure.label} (% points)",
        }.get(measure.kind, f"Change in {measure.label}")

    @property
    def unit(self) -> str:
        """What the numbers of `as_read` are, for a download."""
        is_chance = self.measure.kind == "probability" and not self.change
        return self.title + (" (%)" if is_chance else "")

    def as_read(self, values: Any) -> Any:
        """Values as an axis labels them: in percent or points, as multipliers, or as they are."""
        if self.multiplies:
            factors = np.exp(np.minimum(values, _LARGEST_EXPONENT))
            return factors if self.measure.kind == "log-odds" else 100 * (factors - 1)
        return 100 * values if self.measure.kind == "probability" else values

    def text(self, value: float, digits: int | None = None) -> str:
        """One value: "55%", "189 bikes", or as a change "odds × 1.8", "+35%", "+3.1 points"."""
        if self.multiplies and self.measure.kind == "log-odds":
            return f"odds × {_factor(value)}"
        if self.measure.kind == "probability" and not self.change:
            return percent(_rounded(value, self.step, digits or 2), digits or 2)
        sign = "−" if value < 0 else "+" if value > 0 and self.change else ""
        return with_sign(sign, self.size(value, digits))

    def size(self, value: float, digits: int | None = None) -> str:
        """How large a change is, without its sign: "3.1 points", "35%" or "1,200 €"."""
        if self.measure.kind == "probability":
            points = number(100 * _rounded(abs(value), self.step, digits or 2), digits or 2)
            return f"{points} point{'' if points == '1' else 's'}"
        if self.multiplies:
            share = multiplier(value) - 1
            return number(100 * abs(share), 2 + (share < -0.99)) + "%"
        amount = number(_rounded(abs(value), self.step, digits or 3), digits or 3)
        return with_unit(amount, self.measure.unit)

    def texts(self, *values: float, fewest: int = 2) -> list[str]:
        """Several values, with digits enough to tell different ones apart, and by how much.

        21.4% and 21.6% must not read as a whole point apart. Each has at least the `fewest` digits.
        """
        gap = np.diff(np.unique(values)).min(initial=np.inf)
        usual = max(fewest, 2 if self.measure.kind == "probability" else 3)
        largest = max(map(abs, values))
        for digits in range(usual, 6):
            texts = [self.text(value, digits) for value in values]
            is_coarse = largest > 0 and gap < 10.0 ** (np.floor(np.log10(largest)) - digits + 1)
            if len(set(texts)) == len(set(values)) and (self.multiplies or not is_coarse):
                return texts
        return [self.text(value) for value in values]

    def detail(self, value: float) -> str:
        """One value for a tooltip, with the number behind a multiplier."""
        if self.multiplies:
            return f"{self.text(value)} ({number(value, signed=True)} in {self.measure.kind})"
        return self.text(value, 3 if self.measure.kind == "probability" else 4)

    def action(self, change: float, *, again: bool = False) -> str:
        """A change as a verb, such as "raises predicted cnt by 35%". `again` follows one."""
        if self.measure.kind == "log-odds":
            verb = "" if again else f"multiplies the odds of {self.measure.subject} "
            return f"{verb}by {_factor(change)}"
        noun = self._multiplied if self.measure.kind == "log" else self.noun
        size = Reading(self.measure, True, self.step).size(change)
        thing = "it" if again else f"the predicted {noun}"
        return f"{'raises' if change > 0 else 'lowers'} {thing} by {size}"
