"""The measures of accuracy in words, for the pages and the report."""

import math

import pandas as pd

from explain_core.text.numbers import number

# For each measure, in the order shown: its name, and how to read it.
MEASURES = {
    "AUC": ("AUC", "How well cases are ranked: 0.5 is guessing, 1 is perfect"),
    "Gini": ("Gini", "AUC on another scale: 0 is guessing, 1 is perfect"),
    "KS": ("KS", "The widest separation of the two classes, from 0 to 1"),
    "ACC": ("Accuracy", "The share of cases whose likeliest class was right"),
    "F1": ("F1", "Balances missed cases against false alarms; 1 is best"),
    "LogLoss": ("Log loss", "Punishes being sure and wrong; lower is better"),
    "Brier": ("Brier score", "The squared error of the chances; lower is better"),
    "R2": ("R²", "The share of the variation explained; 1 is perfect"),
    "MAE": ("MAE", "The average size of a miss"),
    "RMSE": ("RMSE", "Like MAE, but large misses count more"),
    "MSE": ("MSE", "The average squared miss"),
}
_PARTS = {"train": "Train", "test": "Test", "gap": "Gap", "all": "All rows"}


def score_text(value: float, *, signed: bool = False) -> str:
    """Three decimals for an everyday score, and three digits for a large or a tiny one."""
    if not math.isfinite(value):
        return "–"
    if abs(value) > 1 or (0 < abs(value) < 0.01 and not signed):
        return number(value, signed=signed)
    return format(value, "+z.3f" if signed else "z.3f").replace("-", "−").replace("+0.000", "0.000")


def score_lines(scores: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """An `Accuracy`'s table as headings, and for each measure its name, meaning and values."""
    lines = [
        [
            name,
            meaning,
            *(score_text(one, signed=part == "gap") for part, one in scores[key].items()),
        ]
        for key, (name, meaning) in MEASURES.items()
        if key in scores
    ]
    return ["Measure", "What it says", *(_PARTS[part] for part in scores.index)], lines
