"""PSI against plain pandas, the exact split of a change, and robustness by brute force."""

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import FEATURES, book, in_partitions, repeated, trained

import explain_core as ec
from explain_core.diagnose.robustness import robustness
from explain_core.diagnose.stability import stability

LATER = book(3_000, seed=3)
YOUNGER = LATER.assign(age=(LATER["age"] - 12).clip(18))


def psi_by_pandas(before, after):
    if before.dtype.kind in "if":
        edges = [-np.inf, *np.unique(before.quantile(np.arange(1, 10) / 10)), np.inf]
        before, after = (pd.cut(own, edges).astype(object) for own in (before, after))
    shares = [own.fillna("gap").astype(str).value_counts(normalize=True) for own in (before, after)]
    shares = pd.concat(shares, axis=1).fillna(1e-4).to_numpy()
    return np.sum((shares[:, 1] - shares[:, 0]) * np.log(shares[:, 1] / shares[:, 0]))


def test_without_the_later_exposure_no_plain_mean_of_rates_stands_as_the_actual():
    model, data = trained("claims", exposure="years")
    assert stability(model, data.train, LATER.drop(columns="years")).before.observed is None


def test_psi_equals_pandas():
    model, data = trained()
    after = YOUNGER.assign(region=YOUNGER["region"].replace("west", "abroad"))
    after.loc[::3, "income"] = np.nan
    result = stability(model, data.train, after)
    expected = {name: psi_by_pandas(data.train[name], after[name]) for name in FEATURES}
    assert result.table.set_index("name")["psi"].to_dict() == pytest.approx(expected)
    predictions = (pd.Series(model.predict(rows)) for rows in (data.train, after))
    assert result.psi == pytest.approx(psi_by_pandas(*predictions))


@pytest.mark.parametrize(("target", "output"), [("left", None), ("spend", None), ("tier", "C")])
def test_a_planted_shift_is_named_first_and_the_parts_add_up(target, output):
    model, data = trained(target)
    result = stability(model, data.train, YOUNGER.drop(columns=target), output=output)
    before, after = (
        np.atleast_2d(model.predict(rows).T)[-1].mean() for rows in (data.train, YOUNGER)
    )
    assert result.table["shift"].sum() == pytest.approx(after - before, rel=1e-9)
    assert result.table["name"][0] == "age"
    assert result.table["shift"][0] == pytest.approx(after - before, rel=0.35)
    assert [one.feature.name for one in result.by_psi if one.exceeds(0.1)] == ["age"]
    assert result.after.observed is None and f"'{target}' is missing" in result.notes[0]


def test_a_column_that_was_constant_shows_its_change():
    model, data = trained()
    result = stability(model, data.train.assign(fee=20), LATER)
    assert result.by_psi[0].table["label"].tolist() == ["up to 19", "20", "21 or more"]
    assert result.by_psi[0].exceeds(1)


def test_the_models_file_holds_enough(tmp_path):
    model, data = trained(weight="weight")
    model.save(tmp_path / "model.glassboost")
    alone = stability(ec.load_model(tmp_path / "model.glassboost"), None, YOUNGER)
    pd.testing.assert_frame_equal(
        alone.table, stability(model, data.train, YOUNGER).table, atol=1e-7
    )


def test_weights_equal_repeated_rows_and_partitions_equal_memory():
    model, data = trained(weight="weight")
    table = stability(model, data.train, YOUNGER).table
    for same in (repeated, in_partitions):
        pd.testing.assert_frame_equal(
            table, stability(model, same(data.train), same(YOUNGER)).table, atol=1e-7
        )


def test_a_few_rows_raise_no_alarm_and_fewer_are_refused():
    model, data = trained()
    earlier = ec.Explainer(model, data.train).reference
    small = [stability(model, earlier, LATER[at::80]).by_psi for at in range(20)]
    assert sum(drifts[0].psi > 0.25 for drifts in small) > 15
    assert sum(any(one.exceeds(0.25) for one in drifts) for drifts in small) <= 1
    with pytest.raises(ec.InputError, match="only 9 rows"):
        stability(model, data.train, LATER[:9])
    assert "same outcome" in stability(model, data.train, LATER.assign(left=0)).notes[0]


@pytest.mark.parametrize(("target", "output"), [("left", None), ("tier", "C")])
def test_robustness_equals_predicting_the_moved_rows(target, output):
    model, _ = trained(target)
    table = robustness(model, LATER, 0.3, output=output).table
    assert set(table["name"]) == {"age", "income", "fee", "noise"}

    def predict(frame):
        return np.atleast_2d(model.predict(frame).T)[-1]

    for name, step, change, crossing in table.itertuples(index=False):
        moved = np.array(
            [predict(LATER.assign(**{name: LATER[name] + by})) for by in (-step, step)]
        )
        assert change == pytest.approx(np.abs(moved - predict(LATER)).mean())
        assert crossing == pytest.approx(((moved >= 0.3) != (predict(LATER) >= 0.3)).mean())
    pd.testing.assert_frame_equal(
        table, robustness(model, in_partitions(LATER), 0.3, output=output).table
    )


def test_a_dates_year_is_no_change_but_a_year_of_birth_is():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(LATER)) // 3, "D")
    born = days - pd.to_timedelta(10_000 + LATER["age"], "D")
    frame = LATER[["income", "left"]].assign(opened=days, born=born, mnth=days.month - 1)
    model = ec.train(ec.prepare(frame, "left"), n_estimators=5)
    result = stability(model, frame[:2000], frame[2000:])
    assert {"opened (year)", "mnth"} <= set(result.of_time)
    assert result.drifts["opened (year)"].psi > 1
    assert result.by_psi[0].feature.name == "born (year)"
    changed, left_out = ec.describe(result).split("Left out")
    assert "opened" not in changed and "opened (year)" in left_out


def test_the_drop_where_training_ends_is_no_change_over_time():
    frame = LATER[[*FEATURES, "left"]].assign(period=np.arange(len(LATER)) // 500)
    data = ec.prepare(frame, "left", time="period", test_from=4)
    model = ec.train(data, max_depth=6, n_estimators=60)
    assert ec.over_time(model, frame).scores.vary
    scores = ec.over_time(model, frame, is_test=data.split.is_test).scores
    assert scores.vary is False and "trained on rows up to 3," in ec.describe(scores)


def test_a_later_table_that_repeats_training_rows_says_so():
    model, data = trained()
    new = book(1_000, seed=5)
    assert not stability(model, data.train, new).notes
    (note,) = stability(model, data.train, pd.concat([data.train[:3_000], new])).notes
    assert note.startswith("3,000 rows of") and "(75%)" in note and "no test on new rows" in note


def test_rows_that_are_alike_by_chance_are_no_repeats():
    columns = ["region", "plan", "fee", "left"]
    data = ec.prepare(book()[columns], "left")
    model = ec.train(data, n_estimators=10)
    assert not stability(model, data.train, book(seed=5)[columns]).notes
