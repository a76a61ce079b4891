"""Someone who follows the workbook's words, and nothing else, gets the model's prediction."""

import operator
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from export_models import AMOUNT, SHOP, prepared, trained
from refine.simulated import simplified

import explain_core as ec
from explain_core.models.link import Link

_TESTS = {"over": operator.gt, "from": operator.ge, "up to": operator.le, "under": operator.lt}


def band_of(value, labels):
    """The one band whose name fits a value."""

    def fits(label):
        if pd.isna(value):
            return "Missing" in label.split("; ")
        limits = re.findall(r"(over|from|up to|under) ([-\d,.e+]*\d)", label)
        if limits:
            return all(_TESTS[word](value, float(end.replace(",", ""))) for word, end in limits)
        text = str(int(value)) if isinstance(value, float) else str(value)
        return label == "Any number" or text in label.split("; ")

    fitting = [at for at, label in enumerate(labels) if fits(label)]
    others = {"Any other value", "Any other number"}
    (band,) = fitting or [at for at, label in enumerate(labels) if others & set(label.split("; "))]
    return band


def tables_of(sheet):
    """The blocks of rows that empty rows set apart, below the sheet's own title."""
    blocks = [[]]
    for row in sheet.iter_rows(values_only=True):
        blocks[-1].append(row) if any(cell is not None for cell in row) else blocks.append([])
    return blocks[1:]


def add_up(book, case, suffix="", of_class=""):
    guide = {row[0]: row[1] for row in book["How to use"].iter_rows(values_only=True)}
    total = guide[f"Base points{of_class}"]
    for (title, *_), _, *lines in tables_of(book[f"Main effects{suffix}"]):
        total += lines[band_of(case[title], [line[0] for line in lines])][1]
    for _, (_, across, *_), (down, *headings), *lines in tables_of(book[f"Pairs{suffix}"]):
        down, across = (name.removesuffix(" (0 = Monday)") for name in (down, across))
        line = lines[band_of(case[down], [line[0] for line in lines])]
        total += line[1 + band_of(case[across], list(filter(None, headings)))]
    return total


def cases_of(model, frame):
    """Each row's features, with weekdays and months by name."""
    columns = {f.name: f.series(frame).replace(f.value_names) for f in model.schema.features}
    return pd.DataFrame(columns).to_dict("records")


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_the_tables_add_up_to_the_raw_prediction(tmp_path, library):
    model, data = trained("late", library)
    ec.write_scorecard(model, tmp_path / "card.xlsx")
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    frame = data.test.head(30).round({AMOUNT: 2})
    frame.iloc[:3, frame.columns.get_loc(SHOP)] = ["Mars", None, "=1+1"]
    totals = [add_up(book, case) for case in cases_of(model, frame)]
    np.testing.assert_allclose(totals, model.predict(frame, scale="raw"), atol=1e-5)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    for _, _, *lines in tables_of(book["Main effects"]):
        assert sum(line[1] * line[3] for line in lines) == pytest.approx(0, abs=1e-12)

    *_, total, _, prediction = points = [row[2] for row in book["Example"].values][4:]
    assert sum(points[:-3]) == pytest.approx(total)
    assert prediction == pytest.approx(1 / (1 + np.exp(-total)))


def test_each_class_has_its_own_tables(tmp_path):
    model, data = trained("band")
    ec.write_scorecard(model, tmp_path / "card.xlsx")
    book, frame = openpyxl.load_workbook(tmp_path / "card.xlsx"), data.test.head(5)
    for number, label in enumerate(model.schema.target.classes, 1):
        suffix = f" {number} {label}".replace("'", " ")
        totals = [add_up(book, case, suffix, f" for {label}") for case in cases_of(model, frame)]
        np.testing.assert_allclose(totals, model.predict(frame, scale="raw")[:, number - 1])


@pytest.mark.parametrize("scaling", ["none", "standardize", "log1p", "quantile"])
def test_the_last_step_gives_the_targets_own_units(tmp_path, scaling):
    data = prepared("spend", scale={"spend": scaling})
    model = ec.train(data, n_estimators=20)
    ec.write_scorecard(model, tmp_path / "card.xlsx")
    book, frame = openpyxl.load_workbook(tmp_path / "card.xlsx"), data.test.head(1)
    total = add_up(book, cases_of(model, frame)[0])
    (step,) = [words for words, _ in book["How to use"].values if str(words).startswith("3. ")]
    if scaling == "quantile":
        predicted = np.interp(total, *np.array(list(book["Ranks"].values)[1:]).T)
    else:
        formula = step.partition(": ")[2].replace("×", "*").replace("−", "-")
        predicted = pd.eval(formula.replace("EXP", "exp"), local_dict={"total": total})
    assert predicted == pytest.approx(model.predict(frame)[0])


def test_rates_codes_and_edits_are_spelt_out(tmp_path):
    model, data = simplified("claims")
    model = ec.edit(model, data, "shift", "age", low=75, amount=np.log(1.1), reason="=Policy")
    ec.write_scorecard(model, tmp_path / "card.xlsx")
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    guide = [words for words, _ in book["How to use"].values]
    assert "Edited by hand: Shifted age from 75 up by +10%. =Policy" in guide
    assert "3. The predicted claims per unit of years is: EXP(total)" in guide
    assert "4. Multiply that by the case's years for its expected amount." in guide
    (score,) = [table for table in tables_of(book["Main effects"]) if table[0][0] == "score"]
    shares = {line[0]: line[3] for line in score[1:]}
    assert shares.pop("score") == "Share of years"
    unknown = np.average(data.train["score"] == -999, weights=data.train["years"])
    assert shares["Code -999"] == pytest.approx(unknown)
    assert not any("999" in label for label in shares.keys() - {"Code -999"})
    relativities = [row[-1] for row in book["Rating table"].values][4:]
    assert relativities == pytest.approx(ec.scorecard_table(model)["relativity"].tolist())


@pytest.mark.parametrize(
    "steps",
    [
        (Link("logistic"), Link("interpolated", knots=(0, 0.3, 1), values=(0.1, 0.2, 0.9))),
        (Link("logistic", 2), Link("linear", -3, 1), Link("logistic", -1)),
        (Link("linear", 0.3, -0.2), Link("yeo_johnson", 0.5), Link("exp"), Link("power", 0.7)),
        (Link("linear", 0.3, 0.5), Link("logit"), Link("linear", 0.4, 0.1), Link("logistic")),
    ],
)
def test_the_last_step_spells_out_a_calibrated_link(tmp_path, steps):
    model, data = trained("late")
    model = model.with_ensemble(
        model.ensemble, model.origin, data.train, link=Link("chain", steps=steps)
    )
    ec.write_scorecard(model, tmp_path / "card.xlsx")
    book, frame = openpyxl.load_workbook(tmp_path / "card.xlsx"), data.test.head(8)
    (step,) = [words for words, _ in book["How to use"].values if str(words).startswith("3. ")]
    formula = step.partition(": ")[2].translate(str.maketrans({"×": "*", "−": "-", "^": "**"}))
    names = {"EXP": np.exp, "MAX": np.maximum, "total": model.predict(frame, scale="raw")}
    names |= {"LN": np.log, "MIN": np.minimum}
    names["CURVE1"] = lambda x: np.interp(x, *np.array(list(book["CURVE1"].values)[1:]).T)
    np.testing.assert_allclose(eval(formula, names), model.predict(frame))
