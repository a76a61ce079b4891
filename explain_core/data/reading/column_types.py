"""Deciding each column's type from the evidence, and saying what was assumed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from explain_core.data.reading.conversion import ColumnType
from explain_core.data.reading.dates import FIRST_SHORT_YEAR, NUMBERED, NUMBERED_NAMES
from explain_core.data.reading.evidence import MOST_EXAMPLES, Evidence
from explain_core.data.reading.notation import SIGN_WORDS, ColumnReading, Notation, Percent
from explain_core.data.reading.numbers import CURRENCY, LARGEST_WHOLE
from explain_core.data.reading.options import DATE_ORDERS, DECIMAL_MARKS, ReadOptions
from explain_core.data.reading.spelling import MISSING_IN_TEXT
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

_MARK_NAMES = {".": "point", ",": "comma"}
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


@dataclass(frozen=True)
class Conventions:
    """What a file as a whole says about columns whose own values leave their reading open.

    Attributes:
        chosen: The user's own choices.
        decimal, date_order: What such a column is read with.
        proven: Those of these two that the user chose, or that other columns prove.
        rewritten: Marks and orders that a model's columns prove, where training had the other.
    """

    chosen: ReadOptions
    decimal: str
    date_order: str | None
    proven: frozenset[str] = frozenset()
    rewritten: frozenset[str] = frozenset()

    @classmethod
    def of(cls, columns: list[Evidence], options: ReadOptions) -> "Conventions":
        """Settle the conventions from all of a file's columns."""
        mark = options.decimal or _agreed(columns, DECIMAL_MARKS)
        usual_mark = "," if options.separator == ";" else "."
        order = proven_order = options.date_order
        dated = [column for column in columns if column.count["either order"]]
        if order is None and dated:
            proven_order = _agreed(columns, DATE_ORDERS[:2])
            monthly = [
                each
                for each in DATE_ORDERS[:2]
                if all(one.count[f"{each} month start"] == one.count[each] for one in dated)
            ]
            european = "," in (mark, usual_mark) or any(each.count["dotted"] for each in dated)
            usual_order = "day_first" if european else "month_first"
            order = proven_order or (monthly[0] if len(monthly) == 1 else usual_order)
        proven = frozenset(filter(None, (mark, proven_order)))
        return cls(options, mark or usual_mark, order, proven)

    @property
    def in_sheet(self) -> bool:
        """Whether the cells are a workbook's."""
        return self.chosen.sheet is not None

    def basis(self, form: str) -> Literal["", "file", "default"]:
        """What an open column's mark or order rests on, as `ColumnReading.assumed` has it."""
        if form in (self.chosen.decimal, self.chosen.date_order):
            return ""
        return "file" if form in self.proven else "default"


def _agreed(columns: list[Evidence], forms: tuple[str, ...]) -> str | None:
    """The form that some columns prove, unless others prove another."""
    proven = {column.proves(forms) for column in columns} - {None}
    return proven.pop() if len(proven) == 1 else None


def choose_type(name: str, column: Evidence, conventions: Conventions) -> ColumnType:
    """The type that explains all of a column's cells, or all but a few strays."""
    count, options = column.count, conventions.chosen
    if name in options.text_columns:
        return _text(column, options)
    if name in options.number_columns:
        return _forced_number(name, column, conventions)
    if not count["filled"]:
        if count["marker"] > count["marker in text"] or (count["marker"] and options.keep_na):
            return _text(column, options)
        reading = ColumnReading(Notation(), gaps=_gaps(column))
        return ColumnType("float64", ".", notes=_lost_cells(column), reading=reading)
    if count["boolean"] == count["filled"]:
        return truth_type(column)
    if count["date-like"] > count["filled"] / 2:
        return _date(column, conventions)
    if count["number"] > count["filled"] / 2:
        return _number(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name), column, conventions)
    return _text(column, options)


def typing_notes(types: dict[str, ColumnType]) -> list[str]:
    """The columns' notes, each said once for all the columns that it applies to."""
    names_by_note = defaultdict(list)
    for name, kind in types.items():
        for note in kind.notes:
            names_by_note[note].append(name)
    return [f"In {quoted(names, 12)}: {note}." for note, names in names_by_note.items()]


def truth_type(column: Evidence) -> ColumnType:
    """The type of a column of true and false."""
    complete = column.count["boolean"] == column.count["cells"]
    reading = ColumnReading(Notation("boolean"), gaps=_gaps(column))
    return ColumnType("bool" if complete else "boolean", notes=_lost_cells(column), reading=reading)


def _text(column: Evidence, options: ReadOptions, because: str = "") -> ColumnType:
    notes = [f"the values stay text, since {because}"] if because else []
    count, reading = column.count, ColumnReading(Notation("text", keep_na=options.keep_na))
    if options.keep_na or not count["marker in text"]:
        return ColumnType("str", notes=notes, reading=reading)
    missing, found = MISSING_IN_TEXT, column.examples["marker in text"]
    among_codes = count["abbreviation"] >= 0.9 * count["filled"] > count["yes or no"] * 2
    if "NA" in found and (among_codes or not count["filled"]):
        notes.append("'NA' is a code like the others, not a missing value")
        missing = tuple(word for word in missing if word != "na")
    if found := [word for word in found if word.lower() in missing]:
        notes.append(_as_missing(found))
        reading = replace(reading, gaps=tuple(word.lower() for word in found))
    return ColumnType("str", missing=missing, notes=notes, reading=reading)


def _number(name: str, column: Evidence, conventions: Conventions) -> ColumnType:
    count, options = column.count, conventions.chosen
    mark = _likeliest_mark(column, conventions)
    if not count[f"fraction {mark}"] and (reason := _why_labels(name, column)):
        return _text(column, options, reason)
    units, other_units = _units(column)
    if sum(column.units[unit] for unit in other_units) > 1:
        found = quoted(unit or "no unit" for unit in column.units)
        return _text(column, options, f"the numbers have different units ({found})")
    strays, examples = stray_numbers(column, units)
    if not are_strays(column, strays, examples):
        return _text(column, options, f"among the numbers there is {quoted(examples, 4)}")
    kind = number_type(column, conventions, mark, units, options.percent or "number")
    form = next((form for form in NUMBERED if not count[f"not {form}"]), None)
    if form and options.serial_dates and not any(units):
        if _DATE_NAME.search(name):
            return numbered_date_type(column, form, kind.notes)
        if _MAYBE_DATE_NAME.search(name):
            hint = "If so, put 'date' in the column's name"
            kind.notes.append(f"the numbers may be {NUMBERED_NAMES[form]}. {hint}")
    return kind


def _forced_number(name: str, column: Evidence, conventions: Conventions) -> ColumnType:
    if not column.count["number"]:
        raise InputError(
            f"The column '{name}' cannot be read as a number, since none of its cells is one."
        )
    units, other_units = _units(column)
    if any(other_units) and any(units):
        raise InputError(
            f"The column '{name}' cannot be read as a number, since it mixes the units "
            f"{quoted(filter(None, column.units))}. Convert its cells to one unit."
        )
    units = tuple(sorted({*units, *other_units}, key=lambda unit: (unit not in units, not unit)))
    mark, percent = _likeliest_mark(column, conventions), conventions.chosen.percent or "number"
    kind = number_type(column, conventions, mark, units, percent)
    notation = replace(kind.reading.notation, forced=True, missing=())
    return replace(kind, reading=replace(kind.reading, notation=notation))


def _likeliest_mark(column: Evidence, conventions: Conventions) -> str:
    marks = column.best(DECIMAL_MARKS)
    return marks[0] if len(marks) == 1 else conventions.decimal


def number_type(
    column: Evidence, conventions: Conventions, mark: str, units: tuple[str, ...], percent: Percent
) -> ColumnType:
    """The type of numbers with this decimal mark and any of these units. Others are strays."""
    count, options = column.count, conventions.chosen
    strays, examples = stray_numbers(column, units)
    notes = _lost_cells(column, strays, examples)
    is_open = count["either mark"] > 0 and len(column.best(DECIMAL_MARKS)) > 1
    read_as = f"read with the {_MARK_NAMES[mark]} as the decimal mark"
    if is_open or (count["either mark"] and count[mark] < count["number"]):
        example = column.examples["either mark"][0]
        if mark == "," or "," in example or options.separator not in (",", None):
            notes.append(f"the mark in '{example}' could be decimal or thousands. It was {read_as}")
    elif options.decimal not in (None, mark) and not conventions.in_sheet:
        notes.append(f"the chosen decimal mark does not fit the numbers, so they were {read_as}")
    debit = units[0] if units[:2] in SIGN_WORDS else None
    unit = "/".join(units[:2]) if debit else next(filter(None, units), "")
    fraction = "%" in units and percent == "fraction"
    if debit:
        notes.append(f"amounts marked {debit} were read as negative, and {units[1]} as positive")
    elif fraction:
        notes.append("the percentages were read as fractions, so 25% is 0.25")
    elif unit:
        notes.append(f"the values were read as numbers with the unit {unit}")
    whole = not count[f"fraction {mark}"] and not fraction
    grouped = count[f"has {'.,'.replace(mark, '')}"] > 0 and count[mark] == count["number"]
    # A sheet's own numbers reach the reader with a point, whatever the sheet shows.
    shown = count[f"has {mark}"] and (is_open or mark == "," or not conventions.in_sheet)
    notation = Notation(
        "number",
        decimal=mark if shown or grouped else "",
        grouped=grouped,
        unit=unit,
        whole=whole,
        percent=percent if "%" in units else "",
        # A bare number that is a stray among others with a unit is no word for a gap.
        missing=tuple(
            word.lower() for word in examples if word not in column.examples.get("in ", ())
        ),
    )
    assumed = conventions.basis(mark) if is_open else ""
    reading = ColumnReading(notation, assumed, conventions.in_sheet, _gaps(column, examples))
    complete = count["filled"] - strays == count["cells"]
    is_integer = whole and complete and max(column.high, -column.low) < LARGEST_WHOLE
    dtype: Literal["int64", "float64"] = "int64" if is_integer else "float64"
    return ColumnType(dtype, mark, units, debit, fraction, notes=notes, reading=reading)


def stray_numbers(column: Evidence, units: tuple[str, ...]) -> tuple[int, list[str]]:
    """How many cells are no number in any of these units, and some of those cells."""
    strays = column.count["filled"] - sum(column.units[unit] for unit in units)
    others = [unit for unit in column.units if unit not in units]
    examples = column.examples.get("not number", [])
    return strays, examples + [cell for u in others for cell in column.examples.get(f"in {u}", ())]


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
    if (second, first) in SIGN_WORDS or (first and second == f"{first}s"):
        return (second, first), ranked[2:]
    return (ranked[0],), ranked[1:]


def _date(column: Evidence, conventions: Conventions) -> ColumnType:
    orders = column.best(DATE_ORDERS)
    order = conventions.date_order if conventions.date_order in orders else orders[0]
    strays, examples = stray_dates(column, order)
    if not are_strays(column, strays, examples):
        because = "the dates mix day and month order, or have an unknown form or time zone"
        return _text(column, conventions.chosen, f"{because} ({quoted(examples, 4)})")
    kind = date_type(column, conventions, order, conventions.chosen.time_zone or "")
    if kind.reading.assumed:
        example = column.examples["either order"][0]
        said = f"Dates such as '{example}' were read {order.replace('_', ' ')}"
        kind.notes.append(f"day and month order is unclear. {said}")
    return kind


def date_type(column: Evidence, conventions: Conventions, order: str, zone: str) -> ColumnType:
    """The type of dates in this order. `zone`, if given, is that of times that have none."""
    count, orders = column.count, column.best(DATE_ORDERS)
    strays, examples = stray_dates(column, order)
    notes, said = _lost_cells(column, strays, examples), order.replace("_", " ")
    assumed = conventions.basis(order) if leaves_order_open(column) else ""
    if (chosen := conventions.chosen.date_order) and chosen not in orders:
        example = quoted(column.examples[f"not {chosen}"][:1])
        asked = chosen.replace("_", " ")
        notes.append(f"{example} cannot be {asked} as chosen, so the dates were read {said}")
    elif count["either order"] and not assumed:
        notes.append(f"the dates were read {said}")
    if count["short year"]:
        notes.append(f"two-digit years were read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}")
    zone = zone if count["zoned"] < count[order] and count["timed"] else ""
    if count["zoned"]:
        notes.append("the times carry time zones, and were converted to UTC")
    if zone:
        notes.append(f"times without a zone were taken as {zone}, and converted to UTC")
    zones = {*column.examples.get("zones", ()), zone} - {""}
    notation = Notation(
        "date",
        missing=tuple(word.lower() for word in examples),
        date_order=order if count["either order"] or len(orders) == 1 else "",
        zone="several" if len(zones) > 1 else "".join(zones),
        timed=count["timed"] > 0,
    )
    return ColumnType(
        "datetime64[us]",
        order,
        zone=zone,
        notes=notes,
        reading=ColumnReading(notation, assumed, gaps=_gaps(column, examples)),
    )


def leaves_order_open(column: Evidence) -> bool:
    """Whether the day and the month could change places in all of a column's dates."""
    orders = set(column.best(DATE_ORDERS))
    return column.count["either order"] > 0 and orders >= {"day_first", "month_first"}


def numbered_date_type(column: Evidence, form: str, notes: list[str]) -> ColumnType:
    """The type of dates that are written as numbers, in a `form` of `NUMBERED`."""
    notation = Notation("date", date_order=form, timed=column.count["fraction ."] > 0)
    notes = [*notes, f"the numbers were read as {NUMBERED_NAMES[form]}"]
    return ColumnType("datetime64[us]", form, ("",), notes=notes, reading=ColumnReading(notation))


def stray_dates(column: Evidence, order: str) -> tuple[int, list[str]]:
    """How many cells are no date in this order, and some of those cells."""
    return column.count["filled"] - column.count[order], column.examples.get(f"not {order}", [])


def are_strays(column: Evidence, strays: int, examples: list[str]) -> bool:
    """Whether cells that do not fit are slips, rather than levels ("3+") or codes ("C1024")."""
    filled = column.count["filled"]
    if strays <= 1:
        return strays == 0 or filled > 3
    many_values = len(column.examples["filled"]) == MOST_EXAMPLES
    return (
        many_values and strays <= _STRAY_SHARE * filled and len(examples) <= _MOST_STRAY_SPELLINGS
    )


def _gaps(column: Evidence, strays: Sequence[str] = ()) -> tuple[str, ...]:
    return tuple(word.lower() for word in (*column.examples.get("marker", ()), *strays))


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
