"""XGBoost: float32 inputs, `x < threshold` goes left, and listed levels go right."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic_core import from_json

from explain_core.data.columns import numbers_of
from explain_core.data.schema import Estimate, Feature
from explain_core.engine.forest import Forest, Nodes
from explain_core.errors import InputError
from explain_core.models.libraries import columns
from explain_core.models.libraries.adapter import Doubt, InputRules, Objective, Outcome, Trainer
from explain_core.models.libraries.nodes import (
    as_float32,
    check_size,
    empty_level_sets,
    joined,
    moved,
    once_per_output,
    starts_of,
)
from explain_core.models.libraries.plan_training import Examples, TrainingPlan, Watcher
from explain_core.models.libraries.xgboost_training import BOUND, train_booster
from explain_core.models.libraries.xgboost_versions import readable
from explain_core.models.link import Link, LinkName

_LINKS: dict[LinkName, str] = {
    "logistic": "binary:logistic|binary:logitraw|reg:logistic",
    "softmax": "multi:soft.*",
    "exp": "count:poisson|reg:gamma|reg:tweedie|survival:.*",
    "identity": "reg:.*error|reg:linear|rank:.*",
}
_OBJECTIVES = {
    "count:poisson": Objective(power=1.0),
    "reg:gamma": Objective(power=2.0),
    "survival:cox": Objective("hazard"),
    "survival:aft": Objective("time"),
}


class XGBoost(Trainer):
    """Holds a `Booster`. A scikit-learn wrapper that stopped early is cut to its best round."""

    name = package = "xgboost"
    title = "XGBoost"
    precision = float(np.finfo(np.float32).eps)
    doubts = ("rounds", "zeros", "codes")
    sparse_is_missing = True
    task_objectives: ClassVar = {
        "regression": "reg:squarederror",
        "binary": "binary:logistic",
        "multiclass": "multi:softprob",
    }
    objectives: ClassVar = {
        "poisson": "count:poisson",
        "gamma": "reg:gamma",
        "tweedie": "reg:tweedie",
    }

    @cached_property
    def _learner(self) -> dict:
        learner = from_json(self.fitted.save_raw("json"))["learner"]
        if learner["gradient_booster"]["name"] == "gblinear":
            raise InputError("This XGBoost model is linear, with no trees. Use booster='gbtree'.")
        return learner

    @property
    def _model(self) -> dict:
        booster = self._learner["gradient_booster"]
        return booster.get("gbtree", booster)["model"]

    @classmethod
    def inputs_of(cls, fitted: Any) -> Sequence[str] | int:
        """It has names only if it was trained on a table."""
        booster = _booster(fitted)
        return booster.feature_names or booster.num_features()

    @classmethod
    def adopt(cls, fitted: Any, inputs: list[pd.Series], otherwise: Collection[Doubt] = ()) -> Self:
        """Take a `Booster` with all its rounds, or a wrapper with those that it predicts with."""
        booster = _booster(fitted)
        whole = cls(booster)
        found = [whole._feature(j, column, "codes" in otherwise) for j, column in enumerate(inputs)]
        features = [feature for feature, _ in found]
        by_value = tuple(j for j, (_, goes_as_itself) in enumerate(found) if goes_as_itself)

        missing = getattr(fitted, "missing", None)
        missing = None if missing is None or np.isnan(missing) else float(missing)
        if missing:
            features = [f if f.categorical else replace(f, missing=missing) for f in features]
        elif missing is None and whole._seems_sparse(inputs) != ("zeros" in otherwise):
            missing = 0.0
            whole.notes.append(
                "The model was trained on a sparse matrix, so zeros are gaps to it, here too."
            )

        self, best, rounds = whole, booster.attr("best_iteration"), booster.num_boosted_rounds()
        if best is not None and int(best) + 1 < rounds:
            stops = (booster is not fitted) != ("rounds" in otherwise)
            if stops:  # Slicing loses the level names, so it comes after they have been read.
                self = cls(booster[: int(best) + 1])
            self.notes = [
                *whole.notes,
                f"The model's best round was {int(best) + 1:,} of {rounds:,}. It is read "
                f"{'up to that round' if stops else 'with all its rounds'}.",
            ]
        return self.bind(tuple(features), InputRules(by_value, missing=missing))

    def _seems_sparse(self, inputs: list[pd.Series]) -> bool:
        """Whether columns of 0 and 1 are split as they are where zeros were left out.

        Seeing only ones, XGBoost puts its cut just beyond 2 or below 0, and parts ones from gaps.
        """
        splits, cut = self._left >= 0, self._conditions
        beyond = splits & (
            ((cut > 2) & (cut < 2.001)) | ((cut < 0) & (cut > -0.001)) | (cut < -1e38)
        )
        if not beyond.any():
            return False
        feature = self._column("split_indices", np.int64)
        flags = [j for j in np.unique(feature[splits]) if columns.holds_flags(inputs[j])]
        on_flags = splits & np.isin(feature, flags)
        zero_apart_from_gaps = (cut > 0) & (cut <= 1) & ~self._column("default_left", bool)
        return bool(beyond[on_flags].any() and not zero_apart_from_gaps[on_flags].any())

    def _column(self, key: str, dtype: type) -> np.ndarray:
        return joined(self._model["trees"], key, dtype)

    @cached_property
    def _left(self) -> np.ndarray:
        return self._column("left_children", np.int64)

    @cached_property
    def _conditions(self) -> np.ndarray:
        """Per node, a split's threshold or a leaf's value."""
        return self._column("split_conditions", np.float32)

    def _names(self, position: int) -> dict | None:
        stored = self._model.get("cats", {}).get("enc")
        return stored[position] if stored and any(stored[position].values()) else None

    def _feature(self, position: int, column: pd.Series, otherwise: bool) -> tuple[Feature, bool]:
        """The feature, and whether its levels go in as themselves."""
        types = self._learner["feature_types"]
        if not types or types[position] != "c":
            return columns.numeric_feature(column), False
        if names := self._names(position):
            return self._named_levels(names, column), False
        # Before 3.1, or once sliced, a model has no level names and trusts a frame's codes.
        if column.dtype == "category":
            return columns.named_feature(column, column.cat.categories), False
        known = set().union(*(codes for _, j, codes in self._level_splits if j == position))
        if columns.numbered_from_one(column, known) != otherwise:
            return columns.sorted_feature(column, known, self.notes), False
        feature = columns.coded_feature(column, known)
        are_positions = feature.levels == tuple(range(len(feature.levels or ())))
        if self._learner["feature_names"] and not (
            otherwise or (are_positions and 0 in numbers_of(column))
        ):
            raise InputError(
                f"The model does not record the levels of '{column.name}', only their positions. "
                "Give the column the category type that it had in training. "
                + columns.CONFIRM_SORTED
            )
        return feature, True

    def _named_levels(self, names: dict, column: pd.Series) -> Feature:
        if "offsets" not in names:
            return columns.named_feature(column, names["values"])
        text = bytes(byte % 256 for byte in names.get("utf8_bytes") or names["values"])
        levels = [text[a:b].decode(errors="replace") for a, b in pairwise(names["offsets"])]
        if not text.isascii() and not set(columns.levels_in(column)) <= set(levels):
            raise InputError(
                f"The levels of '{column.name}' do not match the model's. XGBoost 3.2 and 3.3 "
                "garble names with accents or other scripts, and then predict wrongly. Train "
                "with XGBoost 3.4 or later, or on whole-number codes."
            )
        return columns.named_feature(column, levels)

    @cached_property
    def _level_splits(self) -> list[tuple[int, int, list[int]]]:
        """Each categorical split's node, feature and listed codes."""
        splits, root = [], 0
        for tree in self._model["trees"]:
            for index, node in enumerate(tree["categories_nodes"]):
                start, size = tree["categories_segments"][index], tree["categories_sizes"][index]
                listed = tree["categories"][start : start + size]
                splits.append((root + node, tree["split_indices"][node], listed))
            root += len(tree["left_children"])
        return splits

    def _codes(self) -> dict[int, np.ndarray]:
        return columns.library_codes(self.features, self.input_rules.by_value, unseen=-1)

    def outcome(self) -> Outcome:
        """The link follows from the objective."""
        objective, sizes = self._learner["objective"]["name"], self._learner["learner_model_param"]
        links = [link for link, pattern in _LINKS.items() if re.fullmatch(pattern, objective)]
        if not links:
            raise InputError(
                f"XGBoost's objective '{objective}' gives neither a probability nor an amount. "
                "Train with another, such as 'binary:logistic'."
            )
        outputs = max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))
        classifies = objective.startswith("binary:" if outputs == 1 else "multi:")
        return Outcome(Link(links[0]), outputs, classifies)

    def objective(self) -> Objective:
        """The objective's own parameters stand beside its name, as text."""
        objective = self._learner["objective"]
        name = objective["name"]
        if name in ("reg:quantileerror", "reg:expectileerror"):
            kind: Estimate = "quantile" if "quantile" in name else "expectile"
            levels = objective[f"{kind}_loss_param"][f"{kind}_alpha"].strip("[]()")
            return Objective(kind, round(float(levels.split(",")[0]), 6))
        if name == "reg:tweedie":
            power = objective["tweedie_regression_param"]["tweedie_variance_power"]
            return Objective(power=round(float(power), 6))
        return Objective("rank") if name.startswith("rank:") else _OBJECTIVES.get(name, Objective())

    def replaced_by_offset(self) -> np.ndarray:
        """The base score, on the raw scale."""
        outcome = self.outcome()
        stored = json.loads(self._learner["learner_model_param"]["base_score"])
        score = np.full(outcome.outputs, stored, dtype=np.float32)
        objective = self._learner["objective"]["name"]
        if objective.endswith(":logistic"):
            score = -np.log(1 / np.clip(score, 1e-6, 1 - 1e-6) - 1)
        elif outcome.link.name == "exp":
            score = np.log(score)
        return score.astype(float)

    def _cast(self, values: np.ndarray) -> np.ndarray:
        if self.input_rules.bound:
            values = np.clip(values, -self.input_rules.bound, self.input_rules.bound)
        if self.input_rules.missing is None:
            return as_float32(values)
        # Counting float32 steps from the stand-in for a gap keeps the order, and makes it zero.
        return _float32_rank(values) - _float32_rank(np.array(self.input_rules.missing))

    def forest(self) -> Forest:
        """Read the JSON form, whose numbers are short decimals for float32 values."""
        trees = self._model["trees"]
        sizes = [len(tree["left_children"]) for tree in trees]
        check_size(sum(sizes) + len(sizes))
        roots = starts_of(sizes)
        offsets = np.repeat(roots, sizes)
        conditions, left, right = (
            self._conditions,
            self._left,
            self._column("right_children", np.int64),
        )
        missing_left = self._column("default_left", bool)
        with np.errstate(over="ignore"):
            threshold = np.nextafter(conditions, np.float32(-np.inf)).astype(float)
        if self.input_rules.missing is not None:
            threshold = self._cast(threshold)

        level_set = np.full(len(left), -1)
        level_sets = empty_level_sets(len(self._level_splits), self.features)
        all_codes = self._codes()
        for row, (node, position, listed) in enumerate(self._level_splits):
            if (codes := all_codes.get(position)) is not None:
                level_set[node] = row
                is_gap = codes == self.input_rules.missing
                goes_left = np.where(is_gap, missing_left[node], ~np.isin(codes, listed))
                level_sets[row, : len(codes)] = goes_left

        dart = self._model.get("weight_drop") or self._learner["gradient_booster"].get(
            "weight_drop"
        )
        weights = np.repeat(np.float32(dart), sizes).astype(float) if dart else np.ones(len(left))
        nodes = Nodes(
            left=moved(left, offsets),
            right=right + offsets,
            feature=np.where(left < 0, 0, self._column("split_indices", np.int64)),
            threshold=threshold,
            missing_left=missing_left,
            zero_is_missing=np.full(len(left), self.input_rules.missing is not None),
            level_set=level_set,
            value=conditions * weights,
        )
        outputs = np.array(self._model["tree_info"], dtype=np.int64)
        if trees and (width := int(trees[0]["tree_param"]["size_leaf_vector"])) > 1:
            rows, key = np.arange(len(left)), "base_weights"
            if "leaf_weights" in trees[0]:  # From 3.2, a leaf's right child is its row of these.
                key = "leaf_weights"
                first_rows = starts_of([len(tree[key]) // width for tree in trees])
                rows = np.where(left < 0, right + np.repeat(first_rows, sizes), 0)
            vectors = self._column(key, np.float32).reshape(-1, width)
            nodes = nodes._replace(value=vectors[rows] * weights[:, None])
            nodes, roots, outputs = once_per_output(nodes, roots)
        return Forest(nodes, roots, outputs, self.replaced_by_offset(), level_sets, self._cast)

    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """Predict from an array of codes, which bypasses the library's recoding by name."""
        matrix = columns.recoded(matrix, self._codes())
        if self.input_rules.bound:
            matrix = np.clip(matrix, -self.input_rules.bound, self.input_rules.bound)
        with np.errstate(over="ignore"):
            single = matrix.astype(np.float32, order="C")
        missing = np.nan if self.input_rules.missing is None else self.input_rules.missing
        margin = self.fitted.inplace_predict(
            single, predict_type="margin", missing=missing, validate_features=False
        )
        return margin.reshape(len(matrix), -1).T.astype(float)

    def dump(self) -> bytes:
        """Universal Binary JSON."""
        return bytes(self.fitted.save_raw("ubj"))

    @classmethod
    def load(cls, content: bytes) -> Self:
        """Open JSON or Universal Binary JSON, unless this XGBoost would misread it."""
        import xgboost

        major, minor = map(int, xgboost.__version__.split(".")[:2])
        content = readable(content, installed=(major, minor))
        return cls(xgboost.Booster(model_file=bytearray(content)))

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """Both of its formats open with the key `learner`."""
        return re.match(rb'\s*\{(\s*"|L\0{7}\x07)learner', head) is not None

    @classmethod
    def read_file(cls, path: Path) -> Any:
        """A file predicts as the class that wrote it does: a wrapper stops at its best round."""
        import xgboost

        booster = cls.load(path.read_bytes()).fitted
        if (settings := booster.attr("scikit_learn")) is None:
            return booster
        # Before 2.0, the file kept the wrapper's stand-in for a gap.
        wrapper = xgboost.XGBModel(missing=json.loads(settings).get("missing", np.nan))
        wrapper._Booster = booster
        return wrapper

    @classmethod
    def breaks_directions(cls, objective: str, native: Mapping[str, Any]) -> str | None:
        """These losses refit each leaf afterwards, ignoring the constraints before version 3.4."""
        refits = objective in ("reg:absoluteerror", "reg:quantileerror")
        return f"the objective '{objective}'" if refits else None

    @classmethod
    def fit(
        cls, plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
    ) -> Self:
        """Train on level positions and without names, so that any name and level will do."""
        booster = train_booster(plan, rows, held_out, watch)
        return cls(booster).bind(plan.features, InputRules(bound=BOUND))


def _booster(fitted: Any) -> Any:
    return fitted.get_booster() if hasattr(fitted, "get_booster") else fitted


def _float32_rank(values: np.ndarray) -> np.ndarray:
    """How many float32 steps each value lies from zero."""
    rounded = as_float32(values)
    return np.sign(rounded) * np.abs(rounded).astype(np.float32).view(np.int32)
