"""Forward selection of effects, by weighted least squares on the loss's working response."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explain_core.refine.effects import Effect
from explain_core.refine.problem import Problem

_LONGEST = 100
_DEPENDENT = 1e-8  # a column with this share of its square left is a sum of those already taken
_STEPS_AT_ONCE = 16


class Steps(NamedTuple):
    """Effects in the order taken, each one's gain as a χ², and all coefficients after each step."""

    order: list[Effect]
    gains: np.ndarray
    coefficients: np.ndarray


class Selection:
    """Takes the effect that gains most for what it adds to the count, again and again.

    A pair brings its main effects along. A column that works only upside down gains nothing.

    Args:
        problem: The rows, targets and loss.
        columns: Per effect, outputs × rows: its values for rows that it was not fitted on.
        raw: The predictions of all effects together, at which the loss becomes a parabola.
        kept: The effects to take first.
    """

    def __init__(
        self,
        problem: Problem,
        columns: dict[Effect, np.ndarray],
        raw: np.ndarray,
        kept: list[Effect],
    ) -> None:
        self._effects, self._kept, self._shape = list(columns), kept, raw.shape
        # needs[e, f] says that taking effect e means having effect f.
        self._needs = np.array([[set(f) <= set(e) for f in columns] for e in columns])
        loss, target, weights = problem.loss, problem.target, problem.weights
        slopes = [loss.slopes(target, raw, output) for output in range(len(raw))]
        gradient, curvature = np.swapaxes(slopes, 0, 1) * weights
        self._dispersion = np.square(gradient).sum() / curvature.sum() or 1.0

        constants = np.broadcast_to(np.eye(len(raw))[:, :, None], (len(raw), *raw.shape))
        self._rows = [np.flatnonzero(held) for held in problem.folds]
        self._terms, self._systems = [], []
        for rows in self._rows:
            terms = np.array([term[:, rows] for term in (*columns.values(), *constants, raw)])
            whitened = loss.whitened(terms, target[:, rows], terms[-1]) * np.sqrt(weights[rows])
            whitened = whitened.reshape(len(terms), -1)
            # The normal equations of this fold's rows, with the right-hand side as the last column.
            system = (whitened @ whitened.T)[:-1]
            system[:, -1] += np.tensordot(terms[:-1], gradient[:, rows], 2)
            self._terms.append(terms[:-1])
            self._systems.append(system)
        self._whole = np.sum(self._systems, axis=0)
        self.steps = self._select(self._whole.copy())

    def held_out_raws(self) -> Iterator[np.ndarray]:
        """After each step, outputs × rows: each fold's predictions, as the other folds selected.

        The rows that chose an effect would make even a useless one look like a gain.
        """
        others = [self._select(self._whole - system).coefficients for system in self._systems]
        sizes = np.arange(len(self.steps.order))
        for start in range(0, len(sizes), _STEPS_AT_ONCE):
            steps = sizes[start : start + _STEPS_AT_ONCE]
            raws = np.zeros((len(steps), *self._shape))
            for rows, terms, coefficients in zip(self._rows, self._terms, others, strict=True):
                raws[..., rows] = np.tensordot(coefficients.take(steps, 0, mode="clip"), terms, 1)
            yield from raws

    def _select(self, system: np.ndarray) -> Steps:
        effects, needs, fit = self._effects, self._needs, _LeastSquares(system)
        for constant in range(len(effects), len(system)):
            fit.take(constant)
        left, order, gains, coefficients = np.ones(len(effects), bool), [], [], []

        def take(term: int) -> None:
            left[term] = False
            order.append(effects[term])
            gains.append(fit.gains()[term] / self._dispersion)
            if gains[-1] > 0:
                fit.take(term)
            coefficients.append(fit.coefficients())

        for effect in self._kept:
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
        return Steps(order, np.array(gains), np.array(coefficients))


class _LeastSquares:
    """Normal equations, on which taking a term is one step of Gauss-Jordan elimination."""

    def __init__(self, system: np.ndarray) -> None:
        self._system, self._taken = system, np.zeros(len(system), bool)
        self._least = _DEPENDENT * np.abs(system.diagonal())

    def gains(self) -> np.ndarray:
        """The fall in the squared error that each term not yet taken would bring, if upright."""
        squares, products = self._system.diagonal(), self._system[:, -1].clip(0)
        return products**2 / np.where(squares > self._least, squares, np.inf)

    def take(self, term: int) -> None:
        if (square := self._system[term, term]) > self._least[term]:
            row = self._system[term] / square
            self._system -= np.outer(self._system[:, term], row)
            self._system[term], self._taken[term] = row, True

    def coefficients(self) -> np.ndarray:
        return self._system[:, -1] * self._taken
