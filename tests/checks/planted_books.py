"""Simulated books of business, and small models of them, for testing the checks."""

from functools import cache

import numpy as np
import pandas as pd

import explain_core as ec

FEATURES = ["age", "income", "region", "plan", "fee", "noise"]


def book(rows=4_000, seed=0):
    """`sex` acts only through `fee`, its proxy. `noise` does nothing."""
    random = np.random.default_rng(seed)
    sex = random.choice(["F", "M"], rows)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, rows).astype(float),
            "income": random.lognormal(10, 0.5, rows).round(2),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "plan": random.choice(["basic", "plus", "gold"], rows),
            "fee": random.integers(1, 9, rows) * 5 + 15 * (sex == "F"),
            "noise": random.normal(size=rows),
            "sex": sex,
            "weight": random.integers(1, 4, rows),
            "years": random.uniform(0.1, 1, rows),
            "opened": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 366, rows), "D"),
        }
    )
    score = (45 - frame["age"]) / 25 + frame["fee"] / 25 - np.log(frame["income"]) / 2 + 3
    score += (frame["plan"] == "basic") * (0.3 + (frame["fee"] > 30)) - (
        frame["region"] == "east"
    ) / 3
    frame["left"] = (random.random(rows) < 1 / (1 + np.exp(-score))).astype(int)
    frame["spend"] = 100 * np.exp(score / 2) * random.gamma(4, 0.25, rows)
    frame["claims"] = random.poisson(frame["years"] * np.exp(score / 2))
    frame["tier"] = pd.cut(
        score + random.logistic(size=rows), [-99, -1.5, 0.3, 99], labels=list("ABC")
    )
    frame["tier"] = frame["tier"].astype(str)
    frame.loc[random.random(rows) < 0.04, "income"] = np.nan
    return frame


@cache
def trained(target="left", rows=4_000, **setup):
    """A model of one target from the features, and its prepared data."""
    frame = book(rows)
    unused = [name for name in frame if name not in [*FEATURES, target, *setup.values()]]
    task = {"left": "binary", "tier": "multiclass"}.get(target, "regression")
    data = ec.prepare(frame, target, task=task, inactive=unused, **setup)
    objective = {"spend": "gamma", "claims": "poisson"}.get(target)
    return ec.train(data, n_estimators=60, learning_rate=0.2, objective=objective), data


def repeated(frame):
    """Each row as many times as its weight, which is then 1."""
    return frame.loc[frame.index.repeat(frame["weight"])].assign(weight=1).reset_index(drop=True)


def in_partitions(frame, count=3):
    import dask.dataframe as dd

    return dd.from_pandas(frame, npartitions=count)
