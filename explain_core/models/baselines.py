"""Contributions on the response scale, against reference rows that are condensed to a few points.

With raw terms `z`, raw prediction `r` and response `g`, a row's contribution is

    φ_j(x) = mean over reference rows b of (z_j(x) − z_j(b)) · (g(r_x) − g(r_b)) / (r_x − r_b).

The slope is a function of `r_b` alone. If `g` is smooth, a polynomial through a few dozen nodes
equals it to rounding, so weights at those nodes stand for any number of reference rows.

Under softmax the slope is the class's gradient, averaged along the line from `r_b` to `r_x`, and
every class's terms count. That, and a `g` with kinks, needs the rows themselves, or groups of them.

"Outputs" here are the coupled ones only: all classes under softmax, and otherwise one.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from explain_core.engine.blocks import block_rows
from explain_core.engine.slopes import (
    add_over_points,
    adding_up,
    chebyshev_sums,
    chord_slopes,
    softmax_slopes,
)
from explain_core.models.response import Response

GROUPS = 128
GROUPED_SAMPLE = 10_000  # rows from which the groups are drawn
_NODE_COUNTS = (16, 24, 32, 40, 48, 64, 80, 96, 128, 192, 256)
_RESOLVED = 1e-12  # the last coefficients of g, against its largest value
_NEAR = 1e-6  # raw predictions closer than this, relatively, have the slope of their middle
# So many rows by so many points keep their slopes in the processor's cache.
_PAIRS_AT_ONCE, _POINTS_AT_ONCE = 2**16, 256
_FEW_ROWS = 64


class Baselines(NamedTuple):
    """What rows are compared with: reference rows, or points that stand for them.

    All but `raw` are weighted sums, so the baselines of several parts give sums that add up.
    """

    raw: np.ndarray  # outputs × points
    masses: np.ndarray  # per point; that of a node may be negative
    terms: np.ndarray  # outputs × terms × points
    responses: np.ndarray  # per output, over all the rows
    exact: bool = True  # False for groups

    @classmethod
    def of_rows(
        cls, response: Response, raw: np.ndarray, terms: np.ndarray, weights: np.ndarray
    ) -> "Baselines":
        """Each row as a point. `raw` is outputs × rows, and `terms` outputs × terms × rows."""
        return cls(raw, np.array(weights), terms * weights, response(raw) @ weights)

    @property
    def average(self) -> np.ndarray:
        """The mean response of each output."""
        return self.responses / self.masses.sum()

    def contributions(
        self, response: Response, output: int, raw: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """Terms × rows for one output, from rows given as in `of_rows`."""
        if response.shape == "linear":
            # Over so long a stretch, a large origin costs the slope no digits.
            slope = np.diff(response(np.array([[0, 2.0**60]]))).item() / 2.0**60
            return (terms[0] - self.terms[0] / self.masses) * slope
        sums = self.sums(response, output, raw, terms)
        return adding_up(sums, self.masses.sum(), response(raw)[output] - self.average[output])

    def sums(
        self, response: Response, output: int, raw: np.ndarray, terms: np.ndarray
    ) -> np.ndarray:
        """The same as weighted sums over the points, not yet divided by their mass."""
        ours, sums = np.ascontiguousarray(terms), np.zeros(terms.shape[1:])
        width = max(_POINTS_AT_ONCE, _PAIRS_AT_ONCE // 16 // max(raw.shape[1], 1))
        for points in _chunks(len(self.masses), width):
            theirs = np.empty((len(ours), 1 + len(sums), len(self.masses[points])))
            theirs[:, 0], theirs[:, 1:] = self.masses[points], self.terms[..., points]
            for first, slopes in self._slopes(response, output, points, raw):
                add_over_points(slopes, theirs, ours, first, sums)
        return sums

    def shifted(self, response: Response, output: int, shifts: np.ndarray) -> np.ndarray:
        """The mean response with each shift added to every row. `shifts` is outputs × shifts."""
        chunks = _chunks(shifts.shape[1], max(1, _PAIRS_AT_ONCE // len(self.masses)))
        raws = (shifts[:, chunk, None] + self.raw[:, None] for chunk in chunks)
        sums = [response(raw)[output] @ self.masses for raw in raws]
        return np.concatenate(sums) / self.masses.sum()

    def _slopes(
        self, response: Response, output: int, points: slice, raw: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray]]:
        """For each run of rows, its first, and the slopes as outputs × points × rows."""
        theirs, between = self.raw[:, points], partial(_chords, response)
        if response.shape == "softmax":
            along, spans = _quadrature(self.raw, self.exact)
            theirs, raw = _powers(theirs, 1 - along), _powers(raw, along)
            between = partial(_gradients, spans, output)
        size = block_rows(theirs.shape[-1], _PAIRS_AT_ONCE, _PAIRS_AT_ONCE)
        for rows in _chunks(raw.shape[-1], size):
            # Slopes are the same both ways, and quickest with the longer side last.
            if raw.shape[-1] < _FEW_ROWS:
                yield rows.start, between(raw[..., rows], theirs).transpose(0, 2, 1).copy()
            else:
                yield rows.start, between(theirs, raw[..., rows])


class ChebyshevNodes(NamedTuple):
    """Chebyshev nodes between two raw predictions."""

    middle: float
    reach: float
    size: int

    @classmethod
    def of(cls, response: Response, low: float, high: float) -> "ChebyshevNodes | None":
        """The fewest that resolve the response between these two. None if none do."""
        middle = low / 2 + high / 2
        for size in _NODE_COUNTS:
            nodes = cls(middle, max(high - middle, 1e-3 * max(1, abs(middle))), size)
            values = response(nodes.raw)[0]
            if np.abs(_fitting(size)[-4:] @ values).max() <= _RESOLVED * np.abs(values).max():
                return nodes
        return None

    @property
    def raw(self) -> np.ndarray:
        """Where they lie, as 1 × nodes."""
        return self.middle + self.reach * chebyshev.chebpts1(self.size)[None]

    def spread(self, raw: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Amounts × nodes, with `Σ_rows amount · h(raw) = Σ_nodes result · h(node)`."""
        sums = chebyshev_sums((raw[0] - self.middle) / self.reach, amounts, self.size)
        return sums @ _fitting(self.size)


class Groups(NamedTuple):
    """Each row belongs to the nearest of some raw predictions."""

    centres: np.ndarray  # outputs × groups

    @classmethod
    def of(cls, raw: np.ndarray) -> "Groups":
        """Halve the most scattered group of a sample along its longest side, again and again."""

        def scatter(group: np.ndarray) -> np.ndarray:
            return group.var(axis=1) * group.shape[1]

        # Under softmax, only the differences between the outputs matter.
        groups = [raw - raw.mean(axis=0) if len(raw) > 1 else raw]
        scatters = [scatter(groups[0]).sum()]
        while len(groups) < GROUPS and max(scatters) > 0:
            group = groups[widest := int(np.argmax(scatters))]
            side = group[scatter(group).argmax()]
            lower = side <= side.mean()
            if lower.all() or not lower.any():
                scatters[widest] = 0
                continue
            halves = [group[:, lower], group[:, ~lower]]
            groups[widest : widest + 1] = halves
            scatters[widest : widest + 1] = [scatter(half).sum() for half in halves]
        return cls(np.column_stack([group.mean(axis=1) for group in groups]))

    def spread(self, raw: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Amounts × groups: the sums of each group's rows."""
        nearest = (raw.T @ self.centres - (self.centres**2).sum(axis=0) / 2).argmax(axis=1)
        return np.array([np.bincount(nearest, own, self.centres.shape[1]) for own in amounts])


class Condenser(NamedTuple):
    """Turns any number of rows into baselines: add up their `sums`, and pass those to `finish`."""

    response: Response
    points: (
        ChebyshevNodes | Groups | None
    )  # None if the response is linear, where the mean row serves

    @classmethod
    def exact(cls, response: Response, ends: Callable[[], np.ndarray]) -> "Condenser | None":
        """One that loses nothing, if there is one. `ends` gives the least and the greatest raw."""
        if response.shape == "linear":
            return cls(response, None)
        nodes = None if response.shape == "softmax" else ChebyshevNodes.of(response, *ends())
        return nodes and cls(response, nodes)

    def sums(
        self, raw: np.ndarray, terms: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of a block of rows, given as to `Baselines.of_rows`."""
        # Nodes have their places. Other points lie at the mean of their rows.
        placing = raw[:0] if isinstance(self.points, ChebyshevNodes) else raw
        amounts = np.ascontiguousarray(np.vstack([np.ones(len(weights)), *terms, placing]))
        amounts *= weights
        spread = self.points.spread(raw, amounts) if self.points else amounts.sum(1, keepdims=True)
        return spread, self.response(raw) @ weights

    def finish(self, spread: np.ndarray, responses: np.ndarray) -> Baselines:
        """The baselines of all the rows whose sums these are."""
        outputs = len(responses)
        if isinstance(self.points, ChebyshevNodes):
            raw = self.points.raw
        else:
            spread, placing = np.split(spread[:, spread[0] > 0], [-outputs])
            raw = placing / spread[0]
        terms = spread[1:].reshape(outputs, (len(spread) - 1) // outputs, raw.shape[1])
        return Baselines(raw, spread[0], terms, responses, not isinstance(self.points, Groups))


def _chunks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, max(size, 1))]


@cache
def _fitting(size: int) -> np.ndarray:
    """The matrix that turns values at the nodes into Chebyshev coefficients."""
    angles = np.pi * (np.arange(size)[::-1] + 0.5) / size
    matrix = np.cos(np.arange(size)[:, None] * angles) * 2 / size
    matrix[0] /= 2
    return matrix


def _chords(response: Response, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The slope of the response between each two raw predictions, as 1 × starts × ends."""
    steps = _NEAR * np.maximum(1, np.abs(starts[0]))
    slopes, any_near = chord_slopes(*(np.vstack([r, response(r)]) for r in (starts, ends)), steps)
    if any_near:
        start, end = np.nonzero(np.isnan(slopes))
        middles, step = (starts[:, start] + ends[:, end]) / 2, steps[start]
        slopes[start, end] = (response(middles + step) - response(middles - step))[0] / (2 * step)
    return slopes[None]


def _gradients(spans: np.ndarray, output: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The same under softmax, from the `_powers` of both, as classes × starts × ends."""
    slopes = np.zeros((ends.shape[1], starts.shape[2], ends.shape[2]))
    softmax_slopes(starts.copy(), ends.copy(), spans, output, np.empty(ends.shape[2]), slopes)
    return slopes


def _quadrature(raw: np.ndarray, exact: bool) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre nodes on [0, 1] and their weights: more, the further apart the points lie.

    Groups need only so many that the error stays far below that of grouping.
    """
    longest = max(np.ptp(raw - one, axis=1).max() for one in raw) if raw.size else 0
    return _legendre(int(np.clip(8 + longest, 20, 96) if exact else np.clip(longest / 2, 6, 96)))


@cache
def _legendre(count: int) -> tuple[np.ndarray, np.ndarray]:
    points, spans = legendre.leggauss(count)
    return (points + 1) / 2, spans / 2


def _powers(raw: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`exp(share · raw)` as shares × outputs × rows, with each row's largest scaled to 1."""
    return np.ascontiguousarray(np.exp(shares[:, None, None] * (raw - raw.max(axis=0))))
