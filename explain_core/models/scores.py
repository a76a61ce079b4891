"""Small curves of predictions against what really happened, which are kept and drawn.

A count is a number of rows, and a mass their weight. Without masses, all rows count alike.
"""

from dataclasses import dataclass

import numpy as np

from explain_core.models.predictions import Predictions
from explain_core.models.ranking import calibration_bands, weighted_quantiles

_CURVE_POINTS = 200
_SCATTERED_ROWS = 1_000
_RESIDUAL_BINS = 40


@dataclass(frozen=True)
class Roc:
    """One class against the rest, at up to 200 thresholds."""

    label: str
    false_positive_rate: list[float]
    true_positive_rate: list[float]

    def caught_at(self, false_positive_rate: float) -> float:
        """The true positive rate at this false positive rate."""
        curve = self.false_positive_rate, self.true_positive_rate
        return float(np.interp(false_positive_rate, *curve))


@dataclass(frozen=True)
class LorenzPoints:
    """From the lowest prediction up: the share of the weight, and of the actual total."""

    mass: list[float]
    actual: list[float]

    def held_by_top(self, share: float) -> float:
        """The share of the actual total that this share of the highest predictions holds."""
        return 1 - float(np.interp(1 - share, self.mass, self.actual))


@dataclass(frozen=True)
class Calibration:
    """Rows in tenths by an amount or one class's chance: the mean prediction and outcome."""

    label: str
    predicted: list[float]
    observed: list[float]
    count: list[int]
    mass: list[float] | None = None

    @property
    def mean_gap(self) -> float:
        """How far a band's prediction lies from its outcome, on average."""
        gaps = np.abs(np.subtract(self.predicted, self.observed))
        return float(np.average(gaps, weights=self.mass or self.count))


@dataclass(frozen=True)
class Confusion:
    """`counts[actual][predicted]`, where the predicted class is the likeliest."""

    labels: list[str]
    counts: list[list[int]]
    masses: list[list[float]] | None = None

    @property
    def shares(self) -> np.ndarray:
        """Actual × predicted: the share of the actual class."""
        totals = self._masses.sum(axis=1, keepdims=True)
        return self._masses / np.where(totals > 0, totals, 1)

    @property
    def right(self) -> float:
        """The share whose likeliest class came."""
        return float(np.trace(self._masses) / self._masses.sum())

    @property
    def commonest(self) -> float:
        """The share of the commonest class."""
        return float(self._masses.sum(axis=1).max() / self._masses.sum())

    @property
    def _masses(self) -> np.ndarray:
        return np.array(self.masses or self.counts)


@dataclass(frozen=True)
class Scatter:
    """Up to 1,000 rows, drawn at random."""

    actual: list[float]
    predicted: list[float]

    @property
    def median_miss(self) -> float:
        """Half of the rows drawn are missed by no more."""
        return float(np.median(np.abs(np.subtract(self.actual, self.predicted))))


@dataclass(frozen=True)
class Residuals:
    """A histogram of actual less predicted. Its end bins also hold the extreme 0.5% beyond them."""

    edges: list[float]
    counts: list[int]
    masses: list[float] | None = None

    @property
    def usual_range(self) -> tuple[float, float]:
        """The edges that hold nine tenths of the weight between them."""
        masses = self.masses or self.counts
        reached = np.cumsum(masses) / np.sum(masses)
        return self.edges[np.argmax(reached > 0.05)], self.edges[np.argmax(reached >= 0.95) + 1]


def roc_curves(rows: Predictions, labels: list[str]) -> list[Roc]:
    """A curve for the positive class, or for each class that these rows hold."""
    return [Roc(labels[at], *_thinned(*ranking.roc())) for at, ranking in rows.rankings.items()]


def lorenz(rows: Predictions) -> LorenzPoints | None:
    """The curve of amounts, unless they are all alike or some are negative."""
    if not rows.rankings or rows.actual.min() < 0:
        return None
    return LorenzPoints(*_thinned(*rows.rankings[0].lorenz()))


def calibration(rows: Predictions, labels: list[str]) -> list[Calibration]:
    """A curve for the amount, for the positive class, or for each class."""
    curves = []
    for position, (predicted, outcome) in rows.by_output().items():
        bands = calibration_bands(predicted, rows.weights)
        mass = np.bincount(bands, rows.weights)
        means = ((np.bincount(bands, rows.weights * one) / mass) for one in (predicted, outcome))
        predicted_means, observed_means = (one.tolist() for one in means)
        count, masses = np.bincount(bands).tolist(), _if_weighted(rows, mass)
        curves.append(Calibration(labels[position], predicted_means, observed_means, count, masses))
    return curves


def confusion(rows: Predictions, labels: list[str]) -> Confusion:
    """How often each class is taken for each."""
    masses = _if_weighted(rows, rows.confusion(rows.weights))
    return Confusion(labels, rows.confusion(None).tolist(), masses)


def scatter(rows: Predictions) -> Scatter:
    """The same sample every time."""
    size = min(len(rows), _SCATTERED_ROWS)
    drawn = np.random.default_rng(0).choice(len(rows), size, replace=False)
    return Scatter(rows.actual[drawn].tolist(), rows.predicted[0, drawn].tolist())


def residuals(rows: Predictions) -> Residuals:
    """A few wild misses would squeeze all other rows into one bar, so they join the end bins."""
    low, high = weighted_quantiles(rows.errors, rows.weights, 200).points[[0, -1]]
    margin = 1e-9 * max(abs(low), abs(high)) or 0.5
    edges = np.linspace(low - margin, high + margin, _RESIDUAL_BINS + 1)
    errors = np.clip(rows.errors, low, high)
    counts, masses = (np.histogram(errors, edges, weights=one)[0] for one in (None, rows.weights))
    return Residuals(edges.tolist(), counts.tolist(), _if_weighted(rows, masses))


def _if_weighted(rows: Predictions, masses: np.ndarray) -> list | None:
    return masses.tolist() if (rows.weights != 1).any() else None


def _thinned(across: np.ndarray, up: np.ndarray) -> tuple[list[float], list[float]]:
    """Points evenly spaced along a curve that rises from (0, 0) to (1, 1)."""
    along = np.maximum.accumulate(across + up)
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _CURVE_POINTS)))
    return across[kept].tolist(), up[kept].tolist()
