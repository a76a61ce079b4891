"""A workspace as version 0.1 saved it. Every later version must open it, so never rewrite it."""

import json
import multiprocessing
import os
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from waiting import before_each

import explain_core as ec
from explain_core.workspace.reviews import FeatureReview, Review
from explain_core.workspace.workspace import Workspace

SAVED = Path(__file__).parents[1] / "fixtures/workspace-0.1"
# What the libraries predicted for the first test rows, and the importances, before saving.
EXPECTED = json.loads(SAVED.with_name("workspace-0.1.json").read_text("utf-8"))


@pytest.mark.parametrize("left_out", ["nothing", "cache-*"])
def test_its_models_give_the_same_answers(tmp_path, left_out):
    ignore = shutil.ignore_patterns(left_out)
    workspace = Workspace(shutil.copytree(SAVED, tmp_path / "copy", ignore=ignore))
    assert {info.library for info in workspace.models.list()} == set(EXPECTED)
    for info in workspace.models.list():
        opened, expected = workspace.open(info.id), EXPECTED[info.library]
        test = opened.select("test")
        np.testing.assert_allclose(test.raw.T[:3].squeeze(), expected["raw"], atol=1e-6)
        by_library = ec.load_model(opened.file).predict(test.frame[:3], "raw")
        np.testing.assert_allclose(by_library, expected["raw"], atol=1e-6)
        importance = opened.importance("feature", output=opened.outputs[0]).table
        assert dict(importance.to_numpy()) == pytest.approx(expected["importance"])
        assert list(opened.accuracy.table.index) == ["train", "test", "gap"]
        assert workspace.reviews.get(info.id).features["age"].note == "Should rise with age."
        again = ec.prepare(workspace.frame(info.dataset_id), **info.setup)
        assert again.features == list(info.features)


def test_its_data_set_can_be_read_again_and_filtered(tmp_path):
    workspace = Workspace(shutil.copytree(SAVED, tmp_path / "copy"))
    [dataset] = workspace.datasets.list()
    frame = workspace.frame(dataset.id)
    again = ec.read_table(workspace.uploads.path(dataset.upload_id), **dataset.options)
    assert again.frame.equals(frame)
    [named] = workspace.subgroups.of(dataset.id)
    assert (named.subgroup.mask(frame) == (frame.age >= 50) & (frame.region == "north")).all()


def open_until(folder, step, pipe):
    """Stand still before this step of the migration, with every lock held, and say so."""
    steps = count()

    def wait():
        if next(steps) == step:
            pipe.send(True)
            pipe.recv()

    with before_each(["fsync", "replace", "rmdir"], wait):
        Workspace(folder)
    pipe.send(False)


def killed_at(folder, step):
    """Open a workspace in a process that is killed at this step. False if there is no such step."""
    # A fork server imports the libraries once for all steps.
    processes = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    processes.set_forkserver_preload(["pytest", Workspace.__module__])
    ours, theirs = processes.Pipe()
    process = processes.Process(target=open_until, args=(folder, step, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    finally:
        process.kill()
        process.join()


def test_a_kill_at_any_step_of_the_migration_loses_no_review(tmp_path):
    moments = []
    while killed_at(folder := shutil.copytree(SAVED, tmp_path / str(len(moments))), len(moments)):
        moments.append(folder)
    converted = {len(list(moment.glob("models/*/history.jsonl"))) for moment in moments}
    assert converted == {0, 1, 2, 3}
    assert any(list(moment.glob("scratch/*/work/history.jsonl")) for moment in moments)
    expected = Review({"age": FeatureReview(1, "question", "Should rise with age.")})
    for moment in [*moments, folder]:
        workspace = Workspace(moment)
        assert len(list(moment.glob("models/*/history.jsonl"))) == 3
        assert [workspace.reviews.get(info.id) for info in workspace.models.list()] == [
            expected
        ] * 3
        assert json.loads((moment / "workspace.json").read_bytes())["format"] == 2
        workspace.tidy()
        assert not list(moment.glob("scratch/*/work"))
    assert not list(folder.glob("models/*/cache-1"))
    [verdict, note] = workspace.reviews.sign_off(workspace.models.list()[0].id).notes
    assert (verdict.who, note.when) == ("name not recorded", "time not recorded")


def test_a_review_that_was_copied_to_a_retrained_model_is_its_parents(tmp_path):
    folder = shutil.copytree(SAVED, tmp_path / "copy")
    parent, child, _ = sorted((folder / "models").iterdir())
    for name, change in (("info", {"parent_id": parent.name}), ("review", {"note": "Better now."})):
        stored = json.loads((child / f"{name}.json").read_bytes())
        stored["record"] |= change
        (child / f"{name}.json").write_text(json.dumps(stored))
    reviews = Workspace(folder).reviews
    assert reviews.get(child.name) == Review({"age": FeatureReview(direction=1)}, "Better now.")
    said = [one.value or one.text for one in reviews.sign_off(child.name).parent_notes]
    assert said == ["question", "Should rise with age."]
