"""Uploads, downloads and the result cache."""

import errno
import os
import shutil
import tracemalloc
from pathlib import Path

import job_functions
import pandas as pd
import pytest
from flask import Flask
from stored_models import add_small_model

import explain_core as ec
from app import create_app
from components.server.cache import ResultCache
from components.server.transfers import UPLOAD_URL, job_file_url, model_file_url
from explain_core.limits import MAX_FILE_BYTES
from explain_core.models.operating import Cutoff
from explain_core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def client(workspace):
    return create_app(workspace).server.test_client()


def test_an_upload_is_streamed_to_disk(client, workspace, tmp_path):
    size = 64 * 2**20
    client.get("/data")
    with (tmp_path / "large").open("w+b") as file:
        file.truncate(size)
        tracemalloc.start()
        reply = client.post(UPLOAD_URL, query_string={"name": "prêts.csv"}, input_stream=file)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert reply.json["name"] == "prêts.csv"
    assert workspace.uploads.path(reply.json["upload_id"]).stat().st_size == size
    assert peak < size / 8


def test_an_upload_beyond_the_limit_is_refused_before_it_is_read(client, workspace):
    announced = {"CONTENT_LENGTH": str(MAX_FILE_BYTES + 1)}
    reply = client.post(UPLOAD_URL, data=b"a", environ_overrides=announced)
    assert reply.status_code == 413
    assert "1 GiB" in reply.json["error"]
    assert workspace.uploads.list() == []


def test_an_upload_that_breaks_off_is_not_kept(client, workspace):
    reply = client.post(UPLOAD_URL, data=b"a,b\n1,", environ_overrides={"CONTENT_LENGTH": "999"})
    assert reply.status_code == 400
    assert not list(workspace.folder.rglob("original*"))


def test_an_upload_to_a_full_disk_says_so(client, workspace, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "disk is full" in client.post(UPLOAD_URL, data=b"a").json["error"]
    assert not list(workspace.folder.rglob("original*"))


def test_a_download_is_an_attachment_whatever_its_name(client, workspace):
    job = workspace.jobs.start("test", "Write", job_functions.write_file, 'é"\r\nX: y.html', "<b>")
    workspace.jobs.wait(job.id)
    with client.get(job_file_url(job.id)) as reply:
        assert reply.text == "<b>"
        assert reply.headers["Content-Disposition"].startswith("attachment;")
        assert "%C3%A9%22%20X%3A%20y.html" in reply.headers["Content-Disposition"]
        assert "X" not in reply.headers


def test_a_download_of_nothing_is_not_found(client):
    for url in (job_file_url("0" * 12), model_file_url("0" * 12), model_file_url("..")):
        assert client.get(url).status_code == 404


def test_the_cache_computes_once_per_key_and_hands_out_copies():
    cache, computed = ResultCache(Flask("test")), []

    def remember(*key, size=1):
        return cache.remember(key, lambda: computed.append(key) or [b"x" * size])

    remember("model", 1).append("changed by a caller")
    assert remember("model", 1) == [b"x"]
    remember("model", "1")
    assert computed == [("model", 1), ("model", "1")]

    computed.clear()
    assert remember("large", size=10**6) == remember("large", size=10**6)
    assert len(computed) == 2
    with pytest.raises(TypeError):
        remember(pd.DataFrame())


def test_a_models_download_has_its_cut_off_and_the_checksum_that_was_approved(tmp_path):
    released = Path(__file__).parents[1] / "fixtures/workspace-0.1"
    workspace = Workspace(shutil.copytree(released, tmp_path / "copy"))
    client = create_app(workspace).server.test_client()
    old = next(info for info in workspace.models.list() if info.library == "lightgbm")
    for info in (old, add_small_model(workspace)):
        workspace.put_cutoff(info.id, Cutoff(0.25))
        approval = workspace.reviews.decide(info.id, "approved")
        (tmp_path / "saved").write_bytes(client.get(model_file_url(info.id)).data)
        model = ec.load_model(tmp_path / "saved")
        assert (model.checksum, model.cutoff) == (approval.checksum, Cutoff(0.25))
