"""Changes by hand. Each acts on every leaf that tests its feature, and so on every row."""

import getpass
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np
import pandas as pd

from explain_core.data.levels import Level
from explain_core.data.preparation import Dataset
from explain_core.data.schema import Feature
from explain_core.data.typed import typed_number, typed_value
from explain_core.engine.cells import Cells
from explain_core.engine.ensemble import Ensemble
from explain_core.engine.leaves import Leaves
from explain_core.engine.rewriting import ensemble_of, mixed, table_leaves, with_cuts
from explain_core.errors import InputError
from explain_core.explain.axis import MISSING
from explain_core.explain.choices import output_position
from explain_core.explain.decomposition import ClosedForm
from explain_core.explain.measure import Measure
from explain_core.explain.rows import Rows
from explain_core.explain.study import Study
from explain_core.models.model import Model
from explain_core.models.origins import Action, Edit, Edited, unedited
from explain_core.refine.effects import EffectName, effects_named, effects_of
from explain_core.refine.fitting import with_mean
from explain_core.refine.spare import narrowed, widened
from explain_core.text.numbers import number_text
from explain_core.text.words import quoted

# What each action can be given, besides its feature.
_TAKES: dict[Action, tuple[str, ...]] = {
    "flatten": ("low", "high", "levels"),
    "merge": ("levels",),
    "smooth": ("low", "high"),
    "shift": ("low", "high", "levels", "amount", "output"),
    "remove": (),
}
_SMOOTHED_SHARE = 1 / 8  # the smoother's standard deviation, as a share of the stretch's cells
_LARGEST_LOG_SHIFT = 30.0


def edit(
    model: Any,
    data: Dataset | pd.DataFrame,
    action: Action,
    *features: EffectName,
    low: float | str | None = None,
    high: float | str | None = None,
    levels: Iterable[Level | None] | None = None,
    amount: float | None = None,
    output: Level | None = None,
    reason: str = "",
    who: str | None = None,
) -> Model:
    """A new model with one change by hand. Its mean prediction on the training rows is the old one.

    A feature that has been removed is no longer among the model's inputs.

    Args:
        model: Any model that `Explainer` takes, of any depth. It stays as it is.
        data: What `prepare` gave, or plain rows, all of which then count as training rows.
        action: "flatten" or "merge", after which the feature makes no difference within the stretch
            or among the levels; "smooth"; "shift"; or "remove".
        features: The feature. To remove a pair, both of its features.
        low: The least value of the stretch. Without it, the stretch has no lower end.
        high: The greatest.
        levels: Levels, or single values of a number. None stands for a missing value.
        amount: How far to shift, on the raw scale.
        output: The class to shift, if there are many.
        reason: Why. It is kept with the model, and printed in its report.
        who: The name to record. By default, that of the computer's user.
    """
    study = Study.of(model, data)
    given = {"low": low, "high": high, "levels": levels, "amount": amount, "output": output}
    change = asked_edit(study.model, action, features, **given)
    change = signed(change, study.model, reason, who)
    train = widened(study, change.features if action == "shift" else ()).reference
    return narrowed(apply_edit(train, change), train.frame, change.features)


def asked_edit(model: Model, action: Action, features: Sequence[EffectName], **given: Any) -> Edit:
    """The record of an edit, still without its reason, once it makes sense for this model.

    `given` holds keywords of `edit`. Numbers and levels may be text, as the pages print them.
    """
    if action not in _TAKES:
        raise InputError(f"There is no edit '{action}'. Choose from {quoted(get_args(Action))}.")
    names: Any = features[0] if len(features) == 1 else features
    own = [model.schema.known[j] for j in effects_named(model.schema, [names])[0]]
    feature, given = own[0], {key: value for key, value in given.items() if value is not None}
    if len(own) > 1 and action != "remove":
        raise InputError(f"Only one feature can be given to {action}. A pair can be removed.")
    if extra := [key for key in given if key not in _TAKES[action]]:
        able = [other for other, keys in _TAKES.items() if extra[0] in keys]
        raise InputError(f"'{action}' takes no {extra[0]}. That is for {quoted(able)}.")
    if feature.categorical and (action in ("flatten", "smooth") or {"low", "high"} & set(given)):
        raise InputError(
            f"'{feature.label}' has levels, which make no stretch. Merge or shift some of them."
        )
    low, high = (_end(feature, given.get(end)) for end in ("low", "high"))
    if low is not None and high is not None and low > high:
        raise InputError(
            f"The stretch cannot run from {number_text(low)} down to {number_text(high)}. "
            "Swap its ends."
        )
    change = Edit(action, tuple(one.name for one in own), "", low, high, _levels(feature, given))
    if action == "merge" and len(change.levels) < 2:
        raise InputError(f"Choose at least two levels of '{feature.label}' to merge.")
    if action in ("flatten", "shift") and not {"low", "high"} & set(given) and not change.levels:
        what = "levels" if feature.categorical else "stretch"
        raise InputError(f"Say which {what} of '{feature.label}' to {action}.")
    return _with_amount(change, model, given) if action == "shift" else change


def checked(change: Edit, model: Model) -> Edit:
    """An edit that came from outside, as `asked_edit` would have made it for this model."""
    given = {key: getattr(change, key) for key in ("low", "high", "amount", "output")}
    return asked_edit(model, change.action, change.features, levels=change.levels or None, **given)


def level_choices(feature: Feature) -> dict[str, str]:
    """A feature's levels or special codes, and then missing, as an edit spells and labels them."""
    values = [*(feature.levels or feature.special), None]
    texts = _levels(feature, {"levels": values})
    return {
        text: feature.name_of(value) or text for text, value in zip(texts, values, strict=False)
    }


def signed(change: Edit, model: Model, reason: str, who: str | None) -> Edit:
    """The edit with its reason, who makes it, when, and the model that it is for."""
    if not isinstance(reason, str) or not reason.strip():
        raise InputError("An edit needs a reason, which the report lists. Say why you make it.")
    with suppress(KeyError, OSError, ImportError):  # a container's user may have no name
        who = who or getpass.getuser()
    when = datetime.now(UTC).isoformat(timespec="seconds")
    return replace(change, reason=reason.strip(), who=who or "", when=when, parent=model.checksum)


def apply_edit(train: Rows, change: Edit) -> Model:
    """The model of these training rows, with one more edit."""
    model = train.model
    (positions,) = effects_named(model.schema, [change.features])
    is_used = positions in effects_of(model.ensemble)
    if not is_used and change.action != "shift":
        label = " × ".join(model.schema.known[j].label for j in positions)
        raise InputError(
            f"The model has no effect '{label}', so there is nothing to {change.action}."
        )

    if change.action == "remove":
        codes, ensemble = train.codes(slice(None)), _removed(train, positions)
    else:
        ensemble, codes, chosen = _divided(train, change)
        ensemble = _changed(ensemble, model, change, chosen, codes[positions[0]], train.weights)
    raw = ensemble.predict(codes)
    balanced = with_mean(ensemble, raw, model.respond, train.weights, train.mean_response)
    _check_predictions(model, raw + (balanced.intercepts - ensemble.intercepts)[:, None])

    directions = {
        name: way
        for name, way in model.origin.directions.items()
        if way
        if name not in model.directions
        or _cannot_break(change, model, name)
        or _is_monotone(balanced, model, name, way)
    }
    origin = Edited(unedited(model.origin), (*model.origin.edits, change), directions)
    bands = model.bands and model.bands.without(set(positions))
    return model.with_ensemble(balanced, origin, train.frame, bands=bands)


def chosen_cells(change: Edit, model: Model, cells: Cells) -> np.ndarray:
    """Whether an edit's stretch or levels hold each cell of its feature, once it has been made."""
    position = model.schema.position(change.features[0])
    feature, values = model.schema.features[position], _examples(cells, position)
    listed = np.array([_value(feature, level) for level in change.levels])
    chosen = np.isin(values, listed) | (np.isnan(values) & np.isnan(listed).any())
    if change.low is not None or change.high is not None or not change.levels:
        low = -np.inf if change.low is None else change.low
        high = np.inf if change.high is None else change.high
        chosen |= (values >= low) & (values <= high) & ~np.isin(values, feature.special)
    return chosen


def _end(feature: Feature, end: Any) -> float | None:
    if end is None or (isinstance(end, Real) and math.isinf(end)):
        return None
    value = typed_value(feature, end) if isinstance(end, str) else end
    if not isinstance(value, Real) or math.isnan(value):
        raise InputError(f"An end of a stretch of '{feature.label}' must be a number, not {end!r}.")
    return float(value)


def _levels(feature: Feature, given: dict[str, Any]) -> tuple[str, ...]:
    """The levels as the model spells them, without repeats."""
    levels = given.get("levels", ())
    if isinstance(levels, str) or not isinstance(levels, Iterable):
        levels = [levels]
    texts, spelt = [], {str(own): own for own in feature.levels or ()}
    for level in levels:
        if pd.isna(level):
            value: Level = math.nan
        else:
            value = spelt[str(level)] if str(level) in spelt else typed_value(feature, str(level))
        if isinstance(value, float) and math.isnan(value):
            texts.append("(missing)" if MISSING in (feature.levels or ()) else MISSING)
        else:
            texts.append(str(value) if feature.categorical else repr(value).removesuffix(".0"))
    return tuple(dict.fromkeys(texts))


def _value(feature: Feature, level: str) -> float:
    """One of `_levels`, as `Feature.values` gives it."""
    if feature.levels is None:
        return math.nan if level == MISSING else float(level)
    texts = [str(own) for own in feature.levels]
    return texts.index(level) if level in texts else math.nan


def _with_amount(change: Edit, model: Model, given: dict[str, Any]) -> Edit:
    if not (amount := typed_number(given.get("amount", 0))):
        raise InputError("Say how far to shift, as an amount other than 0 on the raw scale.")
    if model.link.name in ("logistic", "softmax", "exp") and abs(amount) > _LARGEST_LOG_SHIFT:
        raise InputError(
            f"A shift of {number_text(amount)} is too large, since the raw scale is a logarithm. "
            "There, 0.1 raises the prediction or its odds by about 10%."
        )
    classes = model.schema.target.classes
    if model.outputs > 1 and "output" not in given:
        raise InputError(f"Say which class to shift, with output=. They are {quoted(classes)}.")
    output = output_position(model, given.get("output"))
    change = replace(
        change, amount=amount, output=str(classes[output]) if model.outputs > 1 else None
    )
    measure = Measure.for_model(model, "raw", output)
    if measure.kind == "log-odds" or model.link.name == "softmax":
        return replace(change, multiplies="odds")
    return replace(
        change, multiplies="prediction" if measure.kind == "log" and not measure.shift else ""
    )


def _examples(cells: Cells, position: int) -> np.ndarray:
    return Cells([cells.cuts[position]], cells.levels[[position]]).examples()[0]


def _divided(train: Rows, change: Edit) -> tuple[Ensemble, np.ndarray, np.ndarray]:
    """The ensemble with cuts at the edit's ends, the rows' codes in it, and the cells chosen."""
    model = train.model
    position = model.schema.position(change.features[0])
    feature, ensemble = model.schema.features[position], model.ensemble
    codes = train.codes(slice(None))
    if not feature.categorical:
        singles = [_value(feature, level) for level in change.levels]
        lows, highs = (np.array([end, *singles], float) for end in (change.low, change.high))
        cuts = np.append(np.nextafter(lows, -np.inf), highs)
        ensemble = with_cuts(ensemble, position, cuts[np.isfinite(cuts)])
        codes = codes.astype(ensemble.cells.code_type)
        own = Cells([ensemble.cells.cuts[position]], np.array([-1]))
        codes[position] = own.code([train.column(position)])[0]
    return ensemble, codes, chosen_cells(change, model, ensemble.cells)


def _changed(
    ensemble: Ensemble,
    model: Model,
    change: Edit,
    chosen: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
) -> Ensemble:
    """Flatten, merge, smooth or shift the chosen cells, given each training row's cell."""
    cells, position = ensemble.cells, model.schema.position(change.features[0])
    label, masses = model.schema.features[position].label, np.bincount(codes, weights, len(chosen))
    if not masses[chosen].any():
        raise InputError(
            f"No training row has those values of '{label}'. Choose values that occur."
        )
    if change.action == "shift":
        output = output_position(model, change.output)
        step = table_leaves([position], chosen * (change.amount or 0), cells)
        parts = [[own, step] if at == output else [own] for at, own in enumerate(ensemble.leaves)]
        return ensemble_of(cells, ensemble.intercepts, parts)
    if change.action == "smooth" and chosen.sum() < 3:
        raise InputError(
            f"The curve of '{label}' has fewer than three steps there, which leaves nothing to "
            "smooth. Widen the stretch, or flatten it."
        )
    mix = partial(_smoothed if change.action == "smooth" else _averaged, chosen, masses[chosen])
    parts = [[mixed(own, cells, position, mix)] for own in ensemble.leaves]
    return ensemble_of(cells, ensemble.intercepts, parts)


def _averaged(chosen: np.ndarray, masses: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Each curve with its weighted mean over the chosen cells in place of its values there."""
    within = curves[:, chosen]
    curves[:, chosen] = np.where(within.all(axis=1), 1, within @ masses / masses.sum())[:, None]
    return curves


def _smoothed(chosen: np.ndarray, masses: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Each curve's weighted moving average over the chosen cells, under a Gaussian kernel.

    Such an average never has more turns than the curve, so it keeps a direction.
    """
    from scipy.ndimage import gaussian_filter1d

    blur = partial(
        gaussian_filter1d, sigma=max(1.0, len(masses) * _SMOOTHED_SHARE), mode="constant"
    )
    weights = masses + 1e-6 * masses.mean()
    curves[:, chosen] = blur(curves[:, chosen] * weights) / blur(weights)
    return curves


def _removed(train: Rows, positions: tuple[int, ...]) -> Ensemble:
    """Without every effect that holds all these features, under the marginal weighting.

    With `A_j` the average over feature `j`, that is `A_j f`.
    For a pair, it is `(A_j + A_k - A_j A_k) f`.
    """
    ensemble, cells = train.model.ensemble, train.model.ensemble.cells
    shares = np.zeros(cells.offsets[-1])
    for j in positions:
        shares[cells.slots(j)] = np.bincount(train.cells_of(j), train.weights, cells.sizes[j])
    shares /= train.weights.sum()

    def averaged(leaves: Leaves, over: Sequence[int], sign: int = 1) -> Leaves:
        inside = leaves.conditions.weights(shares)
        factor = np.prod([inside[leaves.condition_on(j)] for j in over], axis=0)
        return Leaves(sign * leaves.values * factor, leaves.without(list(over)), leaves.conditions)

    def parts(leaves: Leaves) -> list[Leaves]:
        holds = np.all([leaves.condition_on(j) >= 0 for j in positions], axis=0)
        own, others = leaves.take(np.flatnonzero(holds)), leaves.take(np.flatnonzero(~holds))
        twice = [averaged(own, positions, -1)] if len(positions) > 1 else []
        return [others, *(averaged(own, [j]) for j in positions), *twice]

    return ensemble_of(cells, ensemble.intercepts, map(parts, ensemble.leaves))


def _check_predictions(model: Model, raw: np.ndarray) -> None:
    predicted = model.respond(raw)
    is_chance = model.schema.target.classes and model.schema.target.estimate == "mean"
    if not np.isfinite(predicted).all() or (
        is_chance and np.abs(predicted - 0.5).max() > 0.5 + 1e-9
    ):
        raise InputError(
            "After this edit, some rows would get an impossible prediction, such as a chance "
            "below 0%. Make a smaller change, or simplify the model first."
        )


def _cannot_break(change: Edit, model: Model, name: str) -> bool:
    """Whether this kind of edit keeps a feature's direction in any model."""
    if name not in change.features:
        return len(change.features) == 1
    feature = model.schema.features[model.schema.position(name)]
    values = [_value(feature, level) for level in change.levels]
    if change.action != "shift":
        return not values
    if not all(math.isnan(value) or value in feature.special for value in values):
        return False
    rises = (change.amount or 0) * model.origin.directions[name] > 0
    return (change.high if rises else change.low) is None


def _is_monotone(ensemble: Ensemble, model: Model, name: str, way: int) -> bool:
    """Whether the tables prove a direction: at each cut, the worst steps of all add up to none."""
    if ensemble.order > 2:
        return False
    position, cells = model.schema.position(name), ensemble.cells
    values = _examples(cells, position)
    ordinary = ~np.isnan(values) & ~np.isin(values, model.schema.features[position].special)
    worst = np.zeros(ordinary.sum() - 1)
    for features, groups, table in ClosedForm(ensemble, 0, np.zeros(cells.offsets[-1])).tables:
        if position in features:
            axis = features.index(position)
            lines = np.moveaxis(table, axis, 0)[groups[axis][ordinary]]
            worst += (way * np.diff(lines.reshape(len(lines), -1), axis=0)).min(axis=1)
    return bool((worst >= -1e-12 * ensemble.magnitude).all())
