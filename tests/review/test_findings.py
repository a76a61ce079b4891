"""Each planted fault is found, and a sound model raises next to nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from review.planted import FAULTS, TRAINING, simulate, trained
from sklearn.metrics import r2_score

import explain_core as ec
from explain_core.diagnose.findings import checks, reversals
from explain_core.engine import tables
from explain_core.text.numbers import percent

LIBRARIES = ["lightgbm", "xgboost", "catboost"]
CASES = [("regression", 0), ("regression", 1), ("binary", 2), ("binary", 3), ("multiclass", 0)]


def of_kind(findings, kind):
    return [finding for finding in findings if finding.kind == kind]


def marked_rows(finding, explainer):
    """The reference rows under a finding's marks, picked by their own values."""
    axis, frame = finding.chart(explainer).axes[0], explainer.reference.frame
    column, chosen = frame[finding.features[0]], np.zeros(len(frame), bool)
    for first, last in finding.marks:
        if axis.feature.categorical:
            chosen |= column == axis.values[first]
        else:
            chosen |= (column > axis.edges[first]) & (column <= axis.edges[last + 1])
    return frame[chosen]


@pytest.mark.parametrize(("task", "seed"), CASES)
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", FAULTS)
def test_a_planted_fault_is_found_where_it_was_planted(kind, library, task, seed):
    name, fault = FAULTS[kind]
    explainer, data = trained(simulate(seed, task, fault), library, **TRAINING[library])
    findings = ec.check_model(explainer)

    found = next(one for one in of_kind(findings, kind) if one.features[0] == name)
    assert [one.score for one in findings] == sorted((one.score for one in findings), reverse=True)
    assert (found.output is not None) == (task == "multiclass")
    if kind == "reversal":
        assert found.features == ("tenure", "age")
        assert found.row_count == pytest.approx((data.train.age < 35).sum(), rel=0.25)
        return
    rows = marked_rows(found, explainer)
    assert found.row_count == len(rows)
    assert f"{len(rows):,} rows" in found.text
    if kind != "zigzag":
        assert (fault(rows) != 0).mean() > 0.8


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_sound_smooth_model_raises_next_to_nothing(library):
    raised = []
    for task, seed in CASES:
        explainer, data = trained(simulate(seed, task), library, n_estimators=None)
        raised += ec.check_model(explainer, accuracy=ec.accuracy(explainer.model, data))
    assert len(raised) <= 1
    assert all(finding.severity == "low" for finding in raised)


@pytest.mark.parametrize(
    "shape",
    [
        lambda frame: np.sin(2 * np.pi * frame.usage),
        lambda frame: np.exp(frame.tenure),
        lambda frame: np.log(frame.usage + 0.01),
        lambda frame: frame.income / 10_000,
        lambda frame: 2.0 * (frame.age > 50),
    ],
    ids=["wave", "steepening", "logarithm", "long tail", "step in the middle"],
)
def test_an_honest_shape_is_no_fault(shape):
    explainer, _ = trained(simulate(4, fault=shape))
    assert not ec.check_model(explainer)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_too_small_to_matter_is_not_listed(kind):
    fault = FAULTS[kind][1]
    explainer, _ = trained(simulate(0, fault=lambda frame: 0.05 * fault(frame)), "xgboost")
    assert not ec.check_model(explainer)


def test_a_spike_and_rare_gaps_rest_on_few_rows():
    frame = simulate(0, fault=lambda frame: 4.0 * (frame.age == 50))
    frame.loc[frame.index[100:150], ["tenure", "y"]] = np.nan, -4.0
    explainer, data = trained(frame, "xgboost", n_estimators=400, learning_rate=0.3)
    found = {one.features[0]: one for one in of_kind(ec.check_model(explainer), "few rows")}
    assert found["age"].row_count == (data.train.age == 50).sum()
    assert "When age is 50," in found["age"].text
    assert found["tenure"].row_count == data.train.tenure.isna().sum()
    assert "When tenure is missing," in found["tenure"].text


def test_a_finding_quotes_what_the_library_itself_predicts():
    explainer, data = trained(simulate(0, "binary", FAULTS["few rows"][1]), "xgboost")
    (found,) = of_kind(ec.check_model(explainer), "few rows")
    own, average = (
        percent(explainer.model.predict(rows).mean())
        for rows in (data.train.assign(region="island"), data.train)
    )
    assert f"chance of y is {own}, against {average} on average" in found.text


def test_a_reversal_quotes_what_the_library_itself_predicts():
    frame = simulate(0, "binary").assign(member=lambda frame: np.where(frame.age % 2, "yes", "no"))
    push = np.where(frame.member == "yes", 1, -1) * np.where(frame.region == "west", -2, 2)
    frame["y"] = (push + np.random.default_rng(0).logistic(size=len(frame)) > 0).astype(int)
    explainer, data = trained(frame[["member", "region", "usage", "y"]])
    (found,) = of_kind(ec.check_model(explainer), "reversal")

    west = data.train[data.train.region == "west"]
    chances = [
        percent(explainer.model.predict(rows.assign(member=level)).mean())
        for rows in (data.train, west)
        for level in ("no", "yes")
    ]
    assert found.text.startswith(
        "As member goes from no to yes, the predicted chance of y rises from {} to {} on the "
        "whole. But where region is west, it falls from {} to {}.".format(*chances)
    )
    assert found.row_count == len(west)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("task", ["regression", "binary"])
def test_a_leak_comes_first(library, task):
    frame = simulate(0, task, FAULTS["zigzag"][1], rows=2_000)
    frame["refund"] = 3 * frame.y + np.random.default_rng(0).normal(0, 0.05, len(frame))
    explainer, _ = trained(frame, library, {"active": ["refund"]}, n_estimators=30)
    worst = ec.check_model(explainer)[0]
    assert (worst.kind, worst.features, worst.severity) == ("leak", ("refund",), "high")


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_deep_model_that_learned_its_rows_by_heart_is_found_out(library, task):
    explainer, data = trained(
        simulate(0, task, rows=2_000), library, max_depth=6, n_estimators=60, learning_rate=0.5
    )
    accuracy = ec.accuracy(explainer.model, data)
    (gap,) = of_kind(ec.check_model(explainer, accuracy=accuracy), "gap")
    assert gap.severity == "high"
    assert f"{round(accuracy.measures['test']['AUC'], 2)} on the 400 test rows" in gap.text


def test_the_gap_of_a_scaled_target_is_in_its_own_units_as_on_train():
    frame = simulate(0, rows=600).assign(y=lambda rows: np.exp(rows.y / 2 + 3))
    deep = {"max_depth": 8, "n_estimators": 80, "learning_rate": 0.9, "min_data_in_leaf": 2}
    explainer, data = trained(frame, setup={"scale": {"y": "log1p"}}, **deep)
    accuracy = ec.accuracy(explainer.model, data)
    (gap,) = of_kind(ec.check_model(explainer, accuracy=accuracy), "gap")
    own = r2_score(data.test.y, explainer.model.predict(data.test))
    assert accuracy.headline == f"Test R² {own:.3f}"
    assert f"but {round(own, 2)} on the 120 test rows" in gap.text
    assert round(own, 2) != round(accuracy.table["R2"]["test"], 2)


def test_a_model_from_elsewhere_is_checked_as_far_as_it_can_be():
    from sklearn.ensemble import RandomForestClassifier

    frame = simulate(0, "multiclass", FAULTS["edge"][1])
    features = frame[["age", "income", "usage", "tenure"]]
    forest = RandomForestClassifier(10, max_depth=5, max_features=None, random_state=0)
    findings = ec.check_model(ec.Explainer(forest.fit(features, frame.y), features), {"age": 1})
    assert ("usage",) in [one.features for one in of_kind(findings, "edge")]
    assert len(findings.skipped) == 3  # leaks, directions of many classes, and the gap


def test_a_model_that_learned_nothing_has_no_findings():
    frame = pd.DataFrame({"x": np.arange(20.0) % 5, "y": np.arange(20.0)})
    explainer, _ = trained(frame, setup={"active": ["x"]}, n_estimators=2, min_data_in_leaf=50)
    findings = ec.check_model(explainer, {"x": 1})
    assert not findings
    assert findings.table.empty
    assert "does not move" in ec.check_direction(explainer, "x", 1).sentence


def test_what_is_left_out_is_owned_up_to(monkeypatch):
    def refuse(*_):
        raise tables.TablesTooLarge

    monkeypatch.setattr(checks, "_MOST_CURVE_FINDINGS", 1)
    monkeypatch.setattr(reversals, "_strong_pairs", refuse)
    both = lambda frame: FAULTS["zigzag"][1](frame) + FAULTS["edge"][1](frame)  # noqa: E731
    findings = ec.check_model(trained(simulate(0, fault=both))[0])
    assert [finding.kind for finding in findings] == ["zigzag"]
    assert "Pairs were not checked" in repr(findings)
    assert "1 smaller finding went unlisted" in repr(findings)


def test_the_chart_of_a_finding_shades_its_rows():
    explainer, _ = trained(simulate(0, fault=FAULTS["edge"][1]))
    (found,) = ec.check_model(explainer)
    shapes = ec.plot(found.chart(explainer), **found.options).layout.shapes
    (band,) = [shape for shape in shapes if shape.type == "rect"]
    assert (band.x0, band.x1) == pytest.approx((0.97, 1), abs=0.005)


def test_a_far_code_is_a_jump_although_the_curve_rises_towards_it():
    frame = simulate(0, fault=lambda frame: frame.age / 30)
    frame.loc[frame.index[-54:], "age"] = 999
    frame.loc[frame.index[-54:], "y"] += 6
    for special, kind in (([], "edge"), ([999], "few rows")):
        explainer, _ = trained(frame, setup={"special": {"age": special}})
        (finding,) = [one for one in ec.check_model(explainer) if one.features == ("age",)]
        assert finding.kind == kind and "999" in finding.text
        figure = ec.plot(finding.chart(explainer), **finding.options)
        assert special or figure.layout.xaxis.range[1] >= 999


def test_an_amount_that_looks_like_a_year_keeps_its_comma():
    frame = simulate(0, fault=FAULTS["edge"][1]).assign(
        usage=lambda rows: (rows.usage * 2e3).round()
    )
    (found,) = of_kind(ec.check_model(trained(frame)[0]), "edge")
    assert "Once usage is 1,9" in found.text


def test_an_average_that_class_weights_have_moved_is_found():
    frame = simulate(0, "binary")
    assert not of_kind(ec.check_model(trained(frame)[0]), "average")
    explainer, data = trained(frame, scale_pos_weight=4)
    (finding,) = of_kind(ec.check_model(explainer), "average")
    assert finding.title == "The predictions are too high on average"
    predicted, actual = explainer.model.predict(data.train).mean(), data.train.y.mean()
    assert f"is {predicted:.0%}, but the actual average is {actual:.0%}" in finding.text


def test_counts_predicted_below_zero_are_found():
    frame = simulate(0)
    frame["y"] = np.random.default_rng(0).poisson(np.exp(1.5 * frame.y.clip(upper=3)))
    explainer, data = trained(frame, setup={"task": "regression"})
    (finding,) = of_kind(ec.check_model(explainer), "impossible")
    assert finding.row_count == (explainer.model.predict(data.train) < 0).sum() > 0
    sound, _ = trained(frame, setup={"task": "regression"}, objective="poisson")
    assert not of_kind(ec.check_model(sound), "impossible")


@pytest.mark.parametrize("kind", ["zigzag", "reversal"])
def test_whole_number_weights_find_what_repeated_rows_do(kind):
    explainer, data = trained(simulate(0, fault=FAULTS[kind][1]))
    rows = data.train.assign(w=1 + (data.train.age < 30) + 2 * (data.train.usage < 0.5))
    weighted = ec.Explainer(explainer.model, rows, weight="w")
    repeated = ec.Explainer(explainer.model, rows.loc[rows.index.repeat(rows.w)])
    ours, theirs = (of_kind(ec.check_model(each), kind)[0] for each in (weighted, repeated))
    assert ours.score == pytest.approx(theirs.score, rel=1e-9)
    assert ours.score != pytest.approx(of_kind(ec.check_model(explainer), kind)[0].score, rel=0.01)


def test_a_special_code_is_no_part_of_a_direction():
    frame = simulate(0)
    frame.loc[frame.index[:500], "usage"] = -9
    frame.loc[frame.index[:500], "y"] += 5
    explainer, _ = trained(frame, setup={"special": {"usage": [-9]}}, monotone={"usage": 1})
    assert ec.check_direction(explainer, "usage", 1).finding is None
    assert not [one for one in ec.check_model(explainer) if one.features == ("usage",)]


def test_a_model_that_fails_on_later_rows_is_found():
    frame = simulate(0, rows=2_000)
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame), freq="6h")
    drifting = frame.assign(y=frame.y + 2 * frame.tenure * (frame.index > 1_700))
    for rows, expected in ((frame, 0), (drifting, 1)):
        explainer, data = trained(rows, setup={"inactive": ["day"]})
        later = ec.backtest(explainer.model, data, "day")
        accuracy = replace(ec.accuracy(explainer.model, data), later=later)
        found = of_kind(ec.check_model(explainer, accuracy=accuracy), "later")
        assert len(found) == expected
    assert f"but {round(later.table['R2']['later'], 2)} when" in found[0].text
