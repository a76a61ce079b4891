"""The Export page, from its buttons to the files that the browser saves."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

import explain_core as ec
from explain_core.data.examples.loans import simulate_loans

MARKUP = "</script><img src=x onerror=alert(1)> & 'so' on"
# The words in the report's tables that run over more than one line.
_BROKEN_WORDS = """
const broken = [];
for (const cell of document.querySelectorAll("th, td")) {
  const text = cell.firstChild;
  for (const word of text?.nodeValue?.matchAll(/\\w+/g) ?? []) {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
}
return broken;
"""


def test_the_report_holds_the_notes_and_draws_offline(visit, trained_workspace, model_ids):
    trained_workspace.reviews.update(model_ids["binary"], "Age", verdict="question", note=MARKUP)
    v = visit(trained_workspace, "/export")
    assert "what was said of 1 feature" in v.text()
    v.type("#report-title", "For <the> committee")
    v.type("#report-cases", "12, 2001")
    v.press("Make the report")
    v.sees("'2001' is not a row number")
    v.type("#report-cases", "1,080")
    v.press("Make the report")
    v.sees("It shows the values of row 1,080.")
    v.press("Review", "nav")
    v.type("#part-review-conclusion textarea", "Added since.")
    v.sees("Saved", "#part-review-conclusion [role=status]")
    v.back()
    v.sees("Make it again")
    assert "Download the report" not in v.text()
    v.type("#report-title", "For <the> committee")
    v.type("#report-cases", "1,080")
    v.press("Make the report")
    v.sees("Download the report")
    v.reload()
    v.press("Download the report")

    v.driver.get(v.downloaded("binary report.html").as_uri())
    drawn = v.until(lambda: v.find("body").get_attribute("data-drawn"))
    assert int(drawn) == len(v.all(".plot .svg-container")) > 10
    assert v.text("h1") == "For <the> committee"
    assert v.text("#review blockquote") == MARKUP and not v.all("main img")
    assert "Case 1,080" in v.text("#cases") and len(v.all("#cases figure")) == 1
    assert "Added since." in v.text("#summary") and "Not signed off" in v.text("#summary")
    assert v.driver.execute_script("return performance.getEntriesByType('resource')") == []

    widest = "return Math.max(...[...document.querySelectorAll('.plot')].map(p => p.layout.width))"
    v.resize(390)
    v.until(lambda: v.driver.execute_script(widest) < 390)
    assert v.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    v.driver.execute_script("dispatchEvent(new Event('beforeprint'))")
    assert v.driver.execute_script(widest) == 860

    v.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    v.resize(680)  # what A4 leaves between its margins
    for name in v.all(":is(#data, #effects) td:first-child"):
        v.driver.execute_script("arguments[0].textContent = 'months_since_last_delinquency'", name)
    assert v.driver.execute_script(_BROKEN_WORDS) == []


def test_scores_the_query_and_the_model_file_agree(visit, trained_workspace, model_ids, tmp_path):
    new = simulate_loans(300, 5)
    new.loc[:6, "Housing"] = "Houseboat"
    new.drop(columns="Age").to_csv(tmp_path / "short.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    v = visit(trained_workspace, "/export")
    v.press("Download the model")
    expected = ec.load_model(v.downloaded("*.glassboost")).predict(new)

    v.upload(tmp_path / "short.csv")
    v.sees("The column 'Age' is missing")
    v.upload(tmp_path / "new.csv")
    v.sees("7 rows with a level not seen in training")
    first = v.query["scores"]
    v.choose("format", "Excel")
    v.choose("reasons", "1")
    v.sees("scored under other choices")
    assert "Download the scores" not in v.text()
    v.press("Score it again")
    v.sees("new scored.xlsx")
    assert v.query["scores"] != first
    v.press("Download the scores")
    scored = pd.read_excel(v.downloaded("new scored.xlsx"), engine="openpyxl")
    np.testing.assert_allclose(scored["prediction"], expected)
    assert "reason_1" in scored and "reason_2" not in scored

    v.press("Make the SQL")
    v.sees("Download the query")
    v.press("Download the query")
    with closing(sqlite3.connect(":memory:")) as database:
        new.to_sql("data", database)
        answer = pd.read_sql(v.downloaded("*.sql").read_text("utf-8"), database)
    np.testing.assert_allclose(answer["prediction"], expected)
    assert answer.iloc[:, 0].tolist() == new.iloc[:, 0].tolist()

    v.choose("database", "PostgreSQL")
    v.sees("The choices have changed")

    v.press("Make the table")
    v.sees("Their points add up to its score")
    v.press("Download the scorecard")
    points = pd.read_csv(v.downloaded("*scorecard.csv"))["points"]
    model = trained_workspace.open(model_ids["binary"]).model
    assert points.tolist() == ec.scorecard_table(model, (600, 50, 20))["points"].tolist()

    v.choose("model", "regression")
    assert "Download the scores" not in v.text()
