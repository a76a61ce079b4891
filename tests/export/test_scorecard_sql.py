"""The SQL gives the model's own prediction on every row, in four real databases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sqlglot
from export_models import AMOUNT, SHOP, awkward_rows, prepared, trained

import explain_core as ec
from explain_core.data.columns import DATE_PARTS, part_of
from explain_core.data.reading.notation import Notation
from explain_core.data.reading.spelling import MISSING_MARKERS
from explain_core.data.schema import Feature
from explain_core.export.scorecard import scorecard_sql, write_scorecard
from explain_core.export.scorecard.sql.dialects import DIALECTS, dialect_named
from explain_core.export.scorecard.sql.inputs import Inputs
from explain_core.models.link import Link
from explain_core.models.model import Model


def assert_same(model, database, frame, stored=None):
    """Against the library to its precision, and against the ensemble to the last digits."""
    got = database.run(
        scorecard_sql(model, dialect=database.dialect), frame if stored is None else stored
    )
    raw = ec.Explainer(model, frame).reference.raw
    if model.outputs == 1:
        assert list(got) == ["raw", "prediction"]
        np.testing.assert_allclose(got["raw"], raw[0], rtol=1e-11, atol=1e-11)
        np.testing.assert_allclose(got["prediction"], model.predict(frame), rtol=1e-4, atol=1e-5)
        return
    classes = model.schema.target.classes
    np.testing.assert_allclose(got[[f"raw_{c}" for c in classes]], raw.T, atol=1e-11)
    np.testing.assert_allclose(got["raw"], raw.max(axis=0), atol=1e-11)
    chances = model.predict(frame)
    np.testing.assert_allclose(got[[f"probability_{c}" for c in classes]], chances, atol=1e-5)
    assert got["prediction"].tolist() == [classes[best] for best in raw.argmax(axis=0)]


def edge_rows(model):
    """Every cut and its neighbours, and levels in other spellings or never seen."""
    frame = awkward_rows(600, seed=1)
    for name in ("age", AMOUNT):
        cuts = model.ensemble.cells.cuts[model.schema.position(name)]
        beside = [np.nextafter(cuts, way) for way in (-np.inf, np.inf)]
        values = np.concatenate([cuts, *beside, [np.nan, 0, np.inf, -np.inf]])
        assert len(values) <= len(frame)
        frame[name] = np.resize(values, len(frame))
    spellings = ["MÜNCHEN", " rent\t", "o'neil", "STRASSE", "new", "", " ", "\xa0Rent", None]
    frame.loc[::2, SHOP] = np.resize(np.array(spellings, object), 300)
    frame["grade"] = np.resize([0, 1, 2, 3, 7, np.nan, 1.5], len(frame))
    frame.loc[::7, "zip"] = "501"
    frame["member"] = frame["member"].astype("boolean").mask(frame.index % 11 == 0)
    return frame


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
@pytest.mark.parametrize("target", ["late", "band"])
def test_every_edge_row_agrees(database, library, target):
    model, _ = trained(target, library)
    assert_same(model, database, edge_rows(model))


def test_columns_may_be_stored_in_other_types(database):
    model, _ = trained()
    frame = awkward_rows(300, seed=2)
    as_text = frame.assign(**{AMOUNT: frame[AMOUNT].round()})
    assert_same(model, database, as_text, as_text.astype("str").mask(as_text.isna(), ""))
    numbers = frame.assign(zip=frame["zip"].astype(int), member=frame["member"].astype(float))
    assert_same(model, database, numbers)


@pytest.mark.parametrize(
    ("scaling", "objective"),
    [
        *((scaling, None) for scaling in ("standardize", "minmax", "quantile", "log1p")),
        ("none", "gamma"),
        ("minmax", "tweedie"),
    ],
)
def test_every_scaling_of_the_target(database, scaling, objective):
    data = prepared("spend", scale={"spend": scaling, AMOUNT: "quantile", "age": "standardize"})
    model = ec.train(data, n_estimators=25, learning_rate=0.9, objective=objective)
    assert_same(model, database, edge_rows(model))


@pytest.mark.parametrize(
    ("target", "link"),
    [
        ("spend", Link("softplus")),
        ("spend", Link("signed_square")),
        ("late", Link("logistic", 0.5)),
        ("band", Link("logistic", 2)),
    ],
)
def test_the_links_of_models_trained_elsewhere(database, target, link):
    model, data = trained(target)
    linked = Model(replace(model.description, link=link), model.ensemble, model.adapter, data.train)
    assert_same(linked, database, data.test)


def test_pooled_levels_and_a_thousand_tables(database):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 2, (3_000, 100))).rename(columns="x{}".format)
    frame["town"] = [f"town {number}" for number in random.integers(0, 300, len(frame))]
    frame["y"] = random.normal(size=len(frame)) + frame["town"].str.endswith("7")
    data = ec.prepare(frame, "y", active=["town"])
    model = ec.train(data, "xgboost", n_estimators=700, learning_rate=0.5, colsample_bynode=0.05)
    assert model.schema.features[-1].pooled
    assert len(ec.Explainer(model, data.train).terms()) > 1_000
    assert_same(model, database, frame.head(200).replace({"town": {"town 17": "Nowhere"}}))


def test_na_is_a_gap_among_levels_unless_it_is_one(database):
    frame = pd.DataFrame({"region": ["EU", "NA", None, "EU"] * 50, "y": [1.0, 5, 9, 2] * 50})
    data = ec.prepare(frame, "y", task="regression")
    model = ec.train(data, "xgboost", n_estimators=20)
    assert_same(model, database, frame, frame.fillna("N/A"))


def test_levels_that_differ_only_in_case_stay_apart(database):
    import lightgbm

    levels = pd.Categorical(np.resize(["a", "A", " a", "b"], 400))
    frame = pd.DataFrame({"level": levels})
    fitted = lightgbm.LGBMRegressor(max_depth=2, verbose=-1).fit(frame, levels.codes)
    rows = pd.DataFrame({"level": ["a", "A", " a", "B", "A ", None, "c"]})
    assert_same(ec.adopt(fitted, frame), database, rows)


def test_numbers_are_read_back_to_the_last_bit(database):
    random = np.random.default_rng(0)
    everyday = random.normal(size=1_200) * 10.0 ** random.integers(-9, 9, 1_200)
    anywhere = random.integers(1, 2**63 - 2**52, 600).view(float)
    numbers = [*everyday, *anywhere, 5e-324, -np.finfo(float).max, np.inf, 0.1, 1.5, 0.0]
    exact = dialect_named(database.dialect).exact
    if database.dialect == "mysql":
        numbers.remove(np.inf)
    database.load(pd.DataFrame({"zero": [0.0]}))
    for some in np.array_split(numbers, 2):  # PostgreSQL gives 1,664 columns at most
        columns = ", ".join(f"zero + {exact(float(x))} AS n{at}" for at, x in enumerate(some))
        assert database.query(f"SELECT {columns} FROM data").iloc[0].tolist() == some.tolist()


def test_kept_columns_come_first_and_others_do_not_interfere(database):
    model, data = trained()
    frame = data.test.assign(**{"case 'id'": range(len(data.test)), "raw": 1, "x1": "a"})
    got = database.run(scorecard_sql(model, keep=["case 'id'"], dialect=database.dialect), frame)
    assert list(got) == ["case 'id'", "raw", "prediction"]
    np.testing.assert_allclose(got["prediction"], model.predict(frame)[got["case 'id'"]])


def test_a_model_without_splits_is_its_base(database):
    data = ec.prepare(pd.DataFrame({"x": [1.0, 2.5] * 10, "y": np.arange(20) / 3}), "y")
    assert_same(ec.train(data, n_estimators=2, min_child_samples=50), database, data.test)


@pytest.mark.parametrize("name", ["card.sql", "card.xlsx"])
def test_a_deeper_model_is_refused_and_the_old_file_stays(tmp_path, name):
    (out := tmp_path / name).write_text("old")
    with pytest.raises(ec.InputError, match=r"up to 3 features .* depth of 2"):
        write_scorecard(trained(depth=3)[0], out)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"


def read_by_sql(database, features, frame):
    """The features as the query's inner steps give them, and whether each row is readable."""
    inputs, sql = Inputs(dialect_named(database.dialect)), "data"
    for number, feature in enumerate(features):
        inputs.add(f"x{number}", feature)
    for number, step in enumerate(inputs.steps()):
        columns = ", ".join(f"{' '.join(lines)} AS {name}" for name, lines in step.items())
        sql = f"(SELECT {columns} FROM {sql} LIMIT 9999 OFFSET 0) AS step{number}"
    got = database.run(f"SELECT * FROM {sql}", frame).astype(float)
    return got.drop(columns="readable").to_numpy().T, got["readable"].notna().to_numpy()


def date_features(order=""):
    notation = Notation("date", date_order=order)
    return [
        Feature(part, date_column="d", date_part=part, notation=notation) for part in DATE_PARTS
    ]


def test_date_parts_are_in_utc_across_months_and_leap_years(database):
    days = ["1900-02-28", "2000-02-28", "2023-12-31", "2024-01-01", "2024-03-01", "2023-04-30"]
    days += [str(day.date()) for day in pd.date_range("2023-01-05", periods=12, freq="31D")]
    times = ["", " 23:30:00-02:00", "T00:15:00.123+05:30", " 12:00", "T23:59:59Z", " 01:00:00+0200"]
    frame = pd.DataFrame({"d": [None, *(day + time for day in days for time in times)]})
    moments = pd.Series([pd.to_datetime(one or "NaT", utc=True) for one in frame["d"].fillna("")])
    parts, readable = read_by_sql(database, date_features(), frame)
    np.testing.assert_array_equal(parts, [part_of(moments, part) for part in DATE_PARTS])
    assert readable.all()


@pytest.mark.parametrize(
    ("order", "spellings"),
    [
        ("day_first", ["{d}/{m}/{y} {h}:05", "{d:02}.{m:02}.{y} {h:02}:05:09"]),
        ("month_first", ["{m}/{d}/{y} {h}:05", "{m:02}-{d:02}-{y} {h:02}:05"]),
        ("year_first", ["{y}/{m}/{d} {h}:05"]),
    ],
)
def test_dates_are_read_in_the_order_of_training(database, order, spellings):
    moments = pd.Series(pd.date_range("2023-01-01", periods=150, freq="77h"))
    texts = [
        spelling.format(y=at.year, m=at.month, d=at.day, h=at.hour)
        for spelling in [*spellings, "{y}-{m:02}-{d:02} {h:02}:00"]
        for at in moments
    ]
    parts, readable = read_by_sql(database, date_features(order), pd.DataFrame({"d": texts}))
    expected = [np.resize(part_of(moments, part), len(texts)) for part in DATE_PARTS]
    np.testing.assert_array_equal(parts, expected)
    assert readable.all()


def test_what_is_no_date_is_not_read(database):
    texts = [
        "31/02/2024",
        "01/13/2024",
        "1/2/24",
        "1/2/2024 3:00 PM",
        "5 Jan 2024",
        "ab/cd/efgh",
        "7",
    ]
    assert not read_by_sql(database, date_features("day_first"), pd.DataFrame({"d": texts}))[
        1
    ].any()


@pytest.mark.parametrize(
    ("notation", "numbers", "others"),
    [
        (
            Notation(),
            {
                "12": 12,
                " -1.5e3\xa0": -1500,
                ".5": 0.5,
                "+7.": 7,
                "TRUE": 1,
                "": np.nan,
                "NA": np.nan,
                "Missing": np.nan,
                "-": np.nan,
            },
            [
                "1,234",
                "1-2",
                "1.2.3",
                "1..2",
                "e",
                "+",
                "1e",
                "12 kg",
                "5%",
                "2024-01-05",
                "--1",
                "0x10",
            ],
        ),
        (
            Notation("number", ".", grouped=True, unit="kg", missing=("?",)),
            {"1,234.5 kg": 1234.5, "-12,345,678KG": -12345678, "70": 70, "?": np.nan},
            ["70 lb", "1,5", "1234,567", "0,123", "1.5,000", "1,23,456.0x", "kg"],
        ),
        (
            Notation("number", ",", grouped=True, unit="€"),
            {"1.234,56 €": 1234.56, "€ 123.456": 123456, "0,5": 0.5},
            ["1.5", "1,234.5", "$5"],
        ),
        (Notation("number", ",", unit="%", percent="number"), {"12,5%": 12.5}, ["1.234"]),
        (Notation("number", unit="%", percent="fraction"), {"25%": 0.25, "0.25": 0.25}, []),
    ],
)
def test_a_number_is_read_as_in_training_or_not_at_all(database, notation, numbers, others):
    frame = pd.DataFrame({"n": [*numbers, *others]})
    (values,), readable = read_by_sql(database, [Feature("n", notation=notation)], frame)
    np.testing.assert_array_equal(values[: len(numbers)], list(numbers.values()))
    assert readable.tolist() == [True] * len(numbers) + [False] * len(others)


def test_a_stored_number_has_no_notation(database):
    feature = Feature("n", notation=Notation("number", ",", grouped=True))
    (values,), readable = read_by_sql(database, [feature], pd.DataFrame({"n": [1.234, 1234.0]}))
    assert values.tolist() == [1.234, 1234] and readable.all()


def test_dummy_columns_give_one_level_or_none(database):
    feature = Feature("c", levels=("a", "b", "c"), dummies=("", "c_b", "c_c"))
    frame = pd.DataFrame({"c_b": [0, 1, 0, 1, 2, None], "c_c": [False, False, True] * 2})
    frame.loc[3, "c_c"] = True
    (cells,), readable = read_by_sql(database, [feature], frame)
    assert cells[:3].tolist() == [0, 1, 2] and readable.tolist() == [True] * 3 + [False] * 3


def test_a_file_is_scored_as_the_databases_own_loader_stores_it(database, tmp_path):
    random = np.random.default_rng(0)
    owns, price = random.random(900) < 0.5, random.integers(1_000, 3_000_000, 900) / 100
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 1_400, 900), "D")
    town = random.choice(["München", "Munchen", "back\\slash"], 900)
    written = {
        "owns": np.where(owns, "Yes", "No"),
        "price": [f"{one:,.2f} €".translate(str.maketrans(",.", ".,")) for one in price],
        "opened": days.strftime("%d/%m/%Y"),
        "zip": random.choice(["00501", "01234", "90210"], 900),
        "town": town,
    }
    y = (
        owns
        + price / 9_000
        + days.day_of_week / 3
        + (written["zip"] == "00501")
        + (town == town[0])
    )
    pd.DataFrame(written | {"y": y.round()}).to_csv(
        tmp_path / "a.csv", sep=";", index=False, lineterminator="\n"
    )
    frame = ec.read_table(tmp_path / "a.csv").frame
    model = ec.train(ec.prepare(frame, "y", task="regression"), n_estimators=40)
    assert {"owns", "price", "opened (weekday)", "zip", "town"} <= set(model.features)
    database.load_csv(tmp_path / "a.csv", ";")
    got = database.query(scorecard_sql(model, dialect=database.dialect))
    np.testing.assert_allclose(got["prediction"], model.predict(frame), atol=1e-9)


def test_every_word_that_the_reader_takes_for_a_gap_is_one(database):
    frame = pd.DataFrame({"n": MISSING_MARKERS, "d": MISSING_MARKERS})
    values, readable = read_by_sql(database, [Feature("n"), *date_features("day_first")], frame)
    assert readable.all() and np.isnan(values).all()


def test_a_row_with_a_cell_that_cannot_be_read_gets_null(database):
    model, data = trained()
    frame = data.test.dropna().head(3).astype({"age": str, "when": str})
    frame.iloc[0, 0], frame.iloc[1, frame.columns.get_loc("when")] = "1,234", "03/04/2024"
    sql = scorecard_sql(model, dialect=database.dialect)
    assert database.run(sql, frame)["prediction"].isna().tolist() == [True, True, False]
    with pytest.raises(Exception, match=r"(?i)column"):
        database.run(sql, frame.drop(columns="age"))


@pytest.mark.parametrize(
    "step",
    [
        Link("interpolated", knots=(-1.0, 0.0, 0.5, 2.0), values=(0.0, 0.2, 0.2, 1.0)),
        Link("power", 1.5),
        Link("yeo_johnson", 0.5),
        Link("yeo_johnson", 0.0),
        Link("logit"),
    ],
)
def test_a_chain_of_links(database, step):
    model, data = trained("spend")
    chain = Link("chain", steps=(Link("linear", 0.5, shift=-1.5), step))
    linked = Model(replace(model.description, link=chain), model.ensemble, None, data.train)
    assert_same(linked, database, data.test)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_as_one_select_of_the_users_columns(dialect):
    model = ec.train(prepared("band"), n_estimators=12)
    sql = scorecard_sql(model, keep=["it`s [an] id"], dialect=dialect)
    (query,) = sqlglot.parse(sql, dialect)
    assert query.named_selects[:3] == ["it`s [an] id", "raw", "prediction"]
    stored = {one.name for one in query.find_all(sqlglot.exp.Column) if one.table == "data"}
    assert "age" in stored and stored <= {"it`s [an] id", *model.schema.inputs}


def test_what_a_query_cannot_do_is_refused(tmp_path):
    waits = pd.DataFrame(
        {"wait": pd.to_timedelta(np.arange(99) % 9, "min"), "y": np.arange(99) % 9 / 2}
    )
    with pytest.raises(ec.InputError, match="'wait' is a duration"):
        scorecard_sql(ec.train(ec.prepare(waits, "y"), n_estimators=5))
    with pytest.raises(ec.InputError, match="no dialect 'oracle'"):
        scorecard_sql(trained()[0], dialect="oracle")
    with pytest.raises(ec.InputError, match="are for SQL"):
        write_scorecard(trained()[0], tmp_path / "card.xlsx", dialect="mysql")
