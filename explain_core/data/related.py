"""Related columns: those that repeat another, and those that are closely tied to another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from explain_core.data.columns import Kind, distinct_values, numbers_of
from explain_core.data.guesses import sample_of
from explain_core.data.schema import Schema
from explain_core.data.special import amounts_of
from explain_core.limits import MAX_LEVELS

STRONG = 0.7
_FIRST_ROWS, _SAMPLE_ROWS = 128, 3_000
# Chance would give such an agreement once in e to the power of this.
_LEAST_EVIDENCE = 25
# With fewer rows to each level, a fine column cannot carry a coarse one's effect alone.
_ROWS_PER_LEVEL = 30
_MOST_PARTNERS = 4
_FEW_VALUES, _MOST_TIED_LEVELS, _MOST_INDICATORS = 12, 40, 3_000


@dataclass(frozen=True)
class Repeat:
    """The column `name` says nothing that `of` does not. A `twin` says just as much."""

    name: str
    of: str
    twin: bool

    @property
    def reason(self) -> str:
        """Why the column starts off."""
        how = f"It says the same as '{self.of}'" if self.twin else f"'{self.of}' determines it"
        return f"{how}, and the two would share one effect."


def find_repeats(frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> list[Repeat]:
    """Among these columns of numbers and levels, each that another determines in every row.

    A number determines only what rises, falls or is banded along it. The finest columns' repeats
    come first. Of twins, the one to keep is a category if there is one, and else the first.
    """
    names = list(kinds)
    if len(names) < 2:
        return []
    is_number = np.array([kinds[name] == "numeric" for name in names])
    sample = sample_of(frame, _SAMPLE_ROWS).sample(frac=1, random_state=0)
    codes = np.array([_codes(sample[name], kinds[name]) for name in names], np.int16)
    first, sizes = codes[:, :_FIRST_ROWS].copy(), codes.max(axis=1) + 1 + (codes.min(axis=1) < 0)

    @cache
    def whole(position: int) -> np.ndarray:
        return _codes(frame[names[position]], kinds[names[position]])

    repeats, twins = [], set()
    for fine in np.lexsort((is_number, -sizes)):
        others = np.flatnonzero(_follow(first, is_number, first[fine], is_number[fine]))
        others = others[_follow(codes[others], is_number[others], codes[fine], is_number[fine])]
        for coarse in others:
            if coarse == fine or (fine, coarse) in twins:
                continue
            if _evidence(codes[coarse], codes[fine], is_number[fine]) < _LEAST_EVIDENCE:
                continue
            if not _follow(whole(coarse)[None], is_number[[coarse]], whole(fine), is_number[fine]):
                continue
            levels = len(pd.unique(whole(fine)))
            twin = levels == len(pd.unique(whole(coarse)))
            if twin or is_number[fine] or levels <= min(MAX_LEVELS, len(frame) / _ROWS_PER_LEVEL):
                repeats.append(Repeat(names[coarse], names[fine], twin))
                twins.add((coarse, fine))
    return repeats


def _codes(column: pd.Series, kind: Kind) -> np.ndarray:
    """Each row's position among the distinct values, which rise for numbers. -1 for a gap."""
    if kind == "numeric":
        return pd.factorize(numbers_of(column), sort=True)[0]
    return distinct_values(column)[0]


def _follow(
    columns: np.ndarray, are_numbers: np.ndarray, fine: np.ndarray, is_number: bool
) -> np.ndarray:
    """For each of columns × rows of codes, whether the codes in `fine` determine it."""
    order = np.argsort(fine, kind="stable")
    steps, is_tie = np.diff(columns[:, order]), np.diff(fine[order]) == 0
    follows = np.count_nonzero(steps[:, is_tie], axis=1) == 0
    if not is_number:
        return follows
    filled = order[fine[order] >= 0]
    steps = steps[:, len(order) - len(filled) :]
    monotone = (steps.min(axis=1, initial=0) == 0) | (steps.max(axis=1, initial=0) == 0)
    for band in np.flatnonzero(follows & ~are_numbers):
        monotone[band] = np.count_nonzero(steps[band]) < len(pd.unique(columns[band, filled]))
    return follows & monotone


def _evidence(coarse: np.ndarray, fine: np.ndarray, is_ordered: bool) -> float:
    """Minus the logarithm of the chance that unrelated columns would agree so well."""
    surprise = -np.log(np.bincount(coarse + 1)[coarse + 1] / len(coarse))
    if is_ordered:  # then only one row is free to take any value
        return float(surprise.sum() - surprise.max())
    # The first row of each level could have had any value.
    return float(surprise.sum() - surprise[np.unique(fine, return_index=True)[1]].sum())


def with_partners(schema: Schema, frame: pd.DataFrame) -> Schema:
    """The schema, with each feature's close partners in these rows."""
    sample = sample_of(frame, _SAMPLE_ROWS)
    columns = {
        feature.name: (amounts_of(values, feature.special), feature.categorical)
        for feature, values in zip(schema.features, schema.columns(sample), strict=True)
    }
    found = _partners(columns)
    features = tuple(replace(one, partners=found.get(one.name, ())) for one in schema.features)
    return replace(schema, features=features)


def column_partners(frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> dict[str, tuple[str, ...]]:
    """The same for columns of numbers and levels, before there is a schema."""
    sample = sample_of(frame, _SAMPLE_ROWS)
    codes = {name: _codes(sample[name], kind) for name, kind in kinds.items()}
    values = {name: np.where(own < 0, np.nan, own) for name, own in codes.items()}
    return _partners({name: (values[name], kind != "numeric") for name, kind in kinds.items()})


def _partners(columns: Mapping[str, tuple[np.ndarray, bool]]) -> dict[str, tuple[str, ...]]:
    """From each column's values and whether they are levels, its partners, closest first."""
    if len(columns) < 2:
        return {}
    names, strengths = list(columns), _ties(*zip(*columns.values(), strict=True))
    np.fill_diagonal(strengths, 0)
    closest = np.argsort(-strengths, axis=1, kind="stable")[:, :_MOST_PARTNERS]
    return {
        name: tuple(names[other] for other in closest[own] if strengths[own, other] >= STRONG)
        for own, name in enumerate(names)
    }


def _ties(columns: tuple[np.ndarray, ...], categorical: tuple[bool, ...]) -> np.ndarray:
    """Columns × columns, from 0 to 1: Spearman's correlation, the correlation ratio or Cramér's V.

    All three are the overlap of two subspaces: a number spans its ranks, and levels span their
    indicators. A number with few values is tried as levels too. What chance gives is taken off.
    """
    rows, sizes = len(columns[0]), np.array([len(pd.unique(values)) for values in columns])
    as_numbers = np.flatnonzero(~np.array(categorical))
    as_levels = np.flatnonzero(categorical | ((sizes > 2) & (sizes <= _FEW_VALUES)))
    most = int(np.clip(_MOST_INDICATORS // max(len(as_levels), 1), 2, _MOST_TIED_LEVELS))
    bases = [_ranks(columns[own]) for own in as_numbers]
    bases += [_indicators(columns[own], most) for own in as_levels]
    widths = np.array([len(basis) for basis in bases])
    starts, stacked = np.cumsum(widths) - widths, np.vstack(bases).astype(np.float32)
    overlaps = np.add.reduceat(np.add.reduceat((stacked @ stacked.T) ** 2, starts), starts, axis=1)
    freedom = np.maximum(widths - 1, 1)
    by_chance = np.outer(freedom, freedom)
    overlaps = np.where(rows * overlaps > 2 * by_chance + _LEAST_EVIDENCE, overlaps, 0)
    shares = np.maximum(overlaps - by_chance / rows, 0) / np.minimum.outer(freedom, freedom)
    owners, strengths = np.append(as_numbers, as_levels), np.zeros((len(columns), len(columns)))
    first, second = np.nonzero(shares)
    np.maximum.at(strengths, (owners[first], owners[second]), np.sqrt(shares[first, second]))
    return strengths


def _ranks(values: np.ndarray) -> np.ndarray:
    """1 × rows, centred and of length 1. A gap stands in the middle."""
    ranks = pd.Series(values).rank().to_numpy()
    centred = np.nan_to_num(ranks - (np.count_nonzero(~np.isnan(ranks)) + 1) / 2)
    return centred[None] / (np.linalg.norm(centred) or 1)


def _indicators(values: np.ndarray, most: int) -> np.ndarray:
    """Levels × rows, centred, for the commonest levels and one for all the rest."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    places = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), most - 1)[codes]
    indicators = places == np.arange(places.max() + 1)[:, None]
    scaled = indicators / np.sqrt(indicators.sum(axis=1, keepdims=True))
    return scaled - scaled.mean(axis=1, keepdims=True)
