"""The kernels behind the response scale, against numpy, in sizes that fill no whole tile."""

import numpy as np
import pytest
from numpy.polynomial import chebyshev

from explain_core.engine.slopes import add_over_points, chebyshev_sums


def summed(slopes, theirs, ours, first=0):
    sums = np.zeros(ours.shape[1:])
    add_over_points(slopes.copy(), theirs, ours.copy(), first, sums)
    return sums


@pytest.mark.parametrize("terms", [1, 3, 4, 9])
@pytest.mark.parametrize(("outputs", "points", "rows"), [(1, 1, 1), (1, 80, 17), (3, 13, 531)])
def test_sums_over_points_equal_numpys_and_ignore_the_batch(terms, outputs, points, rows):
    random = np.random.default_rng(terms)
    slopes = random.normal(size=(outputs, points, rows))
    theirs = random.normal(size=(outputs, 1 + terms, points))
    ours = random.normal(size=(outputs, terms, rows))
    expected = np.einsum("kpr,kp,kjr->jr", slopes, theirs[:, 0], ours)
    expected -= np.einsum("kpr,kjp->jr", slopes, theirs[:, 1:])
    together = summed(slopes, theirs, ours)
    np.testing.assert_allclose(together, expected, atol=1e-12)
    for row in (0, rows // 2, rows - 1):
        alone = summed(slopes[..., [row]], theirs, ours, first=row)
        assert alone[:, row].tolist() == together[:, row].tolist()
        assert not np.delete(alone, row, axis=1).any()


@pytest.mark.parametrize("degrees", [16, 256])
@pytest.mark.parametrize("rows", [0, 1, 2077])
def test_chebyshev_sums_equal_numpys(rows, degrees):
    random = np.random.default_rng(rows)
    places, amounts = random.uniform(-1.1, 1.1, rows).clip(-1, 1), random.normal(size=(3, rows))
    expected = amounts @ chebyshev.chebvander(places, degrees - 1)
    np.testing.assert_allclose(chebyshev_sums(places, amounts, degrees), expected, atol=1e-9)
