"""Training with any of the three libraries, behind one function."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from explain_core.data.preparation import Dataset
from explain_core.data.schema import Schema
from explain_core.engine.monotone import broken_directions
from explain_core.errors import InputError
from explain_core.models.early_stopping import ROWS_TO_SPARE, Search, held_out_rows, stop_early
from explain_core.models.keywords import settings_of
from explain_core.models.libraries import LIBRARIES
from explain_core.models.libraries.adapter import Examples, Trainer, TrainingPlan, Watcher
from explain_core.models.matrix import matrix_of
from explain_core.models.model import Model
from explain_core.models.origins import Trained
from explain_core.models.progress import Monitor, TrainingProgress
from explain_core.models.self_check import read_model
from explain_core.models.settings import (
    TrainingSettings,
    check_settings,
    class_weights,
    most_trees,
    native_objective,
    outputs_for,
)

__all__ = ["TrainingProgress", "TrainingSettings", "check_settings", "train"]

_LEARNING_RATE = 0.1
_MOST_ROUNDS = 3_000


def train(
    data: Dataset,
    library: str = "lightgbm",
    *,
    max_depth: int = 2,
    n_estimators: int | None = None,
    learning_rate: float | None = None,
    monotone: Mapping[str, int] | None = None,
    interactions: Iterable[Iterable[str]] | None = None,
    objective: str | None = None,
    seed: int = 0,
    progress: Callable[[TrainingProgress], object] | None = None,
    **native: Any,
) -> Model:
    """Train boosted trees on the training rows, with "lightgbm", "xgboost" or "catboost".

    Depth 1 gives main effects alone, and depth 2 adds pairs. Without `n_estimators`, early stopping
    on a slice of the training rows finds the number of trees and, unless given, the learning rate.
    `monotone` keeps features rising (1) or falling (-1). `interactions` lists groups of features
    that may share a path; the rest then act alone. `objective` is "poisson", "gamma", "tweedie" or
    a library's own name for one. Other keywords reach the library, and its own names for these
    arguments, such as `random_state`, work too. An exception that `progress` raises cancels.
    """
    if not isinstance(data, Dataset):
        raise InputError("Training needs prepared data: train(prepare(frame, target), library).")
    own = {
        "max_depth": max_depth,
        "n_estimators": n_estimators,
        "learning_rate": learning_rate,
        "monotone": monotone,
        "interactions": interactions,
        "objective": objective,
        "seed": seed,
    }
    settings = settings_of(library, own, native, data.schema.names)
    check_settings(settings, data)
    schema, trainer = data.schema, LIBRARIES[settings.library]
    rows = _examples(data, class_weights(settings, data))
    monitor = Monitor(progress, _loss_name(settings, schema))

    def fit(
        plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
    ) -> Trainer:
        with trainer.refusing("train this model"):
            fitted = trainer.fit(plan, rows, held_out, watch)
        monitor.raise_if_interrupted()
        return fitted

    plan = _plan(settings, data, reports=progress is not None)
    fitted: Trainer | None = None
    if settings.stops_early:
        held = held_out_rows(data.split, settings.seed)
        kept, held_out = rows.where(~held), rows.where(held)

        def search(plan: TrainingPlan) -> Search:
            nonlocal fitted
            found = Search(plan.learning_rate, settings.patience)
            fitted = fit(plan, kept, held_out, partial(monitor.searching, found))
            return found

        rate_is_free = settings.learning_rate is None and settings.n_estimators is None
        plan = stop_early(
            plan, search, int(held.sum()), trainer.initial_rate if rate_is_free else None
        )
    if fitted is None or len(rows.target) < ROWS_TO_SPARE:
        fitted = fit(plan, rows, None, partial(monitor.fitting, plan.rounds))
    else:
        monitor.finish()
    _check_outcome(fitted, plan, schema)
    model = read_model(fitted, schema, data.train, Trained(settings))
    _check_directions_kept(fitted, plan, schema)
    return model


def _examples(data: Dataset, by_class: np.ndarray | None) -> Examples:
    schema = data.schema
    target = schema.target.scaler.apply(schema.target.values(data.train))
    weights = None if by_class is None else by_class[target.astype(int)]
    return Examples(matrix_of(schema, schema.columns(data.train)), target, weights)


def _loss_name(settings: TrainingSettings, schema: Schema) -> str:
    if settings.objective:
        return "Loss"
    return "Root mean squared error" if schema.target.task == "regression" else "Log loss"


def _plan(settings: TrainingSettings, data: Dataset, reports: bool) -> TrainingPlan:
    schema = data.schema
    groups = [tuple(map(schema.position, group)) for group in settings.interactions or () if group]
    if settings.interactions is not None:
        # LightGBM would never use a feature that no group lists.
        groups += [(j,) for j in sorted(set(range(len(schema.features))).difference(*groups))]
    return TrainingPlan(
        features=schema.features,
        objective=native_objective(settings, schema.target.task),
        outputs=outputs_for(schema.target),
        depth=settings.max_depth,
        rounds=settings.n_estimators or min(_MOST_ROUNDS, most_trees(settings, data)),
        learning_rate=settings.learning_rate or _LEARNING_RATE,
        directions=tuple(int(settings.monotone.get(name, 0)) for name in schema.names),
        groups=tuple(groups),
        seed=settings.seed,
        native=settings.for_library,
        measures_training_loss=reports,
        randomized=settings.n_estimators is None,
    )


def _check_outcome(fitted: Trainer, plan: TrainingPlan, schema: Schema) -> None:
    """A library's own objective may predict something that the target is not."""
    link, outputs, classifies, _ = fitted.outcome()
    gives_probability = link.name in ("logistic", "softmax")
    if outputs != plan.outputs or not (
        gives_probability if schema.target.classes else not classifies
    ):
        raise InputError(
            f"The objective '{plan.objective}' does not suit '{schema.target.label}'. "
            "Leave the objective out, or choose another."
        )


def _check_directions_kept(fitted: Trainer, plan: TrainingPlan, schema: Schema) -> None:
    """Libraries break their constraints without a word, so the trees themselves are checked."""
    directions = {position: way for position, way in enumerate(plan.directions) if way}
    if directions and (broken := broken_directions(fitted.forest(), schema, directions)):
        raise InputError(
            f"{fitted.title} did not keep '{schema.features[broken[0]].label}' "
            f"{'rising' if directions[broken[0]] > 0 else 'falling'} with these settings. Remove "
            "the library's own parameters, or train with another library."
        )
