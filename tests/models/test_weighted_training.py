"""Weights, exposure, the choice of link, and the test on later rows."""

from dataclasses import replace

import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from sklearn import metrics

from explain_core.data.preparation import prepare
from explain_core.errors import InputError
from explain_core.models.accuracy import Accuracy, accuracy
from explain_core.models.backtest import accuracy_with_later, backtest
from explain_core.models.learner import Learner
from explain_core.models.libraries import LIBRARIES
from explain_core.models.saving import load_model
from explain_core.models.training import Refitter, train
from explain_core.plots import accuracy_views, describe, figure
from explain_core.plots.scores import accuracy_figures, accuracy_sentence

each_library = pytest.mark.parametrize("library", LIBRARIES)
# One run of early stopping, where a test needs no more.
QUICK = {"learning_rate": 0.5, "early_stopping_rounds": 10, "n_jobs": 1}


def policies(rows=4000):
    random = np.random.default_rng(0)
    zone = random.integers(0, 6, rows)
    # Short policies gather in the risky zones, so that counts and rates tell different stories.
    years = random.uniform(0.02, 1, rows) ** (1 + zone / 2)
    claims = random.poisson(years * (0.2 + 0.3 * zone))
    return pd.DataFrame({"zone": np.array(list("ABCDEF"))[zone], "years": years, "claims": claims})


@each_library
@pytest.mark.parametrize("unit", [1, 365])
def test_a_poisson_stump_converges_to_each_level_s_rate(library, unit):
    data = prepare(
        policies().assign(years=lambda rows: unit * rows.years), "claims", exposure="years"
    )
    # CatBoost's backtracking takes no step whose gain it cannot measure, and stops 0.2% short.
    exact = {"leaf_estimation_backtracking": "No"} if library == "catboost" else {}
    model = train(
        data, library, max_depth=1, n_estimators=300, learning_rate=0.5, n_jobs=1, **exact
    )
    totals = data.train.groupby("zone")[["claims", "years"]].sum()
    by_hand = totals.claims / totals.years
    assert model.predict(totals.reset_index()[["zone"]]) == pytest.approx(by_hand, rel=1e-3)
    assert (model.settings.objective, model.link.name) == ("poisson", "exp")


def test_a_rate_is_measured_and_drawn_as_one(tmp_path):
    data = prepare(policies(), "claims", exposure="years")
    train(data, n_estimators=40).save(tmp_path / "model")
    model, test = load_model(tmp_path / "model"), data.test
    result, rates = accuracy(model, data), model.predict(test)
    deviance = metrics.mean_poisson_deviance(
        test.claims / test.years, rates, sample_weight=test.years
    )
    assert result.table.loc["test", "Deviance"] == pytest.approx(deviance)
    assert result.headline == f"Test Gini {result.table.loc['test', 'Gini']:.3f}"
    assert [view.kind for view in accuracy_views(result)] == ["lift", "lorenz"]
    assert all(figure(view)["data"] and describe(view) for view in accuracy_views(result))
    predicted, actual = np.array([rates @ test.years, test.claims.sum()]) / test.years.sum()
    sentence = f"{predicted:.3g} per unit of years on average, against an actual {actual:.3g}"
    assert sentence in accuracy_sentence(result)
    with pytest.raises(InputError, match="'years' is missing"):
        accuracy(model, test.drop(columns="years"))


def weighted_rows(scale=1.0):
    """Two populations with opposite slopes, of which the weights all but remove one."""
    random = np.random.default_rng(0)
    x, counts = random.normal(size=1500), random.random(1500) < 0.3
    y = np.where(counts, x, -x) + 0.1 * random.normal(size=1500)
    return pd.DataFrame({"x": x, "y": y, "w": scale * np.where(counts, 1000, np.arange(1500) % 2)})


@each_library
@pytest.mark.parametrize("scale", [1, 1e-7])
def test_weights_steer_training_and_early_stopping_on_any_scale(library, scale):
    data = prepare(weighted_rows(scale), "y", weight="w")
    model = train(data, library, **QUICK)
    expected = metrics.r2_score(data.test.y, model.predict(data.test), sample_weight=data.test.w)
    assert accuracy(model, data).table.loc["test", "R2"] == pytest.approx(expected, abs=1e-5)
    assert expected > 0.9


def test_weights_reach_the_library_as_its_own_sample_weight():
    data = prepare(weighted_rows().query("w > 0"), "y", weight="w")
    direct = lightgbm.LGBMRegressor(max_depth=2, n_estimators=20, verbose=-1, n_jobs=1)
    direct.fit(data.train[["x"]], data.train.y, sample_weight=data.train.w)
    model = train(data, n_estimators=20)
    assert model.predict(data.test) == pytest.approx(direct.predict(data.test[["x"]]))


@pytest.mark.parametrize("scale", [{}, {"y": "log1p"}])
def test_a_weighted_accuracy_equals_that_of_repeated_rows(scale):
    frame = weighted_rows().assign(y=lambda rows: np.exp(rows.y), w=np.arange(1500) % 4)
    data = prepare(frame, "y", weight="w", scale=scale)
    model = train(data, n_estimators=10)
    repeated = frame.loc[frame.index.repeat(frame.w)].assign(w=1)
    pd.testing.assert_frame_equal(accuracy(model, frame).table, accuracy(model, repeated).table)
    assert accuracy(model, dd.from_pandas(frame, npartitions=3)) == accuracy(model, frame)
    means = [
        np.average(one, weights=data.train.w) for one in (model.predict(data.train), data.train.y)
    ]
    assert not scale or means[0] == pytest.approx(means[1])
    with pytest.raises(InputError, match="weighs each row by 'w'"):
        accuracy(model, frame.drop(columns="w"))


def demand(floor):
    random = np.random.default_rng(0)
    a, b, c = random.uniform(0, 1, (3, 1500))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": floor + 900 * (a * b * c) ** 2})


@each_library
def test_an_amount_that_would_go_below_zero_gets_a_log_link(library):
    data = prepare(demand(0.5), "y", active=["a", "b", "c"])
    assert train(data, library, objective="squared_error", **QUICK).predict(data.frame).min() < 0
    reports = []
    model = train(data, library, progress=reports.append, **QUICK)
    assert (model.settings.objective, reports[-1].loss_name) == ("poisson", "Deviance")
    assert model.predict(data.frame).min() > 0


def test_the_link_stays_plain_where_nothing_goes_below_zero_or_trees_are_counted():
    assert train(prepare(demand(500), "y"), **QUICK).link.name == "identity"
    assert train(prepare(demand(0.5), "y"), n_estimators=50).link.name == "identity"


@pytest.mark.parametrize(
    ("library", "objective"),
    [(name, goal) for name, one in LIBRARIES.items() for goal in one.objectives],
)
def test_under_a_log_link_the_loss_is_the_deviance_and_totals_are_right(
    library, objective, tmp_path
):
    random = np.random.default_rng(0)
    x, claims = random.normal(size=1500), random.integers(1, 4, 1500)
    frame = pd.DataFrame({"x": x, "n": claims, "y": claims * random.lognormal(6 + x / 3, 1)})
    data, reports = prepare(frame, "y", exposure="n"), []
    keywords = {"objective": objective, "progress": reports.append, "n_jobs": 1}
    fixed = train(data, library, n_estimators=8, **keywords)
    deviance = accuracy(fixed, data).table.loc["train", "Deviance"]
    assert reports[-1].train_losses[7] == pytest.approx(deviance, rel=1e-3)
    train(data, library, objective=objective, **QUICK).save(tmp_path / "model")
    total = load_model(tmp_path / "model").predict(data.train) @ data.train.n
    assert total == pytest.approx(data.train.y.sum(), rel=0.02 if objective == "poisson" else 1e-5)


@each_library
def test_a_large_offset_survives_float32(library):
    x = np.random.default_rng(0).normal(size=600)
    errors = []
    for offset in (0, 3e9):
        data = prepare(pd.DataFrame({"x": offset + x, "y": offset + np.sin(x)}), "y")
        result = accuracy(train(data, library, n_estimators=60, learning_rate=0.3), data)
        errors.append(result.table.loc["train", "RMSE"])
    assert errors[1] == pytest.approx(errors[0], rel=0.2) and result.original_table is None


@each_library
def test_a_special_code_is_free_of_its_neighbours_and_of_a_direction(library):
    months = np.resize([-9, -8, *range(30)], 1600)
    frame = pd.DataFrame(
        {"months": months, "y": np.select([months == -9, months == -8], [50, -5], months)}
    )
    data = prepare(frame, "y", task="regression")
    model = train(data, library, n_estimators=150, learning_rate=0.5, monotone={"months": 1})
    assert model.predict(frame[:3]) == pytest.approx([50, -5, 0], abs=0.5)


@pytest.mark.parametrize("keyword", ["sample_weight", "exposure", "group", "time", "label_column"])
def test_a_keyword_about_the_rows_points_to_prepare(keyword):
    with pytest.raises(InputError, match="= of prepare in place of"):
        train(prepare(policies(300), "claims"), **{keyword: "years"})


def test_a_refit_on_all_rows_is_the_model_itself():
    data = prepare(policies(800), "claims")
    model = train(data, n_jobs=1)
    refit = Refitter(model, data)
    assert np.array_equal(refit(np.ones(640, bool)).predict(data.test), model.predict(data.test))
    assert not np.allclose(
        refit(data.split.halves(1)[0]).predict(data.test), model.predict(data.test)
    )


def drifting():
    """What `x` does fades over the year, which only a test on later rows can see."""
    random = np.random.default_rng(0)
    day, x = random.integers(0, 360, 1500), random.normal(size=1500)
    y = x * (1.5 - day / 250) + day / 300 + 0.3 * random.normal(size=1500)
    return pd.DataFrame(
        {"opened": pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D"), "x": x, "y": y}
    )


def test_the_backtest_is_the_same_from_either_split():
    at_random, by_time = (prepare(drifting(), "y", time=time) for time in (None, "opened"))
    first, second = (train(data, n_estimators=30) for data in (at_random, by_time))
    table = backtest(first, at_random, "opened").table
    pd.testing.assert_frame_equal(table, backtest(second, by_time).table)
    assert table.index.tolist() == ["random", "later"]
    assert table.loc["random"].equals(accuracy(first, at_random).table.loc["test"])
    later = metrics.r2_score(by_time.test.y, second.predict(by_time.test))
    assert (
        table.loc["later", "R2"] == pytest.approx(later) and later < 0 < table.loc["random", "R2"]
    )


def test_the_later_result_is_kept_with_the_accuracy_and_said():
    data = prepare(drifting(), "y")
    result = accuracy_with_later(train(data, n_estimators=30), data)
    adapter = TypeAdapter(Accuracy)
    assert adapter.validate_json(adapter.dump_json(result)) == result
    assert f"those from {result.later.start} on" in accuracy_sentence(result)
    assert "R², later rows" in accuracy_figures(result)
    born = prepare(drifting().rename(columns={"opened": "date of birth"}), "y")
    model = train(born, n_estimators=2)
    assert accuracy_with_later(model, born).later is None
    with pytest.raises(InputError, match="No column tells the time"):
        backtest(model, born)


def test_early_stopping_under_a_split_by_time_watches_the_latest_rows():
    random = np.random.default_rng(0)
    day, x = np.arange(1500), random.normal(size=1500)
    frame = pd.DataFrame({"day": day, "x": x, "y": np.where(day < 1020, x, -x)})
    trees = [
        train(prepare(frame, "y", inactive=["day"], time=time), **QUICK).trees
        for time in (None, "day")
    ]
    assert trees[1] == 1 < trees[0]


@pytest.mark.parametrize(
    ("cases", "words"), [(2, "none is “1”"), (5, "Only 1 of those rows is “1”")]
)
def test_a_handful_of_cases_is_not_passed_off_as_accuracy(cases, words):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=3000)})
    data = prepare(frame.assign(y=(frame.index < cases) * 1), "y")
    result = accuracy(train(data, n_estimators=5), data)
    assert "ccuracy" not in result.headline and words in accuracy_sentence(result)
    assert not any("Right class" in name for name in accuracy_figures(result))
    assert "1 test row that" in accuracy_sentence(replace(result, row_counts={"test": 1}))


@each_library
@pytest.mark.parametrize("keywords", [{}, {"exposure": "years"}])
def test_a_fold_may_hold_the_only_case(library, keywords):
    data = prepare(policies(200).assign(claims=np.arange(200) == 0), "claims", **keywords)
    assert data.train.claims.sum() == 1
    assert np.isfinite(train(data, library, learning_rate=0.5, n_jobs=1).predict(data.test)).all()


def test_a_small_table_is_judged_on_five_folds(monkeypatch):
    held, fit = [], Learner.fit

    def noting(self, plan, mask=None, rows=None, *rest, **named):
        held.extend([] if rows is None else [rows])
        return fit(self, plan, mask, rows, *rest, **named)

    monkeypatch.setattr(Learner, "fit", noting)
    train(prepare(policies(500), "claims"), learning_rate=0.5, n_jobs=1)
    assert len(held) == 5 and (np.sum(held, axis=0) == 1).all()
