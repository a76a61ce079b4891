"""Each way of misreading a CatBoost model ends in exact agreement or in a refusal."""

import catboost
import numpy as np
import pandas as pd
import pytest
from model_checks import assert_agrees, assert_exact, catboost_raw, classes_of, numbers, with_levels

from explain_core import limits
from explain_core.errors import InputError
from explain_core.models.adoption import adopt, import_model
from explain_core.models.saving import load_model

SMALL = {
    "iterations": 10,
    "depth": 3,
    "silent": True,
    "allow_writing_files": False,
    "thread_count": 1,
}
COMBINING = {"iterations": 120, "depth": 4, "max_ctr_complexity": 4, "learning_rate": 0.3}


def regressor(**options):
    return catboost.CatBoostRegressor(**{**SMALL, **options})


def levelled(**options):
    frame, amount = with_levels(gaps=False, **options)
    amount += 4 * ((frame["a"] > 0) ^ (frame["zone"].cat.codes > 1))
    frame.loc[::6, "a"] = np.nan
    return frame.astype({"home": "str", "zone": int}), amount


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"nan_mode": "Max"},
        {"grow_policy": "Depthwise"},
        {"grow_policy": "Lossguide", "max_leaves": 6},
        {"ignored_features": [1]},
        *({"loss_function": name} for name in ("MAE", "Quantile:alpha=0.8", "Poisson")),
        {"loss_function": "Tweedie:variance_power=1.5"},
    ],
    ids=str,
)
def test_regressors(options):
    frame, amount = numbers()
    specials = (np.nan, 0.0, np.inf, -np.inf, 3.4028235e38, -3.4028235e38)
    assert_exact(regressor(**options).fit(frame, amount), frame, catboost_raw, specials=specials)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["no", "yes"], {}),
        ([0, 1], {"loss_function": "CrossEntropy"}),
        (["a", "b", "c"], {}),
        (["a", "b", "c"], {"grow_policy": "Depthwise"}),
        ([2, 4, 8], {"loss_function": "MultiClassOneVsAll"}),
    ],
)
def test_classifiers(labels, options):
    frame, amount = levelled()
    fitted = catboost.CatBoostClassifier(**SMALL, **options, cat_features=["home", "zone"])
    fitted.fit(frame, np.array(labels)[classes_of(amount, len(labels))])
    assert assert_exact(fitted, frame, catboost_raw).schema.target.classes == tuple(labels)


def test_scale_and_bias():
    frame, amount = numbers()
    fitted = regressor().fit(frame, amount)
    fitted.set_scale_and_bias(2.5, -4.0)
    assert_exact(fitted, frame, catboost_raw)


@pytest.mark.parametrize("use_best_model", [True, False])
def test_early_stopping(use_best_model):
    frame, amount = numbers()
    fitted = regressor(iterations=80, learning_rate=1, use_best_model=use_best_model)
    fitted.fit(frame[:150], amount[:150], eval_set=(frame[150:], amount[150:]))
    assert assert_exact(fitted, frame, catboost_raw).trees == fitted.tree_count_


@pytest.mark.parametrize(
    "options",
    [
        {"one_hot_max_size": 10},
        {"max_ctr_complexity": 1},
        {"grow_policy": "Lossguide"},
        COMBINING,
        COMBINING | {"one_hot_max_size": 4, "nan_mode": "Max"},
    ],
    ids=["one-hot", "statistics", "unsymmetric", "combinations", "combinations with one-hot"],
)
def test_splits_on_levels(tmp_path, options):
    frame, amount = levelled()
    fitted = regressor(cat_features=["home", "zone"], **options).fit(frame, amount)
    model = assert_exact(fitted, frame, catboost_raw)
    rows = pd.concat([frame, frame.assign(home="new"), frame.assign(zone=7)])
    assert_agrees(model, rows, fitted.predict(rows))
    assert_agrees(model, frame.astype({"zone": float}), fitted.predict(frame))
    model.save(tmp_path / "model")
    assert_agrees(load_model(tmp_path / "model"), rows, fitted.predict(rows))
    for form in ("cbm", "json"):
        fitted.save_model(str(tmp_path / form), format=form)
        assert_agrees(import_model(tmp_path / form, frame), rows, fitted.predict(rows))
    if "iterations" in options:
        assert '"combination_element":"float_feature"' in (tmp_path / "json").read_text().replace(
            " ", ""
        )


def test_levels_that_only_the_evaluation_rows_held():
    frame, amount = levelled()
    later = frame[200:].assign(home="late")
    fitted = regressor(cat_features=["home", "zone"], counter_calc_method="Full", iterations=40)
    fitted.fit(frame[:200], amount[:200], eval_set=(later, amount[200:]), use_best_model=False)
    assert_exact(fitted, pd.concat([frame, later], ignore_index=True), catboost_raw)


def test_a_baseline_is_no_part_of_the_model_and_gaps_go_low_where_training_had_none():
    frame, amount = numbers(gaps=False)
    fitted = regressor(nan_mode="Max").fit(frame, amount, baseline=frame["c"].to_numpy())
    assert_exact(fitted, frame, catboost_raw)


def test_hundreds_of_one_hot_levels():
    frame, amount = levelled(rows=1200, levels=[f"é{n}" for n in range(400)])
    fitted = regressor(cat_features=["home", "zone"], one_hot_max_size=500, iterations=30)
    assert_exact(fitted.fit(frame, amount), frame, catboost_raw)


def test_yes_or_no_levels():
    frame, amount = numbers()
    frame["b"] = frame["b"] == 0
    assert_exact(regressor(cat_features=["b"]).fit(frame, amount), frame, catboost_raw)


def test_a_trained_level_that_was_absent_at_adoption_is_refused():
    frame, amount = levelled()
    fitted = regressor(cat_features=["home", "zone"]).fit(frame, amount)
    model = adopt(fitted, frame[frame["home"] != "own"])
    with pytest.raises(InputError, match="knows the level 'own' of 'home'"):
        model.check_rows(frame)
    declared = frame.astype({"home": "category"})
    assert_agrees(adopt(fitted, declared[frame["home"] != "own"]), frame, fitted.predict(frame))


def test_levels_that_no_split_tells_apart_are_not_taken_for_misspelt():
    frame, amount = numbers()
    for seed in range(6):
        frame["noise"] = np.random.default_rng(seed).choice(list("wxyz"), len(frame))
        fitted = regressor(cat_features=["noise"], iterations=15).fit(frame, amount)
        assert_exact(fitted, frame, catboost_raw)


def test_levels_spelt_otherwise_than_in_training_are_refused():
    frame, amount = levelled()
    fitted = regressor(cat_features=["home", "zone"]).fit(
        frame.assign(home=" " + frame["home"]), amount
    )
    with pytest.raises(InputError, match="none of the levels of 'home'"):
        adopt(fitted, frame)


def test_a_gap_among_levels_is_refused_as_the_library_refuses_it():
    frame, amount = levelled()
    model = adopt(regressor(cat_features=["home", "zone"]).fit(frame, amount), frame)
    with pytest.raises(InputError, match="'home' has gaps"):
        model.predict(frame.assign(home=None))


def test_too_many_combinations_are_refused(monkeypatch):
    frame, amount = levelled()
    fitted = regressor(cat_features=["home", "zone"], **COMBINING).fit(frame, amount)
    monkeypatch.setattr(limits, "MAX_LEAVES", int(fitted.get_tree_leaf_counts().sum()))
    with pytest.raises(InputError, match="max_ctr_complexity=1"):
        adopt(fitted, frame)


def test_text_features_are_refused():
    frame, amount = numbers()
    frame["words"] = np.where(amount > 6, "a fine day out", "a poor day in")
    fitted = catboost.CatBoostClassifier(**SMALL, text_features=["words"]).fit(frame, amount > 6)
    with pytest.raises(InputError, match="text or embedding"):
        adopt(fitted, frame)


def test_two_predictions_per_row_are_refused():
    frame, amount = numbers()
    with pytest.raises(InputError, match="several things"):
        adopt(regressor(loss_function="RMSEWithUncertainty").fit(frame, amount), frame)
