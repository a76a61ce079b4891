"""LightGBM: float64 inputs, `x <= threshold` goes left, and listed levels go left."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from explain_core.engine.forest import Forest, Nodes
from explain_core.errors import InputError
from explain_core.models.libraries import columns
from explain_core.models.libraries.adapter import Doubt, InputRules, Objective, Outcome, Trainer
from explain_core.models.libraries.lightgbm_training import train_booster
from explain_core.models.libraries.nodes import empty_level_sets, starts_of
from explain_core.models.libraries.plan_training import Examples, TrainingPlan, Watcher
from explain_core.models.link import Link, LinkName

_LINKS: dict[str, LinkName] = {
    "binary": "logistic",
    "multiclassova": "logistic",
    "cross_entropy": "logistic",
    "cross_entropy_lambda": "softplus",
    "multiclass": "softmax",
    "poisson": "exp",
    "gamma": "exp",
    "tweedie": "exp",
}
_REFITTED_LOSSES = (
    *("regression_l1", "l1", "mae", "mean_absolute_error"),
    *("quantile", "mape", "mean_absolute_percentage_error"),
)
_ZERO = float(np.float32(1e-35))
_CATEGORICAL_BIT, _DEFAULT_LEFT_BIT = 1, 2
_GAP_BECOMES_ZERO, _ZERO_IS_A_GAP = 0, 1


def _booster(fitted: Any) -> Any:
    return fitted.booster_ if hasattr(fitted, "fit") else fitted


def _flush_to_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) <= _ZERO, 0.0, values)


class LightGBM(Trainer):
    """Holds a `Booster`, read from its text form: the JSON form misstates infinite thresholds."""

    name = package = "lightgbm"
    title = "LightGBM"
    task_objectives: ClassVar = {task: task for task in ("regression", "binary", "multiclass")}
    objectives: ClassVar = {name: name for name in ("poisson", "gamma", "tweedie")}
    doubts = ("codes",)
    _classes: tuple = ()

    @cached_property
    def _text(self) -> str:
        text = self.fitted.model_to_string()
        if "\nis_linear=1" in text:
            raise InputError(
                "This LightGBM model has linear trees, whose leaves are slopes, so it cannot be "
                "explained exactly. Train it without linear_tree."
            )
        return text

    def _lines(self, key: str) -> list[str]:
        return re.findall(f"\n{key}=(.*)", self._text)

    def _numbers(self, key: str, dtype: type) -> np.ndarray:
        return np.array(" ".join(self._lines(key)).split(), dtype=dtype)

    @cached_property
    def _listed_codes(self) -> list[np.ndarray]:
        """The codes that go left, for each categorical split in the order of the nodes."""
        listed: list[np.ndarray] = []
        for bounds, words in zip(
            *map(self._lines, ("cat_boundaries", "cat_threshold")), strict=True
        ):
            packed = np.array(words.split(), dtype="<u4").view(np.uint8)
            bits = np.unpackbits(packed, bitorder="little")
            sets = np.split(bits, 32 * np.array(bounds.split()[1:-1], dtype=int))
            listed += map(np.flatnonzero, sets)
        return listed

    @classmethod
    def inputs_of(cls, fitted: Any) -> Sequence[str] | int:
        """LightGBM makes up names where it was given none."""
        names = _booster(fitted).feature_name()
        unnamed = names == [f"Column_{position}" for position in range(len(names))]
        return len(names) if unnamed else names

    @staticmethod
    def stored_name(name: str) -> str:
        """Spaces become underscores."""
        return name.replace(" ", "_")

    @classmethod
    def adopt(cls, fitted: Any, inputs: list[pd.Series], otherwise: Collection[Doubt] = ()) -> Self:
        """Take a `Booster` or a wrapper, at its best round if it stopped early."""
        self = cls(_booster(fitted))
        self._classes = columns.plain_levels(getattr(fitted, "classes_", ()))
        # A numeric feature is described by its range, a categorical one by its codes.
        described = self._lines("feature_infos")[0].split()
        codes = {
            position: {int(code) for code in text.split(":")} - {-1}
            for position, text in enumerate(described)
            if text != "none" and not text.startswith("[")
        }
        named = self._level_names(inputs, set(codes), described)
        features, by_value = [], []
        for position, column in enumerate(inputs):
            if position in named:
                features.append(columns.named_feature(column, named[position]))
            elif position not in codes:
                features.append(columns.numeric_feature(column))
            elif columns.numbered_from_one(column, codes[position]) != ("codes" in otherwise):
                features.append(columns.sorted_feature(column, codes[position], self.notes))
            else:
                features.append(columns.coded_feature(column, codes[position]))
                by_value.append(position)
        return self.bind(tuple(features), InputRules(tuple(by_value)))

    def _level_names(
        self, inputs: list[pd.Series], split_by_level: set[int], described: list[str]
    ) -> dict[int, list]:
        """Give each list of level names its column: LightGBM records only their order."""
        lists = self.fitted.pandas_categorical
        if not lists:
            return {}
        typed = {j for j, column in enumerate(inputs) if column.dtype == "category"}
        text = {j for j, column in enumerate(inputs) if not columns.holds_numbers(column)}
        unused = {j for j, description in enumerate(described) if description == "none"}
        for positions in (typed, text, text | split_by_level, text | split_by_level | unused):
            if len(positions) == len(lists) and positions >= text:
                return dict(zip(sorted(positions), lists, strict=True))
        raise InputError(
            f"The model was trained with {len(lists)} columns of pandas' category type, and "
            "LightGBM does not record which. Give those same columns that type, or train with "
            "text in all of them."
        )

    def _codes(self) -> dict[int, np.ndarray]:
        # LightGBM turns a name that it does not know into a gap.
        return columns.library_codes(self.features, self.input_rules.by_value, unseen=np.nan)

    @cached_property
    def _averaged_over(self) -> int:
        """A random forest's raw score is the sum of its rounds, but it links their mean."""
        if "\naverage_output\n" not in self._text:
            return 1
        return len(self._lines("Tree")) // self.fitted.num_model_per_iteration()

    def outcome(self) -> Outcome:
        """The link follows from the objective's line. A custom objective has none."""
        objective, *options = (self._lines("objective") or ["custom"])[0].split()
        factor = next((float(one[8:]) for one in options if one.startswith("sigmoid:")), 1.0)
        link = Link(
            "signed_square" if "sqrt" in options else _LINKS.get(objective, "identity"), factor
        )
        if self._classes and link.name == "identity":
            raise InputError(
                "This LightGBM classifier has an objective that gives no probability. Explain its "
                "raw score by passing its `booster_`."
            )
        classifies = bool(self._classes) or objective.startswith(("binary", "multiclass"))
        return Outcome(link, self.fitted.num_model_per_iteration(), classifies, self._classes)

    def objective(self) -> Objective:
        """The objective's parameters are listed after the trees."""
        name = (self._lines("objective") or ["custom"])[0].split()[0]
        given = dict(re.findall(r"\n\[(alpha|tweedie_variance_power): (.*)\]", self._text))
        return {
            "quantile": Objective("quantile", float(given.get("alpha", 0.9))),
            "lambdarank": Objective("rank"),
            "rank_xendcg": Objective("rank"),
            "poisson": Objective(power=1.0),
            "gamma": Objective(power=2.0),
            "tweedie": Objective(power=float(given.get("tweedie_variance_power", 1.5))),
        }.get(name, Objective())

    def forest(self) -> Forest:
        """All trees' splits come first, then all their leaves."""
        leaf_counts = self._numbers("num_leaves", np.int64)
        split_counts = leaf_counts - 1
        first_split = starts_of(split_counts)
        first_leaf = starts_of(leaf_counts) + split_counts.sum()

        def children(key: str) -> np.ndarray:
            child = self._numbers(key, np.int64)
            as_leaf = ~child + np.repeat(first_leaf, split_counts)
            return np.where(child < 0, as_leaf, child + np.repeat(first_split, split_counts))

        feature = self._numbers("split_feature", np.int64)
        threshold = self._numbers("threshold", float)
        decision = self._numbers("decision_type", np.int64)
        by_level, gap_rule = decision & _CATEGORICAL_BIT > 0, decision >> 2 & 3
        default_left = decision & _DEFAULT_LEFT_BIT > 0
        missing_left = np.where(gap_rule == _GAP_BECOMES_ZERO, threshold >= 0, default_left)
        missing_left &= ~by_level
        zero_is_missing = (gap_rule == _ZERO_IS_A_GAP) & ~by_level

        all_codes = self._codes()
        on_levels = np.flatnonzero(np.isin(feature, list(all_codes)))
        level_set = np.full(len(feature), -1)
        level_set[on_levels] = np.arange(len(on_levels))
        level_sets = empty_level_sets(len(on_levels), self.features)
        listed = iter(self._listed_codes)
        for row, node in enumerate(on_levels):
            codes = all_codes[feature[node]]
            if by_level[node]:
                goes_left = np.isin(codes, next(listed))
            else:  # Ordered categories are split as numbers.
                is_gap = np.isnan(codes) | (zero_is_missing[node] & (codes == 0))
                goes_left = np.where(is_gap, missing_left[node], codes <= threshold[node])
            level_sets[row, : len(codes)] = goes_left

        # The first round's leaves carry the start value, as do all of a random forest's. Left
        # there, it would be credited to the features that those trees happen to split on.
        outputs = self.fitted.num_model_per_iteration()
        starts = np.array(
            [line.partition(" ")[0] or 0 for line in self._lines("internal_value")], float
        )
        starts[outputs * self._averaged_over :] = 0
        leaves = self._numbers("leaf_value", float) - np.repeat(starts, leaf_counts)
        leaves /= self._averaged_over

        def padded(of_splits: np.ndarray, of_leaves: int = 0) -> np.ndarray:
            return np.pad(of_splits, (0, len(leaves)), constant_values=of_leaves)

        nodes = Nodes(
            left=padded(children("left_child"), -1),
            right=padded(children("right_child"), -1),
            feature=padded(feature),
            threshold=padded(threshold),
            missing_left=padded(missing_left),
            zero_is_missing=padded(zero_is_missing),
            level_set=padded(level_set, -1),
            value=np.pad(leaves, (len(feature), 0)),
        )
        roots = np.where(split_counts > 0, first_split, first_leaf)
        tree_outputs = np.arange(len(roots)) % outputs
        intercepts = np.bincount(tree_outputs, starts, outputs) / self._averaged_over
        return Forest(nodes, roots, tree_outputs, intercepts, level_sets, _flush_to_zero)

    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """Predict from a float64 array, which the library takes without rounding."""
        score = self.fitted.predict(columns.recoded(matrix, self._codes()), raw_score=True)
        return score.reshape(len(matrix), -1).T / self._averaged_over

    def dump(self) -> bytes:
        """The text form."""
        return self._text.encode()

    @classmethod
    def load(cls, content: bytes) -> Self:
        """Open the text form."""
        import lightgbm

        text = content.decode().replace("\r\n", "\n")
        if "\nend of trees" not in text:
            raise InputError("This LightGBM file is incomplete. Save the model again.")
        # Given the trees' sizes, LightGBM reads them in threads, where an error ends the process.
        return cls(lightgbm.Booster(model_str=re.sub("\ntree_sizes=.*", "", text, count=1)))

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """The text form opens with the word `tree`."""
        return re.match(rb"tree\r?\nversion=", head) is not None

    @classmethod
    def read_file(cls, path: Path) -> Any:
        """A `Booster`."""
        return cls.load(path.read_bytes()).fitted

    @classmethod
    def breaks_directions(cls, objective: str, native: Mapping[str, Any]) -> str | None:
        """Whatever refits the leaves, or takes zero out of the order."""
        if objective in _REFITTED_LOSSES:
            return f"the objective '{objective}'"
        breaking = ("linear_tree", "quant_train_renew_leaf", "zero_as_missing")
        return next((name for name in breaking if native.get(name)), None)

    @classmethod
    def fit(
        cls, plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
    ) -> Self:
        """Train on level positions and without names, so that any name and level will do."""
        return cls(train_booster(plan, rows, held_out, watch)).bind(plan.features, InputRules())
