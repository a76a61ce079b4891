"""What the explanation pages say for an address, and what their downloads hold."""

import io
import json
from contextlib import ExitStack
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import explain_core as ec
from app import create_app
from components.framework.address import Address, href
from components.framework.view import View
from components.header.condition_form import condition_form, drafted
from explain_core.models import METRICS
from explain_core.plots import CaseChange, figure
from explain_core.refine.previews import score_on
from explain_core.text import number, percent
from explain_core.workspace import list_own_rows, make_report, make_scorecard, start_training
from explain_core.workspace.workspace import Workspace

YOUNG = ec.Subgroup((ec.Condition("age", high=30),)).to_json()


def customers(seed):
    random, rows = np.random.default_rng(seed), 2_400
    frame = pd.DataFrame(
        {
            "customer_id": [f"K-{15 + row // 3}" for row in range(rows)],
            "household_id": 7 + np.arange(rows) // 4,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "age": random.integers(18, 80, rows),
            "balance": random.normal(0, 200_000, rows).round(),
            "years": random.uniform(0.2, 1, rows).round(2),
        }
    )
    frame["limit"] = frame["balance"] + random.normal(0, 40_000, rows).round()
    risk = (frame["balance"] > 0) * (1 + 2 * (frame["age"] <= 30)) + (
        frame["day"].dt.day_of_week == 6
    )
    frame["late"] = (random.random(rows) < 1 / (1 + np.exp(2 - risk))).astype(int)
    frame["claims"] = random.poisson(frame["years"] * np.exp(risk / 2 - 1))
    frame["cost"] = 500 + 100 * risk + random.normal(0, 10, rows)
    frame["plan"] = np.select(
        [frame["age"] > 60, frame["balance"] > 0], ["senior", "gold"], "basic"
    )
    return frame


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, ids = tmp_path_factory.mktemp("site"), {}
    setups = {
        "late": {},
        "other data": {},
        "plan": {},
        "claims": {"exposure": "years"},
        "cost": {"units": {"cost": "€"}},
    }
    for name, setup in setups.items():
        target = name if name != "other data" else "late"
        unused = {"late", "claims", "cost", "plan", "years", "customer_id", "household_id"}
        inactive = sorted(unused - {target, setup.get("exposure")})
        frame = customers(int(name == "other data"))
        data = ec.prepare(frame, target, inactive=inactive, active=["limit"], **setup)
        model = ec.train(data, "lightgbm", n_estimators=30, learning_rate=0.3)
        ids[name] = ec.add_to_workspace(model, data, name=name, workspace=folder)
    workspace = Workspace(folder)
    ids = {info.name: info.id for info in workspace.models.list()}
    yield SimpleNamespace(
        workspace=workspace, ids=ids, client=create_app(workspace).server.test_client()
    )
    workspace.close()


def components(node):
    if isinstance(node, list):
        for each in node:
            yield from components(each)
    elif isinstance(node, dict):
        yield node["props"]
        yield from components(node["props"].get("children"))


class Shown:
    """One address, as `/frame` answers it."""

    def __init__(self, site, path, model="late", **query):
        self.site, self.study = site, site.workspace.open(site.ids[model])
        asked = {"address": href(path, query | {"model": site.ids[model]}), "traces": []}
        self.frame = site.client.post("/frame", json=asked).json
        self.props = list(components(list(self.frame["parts"].values())))
        self.query = Address.parse(self.frame["address"]).query
        self.figures = list(self.frame["figures"].values())
        children = [each.get("children") for each in self.props]
        pieces = [one for each in children for one in (each if isinstance(each, list) else [each])]
        self.text = "\n".join(piece for piece in pieces if isinstance(piece, str))

    def having(self, path=None, model="late", **changes):
        """The same address with some keys changed."""
        query = {key: values for key, values in self.query.items() if key != "model"}
        return Shown(
            self.site, path or Address.parse(self.frame["address"]).path, model, **query | changes
        )

    def link(self, words):
        """The query of the link with these words."""
        [found] = [
            each["href"] for each in self.props if each.get("children") == words and "href" in each
        ]
        return {key: values for key, values in Address.parse(found).query.items() if key != "model"}

    def csv(self, position=0):
        plot = [each for each in self.props if each.get("className") == "chart-plot"][position]
        asked = {"address": self.frame["address"], "part": plot["data-part"], "chart": plot["id"]}
        return pd.read_csv(io.BytesIO(self.site.client.get("/chart.csv", query_string=asked).data))


@pytest.mark.parametrize(
    ("path", "model", "key", "value"),
    [
        ("/dependence", "late", "feature", "gone"),
        ("/dependence", "late", "second", "gone"),
        ("/dependence", "late", "full", "maybe"),
        ("/dependence", "late", "rows", "some"),
        ("/effects", "late", "feature", "gone"),
        ("/effects", "late", "weighting", "heavy"),
        ("/interactions", "late", "pair", ["age", "gone"]),
        ("/interactions", "late", "pair", "age"),
        ("/overview", "plan", "class", "platinum"),
        ("/case", "late", "row", "2401"),
        ("/case", "late", "by", "chance"),
    ],
)
def test_what_is_not_there_is_never_replaced(site, path, model, key, value):
    shown = Shown(site, path, model, **{key: value})
    assert shown.text.count("is not available here") == 1
    assert not [name for name in shown.frame["figures"] if not name.endswith("interactions-chart")]


def test_the_pair_stays_under_another_weighting(site):
    first = Shown(site, "/interactions")
    terms = first.study.importance("effect").terms
    strongest = next(term for term in terms if len(term.features) == 2)
    assert first.query["pair"] == [feature.name for feature in strongest.features]
    assert first.having(weighting="uniform").csv(0)["feature_1"][0] == first.query["pair"][0]


def test_a_found_row_keeps_its_edits_and_no_other_row_gets_them(site):
    study = site.workspace.open(site.ids["late"])
    row = int(np.flatnonzero(~study.is_test)[1_000]) + 1
    edited = Shown(site, "/case", find=f"{row:,}", edit="on", **{"set.age": "20"})
    assert f"Row {row:,}, as edited" in edited.text
    assert f"Row {row:,}, as edited" in edited.having(rows="test").text
    assert f"Row {row:,}, as edited" in edited.having(model="cost").text  # the same data
    for elsewhere, says in [
        (edited.having(model="other data"), "was chosen in another model’s data"),
        (Shown(site, "/case", find="K-1x", edit="on", **{"set.age": "20"}), "None of the chosen"),
        (Shown(site, "/case", find="K-1"), "It is part of"),
    ]:
        assert says in elsewhere.text
        assert not elsewhere.figures


@pytest.mark.parametrize(("text", "row"), [("5", 5), ("k-16", 4), ("9", 9), ("12", 21)])
def test_a_search_opens_the_identifier_or_else_the_row_number(site, text, row):
    assert Shown(site, "/case", find=text).query["row"] == [str(row)]


def test_a_range_is_read_as_the_pages_print_it(site):
    view = View(site.workspace, None, Address.parse(f"/?model={site.ids['late']}"))
    (condition,) = drafted(view, "balance", "−1,500.5", "200,000", [], False, False).conditions
    assert (condition.low, condition.high) == (-1500.5, 200_000)
    with pytest.raises(ec.InputError, match="is not a number"):
        drafted(view, "balance", "lots", "", [], False, False)


def test_an_edit_takes_a_name_and_says_when_it_leaves_the_data(site):
    edits = {"set.day (weekday)": "Sunday", "set.balance": "150,000"}
    shown = Shown(site, "/case", row=2, edit="on", **edits)
    row = shown.study.frame.iloc[[1]].assign(**{"day (weekday)": 6, "balance": 150_000})
    assert f"is {percent(shown.study.model.predict(row)[0])}, against" in shown.text
    assert "outside the training data" not in shown.text
    for key, text, says in [
        ("day (month)", "13", "which runs from January to December"),
        ("age", "99", "age of 99 lies outside the training data"),
        ("age", "−3", "age of −3 lies outside the training data, which runs from 18 to 79"),
        ("height", "3", "has no feature 'height'"),
    ]:
        assert says in shown.having(**{f"set.{key}": text}).text


def test_the_best_change_is_the_best_of_all_values_and_can_be_tried(site):
    study = site.workspace.open(site.ids["late"])
    position = int(study.model.predict(study.frame).argmax())
    shown = Shown(site, "/case", row=position + 1, lever="age")
    ages = study.data.train["age"].unique()
    best = study.model.predict(study.frame.iloc[[position] * len(ages)].assign(age=ages)).min()
    assert f"to {percent(best)}. " in shown.text
    assert f"is {percent(best)}, against" in shown.having(**shown.link("Try these changes")).text


def test_many_classes_speak_of_chances(site):
    shown = Shown(site, "/case", "plan", row=1, edit="on", **{"class": "gold", "set.age": "70"})
    model, row = shown.study.model, shown.study.frame.head(1)
    before, after = (model.predict(each)[0] for each in (row, row.assign(age=70)))
    gold = model.schema.target.classes.index("gold")
    assert "The likeliest class is “senior”" in shown.text
    assert shown.csv(0)["change"].sum() == pytest.approx(100 * (after - before)[gold], abs=1e-6)
    assert {percent(chance) for chance in after} <= {
        each.get("data-figure") for each in shown.props
    }

    # Only age makes a senior, but the chance of a class also moves when its rivals' scores do.
    effect = Shown(site, "/effects", "plan", feature="balance", **{"class": "senior"})
    assert "does not use" not in effect.text
    assert "predicted chance of plan “senior”" in effect.text


def test_a_class_moves_with_a_feature_that_only_its_rivals_use():
    from lightgbm import LGBMClassifier

    frame = customers(0)[["age", "balance", "plan"]]
    inputs = frame[["age", "balance"]]
    fitted = LGBMClassifier(n_estimators=3, max_depth=1, verbose=-1).fit(inputs, frame["plan"])
    explainer, senior = ec.Explainer(fitted, inputs), list(fitted.classes_).index("senior")
    rows = inputs.head(40)
    edited = rows.assign(balance=-rows["balance"])
    scores = [fitted.predict(each, raw_score=True)[:, senior] for each in (rows, edited)]
    moves = (fitted.predict_proba(edited) - fitted.predict_proba(rows))[:, senior]
    assert scores[0] == pytest.approx(scores[1])
    for at in np.argsort(moves)[[0, -1]]:
        before, after = (
            explainer.case(each.iloc[[at]], scale="response", output="senior")
            for each in (rows, edited)
        )
        change = CaseChange(before, after)
        assert ("rises" if moves[at] > 0 else "falls") in ec.describe(change)
        assert figure(change)["data"][0]["x"][-1] == pytest.approx(moves[at]) != 0
    assert np.ptp(explainer.effect("balance", scale="response", output="senior").values) > 0


def test_the_overview_opens_on_points_and_follows_the_subgroup(site):
    everyone = Shown(site, "/overview")
    assert "odds" not in json.dumps(everyone.figures).lower()
    assert "variation in predictions" not in everyone.text
    young = everyone.having(subgroup=YOUNG)
    study = young.study
    rows = study.frame[study.frame["age"] <= 30]
    sizes = study.explainer().contributions(rows, scale="response").table.abs().mean()
    assert young.figures[0]["data"][0]["x"][0] == pytest.approx(sizes.max())
    tested = study.frame[(study.frame["age"] <= 30) & study.is_test]
    assert f"In the subgroup: age is at most 30\nOn {len(tested)} test rows" in young.text
    assert f"{ec.accuracy(study.model, tested).table['AUC'].iloc[0]:.3f}" in young.text
    case = young.having("/case").text
    assert "whatever the header says" in case and "on average over the training rows" in case
    assert f"for all {len(study.frame):,} rows" in everyone.text


def test_a_found_subgroup_is_one_click_from_the_header(site):
    shown = Shown(site, "/dependence", "cost", feature="balance")
    assert "balance acts most differently where age is at most 30" in shown.text
    narrowed = shown.having(model="cost", **shown.link("age is at most 30"))
    assert f"{(shown.study.frame['age'] <= 30).sum():,} of 2,400 rows" in narrowed.text


def test_a_feature_with_a_partner_opens_on_small_steps_and_names_it(site):
    shown = Shown(site, "/dependence", feature="balance")
    assert "balance, in small steps" in shown.text
    names = {trace.get("name") for trace in shown.having(subgroup=YOUNG).figures[0]["data"]}
    assert {"age is at most 30", "Everyone"} <= names
    fixed = shown.having(**{"curve.balance": "partial"})
    assert "With all else unchanged" in fixed.text
    for page in (shown, fixed, shown.having("/effects")):
        assert "limit is closely tied to it but held fixed" in page.text


def test_a_download_holds_the_charts_own_numbers_and_says_whose(site):
    query = {"feature": "balance", "curve.balance": "partial", "shape": "difference"}
    shown = Shown(site, "/dependence", subgroup=YOUNG, **query)
    table, model = shown.csv(), shown.study.model
    rows = shown.study.frame.query("age <= 30")
    first = table.iloc[0]
    truth = model.predict(rows.assign(balance=first["value"])) - model.predict(rows)
    assert first["difference"] == pytest.approx(100 * truth.mean())
    assert first[["series", "subgroup", "model"]].tolist() == ["age is at most 30"] * 2 + ["late"]
    assert first["unit"] == "Change in chance of late (% points)"
    assert first["label"].startswith("−") and not table["label"].str.startswith("'").any()

    odds = Shown(site, "/effects", feature="age", units="raw").csv()
    assert odds["effect"].tolist() == pytest.approx(np.exp(odds["log-odds"]).tolist())
    assert set(odds["unit"]) == {"Odds of late, multiplied by"}

    case = Shown(site, "/case", row=4).csv()
    start, *terms, end = case["contribution"]
    assert start == pytest.approx(100 * model.predict(shown.study.data.train).mean())
    assert end == pytest.approx(100 * model.predict(shown.study.frame)[3])
    assert start + sum(terms) == pytest.approx(end)
    assert case.loc[0, ["case", "customer_id"]].tolist() == ["Row 4", "K-16"]


def test_weekdays_have_names(site):
    shown = Shown(site, "/dependence", feature="day (weekday)")
    assert "when day (weekday) is Sunday" in shown.text
    assert shown.figures[0]["layout"]["xaxis"]["ticktext"][::6] == ["Mon", "Sun"]
    assert "0 = Monday" not in shown.text + json.dumps(shown.figures)

    view = View(site.workspace, None, Address.parse(f"/?model={site.ids['late']}"))
    sundays = (shown.study.frame["day"].dt.day_of_week == 6).sum()
    assert f"Sunday ({sundays})" in str(condition_form(view, "day (weekday)"))


@pytest.mark.parametrize("path", ["/overview", "/dependence", "/effects", "/interactions", "/case"])
def test_every_page_speaks_of_rates_under_exposure(site, path):
    shown = Shown(site, path, "claims")
    assert "predicted claims per unit of years" in shown.text
    assert shown.text.count("predicted claims") == shown.text.count("predicted claims per unit of")
    assert "per unit of years" in shown.csv()["unit"][0]


def test_a_case_keeps_the_targets_unit(site):
    shown = Shown(site, "/case", "cost", row=1)
    assert f"Actual cost: {number(shown.study.frame['cost'][0], 6)} €" in shown.text


def test_bands_show_as_soon_as_a_model_has_them(site):
    addresses = [("/dependence", {"curve.age": "partial"}), ("/effects", {})]

    def banded():
        pages = (Shown(site, path, "other data", feature="age", **more) for path, more in addresses)
        return ["Likely range" in json.dumps(page.figures) for page in pages]

    assert banded() == [False, False]
    study = site.workspace.open(site.ids["other data"])
    site.workspace.put_bands(study.info.id, ec.with_bands(study.model, study.data).bands)
    assert banded() == [True, True]
    table = Shown(site, "/effects", "other data", feature="age").csv()
    assert (table["low"] <= table["effect"]).all() and (table["effect"] <= table["high"]).all()


def test_compare_prints_values_as_the_other_pages_do(site):
    study = site.workspace.open(site.ids["cost"])
    other = ec.edit(study.model, study.data, "remove", "day (weekday)", reason="To compare")
    ec.add_to_workspace(other, study.data, name="No days", workspace=site.workspace.folder)
    text = Shown(site, "/compare", "cost", **{"with": site.workspace.models.list()[0].id}).text
    assert "day (weekday): Sunday" in text and "0 = Monday" not in text
    predicted = other.predict(study.frame) - study.model.predict(study.frame)
    assert f"{number(study.frame['cost'][np.abs(predicted).argmax()], 6)} €" in text


def test_an_edit_to_a_gap_that_training_never_had_says_so(site):
    shown = Shown(site, "/case", row=2, edit="on")
    assert "as it never was" not in shown.text
    assert "age is missing, as it never was" in shown.having(**{"set.age": "missing"}).text


def test_a_list_of_good_prospects_can_say_why_each_was_picked(site):
    assert "For each row" not in str(Shown(site, "/actions").props)
    against = Shown(site, "/actions", high="good")
    assert "What counts against it" in against.text
    picked = against.having(reasons="for")
    assert "What counts for it" in picked.text and "Nothing" not in picked.text
    study, cutoff = picked.study, ec.Cutoff(0.5, favourable=True)
    for adverse, sign in [(True, -1), (False, 1)]:
        listed = ec.action_list(study.model, study.data, study.frame, cutoff, adverse=adverse)
        assert set(np.sign(listed["reason_1_change"].dropna())) == {sign}


def test_a_cutoff_near_certainty_is_printed_as_it_was_typed(site):
    for typed in ("99.9865%", "99.999995%", "0.002%"):
        assert (
            f"A cut-off of {typed} selects"
            in Shown(site, "/actions", rule="value", cutoff=typed).text
        )


@pytest.mark.parametrize(("model", "step"), [("late", 1), ("cost", -1)])
def test_stability_and_an_edit_each_keep_their_own_scores(site, model, step):
    study = site.workspace.open(site.ids[model])
    metric = METRICS[
        ec.stability(study.model, study.data.train, study.data.test).after.score.metric
    ]
    calls = [
        lambda: score_on(study, "test", metric),
        lambda: ec.stability(study.model, study.reference, study.select("test")).after.score.value,
    ]
    first, second = (call() for call in calls[::step])
    assert first == pytest.approx(second)


def test_rows_keep_the_files_numbers_and_are_found_by_the_surest_id(site):
    frame = customers(3)[["age", "balance", "late"]]
    frame = frame.assign(id=np.arange(2_400)[::-1], months_since_acct=np.arange(2_400) % 50)
    workspace, old = site.workspace, ec.Subgroup((ec.Condition("age", low=60),))
    dataset = workspace.datasets.store(frame, "narrowed")
    setup = asdict(ec.prepare(frame, "late", keep=old, inactive=["months_since_acct"]).setup)
    job = start_training(workspace, dataset.id, setup, "lightgbm", {"n_estimators": 5})
    site.ids["old"] = workspace.jobs.wait(job.id).result
    position = int(np.flatnonzero(old.mask(frame))[-1])
    shown = Shown(site, "/case", "old", find=str(frame["id"][position]))
    assert f"Row {position + 1:,}" in shown.text and shown.query["row"] == [str(position + 1)]
    left_out = int(np.flatnonzero(~old.mask(frame))[0]) + 1
    assert "is not among this model’s rows" in Shown(site, "/case", "old", row=left_out).text

    asked = site.ids["old"], "all", "[]", ".csv", {"cutoff": {"value": 0.5}}
    job = workspace.jobs.start("list", "", list_own_rows, *asked, about=asked[:1])
    listed = pd.read_csv(workspace.jobs.file(workspace.jobs.wait(job.id).id))
    assert listed["id"].tolist() == frame["id"][listed["row"] - 1].tolist()


def test_a_link_left_on_a_page_gives_no_file_that_is_out_of_date(site):
    workspace, model_id = site.workspace, site.ids["other data"]

    def made(kind, task, *arguments):
        job = workspace.jobs.start(kind, "", task, model_id, *arguments, about=(model_id,))
        return workspace.jobs.wait(job.id)

    report = made("report", make_report, "", [], "marginal")
    card = made("tables", make_scorecard, ".csv", {"points": [600, 50, 20]})
    study = workspace.open(model_id)
    auc = roc_auc_score(study.data.test["late"], study.model.predict(study.data.test))
    assert f"The AUC is {auc:.4f} before rounding" in card.result["notes"][-1]

    def answers():
        with ExitStack() as opened:
            replies = (site.client.get(f"/files/job/{job.id}") for job in (report, card))
            return [opened.enter_context(reply).status_code for reply in replies]

    assert answers() == [200, 200]
    workspace.reviews.update(model_id, "age", verdict="question")
    assert answers() == [400, 200]
