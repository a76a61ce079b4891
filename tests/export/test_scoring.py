"""Scored rows have the library's predictions and the explainer's reasons, and keep their cells."""

import calendar
import csv
import datetime
import zipfile
from decimal import Decimal
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from export_models import AMOUNT, SHOP, awkward_rows, trained

import explain_core as ec
from explain_core.export.scoring import files, sources

read_excel = partial(pd.read_excel, engine="openpyxl")
READERS = {".csv": pd.read_csv, ".xlsx": read_excel, ".parquet": pd.read_parquet}
REASONS = ["reason_1", "reason_2", "reason_3"]
AMOUNTS = [f"{reason}_contribution" for reason in REASONS]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(sources, "_MOST_BATCH_ROWS", 64)
    monkeypatch.setattr(sources, "_PIECE_CELLS", 1_000)


def saved(frame, path):
    getattr(frame, {".xlsx": "to_excel"}.get(path.suffix, f"to_{path.suffix[1:]}"))(
        path, index=False
    )
    return path


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("target", "library", "depth"),
    [("late", "lightgbm", 2), ("spend", "xgboost", 5), ("band", "catboost", 2)],
)
def test_a_saved_model_gives_the_explainers_reasons(tmp_path, target, library, depth):
    model, data = trained(target, library, depth)
    model.save(tmp_path / "model")
    scored = ec.score(ec.load_model(tmp_path / "model"), data.test)
    explainer, expected = ec.Explainer(model, data.train), model.predict(data.test)
    classes = model.schema.target.classes if model.outputs > 1 else [None]
    if model.outputs > 1:
        chances = scored[[f"probability_{label}" for label in classes]]
        np.testing.assert_allclose(chances, expected, atol=1e-6)
        assert scored["prediction"].tolist() == [classes[at] for at in expected.argmax(axis=1)]
    else:
        np.testing.assert_allclose(scored["prediction"], expected, rtol=1e-4, atol=1e-5)
    for label in classes:
        own = scored if label is None else scored[scored["prediction"] == label]
        table = explainer.contributions(data.test.loc[own.index], output=label).table
        order = np.argsort(-table.abs().to_numpy(), axis=1)[:, :3]
        assert (own[REASONS].to_numpy() == table.columns.to_numpy()[order]).all()
        np.testing.assert_allclose(own[AMOUNTS], np.take_along_axis(table.to_numpy(), order, 1))
    by_age = scored[scored["reason_1"] == "age"]
    ages = by_age["age"].map(lambda age: "Missing" if np.isnan(age) else f"{age:g}")
    assert len(by_age) and by_age["reason_1_value"].tolist() == ages.tolist()


def test_the_model_file_keeps_counts_and_ranges_of_the_training_rows_only(tmp_path):
    model, data = trained()
    position = model.schema.position(AMOUNT)
    assert model.reference.rows == len(data.train)
    assert model.reference.ranges[position] == (data.train[AMOUNT].min(), data.train[AMOUNT].max())
    model.save(tmp_path / "model")
    with (
        zipfile.ZipFile(tmp_path / "model") as whole,
        zipfile.ZipFile(tmp_path / "bare", "w") as bare,
    ):
        assert whole.getinfo("reference.json").file_size < 3_000
        for name in ("glassboost.json", "trees"):
            bare.writestr(name, whole.read(name))
    with pytest.raises(ec.InputError, match="no record of its training rows"):
        ec.score(ec.load_model(tmp_path / "bare"), data.test)
    assert ec.import_model(tmp_path / "bare", data.train).reference == model.reference


@pytest.mark.parametrize(("target", "depth"), [("band", 2), ("spend", 5)])
def test_a_row_scores_the_same_to_the_last_bit_in_any_company(target, depth):
    model, _ = trained(target, "xgboost", depth)
    frame = awkward_rows(3_000, seed=3)
    whole = ec.score(model, frame)
    for part in (frame.iloc[[1234]], frame.iloc[::-7]):
        pd.testing.assert_frame_equal(
            ec.score(model, part), whole.loc[part.index], check_exact=True
        )


@pytest.mark.parametrize("given", READERS)
@pytest.mark.parametrize("wanted", READERS)
def test_every_kind_of_file_to_every_kind(tmp_path, small_batches, given, wanted):
    model, _ = trained()
    frame = awkward_rows(200, seed=4).iloc[:, ::-1].round({AMOUNT: 2}).replace("=1+1", "Rent")
    out, shares = tmp_path / f"out{wanted}", []
    data = saved(frame, tmp_path / f"in{given}")
    summary = ec.score_file(model, data, out, progress=lambda _, share: shares.append(share))
    got, expected = READERS[wanted](out), ec.score(model, frame)
    assert summary.rows == 200 and shares[-2:] == [192 / 200, 1]
    assert list(got) == list(expected) and got["reason_1"].tolist() == expected["reason_1"].tolist()
    np.testing.assert_allclose(got["prediction"], model.predict(frame))
    np.testing.assert_allclose(got[["age", AMOUNT]], frame[["age", AMOUNT]], rtol=1e-15)
    assert pd.to_datetime(got["when"], format="ISO8601").tolist() == frame["when"].tolist()
    assert got[SHOP].equals(frame[SHOP]) and got["member"].equals(frame["member"])
    assert set(tmp_path.iterdir()) == {data, out}


def test_cells_come_back_as_they_went_in(tmp_path):
    model, _ = trained()
    frame = awkward_rows(4, seed=5).assign(
        id=["007", "0012", "12345678901234567890", "1"],
        price=["1,234.50 €", "20.00 €", "N/A", "3 €"],
        gaps=["1.50", "NA", "2", "3"],
        words=[" Rent", "rent ", 'a "b"', "<r>x</r>"],
        prediction=["mine", "too", "and", "this"],
    )
    data = saved(frame, tmp_path / "in.csv")
    summary = ec.score_file(model, data, tmp_path / "out.csv")
    given, got = csv_rows(data), csv_rows(tmp_path / "out.csv")
    width = len(frame.columns)
    assert [row[:width] for row in got[1:]] == [
        [f"'{cell}" if cell == "=1+1" else cell for cell in row] for row in given[1:]
    ]
    assert got[0][width - 1 : width + 1] == ["prediction (input)", "prediction"]
    assert any("'prediction' is now 'prediction (input)'" in note for note in summary.notes)

    ec.score_file(model, data, tmp_path / "out.parquet")
    texts = ["zip", "id", "price", "gaps", "words"]
    assert pd.read_parquet(tmp_path / "out.parquet")[texts].equals(frame[texts])
    ec.score_file(model, data, tmp_path / "out.xlsx")
    sheet = read_excel(tmp_path / "out.xlsx", dtype=object, keep_default_na=False)
    assert sheet["gaps"].tolist() == [1.5, "NA", 2, 3]
    for name in ("zip", "id", "price", "words"):
        assert sheet[name].tolist() == frame[name].tolist()


def test_parquet_columns_keep_their_types(tmp_path):
    model, _ = trained()
    table = pa.Table.from_pandas(awkward_rows(2), preserve_index=False)
    extras = {
        "big": pa.array([2**60 + 1, None]),
        "money": pa.array([Decimal("0.10"), Decimal("12345678901234567.89")]),
        "tags": pa.array([["a"], []]),
        "zoned": pa.array([0, 1], pa.timestamp("ms", "Europe/Paris")),
        "wait": pa.array([datetime.timedelta(hours=1), None]),
        "kind": pa.array(["x", "y"]).dictionary_encode(),
    }
    for name, column in extras.items():
        table = table.append_column(name, column)
    pq.write_table(table, data := tmp_path / "in.parquet")
    for ending in READERS:
        ec.score_file(model, data, tmp_path / f"out{ending}")
    got = pq.read_table(tmp_path / "out.parquet")
    assert got.select(table.column_names).equals(pq.read_table(data))
    heading, first, _ = csv_rows(tmp_path / "out.csv")
    assert first[heading.index("big") :][:6] == [
        *(str(2**60 + 1), "0.10", "['a']", "1970-01-01 01:00:00+0100", "1:00:00", "x")
    ]
    sheet = read_excel(tmp_path / "out.xlsx", dtype=object)
    assert sheet["big"][0] == str(2**60 + 1)
    assert sheet["money"].tolist() == [0.1, "12345678901234567.89"]


def test_no_cell_or_heading_starts_a_formula(tmp_path):
    model, _ = trained()
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\t=1", "\uff1d1", "{=1}"]
    frame = awkward_rows(8).assign(**{"=heading": formulas, SHOP: "=1+1", "debt": -1.5})
    data = saved(frame, tmp_path / "in.parquet")
    ec.score_file(model, data, tmp_path / "out.csv", reasons=99)
    cells = [cell for row in csv_rows(tmp_path / "out.csv") for cell in row]
    assert {"'=heading", "-1.5", *(f"'{formula}" for formula in formulas[:-1])} <= set(cells)
    assert not any(cell.strip().startswith(("=", "+", "@")) for cell in cells)

    ec.score_file(model, data, tmp_path / "out.xlsx", reasons=99)
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert not any(cell.data_type == "f" for cell in cells)
    assert all(cell.quotePrefix for cell in cells if str(cell.value).startswith("="))
    assert set(formulas) <= {cell.value for cell in cells}


def test_unfamiliar_values_are_counted_and_marked(tmp_path, small_batches):
    model, data = trained()
    frame = data.train.head(200).reset_index(drop=True).astype({"grade": float})
    frame.loc[[0, 100, 199], SHOP] = ["Mars", "Venus", "Mars"]
    frame.loc[[0, 1, 150], "age"] = [17, 80, 200]
    frame.loc[5, "grade"] = np.nan
    summary = ec.score_file(model, saved(frame, tmp_path / "in.csv"), tmp_path / "out.csv")
    assert summary.counts == {
        (SHOP, "unseen"): 3,
        ("age", "below"): 1,
        ("age", "above"): 2,
        ("grade", "missing"): 1,
    }
    assert "3 rows outside the training range of 18 to 79 (1 below, 2 above)" in repr(summary)
    assert "3 rows with a level not seen in training, such as 'Mars' and 'Venus'" in repr(summary)
    cautions = pd.read_csv(tmp_path / "out.csv")["caution"].dropna()
    assert cautions.index.tolist() == [0, 1, 5, 100, 150, 199] and summary.cautioned == 6
    assert cautions[0] == f"age is below the training range; {SHOP} is a level not seen in training"


def test_many_features_outside_their_range_do_not_bury_the_other_notes(tmp_path, small_batches):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(100, size=(2000, 9)), columns=list("abcdefghi"))
    frame["shop"] = random.choice(["north", "south"], len(frame))
    frame["y"] = frame["a"] + random.normal(size=len(frame))
    model = ec.train(ec.prepare(frame, "y"), n_estimators=5)
    new = frame.head(200).copy()
    for name, rows in zip("abcdefgh", [1, 90, 4, 20, 2, 30, 150, 5], strict=True):
        new.loc[: rows - 1, name] = np.resize([-1, 100], rows)
    new.loc[7, "shop"] = "Mars"
    summary = ec.score_file(model, saved(new, tmp_path / "in.csv"), tmp_path / "out.csv")
    assert [note.split(" outside")[0] for note in summary.notes] == [
        "In 'b': 90 rows",
        "In 'd': 20 rows",
        "In 'f': 30 rows",
        "In 'g': 150 rows",
        "In 'h': 5 rows",
        "In 'shop': 1 row with a level not seen in training, such as 'Mars'.",
        "In 3 other features: at most 4 rows per feature",
    ]
    assert summary.counts["a", "below"] == 1
    assert pd.read_csv(tmp_path / "out.csv")["caution"][0].count("below the training range") == 8


def test_a_level_reads_the_same_whatever_stands_around_it(tmp_path):
    levels = np.resize(["NA", "DE", "Acme Inc", "true", "12"], 500)
    frame = pd.DataFrame({"code": levels, "y": np.resize([5.0, 1, 2, 3, 4], 500)})
    model = ec.train(ec.prepare(frame, "y", task="regression"), n_estimators=30)
    meant = {"NA": "NA", "ACME INC.": "Acme Inc", "TRUE": "true", "12": "12", "null": None}
    for written, level in meant.items():
        (tmp_path / "in.csv").write_text(f"id,code\n1,{written}\n")
        ec.score_file(model, tmp_path / "in.csv", tmp_path / "out.csv")
        expected = model.predict(pd.DataFrame({"code": [level]}))
        np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["prediction"], expected)


@pytest.mark.parametrize("odd_rows", [1, 20])
def test_a_word_among_numbered_levels_is_unseen_however_common(tmp_path, odd_rows):
    model, _ = trained()
    frame = awkward_rows(60).astype({"grade": object})
    frame.loc[1:odd_rows, "grade"], frame.loc[0, "grade"] = "3+", "?"
    summary = ec.score_file(model, saved(frame, tmp_path / "in.csv"), tmp_path / "out.parquet")
    assert summary.counts["grade", "unseen"] == odd_rows
    expected = model.predict(frame.replace({"grade": {"?": None}}))
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out.parquet")["prediction"], expected)


def test_levels_beyond_those_kept_are_counted_as_pooled(tmp_path):
    towns = np.resize([f"town {number}" for number in range(300)], 3_000)
    frame = pd.DataFrame({"town": towns, "y": np.arange(3_000) % 300 / 7})
    model = ec.train(ec.prepare(frame, "y"), n_estimators=5)
    rows = pd.DataFrame({"id": [1, 2], "town": [model.schema.features[0].levels[0], "Atlantis"]})
    summary = ec.score_file(model, saved(rows, tmp_path / "in.csv"), tmp_path / "out.csv")
    assert summary.notes == ["In 'town': 1 row with a rare or unseen level, scored as 'Other'."]
    assert pd.read_csv(tmp_path / "out.csv")["reason_1_value"].tolist() == rows["town"].tolist()


def test_a_european_file_is_read_as_it_was_meant(tmp_path):
    model, _ = trained()
    frame = awkward_rows(100, seed=6).round({AMOUNT: 2})
    frame.to_csv(
        tmp_path / "in.csv",
        sep=";",
        decimal=",",
        date_format="%d.%m.%Y %H:%M",
        encoding="cp1252",
        index=False,
    )
    ec.score_file(model, tmp_path / "in.csv", tmp_path / "out.parquet")
    got = pd.read_parquet(tmp_path / "out.parquet")
    np.testing.assert_allclose(got["prediction"], model.predict(frame))
    np.testing.assert_allclose(got[AMOUNT], frame[AMOUNT])


def test_a_failure_half_way_leaves_the_older_file(tmp_path, small_batches):
    model, _ = trained()
    frame = awkward_rows(200).astype({"age": "str"})
    frame.loc[190, "age"] = "old"
    data = saved(frame, tmp_path / "in.parquet")
    for ending in READERS:
        (out := tmp_path / f"out{ending}").write_text("older")
        with pytest.raises(ec.InputError, match="'age' must hold numbers, but it holds 'old'"):
            ec.score_file(model, data, out)
        assert out.read_text() == "older"
    assert len(list(tmp_path.iterdir())) == 4


def test_what_cannot_be_scored_is_refused_by_name(tmp_path, monkeypatch):
    model, _ = trained()
    frame = awkward_rows(30)
    data = saved(frame, tmp_path / "in.csv")
    short = saved(frame.drop(columns=["age", "when"]), tmp_path / "short.parquet")
    monkeypatch.setattr(files, "MOST_ROWS", 30)
    for message, given, out, options in [
        ("columns 'age' and 'when' are missing", short, "out.csv", {}),
        (
            "column 'zip' is missing",
            saved(frame.drop(columns="zip"), tmp_path / "z.csv"),
            "o.csv",
            {},
        ),
        ("must end in .csv or .xlsx or .parquet", data, "out.json", {}),
        ("is the data", data, "in.csv", {}),
        ("cannot be written", data, "nowhere/out.csv", {}),
        ("a sheet holds 29", data, "out.xlsx", {}),
        ("reasons must be 0 or more", data, "out.csv", {"reasons": -1}),
        ("Parquet only", data, "out.csv", {"scheduler": "inproc://unused"}),
        ("no rows", saved(frame.head(0), tmp_path / "empty.parquet"), "out.csv", {}),
        ("Cannot open", tmp_path / "absent.csv", "out.csv", {}),
    ]:
        before = set(tmp_path.iterdir())
        with pytest.raises(ec.InputError, match=message):
            ec.score_file(model, given, tmp_path / out, **options)
        assert set(tmp_path.iterdir()) == before


def test_a_data_set_scores_the_same_on_a_cluster(tmp_path, small_batches, cluster):
    model, _ = trained("band")
    frame = awkward_rows(900, seed=7).assign(id=range(900))
    frame.loc[::100, SHOP] = "Mars"
    frame.to_parquet(data := tmp_path / "data", partition_cols=["grade"], row_group_size=100)
    local = ec.score_file(model, data, tmp_path / "local.parquet")
    expected = pd.read_parquet(tmp_path / "local.parquet")
    in_order = expected.set_index("id").sort_index()
    np.testing.assert_allclose(in_order.filter(like="probability_"), model.predict(frame))

    address = cluster.scheduler_address
    for name in ("one.parquet", "parts"):
        assert ec.score_file(model, data, tmp_path / name, scheduler=address) == local
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / name), expected, check_exact=True)
    assert len(list((tmp_path / "parts").iterdir())) > 4
    with pytest.raises(ec.InputError, match="a folder that holds files"):
        ec.score_file(model, data, tmp_path / "parts", scheduler=address)
    bad = saved(frame.assign(age="old"), tmp_path / "bad.parquet")
    with pytest.raises(ec.InputError, match="must hold numbers"):
        ec.score_file(model, bad, tmp_path / "never", scheduler=address)
    assert not (tmp_path / "never").exists()


def test_a_european_file_comes_back_as_it_came(tmp_path):
    model, _ = trained()
    frame = awkward_rows(40, seed=8).round({AMOUNT: 2}).assign(remark=["-20 €", "=1+1"] * 20)
    frame[SHOP] = "Rent"
    frame.to_csv(data := tmp_path / "in.csv", sep=";", decimal=",", index=False)
    summary = ec.score_file(model, data)
    assert (summary.path.name, summary.apostrophes) == ("in scored.csv", 20)
    assert "An apostrophe was put before 20 cells" in repr(summary)
    given, got = (pd.read_csv(path, sep=";", dtype=str) for path in (data, summary.path))
    pd.testing.assert_frame_equal(got[given.columns], given.replace("=1+1", "'=1+1"))
    numbers = pd.read_csv(summary.path, sep=";", decimal=",")
    np.testing.assert_allclose(numbers["prediction"], model.predict(frame))
    assert not got.filter(like="reason_").stack().str.contains(".", regex=False).any()
    with pytest.raises(ec.InputError, match="is there already"):
        ec.score_file(model, data)
    ec.score_file(model, data, summary.path, plain_csv=True)
    np.testing.assert_allclose(pd.read_csv(summary.path)["prediction"], numbers["prediction"])


def test_a_workbooks_cells_keep_their_types(tmp_path):
    model, _ = trained()
    kept = ["123", 1.234, datetime.datetime(2024, 1, 31, 8), True, "True", 0.075, "-5%", None]
    book = openpyxl.load_workbook(saved(awkward_rows(8), tmp_path / "in.xlsx"))
    for row, value in enumerate(["kept", *kept], 1):
        book.active.cell(row, 11, value)
    book.active.cell(7, 11).number_format = "0.0%"
    book.save(tmp_path / "in.xlsx")
    sheet = openpyxl.load_workbook(ec.score_file(model, tmp_path / "in.xlsx").path).active
    assert [(type(cell.value), cell.value) for cell in sheet["K"][1:]] == [
        (type(v), v) for v in kept
    ]
    assert "%" in sheet["K7"].number_format
    ec.score_file(model, tmp_path / "in.xlsx", tmp_path / "out.csv")
    assert [row[10] for row in csv_rows(tmp_path / "out.csv")[1:]] == [
        *("123", "1.234", "2024-01-31 08:00:00", "True", "True", "7.5%", "-5%", "")
    ]


def test_labelled_codes_score_alike_from_spss_and_as_bare_codes(tmp_path):
    frame = pd.DataFrame({"sex": np.resize([1, 2], 200), "y": np.resize([10.0, 20, 11, 21], 200)})
    labels = {"sex": {1: "Male", 2: "Female"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    table = ec.read_table(tmp_path / "a.sav").frame
    model = ec.train(ec.prepare(table, "y", task="regression"), n_estimators=10)
    for data in (tmp_path / "a.sav", saved(frame, tmp_path / "codes.csv")):
        scored = pd.read_csv(ec.score_file(model, data).path)
        np.testing.assert_allclose(scored["prediction"], model.predict(table))
        assert scored["reason_1_value"][:2].tolist() == ["Male", "Female"]


def test_an_unreadable_cell_and_a_date_without_its_time_are_cautioned(tmp_path):
    model, data = trained()
    frame = data.train.dropna().head(30).reset_index(drop=True).astype({"age": object})
    frame.loc[[3, 4], "age"] = ["old", "n/a"]
    summary = ec.score_file(model, saved(frame, tmp_path / "in.csv"))
    assert summary.counts == {("age", "unread"): 1}
    assert pd.read_csv(summary.path)["caution"][3] == "age could not be read, and counts as missing"
    days = frame.assign(age=40, when=frame["when"].dt.date).replace("=1+1", "Rent")
    for name in ("days.csv", "days.parquet", "days.xlsx"):
        counts = ec.score_file(model, saved(days, tmp_path / name)).counts
        assert counts == {("when (hour)", "untimed"): 30}
    assert ec.score(model, days)["caution"].str.contains("midnight").all()


@pytest.mark.parametrize("target", ["late", "spend", "band"])
def test_reasons_in_the_targets_units_are_the_explainers(target):
    model, data = trained(target)
    rows = data.test.head(50)
    scored, explainer = ec.score(model, rows, reasons=99), ec.Explainer(model, data.train)
    for at in range(0, len(rows), 10):
        row = scored.iloc[at]
        label = row["prediction"] if model.outputs > 1 else None
        table = explainer.contributions(rows, scale="response", output=label).table.iloc[at]
        names = row.filter(regex=r"^reason_\d+$").dropna()
        changes = row[[f"{column}_change" for column in names.index]].astype(float)
        # For many classes the file holds groups of training rows, not the rows themselves.
        near = 1e-8 if model.outputs == 1 else 1e-3
        np.testing.assert_allclose(changes, table[names.tolist()], atol=near)
    weekdays = scored.filter(like="_value").to_numpy()[
        scored.filter(regex=r"^reason_\d+$") == "when (weekday)"
    ]
    assert set(weekdays) <= {*calendar.day_name, "Missing"}


@pytest.mark.parametrize("favourable", [False, True])
def test_a_cut_off_selects_rows_and_leaves_only_adverse_reasons(favourable):
    model, data = trained()
    scored = ec.score(model.with_cutoff(ec.Cutoff(0.25, favourable)), data.test)
    assert scored["selected"].tolist() == (model.predict(data.test) >= 0.25).tolist()
    table = ec.Explainer(model, data.train).contributions(data.test).table.to_numpy()
    adverse = -np.sort(table if favourable else -table, axis=1)[:, :3]
    got = scored[AMOUNTS].to_numpy() * (-1 if favourable else 1)
    assert np.isnan(got).any() and np.nanmin(got) > 0
    np.testing.assert_allclose(got[adverse > 0.2], adverse[adverse > 0.2])
    both = ec.score(model, data.test, cutoff=0.25, direction=0)
    assert both[AMOUNTS].equals(ec.score(model, data.test)[AMOUNTS])
    with pytest.raises(ec.InputError, match="from 0 to 1"):
        ec.score(model, data.test, cutoff=25)


def test_exposure_gives_expected_totals_and_margins_give_intervals(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": random.integers(18, 80, 900), "years": random.uniform(0.1, 1, 900)}
    )
    frame["claims"] = random.poisson(frame["years"] * frame["age"] / 10)
    data = ec.prepare(frame, "claims", exposure="years")
    model = ec.with_intervals(ec.train(data, n_estimators=20), data)
    scored = pd.read_csv(ec.score_file(model, saved(frame, tmp_path / "in.csv")).path)
    np.testing.assert_allclose(scored["expected"], model.predict(frame) * frame["years"])
    np.testing.assert_allclose(scored[["low", "high"]], ec.intervals(model, data, frame))
    summary = ec.score_file(model, saved(frame[["age"]], tmp_path / "bare.csv"))
    assert "expected" not in pd.read_csv(summary.path) and "per unit of 'years'" in repr(summary)


@pytest.mark.parametrize("ending", READERS)
def test_names_match_in_any_letter_case_and_come_back_as_they_were(tmp_path, ending):
    model, _ = trained()
    frame = awkward_rows(20, seed=9).round({AMOUNT: 2}).replace("=1+1", "Rent")
    upper = frame.rename(columns=str.upper)
    data, expected = saved(upper, tmp_path / f"in{ending}"), model.predict(frame)
    for scored in (READERS[ending](ec.score_file(model, data).path), ec.score(model, upper)):
        assert list(scored)[: frame.shape[1]] == list(upper)
        np.testing.assert_allclose(scored["prediction"], expected)
    for table in (ec.read_table(data), ec.read_table(data, model=model)):
        np.testing.assert_allclose(model.predict(table), expected)
    with pytest.raises(ec.InputError, match="'age' is missing"):
        model.predict(upper.assign(Age=1))
