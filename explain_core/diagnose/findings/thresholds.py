"""What counts as large for one model."""

from dataclasses import dataclass

import numpy as np

from explain_core.explain.rows import Rows, RowSet
from explain_core.models.link import Link

_SAMPLE_ROWS = 20_000
# Next to nothing, anything looks large. So a model that hardly varies is measured against these.
_LEAST_LOG_ODDS = 1.0
_LEAST_PROBABILITY = 0.2
_LEAST_LOG = 0.25
_LEAST_SHARE_OF_OUTCOMES = 0.6


@dataclass(frozen=True, eq=False)
class Thresholds:
    """How much the predictions of each output vary from row to row."""

    raw: np.ndarray  # for a multiclass model, in the log-odds of one class against the rest
    response: np.ndarray

    @classmethod
    def of(cls, reference: RowSet) -> "Thresholds":
        """Those of the reference rows. They need not be exact, so a sample serves."""
        return reference.remember("thresholds", lambda: cls._measure(reference))

    @classmethod
    def _measure(cls, reference: RowSet) -> "Thresholds":
        sample = reference.sample(_SAMPLE_ROWS)
        spread = _spread(sample, against_the_rest(sample.raw, sample.model.link))
        raw = np.maximum(spread, _least_spread(sample))
        response = _spread(sample, sample.response())
        response *= np.divide(raw, spread, out=np.ones_like(raw), where=spread > 0)
        # A model that predicts one number has no size at all, and so no findings.
        raw, response = (np.where(each > 0, each, np.inf) for each in (raw, response))
        return cls(raw, response)


def against_the_rest(raw: np.ndarray, link: Link) -> np.ndarray:
    """Under softmax only differences count, so each class's score less that of all the others."""
    if link.name != "softmax":
        return raw
    rests = [np.logaddexp.reduce(np.delete(raw, own, axis=0)) for own in range(len(raw))]
    return raw - np.array(rests)


def _spread(rows: Rows, values: np.ndarray) -> np.ndarray:
    """The weighted standard deviation of each output."""
    values = values - values[:, :1]  # so that equal predictions give exactly zero
    return np.sqrt(rows.mean((values - rows.mean(values)[:, None]) ** 2))


def _least_spread(sample: Rows) -> float:
    link, target = sample.model.link.name, sample.model.schema.target
    if link in ("logistic", "softmax"):
        return _LEAST_LOG_ODDS
    if link == "exp":
        return _LEAST_LOG
    if target.classes:
        return _LEAST_PROBABILITY
    if link != "identity" or target.name not in sample.frame:
        return 0.0
    outcomes = target.scaler.apply(sample.outcomes)
    outcomes = outcomes[np.isfinite(outcomes)]
    if not outcomes.size:
        return 0.0
    # A few huge amounts must not make every fault look small.
    return _LEAST_SHARE_OF_OUTCOMES * outcomes.clip(*np.quantile(outcomes, [0.01, 0.99])).std()
