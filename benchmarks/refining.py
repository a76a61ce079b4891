"""Simple models against InterpretML's EBM at its defaults, and how well bands cover the truth.

Times are CPU seconds, but for those in Chromium. EBM takes a quarter of an hour, so if
GLASSBOOST_EBM_RESULTS names a folder, its results are kept there and used again.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

import explain_core as ec
from app import create_app
from benchmarks.browser import chromium, redraw_seconds, served, wait_for_chart
from benchmarks.timing import duration, print_head, print_row
from benchmarks.workloads import public_file
from explain_core.data.preparation import Dataset
from explain_core.data.splitting import Split
from explain_core.models.ranking import Ranking
from explain_core.workspace.tasks.explaining import warm_up
from explain_core.workspace.workspace import Workspace

_CURVES = {"a": lambda x: np.sin(3 * x), "b": lambda x: 0.8 * x, "c": lambda x: x**2}
_SAMPLES, _POINTS = 12, (600, 50, 20)


class _Table(NamedTuple):
    title: str
    file: str
    target: str
    unused: tuple[str, ...] = ()
    choices: dict[str, Any] | None = None


_TABLES = {
    "taiwan": _Table("Taiwan, AUC", "taiwan_credit.csv", "default payment next month", ("ID",)),
    "adult": _Table("Adult, AUC", "adult.csv", "income"),
    "bike": _Table(
        "Bike Sharing, R² of log1p",
        "bike_sharing_hour.csv",
        "cnt",
        ("instant", "dteday", "casual", "registered"),
        {"scale": {"cnt": "log1p"}},
    ),
    "california": _Table("California, R²", "california_housing.csv", "median_house_value"),
    "car": _Table(
        "Car insurance, Gini",
        "car_insurance.csv",
        "numclaims",
        ("clm", "claimcst0"),
        {"exposure": "exposure"},
    ),
    "lending": _Table(
        "Lending Club, AUC", "lending_club_2018.csv", "loan_status", ("id", "issue_d")
    ),
}


def run() -> None:
    """Print the race against EBM, the cost of an edit, and the bands' coverage."""
    warm_up()
    ec.simplify(*_simulated(0, classes=True))  # so that no import is timed
    race()
    editing()
    coverage()


def race() -> None:
    """Each table's test scores, sizes and times. Ours includes training and the path."""
    print_head(
        *("Data", "EBM (terms)", "Trained (effects)", "20 effects", "Suggested (effects)"),
        *("EBM's time", "Train + path + fit", "Times faster", "Lines of 20 effects"),
    )
    for name, table in _TABLES.items():
        data = _prepared(table)
        theirs = _ebm(name, data)
        model, training = _cpu(ec.train, data)
        _, ranking = _cpu(ec.simplification_path, model, data)
        twenty, fitting = _cpu(ec.simplify, model, data, 20)
        their_score = _score(data, theirs["predicted"])
        cells = []
        for ours in (model, twenty, ec.simplify(model, data)):
            is_logged = data.schema.target.scaler.method == "log1p"
            score = _score(data, ours.predict(data.test, "raw" if is_logged else "response"))
            effects = len(ec.Explainer(ours, data.train).terms())
            cells.append(f"{score:.4f}, {score - their_score:+.4f} ({effects})")
        print_row(
            *(table.title, f"{their_score:.4f} ({theirs['terms']})", *cells),
            f"{theirs['seconds']:.0f} s",
            f"{training:.1f} + {ranking:.1f} + {fitting:.1f} s",
            f"{theirs['seconds'] / (training + ranking + fitting):.1f}",
            f"{len(ec.scorecard_table(twenty, _POINTS if data.schema.target.classes else None)):,}",
        )


def editing() -> None:
    """The time to redraw Refine for a new edit, against that for another feature."""
    print_head("Taiwan", "Timed", "Another feature", "An edit", "Ratio", "Target")
    data = _prepared(_TABLES["taiwan"])
    model = ec.train(data)
    page, features = "/refine?step=edit&feature=", ["PAY_0", "LIMIT_BAL", "PAY_3", "BILL_AMT1"]
    features += ["PAY_AMT1", "PAY_AMT2", "PAY_AMT3"]
    edits = [f"LIMIT_BAL&low.LIMIT_BAL={low}0000" for low in range(5, 40, 5)]
    for name, own in {"20 effects": ec.simplify(model, data, 20), "Trained": model}.items():
        with TemporaryDirectory() as folder:
            info = ec.add_to_workspace(own, data, name=name, workspace=folder)
            for where, timed in {"On the server": _redraw, "Until drawn": _drawn}.items():
                other, edit = (
                    timed(folder, [f"{page}{one}&model={info.id}" for one in each])
                    for each in (features, edits)
                )
                times = duration(other), duration(edit), f"{edit / other:.1f}"
                print_row(name, where, *times, "at most 3")


def _drawn(folder: str, addresses: list[str]) -> float:
    """The median time in Chromium from following each address but the first, until its curve."""
    command = [str(Path(sys.executable).with_name("glassboost")), "serve", "--no-browser"]
    with served([*command, "--workspace", folder, "--port"]) as site, chromium() as driver:
        driver.get(site + addresses[0])
        wait_for_chart(driver, ".chart-plot")
        return redraw_seconds(driver, ".chart-plot", "glassboost.go(value)", addresses[1:])


def _redraw(folder: str, addresses: list[str]) -> float:
    """The server's median time for going from each address to the next."""
    with closing(Workspace(Path(folder))) as workspace:
        client, traces, seconds = create_app(workspace).server.test_client(), [], []
        for address in addresses:
            asked = {"address": address, "traces": traces}
            reply, spent = _cpu(partial(client.post, "/frame", json=asked))
            assert reply.json["figures"]
            traces = reply.json["traces"]
            seconds.append(spent)
    return float(np.median(seconds[1:]))


def coverage() -> None:
    """How often a band holds the true main effect, over repeated simulated samples."""
    print_head("Target", "Model", "Coverage", "Target")
    points = np.linspace(-1, 1, 60)
    for classes in (False, True):
        covered: dict[str, list[np.ndarray]] = {"Trained": [], "Simplified": []}
        for seed in range(_SAMPLES):
            model, data = _simulated(seed, classes)
            for hits, own in zip(covered.values(), (model, ec.simplify(model, data)), strict=True):
                explainer = ec.Explainer(ec.with_bands(own, data), data.train)
                for name, curve in _CURVES.items():
                    effect = explainer.effect(name)
                    band = effect.table.iloc[np.searchsorted(effect.axes[0].edges, points) - 1]
                    truth = curve(points) - curve(data.train[name]).mean()
                    hits.append((band["low"] <= truth) & (truth <= band["high"]))
        for kind, hits in covered.items():
            print_row(
                "Two classes" if classes else "Amount", kind, f"{np.mean(hits):.0%}", "85–99%"
            )


def _simulated(seed: int, classes: bool) -> tuple[ec.Model, Dataset]:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.uniform(-1, 1, 3_000) for name in _CURVES})
    y = sum(curve(frame[name]) for name, curve in _CURVES.items()) + random.logistic(size=3_000)
    data = ec.prepare(frame.assign(y=(y > 0).astype(int) if classes else y), "y")
    return ec.train(data), data


def _cpu(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def _prepared(table: _Table) -> Dataset:
    """With the defaults, but for a plain random split, which stays the same in every release."""
    frame = ec.read_table(public_file(table.file)).frame.drop(columns=list(table.unused))
    data = ec.prepare(frame, table.target, **table.choices or {})
    strata = frame[table.target] if data.schema.target.classes else None
    is_test = np.zeros(len(frame), bool)
    rows = np.arange(len(frame))
    is_test[train_test_split(rows, test_size=0.2, random_state=0, stratify=strata)[1]] = True
    return replace(data, split=Split.of(is_test, data.frame, data.schema))


def _outcomes(data: Dataset, rows: pd.DataFrame) -> np.ndarray:
    return data.schema.target.scaler.apply(data.schema.outcomes(rows))


def _score(data: Dataset, predicted: np.ndarray) -> float:
    outcomes = _outcomes(data, data.test)
    if data.schema.exposure:
        return Ranking(predicted, outcomes, data.schema.weights(data.test)).gini
    return (roc_auc_score if data.schema.target.classes else r2_score)(outcomes, predicted)


def _ebm(name: str, data: Dataset) -> dict[str, Any]:
    """EBM's test predictions, terms and time. It is given every column, and one core."""
    folder = os.environ.get("GLASSBOOST_EBM_RESULTS")
    kept = Path(folder, f"{name}.ebm.npz") if folder else None
    if kept and kept.exists():
        found = dict(np.load(kept))
        assert np.array_equal(found["test"], data.test_positions), f"{kept} is of another split"
        return found

    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    schema = data.schema
    if schema.target.classes:
        ebm = ExplainableBoostingClassifier(n_jobs=1)
    else:
        objective = "poisson_deviance" if schema.exposure else "rmse"
        ebm = ExplainableBoostingRegressor(n_jobs=1, objective=objective)
    columns = data.frame.columns.drop([schema.target.name, schema.exposure], errors="ignore")
    train = data.train
    _, seconds = _cpu(
        lambda: ebm.fit(train[columns], _outcomes(data, train), sample_weight=schema.weights(train))
    )
    predict = ebm.decision_function if schema.target.classes else ebm.predict
    found = {
        "predicted": np.ravel(predict(data.test[columns])),
        "terms": len(ebm.term_names_),
        "seconds": seconds,
        "test": data.test_positions,
    }
    if kept:
        np.savez(kept, **found)
    return found
