"""The ensemble is the model: one more leaf shows at every door."""

import io
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import explain_core as ec
from explain_core.engine.leaves import Conditions, Leaves
from explain_core.engine.ragged import Ragged
from explain_core.models.origins import Edited

EXTRA = 50.0


@pytest.fixture(scope="module")
def models():
    """A trained model, the same with a leaf that adds EXTRA in the north, and their rows."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": random.integers(18, 80, 600), "area": random.choice(["north", "south"], 600)}
    )
    data = ec.prepare(frame.assign(y=np.sin(frame.age / 9) + random.normal(0, 0.2, 600)), "y")
    model = ec.train(data, n_estimators=20)
    area, (leaves,) = model.schema.position("area"), model.ensemble.leaves
    slot = model.ensemble.cells.offsets[area] + model.schema.features[area].levels.index("north")
    feature, bounds = leaves.conditions
    bounds = Ragged.of(np.append(bounds.lengths, 2), np.append(bounds.items, [slot, slot + 1]))
    boxes = Ragged.of(
        np.append(leaves.boxes.lengths, 1), np.append(leaves.boxes.items, len(feature))
    )
    grown = Leaves(
        np.append(leaves.values, EXTRA), boxes, Conditions(np.append(feature, area), bounds)
    )
    ensemble = replace(model.ensemble, leaves=(grown,))
    return model, model.with_ensemble(ensemble, Edited(model.origin), data.train), data.train


def test_predictions_files_scores_and_sql_show_the_leaf(models, tmp_path):
    model, changed, rows = models
    expected = model.predict(rows) + EXTRA * (rows.area == "north")
    changed.save(tmp_path / "model")
    loaded = ec.load_model(tmp_path / "model")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    ec.score_file(loaded, tmp_path / "rows.csv", tmp_path / "scored.csv")
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database)
        by_sql = pd.read_sql(ec.scorecard_sql(loaded), database).prediction
    scored = pd.read_csv(tmp_path / "scored.csv")
    for got in (changed.predict(rows), loaded.predict(rows), scored.prediction, by_sql):
        assert_allclose(got, expected, atol=1e-9)
    assert set(ec.score(loaded, rows).reason_1) == {"area"}


def test_every_explanation_shows_the_leaf(models):
    *both, rows = models
    before, after = (ec.Explainer(model, rows) for model in both)
    north = (rows.area == "north").to_numpy()
    centred = EXTRA * (np.array([1, 0]) - north.mean())

    def gain(explain):
        return np.asarray(explain(after)) - np.asarray(explain(before))

    assert_allclose(
        gain(lambda one: one.partial_dependence("area").average[:2]), [EXTRA, 0], atol=1e-9
    )
    assert_allclose(gain(lambda one: one.effect("area").values[:2]), centred)
    assert_allclose(gain(lambda one: one.accumulated_effect("area").values[:2]), centred)
    for scale in ("raw", "response"):
        moved = gain(lambda one, scale=scale: one.contributions(scale=scale).table["area"])
        assert_allclose(moved, np.where(north, *centred))
    assert gain(lambda one: one.case(int(north.argmax())).prediction) == pytest.approx(EXTRA)
    for ranking in (after.feature_importance(), after.effect_importance(), after.drivers()):
        assert ranking.table.name[0] == "area"
    assert before.drivers().table.name[0] == "age"
    assert "average" in [finding.kind for finding in ec.check_model(after)]


@pytest.mark.parametrize("name", ["boxes_0", "box_starts_0", "bounds_0", "features_0", "levels"])
@pytest.mark.parametrize("value", [-7, 10**9])
def test_a_file_whose_arrays_point_nowhere_is_refused(models, tmp_path, name, value):
    models[1].save(tmp_path / "whole")
    with (
        zipfile.ZipFile(tmp_path / "whole") as whole,
        zipfile.ZipFile(tmp_path / "bad", "w") as bad,
    ):
        arrays = dict(np.load(io.BytesIO(whole.read("ensemble.npz"))))
        arrays[name][-1] = value
        for member in whole.namelist():
            with bad.open(member, "w") as out:
                np.savez(out, **arrays) if member == "ensemble.npz" else out.write(
                    whole.read(member)
                )
    with pytest.raises(ec.InputError, match="damaged"):
        ec.load_model(tmp_path / "bad")
