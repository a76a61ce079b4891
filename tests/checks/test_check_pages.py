"""The four pages on awkward models, rows and addresses. They say why, and never just fail."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, trained
from lightgbm import LGBMRegressor
from sklearn.metrics import roc_auc_score

import explain_core as ec
from app import create_app
from components.framework.address import href
from explain_core.diagnose import Timeline
from explain_core.workspace.workspace import Workspace

PAGES = ["/fit", "/stability", "/fairness", "/actions"]
RELEASED = Path(__file__).parents[1] / "fixtures" / "workspace-0.1"


def only(*conditions):
    return ec.Subgroup(conditions).to_json()


class Site:
    def __init__(self, folder):
        self.workspace = Workspace(folder)
        self.ids = {info.name: info.id for info in self.workspace.models.list()}
        self.client = create_app(self.workspace).server.test_client()

    def text(self, path, model="left", **query):
        """The page's parts as text, once those that come later are there too."""
        asked, parts = {"address": href(path, query | {"model": self.ids[model]}), "traces": []}, []
        for _ in range(2):
            frame = self.client.post("/frame", json=asked).json
            parts.append(frame["parts"])
            asked |= {"traces": frame["traces"]}
        return json.dumps(parts, ensure_ascii=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = shutil.copytree(RELEASED, tmp_path_factory.mktemp("site") / "workspace")
    frame = book(1_500)[["age", "fee", "region", "spend"]]
    quantile = LGBMRegressor(objective="quantile", n_estimators=10, verbose=-1)
    quantile.fit(frame[["age", "fee"]], frame["spend"])
    coded = ec.prepare(frame.assign(age=frame["age"].mask(frame.index % 9 == 0, -999)), "spend")
    models = {
        "left": trained(time="opened", protected="sex"),
        "rates": trained("claims", exposure="years"),
        "classes": trained("tier"),
        "codes": (ec.train(coded, n_estimators=10), coded),
        "quantile": (ec.adopt(quantile, frame, "spend"), frame),
        "no target": (quantile, frame.drop(columns="spend")),
    }
    for name, (model, data) in models.items():
        ec.add_to_workspace(model, data, name=name, workspace=folder)
    site = Site(folder)
    yield site
    site.workspace.close()


@pytest.mark.parametrize("path", PAGES)
def test_every_kind_of_model_opens_with_no_problem(site, path):
    for name in site.ids:
        lever = site.workspace.models.get(site.ids[name]).features[0]
        assert "note problem" not in site.text(path, name, lever=lever), name


@pytest.mark.parametrize(
    ("path", "model", "query", "words"),
    [
        ("/fit", "no target", {}, "opened without a target"),
        ("/fit", "quantile", {}, "and not an average"),
        ("/fit", "codes", {"by": "age"}, "Actual and predicted by age"),
        ("/fit", "left", {"subgroup": only(ec.Condition("left", 0, 0))}, "the same outcome"),
        ("/fit", "left", {"subgroup": only(ec.Condition("noise", 2.8))}, "cannot be judged"),
        ("/fit", "left", {"by": "gone"}, "'gone', is not available"),
        ("/stability", "left", {"subgroup": only(ec.Condition("noise", 2.2))}, "told from luck"),
        ("/stability", "left", {"later": "periods", "from": "Mai"}, "'Mai', is not available"),
        ("/stability", "left", {"later": "file", "file": "0" * 12}, "Drop it again"),
        ("/fairness", "left", {"subgroup": only(ec.Condition("sex", levels="F"))}, "two groups"),
        ("/fairness", "left", {"cutoff": "250"}, "between 0% and 100%"),
        ("/fairness", "left", {"cutoff": "99.9%"}, "favours no group"),
        ("/fairness", "codes", {"cutoff": "1,200"}, "below 1,200"),
        ("/actions", "left", {"share": "120"}, "between 0% and 100%"),
        ("/actions", "left", {"rule": "value", "cutoff": "high"}, "is not a number"),
        ("/actions", "left", {"rule": "profit"}, "Type the gain and the cost"),
        ("/actions", "left", {"lever": "fee", "least.fee": "900"}, "within those limits"),
        ("/actions", "no target", {}, "What is caught is not known"),
    ],
)
def test_what_cannot_be_shown_is_explained(site, path, model, query, words):
    assert words in site.text(path, model, **query)


def test_a_period_that_the_model_learned_from_is_no_test_of_the_future(site):
    study = site.workspace.open(site.ids["left"])
    labels = Timeline.of(study.rows, "opened").labels
    for start, was_seen in ((labels[1], True), (labels[-1], False)):
        text = site.text("/stability", later="periods", **{"from": start})
        assert ("no test of the future" in text) == was_seen


def test_shares_of_an_exposure_are_named_so(site):
    assert "% of years). They hold" in site.text("/actions", "rates")
    assert "weighted by years" in site.text("/fairness", "rates", column="sex")


def test_one_class_of_many_is_named_where_the_model_is_called_right(site):
    level = str(trained("tier")[0].schema.target.classes[1])
    text = site.text("/fit", "classes", **{"class": level})
    assert f"the model gets tier “{level}” right on average" in text


def test_a_subgroups_score_stands_beside_everyones_and_the_download_is_its_own(site):
    (model, data), young = trained(time="opened", protected="sex"), ec.Condition("age", high=30)
    rows = data.frame[young.mask(data.frame)]
    own, whole = (roc_auc_score(part["left"], model.predict(part)) for part in (rows, data.frame))
    assert f"AUC is {own:.3f}, against {whole:.3f} for everyone" in site.text(
        "/fit", subgroup=only(young)
    )
    address = href("/fit", {"model": site.ids["left"], "subgroup": only(young), "by": "sex"})
    asked = {"address": address, "part": "part-fit-by-column", "chart": "part-fit-by-column-chart"}
    table = pd.read_csv(io.BytesIO(site.client.get("/chart.csv", query_string=asked).data))
    np.testing.assert_allclose(table["actual"], 100 * rows.groupby("sex")["left"].mean())
    assert table["subgroup"][0] == "age is at most 30"


def test_accuracy_over_time_says_that_training_rows_flatter_it(site):
    assert "Accuracy over time" in (shown := site.text("/stability"))
    assert "include the training rows" in shown
    assert "include the training rows" not in site.text("/stability", rows="test")


def test_an_amount_named_like_an_account_identifies_no_case(tmp_path):
    frame = book(300)[["age", "spend"]].rename(columns={"age": "months_old_acct"})
    data = ec.prepare(frame.assign(loan_id=range(300)), "spend")
    ec.add_to_workspace(ec.train(data, n_estimators=5), data, name="left", workspace=tmp_path)
    own = Site(tmp_path)
    shown = own.text("/case")
    own.workspace.close()
    assert "loan_id: 0 · Actual" in shown
