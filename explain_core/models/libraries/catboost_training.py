"""Trains a CatBoost model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from explain_core.limits import MAX_LEVELS
from explain_core.models.libraries.plan_training import (
    Examples,
    TrainingPlan,
    Watcher,
    in_deviance,
    shortfall,
)

_MAIN_NAMES = {"colsample_bylevel": "rsm", "n_jobs": "thread_count"}


def train_booster(
    plan: TrainingPlan,
    rows: Examples,
    held_out: Examples | None,
    watch: Watcher,
    pool_of: Callable[..., Any],
) -> Any:
    """A `CatBoost` model. `pool_of` makes a `Pool` of a matrix and the keywords of one."""
    import catboost

    watch = in_deviance(watch, plan.power, (rows, held_out))

    class Callback:
        def after_iteration(self, info: Any) -> bool:
            last = {part: next(iter(log.values()))[-1] for part, log in info.metrics.items()}
            return not watch(last.get("learn"), last.get("validation"))

    measured = plan.measures_training_loss or held_out is not None
    parameters: dict[str, Any] = {
        "loss_function": plan.objective,
        "depth": plan.depth,
        "iterations": plan.rounds,
        "learning_rate": plan.learning_rate,
        "random_seed": plan.seed,
        "max_ctr_complexity": 1,
        "one_hot_max_size": MAX_LEVELS + 2,
        "use_best_model": False,
        "allow_writing_files": False,
        "logging_level": "Silent",
        "allow_const_label": True,
        # Each round, the callback is handed a copy of every loss so far.
        "metric_period": 1 + plan.rounds // 1_000 if measured else plan.rounds,
    }
    if plan.randomized:
        parameters["leaf_estimation_iterations"] = 1
        parameters["rsm"] = plan.share_of_features(0.3)
    if plan.randomized and plan.native.get("boosting_type") != "Ordered":
        parameters["score_function"] = "L2"  # the split that lowers the loss most
    if plan.randomized and not {"subsample", "bagging_temperature"} & set(plan.native):
        parameters["bootstrap_type"] = "No"
    if plan.start is not None:  # the rows are then so many that a part of them finds the splits
        parameters |= {"bootstrap_type": "Bernoulli", "subsample": 0.4}
    if any(plan.directions):
        parameters |= {"monotone_constraints": list(plan.directions), "model_shrink_rate": 0}
    if plan.outputs > 1:
        parameters["classes_count"] = plan.outputs
    # Under a log link CatBoost starts from 1 whatever the amounts are, and can then diverge.
    logged = plan.objective.split(":")[0] in ("Poisson", "Tweedie")
    needs_start = logged and plan.start is None
    start = float(np.log(np.average(rows.target, weights=rows.weights))) if needs_start else 0.0

    if plan.power == 1 and rows.weights is not None and "reg_lambda" not in plan.native:
        # CatBoost multiplies its penalty by the mean weight, so an exposure's unit would matter.
        parameters["l2_leaf_reg"] = 3 / float(rows.weights.mean())

    def pool(examples: Examples) -> Any:
        baseline = np.full(len(examples.target), start) if needs_start else None
        return pool_of(
            examples.matrix, label=examples.target, weight=examples.weights, baseline=baseline
        )

    model = catboost.CatBoost(
        parameters | {_MAIN_NAMES.get(name, name): value for name, value in plan.native.items()}
    )
    validation = None if held_out is None else pool(held_out)
    earlier = plan.start and plan.start.fitted
    model.fit(pool(rows), eval_set=validation, callbacks=[Callback()], init_model=earlier)
    if logged:
        start += model.get_scale_and_bias()[1]
        model.set_scale_and_bias(1, start)
        raw = partial(model.predict, prediction_type="RawFormulaVal")
        model.set_scale_and_bias(
            1, start + shortfall(plan, rows, lambda: raw(pool_of(rows.matrix)))
        )
    return model
