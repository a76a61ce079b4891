"""Several people on one workspace: notes that are never lost, sign-off, and stored names."""

import pytest
from selenium.webdriver import Keys

import explain_core as ec
from explain_core.workspace.users import User, acting_as

PASSWORD = "a long phrase"
CONCLUSION = "#part-review-conclusion"
NOTE = f"{CONCLUSION} textarea"


@pytest.fixture
def model_id(model_ids):
    return model_ids["binary"]


def sign_in(visitor, name):
    visitor.find("#name").send_keys(name)
    visitor.find("#password").send_keys(PASSWORD, Keys.ENTER)
    visitor.sees(name, ".account")


def test_a_second_writer_is_told_and_an_unsaved_note_says_so(visit, trained_workspace, model_id):
    reviews = trained_workspace.reviews
    visitor = visit(trained_workspace, f"/review?model={model_id}&feature=Age")
    with acting_as(User("Ben", "editor")):
        reviews.set_note(model_id, "Ben's <b>own</b>")
        reviews.update(model_id, "Age", verdict="question")
    reviews.write_note(model_id, None, "From my other window", [], "other")
    visitor.press("Accept")
    visitor.sees("Meanwhile Ben had chosen “Question”")
    visitor.type(NOTE, "Mine", then=Keys.END)
    visitor.sees("Both are kept", CONCLUSION)
    visitor.sees("Ben's <b>own</b>", CONCLUSION)
    visitor.press("Join my notes into one")
    assert visitor.find(NOTE).get_attribute("value") == "From my other window\n\nMine"

    visitor.find(NOTE).send_keys(", then a reload")
    visitor.reload()
    visitor.until(lambda: reviews.get(model_id).note.endswith("then a reload"), 20)

    visitor.driver.execute_cdp_cmd("Network.enable", {})
    visitor.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/notes"]})
    visitor.find(NOTE).send_keys(Keys.CONTROL, Keys.END)
    visitor.find(NOTE).send_keys(", then no server")
    visitor.sees("Not saved. Glassboost is not answering", CONCLUSION)
    visitor.reload()
    assert visitor.find(NOTE).get_attribute("value").endswith("then no server")
    assert "Not saved" in visitor.text(CONCLUSION)
    visitor.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    visitor.sees("Saved", f"{CONCLUSION} [role=status]")
    assert [note.text for note in reviews.notes(model_id, None)] == [
        "Ben's <b>own</b>",
        "From my other window\n\nMine, then a reload, then no server",
    ]


def test_from_a_pasted_link_to_an_approval_that_a_viewer_sees(visit, trained_workspace, model_id):
    for name, role in (("Ann", "approver"), ("Val", "viewer")):
        trained_workspace.accounts.add(name, role, PASSWORD)
    visitor = visit(trained_workspace, f"/review?model={model_id}&feature=Age&rows=test")
    visitor.sees("This workspace is private")
    sign_in(visitor, "Ann")
    assert (visitor.path, visitor.query["feature"]) == ("/review", "Age")
    assert "whichever the header selects" in visitor.text("#part-review-curve")

    with acting_as(User("Ben", "editor")):
        trained_workspace.reviews.update(model_id, "Age", verdict="question", note="Why the dip?")
    visitor.type("#sign-off-comment", "For renewals only")
    visitor.press("Approve this model")
    visitor.sees("The review has changed since you opened it")
    assert "Why the dip?" in visitor.text("#feature-review")
    visitor.press("Approve this model")
    visitor.sees("Approved by Ann", "#part-sign-off-banner")
    visitor.click("#part-sign-off-history summary")
    visitor.sees("For renewals only", ".history")

    visitor.press("Train", "nav")
    visitor.press("Delete binary")
    visitor.sees("An approver must first withdraw the approval")
    visitor.press("Close", ".mantine-Modal-body")
    visitor.until(lambda: not visitor.all(".mantine-Modal-body"))
    visitor.find(".account button").click()
    visitor.sees("This workspace is private")

    visitor.open(f"/review?model={model_id}&feature=Age")
    sign_in(visitor, "Val")
    visitor.sees("Approved by Ann")
    assert "Why the dip?" in visitor.text()
    assert not visitor.all("main textarea")
    assert not visitor.all("#part-sign-off-buttons")


def test_a_retrained_model_has_its_own_review_and_can_lose_a_direction(
    visit, trained_workspace, model_id
):
    trained_workspace.reviews.update(model_id, "Age", direction=-1, verdict="accept")
    trained_workspace.reviews.set_note(model_id, "Not fit for use")
    visitor = visit(trained_workspace, f"/review?model={model_id}&feature=Age")
    visitor.press("Retrain with my expectations")
    visitor.until(lambda: visitor.path == "/compare")
    visitor.settle()
    visitor.press("Review", "nav")
    visitor.sees("Said of “binary”", CONCLUSION)
    assert visitor.find(NOTE).get_attribute("value") == ""
    assert "Not fit for use" in visitor.text(f"{CONCLUSION} .parent-notes")
    assert "0 of " in visitor.text("#part-review-features")

    visitor.press("Export", "nav")
    visitor.press("Make the report")
    visitor.sees("Download the report")
    visitor.press("Download the report")
    report = visitor.downloaded("*report.html").read_text("utf-8")
    own, parents = report.split("What was said of “binary”")
    assert "Not fit for use" in parents and "Not fit for use" not in own
    assert "accepts none and questions none" in own

    visitor.press("Review", "nav")
    visitor.press("No view")
    visitor.sees("no longer held to a direction in Age")
    visitor.press("Retrain with my expectations")
    visitor.until(lambda: visitor.path == "/compare")
    free = trained_workspace.models.get(visitor.query["model"])
    assert (free.name, free.directions) == ("Without expectations · binary", {})


def test_a_subgroup_is_saved_as_counted_and_never_replaced_or_deleted_unasked(
    visit, trained_workspace, model_id
):
    def saved():
        return {one.name: one.subgroup.conditions for one in trained_workspace.subgroups.list()}

    def save(name):
        visitor.type("#subgroup-name", name)
        visitor.press("Save")

    young, old = ec.Condition("Age", high=30.0), ec.Condition("Age", low=60.0)
    dataset_id = trained_workspace.models.get(model_id).dataset_id
    trained_workspace.subgroups.save(dataset_id, "Young", ec.Subgroup((young,)))
    visitor = visit(trained_workspace, f"/dependence?model={model_id}")
    visitor.press("Subgroup")
    visitor.pick("#condition-column", "Age")
    visitor.type("#condition-low", "60")  # filled in, but not applied
    save("Older")
    save("Old")
    assert saved() == {"Young": (young,), "Old": (old,)}

    save("Young")
    visitor.sees("“Young” is already saved")
    visitor.press("Keep it")
    assert saved() == {"Young": (young,), "Old": (old,)}
    save("Young")
    visitor.press("Replace it")
    assert saved() == {"Young": (old,)}

    visitor.press("Delete Young")
    visitor.sees("Delete “Young” for everyone")
    assert saved()
    assert visitor.driver.switch_to.active_element.text == "Keep it"
    visitor.press("Delete it")
    assert saved() == {}
