"""What every page shares: the header, the address, the theme and the chart card."""

import pandas as pd
from selenium.webdriver import ActionChains, Keys

from explain_core.data.examples.loans import simulate_loans
from explain_core.plots.style import TEMPLATES


def test_the_subgroup_lives_in_the_address(visit, trained_workspace, model_ids):
    opened = trained_workspace.open(model_ids["binary"])
    loans = opened.frame
    aged, renting = loans["Age"].between(30, 45), loans["Housing"] == "Rent"
    user = visit(trained_workspace, "/dependence")

    def shows(mask):
        user.sees(f"{mask.sum():,} of 2,000 rows", "#row-count")

    user.add_condition("Age", low=30, high=45)
    shows(aged)
    user.add_condition("Housing", levels=["Rent"])
    user.choose("rows", "Test")
    user.press("Overview")
    shows(aged & renting & opened.is_test)
    user.back()
    user.back()
    shows(aged & renting)
    assert user.find('[data-control="rows"] :checked').get_attribute("value") == "all"

    user.press("Subgroup")
    user.type("#subgroup-name", "Young renters", Keys.ENTER)
    user.press("Close")
    user.reload()
    assert "Young renters" in user.text("header")
    user.press("Remove the condition: Age is 30 to 45")
    shows(renting)
    user.add_condition("Credit score", missing=True)
    shows(renting & loans["Credit score"].isna())
    user.add_condition("Loan ID", levels=["nobody"])
    assert "No rows are in this subgroup" in user.text()
    user.press("Remove the subgroup")
    assert user.text("#row-count") == "2,000 rows"
    user.add_condition("Loan ID", levels=["L-100007"])
    assert "Only 1 of 2,000 rows" in user.text("#row-count")

    user.press("Subgroup")
    user.pick("#condition-column", "Age")
    user.type("#condition-low", "50")
    user.type("#condition-high", "40")
    user.press("Apply condition")
    assert "ends before it starts" in user.text("[role=dialog]")
    user.click(".saved-subgroup button")
    shows(aged & renting)


def test_tabs_are_apart_and_charts_redraw_in_place(visit, trained_workspace, model_ids):
    user = visit(trained_workspace, "/dependence?feature=Age")
    with user.in_another("tab", "/dependence"):
        user.choose("model", "multiclass")
        user.choose("class", "Rent")
        assert "Rent" in user.text(".sentence")
    user.reload()
    assert user.query == {"feature": "Age", "model": model_ids["binary"]}

    plot, count = user.find(".chart-plot"), user.find("#row-count")
    user.driver.execute_script("performance.clearResourceTimings()")
    user.find(".ranked a[title='Credit score']").send_keys(Keys.ENTER)
    user.settle()
    requests = user.driver.execute_script("return performance.getEntriesByType('resource')")
    assert [request["name"].rpartition("/")[2] for request in requests] == ["frame"]
    assert (plot, count) == (user.find(".chart-plot"), user.find("#row-count"))
    assert "Credit score" in plot.text

    user.click("#theme-switch")
    dark = TEMPLATES["dark"]["layout"]["paper_bgcolor"]
    assert user.figure()["layout"]["template"]["layout"]["paper_bgcolor"] == dark
    user.press("How to read this chart")
    assert "Friedman" in user.text(".help-panel")
    ActionChains(user.driver).send_keys(Keys.ESCAPE).perform()
    assert not user.all(".help[open]")

    user.press("Download the chart as PNG")
    assert user.downloaded("*.png").read_bytes().startswith(b"\x89PNG")
    user.press("Download its numbers as CSV")
    opened = trained_workspace.open(model_ids["binary"])
    expected = opened.explainer().partial_dependence("Credit score", rows=opened.frame).table
    table = pd.read_csv(user.downloaded("*.csv"))
    pd.testing.assert_series_equal(table["average"], 100 * expected["average"])


def test_a_condition_is_typed_as_printed_and_applied_by_enter(visit, trained_workspace, model_ids):
    loans = trained_workspace.open(model_ids["binary"]).frame
    rich = loans["Annual income"] >= 50_000
    user = visit(trained_workspace, "/overview")
    user.press("Subgroup")
    user.pick("#condition-column", "Annual income")
    user.type("#condition-low", "50,000", Keys.ENTER)
    user.sees(f"{rich.sum():,} of 2,000 rows", "#row-count")

    user.press("Subgroup")
    user.pick("#condition-column", "Purpose")
    user.pick("#condition-levels", f"Car ({(loans['Purpose'] == 'Car').sum():,})")
    assert any(each.is_displayed() for each in user.all("[role=listbox]"))
    user.press("Apply condition")  # a click on a covered button would fail
    user.sees(f"{(rich & (loans['Purpose'] == 'Car')).sum():,} of 2,000 rows", "#row-count")


def test_choices_for_a_new_data_set_outlast_a_visit_elsewhere(visit, trained_workspace):
    fresh = trained_workspace.datasets.store(simulate_loans(300, 1), "New loans")
    user = visit(trained_workspace, f"/setup?data={fresh.id}")
    user.choose("target", "Age")
    user.toggle("use.Term")
    user.press("Overview", "nav")
    assert "data" not in user.query
    user.press("Set up", "nav")
    assert [user.query[key] for key in ("data", "target", "use.Term")] == [fresh.id, "Age", "off"]
