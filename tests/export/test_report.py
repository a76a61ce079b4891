"""The report says what the explainer says, keeps text as text, and shows no row unasked."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from export_models import AMOUNT, awkward_rows, trained

import explain_core as ec
from explain_core.workspace.reviews import FeatureReview, Review

MARKUP = "</script><script>alert(1)</script><img src=x> {{ 7 * 7 }} <!--"


class Report(HTMLParser):
    """A report's visible text, its tags, and its charts."""

    def __init__(self, folder, model, data, **options):
        super().__init__()
        self.text, self.tags, self.figures, self._open = "", [], [], ("", {})
        ec.write_report(model, data, folder / "report.html", **options)
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self._open = tag, dict(attrs)
        self.tags.append(self._open)

    def handle_endtag(self, tag):
        self._open = "", {}

    def handle_data(self, data):
        if self._open == ("script", {"type": "application/json"}):
            self.figures.append(json.loads(data))
        elif self._open[0] not in ("script", "style"):
            self.text += data


def test_it_holds_the_numbers_the_findings_and_the_review(tmp_path):
    model, data = trained()
    review = Review({"age": FeatureReview(-1, "question", "Too steep.")}, "Not yet fit for use.")
    report = Report(tmp_path, model, data, review=review, source="cases.csv", notes=["Read so."])
    explainer = ec.Explainer(model, data.train)
    for words in [
        f"{ec.accuracy(model, data).table['AUC']['test']:.3f}",
        "1,200 for training and 300 for testing",
        ec.describe(explainer.feature_importance(data.frame)),
        ec.describe(explainer.drivers(data.frame)),
        ec.describe(explainer.effect("age", rows=data.frame, scale="response")),
        ec.describe(explainer.partial_dependence("age", rows=data.frame)),
        "age goes against the reviewer’s expectation",
        *("Too steep.", "Not yet fit for use.", "Questioned", "cases.csv", "Read so."),
        f"numpy {np.__version__}",
        "lightgbm ",
    ]:
        assert words in report.text
    assert "variation in predictions" not in report.text and "approximate" not in report.text
    assert "your" not in report.text.lower() and "You " not in report.text
    links = [one[key] for _, one in report.tags for key in ("src", "href") if key in one]
    assert all(link.startswith(("#", "data:")) for link in links)


def test_it_draws_no_empty_chart_and_says_what_can_be_approximate(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=600), "y": random.choice(list("abc"), 600)})
    data = ec.prepare(frame, "y")
    report = Report(tmp_path, ec.train(data, n_estimators=3, max_depth=1), data)
    assert "no segment of one or two conditions" in report.text
    assert all(figure["data"] for figure in report.figures)
    assert "One step can be approximate" in report.text


def test_the_summary_counts_no_finding_that_is_not_listed(tmp_path):
    model, data = trained()
    against = {"age": -1, "when (month)": -1, "when (hour)": -1, "when (year)": -1, AMOUNT: -1}
    review = Review({name: FeatureReview(way) for name, way in against.items()})
    report = Report(tmp_path, model, data, review=review)
    count = sum(one.get("id", "").startswith("finding-") for _, one in report.tags)
    assert count > 5 and f"{count} things deserve a look" in report.text
    assert f"These are the first five. The Findings section has all {count}." in report.text


def test_the_bands_are_those_of_the_test_rows(tmp_path):
    model, data = trained()
    top = data.test.iloc[np.argsort(model.predict(data.test))[-30:]]
    predicted, actual = model.predict(top).mean(), (top["late"] == "yes").mean()
    assert f"1030{100 * predicted:.3g}%{100 * actual:.3g}%" in Report(tmp_path, model, data).text


def test_no_row_shows_unless_it_is_added(tmp_path):
    model, data = trained("spend")
    frame = data.frame.assign(customer=[f"Customer-{n}" for n in range(len(data.frame))])
    report = Report(tmp_path, model, frame)
    everything = report.text + json.dumps(report.figures)
    assert "Customer-" not in everything and "test rows that it never saw" in report.text
    numbers = _numbers(report.figures)
    for own in (frame["spend"], model.predict(frame), frame[AMOUNT]):
        # The ends of a range and of its cells are some row's values, but only a few.
        assert np.isin(np.round(own, 3), np.round(numbers, 3))[np.abs(own) > 5].mean() < 0.1
    longest = max(len(one.get("x", ())) for each in report.figures for one in each["data"])
    assert longest < 500

    added = Report(tmp_path, model, frame, cases=frame.loc[[7]])
    assert (
        ec.describe(ec.Explainer(model, data.train).case(frame.iloc[7], scale="response"))
        in added.text
        and "Case 7" in added.text
    )
    with pytest.raises(ec.InputError, match="up to 20 cases"):
        Report(tmp_path, model, frame, cases=frame)


def _numbers(part):
    if isinstance(part, dict | list):
        return [
            x for one in (part.values() if isinstance(part, dict) else part) for x in _numbers(one)
        ]
    return [part] if isinstance(part, float) else []


def test_users_text_stays_text(tmp_path):
    level = np.resize([MARKUP, "b", "c"], 300)
    frame = pd.DataFrame({MARKUP: level, f"y{MARKUP}": np.where(np.arange(300) % 7, level, "b")})
    data = ec.prepare(frame, f"y{MARKUP}")
    review = Review({MARKUP: FeatureReview(0, "accept", MARKUP)}, MARKUP)
    options = {"title": MARKUP, "source": MARKUP, "notes": [MARKUP], "review": review}
    report = Report(tmp_path, ec.train(data, n_estimators=9), data, cases=frame.head(1), **options)
    tags = [tag for tag, _ in report.tags]
    assert "img" not in tags and tags.count("script") == len(report.figures) + 2
    assert report.text.count(MARKUP) > 10
    assert all(f"Class: {label}" in report.text for label in (MARKUP, "b", "c"))


@pytest.mark.parametrize(("rows", "depth"), [(1, 2), (200, 5)])
def test_rows_without_outcomes_give_a_report_without_accuracy(tmp_path, rows, depth):
    model, _ = trained("spend", "xgboost", depth)
    report = Report(tmp_path, model, awkward_rows().head(rows).drop(columns="spend"))
    assert "Accuracy was not measured" in report.text and "trained on 1,200 rows" in report.text


def test_a_missing_column_is_named_and_nothing_is_written(tmp_path):
    model, data = trained()
    with pytest.raises(ec.InputError, match="'age' is missing"):
        Report(tmp_path, model, data.frame.drop(columns="age"))
    assert not list(tmp_path.iterdir())
