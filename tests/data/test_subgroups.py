import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain_core.data.subgroups import Condition, Subgroup
from explain_core.errors import InputError

FRAME = pd.DataFrame(
    {
        "age": [20, 30, 45, np.nan],
        "rate": np.float32([0.1, 0.2, 0.3, np.inf]),
        "home": ["Rent", "own", None, "' or 1=1"],
        "insured": [True, False, True, False],
        "at": pd.to_datetime(["2024-01-01 00:00", "2024-01-31 23:59", "2024-02-01 00:00", None]),
        7: [1, 2, 3, 50_000],
    }
)


@pytest.mark.parametrize(
    ("condition", "rows", "label"),
    [
        (Condition("age", 30, 45), [1, 2], "age is 30 to 45"),
        (Condition("age", 30, 30), [1], "age is 30"),
        (Condition("age", low=45, missing=True), [2, 3], "age is at least 45 or missing"),
        (Condition("age", missing=True), [3], "age is missing"),
        (Condition("age", missing=True, exclude=True), [0, 1, 2], "age is not missing"),
        (Condition("age", high=20, exclude=True), [1, 2, 3], "age is above 20 or missing"),
        (Condition("age", levels=[20, 45]), [0, 2], "age is 20 or 45"),
        (Condition("rate", high=0.1), [0], "rate is at most 0.1"),
        (Condition("home", levels=["Own"], missing=True), [1, 2], "home is Own or missing"),
        (Condition("home", levels="Rent", exclude=True), [1, 2, 3], "home is not Rent"),
        (Condition("home", levels=["' or 1=1"]), [3], "home is ' or 1=1"),
        (Condition("home", levels=list("abcde")), [], "home is a, b, c or 2 others"),
        (Condition("insured", levels=[True]), [0, 2], "insured is True"),
        (Condition("at", high="2024-01-31"), [0, 1], "at is 2024-01-31 or earlier"),
        (Condition("at", low="2024-01-31T12:00"), [1, 2], "at is 2024-01-31 12:00:00 or later"),
        (Condition("at", missing=True), [3], "at is missing"),
        (Condition("at (month)", levels=[2]), [2], "at (month) is 2"),
        (Condition("rate", low=-3116, high=0.1), [0], "rate is −3,116 to 0.1"),
        (Condition(7, low=10_000), [3], "7 is at least 10,000"),
    ],
)
def test_a_condition_picks_its_rows_and_says_so(condition, rows, label):
    assert np.flatnonzero(condition.mask(FRAME)).tolist() == rows
    assert condition.label == label
    subgroup = Subgroup([condition])
    assert {Subgroup.from_json(subgroup.to_json())} == {subgroup}


def test_a_subgroup_meets_all_its_conditions():
    subgroup = Subgroup([Condition("age", low=25), Condition("insured", levels=[True])])
    assert subgroup.mask(FRAME).tolist() == [False, False, True, False]
    assert subgroup.label == "age is at least 25 and insured is True"
    everyone = Subgroup.from_json("")
    assert (bool(everyone), everyone.label, everyone.mask(FRAME).all()) == (False, "Everyone", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"column":"age","low":3', "damaged"),
        ('{"column":"age"}', "damaged"),
        ('[{"column":"age","query":"age > 3"}]', "damaged"),
        ('[{"column":"age","levels":[[1]]}]', "damaged"),
        ("[" * 5000, "damaged"),
        ('[{"column":"age"}]', "is empty"),
        ('[{"column":"age","low":5,"high":1}]', "ends before it starts"),
        ('[{"column":"at","low":"2024-02-01","high":"2024-01-01"}]', "ends before it starts"),
        ('[{"column":"age","low":1,"high":"2024-01-01"}]', "mixes"),
        ('[{"column":"age","low":1,"levels":[1]}]', "both"),
        ('[{"column":"age","low":NaN}]', "finite"),
        ('[{"column":"age","low":"1 + 1"}]', "needs numbers or dates"),
        ('[{"column":"age > 3","low":1}]', "'age > 3' is missing"),
        ('[{"column":"home","low":1}]', "must hold numbers"),
        ('[{"column":"at","low":1}]', "must hold numbers"),
        ('[{"column":"age","low":"2024-01-01"}]', "must hold dates"),
        (str([{"column": "age", "low": n} for n in range(51)]).replace("'", '"'), "50 conditions"),
        (" " * 200_000, "too long"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_subgroup_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Subgroup.from_json(text).mask(FRAME)


NUMBERS = st.integers(-5, 5).map(lambda n: n / 2)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(NUMBERS | st.none()), NUMBERS, NUMBERS, st.booleans(), st.booleans())
def test_a_range_equals_a_plain_loop(cells, one, other, missing, exclude):
    low, high = sorted([one, other])
    expected = [(missing if cell is None else low <= cell <= high) != exclude for cell in cells]
    frame = pd.DataFrame({"x": pd.array(cells, dtype="Float64")})
    assert (
        Condition("x", low, high, missing=missing, exclude=exclude).mask(frame).tolist() == expected
    )
