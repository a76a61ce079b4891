"""SQL that takes a date apart. Databases share no date function, so it works on the date's text."""

from explain_core.data.columns import DatePart
from explain_core.data.reading.notation import Notation
from explain_core.export.scorecard.sql.dialects import Dialect
from explain_core.export.scorecard.sql.syntax import Lines, Step, carried, case, replaced, when

_MINUTES_PER_DAY = 1440
_SHAPES = ("0000-00-00", "0000-00-00 00:00", "0000-00-00t00:00")
_FIELDS = {"year": (1, 4), "month": (6, 2), "day": (9, 2), "hour": (12, 2), "minute": (15, 2)}


def date_steps(
    date: str, stored: str, notation: Notation, gaps: list[str], sql: Dialect
) -> list[Step]:
    """From a stored cell to the columns that `date_part` and `is_unreadable` use.

    ISO text is always read, which is also what a database makes of its own dates. So is the order
    in which the training file wrote them. A time without an offset counts as UTC, unless the
    training rows carried a zone of their own: then nobody knows which is meant.
    """
    order, needs_offset = notation.date_order, notation.aware and notation.zone != "UTC"
    texts: list[Lines] = [[sql.words(stored)], [when(sql.among_texts(date, gaps), "NULL", date)]]
    if order in ("day_first", "month_first"):
        texts += [[_padded(date, "_-%", 0, sql)], [_padded(date, "__-_-%", 3, sql)]]
    elif order == "year_first":
        texts += [[_padded(date, "____-_-%", 5, sql)], [_padded_day(date, sql)]]
    if order:
        texts += [_as_iso(date, order, sql), [_padded(date, "____-__-__ _:%", 11, sql)]]
    steps: list[Step] = [{date: lines} for lines in texts]

    zone = replaced(sql.part(date, 17), ": ", "")
    shape = replaced(date, "123456789", "0")
    steps.append(carried([date]) | {f"{date}_shape": [shape], f"{date}_zone": [zone]})
    fields = {
        f"{date}_{name}": [f"COALESCE({sql.as_number.format(sql.part(date, *place))}, 0)"]
        for name, place in _FIELDS.items()
    }
    has_shape = sql.among_texts(sql.part(f"{date}_shape", 1, 16), _SHAPES)
    offset = when(has_shape, " ".join(line.strip() for line in _offset(date, needs_offset, sql)))
    return [*steps, carried([date]) | fields | {f"{date}_offset": [offset]}]


def is_unreadable(date: str) -> str:
    """Whether a cell holds something, but no date that exists."""
    exists = (
        f"{date}_offset IS NOT NULL AND {date}_month BETWEEN 1 AND 12 "
        f"AND {date}_day BETWEEN 1 AND {_last_day(date)} "
        f"AND {date}_hour < 24 AND {date}_minute < 60"
    )
    return f"{date} IS NOT NULL AND NOT ({exists})"


def date_part(date: str, part: DatePart) -> str:
    """The year, month, weekday or hour in UTC, or NULL for a gap."""
    year, month = f"{date}_year", f"{date}_month"
    # In UTC, so it may lie before or after the day that is written. A gap has no offset.
    minutes = f"(60 * {date}_hour + {date}_minute - {date}_offset)"
    if part == "hour":
        return _modulo(_divided(minutes, 60), 24)
    day = f"({date}_day + {_divided(minutes, _MINUTES_PER_DAY)})"
    if part == "weekday":
        # Zeller's congruence, in years that begin in March.
        years = f"({year} - {when(f'{month} < 3', '1', '0')})"
        leaps = f"{_divided(years, 4)} - {_divided(years, 100)} + {_divided(years, 400)}"
        months = _divided(f"13 * ({month} + {when(f'{month} < 3', '13', '1')})", 5)
        return _modulo(f"({years} + {leaps} + {months} + {day} + 5)", 7)
    last = _last_day(date)
    month += f" + CASE WHEN {day} < 1 THEN -1 WHEN {day} > {last} THEN 1 WHEN {day} > 0 THEN 0 END"
    if part == "month":
        return f"{_modulo(f'({month} - 1)', 12)} + 1"
    return f"{year} + {_divided(f'({month} - 1)', 12)}"


def _dashed(date: str) -> str:
    return replaced(date, "/.", "-")


def _padded(date: str, pattern: str, before: int, sql: Dialect) -> str:
    """With a zero after so many characters, where a field there has one digit."""
    return when(f"{_dashed(date)} LIKE '{pattern}'", _with_zero(date, before, sql), date)


def _padded_day(date: str, sql: Dialect) -> str:
    """The same for a day that ends the date."""
    ended = sql.joined(_dashed(date), "' '")
    return when(f"{ended} LIKE '____-__-_ %'", _with_zero(date, 8, sql), date)


def _with_zero(date: str, before: int, sql: Dialect) -> str:
    return sql.joined(sql.part(date, 1, before), "'0'", sql.part(date, before + 1))


def _as_iso(date: str, order: str, sql: Dialect) -> Lines:
    # Per order: the pattern, and where the year, the month, the day and the rest begin.
    layouts = {
        "day_first": ("__-__-____%", 7, 4, 1, 11),
        "month_first": ("__-__-____%", 7, 1, 4, 11),
        "year_first": ("____-__-__%", 1, 6, 9, 11),
        "compact": ("________", 1, 5, 7, 9),
    }
    if order not in layouts:
        return [date]
    pattern, year, month, day, rest = layouts[order]
    fields = sql.part(date, year, 4), "'-'", sql.part(date, month, 2), "'-'", sql.part(date, day, 2)
    iso = sql.joined(*fields, sql.part(date, rest))
    return [when(f"{_dashed(date)} LIKE '{pattern}'", iso, date)]


def _offset(date: str, needs_offset: bool, sql: Dialect) -> Lines:
    """The minutes ahead of UTC, or NULL if what follows the time is no offset, as PM is not."""
    zone, sign = f"{date}_zone", replaced(sql.part(f"{date}_shape", 17), "0:. ", "")

    def digits(from_end: int) -> str:
        return sql.as_number.format(sql.part(zone, f"{sql.length}({zone}) - {from_end}", 2))

    branches = [(sql.among_texts(sign, ["z", "utc", *[""] * (not needs_offset)]), "0")]
    for mark in "+-":
        is_signed = f"{sign} = '{mark}' AND {zone} LIKE"
        branches.append((f"{is_signed} '%{mark}____'", f"{mark}(60 * {digits(3)} + {digits(1)})"))
        branches.append((f"{is_signed} '%{mark}__'", f"{mark}60 * {digits(1)}"))
    return case(branches, "NULL")


def _last_day(date: str) -> str:
    year, month = f"{date}_year", f"{date}_month"
    by_4, by_100, by_400 = (f"{_modulo(year, by)} = 0" for by in (4, 100, 400))
    return (
        f"CASE WHEN {month} IN (4, 6, 9, 11) THEN 30 WHEN {month} <> 2 THEN 31 "
        f"WHEN {by_400} OR {by_4} AND NOT {by_100} THEN 29 ELSE 28 END"
    )


def _divided(whole: str, by: int) -> str:
    return f"FLOOR({whole} / {by}e0)"


def _modulo(whole: str, by: int) -> str:
    return f"({whole} - {by} * {_divided(whole, by)})"
