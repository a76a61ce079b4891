"""A model of few main effects and pairs, made from any other."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.errors import InputError
from explain_core.explain.rows import Rows
from explain_core.explain.study import Study
from explain_core.models.model import Model
from explain_core.models.objectives import smeared
from explain_core.models.origins import Edited, Simplified, unedited
from explain_core.models.response import Response
from explain_core.progress import Progress
from explain_core.refine.booster import SHARP, SMOOTH
from explain_core.refine.edits import apply_edit
from explain_core.refine.effects import EffectName, effects_named, effects_of, features_named
from explain_core.refine.fitting import TableFit, with_mean
from explain_core.refine.path import (
    SimplificationPath,
    agreement,
    simplification_path,
)
from explain_core.refine.problem import Problem
from explain_core.refine.spare import narrowed, widened
from explain_core.text.words import counted


def simplify(
    model: Any,
    data: Dataset | pd.DataFrame,
    effects: int | None = None,
    *,
    bands: int | None = None,
    keep: Iterable[EffectName] = (),
    drop: Iterable[EffectName] = (),
    progress: Progress | None = None,
) -> Model:
    """A new model with only the first effects of `simplification_path`, fitted again together.

    Directions, weights, exposure and edits carry over. Every choice is made on the training rows.
    The new model asks only for the columns that it uses.
    The result's `origin.agreement` says how closely it follows the model that it came from.

    Args:
        model: Any model that `Explainer` takes, of any depth.
        data: What `prepare` gave, or plain rows, all of which then count as training rows.
        effects: The most to have, with a pair's main effects counted. By default, the suggestion.
        bands: The most bands that a number may have, besides missing and special codes.
        keep: Effects to have whatever their merit: "age", or ("age", "area").
        drop: Effects to leave out. A feature takes its pairs with it.
        progress: Told what is being done, and the share that is finished.
    """
    _check_count("effects", effects, 1)
    _check_count("bands", bands, 2)
    study = Study.of(model, data)
    path = simplification_path(study.model, data, keep=keep, drop=drop, progress=progress)
    if progress:
        progress("Fitting the simple model", None)
    return simplify_along(study, path, effects or path.suggested, bands)


def simplify_along(
    study: Study, path: SimplificationPath, effects: int, bands: int | None = None
) -> Model:
    """The model of the first `effects` on a path that was found for this same study."""
    if effects < path.fewest:
        raise InputError(
            f"What must be kept makes {counted(path.fewest, 'effect')}, since a pair counts with "
            f"both its main effects. Allow at least {path.fewest}, or keep fewer."
        )
    study = widened(study, features_named(study.model.schema, path.order[:effects]))
    parent, problem = study.model, Problem.of(study)
    schema, rows, weights = parent.schema, problem.rows, problem.weights
    chosen = effects_named(schema, path.order[:effects])
    ensemble = TableFit.of(problem, chosen, SHARP if path.sharp else SMOOTH, bands).ensemble(
        weights
    )

    # The predictions add up to what the training rows do.
    raw = ensemble.predict(ensemble.cells.code(schema.columns(rows.frame)))
    wanted = problem.target @ weights / weights.sum()
    balanced = with_mean(ensemble, raw, problem.loss.link.apply, weights, wanted)
    raw += (balanced.intercepts - ensemble.intercepts)[:, None]
    if not problem.imitates:
        schema = smeared(schema, raw, rows.outcomes, weights)

    present = effects_of(balanced)
    predicted = Response(problem.link, schema.target.scaler)(raw)
    origin = Simplified(
        parent=unedited(parent.origin),
        effects=tuple(
            name for one, name in zip(chosen, path.order, strict=False) if one in present
        ),
        agreement=agreement(predicted, rows.response(), rows.weights),
        imitates=problem.imitates,
        sharp=path.sharp,
        bands=None if bands is None else int(bands),
        monotone=problem.directions,
    )
    simple = parent.with_ensemble(balanced, origin, rows.frame, link=problem.link, schema=schema)
    edited = _edited_alike(simple, parent, rows.frame, problem.imitates)
    return narrowed(edited, rows.frame, schema.names)


def _edited_alike(simple: Model, parent: Model, train: pd.DataFrame, imitates: bool) -> Model:
    """Make the parent's edits again, since a new fit would undo what they promise."""
    kept = []
    for change in parent.origin.edits:
        (effect,) = effects_named(simple.schema, [change.features])
        is_present = effect in effects_of(simple.ensemble)
        # A fit to the parent's predictions has learned a shift already.
        if is_present and not (imitates and change.action == "shift"):
            simple = apply_edit(Rows.of(simple, train), change)
        if is_present or change.action == "remove":
            kept.append(change)
    if not kept:
        return simple
    directions = dict(simple.origin.directions)
    origin = Edited(unedited(simple.origin), tuple(kept), directions)
    return simple.with_description(origin=origin)


def _check_count(name: str, count: Any, least: int) -> None:
    is_whole = isinstance(count, Integral) and not isinstance(count, bool)
    if count is not None and not (is_whole and count >= least):
        raise InputError(
            f"The number of {name} must be a whole number from {least} up, not {count!r}."
        )
