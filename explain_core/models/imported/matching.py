"""Finds a model's columns in the user's rows, with their cells as the model knew them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.columns import numbers_of, with_text_names
from explain_core.data.levels import are_words, level_key, level_positions
from explain_core.data.reading import Table
from explain_core.data.reading.notation import Percent, readings_of
from explain_core.data.reading.spelling import MISSING_IN_TEXT
from explain_core.data.schema import Feature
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


def with_percent(feature: Feature, cuts: np.ndarray, rows: Any) -> Feature:
    """A feature that a `Table` has as 25% takes 25 or 0.25, whichever fills more of its cells."""
    reading = readings_of(rows.frame).get(feature.name) if isinstance(rows, Table) else None
    if reading is None or reading.notation.unit != "%":
        return feature
    values = feature.values(rows.frame) * (100 if reading.notation.percent == "fraction" else 1)
    as_given, as_fractions = (
        len(np.unique(np.searchsorted(cuts, v))) for v in (values, values / 100)
    )
    # A workbook stores the fraction, and that is what other programs read.
    are_fractions = as_fractions > as_given or (as_fractions == as_given and reading.in_sheet)
    percent: Percent = "fraction" if are_fractions else "number"
    return replace(feature, notation=replace(reading.notation, percent=percent))


def absent_columns(
    frame: pd.DataFrame, names: Sequence[str] | int, stored: Callable[[str], str]
) -> list[str]:
    """Those of a model's columns that the frame lacks."""
    if isinstance(names, int) or _are_positions(frame, names):
        return []
    return [name for name, found in _candidates(frame, names, stored).items() if not found]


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
    found = _candidates(frame, names, stored)
    for name, columns in found.items():
        if len(columns) > 1:
            raise InputError(
                f"The model's feature '{name}' could be any of the columns {quoted(columns)}. "
                "Keep only one of them."
            )
    return [found[name][0] for name in names]


def _are_positions(frame: pd.DataFrame, names: Sequence[str]) -> bool:
    """Whether the names are only "0", "1" and so on, and the frame's are not."""
    numbered = list(names) == [str(position) for position in range(len(names))]
    return numbered and not set(names) <= set(frame.columns)


def _candidates(
    frame: pd.DataFrame, names: Sequence[str], stored: Callable[[str], str]
) -> dict[str, list[str]]:
    """The columns that a model may know by each name. The reader trims a file's names."""
    spelt = defaultdict(list)
    for column in frame.columns.tolist():
        spelt[stored(column)].append(column)
    return {name: spelt[name] or spelt[name.strip(stored(" "))] for name in names}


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
