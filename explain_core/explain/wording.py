"""Numbers, cells and effects in words that need no statistics to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from explain_core.data.schema import Feature
from explain_core.explain.axis import MISSING, Axis
from explain_core.explain.measure import Measure
from explain_core.text.numbers import number, percent, unit_suffix

_LARGEST_EXPONENT = 700  # exp() overflows just above this


def titled(feature: Feature) -> str:
    """A feature's name with its unit."""
    return f"{feature.label} ({feature.unit})" if feature.unit else feature.label


def axis_title(axis: Axis) -> str:
    """The same for the feature of an axis."""
    return titled(axis.feature)


def with_units(values: str, features: Sequence[Feature]) -> str:
    """A case's values of one term, given as "30; Rent", with their units: "30 years; Rent"."""
    texts = values.split("; ")
    if len(texts) != len(features):  # a level holds a semicolon itself
        return values
    return "; ".join(
        text
        if feature.categorical or text == MISSING
        else text.replace("-", "−").replace("e−", "e-") + unit_suffix(feature.unit)
        for text, feature in zip(texts, features, strict=True)
    )


def cell_text(axis: Axis, cell: int) -> str:
    """A cell with its unit: "30 to 39 years", "60 years or more", a level, or "missing"."""
    if cell == len(axis) - 1:
        return "missing"
    label, unit = axis.labels[cell], unit_suffix(axis.feature.unit)
    if axis.feature.categorical:
        return label
    low, to, high = label.replace("-", "−").replace("e−", "e-").partition(" to ")
    # The outer cells run on beyond the values that were seen.
    if to and len(axis) > 2 and cell in (0, len(axis) - 2):
        return f"{low}{unit} or more" if cell else f"{high}{unit} or less"
    return f"{low}{to}{high}{unit}"


def condition(axis: Axis, cell: int) -> str:
    """What holds in a cell, such as "age is 30 to 39 years" or "income is missing"."""
    return f"{axis.feature.label} is {cell_text(axis, cell)}"


def multiplier(change: float) -> float:
    """What a change on a log scale multiplies by."""
    return math.exp(min(change, _LARGEST_EXPONENT))


def _factor(change: float) -> str:
    """A multiplier with digits enough to tell it from 1."""
    factor = multiplier(change)
    gap = abs(factor - 1)
    return number(factor, 2 + (factor > 1) * (gap < 0.25) + (gap < 0.01))


@dataclass(frozen=True)
class Reading:
    """How to read values of a measure: as they are, or with `change` as rises and falls."""

    measure: Measure
    change: bool = False

    @property
    def multiplies(self) -> bool:
        """Whether the values read best as multipliers."""
        return self.change and self.measure.kind in ("log-odds", "log")

    @property
    def noun(self) -> str:
        """What is measured, to follow "predicted": "chance of default", or "cnt"."""
        return self.measure.subject if self.measure.kind == "amount" else self.measure.label

    @property
    def title(self) -> str:
        """The title of an axis of these values."""
        measure = self.measure
        if not self.change:
            return f"Predicted {measure.label}"
        return {
            "log-odds": f"Odds of {measure.subject}, multiplied by",
            "log": f"Change in {measure.subject} (%)",
            "probability": f"Change in {measure.label} (% points)",
        }.get(measure.kind, f"Change in {measure.label}")

    def text(self, value: float, digits: int | None = None) -> str:
        """One value: "55%", "189 bikes", or as a change "odds × 1.8", "+35%", "+3.1 points"."""
        kind = self.measure.kind
        if kind == "probability":
            if self.change:
                points = number(100 * value, digits or 2, signed=True)
                return f"{points} point{'' if points[1:] == '1' else 's'}"
            return percent(value, digits or 2)
        if self.multiplies and kind == "log-odds":
            return f"odds × {_factor(value)}"
        if self.multiplies:
            share = multiplier(value) - 1
            return number(100 * share, 2 + (share < -0.99), signed=True) + "%"
        return f"{number(value, digits or 3, signed=self.change)} {self.measure.unit}".rstrip()

    def texts(self, *values: float) -> list[str]:
        """Several values, with digits enough to tell different ones apart."""
        for digits in (None, 3, 4, 5):
            texts = [self.text(value, digits) for value in values]
            if len(set(texts)) == len(set(values)):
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
        noun = self.measure.subject if self.measure.kind == "log" else self.noun
        size = Reading(self.measure, change=True).text(change).lstrip("+−")
        thing = "it" if again else f"the predicted {noun}"
        return f"{'raises' if change > 0 else 'lowers'} {thing} by {size}"
