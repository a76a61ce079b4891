"""A model that does much worse on rows that it never saw: the test rows, or later ones."""

import math

from explain_core.diagnose.findings.finding import MEDIUM, Finding
from explain_core.models.accuracy import Accuracy
from explain_core.models.metrics import METRICS
from explain_core.text.numbers import number
from explain_core.text.words import counted

# Per headline metric: its meaning, and the least loss on the test rows that matters.
_LOSSES = {
    "R2": ("the share of the variation explained", 0.1),
    "AUC": ("how well cases are ranked", 0.06),
    "Gini": ("how well cases are ranked", 0.12),
    "ACC": ("the share of cases that it gets right", 0.1),
}
_MARGINS = 1.5  # three standard errors


def train_test_gap(accuracy: Accuracy) -> list[Finding]:
    """A finding if the gap is large, and larger than the luck of a small test set explains."""
    # Of many classes, AUC shows learning by heart sooner than the share that is right does.
    key = "AUC" if accuracy.task == "multiclass" else accuracy.metric.key
    seen, unseen = (accuracy.own_measures[part].get(key) for part in ("train", "test"))
    if key not in _LOSSES or seen is None or unseen is None:
        return []
    least = _LOSSES[key][1]
    if seen - unseen < max(least, _MARGINS * (accuracy.margins.get("test") or 0)):
        return []
    return [
        Finding(
            "gap",
            "The model does much worse on new rows",
            f"{_named(key)} is {_text(seen)} on the rows that the model was trained on, but "
            f"{_text(unseen)} on the {counted(accuracy.row_counts['test'], 'test row')} that it "
            "never saw.",
            "The model has partly learned its training rows by heart, so details of its curves may "
            "be chance. Train again with “Main effects only” or, under Advanced, fewer trees. More "
            "rows help too.",
            _score(seen - unseen, least),
        )
    ]


def later_gap(accuracy: Accuracy) -> list[Finding]:
    """The same for the test on later rows, held against the random one."""
    if (later := accuracy.later) is None or (key := later.metric.key) not in _LOSSES:
        return []
    random, after = (later.own_measures.get(test, {}).get(key) for test in ("random", "later"))
    if random is None or after is None:
        return []
    # Later rows are what a model is used on, so half the loss is enough.
    least = _LOSSES[key][1] / 2
    if random - after < max(least, math.hypot(*(one or 0 for one in later.margins.values()))):
        return []
    return [
        Finding(
            "later",
            "The model does much worse on later rows",
            f"{_named(key)} is {_text(random)} on a random test, but {_text(after)} when the model "
            f"learns from the earlier rows and is tested on the latest "
            f"{later.row_counts['later']:,}, by {later.time}.",
            "Expect the lower figure in use. Look under Stability for what has changed, leave out "
            "features that only mark the period, and retrain often.",
            _score(random - after, least),
        )
    ]


def _named(key: str) -> str:
    return f"{METRICS[key].name} ({_LOSSES[key][0]})"


def _text(score: float) -> str:
    return number(round(score, 2))


def _score(loss: float, least: float) -> float:
    return min(1.5 * MEDIUM * loss / least, 10.0)
