"""A DataFrame's column as a model was trained on it, whatever its dtype and however it was read."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.columns import kind_of, numbers_of, parsed_cells
from explain_core.data.levels import Level, are_words, level_key, trained_positions
from explain_core.data.reading.conversion import counted_in
from explain_core.data.reading.dates import in_utc
from explain_core.data.reading.notation import (
    ColumnReading,
    Expected,
    Notation,
    readings_of,
    record_readings,
    recorded_cells,
    unit_key,
)
from explain_core.data.reading.options import Table
from explain_core.data.reading.spelling import MISSING_IN_TEXT
from explain_core.data.reading.trained import other_unit, trained_percent, trained_zone
from explain_core.errors import InputError
from explain_core.text.words import quoted

_TIME_UNITS = ("s", "min", "h", "days")
_DTYPE_KINDS = {"number": "iuf", "duration": "iuf", "date": "M", "boolean": "b", "text": "OU"}
_SAMPLED = 1_000
_READ_AGAIN = (
    "Read the file with read_table(path, model=model). If you have converted the column yourself, "
    "say so with frame.attrs.clear()."
)


def notation_in(column: pd.Series, form: str) -> Notation:
    """How a training column is written. `form` is what it is used as: see `Expected`."""
    reading = reading_of(column)
    is_typed = column.dtype.kind in "iufbmM"
    if not is_typed and form in ("number", "date"):
        column, reading = parsed_cells(column, Expected("date" if form == "date" else "number"))
    notation = reading.notation if reading else Notation()
    if column.dtype.kind == "m":
        return Notation("duration", unit="days")
    if column.dtype.kind == "b":
        return replace(notation, kind="boolean")
    if column.dtype.kind == "M":
        moments = _without_arrow(column)
        clock = moments.dt.tz_localize(None)  # in a zone, a day may lack its midnight
        timed = bool((clock.dt.normalize() < clock).any())
        if moments.dt.tz is None:
            return replace(notation, kind="date", timed=timed)
        zone = pa.timestamp("s", moments.dt.tz).tz
        return Notation("date", zone=zone, aware=True, timed=timed)
    if column.dtype.kind not in "iuf":
        return replace(notation, kind="text")
    return (
        notation if notation.kind == "duration" else _of_numbers(numbers_of(column, True), notation)
    )


def _without_arrow(moments: pd.Series) -> pd.Series:
    """Dates or times in pandas' own type, since Arrow knows no time zones on Windows."""
    if isinstance(moments.dtype, pd.ArrowDtype):
        return pa.array(moments).to_pandas(date_as_object=False)
    return moments


def _of_numbers(values: np.ndarray, notation: Notation) -> Notation:
    some = np.abs(values[:: len(values) // _SAMPLED + 1])
    whole = not any((np.floor(part) < part).any() for part in (some, values))
    # With no percentage in training, the numbers' size says what one would be among them.
    are_fractions = not notation.unit and np.count_nonzero(some > 0) > 2 * np.count_nonzero(
        some >= 1
    )
    percent = notation.percent or ("fraction" if are_fractions else "number")
    return replace(notation, kind="number", whole=whole, percent=percent)


def reading_of(column: pd.Series) -> ColumnReading | None:
    """How the reader typed a column, unless it has been given another kind of dtype since."""
    reading = readings_of(column).get(str(column.name))
    fits = reading and column.dtype.kind in _DTYPE_KINDS.get(reading.notation.kind, "f")
    return reading if fits else None


def conformed(column: pd.Series, expected: Expected) -> pd.Series:
    """The column as numbers or dates that mean what they did in training. Levels stay as spelt.

    A column that needs no change is returned itself.
    """
    trained, reading, kind = expected.notation, reading_of(column), column.dtype.kind
    if expected.form == "text":
        return column if reading is None else _still_text(column, reading, expected)
    if kind == "m" and expected.form == "number":
        return _marked(counted_in(column, _time_unit(column, trained)), trained)
    if kind == "M":
        return _in_zone(_read_again(column, reading, expected), reading, trained)
    if kind in "iuf" and expected.form != "date":
        if reading and reading.notation.kind == "duration" and trained.kind:
            return _in_time_unit(column, reading.notation.unit, trained)
        if reading is None and kind == "f":
            _check_thousands(column, trained)
        return _read_again(column, reading, expected)
    if kind in "bm" or (expected.form == "levels" and not _parses_levels(column, trained)):
        return column
    values, found = parsed_cells(column, expected, reading)
    return record_readings(values, {str(column.name): found})


def conformed_cells(table: Table, name: str, expected: Expected) -> pd.Series:
    """`conformed` for a table that still has its cells, which settle what its frame cannot."""
    column = table.frame[name]
    if table.cells is None or name not in table.cells.column_names:
        return conformed(column, expected)
    found = reading_of(column) or ColumnReading(Notation())
    is_doubted = found.assumed != "file" and _doubt(name, found, expected.notation)
    if expected.form != "text" and not is_doubted:
        return conformed(column, expected)
    text = ColumnReading(Notation("text", keep_na=found.notation.keep_na), in_sheet=found.in_sheet)
    written = table.written([name])[name]
    written = written.str.strip() if expected.trim else written
    return conformed(record_readings(written, {name: text}), expected)


def conformed_positions(
    column: pd.Series,
    levels: tuple[Level, ...],
    otherwise: float,
    trained: Notation,
    verbatim: bool = False,
) -> np.ndarray:
    """`trained_positions` of a `conformed` column, heeding what the reader took for gaps."""
    reading = reading_of(column) or ColumnReading(Notation())
    if reading.gaps and are_words(levels):
        # In a short file, a level may stand alone among levels that look like numbers.
        known = set(map(level_key, levels))
        lost = [word for word in reading.gaps if word in known or word not in MISSING_IN_TEXT]
        if lost and column.isna().any():
            raise InputError(
                f"In '{column.name}', {quoted(lost)} was read as missing, and to the model it is "
                "a level. Read the file with read_table(path, model=model)."
            )
    notation = replace(trained, keep_na=True) if reading.notation.keep_na else trained
    return trained_positions(column, levels, otherwise, notation, verbatim=verbatim)


def with_columns(
    frame: pd.DataFrame, columns: dict[str, pd.Series], renamed: dict[str, str]
) -> pd.DataFrame:
    """A frame with some columns replaced and then some renamed, and its record kept true."""
    if not columns and not renamed:
        return frame
    result, readings = frame.copy(deep=False), dict(readings_of(frame))
    for name, column in columns.items():
        result[name] = column.array
        readings.pop(name, None)
        if reading := reading_of(column):
            readings[name] = reading
    result.columns = [renamed.get(name, name) for name in result.columns]
    return record_readings(
        result,
        {renamed.get(name, name): reading for name, reading in readings.items()},
        {renamed.get(name, name): cells for name, cells in recorded_cells(frame).items()},
    )


def _check_thousands(column: pd.Series, trained: Notation) -> None:
    """Refuse what pandas and others make of 12.345 where the point stands between thousands."""
    if trained.whole and trained.grouped and trained.decimal == ",":
        values = numbers_of(column)
        if (np.floor(values) < values).any() and not (np.abs(values) >= 1000).any():
            raise InputError(
                f"The column '{column.name}' has fractions, and in training it held whole numbers "
                "with a point between thousands. That point seems to have been read as a decimal "
                "mark. Read the file with read_table(path, model=model)."
            )


def _parses_levels(column: pd.Series, trained: Notation) -> bool:
    """Whether levels that were numbers or dates have come as text."""
    return trained.kind in ("number", "date") and kind_of(column) != "numeric"


def _marked(values: pd.Series, trained: Notation) -> pd.Series:
    """Values that now are as in training, with a record that says so."""
    return record_readings(values, {str(values.name): ColumnReading(trained)})


def _time_unit(column: pd.Series, trained: Notation) -> str:
    unit = unit_key(trained.unit) or ("" if trained.kind else "days")
    if unit not in _TIME_UNITS:
        raise InputError(
            f"The column '{column.name}' holds durations, and the model was trained on numbers "
            f"{f'in {trained.unit}' if unit else 'without a unit'}. Convert them to those numbers."
        )
    return unit


def _in_time_unit(column: pd.Series, unit: str, trained: Notation) -> pd.Series:
    if unit == (wanted := _time_unit(column, trained)):
        return column
    micros = (column * (pd.Timedelta(1, "D" if unit == "days" else unit).value // 1000)).round()
    return _marked(counted_in(pd.to_timedelta(micros, "us"), wanted), trained)


def _in_zone(column: pd.Series, reading: ColumnReading | None, trained: Notation) -> pd.Series:
    """Times without a zone are in that of training, unless they are a frame's own and so in UTC."""
    if trained.zone in ("", "UTC") or _without_arrow(column).dt.tz is not None:
        return column
    if reading.notation.zone if reading else not trained.aware:
        return column
    timed = reading.notation.timed if reading else True
    if not timed and (trained.timed or not trained.aware):
        return column
    moments = in_utc(_without_arrow(column).to_numpy(), trained_zone(str(column.name), trained))
    return _marked(pd.Series(moments, column.index, name=column.name), trained)


def _read_again(column: pd.Series, reading: ColumnReading | None, expected: Expected) -> pd.Series:
    """A column that the reader typed without the model, as it would have with it."""
    if reading is None or not (doubt := _doubt(str(column.name), reading, expected.notation)):
        return column
    cells = recorded_cells(column).get(str(column.name))
    if cells is not None:
        again, found = parsed_cells(cells.rename(column.name), expected, reading)
        pairs = pd.DataFrame({"was": cells.index, "is": again.to_numpy()}).drop_duplicates()
        if (pairs["was"] == pairs["is"]).all():
            return column
        # Other columns' word against training's is for the reader to weigh, which sees them all.
        settled = reading.assumed != "file" and pairs["was"].is_unique
        if settled and column.dropna().isin(pairs["was"]).all():
            values = column.map(pairs.set_index("was")["is"])
            return record_readings(values, {str(column.name): found})
    raise InputError(f"{doubt} {_READ_AGAIN}")


def _doubt(name: str, reading: ColumnReading, trained: Notation) -> str:
    """Why a column may have been read otherwise than in training, or ""."""
    found = reading.notation
    if found.unit and trained.unit and unit_key(found.unit) != unit_key(trained.unit):
        return str(other_unit(name, found.unit, trained.unit))
    # Fractions were the user's own choice, which only a model of percentages overrules.
    may_differ = found.unit == "%" and (found.percent == "number" or trained.unit == "%")
    if may_differ and found.percent not in ("", trained_percent(trained, reading.in_sheet)):
        return f"The percentages in '{name}' are not on the scale that they had in training."
    if not reading.assumed or not trained.kind:
        return ""
    if found.kind == "date":
        trusted = trained.date_order or (found.date_order if reading.assumed == "file" else "")
        differs = trusted != found.date_order
    else:
        written = ".,".replace(found.decimal, "") if found.grouped else found.decimal
        known = trained.decimal_mark(written)
        differs = known != found.decimal if known else trained.whole and not found.grouped
    what = "order of day and month" if found.kind == "date" else "decimal mark"
    return f"The {what} in '{name}' was guessed, and may differ from training." if differs else ""


def _still_text(column: pd.Series, reading: ColumnReading, expected: Expected) -> pd.Series:
    """Levels that were text in training, which a short file may have passed off as values."""
    found = reading.notation
    if not (found.kind == "date" or found.unit or found.decimal == "," or found.grouped):
        return column
    cells = recorded_cells(column).get(str(column.name))
    if cells is not None and cells.index.is_unique and column.dropna().isin(cells.index).all():
        text = ColumnReading(Notation("text"), gaps=reading.gaps)
        return record_readings(column.map(cells), {str(column.name): text})
    if expected.notation.kind != "text":
        return column
    raise InputError(
        f"The column '{column.name}' was read as {found.kind}s, and was text in training. "
        + _READ_AGAIN
    )
