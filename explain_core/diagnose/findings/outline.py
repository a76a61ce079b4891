"""A feature's curve as the checks see it, and the words for its parts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explain_core.data.levels import Level
from explain_core.diagnose.findings.finding import Finding, Run
from explain_core.diagnose.findings.thresholds import Thresholds, against_the_rest
from explain_core.explain.axis import Axis, few_rows
from explain_core.explain.explainer import Explainer
from explain_core.explain.results import PartialDependence
from explain_core.explain.wording import Reading, cell_text
from explain_core.text.numbers import first_of_two, number_text, percent, with_unit
from explain_core.text.words import counted

# The least change of the prediction itself, in its standard deviations. A raw score can leap
# where the probability is already 0 or 1.
_NOTICEABLE = 0.1
# However rare, a wild prediction matters to the cases that get it. So a handful of rows counts
# as at least this share.
_LEAST_SHARE = 0.004
_HANDFUL = 10
_INFINITE = 1e300  # a cell that holds only infinities stands at the largest number there is


class Suspicion(NamedTuple):
    """A fault seen on the raw scale. `confirm` puts it into words, unless it is not noticeable."""

    key: tuple[str, ...]  # the same fault in several classes has one key
    score: float
    confirm: Callable[[], Finding | None]


@dataclass(frozen=True, eq=False)
class Outline:
    """One feature's raw partial dependence, less the average, in the predictions' spreads."""

    explainer: Explainer
    axis: Axis
    values: np.ndarray
    counts: np.ndarray
    masses: np.ndarray
    position: int  # of the output

    @property
    def output(self) -> Level | None:
        """The class, in a multiclass model."""
        return outputs_of(self.explainer)[self.position]

    @property
    def total(self) -> int:
        """The number of reference rows."""
        return len(self.explainer.reference)

    @property
    def few(self) -> float:
        """Fewer rows than this are too few to trust."""
        return few_rows(self.total)

    @property
    def filled(self) -> np.ndarray:
        """The cells that hold rows, in order, without special codes and missing."""
        return np.flatnonzero(self.masses[: self.axis.ordinary])

    @property
    def shown(self) -> PartialDependence:
        """The curve that a reader sees, from which findings quote their numbers."""
        return response_curve(self.explainer, self.axis.feature.name, self.output)

    def is_noticeable(self, change: float) -> bool:
        """Whether a rise of `shown` is large enough to mention."""
        unit = Thresholds.of(self.explainer.reference).response[self.position]
        return change >= _NOTICEABLE * unit

    def score(self, size: float, cells: np.ndarray) -> float:
        """A fault's size, weighed by the rows in the cells that it touches."""
        least = _LEAST_SHARE * min(self.counts[cells].sum() / _HANDFUL, 1)
        share = max(self.masses[cells].sum() / self.masses.sum(), least)
        return float(size * math.sqrt(share))

    def mean(self, cells: np.ndarray) -> float:
        """The curve's mean over the rows of some cells."""
        return float(np.average(self.values[cells], weights=self.masses[cells]))

    def next_rows(self, cells: np.ndarray, rows: float) -> np.ndarray:
        """As many of these cells, from the first on, as it takes to hold so many rows."""
        return cells[: np.searchsorted(np.cumsum(self.counts[cells]), rows) + 1]


def outputs_of(explainer: Explainer) -> tuple[Level | None, ...]:
    """Every value for `output=`."""
    model = explainer.model
    return model.schema.target.classes if model.outputs > 1 else (None,)


def outlines_of(explainer: Explainer) -> Iterator[Outline]:
    """Every feature's outline for every output. One pass over the rows serves all features."""
    units = Thresholds.of(explainer.reference).raw
    by_output = [
        explainer.partial_dependences(scale="raw", output=output)
        for output in outputs_of(explainer)
    ]
    for name, first in by_output[0].items():
        raw = np.array([[*curves[name].average, curves[name].baseline] for curves in by_output])
        for position, values in enumerate(against_the_rest(raw, explainer.model.link)):
            scaled = (values[:-1] - values[-1]) / units[position]
            yield Outline(explainer, first.axes[0], scaled, first.counts, first.masses, position)


def response_curve(explainer: Explainer, name: str, output: Level | None) -> PartialDependence:
    """A feature's partial dependence over the reference, computed once."""
    return explainer.reference.remember(
        ("response curve", name, output), lambda: explainer.partial_dependence(name, output=output)
    )


def predicted(curve: PartialDependence) -> str:
    """Such as "the predicted chance of default"."""
    noun = Reading(curve.measure).noun
    return "the prediction" if noun == "prediction" else f"the predicted {noun}"


def move_text(curve: PartialDependence, start: float, end: float) -> str:
    """Such as "rises from 17% to 25%". With partners held fixed, no row may have such levels."""
    verb = "rises" if end > start else "falls"
    if curve.partners:
        return f"{verb} by {Reading(curve.measure, change=True).size(abs(end - start))}"
    before, after = Reading(curve.measure).texts(start, end)
    return f"{verb} from {before} to {after}"


def rows_text(rows: float, total: int) -> str:
    """Such as "4,127 rows (14%)"."""
    return f"{counted(rows)} ({percent(rows / total)})"


def value_text(axis: Axis, value: float, *, opens_range: bool = False) -> str:
    """A number on an axis, with digits enough to place it within the feature's range."""
    assert axis.histogram is not None
    if name := axis.feature.name_of(value):
        return name
    if abs(value) > _INFINITE:
        return "infinity" if value > 0 else "minus infinity"
    low, high = map(float, axis.histogram.usual)
    narrowness = abs(float(value)) / (high - low) if high > low else 0
    digits = 3 + math.ceil(math.log10(min(max(narrowness, 1), 1e12)))
    text = number_text(value, digits, among=(low, high)).replace("-", "−").replace("e−", "e-")
    return (first_of_two if opens_range else with_unit)(text, axis.feature.unit)


def run_text(axis: Axis, first: int, last: int) -> str:
    """Neighbouring cells, such as "30 to 45 years" or "60 years or more"."""
    if axis.lows is None or axis.highs is None or first >= axis.ordinary:
        return cell_text(axis, first)
    low, high = value_text(axis, axis.lows[first]), value_text(axis, axis.highs[last])
    at_bottom, at_top = first == 0, last == axis.ordinary - 1
    if low == high:
        return low
    if at_bottom != at_top:
        return f"{low} or more" if at_top else f"{high} or less"
    return f"{value_text(axis, axis.lows[first], opens_range=True)} to {high}"


def lies_outside(axis: Axis, run: Run) -> bool:
    """Whether a chart could leave these cells out, unless asked for the full range."""
    if run[0] >= axis.ordinary:
        return False
    if axis.histogram is None or axis.lows is None or axis.highs is None:
        return True
    low, high = axis.histogram.usual
    return bool(axis.highs[run[0]] < low or axis.lows[run[1]] > high)
