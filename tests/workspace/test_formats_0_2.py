"""A workspace and model files as version 0.2 saved them, from simulated motor policies.

Every later version must open them, so never rewrite them, nor the answers that lie beside them.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import explain_core as ec
from explain_core.workspace.recipes import deleted_model
from explain_core.workspace.reviews import FeatureReview, Review
from explain_core.workspace.workspace import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL_FILES = ["rate", "simplified", "edited", "amount", "chance", "classes", "pipeline"]


def answers(model, rows):
    """What a model is, and all that it says of some rows."""
    facts = {
        "checksum": model.checksum,
        "features": model.features,
        "exposure": model.schema.exposure,
        "origin": model.origin.kind,
        "directions": dict(model.origin.directions),
        "edits": [[edit.action, edit.reason, edit.who, edit.when] for edit in model.origin.edits],
        "cutoff": model.cutoff and asdict(model.cutoff),
    }
    numbers = dict(ec.score(model, rows, reasons=1).drop(columns=rows).select_dtypes("number"))
    for name in model.features if model.bands else ():
        curve = ec.Explainer(model, rows).partial_dependence(name).table
        if "low" in curve:
            numbers[f"band of {name}"] = curve["high"] - curve["low"]
    return {"facts": facts, "numbers": {name: own.tolist() for name, own in numbers.items()}}


def stored_answers(workspace, model_id):
    """The same for a stored model and its first test rows, with its history and its measures."""
    study, sign_off = workspace.open(model_id), workspace.reviews.sign_off(model_id)
    found = answers(study.model, study.select("test").frame[:5])
    found["facts"] |= {
        "name": study.info.name,
        "rows": [len(study.select(part)) for part in ("train", "test")],
        "lineage": [one.name for one in sign_off.lineage],
        "history": [[one.kind, one.by, one.when, one.remark] for one in sign_off.events],
    }
    found["numbers"] |= {
        "accuracy": study.accuracy.table.loc["test"].tolist(),
        "drivers": study.drivers().table["size"].tolist(),
    }
    return found


def assert_same(found, expected):
    assert found["facts"] == expected["facts"]
    for name, numbers in expected["numbers"].items():
        np.testing.assert_allclose(found["numbers"][name], numbers, 1e-5, 1e-9, err_msg=name)


def saved_answers(name):
    return json.loads((FIXTURES / f"{name}-0.2.json").read_bytes())


def opened_copy(folder, left_out="nothing"):
    ignore = shutil.ignore_patterns(left_out)
    return Workspace(shutil.copytree(FIXTURES / "workspace-0.2", folder / "copy", ignore=ignore))


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_model_file_gives_the_same_answers_for_rows_written_as_in_training(name):
    model = ec.load_model(FIXTURES / "models-0.2" / f"{name}.glassboost")
    rows = ec.read_table(FIXTURES / "models-0.2" / "rows.csv", model=model).frame
    assert_same(answers(model, rows), saved_answers("models")[name])


def test_a_model_file_keeps_what_stands_in_for_gaps_and_unseen_levels():
    # Its cost is the power, plus 200 in a town, the commonest area. The median power is 90.
    model = ec.load_model(FIXTURES / "models-0.2" / "stand-ins.glassboost")
    rows = pd.DataFrame({"Area": ["Island", None, "Town"], "Power": [50, 200, np.nan]})
    assert model.predict(rows) == pytest.approx([250, 400, 290], abs=0.01)


@pytest.mark.parametrize("left_out", ["nothing", "cache-*"])
def test_the_workspaces_models_give_the_same_answers(tmp_path, left_out):
    workspace, expected = opened_copy(tmp_path, left_out), saved_answers("workspace")
    assert [info.id for info in workspace.models.list()] == list(expected)
    for info in workspace.models.list():
        assert_same(stored_answers(workspace, info.id), expected[info.id])
        again = ec.prepare(workspace.frame(info.dataset_id), **info.setup)
        assert set(info.features) <= set(again.features)
        assert (len(again.train), len(again.test)) == (info.train_rows, info.test_rows)


def test_its_approval_still_holds_and_its_reviews_are_whole(tmp_path):
    workspace = opened_copy(tmp_path)
    ids = {info.name: info.id for info in workspace.models.list()}
    sign_off = workspace.reviews.sign_off(ids["Tariff"])
    assert sign_off.approved
    assert (sign_off.decision.by, sign_off.decision.remark) == ("validator", "For renewals only.")
    assert workspace.reviews.get(ids["Tariff"]) == Review(
        {"Driver age": FeatureReview(-1, "accept")},
        "Ready for review.\nThe city’s factor is a judgement.",
    )
    assert sign_off.parent_notes[-1].text == "Too few drivers over 65 for this rise."
    assert workspace.reviews.sign_off(ids["Frequency"]).decision.value == "rejected"
    with pytest.raises(ec.InputError, match="“Tariff” is approved"):
        workspace.put_cutoff(ids["Tariff"], None)


def test_its_data_set_can_be_read_again_and_keeps_a_subgroup_and_a_deleted_models_set_up(tmp_path):
    workspace = opened_copy(tmp_path)
    [dataset] = workspace.datasets.list()
    frame = workspace.frame(dataset.id)
    again = ec.read_table(workspace.uploads.path(dataset.upload_id), **dataset.reading_options)
    assert again.frame.equals(frame)
    [named] = workspace.subgroups.of(dataset.id)
    young_in_the_city = (frame["Driver age"] <= 30) & (frame["Area"] == "City")
    assert (named.subgroup.mask(frame) == young_in_the_city).all()
    [recipe] = workspace.datasets.folder(dataset.id).glob("recipe-*")
    deleted = deleted_model(workspace.datasets, recipe.stem.removeprefix("recipe-"))
    assert (deleted.name, deleted.setup["exposure"]) == ("First try", "Exposure")
