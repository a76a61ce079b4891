"""Where a model goes against the direction that an expert expects."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from explain_core.data.levels import Level
from explain_core.diagnose.findings.finding import MEDIUM, Finding
from explain_core.diagnose.findings.outline import (
    lies_outside,
    move_text,
    outputs_of,
    predicted,
    response_curve,
    rows_text,
    value_text,
)
from explain_core.diagnose.findings.thresholds import Thresholds
from explain_core.diagnose.findings.violations import (
    ROUNDING,
    Violation,
    largest_fall,
    rows_that_fall,
    violations_of_rising,
)
from explain_core.errors import InputError
from explain_core.explain.axis import few_rows
from explain_core.explain.choices import output_position
from explain_core.explain.explainer import Explainer
from explain_core.explain.wording import UNREAL, Reading, partners_sentence

# Moves the wrong way, in standard deviations of the predictions.
_LEAST_MOVE = 0.1
_LEAST_WIDE_MOVE = 0.05  # enough if a tenth of the rows are in the stretch
_OWN_MOVES = np.array([0.05, 0.3])  # of single rows: worth a mention, and worth a finding
_VISIBLE = 0.25  # of the largest move, where all are slight
_LEAST_SHARE = 0.05  # of single rows
# What an expert knows to be wrong counts for more than what only looks odd.
_WEIGHT = 4
_ADVICE = (
    "If you are sure of the direction, retrain with your expectations, and see what that costs "
    "in accuracy."
)


class Voice(NamedTuple):
    """How a check names whoever holds the expectation."""

    expects: str
    expectation: str
    agrees: str


TO_REVIEWER = Voice("You expect", "your expectation", "agrees with you")
OF_REVIEWER = Voice("The reviewer expects", "the reviewer’s expectation", "agrees")


@dataclass(frozen=True)
class DirectionCheck:
    """A model held against an expectation. `finding` is None if the model agrees with it."""

    sentence: str
    finding: Finding | None = None
    matters: bool = False  # whether the finding is large enough to be listed


def check_direction(
    explainer: Explainer,
    feature: str,
    direction: int,
    *,
    output: Level | None = None,
    voice: Voice = TO_REVIEWER,
) -> DirectionCheck:
    """Hold a numeric feature against "the prediction should rise" (1) or "should fall" (-1).

    First its partial dependence: the model disagrees in each stretch that the closest curve in the
    expected direction has to flatten. Then each row's own curve, since an average can hide rows
    that go the other way.
    """
    schema = explainer.model.schema
    subject = schema.features[schema.position(feature)]
    if direction not in (-1, 1):
        raise InputError(f"The direction of '{subject.label}' must be 1 (rising) or -1 (falling).")
    if subject.categorical:
        raise InputError(
            f"'{subject.label}' has levels, which have no order to rise or fall along."
        )
    claim = subject.name, int(direction), output_position(explainer.model, output), voice
    return explainer.reference.remember(
        ("direction", *claim), lambda: _Expectation(explainer, *claim).check()
    )


class _Expectation:
    def __init__(
        self, explainer: Explainer, name: str, direction: int, position: int, voice: Voice
    ) -> None:
        self._voice = voice
        self._explainer, self._direction, self._position = explainer, direction, position
        output = outputs_of(explainer)[position]
        self._curve = curve = response_curve(explainer, name, output)
        self._axis, self._label = curve.axes[0], curve.axes[0].feature.label
        self._thresholds = Thresholds.of(explainer.reference)
        # Turned so that it should rise.
        self._values = (
            direction * curve.average[: self._axis.ordinary] / self._thresholds.response[position]
        )
        self._expected, self._opposite = ("rise", "fall")[::direction]
        title = f"{self._label} goes against {voice.expectation}"
        self._finding = partial(
            Finding,
            "direction",
            title,
            advice=_ADVICE,
            features=(name,),
            output=output,
            marks_name=f"Against {voice.expectation}",
        )

    def check(self) -> DirectionCheck:
        curve, total, ordinary = self._curve, self._curve.row_count, self._axis.ordinary
        violations = violations_of_rising(
            self._values, curve.counts[:ordinary], curve.masses[:ordinary]
        )
        large = [
            violation
            for violation in violations
            if violation.size >= (_LEAST_WIDE_MOVE if violation.rows >= total / 10 else _LEAST_MOVE)
        ]
        if large:
            finding = self._of_curve(large, MEDIUM)
            return DirectionCheck(finding.text, finding, matters=True)
        largest = max((violation.size for violation in violations), default=0.0)
        visible = [violation for violation in violations if violation.size >= _VISIBLE * largest]
        slight = self._of_curve(visible, 0) if visible else None
        if slight:
            average = f"The model disagrees only slightly. {slight.text}"
        elif np.ptp(self._values) <= ROUNDING:
            average = f"On average, {self._label} does not move {predicted(curve)}."
        else:
            average = (
                f"On average the model {self._voice.agrees}: {predicted(curve)} never "
                f"{self._opposite}s as {self._label} rises."
            )
        guaranteed = self._explainer.model.origin.directions
        if guaranteed.get(self._axis.feature.name) == self._direction:
            return DirectionCheck(f"{average} It was trained to keep that for every single case.")
        return self._with_single_rows(average, slight)

    def _of_curve(self, violations: list[Violation], least_score: float) -> Finding:
        curve, axis = self._curve, self._axis
        assert axis.lows is not None and axis.highs is not None
        start, end = self._example(violations[0])
        rows = sum(violation.rows for violation in violations)
        where = "one stretch" if len(violations) == 1 else f"{len(violations)} stretches"
        text = (
            f"{self._voice.expects} {predicted(curve)} to {self._expected} as {self._label} "
            f"rises, but between {value_text(axis, axis.highs[start], opens_range=True)} and "
            f"{value_text(axis, axis.lows[end])} it "
            f"{move_text(curve, curve.average[start], curve.average[end])}. To put that right, "
            f"the curve would be levelled over {where}, with {rows_text(rows, curve.row_count)}."
            + partners_sentence(curve.partners, UNREAL)
        )
        distance = math.sqrt(sum(violation.distance for violation in violations) / curve.mass)
        return self._finding(
            text,
            score=least_score + _WEIGHT * distance,
            row_count=rows,
            marks=tuple((violation.first, violation.last) for violation in violations),
            full_range=lies_outside(axis, (start, end)),
        )

    def _example(self, violation: Violation) -> tuple[int, int]:
        """A stretch's largest fall, clear of the outermost few rows if it shows well without."""
        counts, few = self._curve.counts[: self._axis.ordinary], few_rows(self._curve.row_count)
        cells = np.arange(violation.first, violation.last + 1)
        inside = (np.cumsum(counts) >= few) & (np.cumsum(counts[::-1])[::-1] >= few)
        if inside[cells].any():
            start, end = cells[inside[cells]][
                list(largest_fall(self._values[cells[inside[cells]]]))
            ]
            if self._values[start] - self._values[end] >= min(_LEAST_WIDE_MOVE, violation.size):
                return int(start), int(end)
        start, end = largest_fall(self._values[cells])
        return violation.first + start, violation.first + end

    def _with_single_rows(self, average: str, slight: Finding | None) -> DirectionCheck:
        explainer, total = self._explainer, self._curve.row_count
        unit = self._thresholds.response[self._position]
        sizes = np.array([float(f"{size:.1g}") for size in unit * _OWN_MOVES])  # round, to quote
        feature = explainer.model.schema.position(self._axis.feature.name)
        counts = rows_that_fall(
            explainer.reference, feature, self._position, self._direction, sizes
        )
        if not counts.any():
            return DirectionCheck(average, slight)
        matters = bool(counts[1] >= _LEAST_SHARE * total)
        rows, size = int(counts[int(matters)]), sizes[int(matters)]
        amount = Reading(self._curve.measure, change=True).size(size)
        verb = "lower" if self._direction > 0 else "raise"
        single = f"for {rows_text(rows, total)}, a higher {self._label} would {verb}"
        sentence = f"{average} Case by case, {single} it by {amount} or more."
        if slight and not matters:
            return DirectionCheck(sentence, slight)
        score = matters * MEDIUM + size / unit * math.sqrt(rows / total)
        text = (
            f"The average curve hides it, but {single} {predicted(self._curve)} by {amount} or "
            f"more. {self._voice.expects} it to {self._expected}."
        )
        return DirectionCheck(sentence, self._finding(text, score=score, row_count=rows), matters)
