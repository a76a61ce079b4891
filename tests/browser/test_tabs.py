"""Two tabs on one workspace: what one deletes or writes, the other never swaps or loses."""

import pytest
from selenium.webdriver import Keys

from explain_core.data.examples.loans import simulate_loans

CONCLUSION = "#part-review-conclusion"
NOTE = f"{CONCLUSION} textarea"


@pytest.fixture
def older_model(trained_workspace, model_ids):
    """A model whose data set is no longer the newest."""
    trained_workspace.datasets.store(simulate_loans(300, 1), "Newer")
    return trained_workspace.models.get(model_ids["regression"])


def delete(user, name):
    user.press(f"Delete {name}")
    user.press("Delete", "[role=dialog]")
    user.until(lambda: not user.all(f'[aria-label="Delete {name}"], [role=dialog]'))
    user.settle()


def train_again(user, workspace, like):
    before = {info.id for info in workspace.models.list()} | {like.id, None}
    user.press("Train", "main")
    user.until(lambda: user.query.get("model") not in before)
    user.settle()
    again = workspace.models.get(user.query["model"])
    assert (again.dataset_id, again.target) == (like.dataset_id, like.target)
    assert (again.features, again.training["n_estimators"]) == (like.features, 60)
    return again


def test_train_keeps_its_set_up_when_the_model_goes_and_says_when_the_data_does(
    visit, trained_workspace, older_model
):
    user = visit(trained_workspace, f"/train?model={older_model.id}")
    with user.in_another("tab", "/train"):
        delete(user, "regression")
    again = train_again(user, trained_workspace, older_model)

    delete(user, again.name)
    user.sees(f"{again.name}, which has been deleted")
    again = train_again(user, trained_workspace, again)

    user.press("Advanced")
    user.type('[data-control="trees"] input', "400000")
    user.type('[data-control="rate"] input', "0.0001")
    user.press("Train", "main")
    user.sees("Error while training")
    with user.in_another("tab", "/data"):
        delete(user, "Loans")
    user.sees("has been deleted, and this work with it")
    assert again.name not in user.text("body")
    assert trained_workspace.models.list() == []


def test_a_data_set_that_another_window_deletes_is_not_replaced(
    visit, trained_workspace, older_model
):
    user = visit(trained_workspace, f"/train?model={older_model.id}")
    with user.in_another("window", "/data"):  # this one stays in sight, and so out of date
        delete(user, "Loans")
    user.press("Train", "main")
    user.sees("The data set has been deleted")
    assert trained_workspace.jobs.list("train") == []
    user.reload()
    assert "That data set is not here" in user.text()
    user.choose("data", "Newer")
    user.sees("Newer · predicts")


def test_two_windows_on_review_lose_no_note(visit, trained_workspace, model_ids):
    def notes():
        return [note.text for note in trained_workspace.reviews.notes(model_ids["binary"], None)]

    user = visit(trained_workspace, "/overview")
    user.press("Review", "nav")
    with user.in_another("window", "/review"):
        user.type(NOTE, "Not fit for use")
        user.sees("Saved", f"{CONCLUSION} [role=status]")
    user.type(NOTE, "Fit for use", then=Keys.END)
    user.sees("Both are kept", CONCLUSION)
    user.sees("Not fit for use", CONCLUSION)
    assert notes() == ["Not fit for use", "Fit for use"]

    user.find(NOTE).send_keys(Keys.END, " on renewals")
    user.back()  # before the pause after which a note is saved
    assert user.path == "/overview"
    user.until(lambda: notes() == ["Not fit for use", "Fit for use on renewals"], 20)

    with user.in_another("tab", "/train"):
        delete(user, "binary")
    user.sees("That model is not here")
    assert not user.all(".chart")
