"""Weighted rows in the order of their predictions: quantiles, bands, ROC, Lorenz and Gini."""

from functools import cached_property
from types import SimpleNamespace

import numpy as np

from explain_core.data.quantiles import Quantiles, quantiles_of

# Predictions this close differ only in the order in which their leaves were added.
_TIE = 1e-13


def weighted_quantiles(values: np.ndarray, weights: np.ndarray | None, parts: int) -> Quantiles:
    """The quantiles that cut finite values into parts of equal weight."""
    rows = SimpleNamespace(weights=np.ones(len(values)) if weights is None else weights)
    return quantiles_of(lambda measure: measure(rows), lambda _: [values], parts)[0]


def calibration_bands(
    predicted: np.ndarray, weights: np.ndarray | None = None, count: int = 10
) -> np.ndarray:
    """Each row's band, from 0 for the lowest predictions, in up to `count` bands of equal weight.

    Equal predictions share a band, or the order of the file would show as a trend.
    """
    edges = np.array(weighted_quantiles(predicted, weights, count).edges)
    bands = np.searchsorted(edges + _TIE * np.abs(edges), predicted)
    return (np.cumsum(np.bincount(bands) > 0) - 1)[bands]


class Ranking:
    """Rows sorted by a score, with ties in one group.

    Args:
        score: Per row, what ranks it.
        outcome: Per row, an amount, or 1 where a class came and 0 elsewhere. They must vary.
        weights: Per row, above zero.
    """

    def __init__(self, score: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(score)
        ordered = score[order]
        is_new = np.diff(ordered, prepend=ordered[0]) > _TIE * np.abs(ordered)
        self._groups = np.empty(len(score), int)
        self._groups[order] = np.cumsum(is_new)
        self._outcome, self._weights = outcome, weights
        # Per group, from the lowest score up.
        self._masses = np.bincount(self._groups, weights)
        self._totals = np.bincount(self._groups, weights * outcome)

    @property
    def gini(self) -> float:
        """The `concordance`, as a share of what it would be if the outcome were the score.

        That is the area between the Lorenz curve and the diagonal, against the greatest possible.
        For a class it is 2 AUC − 1.
        """
        return self.concordance / self._perfect.concordance

    def influence(self) -> np.ndarray:
        """Per row, the derivative of `gini` by its weight."""
        perfect = self._perfect
        return (self._row_parts() - self.gini * perfect._row_parts()) / perfect.concordance

    def lorenz(self) -> tuple[np.ndarray, np.ndarray]:
        """The share of the weight, and of the outcome's total, from the lowest score up."""
        return _running_shares(self._masses), _running_shares(self._totals)

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """A class's false and true positive rates at every threshold."""
        others = self._masses - self._totals
        return _running_shares(others[::-1]), _running_shares(self._totals[::-1])

    @property
    def average_precision(self) -> float:
        """The mean, over a class's rows, of its share of the rows that score at least as high."""
        masses, totals = self._masses[::-1], self._totals[::-1]
        return float(np.average(np.cumsum(totals) / np.cumsum(masses), weights=totals))

    @cached_property
    def _perfect(self) -> "Ranking":
        return Ranking(self._outcome, self._outcome, self._weights)

    @property
    def concordance(self) -> float:
        """Σ wᵢ wⱼ (yᵢ − yⱼ) sign(sᵢ − sⱼ) over all pairs of rows."""
        return float(self._totals @ _below_less_above(self._masses))

    def _row_parts(self) -> np.ndarray:
        masses, totals = (_below_less_above(sums) for sums in (self._masses, self._totals))
        return self._outcome * masses[self._groups] - totals[self._groups]


def _below_less_above(sums: np.ndarray) -> np.ndarray:
    reached = np.cumsum(sums)
    return 2 * reached - sums - reached[-1]


def _running_shares(sums: np.ndarray) -> np.ndarray:
    reached = np.cumsum(np.append(0.0, sums))
    return reached / reached[-1]


def harrells_c(
    score: np.ndarray, outcome: np.ndarray, weights: np.ndarray, known: np.ndarray
) -> float | None:
    """Of the pairs whose outcomes differ, the share that the score orders alike.

    Ties in the score count half. Where `known` is false the outcome is censored: it is only known
    to lie above that value. None if no pair can be ordered.
    """
    places = 2 * np.unique(outcome, return_inverse=True)[1] + ~known
    scores = np.unique(score, return_inverse=True)[1]
    size = scores.max() + 1
    agreeing = pairs = 0.0
    # Each pair is met once: at the highest bit in which its places differ.
    for bit in range(int(places.max()).bit_length()):
        starts, is_upper = (places >> (bit + 1)) * size, (places >> bit) % 2 == 1
        keys, lower = starts + scores, ~is_upper & known
        order = np.argsort(keys[is_upper])
        upper, reached = keys[is_upper][order], np.cumsum(np.append(0, weights[is_upper][order]))
        first, below, through, last = (
            weights[lower] @ reached[np.searchsorted(upper, bound[lower])]
            for bound in (starts, keys, keys + 1, starts + size)
        )
        agreeing += last - (below + through) / 2
        pairs += last - first
    return agreeing / pairs if pairs else None
