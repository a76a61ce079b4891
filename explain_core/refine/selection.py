"""Forward selection of effects, by weighted least squares on the loss's working response."""

from collections.abc import Iterator

import numpy as np

from explain_core.refine.effects import Effect
from explain_core.refine.losses import SquaredError
from explain_core.refine.problem import Problem

_LONGEST = 100
_DEPENDENT = 1e-8  # a column with this share of its square left is a sum of those already taken
# The loss is a parabola only near the present predictions, which the first effects move most.
_FRESH_PARABOLAS = (1, 2, 3, 5, 8, 13, 21)
_STEPS_AT_ONCE = 16


class Selection:
    """Takes the effect that gains most for what it adds to the count, again and again.

    A pair brings its main effects along. A column that works only upside down gains nothing.
    `order` holds the effects as they were taken, and `gains` each one's χ².

    Args:
        problem: The rows, targets and loss.
        columns: Per effect, outputs × rows: its values for rows that it was not fitted on.
        raw: The predictions of all effects together, whose errors show how noisy the rows are.
        kept: The effects to take first.
    """

    def __init__(
        self,
        problem: Problem,
        columns: dict[Effect, np.ndarray],
        raw: np.ndarray,
        kept: list[Effect],
    ) -> None:
        self._problem, effects = problem, list(columns)
        constants = np.broadcast_to(np.eye(len(raw))[:, :, None], (len(raw), *raw.shape))
        self._rows = [np.flatnonzero(held) for held in problem.folds]
        self._terms = [
            np.array([term[:, rows] for term in (*columns.values(), *constants)])
            for rows in self._rows
        ]
        # The rows that chose an effect would make even a useless one look like a gain. So for each
        # fold, the others select too.
        whole, *self._others = (
            _Selector(effects, len(raw), kept) for _ in range(1 + len(self._rows))
        )
        means = problem.target @ problem.weights / problem.weights.sum()
        start = np.append(np.zeros(len(effects)), problem.loss.start(means))
        fresh = () if isinstance(problem.loss, SquaredError) else _FRESH_PARABOLAS
        for step in range(max(_LONGEST, len(kept))):
            if step == 0 or step in fresh:
                systems = self._systems(whole.coefficients[-1] if step else start)
                whole.restart(total := np.sum(systems, axis=0))
                for other, system in zip(self._others, systems, strict=True):
                    other.restart(total - system)
            if not whole.step():
                break
            for other in self._others:
                other.step()

        gradient, curvature = self._slopes(raw, slice(None))
        dispersion = np.square(gradient).sum() / curvature.sum() or 1.0
        self.order, self.gains = (
            [effects[at] for at in whole.order],
            np.divide(whole.gains, dispersion),
        )

    def held_out_raws(self) -> Iterator[np.ndarray]:
        """After each step, outputs × rows: each fold's predictions, as the other folds selected."""
        sizes = np.arange(len(self.order))
        for steps in np.split(sizes, sizes[_STEPS_AT_ONCE::_STEPS_AT_ONCE]):
            raws = np.zeros((len(steps), *self._problem.target.shape))
            for rows, terms, other in zip(self._rows, self._terms, self._others, strict=True):
                coefficients = np.take(other.coefficients, steps, 0, mode="clip")
                raws[..., rows] = np.tensordot(coefficients, terms, 1)
            yield from raws

    def _slopes(self, raw: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """The weighted gradient and curvature of some rows, each as outputs × rows."""
        loss, target = self._problem.loss, self._problem.target[:, rows]
        slopes = [loss.slopes(target, raw, output) for output in range(len(raw))]
        return np.swapaxes(slopes, 0, 1) * self._problem.weights[rows]

    def _systems(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """Per fold, the normal equations of a Newton step, with the right-hand side last."""
        problem, systems = self._problem, []
        for rows, terms in zip(self._rows, self._terms, strict=True):
            raw = np.tensordot(coefficients, terms, 1)
            whitened = problem.loss.whitened(terms, problem.target[:, rows], raw)
            whitened *= np.sqrt(problem.weights[rows])
            whitened = whitened.reshape(len(terms), -1)
            products = whitened @ whitened.T
            right = products @ coefficients + np.tensordot(terms, self._slopes(raw, rows)[0], 2)
            systems.append(np.column_stack([products, right]))
        return systems


class _Selector:
    """One forward selection. Taking a term is a step of Gauss-Jordan elimination."""

    def __init__(self, effects: list[Effect], constants: int, kept: list[Effect]) -> None:
        self.order: list[int] = []
        self.gains: list[float] = []
        self.coefficients: list[np.ndarray] = []  # of all terms, after each step
        # needs[e, f] says that taking effect e means having effect f.
        self._needs = np.array([[set(f) <= set(e) for f in effects] for e in effects])
        self._left = np.ones(len(effects), bool)
        self._waiting = [effects.index(effect) for effect in kept]
        self._fitted = list(range(len(effects), len(effects) + constants))

    def restart(self, system: np.ndarray) -> None:
        """Go on with other normal equations."""
        self._system, self._least = system.copy(), _DEPENDENT * np.abs(system.diagonal())
        self._fitted = [term for term in self._fitted if self._eliminate(term)]

    def step(self) -> bool:
        """Take one more effect, if any is left."""
        squares, products = self._system.diagonal(), self._system[:, -1].clip(0)
        gains = products**2 / np.where(squares > self._least, squares, np.inf)
        self._waiting = self._waiting or self._best(gains[: len(self._left)] * self._left)
        if not self._waiting:
            return False
        term = self._waiting.pop(0)
        self._left[term] = False
        if gains[term] > 0 and self._eliminate(term):
            self._fitted.append(term)
        self.order.append(term)
        self.gains.append(gains[term])
        self.coefficients.append(self._system[:, -1] * np.isin(range(len(gains)), self._fitted))
        return True

    def _best(self, gains: np.ndarray) -> list[int]:
        """The next effect, after any main effects that it lacks. If none gains, a main effect."""
        lacking = self._needs & self._left
        merit = (lacking @ gains) / np.maximum(lacking.sum(axis=1), 1) * (gains > 0)
        if not merit.any():
            return np.flatnonzero(self._left & (self._needs.sum(axis=1) == 1))[:1].tolist()
        best = int(merit.argmax())
        mains = [term for term in np.flatnonzero(lacking[best]).tolist() if term != best]
        return [*sorted(mains, key=lambda term: -gains[term]), best]

    def _eliminate(self, term: int) -> bool:
        """False if the term adds nothing to those that are fitted."""
        if not (square := self._system[term, term]) > self._least[term]:
            return False
        row = self._system[term] / square
        self._system -= np.outer(self._system[:, term], row)
        self._system[term] = row
        return True
