"""The way in to every explanation of a model."""

from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.errors import InputError
from explain_core.explain import dependence, stored
from explain_core.explain.axis import axis_of
from explain_core.explain.case import explain_case, one_row
from explain_core.explain.choices import (
    model_of,
    one_of,
    output_position,
    positions_of,
    rows_of,
)
from explain_core.explain.contributions import moments, term_table, variance_by_cell
from explain_core.explain.decomposition import Decomposition
from explain_core.explain.effects import aggregation, effect_on_grid, purification
from explain_core.explain.grid import Grid, count_on
from explain_core.explain.measure import Measure, Scale
from explain_core.explain.results import (
    By,
    Case,
    Contributions,
    Effect,
    Importance,
    LevelImportance,
    PartialDependence,
    Term,
    Weighting,
)
from explain_core.explain.rows import Rows, RowSet
from explain_core.models.model import Model

_POINTS_PER_AXIS = 40


class Explainer:
    """Exact explanations of a model, computed on every row.

    `model` is a Glassboost model, or a fitted XGBoost, LightGBM, CatBoost or scikit-learn tree
    ensemble. `frame` is a pandas or Dask DataFrame of reference rows, usually the training rows.
    `weighting` says how those rows weigh the cells when effects are purified.

    In every method, `rows` is None for the reference, a boolean mask over it, or another
    DataFrame. `output` is the class to explain in a multiclass model, the first by default.
    """

    def __init__(self, model: Any, frame: Any, weighting: Weighting = "marginal") -> None:
        self.weighting: Weighting = one_of("weighting", weighting, get_args(Weighting))
        self.model: Model = model_of(model, frame)
        self.reference: RowSet = rows_of(self.model, frame)

    def __repr__(self) -> str:
        features = len(self.model.schema.features)
        return f"Explainer({self.model.library}, {features} features, {self.weighting} weighting)"

    def with_weighting(self, weighting: Weighting) -> "Explainer":
        """An explainer of the same model and rows under another weighting."""
        return Explainer(self.model, self.reference, weighting)

    def rows(self, rows: Any = None) -> Any:
        """Code rows once, to pass them as `rows` to many calls."""
        if rows is None:
            return self.reference
        if isinstance(rows, RowSet) or getattr(rows, "ndim", 1) == 2:
            return rows_of(self.model, rows)
        return self.reference.where(rows)

    def predict(
        self, rows: Any = None, scale: Scale = "response", *, output: Level | None = None
    ) -> pd.Series:
        """Each row's prediction for one output, from the ensemble rather than the library."""
        position, model = output_position(self.model, output), self.model
        linked = self._measure(scale, position).scale == "response"

        def predict(part: Rows) -> np.ndarray:
            return (model.respond(part.raw) if linked else part.raw)[[position]]

        return self.rows(rows).table(predict, ["prediction"])["prediction"]

    def partial_dependence(
        self,
        *features: str,
        rows: Any = None,
        scale: Scale = "response",
        output: Level | None = None,
        observed: bool = False,
        curves: int = 0,
    ) -> PartialDependence:
        """The rows' mean prediction with a feature set to each of its cells, missing included.

        Two features give a grid of up to 40 points an axis. `observed` adds the mean real outcome
        per cell, where the scale has one. `curves` adds that many single rows' curves.
        """
        positions, cells = positions_of(self.model, features), self.model.ensemble.cells
        if len(positions) > 2:
            raise InputError("Partial dependence takes one or two features.")
        if len(positions) == 1:
            grids = [Grid.whole(cells, positions[0])]
        else:
            grids = [Grid.of_at_most(_POINTS_PER_AXIS, j, self.reference) for j in positions]
        return self._dependence(grids, self._some(rows), scale, output, observed, curves)

    def partial_dependences(
        self, rows: Any = None, scale: Scale = "response", *, output: Level | None = None
    ) -> dict[str, PartialDependence]:
        """Every feature's partial dependence. On the raw scale, one pass serves them all."""
        chosen, cells = self._some(rows), self.model.ensemble.cells
        return {
            name: self._dependence([Grid.whole(cells, j)], chosen, scale, output, in_bulk=True)
            for j, name in enumerate(self.model.schema.names)
        }

    def effect(
        self,
        *features: str,
        rows: Any = None,
        output: Level | None = None,
        with_main_effects: bool = False,
    ) -> Effect:
        """The purified effect of exactly these features, on the raw scale.

        The reference fixes the effect, and `rows` are only counted into its cells.
        """
        positions, position = (
            positions_of(self.model, features),
            output_position(self.model, output),
        )
        chosen, decomposition = self._some(rows), self._purified(position)
        with_main_effects &= len(positions) > 1
        grids, values = effect_on_grid(decomposition, positions, self.reference, with_main_effects)
        return Effect(
            tuple(axis_of(grid, self.reference, chosen) for grid in grids),
            values,
            count_on(grids, chosen),
            self._measure("raw", position),
            self.weighting,
            len(chosen),
            includes_main_effects=with_main_effects,
        )

    def terms(self, by: By = "effect", *, output: Level | None = None) -> tuple[Term, ...]:
        """The model's features, or the effects that it lists by name and then `higher order`."""
        return self._terms(self.decomposition(output), by)

    def intercept(self, *, output: Level | None = None) -> float:
        """`μ`: the raw prediction less all purified effects."""
        return self.decomposition(output).intercept

    def decomposition(self, output: Level | None = None) -> Decomposition:
        """The purified effects of one output, as look-up tables over the model's cells."""
        return self._purified(output_position(self.model, output))

    def feature_importance(self, rows: Any = None, *, output: Level | None = None) -> Importance:
        """The variance of each feature's contribution over the rows, scaled to sum to 1."""
        return self._importance("feature", rows, output)

    def effect_importance(self, rows: Any = None, *, output: Level | None = None) -> Importance:
        """The variance of each purified effect over the rows, scaled to sum to 1."""
        return self._importance("effect", rows, output)

    def level_importance(
        self,
        feature: str,
        rows: Any = None,
        *,
        output: Level | None = None,
        among: Importance | None = None,
    ) -> LevelImportance:
        """A categorical feature's importance, split by the level of the rows it comes from.

        Passing the same rows' feature importance as `among` saves computing it again.
        """
        (position,), chosen = positions_of(self.model, [feature]), self._some(rows)
        if not self.model.schema.features[position].categorical:
            raise InputError(f"'{feature}' is numeric, so it has no levels.")
        grid = Grid.whole(self.model.ensemble.cells, position)
        total = (among or self.feature_importance(chosen, output=output)).variances.sum()
        variances = variance_by_cell(self.decomposition(output), position, chosen)
        shares = variances[grid.cells] / (total or np.inf)
        axis = axis_of(grid, self.reference, chosen)
        return LevelImportance(axis, shares, count_on([grid], chosen), len(chosen))

    def contributions(
        self,
        rows: Any = None,
        by: By = "feature",
        centered: bool = True,
        *,
        output: Level | None = None,
    ) -> Contributions:
        """Each row's raw prediction, split into a baseline and a term per feature or per effect.

        Centred terms are purified and average zero over the reference, so the baseline is the
        reference's mean raw prediction. Uncentred ones are the trees' own, from their intercept.
        """
        position = output_position(self.model, output)
        chosen = self._some(rows)
        if centered:
            decomposition = self._purified(position)
        else:
            decomposition = aggregation(self.reference, position)
        terms = self._terms(decomposition, by)
        names = [term.name for term in terms]
        table, baseline = term_table(
            decomposition, by, names, chosen, self.reference if centered else None
        )
        return Contributions(by, terms, table, baseline, centered, self._measure("raw", position))

    def case(
        self, row: Any, by: By = "feature", centered: bool = True, *, output: Level | None = None
    ) -> Case:
        """Why one row got its prediction.

        `row` is a one-row DataFrame, a Series, a dict, or a position in the reference.
        """
        chosen, position = one_row(row, self.reference), output_position(self.model, output)
        contributions = self.contributions(chosen, by, centered, output=output)
        measure = self._measure("response", position)
        return explain_case(contributions, chosen, self.reference, position, measure)

    def save_tables(self, path: str | PathLike[str]) -> None:
        """Store the purified tables and the reference's moments, computing them if need be."""
        stored.save(Path(path), self.reference, self.weighting)

    def load_tables(self, path: str | PathLike[str]) -> None:
        """Take what `save_tables` stored for this same model, reference and weighting."""
        stored.load(Path(path), self.reference, self.weighting)

    def _some(self, rows: Any) -> RowSet:
        chosen = self.rows(rows)
        if not len(chosen):
            raise InputError("There are no rows to explain. Choose a wider subgroup.")
        return chosen

    def _purified(self, output: int) -> Decomposition:
        return purification(self._some(None), self.weighting, output)

    def _measure(self, scale: Scale, output: int) -> Measure:
        scale = one_of("scale", scale, get_args(Scale))
        return Measure.of(self.model.schema.target, self.model.link, scale, output)

    def _terms(self, decomposition: Decomposition, by: By) -> tuple[Term, ...]:
        features = self.model.schema.features
        terms = decomposition.terms(one_of("by", by, get_args(By)))
        return tuple(Term(tuple(features[j] for j in term)) for term in terms)

    def _importance(self, by: By, rows: Any, output: Level | None) -> Importance:
        position, chosen = output_position(self.model, output), self._some(rows)
        decomposition = self._purified(position)
        terms, variances = self._terms(decomposition, by), moments(decomposition, by, chosen)[1]
        order = np.argsort(-variances, kind="stable")
        ranked = tuple(terms[term] for term in order)
        return Importance(by, ranked, variances[order], self._measure("raw", position), len(chosen))

    def _dependence(
        self,
        grids: list[Grid],
        rows: RowSet,
        scale: Scale,
        output: Level | None,
        observed: bool = False,
        curves: int = 0,
        in_bulk: bool = False,
    ) -> PartialDependence:
        position = output_position(self.model, output)
        measure, linked = self._measure(scale, position), scale == "response"
        average, baseline = dependence.average(grids, rows, position, linked)
        outcomes = own_curves = None
        if observed:
            outcomes = dependence.observed_means(grids, rows, position, linked)
        if curves > 0:
            own_curves = dependence.row_curves(grids, rows.sample(curves), position, linked)
        axes = tuple(axis_of(grid, self.reference, rows, not in_bulk) for grid in grids)
        counts = count_on(grids, rows)
        return PartialDependence(
            axes, average, counts, baseline, measure, len(rows), outcomes, own_curves
        )
