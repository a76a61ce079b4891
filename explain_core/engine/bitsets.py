"""The kernels that find the rows in boxes. A set of a block's rows is a bitset, 64 to a word.

All take these arrays, and trust them:

- `codes`: features × rows, C-contiguous. Each row's cell, as `Cells.code` gives it.
- `offsets`: `Cells.offsets`. A cell's slot is `offsets[feature] + cell`.
- `bounds`: per condition, the slots at which its runs of cells start and end.
- `boxes`: per box, its conditions. A row is in the box if it meets them all.
"""

import numpy as np

from explain_core.engine.blocks import block_rows, inner_loop, kernel, subroutine
from explain_core.engine.instructions import (
    SCALED_WORDS,
    SUMMED_WORDS,
    bit_of_64,
    popcount,
    scale_where,
    sum_where,
)
from explain_core.engine.ragged import Ragged

_MOST_ROWS = 8192
# The numbers of so many rows stay in the processor's nearest cache while all boxes are visited.
WEIGHED_ROWS, TILE = 64 * SUMMED_WORDS, 64 * SCALED_WORDS
_LANES = 64
_LONGEST_ODDS = 1e30  # eight of them multiply without overflow


def bitset_rows(offsets: np.ndarray, sums_per_row: int = 1) -> int:
    """The size of block for these kernels, if they fill `sums_per_row` float64s for each row."""
    return min(block_rows(offsets[-1] / 8, _MOST_ROWS, 2**25), block_rows(8 * sums_per_row, 2**20))


def padded(numbers: np.ndarray, multiple: int) -> np.ndarray:
    """A copy with zeros after it up to a multiple of so many, which starts on a cache line."""
    room = np.zeros(-(-len(numbers) // multiple) * multiple + 8)
    start = -room.ctypes.data % 64 // 8
    room[start : start + len(numbers)] = numbers
    return room[start : start - 8]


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


@inner_loop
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


@subroutine
def _count_cells(below: np.ndarray) -> np.ndarray:
    in_cell = np.zeros(len(below), np.int64)
    for slot in range(len(below) - 1):
        total = np.uint64(0)
        for w in range(below.shape[1]):
            total += popcount(below[slot + 1, w] & ~below[slot, w])
        in_cell[slot] = total
    return in_cell


@inner_loop
def _meet_each(
    below: np.ndarray, bounds: Ragged, boxes: Ragged, box: int, held: np.ndarray, met: np.ndarray
) -> None:
    """Bring the rows of a box's conditions into `met`, which now has those listed in `held`."""
    for place in range(boxes.starts[box + 1] - boxes.starts[box]):
        # Neighbouring leaves share most of their conditions.
        if held[place] != boxes.items[boxes.starts[box] + place]:
            held[place] = boxes.items[boxes.starts[box] + place]
            _meet(below, bounds, held[place], met, place)


@inner_loop
def _inside_and_near(everyone: np.ndarray, met: np.ndarray, size: int) -> None:
    """Of `met[:size]`: the rows that fail none go to `met[-1]`, and at most one to `met[-2]`."""
    inside, near = len(met) - 1, len(met) - 2
    for w in range(len(everyone)):
        met[inside, w] = met[near, w] = everyone[w]
    for place in range(size):
        for w in range(len(everyone)):
            met[near, w] = met[near, w] & met[place, w] | met[inside, w]
            met[inside, w] &= met[place, w]


@inner_loop
def _inside(below: np.ndarray, bounds: Ragged, boxes: Ragged, box: int, met: np.ndarray) -> None:
    """Write the rows in a box to `met[1]`, using `met[0]` on the way."""
    for w in range(below.shape[1]):
        met[1, w] = below[-1, w]
    for item in range(boxes.starts[box], boxes.starts[box + 1]):
        condition = boxes.items[item]
        first = bounds.starts[condition]
        if bounds.starts[condition + 1] == first + 2:  # the usual one run, in one loop
            start, end = bounds.items[first], bounds.items[first + 1]
            for w in range(below.shape[1]):
                met[1, w] &= below[end, w] ^ below[start, w]
            continue
        _meet(below, bounds, condition, met, np.int64(0))
        for w in range(below.shape[1]):
            met[1, w] &= met[0, w]


@kernel
def count_rows(
    codes: np.ndarray, offsets: np.ndarray, bounds: Ragged, boxes: Ragged
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count the rows in each slot's cell, in each box, and in each box less one condition.

    The last has one entry for each of `boxes.items`: the condition that is lifted.
    """
    below = _rows_below(codes, offsets)
    words, everyone = below.shape[1], below[-1]
    in_box = np.zeros(len(boxes.starts) - 1, np.int64)
    in_others = np.zeros(len(boxes.items), np.int64)
    met = np.zeros((len(codes) + 2, words), np.uint64)
    held = np.full(len(codes), -1)
    inside, near = met[-1], met[-2]
    for box in range(len(in_box)):
        first, size = boxes.starts[box], boxes.starts[box + 1] - boxes.starts[box]
        _meet_each(below, bounds, boxes, box, held, met)
        if size == 2:  # the usual leaf, in one loop rather than six
            both = one = other = np.uint64(0)
            for w in range(words):
                both += popcount(met[0, w] & met[1, w])
                one += popcount(met[0, w])
                other += popcount(met[1, w])
            in_box[box], in_others[first], in_others[first + 1] = both, other, one
            continue
        _inside_and_near(everyone, met, size)
        total = np.uint64(0)
        for w in range(words):
            total += popcount(inside[w])
        in_box[box] = total
        for place in range(size):
            failing_only_this = np.uint64(0)
            for w in range(words):
                failing_only_this += popcount(near[w] & ~met[place, w])
            in_others[first + place] = total + failing_only_this
    return _count_cells(below), in_box, in_others


@kernel
def weigh_rows(
    codes: np.ndarray, offsets: np.ndarray, bounds: Ragged, boxes: Ragged, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each slot's count, and then the three results of `count_rows` as sums of `weights`.

    It takes at most `WEIGHED_ROWS` rows, and their weights `padded` to whole words.
    """
    below = _rows_below(codes, offsets)
    words, everyone = below.shape[1], below[-1]
    in_cell = np.zeros(len(below))
    for feature in range(len(codes)):
        own, cells = in_cell[offsets[feature] :], codes[feature]
        for i in range(len(cells)):
            own[cells[i]] += weights[i]

    up_to = np.zeros(len(below))  # per slot, the mass in that feature's earlier cells
    for feature in range(len(codes)):
        for slot in range(offsets[feature] + 1, offsets[feature + 1]):
            up_to[slot] = up_to[slot - 1] + in_cell[slot - 1]

    in_box, in_others = np.zeros(len(boxes.starts) - 1), np.zeros(len(boxes.items))
    met = np.zeros((len(codes) + 4, SUMMED_WORDS), np.uint64)
    held = np.full(len(codes), -1)
    inside, near, failing_only_this, earlier = met[-1], met[-2], met[-3], met[-4]
    for box in range(len(in_box)):
        first, size = boxes.starts[box], boxes.starts[box + 1] - boxes.starts[box]
        _meet_each(below, bounds, boxes, box, held, met)
        for w in range(words):
            earlier[w] = inside[w]
        _inside_and_near(everyone, met, size)
        if size != 2:
            in_box[box] = sum_where(inside, weights)
            for place in range(size):
                for w in range(words):
                    failing_only_this[w] = near[w] & ~met[place, w]
                in_others[first + place] = in_box[box] + sum_where(failing_only_this, weights)
            continue
        # Less one condition, the usual leaf is the other, which its sibling may fill up with it.
        is_known = False
        for place in range(2):
            mass, unfilled = 0.0, np.uint64(0)
            for run in range(bounds.starts[held[place]], bounds.starts[held[place] + 1], 2):
                mass += up_to[bounds.items[run + 1]] - up_to[bounds.items[run]]
            in_others[first + 1 - place] = mass
            for w in range(words):
                unfilled |= met[place, w] ^ inside[w] ^ earlier[w]
            if box > 0 and not unfilled:
                in_box[box], is_known = mass - in_box[box - 1], True
        if not is_known:
            in_box[box] = sum_where(inside, weights)
    return _count_cells(below), in_cell, in_box, in_others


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

    `targets` has a list per box, and `amounts` an entry for each of its items. `sums` is
    targets × words × 64, and is added to.
    """
    below = _rows_below(codes, offsets)
    words = below.shape[1]
    met = np.zeros((2, words), np.uint64)
    inside = met[1]
    for box in range(len(boxes.starts) - 1):
        _inside(below, bounds, boxes, box, met)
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


@kernel
def sum_along_curves(
    codes: np.ndarray,
    offsets: np.ndarray,
    bounds: Ragged,
    boxes: Ragged,
    feature: int,
    jumps: Ragged,
    factors: np.ndarray,
    powers: np.ndarray,
    weights: np.ndarray,
    logistic: bool,
) -> np.ndarray:
    """Per cell of a feature, `Σ weight · e` or with `logistic` `Σ weight / (1 + e)`, over the rows.

    `e` is an exponential of the row's raw prediction with the feature set to that cell, and
    `powers` holds it at the row's own cell. `jumps` lists, per cell, the boxes whose rows' `e`
    changes on the way into that cell, each by its entry of `factors`. So no cell needs `exp`.

    `powers` and `weights` are `padded` to whole `TILE`s, and `powers` is overwritten.
    """
    below = _rows_below(codes, offsets)
    words, cells = below.shape[1], len(jumps.starts) - 1
    tiles = len(powers) // TILE
    inside = np.empty((tiles, len(boxes.starts) - 1, SCALED_WORDS), np.uint64)
    met = np.zeros((2, tiles * SCALED_WORDS), np.uint64)
    for box in range(inside.shape[1]):
        _inside(below, bounds, boxes, box, met)
        for tile in range(tiles):
            for w in range(SCALED_WORDS):
                inside[tile, box, w] = met[1, tile * SCALED_WORDS + w]

    sums, lanes = np.zeros(cells), np.zeros((cells, _LANES))
    inverses, everyone = 1 / factors, ~np.uint64(0)
    for tile in range(tiles):
        e, weight, first = powers[tile * TILE :], weights[tile * TILE :], tile * SCALED_WORDS
        in_box, filled = inside[tile], min(SCALED_WORDS, words - first)
        for cell in range(1, cells):  # undo the jumps up to each row's own cell
            own = slice(jumps.starts[cell], jumps.starts[cell + 1])
            jumping, by = jumps.items[own], inverses[own]
            for w in range(filled):
                scale_where(e, in_box, jumping, by, w, ~below[offsets[feature] + cell, first + w])
        for cell in range(cells):
            own = slice(jumps.starts[cell], jumps.starts[cell + 1])
            jumping, by = jumps.items[own], factors[own]
            for w in range(filled):
                scale_where(e, in_box, jumping, by, w, everyone)
            if logistic:
                _add_chances(e, weight, lanes, cell)
            else:
                _add_powers(e, weight, lanes, cell)
    for cell in range(cells):
        for lane in range(_LANES):
            sums[cell] += lanes[cell, lane]
    return sums


@inner_loop
def _add_chances(odds: np.ndarray, weights: np.ndarray, lanes: np.ndarray, cell: int) -> None:
    """Add a tile's `weight / (1 + odds)`. Eight fractions share a denominator, and one division."""
    for start in range(0, TILE, 8 * _LANES):
        for lane in range(_LANES):
            above, beneath = 0.0, 1.0
            for k in range(8):
                at = np.uint64(start + k * _LANES + lane)
                own = 1 + (odds[at] if odds[at] < _LONGEST_ODDS else _LONGEST_ODDS)
                above, beneath = above * own + weights[at] * beneath, beneath * own
            lanes[cell, lane] += above / beneath


@inner_loop
def _add_powers(powers: np.ndarray, weights: np.ndarray, lanes: np.ndarray, cell: int) -> None:
    """Add a tile's `weight · power`."""
    for start in range(0, TILE, 8 * _LANES):
        for lane in range(_LANES):
            total = 0.0
            for k in range(8):
                at = np.uint64(start + k * _LANES + lane)
                total += weights[at] * powers[at]
            lanes[cell, lane] += total
