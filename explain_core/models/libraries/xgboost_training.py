"""Trains an XGBoost model."""

import json
import re
import warnings
from typing import Any

import numpy as np

from explain_core.errors import InputError
from explain_core.models.libraries.plan_training import (
    Examples,
    TrainingPlan,
    Watcher,
    in_deviance,
    shortfall,
)

# XGBoost trains on no infinity, and puts its last cut at twice the largest value.
BOUND = 1e37
_PENALTIES = (
    ("reg_lambda", "lambda", 1),
    ("reg_alpha", "alpha", 0),
    ("min_split_loss", "gamma", 0),
    ("min_child_weight", "min_child_weight", 1),
)


def train_booster(
    plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
) -> Any:
    """A `Booster` that takes numbers clipped to ± `BOUND`."""
    import xgboost
    from scipy.special import gammaln

    if plan.power == 1:
        watch = in_deviance(watch, 1, (rows, held_out), lambda counts: gammaln(counts + 1))
    elif plan.power != 2:  # its loss for gamma is the deviance already
        watch = in_deviance(watch, plan.power, (rows, held_out))

    class Callback(xgboost.callback.TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: dict) -> bool:
            last = {part: [*log.values()][-1][-1] for part, log in evals_log.items()}
            return watch(last.get("training"), last.get("validation"))

    def table(examples: Examples, like: Any = None) -> Any:
        binned = plan.native.get("tree_method", "hist") in ("hist", "auto")
        binned &= plan.start is None  # the earlier trees' cuts lie within this table's bins
        options = {"ref": like, "max_bin": plan.native.get("max_bin")} if binned else {}
        return (xgboost.QuantileDMatrix if binned else xgboost.DMatrix)(
            np.clip(examples.matrix, -BOUND, BOUND),
            examples.target,
            weight=examples.weights if weight == 1 else weight * _weights(examples),
            feature_types=["c" if feature.categorical else "q" for feature in plan.features],
            enable_categorical=True,
            **options,
        )

    parameters: dict[str, Any] = {
        "objective": plan.objective,
        "max_depth": plan.depth,
        "learning_rate": plan.learning_rate,
        "seed": plan.seed,
    }
    if plan.randomized:
        parameters["colsample_bynode"] = plan.share_of_features(plan.usual_share)
        parameters["lambda" if "lambda" in plan.native else "reg_lambda"] = 10
    if plan.power is not None:
        # Before version 3, XGBoost starts one Newton step from 1, which large amounts overflow.
        parameters["base_score"] = float(np.average(rows.target, weights=rows.weights))
    if plan.outputs > 1:
        parameters["num_class"] = plan.outputs
    if any(plan.directions):
        parameters["monotone_constraints"] = plan.directions
    if plan.groups:
        parameters["interaction_constraints"] = json.dumps(plan.groups)
    parameters |= plan.native
    if str(parameters.get("missing")) == "nan":  # what a gap is here anyway
        del parameters["missing"]
    weight = _weight_for_small_amounts(parameters, rows.target)
    training = table(rows)
    watched = [(training, "training")] if plan.measures_training_loss else []
    if held_out is not None:
        watched.append((table(held_out, training), "validation"))
    with warnings.catch_warnings(record=True) as caught, xgboost.config_context(verbosity=1):
        warnings.simplefilter("always")
        booster = xgboost.train(
            parameters,
            training,
            plan.rounds,
            evals=watched,
            callbacks=[Callback()],
            verbose_eval=False,
            xgb_model=plan.start and plan.start.fitted,
        )
    for warning in caught:
        if unused := re.search(r"Parameters: \{ (.*) \} are not used", str(warning.message)):
            raise InputError(f"XGBoost has no use for {unused[1]}. Check the spelling.")
    if shift := shortfall(plan, rows, lambda: booster.predict(training, output_margin=True)):
        start = json.loads(booster.save_config())["learner"]["learner_model_param"]["base_score"]
        booster.set_param("base_score", float(start.strip("[]")) * np.exp(shift))
    return booster


def _weights(examples: Examples) -> np.ndarray:
    return np.ones(len(examples.target)) if examples.weights is None else examples.weights


def _weight_for_small_amounts(parameters: dict[str, Any], amounts: np.ndarray) -> float:
    """A weight for every row. The penalties in `parameters` grow with it, so the optimum stays.

    XGBoost makes no split that gains under 1e-6, and would learn nothing of very small amounts.
    """
    if parameters["objective"] != "reg:squarederror" or not 1e-30 < amounts.var() < 1e-3:
        return 1.0
    weight = 1 / float(amounts.var())
    for name, alias, default in _PENALTIES:
        parameters[name] = weight * parameters.pop(alias, parameters.get(name, default))
    return weight
