"""CatBoost's splits as plain tests of one feature each.

A split on levels, be it one-hot or on a target statistic, is a fixed yes-or-no function of its
columns. The library is asked for that truth table, so none of its hashing is redone here. A table
over several columns, from a combination of categories, becomes a small tree of its own.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explain_core.data.schema import Feature
from explain_core.engine.forest import Nodes
from explain_core.limits import MAX_LEAVES, check_leaves
from explain_core.models.libraries.catboost_trees import Trees
from explain_core.models.libraries.nodes import empty_level_sets, starts_of

# Given a matrix and a range of splits, whether each row passes each split.
Answers = Callable[[np.ndarray, int, int], np.ndarray]
_FAILS, _PASSES = -1, -2
_PROBED_CELLS_PER_LEAF = 25


class _Member(NamedTuple):
    """A feature that a split depends on: all its levels, or one border of a number."""

    feature: int
    border: float = math.nan


class _Test(NamedTuple):
    """One node of a split's own tree. A child is a later test, `_FAILS` or `_PASSES`."""

    feature: int
    threshold: float = 0.0
    missing_left: bool = True
    level_set: int = -1
    left: int = _FAILS
    right: int = _PASSES


def _check_size(leaves: int) -> None:
    what = "This CatBoost model splits on so many combinations of categories that it has"
    check_leaves(leaves, "Train it with max_ctr_complexity=1.", what)


def _first_statistic(info: dict) -> int:
    """`split_index` counts the borders, the one-hot values, then the statistics' borders."""
    borders = sum(len(entry.get("borders") or ()) for entry in info.get("float_features", []))
    return borders + sum(len(e.get("values") or ()) for e in info.get("categorical_features", []))


def recognising(document: dict, splits: list[dict]) -> tuple[dict, list[dict]]:
    """The model and its splits, with each statistic remade to ask: was this seen in training?

    With a prior of -1 in 1 row, a share is -1 if unseen and otherwise at least -0.5, and a count is
    below zero only if unseen.
    """
    info = document["features_info"]
    prior = {"prior_numerator": -1, "prior_denomerator": 1, "shift": 0, "scale": 1}
    statistics = [
        ctr | prior | {"borders": [-1e-20 if ctr["ctr_type"] == "Counter" else -0.75]}
        for ctr in {ctr["identifier"]: ctr for ctr in info.get("ctrs", [])}.values()
    ]
    splits = [split for split in splits if split["split_type"] == "OneHotFeature"] + [
        {"split_type": "OnlineCtr", "split_index": index}
        for index, _ in enumerate(statistics, _first_statistic(info))
    ]
    return document | {"features_info": info | {"ctrs": statistics}}, splits


class Splits:
    """The distinct splits of one model. `ask` prepares the library to answer for some of them."""

    def __init__(
        self,
        document: dict,
        features: tuple[Feature, ...],
        splits: list[dict],
        ask: Callable[[list[dict]], Answers],
    ) -> None:
        self._features, self._splits, self._ask = features, splits, ask
        info = document["features_info"]
        numeric, categorical = (
            info.get(f"{kind}_features", []) for kind in ("float", "categorical")
        )
        self._numeric = {entry["feature_index"]: entry["flat_feature_index"] for entry in numeric}
        self._categorical = {e["feature_index"]: e["flat_feature_index"] for e in categorical}
        self._gaps_go_high = {
            entry["flat_feature_index"]
            for entry in numeric
            if entry["nan_value_treatment"] == "AsTrue"
        }
        self._first_statistic = _first_statistic(info)
        self._statistics = [ctr["elements"] for ctr in info.get("ctrs", []) for _ in ctr["borders"]]
        self._level_sets: list[np.ndarray] = []

    def _members(self, split: dict) -> tuple[_Member, ...]:
        parts = [split]
        if split["split_type"] == "OnlineCtr":
            parts = self._statistics[split["split_index"] - self._first_statistic]
        numbers = [
            _Member(self._numeric[part["float_feature_index"]], float(np.float32(part["border"])))
            for part in parts
            if "float_feature_index" in part
        ]
        levels = {
            self._categorical[p["cat_feature_index"]] for p in parts if "cat_feature_index" in p
        }
        fewest_first = sorted(levels, key=lambda j: (len(self._features[j].levels or ()), j))
        return (*sorted(numbers), *map(_Member, fewest_first))

    @cached_property
    def _truth_tables(self) -> list[tuple[int, tuple[_Member, ...], np.ndarray]]:
        """Each split on levels: its number, its members, and its answer for all their states.

        A number's states are below and above its border. Levels are followed by unseen and missing.
        """
        alike = defaultdict(list)
        for number, split in enumerate(self._splits):
            if split["split_type"] != "FloatFeature":
                alike[self._members(split)].append(number)
        if not alike:
            return []
        shapes = {members: [self._state_count(member) for member in members] for members in alike}
        probed = sum(map(math.prod, shapes.values())) * len(self._features)
        _check_size(probed // _PROBED_CELLS_PER_LEAF)
        answers = self._ask([self._splits[number] for group in alike.values() for number in group])
        start, tables = 0, []
        for members, numbers in alike.items():
            states = np.indices(shapes[members]).reshape(len(members), -1)
            passes = answers(self._probes(members, states), start, start + len(numbers))
            start += len(numbers)
            for number, table in zip(numbers, passes.T, strict=True):
                tables.append((number, members, table.reshape(shapes[members])))
        return tables

    def _state_count(self, member: _Member) -> int:
        levels = self._features[member.feature].levels
        return 2 if levels is None else len(levels) + 2

    def _probes(self, members: tuple[_Member, ...], states: np.ndarray) -> np.ndarray:
        matrix = np.zeros((states.shape[1], len(self._features)))
        matrix[:, [member.feature for member in members]] = -np.inf
        for member, state in zip(members, states, strict=True):
            if self._features[member.feature].categorical:
                matrix[:, member.feature] = state
            else:  # Borders rise, so a row ends just above the last one that it is to pass.
                with np.errstate(over="ignore"):
                    above = np.nextafter(np.float32(member.border), np.float32(np.inf))
                matrix[state == 1, member.feature] = above
        return matrix

    def known_levels(self) -> dict[int, np.ndarray]:
        """Per feature that is split by level, which levels some split tells from an unseen one."""
        distinct: dict[int, np.ndarray] = {}
        for _, members, table in self._truth_tables:
            for axis, (position, _) in enumerate(members):
                if self._features[position].categorical:
                    by_level = np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1)
                    differs = (by_level[:-2] != by_level[-2]).any(axis=1)
                    distinct[position] = distinct.get(position, False) | differs
        return distinct

    def _test(self, member: _Member, goes_left: np.ndarray | None = None) -> _Test:
        if goes_left is None or not self._features[member.feature].categorical:
            return _Test(member.feature, member.border, member.feature not in self._gaps_go_high)
        self._level_sets.append(goes_left[:-1])
        return _Test(member.feature, 0.0, goes_left[-1], len(self._level_sets) - 1)

    def _tests(self, members: tuple[_Member, ...], table: np.ndarray) -> list[_Test]:
        """A tree of tests with the truth table's answers. Its first test is its root."""
        tests: list[_Test] = []

        def grow(depth: int, part: np.ndarray, states: np.ndarray | None = None) -> int:
            """Peel off the states of one member that share the first one's answers."""
            if states is None:
                states = np.ones(len(part), dtype=bool)
            if part[states].all() or not part[states].any():
                return _PASSES if part[states].all() else _FAILS
            first = part[states.argmax()]
            same = states & (part == first).reshape(len(part), -1).all(axis=1)
            if same.sum() == states.sum():
                return grow(depth + 1, first)
            place = len(tests)
            tests.append(self._test(members[depth], same))
            left = grow(depth + 1, first) if first.ndim else (_PASSES if first else _FAILS)
            right = grow(depth, part, states & ~same)
            tests[place] = tests[place]._replace(left=left, right=right)
            return place

        try:
            answer = grow(0, table)
        except RecursionError:
            _check_size(MAX_LEAVES + 1)
        if not tests:  # No level at hand changes the answer.
            everything = np.ones(table.shape[-1], dtype=bool)
            return [self._test(members[-1], everything)._replace(left=answer)]
        return tests

    def nodes(self, trees: Trees) -> tuple[Nodes, np.ndarray]:
        """The trees' nodes, each split's further tests after them, and the level sets."""
        tests = {
            number: self._tests(members, table) for number, members, table in self._truth_tables
        }
        own_trees = [
            tests.get(number) or [self._test(self._members(split)[0])]
            for number, split in enumerate(self._splits)
        ]
        own_trees.append([_Test(0)])  # for the leaves, whose split is -1
        sizes = np.array([len(own) for own in own_trees])
        further = sizes[trees.split] - 1
        count = len(further)
        _check_size((count + further.sum()) // 2)
        # A node keeps its place for its split's first test. `host` is the node that a test is for.
        host = np.concatenate([np.arange(count), np.repeat(np.arange(count), further)])
        before_second = count + starts_of(further)[host] - 1
        step = np.where(np.arange(len(host)) < count, 0, np.arange(len(host)) - before_second)
        row = starts_of(sizes)[trees.split[host]] + step
        flat = [test for own in own_trees for test in own]
        feature, threshold, missing_left, level_set, left, right = (
            np.array(column)[row] for column in zip(*flat, strict=True)
        )

        def children(child: np.ndarray) -> np.ndarray:
            exits = np.where(child == _FAILS, trees.left[host], trees.right[host])
            return np.where(child < 0, exits, before_second + child)

        level_sets = empty_level_sets(len(self._level_sets), self._features)
        for index, goes_left in enumerate(self._level_sets):
            level_sets[index, : len(goes_left)] = goes_left
        never = np.zeros(len(host), dtype=bool)
        nodes = Nodes(
            children(left),
            children(right),
            feature,
            threshold,
            missing_left,
            never,
            level_set,
            trees.value[host],
        )
        return nodes, level_sets
