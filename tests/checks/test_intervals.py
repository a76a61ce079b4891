"""Prediction intervals hold their share of new rows, the large ones too."""

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, in_partitions, trained

import explain_core as ec
from explain_core.diagnose.intervals import coverage, intervals, with_intervals

NEW = book(30_000, seed=7)


@pytest.mark.parametrize(("target", "setup"), [("spend", {}), ("claims", {"exposure": "years"})])
def test_nine_new_rows_in_ten_are_covered_the_large_ones_too(target, setup):
    model, data = trained(target, 20_000, **setup)
    ends, predicted = intervals(model, data, NEW.drop(columns=target)), model.predict(NEW)
    actual = NEW[target] / (NEW["years"] if setup else 1)
    inside, large = (
        actual.between(ends["low"], ends["high"]),
        predicted > np.quantile(predicted, 0.8),
    )
    assert 0.88 <= inside.mean() <= 0.92
    assert 0.88 <= inside[large].mean() <= 0.92
    widths = ends["high"] - ends["low"]
    assert widths[large].mean() > 1.5 * widths[~large].mean()
    assert ends["low"].min() >= 0
    assert coverage(model, data).overall == pytest.approx(inside.mean(), abs=0.02)


def test_counts_whose_low_end_leaves_zero_are_covered_at_both_ends():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.normal(size=30_000)})
    frame["count"] = random.poisson(np.exp(1.6 + 0.8 * frame["size"]))
    data = ec.prepare(frame[:12_000], "count")
    model, new = ec.train(data, n_estimators=60, learning_rate=0.2), frame[12_000:]
    ends = intervals(model, data, new)
    shares = (
        new["count"]
        .between(ends["low"], ends["high"])
        .groupby(pd.qcut(new["size"], 3), observed=True)
        .mean()
    )
    assert shares.between(0.88, 0.92).all()


@pytest.mark.parametrize("usual", [0.05, 0.15, 0.3, 0.6])
def test_rare_counts_are_covered_nine_times_in_ten_or_as_often_as_they_are_zero(usual):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.normal(size=40_000)})
    frame["count"] = random.poisson(usual * np.exp(0.6 * frame["size"]))
    data = ec.prepare(frame[:4_000], "count", task="regression")
    model = ec.train(data, n_estimators=30, learning_rate=0.2)
    unseen, new = frame[4_000:10_000], frame[10_000:]
    ends = intervals(model, unseen, new)
    least = max(0.9, (new["count"] == 0).mean())
    assert new["count"].between(ends["low"], ends["high"]).mean() == pytest.approx(least, abs=0.015)


def test_with_few_unseen_rows_the_coverage_is_right_on_average():
    model, _ = trained("spend")
    ends = [intervals(model, NEW[at * 100 : at * 100 + 100], NEW[-3_000:]) for at in range(60)]
    shares = [NEW["spend"][-3_000:].between(own["low"], own["high"]).mean() for own in ends]
    assert np.mean(shares) == pytest.approx(0.9, abs=0.012)


def test_a_saved_model_scores_with_its_intervals_and_partitions_equal_memory(tmp_path):
    (model, data), rows = trained("spend"), NEW[:200]
    ends = intervals(model, data, rows, level=0.8)
    with_intervals(model, data, 0.8).save(tmp_path / "model.glassboost")
    scored = ec.score(ec.load_model(tmp_path / "model.glassboost"), rows)
    pd.testing.assert_frame_equal(scored[["low", "high"]], ends)
    pd.testing.assert_frame_equal(intervals(model, data, in_partitions(rows), 0.8).compute(), ends)


def test_classes_a_wrong_level_and_too_few_rows_are_refused():
    model, data = trained("spend")
    for arguments, cause in (
        ((*trained(), NEW), "for amounts"),
        ((model, data, NEW, 90), "such as 0.9"),
        ((model, NEW[:30], NEW), "need 50 rows"),
    ):
        with pytest.raises(ec.InputError, match=cause):
            intervals(*arguments)
    assert with_intervals(*trained(), strict=False).margins is None
