"""`glassboost serve` as a real process, on a free port of this computer."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from serving import APP, command, new_browser, serving
from stored_models import add_small_model, small_model
from waiting import has_ended, until

import explain_core as ec
from explain_core.limits import MAX_FILE_BYTES
from explain_core.workspace.workspace import Workspace


@pytest.fixture
def browser():
    with new_browser() as session:
        yield session


def test_an_example_is_trained_and_opens_on_its_overview(tmp_path, browser):
    folder = tmp_path / "workspace"
    # A module in the folder that it is started from must not be taken for a library.
    (tmp_path / "lightgbm.py").write_text("raise SystemExit")
    with serving(folder, "--example", "loans") as (server, url, printed):
        assert url.startswith("http://127.0.0.1:")
        assert url in printed
        until(lambda: "/example?job=" not in browser.get(url).url)
        [model] = Workspace(folder).models.list()
        assert browser.get(url).url == f"{url}/overview?model={model.id}"

        (tmp_path / "saved").write_bytes(browser.get(f"{url}/files/model/{model.id}").content)
        assert ec.load_model(tmp_path / "saved").features == list(model.features)

        too_large = HTTPConnection(urlsplit(url).netloc)
        too_large.request("POST", "/files/upload", headers={"Content-Length": MAX_FILE_BYTES + 1})
        assert too_large.getresponse().status == 413
        too_large.close()

        children = until(psutil.Process(server.pid).children)
        server.send_signal(signal.SIGTERM)
        assert server.wait() == 0 or os.name == "nt"  # there the signal is a kill
        until(lambda: all(has_ended(child.pid) for child in children))


def test_twenty_signed_in_users_each_see_their_own_model(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    models = [add_small_model(workspace, seed=seed) for seed in range(20)]
    options = "--public-url", "http://localhost", "--memory", 0.0002
    with serving(workspace.folder, *options) as (_, url, printed):
        password = re.search("Password: (.{16})\n", printed)[1]

        def see(model):
            with requests.Session() as user:
                user.trust_env = False
                asked = {"address": f"/dependence?feature=income&model={model.id}", "traces": []}
                assert user.post(f"{url}/frame", json=asked).status_code == 401
                user.post(f"{url}/sign-in", {"password": password})
                return str(user.post(f"{url}/frame", json=asked).json()["parts"])

        with ThreadPoolExecutor(20) as pool:
            pages = list(pool.map(see, models))

    sentences = []
    for seed in range(20):
        model, data = small_model("spend", "lightgbm", seed)
        curve = ec.Explainer(model, data.frame).partial_dependence("income")
        sentences.append(ec.describe(curve))
    assert [[said for said in sentences if said in page] for page in pages] == [
        [said] for said in sentences
    ]


def test_the_stated_password_lets_in_and_reaches_no_job(tmp_path, browser):
    secret = {"GLASSBOOST_PASSWORD": "a long phrase"}
    with serving(tmp_path / "workspace", **secret) as (server, url, printed):
        asked = {"address": "/data", "traces": []}
        assert browser.post(f"{url}/frame", json=asked).status_code == 401
        browser.post(f"{url}/sign-in", {"password": "a long phrase"})
        assert browser.post(f"{url}/frame", json=asked).status_code == 200
        worker, *_ = until(psutil.Process(server.pid).children)
        assert "a long phrase" not in printed + str(worker.environ())


def test_a_strangers_upload_is_refused_and_never_reaches_the_disk(tmp_path, browser):
    body = bytes(64 * 2**20)
    with serving(tmp_path / "workspace", "--public-url", "http://localhost") as (
        server,
        url,
        printed,
    ):
        password = re.search("Password: (.{16})\n", printed)[1]
        # While it may write no file this large, only a body that is dropped can be answered.
        if hasattr(psutil, "RLIMIT_FSIZE"):
            psutil.Process(server.pid).rlimit(psutil.RLIMIT_FSIZE, (len(body) // 2,) * 2)
        upload = f"{url}/files/upload?name=a.csv"
        assert "not signed in" in browser.post(upload, body).json()["error"]
        chunked = HTTPConnection(urlsplit(url).netloc)
        chunked.request("POST", "/sign-in", headers={"Transfer-Encoding": "chunked"})
        assert chunked.getresponse().status == 400
        chunked.close()

        browser.post(f"{url}/sign-in", {"password": password})
        foreign = {"Origin": "https://other.example"}
        assert browser.post(upload, body, headers=foreign).status_code == 403
        kept = browser.post(upload, body[: 2**20]).json()["upload_id"]
    assert Workspace(tmp_path / "workspace").uploads.path(kept).read_bytes() == body[: 2**20]


def test_the_images_health_check_follows_the_port_and_needs_no_password(tmp_path):
    image = APP.with_name("Dockerfile").read_text("utf-8").replace("\\\n", "")
    _, *arguments = json.loads(re.search("^HEALTHCHECK .* CMD (.*)", image, re.MULTILINE)[1])
    folder = tmp_path / "workspace"

    def is_healthy():
        environment = os.environ | {"GLASSBOOST_WORKSPACE": str(folder)}
        return subprocess.call([sys.executable, *arguments], env=environment) == 0

    with serving(folder, "--public-url", "http://localhost"):
        assert is_healthy()
    assert not is_healthy()


def test_a_busy_port_gets_one_clear_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = subprocess.run(command(tmp_path, "--port", port), capture_output=True, text=True)
    assert ended.returncode == 1
    assert re.fullmatch(f"glassboost: Port {port} is in use.*--port.\n", ended.stderr)
