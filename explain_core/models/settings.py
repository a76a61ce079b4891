"""What a user asks of training, and the refusal, before it starts, of what cannot be done."""

import json
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from explain_core.data.preparation import Dataset
from explain_core.data.schema import Target
from explain_core.errors import InputError
from explain_core.limits import MAX_LEAVES, check_leaves
from explain_core.models.libraries import LIBRARIES
from explain_core.models.libraries.adapter import Trainer
from explain_core.models.libraries.nodes import FLOAT32_MAX
from explain_core.text.words import quoted

SQUARED_ERROR = "squared_error"
# The libraries' own names for the arguments of `train`.
SPELLINGS = {
    "max_depth": "depth",
    "n_estimators": "iterations num_boost_round num_iterations num_iteration n_iter num_tree "
    "num_trees num_round num_rounds nrounds max_iter",
    "learning_rate": "eta shrinkage_rate",
    "seed": "random_state random_seed",
    "objective": "loss_function loss objective_type app application",
    "monotone": "monotone_constraints monotone_constraint monotonic_cst mc",
    "interactions": "interaction_constraints",
}
# Keywords that say something of the rows, by the argument of `prepare` that says it.
_OF_PREPARE = {
    "categorical": "categorical cat_features categorical_feature cat_feature categorical_column",
    "weight": "weight weights weight_column sample_weight",
    "exposure": "exposure offset base_margin init_score baseline",
    "group": "group groups group_column group_id query query_column query_id",
    "inactive": "inactive ignore_column ignore_feature blacklist",
    "target": "target label label_column",
    **{keyword: keyword for keyword in ("time", "protected", "keep", "special")},
}
_PATIENCE = (
    *("early_stopping_rounds", "early_stopping_round", "early_stopping"),
    *("n_iter_no_change", "od_wait"),
)
# Glassboost does the stopping and the weighting itself. Logs and metrics shape no tree, and
# early stopping must watch the objective's own loss, which falls.
_WITHHELD = (
    *_PATIENCE,
    *("od_type", "use_best_model", "class_weight", "class_weights", "importance_type"),
    *("metric", "metrics", "metric_types", "eval_metric", "custom_metric", "custom_loss"),
    *("metric_period", "verbose", "verbosity", "silent", "logging_level"),
    *("enable_categorical", "use_label_encoder"),
)


@dataclass(frozen=True)
class TrainingSettings:
    """The arguments of `train`, which says what each means.

    In a model's own, `objective` is the one that training chose, if it chose a log link, and
    `chosen_rate` the learning rate that early stopping settled on.
    """

    library: str
    max_depth: int = 2
    n_estimators: int | None = None
    learning_rate: float | None = None
    monotone: dict[str, int] = field(default_factory=dict)
    interactions: tuple[tuple[str, ...], ...] | None = None
    objective: str | None = None
    seed: int = 0
    native: dict[str, Any] = field(default_factory=dict)
    chosen_rate: float | None = field(default=None, compare=False)

    def keywords(self) -> dict[str, Any]:
        """For `train(data, **keywords)`."""
        keywords = asdict(self)
        del keywords["chosen_rate"]
        return keywords.pop("native") | keywords

    @property
    def is_least_squares(self) -> bool:
        """Whether an amount is fitted by its squared error, and a class by the usual log loss."""
        plain = LIBRARIES[self.library].task_objectives["regression"]
        return self.objective in (None, SQUARED_ERROR, plain)

    @property
    def patience(self) -> int | None:
        """How many trees without a gain end the training, if a library's keyword says so."""
        return next((self.native[name] for name in _PATIENCE if self.native.get(name)), None)

    @property
    def stops_early(self) -> bool:
        """Whether held-out rows decide the number of trees. `n_estimators` is then the most."""
        return self.n_estimators is None or self.patience is not None

    @property
    def for_library(self) -> dict[str, Any]:
        """The native parameters that the library is given."""
        return {name: value for name, value in self.native.items() if name not in _WITHHELD}


def most_leaves(native: dict[str, Any]) -> int | None:
    """The limit that native parameters put on a tree's leaves, if any."""
    leaves = native.get("num_leaves", native.get("max_leaves"))
    return leaves if isinstance(leaves, int) and leaves > 1 else None


def class_weights(settings: TrainingSettings, data: Dataset) -> np.ndarray | None:
    """Each class's weight, if given as "balanced", by label, or in the order of sorted labels."""
    given = settings.native.get("class_weight", settings.native.get("class_weights"))
    if given is None:
        return None
    target = data.schema.target
    if not target.classes:
        raise InputError(f"'{target.label}' is an amount, so it has no classes to weight.")
    if given == "balanced":
        classes = target.values(data.train).astype(int)
        masses = np.bincount(classes, data.schema.weights(data.train), len(target.classes))
        return masses.sum() / len(masses) / np.where(masses > 0, masses, 1)
    labels = [str(label) for label in sorted(target.classes)]
    if isinstance(given, list | tuple) and len(given) == len(labels):
        given = dict(zip(labels, given, strict=True))
    if not isinstance(given, dict) or not all(
        label in labels and isinstance(weight, int | float) and 0 < weight < np.inf
        for label, weight in given.items()
    ):
        raise InputError(
            f"Give class weights as 'balanced', or as numbers above zero for {quoted(labels)}."
        )
    return np.array([given.get(str(label), 1) for label in target.classes], dtype=float)


def native_objective(settings: TrainingSettings, task: str) -> str:
    """The library's own name for the objective."""
    library = LIBRARIES[settings.library]
    if settings.objective is None or settings.objective == SQUARED_ERROR:
        return library.task_objectives[task]
    return library.objectives.get(settings.objective, settings.objective)


def tweedie_power(settings: TrainingSettings) -> float | None:
    """1 for the Poisson objective, 2 for gamma, between them for Tweedie, and else None."""
    objectives = LIBRARIES[settings.library].objectives.items()
    name = next((name for name, own in objectives if settings.objective in (name, own)), None)
    tweedie = float(settings.native.get("tweedie_variance_power", 1.5))
    return {"poisson": 1.0, "gamma": 2.0, "tweedie": tweedie}.get(name or "")


def most_trees(settings: TrainingSettings, data: Dataset) -> int:
    """How many trees of this depth, for each class, stay within the limit on leaves."""
    per_tree = LIBRARIES[settings.library].leaves_per_tree(
        settings.max_depth, len(data.train_positions)
    )
    per_tree = min(per_tree, most_leaves(settings.native) or per_tree)
    if isinstance(side_by_side := settings.native.get("num_parallel_tree"), int):
        per_tree *= max(side_by_side, 1)
    return MAX_LEAVES // (per_tree * outputs_for(data.schema.target))


def outputs_for(target: Target) -> int:
    """How many raw outputs a model of this target is trained with."""
    return len(target.classes) if target.task == "multiclass" else 1


def check_settings(settings: TrainingSettings, data: Dataset) -> None:
    """Refuse settings that cannot work on this data. No boosting library is imported."""
    if settings.library not in LIBRARIES:
        raise InputError(
            f"There is no library '{settings.library}'. Choose from {', '.join(LIBRARIES)}."
        )
    library = LIBRARIES[settings.library]
    _check_whole("The depth (max_depth)", settings.max_depth, 1, library.deepest)
    _check_whole("The seed", settings.seed, 0, 2**31 - 1)
    if settings.n_estimators is not None:
        _check_whole(
            "The number of trees (n_estimators)", settings.n_estimators, 1, MAX_LEAVES // 2
        )
    if settings.patience is not None:
        _check_whole("early_stopping_rounds", settings.patience, 1, MAX_LEAVES)
    if not (most := most_trees(settings, data)) and "num_parallel_tree" in settings.native:
        check_leaves(MAX_LEAVES + 1, "Lower num_parallel_tree.", "One round could make")
    if (settings.n_estimators or 1) > most:
        raise InputError(
            f"At depth {settings.max_depth}, more than {most:,} trees could pass the limit of "
            f"{MAX_LEAVES:,} leaves. Use fewer or shallower trees."
        )
    rate = settings.learning_rate
    if rate is not None and not (isinstance(rate, Real) and 0 < rate <= 1):
        raise InputError(f"The learning rate must be above 0 and at most 1, not {rate!r}.")
    _check_native(settings.native)
    class_weights(settings, data)
    _check_objective(settings, library, data)
    _check_directions(settings, library, data)
    if settings.interactions is not None and not library.limits_interactions:
        able = " or ".join(other.title for other in LIBRARIES.values() if other.limits_interactions)
        raise InputError(f"{library.title} cannot limit which features interact. Use {able}.")
    for group in settings.interactions or ():
        for name in group:
            data.schema.position(name)


def _check_whole(what: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}.")


def _check_native(native: dict[str, Any]) -> None:
    of_prepare = {f"{keyword}= of prepare": names for keyword, names in _OF_PREPARE.items()}
    for keyword, names in (SPELLINGS | of_prepare).items():
        if taken := sorted(set(native) & set(names.split())):
            raise InputError(f"Use the setting {keyword} in place of '{taken[0]}'.")
    if not isinstance(native.get("tweedie_variance_power", 0), Real):
        raise InputError("tweedie_variance_power must be a number between 1 and 2.")
    try:
        json.dumps(native)
    except TypeError as error:
        raise InputError(
            "A library's parameters must be numbers, text or lists of them."
        ) from error


def _check_objective(settings: TrainingSettings, library: type[Trainer], data: Dataset) -> None:
    target, objective = data.schema.target, settings.objective
    if not isinstance(objective, str | None):
        raise InputError("The objective must be a name, such as 'poisson'.")
    offered_by = [other.title for other in LIBRARIES.values() if objective in other.objectives]
    if (offered_by or objective == SQUARED_ERROR) and target.task != "regression":
        raise InputError(
            f"The {objective} objective is for amounts, and '{target.label}' has classes."
        )
    if offered_by and library.title not in offered_by:
        raise InputError(
            f"{library.title} has no {objective} objective. Use {' or '.join(offered_by)}, "
            f"or choose from {', '.join(library.objectives)}."
        )
    if target.task != "regression":
        return
    amounts = target.scaler.apply(data.schema.outcomes(data.frame))[data.train_positions]
    if not np.ptp(amounts):
        raise InputError(
            f"'{target.label}' is {amounts[0]:g} in every training row, so there is nothing to "
            "learn. Add rows with other outcomes."
        )
    if not np.abs(amounts).max() < np.sqrt(FLOAT32_MAX):
        raise InputError(f"'{target.label}' is too large to train on as it is. Scale it.")
    if offered_by:
        allowed = amounts > 0 if objective == "gamma" else amounts >= 0
        if not allowed.all() or not amounts.any():
            wanted = "above zero" if objective == "gamma" else "of zero or more, not all zero"
            scaled = (
                "" if target.scaler.method == "none" else f" after {target.scaler.method} scaling"
            )
            raise InputError(
                f"The {objective} objective needs amounts {wanted}, and '{target.label}' goes down "
                f"to {amounts.min():g}{scaled}. Choose another objective."
            )


def _check_directions(settings: TrainingSettings, library: type[Trainer], data: Dataset) -> None:
    for name, direction in settings.monotone.items():
        feature = data.schema.features[data.schema.position(name)]
        if direction not in (-1, 0, 1):
            raise InputError(
                f"The direction of '{name}' must be 1 (rising), -1 (falling) or 0 (free)."
            )
        if direction and feature.categorical:
            raise InputError(
                f"'{feature.label}' has levels, which have no order to rise or fall along. "
                "Leave it free, or make it numeric."
            )
    if not any(settings.monotone.values()):
        return
    task = data.schema.target.task
    if task == "multiclass":
        raise InputError(
            "With three or more classes a feature cannot be kept rising or falling, since their "
            "probabilities add up to 1. Leave every feature free, or predict one class against "
            "the rest."
        )
    if cause := library.breaks_directions(native_objective(settings, task), settings.native):
        raise InputError(
            f"{library.title} does not keep a feature rising or falling with {cause}. "
            "Change that, or leave every feature free."
        )
