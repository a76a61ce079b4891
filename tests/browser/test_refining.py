"""From a large model to a simple one, an edit on its chart, and the table that ships."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import explain_core as ec


def drag(visitor, start, end):
    """Across the first chart, between these shares of its axis."""
    area = visitor.find(".chart-plot .nsewdrag")
    visitor.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
    width = area.rect["width"]
    actions = ActionChains(visitor.driver).move_to_element_with_offset(
        area, round((start - 0.5) * width), 0
    )
    actions.click_and_hold().move_by_offset(round((end - start) * width), 0).release().perform()
    visitor.settle()


def click_level(visitor, line):
    """On the line of a chart of levels, counted from the top."""
    area, lines = (
        visitor.find(".chart-plot .nsewdrag"),
        visitor.figure()["layout"]["yaxis"]["tickvals"],
    )
    visitor.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
    down = round(((line + 0.5) / len(lines) - 0.5) * area.rect["height"])
    ActionChains(visitor.driver).move_to_element_with_offset(area, 0, down).pause(
        0.2
    ).click().perform()
    visitor.settle()


def keep(visitor, reason):
    visitor.type("#edit-reason", reason)
    visitor.press("Keep this edit")


def test_simplify_then_edit_undo_and_save(visit, trained_workspace, model_ids):
    workspace = trained_workspace
    visitor = visit(workspace, "/refine?keep=Housing&bands=6")
    visitor.sees("The suggestion is")
    kept = [item.text for item in visitor.all(".kept-effects li")]
    visitor.press(f"Make a model of {len(kept)} effects")
    visitor.sees("of the variation in the predictions")
    simple = workspace.open(visitor.query["model"])
    assert simple.info.parent_id == model_ids["binary"]
    assert [" × ".join(effect) for effect in simple.model.origin.effects] == kept
    assert (kept[0], simple.model.origin.bands) == ("Housing", 6)
    visitor.until(
        lambda: "Likely range" in visitor.text(".chart-plot") or "error_x" in str(visitor.figure())
    )

    number = next(name for name in kept[1:] if name in simple.model.features)
    visitor.click(f'[data-ranked] a[title="{number}"]')
    drag(visitor, 0.55, 1)
    low = float(visitor.query[f"low.{number}"])
    assert f"high.{number}" not in visitor.query
    touched = (simple.data.train[number] >= low).sum()
    assert f"touches {touched:,} training rows" in visitor.text(".chart .sentence")
    flat = ec.edit(simple.model, simple.data, "flatten", number, low=low, reason="-")
    assert f"{ec.accuracy(flat, simple.data).score:.4f}" in visitor.text("#part-editing-cost")
    visitor.press("Keep this edit")
    assert "Give a reason" in visitor.text("#edit-problem")
    keep(visitor, "Too <few> rows")

    visitor.type(f'[data-control="low.{number}"] input', "9,000,000")
    assert "No training row" in visitor.text("#part-editing-cost")
    visitor.press("Remove")
    keep(visitor, "A mistake")
    visitor.press("Undo the last edit")
    assert "Too <few> rows" in visitor.text("#part-editing-edits")
    assert "A mistake" not in visitor.text("#part-editing-edits")

    visitor.click('[data-ranked] a[title="Housing"]')
    click_level(visitor, 0)
    level = visitor.query["levels.Housing"]
    assert level == visitor.figure()["layout"]["yaxis"]["ticktext"][0]
    visitor.press("Shift")
    visitor.type('[data-control="amount.Housing"] input', "1.5")
    keep(visitor, "Policy")
    visitor.press("Save as a new model")
    visitor.until(lambda: visitor.path == "/compare")
    visitor.settle()

    saved = workspace.open(visitor.query["model"]).model
    wanted = ec.edit(
        flat, simple.data, "shift", "Housing", levels=[level], amount=np.log(1.5), reason="-"
    )
    assert saved.predict(simple.frame) == pytest.approx(wanted.predict(simple.frame))
    assert [one.reason for one in saved.origin.edits] == ["Too <few> rows", "Policy"]
    assert saved.origin.edits[0].parent == simple.model.checksum
    assert visitor.query["with"] == simple.info.id


def test_unsaved_edits_are_never_tried_on_another_model(visit, trained_workspace, model_ids):
    visitor = visit(trained_workspace, "/refine?step=edit&feature=Age&low.Age=60")
    keep(visitor, "Few")
    visitor.choose("model", "regression")
    assert "belong to another model" in visitor.text("#part-editing-edits")
    visitor.press("Back to that model")
    assert "Flattened Age from 60" in visitor.text("#part-editing-edits")


def test_bands_are_added_on_request(visit, trained_workspace, model_ids):
    visitor = visit(trained_workspace, "/effects?feature=Age")
    assert "Likely range" not in str(visitor.figure())
    visitor.press("Add bands")
    visitor.sees("Working out how sure the curves are")
    visitor.resize(1280, 500)
    visitor.driver.execute_script("scrollTo(0, 0); glassboost.go('?feature=Credit score')")
    visitor.settle()
    assert visitor.driver.execute_script("return scrollY") == 0  # not down to the progress
    visitor.until(lambda: "Likely range" in visitor.text(".chart-plot"))
    assert not visitor.all("#add-bands, .job")
    visitor.press("Partial dependence", "nav")
    assert "Likely range" in visitor.text(".chart-plot")
    visitor.choose("model", "regression")
    assert visitor.all("#add-bands")


def test_a_viewer_tries_edits_and_stores_nothing(visit, trained_workspace):
    trained_workspace.accounts.add("Val", "viewer", "a long phrase")
    visitor = visit(trained_workspace, "/refine")
    visitor.find("#name").send_keys("Val")
    visitor.find("#password").send_keys("a long phrase", Keys.ENTER)
    visitor.sees("The suggestion is")
    assert not visitor.find("#simplify").is_enabled()
    visitor.open("/refine?step=edit&feature=Age&low.Age=60")
    keep(visitor, "Few")
    assert "Flattened Age from 60" in visitor.text("#part-editing-edits")
    assert not any(visitor.find(one).is_enabled() for one in ("#save-edits", "#add-bands"))
