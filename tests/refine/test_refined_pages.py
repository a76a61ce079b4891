"""A simplified model that has lost a feature is a model like any other, on every page."""

import json

import pytest
from refine.simulated import prepared

import explain_core as ec
from app import create_app
from components.framework.address import href
from components.framework.page import all_pages
from explain_core.workspace.storing import store_model
from explain_core.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """What gives the text of a page for the refined model."""
    workspace, data = Workspace(tmp_path_factory.mktemp("refined")), prepared("lapsed")
    dataset = workspace.datasets.store(data.frame, "Policies")

    def store(model, name, **details):
        rows = data.frame, data.test_positions, ec.accuracy(model, data)
        return store_model(workspace, model, *rows, name, dataset_id=dataset.id, **details).id

    model = ec.train(data, n_estimators=40, monotone={"income": 1, "score": -1})
    parent = store(model, "Large")
    workspace.reviews.update(parent, "score", direction=-1, verdict="accept", note="As expected")
    simple = ec.simplify(model, data, 4, keep=["age × income", "score"])
    edited = ec.edit(simple, data, "remove", "score", reason="Not allowed")
    child, client = (
        store(edited, "Small", parent_id=parent),
        create_app(workspace).server.test_client(),
    )

    def text(path, **query):
        asked, parts = {"address": href(path, query | {"model": child}), "traces": []}, []
        for _ in range(2):
            frame = client.post("/frame", json=asked).json
            parts.append(frame["parts"])
            asked |= {"traces": frame["traces"]}
        return json.dumps(parts, ensure_ascii=False)

    yield text
    workspace.close()


def test_every_page_draws_it_for_a_subgroup_of_what_it_left_out(site):
    high = ec.Subgroup([ec.Condition("score", low=30)]).to_json()
    for page in all_pages().values():
        if page.section != "Build":
            shown = site(page.path, subgroup=high)
            assert "problem" not in shown.replace('-problem"', ""), page.path


def test_the_pages_count_only_the_features_that_it_uses(site):
    assert "Of 2 features" in site("/review")
    compared = site("/compare", feature="score")
    assert "Look-up tables · simplified to 4 effects, with 1 edit by hand · 2 features" in compared
    assert "score is not a feature of “Small”" in compared
    assert "south" in site("/fairness", column="area")
