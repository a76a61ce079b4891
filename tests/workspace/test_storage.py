"""What is stored is private, whole, versioned, and reached only by real ids."""

import io
import json
import os
import stat

import numpy as np
import pandas as pd
import pytest

from explain_core import limits
from explain_core.data.subgroups import Condition, Subgroup
from explain_core.errors import InputError
from explain_core.workspace.files import DamagedError, NotFoundError
from explain_core.workspace.workspace import Workspace

FRAME = pd.DataFrame(
    {
        "amount": [1.5, np.nan, np.inf],
        "région\n[1]": ["Nord", None, "=1+1"],
        "day": pd.to_datetime(["2020-01-01", None, "2021-05-06"]),
        "flag": pd.array([True, None, False], dtype="boolean"),
    }
)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def test_a_data_set_survives_a_restart(workspace):
    stored = workspace.datasets.store(FRAME, "Loans", notes=("A note.",), units={"amount": "€"})
    restarted = Workspace(workspace.folder)
    assert restarted.datasets.list() == [stored]
    pd.testing.assert_frame_equal(restarted.frame(stored.id), FRAME)
    pd.testing.assert_frame_equal(restarted.datasets.read(stored.id, rows=2), FRAME[:2])
    assert restarted.datasets.rename(stored.id, " New\nname ").name == "New name"
    with pytest.raises(InputError, match="empty"):
        restarted.datasets.rename(stored.id, " ")
    assert workspace.datasets.get(stored.id).name == "New name"


def test_a_column_of_mixed_types_is_refused_by_name(workspace):
    with pytest.raises(InputError, match="mixed"):
        workspace.datasets.store(pd.DataFrame({"mixed": [1, "a"]}), "data")
    assert workspace.datasets.list() == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_the_owner_can_read_the_workspace(tmp_path):
    previous = os.umask(0)
    try:
        workspace = Workspace(tmp_path / "workspace")
        workspace.datasets.store(FRAME, "data")
        workspace.uploads.receive(io.BytesIO(b"a"), "a.csv")
    finally:
        os.umask(previous)
    paths = [workspace.folder, *workspace.folder.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}


def test_a_folder_with_other_things_in_it_is_left_as_it_is(tmp_path):
    for name in ("models/mine.txt", "scratch/notes.txt"):
        (tmp_path / name).parent.mkdir(mode=0o755)
        (tmp_path / name).write_text("mine")
        os.utime(tmp_path / name, (0, 0))
    tmp_path.chmod(0o755)
    workspace = Workspace(tmp_path)
    workspace.tidy()
    assert workspace.models.list() == workspace.models.unreadable() == []
    assert (tmp_path / "scratch/notes.txt").read_text() == "mine"
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755 or os.name == "nt"


@pytest.mark.parametrize("text", ["..", "../uploads", "", ".", "a" * 12 + "\n", "\0", None, 7])
def test_an_id_never_becomes_a_path(workspace, text):
    kept = workspace.datasets.store(FRAME, "kept")
    for look_up in (workspace.open, workspace.frame, workspace.reviews.get, workspace.jobs.file):
        with pytest.raises(NotFoundError):
            look_up(text)
    workspace.delete_model(text)
    workspace.delete_dataset(text)
    assert workspace.datasets.list() == [kept]
    assert (workspace.folder / "uploads").is_dir()


@pytest.mark.parametrize(
    ("name", "shown", "stored"),
    [
        ("../../up.CSV", "up.CSV", "original.csv"),
        ("C:\\data\\a.csv.gz", "a.csv.gz", "original.csv.gz"),
        ("..", "..", "original"),
        ("<b>é.c\0sv", "<b>é.c\0sv", "original"),
    ],
)
def test_a_file_name_never_becomes_a_path(workspace, name, shown, stored):
    upload = workspace.uploads.receive(io.BytesIO(b"bytes"), name)
    assert upload.name == shown
    assert workspace.uploads.path(upload.id) == workspace.folder / "uploads" / upload.id / stored
    assert workspace.uploads.path(upload.id).read_bytes() == b"bytes"


def test_an_endless_stream_is_refused_at_the_limit(workspace, monkeypatch):
    class Endless:
        def read(self, size):
            return b"0" * size

    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 3 * 2**20)
    with pytest.raises(InputError, match="limit"):
        workspace.uploads.receive(Endless(), "endless.csv")
    assert not list(workspace.folder.rglob("original*"))


def test_a_changed_byte_is_damage_and_never_a_changed_number(workspace):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(5000)})
    damaged, whole = (workspace.datasets.store(frame, name) for name in ("damaged", "whole"))
    path = workspace.datasets.folder(damaged.id) / "table.parquet"
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    with pytest.raises(DamagedError, match="'damaged' is damaged"):
        workspace.frame(damaged.id)
    assert workspace.frame(whole.id).equals(frame)


@pytest.mark.parametrize(
    ("content", "words"), [("{", "is damaged"), ('{"format": 99}', "newer version")]
)
def test_an_unreadable_entry_is_reported_and_can_be_deleted(workspace, content, words):
    bad, whole = (workspace.datasets.store(FRAME, name) for name in ("bad", "whole"))
    (workspace.datasets.folder(bad.id) / "info.json").write_text(content)
    assert workspace.datasets.list() == [whole]
    [reported] = workspace.datasets.unreadable()
    assert reported.id == bad.id
    assert words in reported.message
    workspace.delete_dataset(bad.id)
    assert workspace.datasets.unreadable() == []


def test_a_workspace_from_a_newer_version_is_refused_untouched(tmp_path):
    (tmp_path / "workspace.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer version"):
        Workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["workspace.json"]


def test_tidying_removes_only_old_uploads_that_no_data_set_came_from(workspace):
    used, unused, fresh = (workspace.uploads.receive(io.BytesIO(b"a"), "a.csv") for _ in range(3))
    workspace.datasets.store(FRAME, "data", upload_id=used.id)
    for upload in (used, unused):
        os.utime(workspace.uploads.folder(upload.id), (0, 0))
    workspace.tidy()
    assert workspace.uploads.list() == [fresh, used]


def test_a_named_subgroup_is_kept_and_replaces_its_namesake_only_if_told_to(workspace):
    dataset = workspace.datasets.store(FRAME, "data")
    large = Subgroup((Condition("amount", low=2.0), Condition("day", high="2022-01-01")))
    north = Subgroup((Condition("région\n[1]", levels=("Nord",)),))
    workspace.subgroups.save(dataset.id, "Chosen", north)
    with pytest.raises(InputError, match="Another subgroup is called"):
        workspace.subgroups.save(dataset.id, "Chosen", large)
    workspace.subgroups.save(dataset.id, "Old name", large)
    workspace.subgroups.save(dataset.id, "Chosen", large, overwrite=True)
    workspace.subgroups.save("0" * 12, "Chosen", north)
    [named] = Workspace(workspace.folder).subgroups.of(dataset.id)
    assert named.subgroup == large
    workspace.delete_dataset(dataset.id)
    assert [named.subgroup for named in workspace.subgroups.list()] == [north]
