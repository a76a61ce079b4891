"""Accumulated local effects, against brute force and beside partial dependence."""

import numpy as np
import pandas as pd
import pytest
from random_trees import random_case
from sklearn.tree import DecisionTreeRegressor

import explain_core as ec


@pytest.mark.parametrize("scale", ["raw", "response"])
@pytest.mark.parametrize(("depth", "outputs", "name"), [(2, 1, "x1"), (5, 1, "kind"), (3, 3, "x0")])
def test_accumulated_effects_equal_brute_force(depth, outputs, name, scale):
    model, frame, walk = random_case(depth, depth, 400, outputs, trees=15)
    label, rows = model.schema.target.classes[-1], frame[frame["x2"] > -1]

    result = ec.Explainer(model, frame).accumulated_effect(name, rows, scale, output=label)

    def predict(some):
        return (model.respond(walk(some)) if scale == "response" else walk(some))[-1]

    values = list(result.table["value"][:-1])
    if name == "kind":
        cell = rows[name].map({level: at for at, level in enumerate(values)})
    else:
        cell = pd.cut(rows[name], result.axes[0].edges, labels=False)
    curve = [0.0]
    for at in range(1, len(values)):
        near = rows[cell.isin([at - 1, at])]
        before, after = (predict(near.assign(**{name: value})) for value in values[at - 1 : at + 1])
        curve.append(curve[-1] + ((after - before).mean() if len(near) else 0))
    known = rows[cell.notna()]
    expected = np.array(curve) - np.array(curve)[cell.dropna().astype(int)].mean()
    if_missing = (predict(known.assign(**{name: np.nan})) - predict(known)).mean()
    assert np.ptp(expected) > 0.01
    np.testing.assert_allclose(result.table["effect"], [*expected, if_missing], atol=1e-12)
    assert list(result.table) == ["value", "label", "count", "effect"]


def test_a_model_that_is_wild_only_where_no_rows_lie_has_a_calm_accumulated_effect():
    grid = pd.DataFrame([(a, b) for a in range(20) for b in range(20)], columns=["a", "b"])
    apart = (grid["a"] - grid["b"]).abs()
    fitted = DecisionTreeRegressor().fit(grid, grid["a"] + 500 * (apart > 4))
    explainer = ec.Explainer(fitted, grid[apart <= 2])

    calm, wild = explainer.accumulated_effect("a"), explainer.partial_dependence("a")

    np.testing.assert_allclose(np.diff(calm.values[:-1]), 1, atol=1e-9)
    assert np.abs(np.diff(wild.average[:-1])).max() > 15


def test_rows_without_a_value_have_no_accumulated_effect():
    model, frame, _ = random_case(0, depth=2)
    with pytest.raises(ec.InputError, match="None of these rows has a value of 'x0'"):
        ec.Explainer(model, frame).accumulated_effect("x0", frame["x0"].isna())
