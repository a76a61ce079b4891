"""A special code reaches the library as a column of its own, and comes back as a cell."""

import numpy as np
import pandas as pd
import pytest
from model_checks import by_ensemble

import explain_core as ec
from explain_core.data.scaling import Scaler
from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine.validation import check_ensemble
from explain_core.models.libraries import LIBRARIES
from explain_core.models.libraries.plan_training import Examples, TrainingPlan
from explain_core.models.matrix import library_features, matrix_of, with_code_columns
from explain_core.models.origins import Adopted
from explain_core.models.saving import load_model
from explain_core.models.self_check import read_model

WORTH = {-9.0: 5.0, -8.0: -5.0, 50.0: 9.0}
SCHEMA = Schema(
    (Feature("other"), Feature("months", scaler=Scaler("log1p"), special=(*WORTH, 9999.0))),
    Target("y", "regression"),
)


def test_the_columns_of_a_feature_include_its_codes():
    assert with_code_columns(SCHEMA, [1]) == (1, 2, 3, 4, 5)
    assert with_code_columns(SCHEMA, [0]) == (0,)


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_code_is_a_cell_and_free_of_the_direction(library, tmp_path):
    random = np.random.default_rng(0)
    months = random.choice([*range(100), *np.repeat([*WORTH], 10)], 2000)
    frame = pd.DataFrame({"other": 0.0, "months": months})
    outcomes = frame["months"].map(WORTH).fillna(frame["months"] / 50).to_numpy()
    trainer = LIBRARIES[library]
    plan = TrainingPlan(
        features=library_features(SCHEMA),
        objective=trainer.task_objectives["regression"],
        outputs=1,
        depth=3,
        rounds=60,
        learning_rate=0.4,
        directions=(0, 1, 0, 0, 0, 0),
        groups=(),
        seed=0,
        native={},
        measures_training_loss=False,
        randomized=False,
        power=None,
    )
    rows = Examples(matrix_of(SCHEMA, SCHEMA.columns(frame)), outcomes)
    model = read_model(trainer.fit(plan, rows, None, lambda *_: False), SCHEMA, frame, Adopted())
    model.save(tmp_path / "model")

    check_ensemble(model.ensemble, SCHEMA)
    assert model.ensemble.order == 1
    assert {9999.0, np.nextafter(9999.0, 0)} <= set(model.ensemble.cells.cuts[1])
    asked = pd.DataFrame({"other": 0.0, "months": [-9, -8, 50, 49.999, 50.001, -8.5]})
    expected = [5, -5, 9, 1, 1, 0]
    assert by_ensemble(model, asked) == pytest.approx(expected, abs=0.2)
    assert load_model(tmp_path / "model").predict(asked) == pytest.approx(
        by_ensemble(model, asked), abs=1e-5
    )


@pytest.mark.parametrize("codes", [[], [9999]])
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_gap_that_training_never_had_counts_as_the_median(library, codes, tmp_path):
    gain = np.random.default_rng(0).choice([-5, 3, 20, 9999], 2000, p=[0.2, 0.5, 0.2, 0.1])
    frame = pd.DataFrame({"gain": gain, "y": np.minimum(gain, 100.0)})
    frame["owed"] = np.where(np.arange(2000) % 4, 1.0 + np.arange(2000) % 2, np.nan)
    frame["y"] += 50 * frame["owed"].isna()
    data = ec.prepare(frame, "y", task="regression", special={"gain": codes}, active=["gain"])
    ec.train(data, library, n_estimators=60, learning_rate=0.4).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    asked = pd.DataFrame({"gain": [np.nan, 9999, np.nan], "owed": [1, 1, np.nan]})
    for predicted in (model.predict(asked), by_ensemble(model, asked)):
        assert np.ravel(predicted) == pytest.approx([3, 100, 53], abs=0.5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_level_that_training_never_had_counts_as_the_commonest(library, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"plan": random.choice(list("abcde"), 3000, p=[0.1, 0.1, 0.5, 0.2, 0.1])})
    frame["shop"] = random.choice(["x", "y", None], 3000, p=[0.2, 0.6, 0.2])
    frame["y"] = frame["plan"].map({"a": 0.0, "b": 40, "c": 10, "d": 30, "e": -20})
    frame["y"] += frame["shop"].map({"x": 100, "y": 200}).fillna(400)
    data = ec.prepare(frame, "y", task="regression")
    ec.train(data, library, n_estimators=150, learning_rate=0.5).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    asked = pd.DataFrame({"plan": ["new", None, "a", "a"], "shop": ["x", "x", "new", None]})
    for predicted in (model.predict(asked), by_ensemble(model, asked)):
        assert np.ravel(predicted) == pytest.approx([110, 110, 200, 400], abs=0.5)
