"""Exact weighted quantiles from sums alone, so that the rows may lie in many partitions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

# Measures each part of the rows and adds the results, as `RowSet.total` does. A part has `weights`.
Total = Callable[[Callable[[Any], tuple]], tuple]
Read = Callable[[Any], Iterable[np.ndarray]]

_DROPPED_BITS = 15  # of a float32, which leaves 256 buckets between one power of two and the next


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums per distinct key. The tallies of several partitions add up with `+`."""

    keys: np.ndarray  # ascending
    sums: np.ndarray  # amounts × keys

    @classmethod
    def of(cls, keys: np.ndarray, amounts: Iterable[np.ndarray]) -> "Tally":
        """From each row's key, and any number of amounts per row."""
        distinct, place = np.unique(keys, return_inverse=True)
        return cls(distinct, sums_by(place, amounts, len(distinct)))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally.of(np.append(self.keys, other.keys), np.hstack([self.sums, other.sums]))


def sums_by(groups: np.ndarray, amounts: Iterable[np.ndarray], size: int) -> np.ndarray:
    """Amounts × groups, from each row's group number."""
    return np.array([np.bincount(groups, amount, size) for amount in amounts], float)


class Quantiles(NamedTuple):
    """Where a column's finite values lie. All is empty or NaN if it has none."""

    points: np.ndarray  # the inner quantiles, interpolated as numpy and pandas do
    least: float
    greatest: float
    distinct: np.ndarray | None  # every value, if there are no more of them than parts
    whole: bool  # whether all values are whole numbers

    @property
    def edges(self) -> tuple[float, ...]:
        """The upper ends of all bins but the last: one bin per value, or bins of equal weight."""
        if self.distinct is not None:
            return tuple(self.distinct[:-1].tolist())
        edges = np.unique(self.points[self.points < self.greatest])
        return tuple(edges.tolist()) or (float(np.nextafter(self.greatest, -np.inf)),)


def quantiles_of(total: Total, read: Read, parts: int) -> list[Quantiles]:
    """The quantiles that cut each of some columns into `parts` of equal weight.

    `read` gives the columns of a partition. The first pass weighs coarse buckets, and the second
    lists the values of only those that hold a quantile. Whole-number weights equal repeated rows.
    """
    coarse = total(partial(_weigh_buckets, read))
    masses = [_positions(tally, parts) for tally in coarse]
    wanted = [_buckets_at(tally, at, parts) for tally, (at, _) in zip(coarse, masses, strict=True)]
    fine = total(partial(_list_values, read, wanted))
    return [
        _quantiles(tally, buckets, values, *at, parts)
        for tally, buckets, values, at in zip(coarse, wanted, fine, masses, strict=True)
    ]


def _counted(part: Any, read: Read) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    weights = part.weights
    weighed = weights > 0
    for values in read(part):
        kept = np.isfinite(values) & weighed
        yield (values, weights) if kept.all() else (values[kept], weights[kept])


def _buckets(values: np.ndarray) -> np.ndarray:
    """Numbers from 0 to 2¹⁷ that never fall as the values rise."""
    with np.errstate(over="ignore"):
        bits = (values.astype(np.float32) + np.float32(0)).view(np.int32)  # −0 becomes 0
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return (bits >> _DROPPED_BITS).astype(np.intp) + (1 << (31 - _DROPPED_BITS))


def _weigh_buckets(read: Read, part: Any) -> tuple[Tally, ...]:
    tallies = []
    for values, weights in _counted(part, read):
        buckets = _buckets(values)
        masses = np.bincount(buckets, weights)
        keys = np.flatnonzero(masses > 0)
        sums = np.zeros((3, len(keys)))
        # Only the totals of the count and of the fractions are needed, so they stand anywhere.
        sums[0], sums[1:, :1] = masses[keys], [[len(values)], [(values != np.rint(values)).sum()]]
        tallies.append(Tally(keys, sums))
    return tuple(tallies)


def _positions(coarse: Tally, parts: int) -> tuple[np.ndarray, np.ndarray]:
    """The mass below the two rows around each quantile (2 × quantiles), and its place between."""
    mass, count, _ = coarse.sums.sum(axis=1)
    row = min(1.0, mass / count) if count else 1.0  # the weight that counts as one row
    place = (mass / row - 1) * np.arange(1, parts) / parts
    lower = np.floor(place + 1e-9)
    return (np.array([lower, lower + 1]) + 0.5) * row, np.maximum(place - lower, 0)


def _buckets_at(coarse: Tally, masses: np.ndarray, parts: int) -> np.ndarray:
    if len(coarse.keys) <= parts:
        return coarse.keys
    found = np.searchsorted(np.cumsum(coarse.sums[0]), masses)
    return np.unique(coarse.keys.take([0, *found.ravel(), len(coarse.keys)], mode="clip"))


def _list_values(read: Read, wanted: list[np.ndarray], part: Any) -> tuple[Tally, ...]:
    tallies = []
    for (values, weights), buckets in zip(_counted(part, read), wanted, strict=True):
        is_wanted = np.zeros(1 << (32 - _DROPPED_BITS), bool)
        is_wanted[buckets] = True
        chosen = np.flatnonzero(is_wanted[_buckets(values)])
        tallies.append(Tally.of(values[chosen].astype(float), [weights[chosen]]))
    return tuple(tallies)


def _quantiles(
    coarse: Tally,
    wanted: np.ndarray,
    fine: Tally,
    masses: np.ndarray,
    between: np.ndarray,
    parts: int,
) -> Quantiles:
    values = fine.keys
    if not len(values):
        return Quantiles(values, np.nan, np.nan, values, True)
    unlisted = np.cumsum(np.where(np.isin(coarse.keys, wanted), 0, coarse.sums[0]))
    running = np.cumsum(fine.sums[0]) + unlisted[np.searchsorted(coarse.keys, _buckets(values))]
    lower, upper = values.take(np.searchsorted(running, masses), mode="clip")
    distinct = values if max(len(values), len(coarse.keys)) <= parts else None
    points = lower + between * (upper - lower)
    return Quantiles(points, values[0], values[-1], distinct, not coarse.sums[2].any())
