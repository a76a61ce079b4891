"""Each sentence's figures, against the library's own predictions where that can be done."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_curve

import explain_core as ec
from explain_core.data import typed_value
from explain_core.models.origins import Edit, Edited, Simplified
from explain_core.plots import (
    AccuracyView,
    CaseChange,
    LossCurve,
    Overlay,
    PairStrengths,
    accuracy_figures,
    accuracy_sentence,
    accuracy_views,
    chart_of,
    describe,
    model_sentence,
    order_sentence,
    value_text,
)
from explain_core.plots.style import short_labels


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
        r"when late is (\d) months: ([\d.]+)% for “(\w)”, against ([\d.]+)% for “(\w)”\.",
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
        r"raises the predicted spend plus 1 by (\d+)% when late is [23].* and home is Rent",
        describe(pair),
    )
    assert int(rise) == pytest.approx(100 * np.expm1(pair.values[pair.counts > 30].max()), abs=1)


def test_importances_quote_their_shares(risk):
    explainer, data = risk
    variances = explainer.contributions(data.train).table.var()
    share = round(100 * variances["late"] / variances.sum())
    assert describe(explainer.feature_importance()).startswith(
        f"late has the largest share of the feature importance, {share}%, "
    )
    effects = explainer.effect_importance()
    pairs = effects.table[effects.table["name"].str.contains("×")]["importance"]
    (together,) = found(r"have ([\d.]+)%\.$", describe(PairStrengths(effects)))
    assert float(together) == pytest.approx(100 * pairs.sum(), abs=0.05)
    assert f"{round(100 * pairs.sum(), 1):g}% in pairs" in order_sentence(effects)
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
    old, new = found(r"rises from ([\d.]+) € to ([\d.]+) €\.", describe(change))
    assert [float(old), float(new)] == pytest.approx([before, after], rel=5e-3)
    raw = [explainer.model.predict(each, scale="raw")[0] for each in (row, edited)]
    assert change.table["change"].sum() == pytest.approx(raw[1] - raw[0])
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
    assert describe(curve) == "Validation error has gone from 0.9 to 0.45 in 3 trees so far."
    assert describe(replace(curve, kept=3)).endswith("to 0.45. The model has 3 trees.")
    # Early stopping passes over a gain that is too small, so the lowest loss does not tell.
    curve = LossCurve([1, 2, 3], {"Validation": [0.9, 0.6, 0.59999]}, kept=2)
    assert describe(curve).endswith("has 2 trees, since more lowered it too little or not at all.")


@pytest.mark.parametrize(("rare", "way"), [(900.0, "higher"), (-900.0, "lower")])
def test_a_sentence_quotes_usual_values_and_owns_up_to_the_rest(rare, way):
    x = np.arange(10_000) // 100
    frame = pd.DataFrame({"x": x, "y": np.select([x < 1, x < 50], [rare, 10.0], 20.0)})
    model = RandomForestRegressor(1, bootstrap=False).fit(frame[["x"]], frame["y"])
    assert describe(ec.Explainer(model, frame[["x"]]).partial_dependence("x")).endswith(
        "20 when x is 50 or more, against 10 when it is 1 to 49. "
        f"At less usual values the prediction goes {way}."
    )


def test_the_lines_view_quotes_only_lines_that_are_drawn(spending):
    pair = spending[0].effect("income", "hour", with_main_effects=True)
    for swap in (False, True):
        options = {"lines": True, "swap": swap, "full_range": True}
        chart = chart_of(pair, **options)
        names = [trace["name"] for trace in chart.figure()["data"] if trace["showlegend"]]
        for point in (chart.contrast().high, chart.contrast().low):
            assert any(f"{name} " in f"{point.where} " for name in names)
        assert len(chart.table()) == len(names) * len(chart.curves()[0].axis)


def test_a_small_log1p_amount_is_not_given_a_false_percentage():
    frame = pd.DataFrame({"x": [0, 1] * 200})
    frame["n"] = 0.38 + 0.107 * frame["x"]
    data = ec.prepare(frame, "n", task="regression", scale={"n": "log1p"}, categorical=["x"])
    model = ec.train(data, "lightgbm", n_estimators=40, learning_rate=0.5)
    explainer = ec.Explainer(model, data.train)
    assert "raises the predicted n by 0.107 " in describe(
        explainer.effect("x", scale="response").against(0)
    )
    assert "raises the predicted n plus 1 by 7.8% " in describe(explainer.effect("x").against(0))
    row = data.test[data.test["x"] == 1].head(1)
    for scale, end in (("response", "0.487"), ("raw", "0.397, which is 0.487")):
        assert f"<b>{end}</b>" in str(chart_of(explainer.case(row, scale=scale)).figure())


def test_californias_curves_name_their_partners_and_quote_usual_districts(data_dir):
    frame = ec.read_table(data_dir / "california_housing.csv").frame.iloc[::4]
    data = ec.prepare(frame, "median_house_value")
    explainer = ec.Explainer(ec.train(data, n_estimators=150, learning_rate=0.4), data.train)
    sentence = describe(explainer.partial_dependence("latitude"))
    (price,) = found(r"is ([\d,]+) when latitude .* longitude is closely tied", sentence)
    assert int(price.replace(",", "")) < frame["median_house_value"].max()
    sentence = describe(explainer.partial_dependence("median_income", "latitude"))
    (price,) = found(r"is ([\d,]+) when", sentence)
    assert int(price.replace(",", "")) < frame["median_house_value"].max()

    segments = explainer.segments("latitude")
    *ends, _ = found(
        r"from ([\d.]+) to ([\d.]+) changes .* (longitude) is closely", describe(segments)
    )
    inside = segments.subgroups[0].mask(data.train)
    for side in (data.train["latitude"][inside], data.train["latitude"][~inside]):
        assert all(side.min() <= float(end) <= side.max() for end in ends)
    sentence = ec.check_direction(explainer, "latitude", 1).sentence
    assert found(r"it (falls by) [\d,]+\. .* longitude is closely tied", sentence)

    sentence = describe(explainer.partial_dependence("population"))
    quoted = re.findall(r"(?:population|it) is (?:[\d,]+ to )?([\d,]+)", sentence)
    assert len(quoted) == 2
    assert min(int(one.replace(",", "")) for one in quoted) > frame["population"].quantile(0.05)


def test_a_poisson_model_of_rare_claims_is_judged_by_deviance_gini_and_lift():
    random = np.random.default_rng(0)
    age = random.integers(18, 80, 2_000)
    frame = pd.DataFrame({"age": age, "claims": random.poisson(np.where(age < 30, 0.4, 0.1))})
    data = ec.prepare(frame, "claims", task="regression")
    accuracy = ec.accuracy(ec.train(data, n_estimators=20, objective="poisson"), data)
    assert accuracy.headline.startswith("Test Gini") and "Deviance" in accuracy.table
    assert [view.kind for view in accuracy_views(accuracy)] == ["lift", "lorenz"]
    assert "R²" not in str(accuracy_figures(accuracy))


def test_a_sentence_rounds_to_the_band_and_says_when_it_could_be_luck(spending):
    curve = spending[0].partial_dependence("home")

    def said(margin):
        values = np.array([12_401.0, 8_826.0, 10_000.0, 10_000.0])
        return describe(replace(curve, average=values, low=values - margin, high=values + margin))

    assert re.search(r"is 12,400 € when .*, against 8,800 € when [^.]*\.$", said(300))
    assert re.search(r"is 12,000 € when .* 9,000 € .*That difference could be luck\.$", said(2_500))


def test_drivers_and_found_subgroups_quote_the_librarys_predictions(risk):
    explainer, data = risk
    model, rows = explainer.model, data.train
    sizes = explainer.contributions(scale="response").table.abs().mean()
    (points,) = found(r"^late moves .* by (\d+) points on average", describe(explainer.drivers()))
    assert int(points) == round(100 * sizes["late"])

    standouts = explainer.segments()
    (own,) = found(r"averages (\d+)%", describe(standouts))
    assert int(own) == round(100 * model.predict(rows[standouts.subgroups[0].mask(rows)]).mean())

    segments = explainer.segments("late")
    start, end, there, elsewhere = found(
        r"from (\d) months to (\d) months .* by \+(\d+) points \(odds.×.[\d.]+\) there, "
        r"and by \+(\d+) points",
        describe(segments),
    )
    inside = segments.subgroups[0].mask(rows)
    for part, said in ((rows[inside], there), (rows[~inside], elsewhere)):
        rise = mean_with(model, part, late=int(end)) - mean_with(model, part, late=int(start))
        assert int(said) == round(100 * rise)


def test_a_simplified_or_edited_model_is_described_as_one(risk):
    model = risk[0].model
    simple = Simplified(model.origin, (("late",), ("home",), ("late", "home")), 0.9, False, True, 9)
    edited = Edited(simple, (Edit("remove", ("home",), "Not allowed"),))
    text = model_sentence(model.with_ensemble(model.ensemble, edited), 3200)
    assert "from 2 features. It was simplified from another model to 3 effects." in text
    assert text.endswith("It has since had 1 edit by hand.")
    assert "trees" not in text


def test_no_edits_bar_is_passed_off_as_what_that_edit_does(spending):
    explainer, data = spending
    row = data.test[(data.test["late"] == 0) & (data.test["home"] == "Rent")].head(1)
    cases = (
        explainer.case(each, scale="response") for each in (row, row.assign(late=2, income=9e3))
    )
    sentence = describe(CaseChange(*cases))
    assert len(re.findall(r"[\d.]+ €", sentence)) == 2  # before and after
    assert sentence.endswith("move too, so no single bar is what an edit does.")


def test_uncentred_reasons_do_not_explain_the_gap_to_the_average(risk):
    explainer, data = risk
    sentence = describe(explainer.case(data.test.head(1), centered=False))
    assert "on average. Counted from the model’s constant instead, " in sentence


def test_a_subgroups_small_steps_stand_beside_everyones(risk):
    explainer, data = risk
    rows = {"Renters": data.train["home"] == "Rent", "Everyone": None}
    both = {name: explainer.accumulated_effect("late", rows=own) for name, own in rows.items()}
    own, late, everyone = found(
        r"the subgroup’s rows .*? by (\d+) points when it is (\d).*; for everyone, .* are \+(\d+) ",
        describe(Overlay(both, backdrop="Everyone")),
    )
    for said, name in ((own, "Renters"), (everyone, "Everyone")):
        cell = np.searchsorted(both[name].axes[0].edges[1:], int(late))
        assert int(said) == round(100 * both[name].values[cell])
    assert int(own) > int(everyone)


def test_a_dip_at_another_cutoff_says_when_it_could_be_luck(risk):
    explainer, data = risk
    result = ec.fairness(explainer.model, data.frame, "home", 0.3, favourable=False)
    across = result.across
    assert across.highs[:, across.cutoffs == 0.3].ravel() == pytest.approx(result.ratios.highs)
    assert "It falls furthest" in describe(across) and "luck" not in describe(across)
    assert describe(replace(across, highs=across.highs + 1)).endswith("only by luck.")


def test_a_handful_of_rows_gives_no_cutoff_and_no_steps_that_they_never_take(risk):
    explainer, data = risk
    rows = data.train.groupby("default").head(3)
    sentence = describe(ec.cutoffs(explainer.model, rows, gain=100, cost=10))
    assert sentence.endswith("So few rows cannot show what a cut-off catches or earns.")
    assert "%" not in sentence.partition(" selects ")[2] and "profit" not in sentence
    assert describe(explainer.accumulated_effect("income", rows=rows.dropna().head(1))) == (
        "income hardly varies in these rows, so there are no small steps to add up."
    )


def test_values_that_a_partner_keeps_out_of_the_sentence_are_not_called_rare():
    month = np.arange(12_000) % 12 + 1
    frame = pd.DataFrame({"month": month, "heat": month + np.arange(12_000) % 7 / 100})
    outcome = np.select([month < 2, month < 7], [-90.0, 10.0], 20.0)
    model = RandomForestRegressor(1, bootstrap=False).fit(frame.assign(heat=0), outcome)
    sentence = describe(ec.Explainer(model, frame).partial_dependence("month"))
    assert "At smaller or larger values the prediction goes lower. heat is closely" in sentence
    assert "less usual" not in sentence


def test_a_rare_code_is_no_usual_value_and_can_be_typed_as_printed():
    gain = np.where(np.arange(30_000) % 150 == 1, 99_999, np.arange(30_000) % 20)
    frame = pd.DataFrame({"gain": gain, "y": np.select([gain < 10, gain < 20], [10.0, 20.0], 900)})
    data = ec.prepare(frame, "y", task="regression", active=["gain"])
    model = ec.train(data, n_estimators=40, learning_rate=0.5)
    sentence = describe(ec.Explainer(model, data.train).partial_dependence("gain"))
    assert "code" not in sentence and "At less usual values the prediction goes higher" in sentence
    (feature,) = model.schema.features
    assert typed_value(feature, value_text(feature, 99_999)) == 99_999


def test_a_subgroup_that_differs_only_in_proportion_is_said_to():
    frame = pd.DataFrame({"year": np.arange(4000) % 2, "winter": np.arange(4000) // 2 % 2})
    frame["rides"] = 200.0 - 150 * frame["winter"] + 100 * frame["year"]
    data = ec.prepare(frame, "rides", task="regression")
    model = ec.train(data, objective="poisson", n_estimators=200, learning_rate=0.5)
    sentence = describe(ec.Explainer(model, data.train).segments("year"))
    assert sentence.startswith("In proportion, year acts most differently where winter")
    assert "by +100 (+200%)" in sentence and "by +100 (+50%)" in sentence


def test_labels_that_differ_only_in_the_middle_stay_apart():
    labels = ["Married-civ-spouse", "Married-AF-spouse", "Widowed"]
    assert short_labels(labels, 12) == ["…civ-spouse", "…AF-spouse", "Widowed"]
