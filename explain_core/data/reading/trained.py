"""Typing a column for a model, which knows how it was written in training.

Where the cells settle a matter themselves, they win. Where they leave it open, training decides.
A conflict, or a matter that neither settles, is refused.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from explain_core.data.reading.column_types import (
    Conventions,
    are_strays,
    date_type,
    leaves_order_open,
    number_type,
    numbered_date_type,
    stray_dates,
    stray_numbers,
    truth_type,
)
from explain_core.data.reading.conversion import ColumnType
from explain_core.data.reading.dates import NUMBERED
from explain_core.data.reading.evidence import Evidence
from explain_core.data.reading.notation import (
    SIGN_WORDS,
    ColumnReading,
    Expected,
    Notation,
    Percent,
    unit_key,
)
from explain_core.data.reading.options import DATE_ORDERS, DECIMAL_MARKS
from explain_core.errors import InputError
from explain_core.text.words import quoted

Strays = Literal["refused", "few", "kept"]


def against_training(
    conventions: Conventions, columns: Iterable[tuple[Evidence, Notation]]
) -> Conventions:
    """The conventions, with any sign that the file is written otherwise than the training file."""
    rewritten = set()
    for column, trained in columns:
        mark = None if conventions.in_sheet else column.proves(DECIMAL_MARKS)
        for form, known in (
            (mark, trained.decimal),
            (column.proves(DATE_ORDERS[:2]), trained.date_order),
        ):
            if form and known in (*DECIMAL_MARKS, *DATE_ORDERS[:2]) and form != known:
                rewritten.add(form)
    return replace(conventions, rewritten=frozenset(rewritten))


def trained_type(
    name: str,
    column: Evidence,
    expected: Expected,
    conventions: Conventions,
    strays: Strays = "few",
) -> ColumnType:
    """The type that gives a column the meaning that it had in training.

    Cells that do not fit are "refused", or count as missing: any that are "kept", or a "few".
    """
    count, trained, options = column.count, expected.notation, conventions.chosen
    chosen = options.number_columns if expected.form in ("text", "date") else options.text_columns
    if name in chosen and expected.form != "levels":
        wanted = {"number": "a number", "date": "a date", "text": "text"}[expected.form]
        raise InputError(f"The model takes '{name}' as {wanted}, so it cannot be read otherwise.")
    if expected.form == "date":
        return _date(name, column, trained, conventions, strays)
    if expected.form != "text" and count["boolean"] == count["filled"] > 0:
        return truth_type(column)
    if expected.form == "number":
        return _number(name, column, trained, conventions, strays)
    if expected.form == "levels" and name not in options.text_columns:
        if count["number"] == count["filled"] and trained.kind != "date":
            return _number(name, column, trained, conventions, strays)
        if count["date-like"] == count["filled"] or trained.date_order in NUMBERED:
            return _date(name, column, trained, conventions, strays)
    # The model's own levels settle spellings, and whether "NA" is one.
    reading = ColumnReading(
        Notation("text", keep_na=options.keep_na), in_sheet=conventions.in_sheet
    )
    return ColumnType("str", "verbatim", trim=expected.trim, reading=reading)


def trained_percent(trained: Notation, in_sheet: bool) -> Percent:
    """What a percentage is to a model. One that does not say got a sheet's as stored."""
    if trained.percent:
        return trained.percent
    return "fraction" if in_sheet and trained.unit != "%" else "number"


def trained_zone(name: str, trained: Notation) -> str:
    """The zone of new times that have none, or "" if they stand as they are."""
    if trained.zone in ("", "UTC"):
        return ""
    if trained.aware:
        return trained.zone
    # The reader gave these times in UTC, so a file without zones may hold either.
    known = "several zones" if trained.zone == "several" else f"the zone {trained.zone}"
    raise InputError(
        f"The times in '{name}' have no time zone, and those in training had {known}. Choose "
        "their time zone, which is UTC if they were saved from a table that Glassboost read."
    )


def _number(
    name: str, column: Evidence, trained: Notation, conventions: Conventions, allowed: Strays
) -> ColumnType:
    if trained.kind == "duration":
        return _duration(name, column, trained, conventions)
    units = _units(name, column, trained)
    strays, examples = stray_numbers(column, units)
    forced = trained.forced or name in conventions.chosen.number_columns
    if not forced and not _may_pass(column, strays, examples, allowed):
        raise not_numbers(name, (examples or column.examples["filled"])[0])
    percent = conventions.chosen.percent or trained_percent(trained, conventions.in_sheet)
    mark = _decimal_mark(name, column, trained, conventions)
    kind = number_type(column, conventions, mark, units, percent)
    if trained.unit == "%" and column.units[""] and percent == "number":
        kind.notes.append("numbers without a unit were taken as percentages, so 0.25 is 0.25%")
    notation = replace(kind.reading.notation, unit=trained.unit or kind.reading.notation.unit)
    # Training has settled it, so a model has no cause to read these values again.
    settled = ColumnReading(replace(notation, percent=trained_percent(trained, False)))
    return replace(kind, reading=settled)


def _may_pass(column: Evidence, strays: int, examples: list[str], allowed: Strays) -> bool:
    return (
        not strays
        or allowed == "kept"
        or (allowed == "few" and are_strays(column, strays, examples))
    )


def not_numbers(name: object, cell: object) -> InputError:
    """The refusal of a cell in a column of numbers."""
    return InputError(
        f"The column '{name}' must hold numbers, but it holds '{str(cell)[:40]}'. "
        "Correct that cell, or leave it empty."
    )


def _units(name: str, column: Evidence, trained: Notation) -> tuple[str, ...]:
    """The units that the numbers may carry. One without a unit is in the unit of training."""
    found = [unit for unit, _ in column.units.most_common() if unit]
    pairs = [
        pair for pair in SIGN_WORDS if trained.unit == "/".join(pair) or set(found) == set(pair)
    ]
    signs = [word for pair in pairs for word in pair]
    found = [unit for unit in found if unit not in signs]
    known = trained.unit or "".join(found[:1])
    if other := [unit for unit in found if unit_key(unit) != unit_key(known)]:
        raise other_unit(name, other[0], known, bool(trained.unit))
    return (*signs, *found, "")


def other_unit(name: str, unit: str, known: str, trained: bool = True) -> InputError:
    """The refusal of numbers in one unit, where the model or the other cells have another."""
    rest = f"the model was trained on {known}" if trained else f"others in {known}"
    return InputError(
        f"The column '{name}' has numbers in {unit}, and {rest}. Convert them to {known}."
    )


def _decimal_mark(name: str, column: Evidence, trained: Notation, conventions: Conventions) -> str:
    marks = column.best(DECIMAL_MARKS)
    if len(marks) == 1 or not column.count["either mark"]:
        return marks[0] if len(marks) == 1 else conventions.decimal
    example = column.examples["either mark"][0]
    written, other = (",", ".") if "," in example else (".", ",")
    rewritten = [mark for mark in DECIMAL_MARKS if mark in conventions.rewritten]
    if (
        mark := conventions.chosen.decimal
        or "".join(rewritten[:1])
        or trained.decimal_mark(written)
    ):
        return mark
    if trained.whole and column.count[f"fraction {written}"]:
        return other
    # The separator alone would make 5.000 a five, or 1.234 a thousand and more.
    doubtful = written if trained.whole else "," if written == "." else ""
    if trained.kind and conventions.decimal == doubtful and doubtful not in conventions.proven:
        raise InputError(
            f"In '{name}', the mark in '{example}' could be decimal or thousands, and the training "
            "data does not say which. Choose the decimal mark."
        )
    return conventions.decimal


def _duration(
    name: str, column: Evidence, trained: Notation, conventions: Conventions
) -> ColumnType:
    notes = []
    if column.units[""]:
        if conventions.in_sheet and trained.unit != "days":
            raise InputError(
                f"The column '{name}' must hold durations, and its bare numbers could be days or "
                "seconds. Format them as times, like 1:30:00."
            )
        notes.append(f"numbers without a unit were taken as durations in {trained.unit}")
    reading = ColumnReading(Notation("duration", unit=trained.unit))
    return ColumnType("float64", notes=notes, reading=reading)


def _date(
    name: str, column: Evidence, trained: Notation, conventions: Conventions, allowed: Strays
) -> ColumnType:
    count, options = column.count, conventions.chosen
    if count["number"] == count["filled"] > 0 and options.serial_dates:
        forms = [form for form in NUMBERED if not count[f"not {form}"]]
        if forms and (forms[0] == trained.date_order or allowed == "few"):
            return numbered_date_type(column, forms[0], [])
    order = _date_order(name, column, trained, conventions)
    strays, examples = stray_dates(column, order)
    if not _may_pass(column, strays, examples, allowed):
        raise InputError(
            f"The column '{name}' must hold dates that can be read in one way, but it holds "
            f"{quoted((examples or column.examples['filled'])[:1])}. Write them with the year "
            "first, as in 2024-01-31."
        )
    zone = options.time_zone or ""
    if not zone and count["zoned"] < count[order] and count["timed"]:
        zone = trained_zone(name, trained)
    kind = date_type(column, conventions, order, zone)
    if kind.reading.assumed:
        kind.notes.append(f"the dates were read {order.replace('_', ' ')}")
    if trained.aware and not trained.timed and not count["timed"]:
        # Training had each day's midnight on its zone's clock, which in UTC may be the day before.
        kind = replace(kind, zone=trained.zone)
    notation = replace(kind.reading.notation, zone=kind.reading.notation.zone or kind.zone)
    return replace(kind, reading=ColumnReading(notation))


def _date_order(name: str, column: Evidence, trained: Notation, conventions: Conventions) -> str:
    orders, chosen = column.best(DATE_ORDERS), conventions.chosen.date_order
    known = [
        chosen,
        *sorted(conventions.rewritten),
        trained.date_order,
        *sorted(conventions.proven),
    ]
    if column.count["dotted"]:
        known.append("day_first")
    if order := next((order for order in known if order in orders), None):
        return order
    if leaves_order_open(column):
        raise InputError(
            f"The column '{name}' must hold dates that can be read in one way, but "
            f"{quoted(column.examples['either order'][:1])} could have its day or its month "
            "first, and the training data does not say which. Choose the date order, or write "
            "the year first, as in 2024-01-31."
        )
    return orders[0]
