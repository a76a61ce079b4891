"""Found subgroups: planted ones come first, and their conditions pick the counted rows."""

import numpy as np
import pandas as pd
import pytest
from random_trees import random_case

import explain_core as ec

PLANTED = {
    "region is north": lambda frame: frame["region"] == "north",
    "age is at least 60": lambda frame: frame["age"] >= 60,
    "income is missing": lambda frame: frame["income"].isna(),
    "age is at most 39 and region is east or north": lambda frame: (
        (frame["age"] < 40) & frame["region"].isin(["north", "east"])
    ),
}


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "price": random.uniform(-1, 1, 3000),
            "age": random.integers(20, 71, 3000),
            "region": random.choice(["north", "east", "south", "west"], 3000),
            "income": np.where(random.random(3000) < 0.15, np.nan, random.lognormal(10, 1, 3000)),
        }
    )


def explainer_of(people, outcome, depth):
    data = ec.prepare(people.assign(y=outcome), "y")
    return ec.Explainer(ec.train(data, max_depth=depth, n_estimators=150), people)


@pytest.mark.parametrize("label", PLANTED)
def test_a_planted_subgroup_is_found_first(people, label):
    inside = PLANTED[label](people)
    noise = np.random.default_rng(1).normal(0, 0.3, len(people))
    outcome = people["price"] * np.where(inside, -3, 1) + people["age"] / 20 + noise
    explainer = explainer_of(people, outcome, depth=3)

    found = explainer.segments("price")

    assert sorted(found.labels[0].split(" and ")) == label.split(" and ")
    assert (found.subgroups[0].mask(people) == inside).all()
    assert found.table["difference"].is_monotonic_decreasing
    for side, curve in ((inside, found.inside[0]), (~inside, found.outside[0])):
        np.testing.assert_allclose(curve, explainer.partial_dependence("price", rows=side).average)
    inner, outer = (
        curve - np.average(curve, weights=found.all_counts)
        for curve in (found.inside[0], found.outside[0])
    )
    between = inside.var(ddof=0) * np.average((inner - outer) ** 2, weights=found.all_counts)
    assert found.differences[0] == pytest.approx(np.sqrt(between), rel=0.05)


@pytest.mark.parametrize("depth", [1, 2])
def test_an_additive_model_has_none(people, depth):
    score = 2 * people["price"] + people["age"] / 10 - 5 + (people["region"] == "north")
    # The chance of one class bends with the other features, but that is only the link.
    outcome = score + np.random.default_rng(1).logistic(size=3000) * 0.2
    explainer = explainer_of(people, outcome > 0 if depth == 1 else outcome, depth)
    for name in people:
        found = explainer.segments(name)
        assert (found.subgroups, list(found.table)) == ((), ["label", "count", "difference"])
        assert found.table.empty


def test_the_segment_whose_prediction_differs_most_is_found_first(people):
    inside = (people["age"] >= 60) & (people["region"] == "west")
    explainer = explainer_of(people, people["price"] / 10 + 5 * inside, depth=2)

    found = explainer.segments()

    assert (found.subgroups[0].mask(people) == inside).all()
    assert found.averages[0] == pytest.approx(explainer.predict()[inside].mean())
    assert found.baseline == pytest.approx(explainer.predict().mean())


@pytest.mark.parametrize("seed", range(8))
def test_conditions_pick_exactly_the_rows_that_were_counted(seed):
    model, frame, _ = random_case(seed, depth=3, rows=300, outputs=1 + 2 * (seed % 2), trees=20)
    frame.loc[frame.index[:9], "x2"] = [np.inf, -np.inf][seed % 2]
    explainer, mask = ec.Explainer(model, frame), frame["x3"] != 0
    for name in [None, *frame]:
        found = explainer.segments(name, mask)
        assert found.subgroups
        assert [own.mask(frame[mask]).sum() for own in found.subgroups] == list(found.counts)
        assert all(one.column != name for own in found.subgroups for one in own.conditions)


def test_the_same_rows_are_not_listed_again_under_another_feature(people):
    people = people.assign(retired=(people["age"] >= 60) ^ (people.index % 50 == 0))
    outcome = 2 * (people["age"] >= 60) + people["retired"] + people["price"] / 2
    found = explainer_of(people, outcome, depth=1).segments()
    first, *others = (own.mask(people) for own in found.subgroups)
    assert first[people["age"] >= 60].mean() > 0.95
    assert others and all((first & own).sum() / (first | own).sum() <= 2 / 3 for own in others)
