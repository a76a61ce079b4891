"""Splits by time and by group, and copies of a row, in the test and in every inner draw."""

from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from explain_core.data.preparation import prepare
from explain_core.data.splitting import Split
from explain_core.errors import InputError


def visits(rows=1200, seed=0):
    random = np.random.default_rng(seed)
    customer = random.integers(0, rows // 6, rows)
    return pd.DataFrame(
        {
            "customer": [f"C{number}" for number in customer],
            "opened": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 300, rows), "D"),
            "x": random.normal(size=rows),
            "z": random.normal(size=rows),
            "y": (random.random(rows) < 0.2).astype(int),
        }
    )


def inner_draws(split):
    return [split.hold_out(0.15, 3), *split.folds(5, 3), *split.halves(2, 3)]


@pytest.mark.parametrize("seed", range(5))
def test_a_group_stays_on_one_side_of_every_draw(seed):
    data = prepare(visits(seed=seed), "y", group="customer", seed=seed)
    assert "customer" not in data.features
    assert set(data.train.customer).isdisjoint(data.test.customer)
    assert len(data.test) == pytest.approx(240, abs=12)
    assert data.test.y.mean() == pytest.approx(data.train.y.mean(), abs=0.06)
    for held in inner_draws(Split.of(data.split.is_test, data.frame, data.schema)):
        assert 0 < held.sum() < len(held)
        assert set(data.train.customer[held]).isdisjoint(data.train.customer[~held])
    assert (np.sum(data.split.folds(5), axis=0) == 1).all()


@pytest.mark.parametrize(
    "written",
    [
        lambda days: days,
        lambda days: days.dt.strftime("%Y-%m-%d"),
        lambda days: days.dt.day_of_year,
        lambda days: "2021-W" + (days.dt.day_of_year // 7).astype(str),
    ],
)
def test_the_latest_rows_are_tested_on_and_held_out(written):
    frame = visits()
    data = prepare(frame.assign(when=written(frame.opened)), "y", time="when", inactive="opened")
    train = data.train.opened
    assert "when" not in data.features
    assert train.max() < data.test.opened.min()
    assert len(data.test) == pytest.approx(240, abs=20)
    held = data.split.hold_out(0.15, 0)
    assert train[~held].max() < train[held].min()
    ends = [(train[fold].min(), train[fold].max()) for fold in data.split.folds(4)]
    assert all(one[1] < later[0] for one, later in pairwise(ends))


def test_with_a_time_and_a_group_the_test_rows_are_both_later_and_new():
    frame = visits().assign(
        customer=lambda rows: rows.customer + (rows.opened.dt.month // 3).astype(str)
    )
    data = prepare(frame, "y", time="opened", group="customer")
    assert data.train.opened.max() < data.test.opened.min()
    assert set(data.train.customer).isdisjoint(data.test.customer)
    assert f"{len(frame) - len(data.frame)} rows" in data.notes[-1]


def test_rows_without_a_time_are_left_out_and_counted():
    frame = visits()
    data = prepare(frame.assign(opened=frame.opened.mask(frame.index < 7)), "y", time="opened")
    assert data.notes[0] == "7 rows are left out, where the time 'opened' is missing."
    assert f"from {data.test.opened.min():%Y-%m-%d} on" in data.split.description


@pytest.mark.parametrize("numbered", [False, True])
def test_copies_stay_together_even_under_new_row_numbers(numbered):
    frame = pd.concat([visits(500).drop(columns="customer")] * 2, ignore_index=True)
    data = prepare(frame.assign(id=frame.index) if numbered else frame, "y")
    assert set(data.train.x).isdisjoint(data.test.x)
    assert len(data.test) == pytest.approx(200, abs=4)
    assert "500 of the rows are copies of others." in data.notes
    for held in inner_draws(data.split):
        assert set(data.train.x[held]).isdisjoint(data.train.x[~held])


def test_rows_that_agree_by_chance_are_split_as_any_others():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, [6, 9, 40, 2], (3000, 4)))
    assert frame.duplicated().mean() > 0.2
    _, test = train_test_split(frame.index, test_size=0.2, random_state=0, stratify=frame[3])
    assert prepare(frame, 3).test_positions.tolist() == sorted(test)


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        ({}, {"time": "customer"}, "cannot tell which rows are later"),
        ({"opened": 5}, {"time": "opened"}, "same in every row"),
        ({"opened": np.nan}, {"time": "opened"}, "'opened' is missing in all"),
        ({"opened": lambda rows: rows.y}, {"time": "opened"}, "all have the same 'y'"),
        ({"customer": "one"}, {"group": "customer"}, "too few different values"),
        ({"customer": np.arange(1200) % 3}, {"group": "customer", "time": "opened"}, "not by both"),
        ({}, {"group": "y"}, "cannot be the group column"),
        ({}, {"time": "opend"}, "Did you mean 'opened'"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(columns, keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(visits().assign(**columns), "y", **keywords)


@pytest.mark.parametrize(
    ("written", "start"),
    [
        (lambda days: days, "2021-09-01"),
        (lambda days: days, pd.Timestamp("2021-09-01")),
        (lambda days: days, "1 Sep 2021"),
        (lambda days: days.dt.strftime("%d.%m.%Y"), "September 2021"),
        (lambda days: days.dt.day_of_year + 1000, "1,244"),
        (lambda days: days.dt.strftime("2021-M%m"), "2021-m09"),
    ],
)
def test_the_test_rows_can_start_at_a_stated_time(written, start):
    frame = visits()
    later = frame.index[frame["opened"] >= "2021-09-01"]
    frame["opened"] = written(frame["opened"])
    data = prepare(frame, "y", time="opened", test_from=start)
    assert data.test.index.equals(later)
    assert prepare(frame, **asdict(data.setup)).test.index.equals(later)


def test_a_stated_start_goes_by_the_guessed_time_and_says_so():
    data = prepare(visits(), "y", test_from="2021-09-01")
    assert data.train["opened"].max() == pd.Timestamp("2021-08-31")
    assert "held back as the latest by 'opened', from 2021-09-01 on" in data.notes[-1]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"test_from": "2021-01-01"}, "runs from 2021-01-01 to 2021-10-27"),
        ({"test_from": "2022-01-01"}, "cannot start at '2022-01-01'"),
        ({"test_from": "03/04/2021"}, "either of two days"),
        ({"test_from": "2021-09-01", "test_size": 0.2}, "either the test share or"),
        ({"test_from": "2021-09-01", "time": "x"}, "not a number"),
    ],
)
def test_a_start_that_cannot_be_kept_is_refused(keywords, cause):
    with pytest.raises(InputError, match=cause):
        prepare(visits(), "y", **keywords)
