"""Fairness against fairlearn, and the features behind a gap."""

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, in_partitions, trained
from fairlearn import metrics

import explain_core as ec
from explain_core.diagnose import verdicts
from explain_core.diagnose.fairness import fairness
from explain_core.models.operating import Cutoff

LATER = book(3_000, seed=4)


@pytest.mark.parametrize("column", ["sex", "region"])
@pytest.mark.parametrize("setup", [{}, {"weight": "weight"}])
def test_the_figures_equal_fairlearns(column, setup):
    model, _ = trained(**setup)
    table = fairness(model, LATER, column, cutoff=0.4).table.set_index("group")
    functions = {
        "selected": metrics.selection_rate,
        "true_positive_rate": metrics.true_positive_rate,
        "false_positive_rate": metrics.false_positive_rate,
    }
    weights = {"sample_weight": LATER["weight"]} if setup else {}
    theirs = metrics.MetricFrame(
        metrics=functions,
        y_true=LATER["left"],
        y_pred=(model.predict(LATER) >= 0.4).astype(int),
        sensitive_features=LATER[column],
        sample_params=dict.fromkeys(functions, weights),
    )
    np.testing.assert_allclose(table.loc[theirs.by_group.index, list(functions)], theirs.by_group)
    assert table["ratio"].min() == pytest.approx(theirs.ratio()["selected"])
    assert table["count"].to_dict() == LATER[column].value_counts().to_dict()


def test_where_selection_is_adverse_the_ratio_compares_those_who_are_spared():
    model = trained()[0].with_cutoff(Cutoff(0.4, favourable=False))
    spared = pd.Series(model.predict(LATER) < 0.4).groupby(LATER["sex"]).mean()
    result = fairness(model, LATER, "sex")
    np.testing.assert_allclose(result.table["ratio"], spared / spared["M"])
    assert result.labels[result.least_favoured] == "F"
    at_cutoff = result.across.table.query("cutoff == 0.4")
    np.testing.assert_allclose(at_cutoff["ratio"], result.table["ratio"])


@pytest.mark.parametrize(("target", "output"), [("left", None), ("spend", None), ("tier", "C")])
def test_a_planted_proxy_is_named_first_and_the_parts_add_up(target, output):
    model, _ = trained(target)
    gap = fairness(model, LATER, "sex", output=output, favourable=False).gap()
    means = pd.Series(np.atleast_2d(model.predict(LATER).T)[-1]).groupby(LATER["sex"]).mean()
    assert gap.table["shift"].sum() == pytest.approx(means["F"] - means["M"], rel=1e-9)
    assert gap.table["name"][0] == "fee" and gap.parts[0] > 0.8 * gap.change


def test_the_interval_of_a_ratio_holds_the_truth_nineteen_times_in_twenty():
    model, _ = trained()
    everyone = book(20_000, seed=5)
    truth = fairness(model, everyone, "sex", 0.4).table["ratio"][1]
    tables = [fairness(model, everyone[at::50], "sex", 0.4).table for at in range(50)]
    assert 44 <= sum(own["ratio_low"][1] <= truth <= own["ratio_high"][1] for own in tables) < 50


def test_partitions_equal_memory_with_a_number_cut_into_bands():
    model, _ = trained()
    whole, parts = (fairness(model, rows, "age", 0.3) for rows in (LATER, in_partitions(LATER)))
    assert whole.labels == ("up to 30", "31 to 40", "41 to 50", "51 to 70", "71 or more")
    pd.testing.assert_frame_equal(whole.table, parts.table)
    pd.testing.assert_frame_equal(whole.gap().table, parts.gap().table, atol=1e-7)


@pytest.mark.parametrize("held", [pd.DataFrame, in_partitions])
def test_a_protected_column_is_found_in_another_letter_case(held):
    data = ec.prepare(LATER[["age", "fee", "sex", "left"]], "left", protected=["sex"])
    model, shouted = ec.train(data, n_estimators=10), held(LATER.rename(columns=str.upper))
    found, expected = (fairness(model, rows, "sex", cutoff=0.4) for rows in (shouted, LATER))
    pd.testing.assert_frame_equal(found.table, expected.table)


def test_a_tiny_group_is_never_the_yardstick_and_what_is_unknown_is_said():
    model, _ = trained()
    frame = LATER.drop(columns="left")
    frame.loc[np.argsort(model.predict(frame))[-3:], "sex"] = "X"
    result = fairness(model, frame, "sex", 0.4)
    assert result.labels[result.reference] == "F"
    assert "'X' has under 30 rows" in result.notes[0] and "'left' is missing" in result.notes[1]
    assert result.table["true_positive_rate"].isna().all()
    cells = verdicts.rate_cells(result)
    assert list(cells) == ["Rows", "Favoured", "Ratio", "Predicted"] and cells["Ratio"][2] == (
        "–",
        "",
    )
    for arguments, cause in (
        ((frame.assign(sex="F"), "sex"), "fewer than two groups"),
        ((frame, "gender"), "'gender' is missing"),
        ((frame, "sex", 25), "25% is 0.25"),
    ):
        with pytest.raises(ec.InputError, match=cause):
            fairness(model, *arguments)
