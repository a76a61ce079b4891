"""What scikit-learn wraps around a tree model: steps before it, and a link after it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explain_core.data.scaling import Scaler
from explain_core.errors import InputError
from explain_core.models.libraries import ADAPTERS
from explain_core.models.libraries.adapter import Adapter
from explain_core.models.link import Link
from explain_core.models.model import Model

_PROBES = np.array([0.5, 1.0, 1.5, 0.125, 2.75])  # the first three at equal steps
_DIGITS = 10


@dataclass(frozen=True)
class Wrapped:
    """A fitted object, taken apart.

    Attributes:
        outer: The object as it was given, whose predictions are the ones to match.
        steps: What transforms the columns, in order.
        estimator: The tree model.
        finishers: The calibrators and target transforms, innermost first.
        threshold: That of a threshold classifier, which plays no part in a chance.
    """

    outer: Any
    steps: tuple[Any, ...]
    estimator: Any
    finishers: tuple[Any, ...]
    threshold: float | str = "auto"

    @classmethod
    def of(cls, fitted: Any) -> "Wrapped":
        """Take off pipelines, searches, calibrators and target transforms, in any order."""
        inner, steps, threshold = fitted, [], "auto"
        finishers: list[Any] = []
        while True:
            if is_a(inner, "Pipeline"):
                *before, inner = (step for _, step in inner.steps)
                steps += before
            elif is_a(inner, "BaseSearchCV") or hasattr(inner, "best_estimator_"):
                inner = _fitted_part(inner, "best_estimator_", "Fit it first, with refit=True.")
            elif is_a(inner, "FrozenEstimator"):
                inner = inner.estimator
            elif is_a(inner, "BaseThresholdClassifier", "RFE"):
                steps += [inner] if hasattr(inner, "support_") else []
                threshold = getattr(inner, "threshold", threshold)
                threshold = getattr(inner, "best_threshold_", threshold)
                inner = _fitted_part(inner, "estimator_")
            elif is_a(inner, "TransformedTargetRegressor"):
                finishers.insert(0, inner)
                inner = _fitted_part(inner, "regressor_")
            elif is_a(inner, "CalibratedClassifierCV"):
                finishers.insert(0, _only_calibrated(inner))
                inner = finishers[0].estimator
            else:
                used = tuple(filter(transforms, steps))
                return cls(fitted, used, inner, tuple(finishers), threshold)

    @property
    def library(self) -> type[Adapter]:
        """The adapter of the tree model."""
        for ancestor in type(self.estimator).__mro__:
            for library in ADAPTERS.values():
                if ancestor.__module__.partition(".")[0] == library.package:
                    return library
        raise InputError(
            f"A {type(self.estimator).__name__} is not a model that Glassboost can read. It takes "
            "fitted XGBoost, LightGBM and CatBoost models, and scikit-learn's trees, forests and "
            "boosting, alone or at the end of a pipeline."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What is left behind with the wrappers."""
        if self.threshold == "auto":
            return ()
        return (
            f"It decided at a threshold of {self.threshold:.4g}, which is not kept. To decide in "
            "the same way, keep that as its cut-off, on the Action list.",
        )

    def predict(self, rows: Any) -> np.ndarray:
        """The outer object's own prediction, as outputs × rows."""
        if not hasattr(self.outer, "predict_proba"):
            return np.reshape(self.outer.predict(rows), (len(rows), -1)).T
        chances = np.asarray(self.outer.predict_proba(rows)).T
        return chances[1:] if len(chances) == 2 else chances

    def finished(self, model: Model) -> Model:
        """The tree model with the calibrators and target transforms as its link."""
        if not self.finishers:
            return model
        steps = [model.link]
        for finisher in self.finishers:
            if hasattr(finisher, "calibrators"):
                steps = _calibrated(steps, finisher, model.outputs)
            else:
                steps += _inverse(finisher.transformer_)
        steps = [step for step in steps if step not in (Link(), _linear(1, 0))]

        # What is linear goes into the leaves, so that they are in the units of the link.
        ensemble = model.ensemble
        while steps and steps[0].name == "linear":
            line = steps.pop(0)
            leaves = (own._replace(values=own.values * line.factor) for own in ensemble.leaves)
            ensemble = replace(
                ensemble, intercepts=line.apply(ensemble.intercepts), leaves=tuple(leaves)
            )
        schema = model.schema
        if steps == [Link("exp"), _linear(1, -1)]:
            steps = []
            schema = replace(schema, target=replace(schema.target, scaler=Scaler("log1p")))
        link = Link("chain", steps=tuple(steps))
        if [step.name for step in steps] in ([], ["exp"], ["logistic"], ["softmax"]):
            link = steps[0] if steps else Link()
        finished = model.with_ensemble(ensemble, model.origin, link=link, schema=schema)
        return finished.with_description(power=None)


def is_a(thing: object, *kinds: str) -> bool:
    """Whether a class of one of these names is among an object's own. Nothing is imported."""
    return any(ancestor.__name__ in kinds for ancestor in type(thing).__mro__)


def transforms(step: Any) -> bool:
    """Whether a step does anything in predicting, unlike "passthrough" or a resampler."""
    return hasattr(step, "transform")


def _fitted_part(wrapper: Any, name: str, remedy: str = "Fit it first.") -> Any:
    if not hasattr(wrapper, name):
        raise InputError(f"This {type(wrapper).__name__} holds no fitted model. {remedy}")
    return getattr(wrapper, name)


def _only_calibrated(calibrated: Any) -> Any:
    pairs = _fitted_part(calibrated, "calibrated_classifiers_")
    if len(pairs) > 1:
        raise InputError(
            f"This CalibratedClassifierCV averages the chances of {len(pairs)} models, which no "
            "one set of trees gives. Fit it with ensemble=False, or around a FrozenEstimator."
        )
    return pairs[0]


def _linear(factor: float, shift: float) -> Link:
    return Link("linear", float(factor), float(shift))


def _calibrated(steps: list[Link], pair: Any, outputs: int) -> list[Link]:
    """The steps to a calibrated chance, from those to the model's own."""
    import sklearn

    # From 1.10 a calibrator is always given chances, and the sigmoid takes their log-odds.
    by_chances = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
    on_raw = hasattr(pair.estimator, "decision_function") and not by_chances
    calibrator = pair.calibrators[0]
    if pair.method == "temperature" and on_raw:
        # For two classes, the scores -f and f go through a softmax.
        sharpness = calibrator.beta_ * (1 if outputs > 1 else 2)
        return [_linear(sharpness, 0), Link("softmax" if outputs > 1 else "logistic")]
    if pair.method == "temperature" and steps[-1].name in ("logistic", "softmax"):
        *before, last = steps
        return [*before, _linear(calibrator.beta_ * last.factor, 0), Link(last.name)]
    if pair.method == "temperature" or outputs > 1:
        raise InputError(
            f"The calibration '{pair.method}' of this model is no link of its trees' sum. Use "
            "'sigmoid' or 'isotonic' for two classes and 'temperature' for boosted trees of more, "
            "or explain the model inside it."
        )
    before = [] if on_raw else steps
    if pair.method == "sigmoid":
        before = _log_odds(before) if by_chances else before
        return [*before, _linear(-calibrator.a_, -calibrator.b_), Link("logistic")]
    return [*before, _interpolated(calibrator.X_thresholds_, calibrator.y_thresholds_)]


def _log_odds(steps: list[Link]) -> list[Link]:
    """The steps to the log-odds of the chance that these give."""
    *before, last = steps
    return (
        [*before, _linear(last.factor, 0)] if last.name == "logistic" else [*steps, Link("logit")]
    )


def _interpolated(knots: np.ndarray, values: np.ndarray) -> Link:
    return Link("interpolated", knots=tuple(knots.tolist()), values=tuple(values.tolist()))


def _inverse(transformer: Any) -> list[Link]:
    """The steps that undo a target's transformer."""
    if is_a(transformer, "Pipeline"):
        parts = [step for _, step in reversed(transformer.steps) if transforms(step)]
        return [link for part in parts for link in _inverse(part)]
    if is_a(transformer, "QuantileTransformer"):
        ranks = [Link("normal")] if transformer.output_distribution == "normal" else []
        return [*ranks, _interpolated(transformer.references_, transformer.quantiles_[:, 0])]
    if not is_a(transformer, "PowerTransformer"):
        return _formula(transformer)
    power = float(transformer.lambdas_[0])
    unscaled = _formula(transformer._scaler) if transformer.standardize else []
    if transformer.method == "yeo-johnson":
        return [*unscaled, Link("yeo_johnson", power)]
    return unscaled + ([_linear(power, 1), Link("power", 1 / power)] if power else [Link("exp")])


def _formula(transformer: Any) -> list[Link]:
    """Recognise an inverse transform by its values, since it may be any function."""
    if hasattr(transformer, "scale_"):  # Scalers are linear, and large shifts would round.
        ends = np.ravel(transformer.inverse_transform(np.array([[0.0], [2.0**20]])))
        return [_linear((ends[1] - ends[0]) / 2**20, ends[0])]
    found = np.ravel(transformer.inverse_transform(_PROBES[:, None])).astype(float)
    first, second = np.diff(found[:3])
    with np.errstate(all="ignore"):
        rate = round(2 * np.log(second / first), _DIGITS + 2)
        size = first / (np.exp(rate) - np.exp(rate / 2))
        shift = round(found[1] - size * np.exp(rate), _DIGITS)
        candidates = [
            [_linear(2 * first, found[1] - 2 * first)],
            [_linear(rate, round(np.log(size), _DIGITS)), Link("exp"), _linear(1, shift)],
            [Link("square")],
            [Link("logistic")],
            [Link("power", round(float(np.log(found[2]) / np.log(1.5)), _DIGITS))],
        ]
        for steps in candidates:
            if np.allclose(Link("chain", steps=tuple(steps)).apply(_PROBES), found, 1e-9, 1e-9):
                return steps
    name = getattr(getattr(transformer, "inverse_func", None), "__name__", "")
    raise InputError(
        f"The target's transform {type(transformer).__name__} {name}".strip() + " is not one that "
        "Glassboost can undo. It knows scalers, logarithms, roots, the logit, PowerTransformer "
        "and QuantileTransformer. Use one of those, or explain the model's `regressor_`."
    )
