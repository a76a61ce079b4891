"""A decomposition's terms over rows: each row's values, and their means and variances."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from explain_core.engine.blocks import map_blocks
from explain_core.explain.decomposition import Decomposition
from explain_core.explain.results import By
from explain_core.explain.rows import Rows, RowSet, Sums


class Moments(NamedTuple):
    """Each term's mean and variance over some rows."""

    means: np.ndarray
    variances: np.ndarray


def moments(decomposition: Decomposition, by: By, rows: RowSet) -> Moments:
    """One pass over the rows, made once."""

    def compute() -> Moments:
        size = decomposition.block_rows(by)
        sums, squares = rows.total(partial(_moment_sums, decomposition, by, size))
        means, mean_squares = sums / len(rows), squares / len(rows)
        variances = mean_squares - means**2
        # A term that is constant on these rows must not get a share from rounding alone.
        return Moments(means, np.where(variances > 1e-12 * mean_squares, variances, 0))

    return rows.remember((decomposition, by), compute)


def term_table(
    decomposition: Decomposition, by: By, names: list[str], rows: RowSet, centre: RowSet | None
) -> tuple[pd.DataFrame, float]:
    """Rows × terms, each less its mean over `centre` if that is given, and their baseline."""
    if rows is centre and isinstance(rows, Rows):
        # The rows give their own means, which saves a pass.
        values = _term_values(decomposition, by, 0, rows)
        means = values.mean(axis=1)
        values -= means[:, None]
        return rows.table(lambda _: values, names), decomposition.intercept + float(means.sum())
    means = np.zeros(len(names)) if centre is None else moments(decomposition, by, centre).means
    table = rows.table(partial(_term_values, decomposition, by, means), names)
    return table, decomposition.intercept + float(means.sum())


def _term_values(
    decomposition: Decomposition, by: By, means: np.ndarray | float, rows: Rows
) -> np.ndarray:
    """Terms × rows, each less its mean."""
    values = np.empty((len(decomposition.terms(by)), len(rows)))

    def fill(block: slice) -> None:
        own = decomposition.values(rows.codes(block), by)
        np.subtract(own, np.reshape(means, (-1, 1)), out=values[:, block])

    for _ in map_blocks(fill, len(rows), decomposition.block_rows(by)):
        pass
    return values


def variance_by_cell(decomposition: Decomposition, feature: int, rows: RowSet) -> np.ndarray:
    """Per cell of a feature, the part of its contribution's variance that the rows there make."""
    counts = rows.counts[rows.model.ensemble.cells.slots(feature)]
    sums, squares = rows.total(partial(_sums_by_cell, decomposition.for_feature(feature), feature))
    mean = sums.sum() / len(rows)
    return np.maximum(squares - 2 * mean * sums + counts * mean**2, 0) / len(rows)


def _moment_sums(decomposition: Decomposition, by: By, size: int, rows: Rows) -> Sums:
    def sum_block(block: slice) -> Sums:
        values = decomposition.values(rows.codes(block), by)
        return values.sum(axis=1), np.einsum("ti,ti->t", values, values)

    return rows.sum_blocks(sum_block, size)


def _sums_by_cell(decomposition: Decomposition, feature: int, rows: Rows) -> Sums:
    cells = rows.model.ensemble.cells.sizes[feature]

    def sum_block(block: slice) -> Sums:
        codes = rows.codes(block)
        values = decomposition.values(codes, "feature")[feature]
        return tuple(np.bincount(codes[feature], power, cells) for power in (values, values**2))

    return rows.sum_blocks(sum_block, decomposition.block_rows("feature"))
