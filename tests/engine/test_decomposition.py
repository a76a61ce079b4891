from functools import reduce
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from random_trees import LEVELS, random_case

import explain_core as ec
from explain_core.explain import cascade, decomposition
from explain_core.explain.decomposition import Cascade

WEIGHTINGS = ["marginal", "joint", "uniform"]


def subsets(items):
    return [s for size in range(len(items) + 1) for s in combinations(items, size)]


def textbook(explainer, frame, walk):
    """Hoeffding's decomposition on the full grid of cells, by inclusion and exclusion."""
    tables = {name: explainer.effect(name).table for name in frame}
    values = [list(table["value"]) for table in tables.values()]
    shares = [table["count"].to_numpy() / len(frame) for table in tables.values()]
    grid = pd.DataFrame(product(*values), columns=frame.columns)
    raw = walk(grid)[0].reshape([len(own) for own in values])
    weights, axes = np.ix_(*shares), range(raw.ndim)

    def mean_given(kept):
        others = [axis for axis in axes if axis not in kept]
        return reduce(lambda f, axis: (f * weights[axis]).sum(axis, keepdims=True), others, raw)

    effects = {
        s: np.broadcast_to(
            sum((-1) ** (len(s) - len(t)) * mean_given(t) for t in subsets(s)), raw.shape
        )
        for s in subsets(axes)
    }
    return grid, effects


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_effects_and_contributions_equal_the_textbook_decomposition(depth):
    model, frame, walk = random_case(depth, depth, numeric=3, trees=5)
    frame = frame.replace({"kind": {"new": "a"}})
    explainer = ec.Explainer(model, frame)
    grid, effects = textbook(explainer, frame, walk)
    cells = model.ensemble.cells.code(model.schema.columns(grid))

    assert explainer.intercept() == pytest.approx(effects.pop(()).flat[0])
    for features, expected in effects.items():
        _, groups, values = explainer.decomposition().table(features)
        found = values[tuple(own[cells[j]] for own, j in zip(groups, features, strict=True))]
        np.testing.assert_allclose(found, expected.ravel(), atol=1e-12)

    reference_cells = tuple(model.ensemble.cells.code(model.schema.columns(frame)))
    by_feature = explainer.contributions(grid).table
    for j, name in enumerate(frame):
        expected = sum(f / len(s) for s, f in effects.items() if j in s)
        centred = expected - expected[reference_cells].mean()
        np.testing.assert_allclose(by_feature[name], centred.ravel(), atol=1e-12)
    by_effect = explainer.contributions(grid, by="effect")
    for term in by_effect.terms:
        if term.features:
            expected = effects[tuple(model.schema.position(f.name) for f in term.features)]
            centred = expected - expected[reference_cells].mean()
            np.testing.assert_allclose(by_effect.table[term.name], centred.ravel(), atol=1e-12)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("depth", range(6))
def test_terms_add_up_to_the_prediction(depth, weighting):
    model, frame, walk = random_case(depth, depth, rows=300, outputs=1 + 2 * (depth % 2))
    reference, others = frame[:200], frame[200:]
    explainer = ec.Explainer(model, reference, weighting)
    label = model.schema.target.classes[-1]

    for by, centered, rows in product(["feature", "effect"], [True, False], [None, others]):
        result = explainer.contributions(rows, by, centered, output=label)
        expected = walk(reference if rows is None else rows)[-1]
        np.testing.assert_allclose(result.baseline + result.table.sum(axis=1), expected, atol=1e-11)
        baseline = walk(reference)[-1].mean() if centered else model.ensemble.intercepts[-1]
        assert result.baseline == pytest.approx(baseline)
        assert list(result.table.index) == list((reference if rows is None else rows).index)

    sizes = {len(term.features) for term in explainer.terms(output=label)}
    order = model.ensemble.leaves[-1].order
    assert sizes == (set(range(1, order + 1)) if order <= 3 else {1, 2, 0})


def test_very_deep_leaves_and_many_blocks_agree_with_single_rows():
    model, frame, walk = random_case(0, depth=13, rows=9000, trees=1, numeric=40)
    explainer = ec.Explainer(model, frame)
    assert model.ensemble.order > 10

    result = explainer.contributions()

    np.testing.assert_allclose(
        result.baseline + result.table.sum(axis=1), walk(frame)[0], atol=1e-11
    )
    few = frame.iloc[[0, 8999]]
    np.testing.assert_allclose(
        explainer.contributions(few).table, result.table.loc[few.index], atol=1e-12
    )


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_purified_effects_have_zero_mean_along_each_axis(weighting):
    model, frame, _ = random_case(4, depth=3, rows=400)
    explainer = ec.Explainer(model, frame.replace({"kind": {"new": "b"}}), weighting)
    for term in explainer.terms():
        effect = explainer.effect(*(feature.name for feature in reversed(term.features)))
        axes = range(effect.values.ndim)
        for axis in axes:
            own = effect.counts.sum(tuple(a for a in axes if a != axis), keepdims=True)
            weights = {"joint": effect.counts, "marginal": own / own.sum(), "uniform": 1}[weighting]
            np.testing.assert_allclose((effect.values * weights).sum(axis), 0, atol=1e-8)


def test_the_cascade_with_product_weights_equals_the_closed_form():
    model, frame, _ = random_case(6, depth=5)
    explainer, cells = ec.Explainer(model, frame), model.ensemble.cells
    counts = explainer.reference.counts
    cascaded = Cascade(model.ensemble, 0)
    cascaded.aggregate(every_cell=False)

    cascaded.purify(
        cascade.product_weights(lambda j, own: np.bincount(own, counts[cells.slots(j)]))
    )

    assert cascaded.intercept == pytest.approx(explainer.intercept())
    assert len(cascaded.by_order) > 3
    for table in (table for tables in cascaded.by_order for table in tables.each()):
        closed = explainer.decomposition().table(table.features)
        np.testing.assert_allclose(table.values, closed.values, atol=1e-12)


@pytest.mark.parametrize("noise", [1, 0.05])
def test_a_joint_pair_is_the_residual_of_a_fit_of_its_main_effects(noise):
    model, frame, walk = random_case(7, depth=2, rows=2000, trees=40, numeric=2)
    frame = frame.assign(kind="a", x1=frame["x0"].fillna(0) / 2 + noise * frame["x1"])
    cells = model.ensemble.cells.code(model.schema.columns(frame))
    design = np.hstack([np.eye(own.max() + 1)[own] for own in cells[:2]])
    raw = walk(frame)[0]
    residual = raw - design @ np.linalg.lstsq(design, raw, rcond=None)[0]

    terms = ec.Explainer(model, frame, "joint").contributions(by="effect").table

    assert residual.std() > 1e-3
    np.testing.assert_allclose(terms["x0 × x1"], residual, atol=1e-8)


def test_a_cascade_that_does_not_settle_or_fit_is_refused(monkeypatch):
    model, frame, _ = random_case(7, depth=3)
    monkeypatch.setattr(cascade, "_MOST_ROUNDS", 1)
    with pytest.raises(ec.InputError, match="did not settle"):
        ec.Explainer(model, frame, "joint").effect("x0")
    monkeypatch.setattr(decomposition, "MAX_TABLE_CELLS", 100)
    with pytest.raises(ec.InputError, match="table cells"):
        ec.Explainer(model, frame, "uniform").effect("x0")


def test_importance_is_the_share_of_variance_and_levels_add_up_to_it():
    model, frame, _ = random_case(8, depth=4)
    explainer, mask = ec.Explainer(model, frame), (frame["x0"] > -1) & (frame["kind"] != "new")
    for by, method in [
        ("effect", explainer.effect_importance),
        ("feature", explainer.feature_importance),
    ]:
        terms = explainer.contributions(mask, by).table
        expected = (terms.var() / terms.var().sum()).sort_values(ascending=False)
        found = method(mask).table.set_index("name")["importance"]
        pd.testing.assert_series_equal(found, expected, check_names=False)

    levels = explainer.level_importance("kind", mask).table.set_index("label")["importance"]
    squares = (terms["kind"] - terms["kind"].mean()) ** 2
    assert levels.sum() == pytest.approx(found["kind"])
    assert levels["b"] / levels.sum() == pytest.approx(
        squares[frame["kind"] == "b"].sum() / squares.sum()
    )
    assert not explainer.feature_importance(frame.iloc[[3] * 7]).shares.any()


def test_a_pair_with_its_main_effects_is_its_raw_dependence_plus_a_constant():
    model, frame, _ = random_case(9, depth=2, trees=20)
    explainer = ec.Explainer(model, frame)
    effect = explainer.effect("kind", "x1", with_main_effects=True)
    dependence = explainer.partial_dependence("kind", "x1", scale="raw")
    assert np.ptp(effect.values - dependence.average) < 1e-12

    against = explainer.effect("kind").against("C").table.set_index("label")["effect"]
    curve = explainer.partial_dependence("kind", scale="raw").table.set_index("label")["average"]
    np.testing.assert_allclose(against[list(LEVELS)], curve[list(LEVELS)] - curve["c"], atol=1e-12)


def test_a_case_runs_from_the_average_to_its_prediction():
    model, frame, walk = random_case(10, depth=3)
    row = {"x0": 12345.0, "x1": None, "x2": 0.25, "x3": 1.0, "kind": "never seen"}

    case = ec.Explainer(model, frame).case(row)

    chance = 1 / (1 + np.exp(-walk(pd.DataFrame([row]))[0, 0]))
    assert case.prediction == pytest.approx(chance) == case.running[-1]
    assert case.average_prediction == pytest.approx((1 / (1 + np.exp(-walk(frame)))).mean())
    table = case.table.set_index("name")
    assert table["contribution"].abs().is_monotonic_decreasing
    assert list(table.loc[["x0", "x1", "kind"], "value"]) == ["12,345", "Missing", "never seen"]
    assert table.loc["kind", "typical"] == "a"
    assert float(table.loc["x2", "typical"]) == frame["x2"].median()


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_stored_tables_give_the_same_answers_without_computing(weighting, tmp_path, monkeypatch):
    model, frame, _ = random_case(11, depth=4, outputs=3)
    first, path = ec.Explainer(model, frame, weighting), tmp_path / "tables.npz"
    first.save_tables(path)
    expected = first.contributions(frame[:9], "effect", output="w")
    monkeypatch.setattr("explain_core.explain.contributions._QUICK_SLOPES", 0)
    drivers = first.drivers(output="v")
    monkeypatch.setattr(decomposition, "tabulate", None)
    monkeypatch.setattr("explain_core.explain.contributions.baselines_of", None)

    second = ec.Explainer(model, frame, weighting)
    second.load_tables(path)

    found = second.contributions(frame[:9], "effect", output="w")
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.baseline == expected.baseline
    pd.testing.assert_frame_equal(second.drivers(output="v").table, drivers.table)
    with pytest.raises(ec.InputError, match="out of date"):
        ec.Explainer(model, frame[:50], weighting).load_tables(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ec.InputError, match="damaged"):
        second.load_tables(path)


@pytest.mark.parametrize("depth", [3, 5])
def test_effects_too_large_for_tables_have_the_same_values(depth, monkeypatch):
    model, frame, _ = random_case(12, depth, trees=20)
    tabled = ec.Explainer(model, frame)
    expected = tabled.contributions(by="effect").table
    whole = tabled.effect("x1", "x0", with_main_effects=True).table
    monkeypatch.setattr(decomposition, "MAX_TABLE_CELLS", 30)
    monkeypatch.setattr(decomposition, "MOST_SHOWN_CELLS", 30)
    monkeypatch.setattr("explain_core.explain.effects._POINTS_OF_A_LARGE_EFFECT", 25)
    explainer = ec.Explainer(model, frame)

    pd.testing.assert_frame_equal(explainer.contributions(by="effect").table, expected, atol=1e-12)
    some = explainer.effect("x1", "x0", with_main_effects=True).table
    both = some.merge(whole, on=["label_1", "label_2"])
    assert len(both) == len(some) == 25
    np.testing.assert_allclose(both["effect_x"], both["effect_y"], atol=1e-12)
    assert some["count"].sum() == len(frame)
