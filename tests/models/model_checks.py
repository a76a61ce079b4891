"""Tables to train on, and the comparison of a model that was read with its library's own word."""

import numpy as np
import pandas as pd
import xgboost

from explain_core.models.adoption import adopt

XGBOOST = tuple(map(int, xgboost.__version__.split(".")[:2]))


def numbers(rows=300, seed=0, gaps=True):
    """Three numeric columns, with zeros, negatives and telling gaps, and an amount to predict."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    frame["b"] = frame["b"].round()
    amount = frame["a"] * (frame["b"] > 0) + np.sin(2 * frame["c"]) + 2 * (frame["b"] == 0)
    if gaps:
        frame.loc[::6, "a"] = np.nan
        amount[::6] += 3
    return frame, amount + 5 + random.normal(size=rows) / 5


def with_levels(rows=400, seed=0, levels=("rent", "own", "free", "board", "other"), gaps=True):
    """The same with two category columns in between, whose levels are not in sorted order."""
    frame, amount = numbers(rows, seed, gaps)
    random = np.random.default_rng(seed + 1)
    home, zone = random.integers(len(levels), size=rows), random.integers(4, size=rows)
    amount += 3 * (home % 2) + 2 * ((home % 3 == 0) ^ (zone % 2 == 0))
    if gaps:
        home[::9] = -1
    frame.insert(1, "home", pd.Categorical.from_codes(home, list(levels)))
    frame.insert(3, "zone", pd.Categorical.from_codes(zone, [30, 10, 40, 20]))
    return frame, amount


def classes_of(amount, count):
    return pd.qcut(amount, count, labels=False)


def edge_rows(model, frame, specials=(np.nan, 0.0, -0.0, 1e-36, -1e-36)):
    """The frame, and its rows again with one number on a cut, a float beside it, or special."""
    parts = [frame]
    for feature, cuts in zip(model.schema.features, model.ensemble.cells.cuts, strict=True):
        if not feature.categorical:
            cuts = cuts[np.abs(cuts) < 1e30]
            single = cuts.astype(np.float32)
            beside = [np.nextafter(c, way) for c in (cuts, single) for way in (-np.inf, np.inf)]
            values = np.concatenate([cuts, *beside, np.repeat(specials, 10)])
            rows = frame.sample(len(values), replace=True, random_state=0)
            parts.append(rows.assign(**{feature.name: values}))
    return pd.concat(parts, ignore_index=True)


def by_ensemble(model, frame):
    """The raw prediction without the library, shaped as libraries shape theirs."""
    raw = model.ensemble.predict(model.ensemble.cells.code(model.schema.columns(frame)))
    return raw[0] if len(raw) == 1 else raw.T


def assert_agrees(model, rows, raw, response=None):
    """`raw` and `response` come from the user's own object, given the user's own frame."""
    precision = 1e-5 if model.library == "xgboost" else 1e-11
    close = {"rtol": precision, "atol": precision * np.abs(raw).max()}
    np.testing.assert_allclose(by_ensemble(model, rows), raw, **close)
    np.testing.assert_allclose(model.predict(rows, scale="raw"), raw, **close)
    if response is not None:
        if model.schema.target.task == "binary" and response.ndim == 2:
            response = response[:, 1]
        np.testing.assert_allclose(model.predict(rows), response, rtol=1e-4, atol=1e-6)


def response_of(fitted, rows):
    return getattr(fitted, "predict_proba", fitted.predict)(rows)


def assert_exact(fitted, frame, raw_of, **edges):
    """Adopt a scikit-learn style model, and compare both scales on the edge rows."""
    model = adopt(fitted, frame)
    rows = edge_rows(model, frame, **edges)
    assert_agrees(model, rows, raw_of(fitted, rows), response_of(fitted, rows))
    assert model.ensemble.leaf_count > 1
    return model


def xgboost_raw(fitted, rows):
    return fitted.predict(rows, output_margin=True)


def lightgbm_raw(fitted, rows):
    return fitted.predict(rows, raw_score=True)


def catboost_raw(fitted, rows):
    return fitted.predict(rows, prediction_type="RawFormulaVal")


def sklearn_raw(fitted, rows):
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(rows)
    predicted = response_of(fitted, rows)
    if getattr(fitted, "loss", None) in ("poisson", "gamma"):
        return np.log(predicted)
    return predicted[:, 1] if predicted.shape[1:] == (2,) else predicted
