"""Rows that are copies of each other, and so must stay on one side of every split."""

import numpy as np
import pandas as pd

from explain_core.data.columns import distinct_values
from explain_core.data.guesses import guess_column

# Fewer copies than this share of the rows cannot flatter a test.
_LEAST_SHARE = 0.01
# A row that makes up more than this share is a common case, which new rows will hold too.
_COMMON_SHARE = 0.05
# Chance explains a copy if a row expects more than this many among independent columns.
_MOST_EXPECTED = 0.01


def copy_groups(frame: pd.DataFrame) -> np.ndarray | None:
    """Per row, the position of its first copy, or None if too few rows have one.

    Rows are copies if they agree in all columns but identifiers and free text, and chance cannot
    explain it, as it can in a table of a few coarse columns.
    """
    size = len(frame)
    rows, patterns, log_chance = np.arange(size), np.zeros(size, int), np.zeros(size)
    # Columns of fractions come first, since they end the search soonest.
    for name in sorted(frame.columns, key=lambda name: frame[name].dtype.kind != "f"):
        if guess_column(frame[name]).role != "feature":
            continue
        codes = distinct_values(frame[name])[0] + 1
        counts, codes = np.bincount(codes), codes[rows]
        patterns = pd.factorize(patterns * len(counts) + codes)[0]
        log_chance += np.log(counts[codes] / size)
        repeated = np.bincount(patterns)[patterns] > 1
        rows, patterns, log_chance = rows[repeated], patterns[repeated], log_chance[repeated]
        if len(rows) < _LEAST_SHARE * size:
            return None
    unexplained = log_chance + np.log(size) < np.log(_MOST_EXPECTED)
    unexplained &= np.bincount(patterns)[patterns] <= max(_COMMON_SHARE * size, 3)
    rows = rows[unexplained]
    _, first, pattern = np.unique(patterns[unexplained], return_index=True, return_inverse=True)
    if len(rows) - len(first) < _LEAST_SHARE * size:
        return None
    groups = np.arange(size)
    groups[rows] = rows[first][pattern]
    return groups
