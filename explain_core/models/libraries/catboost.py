"""CatBoost: float32 inputs, `x <= border` goes left, and levels are known only by hashes."""

import copy
import json
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic_core import from_json

from explain_core.data.schema import Feature
from explain_core.engine.forest import Forest
from explain_core.errors import InputError
from explain_core.models.libraries import columns
from explain_core.models.libraries.adapter import Doubt, InputRules, Objective, Outcome, Trainer
from explain_core.models.libraries.catboost_splits import Splits, recognising
from explain_core.models.libraries.catboost_training import train_booster
from explain_core.models.libraries.catboost_trees import Trees, read_trees
from explain_core.models.libraries.nodes import as_float32, once_per_output
from explain_core.models.libraries.plan_training import Examples, TrainingPlan, Watcher
from explain_core.models.link import Link, LinkName

_LINKS: dict[str, LinkName] = {"MultiClass": "softmax", "Poisson": "exp", "Tweedie": "exp"}
# CatBoost takes no gap in a categorical column, so in training gaps get a level of their own.
_UNSEEN, _GAP = "(unseen by glassboost)", "(missing in glassboost)"
_BOUND = 1e37
_SURVIVAL = {"Cox": Objective("log_hazard"), "SurvivalAft": Objective("score")}


def _declared(column: pd.Series) -> pd.Series:
    """A category type lists its levels even where these rows lack some."""
    return column.cat.categories.to_series() if column.dtype == "category" else column


class CatBoost(Trainer):
    """Holds a `CatBoost` model, read from its JSON form."""

    name = package = "catboost"
    title = "CatBoost"
    task_objectives: ClassVar = {
        "regression": "RMSE",
        "binary": "Logloss",
        "multiclass": "MultiClass",
    }
    objectives: ClassVar = {"poisson": "Poisson", "tweedie": "Tweedie:variance_power=1.5"}
    limits_interactions = False
    deepest = 16
    initial_rate = 0.5  # A symmetric tree has fewer distinct splits, so it fits less at a step.

    def _saved(self, form: str) -> bytes:
        with TemporaryDirectory() as folder:
            path = Path(folder, "model")
            self.fitted.save_model(str(path), format=form)
            return path.read_bytes()

    @cached_property
    def _document(self) -> dict:
        if self.fitted.get_text_feature_indices() or self.fitted.get_embedding_feature_indices():
            raise InputError(
                "This CatBoost model has text or embedding features, which cannot be explained "
                "exactly. Train it on numbers and categories alone."
            )
        return from_json(self._saved("json"))

    @classmethod
    def inputs_of(cls, fitted: Any) -> Sequence[str] | int:
        """Columns without names are called "0", "1" and so on."""
        if not fitted.is_fitted():
            raise InputError("This model has not been trained yet. Fit it first.")
        return fitted.feature_names_

    @classmethod
    def adopt(cls, fitted: Any, inputs: list[pd.Series], otherwise: Collection[Doubt] = ()) -> Self:
        """The model keeps no level names, so its levels are those that the columns hold."""
        self = cls(fitted.copy())
        by_level = self._document["features_info"].get("categorical_features", [])
        by_value = tuple(entry["flat_feature_index"] for entry in by_level)
        features = tuple(
            Feature(str(column.name), columns.levels_in(_declared(column)))
            if position in by_value
            else columns.numeric_feature(column)
            for position, column in enumerate(inputs)
        )
        self.bind(features, InputRules(by_value, open_ended=by_value, gapless=by_value))
        self._check_spelling()
        return self

    def _check_spelling(self) -> None:
        """Refuse a column whose levels are all strangers to a model that does split on it."""
        if not self.input_rules.by_value:
            return
        parameters = self._document["model_info"].get("params", {})
        most_one_hot = parameters.get("cat_feature_params", {}).get("one_hot_max_size", 2)
        for position, known in self._known_levels().items():
            # One-hot splits name few levels, which a part of the data may well lack.
            if len(known) >= max(2, most_one_hot) and not known.any():
                raise InputError(
                    f"The model knows none of the levels of '{self.features[position].name}'. "
                    "Write them exactly as in training, with the same spaces and letter case."
                )

    def _known_levels(self) -> dict[int, np.ndarray]:
        """Per feature that is split by level, which of its levels the model was trained on."""
        document, splits = recognising(self._document, self._trees.splits)
        ask = partial(self._answers, document)
        return Splits(document, self.features, splits, ask).known_levels()

    @cached_property
    def _trees(self) -> Trees:
        return read_trees(self._document, self.outcome().outputs)

    @cached_property
    def _splits(self) -> Splits:
        return Splits(
            self._document,
            self.features,
            self._trees.splits,
            partial(self._answers, self._document),
        )

    @property
    def _loss(self) -> dict:
        return self._document["model_info"].get("params", {}).get("loss_function", {})

    def objective(self) -> Objective:
        """Its survival losses give logarithms, which CatBoost leaves as they are."""
        name, given = self._loss.get("type", "RMSE"), self._loss.get("params", {})
        if name in ("Quantile", "Expectile"):
            return Objective(
                "quantile" if name == "Quantile" else "expectile", float(given.get("alpha", 0.5))
            )
        if name in ("Poisson", "Tweedie"):
            return Objective(power=float(given.get("variance_power", 1)))
        if name.startswith(("YetiRank", "PairLogit", "Query", "Lambda", "Stochastic", "Group")):
            return Objective("rank")
        return _SURVIVAL.get(name, Objective())

    def outcome(self) -> Outcome:
        """The link follows from the loss, and from whether the model has classes."""
        loss = self._loss.get("type", "RMSE")
        classes = columns.plain_levels(self.fitted.classes_)
        outputs = len(self._document["scale_and_bias"][1]) or 1
        classifies = bool(classes) or loss in ("Logloss", "CrossEntropy")
        link = Link(_LINKS.get(loss, "logistic" if classifies else "identity"))
        several_labels = loss in ("MultiLogloss", "MultiCrossEntropy")
        return Outcome(link, outputs, classifies and not several_labels, classes)

    def _pool(self, matrix: np.ndarray, **labels: Any) -> Any:
        """Rows as CatBoost takes them. It makes an array read-only, so it gets a copy."""
        import catboost

        bound = self.input_rules.bound or np.inf
        with np.errstate(over="ignore"):
            numbers = np.clip(matrix, -bound, bound).astype(np.float32, order="F")
        by_level = [j for j, feature in enumerate(self.features) if feature.categorical]
        if not by_level:
            return catboost.Pool(numbers, **labels)
        table = dict(enumerate(numbers.T))
        for position in by_level:
            levels = self.features[position].levels or ()
            names = levels if position in self.input_rules.by_value else range(len(levels))
            codes = np.nan_to_num(matrix[:, position], nan=len(levels) + 1).astype(int)
            # To CatBoost, 1, "1" and True are one level.
            spelt = [str(int(name) if isinstance(name, bool) else name) for name in names]
            same, words = pd.factorize(np.array([*spelt, _UNSEEN, _GAP], dtype=object))
            table[position] = pd.Categorical.from_codes(same[codes], words)
        frame = pd.DataFrame(table, copy=False)
        if self.fitted is not None:
            frame.columns = self.fitted.feature_names_
        return catboost.Pool(frame, cat_features=by_level, **labels)

    def forest(self) -> Forest:
        """Numeric splits are read, and categorical ones are found by asking the library."""
        scale, bias = self._document["scale_and_bias"]
        nodes, level_sets = self._splits.nodes(self._trees)
        nodes, roots, output = once_per_output(
            nodes._replace(value=nodes.value * scale), self._trees.roots
        )
        bound = self.input_rules.bound or np.inf

        def cast(values: np.ndarray) -> np.ndarray:
            return as_float32(np.clip(values, -bound, bound))

        return Forest(nodes, roots, output, np.array(bias or [0], float), level_sets, cast)

    def _answers(self, model: dict, splits: list[dict]) -> Any:
        """A function from a matrix and a range of `splits` to rows × splits: does it go right?"""
        stumps = [
            {"splits": [split], "leaf_values": [0, 1], "leaf_weights": [1, 1]} for split in splits
        ]
        document = {
            "features_info": model["features_info"],
            "ctr_data": model.get("ctr_data", {}),
            "model_info": {},
            "oblivious_trees": stumps,
            "scale_and_bias": [1, [0]],
        }
        probe = self.load(json.dumps(document).encode()).fitted
        return lambda matrix, start, end: (
            probe.calc_leaf_indexes(self._pool(matrix), start, end) > 0
        )

    def raw(self, matrix: np.ndarray) -> np.ndarray:
        """Ask for the raw formula, which is not the default under every loss."""
        import catboost

        # The base class's method, since a ranker's own takes no prediction type.
        raw = catboost.CatBoost.predict(self.fitted, self._pool(matrix), "RawFormulaVal")
        return raw.reshape(len(matrix), -1).T

    def check_unseen(self, position: int, values: pd.Series) -> None:
        """Refuse a level that the model was trained on, but that was not there at adoption."""
        name, levels = self.features[position].name, columns.levels_in(values)
        features = (
            *self.features[:position],
            Feature(name, levels),
            *self.features[position + 1 :],
        )
        other = copy.copy(self).bind(features, self.input_rules)
        splits = Splits(
            self._document, features, self._trees.splits, partial(other._answers, self._document)
        )
        known = splits.known_levels().get(position)
        if known is not None and known.any():
            raise InputError(
                f"The model knows the level '{levels[known.argmax()]}' of '{name}', but the data "
                "that it was opened with did not hold it, and CatBoost keeps no level names. "
                "Open the model again with data that holds every level, or lists them all in the "
                "column's category type."
            )

    def dump(self) -> bytes:
        """The binary form."""
        return self._saved("cbm")

    @classmethod
    def load(cls, content: bytes) -> Self:
        """Open the binary or the JSON form."""
        import catboost

        with TemporaryDirectory() as folder:
            path = Path(folder, "model")
            path.write_bytes(content)
            form = "cbm" if content.startswith(b"CBM1") else "json"
            return cls(catboost.CatBoost().load_model(str(path), format=form))

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        """The binary form has a signature, and the JSON form opens with one of two keys."""
        return head.startswith(b"CBM1") or b'"ctr_data"' in head or b'"features_info"' in head

    @classmethod
    def read_file(cls, path: Path) -> Any:
        """A `CatBoost` model."""
        return cls.load(path.read_bytes()).fitted

    @classmethod
    def leaves_per_tree(cls, depth: int, rows: int) -> int:
        """A symmetric tree has all its leaves, even those without rows."""
        return 2**depth

    @classmethod
    def breaks_directions(cls, objective: str, native: Mapping[str, Any]) -> str | None:
        """Only symmetric trees without combinations of categories keep them."""
        if native.get("grow_policy", "SymmetricTree") != "SymmetricTree":
            return f"grow_policy='{native['grow_policy']}'"
        return (
            "max_ctr_complexity above 1"
            if native.get("max_ctr_complexity", 1) not in (0, 1)
            else None
        )

    @classmethod
    def fit(
        cls, plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
    ) -> Self:
        """Train without combinations of categories, so that each leaf is one box."""
        self = cls(None).bind(plan.features, InputRules(bound=_BOUND))
        self.fitted = train_booster(plan, rows, held_out, watch, self._pool)
        return self
