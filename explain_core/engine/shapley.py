"""Every row's Shapley values under a product of weights, at any depth.

A leaf gives feature `j` the amount `v (s_j − p_j) ∫₀¹ Π_{k≠j} (p_k + t (s_k − p_k)) dt`, where
`s_k` says whether the row meets a condition and `p_k` is that condition's weight. The integrand is
a polynomial, so Gauss-Legendre quadrature is exact.

A condition and its opposite answer the same yes-or-no question. Neighbouring leaves that ask few
questions between them form a group, which is solved once for each pattern of answers. A row then
looks its pattern up.
"""

from typing import NamedTuple

import numpy as np

from explain_core.engine.blocks import block_rows, inner_loop, kernel
from explain_core.engine.cells import Cells
from explain_core.engine.leaves import Leaves
from explain_core.engine.ragged import Ragged

# A deep leaf would fill a small group alone. Larger ones pay when many rows look them up.
_QUESTIONS_PER_GROUP, _QUESTIONS_PER_DEEP_GROUP = 8, 10
_SHALLOW = 6  # features in a leaf
_MOST_TABLED_QUESTIONS = 13


def shapley_rows(features: int, order: int) -> int:
    """The size of block for `ShapleyPlan.contributions`, if leaves test up to `order` features."""
    return block_rows(8 * features, 16384 if order > _SHALLOW else 8192, 2**25)


class ShapleyPlan(NamedTuple):
    """The leaves, as questions."""

    values: np.ndarray
    boxes: Ragged
    weights: np.ndarray  # per condition
    question: np.ndarray  # per condition
    meeting_answer: np.ndarray  # per condition
    feature: np.ndarray  # per question
    switches: Ragged  # per question, the cells at which the answer flips; it starts as no
    nodes: np.ndarray  # row n holds the n quadrature nodes on [0, 1]
    node_weights: np.ndarray

    @classmethod
    def of(cls, leaves: Leaves, cells: Cells, weights: np.ndarray) -> "ShapleyPlan":
        """The plan for these leaves, with a weight for each condition."""
        feature, bounds = leaves.conditions
        first, end = cells.offsets[feature], cells.offsets[feature + 1] - 1
        owner = bounds.owners
        inner = (bounds.items > first[owner]) & (bounds.items < end[owner])
        slots, question = bounds.keep(inner).distinct()
        asked_of = np.zeros(slots.size, np.int64)
        asked_of[question] = feature
        switches = Ragged(slots.starts, slots.items - cells.offsets[asked_of][slots.owners])
        meeting = (bounds.items[bounds.starts[:-1]] > first).astype(np.uint8)

        most = (leaves.order + 1) // 2
        nodes, node_weights = np.zeros((2, most + 1, most))
        for count in range(1, most + 1):
            points, spans = np.polynomial.legendre.leggauss(count)
            nodes[count, :count], node_weights[count, :count] = (points + 1) / 2, spans / 2
        if leaves.order <= 2:
            # Leaves of the same features, rather than of the same tree, make the fewest look-ups.
            ends = leaves.boxes.items[[leaves.boxes.starts[:-1], leaves.boxes.starts[1:] - 1]]
            leaves = leaves.take(np.lexsort([*question[ends], *feature[ends]]))
        values, boxes, _ = leaves
        return cls(
            values, boxes, weights, question, meeting, asked_of, switches, nodes, node_weights
        )

    @property
    def order(self) -> int:
        """The most features that a leaf tests, rounded up to an even number."""
        return 2 * self.nodes.shape[1]

    def contributions(self, codes: np.ndarray) -> np.ndarray:
        """For a block of coded rows: features × rows."""
        sums = np.zeros(codes.shape)
        bits = min(max(codes.shape[1] // 2, 1).bit_length() - 1, _MOST_TABLED_QUESTIONS)
        patterns = (np.arange(2**bits) >> np.arange(bits)[:, None] & 1).astype(np.uint8)
        most = _QUESTIONS_PER_GROUP
        if self.order > _SHALLOW:
            most = max(most, min(bits - 2, _QUESTIONS_PER_DEEP_GROUP))
        _add_contributions(self, codes, most, patterns, np.zeros((len(codes), 2**bits)), sums)
        return sums


@kernel
def _add_contributions(
    plan: ShapleyPlan,
    codes: np.ndarray,
    most: int,
    patterns: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each row's Shapley values to `sums`, which is features × rows as `codes` is.

    A group asks at `most` so many questions, unless one leaf asks more.
    `patterns` is questions × 2^questions: every way of answering as many as are worth a table.
    `table` is features × 2^questions of zeros, in which one group at a time is solved.
    """
    boxes, rows = plan.boxes, codes.shape[1]
    room = max(2 * len(plan.nodes), most)
    asked = np.zeros(room, np.int64)
    place = np.zeros(len(plan.feature), np.int64)  # per question, 1 + its place in `asked`
    answers = np.zeros((room, rows), np.uint8)
    pattern = np.zeros(rows, np.uint16)
    product = np.zeros(rows)
    last = 0
    while last < len(plan.values):
        first, count = last, 0
        while last < len(plan.values):
            new = 0
            for item in range(boxes.starts[last], boxes.starts[last + 1]):
                new += place[plan.question[boxes.items[item]]] == 0
            if last > first and new > 0 and count + new > most:
                break
            for item in range(boxes.starts[last], boxes.starts[last + 1]):
                question = plan.question[boxes.items[item]]
                if place[question] == 0:
                    asked[count] = question
                    count += 1
                    place[question] = count
            last += 1

        for k in range(count):
            _answer(plan.switches, asked[k], codes[plan.feature[asked[k]]], answers[k])
        tabled = count <= len(patterns)
        cases, out, size = (patterns, table, 1 << count) if tabled else (answers, sums, rows)
        for leaf in range(first, last):
            _solve(plan, leaf, place, cases, product[:size], out)
        if tabled:
            _look_up(plan.feature, asked[:count], answers, pattern, table, sums)
        for k in range(count):
            place[asked[k]] = 0


@inner_loop
def _answer(switches: Ragged, question: int, cells: np.ndarray, answers: np.ndarray) -> None:
    """Write each row's answer to one question, 0 or 1, from its cell of the question's feature."""
    for i in range(len(answers)):
        answers[i] = 0
    for item in range(switches.starts[question], switches.starts[question + 1]):
        switch = cells.dtype.type(switches.items[item])
        for i in range(len(answers)):
            answers[i] ^= cells[i] >= switch


@inner_loop
def _solve(
    plan: ShapleyPlan,
    leaf: int,
    place: np.ndarray,
    answers: np.ndarray,
    product: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add one leaf's contributions for each of the first `len(product)` columns of answers."""
    first, end = plan.boxes.starts[leaf], plan.boxes.starts[leaf + 1]
    nodes = (end - first + 1) // 2
    for node in range(nodes):
        t, amount = plan.nodes[nodes, node], plan.node_weights[nodes, node] * plan.values[leaf]
        for i in range(len(product)):
            product[i] = amount
        for item in range(first, end):
            condition = plan.boxes.items[item]
            p, meeting = plan.weights[condition], plan.meeting_answer[condition]
            row = place[plan.question[condition]] - 1
            if_met, if_not = p + t * (1 - p), p - t * p
            for i in range(len(product)):
                product[i] *= if_met if answers[row, i] == meeting else if_not
        for item in range(first, end):
            condition = plan.boxes.items[item]
            p, meeting = plan.weights[condition], plan.meeting_answer[condition]
            question = plan.question[condition]
            row, feature = place[question] - 1, plan.feature[question]
            # (s − p) over the condition's own factor, with p cancelled where it could be 0.
            if_met, if_not = (1 - p) / (p + t * (1 - p)), 1 / (t - 1)
            for i in range(len(product)):
                out[feature, i] += product[i] * (if_met if answers[row, i] == meeting else if_not)


@inner_loop
def _look_up(
    features: np.ndarray,
    asked: np.ndarray,
    answers: np.ndarray,
    pattern: np.ndarray,
    table: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each row's entries of a group's table to the sums, and leave the table empty."""
    for i in range(len(pattern)):
        pattern[i] = 0
    for k in range(len(asked)):
        bit = np.uint16(1 << k)
        for i in range(len(pattern)):
            pattern[i] |= bit * answers[k, i]
    for k in range(len(asked)):
        feature, repeated = features[asked[k]], False
        for earlier in range(k):
            repeated |= features[asked[earlier]] == feature
        if not repeated:
            entries, own = table[feature], sums[feature]
            for i in range(len(pattern)):
                own[i] += entries[pattern[i]]
            for i in range(1 << len(asked)):
                entries[i] = 0
