"""Weak segments: subgroups in which the model misses. Half the rows find them, half confirm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.quantiles import Tally, sums_by
from explain_core.data.subgroups import Subgroup
from explain_core.diagnose.fit import Fit
from explain_core.diagnose.groups import Grouping, groups_of
from explain_core.diagnose.outcomes import (
    LEAST_ROWS,
    Observed,
    checked_rows,
    outcome_terms,
    z_limit,
)
from explain_core.engine.blocks import map_blocks
from explain_core.engine.pair_sums import sum_pairs
from explain_core.errors import InputError
from explain_core.explain.choices import output_position
from explain_core.explain.measure import Measure
from explain_core.explain.rows import Rows, RowSet, Sums, merge_sums
from explain_core.models.model import Model, check_is_model
from explain_core.progress import stage, tracked
from explain_core.text.words import counted, quoted

_PARTS, _MOST_LEVELS = 24, 62
_MOST_PAIRED = 40  # columns; of more, those that look worst alone
_LOTS, _LOT_BITS = 127, 7
_KINDS_PER_ROW = 10
_MOST_CANDIDATES = 63 - _LOT_BITS  # each takes a bit of one key
_MOST_TRIED = 8
_LEAST_Z = 3.0  # in the search, to be worth trying on the other half
_LEAST_HALF = LEAST_ROWS // 2
# What a segment must gain, in z², for each end or level that it names, and for a second column.
_TERM_COST, _COLUMN_COST = 3.0, 5.0
_BLOCK_ROWS = 2**17
_WORK = "Looking for weak segments"


@dataclass(frozen=True, repr=False, eq=False)
class WeakSegments(Fit):
    """The confirmed segments, worst first, with the figures of all their rows.

    `tried` is how many the search put forward for confirmation.
    """

    subgroups: tuple[Subgroup, ...]
    tried: int

    @property
    def title(self) -> str:
        return f"{counted(len(self.subgroups), 'weak segment')} in {counted(self.row_count)}"

    @property
    def heading(self) -> str:
        return "Where the model misses"


class _Sets(NamedTuple):
    """The conditions that are tried on one column, as sets of its groups."""

    members: np.ndarray  # sets × groups, 0 or 1
    costs: np.ndarray
    plain: np.ndarray  # the positions of those that open the search in a pair of columns


class _Candidate(NamedTuple):
    score: float
    members: dict[int, np.ndarray]  # by column, which of its groups belong


def weak_segments(
    model: Model, frame: Any, *, columns: Sequence[str] | None = None, output: Level | None = None
) -> WeakSegments:
    """Subgroups of one or two conditions in which actual and predicted differ beyond luck.

    Half the rows are searched, and the best few segments are tested on the other half, allowing
    for their number. A right model gets any in under one run of twenty. A segment must also differ
    from the other rows, so a model that is merely too high everywhere has none.

    Args:
        model: Any Glassboost model.
        frame: A pandas or Dask DataFrame with the target.
        columns: What the conditions may name. By default the features, and of the frame's other
            columns the protected ones and those that refining left out.
        output: The class, in a model of many.

    Returns:
        A result with `.subgroups`, worst first, and a `.table` like that of `fit_by`.
    """
    check_is_model(model)
    named = [columns] if isinstance(columns, str) else columns
    optional = {one.name: one.columns for one in model.schema.spare}
    optional |= {name: (name,) for name in model.schema.protected}
    rows = checked_rows(
        model, frame, *(optional if named is None else named), model.schema.group or ""
    )
    if named is None:
        present = set(rows.columns)
        named = [*model.features, *(name for name, own in optional.items() if present >= set(own))]
    if not len(named):
        raise InputError("Name at least one column to search, or leave `columns` out.")
    asked = tuple(dict.fromkeys(named)), output_position(model, output)
    return rows.remember(("weak segments", *asked), partial(_weak_segments, rows, *asked))


def _weak_segments(rows: RowSet, names: tuple[str, ...], position: int) -> WeakSegments:
    overall = _enough_outcomes(rows, position)
    with stage(_WORK, 0, 0.3):
        groups = rows.remember(
            ("searched groups", names), lambda: groups_of(rows, names, _PARTS, _MOST_LEVELS)
        )
    if wide := [own.feature.name for own in groups if own.bins.size > np.iinfo(np.uint8).max]:
        raise InputError(f"{quoted(wide)} spans too many years to be searched. Leave it out.")
    search = _SegmentSearch(groups, position, len(rows))
    candidates = _candidates(rows, search, overall.dispersion)
    with stage(_WORK, 0.85, 1):
        tally: Any = rows.total(partial(_tally, search, candidates))[0]
    confirmed, tried = _confirmed(tally, len(candidates), overall)

    sums = np.array([tally.sums @ _holding(tally, at) for at in confirmed]).reshape(-1, 8).T
    observed = overall.grouped(sums)
    # By the squared error that mending each would save, which no noisy segment can hide.
    order = np.argsort(-(observed.excess**2) / observed.masses, kind="stable")
    conditions = [
        [
            (search.columns[column].feature, search.columns[column].condition(member))
            for column, member in candidates[confirmed[at]].members.items()
        ]
        for at in order
    ]
    return WeakSegments(
        tuple(" and ".join(one.describe(f.label) for f, one in own) for own in conditions),
        observed[order],
        overall,
        Measure.for_model(rows.model, "response", position),
        tuple(Subgroup(tuple(one for _, one in own)) for own in conditions),
        tried,
    )


def _enough_outcomes(rows: RowSet, output: int) -> Observed:
    overall = Observed.required(rows, output)
    if overall.counts[0] < 2 * LEAST_ROWS:
        raise InputError(
            f"With an outcome in only {counted(overall.counts[0])}, a weak segment cannot be told "
            f"from luck. It takes at least {2 * LEAST_ROWS}."
        )
    if overall.is_one_class:
        raise InputError(
            "All these rows have the same outcome, so there are no segments to tell apart. Choose "
            "a wider subgroup, or wait until more outcomes are known."
        )
    return overall


@dataclass(frozen=True, eq=False)
class _SegmentSearch:
    """What a partition needs in order to measure its rows."""

    columns: list[Grouping]
    output: int
    row_count: int

    def codes(self, rows: Rows) -> np.ndarray:
        """Each row's group, as columns × rows."""

        def code() -> np.ndarray:
            frame, columns = rows.frame, tracked(self.columns, len(self.columns))
            return np.array([own.codes(frame).astype(np.uint8) for own in columns])

        return rows.remember(tuple(own.bins for own in self.columns), code)

    def lots(self, rows: Rows) -> np.ndarray:
        """Per row, 0 for the half that is searched, or else one of `_LOTS` random lots from 1.

        A customer's rows, and copies of a row, draw the same, since they are no fresh evidence.
        The draw is a hash, so it is the same in any order and any partitions.
        """
        key = "lots", self.row_count, *(own.bins for own in self.columns)
        return rows.remember(key, partial(self._drawn, rows)).astype(np.int64)

    def _drawn(self, rows: Rows) -> np.ndarray:
        group, index = rows.model.schema.group, rows.index
        kinds = math.prod(max(own.bins.size - 2, 1) for own in self.columns)
        if group and group in rows.columns:
            labels = rows.frame[group]
        elif kinds > _KINDS_PER_ROW * self.row_count:  # so rows are rarely alike by chance
            labels = pd.DataFrame(self.codes(rows).T, copy=False)
        else:
            labels = index if 4 * index.nunique() > len(index) else pd.RangeIndex(len(index))
        drawn = pd.util.hash_pandas_object(labels, index=False).to_numpy() >> np.uint64(32)
        return np.maximum(drawn.astype(np.int64) % (2 * _LOTS) - _LOTS + 1, 0).astype(np.uint8)

    def half(self, dispersion: float, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The searched half's codes, and each row's count, excess and variance as rows × 3."""
        searched = np.flatnonzero(self.lots(rows) == 0)
        terms = outcome_terms(rows.take(searched), self.output)
        # A row's own miss keeps an outlier in check, and the model's noise a run of zeros.
        variance = (terms[6] + dispersion * terms[7]) / 2
        amounts = np.column_stack([terms[0], terms[2] - terms[3], variance])
        return self.codes(rows).take(searched, axis=1), amounts


def _single_sums(search: _SegmentSearch, dispersion: float, rows: Rows) -> Sums:
    codes, amounts = search.half(dispersion, rows)
    amounts = amounts.T.copy()
    return tuple(
        sums_by(own, amounts, groups.bins.size)
        for own, groups in zip(codes, search.columns, strict=True)
    )


def _pair_sums(
    search: _SegmentSearch, dispersion: float, paired: np.ndarray, offsets: np.ndarray, rows: Rows
) -> Sums:
    codes, amounts = search.half(dispersion, rows)

    def sum_block(block: slice) -> Sums:
        return (sum_pairs(np.ascontiguousarray(codes[paired, block]), offsets, amounts[block]),)

    return merge_sums(map_blocks(sum_block, len(amounts), _BLOCK_ROWS))


def _candidates(rows: RowSet, search: _SegmentSearch, dispersion: float) -> list[_Candidate]:
    """Of each column and pair of columns, the best segment in either direction. The best first."""
    with stage(_WORK, 0.3, 0.6):
        singles = rows.total(partial(_single_sums, search, dispersion))
    everyone = singles[0].sum(axis=1)
    sets = [_sets(*own) for own in zip(search.columns, singles, strict=True)]
    alone = [
        _scores(sums @ own.members.T, everyone) - own.costs
        for sums, own in zip(singles, sets, strict=True)
    ]
    found = [
        _Candidate(own.max(), {column: sets[column].members[own.argmax()] > 0})
        for column, both in enumerate(alone)
        for own in both
    ]
    paired = np.sort(np.argsort([-both.max() for both in alone], kind="stable")[:_MOST_PAIRED])
    offsets = np.cumsum([0, *(search.columns[column].bins.size for column in paired)])
    with stage(_WORK, 0.6, 0.85):
        (sums,) = rows.total(partial(_pair_sums, search, dispersion, paired, offsets))
    for (i, first), (j, second) in combinations(enumerate(paired.tolist()), 2):
        table = np.moveaxis(sums[offsets[i] : offsets[i + 1], offsets[j] : offsets[j + 1]], 2, 0)
        for way, score, a, b in _best_pairs(table.copy(), sets[first], sets[second], everyone):
            if score > max(alone[first][way, a], alone[second][way, b]):
                members = {first: sets[first].members[a] > 0, second: sets[second].members[b] > 0}
                found.append(_Candidate(score, members))
    found.sort(key=lambda one: -one.score)
    return [one for one in found[:_MOST_CANDIDATES] if one.score > 0]


def _sets(groups: Grouping, sums: np.ndarray) -> _Sets:
    """Each single group, all but the gaps, and each run of ranges or of levels that miss alike."""
    size, ranges = groups.bins.size, groups.bins.ranges
    place = np.arange(size)
    if ranges:
        starts, ends = np.triu_indices(ranges + 1, 1)
        runs = (starts[:, None] <= place) & (place < ends[:, None])
        terms = (starts > 0).astype(int) + (ends < ranges)
        plain = (terms == 1) | (ends - starts == 1) | ((starts % 4 == 0) & (ends % 4 == 0))
        runs, terms, plain = runs[terms > 0], terms[terms > 0], plain[terms > 0]
        alone = place[ranges:]
    else:
        alone = np.delete(place, -2)  # "all others" is no condition
        held = alone[sums[2, alone] > 0]
        order = held[np.argsort(sums[1, held] / np.sqrt(sums[2, held]), kind="stable")]
        lowest = np.array([np.isin(place, order[:count]) for count in range(1, len(order))], bool)
        highest = np.isin(place, order) & ~lowest.reshape(-1, size)
        runs = np.vstack([lowest.reshape(-1, size), highest])
        terms = np.minimum(runs.sum(axis=1), len(order) - runs.sum(axis=1))
        plain = np.ones(len(runs), bool)
    members = np.vstack([place == alone[:, None], place < size - 1, runs])
    ones = np.ones(len(alone) + 1, int)
    plain = np.flatnonzero(np.append(ones, plain))
    return _Sets(members.astype(float), _TERM_COST * np.append(ones, terms), plain)


def _best_pairs(
    table: np.ndarray, first: _Sets, second: _Sets, everyone: np.ndarray
) -> Iterator[tuple[int, float, int, int]]:
    """Per direction, the best two plain sets, with each then improved among all of its column's."""

    def scores(left: Any, right: Any) -> np.ndarray:
        sums = first.members[left] @ table @ second.members[right].T
        return _scores(sums, everyone) - (
            first.costs[left, None] + second.costs[right] + _COLUMN_COST
        )

    for way, plain in enumerate(scores(first.plain, second.plain)):
        if plain.max() > 0:
            b = second.plain[plain.argmax() % plain.shape[1]]
            a = int(scores(slice(None), [b])[way].argmax())
            improved = scores([a], slice(None))[way, 0]
            yield way, improved.max(), a, int(improved.argmax())


def _scores(sums: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """From the count, excess and variance along the first axis: ±z², for each direction.

    The first direction is that of predictions that are too low. Too few rows score nothing.
    """
    count, excess, variance = sums
    z = _surprise(excess, variance, *everyone[1:])
    z *= np.abs(z) * ((count >= _LEAST_HALF) & (count <= everyone[0] - _LEAST_HALF))
    return np.array([z, -z])


@np.errstate(all="ignore")
def _surprise(excess: np.ndarray, variance: np.ndarray, total: Any, whole: Any) -> np.ndarray:
    """The smaller of two z-scores: against no miss at all, and against the other rows' miss."""
    share = variance / whole
    against_rest = (excess - share * total) / np.sqrt(np.maximum(1 - share, 1e-9))
    agreed = np.minimum(np.maximum(against_rest, np.minimum(excess, 0)), np.maximum(excess, 0))
    return agreed / np.sqrt(np.maximum(variance, 1e-300))


def _tally(search: _SegmentSearch, candidates: list[_Candidate], rows: Rows) -> tuple[Any, ...]:
    """The sums of `Observed` by a key: the lot in its low bits, then a bit for each candidate."""
    codes, keys = search.codes(rows), search.lots(rows)
    for bit, candidate in enumerate(candidates, _LOT_BITS):
        inside = [member.take(codes[column]) for column, member in candidate.members.items()]
        keys |= np.logical_and.reduce(inside).astype(np.int64) << bit
    return (Tally.of(keys, outcome_terms(rows, search.output)),)


def _holding(tally: Tally, candidate: int) -> np.ndarray:
    return tally.keys >> (candidate + _LOT_BITS) & 1 == 1


def _confirmed(tally: Tally, count: int, overall: Observed) -> tuple[list[int], int]:
    """The candidates that hold on the other half, and how many were tried there."""
    lots = tally.keys % (1 << _LOT_BITS)

    def surprise(candidate: int, among: np.ndarray) -> float:
        inside = among & _holding(tally, candidate)
        both = overall.grouped(
            tally.sums @ np.column_stack([inside, among & ~inside]).astype(float)
        )
        if both.counts[0] < _LEAST_HALF:
            return 0.0
        # Rows that resemble each other miss together, which shows in the sums of their lots.
        by_lot = np.bincount(lots[inside], (tally.sums[2] - tally.sums[3])[inside])[1:]
        variance = both.variance * max(1, by_lot @ by_lot / (both.variance[0] or 1))
        return float(_surprise(both.excess[0], variance[0], both.excess.sum(), variance.sum()))

    tried: list[tuple[int, float]] = []
    free = lots == 0
    for candidate in range(count):
        # It must still stand out without the rows of the better ones.
        if len(tried) < _MOST_TRIED and abs(z := surprise(candidate, free)) >= _LEAST_Z:
            tried.append((candidate, np.sign(z)))
            free &= ~_holding(tally, candidate)
    confirmed, free = [], lots > 0
    for candidate, direction in tried:
        if direction * surprise(candidate, free) > z_limit(len(tried), sides=1):
            confirmed.append(candidate)
            free &= ~_holding(tally, candidate)
    return confirmed, len(tried)
