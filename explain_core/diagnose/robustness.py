"""Robustness: what a small error in one number does to the predictions and the decisions."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.bins import Bins, read_amounts, roundest_between
from explain_core.data.levels import Level
from explain_core.data.quantiles import Quantiles, quantiles_of
from explain_core.data.schema import Feature
from explain_core.diagnose.fairness import check_cutoff, usual_cutoff
from explain_core.diagnose.outcomes import checked_rows
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, Sums
from explain_core.models.model import Model
from explain_core.models.operating import Cutoff
from explain_core.progress import stage, tracked

_WORK = "Moving each number a little"


@dataclass(frozen=True, repr=False, eq=False)
class Robustness(Result):
    """For each number, moved up and down by its step, the most sensitive first.

    `changes` is the mean size of the change in the prediction, and `crossings` the share of rows
    that it takes across the cut-off, if there is one. Both are means over the two directions.
    """

    features: tuple[Feature, ...]
    steps: np.ndarray
    changes: np.ndarray
    crossings: np.ndarray
    share: float
    cutoff: float | None
    measure: Measure

    @property
    def title(self) -> str:
        return "What a small error in one number does"

    @cached_property
    def table(self) -> pd.DataFrame:
        numbers = {"step": self.steps, "change": self.changes, "crossing": self.crossings}
        return pd.DataFrame({"name": [feature.name for feature in self.features]} | numbers)


class _Nudge(NamedTuple):
    feature: int
    step: float
    leaves: Ensemble  # only those that test the feature


def robustness(
    model: Model,
    frame: Any,
    cutoff: float | None = None,
    *,
    share: float = 0.02,
    output: Level | None = None,
) -> Robustness:
    """Move each number up and down by a small step, one at a time, and see what changes.

    The step is a round number near `share` of the range of the middle 80% of rows. Whole numbers
    move by whole steps, so small counts and codes are left out, as are levels, gaps and special
    codes. `.table` has `name`, `step`, `change` and `crossing`.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame. It needs no outcomes.
        cutoff: The prediction whose crossings are counted. By default, the model's own, if any.
        share: Sets the size of the step, from above 0 to 1.
        output: The class, in a model of many.
    """
    if not isinstance(share, float | int) or not 0 < share <= 1:
        raise InputError(f"`share` must lie between 0 and 1, such as 0.02, not {share!r}.")
    rows, position = checked_rows(model, frame), output_position(model, output)
    measure, features = Measure.for_model(model, "response", position), model.schema.features
    usual = usual_cutoff(rows, position)
    rule = Cutoff(cutoff) if cutoff is not None else usual if usual is model.cutoff else None
    if rule is not None:
        check_cutoff(rule.value, measure)
    numeric = [at for at, one in enumerate(features) if not (one.categorical or one.date_part)]
    read = partial(read_amounts, [Bins(features[at]) for at in numeric])
    with stage(_WORK, 0, 0.2):
        quantiles = quantiles_of(rows.total, read, 10)
    nudges = [
        _Nudge(at, step, _testing(model.ensemble, at))
        for at, deciles in zip(numeric, quantiles, strict=True)
        if (step := _step(deciles, share)) > 0
    ]
    with stage(_WORK, 0.2, 1):
        (sums,) = rows.total(partial(_sums, nudges, position, rule))
    changes, crossings = sums / (2 * rows.mass)
    order = np.lexsort((-changes, -crossings))
    return Robustness(
        tuple(features[nudges[at].feature] for at in order),
        np.array([nudges[at].step for at in order]),
        changes[order],
        np.full(len(order), np.nan) if rule is None else crossings[order],
        share,
        None if rule is None else rule.value,
        measure,
    )


def _step(deciles: Quantiles, share: float) -> float:
    if not len(deciles.points):
        return 0.0
    rough = share * (deciles.points[-1:] - deciles.points[:1])
    step = float(roundest_between(0.9 * rough, 1.1 * rough)[0])
    return float(round(step)) if deciles.whole else step


def _testing(ensemble: Ensemble, feature: int) -> Ensemble:
    leaves = (own.take(np.flatnonzero(own.condition_on(feature) >= 0)) for own in ensemble.leaves)
    return replace(ensemble, leaves=tuple(leaves))


def _sums(nudges: list[_Nudge], output: int, rule: Cutoff | None, rows: Rows) -> Sums:
    model, cells = rows.model, rows.model.ensemble.cells
    codes, before = rows.codes(slice(None)), rows.response()[output]
    sums = np.zeros((2, len(nudges)))
    for at, (feature, step, leaves) in enumerate(tracked(nudges, len(nudges))):
        values, own = rows.column(feature), codes[feature]
        special = model.schema.features[feature].special
        alone = Cells([cells.cuts[feature]], cells.levels[[feature]])
        for moved in (values - step, values + step):
            new = alone.code([moved])[0]
            # A code neither moves, nor is reached by an amount.
            touched = np.flatnonzero((new != own) & ~np.isin([values, moved], special).any(axis=0))
            block = codes.take(touched, axis=1)
            without = rows.raw[:, touched] - leaves.predict(block)
            block[feature] = new[touched]
            after, was = model.respond(without + leaves.predict(block))[output], before[touched]
            weights = rows.weights[touched]
            sums[0, at] += np.abs(after - was) @ weights
            if rule is not None:
                sums[1, at] += (rule.selects(after) != rule.selects(was)) @ weights
    return (sums,)
