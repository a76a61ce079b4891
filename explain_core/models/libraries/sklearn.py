"""scikit-learn's trees, forests and boosting, for adoption.

Its only file format is the pickle, so a saved model keeps its trees as plain arrays.
"""

import copy
import io
from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from explain_core.engine.forest import Forest, Nodes
from explain_core.errors import InputError
from explain_core.models.libraries import columns
from explain_core.models.libraries.adapter import Adapter, Doubt, InputRules, Objective, Outcome
from explain_core.models.libraries.nodes import (
    FLOAT32_MAX,
    as_float32,
    check_size,
    empty_level_sets,
    moved,
    once_per_output,
    starts_of,
)
from explain_core.models.link import Link


def _clipped_float32(values: np.ndarray) -> np.ndarray:
    """The trees refuse infinity, so it stands for the largest number that they take."""
    return as_float32(np.clip(values, -FLOAT32_MAX, FLOAT32_MAX))


class ScikitLearn(Adapter):
    """A single tree or a forest. Its trees add up to the amount, or to the probability itself."""

    name = package = "sklearn"
    title = "scikit-learn"

    @classmethod
    def inputs_of(cls, fitted: Any) -> Sequence[str] | int:
        """It has names only if it was fitted on a table."""
        from sklearn.utils.validation import check_is_fitted

        cls._kind_of(fitted)
        check_is_fitted(fitted)
        return list(getattr(fitted, "feature_names_in_", ())) or fitted.n_features_in_

    @classmethod
    def adopt(
        cls, fitted: Any, inputs: list[pd.Series], otherwise: Collection[Doubt] = ()
    ) -> Adapter:
        """Take a copy, so that fitting the user's object again leaves this model as it is."""
        if getattr(fitted, "n_outputs_", 1) > 1:
            raise InputError("This model predicts several targets. Train one model for each.")
        return cls._kind_of(fitted)(copy.copy(fitted))._bound_to(inputs)

    @staticmethod
    def _kind_of(fitted: Any) -> type["ScikitLearn"]:
        from sklearn import ensemble, tree

        kinds = {
            ScikitLearn: (
                tree.BaseDecisionTree,
                *(ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
                *(ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
            ),
            _Boosting: (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
            _HistogramBoosting: (
                ensemble.HistGradientBoostingRegressor,
                ensemble.HistGradientBoostingClassifier,
            ),
        }
        kind = next((kind for kind, types in kinds.items() if isinstance(fitted, types)), None)
        if kind is None:
            raise InputError(
                f"A {type(fitted).__name__} is not a tree, a forest or boosted trees, so it cannot "
                "be explained exactly. Train one of those."
            )
        return kind

    def _bound_to(self, inputs: list[pd.Series]) -> Self:
        from sklearn import config_context

        if np.any(getattr(self._trees()[0], "is_categorical_", False)):
            raise InputError(
                "Trees and forests with categorical_features cannot be read yet. Encode those "
                "columns as numbers, or use HistGradientBoosting."
            )
        try:  # Which trees take gaps depends on the version, as does the way to ask.
            with config_context(assume_finite=False):
                self.fitted.predict(self._table(np.full((1, len(inputs)), np.nan)))
            takes_gaps = True
        except ValueError:
            takes_gaps = False
        input_rules = InputRules(gapless=() if takes_gaps else tuple(range(len(inputs))))
        return self.bind(tuple(map(columns.numeric_feature, inputs)), input_rules)

    def _trees(self) -> list:
        if not hasattr(self.fitted, "estimators_"):
            return [self.fitted]
        return list(np.array(self.fitted.estimators_, dtype=object).ravel())

    def _link(self, outputs: int) -> Link:
        return Link()

    def outcome(self) -> Outcome:
        """Two classes have one output, for the second."""
        classes = columns.plain_levels(getattr(self.fitted, "classes_", ()))
        if len(classes) == 1:
            raise InputError("This model was trained on one class, so it has nothing to explain.")
        outputs = len(classes) if len(classes) > 2 else 1
        return Outcome(self._link(outputs), outputs, bool(classes), classes)

    def objective(self) -> Objective:
        """Only boosting has a choice of loss."""
        loss = getattr(self.fitted, "loss", "")
        if loss == "quantile":
            return Objective(
                "quantile", float(getattr(self.fitted, "quantile", None) or self.fitted.alpha)
            )
        return Objective(power={"poisson": 1.0, "gamma": 2.0}.get(loss))

    def _nodes(self) -> tuple[Nodes, np.ndarray]:
        """The nodes, whose `value` has a column for each class, and the roots."""
        trees = [estimator.tree_ for estimator in self._trees()]
        sizes = [tree.node_count for tree in trees]
        check_size(sum(sizes))
        roots = starts_of(sizes)
        offsets = np.repeat(roots, sizes)

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        nodes = Nodes(
            left=moved(joined("children_left"), offsets),
            right=moved(joined("children_right"), offsets),
            feature=np.maximum(joined("feature"), 0).astype(np.int64),
            threshold=joined("threshold"),
            missing_left=joined("missing_go_to_left").astype(bool) & (not self.input_rules.gapless),
            zero_is_missing=np.zeros(len(offsets), dtype=bool),
            level_set=np.full(len(offsets), -1),
            value=joined("value")[:, 0],
        )
        return nodes, roots

    def forest(self) -> Forest:
        """The mean of the trees. What their roots hold is the intercept."""
        nodes, roots = self._nodes()
        values = nodes.value[:, -self.outcome().outputs :] / len(roots)
        starts = np.repeat(values[roots], np.diff(roots, append=len(values)), axis=0)
        trees = once_per_output(nodes._replace(value=values - starts), roots)
        no_sets = empty_level_sets(0, self.features)
        return Forest(*trees, values[roots].sum(axis=0), no_sets, _clipped_float32)

    def _table(self, matrix: np.ndarray) -> Any:
        """Rows under the names of training, if it had any."""
        names = getattr(self.fitted, "feature_names_in_", None)
        return matrix if names is None else pd.DataFrame(matrix, columns=names)

    def _numbers(self, matrix: np.ndarray) -> Any:
        if self.input_rules.gapless:  # `Model.check_rows` lets no real row through with a gap.
            matrix = np.nan_to_num(matrix, nan=np.inf)
        return self._table(np.clip(matrix, -FLOAT32_MAX, FLOAT32_MAX))

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        if not hasattr(self.fitted, "classes_"):
            return self.fitted.predict(self._numbers(matrix))
        return self.fitted.predict_proba(self._numbers(matrix))[:, -self.outcome().outputs :]

    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """The estimator's own prediction."""
        # Its check for infinity adds the values up, which overflows on the largest.
        with np.errstate(over="ignore", invalid="ignore"):
            return self._predict(matrix).reshape(len(matrix), -1).T

    def dump(self) -> bytes:
        """The forest's arrays, as npz."""
        forest, content = self.forest(), io.BytesIO()
        arrays = {
            name: getattr(forest, name) for name in _SavedForest.arrays
        } | forest.nodes._asdict()
        np.savez(content, rounds_inputs=forest.cast is _clipped_float32, **arrays)
        return content.getvalue()

    @classmethod
    def load(cls, content: bytes) -> Adapter:
        """Open the arrays that `dump` wrote."""
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        nodes = Nodes(*(arrays[name] for name in Nodes._fields))
        cast = _clipped_float32 if arrays["rounds_inputs"] else np.asarray
        return _SavedForest(
            Forest(nodes, cast=cast, **{name: arrays[name] for name in _SavedForest.arrays})
        )


class _Boosting(ScikitLearn):
    """`GradientBoosting`: a constant, plus the learning rate times the sum of the trees."""

    def _link(self, outputs: int) -> Link:
        if not hasattr(self.fitted, "classes_"):
            return Link("exp" if self.fitted.loss in ("poisson", "gamma") else "identity")
        factor = 2.0 if self.fitted.loss == "exponential" else 1.0
        return Link("softmax") if outputs > 1 else Link("logistic", factor)

    def forest(self) -> Forest:
        if self.fitted.init not in (None, "zero"):
            raise InputError(
                "This model starts from another model's prediction, which its trees do not hold. "
                "Train it without `init`."
            )
        nodes, roots = self._nodes()
        nodes = nodes._replace(value=nodes.value[:, 0] * self.fitted.learning_rate)
        start = self.fitted._raw_predict_init(np.zeros((1, len(self.features)), np.float32))[0]
        outputs = np.arange(len(roots)) % len(start)
        no_sets = empty_level_sets(0, self.features)
        return Forest(nodes, roots, outputs, start, no_sets, _clipped_float32)

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        return getattr(self.fitted, "decision_function", self.fitted.predict)(self._numbers(matrix))


class _HistogramBoosting(_Boosting):
    """`HistGradientBoosting`, which moves its categorical columns to the front and encodes them."""

    def _order(self) -> np.ndarray:
        """The feature in each of the columns that the trees see."""
        by_level = self.fitted.is_categorical_
        if by_level is None:
            return np.arange(self.fitted.n_features_in_)
        return np.argsort(~by_level, kind="stable")

    def _bound_to(self, inputs: list[pd.Series]) -> Self:
        named = {}
        if self.fitted.is_categorical_ is not None:
            encoder = self.fitted._preprocessor.named_transformers_["encoder"]
            named = dict(zip(self._order(), encoder.categories_, strict=False))
        features = tuple(
            columns.named_feature(column, named[position][pd.notna(named[position])])
            if position in named
            else columns.numeric_feature(column)
            for position, column in enumerate(inputs)
        )
        return self.bind(features, InputRules())

    def forest(self) -> Forest:
        trees = [tree for one_round in self.fitted._predictors for tree in one_round]
        sizes = [len(tree.nodes) for tree in trees]
        roots = starts_of(sizes)
        offsets = np.repeat(roots, sizes)
        table = np.concatenate([tree.nodes for tree in trees])
        is_leaf, feature = table["is_leaf"] > 0, self._order()[table["feature_idx"]]
        missing_left = table["missing_go_to_left"] > 0

        words = [tree.raw_left_cat_bitsets for tree in trees]
        bits = np.unpackbits(np.concatenate(words).view(np.uint8), axis=1, bitorder="little")
        level_sets = empty_level_sets(len(bits), self.features)
        level_sets[:] = bits[:, : level_sets.shape[1]]
        level_set = table["bitset_idx"] + np.repeat(starts_of([len(w) for w in words]), sizes)
        by_level = (table["is_categorical"] > 0) & ~is_leaf
        # An unseen level goes where a gap goes.
        unseen = np.array([len(one.levels or ()) for one in self.features])[feature]
        level_sets[level_set[by_level], unseen[by_level]] = missing_left[by_level]

        nodes = Nodes(
            left=np.where(is_leaf, -1, table["left"] + offsets),
            right=np.where(is_leaf, -1, table["right"] + offsets),
            feature=feature,
            threshold=table["num_threshold"].astype(float),
            missing_left=missing_left,
            zero_is_missing=np.zeros(len(table), dtype=bool),
            level_set=np.where(by_level, level_set, -1),
            value=table["value"].astype(float),
        )
        start = self.fitted._baseline_prediction.ravel()
        return Forest(
            nodes, roots, np.arange(len(roots)) % len(start), start, level_sets, np.asarray
        )

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        codes = columns.library_codes(self.features, by_value=(), unseen=np.nan)
        encoded = columns.recoded(matrix, codes)[:, self._order()]
        start = np.tile(self.fitted._baseline_prediction, (len(matrix), 1))
        self.fitted._predict_iterations(encoded, self.fitted._predictors, start, False, 1)
        return start


class _SavedForest(ScikitLearn):
    """A saved model's `Forest`, which predicts by walking its trees."""

    arrays = ("roots", "outputs", "intercepts", "level_sets")

    def forest(self) -> Forest:
        """The arrays come from a file, and the kernels trust them, so they are checked first."""
        forest, nodes = self.fitted, self.fitted.nodes
        count, splits = len(nodes.left), np.flatnonzero(nodes.left >= 0)

        def within(values: np.ndarray, least: np.ndarray | int, end: int) -> bool:
            return bool(np.all((least <= values) & (values < end)))

        if not (
            all(array.shape == (count,) for array in nodes)
            and all(within(side[splits], splits + 1, count) for side in (nodes.left, nodes.right))
            and within(nodes.feature, 0, len(self.features))
            and within(nodes.level_set, -1, len(forest.level_sets))
            and forest.level_sets.shape[1:] == empty_level_sets(0, self.features).shape[1:]
            and within(forest.roots, 0, count)
            and within(forest.outputs, 0, len(forest.intercepts))
        ):
            raise InputError("The model file is damaged. Restore it from a copy, or save it again.")
        return forest

    def _predict(self, matrix: np.ndarray) -> np.ndarray:
        forest, nodes = self.fitted, self.fitted.nodes
        matrix = forest.cast(matrix)
        raw = np.tile(forest.intercepts, (len(matrix), 1))
        for root, output in zip(forest.roots, forest.outputs, strict=True):
            place = np.full(len(matrix), root)
            rows = np.flatnonzero(nodes.left[place] >= 0)
            while rows.size:
                node = place[rows]
                value = matrix[rows, nodes.feature[node]]
                gap = np.isnan(value)
                left = np.where(gap, nodes.missing_left[node], value <= nodes.threshold[node])
                level = (nodes.level_set[node] >= 0) & ~gap
                left[level] = forest.level_sets[
                    nodes.level_set[node[level]], value[level].astype(int)
                ]
                place[rows] = np.where(left, nodes.left[node], nodes.right[node])
                rows = rows[nodes.left[place[rows]] >= 0]
            raw[:, output] += nodes.value[place]
        return raw
