"""The kernels that carry raw terms over to the response scale. See `models.baselines`.

Each adds in one order, so a row gets the same last bits whatever its batch or the threads. A matrix
product would not, and would start threads of its own inside those that share out the rows.
"""

import numpy as np

from explain_core.engine.blocks import inner_loop, kernel

_TILE = 256  # rows whose numbers stay in the processor's nearest cache


@kernel
def chord_slopes(
    starts: np.ndarray, ends: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The slopes between two sets of raw predictions, each given above their responses.

    `starts` and `ends` have two lines, and `steps` has one distance per start. Gives
    starts × ends, and whether any pair is NaN there, as it is nearer than the step.
    """
    slopes, near = np.empty((len(steps), ends.shape[1])), 0
    for i in range(len(steps)):
        raw, response, step = starts[0, i], starts[1, i], steps[i]
        for b in range(ends.shape[1]):
            run = raw - ends[0, b]
            is_near = abs(run) < step
            slopes[i, b] = (np.nan if is_near else response - ends[1, b]) / run
            near += is_near
    return slopes, near > 0


@kernel
def softmax_slopes(
    starts: np.ndarray,
    ends: np.ndarray,
    spans: np.ndarray,
    output: int,
    shared: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """The gradient `p_c (δ_ck − p_k)` of class `c = output`, averaged from each start to each end.

    `starts` is nodes × classes × starts and `ends` nodes × classes × ends. Their product is the
    exponential of the raw prediction at each node of the line, and `spans` weighs the nodes.
    `slopes` is classes × starts × ends of zeros, and `shared` is room for a number per end.
    """
    for i in range(starts.shape[2]):
        _add_slopes(starts, ends, spans, output, i, shared, slopes)


@inner_loop
def _add_slopes(
    starts: np.ndarray,
    ends: np.ndarray,
    spans: np.ndarray,
    output: int,
    i: int,
    shared: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Those of start `i`. `shared` takes what all classes' slopes have in common."""
    nodes, classes, count = ends.shape
    for node in range(nodes):
        first, second = starts[node, 0, i], starts[node, 1, i]
        for b in range(count):
            shared[b] = first * ends[node, 0, b] + second * ends[node, 1, b]
        for k in range(2, classes):
            own, other = starts[node, k, i], ends[node, k]
            for b in range(count):
                shared[b] += own * other[b]
        own, other = spans[node] * starts[node, output, i], ends[node, output]
        for b in range(count):
            shared[b] = own * other[b] / (shared[b] * shared[b])
        for k in range(classes):
            if k != output:
                own, other, slope = starts[node, k, i], ends[node, k], slopes[k, i]
                for b in range(count):
                    slope[b] -= own * other[b] * shared[b]
    for k in range(classes):  # the chances add up to 1, so a class's slopes add up to 0
        if k != output:
            for b in range(count):
                slopes[output, i, b] -= slopes[k, i, b]


@kernel
def add_over_points(
    slopes: np.ndarray,
    masses: np.ndarray,
    theirs: np.ndarray,
    ours: np.ndarray,
    first: int,
    sums: np.ndarray,
) -> None:
    """Add `Σ slope · (mass · our term − their term)`, over outputs and points, to some rows' sums.

    `slopes` is outputs × points × the rows from `first` on, and `masses` has one entry per point.
    `theirs` is outputs × terms × points, `ours` outputs × terms × rows, and `sums` terms × rows.
    """
    outputs, _, count = slopes.shape
    pulls = np.empty(_TILE)
    for start in range(0, count, _TILE):
        pull, at = pulls[: count - start], first + start
        for output in range(outputs):
            for i in range(len(pull)):
                pull[i] = 0
            _subtract_products(masses, slopes[output], start, pull)
            for term in range(len(sums)):
                own, into = ours[output, term, at:], sums[term, at : at + len(pull)]
                for i in range(len(pull)):
                    into[i] -= own[i] * pull[i]
                _subtract_products(theirs[output, term], slopes[output], start, into)


@inner_loop
def _subtract_products(
    amounts: np.ndarray, slopes: np.ndarray, start: int, sums: np.ndarray
) -> None:
    """Take `amounts @ slopes[:, start:]` off the sums, eight points to a pass."""
    whole = len(amounts) // 8 * 8
    for b in range(0, whole, 8):
        a, b0, b1, b2, b3 = amounts[b:], slopes[b], slopes[b + 1], slopes[b + 2], slopes[b + 3]
        b4, b5, b6, b7 = slopes[b + 4], slopes[b + 5], slopes[b + 6], slopes[b + 7]
        a0, a1, a2, a3, a4, a5, a6, a7 = a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
        for i in range(len(sums)):
            at = np.uint64(start + i)
            sums[i] -= (a0 * b0[at] + a1 * b1[at] + (a2 * b2[at] + a3 * b3[at])) + (
                a4 * b4[at] + a5 * b5[at] + (a6 * b6[at] + a7 * b7[at])
            )
    for b in range(whole, len(amounts)):
        amount, own = amounts[b], slopes[b, start:]
        for i in range(len(sums)):
            sums[i] -= amount * own[i]


@kernel
def adding_up(sums: np.ndarray, mass: float, totals: np.ndarray) -> np.ndarray:
    """Divide terms × rows by the mass, in place, so that each row's terms add up to its total.

    What they miss is shared among them by size. That is rounding, unless the baselines are groups.
    """
    missed, sizes, share = np.empty(len(totals)), np.empty(len(totals)), 1 / mass
    for i in range(len(totals)):
        missed[i], sizes[i] = totals[i], 0
    for term in range(len(sums)):
        for i in range(len(totals)):
            missed[i] -= share * sums[term, i]
            sizes[i] += abs(sums[term, i])
    for i in range(len(totals)):
        missed[i] = missed[i] / sizes[i] if sizes[i] > 0 else 0.0
    for term in range(len(sums)):
        for i in range(len(totals)):
            sums[term, i] = share * sums[term, i] + abs(sums[term, i]) * missed[i]
    return sums


@kernel
def chebyshev_values(places: np.ndarray, values: np.ndarray) -> None:
    """Write `T_k(place)` to `values`, which is degrees `k` × places, for places from −1 to 1."""
    for i in range(len(places)):
        values[0, i], values[1, i] = 1, places[i]
    for k in range(2, len(values)):
        for i in range(len(places)):
            values[k, i] = 2 * places[i] * values[k - 1, i] - values[k - 2, i]
