"""Sums over the rows in every pair of groups of some columns."""

import numpy as np

from explain_core.engine.blocks import kernel


@kernel
def sum_pairs(codes: np.ndarray, offsets: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Slots × slots × 3, filled above the diagonal: a first column's group, and a later one's.

    Args:
        codes: Columns × rows, uint8: each row's group.
        offsets: Each column's first slot, and then the number of slots.
        amounts: Rows × 3.
    """
    sums = np.zeros((offsets[-1], offsets[-1], 3))
    for first in range(len(codes)):
        for second in range(first + 1, len(codes)):
            own, left, right = (
                sums[offsets[first] :, offsets[second] :],
                codes[first],
                codes[second],
            )
            for row in range(len(amounts)):
                for amount in range(3):
                    own[left[row], right[row], amount] += amounts[row, amount]
    return sums
