"""Fit, lift and profit, against plain pandas."""

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, in_partitions, repeated, trained
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import explain_core as ec
from explain_core.diagnose.cutoffs import cutoffs
from explain_core.diagnose.fit import double_lift, fit_by, lift
from explain_core.diagnose.groups import groups_of
from explain_core.diagnose.performance import over_time
from explain_core.explain.rows import Rows

LATER = book(3_003, seed=1)


def by_pandas(keys, actual, predicted):
    groups = pd.DataFrame({"actual": actual, "predicted": predicted}).groupby(keys, observed=True)
    return groups.mean().assign(count=groups.size()).reset_index(drop=True)


def assert_same(table, expected):
    for name in expected:
        np.testing.assert_allclose(table[name], expected[name], rtol=1e-9, err_msg=name)


@pytest.mark.parametrize("target", ["left", "spend"])
def test_fit_by_a_column_that_the_model_does_not_use(target):
    model, _ = trained(target)
    table = fit_by(model, LATER, "sex").table
    assert table["label"].tolist() == ["F", "M"]
    assert_same(table, by_pandas(LATER["sex"], LATER[target], model.predict(LATER)))


def test_the_interval_of_a_share_is_wilsons():
    table = fit_by(trained()[0], LATER, "plan").table
    for line in table.itertuples():
        interval = binomtest(round(line.actual * line.count), line.count).proportion_ci(
            0.95, "wilson"
        )
        assert (line.low, line.high) == pytest.approx(interval, abs=1e-6)


def test_dates_go_by_the_calendar_with_or_without_outcomes():
    model, _ = trained()
    month, predicted = LATER["opened"].dt.month, model.predict(LATER)
    table = over_time(model, LATER, "opened").table
    assert table["label"].tolist()[7:9] == ["Aug 2024", "Sep 2024"]
    assert_same(table, by_pandas(month, LATER["left"], predicted))
    assert table["score"][8] == pytest.approx(
        roc_auc_score(LATER["left"][month == 9], predicted[month == 9])
    )
    blind = over_time(model, LATER.drop(columns="left"), "opened").table
    assert_same(blind, table[["count", "predicted"]])
    assert blind[["actual", "score"]].isna().all(axis=None)


def test_an_unused_column_of_any_type_gives_groups():
    others = {
        "flag": (LATER["age"] > 50, ["False", "True"]),
        "code": (
            pd.array(LATER["weight"].where(LATER["age"] > 20), "Int64"),
            ["1", "2", "3", "Missing"],
        ),
        "size": (
            pd.Categorical(LATER["plan"], ["plus", "gold", "basic"], True),
            ["plus", "gold", "basic"],
        ),
        "text date": (
            np.where(LATER["age"] > 50, "2021-03-31", "2020-01-05"),
            ["Jan 2020", "Mar 2021"],
        ),
        "month": (
            pd.to_datetime(np.where(LATER["age"] > 50, "2018-12-01", "2018-11-01")),
            ["Nov 2018", "Dec 2018"],
        ),
        "wait": (pd.to_timedelta(LATER["weight"], "D"), ["1", "2", "3"]),
        "empty": (np.nan, ["Missing"]),
    }
    frame = LATER.assign(**{name: column for name, (column, _) in others.items()})
    for name, (_, labels) in others.items():
        assert fit_by(trained()[0], frame, name).table["label"].tolist() == labels


@pytest.mark.parametrize("column", ["age", "income", "fee", "noise", "region", "opened"])
def test_a_groups_condition_selects_just_its_rows(column):
    (groups,) = groups_of(Rows.of(trained()[0], LATER), [column], 10)
    codes, every = groups.codes(LATER), np.arange(groups.bins.size)
    members = [every == at for at in np.unique(codes)] + [every < 2, (every > 0) & (every < 4)]
    for member in members:
        assert (groups.condition(member).mask(LATER) == member[codes]).all()
    assert len(set(groups.labels)) == len(groups.labels)


@pytest.mark.parametrize("target", ["left", "spend"])
def test_lift_equals_pandas_deciles(target):
    model, _ = trained(target)
    predicted = model.predict(LATER)
    expected = by_pandas(pd.qcut(predicted, 10), LATER[target], predicted)
    assert_same(
        lift(model, LATER).table, expected.assign(lift=expected["actual"] / LATER[target].mean())
    )


def test_the_gini_of_a_class_is_twice_the_auc_less_one():
    model, _ = trained("tier")
    result = lift(model, LATER, output="C")
    auc = roc_auc_score(LATER["tier"] == "C", model.predict(LATER)[:, 2])
    assert result.gini == pytest.approx(2 * auc - 1, abs=1e-5)
    assert result.lorenz.table.iloc[[0, -1]].to_numpy().tolist() == [[0, 0], [1, 1]]


def test_the_lorenz_curve_is_exact_at_the_share_that_is_quoted():
    model, _ = trained("spend")
    curve, spent = lift(model, LATER).lorenz, LATER["spend"].groupby(model.predict(LATER))
    shares, totals = (np.cumsum([0, *own]) / own.sum() for own in (spent.size(), spent.sum()))
    found = np.interp(0.8, curve.shares, curve.outcome_shares)
    assert found == pytest.approx(np.interp(0.8, shares, totals), abs=1e-9)


def test_with_exposure_the_actual_is_claims_per_year():
    model, _ = trained("claims", exposure="years")
    sums = LATER.assign(expected=model.predict(LATER) * LATER["years"]).groupby("plan")
    sums = sums[["claims", "expected", "years"]].sum()
    expected = {
        "actual": sums["claims"] / sums["years"],
        "predicted": sums["expected"] / sums["years"],
    }
    assert_same(fit_by(model, LATER, "plan").table, expected | {"mass": sums["years"]})


def test_double_lift_bands_by_the_ratio_and_favours_the_better_model():
    model, data = trained()
    stump = ec.train(data, n_estimators=3)
    first, second = model.predict(LATER), stump.predict(LATER)
    result = double_lift(model, stump, LATER)
    bands = pd.qcut(first / second, 10)
    assert_same(
        result.table, by_pandas(bands, LATER["left"], first).rename(columns={"predicted": "first"})
    )
    np.testing.assert_allclose(result.table["second"], by_pandas(bands, 0, second)["predicted"])
    assert result.misses[0] < result.misses[1] / 2


def test_double_lift_keeps_together_the_rows_that_an_edit_moves_alike():
    model, data = trained("claims", exposure="years")
    edited = ec.edit(model, data, "shift", "age", high=35, amount=0.1, reason="Young")
    young = (LATER["age"] <= 35).sum()
    assert double_lift(model, edited, LATER).table["count"].tolist() == [young, len(LATER) - young]


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_profit_equals_pandas_at_every_cutoff_and_the_best_is_the_best(library):
    model, frame = ec.train(trained()[1], library, n_estimators=30), LATER[:800]
    predicted = model.predict(frame)
    result = cutoffs(model, frame, gain=100, cost=30)
    selects = predicted >= result.table["cutoff"].to_numpy()[:, None]
    selected, caught = selects.sum(axis=1), selects @ frame["left"].to_numpy()
    assert_same(
        result.table,
        {"selected": selected, "caught": caught, "profit": 100 * caught - 30 * selected},
    )
    profits = [
        (100 * frame["left"] - 30)[predicted >= own].sum() for own in [result.best, *predicted]
    ]
    assert profits[0] == max(profits)
    assert 78 <= (predicted >= result.for_share(0.1)).sum() <= 80


def test_a_cutoff_of_ones_own_has_its_line_and_a_loss_selects_nobody():
    model, _ = trained()
    predicted = model.predict(LATER)
    for own in (0.0, 0.25, 0.123456789, 1.0):
        table = cutoffs(model, LATER, at=own).table.set_index("cutoff")
        assert table.index.is_monotonic_increasing
        assert table.loc[own, "count"] == (predicted >= own).sum()
    assert cutoffs(model, LATER, gain=1, cost=5).best > predicted.max()


CHECKS = {
    "fit": lambda model, frame: fit_by(model, frame, "income"),
    "levels": lambda model, frame: fit_by(model, frame, "sex"),
    "dates": lambda model, frame: fit_by(model, frame, "opened"),
    "lift": lift,
    "cutoffs": lambda model, frame: cutoffs(model, frame, 100, 30),
}


@pytest.mark.parametrize("check", CHECKS)
def test_whole_weights_equal_repeated_rows_and_partitions_equal_memory(check):
    model, _ = trained(weight="weight")
    table = CHECKS[check](model, LATER).table
    evidence = table.columns.intersection(["count", "low", "high"])
    copies = CHECKS[check](model, repeated(LATER)).table
    pd.testing.assert_frame_equal(table.drop(columns=evidence), copies.drop(columns=evidence))
    pd.testing.assert_frame_equal(table, CHECKS[check](model, in_partitions(LATER)).table)


@pytest.mark.parametrize("check", ["fit", "lift", "cutoffs"])
@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (LATER.drop(columns="left"), "the column 'left' is missing"),
        (LATER.assign(left=np.nan), "'left' is empty"),
        (LATER.drop(columns="age"), "'age' is missing"),
        (LATER[:0], "no rows"),
    ],
    ids=["no target", "no outcomes", "no feature", "no rows"],
)
def test_what_cannot_be_checked_is_refused_with_its_cause(check, frame, cause):
    with pytest.raises(ec.InputError, match=cause):
        CHECKS[check](trained()[0], frame)


def test_one_class_and_tiny_groups_give_no_confident_number():
    model, _ = trained()
    stayed = LATER[LATER["left"] == 0]
    assert lift(model, stayed).gini is None
    with pytest.raises(ec.InputError, match="same outcome"):
        cutoffs(model, stayed, 100, 30)
    assert cutoffs(model, LATER.drop(columns="left")).table["caught"].isna().all()
    tiny = fit_by(trained("spend")[0], LATER[:20].assign(spend=1e6), "sex")
    assert not len(tiny.off) and tiny.table["low"].isna().all()
