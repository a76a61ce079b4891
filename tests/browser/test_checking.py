"""Fit, Stability, Fairness and the Action list, as their readers use them."""

import numpy as np
import pandas as pd
from checks.planted_books import book, trained

import explain_core as ec


def add(workspace, model, data):
    ec.add_to_workspace(model, data, name="Book", workspace=workspace.folder)
    return workspace.models.list()[0].id


def test_a_weak_segment_becomes_the_subgroup(visit, empty_workspace):
    frame = book()
    planted = (frame["region"] == "west") & (frame["plan"] == "gold")
    frame.loc[planted, "spend"] *= 3
    data = ec.prepare(frame[["age", "region", "plan", "fee", "spend"]], "spend")
    add(empty_workspace, ec.train(data, max_depth=1, n_estimators=60), data)
    user = visit(empty_workspace, "/fit")
    user.sees("Intervals that aim at 90% held")
    user.press("region is west and plan is gold")
    assert f"under-predicts spend for these {planted.sum():,} rows" in user.text()
    user.choose("by", "age")
    assert "under-predicts where age is" in user.text()


def test_a_later_file_in_another_spelling_names_what_moved(visit, empty_workspace, tmp_path):
    add(empty_workspace, *trained())
    later = book(1_000, seed=1).assign(fee=55).drop(columns="left")
    later.to_csv(tmp_path / "later.csv", sep=";", decimal=",", index=False)
    later.drop(columns="age").to_csv(tmp_path / "short.csv", index=False)
    user = visit(empty_workspace, "/stability")
    user.choose("later", "A later file")
    user.upload(tmp_path / "short.csv")
    user.sees("'age' is missing")
    user.upload(tmp_path / "later.csv")
    user.sees("the largest part comes from fee")
    assert f"is {trained()[0].predict(later).mean():.1%} for the later file" in user.text()
    assert "the column 'left' is missing" in user.text()


def test_a_kept_cutoff_reaches_fairness_and_the_list(visit, empty_workspace, tmp_path):
    model, data = trained(protected="sex")
    model_id = add(empty_workspace, model, data)
    user = visit(empty_workspace, "/actions")
    user.choose("rule", "Profit")
    user.type('[data-control="gain"] input', "1,000")
    user.type('[data-control="cost"] input', "400")
    user.press("Keep this cut-off")
    user.sees("The model keeps a cut-off of")
    best = ec.cutoffs(model, data.frame, 1000, 400).best
    assert empty_workspace.open(model_id).model.cutoff == ec.Cutoff(best, False, None, 1000, 400)

    user.pick('[data-control="lever"] input', "plan")
    assert "plan: basic → " in user.text()
    user.choose("format", "CSV")
    user.press("Make the list")
    user.sees("Download the list")
    user.press("Download the list")
    listed = pd.read_csv(user.downloaded("*action list.csv"))
    predicted = model.predict(data.frame)
    np.testing.assert_allclose(listed["prediction"], predicted[listed["row"] - 1])
    assert listed["selected"].sum() == (predicted >= best).sum()
    user.choose("changes", "1")
    assert "Download the list" not in user.text()  # it was made for other choices

    new = book(50, seed=1).drop(columns="left").assign(id=[f"{at:04}" for at in range(50)])
    new["region"] = ["Nowhere"] * 20 + new["region"].tolist()[20:]
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)
    user.press("Rank a new file instead")
    user.upload(tmp_path / "new.csv")
    user.sees("new action list.csv: 50 rows")
    assert "unlike the training rows" in user.text()
    assert "20 rows with a level not seen in training, such as 'Nowhere'" in user.text()
    user.press("Download the list")
    listed = pd.read_csv(user.downloaded("new action list.csv"), dtype=str)
    assert listed["id"][0] == new["id"][model.predict(new).argmax()]

    user.press("Fairness")
    spared = pd.Series(predicted < best, data.frame.index).groupby(data.frame["sex"]).mean()
    assert f"The ratio is {spared['F'] / spared['M']:.2f}" in user.text()
    assert "the largest part comes from fee" in user.text()


def test_later_loans_are_over_predicted_and_the_report_says_so(visit, empty_workspace, data_dir):
    frame = ec.read_table(data_dir / "lending_club_2018.csv").frame
    later = frame["issue_d"] >= "2018-09-01"
    data = ec.prepare(frame, "loan_status", time="issue_d", test_size=later.mean())
    assert data.test["issue_d"].min() == pd.Timestamp("2018-09-01")
    add(empty_workspace, ec.train(data, n_estimators=60, learning_rate=0.2), data)
    user = visit(empty_workspace, "/stability")
    verdict = "over-predicts loan_status for the later test rows"
    assert (
        verdict in user.text() and f"actual {frame['loan_status'][later].mean():.0%}" in user.text()
    )
    user.choose("later", "Two periods")
    user.choose("from", "Sep 2018")
    assert "over-predicts loan_status for the rows from Sep 2018 on" in user.text()
    user.press("Export")
    user.press("Make the report")
    user.sees("Download the report")
    user.press("Download the report")
    assert verdict in user.downloaded("*report.html").read_text("utf-8")
