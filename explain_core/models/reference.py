"""What a model keeps of its training rows: counts, ranges and means, but no rows."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from explain_core.data.schema import Schema
from explain_core.engine.blocks import map_blocks
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.shapley import ShapleyPlan, shapley_rows
from explain_core.errors import InputError
from explain_core.models.baselines import GROUPED_SAMPLE, Baselines, Condenser, Groups
from explain_core.models.link import Link
from explain_core.models.profile import Profile
from explain_core.models.response import Response

_DAMAGED = "The model's record of its training rows is damaged. Train it again."


@dataclass(frozen=True)
class StoredBaselines:
    """`Baselines` as plain lists, with a term for each feature."""

    raw: list[list[float]]
    masses: list[float]
    terms: list[list[list[float]]]
    responses: list[float]
    exact: bool


@dataclass(frozen=True)
class Reference:
    """Enough to purify effects and to give contributions when only the model's file is at hand.

    For a model trained elsewhere, it describes the rows that the model was opened with. A file of
    release 0.1 has only the first three fields.
    """

    counts: list[list[int]]  # per feature, the rows in each of its cells
    ranges: list[tuple[float, float] | None]  # per feature, its least and greatest finite amount
    mean_contributions: list[list[float]]  # outputs × features, under the marginal weighting
    masses: list[list[float]] | None = None  # as `counts`, if the rows have weights
    baselines: list[StoredBaselines] | None = None  # per output, or one for all under softmax
    profile: Profile | None = None

    @classmethod
    def of(cls, ensemble: Ensemble, schema: Schema, frame: pd.DataFrame, link: Link) -> "Reference":
        """Summarise some rows, weighed as the schema says. The others are the model's parts."""
        cells, weights = ensemble.cells, schema.weights(frame)
        codes, seen = cells.code_with_ranges(schema.columns(frame, keep_float32=True))
        for feature, seen_in in zip(
            schema.features, np.split(seen, cells.offsets[1:-1]), strict=True
        ):
            seen_in[np.isin(seen_in[:, 0], feature.special)] = np.inf
        ends = np.minimum.reduceat(seen, cells.offsets[:-1]).tolist()
        ranges = [(low, -negated) if np.isfinite(low) else None for low, negated in ends]

        def per_cell(amounts: np.ndarray | None) -> list[list]:
            sized = zip(codes, cells.sizes, strict=True)
            return [np.bincount(own, amounts, size).tolist() for own, size in sized]

        counts, masses = per_cell(None), None if weights is None else per_cell(weights)
        plans, raw = _plans(ensemble, masses or counts), ensemble.predict(codes)
        response = Response(link, schema.target.scaler)
        weights = np.ones(len(frame)) if weights is None else weights
        sets = [slice(None)] if response.shape == "softmax" else _each(len(plans))
        found = [_condense(response, plans[own], codes, raw[own], weights) for own in sets]
        means = np.vstack([each.terms.sum(axis=2) for each in found]) / weights.sum()
        stored = [
            StoredBaselines(raw.tolist(), own.tolist(), terms.tolist(), responses.tolist(), exact)
            for raw, own, terms, responses, exact in found
        ]
        profile = Profile.of(schema, frame, response(raw))
        return cls(counts, ranges, means.tolist(), masses, stored, profile)

    @property
    def rows(self) -> int:
        """How many rows there were."""
        return sum(self.counts[0])

    def shares(self, cells: Cells) -> np.ndarray:
        """The share of the rows' weight in each slot's cell."""
        return _shares(cells, self.masses or self.counts)

    def plans(self, ensemble: Ensemble) -> list[ShapleyPlan]:
        """For each output, what gives a row's contributions before they are centred."""
        return _plans(ensemble, self.masses or self.counts)

    def baselines_of(self, ensemble: Ensemble, response: Response, output: int) -> Baselines:
        """What one output's contributions on the response scale are measured against."""
        outputs, features = len(ensemble.leaves), len(ensemble.cells.sizes)
        if self.baselines is None and response.shape != "linear":
            raise InputError(
                "This model's file is from Glassboost 0.1, which kept too little of the training "
                "rows for contributions in the target's units. Train or import the model again."
            )
        try:
            found = self._baselines(ensemble, response, output)
        except (IndexError, ValueError):
            raise InputError(_DAMAGED) from None
        coupled, points = len(response.coupled(output, outputs)), len(found.masses)
        shapes = [(coupled, points), (points,), (coupled, features, points), (coupled,)]
        if [np.shape(part) for part in found[:4]] != shapes or not found.masses.sum() > 0:
            raise InputError(_DAMAGED)
        return found

    def _baselines(self, ensemble: Ensemble, response: Response, output: int) -> Baselines:
        if self.baselines is not None:
            own = self.baselines[0 if response.shape == "softmax" else output]
            raw, masses, terms, responses = map(
                np.array, (own.raw, own.masses, own.terms, own.responses)
            )
            return Baselines(raw, masses, terms, responses, own.exact)
        # Under a linear response the mean row serves. The terms add up to raw less a constant.
        means = np.array(self.mean_contributions[output]).reshape(1, -1, 1)
        codes: np.ndarray = np.zeros((len(ensemble.cells.sizes), 1), ensemble.cells.code_type)
        terms = self.plans(ensemble)[output].contributions(codes)
        raw = ensemble.predict(codes)[[output]] - terms.sum() + means.sum()
        return Baselines.of_rows(response, raw, means, np.ones(1))


def _each(outputs: int) -> list[slice]:
    return [slice(output, output + 1) for output in range(outputs)]


def _shares(cells: Cells, masses: list[list]) -> np.ndarray:
    if list(map(len, masses)) != cells.sizes.tolist() or not sum(masses[0]) > 0:
        raise InputError(_DAMAGED)
    return np.concatenate([[*own, 0] for own in masses]) / sum(masses[0])


def _plans(ensemble: Ensemble, masses: list[list]) -> list[ShapleyPlan]:
    shares = _shares(ensemble.cells, masses)
    return [
        ShapleyPlan.of(leaves, ensemble.cells, leaves.conditions.weights(shares))
        for leaves in ensemble.leaves
    ]


def _condense(
    response: Response,
    plans: list[ShapleyPlan],
    codes: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
) -> Baselines:
    (features, rows), order = codes.shape, max(plan.order for plan in plans)
    condenser = Condenser.exact(response, lambda: np.array([raw.min(), raw.max()]))
    condenser = condenser or Condenser(response, Groups.of(raw[:, :: -(-rows // GROUPED_SAMPLE)]))

    def sum_block(block: slice) -> tuple[np.ndarray, ...]:
        own = np.ascontiguousarray(codes[:, block])
        terms = np.array([plan.contributions(own) for plan in plans])
        return condenser.sums(raw[:, block], terms, weights[block])

    blocks = map_blocks(sum_block, rows, shapley_rows(features * len(plans), order))
    return condenser.finish(*reduce(lambda one, other: tuple(map(np.add, one, other)), blocks))
