"""The public data sets, and one table in the many forms in which people save it."""

import csv

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from explain_core.data.reading import read_table

SAME_AS_PLAIN = """blank_lines bom cp1252 currency euro_cp1252 percent plain semicolon
    semicolon_decimal_comma separator_only_rows thousands_comma thousands_point title_rows_padded
    title_rows_short totals_row utf16_tab"""


@pytest.fixture
def form(data_dir):
    return lambda name: read_table(data_dir / "forms" / f"{name}.csv")


@pytest.fixture
def plain(data_dir):
    return pd.read_csv(data_dir / "forms" / "plain.csv")


def test_bike_sharing_reads_the_same_after_excel_saved_it(data_dir):
    frame = read_table(data_dir / "bike_sharing_hour.csv").frame
    assert frame.shape == (17_379, 17)
    assert frame["cnt"].sum() == 3_292_679
    assert frame["dteday"].iloc[-1] == pd.Timestamp("2012-12-31")
    assert_frame_equal(read_table(data_dir / "bike_sharing_hour_excel_resaved.csv").frame, frame)


def test_taiwan_credit_reads_the_same_from_the_workbook_with_two_headers(data_dir):
    frame = read_table(data_dir / "taiwan_credit.csv").frame
    assert frame.shape == (30_000, 25)
    assert frame["default payment next month"].sum() == 6_636
    assert frame["LIMIT_BAL"].mean() == pytest.approx(167_484.32, abs=0.005)
    workbook = read_table(data_dir / "taiwan_credit_two_headers.xlsx")
    assert_frame_equal(workbook.frame, frame)
    assert workbook.options.header_row == 2


def test_california_housing(data_dir):
    frame = read_table(data_dir / "california_housing.csv").frame
    assert frame.shape == (20_640, 10)
    assert frame["total_bedrooms"].isna().sum() == 207
    assert frame["ocean_proximity"].value_counts()[["<1H OCEAN", "ISLAND"]].tolist() == [9_136, 5]


@pytest.mark.parametrize("name", ["adult.csv", "adult_original_no_header.csv"])
def test_adult(data_dir, name):
    frame = read_table(data_dir / name).frame
    assert frame.shape == (32_561, 15)
    assert (frame.iloc[:, -1] == ">50K").sum() == 7_841
    assert (frame == "?").any().sum() == 3
    assert frame.select_dtypes("number").shape[1] == 6


def test_wine_quality(data_dir):
    path = data_dir / "winequality-white.csv"
    assert_frame_equal(read_table(path).frame, pd.read_csv(path, sep=";"))


@pytest.mark.parametrize(("name", "dates"), [("penguins", []), ("penguins_raw", ["Date Egg"])])
def test_penguins(data_dir, name, dates):
    path = data_dir / f"{name}.csv"
    expected = pd.read_csv(path, parse_dates=dates).astype(dict.fromkeys(dates, "datetime64[us]"))
    assert_frame_equal(read_table(path).frame, expected)


@pytest.mark.parametrize("name", SAME_AS_PLAIN.split())
def test_forms_of_the_plain_table(form, plain, name):
    assert_frame_equal(form(name).frame, plain, check_exact=True)


def test_what_was_assumed_is_told(form):
    assert form("percent").units == {"amount": "%"}
    assert form("euro_cp1252").units == {"amount": "€"}
    assert "last row was left out" in form("totals_row").notes[0]
    assert "unknown" in form("late_text").notes[0]
    assert "order is unclear" in form("month_first_ambiguous").notes[0]
    assert form("plain").notes == []


def test_forms_that_change_the_plain_table(form, plain):
    amounts = plain["amount"]
    assert form("thousands_point_integers").frame["amount"].equals(amounts.astype(int))
    assert_frame_equal(form("one_column").frame, plain[["amount"]])
    for name, columns in [("duplicate", ["id", "x", "x (2)"]), ("blank", ["column_1", "city"])]:
        frame = form(f"{name}_header").frame
        assert list(frame)[: len(columns)] == columns
        assert_frame_equal(frame.set_axis(plain.columns, axis=1), plain)
    short = form("short_last_fields").frame["amount"]
    assert short.dropna().equals(amounts.drop(4))


@pytest.mark.parametrize(
    "name", ["leading_zero", "country_NA", "hash_and_apostrophe", "late_quoted_comma"]
)
def test_text_stays_as_written(form, data_dir, name):
    with (data_dir / "forms" / f"{name}.csv").open(newline="") as file:
        written = list(csv.reader(file))[1:]
    assert form(name).frame.astype(str).to_numpy().tolist() == written


def test_numbers_with_one_odd_cell(form):
    assert form("NA_in_numbers").frame["x"].isna().sum() == 1
    late = form("late_text").frame["x"]
    assert (late.dtype, len(late), late.isna().sum()) == (float, 30_000, 1)
    assert (form("late_decimal").frame["x"] == 2.5).sum() == 1
    assert form("semicolon_commas_in_header").frame["price, EUR"].tolist() == [
        number + 0.5 for number in range(40)
    ]


def test_dates(form):
    for name in ("day_first", "month_first"):
        assert form(name).frame["day"].tolist() == list(pd.date_range("2024-01-02", periods=40))
    months = pd.date_range("2020-01-01", periods=40, freq="MS")
    assert form("month_first_ambiguous").frame["day"].tolist() == list(months)
    assert set(form("month_first_clear_after_25000").frame["day"].dt.month) == {1}
