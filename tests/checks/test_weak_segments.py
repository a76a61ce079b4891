"""Weak segments: a planted one is found, and a right model has none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, in_partitions, trained

import explain_core as ec
from explain_core.diagnose.segments import weak_segments

LATER = book(8_000, seed=2)
PLANTS = {
    "two conditions": (LATER["age"] > 60) & (LATER["region"] == "west"),
    "a range of an unused feature": LATER["noise"].between(-0.3, 0.3) & (LATER["plan"] == "gold"),
    "two levels": LATER["region"].isin(["north", "east"]),
    "gaps": LATER["income"].isna(),
}


def drawn(model, frame, seed, planted=False):
    """The rows with outcomes that follow the model, but are higher where planted."""
    random, predicted = np.random.default_rng(seed), model.predict(frame)
    target = model.schema.target.name
    if target == "left":
        outcomes = (random.random(len(frame)) < predicted + 0.25 * planted).astype(int)
    elif target == "claims":
        outcomes = random.poisson(predicted * frame["years"] * (1 + planted))
    else:
        outcomes = predicted * (1 + planted) * random.lognormal(-0.5, 1, len(frame))
    return frame.assign(**{target: outcomes})


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.parametrize("target", ["left", "spend"])
def test_a_planted_segment_is_found_first(plant, target):
    model, planted = trained(target)[0], PLANTS[plant].to_numpy()
    frame = drawn(model, LATER, 0, planted)
    result = weak_segments(model, frame)
    found = result.subgroups[0].mask(frame)
    assert (found & planted).sum() / (found | planted).sum() > 0.75
    first = result.table.iloc[0]
    assert first["count"] == found.sum()
    assert first["actual"] == pytest.approx(frame[target][found].mean())
    assert first["predicted"] == pytest.approx(model.predict(frame)[found].mean())
    assert len(result.subgroups) == 1


def test_an_interaction_that_the_model_could_not_learn_comes_before_its_mirror_image():
    frame = book()[["age", "region", "plan", "spend"]]
    frame.loc[(frame["region"] == "west") & (frame["plan"] == "gold"), "spend"] *= 3
    model = ec.train(ec.prepare(frame, "spend"), max_depth=1, n_estimators=60)
    assert weak_segments(model, frame).labels[0] == "region is west and plan is gold"


def test_two_planted_segments_are_both_found():
    model, _ = trained()
    plants = PLANTS["two conditions"], PLANTS["gaps"]
    frame = drawn(model, LATER, 0, (plants[0] | plants[1]).to_numpy())
    masks = [subgroup.mask(frame) for subgroup in weak_segments(model, frame).subgroups]
    assert [
        max((mask & own).sum() / (mask | own).sum() for mask in masks) > 0.7 for own in plants
    ] == [True] * 2


@pytest.mark.parametrize(
    ("target", "setup"),
    [
        ("left", {}),
        ("left", {"weight": "weight"}),
        ("spend", {}),
        ("claims", {"exposure": "years"}),
    ],
)
def test_with_outcomes_drawn_from_the_model_few_runs_report_any(target, setup):
    model, _ = trained(target, **setup)
    runs = [weak_segments(model, drawn(model, LATER[:2_000], seed)) for seed in range(40)]
    assert sum(bool(run.subgroups) for run in runs) <= 2


@pytest.mark.parametrize("setup", [{}, {"group": "customer"}], ids=["copies", "customers"])
def test_rows_that_repeat_each_other_confirm_nothing(setup):
    model = trained()[0]
    model = model.with_description(schema=replace(model.schema, **setup))
    customers, found = LATER[:500].assign(customer=range(500)), 0
    for seed in range(15):
        frame = pd.concat([drawn(model, customers, seed)] * 8, ignore_index=True)
        frame["noise"] = LATER["noise"] if setup else frame["noise"]
        found += bool(weak_segments(model, frame).subgroups)
    assert found <= 2


def test_a_model_that_is_too_low_everywhere_has_no_weak_segment():
    model, _ = trained("spend")
    assert weak_segments(model, drawn(model, LATER, 0, 0.5)).table.empty


def test_partitions_give_the_same_segments_and_other_columns_can_be_searched():
    model, _ = trained()
    frame = drawn(model, LATER, 0, ((LATER["sex"] == "F") & (LATER["age"] < 40)).to_numpy())
    whole, parts = (
        weak_segments(model, rows, columns=["age", "sex", "opened"])
        for rows in (frame, in_partitions(frame))
    )
    assert [one.column for one in whole.subgroups[0].conditions] == ["age", "sex"]
    pd.testing.assert_frame_equal(whole.table, parts.table)


def test_too_few_rows_and_one_class_are_refused():
    for frame, cause in ((LATER[:40], "only 40 rows"), (LATER.assign(left=0), "same outcome")):
        with pytest.raises(ec.InputError, match=cause):
            weak_segments(trained()[0], frame)
