"""From a file to a model: the Data, Set up and Train pages."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from explain_core.data.examples.loans import simulate_loans


def field(key):
    return f'[data-control="{key}"] input'


def test_a_newcomer_gets_from_a_file_to_a_model(visit, empty_workspace, tmp_path):
    simulate_loans(800).to_csv(tmp_path / "loans.csv", index=False)
    user = visit(empty_workspace, "/overview")
    user.press("Add data")
    user.upload(tmp_path / "loans.csv")
    user.sees("800 rows and 15 columns")
    user.sees("L-100001")

    user.press("Choose what to predict")
    assert user.find(field("target")).get_attribute("value") == "Defaulted"
    assert not user.find(field("use.Loan ID")).is_selected()
    user.press("Continue to training")
    user.press("Train", "main")
    user.sees("See what it learned")

    [info] = empty_workspace.models.list()
    opened = empty_workspace.open(info.id)
    test = opened.frame[opened.is_test]
    auc = roc_auc_score(test["Defaulted"] == "Yes", opened.model.predict(test))
    assert f"Test AUC {auc:.3f}" in user.text()
    assert user.query["model"] == info.id
    assert not user.all("#row-count")  # the header's rows do not apply to this page
    assert len(user.all(".js-plotly-plot")) == 4  # ROC, calibration, confusion and the loss
    assert f"The model has {opened.model.trees:,} trees" in user.text()


def test_files_are_refused_reread_renamed_and_deleted(visit, trained_workspace, tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "<b>sales.csv").write_text("day,<i>sold</i>\n01/02/2024,3\n02/03/2024,4\n")
    user = visit(trained_workspace, "/data")
    user.upload(tmp_path / "photo.png")
    user.sees("photo.png could not be read")
    assert "Sorry" not in user.text(".problem")

    user.upload(tmp_path / "<b>sales.csv")
    user.sees("<i>sold</i>")
    assert not user.all(".problem")
    for order, day in (("Day first", "2024-02-01"), ("Month first", "2024-01-02")):
        if not user.all(".disclosure[open]"):
            user.press("Change how the file is read")
        before = user.query["data"]
        user.pick("input[id*=date_order]", order)
        user.press("Read again")
        user.until(lambda before=before: user.query.get("data") != before)
        user.sees(day, ".ag-root")
    assert len(trained_workspace.datasets.list()) == 2

    user.press("Rename <b>sales.csv")
    user.type("#stored-name", " ")
    user.press("Rename", "[role=dialog]")
    assert "The name is empty" in user.text("[role=dialog]")
    user.type("#stored-name", "Sales")
    user.press("Rename", "[role=dialog]")
    user.press("Delete Loans")
    assert "3 models" in user.text("[role=dialog]")
    user.press("Cancel")
    assert len(trained_workspace.models.list()) == 3
    user.press("Delete Loans")
    user.press("Delete", "[role=dialog]")
    user.sees("No model yet")
    assert [info.name for info in trained_workspace.datasets.list()] == ["Sales"]
    assert "model" not in user.query


def test_mistakes_keep_the_choices_and_all_of_them_reach_the_model(visit, empty_workspace):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 3)), columns=['a."b"', "c", "d"])
    frame = frame.assign(shop=random.integers(1, 4, 400), same="x", e=random.normal(size=400))
    frame["sold"] = random.poisson(np.exp(frame["c"]))
    frame["twice"] = 2 * frame["sold"]
    empty_workspace.datasets.store(frame, "Shops")
    user = visit(empty_workspace, "/setup")

    user.choose("target", "same")
    assert "'same'" in user.text(".problem")
    user.choose("target", "sold")
    assert "'twice'" in user.text(".note")
    user.toggle("use.twice")
    user.press("Switch it off")
    assert not user.find(field("use.twice")).is_selected()
    user.toggle("use.e")
    user.choose("type.shop", "Category")
    user.choose("scale.d", "Log (1 + x)")
    user.press("Change their share, test on the latest rows, or keep groups together")
    user.choose("test", "25%")
    user.type(field("name.c"), "Footfall", then="")  # still being typed as the link is followed
    user.press("Continue to training")
    assert "'d', which has negative values" in user.text(".problem")
    user.press("Change the set-up")
    user.choose("scale.d", "Standardize")
    user.press("Train", "nav")

    user.choose("library", "XGBoost")
    user.press("Directions that the model must keep")
    user.choose("direction.c", "Rising")
    user.press("Advanced")
    user.choose("objective", "Poisson, for counts")
    user.pick(field("group.1"), 'a."b"')
    user.press("shop", "[role=listbox]")
    user.type(field("trees"), "many")
    user.press("Train", "main")
    assert "not 'many'" in user.text(".problem")
    user.type(field("trees"), "20")
    user.type(field("native"), "subsample=7")
    user.press("Train", "main")
    user.sees("subsample", "#part-train-progress")
    assert empty_workspace.models.list() == []

    user.reload()
    user.press("Advanced")
    user.type(field("native"), "subsample=0.9", then="")
    user.press("Train", "main")
    user.sees("See what it learned")
    model = empty_workspace.open(user.query["model"]).model
    features = {feature.name: feature for feature in model.schema.features}
    assert list(features) == ['a."b"', "c", "d", "shop"]
    assert (features["c"].label, features["d"].scaler.method) == ("Footfall", "standardize")
    assert features["shop"].levels == (1, 2, 3)
    assert empty_workspace.models.list()[0].test_rows == 100
    assert model.settings.keywords() == {
        "library": "xgboost",
        "max_depth": 2,
        "n_estimators": 20,
        "learning_rate": None,
        "monotone": {"c": 1},
        "interactions": (('a."b"', "shop"),),
        "objective": "poisson",
        "seed": 0,
        "subsample": 0.9,
    }

    # A later visit starts from that model, so that one change makes the only difference.
    first = user.query["model"]
    user.open(f"/train?model={first}")
    user.choose("size", "Deeper")
    user.press("Train", "main")
    user.until(lambda: user.query["model"] != first)
    again = empty_workspace.open(user.query["model"]).model
    assert again.settings.keywords() == model.settings.keywords() | {"max_depth": 3}


def test_all_columns_switch_at_once(visit, trained_workspace):
    user = visit(trained_workspace, "/setup?use.Age=on")
    assert "Debt consolidation, Car" in user.text(".column-table")
    user.press("Switch all off")
    assert not user.all('[data-control^="use."] :checked')
    user.toggle("use.Term")
    assert "1 of 14 columns in use" in user.text()
    assert [key for key in user.query if key.startswith("use.")] == ["use.Term"]
    user.press("Switch all off")
    assert not user.all('[data-control^="use."] :checked')
    user.press("Switch all on")
    assert "14 of 14 columns in use" in user.text()


def test_a_button_says_when_the_server_is_gone(visit, trained_workspace):
    user = visit(trained_workspace, "/train")
    user.driver.set_network_conditions(offline=True, latency=0, throughput=0)
    user.press("Train", "main")
    user.sees("Glassboost is not answering")
    user.driver.get_log("browser")  # the failed requests, which are expected here


def test_training_shows_its_curve_and_can_be_cancelled(visit, trained_workspace):
    user = visit(trained_workspace, "/train?trees=400000&rate=0.0001")
    user.press("Train", "main")
    user.sees("Error while training")
    user.reload()
    user.press("Cancel")
    user.sees("Cancelled")
    assert trained_workspace.jobs.get(user.query["job"]).state == "cancelled"
    assert len(trained_workspace.models.list()) == 3
    assert user.query["trees"] == "400000"


def test_a_model_file_is_imported_and_deleted(visit, trained_workspace, model_ids, tmp_path):
    loans = trained_workspace.open(model_ids["binary"]).frame
    inputs, outcome = loans[["Age", "Term"]], loans["Loan amount"]
    fitted = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1).fit(inputs, outcome)
    fitted.booster_.save_model(tmp_path / "theirs.txt")
    (tmp_path / "theirs.pkl").write_bytes(pickle.dumps(fitted))
    user = visit(trained_workspace, "/train")
    user.choose("outcome", "Loan amount")
    user.upload(tmp_path / "theirs.pkl")
    user.sees("pickle", "#part-train-progress")
    user.upload(tmp_path / "theirs.txt")
    user.sees("LightGBM, imported")
    imported = trained_workspace.models.get(user.query["model"])
    assert imported.scores["R2"] == pytest.approx(fitted.score(inputs, outcome))

    user.press("Delete theirs")
    user.press("Delete", "[role=dialog]")
    user.until(lambda: user.query.get("model") == model_ids["binary"])
    assert {info.id for info in trained_workspace.models.list()} == set(model_ids.values())
    assert len(trained_workspace.jobs.list("import")) <= 2  # no redraw sent a file again
