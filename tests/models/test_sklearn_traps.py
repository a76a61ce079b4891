"""Each way of misreading a scikit-learn model ends in exact agreement or in a refusal."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from model_checks import (
    assert_agrees,
    assert_exact,
    classes_of,
    edge_rows,
    numbers,
    response_of,
    sklearn_raw,
    with_levels,
)
from sklearn import ensemble, linear_model, pipeline, tree

from explain_core.errors import InputError
from explain_core.models.adoption import adopt
from explain_core.models.saving import load_model

FEW = {"n_estimators": 5, "max_depth": 3, "random_state": 0}
ROUNDS = {"max_iter": 6, "max_depth": 3, "categorical_features": "from_dtype"}


def assert_exact_and_storable(fitted, frame, path, **edges):
    model = assert_exact(fitted, frame, sklearn_raw, **edges)
    model.save(path)
    rows = edge_rows(model, frame, **edges)
    assert_agrees(load_model(path), rows, sklearn_raw(fitted, rows), response_of(fitted, rows))
    return load_model(path)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (tree.DecisionTreeRegressor(max_depth=5), 0),
        (tree.DecisionTreeClassifier(max_depth=4), 3),
        (ensemble.RandomForestRegressor(**FEW), 0),
        (ensemble.RandomForestClassifier(**FEW, class_weight="balanced"), 2),
        (ensemble.ExtraTreesRegressor(**FEW), 0),
        (ensemble.ExtraTreesClassifier(**FEW), 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_trees_and_forests(tmp_path, estimator, classes):
    gaps = "Extra" not in str(estimator) or not sklearn.__version__.startswith("1.5.")
    frame, amount = numbers(gaps=gaps)
    fitted = estimator.fit(frame, classes_of(amount, classes) if classes else amount)
    edges = {} if gaps else {"specials": (0.0,)}
    assert_exact_and_storable(fitted, frame, tmp_path / "model", **edges)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (ensemble.GradientBoostingRegressor(**FEW), 0),
        (ensemble.GradientBoostingRegressor(**FEW, loss="huber", init="zero"), 0),
        (ensemble.GradientBoostingClassifier(**FEW, loss="exponential"), 2),
        (ensemble.GradientBoostingClassifier(**FEW), 3),
    ],
)
def test_boosting_which_takes_no_gaps(tmp_path, estimator, classes):
    frame, amount = numbers(gaps=False)
    fitted = estimator.fit(frame, classes_of(amount, classes) if classes else amount)
    model = assert_exact_and_storable(fitted, frame, tmp_path / "model", specials=(0.0,))
    with pytest.raises(InputError, match="'a' has gaps"):
        model.predict(numbers()[0])


@pytest.mark.parametrize("table", [numbers, with_levels])
@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (ensemble.HistGradientBoostingRegressor(**ROUNDS), 0),
        (ensemble.HistGradientBoostingRegressor(**ROUNDS, loss="poisson"), 0),
        (ensemble.HistGradientBoostingClassifier(**ROUNDS), 2),
        (ensemble.HistGradientBoostingClassifier(**ROUNDS), 3),
    ],
)
def test_histogram_boosting(tmp_path, table, estimator, classes):
    frame, amount = table()
    fitted = estimator.fit(frame, classes_of(amount, classes) if classes else amount)
    model = assert_exact_and_storable(fitted, frame, tmp_path / "model")
    if "home" in frame:
        unseen = frame.assign(home=pd.Categorical(["new"] * len(frame)))
        assert_agrees(model, unseen, sklearn_raw(fitted, unseen))


def test_fitting_again_leaves_the_adopted_model_alone():
    frame, amount = numbers()
    fitted = ensemble.RandomForestRegressor(**FEW).fit(frame, amount)
    model, before = adopt(fitted, frame), fitted.predict(frame)
    fitted.fit(frame, -amount)
    assert_agrees(model, frame, before)


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (ensemble.GradientBoostingRegressor(**FEW, init=linear_model.Ridge()), "without `init`"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor is not"),
        (pipeline.make_pipeline(linear_model.Ridge()), "Ridge is not"),
    ],
)
def test_refusals(estimator, reason):
    frame, amount = numbers(gaps=False)
    with pytest.raises(InputError, match=reason):
        adopt(estimator.fit(frame, amount), frame)


def test_several_targets_are_refused():
    frame, amount = numbers()
    with pytest.raises(InputError, match="several targets"):
        adopt(tree.DecisionTreeRegressor().fit(frame, np.c_[amount, amount]), frame)


def test_a_tree_with_categorical_splits_is_refused():
    frame, amount = numbers()
    fitted = tree.DecisionTreeRegressor().fit(frame, amount)
    fitted.is_categorical_ = np.array([False, True, False])  # as from version 1.10
    with pytest.raises(InputError, match="categorical_features"):
        adopt(fitted, frame)
