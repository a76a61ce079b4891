"""Names, cells and addresses that look like formulas or paths, on every page and download."""

import csv
import io

import pytest
from stored_models import small_table

import explain_core as ec
from app import create_app
from components.framework.address import href
from components.framework.page import all_pages
from components.framework.parts import PARTS
from explain_core.workspace.workspace import Workspace

FORMULA = "=1+1"
ID_KEYS = ("model", "data", "job", "report", "scores", "scorecard", "edit", "start", "row")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A client, and the ids of two models whose names, columns and levels all start a formula."""
    workspace = Workspace(tmp_path_factory.mktemp("text") / "workspace")
    frame = small_table()[["age", "region", "late"]]
    frame[["region", "late"]] = FORMULA + frame[["region", "late"]]
    data = ec.prepare(frame.add_prefix(FORMULA), f"{FORMULA}late")
    models = [ec.train(data, "lightgbm", n_estimators=trees) for trees in (20, 30)]
    stored = [
        ec.add_to_workspace(m, data, name=FORMULA, workspace=workspace.folder) for m in models
    ]
    yield create_app(workspace).server.test_client(), [info.id for info in stored]
    workspace.close()


def charts_in(component):
    """The part and the id of each chart in a drawn page."""
    if isinstance(component, dict):
        if component.get("data-part") in PARTS:
            yield component["data-part"], component["id"]
        component = list(component.values())
    if isinstance(component, list):
        for child in component:
            yield from charts_in(child)


def test_no_charts_download_starts_a_formula(served):
    client, (model, _) = served
    cells, charts = [], 0
    for path in all_pages():
        address = href(path, {"model": model, "feature": f"{FORMULA}region"})
        drawn = client.post("/frame", json={"address": address, "traces": []}).json
        for part, chart in charts_in(drawn["parts"]):
            query = {"address": drawn["address"], "part": part, "chart": chart}
            reply = client.get("/chart.csv", query_string=query)
            assert reply.headers["Content-Disposition"].startswith("attachment"), query
            cells += [cell for row in csv.reader(io.StringIO(reply.text[1:])) for cell in row]
            charts += 1
    assert charts >= 6
    assert f"'{FORMULA}north" in cells
    assert [cell for cell in cells if cell.startswith("=")] == []


@pytest.mark.parametrize("key", ID_KEYS)
def test_a_path_in_the_address_opens_nothing_and_breaks_nothing(served, key):
    client, (model, other) = served
    for path in all_pages():
        address = href(path, {"model": model} | {key: f"../models/{other}"})
        reply = client.post("/frame", json={"address": address, "traces": []})
        assert reply.status_code == 200
        assert "something went wrong" not in reply.text, address
        if key == "model":
            assert not reply.json["figures"], address
