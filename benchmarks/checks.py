"""Weak segments beside sliceline, and best changes beside DiCE."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import explain_core as ec
from benchmarks.timing import Timed, print_race, print_race_head, processor_time
from benchmarks.workloads import public_file

_TARGET = "default payment next month"
_LEVERS = ["LIMIT_BAL", "BILL_AMT1", "PAY_AMT1"]
_PEER_ROWS = 20


def run() -> None:
    """The two races on Taiwan, in processor seconds."""
    data = ec.prepare(ec.read_table(public_file("taiwan_credit.csv")).frame, _TARGET)
    model = ec.train(data)
    print_race_head()
    _race_segments(model, data.frame)
    _race_levers(model, data)


def _second_run(call: Callable[[], Any]) -> Timed:
    """The second run, so that no compiling or importing is counted."""
    call()
    return processor_time(call)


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

    ours, theirs = _second_run(lambda: ec.weak_segments(model, frame)), _second_run(slices)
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
    ours = _second_run(lambda: ec.Explainer(model, data.train).levers(inputs, _LEVERS))
    # DiCE only seeks to cross 50%, so it gets rows for which that can be done.
    table = ours.answer.table
    asked = inputs[(table["prediction"] > 0.5) & (table["best"] < 0.4)][:_PEER_ROWS]
    described = dice_ml.Data(
        dataframe=data.train[[*model.features, _TARGET]],
        continuous_features=model.features,
        outcome_name=_TARGET,
    )
    dice = dice_ml.Dice(described, dice_ml.Model(model=Classifier(), backend="sklearn"), "random")
    theirs = _second_run(
        lambda: dice.generate_counterfactuals(asked, 1, features_to_vary=_LEVERS, random_seed=0)
    )
    for label, example in zip(asked.index, theirs.answer.cf_examples_list, strict=True):
        found = example.final_cfs_df[model.features].astype(float)
        if (found.iloc[0] != asked.loc[label]).sum() <= 2:
            assert table.loc[label, "best"] <= model.predict(found)[0] + 1e-12
    scaled = theirs._replace(seconds=theirs.seconds / len(asked) * len(inputs))
    peer = f"DiCE, from {len(asked)} rows"
    print_race("Best two of three levers, 30,000 rows", ours, peer, scaled, 1000)
