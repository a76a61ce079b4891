"""Models trained elsewhere: fitted objects in Python, and the libraries' own files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import column_of, numbers_of, with_text_names
from explain_core.data.levels import Level, are_words, level_positions
from explain_core.data.reading import Table
from explain_core.data.related import with_partners
from explain_core.data.schema import Schema
from explain_core.errors import InputError
from explain_core.models.imported import evidence
from explain_core.models.imported.dummies import groups_in, with_groups
from explain_core.models.imported.matching import (
    is_tidied,
    untidied,
    with_percent,
    with_spelling,
)
from explain_core.models.imported.reading import Reader
from explain_core.models.imported.steps import encoded_levels
from explain_core.models.imported.wrappers import Wrapped
from explain_core.models.libraries import LIBRARIES
from explain_core.models.libraries.columns import levels_in
from explain_core.models.model import Model
from explain_core.models.model_file import head_of
from explain_core.models.saving import load_model

_ROWS_PER_CLASS = 500
_MEETS, _CLEARLY_OFF = 0.05, 0.25  # the logarithm of the predicted total over the actual


@dataclass(frozen=True)
class _Roles:
    """The columns that say what happened, and what the model made of it."""

    target: str | None
    exposure: str | None
    weight: str | None
    predictions: str | None

    @classmethod
    def checked(cls, frame: pd.DataFrame, *given: object) -> "_Roles":
        if frame.empty:
            raise InputError(
                "The data has no rows. A model is read together with rows like its own."
            )
        if not all(isinstance(name, str | int | None) for name in given):
            raise InputError(
                "The target, exposure, weight and predictions are each given by a column's name. "
                "Add the values to the data as a column, and name that."
            )
        roles = cls(*(None if name is None else str(name) for name in given))
        for name in roles.names:
            column_of(frame, name)
        if len(set(roles.names)) < len(roles.names):
            raise InputError("The target, exposure, weight and predictions need a column each.")
        if roles.exposure and roles.weight:
            raise InputError("An exposure is the rows' weight too. Name just one of the two.")
        return roles

    @property
    def names(self) -> list[str]:
        return [name for name in vars(self).values() if name is not None]


def adopt(
    fitted: object,
    frame: Any,
    target: str | None = None,
    exposure: str | None = None,
    weight: str | None = None,
    predictions: str | None = None,
    *,
    dummies: bool = True,
    partners: bool = True,
) -> Model:
    """Read a fitted XGBoost, LightGBM, CatBoost or scikit-learn tree model.

    Args:
        fitted: The model, alone or inside pipelines, searches, a calibrator or a target transform.
            A Glassboost model is only matched to these rows.
        frame: Rows with the columns as they were given in training: a pandas or polars DataFrame,
            an array, or a `Table`. Columns match by name, or by order if the model has no names.
        target: The column of outcomes.
        exposure: The column by which the target is divided to give the rate that the model
            predicts. If the model was trained with an offset, that was its logarithm.
        weight: The column that says how much each row counts.
        predictions: A column of the model's own predictions, which must be matched. It settles
            what the model leaves open.
        dummies: Whether columns of 0 and 1 that exclude each other become one feature.
        partners: Whether to record which features are closely tied. An `Explainer` does without.
    """
    roles = _Roles.checked(with_text_names(frame), target, exposure, weight, predictions)
    if isinstance(fitted, Model):
        return _reopened(fitted, frame, roles)
    wrapped = Wrapped.of(fitted)
    readings = _readings(wrapped, frame, roles, dummies, partners)
    if roles.predictions:
        return _confirmed(readings, roles.predictions)
    model, rows = _likeliest(next(readings))
    evidence.check_scale(model, rows)
    evidence.check_level(model, rows)
    return model


def import_model(
    path: str | PathLike[str],
    frame: Any,
    target: str | None = None,
    exposure: str | None = None,
    weight: str | None = None,
    predictions: str | None = None,
    *,
    dummies: bool = True,
) -> Model:
    """Read a file that XGBoost, LightGBM, CatBoost or `Model.save` wrote, as `adopt` does.

    `path` is the file, and the other arguments are those of `adopt`. Given the `Table` of
    `read_table`, the model gets the cells as the file has them.
    A damaged file can crash the library that reads it, so a server calls this in a child process.
    """
    path = Path(path).expanduser()
    head = head_of(path)
    if head.startswith(b"PK"):
        return adopt(load_model(path), frame, target, exposure, weight, predictions)
    for library in LIBRARIES.values():
        if library.recognises(head):
            with library.refusing("open this file, which may be damaged"):
                fitted = library.read_file(path)
            return adopt(fitted, frame, target, exposure, weight, predictions, dummies=dummies)
    raise InputError(
        "This is not a model file that Glassboost knows. It takes XGBoost's .json and .ubj, "
        "LightGBM's .txt, CatBoost's .cbm and .json, and its own .glassboost files."
    )


# A model with its rows. A second model is the same trees with an offset in place of the intercept.
_Reading = tuple[list[Model], pd.DataFrame]


def _readings(
    wrapped: Wrapped, given: Any, roles: _Roles, dummies: bool, partners: bool
) -> Iterator[_Reading]:
    """Each way to read the model that `predictions` could confirm, or else the likeliest."""
    library = wrapped.library
    frame = untidied(given, encoded_levels(wrapped.steps) if wrapped.steps else None)
    reader = Reader(wrapped, frame, roles.names)
    doubts = library.doubts if roles.predictions and not wrapped.steps else ()
    refusals = []
    choices = [own for count in range(len(doubts) + 1) for own in combinations(doubts, count)]
    for otherwise in choices:
        try:
            model = _spelt(reader.read(otherwise), given)
        except InputError as refusal:
            refusals.append(refusal)
            continue
        rows = _rows_of(model.schema, given)
        if dummies:
            model = with_groups(model, groups_in(rows, model))
        model = _placed(model, rows, roles)
        schema = model.schema.remembering(rows)
        if partners:
            schema = with_partners(schema, rows)
        models = [model.with_description(schema=schema).with_reference(rows)]
        logged = model.link.name == "exp" and not wrapped.finishers
        if roles.exposure and logged and reader.start.any():
            models.append(_without_start(models[0], reader.start, rows))
        yield models, rows
    if len(refusals) == len(choices):
        raise refusals[0]


def _rows_of(schema: Schema, given: Any) -> pd.DataFrame:
    """A `Table` is read again for the model. Other rows are as the user wants it to have them."""
    return schema.read(given) if isinstance(given, Table) else with_text_names(given)


def _spelt(model: Model, given: Any) -> Model:
    """The model, with its levels and percentages read as these rows show that they should be."""
    exact = [
        with_percent(feature, cuts, given)
        if feature.levels is None
        else replace(feature, verbatim=are_words(feature.levels))
        for feature, cuts in zip(model.schema.features, model.ensemble.cells.cuts, strict=True)
    ]
    rows = _rows_of(replace(model.schema, features=tuple(exact)), given)
    features = tuple(with_spelling(feature, rows, is_tidied(given)) for feature in exact)
    return model.with_description(schema=replace(model.schema, features=features))


def _without_start(model: Model, start: np.ndarray, rows: pd.DataFrame) -> Model:
    ensemble = replace(model.ensemble, intercepts=model.ensemble.intercepts - start)
    note = (
        f"The model was trained with the logarithm of '{model.schema.exposure}' as its offset, "
        "which takes the place of its base score."
    )
    moved = model.with_ensemble(ensemble, model.origin, rows)
    return moved.with_description(notes=(*model.notes, note))


def _likeliest(reading: _Reading) -> tuple[Model, pd.DataFrame]:
    """A model of rates was trained on them or with an offset. The outcomes tell which."""
    models, rows = reading
    if len(models) == 1:
        return models[0], rows
    ratios = [evidence.level_ratio(model, rows) for model in models]
    if None in ratios:
        raise InputError(
            "The model does not record whether the exposure was its offset or its weight, and the "
            "two give different rates. Name the target, with rows that hold 20 or more outcomes "
            "above zero, or a column of the model's own predictions (predictions=)."
        )
    return models[np.abs(np.log(np.array(ratios))).argmin()], rows


def _confirmed(readings: Iterator[_Reading], predictions: str) -> Model:
    """The first reading that gives these predictions."""
    mismatches = []
    for models, rows in readings:
        for model in models:
            mismatches.append(evidence.mismatch(model, rows, predictions))
            if not mismatches[-1].share:
                note = f"Its predictions match those in the column '{predictions}'."
                # They may have been made without the offset that it was trained with.
                if len(models) > 1 and _is_outdone(model, models, rows):
                    likeliest, _ = _likeliest((models, rows))
                    note += "" if likeliest is model else " Those were made without the offset."
                    model = likeliest
                return model.with_description(notes=(*model.notes, note))
    raise min(mismatches, key=lambda mismatch: mismatch.share).refusal(predictions, model)


def _is_outdone(model: Model, models: list[Model], rows: pd.DataFrame) -> bool:
    """Whether a model is far off the outcomes' total, or clearly off where another meets it."""
    own, *ratios = (evidence.level_ratio(one, rows) for one in (model, *models))
    if own is None or evidence.is_far_off(own):
        return own is not None
    return abs(np.log(own)) > _CLEARLY_OFF and any(
        one and abs(np.log(one)) < _MEETS for one in ratios
    )


def _reopened(model: Model, given: Any, roles: _Roles) -> Model:
    """A saved model, once it is known to take these rows. Its columns may go by other names."""
    rows = model.schema.read(given)
    model.predict(rows.head(1))
    model = _placed(model, rows, roles)
    if model.known_reference() is None:
        model = model.with_reference(rows)
    return _confirmed(iter([([model], rows)]), roles.predictions) if roles.predictions else model


def _placed(model: Model, rows: pd.DataFrame, roles: _Roles) -> Model:
    """The model with these columns as its target, exposure and weight."""
    model.check_rows(rows)
    schema = model.schema
    if roles.target is not None and roles.target != schema.target.name:
        if roles.target in schema.inputs:
            raise InputError(
                f"The model takes '{roles.target}' as an input, so that is not its target. "
                "Choose the column that it was trained to predict."
            )
        classes = _classes(model, rows, rows[roles.target])
        target = replace(schema.target, name=roles.target, display_name="", classes=classes)
        schema = replace(schema, target=target)
    if roles.exposure and schema.target.classes:
        raise InputError(
            "An exposure makes a rate of a count or an amount, and this model predicts classes. "
            f"Name '{roles.exposure}' as the weight instead."
        )
    if counting := roles.exposure or roles.weight:
        schema = replace(schema, exposure=roles.exposure, weight=roles.weight)
        if not np.any(schema.weights(rows)):
            raise InputError(
                f"'{counting}' is 0 in every row, so no row counts. Choose another column."
            )
    return model.with_description(schema=schema)


def _classes(model: Model, frame: pd.DataFrame, outcomes: pd.Series) -> tuple[Level, ...]:
    """The model's classes, as the outcome's column names them. A regression has none."""
    classes = model.schema.target.classes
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
        raw = model.raw(rows).mean(axis=1)
        scores.append(raw if len(raw) > 1 else [0, raw[0]])
    _, order = linear_sum_assignment(np.transpose(scores), maximize=True)
    return tuple(labels[position] for position in order)
