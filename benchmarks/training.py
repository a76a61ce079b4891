"""Default training at depth 2, against InterpretML's EBM at its defaults."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score

import explain_core as ec
from benchmarks.timing import duration, print_head, print_row, timed
from benchmarks.workloads import public_file
from explain_core.data.preparation import Dataset


def run() -> None:
    """Print each library's time and test score beside EBM's."""
    print_head("Data", "Model", "Test score", "Against EBM", "Time", "Times faster")
    for name, data in _data_sets():
        target = data.schema.target
        binary = target.task == "binary"
        train, test = (target.scaler.apply(target.values(part)) for part in (data.train, data.test))
        score = partial(roc_auc_score if binary else r2_score, test)
        ebm = ExplainableBoostingClassifier() if binary else ExplainableBoostingRegressor()
        theirs = timed(partial(ebm.fit, data.train[data.features], train))
        predict = ebm.decision_function if binary else ebm.predict
        their_score = score(np.ravel(predict(data.test[data.features])))
        print_row(name, "EBM", f"{their_score:.4f}", "", duration(theirs.seconds), "")
        for library in ("lightgbm", "xgboost", "catboost"):
            ec.train(data, library, n_estimators=1)  # so that importing the library is not timed
            ours = timed(partial(ec.train, data, library))
            our_score = score(ours.answer.predict(data.test, scale="raw"))
            scores = f"{our_score:.4f}", f"{our_score - their_score:+.4f}"
            ratio = f"{theirs.seconds / ours.seconds:.0f}"
            print_row("", library, *scores, duration(ours.seconds), ratio)


def _data_sets() -> Iterator[tuple[str, Dataset]]:
    credit = ec.read_table(public_file("taiwan_credit.csv")).frame
    yield "Taiwan Credit, AUC", ec.prepare(credit, credit.columns[-1])
    bikes = ec.read_table(public_file("bike_sharing_hour.csv")).frame
    bikes = bikes.drop(columns=["instant", "dteday", "casual", "registered"])
    yield "Bike Sharing, R² of log1p", ec.prepare(bikes, "cnt", scale={"cnt": "log1p"})
