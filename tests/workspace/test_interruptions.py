"""Every step that changes the disk, in turn, as the moment of a kill or of a full disk."""

import errno
import itertools
import os
import shutil
import tempfile

import numpy as np
import pytest
from stored_models import add_small_model, small_model
from waiting import before_each

from explain_core.workspace.workspace import Workspace


def check_whole(folder, kept):
    """All that is listed opens and is right, and the model `kept` is listed."""
    workspace = Workspace(folder)
    model, data = small_model()
    assert workspace.models.unreadable() == workspace.datasets.unreadable() == []
    assert workspace.reviews.get(kept.id).features["age"].note in ("before", "after")
    for dataset in workspace.datasets.list():
        assert workspace.frame(dataset.id).equals(data.frame)
    for info in workspace.models.list():
        opened = workspace.open(info.id)
        assert info.dataset_id in workspace.datasets
        assert opened.accuracy.table.loc["test", "MSE"] == kept.scores["MSE"]
        np.testing.assert_allclose(opened.select().raw[0], model.predict(data.frame))
    return len(workspace.models.list())


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def kept(workspace):
    info = add_small_model(workspace)
    workspace.reviews.update(info.id, "age", note="before")
    return info


def test_a_kill_at_any_moment_leaves_everything_whole(workspace, kept, tmp_path):
    # A killed process cleans nothing up, so it leaves just what is on the disk at that moment.
    moments, locks = [], shutil.ignore_patterns("lock", "*.lock")

    def copy():
        moments.append(
            shutil.copytree(workspace.folder, tmp_path / str(len(moments)), ignore=locks)
        )

    with before_each(["fsync", "replace", "rmdir"], copy):
        added = add_small_model(workspace)
        workspace.reviews.update(kept.id, "age", note="after")
        workspace.delete_dataset(added.dataset_id)
    assert len(moments) > 30
    counts = [check_whole(moment, kept) for moment in moments]
    assert [count for count, _ in itertools.groupby(counts)] == [1, 2, 1]


def test_a_full_disk_at_any_moment_leaves_everything_whole(workspace, kept):
    for room in itertools.count():
        steps = itertools.count()

        def fill(steps=steps, room=room):
            if next(steps) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        try:
            with before_each(["fsync"], fill):
                workspace.reviews.update(kept.id, "age", note="after")
                add_small_model(workspace)
            break
        except OSError:
            check_whole(workspace.folder, kept)
            assert not any((workspace.folder / "scratch").iterdir())
    assert room > 15


def test_a_full_disk_can_be_freed_by_deleting(workspace, kept):
    def refuse():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with before_each(["fsync"], refuse), pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "mkdtemp", lambda *_: refuse())
        workspace.delete_dataset(kept.dataset_id)
    assert not list(workspace.folder.rglob("*.parquet"))
