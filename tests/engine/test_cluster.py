"""A real cluster of worker processes gives the answers that one process gives."""

import os
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from random_trees import explanations, random_case

import explain_core as ec


@pytest.fixture(scope="module")
def client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.mark.parametrize(
    ("weighting", "outputs", "weight"),
    [("marginal", 3, None), ("joint", 1, "w")],
)
def test_answers_equal_those_in_memory(client, weighting, outputs, weight):
    model, frame, _ = random_case(0, depth=3, rows=3000 // outputs, outputs=outputs)
    frame["y"] = np.where(frame["x2"] > 0, *model.schema.target.classes[:2])
    frame["w"] = np.random.default_rng(0).exponential(size=len(frame))
    frame = frame.sort_values("x0", ignore_index=True)
    spread = dd.from_pandas(frame, npartitions=4)  # the subgroup leaves the first one empty
    here, there = (ec.Explainer(model, rows, weighting, weight=weight) for rows in (frame, spread))

    found = explanations(there, spread)

    for name, expected in explanations(here, frame).items():
        pd.testing.assert_frame_equal(found[name], expected, atol=1e-10, obj=name)
    for options in ({"by": "effect"}, {"scale": "response"}):
        found, expected = there.contributions(**options), here.contributions(**options)
        pd.testing.assert_frame_equal(found.table.compute(), expected.table, atol=1e-10)
        assert found.baseline == pytest.approx(expected.baseline)


def test_a_fitted_model_and_a_worker_that_dies_midway(client, tmp_path):
    from lightgbm import LGBMClassifier

    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(4000, 3)), columns=list("abc"))
    fitted = LGBMClassifier(n_estimators=20, verbose=-1).fit(frame, frame["a"] * frame["b"] > 0)
    armed = str(tmp_path / "armed")

    def die_once(partition):
        if 2500 in partition.index and Path(armed).exists():
            Path(armed).unlink()
            os._exit(1)
        return partition

    spread = dd.from_pandas(frame, npartitions=8).map_partitions(die_once, meta=frame[:0])
    explainer, before = ec.Explainer(fitted, spread), set(client.run(os.getpid).values())
    len(explainer.reference)
    Path(armed).touch()

    found = explainer.partial_dependence("a").table

    assert not Path(armed).exists()
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != before
    pd.testing.assert_frame_equal(found, ec.Explainer(fitted, frame).partial_dependence("a").table)


def test_a_level_that_only_a_late_partition_holds_is_known_to_a_fitted_model():
    from catboost import CatBoostRegressor

    frame = pd.DataFrame({"town": ["a"] * 2900 + ["b"] * 100, "x": np.arange(3000.0) % 7})
    fitted = CatBoostRegressor(20, cat_features=["town"], verbose=0, allow_writing_files=False)
    fitted.fit(frame, (frame["town"] == "b") + frame["x"])

    found = ec.Explainer(fitted, dd.from_pandas(frame, npartitions=2)).predict().compute()

    np.testing.assert_allclose(found, fitted.predict(frame))


def test_a_large_reference_of_many_classes_gives_an_exact_case_and_grouped_drivers(monkeypatch):
    model, frame, _ = random_case(1, depth=2, rows=900, outputs=3)
    here = ec.Explainer(model, frame)
    case, drivers = here.case(frame[:1], scale="response"), here.drivers()
    monkeypatch.setattr("explain_core.explain.contributions.EXACT_ROWS", 100)

    with dask.config.set(scheduler="synchronous"):
        there = ec.Explainer(model, dd.from_pandas(frame, npartitions=10))
        pd.testing.assert_frame_equal(there.case(frame[:1], scale="response").table, case.table)
        grouped = there.drivers()

    assert not grouped.exact
    np.testing.assert_allclose(grouped.sizes, drivers.sizes, rtol=0.01)
