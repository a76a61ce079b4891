"""Contributions, drivers and effects in the target's units, against their definitions."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from random_trees import random_case, relinked
from scipy.special import expit, softmax

import explain_core as ec
from explain_core.data.scaling import Scaler
from explain_core.explain import contributions
from explain_core.explain.contributions import Attribution
from explain_core.explain.rows import Rows
from explain_core.models.link import Link

KINKED = Scaler("quantile", (0.0, 10.0, 12.0, 50.0, 900.0), (-9.0, -1.0, 0.0, 1.5, 9.0))
RESPONSES = {
    "logistic": (Link("logistic", 1.7), Scaler()),
    "identity": (Link(), Scaler()),
    "standardized": (Link(), Scaler("standardize", (1e6, 250.0))),
    "log1p": (Link(), Scaler("log1p")),
    "exp": (Link("exp"), Scaler()),
    "softplus": (Link("softplus"), Scaler()),
    "square": (Link("signed_square"), Scaler()),
    "quantile": (Link(), KINKED),
}


def by_definition(explainer, rows, output=None, by="feature"):
    """Every row against every reference row, with slopes from a fine sum along each line."""
    model = explainer.model
    labels = model.schema.target.classes if model.outputs > 1 else [None]
    names = explainer.contributions(rows, by, output=output, scale="response").table.columns

    def raw_and_terms(frame):
        each = [explainer.contributions(frame, by, output=label) for label in labels]
        terms = np.array([own.table.reindex(columns=names, fill_value=0) for own in each])
        return terms.sum(axis=2) + [[own.baseline] for own in each], terms

    (ours, our_terms), (theirs, their_terms) = raw_and_terms(rows), raw_and_terms(None)
    runs = ours[:, :, None] - theirs[:, None]
    if model.link.name == "softmax":
        own, (nodes, spans) = labels.index(output), np.polynomial.legendre.leggauss(80)
        slopes = 0
        for t, span in zip((nodes + 1) / 2, spans / 2, strict=True):
            p = softmax(theirs[:, None] + t * runs, axis=0)
            slopes = slopes + span * p[own] * (np.eye(len(p))[own, :, None, None] - p)
    else:
        runs = np.where(np.abs(runs) < 1e-7, 1e-7, runs)
        slopes = (model.respond(theirs[:, None] + runs) - model.respond(theirs[:, None])) / runs
    moves = our_terms[:, :, None] - their_terms[:, None]
    return np.einsum("kxbj,kxb->xj", moves, slopes) / theirs.shape[1]


@pytest.mark.parametrize("name", RESPONSES)
@pytest.mark.parametrize("depth", [2, 5])
def test_contributions_equal_their_definition_and_add_up_under_every_link(name, depth):
    model, frame, walk = random_case(depth, depth, rows=260, trees=14)
    model = relinked(model, *RESPONSES[name])
    reference, others = frame[:200], frame[200:]
    explainer = ec.Explainer(model, reference)

    found = explainer.contributions(others, scale="response")

    expected = by_definition(explainer, others)
    assert found.exact
    np.testing.assert_allclose(found.table, expected, atol=1e-8 * np.abs(expected).max())
    assert found.baseline == pytest.approx(model.respond(walk(reference)).mean(), rel=1e-12)
    total = found.baseline + found.table.sum(axis=1)
    np.testing.assert_allclose(total, model.respond(walk(others))[0], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(("by", "weighting"), [("feature", "marginal"), ("effect", "joint")])
def test_many_classes_equal_their_definition_and_cancel_out(by, weighting):
    model, frame, walk = random_case(1, depth=3, rows=150, outputs=3, trees=12)
    explainer, others = ec.Explainer(model, frame[:120], weighting), frame[120:]
    chances, tables = softmax(walk(frame), axis=0), []

    for label, own in zip("uvw", chances, strict=True):
        found = explainer.contributions(others, by, output=label, scale="response")
        np.testing.assert_allclose(
            found.table, by_definition(explainer, others, label, by), atol=1e-9
        )
        np.testing.assert_allclose(
            found.table.sum(axis=1), own[120:] - own[:120].mean(), atol=1e-12
        )
        tables.append(found.table)
    # What one class gains by a feature, the others lose.
    np.testing.assert_allclose(sum(tables), 0, atol=1e-9)

    case = explainer.case(others[:1], by, output="w", scale="response")
    assert case.chances == pytest.approx(dict(zip("uvw", chances[:, 120], strict=True)))
    assert case.likeliest == "uvw"[chances[:, 120].argmax()]
    assert (case.running[0], case.running[-1]) == pytest.approx((found.baseline, case.prediction))
    assert case.raw == pytest.approx(walk(others[:1])[2, 0])
    assert case.table.set_index("name")["contribution"].to_dict() == pytest.approx(
        tables[2].iloc[0].to_dict()
    )


def test_stumps_equal_shaps_interventional_probabilities():
    import shap
    from sklearn.ensemble import GradientBoostingClassifier

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 4)).round(1), columns=list("abcd"))
    frame["b"] += frame["a"]
    frame = frame.astype("float32")
    outcome = random.random(300) < expit(frame["a"] - frame["b"] ** 2 + 2 * frame["c"])
    fitted = GradientBoostingClassifier(max_depth=1, n_estimators=60).fit(frame, outcome)
    background = shap.maskers.Independent(frame, max_samples=len(frame))
    theirs = shap.TreeExplainer(
        fitted, background, model_output="probability", feature_perturbation="interventional"
    )

    found = ec.Explainer(fitted, frame).contributions(scale="response")

    np.testing.assert_allclose(found.table, theirs.shap_values(frame), atol=1e-6)
    assert found.baseline == pytest.approx(theirs.expected_value)


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_large_reference_is_grouped_for_many_rows_and_used_whole_for_few(outputs, monkeypatch):
    model, frame, walk = random_case(2, depth=2, rows=1200, outputs=outputs, trees=30)
    model = model if outputs > 1 else relinked(model, Link(), KINKED)
    exact = ec.Explainer(model, frame).contributions(scale="response").table
    monkeypatch.setattr(contributions, "EXACT_ROWS", 100)
    explainer = ec.Explainer(model, frame)

    grouped, few = (explainer.contributions(rows, scale="response") for rows in (None, frame[:8]))

    monkeypatch.setattr(contributions, "_QUICK_SLOPES", 1000)
    sizes = explainer.drivers(frame[:8])
    assert not sizes.exact
    np.testing.assert_allclose(sizes.sizes, np.sort(exact[:8].abs().mean())[::-1], rtol=0.02)
    assert few.exact and not grouped.exact and "grouped" in grouped.title
    np.testing.assert_allclose(few.table, exact[:8], atol=1e-9 * exact.abs().max(axis=None))
    assert (grouped.table - exact).abs().mean(axis=None) < 0.01 * exact.abs().mean(axis=None)
    total = grouped.baseline + grouped.table.sum(axis=1)
    np.testing.assert_allclose(total, model.respond(walk(frame))[0], atol=1e-10)


@pytest.mark.parametrize("outputs", [1, 3])
def test_drivers_are_the_mean_size_of_the_contributions(outputs):
    model, frame, _ = random_case(3, depth=3, outputs=outputs)
    explainer, mask = ec.Explainer(model, frame), frame["x0"] > 0

    found = explainer.drivers(mask).table.set_index("name")["size"]

    sizes = explainer.contributions(mask, scale="response").table.abs().mean()
    pd.testing.assert_series_equal(found, sizes.sort_values(ascending=False), check_names=False)


@pytest.mark.parametrize(("target", "tolerance"), [("sick", 1e-9), ("cost", 1e-9), ("plan", 0.02)])
def test_a_models_file_alone_gives_the_same_contributions(target, tolerance, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(900, 3)), columns=list("abc"))
    score = frame["a"] + frame["b"] * frame["c"] + random.normal(size=900)
    outcomes = {"sick": score > 0, "cost": score, "plan": pd.qcut(score, 3, labels=list("xyz"))}
    data = ec.prepare(frame.assign(**{target: outcomes[target]}), target)
    ec.train(data, n_estimators=40).save(tmp_path / "model.glassboost")
    model = ec.load_model(tmp_path / "model.glassboost")
    rows = Rows.of(model, data.test)

    found = Attribution.from_file(model, 0).values(rows.codes(slice(None)), rows.raw).T

    expected = ec.Explainer(model, data.train).contributions(data.test, scale="response")
    assert np.abs(found - expected.table).mean(axis=None) < tolerance * np.abs(found).mean()
    np.testing.assert_allclose(found.sum(axis=1), expected.table.sum(axis=1), atol=1e-10)

    old = model.with_ensemble(
        model.ensemble, model.origin, replace(model.reference, baselines=None)
    )
    assert Attribution.in_file(old) == (target == "cost")
    if target == "cost":
        values = Attribution.from_file(old, 0)
        np.testing.assert_allclose(
            values.values(rows.codes(slice(None)), rows.raw).T, found, atol=1e-9
        )
        assert values.average == pytest.approx(expected.baseline)
    else:
        with pytest.raises(ec.InputError, match="Train or import the model again"):
            Attribution.from_file(old, 0)


@pytest.mark.parametrize("outputs", [1, 3])
def test_an_additive_models_effect_in_points_is_its_dependence_less_the_average(outputs):
    model, frame, _ = random_case(4, depth=1, outputs=outputs, trees=30)
    explainer = ec.Explainer(model, frame.replace({"kind": {"new": "a"}}))
    for name in ("x1", "kind"):
        expected = explainer.partial_dependence(name).difference
        np.testing.assert_allclose(
            explainer.effect(name, scale="response").values, expected, atol=1e-11
        )


def test_an_interaction_in_points_is_what_it_adds_where_its_main_effects_put_the_rows():
    model, frame, walk = random_case(5, depth=2, trees=30)
    explainer = ec.Explainer(model, frame)
    whole = explainer.effect("x0", "x2", with_main_effects=True).values
    mains = explainer.effect("x0").values[:, None] + explainer.effect("x2").values
    cells = model.ensemble.cells.code(model.schema.columns(frame))
    rest = walk(frame)[0] - whole[cells[0], cells[2]]

    found = explainer.effect("x0", "x2", scale="response")

    expected = (expit(whole[..., None] + rest) - expit(mains[..., None] + rest)).mean(axis=-1)
    assert np.abs(expected).max() > 0.01 and found.measure.kind == "probability"
    np.testing.assert_allclose(found.values, expected, atol=1e-11)
    plain = ec.Explainer(relinked(model, Link()), frame)
    np.testing.assert_allclose(
        plain.effect("x0", "x2", scale="response").values,
        plain.effect("x0", "x2").values,
        atol=1e-12,
    )


def test_uncentred_contributions_have_no_response_scale():
    model, frame, _ = random_case(0, depth=2)
    with pytest.raises(ec.InputError, match="choose the raw scale"):
        ec.Explainer(model, frame).case(0, centered=False, scale="response")


@pytest.mark.parametrize("kind", ["gbdt", "rf", "forest"])
def test_the_starting_value_is_no_reason_among_uncentred_contributions(kind):
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import RandomForestRegressor

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 3)), columns=list("abc"))
    price = 1000 + 5 * frame["a"] + frame["b"]
    options = {"boosting_type": kind, "subsample": 0.7, "subsample_freq": 1, "verbose": -1}
    fitted = LGBMRegressor(n_estimators=30, max_depth=2, **options)
    fitted = RandomForestRegressor(5, max_depth=3) if kind == "forest" else fitted

    found = ec.Explainer(fitted.fit(frame, price), frame).contributions(centered=False)

    assert found.baseline == pytest.approx(1000, abs=2)
    assert found.table.abs().mean().idxmax() == "a" and found.table.abs().max(axis=None) < 20


@pytest.mark.parametrize("kind", ["forest", "isotonic", "constant", "one row"])
def test_odd_models_and_references_still_add_up(kind):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)).round(1), columns=list("abc"))
    score = frame["a"] + frame["b"] * frame["c"] + random.normal(size=300)
    boosted = GradientBoostingClassifier(n_estimators=20, max_depth=2)
    fitted = {
        "forest": RandomForestClassifier(5, max_depth=3),
        "isotonic": CalibratedClassifierCV(boosted, method="isotonic", cv=2, ensemble=False),
        "constant": GradientBoostingClassifier(n_estimators=2, min_samples_leaf=300),
    }.get(kind, boosted)
    fitted.fit(frame, score > 0 if kind == "isotonic" else np.digitize(score, [-1, 1]))
    reference = frame[:1] if kind == "one row" else frame[:200]
    explainer = ec.Explainer(ec.adopt(fitted, frame), reference)
    last = fitted.classes_[-1]

    found = explainer.contributions(frame, output=last, scale="response")

    chances = fitted.predict_proba(frame)[:, -1]
    expected = chances - chances[: len(reference)].mean()
    np.testing.assert_allclose(found.table.sum(axis=1), expected, atol=1e-6)
    for result in (
        explainer.drivers(frame, output=last),
        explainer.effect("b", "c", scale="response", output=last),
        explainer.accumulated_effect("a", output=last),
        explainer.segments("b", output=last),
        explainer.segments(output=last),
    ):
        copy = pickle.loads(pickle.dumps(result))
        assert np.isfinite(copy.table.select_dtypes("number").filter(regex="^(?!value)")).all(
            axis=None
        )


@pytest.mark.parametrize("depth", [2, 3])
def test_a_feature_that_is_constant_in_the_reference_moves_nothing_at_all(depth):
    from xgboost import XGBClassifier

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=list("abc"))
    outcome = frame.a * frame.b + np.sin(3 * frame.b) * frame.c > 0
    model = XGBClassifier(n_estimators=200, max_depth=depth).fit(frame, outcome)
    explainer = ec.Explainer(model, frame.assign(b=0.3))
    effects = explainer.contributions(by="effect").table
    assert "a × b" in effects and not effects.filter(like="b").to_numpy().any()
    assert not explainer.contributions(scale="response").table["b"].any()
    assert explainer.drivers().sizes[-1] == explainer.feature_importance().shares[-1] == 0
