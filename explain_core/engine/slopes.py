"""The kernels that carry raw terms over to the response scale. See `models.baselines`.

A row's own sums are added in one order, so it gets the same last bits whatever its batch or the
threads. BLAS would not do that, and would start threads inside those that share out the rows.
"""

import numpy as np

from explain_core.engine.blocks import inner_loop, kernel, summing_kernel
from explain_core.engine.instructions import PATCH_COLUMNS, PATCH_LINES, multiply_patch

# So many rows keep their numbers in the processor's nearest cache: all terms, or three each.
_TILE, _RUN = 256, 1024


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
    slopes: np.ndarray, theirs: np.ndarray, ours: np.ndarray, first: int, sums: np.ndarray
) -> None:
    """Add `Σ slope · (mass · our term − their term)`, over outputs and points, to some rows' sums.

    `slopes` is outputs × points × the rows from `first` on. `theirs` is outputs × lines × points:
    the masses, and then the terms. `ours` is outputs × terms × rows, and `sums` terms × rows.
    """
    (outputs, points, count), lines = slopes.shape, theirs.shape[1]
    patch, products = np.zeros((points, PATCH_COLUMNS)), np.empty((lines, _TILE))
    for start in range(0, count, _TILE):
        size, at = min(_TILE, count - start), first + start
        for output in range(outputs):
            for column in range(0, size, PATCH_COLUMNS):
                for point in range(points):
                    for i in range(min(PATCH_COLUMNS, size - column)):
                        patch[point, i] = slopes[output, point, np.uint64(start + column + i)]
                for line in range(0, lines, PATCH_LINES):
                    multiply_patch(theirs[output], patch, products, line, column)
            for term in range(len(sums)):
                own, into = ours[output, term, at:], sums[term, at:]
                for i in range(size):
                    into[i] += own[i] * products[0, i] - products[term + 1, i]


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


@summing_kernel
def chebyshev_sums(places: np.ndarray, amounts: np.ndarray, degrees: int) -> np.ndarray:
    """`Σ_rows amount · T_k(place)` as amounts × `degrees`, which is a multiple of four.

    `places` lie from −1 to 1, and `amounts` is amounts × rows.
    """
    sums, lower, upper = np.zeros((len(amounts), degrees)), np.empty(_RUN), np.empty(_RUN)
    for start in range(0, len(places), _RUN):
        x = places[start : start + _RUN]
        for line in range(len(amounts)):
            own = amounts[line, start:]
            for i in range(len(x)):
                lower[i], upper[i] = own[i], own[i] * x[i]
            for k in range(0, degrees, 4):
                s0 = s1 = s2 = s3 = 0.0
                for i in range(len(x)):
                    t0, t1, twice = lower[i], upper[i], 2 * x[i]
                    t2 = twice * t1 - t0
                    t3 = twice * t2 - t1
                    t4 = twice * t3 - t2
                    lower[i], upper[i] = t4, twice * t4 - t3
                    s0, s1, s2, s3 = s0 + t0, s1 + t1, s2 + t2, s3 + t3
                for degree, total in enumerate((s0, s1, s2, s3)):
                    sums[line, k + degree] += total
    return sums
