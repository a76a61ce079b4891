"""What differs between databases: quoting, and a few phrases that turn a cell into a number."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from explain_core.errors import InputError
from explain_core.export.scorecard.sql.syntax import amount
from explain_core.terminal import one_line
from explain_core.text.words import quoted

_SPACES = " \t\n\r\xa0\u2003\u2009\u202f\u3000"
_TINY, _SCALE = 1e-250, 2.0**512
# The exponent stays within the doubles, since some databases stop at a number beyond them.
_POWER = "e([+-]?[0-2]?[0-9]?[0-9]|[+]?30[0-8]|-3[01][0-9]|-32[0-4])"
_NUMERAL = f"'^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)({_POWER})?$'"
# SQLite has no regular expressions, and would take any text at all for the number it begins with.
_DIGITS = "'0123456789'"
_EXPONENT = f"LTRIM(LTRIM(LTRIM(LTRIM({{0}}, '+-'), {_DIGITS}), '.'), {_DIGITS})"
_IS_NUMERAL = (
    "({0} GLOB '[0-9]*' OR {0} GLOB '[.+-][0-9]*' OR {0} GLOB '[+-].[0-9]*') "
    f"AND {{0}} NOT LIKE '%..%' AND ({_EXPONENT} = '' "
    f"OR {{0}} GLOB '*[0-9]' AND RTRIM({_EXPONENT}, {_DIGITS}) IN ('e', 'e+', 'e-'))"
)


def _doubled(opening: str, closing: str) -> Callable[[str], str]:
    return lambda words: opening + words.replace(closing, 2 * closing) + closing


_STANDARD_NAME, _STANDARD_TEXT = _doubled('"', '"'), _doubled("'", "'")


def _escaped(mark: str) -> Callable[[str], str]:
    """Quoting for databases that read backslashes. Spark would also fill in a ${variable}."""
    special = re.compile(rf"[\\${mark}\x01-\x1f]")
    return lambda words: mark + special.sub(lambda one: f"\\u{ord(one[0]):04x}", words) + mark


def _mysql_text(words: str) -> str:
    # What a backslash means there depends on the server's mode.
    if re.search(r"[\\\x01-\x1f]", words):
        return f"_utf8mb4 X'{words.encode().hex()}'"
    return "_utf8mb4" * (not words.isascii()) + _STANDARD_TEXT(words)


def _tsql_text(words: str) -> str:
    # SQL Server's own tools act on lines that begin with GO, and on $(variable), even in a text.
    whole = re.sub(
        r"[$\x01-\x1f]", lambda one: f"' + NCHAR({ord(one[0])}) + N'", _doubled("N'", "'")(words)
    )
    return f"({whole})" if "NCHAR" in whole else whole


@dataclass(frozen=True)
class Dialect:
    """One database. In each phrase, {0} stands for a column or an expression."""

    title: str
    quote_name: Callable[[str], str] = _STANDARD_NAME
    quote_text: Callable[[str], str] = _STANDARD_TEXT
    as_text: str = "CAST({0} AS TEXT)"  # compared letter by letter, accents too
    is_text: str = "LOWER(TYPEOF({0})) IN ('text', 'varchar')"
    trimmed: str = "TRIM({0}, {1})"  # without any of the characters {1} at either end
    as_number: str = f"CASE WHEN {_IS_NUMERAL} THEN CAST({{0}} AS DOUBLE) END"  # of a text, or NULL
    # The cell itself if it is a float, and otherwise NULL. Empty where its text loses no bit.
    as_float: str = (
        "CASE WHEN TYPEOF({0}) IN ('real', 'FLOAT', 'DOUBLE') THEN CAST({0} AS DOUBLE) END"
    )
    infinity: str = "9e999"
    substring: str = "SUBSTR"
    length: str = "LENGTH"
    logarithm: str = "LN"
    joiner: str = " || "  # empty where only CONCAT joins texts
    longest_list: int | None = None  # after IN
    # Ends each nested SELECT, or the database would copy its expressions wherever they are used.
    fence: str = "LIMIT 1000000000000000 OFFSET 0"

    def name(self, column: str) -> str:
        """A quoted column name."""
        return self.quote_name(_checked(column))

    def text(self, words: str) -> str:
        """A quoted text."""
        return self.quote_text(_checked(words))

    def among(self, value: str, literals: Sequence[str]) -> str:
        """The condition that a value is one of these."""
        literals, size = list(dict.fromkeys(literals)), self.longest_list or len(literals)
        lists = [", ".join(literals[at : at + size]) for at in range(0, len(literals), size)]
        tests = " OR ".join(f"{value} IN ({some})" for some in lists)
        return f"({tests})" if len(lists) > 1 else tests

    def among_texts(self, value: str, texts: Sequence[str]) -> str:
        """The condition that a value is one of these texts."""
        return self.among(value, [self.text(words) for words in texts])

    def joined(self, *texts: str) -> str:
        """Several texts as one."""
        return f"({self.joiner.join(texts)})" if self.joiner else f"CONCAT({', '.join(texts)})"

    def part(self, words: str, start: int | str, length: int | str = 99) -> str:
        """A piece of a text, counted from 1."""
        return f"{self.substring}({words}, {start}, {length})"

    def trim(self, words: str) -> str:
        """A text without the spaces around it."""
        return self.trimmed.format(words, self.text(_SPACES))

    def words(self, stored: str) -> str:
        """A cell of any type as trimmed, lower-case text."""
        return f"LOWER({self.trim(self.as_text.format(stored))})"

    def exact(self, value: float) -> str:
        """A double that is read back to the last bit, as a cut must be.

        SQLite misreads some shortest forms by one bit, so a number that they do not spell out in
        full gets 19 digits. It also loses bits near the smallest doubles, written as a product.
        """
        if math.isinf(value):
            return self.infinity if value > 0 else f"-{self.infinity}"
        if 0 < abs(value) < _TINY:
            return f"({self.exact(value * _SCALE)} * {self.exact(1 / _SCALE)})"
        return amount(value) if Decimal(repr(value)) == Decimal(value) else f"{value:.18e}"


def _checked(words: str) -> str:
    if "\0" in words:
        raise InputError(
            f"'{one_line(words)}' holds a NUL character, which SQL cannot. Remove it and retrain."
        )
    return words


# DuckDB would plan a join for each longer list, which takes seconds in a wide model.
_PORTABLE = Dialect("DuckDB or SQLite", longest_list=5)
_LARGEST = repr(sys.float_info.max)  # stands in where there is no infinity
DIALECTS = {
    "duckdb": replace(_PORTABLE, title="DuckDB", as_number="TRY_CAST({0} AS DOUBLE)"),
    "sqlite": Dialect("SQLite"),
    "postgres": Dialect(
        "PostgreSQL",
        is_text="CAST(pg_typeof({0}) AS TEXT) IN ('text', 'character varying', 'character')",
        trimmed="BTRIM({0}, {1})",
        as_number=f"CASE WHEN {{0}} ~ {_NUMERAL} THEN CAST({{0}} AS DOUBLE PRECISION) END",
        as_float="",
        infinity="CAST('Infinity' AS DOUBLE PRECISION)",
    ),
    "mysql": Dialect(
        "MySQL or MariaDB",
        quote_name=_doubled("`", "`"),
        quote_text=_mysql_text,
        as_text="CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin",
        is_text="CHARSET({0}) <> 'binary'",
        trimmed="REGEXP_REPLACE({0}, CONCAT('^[', {1}, ']+|[', {1}, ']+$'), '')",
        as_number=f"CASE WHEN {{0}} REGEXP {_NUMERAL} THEN CAST({{0}} AS DOUBLE) END",
        as_float="",
        infinity=_LARGEST,
        length="CHAR_LENGTH",
        joiner="",
    ),
    "tsql": Dialect(
        "SQL Server",
        quote_name=_doubled("[", "]"),
        quote_text=_tsql_text,
        as_text="CONVERT(NVARCHAR(4000), {0}, 126) COLLATE Latin1_General_100_BIN2",
        is_text="CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME) LIKE '%char'",
        trimmed="TRIM({1} FROM {0})",
        as_number="CASE WHEN {0} LIKE '%[0-9]%' THEN TRY_CAST({0} AS FLOAT) END",
        as_float="CASE WHEN CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS SYSNAME) "
        "IN ('float', 'real') THEN CAST({0} AS FLOAT) END",
        infinity=_LARGEST,
        substring="SUBSTRING",
        length="LEN",
        logarithm="LOG",
        joiner=" + ",
        fence="",
    ),
    "spark": Dialect(
        "Spark or Databricks",
        quote_name=_doubled("`", "`"),
        quote_text=_escaped("'"),
        as_text="CAST({0} AS STRING)",
        is_text="TYPEOF({0}) = 'string'",
        trimmed="BTRIM({0}, {1})",
        # TRY_CAST alone would take Java's 5d and 5f.
        as_number=f"CASE WHEN {{0}} RLIKE {_NUMERAL} THEN CAST({{0}} AS DOUBLE) END",
        as_float="",
        infinity="CAST('inf' AS DOUBLE)",
        fence="",
    ),
    "snowflake": Dialect(
        "Snowflake",
        quote_text=_escaped("'"),
        as_text="CAST({0} AS VARCHAR)",
        is_text="SYSTEM$TYPEOF({0}) LIKE 'VARCHAR%'",
        as_number="TRY_TO_DOUBLE({0})",
        as_float="AS_DOUBLE(TO_VARIANT({0}))",
        infinity="CAST('inf' AS DOUBLE)",
        fence="",
    ),
    "bigquery": Dialect(
        "BigQuery",
        quote_name=_escaped("`"),
        quote_text=_escaped("'"),
        as_text="CAST({0} AS STRING)",
        is_text="TYPEOF({0}) = 'STRING'",
        as_number="SAFE_CAST({0} AS FLOAT64)",
        as_float="",
        infinity="CAST('inf' AS FLOAT64)",
        fence="",
    ),
}
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "tsql"}


def dialect_named(name: str | None) -> Dialect:
    """With no name, the dialect that DuckDB and SQLite share."""
    if name is None:
        return _PORTABLE
    key = str(name).lower()
    if (key := _OTHER_NAMES.get(key, key)) not in DIALECTS:
        raise InputError(f"There is no dialect '{name}'. Choose from {quoted(DIALECTS)}.")
    return DIALECTS[key]
