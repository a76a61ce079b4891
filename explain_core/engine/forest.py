"""The plain form in which every adapter hands over a library's trees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Nodes(NamedTuple):
    """All trees' nodes, end to end. Children are positions in these arrays."""

    left: np.ndarray  # int64; negative in a leaf
    right: np.ndarray  # int64
    feature: np.ndarray  # int64 position in the schema
    threshold: np.ndarray  # float64; a number goes left when cast(scaled value) <= threshold
    missing_left: np.ndarray  # bool; decides for missing numbers and for missing levels
    zero_is_missing: np.ndarray  # bool; a value that is 0 once cast also follows missing_left
    level_set: np.ndarray  # int64 row of Forest.level_sets, for a categorical feature's split
    value: np.ndarray  # float64; a leaf's whole addition to the raw prediction


@dataclass(frozen=True)
class Forest:
    """Trees under one routing rule. Only nodes that a root reaches are ever looked at.

    Trees may share nodes, and a tree with vector leaves is given once per output.
    """

    nodes: Nodes
    roots: np.ndarray  # int64, one per tree
    outputs: np.ndarray  # int64, the output that each tree adds to
    intercepts: np.ndarray  # float64, one per output
    # bool, sets × (most levels of any feature + 1): whether a level goes left. A feature's
    # column len(levels) is for unseen levels.
    level_sets: np.ndarray
    # What the library does to a scaled float64 before comparing it, such as rounding to float32.
    # It is vectorised, gives float64, never decreases, and must take ±inf without a warning.
    cast: Callable[[np.ndarray], np.ndarray]
