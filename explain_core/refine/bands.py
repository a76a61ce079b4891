"""Bands around a model's curves, from refits on random halves of the training rows.

A fit on half the rows strays from the fit on all by about as much as that strays from the truth.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.errors import InputError
from explain_core.explain.explainer import Explainer
from explain_core.explain.measure import Scale
from explain_core.explain.study import Study
from explain_core.models.bands import Bands, Curve, Margins, Spacing, spaced
from explain_core.models.model import Model
from explain_core.models.origins import Simplified, Trained, unedited
from explain_core.models.training import Refitter
from explain_core.progress import Progress
from explain_core.refine.booster import SHARP, SMOOTH
from explain_core.refine.effects import effects_named, features_named
from explain_core.refine.fitting import TableFit
from explain_core.refine.problem import Problem, can_fit_outcomes
from explain_core.refine.spare import widened

_REFITS = 16
_STANDARD_ERRORS = 2.12  # Student's t for 95 in 100, with 16 degrees of freedom
_AVERAGED_ROWS = 400  # the same rows serve every refit, so few are enough to show their spread
_FEWEST_ROWS = 40
# Stopping early flattens a curve. Refits that go on for longer show how much it may have lost.
_LONGER, _FURTHER_SWEEPS = 2, 9


def with_bands(
    model: Any, data: Dataset | pd.DataFrame, *, progress: Progress | None = None
) -> Model:
    """The same model, with a 95% band around each main effect and each partial dependence.

    Its explanations' tables then have `low` and `high`, and its file keeps them. A feature that
    was edited by hand has no band.

    Args:
        model: A model that Glassboost trained or simplified.
        data: What it was trained on: what `prepare` gave, or the training rows themselves.
        progress: Told what is being done, and the share that is finished.
    """
    study = Study.of(model, data)
    return study.model.with_bands(find_bands(study, progress))


def why_no_bands(study: Study) -> str | None:
    """Why a model can have no bands, or None if it can."""
    origin = unedited(study.model.origin)
    if not isinstance(origin, Trained | Simplified):
        return (
            "Bands come from training again, and this model was trained elsewhere. Simplify it, "
            "and put bands on its simple twin."
        )
    if not study.has_outcomes:
        return "Bands come from training again, and these rows have no outcomes. Add the target."
    if isinstance(origin, Simplified) and not can_fit_outcomes(study.model):
        return "This model imitates one whose objective Glassboost cannot fit, so it has no bands."
    if (~study.is_test).sum() < _FEWEST_ROWS:
        return f"Bands need at least {_FEWEST_ROWS} training rows. Add rows."
    return None


def find_bands(study: Study, progress: Progress | None = None) -> Bands:
    """Refit the study's model on each half, and measure how far the refits' curves stray."""
    if reason := why_no_bands(study):
        raise InputError(reason)
    count, study = len(study.model.features), widened(study, _fitted_features(study.model))
    model, refit = study.model, _refitter(study)
    sample, values = study.reference.sample(_AVERAGED_ROWS).frame, _cell_values(study)
    curves = [_curves(Explainer(model, sample), study, values)]
    for done, half in enumerate(study.data.split.halves(_REFITS)):
        if progress:
            progress(f"Training again on half the rows, {done + 1} of {_REFITS}", done / _REFITS)
        curves.append(_curves(Explainer(refit(half), sample), study, values))

    # Each is the model and then its refits × outputs × slots.
    raw, response = np.swapaxes(curves, 0, 1)
    spacing, cells = _spacing(model, response), model.ensemble.cells
    margins: list[Margins | None] = []
    for slots in map(cells.slots, range(count)):
        means = np.average(raw[..., slots], axis=-1, weights=study.reference.masses[slots])
        drawn: dict[Curve, np.ndarray] = {
            "effect": raw[..., slots] - means[..., None],
            "raw": raw[..., slots],
            "response": spaced(response[..., slots], spacing),
        }
        margins.append({curve: _margins(own) for curve, own in drawn.items()})
    edited = effects_named(model.schema, [one.features for one in model.origin.edits])
    return Bands(margins, spacing, _REFITS).without({j for effect in edited for j in effect})


def _fitted_features(model: Model) -> set[str]:
    """Those that the model had before any edit."""
    if isinstance(origin := unedited(model.origin), Simplified):
        return features_named(model.schema, origin.effects)
    return {feature.name for feature in model.schema.known}


def _margins(curves: np.ndarray) -> list[list[float]]:
    """Measured from the model's own curve, so that what fewer rows smooth away counts too."""
    return (_STANDARD_ERRORS * np.sqrt(np.square(curves[1:] - curves[0]).mean(axis=0))).tolist()


def _refitter(study: Study) -> Callable[[np.ndarray], Model]:
    """What fits the model again as it was before any edit, on a mask of the training rows."""
    model, origin = study.model, unedited(study.model.origin)
    if not isinstance(origin, Simplified):
        return Refitter(
            model.with_description(origin=origin, trees=_LONGER * model.trees), study.data
        )
    problem, effects = Problem.of(study, imitate=False), effects_named(model.schema, origin.effects)
    fit = TableFit.of(problem, effects, SHARP if origin.sharp else SMOOTH, origin.bands)
    fit = replace(fit, sweeps=fit.sweeps + _FURTHER_SWEEPS)
    return lambda half: model.with_ensemble(fit.ensemble(problem.weights * half), origin)


def _cell_values(study: Study) -> list[np.ndarray]:
    """Like `Cells.examples`, but a cell with rows has the number in the middle of theirs."""
    cells, ranges = study.model.ensemble.cells, study.reference.ranges
    columns = cells.examples()
    for feature, column in enumerate(columns):
        lows, negated_highs = ranges[cells.slots(feature)].T
        seen = np.flatnonzero(np.isfinite(lows))
        column[seen] = lows[seen] / 2 - negated_highs[seen] / 2
    return columns


def _curves(refit: Explainer, study: Study, values: list[np.ndarray]) -> np.ndarray:
    """A refit's partial dependence at the model's cells: raw and response × outputs × slots."""
    cells = study.model.ensemble.cells
    own = refit.model.ensemble.cells.code(values)
    scales: tuple[Scale, ...] = "raw", "response"
    curves = np.ones((2, study.model.outputs, cells.offsets[-1]))
    for on_scale, scale in zip(curves, scales, strict=True):
        for curve, output in zip(on_scale, study.outputs, strict=True):
            for j, found in enumerate(
                refit.partial_dependences(None, scale, output=output).values()
            ):
                # An unseen level is not listed, and takes the last place, which is missing's.
                places = found.axes[0].places[own[j, : cells.sizes[j]]]
                curve[cells.slots(j)] = found.average[places.clip(max=len(found.average) - 1)]
    return curves


def _spacing(model: Model, predictions: np.ndarray) -> Spacing:
    target = model.schema.target
    if target.classes and target.estimate == "mean":
        return "logit"
    multiplies = model.link.name == "exp" or target.scaler.method == "log1p"
    return "log" if multiplies and (predictions > 0).all() else "linear"
