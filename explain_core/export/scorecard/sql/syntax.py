"""The pieces of SQL that every database reads in the same way."""

from collections.abc import Iterable, Mapping, Sequence

from explain_core.terminal import one_line

# SQL is built as lists of lines, since a user's text may itself hold line breaks.
Lines = list[str]
Step = Mapping[str, Lines]  # the columns that a nested SELECT gives, by name

_TERMS_PER_BRACKET = 10


def comment(words: str) -> str:
    """A comment that no tool can mistake for the end of a statement or the start of a text."""
    return "-- " + one_line(words).translate(str.maketrans(";'\"`$", ",’’’\uff04"))


def amount(value: float) -> str:
    """A double. Without an exponent DuckDB would read a fixed-point decimal."""
    digits = repr(float(value))
    return digits if "e" in digits else f"{digits}e0"


def indented(lines: Iterable[str]) -> Lines:
    """The lines, one step in."""
    return [f"  {line}" for line in lines]


def case(branches: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> Lines:
    """A CASE with one line for each condition and its result."""
    whens = [f"WHEN {condition} THEN {result}" for condition, result in branches]
    if not whens:
        return [otherwise]
    return [f"CASE {subject}".rstrip(), *indented([*whens, f"ELSE {otherwise}"]), "END"]


def total(terms: Sequence[Lines]) -> Lines:
    """A sum, in brackets of a few terms each, since databases limit an expression's depth."""
    if len(terms) > _TERMS_PER_BRACKET:
        starts = range(0, len(terms), _TERMS_PER_BRACKET)
        return total([["(", *total(terms[at : at + _TERMS_PER_BRACKET]), ")"] for at in starts])
    return [*terms[0], *(line for first, *rest in terms[1:] for line in (f"+ {first}", *rest))]


def when(condition: str, result: str, otherwise: str = "NULL") -> str:
    """A CASE of one condition, on one line."""
    rest = "" if otherwise == "NULL" else f" ELSE {otherwise}"
    return f"CASE WHEN {condition} THEN {result}{rest} END"


def replaced(words: str, marks: Iterable[str], by: str) -> str:
    """A text with each of these plain characters replaced."""
    for mark in marks:
        words = f"REPLACE({words}, '{mark}', '{by}')"
    return words


def carried(names: Iterable[str]) -> dict[str, Lines]:
    """Columns that a step hands on as they are."""
    return {name: [name] for name in names}
