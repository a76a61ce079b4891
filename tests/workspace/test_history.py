"""Who did what to which model: notes, lineage and sign-off."""

import json
import shutil
from datetime import UTC, datetime
from itertools import product

import pytest
from stored_models import add_small_model, small_model

import explain_core as ec
from explain_core.models.operating import Cutoff
from explain_core.workspace.files import DamagedError
from explain_core.workspace.reviews import FeatureReview, Review
from explain_core.workspace.storing import store_model
from explain_core.workspace.users import NotAllowedError, User, acting_as
from explain_core.workspace.workspace import Workspace

ANN, BEN, VAL = User("Ann", "approver"), User("Ben", "editor"), User("Val", "viewer")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def model(workspace):
    with acting_as(BEN):
        return add_small_model(workspace)


def child_of(workspace, parent, name="Child"):
    model, data = small_model(seed=1)
    lineage = {"dataset_id": parent.dataset_id, "parent_id": parent.id}
    return store_model(workspace, model, data.frame, data.test_positions, None, name, **lineage)


def test_each_event_has_a_name_a_time_and_the_checksum_and_is_only_added(workspace, model):
    path, start = workspace.models.folder(model.id) / "history.jsonl", datetime.now(UTC)
    versions = [path.read_bytes()]
    for change in ({"verdict": "accept"}, {"note": "Fine"}, {"note": ""}, {"verdict": None}):
        with acting_as(ANN):
            workspace.reviews.update(model.id, "age", **change)
        assert path.read_bytes().startswith(versions[-1])
        versions.append(path.read_bytes())
    made, *later = workspace.reviews.sign_off(model.id).events
    assert (made.by, made.action) == ("Ben", "Made “spend 0” (depth 2)")
    assert [event.action for event in later] == [
        "Accepted age",
        "Wrote a note on age",
        "Removed a note on age",
        "Withdrew the verdict on age",
    ]
    assert all(event.by == "Ann" and start <= event.at <= datetime.now(UTC) for event in later)
    assert {event.checksum for event in [made, *later]} == {small_model()[0].checksum}
    assert workspace.reviews.get(model.id) == Review()


def test_a_child_inherits_expectations_but_no_judgement_and_outlives_its_parent(workspace, model):
    with acting_as(ANN):
        workspace.reviews.update(model.id, "age", direction=1, verdict="accept")
        workspace.reviews.set_note(model.id, "Not fit for use")
        workspace.reviews.decide(model.id, "rejected")
    grandchild = child_of(workspace, child_of(workspace, model), "Grandchild")
    workspace.rename_model(model.id, "First")
    assert workspace.reviews.get(grandchild.id) == Review({"age": FeatureReview(direction=1)})
    for parent_name in ("First", "spend 0"):
        sign_off = workspace.reviews.sign_off(grandchild.id)
        assert (sign_off.notes, sign_off.sentence) == ([], "Not signed off.")
        assert [one.name for one in sign_off.lineage] == [parent_name, "Child", "Grandchild"]
        assert sign_off.parent_name == parent_name
        assert [one.value or one.text for one in sign_off.parent_notes] == [
            "accept",
            "Not fit for use",
        ]
        workspace.delete_model(model.id)


def test_nobody_replaces_a_note_that_is_anothers_or_that_they_have_not_seen(workspace, model):
    def write(user, text, seen, window):
        with acting_as(user):
            return workspace.reviews.write_note(model.id, None, text, seen, window)

    first = write(ANN, "A", [], "one")
    write(ANN, "Second window", [], "two")
    write(BEN, "Ben's", [first.number], "three")
    write(ANN, "Ann", [], "one")
    write(ANN, "Ann's", [], "one")
    assert workspace.reviews.get(model.id).note == "Second window\n\nBen's\n\nAnn's"
    shown = [event.text for event in workspace.reviews.sign_off(model.id).events[1:]]
    assert shown == ["A", "Second window", "Ben's", "Ann's"]


def test_an_approval_holds_for_that_one_model_and_guards_it(workspace, model):
    with acting_as(BEN), pytest.raises(NotAllowedError):
        workspace.reviews.decide(model.id, "approved")
    with acting_as(ANN):
        approval = workspace.reviews.decide(model.id, "approved", "For renewals only")
    assert workspace.reviews.sign_off(model.id).sentence == f"Approved by Ann on {approval.when}."
    for delete, entry in (
        (workspace.delete_model, model.id),
        (workspace.delete_dataset, model.dataset_id),
    ):
        with pytest.raises(ec.InputError, match="“spend 0” is approved"):
            delete(entry)

    other = add_small_model(workspace, seed=1)
    shutil.copyfile(workspace.models.file(other.id), workspace.models.file(model.id))
    swapped = workspace.reviews.sign_off(model.id)
    assert not swapped.approved
    assert "not the one that was decided on" in swapped.sentence

    workspace.reviews.decide(model.id, "withdrawn")
    workspace.delete_dataset(model.dataset_id)
    assert [info.id for info in workspace.models.list()] == [other.id]


def test_what_was_approved_stays_as_it_is_until_the_approval_is_withdrawn(workspace, model):
    def stored():
        folders = workspace.models.folder(model.id), workspace.datasets.folder(model.dataset_id)
        return {path: path.read_bytes() for one in folders for path in one.glob("*.*")}

    bands = ec.with_bands(*small_model()).bands
    workspace.put_cutoff(model.id, Cutoff(10.5))
    with acting_as(ANN):
        workspace.reviews.decide(model.id, "approved")
    workspace.put_bands(model.id, bands)  # the job for them may end after the approval
    changes = [
        lambda: workspace.put_cutoff(model.id, Cutoff(11)),
        lambda: workspace.put_cutoff(model.id, None),
        lambda: workspace.put_bands(model.id, bands.without({0})),
        lambda: workspace.rename_model(model.id, "Old"),
        lambda: workspace.rename_dataset(model.dataset_id, "Older"),
    ]
    approved = stored()
    for change, user in product(changes, (BEN, ANN)):
        with acting_as(user), pytest.raises(ec.InputError, match="“spend 0” is approved"):
            change()
    assert stored() == approved
    opened = workspace.open(model.id).model
    assert (opened.cutoff, opened.bands) == (Cutoff(10.5), bands)
    workspace.put_cutoff(child_of(workspace, model).id, Cutoff(11))

    workspace.reviews.decide(model.id, "withdrawn")
    for change in changes:
        change()
    opened = workspace.open(model.id)
    assert (opened.model.cutoff, opened.info.name) == (None, "Old")
    assert workspace.datasets.get(model.dataset_id).name == "Older"


def test_a_damaged_history_may_hide_an_approval_so_only_deleting_is_left(workspace, model):
    workspace.reviews.decide(model.id, "approved")
    path = workspace.models.folder(model.id) / "history.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"kind"', b'"knd"', 1))
    for change in (
        lambda: workspace.put_cutoff(model.id, Cutoff(11)),
        lambda: workspace.rename_model(model.id, "Old"),
        lambda: workspace.rename_dataset(model.dataset_id, "Older"),
    ):
        with pytest.raises(DamagedError, match="history is damaged"):
            change()
    opened = workspace.open(model.id)
    assert (opened.model.cutoff, opened.info.name) == (None, model.name)
    workspace.delete_dataset(model.dataset_id)
    assert workspace.models.list() == []


def test_a_review_goes_on_after_an_approval_and_is_not_taken_for_its_basis(workspace, model):
    workspace.reviews.update(model.id, "age", verdict="question")
    workspace.reviews.decide(model.id, "approved")
    assert "later entries" not in workspace.reviews.sign_off(model.id).sentence
    with acting_as(BEN):
        workspace.reviews.update(model.id, "age", verdict="accept")
    sign_off = workspace.reviews.sign_off(model.id)
    assert (sign_off.approved, sign_off.verdicts) == (True, ["question"])
    assert sign_off.sentence.endswith("later entries, which the decision does not cover.")
    workspace.reviews.decide(model.id, "withdrawn")
    assert workspace.reviews.sign_off(model.id).verdicts == ["accept"]


def test_a_decision_on_an_outdated_page_is_refused(workspace, model):
    with acting_as(BEN):
        workspace.reviews.update(model.id, "age", verdict="question")
    with acting_as(ANN):
        with pytest.raises(ec.InputError, match="Ben: Questioned age"):
            workspace.reviews.decide(model.id, "approved", seen=0)
        workspace.reviews.set_note(model.id, "Her own note is no news to her")
        workspace.reviews.decide(model.id, "approved", seen=1)


def test_the_workspace_itself_refuses_a_viewer(workspace, model):
    changes = [
        lambda: workspace.reviews.set_note(model.id, "Mine"),
        lambda: workspace.rename_model(model.id, "Mine"),
        lambda: workspace.put_cutoff(model.id, Cutoff(1)),
        lambda: workspace.delete_dataset(model.dataset_id),
        lambda: workspace.subgroups.save(model.dataset_id, "Mine", ec.Subgroup()),
        lambda: workspace.jobs.start("test", "Mine", print),
        lambda: add_small_model(workspace),
    ]
    for change in changes:
        with acting_as(VAL), pytest.raises(NotAllowedError):
            change()
    assert [info.name for info in workspace.models.list()] == [model.name]
    assert len(workspace.history.events(model.id)) == 1


def test_half_a_line_is_no_event_and_other_damage_is_reported(workspace, model):
    path = workspace.models.folder(model.id) / "history.jsonl"
    with path.open("ab") as file:
        file.write(b'{"number": 1, "text": "never confirmed, and longer than what follows' * 9)
    assert workspace.reviews.get(model.id) == Review()
    workspace.reviews.set_note(model.id, "Line one\nline\u2028two")
    assert workspace.reviews.get(model.id).note == "Line one\nline\u2028two"
    assert [json.loads(line)["number"] for line in path.read_bytes().splitlines()] == [0, 1]
    path.write_bytes(path.read_bytes().replace(b'"kind"', b'"knd"', 1))
    with pytest.raises(DamagedError, match="history is damaged"):
        workspace.reviews.get(model.id)


def test_no_two_models_or_data_sets_get_one_name(workspace, model):
    twin = add_small_model(workspace)
    assert twin.name == workspace.models.get(twin.id).name == "spend 0 (2)"
    with pytest.raises(ec.InputError, match="Another model is called “spend 0”"):
        workspace.rename_model(twin.id, " spend  0")
    workspace.datasets.rename(twin.dataset_id, "Other")
    with pytest.raises(ec.InputError, match="Another data set"):
        workspace.datasets.rename(model.dataset_id, "Other")
