"""Holds an imported model against the world.

The self-check gives the library the same input as the ensemble, so it cannot see an input that
both misread. The model's own predictions, its cuts and the outcomes can.
"""

from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of
from explain_core.data.levels import level_positions
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.models.libraries.columns import holds_numbers
from explain_core.models.model import Model

_MOST_ROWS, _SCALE_ROWS = 20_000, 1_000
_RELATIVE_ERROR, _MOST_DECIMALS = 1e-4, 7
_MANY_CUTS, _NEARLY_ALL, _OTHER_MAGNITUDE = 6, 0.95, 4
_SEVERAL_TIMES, _ENOUGH_OUTCOMES = 3, 20
_CONFIRM = "If the model is right as it is, name a column of its own predictions (predictions=)."


def some_rows(frame: pd.DataFrame, most: int = _MOST_ROWS) -> pd.DataFrame:
    """At most so many rows, from all over the frame."""
    return frame.iloc[:: -(-len(frame) // most)]


class Mismatch(NamedTuple):
    """How a model's predictions differ from a column of them, with the worst row's two."""

    share: float  # of the rows
    ours: object = None
    theirs: object = None

    def refusal(self, name: str, model: Model) -> InputError:
        """The error for a model that no reading brings closer than this."""
        ours, theirs = (f"{v:.6g}" if isinstance(v, float) else f"'{v}'" for v in self[1:])
        may_lack_offset = model.power is not None and not model.schema.exposure
        return InputError(
            f"The model does not predict what the column '{name}' holds in "
            f"{max(self.share, 0.01):.0%} of the rows: where that has {theirs}, it gives {ours}. "
            + ("If it was trained with an offset, name the exposure. " if may_lack_offset else "")
            + "If its columns were scaled, encoded or filled for training, give them as it "
            "received them, or adopt the whole pipeline in Python and save that. Check too that "
            "the column holds this very model's predictions."
        )


def mismatch(model: Model, frame: pd.DataFrame, name: str) -> Mismatch:
    """Compare with a column of chances, amounts, raw scores, expected counts or classes."""
    rows = some_rows(frame[frame[name].notna()]) if frame[name].notna().any() else None
    if rows is None:
        raise InputError(f"The column '{name}' is empty, so it holds no predictions to compare.")
    column, classes = rows[name], model.schema.target.classes
    raw = model.raw(rows)
    response = model.respond(raw)
    if classes and not (positions := level_positions(column, classes, -1)).min() < 0:
        likeliest = response.argmax(axis=0) if model.outputs > 1 else (response[0] > 0.5) * 1
        wrong = likeliest != positions
        return Mismatch(
            wrong.mean(), classes[likeliest[wrong.argmax()]], column.iloc[wrong.argmax()]
        )
    if not holds_numbers(column):
        raise InputError(
            f"The column '{name}' must hold the model's predictions, but it holds text."
        )
    theirs, forms = numbers_of(column), [*response, *raw]
    if model.schema.target.task == "binary":
        forms += [1 - response[0], 100 * response[0]]
    if model.schema.exposure:
        forms.append(response[0] * numbers_of(rows[model.schema.exposure]))
    rounded = (d for d in range(_MOST_DECIMALS) if np.allclose(theirs.round(d), theirs, 1e-7, 0))
    # Relative to the spread too, so that a large common part hides no difference.
    noise = np.minimum(
        _RELATIVE_ERROR * np.abs(theirs), 1e-5 * np.abs(theirs) + 1e-3 * theirs.std()
    )
    allowed = 0.51 * 10.0 ** -next(rounded, _MOST_DECIMALS) + noise + 1e-5 * theirs.std()
    ours = min(forms, key=lambda form: np.mean(~(np.abs(form - theirs) <= allowed)))
    excess = np.abs(ours - theirs) - allowed
    worst = excess.argmax()
    return Mismatch(np.mean(~(excess <= 0)), float(ours[worst]), float(theirs[worst]))


def check_scale(model: Model, frame: pd.DataFrame) -> None:
    """Refuse a feature whose rows lie far beyond its many cuts, at another magnitude."""
    rows = some_rows(frame, _SCALE_ROWS)
    for feature, cuts in zip(model.schema.features, model.ensemble.cells.cuts, strict=True):
        if len(cuts) < _MANY_CUTS or len(cuts := _among_amounts(cuts, feature)) < _MANY_CUTS:
            continue
        values = feature.values(rows)
        values = values[np.isfinite(values) & (values != 0)]
        among = np.count_nonzero((values >= cuts[0]) & (values <= cuts[-1]))
        if among > (1 - _NEARLY_ALL) * len(values) or len(np.unique(values)) < _MANY_CUTS:
            continue
        sizes, span = np.abs(values), cuts[-1] - cuts[0]
        far = np.mean((values > cuts[-1] + span) | (values < cuts[0] - span)) >= _NEARLY_ALL
        larger = far and np.median(sizes) > _OTHER_MAGNITUDE * np.abs(cuts).max()
        # Raw amounts may start near zero, so that scaled rows are never far from their cuts.
        outside = values.max() < cuts[0] and np.abs(cuts).min() > _OTHER_MAGNITUDE * sizes.max()
        if larger or (outside and values.min() < 0 < values.max()):
            raise InputError(
                f"The model cuts '{feature.name}' between {cuts[0]:.3g} and {cuts[-1]:.3g}, but "
                f"the rows run from {values.min():.3g} to {values.max():.3g}. It was probably "
                "scaled otherwise for training. Give the whole pipeline, or the column as the "
                f"model received it. {_CONFIRM}"
            )


def _among_amounts(cuts: np.ndarray, feature: Feature) -> np.ndarray:
    """Without the cuts that only set zero, infinity or a stand-in for gaps apart."""
    cuts = cuts[(np.abs(cuts) > 1e-30) & (np.abs(cuts) < 1e30)]
    return cuts[~np.isclose(cuts, feature.missing)] if feature.missing else cuts


def level_ratio(model: Model, frame: pd.DataFrame) -> float | None:
    """The mean prediction over the mean outcome, if the model's loss would bring that near 1."""
    schema = model.schema
    if model.power is None or model.link.name != "exp" or schema.target.name not in frame:
        return None
    outcomes, weights = schema.outcomes(frame), schema.weights(frame)
    known = np.isfinite(outcomes)
    if np.count_nonzero(outcomes[known]) < _ENOUGH_OUTCOMES:
        return None
    weights = np.ones(len(frame)) if weights is None else weights
    predicted = model.respond(
        model.ensemble.predict(model.ensemble.cells.code(schema.columns(frame)))
    )[0]
    ratio = (predicted * weights)[known].sum() / (outcomes * weights)[known].sum()
    return float(ratio) if ratio > 0 else None


def is_far_off(ratio: float | None) -> TypeGuard[float]:
    """Whether a `level_ratio` is beyond what other rows could explain."""
    return ratio is not None and not 1 / _SEVERAL_TIMES < ratio < _SEVERAL_TIMES


def check_level(model: Model, frame: pd.DataFrame) -> None:
    """Refuse a model under a log link whose mean prediction is several times off the outcomes'."""
    ratio, schema = level_ratio(model, frame), model.schema
    if not is_far_off(ratio):
        return
    off = f"{max(ratio, 1 / ratio):.1f} times too {'high' if ratio > 1 else 'low'}"
    remedy = (
        "It was probably trained with an offset, which is no part of the model. Name the column "
        "of the exposure (exposure=), whose logarithm the offset was."
    )
    if schema.exposure:
        remedy = (
            f"Check that '{schema.exposure}' is the exposure that it was trained with, in the same "
            "unit, and that the target is a total and not yet a rate."
        )
    raise InputError(
        f"On average the model predicts '{schema.target.name}' {off}. {remedy} {_CONFIRM}"
    )
