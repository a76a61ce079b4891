import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import preprocessing

from explain_core.data.columns import text_names
from explain_core.data.levels import fit_levels
from explain_core.data.scaling import SCALINGS, Scaler
from explain_core.data.schema import Feature, Schema, Target
from explain_core.errors import InputError

NAN = np.nan
HOUR = Feature("a (hour)", date_column="a", date_part="hour")
SEEDED = settings(derandomize=True, deadline=None, max_examples=50)


def values(feature, cells):
    return feature.values(pd.DataFrame({"a": cells}))


def schema_of(*names):
    return Schema(tuple(map(Feature, names)), Target("y", "regression"))


def test_float_columns_are_not_copied():
    frame = pd.DataFrame({"a": [0.1, NAN], "b": np.float32([0.1, NAN])})
    wide, narrow = schema_of("a", "b").columns(frame, keep_float32=True)
    assert np.shares_memory(wide, frame["a"].to_numpy())
    assert np.shares_memory(narrow, frame["b"].to_numpy())
    assert schema_of("b").columns(frame)[0].dtype == np.float64
    with pytest.raises(ValueError, match="read-only"):
        wide[0] = 5


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([np.inf, -np.inf, NAN], [np.inf, -np.inf, NAN]),
        (pd.array([True, False, None]), [1, 0, NAN]),
        (pd.array([1, 2, None], dtype="int8[pyarrow]"), [1, 2, NAN]),
        (pd.Categorical([5, 7, None]), [5, 7, NAN]),
        ([Decimal("1.5"), 2, pd.NA], [1.5, 2, NAN]),
        (["1.5", " 2", ""], [1.5, 2, NAN]),
        ([None, None], [NAN, NAN]),
    ],
)
def test_numbers_come_from_any_dtype(cells, expected):
    np.testing.assert_array_equal(values(Feature("a"), cells), expected)


@pytest.mark.parametrize("cells", [["1", "n/a"], pd.to_datetime(["2024-01-01"]), [[1], [2]]])
def test_what_is_no_number_is_refused(cells):
    with pytest.raises(InputError, match="'a' must hold numbers"):
        values(Feature("a"), cells)


@pytest.mark.parametrize(
    ("levels", "cells", "expected"),
    [
        (("Own", "Rent"), [" rent", "OWN", "Boat", "", None], [1, 0, 2, NAN, NAN]),
        (("a", "A"), ["A", "a"], [1, 0]),
        ((3, 4.5), ["3", "3.0", "03", "4.50", "7"], [0, 0, 0, 1, 2]),
        (("3", "00501"), ["501", "03"], [2, 2]),
        (("2024-03-01",), pd.to_datetime(["2024-03-01"]), [0]),
        (("3", "00501"), [3.0, NAN], [0, NAN]),
        (("00501", "10001"), [501, 10001, 7], [0, 1, 2]),
        ((False, True), ["TRUE", "false", 1, "0"], [1, 0, 1, 0]),
        (("x", "y"), pd.Categorical(["y", None], categories=["z", "y"]), [1, NAN]),
    ],
)
def test_levels_match_however_they_are_written(levels, cells, expected):
    np.testing.assert_array_equal(values(Feature("a", levels), cells), expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["rent", "Rent", "Rent ", "Rent", "own", ""], ("own", "Rent")),
        (["A10", "A2", 7, 0.5], (0.5, 7, "A2", "A10")),
        (["March", "Jan", "Sept", "Feb"], ("Jan", "Feb", "March", "Sept")),
        (pd.Categorical(["hi", "lo"], ["lo", "mid", "hi"], ordered=True), ("lo", "hi")),
    ],
)
def test_levels_are_merged_and_put_in_order(cells, expected):
    assert fit_levels(pd.Series(cells)) == (expected, False)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-01 23:15", "2024-03-02", None],
        ["2024-03-02T01:15:00+02:00", "2024-03-02T00:00:00Z", ""],
        ["3/13/2024 23:15", "3/14/2024 00:00", None],
        [datetime.datetime(2024, 3, 1, 23), datetime.date(2024, 3, 2), None],
        pd.to_datetime(["2024-03-01 08:15", "2024-03-02 09:00", None]).tz_localize("Asia/Tokyo"),
    ],
)
def test_dates_may_come_as_text_and_zones_become_utc(cells):
    np.testing.assert_array_equal(values(HOUR, cells), [23, 0, NAN])


def test_an_empty_column_of_dates_is_missing():
    np.testing.assert_array_equal(values(HOUR, [NAN, NAN]), [NAN, NAN])


@pytest.mark.parametrize("cells", [["01/02/2024"], ["soon"], [2024], [45_000.5]])
def test_unclear_dates_are_refused(cells):
    with pytest.raises(InputError, match="'a' must hold dates"):
        values(HOUR, cells)


def test_every_missing_column_is_named():
    with pytest.raises(InputError, match="columns 'b' and 'c' are missing"):
        schema_of("a", "b", "c").columns(pd.DataFrame({"a": [1]}))
    with pytest.raises(InputError, match="column 'b' is missing"):
        schema_of("a", "b").columns(pd.DataFrame({"a": [1]}))


@SEEDED
@given(st.lists(st.sampled_from(["x", "x (2)", "x (3)", "", " ", "column_1", 1, "1"])))
def test_names_become_distinct_and_then_stay(names):
    made = text_names(names)
    assert len(set(made)) == len(names)
    assert all(name.strip() for name in made)
    assert text_names(made) == made


def shares_below(amounts):
    """QuantileTransformer's rule. Since scikit-learn 1.10 it has another kind of quantile."""
    shares = np.linspace(0, 1, 1_000)
    return np.interp(amounts, pd.Series(amounts[:, 0]).quantile(shares), shares)


@pytest.mark.parametrize(
    ("method", "reference"),
    [
        ("standardize", preprocessing.StandardScaler()),
        ("minmax", preprocessing.MinMaxScaler()),
        ("quantile", preprocessing.FunctionTransformer(shares_below)),
        ("log1p", preprocessing.FunctionTransformer(np.log1p)),
    ],
)
def test_scalers_agree_with_scikit_learn_and_invert(method, reference):
    amounts = np.append(np.random.default_rng(0).lognormal(size=3000), NAN)
    scaler = Scaler.fit(method, amounts)
    expected = reference.fit_transform(amounts[:, None])[:, 0]
    np.testing.assert_allclose(scaler.apply(amounts), expected, atol=1e-9)
    np.testing.assert_allclose(scaler.invert(scaler.apply(amounts)), amounts)


@SEEDED
@given(st.sampled_from(SCALINGS), st.lists(st.floats()), st.lists(st.floats(allow_nan=False)))
def test_a_scaler_never_decreases_or_makes_gaps(method, fitted_on, probes):
    scaled = Scaler.fit(method, np.array(fitted_on)).apply(np.sort(probes))
    assert not np.isnan(scaled).any()
    assert (scaled[1:] >= scaled[:-1]).all()
