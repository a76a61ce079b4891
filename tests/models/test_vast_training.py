"""The head start and the earlier stop of vast tables, on small ones that stand in for them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_poisson_deviance

from explain_core.data.preparation import prepare
from explain_core.models import learner, training
from explain_core.models.early_stopping import Search, hold_outs
from explain_core.models.libraries import LIBRARIES
from explain_core.models.saving import load_model

ROWS = 3000


@pytest.fixture
def starts(monkeypatch):
    """Makes every table vast, and lists whether each run went on from an earlier one."""
    monkeypatch.setattr(learner, "VAST_ROWS", 0)
    monkeypatch.setattr(learner, "_MOST_ROUNDS", 60)
    monkeypatch.setattr(training, "ROWS_TO_SPARE", 0)
    fit, seen = learner.Learner.fit, []

    def noted(self, plan, *others):
        seen.append(plan.start is not None)
        return fit(self, plan, *others)

    monkeypatch.setattr(learner.Learner, "fit", noted)
    return seen


def table(kind):
    random = np.random.default_rng(0)
    x, zone = random.normal(size=ROWS), random.integers(0, 5, ROWS)
    score = x + zone % 2 + random.normal(size=ROWS)
    y = random.poisson(np.exp(2 + score / 2)) if kind == "poisson" else pd.qcut(score, kind, False)
    gappy = np.where(random.random(ROWS) < 0.1, np.nan, 1000 + 50 * x)
    frame = pd.DataFrame({"x": gappy, "zone": np.array(list("ABCDE"))[zone], "y": y})
    task = {2: "binary", 3: "multiclass"}.get(kind, "regression")
    return prepare(frame, "y", task=task, scale={"x": "standardize"})


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", [2, 3, "poisson"])
def test_the_saved_model_has_the_loss_at_which_training_ended(starts, library, kind, tmp_path):
    data, reports = table(kind), []
    options = {"objective": kind, "monotone": {"x": 1}} if kind == "poisson" else {}
    training.train(data, library, progress=reports.append, **options).save(tmp_path / "model")
    model, losses = load_model(tmp_path / "model"), reports[-1].validation_losses
    assert starts[-2:] == [False, True]
    assert model.trees == len(losses) == len(reports[-1].train_losses)
    held = data.train[hold_outs(data.split, 0, only_one=True)[0]]
    loss = mean_poisson_deviance if kind == "poisson" else log_loss
    assert loss(held["y"], model.predict(held)) == pytest.approx(losses[-1], rel=1e-4)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_tweedie_model_still_adds_up_to_the_total(starts, library):
    data = table("poisson")
    model = training.train(data, library, objective="tweedie")
    learned = data.train[~hold_outs(data.split, 0, only_one=True)[0]]
    assert model.predict(learned).sum() == pytest.approx(learned["y"].sum(), rel=1e-4)


def test_a_learning_rate_of_the_user_s_gets_no_head_start(starts):
    training.train(table(2), learning_rate=0.3)
    assert starts == [False]


@pytest.mark.parametrize(("floor", "gain"), [(0.4, 0.3), (0.69, 0.003), (0.001, 1)])
def test_the_earlier_stop_leaves_little_whether_the_data_tell_little_or_much(floor, gain):
    search = Search(0.4, patience=10_000, is_thrifty=True)
    while not (search.losses and search.exhausted):
        search.add(None, floor + gain / (1 + len(search.losses) / 30) ** 2)
    assert search.losses[-1] - floor < 0.01 * min(gain, floor)


def test_an_early_plateau_does_not_end_training():
    search = Search(0.4, is_thrifty=True)
    for done in range(500):
        search.add(None, 0.42 + 0.2 * 0.9**done - done / 500_000)
        assert not search.exhausted


def test_the_head_start_ends_once_its_gains_stay_with_its_own_rows():
    search = Search(0.4)
    while not search.fits_noise:
        done = len(search.losses)
        search.add(1 - done / 1000, 1 - min(done, 100) / 1000)
    assert 100 < len(search.losses) < 125
