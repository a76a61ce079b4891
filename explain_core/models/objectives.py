"""The objective that training chooses for an amount, and the smearing of a log1p model."""

from dataclasses import replace

import numpy as np

from explain_core.data.schema import Schema
from explain_core.models.libraries.adapter import Trainer
from explain_core.models.model import Model

_MANY_ZEROS = 0.25
# Whole numbers that are typically larger than this, for each unit of exposure, are money.
_LARGEST_COUNT = 100


def log_objective(
    amounts: np.ndarray, exposures: np.ndarray | None, library: type[Trainer]
) -> str | None:
    """The objective with a log link that suits these amounts, or None if some are negative.

    Counts get Poisson, amounts with many zeros Tweedie, and amounts per unit of exposure, such as
    the cost of a claim, gamma. Other amounts get Poisson too, which keeps their total right.
    """
    if amounts.min() < 0 or not amounts.any():
        return None
    if are_counts(amounts, exposures):
        return "poisson"
    if has_many_zeros(amounts):
        return "tweedie"
    if exposures is None:
        return "poisson"
    return "gamma" if amounts.all() and "gamma" in library.objectives else "tweedie"


def are_counts(amounts: np.ndarray, exposures: np.ndarray | None) -> bool:
    """Whether amounts of zero or more, given per unit of any exposure, count events."""
    totals = amounts if exposures is None else amounts * exposures
    is_whole = np.allclose(totals, totals.round(), rtol=0, atol=1e-6)
    typical = min(np.median(one[amounts > 0]) for one in (amounts, totals))
    return bool(is_whole and typical < _LARGEST_COUNT)


def has_many_zeros(amounts: np.ndarray) -> bool:
    """Whether so many amounts are zero that sums of trees would be sure to fall below it."""
    return bool(np.mean(amounts == 0) >= _MANY_ZEROS)


def objective_name(objective: str) -> str:
    """An objective as a sentence opens with it."""
    return objective.replace("_", " ").capitalize()


def objective_note(model: Model, asked: str | None) -> list[str]:
    """Why training chose a log link, if it did so where no objective was `asked` for."""
    schema, used = model.schema, model.settings.objective if model.settings else None
    if asked or not used:
        return []
    label = schema.target.label
    cause = f"'{label}' is never negative, and must not be predicted so"
    if schema.exposure:
        cause = f"it predicts a rate of '{label}'"
    return [f"The model has a log link ({objective_name(used)} objective), since {cause}."]


def smeared(
    schema: Schema, raw: np.ndarray, outcomes: np.ndarray, weights: np.ndarray | None = None
) -> Schema:
    """The schema, with a log1p target's amounts scaled to add up to the total of these rows.

    Args:
        schema: Any other than that of a log1p target is returned as it is.
        raw: Per training row, the predicted log(1 + amount).
        outcomes: Per training row, the amount.
        weights: Per training row, or None if all count alike.
    """
    scaler = schema.target.scaler
    if scaler.method != "log1p":
        return schema
    actual, predicted = np.average([outcomes, np.expm1(raw.ravel())], axis=1, weights=weights)
    scaler = replace(scaler, smearing=float(actual / predicted) if predicted > 0 else 1.0)
    return replace(schema, target=replace(schema.target, scaler=scaler))
