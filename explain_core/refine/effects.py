"""Main effects and pairs: as a user names them, and as an ensemble holds them."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from explain_core.data.schema import Schema
from explain_core.engine.ensemble import Ensemble
from explain_core.errors import InputError
from explain_core.text.words import quoted

Effect = tuple[int, ...]  # the ascending positions of one feature, or of two
EffectName = str | Sequence[str]  # "age", "age × area" or ("age", "area")


def effects_named(schema: Schema, names: Iterable[EffectName]) -> list[Effect]:
    """The effects that these names stand for, without repeats, as positions in `schema.known`."""
    effects, known = [], [feature.name for feature in schema.known]
    for name in [names] if isinstance(names, str) else names:
        if isinstance(name, str):
            name = [name] if name in known else name.split(" × ")
        effects.append(tuple(sorted({known.index(schema.feature(one).name) for one in name})))
        if len(name) != len(effects[-1]) or len(name) not in (1, 2):
            raise InputError(f"An effect is one feature or two different ones, not {quoted(name)}.")
    return list(dict.fromkeys(effects))


def features_named(schema: Schema, names: Iterable[EffectName]) -> set[str]:
    """The names of the features in these effects."""
    return {schema.known[j].name for effect in effects_named(schema, names) for j in effect}


def effects_of(ensemble: Ensemble) -> dict[Effect, float]:
    """The features and pairs that some leaf tests, each with those leaves' summed squares."""
    count = len(ensemble.cells.sizes)
    squares = np.zeros(count * count)
    for values, boxes, conditions in ensemble.leaves:
        for size in np.unique(boxes.lengths):
            own = np.flatnonzero(boxes.lengths == size)
            features = conditions.feature[boxes.take(own).items].reshape(-1, size).T
            for first, second in [
                *combinations(features, 2),
                *zip(features, features, strict=True),
            ]:
                np.add.at(squares, first * count + second, values[own] ** 2)
    return {
        tuple(dict.fromkeys(divmod(at, count))): squares[at]
        for at in np.flatnonzero(squares).tolist()
    }
