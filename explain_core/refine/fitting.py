"""Fits a chosen set of effects, and makes an ensemble of their tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np

from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.rewriting import ensemble_of, table_leaves
from explain_core.refine.bins import Binning, cuts_around_codes
from explain_core.refine.booster import Booster, Recipe, Side, Sides, stop_on_folds
from explain_core.refine.effects import Effect
from explain_core.refine.merging import FittedTable, fewest_bands
from explain_core.refine.problem import Problem

_FEWEST_ROWS, _LEAST_SHARE = 10, 0.01  # a twin's band must have one or the other
# As a χ². With next to no noise, every difference would be noticed, and no bands would merge.
_CLEAREST_SIGNAL = 80_000


@dataclass(frozen=True, eq=False)
class TableFit:
    """The fit of some effects, on the bins of each feature's main effect and of its pairs."""

    problem: Problem
    effects: list[Effect]
    recipe: Recipe
    fine: dict[int, Binning]
    coarse: dict[int, Binning]  # each cut is a cut of `fine` too
    sweeps: int = 0

    @classmethod
    def of(
        cls, problem: Problem, effects: list[Effect], recipe: Recipe, bands: int | None
    ) -> "TableFit":
        """With `bands`, a first fit finds where each number's few edges should lie."""
        # The strongest pair, such as latitude with longitude, has detail that others lack.
        leading = next((effect for effect in effects if len(effect) == 2), ())
        coarse = {
            j: problem.bins(j, recipe.leading_bins if j in leading else recipe.pair_bins)
            for j, *paired in effects
            if not paired
        }
        fine = {
            j: replace(own, cuts=np.union1d(own.cuts, problem.bins(j, recipe.main_bins).cuts))
            for j, own in coarse.items()
        }
        fit = cls(problem, effects, recipe, fine, coarse)._stopped()
        if bands is None:
            return fit
        _, tables = fit._tables(problem.weights)
        few = {j: fewest_bands(tables, j, own, bands) for j, own in fine.items()}
        # These edges have seen all folds, which would therefore stop too late.
        return replace(fit, fine=few, coarse=few)

    def ensemble(self, weights: np.ndarray) -> Ensemble:
        """Fit the training rows with these weights, and merge the bands that barely differ."""
        intercepts, fitted = self._tables(weights)
        tables = [table.coarsened() for table in fitted]
        parent = self.problem.model
        cuts = list(map(cuts_around_codes, parent.schema.features))
        for table in tables:
            for j, bins in zip(table.features, table.bins, strict=True):
                cuts[j] = np.union1d(cuts[j], bins.cuts)
        cells = Cells(cuts, parent.ensemble.cells.levels)
        examples = [own[:size] for own, size in zip(cells.examples(), cells.sizes, strict=True)]

        def leaves(table: FittedTable, output: int) -> Leaves:
            axes = (
                own.code(examples[j]) for j, own in zip(table.features, table.bins, strict=True)
            )
            return table_leaves(table.features, table.values[output][np.ix_(*axes)], cells)

        outputs = ([leaves(table, output) for table in tables] for output in range(len(intercepts)))
        return ensemble_of(cells, intercepts, outputs)

    @cached_property
    def _sides(self) -> list[Sides]:
        return self.problem.sides(self.effects, self.fine, self.coarse, self.recipe)

    def _stopped(self) -> "TableFit":
        """With as many sweeps as the folds find best."""
        folds, weights = self.problem.folds, self.problem.weights
        held_out = np.cumsum([held.sum() for held in folds])
        enough = np.searchsorted(held_out, self.recipe.rows_to_stop_on) + 1
        fits = [self._booster(weights * ~held) for held in folds[:enough]]
        return replace(self, sweeps=stop_on_folds(fits, weights)[0])

    def _booster(self, weights: np.ndarray) -> Booster:
        return Booster(self._sides, self.problem.loss, self.problem.target, weights, self.recipe)

    def _tables(self, weights: np.ndarray) -> tuple[np.ndarray, list[FittedTable]]:
        """The intercepts, and each effect's table."""
        booster = self._booster(weights)
        booster.run(self.sweeps)
        booster.start_all()
        information = booster.information()
        signal = (information * np.square(booster.raw - booster.intercepts[:, None])).sum()
        fitted = partial(self._fitted, information / max(1, signal / _CLEAREST_SIGNAL))
        return booster.intercepts, list(map(fitted, self.effects, self._sides, booster.tables))

    def _fitted(
        self, information: np.ndarray, effect: Effect, sides: Sides, values: np.ndarray
    ) -> FittedTable:
        bins = tuple((self.fine if len(effect) == 1 else self.coarse)[j] for j in effect)
        values = values.reshape(len(values), *(own.size for own in bins))
        entry = sides[0].codes * sides[1].size + sides[1].codes
        joint = np.reshape(
            [np.bincount(entry, own, values[0].size) for own in information], values.shape
        )
        total, shares = joint.sum() or 1.0, []
        for axis, own in enumerate(bins, 1):
            shares.append(np.moveaxis(joint, axis, 0).reshape(own.size, -1).sum(axis=1) / total)
            # What no training row had, such as a gap or a new level, counts as the average.
            off_axis = (np.arange(own.size) >= own.ordinary) | own.feature.categorical
            lines = np.moveaxis(values, axis, 0)
            lines[off_axis & (shares[-1] == 0)] = np.tensordot(shares[-1], lines, 1)
        # Means under a product of weights keep a direction, and are defined where no rows lie.
        product = total / len(values) * reduce(np.multiply.outer, (own + 1e-9 for own in shares))
        mix = 1.0 if any(own.feature.name in self.problem.directions for own in bins) else 1e-3
        fill = tuple(map(self._fill, sides[: len(effect)]))
        return FittedTable(effect, bins, values, mix * product + (1 - mix) * joint, fill)

    def _fill(self, side: Side) -> np.ndarray:
        """Each bin's rows, in units of the least that a band needs.

        Outcomes are noisy, so few rows move a band only if they are clear. A twin's targets are
        not, and a band of one row would take on all that the twin lacks for that row.
        """
        if not self.problem.imitates:
            return np.ones(side.size)
        counts = np.bincount(side.codes, self.problem.weights > 0, side.size)
        return counts / min(_FEWEST_ROWS, _LEAST_SHARE * counts.sum())


def with_mean(
    ensemble: Ensemble,
    raw: np.ndarray,
    respond: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
    wanted: np.ndarray,
) -> Ensemble:
    """Move the intercepts so that the weighted mean of `respond(raw)` is `wanted`, per output."""
    from scipy.optimize import least_squares

    shares = weights / weights.sum()
    step = float(raw.std()) or float(np.abs(raw).max()) or 1.0

    def means(move: np.ndarray) -> np.ndarray:
        return respond(raw + step * move[:, None]) @ shares

    still = np.zeros(len(raw))
    # In these units the problem looks alike whatever the target's scale and the link.
    unit = np.abs(means(still + np.eye(len(raw))[0] / 100) - means(still)).max() * 100 or 1.0
    found = least_squares(lambda move: (means(move) - wanted) / unit, still + 1e-3, gtol=1e-14)
    return replace(ensemble, intercepts=ensemble.intercepts + step * found.x)
