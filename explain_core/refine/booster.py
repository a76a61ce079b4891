"""Boosts the tables of chosen main effects and pairs, straight from binned rows.

A tree takes the best cut. A step here takes every cut, each by how likely it is to be the true one.
So noisy rows give smooth curves, and clear ones give sharp curves. Effects take steps while their
evidence passes a threshold, which falls from sweep to sweep. The strong are thus fitted first.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explain_core.engine.blocks import kernel, map_blocks, subroutine
from explain_core.refine.bins import Binning
from explain_core.refine.losses import Loss, SquaredError

_RATE, _STEPS_PER_SWEEP = 0.4, 8
_THRESHOLD, _FIRST_FALL, _FALL = 30.0, 0.6, 0.85  # at sweep 0, and per sweep before and after it
# Before this sweep each step has evidence behind it, so a held-out loss that rises is bad luck.
_FEWEST_SWEEPS, _PATIENCE = 24, 4
_LEAST_GAIN = 2e-5  # as a share of all that the loss has fallen
_PRIOR_ROWS = 10  # a level's mean target is pulled to the overall one as if by so many
_CLEAR_ORDER = 5.0  # the levels' χ², for each of them, beyond which they are put in order
_NEGLIGIBLE = 10.0  # a cut with this much less evidence than the best is left out of a step


@dataclass(frozen=True)
class Recipe:
    """How fine the tables are, and how readily they follow few rows."""

    main_bins: int
    pair_bins: int
    leading_bins: int  # in pairs, for the two features of the first pair
    ridge: float  # in rows: each side of a cut is pulled to zero as if by so many
    temperature: float  # below 1, a step favours the best cuts more than their evidence does
    main_windows: tuple[int, ...]  # the lengths of the runs of bins that can move alone
    pair_windows: tuple[int, ...]
    sweeps: int  # the most
    rows_to_stop_on: int  # folds are fitted until they hold out so many between them


SMOOTH = Recipe(64, 32, 32, 60.0, 1.5, (), (), 60, 20_000)
SHARP = Recipe(255, 24, 128, 6.0, 0.8, (1, 4), (2, 8, 24), 70, 8_000)


class Side(NamedTuple):
    """One axis of a table: each row's bin, and the ways to part the bins in two.

    Way `s` sets the bins `order[runs[s, 0] : runs[s, 1]]` against the rest. `runs[s, 2]` is 1 or -1
    if they may only move up or down against it, and otherwise 0.
    """

    codes: np.ndarray
    order: np.ndarray
    runs: np.ndarray
    categorical: bool = False

    @classmethod
    def of(
        cls, bins: Binning, values: np.ndarray, direction: int, windows: Sequence[int]
    ) -> "Side":
        """Every cut, window and level, and each bin off the axis that holds rows."""
        codes, ordinary, categorical = bins.code(values), bins.ordinary, bins.feature.categorical
        alone: list[int] = np.flatnonzero(np.bincount(codes)).tolist()
        runs = [(at, at + 1, 0) for at in alone if at >= ordinary or categorical]
        if not categorical:
            runs += [(0, end, -direction) for end in range(1, ordinary)]
            for length in () if direction else windows:
                runs += [(at, at + length, 0) for at in range(1, ordinary - length, length)]
        every = np.array(runs or [(0, bins.size, 0)], np.int64)
        return cls(codes, np.arange(bins.size, dtype=np.int64), every, categorical)

    @classmethod
    def flat(cls, rows: int) -> "Side":
        """The second axis of a main effect, which has one bin."""
        return cls(
            np.zeros(rows, np.uint32), np.zeros(1, np.int64), np.array([(0, 1, 0)], np.int64)
        )

    @property
    def size(self) -> int:
        """How many bins there are."""
        return len(self.order)

    def ranked(self, target: np.ndarray, weights: np.ndarray) -> "Side":
        """With levels in the order of their mean target, so that like ones can move together."""
        if not self.categorical or len(target) > 1 or len(self.runs) < 4:
            return self
        seen, prior = self.runs[:, 0], _PRIOR_ROWS * weights.mean()
        excess = weights * (target[0] - np.average(target[0], weights=weights))
        sums = np.bincount(self.codes, excess)
        means = sums / (np.bincount(self.codes, weights) + prior)
        # An order that is mostly luck would let a step fit that luck in all the levels at once.
        if (sums @ means) * weights.sum() <= _CLEAR_ORDER * len(seen) * (excess @ excess):
            return self
        order = self.order.copy()
        order[seen] = seen[np.argsort(means[seen], kind="stable")]
        lower = np.array([(0, end, 0) for end in seen[2:-1]], np.int64)
        return self._replace(order=order, runs=np.vstack([self.runs, lower]))


Sides = tuple[Side, Side]


class Booster:
    """One fit. Rows of weight 0 teach nothing, but `raw` holds their predictions too.

    `tables[e]` is outputs × bins × bins, for the effect whose axes are `effects[e]`. The fit starts
    from the target's mean, or goes on from another fit's `raw`.
    """

    def __init__(
        self,
        effects: Sequence[Sides],
        loss: Loss,
        target: np.ndarray,
        weights: np.ndarray,
        recipe: Recipe,
        raw: np.ndarray | None = None,
    ) -> None:
        distinct = {id(side): side for sides in effects for side in sides}
        ranked = {key: side.ranked(target, weights) for key, side in distinct.items()}
        self.effects = [(ranked[id(down)], ranked[id(across)]) for down, across in effects]
        self.weights, self.recipe = weights, recipe
        self.loss, self.target = loss, target
        self.intercepts = loss.start(target @ weights / weights.sum())
        self.raw = np.zeros(target.shape) + (self.intercepts[:, None] if raw is None else raw)
        self.tables = [np.zeros((len(target), down.size, across.size)) for down, across in effects]
        self._rows = np.count_nonzero(weights)
        self._evidence = np.full((len(target), len(effects)), np.inf)
        # The first threshold is one that only an effect with a few percent of the signal passes.
        self.sweeps = min(0, math.floor(math.log(self._rows / 50 / _THRESHOLD, _FIRST_FALL)))

    def run(self, sweeps: int) -> None:
        """Go round the effects until this sweep is reached."""
        while self.sweeps < sweeps:
            threshold = _THRESHOLD * (_FIRST_FALL if self.sweeps < 0 else _FALL) ** self.sweeps
            for output, evidence in enumerate(self._evidence):
                state = None
                for at, (_, across) in enumerate(self.effects):
                    # A pair's step has more freedom, so luck alone gives it more evidence.
                    needed = threshold * min(across.size, 2)
                    if 3 * evidence[at] + 3 > needed:
                        state = state or self._state(output)
                        table, sides = self.tables[at][output], self.effects[at]
                        evidence[at] = _boost(*sides, table, state, needed, _STEPS_PER_SWEEP)
            self.sweeps += 1

    def start_all(self) -> None:
        """Give one step to each effect that has had none, so that it is in the model."""
        for output in range(len(self.raw)):
            state = self._state(output)
            for sides, table in zip(self.effects, self.tables, strict=True):
                if not table[output].any():
                    _boost(*sides, table[output], state, -np.inf, 1)

    def screen(self, effects: Sequence[Sides]) -> np.ndarray:
        """The evidence for each of some further effects, in what this fit has left unexplained."""
        evidence = np.zeros(len(effects))
        for output in range(len(self.raw)):
            state = self._state(output)
            evidence += [_boost(*sides, np.zeros((0, 0)), state, np.inf, 1) for sides in effects]
        return evidence

    @property
    def dispersion(self) -> float:
        """Twice a fall in the loss, divided by this, is a χ²."""
        return self._state(0).dispersion

    def information(self) -> np.ndarray:
        """Outputs × rows. Moving the raw predictions by `d` has a χ² of `Σ information·d²`."""
        states = map(self._state, range(len(self.raw)))
        return np.array([state.curvature / state.dispersion for state in states])

    def _state(self, output: int) -> "_State":
        gradient, curvature = (
            self.weights * part for part in self.loss.slopes(self.target, self.raw, output)
        )
        total = curvature.sum() or 1.0
        # Measured rather than assumed, which makes the weights' own scale irrelevant.
        dispersion = float(np.einsum("i,i", gradient, gradient) / total) or 1.0
        ridge = self.recipe.ridge * total / self._rows
        heat, reach = self.recipe.temperature, self.loss.reach
        return _State(gradient, curvature, self.raw[output], dispersion, ridge, heat, reach)


def stop_on_folds(boosters: Sequence[Booster], weights: np.ndarray) -> tuple[int, float]:
    """Run fits side by side until their loss on the rows that each holds out stops falling.

    `weights` are those of all rows. Gives the best sweep and its loss, and leaves the fits as they
    were then.
    """
    rows = [np.flatnonzero(booster.weights < weights) for booster in boosters]

    def loss_after(sweeps: int) -> float:
        def advance(block: slice) -> float:
            booster, own = boosters[block.start], rows[block.start]
            booster.run(sweeps)
            losses = booster.loss.values(booster.target[:, own], booster.raw[:, own])
            return float((losses * weights[own]).sum())

        return sum(map_blocks(advance, len(boosters), 1))

    first = loss_after(min(booster.sweeps for booster in boosters))
    best, least, states = 0, np.inf, []
    for sweeps in range(_FEWEST_SWEEPS, boosters[0].recipe.sweeps + 1):
        if (loss := loss_after(sweeps)) < least - _LEAST_GAIN * abs(first - loss):
            best, least = sweeps, loss
            states = [(fit.raw.copy(), [table.copy() for table in fit.tables]) for fit in boosters]
        elif sweeps - best >= _PATIENCE:
            break
    for booster, (raw, tables) in zip(boosters, states, strict=True):
        booster.raw, booster.tables = raw, tables
    return best, least


def warm_up() -> None:
    """Compile the kernel ahead of its first use. numba keeps it on disk."""
    flat = Side.flat(1)
    Booster([(flat, flat)], SquaredError(), np.zeros((1, 1)), np.ones(1), SMOOTH).start_all()


class _State(NamedTuple):
    """The loss of one output as a parabola per row. Steps keep `gradient` and `raw` up to date."""

    gradient: np.ndarray
    curvature: np.ndarray
    raw: np.ndarray
    dispersion: float
    ridge: float
    temperature: float
    reach: float


@kernel
def _boost(
    down: Side, across: Side, table: np.ndarray, state: _State, needed: float, steps: int
) -> float:
    """Add up to `steps` steps to one table, each while its evidence reaches `needed`.

    A way to part each axis gives four quadrants, with Newton's values `v = G / (H + ridge)` and the
    log-likelihood ratio `L = Σ v·G / (2·dispersion)`. A step is the mean of all ways' values,
    weighted by `exp(L / temperature)`, and its evidence is `temperature` times the log of those
    weights' mean. The rows are read once, since steps need only their sums per entry of the table.
    Gives the last evidence.

    `down` and `across` hold each row's bin along the table's two axes, and `state` one value per
    row in each array. `table` is down's bins × across's, and is changed in place.
    """
    height, width = len(down.order), len(across.order)
    sums, stride = np.zeros((height * width, 2)), np.uint64(width)
    for row in range(len(state.raw)):
        entry = down.codes[row] * stride + across.codes[row]
        sums[entry, 0] += state.gradient[row]
        sums[entry, 1] += state.curvature[row]

    change, running = np.zeros(height * width), np.zeros((height + 1, width + 1, 2))
    ratios = np.empty((len(down.runs), len(across.runs), 5))  # each with its quadrants' values
    evidence, taken = 0.0, 0
    while taken < steps:
        for i in range(height):
            gradient = curvature = 0.0
            for j in range(width):
                at = down.order[i] * width + across.order[j]
                gradient += sums[at, 0] - sums[at, 1] * change[at]
                curvature += sums[at, 1]
                running[i + 1, j + 1, 0] = running[i, j + 1, 0] + gradient
                running[i + 1, j + 1, 1] = running[i, j + 1, 1] + curvature
        scale = 1 / (2 * state.dispersion * state.temperature)
        best = _rate_ways(running, down.runs, across.runs, state.ridge, scale, ratios)
        corners = np.zeros((height + 1, width + 1))
        total = _add_ways(ratios, best, down.runs, across.runs, corners)
        evidence = state.temperature * (best + np.log(total * 5 / ratios.size))
        if evidence < needed:
            break
        for i in range(height):
            step = 0.0
            for j in range(width):
                step += corners[i, j]
                corners[i, j] = step + (corners[i - 1, j] if i else 0.0)
                change[down.order[i] * width + across.order[j]] += _RATE * corners[i, j] / total
        taken += 1

    if taken:
        for at in range(len(change)):
            change[at] = min(max(change[at], -state.reach), state.reach)
            table[at // width, at % width] += change[at]
        for row in range(len(state.raw)):
            moved = change[down.codes[row] * stride + across.codes[row]]
            state.gradient[row] -= state.curvature[row] * moved
            state.raw[row] += moved
    return evidence


@subroutine
def _rate_ways(
    running: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    ridge: float,
    scale: float,
    ratios: np.ndarray,
) -> float:
    """Fill in each way's `scale · Σ v·G` and its quadrants' values, and give the greatest ratio.

    `running` holds cumulative sums of the gradient and the curvature. In a name such as `g10`, the
    digits say whether the quadrant lies inside the run down, and inside the run across.
    """
    height, width, best = running.shape[0] - 1, running.shape[1] - 1, 0.0
    g_all, h_all = running[height, width, 0], running[height, width, 1]
    for s in range(len(down)):
        top, bottom, way_down = np.uint64(down[s, 0]), np.uint64(down[s, 1]), down[s, 2]
        g_down = running[bottom, width, 0] - running[top, width, 0]
        h_down = running[bottom, width, 1] - running[top, width, 1]
        for t in range(len(across)):
            left, right, way = np.uint64(across[t, 0]), np.uint64(across[t, 1]), across[t, 2]
            g11 = running[bottom, right, 0] - running[top, right, 0]
            g11 -= running[bottom, left, 0] - running[top, left, 0]
            h11 = running[bottom, right, 1] - running[top, right, 1]
            h11 -= running[bottom, left, 1] - running[top, left, 1]
            g01 = running[height, right, 0] - running[height, left, 0] - g11
            h01 = running[height, right, 1] - running[height, left, 1] - h11
            g10, h10 = g_down - g11, h_down - h11
            g00, h00 = g_all - g_down - g01, h_all - h_down - h01
            v11, v10 = g11 / (h11 + ridge), g10 / (h10 + ridge)
            v01, v00 = g01 / (h01 + ridge), g00 / (h00 + ridge)
            if way_down or way:
                # Quadrants in the wrong order share a value. If that is not enough, none moves.
                if way_down * (v11 - v01) < 0:
                    v11 = v01 = (g11 + g01) / (h11 + h01 + ridge)
                if way_down * (v10 - v00) < 0:
                    v10 = v00 = (g10 + g00) / (h10 + h00 + ridge)
                if way * (v11 - v10) < 0:
                    v11 = v10 = (g11 + g10) / (h11 + h10 + ridge)
                if way * (v01 - v00) < 0:
                    v01 = v00 = (g01 + g00) / (h01 + h00 + ridge)
                if way_down * (v11 - v01) < 0 or way_down * (v10 - v00) < 0:
                    v11 = v10 = v01 = v00 = 0.0
            ratio = scale * (v11 * g11 + v10 * g10 + v01 * g01 + v00 * g00)
            ratios[s, t, 0], ratios[s, t, 1], ratios[s, t, 2] = ratio, v11, v10
            ratios[s, t, 3], ratios[s, t, 4] = v01, v00
            best = ratio if ratio > best or s + t == 0 else best
    return best


@subroutine
def _add_ways(
    ratios: np.ndarray, best: float, down: np.ndarray, across: np.ndarray, corners: np.ndarray
) -> float:
    """Add the corners of each way's quadrants, weighted by its likelihood. Gives their sum."""
    total = 0.0
    for s in range(len(down)):
        top, bottom = np.uint64(down[s, 0]), np.uint64(down[s, 1])
        for t in range(len(across)):
            if ratios[s, t, 0] < best - _NEGLIGIBLE:
                continue
            left, right = np.uint64(across[t, 0]), np.uint64(across[t, 1])
            weight = np.exp(ratios[s, t, 0] - best)
            v11, v10 = weight * ratios[s, t, 1], weight * ratios[s, t, 2]
            v01, v00 = weight * ratios[s, t, 3], weight * ratios[s, t, 4]
            total += weight
            corners[0, 0] += v00
            corners[top, 0] += v10 - v00
            corners[bottom, 0] -= v10 - v00
            corners[0, left] += v01 - v00
            corners[0, right] -= v01 - v00
            together = v11 - v10 - v01 + v00
            corners[top, left] += together
            corners[bottom, left] -= together
            corners[top, right] -= together
            corners[bottom, right] += together
    return total
