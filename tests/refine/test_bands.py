"""Bands cover the true curve as often as they say, and stay with the model."""

import numpy as np
import pandas as pd
import pytest
from refine.simulated import simplified, trained
from sklearn.ensemble import GradientBoostingRegressor

import explain_core as ec

CURVES = {"a": lambda x: np.sin(3 * x), "b": lambda x: 0.8 * x, "c": lambda x: x**2}


def covered(seed, simple, classes, rows=1_200):
    """For each of many values of each feature, whether its band holds the true main effect."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.uniform(-1, 1, rows) for name in CURVES})
    y = sum(curve(frame[name]) for name, curve in CURVES.items()) + random.logistic(size=rows)
    data = ec.prepare(frame.assign(y=(y > 0).astype(int) if classes else y), "y")
    model = ec.train(data, max_depth=1, n_estimators=120, learning_rate=0.15)
    model = ec.simplify(model, data, 3) if simple else model
    explainer, points = ec.Explainer(ec.with_bands(model, data), data.train), np.linspace(-1, 1, 60)
    for name, curve in CURVES.items():
        effect = explainer.effect(name)
        band = effect.table.iloc[np.searchsorted(effect.axes[0].edges, points) - 1]
        truth = curve(points) - curve(data.train[name]).mean()
        yield (band["low"] <= truth) & (truth <= band["high"])


@pytest.mark.parametrize(("simple", "classes"), [(False, False), (True, True)])
def test_bands_cover_the_true_curve(simple, classes):
    assert 0.85 <= np.mean([list(covered(seed, simple, classes)) for seed in range(5)]) <= 0.99


@pytest.mark.parametrize("target", ["claims", "plan"])
def test_bands_are_stored_and_an_edit_drops_those_that_it_touches(tmp_path, target):
    model, data = simplified(target)
    banded = ec.with_bands(model, data)
    assert (model.bands, banded.checksum) == (None, model.checksum)
    ec.edit(banded, data, "flatten", "age", low=70, reason="Few").save(tmp_path / "m.glassboost")
    loaded = ec.load_model(tmp_path / "m.glassboost")
    for edited in (loaded, ec.with_bands(loaded, data)):
        explainer = ec.Explainer(edited, data.train)
        assert "low" not in explainer.effect("age").table
        curve = explainer.partial_dependence("area").table.set_index("label")
        assert ((curve.low > 0) & (curve.low < curve.average) & (curve.average < curve.high)).all()
        widths = np.log(curve.high / curve.low)
        assert widths["isles"] > widths["south"]


def test_a_model_from_elsewhere_is_pointed_to_its_twin():
    rows = trained("cost")[1].train[["age", "income", "cost"]].dropna()
    fitted = GradientBoostingRegressor(n_estimators=20).fit(rows[["age", "income"]], rows["cost"])
    model = ec.adopt(fitted, rows, "cost")
    with pytest.raises(ec.InputError, match="Simplify it"):
        ec.with_bands(model, rows)
    twin = ec.with_bands(ec.simplify(model, rows), rows)
    table = ec.Explainer(twin, rows).effect("age").table
    assert (table.high - table.low).median() == pytest.approx(40, abs=25)
