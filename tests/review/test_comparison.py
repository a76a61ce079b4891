"""Comparisons, checked against the libraries' own predictions and scikit-learn's measures."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from review.planted import simulate
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

import explain_core as ec
from explain_core.diagnose.comparison import Scoreboard, importance_sentence
from explain_core.models.predictions import Predictions
from explain_core.text.numbers import percent


@cache
def made(task, library="lightgbm", depth=2, trees=60, data_seed=0, **setup):
    data = ec.prepare(simulate(data_seed, task, rows=3_000), "y", **setup)
    return ec.train(data, library, max_depth=depth, n_estimators=trees), data


def compared(*pairs, rows=None):
    models, data = (dict(zip("ABCDE", each, strict=False)) for each in zip(*pairs, strict=True))
    return ec.compare(models, data, rows)


def headline(model, rows):
    predicted, target = model.predict(rows), model.schema.target
    if target.task == "multiclass":
        return accuracy_score(rows.y, np.array(target.classes)[predicted.argmax(axis=1)])
    return (roc_auc_score if target.classes else r2_score)(rows.y, predicted)


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_accuracy_is_measured_on_the_test_rows(task):
    pairs = [made(task, library) for library in ("lightgbm", "xgboost", "catboost")]
    board = compared(*pairs).accuracy()
    expected = [headline(model, data.test) for model, data in pairs]
    assert board.table[board.headline].tolist() == pytest.approx(expected, abs=1e-5)
    assert (board.row_count, board.splits_differ, board.caution) == (600, False, None)
    assert all(f"{score:.3f}" in board.sentence for score in expected)


def test_another_split_does_not_flatter_a_model_that_knows_its_rows_by_heart():
    (plain, data), (rote, other) = made("binary"), made("binary", depth=8, trees=200, seed=1)
    assert headline(rote, data.test) > headline(plain, data.test) + 0.1

    board = compared((plain, data), (rote, other)).accuracy()
    shared = data.frame.iloc[np.intersect1d(data.test_positions, other.test_positions)]
    assert (board.row_count, board.splits_differ) == (len(shared), True)
    expected = [headline(model, shared) for model in (plain, rote)]
    assert board.table["AUC"].tolist() == pytest.approx(expected)
    assert expected[1] < expected[0]


def test_without_enough_shared_test_rows_only_accuracy_is_refused():
    comparison = compared(made("binary", test_size=0.05), made("binary", test_size=0.05, seed=1))
    with pytest.raises(ec.InputError, match="same test share and seed"):
        comparison.accuracy()
    assert comparison.disagreement().gaps.all()


def test_unknown_training_rows_are_owned_up_to():
    (model, data), (other, _) = made("binary"), made("binary", depth=8, trees=200, seed=1)
    board = ec.compare({"ours": model, "theirs": other}, {"ours": data, "theirs": data.frame})
    assert "“theirs” are not known" in board.accuracy().caution
    assert "“theirs” may lead only because it was trained" in board.accuracy().sentence
    assert board.accuracy().row_count == len(data.test)


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_the_margin_of_luck_is_that_of_a_paired_bootstrap(task):
    pairs = [made(task), made(task, "catboost", trees=15)]
    board, test = compared(*pairs).accuracy(), pairs[0][1].test
    target = pairs[0][0].schema.target
    actual = target.values(test)
    first, second = (np.atleast_2d(model.predict(test).T) for model, _ in pairs)
    measure = {
        "regression": lambda y, p: r2_score(y, p[0]),
        "binary": lambda y, p: roc_auc_score(y, p[0]),
        "multiclass": lambda y, p: np.mean(y == p.argmax(axis=0)),
    }[task]
    draws = np.random.default_rng(0).integers(len(test), size=(200, len(test)))
    gaps = [measure(actual[at], second[:, at]) - measure(actual[at], first[:, at]) for at in draws]
    assert board.margins["B"] == pytest.approx(1.96 * np.std(gaps), rel=0.2)


def test_the_sentence_tells_a_real_loss_from_luck():
    weak = made("regression", trees=5)
    assert "“B” is less accurate" in compared(made("regression"), weak).accuracy().sentence
    assert "“B” is more accurate" in compared(weak, made("regression")).accuracy().sentence
    assert (
        "“B” is as accurate"
        in compared(made("binary"), made("binary", trees=62)).accuracy().sentence
    )


def test_rows_of_one_outcome_rank_nothing():
    chances = {"A": np.full((1, 30), 0.2), "B": np.full((1, 30), 0.3)}
    rows = {
        name: Predictions("binary", np.zeros(30), own, np.ones(30)) for name, own in chances.items()
    }
    board = Scoreboard.of(rows, (), False)
    assert "cannot rank" in board.sentence


def test_models_on_different_scales_meet_in_original_units():
    frame = simulate(0, rows=2_000).assign(y=lambda frame: np.exp(frame.y / 2) * 100)
    plain, logged = (
        ec.prepare(frame, "y"),
        ec.prepare(frame, "y", scale={"y": "log1p"}, inactive=["usage"]),
    )
    pairs = [(ec.train(data, n_estimators=150), data) for data in (plain, logged)]
    comparison = compared(*pairs)
    expected = [headline(model, data.test) for model, data in pairs]
    assert comparison.accuracy().table["R2"].tolist() == pytest.approx(expected)
    assert comparison.disagreement().table["mostly from"].mode()[0] == "usage"


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_the_widest_gaps_are_those_of_the_libraries(task):
    pairs = [made(task), made(task, "xgboost"), made(task, inactive=("income",))]
    frame, output = pairs[0][1].frame, "a" if task == "multiclass" else None
    north = frame.region == "north"
    found = compared(*pairs, rows=north).disagreement(8, output=output)

    predictions = pd.DataFrame(
        {
            name: model.predict(frame).reshape(len(frame), -1)[:, 0]
            for name, (model, _) in zip("ABC", pairs, strict=True)
        }
    )[north]
    gaps = predictions.max(axis=1) - predictions.min(axis=1)
    assert found.table["gap"].tolist() == pytest.approx(gaps.nlargest(8).tolist(), abs=1e-5)
    assert np.allclose(found.table[list("ABC")], predictions.loc[found.table.index], atol=1e-5)
    assert found.median_gap == pytest.approx(gaps.median(), rel=0.01)
    assert (gaps <= found.high_gap + 1e-5).mean() == pytest.approx(0.95, abs=0.005)
    assert set(found.table["mostly from"]) == {"income"}


def test_curves_and_importance_cover_the_models_that_have_the_feature():
    pairs = [made("binary"), made("binary", inactive=("income",))]
    comparison, (model, data) = compared(*pairs), pairs[0]
    assert list(comparison.curves("income")) == ["A"]
    curves = comparison.curves("region")
    for curve, (each, _) in zip(curves.values(), pairs, strict=True):
        expected = each.predict(data.frame.assign(region="west")).mean()
        assert curve.table.set_index("label").average["west"] == pytest.approx(expected)
    assert ec.plot(ec.Overlay(curves)).data

    own = ec.Explainer(model, data.train).feature_importance(data.frame).table.set_index("name")
    share = percent(own.importance["income"])
    sentence = importance_sentence(comparison.importance())
    assert f"income: {share} of the importance in “A”, against 0% in “B”" in sentence


def test_a_model_equals_itself():
    comparison = compared(made("binary"), made("binary"))
    assert "same prediction for all 3,000 rows" in comparison.disagreement().sentence
    assert "alike" in importance_sentence(comparison.importance())


def test_rows_without_an_outcome_do_not_shift_the_others():
    frame = simulate(0, rows=1_000)
    frame.loc[::7, "y"] = np.nan
    data = ec.prepare(frame, "y")
    model = ec.train(data, n_estimators=10)
    comparison = ec.compare({"A": model, "B": model}, {"A": frame, "B": data})
    assert len(comparison) == frame.y.count()
    assert not comparison.disagreement().gaps.any()


def test_models_that_cannot_be_compared_are_refused_with_the_reason():
    first = made("binary")
    ages = ec.prepare(first[1].frame, "age")
    changed = ec.prepare(first[1].frame.assign(usage=first[1].frame.usage[::-1].to_numpy()), "y")
    refusals = [
        ([first, made("regression")], "predicts an amount"),
        ([first, (ec.train(ages, n_estimators=2), ages)], "predicts 'age'"),
        ([first, made("binary", positive=0)], "chance of '0'"),
        ([first, made("binary", data_seed=1)], "other rows"),
        ([first, (first[0], changed)], "other rows"),
        ([first], "2 to 4"),
        ([first] * 5, "2 to 4"),
    ]
    for pairs, reason in refusals:
        with pytest.raises(ec.InputError, match=reason):
            compared(*pairs)


def test_rates_are_compared_by_their_exposure_and_not_with_totals():
    frame = simulate(0, rows=2_000)
    random = np.random.default_rng(0)
    frame["years"] = random.uniform(0.1, 1, len(frame))
    frame["y"] = random.poisson(np.exp(frame.y / 2) * frame.years)
    data = ec.prepare(frame, "y", task="regression", exposure="years")
    models = {str(trees): ec.train(data, n_estimators=trees) for trees in (5, 40)}
    board = ec.compare(models, data).accuracy()
    errors = data.test.y / data.test.years - models["40"].predict(data.test)
    assert board.table["MAE"]["40"] == pytest.approx(
        np.average(errors.abs(), weights=data.test.years)
    )
    assert board.headline == "Gini"
    total = ec.train(ec.prepare(frame, "y", task="regression", inactive=["years"]), n_estimators=5)
    with pytest.raises(ec.InputError, match="a total, not a rate"):
        ec.compare({"rate": models["5"], "total": total}, data)
