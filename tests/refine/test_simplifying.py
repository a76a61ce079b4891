"""Simple models: their size, their accuracy, and all that carries over."""

from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from refine.simulated import (
    TARGETS,
    UNKNOWN,
    InSql,
    policies,
    prepared,
    raw_at,
    simplified,
    trained,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import explain_core as ec
from explain_core.engine.validation import check_ensemble
from explain_core.refine.bins import quantile_cuts, roundest


def effect_names(model, data):
    return {term.name for term in ec.Explainer(model, data.train).terms()}


@pytest.mark.parametrize(("seed", "classes"), [(0, False), (1, True), (2, False)])
def test_the_suggestion_finds_six_true_effects_among_forty_features(seed, classes):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.uniform(-1, 1, (4_000, 40))).add_prefix("x")
    signal = x.x0 + np.sin(3 * x.x1) + x.x2.abs() + (x.x3 > 0.3) + 0.4 * x.x4 + 1.5 * x.x0 * x.x1
    y = signal + random.logistic(0, 0.5, len(x))
    data = ec.prepare(x.assign(y=(y > 1).astype(int) if classes else y), "y")
    model = ec.train(data, n_estimators=250)
    path = ec.simplification_path(model, data)
    found = effect_names(ec.simplify(model, data), data)
    assert found == set(path.table["added"][: path.suggested])
    assert {"x0", "x1", "x2", "x3", "x4", "x0 × x1"} <= found
    assert len(found) <= 8


@pytest.mark.parametrize("target", TARGETS)
def test_a_simple_model_is_as_accurate_and_works_everywhere(tmp_path, target):
    (model, data), (simple, _) = trained(target), simplified(target)
    check_ensemble(simple.ensemble, simple.schema)
    assert effect_names(simple, data) == {" × ".join(one) for one in simple.origin.effects}
    assert len(simple.origin.effects) <= 6
    new = policies(6_000, seed=5)
    assert ec.accuracy(simple, new).score > ec.accuracy(model, new).score - 0.01
    mean = np.average(simple.predict(data.train), 0, data.schema.weights(data.train))
    actual = data.schema.outcomes(data.train)
    actual = actual[:, None] == np.arange(3) if target == "plan" else actual
    np.testing.assert_allclose(mean, np.average(actual, 0, data.schema.weights(data.train)), 1e-7)

    simple.save(tmp_path / "simple.glassboost")
    loaded = ec.load_model(tmp_path / "simple.glassboost")
    assert loaded.origin == simple.origin
    for other in (loaded, InSql(simple)):
        np.testing.assert_allclose(
            other.predict(data.test, "raw"), simple.predict(data.test, "raw"), atol=1e-9
        )


def test_the_path_estimates_the_accuracy_of_each_size():
    model, data = trained("cost")
    path, new = ec.simplification_path(model, data), policies(6_000, seed=5)
    assert path.table["effects"].tolist() == list(range(1, len(path.order) + 1))
    for size, effect in enumerate(path.order, 1):
        assert all((name,) in path.order[:size] for name in effect)
    for size in (1, 3, path.suggested):
        real = r2_score(new["cost"], ec.simplify(model, data, size).predict(new))
        assert path.scores[size - 1] == pytest.approx(real, abs=0.05)


def test_classes_that_barely_overlap_get_the_effects_that_part_them():
    random = np.random.default_rng(0)
    kind = random.integers(0, 3, 400)
    centres = np.array([[0, 0, 0], [5, 0, 1], [5, 5, 3]])[kind]
    frame = pd.DataFrame(centres + random.normal(size=(400, 3)), columns=list("abc"))
    data = ec.prepare(frame.assign(kind=np.array(list("xyz"))[kind]), "kind")
    model = ec.train(data, n_estimators=60)
    path = ec.simplification_path(model, data)
    assert path.scores[path.suggested - 1] > 0.95
    assert ec.accuracy(ec.simplify(model, data), data).score > 0.95


def test_the_test_rows_decide_nothing():
    model, data = trained("cost")
    frame = data.frame.copy()
    frame.iloc[data.test_positions] = frame.iloc[data.test_positions[0]].to_numpy()
    other = replace(data, frame=frame, split=replace(data.split, frame=frame))
    assert ec.simplification_path(model, other).scores == ec.simplification_path(model, data).scores
    assert ec.simplify(model, other, 6).checksum == simplified("cost")[0].checksum


def test_effects_can_be_forced_in_and_out_and_bands_limited():
    model, data = trained("lapsed")
    simple = ec.simplify(model, data, 5, bands=4, keep=[("noise", "age")], drop=["area"])
    names = effect_names(simple, data)
    assert len(names) == 5
    assert {"age", "noise", "age × noise"} <= names
    assert not any("area" in name for name in names)
    for feature, cuts in zip(simple.schema.features, simple.ensemble.cells.cuts, strict=True):
        ordinary = cuts[cuts > UNKNOWN]
        assert len(ordinary) <= 3
        assert all(float(f"{cut:.3g}") == cut for cut in ordinary), feature.name


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"effects": 0}, "whole number from 1"),
        ({"effects": 2.5}, "whole number from 1"),
        ({"bands": 1}, "whole number from 2"),
        ({"effects": 2, "keep": ["age × income"]}, "makes 3 effects"),
        ({"keep": ["age × income"], "drop": ["age"]}, "both kept and dropped"),
        ({"keep": ["height"]}, "no feature named 'height'"),
        ({"drop": [("age", "area", "score")]}, "one feature or two"),
        ({"drop": ["age", "income", "area", "score", "noise"]}, "No effect is left"),
    ],
)
def test_what_cannot_be_done_is_refused(keywords, cause):
    with pytest.raises(ec.InputError, match=cause):
        ec.simplify(*trained("cost"), **keywords)


@pytest.mark.parametrize("bands", [None, 5])
def test_directions_hold_for_every_row(bands):
    data = prepared("lapsed")
    directions = {"age": -1, "income": 1, "score": -1}
    model = ec.train(data, n_estimators=60, monotone=directions)
    simple = ec.simplify(model, data, 8, bands=bands, keep=["age × income", "area × score"])
    assert simple.origin.directions == directions
    for name, way in directions.items():
        cuts = simple.ensemble.cells.cuts[simple.schema.position(name)]
        raw = raw_at(simple, data.test, name, [*cuts[cuts > UNKNOWN], 1e9])
        assert (way * np.diff(raw, axis=0)).min() > -1e-12
        assert np.ptp(raw, axis=0).min() > 0.05
    # The code stays free: it lies below every score, and above them all in its effect.
    assert (np.diff(raw_at(simple, data.test, "score", [UNKNOWN, 0]), axis=0) < 0).mean() > 0.9


def test_weights_decide_whose_pattern_is_learned():
    random = np.random.default_rng(0)
    x, heavy = random.uniform(-1, 1, 2_000), random.random(2_000) < 0.5
    y = np.where(heavy, x, -x) + random.normal(0, 0.1, 2_000)
    frame = pd.DataFrame({"x": x, "y": y, "w": np.where(heavy, 9e6, 1e6)})
    data = ec.prepare(frame, "y", weight="w")
    simple = ec.simplify(ec.train(data, n_estimators=30), data)
    assert np.polyfit(x, simple.predict(frame), 1)[0] == pytest.approx(0.8, abs=0.1)


def test_a_depth_one_model_gains_no_pairs_and_a_new_level_is_average():
    model, data = trained("cost", depth=1)
    simple = ec.simplify(model, data, 20)
    assert simple.ensemble.order == 1
    new = simple.predict(data.train.assign(area="moon")).mean()
    assert new == pytest.approx(data.train["cost"].mean(), abs=0.5)


def test_a_deep_forest_from_elsewhere_gets_a_twin_without_any_outcomes():
    frame = policies().dropna()
    rows = frame[["age", "income", "score", "noise"]]
    forest = RandomForestClassifier(20, max_depth=7, min_samples_leaf=25, random_state=0)
    chances = forest.fit(rows, frame["lapsed"]).predict_proba(rows)[:, 1]
    path = ec.simplification_path(forest, rows)
    twin = ec.simplify(forest, rows, effects=8)
    assert path.metric is None
    assert (twin.ensemble.order, twin.link.name) == (2, "logistic")
    assert twin.origin.agreement == pytest.approx(r2_score(chances, twin.predict(rows)))
    assert twin.origin.agreement > 0.9
    assert roc_auc_score(frame["lapsed"], twin.predict(rows)) > 0.68


def test_a_twin_has_no_band_for_a_few_rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(-1, 1, (2_000, 3)), columns=list("abc"))
    rows["gain"] = random.integers(1, 150, 2_000) * (random.random(2_000) < 0.15)
    y = (rows["gain"] > 60) * (1 + 4 * rows["a"] * rows["b"] * rows["c"]) + (rows["a"] > 0.123)
    twin = ec.simplify(DecisionTreeRegressor(max_depth=8).fit(rows, y), rows, 1, keep=["gain"])
    assert np.bincount(np.searchsorted(twin.ensemble.cells.cuts[0], rows["gain"])).min() >= 10


def test_the_twin_of_a_quantile_model_predicts_that_quantile():
    data = prepared("cost")
    model = ec.train(data, n_estimators=150, objective="quantile", alpha=0.9)
    twin = ec.simplify(model, data, 8)
    assert (data.train["cost"] <= twin.predict(data.train)).mean() == pytest.approx(0.9, abs=0.03)


def test_edits_survive_simplifying():
    model, data = trained("cost")
    model = ec.edit(model, data, "flatten", "age", low=60, reason="Few")
    model = ec.edit(model, data, "remove", "score", reason="Not allowed")
    simple = ec.simplify(model, data, 8)
    assert simple.origin.edits == model.origin.edits
    assert np.ptp(raw_at(simple, data.test, "age", [60, 70, 89]), axis=0).max() < 1e-9
    assert not any("score" in name for name in effect_names(simple, data))


def test_cuts_are_round_and_set_a_common_value_apart():
    lows, highs = np.array([(0.29, 0.31), (25, 26), (-3.2, 4), (1234, 1710), (-0.17, -0.11)]).T
    assert roundest(lows, highs).tolist() == [0.3, 25, 0, 1500, -0.15]
    values = np.random.default_rng(0).normal(0, 900, 5_000) * (np.arange(5_000) % 2)
    distinct, counts = np.unique(values, return_counts=True)
    cuts = quantile_cuts(distinct, counts, 16)
    bins = np.searchsorted(cuts, values)
    assert (np.diff(cuts) > 0).all()
    assert not values[bins == bins[0]].any()
    assert np.bincount(bins[values != 0]).max() < 350


def test_a_refined_model_is_compared_reported_and_explained_on_dask(tmp_path):
    (model, data), (simple, _) = trained("lapsed"), simplified("lapsed")
    edited = ec.edit(simple, data, "flatten", "age", low=75, reason="Too <few> drivers")
    compared = ec.compare({"large": model, "edited": edited}, data)
    assert "edited" in repr(compared)
    ec.write_report(edited, data, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "Flattened age from 75 up" in report
    assert "Too &lt;few&gt; drivers" in report
    np.testing.assert_allclose(ec.score(edited, data.test)["prediction"], edited.predict(data.test))
    spread, local = (
        ec.Explainer(edited, rows).partial_dependence("age").average
        for rows in (dd.from_pandas(data.train, npartitions=2), data.train)
    )
    np.testing.assert_allclose(spread, local)
