"""Who gets in: the Host check, cross-site writes, the sign-in and the security headers."""

import re

import pytest

from app import create_app
from components.server import sign_in
from components.server.access import Access
from explain_core.workspace.workspace import Workspace

PASSWORD = "correct hörse"
PAGE = {"Accept": "text/html"}
UPLOAD = "/files/upload?name=a.csv"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def local(workspace):
    return create_app(workspace).server.test_client()


@pytest.fixture
def shared(workspace):
    return create_app(workspace, Access("0.0.0.0", password=PASSWORD)).server.test_client()


def test_on_loopback_only_this_computers_names_are_answered(local):
    def status(host):
        return local.get("/data", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost:8050", "127.0.0.1", "[::1]:80")} == {200}
    foreign = ("other.example", "localhost.other.example", "127.0.0.1.other.example:8050", "[")
    assert {status(host) for host in foreign} == {403}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_write(local, workspace, headers):
    assert local.post(UPLOAD, data=b"a", headers=headers).status_code == 403
    assert local.post("/_dash-update-component", json={}, headers=headers).status_code == 403
    assert workspace.uploads.list() == []


def test_the_apps_own_pages_can_write(local):
    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
    assert local.post(UPLOAD, data=b"a", headers=own).status_code == 200


def test_replies_forbid_foreign_scripts_frames_and_caches(local):
    reply = local.get("/data")
    policy = dict(
        rule.split(" ", 1) for rule in reply.headers["Content-Security-Policy"].split("; ")
    )
    assert policy["default-src"] == "'self'"
    assert policy["frame-ancestors"] == "'none'"
    assert "unsafe" not in policy["script-src"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert reply.headers["Cache-Control"] == "no-store"
    assert not re.search(r'(src|href)="(https?:)?//', reply.text)


def test_the_environment_cannot_switch_on_debug_tools(workspace, monkeypatch):
    for name in ("DASH_DEBUG", "DASH_UI", "FLASK_DEBUG"):
        monkeypatch.setenv(name, "true")
    server = create_app(workspace).server
    assert not server.debug
    assert '"ui":false' in server.test_client().get("/data").text.replace(" ", "")


def test_a_shared_app_cannot_be_made_without_a_password(workspace):
    for access in (Access("0.0.0.0"), Access(public_url="https://models.example")):
        with pytest.raises(ValueError, match="password"):
            create_app(workspace, access)


def test_signing_in_leads_back_to_the_pasted_link_and_signing_out_ends_it(shared):
    form = shared.get("/overview?model=1&part=test", headers=PAGE).location
    assert 'type="password"' in shared.get(form).text
    wrong = shared.post(form, data={"password": "wrong"})
    assert wrong.status_code == 401
    assert "not the password" in wrong.text
    right = shared.post(form, data={"password": PASSWORD})
    assert right.location == "/overview?model=1&part=test"
    assert "HttpOnly" in right.headers["Set-Cookie"]
    assert "SameSite=Lax" in right.headers["Set-Cookie"]
    assert shared.get("/_dash-layout").status_code == 200
    shared.post("/sign-out")
    assert shared.get("/_dash-layout").status_code == 401


def test_signing_in_never_leads_to_another_site(shared):
    for address in ("https://other.example", "//other.example", "/\\other.example", "/\t/x"):
        reply = shared.post("/sign-in", query_string={"next": address}, data={"password": PASSWORD})
        assert reply.location == "/"


def test_wrong_passwords_are_limited_per_address_and_in_all(shared, monkeypatch):
    def attempt(password, sender):
        origin = {"REMOTE_ADDR": f"127.0.0.{sender}"}
        return shared.post("/sign-in", data={"password": password}, environ_base=origin).status_code

    monkeypatch.setattr(sign_in, "monotonic", lambda: 0)
    assert [attempt("wrong", 1) for _ in range(6)] == [401] * 5 + [429]
    assert attempt(PASSWORD, 1) == 429
    assert attempt(PASSWORD, 2) == 303
    assert [attempt("wrong", sender) for sender in range(2, 98)] == [401] * 95 + [429]
    monkeypatch.setattr(sign_in, "monotonic", lambda: 61)
    assert attempt(PASSWORD, 1) == 303


def test_behind_a_proxy_its_name_is_answered_and_the_cookie_is_secure(workspace):
    access = Access(public_url="https://models.example", password=PASSWORD)
    client = create_app(workspace, access).server.test_client()
    for host in ("models.example", "127.0.0.1:8050"):
        headers = {"Host": host, "Origin": "https://models.example"}
        reply = client.post("/sign-in", data={"password": PASSWORD}, headers=headers)
        assert "Secure" in reply.headers["Set-Cookie"]
    assert client.get("/sign-in", headers={"Host": "other.example"}).status_code == 403
