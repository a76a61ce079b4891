"""Trains a LightGBM model."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine.build import build_ensemble
from explain_core.errors import InputError
from explain_core.models.libraries.plan_training import (
    Examples,
    TrainingPlan,
    Watcher,
    in_deviance,
    shortfall,
)

_MOST_LEAVES_PER_TREE = 1_024


def train_booster(
    plan: TrainingPlan, rows: Examples, held_out: Examples | None, watch: Watcher
) -> Any:
    """A `Booster` that takes level positions."""
    import lightgbm

    watch = in_deviance(watch, plan.power, (rows, held_out))

    def callback(state: Any) -> None:
        last = {result[0]: result[2] for result in state.evaluation_result_list}
        if watch(last.get("training"), last.get("validation")):
            raise lightgbm.EarlyStopException(state.iteration, state.evaluation_result_list)

    count = len(rows.target)
    parameters: dict[str, Any] = {
        "objective": plan.objective,
        "num_class": plan.outputs,
        "max_depth": plan.depth,
        "num_leaves": min(2**plan.depth, _MOST_LEAVES_PER_TREE),
        "learning_rate": plan.learning_rate,
        "seed": plan.seed,
        "verbosity": -1,
        "metric": "rmse" if plan.objective == "regression" else "",
        # Left to itself, LightGBM chooses a layout by timing both, and runs then differ.
        "force_col_wise": not plan.native.get("force_row_wise"),
        "deterministic": True,
        # The library's own minimum sizes, lowered for tables too small to split under them.
        "min_data_in_leaf": np.clip(count // 20, 1, 20),
        "min_data_per_group": np.clip(count // 20, 1, 100),
        "cat_smooth": np.clip(count // 20, 1, 10),
    }
    if plan.randomized:
        share = plan.share_of_features(plan.usual_share)
        parameters |= {"feature_fraction_bynode": share, "lambda_l2": 10}
    if any(plan.directions):
        parameters["monotone_constraints"] = list(plan.directions)
    if plan.groups:
        parameters["interaction_constraints"] = [list(group) for group in plan.groups]
    parameters |= _under_main_names(plan.native)
    by_level = [j for j, feature in enumerate(plan.features) if feature.categorical]
    training = lightgbm.Dataset(*rows[:2], categorical_feature=by_level, **_per_row(plan, rows))
    watched = {"training": training} if plan.measures_training_loss else {}
    if held_out is not None:
        watched["validation"] = training.create_valid(*held_out[:2], **_per_row(plan, held_out))
    booster = lightgbm.train(
        parameters,
        training,
        plan.rounds,
        valid_sets=list(watched.values()),
        valid_names=list(watched),
        callbacks=[callback],
    )
    if plan.start is not None:
        booster = lightgbm.Booster(model_str=_joined(plan.start.fitted, booster))
    raw = partial(booster.predict, raw_score=True)
    if shift := shortfall(plan, rows, lambda: np.asarray(raw(rows.matrix))):
        for leaf in range(booster.dump_model(num_iteration=1)["tree_info"][0]["num_leaves"]):
            booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + shift)
    return booster


def _per_row(plan: TrainingPlan, rows: Examples) -> dict[str, Any]:
    """The rows' weights, and the raw predictions from which training goes on.

    With `init_model`, LightGBM would take half as long for those as for training the trees.
    """
    if plan.start is None:
        return {"weight": rows.weights}
    unscaled = tuple(Feature(one.name, levels=one.levels) for one in plan.features)
    ensemble = build_ensemble(plan.start.forest(), Schema(unscaled, Target("", "regression")))
    raw = ensemble.predict(ensemble.cells.code(list(rows.matrix.T)))
    return {"weight": rows.weights, "init_score": raw.ravel()}


def _joined(first: Any, second: Any) -> str:
    """The text of a model with the trees of both. The list of their sizes is optional."""
    (_, *earlier, _), (head, *later, tail) = (
        re.split(r"(?m)^(?:Tree=\d+\n|(?=end of trees$))", booster.model_to_string())
        for booster in (first, second)
    )
    trees = [f"Tree={number}\n{tree}" for number, tree in enumerate([*earlier, *later])]
    return "".join([re.sub(r"(?m)^tree_sizes=.*\n", "", head), *trees, tail])


def _under_main_names(native: Mapping[str, Any]) -> dict[str, Any]:
    """LightGBM ignores a name that it does not know, and an alias beside the main name."""
    from lightgbm.basic import _ConfigAliases

    aliases = _ConfigAliases._get_all_param_aliases()
    main = {alias: name for name, others in aliases.items() for alias in (name, *others)}
    if unknown := [name for name in native if name not in main]:
        raise InputError(f"LightGBM has no parameter '{unknown[0]}'. Check the spelling.")
    return {main[name]: value for name, value in native.items()}
