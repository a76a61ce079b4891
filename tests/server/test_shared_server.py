"""A team's server as a real process: beside another, behind nginx, and killed among its writers."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from html import unescape
from urllib.parse import urlencode

import pytest
import requests
from serving import command, free_port, new_browser, serving
from stored_models import add_small_model
from waiting import until

import explain_core as ec
from explain_core.workspace.workspace import Workspace

PASSWORD = "a long phrase"
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    client_max_body_size 1g;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_set_header X-User $remote_user;
    server {{
        listen 127.0.0.1:{port} ssl;
        location / {{ proxy_pass {upstream}; }}
    }}
    server {{
        listen 127.0.0.1:{signing_port} ssl;
        auth_basic "Company";
        auth_basic_user_file staff;
        location / {{ proxy_bind 127.0.0.7; proxy_pass {upstream}; }}
    }}
}}
"""


def workspace_of(folder, *names):
    workspace = Workspace(folder)
    for name in names:
        workspace.accounts.add(name, "editor", PASSWORD)
    return workspace


def sign_in(browser, url, name):
    return browser.post(f"{url}/sign-in", {"name": name, "password": PASSWORD})


def is_signed_in(browser, url):
    return browser.get(f"{url}/_dash-layout", allow_redirects=False).status_code == 200


def note(model, author, text, window):
    draft = {"model": model.id, "feature": None, "seen": [], "shown": 0}
    return draft | {"author": author, "text": text, "window": window}


@contextmanager
def nginx(folder, **settings):
    """nginx with a certificate of its own making, which it gives."""
    folder.mkdir()
    (folder / "nginx.conf").write_text(NGINX.format(**settings))
    (folder / "staff").write_text("Ann:{PLAIN}company password\n")
    certificate = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
        "-keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)

    def listens():
        assert proxy.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", settings["port"])):
            return True

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        try:
            until(listens)
            yield str(folder / "cert.pem")
        finally:
            proxy.kill()


def test_two_servers_on_one_host_keep_their_own_sign_ins_and_their_own_workspaces(tmp_path):
    first, second = (workspace_of(tmp_path / name, "Ann") for name in ("first", "second"))
    with serving(first.folder) as (_, one, _), serving(second.folder) as (_, other, _):
        browser = new_browser()
        sign_in(browser, one, "Ann")
        assert not is_signed_in(browser, other)
        sign_in(browser, other, "Ann")
        assert is_signed_in(browser, one) and is_signed_in(browser, other)

        copied = new_browser()
        copied.cookies.update(browser.cookies)
        browser.post(f"{one}/sign-out")
        assert (is_signed_in(copied, one), is_signed_in(copied, other)) == (False, True)

        third = subprocess.run(command(first.folder, "--port", 0), capture_output=True, text=True)
        assert third.returncode == 1
        assert f"is serving the workspace {first.folder} at {one}/." in third.stderr

        model = add_small_model(second)  # through `add_to_workspace`, beside the running server
        assert (
            model.name in browser.post(f"{other}/frame", json={"address": "/", "traces": []}).text
        )


def test_behind_nginx_a_subgroup_link_survives_the_sign_in_over_https(tmp_path):
    if not shutil.which("nginx"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on PATH")
    workspace = workspace_of(tmp_path / "workspace", "Ann")
    model, port, signing_port = add_small_model(workspace), free_port(), free_port()
    public, company = f"https://localhost:{port}", f"https://localhost:{signing_port}"
    options = "--public-url", public, "--trusted-proxy", "127.0.0.7", "--user-header", "X-User"
    subgroup = ec.Subgroup((ec.Condition("region", levels=("north", "a&b=c#d+é")),))
    address = f"/dependence?{urlencode({'model': model.id, 'subgroup': subgroup.to_json()})}"
    with (
        serving(workspace.folder, *options) as (_, upstream, _),
        nginx(tmp_path / "nginx", port=port, signing_port=signing_port, upstream=upstream) as trust,
    ):
        browser = new_browser()
        browser.verify, browser.headers["Origin"] = trust, public
        form = browser.get(public + address)
        assert 'type="password"' in form.text
        assert browser.post(form.url, {"name": "Ann", "password": PASSWORD}).url == public + address
        [cookie] = browser.cookies
        assert cookie.secure and cookie.has_nonstandard_attr("HttpOnly")
        drawn = browser.post(f"{public}/frame", json={"address": address, "traces": []})
        north = subgroup.mask(workspace.open(model.id).frame).sum()
        assert f"{north} of 300 rows" in unescape(drawn.text)
        body = bytes(2**20)
        upload = browser.post(f"{public}/files/upload?name=a.csv", body).json()["upload_id"]
        assert workspace.uploads.path(upload).read_bytes() == body

        # The second proxy checks the company's password. Only its address may name a user.
        employee = new_browser()
        employee.verify, employee.auth = trust, ("Ann", "company password")
        assert (is_signed_in(employee, public), is_signed_in(employee, company)) == (False, True)
        long = note(model, "Ann", "A long note. " * 500, "one")
        assert employee.post(f"{company}/notes", json=long).ok
    assert [one.by for one in workspace.reviews.notes(model.id, None)] == ["Ann"]


def test_eight_writers_lose_no_confirmed_note_when_the_server_is_killed_among_them(tmp_path):
    names = ["Ann", "Ben", "Cy", "Di"]  # each in two windows
    workspace = workspace_of(tmp_path / "workspace", *names)
    model = add_small_model(workspace)
    confirmed = {window: [] for window in range(8)}

    def write(window, url):
        browser, name = new_browser(), names[window % 4]
        sign_in(browser, url, name)
        with pytest.raises(requests.RequestException):
            for version in range(5000):
                text = f"{window} {version}"
                reply = browser.post(f"{url}/notes", json=note(model, name, text, str(window)))
                assert reply.ok
                confirmed[window].append(text)
                told.update(reply.json()["others"])

    told = set()
    with serving(workspace.folder) as (server, url, _), ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, window, url) for window in confirmed]
        try:
            for number in range(5):  # a notebook writes from another process meanwhile
                until(lambda number=number: min(map(len, confirmed.values())) > number)
                workspace.reviews.update(model.id, "age", note=f"Notebook {number}")
        finally:
            server.kill()
        for writer in writers:
            writer.result()

    with Workspace(workspace.folder).served():  # the dead server's hold is gone
        events = workspace.history.events(model.id)
    assert [event.number for event in events] == list(range(len(events)))
    assert told == {*names, "another window"}
    standing = {int(one.window): one for one in workspace.reviews.notes(model.id, None)}
    for window, texts in confirmed.items():
        assert [event.text for event in events if event.window == str(window)][
            : len(texts)
        ] == texts
        # The one that was on its way at the kill may have been stored too.
        assert standing[window].text in (texts[-1], f"{window} {len(texts)}")
        assert standing[window].by == names[window % 4]
    assert workspace.reviews.get(model.id).features["age"].note == "Notebook 4"
