"""The kernels that find the rows in boxes. A block of rows is a bitset, 64 rows to a word."""

import numpy as np

from explain_core.engine.blocks import block_rows, kernel, subroutine
from explain_core.engine.instructions import bit_of_64, popcount
from explain_core.engine.ragged import Ragged

_MOST_ROWS = 8192


def bitset_rows(offsets: np.ndarray, sums_per_row: int = 1) -> int:
    """The size of block for these kernels."""
    return min(block_rows(offsets[-1] / 8, _MOST_ROWS, 2**25), block_rows(8 * sums_per_row, 2**20))


@subroutine
def _rows_below(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Per slot, the rows in that feature's earlier cells. A spare slot thus holds all rows.

    `code < c` is decided bit by bit from the lowest, for all rows and all `c` at once.
    """
    rows = codes.shape[1]
    words = (rows + 63) // 64
    below = np.empty((offsets[-1], words), np.uint64)
    clear = np.empty(words, np.uint64)  # the rows whose code does not have the present bit
    for feature in range(len(codes)):
        own, cells = below[offsets[feature] : offsets[feature + 1]], codes[feature]
        for w in range(words):
            own[0, w] = 0
        bit = 0
        while 1 << bit < len(own):
            for w in range(rows // 64):
                clear[w] = ~bit_of_64(cells, 64 * w, bit)
            if rows % 64:
                clear[-1] = 0
                for i in range(rows // 64 * 64, rows):
                    clear[-1] |= np.uint64(~cells[i] >> bit & 1) << np.uint64(i % 64)
            for c in range(1 << bit):
                without_bit = own[c]
                if c + (1 << bit) < len(own):
                    with_bit = own[c + (1 << bit)]
                    for w in range(words):
                        with_bit[w] = without_bit[w] | clear[w]
                for w in range(words):
                    without_bit[w] &= clear[w]
            bit += 1
    return below


@subroutine
def _meet(below: np.ndarray, bounds: Ragged, condition: int, met: np.ndarray, place: int) -> None:
    """Write the rows that meet a condition to `met[place]`."""
    first = bounds.starts[condition]
    start, end = bounds.items[first], bounds.items[first + 1]
    for w in range(below.shape[1]):
        met[place, w] = below[end, w] ^ below[start, w]
    for run in range(first + 2, bounds.starts[condition + 1], 2):
        start, end = bounds.items[run], bounds.items[run + 1]
        for w in range(below.shape[1]):
            met[place, w] |= below[end, w] ^ below[start, w]


@kernel
def count_rows(
    codes: np.ndarray, offsets: np.ndarray, bounds: Ragged, boxes: Ragged
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count the rows in each slot's cell, in each box, and in each box less one condition."""
    below = _rows_below(codes, offsets)
    words, everyone = below.shape[1], below[-1]
    in_cell = np.zeros(len(below), np.int64)
    for slot in range(len(below) - 1):
        total = np.uint64(0)
        for w in range(words):
            total += popcount(below[slot + 1, w] & ~below[slot, w])
        in_cell[slot] = total

    in_box = np.zeros(len(boxes.starts) - 1, np.int64)
    in_others = np.zeros(len(boxes.items), np.int64)
    met = np.zeros((len(codes) + 2, words), np.uint64)
    held = np.full(len(codes), -1)
    inside, near = met[-1], met[-2]  # the rows that fail no condition, and at most one
    for box in range(len(in_box)):
        first, size = boxes.starts[box], boxes.starts[box + 1] - boxes.starts[box]
        for place in range(size):
            # Neighbouring leaves share most of their conditions.
            if held[place] != boxes.items[first + place]:
                held[place] = boxes.items[first + place]
                _meet(below, bounds, held[place], met, place)
        if size == 2:  # the usual leaf, in one loop rather than six
            both = one = other = np.uint64(0)
            for w in range(words):
                both += popcount(met[0, w] & met[1, w])
                one += popcount(met[0, w])
                other += popcount(met[1, w])
            in_box[box], in_others[first], in_others[first + 1] = both, other, one
            continue
        for w in range(words):
            inside[w] = near[w] = everyone[w]
        for place in range(size):
            for w in range(words):
                near[w] = near[w] & met[place, w] | inside[w]
                inside[w] &= met[place, w]
        total = np.uint64(0)
        for w in range(words):
            total += popcount(inside[w])
        in_box[box] = total
        for place in range(size):
            failing_only_this = np.uint64(0)
            for w in range(words):
                failing_only_this += popcount(near[w] & ~met[place, w])
            in_others[first + place] = total + failing_only_this
    return in_cell, in_box, in_others


@kernel
def add_to_rows(
    codes: np.ndarray,
    offsets: np.ndarray,
    bounds: Ragged,
    boxes: Ragged,
    targets: Ragged,
    amounts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For the rows in each box, add each of the box's amounts to its target among the sums.

    `sums` is targets × words × 64.
    """
    below = _rows_below(codes, offsets)
    words, everyone = below.shape[1], below[-1]
    met = np.zeros((2, words), np.uint64)
    inside = met[1]
    for box in range(len(boxes.starts) - 1):
        for w in range(words):
            inside[w] = everyone[w]
        for item in range(boxes.starts[box], boxes.starts[box + 1]):
            _meet(below, bounds, boxes.items[item], met, np.int64(0))
            for w in range(words):
                inside[w] &= met[0, w]
        for item in range(targets.starts[box], targets.starts[box + 1]):
            target, amount = targets.items[item], amounts[item]
            for w in range(words):
                word = inside[w]
                if word:
                    for bit in range(64):
                        chosen = word & (np.uint64(1) << np.uint64(bit))
                        sums[target, w, bit] += amount if chosen else 0.0


@kernel
def add_products(
    codes: np.ndarray,
    offsets: np.ndarray,
    bounds: Ragged,
    less: np.ndarray,
    conditions: np.ndarray,
    amounts: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each `amount × Π (1[row meets condition] − less[condition])` to its target's sums.

    `conditions` is products × factors, and `sums` is targets × words × 64.
    """
    below = _rows_below(codes, offsets)
    words = below.shape[1]
    met, product = np.zeros((1, words), np.uint64), np.zeros((words, 64))
    for k in range(len(amounts)):
        product[:] = amounts[k]
        for condition in conditions[k]:
            _meet(below, bounds, condition, met, np.int64(0))
            if_met, if_not = 1 - less[condition], -less[condition]
            for w in range(words):
                word = met[0, w]
                for bit in range(64):
                    product[w, bit] *= if_met if word & (np.uint64(1) << np.uint64(bit)) else if_not
        own = sums[targets[k]]
        for w in range(words):
            for bit in range(64):
                own[w, bit] += product[w, bit]
