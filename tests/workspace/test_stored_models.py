"""A stored model gives the answers of the model that was trained, whatever befalls its files."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from stored_models import add_small_model, small_model, small_table

import explain_core as ec
from explain_core.plots import accuracy_sentence
from explain_core.workspace.files import DamagedError, NotFoundError
from explain_core.workspace.reviews import FeatureReview
from explain_core.workspace.tasks.importing import start_import
from explain_core.workspace.tasks.training import start_training
from explain_core.workspace.workspace import Workspace

NEEDED = ("ensemble.npz", "tables-marginal.npz", "effect_importance-marginal-all-0.npz")
NORTH = ec.Subgroup((ec.Condition("region", levels=("north",)),))


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    yield workspace
    workspace.close()


def answers(opened):
    return np.concatenate(
        [opened.importance("effect").variances, opened.explainer().effect("age").values]
    )


@pytest.mark.parametrize("weighting", ["marginal", "joint", "uniform"])
@pytest.mark.parametrize(("target", "output"), [("spend", None), ("band", "mid")])
def test_stored_answers_equal_those_computed_afresh(workspace, target, output, weighting):
    model, data = small_model(target)
    direct = ec.Explainer(model, data.train, weighting)
    model_id = add_small_model(workspace, target).id
    choices = [
        ("all", None, data.frame),
        ("train", None, data.train),
        ("test", None, data.test),
        ("test", NORTH, data.test[data.test["region"] == "north"]),
    ]
    for _ in ("computing", "loading"):
        opened = Workspace(workspace.folder).open(model_id)
        for part, subgroup, rows in choices:
            pd.testing.assert_frame_equal(
                opened.importance("effect", part, subgroup, weighting, output).table,
                direct.effect_importance(rows, output=output).table,
            )
            stored, fresh = (
                opened.drivers(part, subgroup, weighting, output),
                direct.drivers(rows, output=output),
            )
            pd.testing.assert_frame_equal(stored.table, fresh.table)
            assert (stored.title, stored.baseline) == (fresh.title, pytest.approx(fresh.baseline))
        assert opened.has_tables(weighting)
    pd.testing.assert_frame_equal(opened.accuracy.table, ec.accuracy(model, data).table)


def test_browsing_imports_no_boosting_library(workspace):
    script = f"""
import sys
from app import create_app
from explain_core.workspace.workspace import Workspace
workspace = Workspace({str(workspace.folder)!r})
client = create_app(workspace).server.test_client()
assert client.get("/data").status_code == 200
assert "numba" not in sys.modules
opened = workspace.open({add_small_model(workspace, "late").id!r})
opened.accuracy.table, opened.importance("feature"), opened.explainer().case(0)
opened.explainer().partial_dependence("age", rows=opened.select("test"))
assert not {{"catboost", "lightgbm", "sklearn", "xgboost"}} & set(sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path = {sys.path}\n{script}"], check=True
    )


@pytest.mark.parametrize("damage", ["emptied", "halved", "changed", "deleted"])
def test_a_damaged_cache_is_rebuilt(workspace, damage):
    model_id = add_small_model(workspace).id
    expected = answers(workspace.open(model_id))
    [cache] = workspace.models.folder(model_id).glob("cache-*")
    sizes = {path: path.stat().st_size for path in cache.iterdir() if path.name in NEEDED}
    assert len(sizes) == 3
    for path, size in sizes.items():
        content = bytearray(path.read_bytes())
        content[content.index(b"\n", content.index(b"'descr'")) + 7] ^= 1  # in the first number
        kept = {"changed": size, "halved": size // 2}.get(damage, 0)
        path.write_bytes(content[:kept])
    if damage == "deleted":
        shutil.rmtree(cache)
    np.testing.assert_allclose(answers(Workspace(workspace.folder).open(model_id)), expected)
    assert all(path.stat().st_size > 0.9 * size for path, size in sizes.items())


@pytest.mark.parametrize("name", ["model.glassboost", "rows.parquet", "split.npz", "accuracy.json"])
def test_a_damaged_model_is_reported_and_the_others_still_open(workspace, name):
    damaged, whole = add_small_model(workspace), add_small_model(workspace, "late")
    path = workspace.models.folder(damaged.id) / name
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DamagedError, match=r"'spend 0'.* damaged"):
        _ = workspace.open(damaged.id).accuracy
    assert workspace.open(whole.id).accuracy.task == "binary"


def test_twenty_users_get_their_own_answers_within_the_memory_budget(workspace):
    models = [add_small_model(workspace, seed=seed) for seed in range(20)]
    budget = 3 * workspace.open(models[0].id).size
    served = Workspace(workspace.folder, memory=budget)

    def browse(seed):
        model, data = small_model("spend", "lightgbm", seed)
        expected = model.predict(data.test[data.test["region"] == "north"])
        for _ in range(3):
            opened = served.open(models[seed].id)
            rows = opened.select("test", NORTH)
            curve = opened.explainer().partial_dependence("age", rows=rows)
            assert curve.baseline == pytest.approx(expected.mean(), rel=1e-6)
            assert 0 < served.memory.budget.used <= budget

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(browse, range(20)))


def test_deleting_a_data_set_takes_its_models_and_every_copy_of_its_rows(workspace):
    doomed, other = add_small_model(workspace), add_small_model(workspace, "late")
    workspace.open(doomed.id)
    assert [info.id for info in workspace.models.of(doomed.dataset_id)] == [doomed.id]
    workspace.delete_dataset(doomed.dataset_id)
    with pytest.raises(NotFoundError):
        workspace.open(doomed.id)
    holders = {path.parent.name for path in workspace.folder.rglob("*.parquet")}
    assert holders == {other.id, other.dataset_id}


def test_reviewers_at_the_same_time_keep_each_others_notes(workspace):
    model_id = add_small_model(workspace).id
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: workspace.reviews.update(model_id, n, note=n), "abcdefgh"))
    workspace.reviews.update(model_id, "a", direction=-1, verdict="question")
    with pytest.raises(ec.InputError):
        workspace.reviews.update(model_id, "a", direction="sideways")
    review = Workspace(workspace.folder).reviews.get(model_id)
    assert sorted(part.note for part in review.features.values()) == list("abcdefgh")
    assert review.features["a"] == FeatureReview(-1, "question", "a")
    assert review.expectations == {"a": -1}


def test_retraining_in_a_job_keeps_the_set_up_and_the_expectations(workspace):
    parent = workspace.models.get(add_small_model(workspace).id)
    review = workspace.reviews.update(parent.id, "age", direction=-1, note="Should fall.")
    training = parent.training | {"monotone": review.expectations, "n_estimators": 450}
    job = start_training(
        workspace, parent.dataset_id, parent.setup, parent.library, training, parent_id=parent.id
    )
    job = workspace.jobs.wait(job.id)
    assert job.error is None
    assert job.losses.rounds[-1] == 450
    assert len(job.losses.rounds) == len(job.losses.train) <= 200
    assert job.losses.train[-1] < job.losses.train[0]

    child = workspace.open(job.result)
    assert child.info.setup == parent.setup
    assert (child.is_test == workspace.open(parent.id).is_test).all()
    assert child.model.settings.monotone == {"age": -1}
    assert workspace.reviews.get(job.result).features == {"age": FeatureReview(direction=-1)}
    assert [note.text for note in workspace.reviews.sign_off(job.result).parent_notes] == [
        "Should fall."
    ]


def test_a_model_file_is_imported_in_a_job_with_or_without_its_target(workspace, tmp_path):
    import lightgbm

    frame = small_table()[["age", "income", "spend"]]
    fitted = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1).fit(frame.iloc[:, :2], frame.spend)
    fitted.booster_.save_model(tmp_path / "theirs.txt")
    with (tmp_path / "theirs.txt").open("rb") as file:
        upload = workspace.uploads.receive(file, "theirs.txt")
    dataset = workspace.datasets.store(frame[["spend", "income", "age"]], "data")
    jobs = [start_import(workspace, upload.id, dataset.id, name) for name in ("spend", None)]
    measured, bare = (workspace.open(workspace.jobs.wait(job.id).result) for job in jobs)

    expected = fitted.predict(frame.iloc[:, :2])
    np.testing.assert_allclose(bare.explainer().predict(bare.select()), expected)
    assert (bare.accuracy, bare.info.parts) == (None, ("all",))
    assert measured.info.scores["MSE"] == pytest.approx(((expected - frame.spend) ** 2).mean())


def test_a_model_from_a_notebook_can_be_browsed(workspace):
    from sklearn.ensemble import RandomForestClassifier

    frame = small_table()[["income", "spend", "late"]].set_axis(range(1000, 700, -1))
    frame.columns = [0, 1, "late"]
    fitted = RandomForestClassifier(5, max_depth=3, random_state=0).fit(frame[[0, 1]], frame.late)
    info = ec.add_to_workspace(
        fitted, frame, name="Mine", target="late", workspace=workspace.folder
    )
    opened = workspace.open(info.id)
    expected = fitted.predict_proba(frame[[0, 1]])[:, 1]
    np.testing.assert_allclose(opened.explainer().predict(opened.select()), expected, atol=1e-9)
    assert workspace.datasets.get(info.dataset_id).name == "Mine"


def test_a_handed_over_model_is_judged_on_the_rows_that_it_never_saw(workspace):
    from sklearn.ensemble import RandomForestRegressor

    frame = small_table()[["income", "spend"]].dropna()
    train, test = frame[:200], frame[200:]
    fitted = RandomForestRegressor(3, random_state=0).fit(train[["income"]], train["spend"])
    keywords = {"name": "Mine", "target": "spend", "workspace": workspace.folder}
    info = ec.add_to_workspace(fitted, train, test=test, **keywords)
    assert (info.train_rows, info.test_rows) == (200, len(test))
    assert info.scores["R2"] == pytest.approx(fitted.score(test[["income"]], test["spend"]))
    assert "On other rows" in accuracy_sentence(workspace.open(info.id).accuracy)
    seen = workspace.open(ec.add_to_workspace(fitted, train, **keywords).id)
    assert "On other rows" not in accuracy_sentence(seen.accuracy)
    with pytest.raises(ec.InputError, match="test rows lack 'spend'"):
        ec.add_to_workspace(fitted, train, test=test[["income"]], **keywords)


def test_a_scaled_targets_scores_are_listed_in_its_own_units(workspace):
    data = ec.prepare(small_model()[1].frame, "spend", scale={"spend": "log1p"})
    model = ec.train(data, "lightgbm", n_estimators=5)
    info = ec.add_to_workspace(model, data, name="log", workspace=workspace.folder)
    errors = model.predict(data.test) - data.test["spend"]
    assert info.scores["MSE"] == pytest.approx((errors**2).mean())


def test_a_model_whose_tables_pass_the_limit_is_still_stored(workspace, monkeypatch):
    from explain_core.engine import tables

    model, data = small_model(seed=21)
    monkeypatch.setattr(tables, "MAX_TABLE_CELLS", 1)
    opened = workspace.open(add_small_model(workspace, seed=21).id)
    with pytest.raises(tables.TablesTooLarge):
        opened.importance("effect")
    stored = opened.importance("feature").table
    monkeypatch.undo()
    expected = ec.Explainer(model, data.train).feature_importance(data.frame).table
    pd.testing.assert_frame_equal(stored, expected)
