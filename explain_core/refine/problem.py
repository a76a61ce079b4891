"""What a simple model is fitted to: the training rows, their targets, and the loss."""

from dataclasses import dataclass, field

import numpy as np

from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.explain.rows import Rows
from explain_core.explain.study import Study
from explain_core.models.link import Link
from explain_core.models.model import Model
from explain_core.models.origins import Adopted, Simplified, Trained, unedited
from explain_core.models.response import Response
from explain_core.refine.bins import Binning, quantile_cuts
from explain_core.refine.booster import Recipe, Side, Sides
from explain_core.refine.effects import Effect
from explain_core.refine.losses import CrossEntropy, LogLoss, Loss, SquaredError, Tweedie

_FOLDS, _FEWEST_ROWS = 5, 20
_PROBED_ROWS = 200
# With any other objective, or with weights on classes, a model does not predict the plain mean.
_OBJECTIVES_OF_THE_MEAN = (None, "poisson", "gamma", "tweedie")
_CLASS_WEIGHTS = {
    *("class_weight", "class_weights", "auto_class_weights"),
    *("scale_pos_weight", "is_unbalance"),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Training rows with a `target` (outputs × rows), and for each fold the rows that it holds."""

    rows: Rows
    target: np.ndarray
    weights: np.ndarray
    loss: Loss
    folds: list[np.ndarray]
    directions: dict[str, int]
    imitates: bool  # whether the target is the model's own prediction, and not the outcome
    _columns: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, *, imitate: bool | None = None) -> "Problem":
        """By default, the outcomes if Glassboost fitted the model to them, or else its predictions.

        A model from elsewhere may know far more rows than these, and its twin should follow it.
        """
        model, rows = study.model, study.reference
        if imitate is None:
            imitate = not (study.has_outcomes and _fits_outcomes(model))
        loss, weights = _loss(model), rows.weights
        if imitate:
            target = _predictions(rows, loss)
        else:
            known = np.isfinite(rows.outcomes)
            target, weights = _outcomes(model, np.where(known, rows.outcomes, 0)), weights * known
            if isinstance(loss, Tweedie) and not loss.allows(target[0, weights > 0]):
                raise InputError(
                    f"Some values of '{model.schema.target.label}' are too low for this model's "
                    "objective. Give the rows that it was trained on."
                )
        folds = [held for held in study.data.split.folds(_FOLDS) if weights[held].any()]
        if np.count_nonzero(weights) < _FEWEST_ROWS or len(folds) < 2:
            raise InputError(
                f"Fitting a simple model needs at least {_FEWEST_ROWS} training rows that can be "
                "parted into folds. Add rows."
            )
        return cls(rows, target, weights, loss, folds, _directions(rows), imitate)

    @property
    def model(self) -> Model:
        """The model that is being simplified."""
        return self.rows.model

    @property
    def link(self) -> Link:
        """That of the simple model."""
        return self.model.link if isinstance(self.loss, SquaredError) else self.loss.link

    @property
    def response(self) -> Response:
        """From the simple model's raw predictions to the target's units."""
        return Response(self.link, self.model.schema.target.scaler)

    def sample(self, size: int) -> "Problem":
        """The same on at most so many rows."""
        if len(self.rows) <= size:
            return self
        kept = np.sort(np.random.default_rng(0).choice(len(self.rows), size, replace=False))
        rows = self.rows.take(kept), self.target[:, kept], self.weights[kept]
        folds = [held[kept] for held in self.folds]
        return Problem(*rows, self.loss, folds, self.directions, self.imitates)

    def column(self, feature: int) -> np.ndarray:
        """Every row's value of a feature."""
        if feature not in self._columns:
            self._columns[feature] = self.rows.column(feature)
        return self._columns[feature]

    def bins(self, position: int, count: int) -> Binning:
        """A feature's levels, or about so many bins of a number."""
        feature, values = self.model.schema.features[position], self.column(position)
        if feature.categorical:
            return Binning(feature, np.zeros(0))
        ordinary = np.isfinite(values) & ~np.isin(values, feature.special) & (self.weights > 0)
        return Binning(
            feature, quantile_cuts(*np.unique(values[ordinary], return_counts=True), count)
        )

    def side(self, position: int, bins: Binning, windows: tuple[int, ...] = ()) -> Side:
        """A feature as an axis of a table."""
        direction = self.directions.get(bins.feature.name, 0)
        return Side.of(bins, self.column(position), direction, windows)

    def sides(
        self,
        effects: list[Effect],
        fine: dict[int, Binning],
        coarse: dict[int, Binning],
        recipe: Recipe,
    ) -> list[Sides]:
        """Each effect's axes: `fine` bins for a main effect, and `coarse` ones for a pair."""
        flat = Side.flat(len(self.rows))
        paired = {j for effect in effects if len(effect) == 2 for j in effect}
        of_pairs = {j: self.side(j, coarse[j], recipe.pair_windows) for j in paired}
        return [
            (of_pairs[j], of_pairs[other[0]])
            if other
            else (self.side(j, fine[j], recipe.main_windows), flat)
            for j, *other in effects
        ]


def can_fit_outcomes(model: Model) -> bool:
    """Whether the model predicts a mean or a chance, under a link that one of the losses has."""
    target = model.schema.target
    is_plain = bool(target.classes) or model.link in (Link(), Link("exp"))
    return is_plain and target.estimate == "mean"


def _fits_outcomes(model: Model) -> bool:
    origin = unedited(model.origin)
    if isinstance(origin, Trained):
        settings = origin.settings
        weighs_classes = not _CLASS_WEIGHTS.isdisjoint(settings.native)
        is_plain = settings.objective in _OBJECTIVES_OF_THE_MEAN and not weighs_classes
        return is_plain and can_fit_outcomes(model)
    return isinstance(origin, Simplified) and not origin.imitates


def _loss(model: Model) -> Loss:
    if not can_fit_outcomes(model):
        return SquaredError()
    if model.schema.target.classes:
        return CrossEntropy() if model.outputs > 1 else LogLoss()
    return Tweedie(model.power or 1.0) if model.link.name == "exp" else SquaredError()


def _outcomes(model: Model, outcomes: np.ndarray) -> np.ndarray:
    if model.outputs > 1:
        return (outcomes == np.arange(model.outputs)[:, None]).astype(float)
    return model.schema.target.scaler.apply(outcomes)[None]


def _predictions(rows: Rows, loss: Loss) -> np.ndarray:
    if isinstance(loss, SquaredError):
        return rows.raw
    linked = rows.model.link.apply(rows.raw)
    return linked / linked.sum(axis=0) if len(linked) > 1 else linked


def _directions(rows: Rows) -> dict[str, int]:
    """Those that are guaranteed. Of a model from elsewhere, those that a sample of rows shows."""
    model = rows.model
    if not isinstance(unedited(model.origin), Adopted) or model.outputs > 1:
        return {name: way for name, way in model.origin.directions.items() if way}
    explainer, directions = Explainer(model, rows.sample(_PROBED_ROWS)), {}
    rounding = 1e-12 * model.ensemble.magnitude
    for feature, cuts in zip(model.schema.features, model.ensemble.cells.cuts, strict=True):
        if len(cuts) > 1:
            found = explainer.partial_dependence(feature.name, scale="raw", curves=_PROBED_ROWS)
            assert found.curves is not None
            steps = np.diff(found.curves[:, : found.axes[0].ordinary])
            if way := int((steps > rounding).any()) - int((steps < -rounding).any()):
                directions[feature.name] = way
    return directions
