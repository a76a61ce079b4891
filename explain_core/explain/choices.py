"""Checks what a caller passes to an explainer, and turns it into positions, models and rows."""

from collections.abc import Sequence
from typing import Any, TypeVar

from explain_core.data.levels import Level, level_key
from explain_core.errors import InputError
from explain_core.explain.rows import Rows, RowSet, Weight, weight_columns
from explain_core.models.adoption import adopt
from explain_core.models.model import Model
from explain_core.text.words import quoted

T = TypeVar("T", bound=str)


def one_of(name: str, choice: T, choices: Sequence[str]) -> T:
    """The choice, if it is one of those on offer."""
    if choice not in choices:
        raise InputError(f"`{name}` must be one of {quoted(choices)}, not {choice!r}.")
    return choice


def model_of(model: Any, frame: Any, weight: str | None = None, partners: bool = True) -> Model:
    """A Glassboost model as it is, or one that wraps a library's fitted model.

    `weight` names a column of the frame that is then not taken for one of its features. Without
    `partners`, the close ties among rows in memory are left to be measured when they are needed.
    """
    if isinstance(model, Model):
        return model
    if _is_dask(frame):
        from explain_core.explain.cluster import rows_with_every_level

        frame, partners = rows_with_every_level(frame), True
    return adopt(model, frame, weight=weight, partners=partners)


def rows_of(model: Model, frame: Any, weight: Weight = None) -> RowSet:
    """The rows of a pandas or Dask DataFrame, coded for the model.

    Rows that are coded already keep their weights, unless `weight` names others.
    """
    if isinstance(frame, RowSet):
        if frame.model is not model:
            raise InputError("These rows were coded for another model. Pass their DataFrame.")
        if weight is None or weight_columns(model.schema, weight) == frame.weighed_by:
            return frame
        frame = frame.frame
    if _is_dask(frame):
        # Dask is an optional dependency.
        from explain_core.explain.cluster import ClusterRows

        return ClusterRows(model, frame, weight)
    return Rows.of(model, frame, weight)


def positions_of(model: Model, features: Sequence[str]) -> list[int]:
    """Where these distinct features stand in the model."""
    positions = [model.schema.position(name) for name in features]
    if not positions or len(set(positions)) < len(positions):
        raise InputError("Name at least one feature, and none of them twice.")
    return positions


def output_position(model: Model, output: Level | None) -> int:
    """Which raw output belongs to a class. A two-class model has only the positive class's."""
    if output is None:
        return 0
    target = model.schema.target
    classes = target.classes[1:] if target.task == "binary" else target.classes
    if output in classes:
        return classes.index(output)
    for position, level in enumerate(classes):
        if level_key(level) == level_key(output):
            return position
    remedy = f"Choose from {quoted([str(c) for c in classes])}." if classes else "Leave it out."
    raise InputError(f"The model has no output for the class '{output}'. {remedy}")


def _is_dask(frame: Any) -> bool:
    return hasattr(frame, "to_delayed") and frame.ndim == 2
