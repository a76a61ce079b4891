import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

from explain_core.data.guesses import guess_column, guess_target
from explain_core.data.profiles import ColumnProfile, profile_column
from explain_core.data.proposal import propose
from explain_core.data.reading import read_table
from explain_core.data.targets import resolve_target

RANDOM = np.random.default_rng(0)
BIKES = ("cnt", "regression", None, {"instant", "casual", "registered"})
TAIWAN = ("default payment next month", "binary", 1, {"ID"})
PENGUIN_EXTRAS = {"Sample Number", "Region", "Stage", "Individual ID", "Comments"}


@pytest.mark.parametrize(
    ("file", "target", "task", "positive", "off"),
    [
        ("bike_sharing_hour.csv", *BIKES),
        ("bike_sharing_hour_excel_resaved.csv", *BIKES),
        ("taiwan_credit.csv", *TAIWAN),
        ("california_housing.csv", "median_house_value", "regression", None, set()),
        ("adult.csv", "income", "binary", ">50K", set()),
        ("winequality-white.csv", "quality", "regression", None, set()),
        ("penguins.csv", "species", "multiclass", None, set()),
        ("penguins_raw.csv", "Species", "multiclass", None, PENGUIN_EXTRAS),
    ],
)
def test_guesses_on_real_files(data_dir, file, target, task, positive, off):
    frame = read_table(data_dir / file).frame
    assert guess_target(frame) == target
    proposal = propose(frame, target)
    assert (proposal.target.task, proposal.positive) == (task, positive)
    assert {name for name, guess in proposal.columns.items() if not guess.active} == off
    assert [leak.columns for leak in proposal.leaks] == (
        [("casual", "registered")] if target == "cnt" else []
    )


@pytest.mark.parametrize(
    ("name", "cells", "kind", "role"),
    [
        ("n", RANDOM.permutation(20), "numeric", "identifier"),
        ("n", RANDOM.choice(5000, 1000, replace=False), "numeric", "identifier"),
        ("CustomerID", RANDOM.integers(10**8, 10**9, 100), "numeric", "identifier"),
        ("salary", RANDOM.choice(10**6, 500, replace=False), "numeric", "feature"),
        ("tenure_months", np.arange(72), "numeric", "feature"),
        ("policy", 2**60 + np.arange(50), "categorical", "identifier"),
        ("shop", 2**60 + np.arange(50) % 3, "categorical", "feature"),
        ("MARRIAGE", np.arange(50) % 4, "categorical", "feature"),
        ("education", np.arange(50) % 20, "numeric", "feature"),
        ("year", np.arange(1900, 2020), "numeric", "feature"),
        ("number of rooms", RANDOM.integers(1, 30, 40), "numeric", "feature"),
        ("paid", RANDOM.normal(size=100), "numeric", "feature"),
        ("store_id", RANDOM.integers(100, 120, 500), "categorical", "feature"),
        ("email", [f"{n}@example.org" for n in range(50)], "categorical", "identifier"),
        ("town", [f"town {n % 3000}" for n in range(6000)], "categorical", "feature"),
        ("answer", ["I do not agree at all", "I agree"] * 20, "categorical", "feature"),
        ("ticked", ["x", None] * 20, "categorical", "feature"),
        ("rare", ["a"] * 200_000 + ["b"], "categorical", "feature"),
        ("country", ["UK", "uk "] * 20, "categorical", "constant"),
        ("gone", [np.nan] * 5, "numeric", "empty"),
        ("at", pd.date_range("2020", periods=50), "date", "feature"),
        ("part", ["2024-13-45", "2024-14-46"] * 9, "categorical", "feature"),
    ],
)
def test_the_kind_and_role_of_a_column(name, cells, kind, role):
    guess = guess_column(pd.Series(cells, name=name))
    assert (guess.kind, guess.role, bool(guess.reason)) == (kind, role, role != "feature")


@pytest.mark.parametrize(
    ("cells", "task", "classes"),
    [
        ([1, 1, 2], "binary", (1, 2)),
        ([1.0, 1.0, 0.0], "binary", (0, 1)),
        ([True, True, False], "binary", (False, True)),
        (["Yes", "Yes", "No"], "binary", ("No", "Yes")),
        (["Late", "Late", "Not late"], "binary", ("Not late", "Late")),
        (["stayed", "stayed", "left"], "binary", ("stayed", "left")),
        ([0, 1, 2], "multiclass", (0, 1, 2)),
        ([1, 2, 3, 4] * 30, "multiclass", (1, 2, 3, 4)),
        (pd.Categorical([10, 20, 40]), "multiclass", (10, 20, 40)),
        (RANDOM.poisson(0.8, 2000), "regression", ()),
        ([0.5, 1.5, 2.5], "regression", ()),
    ],
)
def test_the_task_and_the_positive_class(cells, task, classes):
    target = resolve_target(pd.Series(cells, name="y"))
    assert (target.task, target.classes) == (task, classes)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a", "b", "c"], "c"),
        (["Target", "b", "price"], "Target"),
        (["x", "y", "z"], "y"),
        (["a", "SalePrice", "size_y"], "SalePrice"),
        (["a", "b", "year"], "b"),
    ],
)
def test_the_likely_target(names, expected):
    frame = pd.DataFrame(RANDOM.normal(size=(30, 3)), columns=names).assign(id=range(30))
    assert guess_target(frame) == expected
    assert guess_target(frame[["id"]]) is None


def test_a_profile_of_numbers_is_their_histogram():
    numbers = RANDOM.normal(size=300)
    profile = profile_column(pd.Series([*numbers, *[np.nan] * 100], name="x"))
    counts, edges = np.histogram(numbers, 20)
    assert (profile.counts, profile.edges) == (tuple(counts), tuple(edges))
    assert (profile.missing_share, profile.distinct, profile.high) == (0.25, 300, numbers.max())


def test_whole_numbers_get_even_bars_and_an_outlier_does_not_squeeze_them():
    assert profile_column(pd.Series(np.arange(240) % 24)).counts == (10,) * 24
    profile = profile_column(pd.Series([*RANDOM.random(999), 1e9]))
    assert (sum(profile.counts), profile.high) == (1000, 1e9)
    assert max(profile.counts) < 100


@pytest.mark.parametrize(
    ("cells", "summary", "distinct", "missing"),
    [
        (["b", "a", "B", None], "b, a", 2, 0.25),
        (
            pd.to_datetime(["2024-02-01", None, "1999-12-31", None]),
            "1999-12-31 to 2024-02-01",
            2,
            0.5,
        ),
        ([12_500.5, 3, np.inf], "3 to 12,500", 2, 0),
        ([2007, 2009], "2007 to 2009", 2, 0),
        ([0.5, 0.5], "0.5", 1, 0),
        ([-1e308, 1e308], "-1e+308 to 1e+308", 2, 0),
        ([1e20, 1e20], "1e+20", 1, 0),
        ([np.inf, -np.inf], "No finite number", 0, 0),
        ([None, None], "Empty", 0, 1),
        (np.empty(0), "Empty", 0, 1),
    ],
)
@pytest.mark.filterwarnings("error")
def test_profiles_of_awkward_columns_survive_json(cells, summary, distinct, missing):
    profile = profile_column(pd.Series(cells, name="x"))
    assert (profile.summary, profile.distinct, profile.missing_share) == (
        summary,
        distinct,
        missing,
    )
    adapter = TypeAdapter(ColumnProfile)
    assert adapter.validate_json(adapter.dump_json(profile)) == profile
