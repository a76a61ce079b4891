"""The commands that work on files."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored_models import small_model, small_table

import explain_core as ec
from explain_core.cli import glassboost, main
from explain_core.threads import CORES


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_table().drop(columns=["late", "band"]).to_csv("data.csv", index=False)
    small_model()[0].save("model.glassboost")


def test_train_saves_the_model_that_python_trains(capsys):
    words = "train data.csv --target spend --out new.glassboost --library xgboost --max-depth 3"
    more = "--trees 9 --rising age --inactive region --scale spend log1p --test-size 0.3 --seed 4"
    main(f"{words} {more}".split())

    frame = ec.read_table("data.csv").frame
    setup = {"inactive": ["region"], "scale": {"spend": "log1p"}, "test_size": 0.3, "seed": 4}
    data = ec.prepare(frame, "spend", **setup)
    model = ec.train(data, "xgboost", max_depth=3, n_estimators=9, monotone={"age": 1}, seed=4)
    np.testing.assert_array_equal(
        ec.load_model("new.glassboost").predict(frame), model.predict(frame)
    )
    assert f"{ec.accuracy(model, data).table.loc['test', 'R2']:.4f}" in capsys.readouterr().out


@pytest.mark.parametrize("chosen", [None, min(2, CORES)])
def test_a_command_gives_blas_one_thread_unless_the_user_chose(chosen):
    program = """
import threadpoolctl
from explain_core.cli import main
main()
pools = threadpoolctl.threadpool_info()
print(*{pool["num_threads"] for pool in pools if pool["internal_api"] == "openblas"})
"""
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    environment |= {"OPENBLAS_NUM_THREADS": str(chosen)} if chosen else {}
    words = ["score", "model.glassboost", "data.csv", "--out", "scored.csv"]
    threads = subprocess.check_output([sys.executable, "-c", program, *words], env=environment)
    if not threads.split():
        pytest.skip("This numpy has another BLAS")
    assert int(threads) == (chosen or 1)


def test_score_and_the_exported_sql_give_the_models_predictions(capsys):
    frame = pd.read_csv("data.csv")
    expected = small_model()[0].predict(frame)

    main(["score", "model.glassboost", "data.csv", "--out", "scored.csv"])
    assert "300 scored rows" in capsys.readouterr().err
    np.testing.assert_allclose(pd.read_csv("scored.csv")["prediction"], expected, rtol=1e-6)

    main(["export", "model.glassboost", "--out", "card.sql", "--keep", "spend"])
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database)
        answer = pd.read_sql(Path("card.sql").read_text("utf-8"), database)
    np.testing.assert_allclose(answer["prediction"], expected, rtol=1e-6)
    assert answer["spend"].equals(frame["spend"])


def test_report_explains_the_model_on_the_given_rows():
    main(["report", "model.glassboost", "data.csv", "--out", "r.html", "--title", "Spend & age"])
    page = Path("r.html").read_text("utf-8")
    assert all(words in page for words in ("Spend &amp; age", "data.csv", "300 rows"))
    model, data = small_model()
    assert f"{ec.accuracy(model, data).score:.3f}" in page and "60 test rows that it never" in page
    data.frame[:200].to_csv("part.csv", index=False)
    main(["report", "model.glassboost", "part.csv", "--out", "r.html"])
    assert "may include some that the model was trained on" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train data.csv --target spent --out m", "spent"),
        ("train data.csv --target \x1b[2Jx --out m", "[2Jx"),
        ("train data.csv --target spend --out m --library forest", "forest"),
        ("train data.csv --target spend --out m --rising age --falling age", "both"),
        ("train data.csv --target spend --out data.csv", "one of the inputs"),
        ("train data.csv --target spend --out nowhere/m", "no folder"),
        ("train data.csv --target spend --out .", "is a directory"),
        ("train data.csv --out m", "--target"),
        ("train none.csv --target spend --out m", "none.csv"),
        ("score data.csv data.csv --out s.csv", "not a Glassboost model"),
        ("score model.glassboost data.csv --out s.pdf", ".csv"),
        ("score model.glassboost data.csv --out s.csv --header-row 0", "'age'"),
        ("report model.glassboost data.csv --out model.glassboost", "one of the inputs"),
        ("export model.glassboost --out card.txt", ".sql"),
        ("serve --port 0 --workspace w --example nothing", "loans"),
        ("--port high", "--port"),
        ("explain", "No such command"),
    ],
)
def test_a_failure_is_one_line_and_a_non_zero_status(words, cause, capsys, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    with pytest.raises(SystemExit) as ended:
        main(words.split())
    assert ended.value.code in (1, 2)
    [line] = [line for line in capsys.readouterr().err.splitlines() if not line.startswith("Note")]
    assert line.startswith("glassboost: ")
    assert line.isprintable()
    assert cause in line
    assert (tmp_path / "data.csv").read_bytes() == before


def test_the_manual_lists_every_command_and_option(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/command-line.md").read_text("utf-8")
    for name, command in glassboost.commands.items():
        assert f"glassboost {name}" in manual
        for option in command.params:
            if option.opts[0].startswith("--"):
                assert option.help
                assert option.opts[0] in manual


def test_the_help_names_every_example(capsys):
    from explain_core.data.examples import EXAMPLES

    main(["serve", "--help"])
    printed = capsys.readouterr().out
    assert all(name in printed for name in EXAMPLES)
