"""Columns of 0 and 1 that together say which level a row has, as `get_dummies` makes them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.data.levels import Level
from explain_core.data.schema import Feature
from explain_core.engine.cells import Cells
from explain_core.engine.folding import fold
from explain_core.models.libraries.adapter import InputRules
from explain_core.models.libraries.columns import holds_flags, levels_in
from explain_core.models.model import Model
from explain_core.text.words import quoted

_SEPARATORS = ("_", "=", ".", " ", "")
# Where a level's name may begin: after a separator, or as in R's "regionNorth" and "class2".
_LEVEL_START = re.compile(r"(?<=[_=. ])(?![_=. ])|(?<=[a-z])(?=[A-Z\d])")
_NO_NAMES = ("is", "has", "")
_OTHER, _GAP = "(other)", "nan"
_CHANCE = 1e-4  # that unrelated columns would keep out of each other's rows as well as these do


@dataclass(frozen=True)
class Group:
    """A categorical feature, and the model's column for each of its levels that has one."""

    feature: Feature
    columns: dict[str, Level | None]  # None marks the column that is 1 for a gap
    closed: bool = False  # a level may be spelt otherwise than its column suggests

    def encoded(self, name: str, positions: np.ndarray) -> np.ndarray:
        """One of its columns, from the feature's values."""
        if (level := self.columns[name]) is None:
            return np.isnan(positions).astype(float)
        return (positions == (self.feature.levels or ()).index(level)).astype(float)


def groups_to_make(
    frame: pd.DataFrame, absent: Sequence[str], stored: Callable[[str], str]
) -> list[Group]:
    """The columns of `frame` whose dummies are among the columns that a model misses in it.

    `stored` is how the model's library respells a name.
    """
    wanted = defaultdict(list)
    for name in absent:
        if sources := [column for column in frame if name.startswith(stored(column))]:
            wanted[max(sources, key=len)].append(name)
    groups = (_made_of(frame[source], names, stored) for source, names in wanted.items())
    return [group for group in groups if group]


def _made_of(column: pd.Series, names: list[str], stored: Callable[[str], str]) -> Group | None:
    levels = levels_in(column)
    spelt = {str(level): level for level in levels}
    spelt |= {f"{level}.0": level for level in levels if type(level) is int}
    for separator in _SEPARATORS:
        prefix = stored(f"{column.name}{separator}")
        found = {prefix + stored(text): level for text, level in spelt.items()}
        # A name such as income_log is no dummy, though it starts alike.
        if 2 * sum(name in found for name in names) >= max(len(names), len(levels), 1):
            own = [name for name in names if name.startswith(prefix)]
            lacking = {name: _level(name[len(prefix) :]) for name in own if name not in found}
            new = [level for level in lacking.values() if level != _GAP]
            columns = {name: found.get(name, lacking.get(name)) for name in own}
            columns |= {name: None for name, level in lacking.items() if level == _GAP}
            feature = Feature(str(column.name), (*levels, *new), verbatim=True)
            return Group(feature, columns, closed=any("_" in str(level) for level in new))
    return None


def groups_in(frame: pd.DataFrame, model: Model) -> list[Group]:
    """Neighbouring features that start alike, hold only 0 and 1, and are never 1 together."""
    alike, features = defaultdict(list), model.schema.features
    for feature, cuts in zip(features, model.ensemble.cells.cuts, strict=True):
        may_be_flag = feature.levels in (None, (False, True)) and not _cuts_amounts(cuts)
        if may_be_flag and holds_flags(frame[feature.name]):
            for start in _LEVEL_START.finditer(feature.name):
                alike[feature.name[: start.start()]].append(feature.name)
    groups: list[Group] = []
    taken, order = set(frame.columns), [feature.name for feature in features]
    # The most columns first, under the longest start that they share.
    for prefix, names in sorted(alike.items(), key=lambda item: (-len(item[1]), -len(item[0]))):
        name = prefix.rstrip("_=. ")
        free = all(group.columns.keys().isdisjoint(names) for group in groups)
        together = 1 < len(names) == order.index(names[-1]) - order.index(names[0]) + 1
        if free and together and name.lower() not in _NO_NAMES and prefix not in names:
            flags = np.array([numbers_of(frame[column]) for column in names])
            if _exclude_each_other(flags):
                levels = [_level(column[len(prefix) :]) for column in names]
                other = () if flags.any(axis=0).all() else (_OTHER,)
                name = f"{name} (level)" if name in taken else name
                taken.add(name)
                dummies = (*names, *("" for _ in other))
                feature = Feature(name, (*levels, *other), verbatim=True, dummies=dummies)
                groups.append(Group(feature, dict(zip(names, levels, strict=True))))
    return groups


def _cuts_amounts(cuts: np.ndarray) -> bool:
    """Whether a cut lies where no library puts one in a column of 0 and 1. It spares a look."""
    return any(2.001 < cut < 1e30 or -1e30 < cut < -1.001 for cut in cuts.tolist())


def _level(text: str) -> Level:
    return int(text) if re.fullmatch(r"0|-?[1-9]\d{0,14}", text) else text


def _exclude_each_other(flags: np.ndarray) -> bool:
    """Whether no row of these columns × rows has two ones, beyond what chance would give."""
    shares, ones = flags.mean(axis=1), flags.sum(axis=0)
    if ones.max() > 1 or shares.max() == 1:
        return False
    none = np.prod(1 - shares)
    one = none * (shares / (1 - shares)).sum()
    return bool((one + none * (ones.min() == 0)) ** len(ones) < _CHANCE)


def with_groups(model: Model, groups: Sequence[Group]) -> Model:
    """The model with each group of columns as one feature, in the place of its first column."""
    if not groups:
        return model
    old, rules = model.schema.features, model.input_rules
    group_of = {name: group for group in groups for name in group.columns}
    owners = [group_of[f.name].feature if f.name in group_of else f for f in old]
    features = tuple(dict.fromkeys(owners))
    places = {feature.name: place for place, feature in enumerate(features)}
    sources = np.array([places[owner.name] for owner in owners])
    cuts = dict(zip(old, model.ensemble.cells.cuts, strict=True))
    cells = Cells(
        [cuts.get(feature, np.empty(0)) for feature in features],
        np.array([-1 if f.levels is None else len(f.levels) for f in features]),
    )
    examples = cells.examples()
    encoded = [
        group_of[f.name].encoded(f.name, examples[source])
        if f.name in group_of
        else examples[source]
        for f, source in zip(old, sources, strict=True)
    ]

    def moved(positions: Sequence[int]) -> list[int]:
        return [int(sources[j]) for j in positions if old[j].name not in group_of]

    closed = [places[group.feature.name] for group in groups if group.closed]
    closed += moved([*rules.closed, *rules.open_ended])
    notes = [
        f"The model's columns {quoted(list(group.columns))} are explained together, as "
        f"'{group.feature.name}'."
        for group in groups
    ]
    folded = model.with_ensemble(
        fold(model.ensemble, cells, sources, encoded),
        model.origin,
        schema=replace(model.schema, features=features),
    )
    return folded.with_description(
        input_rules=InputRules(gapless=tuple(moved(rules.gapless)), closed=tuple(closed)),
        notes=(*model.notes, *notes),
    )
