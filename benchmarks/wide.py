"""Every public method on shapes that nothing was tuned to. There is no peer: look for outliers."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import explain_core as ec
from benchmarks.timing import duration, print_head, print_row
from benchmarks.workloads import simulate
from explain_core.explain.warm_up import warm_up

_TRAINING_ROWS = 50_000


class Shape(NamedTuple):
    """A model and the rows to explain. All have gaps, and two categorical features."""

    library: str
    rows: int
    features: int = 20
    depth: int = 2
    trees: int = 300
    classes: int = 2


SHAPES = [
    Shape("lightgbm", 1_000),
    Shape("lightgbm", 100_000),
    Shape("lightgbm", 1_000_000),
    Shape("lightgbm", 100_000, trees=3_000),
    Shape("xgboost", 100_000, depth=3),
    Shape("catboost", 100_000, depth=6),
    Shape("xgboost", 100_000, classes=5),
    Shape("lightgbm", 20_000, features=500),
    Shape("xgboost", 20_000, features=500, depth=6, trees=100),
    Shape("xgboost", 100_000, depth=10, trees=100),
]
JOBS: dict[str, Callable[[Any], object]] = {
    "All raw PD": lambda explainer: explainer.partial_dependences(scale="raw"),
    "One PD": lambda explainer: explainer.partial_dependence("x2"),
    "Two-feature PD": lambda explainer: explainer.partial_dependence("x0", "x1"),
    "One pair": lambda explainer: explainer.effect("x0", "region"),
    "Contributions": lambda explainer: explainer.contributions(),
    "Feature importance": lambda explainer: explainer.feature_importance(),
    "Effect importance": lambda explainer: explainer.effect_importance(),
    "One case": lambda explainer: explainer.case(0),
    "Drivers": lambda explainer: explainer.drivers(),
    "One case in points": lambda explainer: explainer.case(0, scale="response"),
    "Accumulated effect": lambda explainer: explainer.accumulated_effect("x2"),
    "Segments": lambda explainer: explainer.segments("x2"),
    "Joint effects": lambda explainer: explainer.with_weighting("joint").effect("x0"),
}


def run(shapes: list[Shape] = SHAPES) -> None:
    """Print the time of each first call, in the order of the columns."""
    warm_up()
    print_head("Model", "Rows × features", "Leaves", "Coding", *JOBS)
    for shape in shapes:
        frame = _table(shape)
        data = ec.prepare(frame[:_TRAINING_ROWS], "y")
        model = ec.train(data, shape.library, max_depth=shape.depth, n_estimators=shape.trees)
        start = time.perf_counter()
        explainer = ec.Explainer(model, frame)
        times = [duration(time.perf_counter() - start)]
        for job in JOBS.values():
            start = time.perf_counter()
            try:
                job(explainer)
                times.append(duration(time.perf_counter() - start))
            except ec.InputError:
                times.append(f"refused in {duration(time.perf_counter() - start)}")
        name = f"{shape.library}, depth {shape.depth}, {shape.classes} classes"
        size = f"{shape.rows:,} × {shape.features}"
        print_row(name, size, f"{model.ensemble.leaf_count:,}", *times)


def _table(shape: Shape) -> pd.DataFrame:
    frame, score = simulate(shape.rows, shape.features - 2)
    random = np.random.default_rng(0)
    for name, levels in [("region", 100), ("channel", 4)]:
        level = random.integers(levels, size=shape.rows)
        frame[name] = np.array([f"{name} {n}" for n in range(levels)])[level]
        score += random.normal(0, 0.5, levels)[level]
    frame = frame.mask(random.random(frame.shape) < 0.05)
    return frame.assign(y=pd.qcut(score, shape.classes, labels=list("abcde")[: shape.classes]))
