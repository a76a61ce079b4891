"""Best changes against brute force over every value that occurs."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, in_partitions, trained

import explain_core as ec

ROWS = book(40, seed=6)


def by_brute_force(predict, options, changes, direction):
    settings = [
        dict(zip(names, values, strict=True))
        for count in range(changes + 1)
        for names in combinations(options, count)
        for values in product(*(options[name] for name in names))
    ]
    predicted = predict(pd.concat([ROWS.assign(**setting) for setting in settings]))
    return direction * (direction * predicted.reshape(len(settings), -1)).max(axis=0)


@pytest.mark.parametrize(
    ("target", "depth", "changes", "direction"),
    [
        ("left", 2, 1, -1),
        ("left", 4, 2, -1),
        ("left", 4, 3, -1),
        ("spend", 3, 2, 1),
        ("tier", 3, 2, 1),
    ],
)
def test_the_best_changes_equal_brute_force(target, depth, changes, direction):
    data = trained(target)[1]
    model, names = ec.train(data, max_depth=depth, n_estimators=25), ["plan", "fee", "region"]
    output = "B" if target == "tier" else None

    def predict(frame):
        return model.predict(frame)[:, 1] if output else model.predict(frame)

    explainer = ec.Explainer(model, data.train)
    table = explainer.levers(ROWS, names, direction, changes, output=output).table
    options = {name: data.train[name].unique() for name in names}
    np.testing.assert_allclose(table["prediction"], predict(ROWS))
    np.testing.assert_allclose(table["best"], by_brute_force(predict, options, changes, direction))
    np.testing.assert_allclose(table["best"], predict(ROWS.assign(**table[names])))
    assert (table[names] != ROWS[names]).sum(axis=1).max() == changes
    assert all(table[name].isin(options[name]).all() for name in names)
    for name in names:  # no change is idle
        undone = predict(ROWS.assign(**table[names].drop(columns=name)))
        assert (direction * (table["best"] - undone) > 0)[table[name] != ROWS[name]].all()


def test_limits_bind_and_partitions_equal_memory():
    model, data = trained()
    explainer = ec.Explainer(model, data.train)
    limits = {"age": (None, 41.5), "plan": ["basic", "Plus"]}
    table = explainer.levers(ROWS, ["age", "plan"], limits=limits).table
    helped = (table["best"] < table["prediction"]).sum()
    words = ec.describe(levers := explainer.levers(ROWS, ["age", "plan"], limits=limits))
    assert words.startswith(f"For {helped} of 40 rows") and len(ec.plot(levers).data[0].x) == 40
    options = {"age": np.arange(18.0, 42), "plan": ["basic", "plus"]}
    np.testing.assert_allclose(table["best"], by_brute_force(model.predict, options, 2, -1))
    assert ((table["age"] <= 41) | (table["age"] == ROWS["age"])).all()
    spread = ec.Explainer(model, in_partitions(data.train))
    parts = spread.levers(in_partitions(ROWS), ["age", "plan"], limits=limits).table.compute()
    pd.testing.assert_frame_equal(table, parts, check_dtype=False)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"direction": 0}, "-1 to lower"),
        ({"changes": 0}, "1 or more"),
        ({"limits": {"age": (1, 2)}}, "not among the levers"),
        ({"limits": {"fee": (900, None)}}, "within those limits"),
        ({"limits": {"fee": 5}}, "least and its greatest"),
        ({"limits": {"plan": ["silver"]}}, "no level 'silver'"),
    ],
)
def test_a_wrong_choice_is_refused(keywords, cause):
    model, data = trained()
    with pytest.raises(ec.InputError, match=cause):
        ec.Explainer(model, data.train).levers(ROWS, ["fee", "plan"], **keywords)
