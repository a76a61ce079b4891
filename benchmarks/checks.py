"""Weak segments beside sliceline, best changes beside DiCE, and every check on a million rows."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import explain_core as ec
from benchmarks.timing import (
    Timed,
    duration,
    print_head,
    print_race,
    print_race_head,
    print_row,
    timed,
)
from benchmarks.workloads import L2, fitted, public_file

_TARGET = "default payment next month"
_LEVERS = ["LIMIT_BAL", "BILL_AMT1", "PAY_AMT1"]
_PEER_ROWS = 20


def run() -> None:
    """The two races on Taiwan, in processor seconds, and then the large table."""
    data = ec.prepare(ec.read_table(public_file("taiwan_credit.csv")).frame, _TARGET)
    model = ec.train(data)
    print_race_head()
    _race_segments(model, data.frame)
    _race_levers(model, data)
    _large()


def _processor_time(call: Callable[[], Any]) -> Timed:
    """The second run, so that no compiling or importing is counted."""
    call()
    start = time.process_time()
    return Timed(call(), time.process_time() - start)


def _race_segments(model: Any, frame: pd.DataFrame) -> None:
    from sliceline import Slicefinder

    # Both must find a segment in which half of the customers were made to default.
    planted = ((frame["EDUCATION"] == 3) & (frame["MARRIAGE"] == 1)).to_numpy()
    turned = planted & (np.random.default_rng(0).random(len(frame)) < 0.5)
    frame = frame.assign(**{_TARGET: np.where(turned, 1, frame[_TARGET])})

    def slices() -> Any:
        errors = np.abs(frame[_TARGET] - model.predict(frame)).to_numpy()
        inputs = frame[model.features].apply(_deciles)
        return Slicefinder(alpha=0.95, k=8, max_l=2, min_sup=30, verbose=False).fit(inputs, errors)

    ours, theirs = _processor_time(lambda: ec.weak_segments(model, frame)), _processor_time(slices)
    assert (ours.answer.subgroups[0].mask(frame) == planted).mean() > 0.99
    assert len(theirs.answer.top_slices_)
    print_race("Weak segments of two conditions, Taiwan", ours, "sliceline", theirs, 20)


def _deciles(column: pd.Series) -> pd.Series:
    return column if column.nunique() <= 12 else pd.qcut(column, 10, False, duplicates="drop")


def _race_levers(model: Any, data: Any) -> None:
    import dice_ml

    class Classifier:
        def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
            chances = model.predict(rows.astype(float))
            return np.column_stack([1 - chances, chances])

        def predict(self, rows: pd.DataFrame) -> np.ndarray:
            return self.predict_proba(rows).argmax(axis=1)

    inputs = data.frame[model.features]
    ours = _processor_time(lambda: ec.Explainer(model, data.train).levers(inputs, _LEVERS))
    # DiCE only seeks to cross 50%, so it gets rows for which that can be done.
    table = ours.answer.table
    asked = inputs[(table["prediction"] > 0.5) & (table["best"] < 0.4)][:_PEER_ROWS]
    described = dice_ml.Data(
        dataframe=data.train[[*model.features, _TARGET]],
        continuous_features=model.features,
        outcome_name=_TARGET,
    )
    dice = dice_ml.Dice(described, dice_ml.Model(model=Classifier(), backend="sklearn"), "random")
    theirs = _processor_time(
        lambda: dice.generate_counterfactuals(asked, 1, features_to_vary=_LEVERS, random_seed=0)
    )
    for label, example in zip(asked.index, theirs.answer.cf_examples_list, strict=True):
        found = example.final_cfs_df[model.features].astype(float)
        if (found.iloc[0] != asked.loc[label]).sum() <= 2:
            assert table.loc[label, "best"] <= model.predict(found)[0] + 1e-12
    scaled = theirs._replace(seconds=theirs.seconds / len(asked) * len(inputs))
    peer = f"DiCE, from {len(asked)} rows"
    print_race("Best two of three levers, 30,000 rows", ours, peer, scaled, 1000)


def _large() -> None:
    library, frame = fitted(L2)
    random = np.random.default_rng(0)
    frame = frame.assign(
        y=(random.random(len(frame)) < library.predict_proba(frame)[:, 1]).astype(int),
        group=random.integers(0, 4, len(frame)),
    )
    model = ec.adopt(library, frame[:50_000], "y")
    half = len(frame) // 2
    checks = {
        "fit_by": lambda: ec.fit_by(model, frame, "x0"),
        "lift": lambda: ec.lift(model, frame),
        "weak_segments": lambda: ec.weak_segments(model, frame),
        "stability, half against half": lambda: ec.stability(model, frame[:half], frame[half:]),
        "robustness": lambda: ec.robustness(model, frame),
        "fairness": lambda: ec.fairness(model, frame, "group"),
        "cutoffs": lambda: ec.cutoffs(model, frame, 100, 30),
    }
    size = frame.memory_usage().sum() / 2**20
    print_head(f"From a DataFrame of 1,000,000 × 30 ({size:,.0f} MB)", "Time", "Memory on top")
    for name, check in checks.items():
        result = timed(check)
        print_row(f"`{name}`", duration(result.seconds), f"{result.megabytes:,.0f} MB")
