"""The line along which a waterfall runs, on which a bar's length is its contribution."""

import math
from dataclasses import dataclass

import numpy as np

from explain_core.explain.results import Case
from explain_core.explain.wording import Reading
from explain_core.plots.scales import value_axis
from explain_core.plots.style import Spec, wrapped
from explain_core.text.numbers import number

_TICKS = 6
_LOG_LIMIT = 30.0


@dataclass(frozen=True)
class Ruler:
    """Where a case's running totals lie, and how they read.

    Where effects multiply, places are on the raw scale and only their labels are chances or
    amounts. On a straight scale a bar would be longer or shorter for the bars above it.
    """

    reading: Reading
    places: np.ndarray
    values: np.ndarray  # what each place reads as
    stretched: bool = False

    @classmethod
    def of(cls, case: Case) -> "Ruler":
        """The ruler of a case."""
        raw = case.baseline + np.cumsum([0, *case.contributions])
        if case.running is None:
            return cls(Reading(case.measure), raw, raw)
        stretched = Reading(case.measure, change=True).multiplies
        places = raw if stretched else case.running
        return cls(Reading(case.response_measure), places, case.running, stretched)

    def place(self, value: float) -> float:
        """Where a chance or an amount lies."""
        if not self.stretched:
            return value
        if self._is_chance:
            return math.log(max(value, 1e-300) / max(1 - value, 1e-300))
        return math.log(max(value + self._shift, 1e-300))

    def axis(self, span: tuple[float, float]) -> Spec:
        """A titled axis over `span`, with round values at roughly even distances."""
        if not self.stretched:
            return value_axis(self.reading, span, _TICKS - 1)
        low, high = span
        gap = (high - low) / _TICKS
        values = [self._round_near(low + gap * (tick + 0.5), gap / 3) for tick in range(_TICKS)]
        return {
            "title": {"text": wrapped(self.reading.title)},
            "range": [low, high],
            "fixedrange": True,
            "tickvals": [self.place(value) for value in values],
            "ticktext": [self._text(value) for value in values],
        }

    @property
    def _is_chance(self) -> bool:
        return self.reading.measure.kind == "probability"

    @property
    def _shift(self) -> int:
        """1 for a target under log1p, and 0 for a log link."""
        return int(math.exp(min(self.places[0], _LOG_LIMIT)) - self.values[0] > 0.5)

    def _round_near(self, place: float, within: float) -> float:
        """The value of the fewest digits that lies about there."""
        grown = math.exp(min(place, _LOG_LIMIT))
        value = grown / (1 + grown) if self._is_chance else grown - self._shift
        # Halves come before a further digit: 15 is rounder than 14.
        rounded = (float(f"{n * value:.{digits}g}") / n for digits in range(1, 12) for n in (1, 2))
        return next((near for near in rounded if abs(self.place(near) - place) <= within), value)

    def _text(self, value: float) -> str:
        return f"{number(100 * value, 9)}%" if self._is_chance else number(value, 9)
