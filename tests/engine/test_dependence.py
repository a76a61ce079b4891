import numpy as np
import pandas as pd
import pytest
from random_trees import random_case, relinked
from scipy.special import expit, logit, softmax

import explain_core as ec
from explain_core.memory import RESULTS
from explain_core.models.bands import Bands
from explain_core.models.link import Link


def linked(raw, scale):
    if scale == "raw":
        return raw
    return expit(raw) if len(raw) == 1 else softmax(raw, axis=0)


@pytest.mark.parametrize("scale", ["raw", "response"])
@pytest.mark.parametrize("depth", range(7))
def test_dependence_equals_its_definition(depth, scale):
    outputs = 1 + 2 * (depth % 2)
    model, frame, walk = random_case(depth, depth, outputs=outputs)
    mask = frame["x0"] > 0
    label = model.schema.target.classes[-1]
    explainer = ec.Explainer(model, frame)

    results = explainer.partial_dependences(rows=mask, scale=scale, output=label)

    for name, result in results.items():
        table = result.table
        expected = [
            linked(walk(frame[mask].assign(**{name: value})), scale)[-1].mean()
            for value in table["value"]
        ]
        np.testing.assert_allclose(table["average"], expected, atol=1e-12)
        assert result.baseline == pytest.approx(linked(walk(frame[mask]), scale)[-1].mean())
        assert table["count"].sum() == (frame.loc[mask, name] != "new").sum()
        assert table["count"].iloc[-1] == frame.loc[mask, name].isna().sum()
        assert table["label"].is_unique


@pytest.mark.parametrize("scale", ["raw", "response"])
@pytest.mark.parametrize("names", [("x1", "x0"), ("kind", "x2")])
@pytest.mark.parametrize("points", [4, 40])
def test_two_features_and_single_rows(names, scale, points, monkeypatch):
    monkeypatch.setattr("explain_core.explain.explainer._POINTS_PER_AXIS", points)
    model, frame, walk = random_case(3, depth=4, rows=70)

    result = ec.Explainer(model, frame).partial_dependence(*names, scale=scale, curves=70)

    values = result.table[["value_1", "value_2"]].to_numpy()
    expected = np.array(
        [linked(walk(frame.assign(**dict(zip(names, at, strict=True)))), scale)[0] for at in values]
    )
    assert max(result.average.shape) <= points
    np.testing.assert_allclose(result.table["average"], expected.mean(axis=1), atol=1e-12)
    np.testing.assert_allclose(result.curves.reshape(70, -1), expected.T, atol=1e-12)


def test_many_blocks_of_rows():
    model, frame, walk = random_case(5, depth=3, rows=11_000)
    explainer = ec.Explainer(model, frame)
    for scale in ("raw", "response"):
        table = explainer.partial_dependence("x1", scale=scale).table
        expected = [linked(walk(frame.assign(x1=value)), scale).mean() for value in table["value"]]
        np.testing.assert_allclose(table["average"], expected, atol=1e-12)


def test_the_observed_outcome_is_the_share_of_known_outcomes_in_each_cell():
    model, frame, _ = random_case(1, depth=2)
    frame["y"] = np.random.default_rng(0).choice(["no", "yes", None], len(frame))

    table = ec.Explainer(model, frame).partial_dependence("kind", observed=True).table

    known = frame.dropna(subset="y")
    expected = (known["y"] == "yes").groupby(known["kind"]).mean()
    np.testing.assert_allclose(table["observed"][:4], expected[table["value"][:4]])


def test_masks_match_by_label_and_columns_by_name():
    model, frame, _ = random_case(2, depth=2)
    explainer, mask = ec.Explainer(model, frame), frame["x2"] < 0
    expected = explainer.partial_dependence("x0", rows=mask.to_numpy()).average
    reordered = frame[mask].iloc[:, ::-1].assign(extra="ignored")
    for rows in (mask.iloc[::-1], reordered):
        np.testing.assert_allclose(explainer.partial_dependence("x0", rows=rows).average, expected)


def test_later_edits_to_the_frame_do_not_reach_the_explainer():
    model, frame, _ = random_case(2, depth=2)
    explainer = ec.Explainer(model, frame)
    expected = ec.Explainer(model, frame.copy()).case(0).table
    frame.loc[:, "x0"] = 99.0
    pd.testing.assert_frame_equal(explainer.case(0).table, expected)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["nothing"], {}, "no feature named 'nothing'"),
        (["x0", "x0"], {}, "twice"),
        (["x0", "x1", "x2"], {}, "one or two"),
        (["x0"], {"scale": "odds"}, "`scale` must be one of"),
        (["x0"], {"rows": np.zeros(200, bool)}, "no rows"),
        (["x0"], {"rows": np.arange(200)}, "mask with True or False"),
        (["x0"], {"rows": pd.DataFrame({"x0": [1.0]})}, "are missing"),
        (["x0"], {"output": "maybe"}, "no output for the class 'maybe'"),
    ],
)
def test_bad_requests_are_named(arguments, keywords, message):
    model, frame, _ = random_case(0, depth=2)
    with pytest.raises(ec.InputError, match=message):
        ec.Explainer(model, frame).partial_dependence(*arguments, **keywords)


def test_a_models_bands_reach_its_curves_on_both_scales():
    model, frame, _ = random_case(2, depth=2)
    margins = [
        {
            curve: [[width] * size]
            for curve, width in (("effect", 0.1), ("raw", 0.2), ("response", 0.3))
        }
        for size in model.ensemble.cells.sizes
    ]
    explainer = ec.Explainer(model.with_bands(Bands(margins, "logit", 16)), frame)

    effect, raw = (
        explainer.effect("x1").table,
        explainer.partial_dependence("x1", scale="raw").table,
    )
    chance, points = explainer.partial_dependence("x1"), explainer.effect("x1", scale="response")

    np.testing.assert_allclose(effect["high"] - effect["effect"], 0.1)
    np.testing.assert_allclose(raw["average"] - raw["low"], 0.2)
    np.testing.assert_allclose(logit(chance.high) - logit(chance.average), 0.3)
    assert ((points.low < points.values) & (points.values < points.high)).all()
    assert "low" not in explainer.effect("x0", "x1").table
    assert "low" not in ec.Explainer(model, frame).partial_dependence("x1").table


def test_predictions_too_extreme_for_products_of_exponentials_are_linked_one_by_one():
    model, frame, walk = random_case(3, depth=3)
    steep = relinked(model, Link("logistic", 2000.0))
    table = ec.Explainer(steep, frame).partial_dependence("x1").table
    expected = [expit(2000 * walk(frame.assign(x1=value))).mean() for value in table["value"]]
    np.testing.assert_allclose(table["average"], expected, atol=1e-10)


def test_what_rows_remember_stays_within_the_memory_budget(monkeypatch):
    model, frame, _ = random_case(2, depth=2)
    expected = ec.Explainer(model, frame, "joint").drivers().table
    monkeypatch.setattr(RESULTS, "limit", 20_000)
    explainer = ec.Explainer(model, frame, "joint")
    purified = explainer.decomposition()

    for key in range(50):
        explainer.reference.remember(key, lambda: np.zeros(1000))

    assert RESULTS.used <= 20_000 and explainer.decomposition() is purified
    pd.testing.assert_frame_equal(explainer.drivers().table, expected)


def test_a_fitted_models_curves_name_their_close_partners():
    from sklearn.tree import DecisionTreeRegressor

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)), columns=list("abc"))
    frame["c"] = frame["c"] / 5 - frame["a"]
    explainer = ec.Explainer(DecisionTreeRegressor(max_depth=3).fit(frame, frame["a"]), frame)

    assert [feature.name for feature in explainer.partial_dependence("a").partners] == ["c"]
    assert explainer.partners("b") == explainer.partners("a", "c") == ()
