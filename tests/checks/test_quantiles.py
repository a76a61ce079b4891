"""Quantiles from sums equal numpy's, however the rows are cut into parts."""

from functools import reduce
from types import SimpleNamespace

import numpy as np
import pytest

from explain_core.data.bins import roundest_between
from explain_core.data.quantiles import quantiles_of

COLUMNS = {
    "normal": lambda random, n: random.normal(size=n),
    "skewed": lambda random, n: random.lognormal(8, 3, n),
    "offset": lambda random, n: 1.7e15 + random.integers(0, 10**6, n).astype(float),
    "ties": lambda random, n: random.poisson(6, n) - 5.0,
    "gaps": lambda random, n: random.choice([np.nan, np.inf, -0.0, *range(-9, 9)], n),
    "huge": lambda random, n: random.normal(size=n) * 1e200,
}


def deciles(values, weights, parts=1):
    pieces = [
        SimpleNamespace(values=values[rows], weights=weights[rows])
        for rows in np.array_split(np.arange(len(values)), parts)
    ]

    def total(measure):
        return reduce(lambda a, b: tuple(map(np.add, a, b)), map(measure, pieces))

    return quantiles_of(total, lambda part: [part.values], 10)[0]


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("rows", [3, 41, 1003])
def test_weighted_deciles_equal_numpys_of_repeated_rows(kind, rows):
    random = np.random.default_rng(rows)
    values, weights = COLUMNS[kind](random, rows), random.integers(0, 4, rows).astype(float)
    weights[:2] = 1
    repeated = np.repeat(values, weights.astype(int))
    repeated = repeated[np.isfinite(repeated)]
    found = deciles(values, weights, parts=4)
    np.testing.assert_allclose(found.points, np.quantile(repeated, np.arange(1, 10) / 10), 1e-12)
    assert (found.least, found.greatest) == (repeated.min(), repeated.max())
    assert found.whole == (repeated == np.rint(repeated)).all()


def test_few_values_get_a_bin_each_and_a_column_at_its_cap_gets_two():
    assert deciles(np.r_[0.0, 5, np.ones(98)], np.ones(100)).edges == (0, 1)
    (edge,) = deciles(np.r_[np.arange(20.0), np.full(980, 99)], np.ones(1000)).edges
    assert 19 <= edge < 99
    assert deciles(np.full(5, np.nan), np.ones(5)).edges == ()


def test_the_roundest_number_of_a_range():
    lows, highs = np.array([[0.2431, 1234, -0.02, 7.5, 0.31], [0.2612, 1890, 0.3, 7.5, 0.312]])
    assert roundest_between(lows, highs).tolist() == [0.25, 1600, 0, 7.5, 0.31]
