"""A refined model asks only for the columns that it uses, and still knows the others."""

from functools import cache

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from refine.simulated import UNKNOWN, InSql, policies, prepared, raw_at, trained

import explain_core as ec
from explain_core.cli import glassboost

USED = ["age", "income"]


@cache
def models():
    """A model, one simplified to age and income, and their data, which has a date."""
    frame = policies().assign(start=pd.date_range("2020-01-01", periods=2_500, freq="9h"))
    data = prepared("lapsed", frame, display_names={"area": "Region"})
    model = ec.train(data, n_estimators=40, monotone={"score": -1})
    return model, ec.simplify(model, data, 3, keep=["age × income"]), data


def test_a_file_of_just_the_used_columns_is_scored_and_checked(tmp_path):
    _, simple, data = models()
    assert simple.features == simple.schema.inputs == USED
    wanted, few = simple.predict(data.test), data.test[USED]
    np.testing.assert_array_equal(simple.predict(few.to_numpy()), wanted)
    np.testing.assert_allclose(InSql(simple).predict(few, "raw"), simple.predict(few, "raw"))

    model, rows, out = (str(tmp_path / name) for name in ("m.glassboost", "rows.csv", "out.csv"))
    simple.save(model)
    # What no prediction needs may also be there, and unreadable.
    for frame in (few, few.assign(score="none yet", area=1.5, noise="0.5")):
        frame.to_csv(rows, index=False)
        for command in (["score", model, rows, "--out", out], ["check", model, rows]):
            ran = CliRunner().invoke(glassboost, command, catch_exceptions=False)
            assert ran.exit_code == 0, ran.output
        np.testing.assert_allclose(pd.read_csv(out)["prediction"], wanted)
        frame.to_parquet(stored := tmp_path / "rows.parquet")
        for file in (rows, stored):
            np.testing.assert_allclose(simple.predict(ec.read_table(file, model=simple)), wanted)


def test_rows_are_still_grouped_by_what_was_left_out(tmp_path):
    model, simple, data = models()
    simple.save(tmp_path / "m.glassboost")
    simple = ec.load_model(tmp_path / "m.glassboost")
    respelt = data.frame.rename(columns=str.upper)
    for name in ("area", "score", "start (month)"):
        wanted = ec.fit_by(model, data.frame, name).table[["label", "count", "actual"]]
        for rows in (respelt, dd.from_pandas(data.frame, npartitions=2)):
            found = ec.fit_by(simple, rows, name).table[["label", "count", "actual"]]
            pd.testing.assert_frame_equal(found, wanted)
    south = ec.Subgroup([ec.Condition("area", levels=("south",))])
    assert south.mask(respelt, simple).sum() == (data.frame["area"] == "south").sum()
    assert ec.fairness(simple, respelt, "area").table["count"].sum() == len(respelt)
    assert any("Region" in label for label in ec.weak_segments(simple, data.frame).labels)
    assert "Region" not in str(ec.weak_segments(simple, data.frame[[*USED, "lapsed"]]).labels)
    with pytest.raises(ec.InputError, match="'Region', which was left out"):
        ec.Explainer(simple, data.train).effect("area")


def test_what_was_left_out_can_be_forced_back_in_with_its_direction_and_its_code():
    _, simple, data = models()
    assert simple.directions == {}
    back = ec.simplify(simple, data, 4, keep=["score"], drop=["noise"])
    assert (back.features, back.directions) == ([*USED, "score"], {"score": -1})
    raw = raw_at(back, data.test, "score", [UNKNOWN, 0, 30, 60, 99])
    assert np.diff(raw, axis=0).max() <= 0
    assert (raw[0] > raw[1]).all()

    shifted = ec.edit(simple, data, "shift", "area", levels=["isles"], amount=0.5, reason="Policy")
    assert shifted.features == [*USED, "area"]
    np.testing.assert_allclose(
        np.diff(raw_at(shifted, data.test, "area", ["west", "isles"]), 1, 0), 0.5
    )
    with pytest.raises(ec.InputError, match="no effect 'Region'"):
        ec.edit(simple, data, "remove", "area", reason="Twice")


@pytest.mark.parametrize("simplified", [False, True])
def test_a_removed_feature_is_not_asked_for_and_the_others_get_bands(tmp_path, simplified):
    model, data = trained("cost")
    model = ec.simplify(model, data, 4, keep=["age", "area"]) if simplified else model
    banded = ec.with_bands(model, data)
    for one in (banded, model):
        one = ec.edit(one, data, "remove", "age", reason="Not allowed")
        one = one if one.bands else ec.with_bands(one, data)
        one.save(tmp_path / "m.glassboost")
        one = ec.load_model(tmp_path / "m.glassboost")
        assert one.features == [name for name in model.features if name != "age"]
        table = ec.Explainer(one, data.train.drop(columns="age")).effect("area").table
        assert (table["low"] < table["high"]).all()
    assert "age" not in ec.simplify(one, data).features


def test_a_model_can_lose_its_last_feature():
    model, data = trained("cost")
    simple = ec.simplify(model, data, 1)
    flat = ec.edit(simple, data, "remove", simple.features[0], reason="None is allowed")
    np.testing.assert_allclose(flat.predict(data.test), data.train["cost"].mean())
