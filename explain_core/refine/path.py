"""Which effects a simple model should have: an order of merit, and the accuracy at each size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any
from weakref import ref

import numpy as np
import pandas as pd

from explain_core.data.preparation import Dataset
from explain_core.errors import InputError
from explain_core.explain.results import Result
from explain_core.explain.study import Study
from explain_core.memory import Cache
from explain_core.models.metrics import METRICS, headline, measure
from explain_core.models.model import Model
from explain_core.models.predictions import Predictions
from explain_core.progress import Progress, silent
from explain_core.refine.booster import SHARP, SMOOTH, Booster, Recipe, stop_on_folds
from explain_core.refine.effects import (
    Effect,
    EffectName,
    effects_named,
    effects_of,
    features_named,
)
from explain_core.refine.problem import Problem
from explain_core.refine.selection import Selection
from explain_core.refine.spare import widened

_MOST_ROWS, _MOST_PREDICTIONS = 50_000, 150_000  # rows, and rows × classes
_MOST_MAINS, _MOST_SCREENED, _PAIRS_PER_FOLD = 100, 1_000, 24
_SCREENING_BINS, _PAIR_BINS, _PAIR_SWEEPS, _MOST_PAIR_ENTRIES = 12, 32, 40, 20_000
# An effect is worth suggesting if it beats luck, and adds this share to what is explained.
_LEAST_CHI_SQUARED, _LEAST_SHARE = 1.0, 0.0005
_CLEAR_CHI_SQUARED = 15.0
_paths = Cache()  # so that `simplify` need not find a path again


@dataclass(frozen=True, repr=False, eq=False)
class SimplificationPath(Result):
    """Effects in order of merit. The model of `k` effects has the first `k`.

    `scores[k - 1]` estimates its accuracy, from training rows that each fold held out. `metric` is
    a key of `METRICS`. It is None without outcomes: then a score is R² against the model itself.
    """

    order: tuple[tuple[str, ...], ...]
    labels: tuple[str, ...]
    scores: tuple[float | None, ...]
    metric: str | None
    suggested: int
    fewest: int  # the size that holds all the effects that must be kept
    sharp: bool  # whether the folds preferred sharp curves to smooth ones

    @property
    def score_name(self) -> str:
        """What the scores measure."""
        return METRICS[self.metric].noun if self.metric else "R² against the model"

    @property
    def heading(self) -> str:
        return "Accuracy against the number of effects"

    @property
    def title(self) -> str:
        return f"Estimated {self.score_name} by number of effects. Suggested: {self.suggested}"

    @cached_property
    def table(self) -> pd.DataFrame:
        columns = {
            "effects": np.arange(len(self.order)) + 1,
            "score": np.array(self.scores, float),
            "added": [" × ".join(effect) for effect in self.order],
        }
        return pd.DataFrame(columns).iloc[self.fewest - 1 :].reset_index(drop=True)


def simplification_path(
    model: Any,
    data: Dataset | pd.DataFrame,
    *,
    keep: Iterable[EffectName] = (),
    drop: Iterable[EffectName] = (),
    progress: Progress | None = None,
) -> SimplificationPath:
    """Rank a model's main effects and pairs, and estimate the accuracy of each number of them.

    Each fold fits the main effects, and then the pairs that promise most. Their predictions for
    the rows that it held out are selected forward. Test rows are not looked at.

    Args:
        model: Any model that `Explainer` takes, of any depth.
        data: What `prepare` gave, or plain rows, all of which then count as training rows.
        keep: Effects that come first, whatever their merit: "age", or ("age", "area").
        drop: Effects to leave out. A feature takes its pairs with it.
        progress: Told what is being done, and the share that is finished.
    """
    given, keep = Study.of(model, data), [keep] if isinstance(keep, str) else list(keep)
    study = widened(given, features_named(given.model.schema, keep))
    schema = study.model.schema
    dropped = effects_named(schema, drop)
    kept = _kept(study.model, effects_named(schema, keep), dropped)
    find = partial(_find, study, kept, dropped, progress or silent)
    if not isinstance(data, Dataset):  # a frame may have been changed since
        return find()
    return _paths.get((ref(given.model), ref(data), str((schema.names, kept, dropped))), find)


def _kept(model: Model, kept: list[Effect], dropped: list[Effect]) -> list[Effect]:
    """What must be kept, with each pair's main effects before it, and what was shifted by hand."""
    schema, edits = model.schema, model.origin.edits
    removed = effects_named(schema, [one.features for one in edits if one.action == "remove"])
    for effect in kept:
        if _is_among(effect, dropped + removed):
            name = " × ".join(schema.known[j].label for j in effect)
            cause = "dropped" if _is_among(effect, dropped) else "removed by an edit"
            raise InputError(f"'{name}' cannot be both kept and {cause}. Choose one.")
    shifted = effects_named(schema, [one.features for one in edits if one.action == "shift"])
    gone = [*dropped, *removed, *((j,) for j in range(len(schema.features), len(schema.known)))]
    kept = [*kept, *(effect for effect in shifted if not _is_among(effect, gone))]
    return list(dict.fromkeys(part for one in kept for part in (one[:1], one[-1:], one)))


def _is_among(effect: Effect, effects: list[Effect]) -> bool:
    return any(set(other) <= set(effect) for other in effects)


def _find(
    study: Study, kept: list[Effect], dropped: list[Effect], progress: Progress
) -> SimplificationPath:
    model = study.model
    problem = Problem.of(study).sample(min(_MOST_ROWS, _MOST_PREDICTIONS // model.outputs))
    sizes = effects_of(model.ensemble)
    offered = [one for one in sorted(sizes, key=sizes.__getitem__) if not _is_among(one, dropped)]
    offered = list(dict.fromkeys(kept + offered[::-1]))
    if not offered:
        raise InputError("No effect is left to simplify to. Drop fewer, or train a larger model.")

    progress("Fitting the main effects", 0.0)
    mains: list[Effect] = [effect for effect in offered if len(effect) == 1]
    fits, recipe = _fit_mains(problem, mains)
    columns = _held_out_columns(problem, fits, [mains] * len(fits))
    strongest = sorted(mains, key=lambda one: (one not in kept, -np.square(columns[one]).sum()))
    columns = {effect: columns[effect] for effect in strongest[: max(_MOST_MAINS, len(kept))]}

    progress("Fitting the pairs", 0.4)
    pairs = [one for one in offered if one[:1] in columns and one[1:] in columns]
    if pairs:
        fits, chosen = _fit_pairs(problem, fits, pairs[:_MOST_SCREENED], kept, recipe)
        columns |= _held_out_columns(problem, fits, chosen)

    progress("Ranking the effects", 0.9)
    raw = sum(fit.raw * held for fit, held in zip(fits, problem.folds, strict=True))
    selection = Selection(problem, columns, np.asarray(raw), kept)
    metric, scores = _scores(study, problem, selection)
    features = [[model.schema.features[j] for j in effect] for effect in selection.order]
    return SimplificationPath(
        order=tuple(tuple(feature.name for feature in own) for own in features),
        labels=tuple(" × ".join(feature.label for feature in own) for own in features),
        scores=scores,
        metric=metric,
        suggested=max(len(kept), _worth_having(selection.gains, len(columns))),
        fewest=max(len(kept), 1),
        sharp=recipe is SHARP,
    )


def _fit_mains(problem: Problem, mains: list[Effect]) -> tuple[list[Booster], Recipe]:
    """Each fold's main effects. They are smooth, unless sharp ones predict clearly better."""

    def trial(recipe: Recipe) -> tuple[float, list[Booster]]:
        bins = {j: problem.bins(j, recipe.main_bins) for (j,) in mains}
        sides = problem.sides(mains, bins, {}, recipe)
        fits = [
            Booster(sides, problem.loss, problem.target, problem.weights * ~held, recipe)
            for held in problem.folds
        ]
        return stop_on_folds(fits, problem.weights)[1], fits

    (smooth_loss, smooth), (sharp_loss, sharp) = map(trial, (SMOOTH, SHARP))
    gain = 2 * (smooth_loss - sharp_loss) / smooth[0].dispersion
    return (sharp, SHARP) if gain > _CLEAR_CHI_SQUARED else (smooth, SMOOTH)


def _fit_pairs(
    problem: Problem, mains: list[Booster], pairs: list[Effect], kept: list[Effect], recipe: Recipe
) -> tuple[list[Booster], list[list[Effect]]]:
    """Each fold's best pairs, on top of its main effects.

    A fold screens the pairs on its own rows, or lucky ones would look good on those it holds out.
    """
    recipe = replace(recipe, pair_windows=(), sweeps=_PAIR_SWEEPS)
    features = {j for pair in pairs for j in pair}
    rough, bins = (
        {j: problem.bins(j, count) for j in features}
        for count in (_SCREENING_BINS, min(recipe.pair_bins, _PAIR_BINS))
    )
    pairs = [
        (j, k)
        for j, k in pairs
        if (j, k) in kept or bins[j].size * bins[k].size <= _MOST_PAIR_ENTRIES
    ]
    screened = problem.sides(pairs, {}, rough, recipe)
    sides = dict(zip(pairs, problem.sides(pairs, {}, bins, recipe), strict=True))
    fits, chosen = [], []
    for fit in mains:
        best = [pairs[at] for at in np.argsort(-fit.screen(screened))[:_PAIRS_PER_FOLD]]
        chosen.append([pair for pair in pairs if pair in kept or pair in best])
        own = [sides[pair] for pair in chosen[-1]]
        fits.append(Booster(own, problem.loss, problem.target, fit.weights, recipe, fit.raw))
    stop_on_folds(fits, problem.weights)
    return fits, chosen


def _held_out_columns(
    problem: Problem, fits: list[Booster], effects: list[list[Effect]]
) -> dict[Effect, np.ndarray]:
    """Per effect, outputs × rows: its centred value, from the fold that held each row out."""
    columns = {effect: np.zeros(problem.target.shape) for own in effects for effect in own}
    for fit, own, held in zip(fits, effects, problem.folds, strict=True):
        rows = np.flatnonzero(held)
        for effect, (down, across), table in zip(own, fit.effects, fit.tables, strict=True):
            values = table[:, down.codes[rows], across.codes[rows]]
            means = np.average(values, axis=1, weights=problem.weights[rows])
            columns[effect][:, rows] = values - means[:, None]
    return columns


def _worth_having(gains: np.ndarray, candidates: int) -> int:
    """The size at which the gains, less a price for each effect, add up to the most.

    By luck alone, the k-th best of m candidates gains about `2·log(m / k)`. The price is half as
    much again.
    """
    luck = 3 * np.log(candidates / np.arange(1, len(gains) + 1))
    price = np.maximum(_LEAST_CHI_SQUARED + luck, _LEAST_SHARE * gains.sum())
    return int(np.cumsum(gains - price).argmax()) + 1


def _scores(
    study: Study, problem: Problem, selection: Selection
) -> tuple[str | None, tuple[float | None, ...]]:
    """The headline metric at each size, or without outcomes the agreement with the model."""
    model, rows = study.model, problem.rows
    responses = map(problem.response, selection.held_out_raws())
    if not study.has_outcomes:
        return None, tuple(agreement(own, rows.response(), rows.weights) for own in responses)
    whole = Predictions.of(model, rows.outcomes, rows.response(), rows.weights)
    metric = headline(model.schema.target.task, measure(whole))
    return metric.key, tuple(
        metric(Predictions.of(model, rows.outcomes, own, rows.weights)) for own in responses
    )


def agreement(predicted: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> float:
    """R² of one model's predictions against another's, both as outputs × rows."""
    spread = np.square(wanted - np.average(wanted, axis=1, weights=weights)[:, None]) @ weights
    return float(1 - (np.square(predicted - wanted) @ weights).sum() / (spread.sum() or np.inf))
