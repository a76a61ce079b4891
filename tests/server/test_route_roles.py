"""Every route and every action, as a stranger, a viewer and an editor."""

import json
import re

import pytest
from stored_models import add_small_model

from app import create_app
from components.framework.callbacks import declared_callbacks
from components.framework.page import all_pages
from components.server.access import Access
from components.server.roles import role_of
from explain_core import Cutoff
from explain_core.workspace.workspace import Workspace

PASSWORD = "a long phrase"
OPEN = {("GET", "/sign-in"), ("POST", "/sign-in"), ("POST", "/sign-out")}
FOR_EDITORS = {("POST", "/files/upload"), ("POST", "/notes")}
REFUSALS = "can look, but not change|Only an approver"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("roles") / "workspace")
    add_small_model(workspace, "late")
    for role in ("viewer", "editor", "approver"):
        workspace.accounts.add(role, role, PASSWORD)
    yield workspace
    workspace.close()


@pytest.fixture(scope="module")
def app(workspace):
    return create_app(workspace, Access("0.0.0.0"))


def client_of(app, role):
    client = app.server.test_client()
    if role != "stranger":
        assert client.post("/sign-in", data={"name": role, "password": PASSWORD}).status_code == 303
    return client


def routes(app):
    for rule in app.server.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            yield method, rule


def contents(workspace):
    """Every stored byte, but for what is only computed from it."""
    return {
        path: path.read_bytes()
        for path in workspace.folder.rglob("*")
        if path.is_file() and not re.search(r"cache-\d|jobs|scratch|\.lock$", str(path))
    }


def press(client, output, registered, model_id):
    """Send a callback the request that a click on each of its inputs would."""

    def filled(dependency, value):
        name = dependency["id"]
        if not name.startswith("{"):
            return dependency | {"value": value}
        name = {
            key: model_id if part == ["ALL"] else part for key, part in json.loads(name).items()
        }
        return [dependency | {"id": name, "value": value}]

    inputs = [filled(dependency, 1) for dependency in registered["inputs"]]
    state = [filled(dependency, None) for dependency in registered["state"]]
    state[-1]["value"] = f"/review?model={model_id}"
    first = inputs[0][0] if isinstance(inputs[0], list) else inputs[0]
    name = first["id"]
    name = name if isinstance(name, str) else json.dumps(name, sort_keys=True, separators=",:")
    body = {
        "output": output,
        "inputs": inputs,
        "state": state,
        "changedPropIds": [f"{name}.{first['property']}"],
    }
    if not registered["no_output"]:
        many = isinstance(registered["output"], list)
        wanted = [
            one.to_dict() for one in (registered["output"] if many else [registered["output"]])
        ]
        wanted = [filled(one, None) for one in wanted]
        body["outputs"] = wanted if many else wanted[0]
    return client.post("/_dash-update-component", json=body)


def test_every_route_and_every_action_states_its_role(app):
    views = app.server.view_functions
    silent = [rule.rule for _, rule in routes(app) if not role_of(rule.rule, views[rule.endpoint])]
    silent += [
        f"{one.function.__module__}.{one.function.__name__}"
        for one in declared_callbacks()
        if one.role is None
    ]
    assert silent == []
    on_the_server = [one for one in app.callback_map.values() if "callback" in one]
    assert len(on_the_server) == len(declared_callbacks()), "one went round `callback`"


@pytest.mark.parametrize("role", ["stranger", "viewer", "editor"])
def test_each_route_admits_only_its_role(app, workspace, role):
    client, refused, before = client_of(app, role), {}, contents(workspace)
    for method, rule in routes(app):
        if (method, rule.rule) not in OPEN:
            status = client.open(re.sub("<.*?>", "x", rule.rule), method=method).status_code
            refused[method, rule.rule] = status if status in (401, 403) else None
    assert len(refused) > 12
    expected = {
        "stranger": dict.fromkeys(refused, 401),
        "viewer": dict.fromkeys(FOR_EDITORS, 403),
        "editor": {},
    }[role]
    assert {route: status for route, status in refused.items() if status} == expected
    assert role == "editor" or contents(workspace) == before


@pytest.mark.parametrize("role", ["stranger", "viewer", "editor"])
def test_each_action_runs_only_for_its_role(app, workspace, role, monkeypatch):
    client, [model] = client_of(app, role), workspace.models.list()
    actions = [item for item in app.callback_map.items() if "callback" in item[1]]
    may = {"stranger": [], "viewer": ["viewer"], "editor": ["viewer", "editor"]}[role]
    for (output, registered), declared in zip(actions, declared_callbacks(), strict=True):
        ran = []
        monkeypatch.setitem(vars(declared), "function", lambda *_, ran=ran: ran.append(1) or 1 / 0)
        reply = press(client, output, registered, model.id)
        assert bool(ran) == (declared.role in may), output
        if role == "stranger":
            assert reply.status_code == 401
        elif not ran:
            assert re.search(REFUSALS, reply.text), output


def test_a_viewer_reads_every_page_and_changes_nothing_by_any_page_or_action(app, workspace):
    client, [model], before = client_of(app, "viewer"), workspace.models.list(), contents(workspace)
    for path in all_pages():
        reply = client.post("/frame", json={"address": f"{path}?model={model.id}", "traces": []})
        assert reply.status_code == 200
        assert not re.search(f"{REFUSALS}|something went wrong", reply.text), path
    for output, registered in app.callback_map.items():
        if "callback" in registered:
            assert press(client, output, registered, model.id).status_code in (200, 204), output
    assert contents(workspace) == before
    assert all(job.key for job in workspace.jobs.list()), "only shared work may be started"


def test_an_approved_models_cut_off_is_shown_and_no_longer_offered_for_change(app, workspace):
    client, [model] = client_of(app, "editor"), workspace.models.list()

    def page(path):
        asked = {"address": f"{path}?model={model.id}", "traces": []}
        return client.post("/frame", json=asked).text

    workspace.put_cutoff(model.id, Cutoff(0.25))
    assert "cutoff-action" in page("/actions")
    workspace.reviews.decide(model.id, "approved")
    assert "cutoff-action" not in page("/actions")
    assert all("keeps a cut-off of 25%" in page(path) for path in ("/actions", "/review"))
    [(output, keep)] = [one for one in app.callback_map.items() if "cutoff-action" in str(one[1])]
    assert "cut-off cannot be changed" in press(client, output, keep, model.id).text
    assert workspace.open(model.id).model.cutoff == Cutoff(0.25)
    workspace.reviews.decide(model.id, "withdrawn")
