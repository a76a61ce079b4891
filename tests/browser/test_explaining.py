"""The explanation pages, with their numbers checked against the library's own predictions."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import ActionChains, Keys

import explain_core as ec
from explain_core.data.examples.loans import simulate_loans
from explain_core.data.subgroups import Subgroup
from explain_core.text.numbers import number, percent
from explain_core.workspace.context import JobContext
from explain_core.workspace.tasks.training import train


def field(key):
    return f'[data-control="{key}"] input'


def title(user, position=0):
    return user.all(".chart h2")[position].text


def click_mark(user, selector):
    """Click the middle of something that Plotly drew, as a mouse does."""
    mark = user.find(selector)
    user.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", mark)
    ActionChains(user.driver).move_to_element(mark).pause(0.2).click().perform()
    user.settle()


def steps(user, name):
    """The heights of a named curve's well-filled steps."""
    [line] = [trace for trace in user.figure()["data"] if trace.get("name") == name]
    return [height for height in line["y"] if height is not None]


def grid_cell(user, line, column):
    return user.text(f'.ag-row[row-index="{line}"] [col-id="{column}"]')


@pytest.mark.parametrize(("target", "text"), [("Defaulted", percent), ("Loan amount", number)])
def test_from_an_upload_to_a_single_case(visit, empty_workspace, tmp_path, target, text):
    simulate_loans(1_500).to_csv(tmp_path / "loans.csv", index=False)
    user = visit(empty_workspace, "/data")
    user.upload(tmp_path / "loans.csv")
    user.sees("1,500 rows")
    user.press("Choose what to predict")
    user.choose("target", target)
    user.press("Continue to training")
    user.press("Train", "main")
    user.sees("See what it learned")
    user.press("See what it learned")
    opened = empty_workspace.open(user.query["model"])
    top = opened.explainer().drivers(opened.frame).terms[0].name
    assert f"{top} moves the predicted" in user.text(".sentence")

    click_mark(user, ".chart-plot .bars .point")
    assert (user.path, title(user)) == ("/effects", top)
    user.press("Partial dependence", "nav")
    assert title(user) == top
    user.choose(f"curve.{top}", "All else fixed")
    assert user.text(".sentence").startswith("With all else unchanged")
    user.press("Interactions", "nav")
    assert user.figure()["data"][0]["type"] == "heatmap"

    user.press("Single case", "nav")
    predictions = opened.model.predict(opened.frame)
    assert f"is {text(predictions[0])}" in user.text(".sentence")
    user.press("Highest")
    assert title(user) == f"Row {predictions.argmax() + 1:,}"
    assert f"is {text(predictions.max())}" in user.text(".sentence")


def test_a_subgroup_drives_every_page(visit, trained_workspace, model_ids):
    opened = trained_workspace.open(model_ids["binary"])
    frame, model = opened.frame, opened.model
    young = frame[frame["Age"] <= 30]
    user = visit(trained_workspace, "/dependence?feature=Late payments")
    user.add_condition("Age", high=30)
    for name, rows in (("Age is at most 30", young), ("Everyone", frame)):
        truth = model.predict(rows.assign(**{"Late payments": 0})).mean()
        assert steps(user, name)[0] == pytest.approx(truth)
    user.choose("shape", "Difference")
    user.toggle("singles")
    user.toggle("observed")
    user.reload()
    difference = model.predict(young.assign(**{"Late payments": 0})) - model.predict(young)
    assert steps(user, "Age is at most 30")[0] == pytest.approx(difference.mean())
    names = {trace.get("name") for trace in user.figure()["data"]}
    assert {"60 single rows", "Observed outcome", "Mean prediction of the same rows"} <= names
    user.press("Download its numbers as CSV")
    table = pd.read_csv(user.downloaded("*.csv"))
    assert table.groupby("series")["count"].sum()["Age is at most 30"] == len(young)
    user.choose("second", "Purpose")
    assert title(user) == "Late payments and Purpose"

    user.press("Overview", "nav")
    shares = opened.explainer().feature_importance(rows=young).shares
    assert user.figure(2)["data"][0]["x"][:5] == pytest.approx(shares[:5])
    user.press("Single case", "nav")
    assert title(user) == f"Row {np.argmax(frame['Age'] <= 30) + 1}"
    user.until(lambda: grid_cell(user, 1, "column:Loan ID") == young["Loan ID"].iloc[1])


def test_a_choice_made_between_a_chart_and_its_controls_is_kept(visit, trained_workspace):
    user = visit(trained_workspace, "/dependence?feature=Housing")
    user.driver.execute_script("""
        const draw = Plotly.react;
        Plotly.react = (...given) => {
          Plotly.react = draw;
          requestAnimationFrame(() => glassboost.go("?singles=on"));
          return draw(...given);
        };
        glassboost.go("?feature=Late payments");
    """)
    user.until(lambda: any("single rows" in own.get("name", "") for own in user.figure()["data"]))
    user.settle()
    assert (title(user), user.query["singles"]) == ("Late payments", "on")
    assert user.find(field("singles")).is_selected()
    assert user.all(field("curve.Late payments"))


def test_main_effects_and_interactions(visit, trained_workspace, model_ids):
    opened = trained_workspace.open(model_ids["binary"])
    user = visit(trained_workspace, "/effects?feature=Purpose")
    user.choose("level.Purpose", "Car")
    assert user.text(".sentence").startswith("Compared with Car")
    assert title(user, 1) == "Importance of each level"
    user.choose("weighting", "Combinations that occur (joint)")
    joint = opened.explainer("joint").effect("Purpose", scale="response").against("Car")
    assert user.figure()["data"][0]["x"][0] == pytest.approx(joint.values[:-1].max())
    user.choose("show", "All on one scale")
    click_mark(user, ".chart-plot .nsewdrag[data-subplot=x2y2]")
    effects = opened.importance("effect", weighting="joint").terms
    assert title(user) == [term.name for term in effects if len(term.features) == 1][1]

    user.press("Interactions", "nav")
    pairs = [term.name for term in effects if len(term.features) == 2]
    assert title(user) == pairs[0]
    user.click(".ranked a:nth-child(2)")
    user.toggle("mains")
    user.choose("lines", "Lines")
    user.choose("weighting", "Every step equally (uniform)")
    assert title(user) == user.text(".ranked [aria-current]") == pairs[1]
    assert user.find('[data-control="weighting"]').rect["y"] < user.find(".chart-plot").rect["y"]
    assert user.text(".sentence").startswith("With the main effects added")
    assert "heatmap" not in {trace["type"] for trace in user.figure()["data"]}


def test_finding_and_editing_a_case(visit, trained_workspace, model_ids):
    opened = trained_workspace.open(model_ids["binary"])
    frame, model = opened.frame, opened.model
    predictions = model.predict(frame)
    others = ec.prepare(simulate_loans(300, 1), "Defaulted")
    other = ec.train(others, n_estimators=5)
    ec.add_to_workspace(other, others, name="Other loans", workspace=trained_workspace.folder)
    user = visit(trained_workspace, f"/case?model={model_ids['binary']}")
    user.click('.ag-header-cell[col-id="prediction"] .ag-header-cell-text')
    lowest = predictions.argsort(kind="stable") + 1
    user.until(lambda: grid_cell(user, 0, "row") == str(lowest[0]))
    user.click('.ag-row[row-index="1"] [col-id="prediction"]')
    assert title(user) == f"Row {lowest[1]:,}"
    ActionChains(user.driver).send_keys(Keys.DOWN, Keys.ENTER).perform()
    user.until(lambda: title(user) == f"Row {lowest[2]:,}")
    user.press("Worst miss")
    assert (
        int(user.query["row"]) == np.abs((frame["Defaulted"] == "Yes") - predictions).argmax() + 1
    )

    user.type(field("find"), "l-100042", Keys.ENTER)
    assert title(user) == "Row 42"
    user.until(lambda: len(user.all('.ag-row [col-id="prediction"]')) == 1)
    user.toggle("edit")
    user.type(field("set.Credit score"), "lots")
    assert "'lots' is not a number" in user.text(".problem")
    user.type(field("set.Credit score"), "missing")
    user.type(field("set.Annual income"), "12,000")
    user.choose("set.Purpose", "Small business")
    edits = {"Credit score": np.nan, "Annual income": 12_000, "Purpose": "Small business"}
    after = model.predict(frame.iloc[[41]].assign(**edits))[0]
    user.reload()
    assert f"from {percent(predictions[41])} to {percent(after)}" in user.text(".sentence")
    user.press("Overview", "nav")
    user.press("Single case", "nav")
    user.until(lambda: grid_cell(user, 0, "row") == "42")
    user.click('.ag-row[row-index="0"] [col-id="prediction"]')
    user.choose("rows", "Train" if opened.is_test[41] else "Test")
    assert title(user, 1) == "Row 42, as edited"
    assert f"to {percent(after)}" in user.text(".sentence")
    user.choose("model", "Other loans")
    assert "as edited" not in user.text()
    user.back()
    user.press("Undo all edits")
    assert title(user) == "Row 42"
    assert user.find(field("set.Annual income")).get_attribute("value") == ""

    user.type(field("set.Age"), "20")
    user.type(field("find"), "l-1000x", Keys.ENTER)
    assert "None of the chosen rows is “l-1000x”" in user.text()
    assert not user.all(".chart")

    user.press("New case")
    user.choose("by", "By effect")
    user.choose("units", "Uncentred")
    typical = {
        name: column.mode()[0] if feature.categorical else column.quantile(0.5, "lower")
        for feature in model.schema.features
        for name, column in [(feature.name, frame[~opened.is_test][feature.name])]
    }
    assert f"is {percent(model.predict(pd.DataFrame([typical]))[0])}" in user.text(".sentence")


def test_each_class_of_three_has_its_own_pages(visit, trained_workspace, model_ids):
    opened = trained_workspace.open(model_ids["multiclass"])
    chances = opened.model.predict(opened.frame)
    user = visit(trained_workspace, f"/case?model={model_ids['multiclass']}")
    for position, name in enumerate(opened.info.classes):
        user.choose("class", name)
        assert f"Housing “{name}” is {percent(chances[0, position])}" in user.text(".sentence")
    user.until(lambda: grid_cell(user, 0, "prediction") == f"{100 * chances[0, -1]:.1f}")
    for page in ("Overview", "Partial dependence", "Main effects", "Interactions"):
        user.press(page, "nav")
        assert not user.all(".problem")
        assert f"Housing “{name}”" in user.text()


def test_an_imported_model_without_a_target_is_explained(
    visit, trained_workspace, model_ids, tmp_path
):
    loans = trained_workspace.open(model_ids["binary"]).frame
    inputs = loans[["Age", "Term"]]
    fitted = lightgbm.LGBMRegressor(n_estimators=20, max_depth=1, verbose=-1, n_jobs=1)
    fitted.fit(inputs, loans["Loan amount"]).booster_.save_model(tmp_path / "theirs.txt")
    user = visit(trained_workspace, "/train")
    user.upload(tmp_path / "theirs.txt")
    user.sees("LightGBM, imported")
    user.press("Overview", "nav")
    assert "trained elsewhere" in user.text()
    user.press("Partial dependence", "nav")
    assert not user.all('[data-control="observed"]')
    user.press("Interactions", "nav")
    assert "This model has no interactions" in user.text()
    user.press("Single case", "nav")
    assert f"is {number(fitted.predict(inputs)[0])}" in user.text(".sentence")
    assert "Worst miss" not in user.text()


def test_deeper_models_show_triples_and_own_up_to_the_rest(visit, trained_workspace):
    [dataset] = trained_workspace.datasets.list()
    context = JobContext(trained_workspace, "", lambda **progress: None)
    setup = {"target": "Loan amount"}
    three, deep = (
        train(context, dataset.id, setup, "lightgbm", {"n_estimators": 30, "max_depth": depth})
        for depth in (3, 8)
    )
    terms = trained_workspace.open(three).importance("effect").terms
    triple = next(term for term in terms if len(term.features) == 3)
    user = visit(trained_workspace, f"/interactions?model={three}")
    user.click(f'.ranked a[title="{triple.label}"]')
    before = title(user), user.figure()["data"][0]["z"]
    user.find("[role=slider]").send_keys(Keys.HOME)
    user.settle()
    first = title(user), user.figure()["data"][0]["z"]
    user.find("[role=slider]").send_keys(Keys.END)
    user.settle()
    assert ", where " in before[0]
    assert title(user) != first[0]
    assert user.figure()["data"][0]["z"] != first[1]

    user.open(f"/interactions?model={deep}")
    share = trained_workspace.open(deep).importance("effect").shares_by_order["higher order"]
    assert f"Another {percent(share)} of the importance" in user.text()
    user.choose("weighting", "Combinations that occur (joint)")
    user.sees("is not available")
    assert "limit" in user.text()
    user.press("Use the usual weighting")
    assert user.all(".js-plotly-plot")


def test_the_overview_of_a_large_subgroup_comes_in_two_steps(visit, trained_workspace, monkeypatch):
    monkeypatch.setattr("components.pages.overview._MANY_ROWS", 0)
    user = visit(trained_workspace, "/overview")
    user.add_condition("Age", high=30)
    user.sees("Alone or in combination")
    opened = trained_workspace.open(user.query["model"])
    shares = opened.importance("effect", "all", Subgroup.from_json(user.query["subgroup"])).shares
    assert len(user.all(".js-plotly-plot")) == 4
    assert user.figure(3)["data"][0]["x"][:5] == pytest.approx(shares[:5])


# What overflows the window, how wide each chart's plot is, and which ticks overprint each other.
_READABILITY = """
const meet = (a, b) => a.right > b.left + 1 && a.bottom > b.top + 1;
const upright = (tick) => !/rotate.(?!0)/.test(tick.getAttribute("transform"));
const ticks = [...document.querySelectorAll(".xtick text, .x2tick text")].filter(upright);
const boxes = ticks.map((tick) => tick.getBoundingClientRect());
const clashes = (box, i) => boxes.slice(0, i).some((other) => meet(box, other) && meet(other, box));
const plots = [...document.querySelectorAll(".chart-plot")];
return {
  overflow: document.documentElement.scrollWidth - innerWidth,
  narrowest: Math.min(...plots.map((plot) => plot._fullLayout._size.w)),
  clashes: ticks.filter((_, i) => clashes(boxes[i], i)).map((tick) => tick.textContent),
};
"""


def test_the_pages_can_be_read_on_a_phone_and_a_small_screen(visit, trained_workspace):
    loans = simulate_loans(1_000).assign(Price=lambda rows: 37 * rows["Loan amount"] + 100_000)
    data = ec.prepare(loans.drop(columns="Loan amount"), "Price")
    model = ec.train(data, "lightgbm", n_estimators=30)
    ec.add_to_workspace(model, data, name="Prices", workspace=trained_workspace.folder)
    user = visit(trained_workspace, "/case?edit=on&set.Age=20")
    charts = ["Overview", "Partial dependence", "Main effects", "Interactions", "Review"]
    for width, others in [(1280, []), (1024, []), (390, charts)]:
        user.resize(width)
        for page in ["Single case", *others]:
            user.press(page, "nav")
            found = user.driver.execute_script(_READABILITY)
            assert (found["overflow"] <= 0, found["clashes"]) == (True, []), page
            assert found["narrowest"] > 170, page
    assert user.find("#feature-review textarea").rect["width"] > 280
    user.press("Export", "nav")
    assert user.find("#report-title").rect["width"] > 280

    def right_edge(heading):
        [cell] = [one.rect for one in user.all("main th") if one.text == heading]
        return cell["x"] + cell["width"]

    user.press("Train", "nav")
    assert right_edge("Test") < 390
    user.choose("model", "binary")
    user.press("Partial dependence", "nav")
    user.click('.ranked a[title="Debt to income"]')
    assert right_edge("Elsewhere") < 390
