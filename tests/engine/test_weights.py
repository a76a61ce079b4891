"""Whole-number weights equal repeated rows, in every explanation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from random_trees import explanations, random_case, relinked

import explain_core as ec
from explain_core.models.link import Link
from explain_core.models.reference import Reference


def weighed_and_repeated(seed, depth, outputs=1, rows=220):
    model, frame, _ = random_case(seed, depth, rows, outputs, trees=12)
    random = np.random.default_rng(seed)
    frame["y"] = random.choice(model.schema.target.classes, rows)
    frame["w"] = random.choice([0, 1, 2, 7], rows) * np.where(frame["x0"] > 0, 2, 1)
    return model, frame, frame.loc[frame.index.repeat(frame["w"])].reset_index(drop=True)


@pytest.mark.parametrize("weighting", ["marginal", "joint", "uniform"])
@pytest.mark.parametrize(("depth", "outputs"), [(1, 1), (2, 1), (2, 3), (4, 1)])
def test_weights_equal_repeated_rows(weighting, depth, outputs, monkeypatch):
    monkeypatch.setattr("explain_core.explain.explainer._POINTS_PER_AXIS", 5)
    model, frame, repeated = weighed_and_repeated(depth + outputs, depth, outputs)

    found = explanations(ec.Explainer(model, frame, weighting, weight="w"), frame)

    for name, expected in explanations(ec.Explainer(model, repeated, weighting), repeated).items():
        table = found[name]
        if "count" in table:
            table = table.assign(count=table["mass"]).drop(columns="mass")
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-8, obj=name)


def test_weights_of_any_size_over_many_blocks_give_the_weighted_mean():
    model, frame, walk = random_case(1, depth=4, rows=9000)
    frame["w"] = np.random.default_rng(0).lognormal(0, 2, len(frame))
    for linked in (model, relinked(model, Link("exp"))):
        explainer = ec.Explainer(linked, frame, weight="w")
        for scale, respond in (("raw", np.asarray), ("response", linked.respond)):
            result = explainer.partial_dependence("x0", scale=scale)
            curves = [respond(walk(frame.assign(x0=value)))[0] for value in result.table["value"]]
            np.testing.assert_allclose(result.average, np.average(curves, 1, frame["w"]), 1e-11)
    assert (result.row_count, result.counts.sum(), result.weight) == (9000, 9000, "w")
    assert result.mass == pytest.approx(frame["w"].sum()) == result.masses.sum()
    histogram, known = result.axes[0].histogram, frame["x0"].notna()
    assert histogram.counts.sum() == known.sum()
    assert histogram.masses.sum() == pytest.approx(frame["w"][known].sum())


def test_a_models_record_of_its_rows_weighs_them():
    model, frame, repeated = weighed_and_repeated(0, depth=3)
    found = Reference.of(model.ensemble, replace(model.schema, weight="w"), frame, model.link)
    expected = Reference.of(model.ensemble, model.schema, repeated, model.link)

    assert (found.rows, found.masses) == (len(frame), expected.counts)
    np.testing.assert_allclose(found.mean_contributions, expected.mean_contributions, atol=1e-12)


def test_exposure_weighs_rows_and_makes_outcomes_rates():
    model, frame, walk = random_case(2, depth=2)
    random = np.random.default_rng(0)
    frame = frame.assign(years=random.uniform(0.1, 1, 200), y=random.poisson(1, 200))
    model = relinked(model, Link("exp"), exposure="years")

    result = ec.Explainer(model, frame).partial_dependence("kind", observed=True)

    sums = frame.assign(expected=np.exp(walk(frame)[0]) * frame["years"]).groupby("kind").sum()[:4]
    np.testing.assert_allclose(result.table["observed"][:4], sums["y"] / sums["years"])
    np.testing.assert_allclose(result.table["fitted"][:4], sums["expected"] / sums["years"])
    assert result.measure.label == "y per unit of years"


def test_rows_without_their_weights_have_predictions_but_no_mean():
    model, frame, _ = weighed_and_repeated(0, depth=2)
    model, bare = relinked(model, model.link, weight="w"), frame.drop(columns="w")
    explainer = ec.Explainer(model, frame)

    pd.testing.assert_frame_equal(
        explainer.contributions(bare, scale="response").table,
        explainer.contributions(scale="response").table,
    )
    for ask in (lambda: explainer.drivers(bare), ec.Explainer(model, bare).feature_importance):
        with pytest.raises(ec.InputError, match=r"counts by its 'w'.*weight=False"):
            ask()
    alike = ec.Explainer(model, frame, weight=False).partial_dependence("x0")
    assert alike.baseline == pytest.approx(explainer.predict().mean())
    assert "mass" not in alike.table


@pytest.mark.parametrize(
    ("weights", "message"), [(-1, "negative"), (np.nan, "missing"), (0, "0 in all these rows")]
)
def test_bad_weights_are_named(weights, message):
    model, frame, _ = random_case(0, depth=2)
    with pytest.raises(ec.InputError, match=message):
        ec.Explainer(model, frame.assign(w=weights), weight="w").effect("x0")
    with pytest.raises(ec.InputError, match="no such column"):
        ec.Explainer(model, frame, weight="w")
    with pytest.raises(ec.InputError, match="name of a column"):
        ec.Explainer(model, frame, weight=np.ones(len(frame)))


def test_the_quantiles_of_contributions_are_those_of_repeated_rows():
    model, frame, repeated = weighed_and_repeated(1, depth=2)
    found = ec.Explainer(model, frame, weight="w").contributions().quantiles([0, 0.05, 0.5])
    expected = ec.Explainer(model, repeated).contributions().table.quantile([0, 0.05, 0.5])
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_a_fitted_model_without_names_does_not_take_the_weights_for_a_feature():
    from sklearn.tree import DecisionTreeRegressor

    numbers = np.random.default_rng(0).random((200, 3))
    fitted = DecisionTreeRegressor(max_depth=3).fit(numbers[:, 1:], numbers[:, 1])
    explainer = ec.Explainer(fitted, pd.DataFrame(numbers, columns=list("wab")), weight="w")
    expected = np.average(fitted.predict(numbers[:, 1:]), weights=numbers[:, 0])
    assert explainer.drivers().baseline == pytest.approx(expected)
