"""Finding the column names among titles, group names and units."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median_high

import pyarrow as pa

from explain_core.data.reading.numbers import CURRENCY, SHORT_UNITS
from explain_core.data.reading.spelling import MISSING_MARKERS, clean, text_names
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

_SEARCHED_ROWS = 40
_VALUE = re.compile(
    rf"(?i)(?:\W|{CURRENCY})*\d[\d\W]*(?:e[-+]?\d+|t[\d:.+z-]+)?(?: [^\W\d]{{1,6}}|{SHORT_UNITS})?"
    r"|\d\d?\W[a-z]{3,9}\W\d+|true|false"
)
_UNIT = re.compile(
    rf"(?i)[(\[].*[)\]]|{CURRENCY}|{SHORT_UNITS}|%|°.|\w{{1,3}}/\w{{1,3}}|units?|pcs|years|days|-+"
)
_PLACEHOLDER = re.compile(r"(?i)([a-z]|var|col|column|field|unnamed:)[ _]?\d*|")
_YEAR = re.compile(r"(19|20)\d\d")
_DATE = re.compile(r"\d+([-/])\d+(\1\d+)?")


@dataclass(frozen=True)
class Header:
    """The top of a table. `row` counts from 1, and data starts after `skip` rows.

    `written` holds the names as the file has them, with "" for a column without one.
    """

    row: int
    skip: int
    written: list[str]
    names: list[str]
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_header(head: list[list[str]], chosen: int | None) -> Header:
    """Work out the header from a file's first rows, or take it from the `chosen` row."""
    width = max(map(len, head), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in head]
    if not any(map(any, rows)):
        raise InputError("The file is empty. Export the table again.")
    if chosen and not any(map(any, rows[chosen - 1 : chosen])):
        raise InputError(f"Row {chosen} is empty, so it cannot hold the names. Choose another.")
    filled = [row for row in rows[chosen or 0 :] if any(row)]
    body = filled[len(filled) // 2 :] or [rows[(chosen or 1) - 1]]
    typed = [position for position in range(width) if _holds_values(body, position)]
    start = chosen - 1 if chosen else _first_wide_row(rows, body)
    if chosen is None:
        start = _skip_upper_headers(rows, start, typed)
    named = bool(chosen) or (chosen is None and not _is_data(rows[start], rows[start + 1 :], typed))

    notes = []
    if above := [" ".join(filter(None, row)) for row in rows[:start] if any(row)]:
        notes.append(f"Left out {counted(len(above), 'row')} above the table: {quoted(above, 4)}.")
    lengths = Counter(len(head[index]) for index in range(start, len(rows)) if any(rows[index]))
    width = max(len(head[start]), lengths.most_common(1)[0][0])
    if not named:
        notes.append("There is no header row, so the columns are named column_1, column_2, …")
        return Header(0, start, [""] * width, distinct_names([""] * width), notes=notes)

    written = rows[start][:width]
    if len(head[start]) == width - 1 and any(row[width - 1] for row in body):
        written = ["", *written[:-1]]
        notes.append("The header is one name short. The first column was taken for row labels.")
    names = distinct_names(written)
    units = {}
    has_units = start + 1 < len(rows) and _is_units(rows[start + 1], rows[start + 2 :], typed)
    if has_units:
        cells = zip(names, rows[start + 1], strict=False)
        units = {name: unit for name, cell in cells if (unit := cell.strip("()[]-"))}
        notes.append(f"Row {start + 2} was read as a row of units, not of data.")
    return Header(start + 1, start + 1 + has_units, written, names, units, notes)


def distinct_names(written: list[str]) -> list[str]:
    """Clean names, with one made up for each blank and a number added to each repeat."""
    return text_names(clean(pa.array(written, pa.string())).fill_null("").to_pylist())


def renaming_notes(written: list[str], names: list[str]) -> list[str]:
    """A note on the names that `distinct_names` had to make up, if there are any."""
    made_up = [
        name
        for position, (given, name) in enumerate(zip(written, names, strict=True))
        if not given or given in written[:position]
    ]
    return [f"Blank or repeated column names became {quoted(made_up)}."] if made_up else []


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_MARKERS and bool(cell) and not _is_value(cell)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell[:60]))


def _holds_values(body: list[list[str]], position: int) -> bool:
    """Whether a column holds numbers, dates or truth values rather than words."""
    cells = Counter(row[position] for row in body)
    return sum(count * (_is_value(cell) - _is_word(cell)) for cell, count in cells.items()) > 0


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _reach(row: list[str]) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def _first_wide_row(rows: list[list[str]], body: list[list[str]]) -> int:
    """Titles and export details fill only a cell or two, at the left."""
    reach, filled = median_high(map(_reach, body)), median_high(map(_filled, body))
    return next(
        (
            index
            for index, row in enumerate(rows)
            if _reach(row) > reach / 2 and _filled(row) >= filled / 2 and not _is_preamble(row)
        ),
        0,
    )


def _is_preamble(row: list[str]) -> bool:
    return row[0].startswith("sep=") or (_filled(row) == 1 and row[0].startswith(("# ", "```")))


def _skip_upper_headers(rows: list[list[str]], start: int, typed: list[int]) -> int:
    """Move down to a better row of names, past details, group names or X1, X2, …"""
    for index in range(start + 1, min(start + _SEARCHED_ROWS, len(rows) - 1)):
        row, above = rows[index], [upper for upper in rows[start:index] if any(upper)]
        words = sum(_is_word(row[position]) for position in typed)
        if (
            words < len(typed) - (not row[0])
            or row == rows[start]
            or _is_units(row, rows[index + 1 :], typed)
            or _filled(row) < max(map(_filled, above))
            or (not words and index > start + 1 and max(map(_filled, above)) > 2)
        ):
            continue
        poorer = all(len(set(upper[: _reach(row)]) - {""}) < _filled(row) for upper in above)
        after_gap = not any(rows[index - 1]) and any(rows[index + 1])
        set_apart = after_gap or above[-1][0].endswith(":")
        stacked = index == start + 1 and len(set(row) - {""}) == _filled(row)
        stacked = stacked and _is_second_header(rows[start], row, rows[index + 1 :], typed)
        if stacked or (words and (poorer or set_apart)) or (poorer and _is_sparse(above, row)):
            start = index
    return start


def _is_second_header(
    above: list[str], row: list[str], below: list[list[str]], typed: list[int]
) -> bool:
    """Whether the row under X1, X2, … or under group names stands out from the rows below it."""
    words = sum(_is_word(row[position]) for position in typed)
    if words > (1 if all(map(_PLACEHOLDER.fullmatch, above)) else 3):
        return True
    odd = words
    for position, cell in enumerate(row):
        levels = Counter(other[position] for other in below if other[position])
        if cell in levels:
            return False
        # Where every level recurs, a word that stands alone is not one of them.
        odd += position not in typed and _is_word(cell) and min(levels.values(), default=0) > 2
    return odd > 1 and (odd == _filled(row) or _filled(above) < _filled(row))


def _is_sparse(above: list[list[str]], row: list[str]) -> bool:
    """Among words alone, a header with one blank name must not pass for a row of group names."""
    return all(len(set(upper) - {""}) < _filled(row) - 1 for upper in above)


def _is_units(row: list[str], below: list[list[str]], typed: list[int]) -> bool:
    if any(map(_is_value, row)) or _recurring(row, below):
        return False
    units = [row[position] for position in typed if _UNIT.fullmatch(row[position])]
    # A dash says "no unit", but beside ordinary words it is more likely a missing value.
    named = sum(_is_word(unit.strip("-")) for unit in units)
    words = sum(_is_word(cell) and not cell.startswith(("(", "[", "-")) for cell in row)
    return bool(units) and named >= words / 2


def _recurring(row: list[str], below: list[list[str]]) -> int:
    """How many of a row's words stand again in their columns, other than in copies of the row."""
    return sum(
        _is_word(cell) and any(other[position] == cell and other != row for other in below)
        for position, cell in enumerate(row)
    )


def _is_data(row: list[str], below: list[list[str]], typed: list[int]) -> bool:
    """Whether the first row is just like those below it."""
    below = [other for other in below if any(other) and other != row]
    recurring = _recurring(row, below)
    values = [position for position in typed if _is_value(row[position])]
    words = sum(_is_word(row[position]) for position in typed)
    if not values:
        return not words and recurring > _filled(row) / 2
    if words:
        return recurring >= words and len(values) > 2 * words
    if recurring:
        return True
    # Numbers can be names too: 0, 1, 2, …, or years and dates above amounts.
    counting = [str(number) for number in range(len(row) + 1)]
    named = [cell for cell in row if cell.isdigit()]
    if len(named) > 2 - (len(row) == 2) and named in (
        counting[: len(named)],
        counting[1 : len(named) + 1],
    ):
        return False
    return not any(
        all(kind.fullmatch(row[position]) for position in values)
        and not any(all(kind.fullmatch(other[at]) for at in values) for other in below[:5])
        for kind in (_YEAR, _DATE)
    )
