"""Each sentence's figures, against the library's own predictions where that can be done."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

import explain_core as ec
from explain_core.plots import (
    AccuracyView,
    CaseChange,
    LossCurve,
    Overlay,
    PairStrengths,
    accuracy_figures,
    accuracy_sentence,
    describe,
    model_sentence,
    order_sentence,
)


def found(pattern, sentence):
    match = re.search(pattern, sentence)
    assert match, sentence
    return match.groups()


def mean_with(model, rows, **values):
    return model.predict(rows.assign(**values)).mean()


def test_dependence_quotes_the_librarys_average_prediction(risk):
    explainer, data = risk
    sentence = describe(explainer.partial_dependence("late"))
    high, at_high, low, at_low = found(
        r"^With all else unchanged, the average predicted chance of default is (\d+)% when late is "
        r"(\d).* months.*, against (\d+)% when it is (\d).* months.*\.$",
        sentence,
    )
    means = [100 * mean_with(explainer.model, data.train, late=late) for late in range(4)]
    assert int(high) == round(means[int(at_high)]) == round(max(means))
    assert int(low) == round(means[int(at_low)]) == round(min(means))


def test_a_difference_is_from_the_average_prediction(risk):
    explainer, data = risk
    sentence = describe(explainer.partial_dependence("home"), difference=True)
    points, usual = found(r"is ([\d.]+) points above its usual (\d+)% when home is Rent", sentence)
    average = explainer.model.predict(data.train).mean()
    assert int(usual) == round(100 * average)
    rise = mean_with(explainer.model, data.train, home="Rent") - average
    assert float(points) == pytest.approx(100 * rise, abs=0.05)


def test_a_sentence_passes_over_a_spike_that_rests_on_few_rows():
    frame = pd.DataFrame({"x": [0] * 2000 + [1] * 2000 + [2] * 25})
    data = ec.prepare(
        frame.assign(y=frame["x"].map({0: 10.5, 1: 20.5, 2: 900.5})),
        "y",
        task="regression",
        numeric=["x"],
    )
    model = ec.train(data, "xgboost", n_estimators=40, learning_rate=0.5)
    dependence = ec.Explainer(model, data.train).partial_dependence("x")
    assert dependence.average.max() > 800
    assert "20.5 when x is 1, against 10.5 when it is 0." in describe(dependence)


def test_a_subgroup_is_set_beside_everyone_at_the_same_values(risk):
    explainer, data = risk
    late = data.train["late"] >= 2
    both = {
        "Subgroup": explainer.partial_dependence("home", rows=late),
        "Everyone": explainer.partial_dependence("home"),
    }
    own, level, other, everyone, everyone_other = found(
        r"subgroup’s .* is (\d+)% when home is (.+), against \d+% when it is (.+); "
        r"for everyone, the figures are (\d+)% and (\d+)%\.",
        describe(Overlay(both, backdrop="Everyone")),
    )
    model = explainer.model
    assert int(own) == round(100 * mean_with(model, data.train[late], home=level))
    assert int(everyone) == round(100 * mean_with(model, data.train, home=level))
    assert int(everyone_other) == round(100 * mean_with(model, data.train, home=other))


def test_models_with_other_cuts_are_compared_at_one_value(risk):
    explainer, data = risk
    models = {"A": explainer.model, "B": ec.train(data, "xgboost", n_estimators=5)}
    curves = {
        name: ec.Explainer(m, data.train).partial_dependence("late") for name, m in models.items()
    }
    value, high, upper, low, lower = found(
        r"when late is (\d): ([\d.]+)% for “(\w)”, against ([\d.]+)% for “(\w)”\.",
        describe(Overlay(curves)),
    )
    for share, name in ((high, upper), (low, lower)):
        truth = 100 * mean_with(models[name], data.train, late=int(value))
        assert float(share) == pytest.approx(truth, abs=0.5)


def test_an_effect_against_a_level_is_the_ratio_of_odds(risk):
    explainer, data = risk
    effect = explainer.effect("home").against("Own")
    (factor,) = found(
        r"^Compared with Own, home multiplies the odds of default by ([\d.]+) when it is Rent",
        describe(effect),
    )
    rent, own = (
        explainer.model.predict(data.train.assign(home=home), scale="raw").mean()
        for home in ("Rent", "Own")
    )
    assert float(factor) == pytest.approx(np.exp(rent - own), abs=0.05)


def test_a_pair_names_the_planted_interaction_in_percent(spending):
    pair = spending[0].effect("late", "home")
    (rise,) = found(
        r"raises the predicted spend by (\d+)% when late is [23].* and home is Rent", describe(pair)
    )
    assert int(rise) == pytest.approx(100 * np.expm1(pair.values[pair.counts > 30].max()), abs=1)


def test_importances_quote_their_shares(risk):
    explainer, data = risk
    variances = explainer.contributions(data.train).table.var()
    share = round(100 * variances["late"] / variances.sum())
    assert describe(explainer.feature_importance()).startswith(f"late accounts for {share}% of")
    effects = explainer.effect_importance()
    pairs = effects.table[effects.table["name"].str.contains("×")]["importance"]
    (together,) = found(r"account for ([\d.]+)%\.$", describe(PairStrengths(effects)))
    assert float(together) == pytest.approx(100 * pairs.sum(), abs=0.05)
    assert f"{round(100 * pairs.sum(), 1):g}% from pairs" in order_sentence(effects)
    assert "late (2 months) raises" in describe(explainer.case(data.test.head(1).assign(late=2)))


def test_a_case_and_its_edit_quote_the_librarys_predictions(spending):
    explainer, data = spending
    row = data.test[(data.test["late"] == 0) & (data.test["home"] == "Rent")].head(1)
    edited = row.assign(late=2)
    before, after = (explainer.model.predict(each)[0] for each in (row, edited))
    own, average = found(
        r"is ([\d.]+) €, against ([\d.]+) € on average: late \(2\) raises",
        describe(explainer.case(edited)),
    )
    assert float(own) == pytest.approx(after, rel=5e-3)
    assert float(average) == pytest.approx(explainer.model.predict(data.train).mean(), rel=5e-3)

    change = CaseChange(explainer.case(row), explainer.case(edited))
    old, new = found(
        r"rises from ([\d.]+) € to ([\d.]+) €; the contribution of late", describe(change)
    )
    assert [float(old), float(new)] == pytest.approx([before, after], rel=5e-3)
    assert change.table["change"].sum() == pytest.approx(np.log1p(after) - np.log1p(before))
    assert "stays at" in describe(CaseChange(explainer.case(row), explainer.case(row)))


def test_accuracy_in_words(risk, spending):
    explainer, data = risk
    accuracy, chances = ec.accuracy(explainer.model, data), explainer.model.predict(data.test)
    alarms, caught, _ = roc_curve(data.test["default"], chances)
    (share,) = found(r"catches (\d+)% of", describe(AccuracyView(accuracy, "roc")))
    assert int(share) == pytest.approx(100 * np.interp(0.1, alarms, caught), abs=1)
    right = ((chances > 0.5) == data.test["default"]).mean()
    assert f"is right for {100 * right:.0f}%" in describe(AccuracyView(accuracy, "confusion"))
    assert model_sentence(explainer.model, 3200) == (
        "This LightGBM model predicts the chance of default from 4 features. Its trees, 60 in all, "
        "were trained on 3,200 rows and let features act alone and in pairs."
    )

    explainer, data = spending
    accuracy = ec.accuracy(explainer.model, data)
    miss = (explainer.model.predict(data.test) - data.test["spend"]).abs().mean()
    assert f"misses by {miss:.3g} € on average" in accuracy_sentence(accuracy)
    assert accuracy_figures(accuracy)["Average miss, test rows"] == f"{miss:.3g} €"


def test_the_loss_is_that_of_the_rows_held_back():
    curve = LossCurve([1, 2, 3], {"Training": [0.9, 0.5, 0.2], "Validation": [0.9, 0.6, 0.45]})
    assert describe(curve) == "Validation error has gone from 0.9 to 0.45 after 3 trees."
    curve = LossCurve([1, 2, 3], {"Validation": [0.9, 0.6, 0.65]})
    assert describe(curve).endswith("to 0.6 after 2 trees. More trees have not lowered it.")
