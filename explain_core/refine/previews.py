"""What an edit does, shown before it is kept: the new curve, the rows touched, and the accuracy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.explain.measure import Scale
from explain_core.explain.results import Effect, Result
from explain_core.explain.study import Part, Study
from explain_core.models.metrics import Metric
from explain_core.models.origins import Edit
from explain_core.models.predictions import Predictions
from explain_core.refine.edits import apply_edit, chosen_cells


@dataclass(frozen=True, repr=False, eq=False)
class EditedEffect(Result):
    """An effect on the training rows, as it is and, if an edit is being tried, as it would be."""

    before: Effect
    after: Effect | None = None
    change: Edit | None = None
    chosen: np.ndarray | None = None  # the cells of `after`'s axis that the edit names
    touched: int = 0  # the training rows in them

    @classmethod
    def of(
        cls, before: Study, after: Study | None, names: list[str], output: Level | None = None
    ) -> "EditedEffect":
        """`after` is `before` with one more edit, of these features."""
        # Chances read best in points. Elsewhere the raw scale is in percent or in money already.
        scale: Scale = "response" if before.model.schema.target.classes else "raw"
        old = before.explainer().effect(*names, scale=scale, output=output)
        if after is None:
            return cls(old)
        change = after.model.origin.edits[-1]
        new = after.explainer().effect(*names, scale=scale, output=output)
        if change.action == "remove":
            return cls(old, new, change, None, new.row_count)
        chosen = chosen_cells(change, after.model, after.model.ensemble.cells)[new.axes[0].cells]
        return cls(old, new, change, np.flatnonzero(chosen), int(new.counts[chosen].sum()))

    @property
    def heading(self) -> str:
        return self.before.heading

    @property
    def title(self) -> str:
        return self.before.title

    @cached_property
    def table(self) -> pd.DataFrame:
        return (self.after or self.before).table


def with_edit(study: Study, change: Edit) -> Study:
    """The same rows and split, under the model with one more edit."""
    model = apply_edit(study.reference, change)
    edited = Study(model, study.frame, study.split, study.setup, study.notes)
    edited.rows = study.rows.under(model)
    return edited


def score_on(study: Study, part: Part, metric: Metric) -> float | None:
    """One metric on a part of a study's rows."""
    rows = study.select(part)

    def measured() -> float | None:
        return metric(Predictions.of(study.model, rows.outcomes, rows.response(), rows.weights))

    return rows.remember(("metric value", metric.key), measured)
