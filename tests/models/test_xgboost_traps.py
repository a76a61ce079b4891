"""Each way of misreading an XGBoost model ends in exact agreement or in a refusal."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost
from model_checks import (
    XGBOOST,
    assert_agrees,
    assert_exact,
    classes_of,
    edge_rows,
    numbers,
    with_levels,
    xgboost_raw,
)

from explain_core.errors import InputError
from explain_core.models.adoption import adopt, import_model
from explain_core.models.libraries.xgboost import XGBoost
from explain_core.models.libraries.xgboost_versions import readable
from explain_core.models.saving import load_model

stores_names = pytest.mark.skipif(XGBOOST < (3, 1), reason="XGBoost stores level names from 3.1")


def regressor(**options):
    return xgboost.XGBRegressor(**{"n_estimators": 8, "max_depth": 3, **options})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tree_method": "exact", "gamma": 20, "max_depth": 5},  # pruning leaves dead nodes
        {"tree_method": "approx"},
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 9},
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.6},
        {"base_score": 40.0},
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
        {"objective": "reg:pseudohubererror", "base_score": 6.0},
        {"objective": "reg:squaredlogerror", "min_child_weight": 0},
        {"objective": "count:poisson"},
        {"objective": "reg:gamma"},
        {"objective": "reg:tweedie"},
        {"objective": "survival:cox"},
    ],
    ids=str,
)
def test_regressors(options):
    frame, amount = numbers()
    specials = (np.nan, 0.0, np.inf, -np.inf, 1e300)
    assert_exact(regressor(**options).fit(frame, amount), frame, xgboost_raw, specials=specials)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "options", [{}, {"num_parallel_tree": 2}, {"multi_strategy": "multi_output_tree"}], ids=str
)
def test_classifiers(count, options):
    frame, amount = numbers()
    fitted = xgboost.XGBClassifier(n_estimators=5, max_depth=3, **options)
    model = assert_exact(
        fitted.fit(frame, classes_of(amount**3, 5).clip(0, count - 1)), frame, xgboost_raw
    )
    assert model.schema.target.classes == tuple(range(count))


@pytest.mark.parametrize("objective", ["binary:logitraw", "reg:logistic", "rank:pairwise"])
def test_base_score_of_other_objectives(objective):
    frame, amount = numbers()
    table = xgboost.DMatrix(frame, amount > 7)
    booster = xgboost.train({"objective": objective, "max_depth": 2}, table, 4)
    assert_agrees(adopt(booster, frame), frame, booster.predict(table, output_margin=True))


def test_a_base_margin_is_no_part_of_the_model():
    frame, amount = numbers()
    assert_exact(regressor().fit(frame, amount, base_margin=amount / 2), frame, xgboost_raw)


def test_labels_that_are_all_zero():
    frame, amount = numbers()
    fitted = regressor(objective="reg:logistic").fit(frame, 0 * amount)
    assert_agrees(adopt(fitted, frame), frame, xgboost_raw(fitted, frame))


def test_float32_sums_of_large_amounts_pass_the_self_check():
    frame, amount = numbers()
    fitted = regressor(n_estimators=500, max_depth=2).fit(frame, 1e5 + amount)
    assert adopt(fitted, frame).predict(frame) == pytest.approx(fitted.predict(frame))


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_early_stopping_follows_the_object_or_file_that_was_given(tmp_path, suffix):
    frame, amount = with_levels()
    fitted = regressor(
        n_estimators=90, learning_rate=0.9, early_stopping_rounds=5, enable_categorical=True
    )
    fitted.fit(frame[:200], amount[:200], eval_set=[(frame[200:], amount[200:])], verbose=False)
    booster, path = fitted.get_booster(), tmp_path / f"model.{suffix}"
    every_round = booster.inplace_predict(frame)
    assert np.abs(every_round - fitted.predict(frame)).max() > 0.01
    assert assert_exact(fitted, frame, xgboost_raw).trees == fitted.best_iteration + 1
    assert_agrees(adopt(booster, frame), frame, every_round)
    fitted.save_model(path)
    assert_agrees(import_model(path, frame), frame, fitted.predict(frame))
    booster.save_model(path)
    assert_agrees(import_model(path, frame), frame, every_round)


@pytest.mark.parametrize("missing", [-999.0, 0.0, 1.0])
def test_a_number_that_stands_for_a_gap(tmp_path, missing):
    frame, amount = numbers()
    frame = frame.fillna(missing)
    fitted = regressor(missing=missing).fit(frame, amount)
    model = assert_exact(
        fitted, frame, xgboost_raw, specials=(missing, missing + 1e-3, np.nan, -0.0)
    )
    model.save(tmp_path / "model")
    assert_agrees(load_model(tmp_path / "model"), frame, fitted.predict(frame))


@pytest.mark.parametrize("one_hot_up_to", [1, 100])
@stores_names
def test_levels_match_by_name(one_hot_up_to):
    frame, amount = with_levels(levels=[f"level {n}" for n in range(40, 0, -1)])
    fitted = regressor(enable_categorical=True, max_cat_to_onehot=one_hot_up_to).fit(frame, amount)
    assert_exact(fitted, frame, xgboost_raw)
    as_read = frame.astype({"home": "str", "zone": int}).iloc[:, ::-1]
    assert_agrees(adopt(fitted, as_read), as_read, fitted.predict(frame))


def test_levels_known_only_by_code():
    frame, amount = numbers()
    frame["b"] = frame["b"].abs() * 3
    types = ["q", "c", "q"]
    fitted = regressor(feature_types=types, enable_categorical=True).fit(frame.to_numpy(), amount)
    rows = pd.concat([frame, frame.assign(b=77)])
    assert_agrees(adopt(fitted, frame[frame["b"] == 0]), rows, fitted.predict(rows.to_numpy()))


def test_a_model_that_has_lost_its_level_names(tmp_path):
    frame, amount = with_levels()
    fitted = regressor(enable_categorical=True).fit(frame, amount)
    document = json.loads(fitted.get_booster().save_raw("json"))
    names = document["learner"]["gradient_booster"]["model"].get("cats", {})
    names.update(enc=[], feature_segments=[], sorted_idx=[])
    path = tmp_path / "model.json"
    path.write_text(json.dumps(document))
    assert_agrees(import_model(path, frame), frame, fitted.predict(frame))
    with pytest.raises(InputError, match="does not record the levels of 'zone'"):
        import_model(path, frame.astype({"zone": int}))


@stores_names
def test_levels_in_other_scripts():
    frame, amount = with_levels(levels=["Köln", "Besançon", "東京", "Oslo"])
    fitted = regressor(enable_categorical=True).fit(frame, amount)
    if XGBOOST >= (3, 4):
        assert_exact(fitted, frame, xgboost_raw)
    else:
        with pytest.raises(InputError, match=r"'home'.*garble"):
            adopt(fitted, frame)


@pytest.mark.parametrize(
    ("options", "targets", "reason"),
    [
        ({"booster": "gblinear", "max_depth": None}, 1, "linear"),
        ({"objective": "binary:hinge"}, 1, "neither a probability"),
        ({}, 2, "several things"),
        ({"objective": "binary:logistic"}, 2, "several things"),
    ],
)
def test_refusals(options, targets, reason):
    frame, amount = numbers()
    fitted = regressor(**options).fit(frame, np.tile(amount > 6, (targets, 1)).T)
    with pytest.raises(InputError, match=reason):
        adopt(fitted, frame)


@pytest.mark.parametrize(
    ("options", "version", "readable"),
    [
        ({}, [3, 5, 0], True),
        ({}, [9, 0, 0], False),
        ({"booster": "dart", "rate_drop": 0.5}, [3, max(XGBOOST, (3, 2))[1] + 1, 0], False),
        ({"multi_strategy": "multi_output_tree"}, [3, 1 if XGBOOST >= (3, 2) else 2, 0], False),
    ],
)
def test_files_of_other_versions(tmp_path, options, version, readable):
    frame, amount = numbers()
    fitted = xgboost.XGBClassifier(n_estimators=2, **options).fit(frame, classes_of(amount, 3))
    document = json.loads(fitted.get_booster().save_raw("json")) | {"version": version}
    path = tmp_path / "model.json"
    path.write_text(json.dumps(document))
    if readable:
        assert_agrees(import_model(path, frame), frame, xgboost_raw(fitted, frame))
    else:
        with pytest.raises(InputError, match="cannot read it rightly"):
            import_model(path, frame)


@pytest.mark.skipif(XGBOOST < (3, 1), reason="It writes the newer form")
@pytest.mark.parametrize("form", ["json", "ubj"])
def test_a_base_score_is_rewritten_for_an_older_xgboost(form):
    frame, amount = numbers()
    fitted = regressor().fit(frame, amount)
    content = readable(bytes(fitted.get_booster().save_raw(form)), installed=(2, 1))
    assert b"[" not in content.partition(b"base_score")[2][:22]
    older = xgboost.Booster(model_file=bytearray(content))
    assert np.array_equal(older.inplace_predict(frame), fitted.predict(frame))

    uneven = xgboost.XGBClassifier(n_estimators=2).fit(frame, classes_of(amount, 5).clip(0, 2))
    with pytest.raises(InputError, match=r"installed 2\.1 cannot read it"):
        readable(bytes(uneven.get_booster().save_raw(form)), installed=(2, 1))


@pytest.mark.parametrize("fault", ["threshold", "missing_left", "value"])
def test_the_self_check_catches_a_misreading(monkeypatch, fault):
    frame, amount = numbers(gaps=False)
    fitted = regressor().fit(frame, amount)
    assert len(edge_rows(adopt(fitted, frame), frame)) > len(frame)
    read = XGBoost.forest

    def misread(self):
        forest = read(self)
        array = getattr(forest.nodes, fault)
        if fault == "threshold":  # `<=` in place of `<`
            array[:] = np.nextafter(array.astype(np.float32), np.float32(np.inf))
        else:
            array[:] = ~array if fault == "missing_left" else array * 1.001
        return forest

    monkeypatch.setattr(XGBoost, "forest", misread)
    with pytest.raises(InputError, match="cannot be explained exactly"):
        adopt(fitted, frame)
