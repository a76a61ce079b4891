"""Finds each value's cell. Equal buckets over the cuts leave a binary search a step or two."""

import numpy as np

from explain_core.engine.blocks import kernel

_BUCKETS = 1024
_CHUNK = 2048  # values whose steps stay in the processor's nearest cache


@kernel
def code_numbers(
    values: np.ndarray, cuts: np.ndarray, codes: np.ndarray, ranges: np.ndarray
) -> None:
    """Write each value's cell, and lower each cell's least and negated greatest finite value.

    `values` and `codes` have an entry per row, and `cuts` ascend. Cell `i` holds
    `cuts[i - 1] < x <= cuts[i]`, and NaN goes to cell `len(cuts) + 1`. `ranges` is cells × 2.
    """
    origin = max(cuts[0], -1e300) if len(cuts) else 0.0
    scale = _BUCKETS / max(min(cuts[-1], 1e300) - origin, 1e-300) if len(cuts) else 0.0

    def bucket_of(value: float) -> np.uint32:
        place = (value - origin) * scale
        place = place if place > 0 else 0.0  # NaN too
        return np.uint32(np.int32(place if place < _BUCKETS - 1 else _BUCKETS - 1))

    # Buckets never fall as values rise, so only the cuts in a value's own bucket are in doubt.
    before = np.zeros(_BUCKETS + 1, np.uint32)
    for cut in cuts:
        before[bucket_of(cut) + 1] += 1
    reach = 2
    for bucket in range(_BUCKETS):
        while reach <= before[bucket + 1]:
            reach *= 2
        before[bucket + 1] += before[bucket]
    padded = np.empty(len(cuts) + reach)
    for i in range(len(padded)):
        padded[i] = cuts[i] if i < len(cuts) else np.inf

    cell = np.zeros(_CHUNK, np.uint32)
    for start in range(0, len(values), _CHUNK):
        chunk, coded = values[start : start + _CHUNK], codes[start:]
        for i in range(len(chunk)):
            cell[i] = bucket_of(chunk[i])
        for i in range(len(chunk)):
            cell[i] = before[cell[i]]
        step = reach // 2
        while step > 1:
            rung, rise = padded[step - 1 :], np.uint32(step)
            for i in range(len(chunk)):
                cell[i] += rise * np.uint32(rung[cell[i]] < chunk[i])
            step //= 2
        for i in range(len(chunk)):
            value = chunk[i]
            found = cell[i] + np.uint32(padded[cell[i]] < value)
            coded[i] = found
            if not (value >= ranges[found, 0] and -value >= ranges[found, 1]):
                if np.isnan(value):
                    coded[i] = len(cuts) + 1
                elif np.isfinite(value):
                    ranges[found, 0] = min(ranges[found, 0], value)
                    ranges[found, 1] = min(ranges[found, 1], -value)
