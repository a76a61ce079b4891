"""Forward selection of effects, by weighted least squares on the loss's working response."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explain_core.refine.effects import Effect
from explain_core.refine.problem import Problem

_LONGEST = 100
_DEPENDENT = 1e-8  # a column with this share of its square left is a sum of those already taken


class Selection(NamedTuple):
    """Effects in the order taken, with each one's gain as a χ².

    `columns` is terms × outputs × rows, and row `k` of `coefficients` weighs them after step `k`.
    """

    order: list[Effect]
    gains: np.ndarray
    coefficients: np.ndarray
    columns: np.ndarray

    def raws(self) -> Iterator[np.ndarray]:
        """The raw predictions after each step, as outputs × rows."""
        for start in range(0, len(self.order), 16):
            yield from np.tensordot(self.coefficients[start : start + 16], self.columns, 1)


def select_forward(
    problem: Problem, columns: dict[Effect, np.ndarray], raw: np.ndarray, kept: list[Effect]
) -> Selection:
    """Take the effect that gains most for what it adds to the count, again and again.

    A pair brings its main effects along. A column that works only upside down gains nothing.

    Args:
        problem: The rows, targets and loss.
        columns: Per effect, outputs × rows: its values for rows that it was not fitted on.
        raw: The predictions of all effects together, at which the loss becomes a parabola.
        kept: The effects to take first.
    """
    effects, outputs = list(columns), len(raw)
    constants = np.broadcast_to(np.eye(outputs)[:, :, None], (outputs, *raw.shape))
    terms = np.array([*columns.values(), *constants])
    fit = _LeastSquares(problem, terms, raw)
    for constant in range(len(effects), len(terms)):
        fit.take(constant)

    # needs[e, f] says that taking effect e means having effect f.
    needs = np.array([[set(other) <= set(effect) for other in effects] for effect in effects])
    left, order, gains, coefficients = np.ones(len(effects), bool), [], [], []

    def take(term: int) -> None:
        left[term] = False
        order.append(effects[term])
        gains.append(fit.gains()[term])
        if gains[-1] > 0:
            fit.take(term)
        coefficients.append(fit.coefficients())

    for effect in kept:
        take(effects.index(effect))
    while left.any() and len(order) < _LONGEST:
        own = fit.gains()[: len(effects)] * left
        merit = (needs @ own) / np.maximum((needs & left).sum(axis=1), 1) * (own > 0)
        if not merit.any():
            break
        best = int(merit.argmax())
        mains = [term for term in np.flatnonzero(needs[best] & left).tolist() if term != best]
        for term in [*sorted(mains, key=lambda term: -own[term]), best]:
            take(term)
    for term in np.flatnonzero(left).tolist():
        if len(effects[term]) == 1 and len(order) < _LONGEST:
            take(term)
    return Selection(order, np.array(gains), np.array(coefficients), terms)


class _LeastSquares:
    """The normal equations, on which taking a term is one step of Gauss-Jordan elimination."""

    def __init__(self, problem: Problem, terms: np.ndarray, raw: np.ndarray) -> None:
        loss, target, weights = problem.loss, problem.target, problem.weights
        slopes = [loss.slopes(target, raw, output) for output in range(len(raw))]
        gradient, curvature = np.swapaxes(slopes, 0, 1) * weights
        self._dispersion = np.square(gradient).sum() / curvature.sum() or 1.0
        whitened = loss.whitened(np.concatenate([terms, raw[None]]), target, raw)
        whitened *= np.sqrt(weights)
        whitened = whitened.reshape(len(whitened), -1)
        # The last column is the right-hand side.
        self._system = (whitened @ whitened.T)[:-1]
        self._system[:, -1] += np.tensordot(terms, gradient, 2)
        self._least = _DEPENDENT * self._system.diagonal()
        self._taken = np.zeros(len(terms), bool)

    def gains(self) -> np.ndarray:
        """The χ² that each term not yet taken would add, if its coefficient is positive."""
        squares, products = self._system.diagonal(), self._system[:, -1].clip(0)
        return products**2 / np.where(squares > self._least, squares, np.inf) / self._dispersion

    def take(self, term: int) -> None:
        if (square := self._system[term, term]) > self._least[term]:
            row = self._system[term] / square
            self._system -= np.outer(self._system[:, term], row)
            self._system[term], self._taken[term] = row, True

    def coefficients(self) -> np.ndarray:
        return self._system[:, -1] * self._taken
