"""The metrics against scikit-learn's, brute force and repeated rows."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from explain_core.models import scores
from explain_core.models.metrics import METRICS, headline, measure
from explain_core.models.predictions import Predictions
from explain_core.models.ranking import calibration_bands, harrells_c

KINDS = ["amounts", "poisson", "tweedie", "gamma", "two", "rare", "three", "quantile", "hazard"]


def drawn(kind, seed=0, rows=300):
    """Predictions with ties, and whole-number weights."""
    random = np.random.default_rng(seed)
    score, weights = random.normal(size=rows).round(1), random.integers(1, 5, rows) * 1.0
    if kind == "three":
        chances = np.exp([score, -score, 0 * score])
        chances /= chances.sum(axis=0)
        actual = (random.random(rows) > chances.cumsum(axis=0)).sum(axis=0)
        return Predictions("multiclass", actual * 1.0, chances, weights)
    if kind in ("two", "rare"):
        chance = 1 / (1 + np.exp(3.5 * (kind == "rare") - score))
        return Predictions("binary", 1.0 * (random.random(rows) < chance), chance[None], weights)
    mean = np.exp(score)
    counts = kind in ("poisson", "tweedie")
    actual = random.poisson(mean) * 1.0 if counts else random.gamma(2, mean / 2)
    rest = {
        "poisson": {"power": 1},
        "tweedie": {"power": 1.5},
        "gamma": {"power": 2},
        "quantile": {"estimate": "quantile", "alpha": 0.9},
        "hazard": {"estimate": "hazard"},
    }
    return Predictions("regression", actual, mean[None], weights, **rest.get(kind, {}))


def taken(rows, positions):
    actual, predicted = rows.actual[positions], rows.predicted[:, positions]
    return replace(rows, actual=actual, predicted=predicted, weights=np.ones(len(actual)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", KINDS)
def test_whole_number_weights_equal_repeated_rows(kind, seed):
    weighted = drawn(kind, seed)
    repeated = taken(weighted, np.repeat(np.arange(300), weighted.weights.astype(int)))
    assert measure(weighted) == pytest.approx(measure(repeated), rel=1e-12)
    labels = ["a", "b", "c"]
    for own, other in zip(
        *(scores.calibration(r, labels) for r in (weighted, repeated)), strict=True
    ):
        assert own.mass == other.count
        assert own.predicted + own.observed == pytest.approx(other.predicted + other.observed)
    if weighted.task == "regression":
        assert scores.residuals(weighted).masses == scores.residuals(repeated).counts
        assert scores.lorenz(weighted).actual == pytest.approx(scores.lorenz(repeated).actual)
    else:
        assert (
            scores.confusion(weighted, labels).masses == scores.confusion(repeated, labels).counts
        )
        assert scores.roc_curves(weighted, labels) == scores.roc_curves(repeated, labels)


@pytest.mark.parametrize("kind", ["poisson", "tweedie", "gamma"])
def test_deviance_and_gini_under_a_log_link(kind):
    rows = drawn(kind)
    pair, weights = (rows.actual, rows.predicted[0]), rows.weights
    measured = measure(rows)
    theirs = {"sample_weight": weights, "power": rows.power}
    assert measured["Deviance"] == pytest.approx(metrics.mean_tweedie_deviance(*pair, **theirs))
    assert measured["D2"] == pytest.approx(metrics.d2_tweedie_score(*pair, **theirs))
    gaps, order = (one[:, None] - one for one in pair)
    gini = (weights @ (gaps * np.sign(order)) @ weights) / (weights @ np.abs(gaps) @ weights)
    assert measured["Gini"] == pytest.approx(gini)
    assert headline("regression", measured).key == "Gini"


def test_a_rare_class_gets_average_precision_and_never_plain_accuracy():
    rows = drawn("rare")
    precision = metrics.average_precision_score(
        rows.actual, rows.predicted[0], sample_weight=rows.weights
    )
    flipped = replace(rows, actual=1 - rows.actual, predicted=1 - rows.predicted)
    for either in (rows, flipped):
        assert measure(either)["AveragePrecision"] == pytest.approx(precision)
    assert headline("binary", measure(taken(rows, rows.actual == 0))).key == "LogLoss"
    many = drawn("three")
    assert headline("multiclass", measure(many)).key == "ACC"
    few = taken(many, (many.actual < 2) | (np.arange(300) < 10))
    assert headline("multiclass", measure(few)).key == "AUC"


def test_a_quantile_is_scored_as_one():
    rows = drawn("quantile")
    loss = metrics.mean_pinball_loss(
        rows.actual, rows.predicted[0], sample_weight=rows.weights, alpha=0.9
    )
    covered = np.average(rows.actual <= rows.predicted[0], weights=rows.weights)
    assert measure(rows) == pytest.approx({"Pinball": loss, "Coverage": covered})


def test_concordance_equals_brute_force():
    random = np.random.default_rng(0)
    score, time = random.integers(0, 9, (2, 200))
    weights, known = random.random(200), random.random(200) < 0.7
    first = known[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~known))
    agrees = (np.sign(score - score[:, None]) + 1) / 2
    expected = (weights @ (first * agrees) @ weights) / (weights @ first @ weights)
    assert harrells_c(score, time, weights, known) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "key"),
    [("amounts", "R2"), ("poisson", "Gini"), ("poisson", "D2"), ("two", "AUC"), ("three", "AUC")],
)
def test_a_margin_is_the_spread_over_fresh_samples(kind, key):
    samples, metric = [drawn(kind, seed, 1000) for seed in range(150)], METRICS[key]
    spread = np.std([metric(rows) for rows in samples])
    assert np.mean([metric.margin(rows) for rows in samples]) == pytest.approx(1.96 * spread, 0.2)
    assert metric.margin(samples[0], samples[0]) == 0


def test_equal_predictions_share_a_band():
    predicted = np.r_[np.full(50, 0.3), np.full(20, 0.1 + 0.2), np.linspace(0.4, 1, 30)]
    assert np.bincount(calibration_bands(predicted)).tolist() == [70, 10, 10, 10]
