"""How the training rows were spread, so that later rows can be held against the model's file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.bins import Bins, read_amounts
from explain_core.data.quantiles import Quantiles, Total, quantiles_of
from explain_core.data.schema import Feature, Schema
from explain_core.errors import InputError

_DECILES = 10
_PREDICTION = Feature("prediction")


@dataclass(frozen=True)
class Profile:
    """The share of some rows' weight in each decile or level.

    The lists run over the features, and then over the prediction of each output.
    """

    edges: list[list[float]]  # empty for levels
    whole: list[bool]  # whether all its numbers were whole
    shares: list[list[float]]

    @classmethod
    def of(cls, schema: Schema, frame: pd.DataFrame, predictions: np.ndarray) -> "Profile":
        """Of rows in memory, with their predictions as outputs × rows on the response scale."""
        weights = schema.weights(frame)
        part = _Part(frame, np.ones(len(frame)) if weights is None else weights, predictions)
        return cls.over(schema, lambda measure: measure(part))

    @classmethod
    def over(cls, schema: Schema, total: Total) -> "Profile":
        """Of rows whose parts have a `frame`, `weights` and `response()`, as `Rows` do."""
        numeric = [Bins(feature) for feature in schema.features if not feature.categorical]
        found = iter(quantiles_of(total, partial(_numbers, numeric), _DECILES))
        deciles = [*(None if each.categorical else next(found) for each in schema.features), *found]
        edges = [_edges(own) if own else [] for own in deciles]
        whole = [bool(own and own.whole) for own in deciles]
        shares = shares_in(_bins(schema, edges, whole), total)
        return cls(edges, whole, [own.tolist() for own in shares])

    def bins(self, schema: Schema, outputs: int) -> list[Bins]:
        """The bins that the shares belong to."""
        if len(self.edges) == len(self.whole) == len(schema.features) + outputs:
            bins = _bins(schema, self.edges, self.whole)
            if [each.size for each in bins] == list(map(len, self.shares)):
                return bins
        raise InputError("The model's record of its training rows is damaged. Train it again.")


def shares_in(bins: Sequence[Bins], total: Total) -> list[np.ndarray]:
    """The share of some rows' weight in each of a profile's bins."""
    return [masses / (masses.sum() or 1) for masses in total(partial(_masses, bins))]


class _Part(NamedTuple):
    frame: pd.DataFrame
    weights: np.ndarray
    predictions: np.ndarray

    def response(self) -> np.ndarray:
        return self.predictions


def _edges(deciles: Quantiles) -> list[float]:
    """A column that was constant gets a bin on either side, or no later change would show."""
    if deciles.least == deciles.greatest:
        return [float(np.nextafter(deciles.least, -np.inf)), float(deciles.least)]
    return list(deciles.edges)


def _bins(schema: Schema, edges: list[list[float]], whole: list[bool]) -> list[Bins]:
    features = [*schema.features, *[_PREDICTION] * (len(edges) - len(schema.features))]
    return list(map(Bins, features, map(tuple, edges), whole))


def _numbers(numeric: Sequence[Bins], part: Any) -> Iterator[np.ndarray]:
    yield from read_amounts(numeric, part)
    yield from part.response()


def _masses(bins: Sequence[Bins], part: Any) -> tuple[np.ndarray, ...]:
    frame, weights, predictions = part.frame, part.weights, part.response()
    features = len(bins) - len(predictions)
    return tuple(
        np.bincount(
            own.codes(own.values(frame) if at < features else predictions[at - features]),
            weights,
            own.size,
        )
        for at, own in enumerate(bins)
    )
