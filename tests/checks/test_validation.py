"""The checks' findings, and every chart's figure and sentence, for every kind of model."""

import json

import numpy as np
import pytest
from checks.planted_books import FEATURES, book, trained
from sklearn.ensemble import RandomForestClassifier

import explain_core as ec
from explain_core import plots
from explain_core.diagnose.validation import check_findings, check_results
from explain_core.explain.study import Study


def test_a_sound_model_has_no_finding():
    assert check_findings(Study.of(*trained(protected="sex"))) == []


def test_the_worst_of_each_check_is_a_finding():
    model, data = trained(time="opened", protected="sex")
    frame, random = data.frame.copy(), np.random.default_rng(0)
    frame.loc[data.test.index, "age"] = random.integers(18, 30, len(data.test))
    frame.loc[(frame["region"] == "west") & (frame["plan"] == "gold"), "left"] = 1
    study = Study(model.with_cutoff(ec.Cutoff(0.3)), frame, data.split)
    found = {finding.kind: finding for finding in check_findings(study)}
    assert "region is west and plan is gold" in found["segment"].text
    assert "over-predicts left for the later test rows" in found["level"].text
    assert "the largest part comes from age" in found["drift"].text
    assert "sex “F”" in found["fairness"].text and "comes from fee" in found["fairness"].text


def test_a_protected_column_that_is_a_feature_is_a_finding():
    frame = book()[["sex", "age", "left"]]
    model = ec.train(data := ec.prepare(frame, "left"), n_estimators=20)
    (finding,) = [one for one in ec.check_study(Study.of(model, data)) if one.kind == "protected"]
    assert finding.features == ("sex",)


def forest():
    frame = book().dropna()
    fitted = RandomForestClassifier(5, max_depth=4, random_state=0)
    return ec.adopt(fitted.fit(frame[["age", "fee"]], frame["left"]), frame, "left"), frame


def simplified():
    model, data = trained(protected="sex")
    return ec.simplify(model, data, effects=3), data


@pytest.mark.parametrize(
    "make",
    [
        lambda: trained(time="opened", protected="sex", weight="weight"),
        lambda: trained("claims", exposure="years"),
        lambda: trained("tier"),
        lambda: trained("spend", 300),
        forest,
        simplified,
    ],
    ids=["weighted", "rates", "classes", "small", "imported", "simplified"],
)
def test_every_result_has_a_figure_a_sentence_and_a_table(make):
    model, data = make()
    output = model.schema.target.classes[0] if model.outputs > 1 else None
    study = Study.of(model.with_cutoff(ec.Cutoff(0.3, output=output, gain=9, cost=2)), data)
    results = [result for section in check_results(study) for result in section.results]
    assert len(results) >= 7
    results += [ec.fit_by(study.model, study.rows, name) for name in [*FEATURES, "opened"]]
    results += [one.across for one in results if hasattr(one, "across")]
    results += [drift for one in results for drift in getattr(one, "by_psi", [])]
    for result in results:
        for narrow in (False, True):
            chart = plots.chart_of(result, narrow=narrow)
            json.dumps(chart.figure(), allow_nan=False)
        assert chart.sentence().endswith(".") and "nan" not in chart.sentence().split()
        assert chart.help().reading and chart.heading() and chart.table() is not None
    ec.plot(results[0])


def test_sentences_quote_what_the_rows_show():
    model, _ = trained()
    frame = book(3_000, seed=1)
    frame.loc[frame["plan"] == "gold", "left"] *= frame.index[frame["plan"] == "gold"] % 2
    gold, predicted = frame["plan"] == "gold", model.predict(frame)
    assert ec.describe(ec.fit_by(model, frame, "plan")) == (
        f"The model most clearly over-predicts where plan is gold: predicted "
        f"{predicted[gold].mean():.0%}, actual {frame['left'][gold].mean():.0%}, in "
        f"{gold.sum():,} rows."
    )
    chosen = predicted >= 0.5
    assert ec.describe(ec.cutoffs(model, frame, at=0.5)) == (
        f"A cut-off of 50% selects {chosen.sum():,} rows of 3,000 ({chosen.mean():.0%}). They hold "
        f"{frame['left'][chosen].sum() / frame['left'].sum():.0%} of all cases of left, and "
        f"{frame['left'][chosen].mean():.0%} of them are such cases."
    )
