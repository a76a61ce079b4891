"""Random forests and tables with every kind of split, and a plain walk down the trees."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explain_core.data.scaling import Scaler
from explain_core.data.schema import Feature, Schema, Target
from explain_core.engine.build import build_ensemble
from explain_core.engine.forest import Forest, Nodes
from explain_core.models.description import Description
from explain_core.models.libraries.adapter import InputRules
from explain_core.models.link import Link
from explain_core.models.model import Model

LEVELS = ("a", "b", "c", "d")


def to_float32(values):
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def random_table(random, rows, numeric=4, gaps=0.1):
    shared = random.normal(size=rows)
    frame = pd.DataFrame(
        {f"x{j}": np.round(shared + random.normal(size=rows), j % 2) for j in range(numeric)}
    )
    frame["kind"] = random.choice([*LEVELS, "new"], rows, p=[0.4, 0.3, 0.15, 0.1, 0.05])
    return frame.mask(random.random(frame.shape) < gaps)


def schema_of(frame, outputs=1):
    features = [Feature(name, LEVELS if name == "kind" else None) for name in frame]
    features[1] = Feature(features[1].name, scaler=Scaler("standardize", (0.3, 1.7)))
    classes = ("no", "yes") if outputs == 1 else tuple("uvwxyz"[:outputs])
    return Schema(tuple(features), Target("y", "binary" if outputs == 1 else "multiclass", classes))


def random_forest(random, schema, trees, depth, outputs=1):
    rows = []

    def grow(depth_left):
        position = len(rows)
        rows.append([-1, -1, 0, 0.0, False, False, 0, random.normal() / 3])
        if depth_left and (depth_left == depth or random.random() < 0.9):
            rows[position][:7] = [
                grow(depth_left - 1),
                grow(depth_left - 1),
                random.integers(len(schema.features)),
                random.choice([-np.inf, -1.5, -1, -0.5, 0, 0.1, 0.5, 1, 2, np.inf]),
                random.random() < 0.5,
                random.random() < 0.1,
                random.integers(8),
            ]
        return position

    roots = np.array([grow(depth) for _ in range(trees * outputs)])
    return Forest(
        Nodes(*map(np.array, zip(*rows, strict=True))),
        roots,
        np.arange(len(roots)) % outputs,
        random.normal(size=outputs),
        random.random((8, len(LEVELS) + 1)) < 0.5,
        to_float32,
    )


def walk(forest, schema, frame):
    """The raw prediction, outputs × rows, by the routing rule that Forest states."""
    nodes, raw = forest.nodes, np.repeat(forest.intercepts[:, None], len(frame), axis=1)
    columns = schema.columns(frame)

    def descend(node, here, output):
        if nodes.left[node] < 0:
            raw[output, here] += nodes.value[node]
            return
        feature, values = schema.features[nodes.feature[node]], columns[nodes.feature[node]][here]
        missing = np.isnan(values)
        if feature.categorical:
            left = forest.level_sets[nodes.level_set[node], np.nan_to_num(values).astype(int)]
        else:
            seen = forest.cast(feature.scaler.apply(values))
            left = seen <= nodes.threshold[node]
            missing |= nodes.zero_is_missing[node] & (seen == 0)
        left = np.where(missing, nodes.missing_left[node], left)
        descend(nodes.left[node], here[left], output)
        descend(nodes.right[node], here[~left], output)

    for root, output in zip(forest.roots, forest.outputs, strict=True):
        descend(root, np.arange(len(frame)), output)
    return raw


def model_of(forest, schema):
    """A model with no library behind it: explanations must never need one."""
    link = Link("logistic" if len(forest.intercepts) == 1 else "softmax")
    description = Description("xgboost", schema, link, InputRules(), len(forest.roots))
    return Model(description, build_ensemble(forest, schema), b"")


def random_case(seed, depth, rows=200, outputs=1, trees=8, numeric=4):
    """A model, its rows, and the function that walks its trees."""
    random = np.random.default_rng(seed)
    frame = random_table(random, rows, numeric)
    schema = schema_of(frame, outputs)
    forest = random_forest(random, schema, trees, depth, outputs)
    return model_of(forest, schema), frame, lambda rows: walk(forest, schema, rows)


def relinked(model, link, scaler=None, **columns):
    """The same trees under another link, with the schema's weight or exposure column if given."""
    target = model.schema.target
    if link.name not in ("logistic", "softmax"):
        target = Target(target.name, "regression", scaler=scaler or Scaler())
    schema = replace(model.schema, target=target, **columns)
    return model.with_ensemble(model.ensemble, model.origin, link=link, schema=schema)


def explanations(explainer, frame):
    """The table of every kind of explanation, by name. `frame` is the reference, with outcomes."""
    some, row = frame["x0"] > 0, {"x0": 1, "x1": 0, "x2": 2, "x3": None, "kind": "b"}
    others = random_table(np.random.default_rng(9), 20)
    results = {
        "dependence": explainer.partial_dependence("x1", rows=some, observed=True),
        "surface": explainer.partial_dependence("kind", "x2", observed=True),
        "raw surface": explainer.partial_dependence("x0", "x2", scale="raw"),
        "raw dependence": explainer.partial_dependences(scale="raw")["x0"],
        "accumulated": explainer.accumulated_effect("x1", some),
        "main effect": explainer.effect("x2"),
        "pair": explainer.effect("x0", "x1"),
        "pair in points": explainer.effect("x0", "x1", scale="response"),
        "features": explainer.feature_importance(),
        "effects": explainer.effect_importance(rows=some),
        "levels": explainer.level_importance("kind"),
        "drivers": explainer.drivers(some),
        "segments": explainer.segments("x1"),
        "standouts": explainer.segments(),
        "contributions": explainer.contributions(others, "effect"),
        "contributions in points": explainer.contributions(others, scale="response"),
        "case": explainer.case(row),
        "case in points": explainer.case(row, scale="response"),
    }
    tables = {name: result.table for name, result in results.items()}
    baselines = [result.baseline for result in results.values() if hasattr(result, "baseline")]
    return tables | {"baselines": pd.DataFrame([explainer.intercept(), *baselines])}
