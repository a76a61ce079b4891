"""Named accounts, their sessions on the server, and a company's sign-in proxy."""

import io

import pytest
from stored_models import add_small_model

from app import create_app
from components.server import sign_in
from components.server.access import Access
from explain_core.cli import main
from explain_core.errors import InputError
from explain_core.workspace.workspace import Workspace

PASSWORD = "correct hörse"
UPLOAD = "/files/upload?name=a.csv"
PROXY = {"REMOTE_ADDR": "127.0.0.7"}


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.accounts.add("Zoë", "editor", PASSWORD)
    return workspace


@pytest.fixture
def server(workspace):
    return create_app(workspace, Access("0.0.0.0")).server


@pytest.fixture
def users(workspace, monkeypatch):
    """Run `glassboost users`, with a password in the pipe."""

    def run(*arguments, password=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        main(["users", *arguments, "--workspace", str(workspace.folder)])

    return run


def signed_in(server, name="zoë", password=PASSWORD):
    client = server.test_client()
    client.reply = client.post("/sign-in", data={"name": name, "password": password})
    return client


def status(client, **options):
    return client.get("/_dash-layout", **options).status_code


def test_the_command_manages_accounts_and_stores_no_password(users, workspace, capsys):
    users("add", "Ann Lee", "--role", "approver", password="another phrase")
    users("add", "sso@example.com", "--no-password")
    users("role", "ZOË", "viewer")
    users("list")
    assert capsys.readouterr().out.splitlines() == [
        "Zoë\tviewer",
        "Ann Lee\tapprover",
        "sso@example.com\tviewer\tno password",
    ]
    stored = (workspace.folder / "accounts.json").read_text("utf-8")
    assert stored.count("$argon2id$") == 2
    assert "phrase" not in stored
    assert workspace.accounts.verify("ann lee", "another phrase").role == "approver"
    assert workspace.accounts.verify("sso@example.com", "") is None
    for arguments, password, words in (
        (("add", "ann  lee"), "another phrase", "is in use"),
        (("add", "Ben"), "short", "at least 8"),
        (("remove", "Ben"), "", "no account 'Ben'"),
    ):
        with pytest.raises(SystemExit):
            users(*arguments, password=password)
        assert words in capsys.readouterr().err


def test_a_copy_of_the_cookie_ends_with_its_sign_in_and_others_stay(server):
    own, elsewhere, copy = signed_in(server), signed_in(server), server.test_client(False)
    cookie = {"Cookie": own.reply.headers["Set-Cookie"].split(";")[0]}
    reply = copy.get("/_dash-layout", headers=cookie)
    assert reply.json and "Zoë" in str(reply.json)
    # A reply that was under way could otherwise sign the browser in again.
    assert "Set-Cookie" not in reply.headers
    own.post("/sign-out")
    assert [status(own), status(copy, headers=cookie), status(elsewhere)] == [401, 401, 200]


def test_a_new_role_a_new_password_and_removal_hold_at_once(server, users):
    client = signed_in(server)
    assert client.post(UPLOAD, data=b"a").status_code == 200
    users("role", "Zoë", "viewer")
    assert (status(client), client.post(UPLOAD, data=b"a").status_code) == (200, 403)
    users("password", "Zoë", password="another phrase")
    assert (status(client), status(signed_in(server))) == (401, 401)
    client = signed_in(server, password="another phrase")
    assert status(client) == 200
    users("remove", "Zoë")
    assert status(client) == 401
    users("add", "Zoë", password="another phrase")
    assert status(client) == 401


def test_a_sign_in_ends_after_twelve_idle_hours(server, monkeypatch):
    def after(hours):
        monkeypatch.setattr(sign_in, "monotonic", lambda: hours * 3600)

    after(0)
    client = signed_in(server)
    for hours, expected in ((11, 200), (22, 200), (34.1, 401), (34.2, 401)):
        after(hours)
        assert status(client) == expected


def test_ones_own_computer_needs_no_account_until_there_is_one(tmp_path):
    workspace = Workspace(tmp_path)
    client = create_app(workspace).server.test_client()
    assert "Sign out" not in client.get("/_dash-layout").text
    workspace.accounts.add("Ann", "approver", PASSWORD)
    assert status(client) == 401
    workspace.accounts.remove("Ann")
    assert status(client) == 401


def test_the_shared_password_works_beside_accounts_and_under_no_name(workspace):
    server = create_app(workspace, Access("0.0.0.0", password="shared phrase")).server
    assert status(signed_in(server, "Zoë", "shared phrase")) == 401
    assert status(signed_in(server, "", PASSWORD)) == 401
    assert signed_in(server, "", "shared phrase").post(UPLOAD, data=b"a").status_code == 200


def test_one_persons_typos_do_not_lock_out_colleagues_behind_a_proxy(workspace):
    access = Access("0.0.0.0", password="shared phrase", trusted_proxies=("127.0.0.4/30",))
    client = create_app(workspace, access).server.test_client()

    def attempt(name, password, forwarded, origin=PROXY):
        form, headers = {"name": name, "password": password}, {"X-Forwarded-For": forwarded}
        return client.post("/sign-in", data=form, headers=headers, environ_base=origin).status_code

    # Only the address that the proxy itself has added counts.
    assert [attempt("", "typo", f"127.0.1.{n}, 127.0.0.20") for n in range(6)] == [401] * 5 + [429]
    assert attempt("", "shared phrase", "127.0.0.21") == 303
    assert attempt("Zoë", PASSWORD, "127.0.0.20") == 303
    direct = {"REMOTE_ADDR": "127.0.0.30"}
    assert [attempt("", "typo", f"127.0.1.{n}", direct) for n in range(6)] == [401] * 5 + [429]


def test_a_header_names_the_user_only_from_the_stated_address(workspace):
    model = add_small_model(workspace)
    access = Access("0.0.0.0", trusted_proxies=("127.0.0.7",), user_header="X-User")
    client = create_app(workspace, access).server.test_client()
    named = {"X-User": "zoë".encode().decode("latin-1")}
    assert status(client, headers=named) == 401
    assert status(client, headers=named | {"X-Forwarded-For": "127.0.0.7"}) == 401
    assert status(client, environ_base=PROXY) == 401
    assert status(client, environ_base=PROXY, headers={"X-User": "Ben"}) == 403
    note = {"model": model.id, "feature": None, "text": "Hi", "seen": [], "shown": 0, "window": ""}
    for author, expected in (("Ben", 400), ("Zoë", 200)):
        sent = note | {"author": author}
        reply = client.post("/notes", json=sent, headers=named, environ_base=PROXY)
        assert reply.status_code == expected
    assert [one.by for one in workspace.reviews.notes(model.id, None)] == ["Zoë"]


@pytest.mark.parametrize("proxies", [(), ("0.0.0.0/0",), ("proxy.example",)])
def test_a_header_cannot_be_trusted_from_anywhere(proxies):
    with pytest.raises(InputError, match="--trusted-proxy"):
        Access(trusted_proxies=proxies, user_header="X-User")
