"""A value can be typed as the pages print it."""

import math

import pytest

from explain_core.data.reading.notation import Notation
from explain_core.data.schema import Feature
from explain_core.data.typed import typed_date, typed_number, typed_rows, typed_value
from explain_core.errors import InputError
from explain_core.text.numbers import number, number_text

WEEKDAY = Feature("day (weekday)", date_column="day", date_part="weekday")
MONTH = Feature("day (month)", tuple(range(1, 13)), date_column="day", date_part="month")
WEIGHT = Feature("weight", notation=Notation("number", decimal=",", grouped=True, unit="kg"))
SHARE = Feature("share", notation=Notation("number", percent="fraction"))
PLAN = Feature("plan", ("Gold", "Missing", "Other"), pooled=True)


@pytest.mark.parametrize("value", [200_000, -1234.5, 1.234, 2024, 0.000012, 12_345_678, 1e-9])
def test_a_printed_number_reads_back(value):
    assert typed_number(number(value, 9, signed=True)) == value
    assert typed_value(WEIGHT, number_text(value)) == value


@pytest.mark.parametrize(
    ("feature", "text", "value"),
    [
        (WEEKDAY, "Sunday", 6),
        (WEEKDAY, " mon", 0),
        (WEEKDAY, "9", 9),
        (MONTH, "Sept", 9),
        (MONTH, "3", 3),
        (WEIGHT, "70,5 KG", 70.5),
        (SHARE, "25%", 0.25),
        (Feature("rate", unit="%"), "25%", 25),
        (Feature("limit", unit="NT dollars"), "200,000 NT dollars", 200_000),
        (Feature("limit"), "$1,200", 1200),
        (PLAN, "gold ", "Gold"),
        (PLAN, "missing", "Missing"),
        (PLAN, "Other", "Other"),
    ],
)
def test_values(feature, text, value):
    assert typed_value(feature, text) == value


def test_no_value():
    assert all(math.isnan(typed_value(one, "missing")) for one in (WEIGHT, WEEKDAY, MONTH))


@pytest.mark.parametrize(
    ("feature", "text", "told"),
    [
        (WEIGHT, "150 lb", "in kg"),
        (Feature("x"), "25%", "without a unit"),
        (Feature("x"), "200k", "not a number"),
        (Feature("x"), "inf", "not a number"),
        (Feature("x"), "1,2,3", "not a number"),
        (WEEKDAY, "March", "Monday to Sunday"),
        (MONTH, "13", "no level"),
        (PLAN, "Tin", "no level"),
    ],
)
def test_what_cannot_be_meant_is_refused(feature, text, told):
    with pytest.raises(InputError, match=told):
        typed_value(feature, text)


def test_dates():
    assert typed_date("31 Jan 2024") == typed_date("31/01/2024") == "2024-01-31"
    assert typed_date("2024-01-31 8:30") == "2024-01-31 08:30:00"
    assert typed_date("03/04/2024", Notation("date", date_order="day_first")) == "2024-04-03"
    with pytest.raises(InputError, match="either of two days"):
        typed_date("03/04/2024")


def test_row_numbers():
    assert typed_rows("12, 2,080; 7 12,", 3000) == [12, 2080, 7]
    assert typed_rows("3,4,50", 3000) == [3, 4, 50]
    for text in ("12,407", "5,2,080", "0", "1.5", "x", "-3"):
        with pytest.raises(InputError, match="not a row number"):
            typed_rows(text, 3000)
