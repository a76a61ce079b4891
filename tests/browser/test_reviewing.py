"""The expert's loop: findings, expectations, retraining, comparing, and the report."""

from itertools import pairwise

import pytest
from review.planted import FAULTS, simulate, trained
from selenium.webdriver import Keys
from stored_models import small_model, small_table

import explain_core as ec
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.training import train

FEATURE_NOTE = "#feature-review textarea"


def bands(visitor):
    return [shape for shape in visitor.figure()["layout"]["shapes"] if shape["type"] == "rect"]


def train_another(workspace, like, name, **changes):
    context = JobContext(workspace, "", lambda **progress: None)
    setup = like.setup | changes
    return train(context, like.dataset_id, setup, "lightgbm", {"n_estimators": 20}, name)


def test_from_a_free_model_of_taiwan_credit_to_a_report_on_a_corrected_one(
    visit, empty_workspace, data_dir
):
    note = "Higher limits go to <safer> customers & should never raise the risk."
    visitor = visit(empty_workspace, "/data")
    visitor.upload(data_dir / "taiwan_credit.csv")
    visitor.sees("30,000 rows")
    visitor.press("Train", "nav")
    visitor.click("#train")
    visitor.sees("Gini")
    free = empty_workspace.models.get(visitor.query["model"])

    visitor.press("Review", "nav")
    assert not visitor.find("#retrain").is_enabled()
    visitor.click('[data-ranked] a[title="LIMIT_BAL"]')
    visitor.press("Fall")
    visitor.sees("To put that right", ".chart .sentence")
    assert bands(visitor)[0]["name"] == "Against your expectation"
    visitor.press("Question")
    visitor.type(FEATURE_NOTE, note)

    visitor.press("Retrain with my expectations")
    visitor.sees("Where they disagree most")
    corrected = empty_workspace.models.get(visitor.query["model"])
    assert (visitor.path, corrected.parent_id) == ("/compare", free.id)
    assert corrected.training["monotone"] == {"LIMIT_BAL": -1}
    assert corrected.scores["AUC"] == pytest.approx(0.78, abs=0.01)
    verdict = visitor.text("#part-compare-accuracy .sentence")
    assert all(f"{info.scores['AUC']:.3f}" in verdict for info in (free, corrected))
    curves = {
        trace["name"]: [value for value in trace["y"] if value is not None]
        for trace in visitor.figure()["data"]
        if trace["showlegend"]
    }
    falls = {
        name: all(later <= value + 1e-9 for value, later in pairwise(curve))
        for name, curve in curves.items()
    }
    assert falls == {"LightGBM": False, "With expectations": True}

    visitor.press("Review", "nav")
    visitor.sees("agrees with you", ".chart .sentence")
    assert not bands(visitor)

    visitor.press("Export", "nav")
    visitor.press("Make the report")
    visitor.sees("Download the report")
    visitor.press("Download the report")
    visitor.driver.get(visitor.downloaded("*.html").as_uri())
    assert note in visitor.text("body")


def test_each_judgement_stays_with_its_feature(visit, trained_workspace, model_ids):
    model_id = model_ids["binary"]
    schema = trained_workspace.open(model_id).model.schema
    first, second = [feature.name for feature in schema.features if not feature.categorical][:2]
    visitor = visit(trained_workspace, f"/review?model={model_id}&feature={first}")
    visitor.press("Rise")
    visitor.press("Accept")
    # Neither note is confirmed: one is left by a click, and the other by a reload.
    visitor.type(FEATURE_NOTE, "Left by a click", then=Keys.END)
    visitor.click(f'[data-ranked] a[title="{second}"]')
    assert visitor.find(FEATURE_NOTE).get_attribute("value") == ""
    visitor.type("#part-review-conclusion textarea", "Fit for use", then=Keys.END)
    visitor.until(lambda: trained_workspace.reviews.get(model_id).note, 20)
    visitor.reload()

    review = trained_workspace.reviews.get(model_id)
    assert {name: tuple(vars(own).values()) for name, own in review.features.items()} == {
        first: (1, "accept", "Left by a click")
    }
    assert visitor.find("#part-review-conclusion textarea").get_attribute("value") == "Fit for use"
    assert "1 of " in visitor.text("#part-review-features")

    visitor.choose("model", "multiclass")
    assert "cannot be enforced" in visitor.text("#part-review-retraining")
    assert not visitor.find("#retrain").is_enabled()


def test_findings_lead_to_their_charts(visit, empty_workspace):
    frame = simulate(0, fault=lambda rows: FAULTS["edge"][1](rows) + FAULTS["reversal"][1](rows))
    explainer, data = trained(frame)
    ec.add_to_workspace(explainer.model, data, name="Faulty", workspace=empty_workspace.folder)
    visitor = visit(empty_workspace, "/review")
    visitor.resize(1280, 800)

    visitor.press("See the curve: The prediction jumps at the high end of usage")
    in_sight = """
    const { top, bottom } = document.querySelector(".chart-plot").getBoundingClientRect();
    return top >= document.querySelector("header").getBoundingClientRect().bottom && bottom <= 800;
    """
    visitor.until(lambda: visitor.driver.execute_script(in_sight), 20)
    (band,) = bands(visitor)
    assert band["x0"] == pytest.approx(0.97, abs=0.005)
    assert visitor.text(".chart .sentence") in visitor.text(".findings")
    visitor.press("See the pair: age reverses the effect of tenure")
    assert (visitor.path, visitor.text(".chart h2")) == ("/dependence", "tenure and age")


def test_a_model_from_elsewhere_can_be_reviewed_but_not_retrained(visit, empty_workspace):
    from lightgbm import LGBMRegressor

    features = small_table()[["age", "income"]]
    fitted = LGBMRegressor(n_estimators=10, verbose=-1).fit(features, small_table().spend)
    ec.add_to_workspace(*small_model(), name="Ours", workspace=empty_workspace.folder)
    ec.add_to_workspace(fitted, features, name="Theirs", workspace=empty_workspace.folder)
    visitor = visit(empty_workspace, "/review?feature=income")
    visitor.press("Fall")
    visitor.sees("income goes against your expectation", ".findings")
    assert "trained elsewhere" in visitor.text("#part-review-retraining")

    visitor.press("Compare", "nav")
    assert "no model to compare" in visitor.text()
    visitor.press("1 model cannot be compared with this one")
    assert "“Ours”: it predicts 'spend'." in visitor.text()


def test_three_models_with_different_splits_and_features(visit, trained_workspace, model_ids):
    own = trained_workspace.models.get(model_ids["binary"])
    dropped = own.features[0]
    train_another(trained_workspace, own, "Another split", seed=1)
    fewer = {"inactive": [*own.setup["inactive"], dropped], "active": []}
    train_another(trained_workspace, own, "Fewer", **fewer)
    visitor = visit(trained_workspace, f"/compare?model={own.id}&feature={dropped}")
    assert "On the 400 rows" in visitor.text()
    assert f"{dropped} is not a feature of “Fewer”" in visitor.text()

    visitor.pick('[data-control="with"] input', "Another split")
    visitor.sees("split differently")
    assert len(visitor.all(".contenders li")) == 3

    line = visitor.find("#part-compare-disagreement tbody tr")
    row, prediction = line.text.split()[:2]
    visitor.click(line.find_element("css selector", "a"))
    assert f"Row {row}" in visitor.text()
    assert prediction in visitor.text(".chart .sentence")
