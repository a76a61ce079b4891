"""The rows on which several models disagree most, and the feature behind each disagreement."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.schema import Feature
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.study import Study
from explain_core.explain.wording import Reading
from explain_core.text.words import counted


@dataclass(frozen=True, repr=False, eq=False)
class Disagreement(Result):
    """The rows with the widest gap between the models' predictions, widest first."""

    rows: pd.DataFrame  # as the user gave them
    positions: dict[str, np.ndarray]  # where they stand among each model's rows
    predictions: dict[str, np.ndarray]
    causes: tuple[Feature, ...]  # per row, the feature that pulls the two outer models apart most
    median_gap: float  # over all compared rows
    high_gap: float  # nineteen in twenty of them stay within this
    measure: Measure
    row_count: int

    @property
    def gaps(self) -> np.ndarray:
        """Each listed row's highest prediction less its lowest."""
        return np.ptp(list(self.predictions.values()), axis=0)

    @property
    def title(self) -> str:
        return f"Where the models disagree most on {self.measure.label}"

    @cached_property
    def table(self) -> pd.DataFrame:
        predictions = pd.DataFrame(self.predictions, self.rows.index)
        causes = [feature.name for feature in self.causes]
        rest = pd.DataFrame({"gap": self.gaps, "mostly from": causes}, self.rows.index)
        return pd.concat([predictions, rest], axis=1)

    def gap_text(self, gap: float) -> str:
        """Such as "3.1 points" or "12 bikes"."""
        return Reading(self.measure, change=True).size(gap)

    @property
    def sentence(self) -> str:
        """How far apart the models usually are, and at most."""
        if not self.gaps.any():
            return f"The models give the same prediction for all {counted(self.row_count)}."
        widest = [own[0] for own in self.predictions.values()]
        high, low = Reading(self.measure).texts(max(widest), min(widest))
        return (
            f"For half of the {counted(self.row_count)} the predictions differ by at most "
            f"{self.gap_text(self.median_gap)}, and for 19 in 20 by at most "
            f"{self.gap_text(self.high_gap)}. The widest gap is {high} against {low}."
        )


def widest_gaps(
    studies: Mapping[str, Study],
    positions: Mapping[str, np.ndarray],
    predictions: np.ndarray,
    measure: Measure,
    output: Level | None,
    top: int,
) -> Disagreement:
    """From predictions as models × rows, for the rows at these positions of each model."""
    gaps = np.ptp(predictions, axis=0)
    # Adding up the same leaves in another order is no disagreement.
    same = gaps <= 1e-12 * np.abs(predictions).max(axis=0)
    gaps[same], predictions = 0, np.where(same, predictions[0], predictions)
    widest = np.argpartition(-gaps, min(top, len(gaps)) - 1)[:top]
    widest = widest[np.lexsort((widest, -gaps[widest]))]
    listed = {name: own[widest] for name, own in positions.items()}
    name, first = next(iter(studies.items()))
    median, high = np.quantile(gaps, [0.5, 0.95], method="inverted_cdf").tolist()
    return Disagreement(
        first.rows.take(listed[name]).frame,
        listed,
        dict(zip(studies, predictions[:, widest], strict=True)),
        _causes(studies, listed, predictions[:, widest], output),
        median,
        high,
        measure,
        len(gaps),
    )


def _causes(
    studies: Mapping[str, Study],
    positions: Mapping[str, np.ndarray],
    predictions: np.ndarray,
    output: Level | None,
) -> tuple[Feature, ...]:
    schemas = [each.model.schema for each in studies.values()]
    features = {feature.name: feature for schema in schemas[::-1] for feature in schema.features}
    moves = []
    for name, each in studies.items():
        rows = each.rows.take(positions[name])
        parts = each.explainer().contributions(rows, scale="response", output=output)
        moves.append(parts.values.reindex(columns=list(features), fill_value=0.0).to_numpy())
    each_row = np.arange(predictions.shape[1])
    highest, lowest = predictions.argmax(axis=0), predictions.argmin(axis=0)
    apart = np.array(moves)[highest, each_row] - np.array(moves)[lowest, each_row]
    in_order = list(features.values())
    return tuple(in_order[position] for position in apart.argmax(axis=1))
