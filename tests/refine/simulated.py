"""Simulated policies with known effects, and small models of them."""

import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd

import explain_core as ec

AREAS = {"north": 0.0, "south": 0.5, "east": -0.4, "west": 0.2, "isles": 0.9}
TARGETS = ["cost", "lapsed", "plan", "claims"]
UNKNOWN = -999.0


def policies(rows=2_500, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows).astype(float),
            "income": random.lognormal(10, 0.5, rows).round(2),
            "area": random.choice(list(AREAS), rows, p=[0.3, 0.35, 0.15, 0.15, 0.05]),
            "score": random.integers(0, 100, rows).astype(float),
            "noise": random.normal(size=rows),
            "years": random.uniform(0.1, 1, rows).round(2),
        }
    )
    young, unknown = frame["age"] < 35, random.random(rows) < 0.08
    signal = (
        np.cos(frame["age"] / 14) * 0.7
        + (np.log(frame["income"]) - 10) * (0.4 + young)
        + frame["area"].map(AREAS) * (1 + (frame["score"] > 50))
        + np.where(unknown, 0.8, -frame["score"] / 90)
    )
    frame["cost"] = 500 + 100 * signal + random.normal(0, 40, rows)
    frame["lapsed"] = (signal + random.logistic(size=rows) > 0.5).astype(int)
    frame["plan"] = pd.qcut(signal + random.normal(0, 0.5, rows), 3, ["basic", "plus", "top"])
    frame["plan"] = frame["plan"].astype(str)
    frame["claims"] = random.poisson(frame["years"] * np.exp(1 + signal / 2))
    frame.loc[unknown, "score"] = UNKNOWN
    frame.loc[::19, "age"] = np.nan
    frame.loc[::31, "area"] = None
    return frame


def prepared(target, frame=None, **keywords):
    frame = policies() if frame is None else frame
    unused = [name for name in TARGETS if name != target]
    if target == "claims":
        keywords["exposure"] = "years"
    elif "weight" not in keywords:
        unused.append("years")
    return ec.prepare(frame.drop(columns=unused), target, special={"score": [UNKNOWN]}, **keywords)


@cache
def trained(target, depth=2, library="lightgbm"):
    """A model and its prepared data."""
    data = prepared(target)
    return ec.train(data, library, max_depth=depth, n_estimators=60, learning_rate=0.25), data


@cache
def simplified(target):
    model, data = trained(target)
    return ec.simplify(model, data, effects=6), data


def raw_at(model, frame, feature, values):
    """Values × rows (× classes): each row's raw prediction with the feature set to each value."""
    rows = pd.concat([frame.assign(**{feature: value}) for value in values], ignore_index=True)
    raw = model.predict(rows, scale="raw")
    return raw.reshape(len(values), len(frame), *raw.shape[1:])


class InSql:
    """Predicts through a model's SQL, in SQLite."""

    def __init__(self, model):
        self.sql, self.classes = ec.scorecard_sql(model), model.schema.target.classes

    def predict(self, frame, scale):
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("data", database, index=False)
            found = pd.read_sql(self.sql, database)
        many = len(self.classes) > 2
        return found[[f"{scale}_{one}" for one in self.classes] if many else scale].to_numpy()
