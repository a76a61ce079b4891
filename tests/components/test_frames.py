"""The redraw route and the forms' parsing, without a browser."""

import json

import numpy as np
import pandas as pd
import pytest

from app import create_app
from components.framework.address import Address, href
from components.framework.page import all_pages
from components.framework.parts import part
from components.pages.train.training_form import native_parameters
from explain_core.errors import InputError
from explain_core.models.metrics import Metric
from explain_core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def draw(workspace):
    client = create_app(workspace).server.test_client()

    def ask(address, traces=()):
        return client.post("/frame", json={"address": address, "traces": list(traces)}).json

    return ask


@part
def _outer(view):
    return [view.get("outer"), _inner(view)]


@part
def _inner(view):
    if view.flag("refuse"):
        raise InputError("Choose another.")
    return str(1 / view.integer("inner", 1, 0, 9))


def test_only_the_parts_that_read_a_changed_key_are_redrawn(draw):
    traces = draw("/x", [{"name": _outer.name, "stale": True}])["traces"]
    assert draw("/x?other=1", traces)["parts"] == {}
    assert draw("/x?inner=4", traces)["parts"] == {_inner.name: "0.25"}
    assert list(draw("/x?inner=4&outer=1", traces)["parts"]) == [_outer.name]


def test_a_part_that_fails_says_why_or_apologises(draw, caplog):
    traces = [{"name": _outer.name, "stale": True}]
    assert "Choose another." in json.dumps(draw("/x?refuse=on&outer=kept", traces))
    assert not caplog.records
    shown = json.dumps(draw("/x?inner=0&outer=kept", traces)["parts"])
    assert "Sorry" in shown and "kept" in shown and "division" not in shown
    assert "ZeroDivisionError" in caplog.text


def test_every_page_says_what_to_do_in_an_empty_workspace(draw, caplog):
    assert draw("/")["address"] == "/data"
    for path in set(all_pages()) - {"/data"}:
        assert "Add data" in json.dumps(draw(path)["parts"])
    assert "no such page" in json.dumps(draw("/nowhere")["parts"])
    assert not caplog.records


@pytest.mark.parametrize("path", ["/data", "/setup", "/train"])
def test_a_mangled_address_falls_back_or_is_explained(draw, workspace, caplog, path):
    workspace.datasets.store(pd.DataFrame({"x": np.arange(40) % 7, "y": [0, 1] * 20}), "Small")
    keys = [*all_pages()[path].keeps, "model", "job", "page", "use.x", "type.x", "direction.x"]
    for key in keys:
        for value in ("../..", "-1", "9" * 5_000):
            assert draw(href(path, {key: value}))["parts"]
    assert not caplog.records


def test_a_damaged_data_set_is_reported_beside_the_others(draw, workspace):
    table = pd.DataFrame({"x": [1, 2, 3]})
    broken = workspace.datasets.store(table, "Broken")
    workspace.datasets.store(table, "Whole")
    (workspace.datasets.folder(broken.id) / "info.json").write_text("{")
    shown = json.dumps(draw("/data")["parts"])
    assert "damaged" in shown and "Whole" in shown
    assert json.dumps({"action": "Delete", "kind": "data set", "entry": broken.id}) in shown


def test_a_thousand_columns_come_a_page_at_a_time(draw, workspace):
    values = np.random.default_rng(0).normal(size=(60, 1_000))
    workspace.datasets.store(pd.DataFrame(values).add_prefix("c"), "Wide")

    def switches(address):
        return json.dumps(draw(address)["parts"]).count('"type": "Switch"')

    assert switches("/setup") == 30
    assert switches("/setup?page=34") == 9
    assert switches("/setup?find=C12") == 11
    assert len(json.dumps(draw("/train")["traces"])) < 20_000


def test_any_text_survives_the_address():
    query = {"name.a&b=c": ["50% + <b>#1</b>", "größe\n"]}
    assert Address.parse(href("/setup", query)) == Address("/setup", query)


def test_native_parameters_are_typed():
    text = "subsample = 0.8, extra_trees=True min_data=5,alpha=1e-3, bootstrap_type=Bernoulli"
    assert native_parameters(text) == {
        "subsample": 0.8,
        "extra_trees": True,
        "min_data": 5,
        "alpha": 0.001,
        "bootstrap_type": "Bernoulli",
    }


@pytest.mark.parametrize("text", ["subsample", "a=b/c", "a=b.json", "train_dir=out", "progress=1"])
def test_native_parameters_name_no_files(text):
    with pytest.raises(InputError, match="parameter"):
        native_parameters(text)


def test_scores_have_few_digits():
    assert [Metric.text(value) for value in (0.7784, 1.0, 3389.2, float("nan"))] == [
        "0.778",
        "1.000",
        "3,389",
        "–",
    ]
    assert [Metric.text(gap, signed=True) for gap in (-0.019, -1e-6, 3.126)] == [
        "−0.019",
        "0.000",
        "+3.13",
    ]
