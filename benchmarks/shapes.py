"""Tables and models that nothing was tuned to, and a table of costs with a column for each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import explain_core as ec
from benchmarks.timing import print_head, print_row
from benchmarks.workloads import simulate

_TRAINING_ROWS = 50_000


class Shape(NamedTuple):
    """A model and its rows. All have gaps, skewed amounts, counts and two categorical features."""

    name: str
    rows: int
    library: str = "lightgbm"
    features: int = 20
    depth: int = 2
    trees: int = 300
    classes: int = 2  # none means claims per year of exposure


SHAPES = [
    Shape("Small", 1_000),
    Shape("Long", 1_000_000),
    Shape("Wide", 20_000, features=500),
    Shape("Depth 10", 20_000, "xgboost", depth=10, trees=100),
    Shape("Five classes", 50_000, "xgboost", classes=5),
    Shape("Claims", 200_000, "catboost", classes=0),
]
# A job's name, and what it cost.
Costs = Iterator[tuple[str, str]]


def table_of(shape: Shape) -> pd.DataFrame:
    """The features, the target `y`, the date `opened`, and a protected column `group`."""
    frame, score = simulate(shape.rows, shape.features - 2)
    frame = frame.assign(x5=np.exp(8 + frame["x5"]).round(2), x6=(40 + 8 * frame["x6"]).round())
    random = np.random.default_rng(0)
    for name, levels in [("region", 100), ("channel", 4)]:
        level = random.integers(levels, size=shape.rows)
        frame[name] = np.array([f"{name} {n}" for n in range(levels)])[level]
        score += random.normal(0, 0.5, levels)[level]
    others = {
        "opened": np.datetime64("2022-01-01", "s") + 86_400 * random.integers(700, size=shape.rows),
        "group": np.array(list("pqr"))[np.digitize(frame["x1"] + frame["x7"], [-1, 1])],
    }
    if shape.classes:
        others["y"] = pd.qcut(score, shape.classes, labels=list("abcde")[: shape.classes])
    else:
        others["years"] = years = random.uniform(0.1, 1, shape.rows)
        others["y"] = random.poisson(years * np.exp(score / score.std() / 2 - 1))
    return frame.mask(random.random(frame.shape) < 0.05).assign(**others)


def prepared(shape: Shape, frame: pd.DataFrame) -> ec.Dataset:
    """The shape's table, ready for training."""
    roles = {"protected": ["group"], "exposure": None if shape.classes else "years"}
    return ec.prepare(frame, "y", **roles)


@cache
def trained(shape: Shape) -> tuple[ec.Model, ec.Dataset]:
    """The model and all its rows. To save time, it learns from the first of them."""
    frame = table_of(shape)
    data, first = prepared(shape, frame), prepared(shape, frame[:_TRAINING_ROWS])
    model = ec.train(first, shape.library, max_depth=shape.depth, n_estimators=shape.trees)
    _ = model.reference  # made at first use, which is no part of that call's cost
    return model, replace(data, schema=model.schema)


def print_by_shape(title: str, costs: Callable[[Shape], Costs], shapes: Iterable[Shape]) -> None:
    """A row for each job, and a column for each shape."""
    columns = {f"{one.name}, {one.rows:,} × {one.features}": dict(costs(one)) for one in shapes}
    print_head(title, *columns)
    for job in dict.fromkeys(job for column in columns.values() for job in column):
        print_row(job, *(column.get(job, "") for column in columns.values()))
