"""Limits on a later file, for a check that runs unattended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explain_core.diagnose import verdicts
from explain_core.diagnose.fairness import Fairness
from explain_core.diagnose.stability import Period, Stability
from explain_core.errors import InputError
from explain_core.explain.wording import Reading
from explain_core.models.metrics import METRICS

USUAL_BIAS = 0.1


@dataclass(frozen=True)
class Tolerances:
    """What a later file may show. None sets no limit, but for `bias` it means `USUAL_BIAS`.

    A limit on a PSI, the bias or a ratio is passed only if luck does not explain the figure.
    """

    psi: float  # of the prediction
    feature_psi: float
    shift: float | None = None  # of the mean prediction, in its own units
    bias: float | None = None  # of the mean prediction from the actual, as a share of that
    score: float | None = None  # the worst headline score
    ratio: float | None = None  # the least of any group

    def passed_by(self, result: Stability, groups: Sequence[Fairness] = ()) -> list[str]:
        """A sentence for each limit that is passed. One that cannot be judged is refused."""
        return [*self._on_spreads(result), *self._on_outcomes(result), *self._on_groups(groups)]

    def _on_spreads(self, result: Stability) -> Iterator[str]:
        if result.prediction.exceeds(self.psi):
            yield f"The PSI of the prediction is {result.psi:.3f}, above {self.psi:g}."
        for drift in result.by_psi:
            if drift.exceeds(self.feature_psi):
                limit = f"above {self.feature_psi:g}"
                yield f"The PSI of {drift.feature.label} is {drift.psi:.3f}, {limit}."
        if self.shift is not None and abs(result.shift.change) > self.shift:
            change = Reading(result.measure, change=True)
            moved, most = change.text(result.shift.change), change.size(self.shift)
            yield f"The mean prediction moved by {moved}, more than {most}."

    def _on_outcomes(self, result: Stability) -> Iterator[str]:
        later: Period = result.after
        has_score = np.isfinite(later.score.value)
        if (self.bias is not None and later.observed is None) or (
            self.score is not None and not has_score
        ):
            raise InputError(
                " ".join(["A limit on the bias or the score needs enough outcomes.", *result.notes])
            )
        most = USUAL_BIAS if self.bias is None else self.bias
        if later.observed is not None and later.observed.bias > most:
            figures = verdicts.miss_text(later.observed, result.measure)
            yield f"The mean prediction is off by more than {100 * most:g}%: {figures}."
        if self.score is not None:
            metric, value = METRICS[later.score.metric], later.score.value
            if value < self.score if metric.higher_is_better else value > self.score:
                yield f"{metric.name} is {metric.text(value)}, worse than {self.score:g}."

    def _on_groups(self, groups: Sequence[Fairness]) -> Iterator[str]:
        for result in groups if self.ratio is not None else ():
            worst, ratios = result.least_favoured, result.ratios
            if ratios.values[worst] < self.ratio and ratios.highs[worst] < 1:
                yield (
                    f"The ratio of {result.column.label} “{result.labels[worst]}” is "
                    f"{ratios.values[worst]:.2f}, below {self.ratio:g}."
                )
