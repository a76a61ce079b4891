"""Models trained elsewhere: fitted objects in Python, and the libraries' own files."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from explain_core.data.columns import column_of, numbers_of, with_text_names
from explain_core.data.levels import Level, level_positions
from explain_core.data.schema import Schema, Target, Task
from explain_core.errors import InputError
from explain_core.limits import MAX_CLASSES, MAX_COLUMNS
from explain_core.models.libraries import ADAPTERS, LIBRARIES
from explain_core.models.libraries.adapter import Adapter
from explain_core.models.libraries.columns import levels_in
from explain_core.models.matrix import matrix_of
from explain_core.models.model import Model
from explain_core.models.model_file import head_of
from explain_core.models.origins import Adopted
from explain_core.models.saving import load_model
from explain_core.models.self_check import read_model

_ROWS_PER_CLASS = 500


def adopt(fitted: object, frame: pd.DataFrame, target: str | None = None) -> Model:
    """Read a fitted XGBoost, LightGBM, CatBoost or scikit-learn tree model.

    `frame` holds the model's columns as they were given in training. They match by name, or by
    order if the model has no names. `target` names the outcome's column, if there is one.
    """
    frame = with_text_names(frame)
    if frame.empty:
        raise InputError("The data has no rows. A model is read together with rows like its own.")
    outcomes = None if target is None else column_of(frame, str(target))
    library = _library_of(fitted)
    with library.refusing("read this model"):
        adapter = library.adopt(
            fitted, frame if target is None else frame.drop(columns=str(target))
        )
        if len(adapter.features) > MAX_COLUMNS:
            raise InputError(f"The model has more features than the limit of {MAX_COLUMNS:,}.")
        schema = Schema(adapter.features, _target(adapter, frame, outcomes))
        model = read_model(adapter, schema, frame, Adopted())
    model.check_rows(frame)
    return model


def import_model(
    path: str | PathLike[str], frame: pd.DataFrame, target: str | None = None
) -> Model:
    """Read a file that XGBoost, LightGBM, CatBoost or `Model.save` wrote, as `adopt` does.

    A damaged file can crash the library that reads it, so a server calls this in a child process.
    """
    path = Path(path).expanduser()
    head = head_of(path)
    if head.startswith(b"PK"):
        return _matched(load_model(path), with_text_names(frame), target)
    for library in LIBRARIES.values():
        if library.recognises(head):
            with library.refusing("open this file, which may be damaged"):
                fitted = library.read_file(path)
            return adopt(fitted, frame, target)
    raise InputError(
        "This is not a model file that Glassboost knows. It takes XGBoost's .json and .ubj, "
        "LightGBM's .txt, CatBoost's .cbm and .json, and its own .glassboost files."
    )


def _matched(model: Model, frame: pd.DataFrame, target: str | None) -> Model:
    """A saved model, once it is known to take these rows. Its target may go by another name."""
    model.predict(frame.head(1))
    model.check_rows(frame)
    known, description = model.schema.target, model.description
    if target is not None and target != known.name:
        found = _classes(model.raw, known.classes, frame, column_of(frame, target))
        renamed = replace(known, name=target, display_name="", classes=found)
        description = replace(description, schema=replace(model.schema, target=renamed))
    return Model(description, model.ensemble, model.adapter, model.known_reference() or frame)


def _library_of(fitted: object) -> type[Adapter]:
    for ancestor in type(fitted).__mro__:
        for library in ADAPTERS.values():
            if ancestor.__module__.partition(".")[0] == library.package:
                return library
    raise InputError(
        f"A {type(fitted).__name__} is not a model that Glassboost can read. It takes fitted "
        "XGBoost, LightGBM and CatBoost models, and scikit-learn's trees, forests and boosting."
    )


def _target(adapter: Adapter, frame: pd.DataFrame, outcomes: pd.Series | None) -> Target:
    _, outputs, classifies, classes = adapter.outcome()
    if outputs > 1 and not classifies:
        raise InputError("This model predicts several things at once. Train one model for each.")
    if outputs > MAX_CLASSES:
        raise InputError(f"The model has {outputs} classes, and the limit is {MAX_CLASSES}.")
    target = Target("", "regression", display_name="prediction")
    if classifies:
        task: Task = "multiclass" if outputs > 1 else "binary"
        target = replace(target, task=task, classes=classes or tuple(range(max(outputs, 2))))
    if outcomes is None:
        return target
    schema = Schema(adapter.features, target)

    def raw_of(rows: pd.DataFrame) -> np.ndarray:
        return adapter.raw(matrix_of(schema, schema.columns(rows)))

    classes = _classes(raw_of, target.classes, frame, outcomes)
    return Target(str(outcomes.name), target.task, classes)


def _classes(
    raw_of: Callable[[pd.DataFrame], np.ndarray],
    classes: tuple[Level, ...],
    frame: pd.DataFrame,
    outcomes: pd.Series,
) -> tuple[Level, ...]:
    """The model's classes, as the outcome's column names them. A regression has none."""
    if not classes:
        numbers_of(outcomes)
        return ()
    if not (level_positions(outcomes, classes, -1) < 0).any():
        return classes
    labels = levels_in(outcomes)
    if len(labels) != len(classes) or classes != tuple(range(len(classes))):
        raise InputError(
            f"The model has the classes {list(classes)}, which do not match the {len(labels):,} "
            f"values of '{outcomes.name}'. Choose the column that it was trained to predict."
        )
    from scipy.optimize import linear_sum_assignment

    # The model knows its classes only by number, and the numbering need not be alphabetical.
    # Each number goes to the label whose rows the model scores highest for it.
    positions = level_positions(outcomes, labels, np.nan)
    scores = []
    for position in range(len(labels)):
        rows = frame.take(np.flatnonzero(positions == position)[:_ROWS_PER_CLASS])
        raw = raw_of(rows).mean(axis=1)
        scores.append(raw if len(raw) > 1 else [0, raw[0]])
    _, order = linear_sum_assignment(np.transpose(scores), maximize=True)
    return tuple(labels[position] for position in order)
