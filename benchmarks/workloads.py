"""The tables and models that the benchmarks run on."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from xgboost import XGBClassifier


class Workload(NamedTuple):
    """An XGBoost classifier on correlated numeric features."""

    name: str
    rows: int
    features: int
    trees: int
    depth: int
    wavy: bool = False  # whether one feature has a large effect that turns many times


S = Workload("S", 30_000, 23, 500, 2)
M = Workload("M", 200_000, 30, 200, 6)
WAVY_S = S._replace(name="S, wavy", wavy=True)
WAVY_M = M._replace(name="M, wavy", wavy=True)
DEEP = Workload("depth 10", 100_000, 20, 100, 10)
L2 = Workload("L, depth 2", 1_000_000, 30, 500, 2)
L6 = Workload("L, depth 6", 1_000_000, 30, 200, 6)


def simulate(rows: int, features: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """Features that share three hidden factors, and a score in which all of them play a part."""
    design, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    x = random.normal(size=(rows, 3)) @ design.normal(0, 0.5, (3, features))
    x += random.normal(size=x.shape)
    score = np.sin(x) @ design.normal(0, 0.5, features) + x[:, 0] * x[:, 1] / 2 + x[:, 2]
    score += (x[:, 3] > 0) * x[:, 4] + random.logistic(size=rows)
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(features)]), score


@cache
def fitted(workload: Workload) -> tuple[XGBClassifier, pd.DataFrame]:
    """The workload's model and table."""
    frame, score = simulate(workload.rows, workload.features)
    if workload.wavy:
        # Most of the model goes into one feature, which then has nearly all of its 256 bins.
        score = score / 2 + 3 * np.sin(9 * frame["x5"].to_numpy()) * (1 + (frame["x6"] > 0))
    model = XGBClassifier(n_estimators=workload.trees, max_depth=workload.depth, learning_rate=0.1)
    return model.fit(frame, score > 0), frame


def public_file(name: str) -> Path:
    """One of the public data sets."""
    if "GLASSBOOST_DATA_DIR" not in os.environ:
        raise SystemExit(f"Set GLASSBOOST_DATA_DIR to a folder that holds {name}.")
    return Path(os.environ["GLASSBOOST_DATA_DIR"]) / name
