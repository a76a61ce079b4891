"""Someone who looks a case up in the flat table, line by line, gets the model's prediction."""

import io

import numpy as np
import pandas as pd
import pytest
from refine.simulated import AREAS, prepared, simplified, trained
from sklearn.metrics import roc_auc_score

import explain_core as ec
from explain_core.export.scorecard.points import PointScale, rounding_cost
from explain_core.export.scorecard.tables import rounded
from explain_core.export.spreadsheet_text import csv_bytes

SCALE = (600, 50, 20)


def fits(line, case, suffix):
    if pd.isna(feature := line.get(f"feature{suffix}", np.nan)):
        return True
    value = case[feature]
    band, low, high, closed = (line[name + suffix] for name in ("band", "low", "high", "closed"))
    if pd.isna(value) or band == "Missing":
        return pd.isna(value) and band == "Missing"
    if pd.isna(closed):
        return band in (value, "Any other value")
    return value in pd.Interval(*np.nan_to_num([low, high], nan=[-np.inf, np.inf]), closed)


def by_hand(table, cases):
    """Cases × tables: the last column of the first line that fits, from the table as a CSV."""
    table = pd.read_csv(io.BytesIO(csv_bytes(table)), keep_default_na=False, na_values=[""])
    tables = [own.to_dict("records") for _, own in table.groupby("table")]

    def look_up(lines, case):
        return next(one for one in lines if fits(one, case, "") and fits(one, case, "_2"))

    cases = cases.to_dict("records")
    return np.array(
        [[look_up(lines, case)[table.columns[-1]] for lines in tables] for case in cases]
    )


def cases_of(data):
    """With gaps, codes, a new level, and values on the very edges of bands."""
    cases = data.test.head(40).copy()
    cases.iloc[:6, cases.columns.get_loc("area")] = ["moon", None] * 3
    cases.iloc[3:9, cases.columns.get_loc("age")] = [np.nan, 74, 74.5, 75, 80, 80.5]
    cases.iloc[8:12, cases.columns.get_loc("score")] = [-999, -1000, -998, np.nan]
    return cases


def test_points_added_by_hand_give_the_score_to_rounding():
    model, data = simplified("lapsed")
    table, cases = ec.scorecard_table(model, points=SCALE), cases_of(data)
    assert table["points"].dtype == np.int64
    chance = model.predict(cases)
    exact = 600 + 20 * np.log2((1 - chance) / chance / 50)
    points, cost = by_hand(table, cases), rounding_cost(model, SCALE, cases)
    errors = points.sum(axis=1) - exact
    assert np.abs(errors).max() <= cost.worst <= points.shape[1] / 2
    assert cost.typical == pytest.approx(np.sqrt(np.mean(errors**2)))
    aucs = [roc_auc_score(cases["lapsed"], -own) for own in (exact.round(9), points.sum(axis=1))]
    assert cost.aucs == pytest.approx(aucs)
    on_all = rounding_cost(model, SCALE, data.train).typical
    assert rounding_cost(model, SCALE).typical == pytest.approx(on_all, rel=0.2)
    assert table.attrs["notes"][-1].startswith("Rounding to whole points")


@pytest.mark.parametrize("pair", ["age × score", "area × score", "age × area", "score × noise"])
def test_a_pair_has_one_line_for_neighbours_of_equal_points(pair):
    model, data = trained("lapsed")
    simple = ec.simplify(model, data, 3, keep=[pair])
    (first, second), table = pair.split(" × "), ec.scorecard_table(simple, SCALE)
    card = rounded(PointScale.of(SCALE).card(simple), simple)
    values = {"area": [*AREAS, "moon", None]}
    for feature, cuts in zip(simple.features, simple.ensemble.cells.cuts, strict=True):
        values.setdefault(feature, [*cuts, -1e9, 1e9, np.nan])
    cases = pd.MultiIndex.from_product([values[first], values[second]], names=[first, second])
    cases = cases.to_frame(index=False)
    codes = simple.ensemble.cells.code(simple.schema.columns(cases))
    np.testing.assert_array_equal(by_hand(table, cases).sum(axis=1), card.total(codes))
    lines = table[table["table"] == pair]
    repeats = lines["points"].eq(lines["points"].shift())
    repeats_along = [
        repeats
        & lines[f"band{one}"].eq(lines[f"band{one}"].shift())
        & lines[f"low{other}"].gt(-999)
        for one, other in (("", "_2"), ("_2", ""))
    ]
    assert not any(own.any() for own in repeats_along)


def test_relativities_multiply_to_the_rate_and_the_heaviest_level_is_the_base():
    model, data = simplified("claims")
    model = ec.edit(model, data, "shift", "age", low=75, high=80, amount=0.2, reason="A test")
    table, cases = ec.scorecard_table(model), cases_of(data)
    np.testing.assert_allclose(by_hand(table, cases).prod(axis=1), model.predict(cases), rtol=1e-12)
    areas = table[table["table"] == "area"].set_index("band")
    exposure = data.train.groupby("area")["years"].sum()
    assert areas.loc[exposure.idxmax(), "relativity"] == 1
    np.testing.assert_allclose(areas["share"][exposure.index], exposure / data.train["years"].sum())


@pytest.mark.parametrize(("target", "library"), [("cost", "xgboost"), ("plan", "lightgbm")])
def test_any_other_model_has_points_that_add_up_to_its_raw_prediction(target, library):
    model, data = trained(target, library=library)
    table, cases = ec.scorecard_table(model), cases_of(data).head(14)
    parts = [own for _, own in table.groupby("class", sort=False)] if target == "plan" else [table]
    totals = np.squeeze([by_hand(own, cases).sum(axis=1) for own in parts]).T
    np.testing.assert_allclose(totals, model.predict(cases, scale="raw"), rtol=1e-5)


def test_a_model_without_effects_is_its_base_alone():
    data = prepared("lapsed")
    model = ec.train(data, n_estimators=1, min_data_in_leaf=10_000)
    assert ec.scorecard_table(model, SCALE)["table"].tolist() == ["Base"]


@pytest.mark.parametrize(
    ("target", "depth", "points", "cause"),
    [
        ("cost", 2, SCALE, "two classes"),
        ("lapsed", 2, (600, 50), "A scale of points"),
        ("lapsed", 2, (600, 0, 20), "above 0"),
        ("lapsed", 3, None, "Simplify it"),
    ],
)
def test_what_has_no_such_table_is_refused(target, depth, points, cause):
    with pytest.raises(ec.InputError, match=cause):
        ec.scorecard_table(trained(target, depth)[0], points)
