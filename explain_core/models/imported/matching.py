"""Finds a model's columns in the user's rows, with their cells as the model knew them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of, with_text_names
from explain_core.data.levels import are_words, level_key, level_positions
from explain_core.data.reading import Table
from explain_core.data.reading.notation import readings_of, record_readings
from explain_core.data.reading.spelling import MISSING_IN_TEXT
from explain_core.data.schema import Feature, Schema
from explain_core.errors import InputError
from explain_core.models.libraries.columns import holds_numbers
from explain_core.text.words import quoted

_ROWS_CHECKED = 10_000
_NAMES_SHOWN = 8


def untidied(rows: Any, levels: Collection[object] | None = None) -> pd.DataFrame:
    """The rows, with a `Table`'s text and dates as its file has them.

    If all `levels` that the model knows are given, NA and its like are gaps unless among them,
    and numerals are numbers.
    """
    frame = with_text_names(rows)
    if not isinstance(rows, Table):
        return frame
    written = rows.written([name for name in frame if frame[name].dtype.kind not in "biuf"])
    for name in written:
        numerals = written[name].where(frame[name].notna())
        if levels is None:
            written[name] = numerals if holds_numbers(numerals) else written[name]
        elif holds_numbers(numerals) and not numerals.dropna().isin(levels).any():
            written[name] = numbers_of(numerals)
        else:
            written[name] = _with_gaps(written[name], levels)
    return frame.assign(**written)


def _with_gaps(cells: pd.Series, levels: Collection[object]) -> pd.Series:
    is_marker = cells.astype(str).str.strip().str.lower().isin(MISSING_IN_TEXT)
    return cells.mask(is_marker & ~cells.isin(levels))


def rows_for(schema: Schema, rows: Any) -> pd.DataFrame:
    """The rows, with this model's columns as it knew them. The others stay as they were read."""
    frame = with_text_names(rows)
    if not isinstance(rows, Table):
        return frame
    present = [feature for feature in schema.features if feature.name in frame]
    exact = [feature for feature in present if feature.verbatim]
    numerals = [f.name for f in present if not f.categorical and frame[f.name].dtype.kind == "M"]
    written = rows.written([*(feature.name for feature in exact), *numerals])
    for feature in exact:
        written[feature.name] = _with_gaps(written[feature.name], feature.levels or ())
    readings = dict(readings_of(frame))
    for name in _percentages(frame):
        if schema.notation_of(name).percent == "fraction":
            written[name], reading = frame[name] / 100, readings[name]
            readings[name] = replace(
                reading, notation=replace(reading.notation, percent="fraction")
            )
    known = frame.assign(**written)
    return record_readings(known, readings) if readings else known


def _percentages(frame: pd.DataFrame) -> list[str]:
    """The columns in which the reader took 25% for 25."""
    notations = {name: own.notation for name, own in readings_of(frame).items() if name in frame}
    return [name for name, own in notations.items() if (own.unit, own.percent) == ("%", "number")]


def with_percent(feature: Feature, cuts: np.ndarray, rows: Any) -> Feature:
    """A feature that a `Table` has as 25% takes 25 or 0.25, whichever fills more of its cells."""
    if (
        feature.categorical
        or not isinstance(rows, Table)
        or feature.name not in _percentages(rows.frame)
    ):
        return feature
    values, reading = feature.values(rows.frame), readings_of(rows.frame)[feature.name]
    as_given, as_fractions = (
        len(np.unique(np.searchsorted(cuts, v))) for v in (values, values / 100)
    )
    # A workbook stores the fraction, and that is what other programs read.
    if as_fractions > as_given or (as_fractions == as_given and reading.in_sheet):
        return replace(feature, notation=replace(reading.notation, percent="fraction"))
    return feature


def absent_columns(
    frame: pd.DataFrame, names: Sequence[str] | int, stored: Callable[[str], str]
) -> list[str]:
    """Those of a model's columns that the frame lacks."""
    if isinstance(names, int) or _are_positions(frame, names):
        return []
    return [name for name in names if not _candidates(frame, name, stored)]


def match_columns(
    frame: pd.DataFrame,
    names: Sequence[str] | int,
    roles: Collection[str],
    stored: Callable[[str], str] = str,
) -> list[str]:
    """The frame's column for each of a model's, given by their names or just by their number.

    `roles` names the target's column and its like, and `stored` is how the library respells a name.
    """
    if isinstance(names, int) or _are_positions(frame, names):
        count = names if isinstance(names, int) else len(names)
        columns = [name for name in frame if name not in roles]
        if len(columns) != count:
            raise InputError(
                f"The model was trained on {count} columns without names, and the data has "
                f"{len(columns)} besides the target. Give just those columns in the order of "
                "training, or train the model on a table with column names."
            )
        return columns
    if absent := absent_columns(frame, names, stored):
        shown = ", ".join(f"'{name}'" for name in absent[:_NAMES_SHOWN])
        more = f" and {len(absent) - _NAMES_SHOWN} more" if len(absent) > _NAMES_SHOWN else ""
        raise InputError(
            f"The model needs columns that the data lacks: {shown}{more}. Add them, or rename the "
            "ones that hold them."
        )
    found = [_candidates(frame, name, stored) for name in names]
    for name, columns in zip(names, found, strict=True):
        if len(columns) > 1:
            raise InputError(
                f"The model's feature '{name}' could be any of the columns {quoted(columns)}. "
                "Keep only one of them."
            )
    return [columns[0] for columns in found]


def _are_positions(frame: pd.DataFrame, names: Sequence[str]) -> bool:
    """Whether the names are only "0", "1" and so on, and the frame's are not."""
    numbered = list(names) == [str(position) for position in range(len(names))]
    return numbered and not set(names) <= set(frame.columns)


def _candidates(frame: pd.DataFrame, name: str, stored: Callable[[str], str]) -> list[str]:
    """The columns that a model may know by this name. The reader trims a file's names."""
    for spelling in (name, name.strip(stored(" "))):
        if found := [column for column in frame.columns.tolist() if stored(column) == spelling]:
            return found
    return []


def with_spelling(feature: Feature, frame: pd.DataFrame, tidied: bool) -> Feature:
    """A feature with text levels matches them exactly, unless the rows spell them all otherwise.

    `tidied` says that the reader has trimmed and merged the frame's levels.
    """
    if not feature.levels or feature.name not in frame:
        return feature
    column, levels = frame[feature.name], feature.levels
    if not are_words(levels):
        exact = loose = level_positions(column.head(_ROWS_CHECKED), levels, -1)
    else:
        exact, loose = (level_positions(column, levels, -1, verbatim=way) for way in (True, False))
        if tidied:
            _check_not_merged(feature, column, loose)
        respelt = ((exact < 0) & (loose >= 0)).any()
        feature = replace(
            feature, verbatim=not respelt or (not tidied and bool((exact >= 0).any()))
        )
    if (loose < 0).any() and not (loose >= 0).any():
        raise InputError(
            f"The column '{feature.name}' holds none of the levels that the model knows, such as "
            f"{quoted(levels[:3])}. Give the data as it was written for training."
        )
    return feature


def is_tidied(rows: Any) -> bool:
    """Whether the rows are a frame that the reader made, without its `Table`."""
    return isinstance(rows, pd.DataFrame) and bool(readings_of(rows))


def _check_not_merged(feature: Feature, column: pd.Series, positions: np.ndarray) -> None:
    levels = feature.levels or ()
    keys, held = list(map(level_key, levels)), np.isin(np.arange(len(levels)), positions)
    for level, key, is_held in zip(levels, keys, held, strict=True):
        if not is_held and (keys.count(key) > 1 or (key in MISSING_IN_TEXT and column.hasnans)):
            raise InputError(
                f"The model knows the level '{level}' of '{feature.name}', which reading the file "
                "turns into another level or a gap. Give the table that read_table returns, and "
                "not its `frame`, so that the model gets the cells as they are written."
            )
