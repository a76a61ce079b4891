"""Partial dependence, contributions and purification, against the fastest peers."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import shap
from sklearn.inspection import partial_dependence
from treehfd import XGBTreeHFD
from woodelf import WoodelfExplainer
from woodelf.pdp import woodelf_pdp
from xgboost import DMatrix, XGBClassifier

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
from benchmarks.workloads import DEEP, L2, L6, WAVY_M, WAVY_S, M, S, Workload, fitted, public_file
from explain_core.explain.results import PartialDependence
from explain_core.explain.warm_up import warm_up

# The libraries add in float32.
_TOLERANCE = 1e-4


def run() -> None:
    """Print the races."""
    warm_up()
    print_race_head()
    for workload, target in [(S, 15), (M, 50), (L2, 50), (L6, 50)]:
        _raw_dependence(workload, target)
    for workload, target in [(S, 1000), (WAVY_S, 1000), (M, 200), (WAVY_M, 200)]:
        _probability_dependence(workload, target)
    _contributions(S, S.rows)
    _contributions(M, 100_000)
    _deep_contributions()
    _probability_contributions()
    _purification()
    _weights()


def _at(result: PartialDependence, points: np.ndarray) -> np.ndarray:
    edges = result.axes[0].edges
    assert edges is not None
    return result.average[np.searchsorted(edges[1:-1], points)]


def _raw_dependence(workload: Workload, target: float) -> None:
    model, frame = fitted(workload)

    def race(job: str, ours: object, rows: pd.DataFrame, target: float) -> None:
        assert callable(ours)
        mine = timed(ours)
        theirs = timed(lambda: woodelf_pdp(model, rows, full_pdp=True, verbose=False))
        curves, points = theirs.answer
        for name, result in mine.answer.items():
            # woodelf names each cell by the last float32 before it.
            inside = np.nextafter(points[name].to_numpy(np.float32), np.inf)
            found = _at(result, inside) - result.baseline
            np.testing.assert_allclose(found, curves.get(name, 0), atol=_TOLERANCE)
        print_race(f"{job}, {workload.name}", mine, "woodelf", theirs, target)

    def from_scratch() -> dict[str, PartialDependence]:
        return ec.Explainer(model, frame).partial_dependences(scale="raw")

    race("Raw PD of all features", from_scratch, frame, target)
    explainer, third = ec.Explainer(model, frame), frame["x0"] > frame["x0"].quantile(2 / 3)
    race(
        "The same for a new subgroup",
        lambda: explainer.partial_dependences(third, scale="raw"),
        frame[third],
        100,
    )


def _probability_dependence(workload: Workload, target: float) -> None:
    model, frame = fitted(workload)
    adopted, array = ec.adopt(model, frame), frame.to_numpy()
    # The feature with the most cells is the hardest for us, and the same as any for the peer.
    other, *_, feature = np.argsort(adopted.ensemble.cells.sizes).tolist()
    runs = []
    for _ in range(9):  # each explainer has drawn another feature, and never this one
        explainer = ec.Explainer(adopted, frame)
        explainer.partial_dependence(frame.columns[other])
        start = time.perf_counter()
        answer = explainer.partial_dependence(frame.columns[feature])
        runs.append(Timed(answer, time.perf_counter() - start))
    ours = min(runs, key=lambda run: run.seconds)
    theirs = timed(
        lambda: partial_dependence(model, array, [feature], method="brute", grid_resolution=10)
    )
    found = _at(ours.answer, theirs.answer["grid_values"][0])
    np.testing.assert_allclose(found, theirs.answer["average"][0], atol=_TOLERANCE)
    at_100_points = theirs._replace(seconds=10 * theirs.seconds)
    job = f"Probability PD of one feature, {workload.name}"
    print_race(job, ours, "scikit-learn", at_100_points, target)


def _contributions(workload: Workload, rows: int) -> None:
    model, frame = fitted(workload)
    frame, booster = frame[:rows], model.get_booster()
    ours = timed(lambda: ec.Explainer(model, frame).contributions())
    peers = {
        "woodelf": timed(lambda: WoodelfExplainer(model).shap_values(frame, verbose=False)),
        "XGBoost": timed(lambda: booster.predict(DMatrix(frame), pred_contribs=True)),
    }
    raw = model.predict(frame, output_margin=True)
    assert np.abs(ours.answer.baseline + ours.answer.table.sum(axis=1) - raw).max() < _TOLERANCE
    for theirs in peers.values():
        assert np.ptp(theirs.answer.sum(axis=1) - raw) < 2 * _TOLERANCE
    fastest = min(peers, key=lambda name: peers[name].seconds)
    job = f"Contributions of {rows:,} rows, {workload.name}"
    print_race(job, ours, fastest, peers[fastest], 10)


def _deep_contributions() -> None:
    model, frame = fitted(DEEP)
    ours = timed(lambda: ec.Explainer(model, frame).contributions())
    few = DMatrix(frame[:500])
    xgboost = timed(lambda: model.get_booster().predict(few, pred_contribs=True))
    peers = {
        "woodelf": timed(lambda: WoodelfExplainer(model).shap_values(frame, verbose=False)),
        "XGBoost": xgboost._replace(seconds=xgboost.seconds * len(frame) / few.num_row()),
    }
    raw = model.predict(frame, output_margin=True)
    assert np.abs(ours.answer.baseline + ours.answer.table.sum(axis=1) - raw).max() < _TOLERANCE
    assert np.ptp(peers["woodelf"].answer.sum(axis=1) - raw) < 2 * _TOLERANCE
    fastest = min(peers, key=lambda name: peers[name].seconds)
    print_race("Contributions of 100,000 rows, depth 10", ours, fastest, peers[fastest], 10)


def _probability_contributions() -> None:
    frame, defaults = _taiwan()
    model = XGBClassifier(n_estimators=500, max_depth=2, learning_rate=0.1).fit(frame, defaults)
    ours = timed(lambda: ec.Explainer(model, frame).contributions(scale="response"))
    options = {"model_output": "probability", "feature_perturbation": "interventional"}
    peer, few = shap.TreeExplainer(model, frame[:100], **options), frame[:1000]
    theirs = timed(lambda: peer.shap_values(few))
    chances = model.predict_proba(frame)[:, 1]
    assert np.abs(ours.answer.baseline + ours.answer.table.sum(axis=1) - chances).max() < _TOLERANCE
    assert np.abs(peer.expected_value + theirs.answer.sum(axis=1) - chances[:1000]).max() < 0.01
    on_all_rows = theirs._replace(seconds=theirs.seconds * len(frame) / len(few))
    print_race("Contributions in probability, Taiwan Credit", ours, "shap", on_all_rows, 100)


_WEIGHED: dict[str, Callable[[ec.Explainer], object]] = {
    "Raw PD of all features": lambda explainer: explainer.partial_dependences(scale="raw"),
    "Probability PD": lambda explainer: explainer.partial_dependence("x2"),
    "Two-feature PD": lambda explainer: explainer.partial_dependence("x0", "x1"),
    "Accumulated effect": lambda explainer: explainer.accumulated_effect("x2"),
    "One pair": lambda explainer: explainer.effect("x0", "x1"),
    "Effect importance": lambda explainer: explainer.effect_importance(),
    "Drivers": lambda explainer: explainer.drivers(),
    "Segments": lambda explainer: explainer.segments("x0"),
}


def _weights() -> None:
    """Each job from a fitted model and a DataFrame, without weights and with random ones."""
    print_head("With weights (target: at most twice the time)", *_WEIGHED)
    for workload in (S, M):
        model, frame = fitted(workload)
        frame = frame.assign(w=np.random.default_rng(0).exponential(size=len(frame)))
        cells = []
        for job in _WEIGHED.values():
            plain, weighed = (
                timed(partial(_from_scratch, job, model, frame, weight)).seconds
                for weight in (None, "w")
            )
            cells.append(f"{duration(weighed)}, {weighed / plain:.1f}×")
        print_row(workload.name, *cells)


def _from_scratch(job: Callable, model: object, frame: pd.DataFrame, weight: str | None) -> object:
    return job(ec.Explainer(model, frame, weight=weight))


def _taiwan() -> tuple[pd.DataFrame, pd.Series]:
    frame = ec.read_table(public_file("taiwan_credit.csv")).frame
    return frame.iloc[:, 1:-1].astype(float), frame.iloc[:, -1]


def _purification() -> None:
    frame, defaults = _taiwan()
    model = XGBClassifier(n_estimators=100, max_depth=2, learning_rate=0.1).fit(frame, defaults)
    unnamed = XGBClassifier(**model.get_params()).fit(frame.to_numpy(), defaults)
    theirs = timed(lambda: XGBTreeHFD(unnamed).fit(frame.to_numpy(), verbose=False))
    for weighting in ("marginal", "joint"):

        def purify(weighting: str = weighting) -> ec.Explainer:
            explainer = ec.Explainer(model, frame, weighting)  # type: ignore[arg-type]
            list(explainer.decomposition().tables)
            return explainer

        ours = timed(purify)
        effects = ours.answer.contributions(by="effect")
        total = effects.baseline + effects.table.sum(axis=1)
        np.testing.assert_allclose(total, model.predict(frame, output_margin=True), atol=_TOLERANCE)
        job = f"Purified effects, Taiwan Credit, {weighting} weighting"
        print_race(job, ours, "treehfd", theirs, 100)
