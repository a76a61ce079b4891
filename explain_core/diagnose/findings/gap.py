"""A model that does much better on its training rows than on new ones."""

import math

from explain_core.diagnose.findings.finding import MEDIUM, Finding
from explain_core.models.accuracy import Accuracy
from explain_core.text.numbers import number
from explain_core.text.words import counted

# Per measure: its name, its meaning, and the least gap that matters.
_MEASURES = {
    "R2": ("R²", "the share of the variation explained", 0.1),
    "AUC": ("AUC", "how well cases are ranked", 0.06),
    "ACC": ("Accuracy", "the share of cases that it gets right", 0.1),
}
_STANDARD_ERRORS = 3


def train_test_gap(accuracy: Accuracy) -> list[Finding]:
    """A finding if the gap is large, and larger than the luck of a small test set explains."""
    train, test = accuracy.measures["train"], accuracy.measures["test"]
    for key, (name, meaning, least) in _MEASURES.items():
        seen, unseen = train.get(key), test.get(key)
        if seen is None or unseen is None:
            continue
        gap = seen - unseen
        if gap < max(least, _STANDARD_ERRORS * _standard_error(key, (seen + unseen) / 2, accuracy)):
            continue
        before, after = (number(round(score, 2)) for score in (seen, unseen))
        finding = Finding(
            "gap",
            "The model does much worse on new rows",
            f"{name} ({meaning}) is {before} on the rows that the model was trained on, but "
            f"{after} on the {counted(accuracy.row_counts['test'], 'test row')} that it never saw.",
            "The model has partly learned its training rows by heart, so details of its curves may "
            "be chance. Train again with “Main effects only” or, under Advanced, fewer trees. More "
            "rows help too.",
            min(1.5 * MEDIUM * gap / least, 10.0),
        )
        return [finding]
    return []


def _standard_error(key: str, score: float, accuracy: Accuracy) -> float:
    """Roughly how far a test score strays by the luck of the split."""
    rows = accuracy.row_counts["test"]
    if key == "R2":
        return 2 * math.sqrt(min(max(1 - score, 0), 1) ** 2 / rows)
    if key == "AUC" and accuracy.confusion is not None:
        # AUC is about as certain as a share of the rarest class's rows.
        rows = min(sum(counts) for counts in accuracy.confusion.counts if any(counts))
    return math.sqrt(score * (1 - score) / rows)
