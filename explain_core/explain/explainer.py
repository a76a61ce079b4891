"""The way in to every explanation of a model."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.related import with_partners
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.explain import dependence, segments, stored
from explain_core.explain.axis import axis_of
from explain_core.explain.case import explain_case, one_row, typical_values
from explain_core.explain.choices import (
    model_of,
    one_of,
    output_position,
    positions_of,
    rows_of,
)
from explain_core.explain.contributions import (
    Attribution,
    RawTerms,
    attribution_for,
    change_in_response,
    mean_sizes,
    moments,
    raw_table,
    response_table,
    variance_by_cell,
)
from explain_core.explain.decomposition import Decomposition
from explain_core.explain.effects import aggregation, effect_on_grid, main_effects_on, purification
from explain_core.explain.grid import Grid, tally_on
from explain_core.explain.levers import Levers, Limits, best_changes
from explain_core.explain.measure import Measure, Scale
from explain_core.explain.results import (
    AccumulatedEffect,
    By,
    Case,
    Contributions,
    Drivers,
    Effect,
    Importance,
    LevelImportance,
    PartialDependence,
    Segments,
    Standouts,
    Term,
    Weighting,
)
from explain_core.explain.rows import Rows, RowSet, Weight
from explain_core.models.bands import Curve
from explain_core.models.model import Model
from explain_core.models.origins import Adopted

_POINTS_PER_AXIS = 40
_TIED_ROWS = 500  # enough to tell which features go closely together
Band = tuple[np.ndarray, np.ndarray] | None


class Explainer:
    """Exact explanations of a model, computed on every row.

    `model` is a Glassboost model, or a fitted XGBoost, LightGBM, CatBoost or scikit-learn tree
    ensemble. `frame` is a pandas or Dask DataFrame of reference rows, usually the training rows.
    `weighting` says how those rows weigh the cells when effects are purified.

    Each row counts by the model's weight or exposure column. `weight` names another column, or is
    False to let all rows count alike.

    In every method, `rows` is None for the reference, a boolean mask over it, or another
    DataFrame. `output` is the class to explain in a multiclass model, the first by default.
    """

    def __init__(
        self, model: Any, frame: Any, weighting: Weighting = "marginal", *, weight: Weight = None
    ) -> None:
        self.weighting: Weighting = one_of("weighting", weighting, get_args(Weighting))
        column = weight if isinstance(weight, str) else None
        self.model: Model = model_of(model, frame, column, partners=False)
        self.reference: RowSet = rows_of(self.model, frame, weight)
        if weight:
            self.reference.check_weights()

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
            return rows_of(self.model, rows, self.reference.weighed_by)
        return self.reference.where(rows)

    def predict(
        self, rows: Any = None, scale: Scale = "response", *, output: Level | None = None
    ) -> pd.Series:
        """Each row's prediction for one output, from the ensemble rather than the library."""
        position = output_position(self.model, output)
        linked = self._measure(scale, position).scale == "response"

        def predict(part: Rows) -> np.ndarray:
            return (part.response() if linked else part.raw)[[position]]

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
        per cell, where the scale has one, and the mean prediction of the same rows. `curves` adds
        that many single rows' curves.
        """
        positions, chosen = positions_of(self.model, features), self._weighed(rows)
        if len(positions) > 2:
            raise InputError("Partial dependence takes one or two features.")
        if len(positions) == 1:
            grids = [Grid.shown(positions[0], self.reference)]
        else:
            grids = [Grid.of_at_most(_POINTS_PER_AXIS, j, self.reference) for j in positions]
        own = output_position(self.model, output)
        return self._dependence(grids, chosen, own, self._measure(scale, own), observed, curves)

    def partial_dependences(
        self, rows: Any = None, scale: Scale = "response", *, output: Level | None = None
    ) -> dict[str, PartialDependence]:
        """Every feature's partial dependence. On the raw scale, one pass serves them all."""
        chosen, own = self._weighed(rows), output_position(self.model, output)
        measure, names = self._measure(scale, own), self.model.features
        grids = [Grid.shown(j, self.reference) for j in range(len(names))]
        return {
            name: self._dependence([grid], chosen, own, measure, in_bulk=True)
            for name, grid in zip(names, grids, strict=True)
        }

    def accumulated_effect(
        self,
        feature: str,
        rows: Any = None,
        scale: Scale = "response",
        *,
        output: Level | None = None,
    ) -> AccumulatedEffect:
        """Accumulated local effects: at each cut, the mean jump of the rows beside it, summed.

        Unlike partial dependence, it moves no row far from its own value, so it asks the model
        about no combination that never occurs. Levels are taken in their listed order.
        """
        (position,), chosen = positions_of(self.model, [feature]), self._weighed(rows)
        own, grid = output_position(self.model, output), Grid.shown(position, self.reference)
        measure, linked = self._measure(scale, own), scale == "response"
        values = dependence.accumulated(grid, chosen, own, linked)
        baseline = (chosen.mean_response if linked else chosen.average(attrgetter("raw")))[own]
        return AccumulatedEffect(values, float(baseline), **self._on([grid], chosen, measure))

    def segments(
        self, feature: str | None = None, rows: Any = None, *, output: Level | None = None
    ) -> Segments | Standouts:
        """The subgroups of one or two conditions in which a feature acts most differently.

        They are judged on the raw scale, so an additive model has none. Without a feature, they
        are the subgroups whose mean prediction differs most.
        """
        own, chosen = output_position(self.model, output), self._weighed(rows)
        if feature is None:
            return segments.standouts(chosen, own)
        (position,) = positions_of(self.model, [feature])
        grid = Grid.shown(position, self.reference)
        found = segments.segments_of(grid, self.reference, chosen, own)
        return replace(found, partners=self._partners([position]))

    def partners(self, *features: str) -> tuple[Feature, ...]:
        """The other features that go closely with any of these, the closest first."""
        return self._partners(positions_of(self.model, features))

    def typical_values(self) -> dict[str, Level]:
        """Each feature's weighted median or heaviest level in the reference. NaN is missing."""
        return typical_values(self._weighed(None))

    def effect(
        self,
        *features: str,
        rows: Any = None,
        output: Level | None = None,
        with_main_effects: bool = False,
        scale: Scale = "raw",
    ) -> Effect:
        """The purified effect of exactly these features.

        The reference fixes the effect, and `rows` are only counted into its cells. On the response
        scale, a main effect is the change in the reference's mean prediction when every row's own
        value of it is swapped for the cell's. An interaction is what it adds to its main effects.
        """
        positions, own = positions_of(self.model, features), output_position(self.model, output)
        chosen, measure, reference = self._weighed(rows), self._measure(scale, own), self.reference
        linked, is_main = scale == "response", len(positions) == 1
        outputs = reference.link.coupled(own, self.model.outputs) if linked else [own]
        purified = [self._purified(each) for each in outputs]
        with_main_effects &= not is_main
        # Under a link, how much an interaction changes depends on where its main effects are.
        needs_mains = with_main_effects or (linked and reference.link.shape != "linear")
        grids, effects = effect_on_grid(purified, positions, reference, own_cuts=not needs_mains)
        mains = main_effects_on(purified, grids) if needs_mains and not is_main else 0 * effects
        effects, band = effects + mains, None
        values = effects[0]
        if len(outputs) == 1 and self.weighting == "marginal":
            band = self._band(values, "effect", grids, own)
        if linked:
            change = change_in_response(grids, effects, reference, own)
            values = change(effects) - (0 if is_main or with_main_effects else change(mains))
            band = band and (change(band[0][None]), change(band[1][None]))
        fields = self._on(grids, chosen, measure, band)
        return Effect(values, self.weighting, includes_main_effects=with_main_effects, **fields)

    def terms(self, by: By = "effect", *, output: Level | None = None) -> tuple[Term, ...]:
        """The model's features, or the effects that it lists by name and then `higher order`."""
        return self._terms(self.decomposition(output).terms(one_of("by", by, get_args(By))))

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

    def drivers(self, rows: Any = None, *, output: Level | None = None) -> Drivers:
        """How far each feature typically moves a prediction: its mean absolute contribution.

        The sizes are in the target's units: chances, or amounts.
        """
        own, chosen = output_position(self.model, output), self._weighed(rows)
        terms = RawTerms.of(self._weighed(None), self.weighting, "feature", own)
        attribution = attribution_for(chosen, self.reference, terms, own, quick=True)
        sizes = chosen.remember(
            ("drivers", own, terms.key), lambda: mean_sizes(attribution, chosen)
        )
        order = np.argsort(-sizes, kind="stable")
        return Drivers(
            self._terms([terms.terms[at] for at in order]),
            sizes[order],
            attribution.average,
            self._measure("response", own),
            len(chosen),
            attribution.exact,
            mass=chosen.mass,
            weight=chosen.weight,
        )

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
        (position,), chosen = positions_of(self.model, [feature]), self._weighed(rows)
        if not self.model.schema.features[position].categorical:
            raise InputError(f"'{feature}' is numeric, so it has no levels.")
        grid = Grid.whole(self.model.ensemble.cells, position)
        total = (among or self.feature_importance(chosen, output=output)).variances.sum()
        variances = variance_by_cell(self.decomposition(output), position, chosen)
        shares = variances[grid.cells] / (total or np.inf)
        axis = axis_of(grid, self.reference, chosen)
        counts, masses = tally_on([grid], chosen)
        return LevelImportance(
            axis, shares, counts, masses, len(chosen), mass=chosen.mass, weight=chosen.weight
        )

    def contributions(
        self,
        rows: Any = None,
        by: By = "feature",
        centered: bool = True,
        *,
        output: Level | None = None,
        scale: Scale = "raw",
    ) -> Contributions:
        """Each row's prediction, split into a baseline and a term per feature or per effect.

        On the response scale the terms are chances or amounts, and the baseline is the reference's
        average prediction. On the raw scale, centred terms are purified and average zero over the
        reference, so the baseline is its mean raw prediction. Uncentred ones are the trees' own,
        from their intercept.
        """
        own = output_position(self.model, output)
        return self._contributions(self._some(rows), by, centered, own, scale)

    def attribution(self, output: Level | None = None) -> Attribution:
        """What gives any block of coded rows its features' contributions on the response scale."""
        own = output_position(self.model, output)
        terms = RawTerms.of(self._weighed(None), self.weighting, "feature", own)
        return Attribution.of(self.reference, terms, own)

    def case(
        self,
        row: Any,
        by: By = "feature",
        centered: bool = True,
        *,
        output: Level | None = None,
        scale: Scale = "raw",
    ) -> Case:
        """Why one row got its prediction. The arguments are those of `contributions`.

        `row` is a one-row DataFrame, a Series, a dict, or a position in the reference.
        """
        reference, own = self._weighed(None), output_position(self.model, output)
        chosen = one_row(row, reference)
        contributions = self._contributions(chosen, by, centered, own, scale)
        return explain_case(contributions, chosen, reference, own)

    def levers(
        self,
        rows: Any,
        features: Sequence[str],
        direction: int = -1,
        changes: int = 2,
        *,
        limits: Limits | None = None,
        output: Level | None = None,
    ) -> Levers:
        """For each row, the best new values of at most `changes` of these features.

        `direction` is -1 to lower the prediction and +1 to raise it. New values occur in the
        reference, and lie within each feature's `limits`. They are the model's view, not a cause.
        """
        chosen = self._some(rows)
        return best_changes(self.reference, chosen, features, direction, changes, limits, output)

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

    def _weighed(self, rows: Any) -> RowSet:
        """Rows that have a mean."""
        chosen = self._some(rows)
        if not chosen.mass > 0:
            raise InputError(
                f"'{chosen.weight}' is 0 in all these rows, so none of them counts. "
                "Correct that column, or choose other rows."
            )
        return chosen

    def _purified(self, output: int) -> Decomposition:
        return purification(self._weighed(None), self.weighting, output)

    def _measure(self, scale: Scale, output: int) -> Measure:
        scale = one_of("scale", scale, get_args(Scale))
        return Measure.for_model(self.model, scale, output)

    def _terms(self, terms: list[tuple[int, ...]]) -> tuple[Term, ...]:
        features = self.model.schema.features
        return tuple(Term(tuple(features[j] for j in term)) for term in terms)

    def _partners(self, positions: list[int], measured: bool = True) -> tuple[Feature, ...]:
        """From the schema, or if `measured`, from the rows for a model that came without any."""
        features = self.model.schema.features
        tied = features
        if measured and isinstance(self.model.origin, Adopted) and isinstance(self.reference, Rows):
            tied = self.reference.keep("partners", self._features_with_partners)
        if not (names := [name for j in positions for name in tied[j].partners]):
            return ()
        others = {own.name: own for j, own in enumerate(features) if j not in positions}
        return tuple(others[name] for name in dict.fromkeys(names) if name in others)

    def _features_with_partners(self) -> tuple[Feature, ...]:
        schema = self.model.schema
        if any(feature.partners for feature in schema.features):
            return schema.features
        return with_partners(schema, self.reference.sample(_TIED_ROWS).frame).features

    def _band(self, values: np.ndarray, curve: Curve, grids: list[Grid], output: int) -> Band:
        if self.model.bands is None or len(grids) > 1:
            return None
        return self.model.bands.around(values, curve, grids[0].feature, output, grids[0].cells)

    def _on(
        self,
        grids: list[Grid],
        rows: RowSet,
        measure: Measure,
        band: Band = None,
        in_bulk: bool = False,
    ) -> dict[str, Any]:
        """The fields of `OnGrid`. In bulk, they need nothing that is measured on a whole column."""
        (counts, masses), (low, high) = tally_on(grids, rows), band or (None, None)
        return {
            "axes": tuple(axis_of(grid, self.reference, rows, not in_bulk) for grid in grids),
            "counts": counts,
            "masses": masses,
            "measure": measure,
            "row_count": len(rows),
            "mass": rows.mass,
            "weight": rows.weight,
            "partners": self._partners([grid.feature for grid in grids], not in_bulk),
            "low": low,
            "high": high,
        }

    def _contributions(
        self, chosen: RowSet, by: By, centered: bool, own: int, scale: Scale
    ) -> Contributions:
        by, measure, exact = one_of("by", by, get_args(By)), self._measure(scale, own), True
        if scale == "response":
            if not centered:
                raise InputError(
                    "Contributions on the response scale always start from the average "
                    "prediction. For uncentred ones, choose the raw scale."
                )
            raw_terms = RawTerms.of(self._weighed(None), self.weighting, by, own)
            terms = self._terms(raw_terms.terms)
            attribution = attribution_for(chosen, self.reference, raw_terms, own)
            table = response_table(attribution, [term.name for term in terms], chosen)
            baseline, exact = attribution.average, attribution.exact
        else:
            decomposition = self._purified(own) if centered else aggregation(self.reference, own)
            terms, centre = (
                self._terms(decomposition.terms(by)),
                self.reference if centered else None,
            )
            table, baseline = raw_table(decomposition, by, [t.name for t in terms], chosen, centre)
        weights = None
        if isinstance(chosen, Rows) and chosen.weighted and not chosen.lacks_weights:
            weights = chosen.weights
        return Contributions(by, terms, table, baseline, centered, measure, exact, weights)

    def _importance(self, by: By, rows: Any, output: Level | None) -> Importance:
        own, chosen = output_position(self.model, output), self._weighed(rows)
        decomposition, measure = self._purified(own), self._measure("raw", own)
        terms, variances = decomposition.terms(by), moments(decomposition, by, chosen).variances
        order = np.argsort(-variances, kind="stable")
        ranked = self._terms([terms[at] for at in order])
        return Importance(
            by,
            ranked,
            variances[order],
            measure,
            len(chosen),
            mass=chosen.mass,
            weight=chosen.weight,
        )

    def _dependence(
        self,
        grids: list[Grid],
        rows: RowSet,
        position: int,
        measure: Measure,
        observed: bool = False,
        curves: int = 0,
        in_bulk: bool = False,
    ) -> PartialDependence:
        linked = measure.scale == "response"
        average, baseline = dependence.average(grids, rows, position, linked)
        means = dependence.observed_means(grids, rows, position, linked) if observed else None
        outcomes, fitted = means or (None, None)
        own_curves = None
        if curves > 0:
            own_curves = dependence.row_curves(grids, rows.sample(curves), position, linked)
        band = self._band(average, measure.scale, grids, position)
        fields = self._on(grids, rows, measure, band, in_bulk)
        return PartialDependence(average, baseline, outcomes, fitted, own_curves, **fields)
