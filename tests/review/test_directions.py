"""A model against an expert's expectation, checked by brute force."""

import numpy as np
import pytest
from review.planted import simulate, trained
from sklearn.isotonic import IsotonicRegression

import explain_core as ec
from explain_core.diagnose.findings.violations import rows_that_fall, violations_of_rising

LIBRARIES = ["lightgbm", "xgboost", "catboost"]


def dip(frame):
    return -1.5 * frame.usage.between(0.5, 0.65)


@pytest.mark.parametrize("seed", range(20))
def test_stretches_are_where_isotonic_regression_moves_the_curve(seed):
    random = np.random.default_rng(seed)
    values, counts = random.normal(0.3, 1, 30).cumsum(), random.integers(1, 100, 30)
    fitted = IsotonicRegression().fit_transform(np.arange(30), values, sample_weight=counts)
    stretches = violations_of_rising(values, counts, counts)

    cells = sorted(cell for one in stretches for cell in range(one.first, one.last + 1))
    assert cells == np.flatnonzero(~np.isclose(fitted, values)).tolist()
    assert sum(one.distance for one in stretches) == pytest.approx(counts @ (fitted - values) ** 2)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("task", "seed"), [("regression", 0), ("binary", 1)])
def test_a_dip_is_found_with_its_rows_and_a_constraint_removes_it(library, task, seed):
    frame = simulate(seed, task, dip)
    explainer, data = trained(frame, library)
    (found,) = [one for one in ec.check_model(explainer, {"usage": 1}) if one.kind == "direction"]

    edges, usage = found.chart(explainer).axes[0].edges, data.train.usage
    spans = [(edges[first], edges[last + 1]) for first, last in found.marks]
    assert spans[0][0] < 0.49 and spans[0][1] > 0.6
    assert found.row_count == sum(usage.between(*span, "right").sum() for span in spans)
    assert f"{found.row_count:,} rows" in found.text

    constrained, _ = trained(frame, library, monotone={"usage": 1})
    check = ec.check_direction(constrained, "usage", 1)
    assert check.finding is None
    assert "agrees with you" in check.sentence


def test_the_opposite_direction_is_serious_and_the_right_one_is_no_finding():
    explainer, data = trained(simulate(0))
    assert not ec.check_model(explainer, {"income": -1, "usage": 1, "age": 0})
    (found,) = ec.check_model(explainer, {"income": 1})
    assert (found.severity, found.row_count) == ("high", len(data.train))


def test_rows_that_go_the_other_way_are_found_behind_an_average_that_agrees():
    frame = simulate(0).assign(visits=lambda frame: frame.age % 4)
    frame["y"] += frame.visits * np.where(frame.region == "west", -0.5, 1)
    explainer, data = trained(frame, n_estimators=300)
    check = ec.check_direction(explainer, "visits", 1)
    assert check.matters and not check.finding.marks
    wrong_way = (data.train.region == "west") & (data.train.visits < 3)
    assert check.finding.row_count == pytest.approx(wrong_way.sum(), rel=0.35)


@pytest.mark.parametrize("direction", [1, -1])
def test_single_rows_are_counted_as_the_library_predicts_them(direction):
    frame = simulate(0, "binary", rows=600)
    frame.loc[::9, "age"] = np.nan
    explainer, data = trained(frame, max_depth=3, n_estimators=40)
    model, rows, sizes = explainer.model, data.train, np.array([0.01, 0.1])
    own = model.predict(rows)
    falls = [
        np.where(rows.age < age, direction * (own - model.predict(rows.assign(age=age))), 0)
        for age in range(18, 80)
    ]
    expected = (np.max(falls, axis=0) >= sizes[:, None]).sum(axis=1)
    counts = rows_that_fall(explainer.reference, model.schema.position("age"), 0, direction, sizes)
    assert expected.all()
    assert counts.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("expectation", "message"),
    [({"region": 1}, "no order"), ({"age": 2}, "1 .rising."), ({"height": 1}, "no feature")],
)
def test_an_expectation_that_means_nothing_is_refused(expectation, message):
    explainer, _ = trained(simulate(0, rows=300), n_estimators=5)
    with pytest.raises(ec.InputError, match=message):
        ec.check_model(explainer, expectation)
