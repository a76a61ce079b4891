from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from sklearn.model_selection import train_test_split

from explain_core.data.examples.loans import simulate_loans
from explain_core.data.preparation import Setup, prepare
from explain_core.data.schema import Schema
from explain_core.errors import InputError


def table(rows=200, **columns):
    random = np.random.default_rng(1)
    x = random.normal(size=rows)
    base = {"x": x, "kind": random.choice(["a", "b", "c"], rows), "y": x + random.normal(size=rows)}
    return pd.DataFrame(base | columns)


def feature(data, name):
    return data.schema.features[data.schema.position(name)]


@pytest.mark.parametrize(("rows", "share", "seed"), [(200, 0.2, 0), (333, 0.35, 7), (20, 0.2, 3)])
@pytest.mark.parametrize("labels", [None, [0, 1], ["yes", "no"], ["b", "C", "a10", "a9"]])
def test_the_split_is_that_of_scikit_learn_in_file_order(rows, share, seed, labels):
    frame = table(rows).set_axis(np.arange(rows) + 1000)
    if labels:
        frame["y"] = np.random.default_rng(0).permutation(np.resize(labels, rows))
    train, test = train_test_split(
        frame, test_size=share, random_state=seed, stratify=frame["y"] if labels else None
    )
    data = prepare(frame, "y", test_size=share, seed=seed)
    pd.testing.assert_frame_equal(data.train, train.sort_index())
    pd.testing.assert_frame_equal(data.test, test.sort_index())


def test_the_positive_class_does_not_move_the_split():
    frame = table(y=np.resize(["good", "good", "bad"], 200))
    bad, good = prepare(frame, "y"), prepare(frame, "y", positive="Good")
    assert bad.schema.target.classes == ("good", "bad")
    assert good.schema.target.classes == ("bad", "good")
    assert bad.test_positions.tolist() == good.test_positions.tolist()


def test_levels_and_scalers_are_fitted_on_training_rows_only():
    frame = table()
    scale = {"x": "standardize", "y": "minmax"}
    before = prepare(frame, "y", scale=scale)
    frame.loc[before.test.index, ["x", "kind", "y"]] = [1e6, "new", -50.0]
    assert prepare(frame, "y", scale=scale).schema == before.schema
    assert feature(before, "x").scaler.knots == pytest.approx(
        (before.train["x"].mean(), before.train["x"].std(ddof=0))
    )
    assert before.test["x"].max() < 1e6


def test_a_setup_and_a_schema_survive_json_and_make_the_same_data_set():
    frame = simulate_loans(600).assign(
        opened=pd.date_range("2020-01-01", periods=600, freq="31h"),
        insured=np.resize([True, False, False, False], 600),
        band=np.resize([0.5, 2, np.inf], 600),
        lost=lambda loans: loans["Defaulted"] == "Yes",
    )
    data = prepare(
        frame,
        "Defaulted",
        categorical=["Term", "band", "opened (month)"],
        inactive=["Region", "opened (hour)"],
        scale={"Age": "quantile"},
        display_names={"opened": "Start"},
        seed=np.int64(4),
    )
    setups, schemas = TypeAdapter(Setup), TypeAdapter(Schema)
    again = prepare(frame, **asdict(setups.validate_json(setups.dump_json(data.setup))))
    assert (again.setup, again.schema, again.notes) == (data.setup, data.schema, data.notes)
    assert again.test_positions.tolist() == data.test_positions.tolist()
    assert repr(schemas.validate_json(schemas.dump_json(data.schema))) == repr(data.schema)
    assert set(data.setup.inactive) == {"Loan ID", "Region", "opened (hour)", "lost"}
    assert feature(data, "opened (month)").label == "Start (month)"


def test_useless_columns_start_off_with_a_reason_and_can_be_switched_on():
    frame = table(
        row=np.arange(200),
        same=3.0,
        nothing=None,
        remark=[f"rang the customer on day {day}" for day in range(200)],
        nearly=[1] + [0] * 199,
    )
    data = prepare(frame, "y")
    assert data.features == ["x", "kind", "nearly"]
    assert [note.split("'")[1] for note in data.notes] == ["row", "same", "nothing", "remark"]
    assert list(data.frame) == list(frame)
    forced = prepare(frame, "y", active=["same", "nothing"], numeric=["row"], inactive="kind")
    assert forced.features == ["x", "row", "same", "nearly"]


def test_a_counter_is_a_feature_if_nothing_else_is():
    frame = table(week_of_trial=np.arange(200), id=np.arange(200)).drop(columns=["x", "kind"])
    assert prepare(frame, "y").features == ["week_of_trial"]


def test_dates_become_the_parts_that_vary_and_are_not_in_the_table_yet():
    days = pd.date_range("2023-06-01", periods=400)
    frame = table(400, day=days, as_text=days.strftime("%Y-%m-%d"), dow=(days.day_of_week + 1) % 7)
    data = prepare(frame, "y", inactive=["as_text (year)"])
    assert data.features == ["x", "kind", "day (year)", "day (month)", "as_text (month)", "dow"]
    assert feature(data, "day (month)").values(frame).tolist() == days.month.tolist()
    assert "day (weekday)" in prepare(frame, "y", inactive=["dow"]).features


def test_thousands_of_levels_keep_the_commonest_254():
    common = np.repeat([f"shop {n}" for n in range(253)] + ["other", "big"], 30)
    shops = np.concatenate([common, [f"stall {n}" for n in range(3000)]])
    data = prepare(table(len(shops), shop=shops), "y")
    shop = feature(data, "shop")
    assert shop.levels == ("big", *(f"shop {n}" for n in range(253)), "Other")
    new = pd.DataFrame({"shop": ["big", "stall 7", "other", "never seen", None]})
    np.testing.assert_array_equal(shop.values(new), [0, 254, 254, 254, np.nan])
    assert "254 commonest" in data.notes[0]


def test_odd_integer_and_duplicate_names():
    names = [0, "a[1] < b", "a[1] < b", "цена\n(₽)", "", ("t", 1), 7]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 7)), columns=names)
    data = prepare(frame, 7, scale={0: "minmax"})
    assert data.features == ["0", "a[1] < b", "a[1] < b (2)", "цена\n(₽)", "column_5", "('t', 1)"]
    np.testing.assert_array_equal(data.schema.columns(frame), frame.to_numpy().T[:6])
    np.testing.assert_array_equal(data.schema.target.values(frame), frame[7])
    assert list(frame) == names


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_nullable_and_arrow_columns_give_the_same_data_set(backend):
    frame = simulate_loans(300).assign(
        insured=np.resize([True, False, None], 300),
        opened=pd.date_range("2020-01-01", periods=300, freq="3D", tz="Europe/Paris"),
        waited=pd.to_timedelta(np.arange(300) % 9 * 12, unit="h"),
    )
    plain = prepare(frame, "Defaulted")
    other = prepare(frame.convert_dtypes(dtype_backend=backend), "Defaulted")
    assert other.schema == plain.schema
    np.testing.assert_array_equal(
        other.schema.columns(other.test), plain.schema.columns(plain.test)
    )
    assert feature(plain, "insured").levels == (False, True)
    assert feature(plain, "waited").values(frame)[:3].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_arrows_dates_are_dates(zone):
    days = pd.Series(pd.date_range("2020-01-01", periods=200, freq="5D"))
    plain, arrow = table(opened=days), table(opened=days.astype("date32[pyarrow]"))
    assert prepare(arrow, "y").schema == prepare(plain, "y").schema
    schema = prepare(table(opened=days.dt.tz_localize(zone)), "y").schema
    np.testing.assert_array_equal(schema.columns(arrow), schema.columns(plain))


def test_a_day_whose_clocks_skipped_midnight_is_read():
    opened = pd.date_range("2018-10-01 09:00", periods=200, tz="America/Sao_Paulo")
    zoned, utc = (table(opened=moments) for moments in (opened, opened.tz_convert(None)))
    np.testing.assert_array_equal(
        prepare(zoned, "y").schema.columns(zoned), prepare(utc, "y").schema.columns(utc)
    )


@pytest.mark.parametrize(
    "y",
    [
        [1.5, 2.5, 4.0, np.nan, np.inf],
        ["a", "b", "A ", None, " "],
        pd.array([1, 2, 2, None, None], dtype="Int64"),
    ],
)
def test_rows_without_a_target_are_left_out_and_counted(y):
    data = prepare(table(100, y=pd.concat([pd.Series(y)] * 20, ignore_index=True)), "y")
    assert data.frame.index.tolist() == [row for row in range(100) if row % 5 < 3]
    assert data.notes[0].startswith("40 rows are left out")


@pytest.mark.parametrize("share", [0.05, 0.2, 0.8])
@pytest.mark.parametrize("rows", [20, 200])
def test_a_very_rare_class_reaches_training(rows, share):
    labels = ["one", "two", "two", *np.resize(["a", "b"], rows - 3)]
    data = prepare(table(rows, y=labels), "y", test_size=share)
    assert set(data.train["y"]) == set(labels)
    assert sorted([*data.train_positions, *data.test_positions]) == list(range(rows))
    assert "The class 'one' has only 1 row, too few to learn it well." in data.notes


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({}, {"target": "yy"}, "no column named 'yy'. Did you mean 'y'"),
        ({}, {"inactive": ["knd"]}, "Did you mean 'kind'"),
        ({}, {"scale": {"x": "log1p"}}, "log1p cannot scale 'x'"),
        ({}, {"scale": {"y": "log1p"}}, "log1p cannot scale 'y'"),
        ({}, {"scale": {"x": "log"}}, "not a scaling"),
        ({}, {"scale": {"kind": "minmax"}}, "'kind' is not used as a number"),
        ({}, {"numeric": ["kind"]}, "'kind' must hold numbers"),
        ({}, {"numeric": ["x"], "categorical": ["x"]}, "both"),
        ({}, {"inactive": ["x", "kind"]}, "No column is left"),
        ({}, {"test_size": 20}, "between 0 and 1"),
        ({}, {"test_size": 0.999}, "too few are left"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"task": "ranking"}, "not a task"),
        ({}, {"task": "multiclass"}, "limit is 50 classes"),
        ({}, {"target": "kind", "task": "binary"}, "3 classes"),
        ({}, {"target": "kind", "task": "regression"}, "must hold numbers"),
        ({"y": "yes"}, {}, "only one value, 'yes'"),
        ({"y": 2.5}, {"task": "regression"}, "only one value"),
        ({"y": np.nan}, {}, "is empty"),
        ({"y": [0, 1] * 100}, {"positive": "yes"}, "no class 'yes'"),
        ({"y": pd.date_range("2020", periods=200)}, {}, "holds dates"),
    ],
)
def test_bad_input_is_refused_with_its_cause(columns, keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(table(**columns), **{"target": "y"} | keywords)


def test_tables_without_rows_or_with_too_many_columns_are_refused():
    with pytest.raises(InputError, match="is empty"):
        prepare(table(0), "y")
    with pytest.raises(InputError, match="limit is 2,000"):
        prepare(pd.DataFrame(np.zeros((3, 2001))), 0)


def test_a_thousand_columns_of_noise_are_all_kept():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 1001)))
    data = prepare(frame, 1000)
    assert (len(data.features), data.notes) == (1000, [])
