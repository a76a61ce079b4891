"""Training with any of the three libraries, behind one function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explain_core.data.preparation import Dataset
from explain_core.data.schema import Schema, weights_in
from explain_core.errors import InputError
from explain_core.models.early_stopping import ROWS_TO_SPARE
from explain_core.models.keywords import settings_of
from explain_core.models.learner import Learner
from explain_core.models.model import Model
from explain_core.models.objectives import has_many_zeros, log_objective, smeared
from explain_core.models.progress import Monitor, TrainingProgress
from explain_core.models.settings import (
    SQUARED_ERROR,
    TrainingSettings,
    check_settings,
    tweedie_power,
)

__all__ = ["Refitter", "TrainingProgress", "TrainingSettings", "check_settings", "smeared", "train"]

_TRIAL_ROWS, _TRIAL_ROUNDS, _MANY_BELOW_ZERO = 20_000, 40, 0.01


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

    Args:
        data: What `prepare` gave. Its weights, exposure and split all apply.
        max_depth: 1 gives main effects alone, and 2 adds pairs.
        n_estimators: The number of trees. Without it, early stopping on held-out training rows
            finds that number and, unless given, the learning rate.
        learning_rate: How much of each tree is added.
        monotone: Per feature, 1 to keep it rising, or -1 falling.
        interactions: Groups of features that may share a path. The rest then act alone.
        objective: "squared_error", "poisson", "gamma", "tweedie" or a library's own name for one.
            By default a rate gets a log link. Without `n_estimators`, so does an amount that is
            never negative, if it would otherwise be predicted so.
        seed: Decides the rows that are held out, and the library's own draws.
        progress: Is told how far training is. An exception that it raises cancels.
        **native: Reach the library. Its own names for the arguments above work too.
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
    learner = Learner(data, settings, Monitor(progress))
    objective, is_open = _first_objective(learner)
    model = _trained(learner, objective)
    if is_open and _goes_below_zero(model, data):
        model = _trained(learner, log_objective(learner.outcomes, None, learner.library))
    return model


def _first_objective(learner: Learner) -> tuple[str | None, bool]:
    """The objective to train with, and whether a log link must follow if that goes below zero."""
    settings, schema, amounts = learner.settings, learner.data.schema, learner.outcomes
    if settings.objective or schema.target.classes or schema.target.scaler.method != "none":
        return settings.objective, False
    exposures = weights_in(learner.data.train, schema.exposure) if schema.exposure else None
    logged = log_objective(amounts, exposures, learner.library)
    if schema.exposure or logged is None:
        return logged, False
    if settings.n_estimators is not None:
        return None, False
    if has_many_zeros(amounts) or _soon_goes_below_zero(learner):
        return logged, False
    return None, True


def _soon_goes_below_zero(learner: Learner) -> bool:
    """Whether a quick fit does so for many rows, which saves training under squared error first."""
    rows = len(learner.outcomes)
    sample = np.arange(rows) % (rows // _TRIAL_ROWS + 1) == 0
    plan = replace(learner.plan(), learning_rate=learner.library.initial_rate)
    fitted = learner.fit(replace(plan, rounds=min(plan.rounds, _TRIAL_ROUNDS)), sample)
    return bool(np.mean(fitted.raw(learner.matrix[sample]) < 0) > _MANY_BELOW_ZERO)


def _goes_below_zero(model: Model, data: Dataset) -> bool:
    """The test rows count too, since their outcomes play no part."""
    ensemble = model.ensemble
    return bool(ensemble.predict(ensemble.cells.code(model.schema.columns(data.frame))).min() < 0)


def _trained(learner: Learner, objective: str | None) -> Model:
    settings = learner.settings = replace(learner.settings, objective=objective)
    data, monitor = learner.data, learner.monitor
    monitor.begin(_loss_name(settings, data.schema))
    # Under a split by time, the rows held out are the latest, which the model must not miss.
    keeps_search = len(learner.outcomes) >= ROWS_TO_SPARE and not data.split.time
    plan, fitted = learner.search(one_hold_out=keeps_search)
    if fitted is None or not keeps_search:
        fitted = learner.fit(plan, watch=partial(monitor.fitting, plan.rounds))
    else:
        monitor.finish()
    return learner.model(fitted, plan)


def _loss_name(settings: TrainingSettings, schema: Schema) -> str:
    if settings.is_least_squares:
        return "Log loss" if schema.target.classes else "Root mean squared error"
    return "Loss" if tweedie_power(settings) is None else "Deviance"


def settled_keywords(model: Model) -> dict[str, Any]:
    """The keywords of `train` that made a model, with its link no longer left to choose."""
    assert model.settings is not None
    keywords = model.settings.keywords()
    if not model.schema.target.classes:
        keywords["objective"] = keywords["objective"] or SQUARED_ERROR
    return keywords


class Refitter:
    """Fits a trained model again on some of its training rows, with no search.

    The objective, the learning rate, the number of trees, the directions and the weights are the
    model's own. Call it with a mask over the training rows, such as a fold or a half of the split.
    """

    def __init__(self, model: Model, data: Dataset) -> None:
        if (settings := model.settings) is None:
            raise InputError("Only a model that Glassboost trained can be fitted again.")
        self._learner = learner = Learner(replace(data, schema=model.schema), settings)
        plan = learner.plan()
        if settings.chosen_rate:
            plan = replace(plan, learning_rate=settings.chosen_rate)
        elif settings.n_estimators is None:  # the model does not record what the search chose
            plan = learner.search()[0]
        self._plan = replace(plan, rounds=model.trees)

    def __call__(self, mask: np.ndarray) -> Model:
        """The model of the training rows in the mask."""
        return self._learner.model(self._learner.fit(self._plan, mask), self._plan, mask)
