import numpy as np
import pandas as pd
import pytest

import explain_core as ec
from explain_core.explain.axis import bins_of


@pytest.mark.filterwarnings("ignore:numpy.ufunc size changed")  # CatBoost 1.2.7, on import
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
def test_a_cell_of_infinities_is_named_so_and_stays_off_the_axis(library):
    x = np.random.default_rng(0).normal(size=600)
    x[:100] = -np.inf
    data = ec.prepare(pd.DataFrame({"x": x, "y": np.isinf(x) * 5 + x.clip(-1, 1)}), "y")
    explainer = ec.Explainer(ec.train(data, library, n_estimators=10), data.frame)

    for result in (explainer.partial_dependence("x"), explainer.partial_dependences()["x"]):
        first = result.table.iloc[0]
        assert (first["value"], first["label"], first["count"]) == (-np.inf, "-∞", 100)
        assert np.abs(result.axes[0].histogram.edges).max() < 5
        assert max(map(abs, ec.plot(result).layout.xaxis.range)) < 6


def test_years_have_no_comma_and_amounts_like_them_do():
    year = np.repeat([2010, 2011], 100)
    frame = pd.DataFrame({"year": year, "paid": np.tile([5, 2011], 100)})
    data = ec.prepare(frame.assign(y=frame.sum(axis=1) * 0.5), "y", active=["year", "paid"])
    explainer = ec.Explainer(ec.train(data, n_estimators=60), data.frame)

    assert list(explainer.effect("year").table["label"]) == ["2010", "2011", "Missing"]
    assert list(explainer.effect("paid").table["label"]) == ["5", "2,011", "Missing"]
    assert set(explainer.case(199).values) == {"2011", "2,011"}


def test_a_skewed_amount_gets_a_readable_stretch_and_keeps_every_row():
    random = np.random.default_rng(0)
    amounts, even = random.lognormal(7, 1.5, 5000), random.random(5000)

    skewed, plain = bins_of(amounts), bins_of(even)

    assert np.quantile(amounts, 0.9) < skewed.usual[1] < amounts.max() / 5
    assert (skewed.edges[0], skewed.edges[-1]) == (amounts.min(), amounts.max())
    assert skewed.counts.sum() == 5000
    assert plain.usual == (even.min(), even.max())


@pytest.mark.parametrize("outcome", ["class", "amount"])
def test_special_codes_stand_off_the_axis_in_every_result(outcome):
    random = np.random.default_rng(0)
    months = random.choice([*range(60), -9, -7, 999], 1500, p=[0.01] * 60 + [0.1, 0.1, 0.2]) * 1.0
    frame = pd.DataFrame({"months": months, "other": random.integers(0, 3, 1500)})
    score = np.where(months == 999, -2, months.clip(-3, 60) / 20) * frame["other"]
    y = score + random.normal(size=1500)
    frame["y"] = y > 0 if outcome == "class" else y
    data = ec.prepare(frame, "y", special={"months": [-9, -8, -7, 999]})
    model = ec.train(data, n_estimators=60)
    explainer, amounts = ec.Explainer(model, frame), months[(months >= 0) & (months < 60)]

    curve, surface = (explainer.partial_dependence("months", *more) for more in ([], ["other"]))
    effects = [explainer.effect("months"), explainer.effect("months", "other")]
    for result in (curve, surface, *effects, explainer.accumulated_effect("months")):
        axis = result.axes[0]
        assert list(axis.labels[axis.ordinary :]) == ["-9", "-8", "-7", "999", "Missing"]
        assert (axis.lows[0], axis.highs[-1], len(axis.edges)) == (0, 59, axis.ordinary + 1)
        assert (axis.histogram.edges[0], axis.histogram.edges[-1]) == (-0.5, 59.5)
        assert axis.histogram.counts.sum() == len(amounts) == result.counts[: axis.ordinary].sum()
        assert result.counts[-2].sum() == (months == 999).sum()
    expected = [model.predict(frame.assign(months=at)).mean() for at in curve.table["value"]]
    np.testing.assert_allclose(curve.average, expected, atol=1e-6)
    at = surface.table[["value_1", "value_2"]].to_numpy()[::7]
    expected = model.predict(pd.DataFrame(at, columns=["months", "other"]))
    np.testing.assert_allclose(surface.table["average"][::7], expected, atol=1e-6)
    case = explainer.case(0)
    assert case.typical_row["months"] == np.quantile(amounts, 0.5, method="inverted_cdf")
    assert case.ranges["months"] == (0, 59) == model.reference.ranges[0]
