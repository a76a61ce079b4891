"""The action list, and the command that checks a later file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from checks.planted_books import book, trained

import explain_core as ec
from explain_core.cli import main

ROWS = book(300, seed=8)


@pytest.mark.parametrize(
    ("target", "cutoff"),
    [
        ("left", ec.Cutoff(0.4)),
        ("spend", ec.Cutoff(80, favourable=True)),
        ("tier", ec.Cutoff(0.4, output="C")),
    ],
)
def test_rows_are_ranked_with_adverse_reasons_and_changes_that_help(target, cutoff):
    model, data = trained(target)
    ranked = ec.action_list(model, data, ROWS.assign(rank="mine"), cutoff, levers=["plan", "fee"])
    predicted = np.atleast_2d(model.predict(ROWS.loc[ranked.index]).T)[-1]
    assert (np.diff(predicted) <= 1e-12).all() and (ranked["rank (input)"] == "mine").all()
    assert (ranked["selected"] == (predicted >= cutoff.value)).all()
    assert (cutoff.adverse * ranked.filter(regex=r"reason_\d_change").stack().dropna() > 0).all()
    helped = cutoff.adverse * (predicted - ranked["best_prediction"]) > 1e-12
    assert helped.mean() > 0.5 and (helped == (ranked["best_changes"] != "")).all()
    # A reader who makes the changes as they are written gets the promised prediction.
    for label, line in ranked[helped][:10].iterrows():
        changed = ROWS.loc[[label]]
        for change in line["best_changes"].split("; "):
            name, old, new = change.replace(": ", " → ").split(" → ")
            assert old == str(ROWS.loc[label, name])
            changed = changed.assign(**{name: new})
        assert model.predict(changed).ravel()[-1] == pytest.approx(line["best_prediction"])


def test_a_files_cells_come_back_as_written_and_the_file_carries_the_warning(tmp_path):
    model, data = trained()
    ROWS.assign(id=[f"{at:05}" for at in range(300)], note="=1+1").to_csv(
        tmp_path / "in.csv", index=False
    )
    table = ec.read_table(tmp_path / "in.csv", model=model)
    ec.write_action_list(
        ec.action_list(model, data, table, 0.4, levers=["fee"]), tmp_path / "out.csv"
    )
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert written["id"][0] == f"{model.predict(ROWS).argmax():05}"
    assert written["note"][0] == "'=1+1" and "no proof of cause" in written.columns[-1]
    with pytest.raises(ec.InputError, match="keeps no cut-off"):
        ec.action_list(model, data, ROWS)


@pytest.fixture
def check(tmp_path, capsys):
    """Runs the command on some rows, saved as a German Excel would, and gives status and text."""

    def run(frame, *options, model=None):
        (model or trained()[0]).save(tmp_path / "model.glassboost")
        frame.to_csv(tmp_path / "later.csv", sep=";", decimal=",", index=False)
        status = 0
        try:
            main(
                ["check", str(tmp_path / "model.glassboost"), str(tmp_path / "later.csv"), *options]
            )
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


LATER = book(2_000, seed=9)


def test_an_unchanged_book_passes_and_the_figures_are_right(check):
    status, out, _ = check(LATER, "--json", "--min-score", "0.6")
    (figures,) = json.loads(out)["outputs"]
    assert status == 0 and figures["actual"] == pytest.approx(LATER["left"].mean())
    assert figures["predicted"] == pytest.approx(trained()[0].predict(LATER).mean())
    change = figures["predicted"] - trained()[0].predict(trained()[1].train).mean()
    assert sum(line["shift"] for line in figures["features"]) == pytest.approx(change)


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (LATER.assign(age=LATER["age"] / 2).drop(columns="left"), [], "The PSI of age is"),
        (LATER.assign(left=LATER["left"] * (LATER.index % 2)), [], "off by more than 10%"),
        (LATER, ["--min-score", "0.95"], "worse than 0.95"),
        (
            LATER.assign(fee=LATER["fee"] + 5),
            ["--max-feature-psi", "inf", "--max-shift", "0.02"],
            "moved by +",
        ),
    ],
    ids=["psi", "bias", "score", "shift"],
)
def test_a_passed_limit_gives_status_3(check, frame, options, words):
    status, out, _ = check(frame, *options)
    assert status == 3 and words in out.partition("Limit passed")[2]


def test_a_model_from_version_0_1_asks_for_its_training_rows(check, tmp_path):
    folder = Path(__file__).parents[1] / "fixtures" / "models"
    model, rows = (
        ec.load_model(folder / "lightgbm.glassboost"),
        pd.read_csv(folder / "predictions.csv"),
    )
    rows = pd.concat([rows[model.features]] * 5)
    status, _, error = check(rows, model=model)
    assert status == 1 and "--before" in error
    assert check(rows, "--before", str(tmp_path / "later.csv"), model=model)[0] == 0


def test_every_class_and_each_protected_group_is_checked(check):
    assert len(json.loads(check(LATER, "--json", model=trained("tier")[0])[1])["outputs"]) == 3
    model = trained(protected="sex")[0].with_cutoff(ec.Cutoff(0.3))
    status, out, error = check(LATER, "--min-ratio", "0.8", model=model)
    assert status == 3 and "The ratio of sex “F”" in out, error


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (LATER.drop(columns="fee"), [], "'fee' is missing"),
        (LATER[:12], [], "only 12 rows"),
        (LATER.drop(columns="left"), ["--min-score", "0.6"], "needs enough outcomes"),
        (LATER, ["--min-ratio", "0.8"], "a protected column and a kept cut-off"),
    ],
    ids=["column", "tiny", "outcomes", "groups"],
)
def test_a_check_that_cannot_be_made_gives_status_1(check, frame, options, cause):
    status, _, error = check(frame, *options)
    assert status == 1 and cause in error
