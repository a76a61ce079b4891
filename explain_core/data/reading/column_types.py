"""Deciding each column's type from the evidence, and saying what was assumed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from explain_core.data.reading.conversion import ColumnType
from explain_core.data.reading.dates import FIRST_SHORT_YEAR, NUMBERED
from explain_core.data.reading.evidence import MOST_EXAMPLES, Evidence
from explain_core.data.reading.numbers import CURRENCY, LARGEST_WHOLE
from explain_core.data.reading.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions
from explain_core.data.reading.spelling import MISSING_IN_TEXT
from explain_core.text.words import counted, quoted

_STRAY_SHARE = 0.05
_MOST_STRAY_SPELLINGS = 10
_PHONE_NAME = re.compile(
    r"(?i)(phone|\btel|mobile|fax|telefon|msisdn)\W?(number|num|no|nr)?\W*\d?$"
)
_POSTCODE_NAME = re.compile(r"(?i)(\bzip|\bplz|zip ?code|post(al)? ?code)$")
_DATE_NAME = re.compile(
    r"(?i)(?<!to )\b((birth|order|start|end|ship|due)?date|dt|dte\w*|dob|fecha|birthday)\b"
    r"|datum\b|^day$"
)
_MAYBE_DATE_NAME = re.compile(r"(?i)(date|day)\b")
_SIGN_WORDS = ({"CR", "DR"}, {"H", "S"})  # Credit and debit, as bank statements mark them.


def settle_conventions(columns: list[Evidence], options: ReadOptions) -> ReadOptions:
    """Choose the decimal mark and date order for columns whose own values leave them open."""
    marks = _decided(columns, DECIMAL_MARKS)
    usual_mark = "," if options.separator == ";" else "."
    decimal = options.decimal or (marks.pop() if len(marks) == 1 else usual_mark)
    dated = [column for column in columns if column.count["either order"]]
    order = options.date_order
    if order is None and dated:
        orders = _decided(columns, DATE_ORDERS[:2]) or {
            order
            for order in DATE_ORDERS[:2]
            if all(each.count[f"{order} month start"] == each.count[order] for each in dated)
        }
        european = "," in (decimal, usual_mark) or any(each.count["dotted"] for each in dated)
        usual_order = "day_first" if european else "month_first"
        order = orders.pop() if len(orders) == 1 else usual_order
    return replace(options, decimal=decimal, date_order=order)


def _decided(columns: list[Evidence], forms: tuple[str, ...]) -> set[str]:
    """The forms that some column proves, by fitting one of them better than the other."""
    return {
        best[0]
        for column in columns
        if len(best := _best(column, forms)) == 1
        and column.count[best[0]] > column.count["filled"] / 2
    }


def _best(column: Evidence, forms: tuple[str, ...]) -> list[str]:
    most = max(column.count[form] for form in forms)
    return [form for form in forms if column.count[form] == most]


def choose_type(name: str, column: Evidence, options: ReadOptions) -> ColumnType:
    """The type that explains all of a column's cells, or all but a few strays."""
    count = column.count
    if name in options.text_columns:
        return _text(column, options)
    if not count["filled"]:
        if count["marker"] > count["marker in text"] or (count["marker"] and options.keep_na):
            return _text(column, options)
        return ColumnType("float64", ".", notes=_lost_cells(column))
    if count["boolean"] == count["cells"]:
        return ColumnType("bool")
    if count["boolean"] == count["filled"]:
        return ColumnType("boolean", notes=_lost_cells(column))
    if count["date-like"] > count["filled"] / 2:
        return _date(column, options)
    if count["number"] > count["filled"] / 2:
        return _number(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name), column, options)
    return _text(column, options)


def typing_notes(types: dict[str, ColumnType]) -> list[str]:
    """The columns' notes, each said once for all the columns that it applies to."""
    names_by_note = defaultdict(list)
    for name, kind in types.items():
        for note in kind.notes:
            names_by_note[note].append(name)
    return [f"In {quoted(names, 12)}: {note}." for note, names in names_by_note.items()]


def _text(column: Evidence, options: ReadOptions, because: str = "") -> ColumnType:
    notes = [f"the values stay text, since {because}"] if because else []
    count = column.count
    if options.keep_na or not count["marker in text"]:
        return ColumnType("str", notes=notes)
    missing, found = MISSING_IN_TEXT, column.examples["marker in text"]
    among_codes = count["abbreviation"] >= 0.9 * count["filled"] > count["yes or no"] * 2
    if "NA" in found and (among_codes or not count["filled"]):
        notes.append("'NA' is a code like the others, not a missing value")
        missing = tuple(word for word in missing if word != "na")
    if found := [word for word in found if word.lower() in missing]:
        notes.append(_as_missing(found))
    return ColumnType("str", missing=missing, notes=notes)


def _number(name: str, column: Evidence, options: ReadOptions) -> ColumnType:
    count = column.count
    marks = _best(column, DECIMAL_MARKS)
    mark = marks[0] if len(marks) == 1 else options.decimal or "."
    whole = not count[f"fraction {mark}"]
    if whole and (reason := _why_labels(name, column)):
        return _text(column, options, reason)
    units, other_units = _units(column)
    if sum(column.units[unit] for unit in other_units) > 1:
        found = quoted(unit or "no unit" for unit in column.units)
        return _text(column, options, f"the numbers have different units ({found})")
    strays = count["filled"] - sum(column.units[unit] for unit in units)
    examples = column.examples.get("not number", []) + [f"… {unit}" for unit in other_units]
    if not _are_strays(column, strays, examples):
        return _text(column, options, f"among the numbers there is {quoted(examples, 4)}")

    notes = _lost_cells(column, strays, examples)
    if count["either mark"] and (len(marks) > 1 or count[mark] < count["number"]):
        example = column.examples["either mark"][0]
        if mark == "," or "," in example or options.separator not in (",", None):
            notes.append(
                f"the mark in '{example}' could be decimal or thousands. It was read with the "
                f"{'point' if mark == '.' else 'comma'} as the decimal mark"
            )
    debit = units[0] if set(units) in _SIGN_WORDS else None
    if debit:
        notes.append(f"amounts marked {debit} were read as negative, and {units[1]} as positive")
    elif units[0]:
        notes.append(f"the values were read as numbers with the unit {units[0]}")
    elif form := next((form for form in NUMBERED if not count[f"not {form}"]), None):
        if options.serial_dates and _DATE_NAME.search(name):
            notes.append(f"the numbers were read as {form}")
            return ColumnType("datetime64[us]", form, units, notes=notes)
        if options.serial_dates and _MAYBE_DATE_NAME.search(name):
            notes.append(f"the numbers may be {form}. If so, put 'date' in the column's name")
    complete = count["filled"] - strays == count["cells"]
    is_integer = whole and complete and max(column.high, -column.low) < LARGEST_WHOLE
    return ColumnType("int64" if is_integer else "float64", mark, units, debit, notes=notes)


def _why_labels(name: str, column: Evidence) -> str:
    """Why these whole numbers name things rather than measure them, or "" if they measure."""
    if column.count["code"]:
        return f"{quoted(column.examples['code'][:1])} is a code or phone number, not an amount"
    if _PHONE_NAME.search(name) and column.low >= 1e6:
        return "they are phone numbers, not amounts"
    if _POSTCODE_NAME.search(name) and column.low >= 100:
        return "they are postcodes, not amounts"
    return ""


def _units(column: Evidence) -> tuple[tuple[str, ...], list[str]]:
    """The column's unit in the ways that it may be written, and any other units found."""
    ranked = [unit for unit, _ in column.units.most_common()]
    first, second = min(ranked[:2]), max(ranked[:2])
    # People leave out a currency sign, but a number without its "k" or "%" is another number.
    if not first and re.fullmatch(CURRENCY, second):
        return (second, ""), ranked[2:]
    if {first, second} in _SIGN_WORDS or (first and second == f"{first}s"):
        return (second, first), ranked[2:]
    return (ranked[0],), ranked[1:]


def _date(column: Evidence, options: ReadOptions) -> ColumnType:
    count = column.count
    orders = _best(column, DATE_ORDERS)
    order = options.date_order if options.date_order in orders else orders[0]
    strays, examples = count["filled"] - count[order], column.examples.get(f"not {order}", [])
    if not _are_strays(column, strays, examples):
        because = "the dates mix day and month order, or have an unknown form or time zone"
        return _text(column, options, f"{because} ({quoted(examples, 4)})")
    notes = _lost_cells(column, strays, examples)
    said = order.replace("_", " ")
    if count["either order"] and len(set(orders) - {"year_first"}) > 1:
        example = column.examples["either order"][0]
        notes.append(f"day and month order is unclear. Dates such as '{example}' were read {said}")
    elif count["either order"]:
        notes.append(f"the dates were read {said}")
    if count["short year"]:
        notes.append(f"two-digit years were read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}")
    if count["zoned"]:
        notes.append("the times carry time zones, and were converted to UTC")
    return ColumnType("datetime64[us]", order, notes=notes)


def _are_strays(column: Evidence, strays: int, examples: list[str]) -> bool:
    """Whether cells that do not fit are slips, rather than levels ("3+") or codes ("C1024")."""
    filled = column.count["filled"]
    if strays <= 1:
        return strays == 0 or filled > 3
    many_values = len(column.examples["filled"]) == MOST_EXAMPLES
    return (
        many_values and strays <= _STRAY_SHARE * filled and len(examples) <= _MOST_STRAY_SPELLINGS
    )


def _lost_cells(column: Evidence, strays: int = 0, examples: Sequence[str] = ()) -> list[str]:
    notes = []
    if markers := column.examples.get("marker"):
        notes.append(_as_missing(markers))
    if strays:
        shown = quoted(examples, _MOST_STRAY_SPELLINGS)
        notes.append(f"{shown} does not fit, and counts as missing ({counted(strays, 'cell')})")
    return notes


def _as_missing(words: list[str]) -> str:
    return f"{quoted(words, _MOST_STRAY_SPELLINGS)} count{'s' * (len(words) == 1)} as missing"
