"""Levers: for each row, the best new values of a few features that the user can change."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explain_core.data.columns import distinct_values
from explain_core.data.levels import Level, level_positions
from explain_core.data.schema import Feature
from explain_core.engine.bitsets import bitset_rows
from explain_core.engine.blocks import kernel, map_blocks
from explain_core.errors import InputError
from explain_core.explain.choices import output_position, positions_of
from explain_core.explain.dependence import RowCurves
from explain_core.explain.grid import Grid
from explain_core.explain.measure import Measure
from explain_core.explain.results import Result
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.explain.wording import value_text
from explain_core.models.model import Model
from explain_core.text.words import quoted

# For a number, the least and the greatest value allowed, or None for an open end. Else the levels.
Limits = Mapping[str, Sequence[Any]]

_MOST_COMBINATIONS = 20_000_000  # for one row
_ROUNDING = 1e-11  # as a share of all that a prediction adds up
_OWN_COLUMNS = ("prediction", "best")


@dataclass(frozen=True, repr=False, eq=False)
class Levers(Result):
    """By row: its `prediction`, the `best` one within reach, and each lever's value there.

    A lever that does not help keeps the row's own value. This is the model's view, and no proof
    that making the change would have that effect.
    """

    features: tuple[Feature, ...]
    values: pd.DataFrame
    direction: int
    changes: int
    measure: Measure

    @property
    def title(self) -> str:
        aim = "raise" if self.direction > 0 else "lower"
        return f"The changes that would most {aim} the predicted {self.measure.label}"

    @property
    def table(self) -> pd.DataFrame:
        return self.values

    def new_values(self, feature: Feature) -> pd.Series:
        """One lever's column of the table."""
        return self.values[_column_name(feature)]

    def describe(self, frame: pd.DataFrame) -> list[str]:
        """For each of the rows that were searched, such as "fee: 45 → 20; plan: basic → gold"."""
        changes = []
        for feature in self.features:
            old = feature.series(frame) if feature.categorical else pd.Series(feature.values(frame))
            changes.append(_change_texts(feature, old, self.new_values(feature)))
        return ["; ".join(filter(None, own)) for own in zip(*changes, strict=True)]


def _change_texts(feature: Feature, old: pd.Series, new: pd.Series) -> np.ndarray:
    """Each row's change in words, or None. Each distinct pair of values is worded once."""
    (starts, olds), (ends, news) = distinct_values(old), distinct_values(new)
    place = {value: at for at, value in enumerate(news)}
    staying = np.array([*(place.get(value, -1) for value in olds), -1])[starts]
    moved = np.flatnonzero((ends >= 0) & (ends != staying))
    pairs, distinct = pd.factorize(starts[moved] * len(news) + ends[moved])
    olds.append(None)  # a gap is at -1
    words, texts = partial(value_text, feature, digits=12), np.full(len(old), None)
    after = cache(lambda end: words(news[end]))
    each = zip(*(own.tolist() for own in np.divmod(distinct, len(news))), strict=True)
    worded = [f"{feature.label}: {words(olds[start])} → {after(end)}" for start, end in each]
    texts[moved] = np.array(worded, object)[pairs]
    return texts


class _Lever(NamedTuple):
    """The cells to which a feature may move, with the least and greatest value seen in each."""

    grid: Grid
    lows: np.ndarray
    highs: np.ndarray


def best_changes(
    reference: RowSet,
    rows: RowSet,
    features: Sequence[str],
    direction: int = -1,
    changes: int = 2,
    limits: Limits | None = None,
    output: Level | None = None,
) -> Levers:
    """Search every combination of cells of at most `changes` of the features, for each row.

    A new value occurs in the reference, lies within the `limits`, and is neither a gap nor a
    special code. Of equally good moves, the one with the fewest and the shortest changes is taken.
    """
    model = reference.model
    positions = positions_of(model, [features] if isinstance(features, str) else features)
    chosen = tuple(model.schema.features[position] for position in positions)
    if direction not in (-1, 1):
        raise InputError(f"`direction` must be -1 to lower or 1 to raise, not {direction!r}.")
    if not isinstance(changes, int | np.integer) or changes < 1:
        raise InputError(f"`changes` must be a whole number of 1 or more, not {changes!r}.")
    limits = dict(limits or {})
    if strays := set(limits) - {feature.name for feature in chosen}:
        raise InputError(f"There are limits for {quoted(strays)}, which is not among the levers.")
    levers = [
        _lever(reference, position, limits.get(feature.name))
        for position, feature in zip(positions, chosen, strict=True)
    ]
    position = output_position(model, output)
    search = _LeverSearch(model, levers, direction, min(int(changes), len(levers)), position)
    kinds = dict.fromkeys(_OWN_COLUMNS, "float64")
    kinds |= {_column_name(one): "object" if one.categorical else "float64" for one in chosen}
    table = rows.map(search.table, pd.DataFrame(columns=list(kinds)).astype(kinds))
    measure = Measure.for_model(model, "response", position)
    return Levers(chosen, table, direction, int(changes), measure)


def _column_name(feature: Feature) -> str:
    return f"{feature.name} (new)" if feature.name in _OWN_COLUMNS else feature.name


def _lever(reference: RowSet, position: int, limit: Sequence[Any] | None) -> _Lever:
    feature = reference.model.schema.features[position]
    allowed = _allowed(feature, limit)
    (seen,) = reference.remember(
        ("lever", position, allowed),
        lambda: reference.total(partial(_seen, position, allowed), np.minimum),
    )
    cells = np.flatnonzero(np.isfinite(seen[0]))
    if not len(cells):
        within = "" if limit is None else " within those limits"
        raise InputError(
            f"No training row has a value of '{feature.label}'{within}, so there is none to move "
            "to. Widen the limits, or choose another lever."
        )
    grid = Grid(position, cells, np.arange(seen.shape[1]))
    return _Lever(grid, seen[0, cells], -seen[1, cells])


def _allowed(feature: Feature, limit: Sequence[Any] | None) -> tuple[float, ...]:
    """The positions of the allowed levels, or the two ends of the allowed range."""
    if feature.levels is not None:
        listed = feature.levels[: len(feature.levels) - feature.pooled]
        wanted = listed if limit is None else [limit] if isinstance(limit, str) else list(limit)
        places = level_positions(pd.Series(wanted, dtype=object), listed, np.nan)
        if unknown := [level for level, at in zip(wanted, places, strict=True) if np.isnan(at)]:
            raise InputError(
                f"'{feature.label}' has no level {quoted(unknown)}. Choose from {quoted(listed)}."
            )
        return tuple(places.tolist())
    try:
        low, high = (None, None) if limit is None else limit
        return -math.inf if low is None else float(low), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        raise InputError(
            f"The limits of '{feature.label}' must be its least and its greatest value, as in "
            "(10, 50). None leaves an end open."
        ) from None


def _seen(position: int, allowed: tuple[float, ...], rows: Rows) -> Sums:
    """Per cell, the least and the negated greatest allowed value; inf if there is none."""
    feature, values = rows.model.schema.features[position], rows.column(position)
    if feature.categorical:
        usable = np.isin(values, allowed)
    else:
        usable = (allowed[0] <= values) & (values <= allowed[1]) & ~np.isin(values, feature.special)
    usable &= np.isfinite(values)
    seen = np.full((2, rows.model.ensemble.cells.sizes[position]), np.inf)
    for own, sign in zip(seen, (1, -1), strict=True):
        np.minimum.at(own, rows.cells_of(position)[usable], sign * values[usable])
    return (seen,)


class _LeverSearch:
    """Holds no rows, so it can travel to a cluster's workers."""

    def __init__(
        self, model: Model, levers: list[_Lever], direction: int, changes: int, output: int
    ) -> None:
        self._model, self._levers, self._direction, self._output = model, levers, direction, output
        self._least = _ROUNDING * model.ensemble.magnitude
        sizes = [len(lever.grid.cells) for lever in levers]
        _check_size(sizes, changes)
        largest_first = np.argsort(sizes)[::-1].tolist()
        self._sets = [
            chosen for count in range(changes) for chosen in combinations(largest_first, count + 1)
        ]
        # The two levers with most cells are searched at once, for each setting of the others.
        self._curves = {
            inner: RowCurves(model.ensemble, [levers[at].grid for at in inner])
            for inner in {chosen[:2] for chosen in self._sets}
        }

    def table(self, rows: Rows) -> pd.DataFrame:
        """The table of `Levers` for some rows."""
        model, raw = self._model, rows.raw
        largest = max(curves.size for curves in self._curves.values())
        blocks = map_blocks(
            lambda block: self._best(rows.codes(block), raw[:, block]),
            len(rows),
            bitset_rows(model.ensemble.cells.offsets, 4 * largest),
        )
        moves = np.hstack(list(blocks))
        codes, frame, new = rows.codes(slice(None)).copy(), rows.frame, {}
        for (grid, lows, highs), move in zip(self._levers, moves, strict=True):
            feature, moved = model.schema.features[grid.feature], move >= 0
            cells, own = grid.cells[move], codes[grid.feature]
            # Of a cell's values, the one nearest to where the row stands.
            values = np.where(cells > own, lows[move], highs[move])
            if feature.levels is None:
                column = np.where(moved, values, feature.values(frame))
            else:
                levels = np.array(feature.levels, object)[values.astype(int)]
                column = np.where(moved, levels, feature.series(frame).to_numpy(object))
            new[_column_name(feature)] = pd.Series(column, rows.index, column.dtype)
            own[moved] = cells[moved]
        both = (model.respond(own)[self._output] for own in (raw, model.ensemble.predict(codes)))
        return pd.DataFrame(dict(zip(_OWN_COLUMNS, both, strict=True)) | new, rows.index)

    def _best(self, codes: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """Levers × rows: the place of each new cell among the lever's own, or -1 to stay."""
        count = codes.shape[1]
        moves, merits = np.full((len(self._levers), count), -1), self._direction * self._aim(raw)
        efforts = [self._effort(lever, codes) for lever in self._levers]
        for chosen in self._sets if count else ():
            inner, outer = chosen[:2], chosen[2:]
            first, second, *_ = *(efforts[at] for at in inner), np.zeros((1, count))
            for setting in product(*(range(len(efforts[at])) for at in outer)):
                # Each further change must gain more than rounding could.
                changed, effort = codes.copy(), np.full(count, 4 * self._least * len(chosen))
                for at, place in zip(outer, setting, strict=True):
                    grid = self._levers[at].grid
                    changed[grid.feature] = grid.cells[place]
                    effort += efforts[at][place]
                options = self._aim(self._curves[inner].of_codes(changed, raw))
                if len(inner) == 1:
                    options = options[self._levers[inner[0]].grid.cells]
                merit, best = np.full(count, -np.inf), np.zeros(count, np.int64)
                options = np.ascontiguousarray(options)
                find_best(options, float(self._direction), first, second, merit, best)
                merit -= effort
                better = np.flatnonzero(merit > merits)
                places = [best[better] // len(second), best[better] % len(second)][: len(inner)]
                merits[better], moves[:, better] = merit[better], -1
                for at, cell in zip(chosen, (*places, *setting), strict=True):
                    moves[at, better] = cell
        return moves

    def _aim(self, raw: np.ndarray) -> np.ndarray:
        """What is to be moved. With one output the link never falls, so it can be left out."""
        return raw[0] if len(raw) == 1 else self._model.respond(raw)[self._output]

    def _effort(self, lever: _Lever, codes: np.ndarray) -> np.ndarray:
        """Cells × rows: a cost of moving that is too small to do more than break ties."""
        feature, cells = lever.grid.feature, lever.grid.cells
        steps = np.abs(cells[:, None] - codes[feature].astype(np.int64))
        return steps * (self._least / len(lever.grid.groups))


@kernel
def find_best(
    options: np.ndarray,
    direction: float,
    first: np.ndarray,
    second: np.ndarray,
    merits: np.ndarray,
    places: np.ndarray,
) -> None:
    """Raise each row's merit to that of its best option, and write that option's place.

    `first` and `second` are two levers' efforts, as cells × rows, and `options` is the product of
    those cells × rows. A merit is `direction · option` less both efforts. The first best one wins.
    """
    for place in range(len(options)):
        own, one, other = options[place], first[place // len(second)], second[place % len(second)]
        for i in range(len(merits)):
            merit, known = direction * own[i] - one[i] - other[i], merits[i]
            places[i] = place if merit > known else places[i]
            merits[i] = merit if merit > known else known


def _check_size(sizes: list[int], changes: int) -> None:
    by_count = np.array([1.0])  # how many combinations there are of no change, of one, of two, …
    for size in sizes:
        by_count = np.convolve(by_count, [1, size])[: changes + 1]
    if by_count.sum() > _MOST_COMBINATIONS:
        raise InputError(
            f"That makes {by_count.sum():,.0f} combinations for each row, and the limit is "
            f"{_MOST_COMBINATIONS:,}. Allow fewer changes, or set limits on the levers."
        )
