"""SQL that takes a table's columns as `Feature.values` does, however they are stored."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from explain_core.data.levels import FALSE_WORDS, TRUE_WORDS, Level, are_words, level_key
from explain_core.data.reading.notation import Notation
from explain_core.data.reading.spelling import MISSING_MARKERS
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.export.scorecard.sql import dates
from explain_core.export.scorecard.sql.dialects import Dialect
from explain_core.export.scorecard.sql.syntax import Lines, Step, carried, case, replaced, when

# Among numbers and dates, as for the reader. A notation adds only the words that these lack.
_GAPS = ("", *MISSING_MARKERS)
_MOST_GROUPS = 5  # of thousands


class Inputs:
    """The steps from a row of `data` to one column for each feature.

    That column holds a numeric feature's value, or NULL if it is missing, and a categorical
    feature's cell. Each stored column goes through a few steps of its own, side by side.
    """

    def __init__(self, sql: Dialect) -> None:
        self._sql = sql
        self._readings: list[list[Step]] = []
        self._features: dict[str, Lines] = {}
        self._unreadable: list[str] = []  # conditions on the readings' last columns
        self._dates: dict[str, str] = {}

    def keep(self, alias: str, column: str) -> None:
        """Hand a column on as it is stored."""
        self._readings.append([{alias: [self._stored(column)]}])
        self._features[alias] = [alias]

    def add(self, alias: str, feature: Feature) -> None:
        """Make a feature available under a plain name."""
        if feature.notation.kind == "duration":
            raise InputError(
                f"'{feature.label}' is a duration, which each database stores in its own way. "
                "Turn it into a number, such as minutes, and train again."
            )
        if feature.dummies:
            self._features[alias] = self._cell_of_dummies(alias, feature)
        elif feature.date_part is not None:
            value = dates.date_part(self._date(feature), feature.date_part)
            self._features[alias] = self._of_number(value, feature)
        elif feature.levels is None or (
            feature.notation.kind == "number" and _all_numbers(feature)
        ):
            self._read_number(alias, feature.name, feature.notation)
            self._features[alias] = self._of_number(alias, feature)
        else:
            self._features[alias] = self._cell(alias, feature)

    def steps(self) -> list[Step]:
        """From the inside out. The last gives the features, and `readable`, which is 1 or NULL."""
        steps: list[Step] = []
        for depth in range(max(map(len, self._readings), default=0)):
            own = (
                each[depth] if depth < len(each) else carried(each[-1]) for each in self._readings
            )
            steps.append({name: lines for step in own for name, lines in step.items()})
        readable = case([(condition, "NULL") for condition in self._unreadable], "1")
        return [*steps, self._features | {"readable": readable}]

    def _stored(self, column: str) -> str:
        # With the table's name before it, SQLite cannot take a missing column for a text.
        return f"data.{self._sql.name(column)}"

    def _read_number(self, alias: str, column: str, notation: Notation) -> None:
        """Give `alias` as a double: from a number, or from text as it was written in training."""
        sql, stored, words = self._sql, self._stored(column), f"{alias}_words"
        gaps = [*_GAPS, *notation.missing]
        texts = [sql.words(stored), when(sql.among_texts(words, gaps), "NULL", words)]
        besides, number = {}, sql.as_number.format(words)
        if notation.decimal == ",":
            # A stored number is brought into the notation too, so that one rule reads both.
            texts[0] = when(sql.is_text.format(stored), texts[0], replaced(texts[0], ".", ","))
        if notation.unit:
            texts.append(sql.trim(f"REPLACE({words}, LOWER({sql.text(notation.unit)}), '')"))
        if notation.decimal == "," or notation.grouped:
            texts.append(self._plain(words, notation))
        if notation.unit and notation.percent == "fraction":
            has_sign = f"{sql.words(stored)} <> {replaced(sql.words(stored), '%', '')}"
            besides[f"{alias}_per"] = [when(has_sign, "100", "1")]
            number += f" / {alias}_per"
        branches = [(f"{words} IS NULL", "NULL")]
        if sql.as_float:
            besides[f"{alias}_float"] = [sql.as_float.format(stored)]
            branches.append((f"{alias}_float IS NOT NULL", f"{alias}_float"))
        steps = [
            {words: [text]} | (carried(besides) if at else besides) for at, text in enumerate(texts)
        ]
        branches += [
            (f"{words} IN ('inf', 'infinity')", sql.infinity),
            (f"{words} IN ('-inf', '-infinity')", f"-{sql.infinity}"),
            (f"{words} = 'true'", "1"),
            (f"{words} = 'false'", "0"),
        ]
        self._readings.append([*steps, carried([words]) | {alias: case(branches, number)}])
        # In a column that was told to be a number, any word is a gap.
        is_filled = (
            f"{words} <> {replaced(words, '0123456789', '')}"
            if notation.forced
            else f"{words} IS NOT NULL"
        )
        self._unreadable.append(f"{is_filled} AND {alias} IS NULL")
        if notation.decimal == "," and notation.grouped and notation.whole:
            # A loader that knows no such notation has taken 12.500 for twelve and a half.
            self._unreadable.append(f"{alias} <> FLOOR({alias})")

    def _plain(self, words: str, notation: Notation) -> str:
        """A numeral with a decimal point and no marks between thousands, if those stand rightly."""
        sql, (point, mark) = self._sql, ",." if notation.decimal == "," else ".,"
        unsigned = sql.joined(replaced(words, "+-", ""), f"'{point}'")
        count = f"{sql.length}({words}) - {sql.length}({replaced(words, mark, '')})"
        groups = sql.part(f"'{f'{mark}___' * _MOST_GROUPS}'", 1, f"4 * ({count})")
        patterns = (sql.joined(f"'{'_' * lead}'", groups, f"'{point}%'") for lead in (1, 2, 3))
        is_grouped = " OR ".join(f"{unsigned} LIKE {pattern}" for pattern in patterns)
        fits = f"{words} IS NULL OR {count} = 0"
        if notation.grouped:
            fits += f" OR {unsigned} NOT LIKE '0%' AND {words} NOT LIKE '%{point}%{mark}%'"
            fits += f" AND ({is_grouped})"
        return when(
            fits,
            replaced(replaced(words, mark, ""), point.strip("."), "."),
            sql.joined(words, "'?'"),
        )

    def _of_number(self, number: str, feature: Feature) -> Lines:
        """The number itself, or its cell if the feature has levels."""
        if feature.levels is None:
            return [number]
        known = [
            (self._sql.exact(float(level)), str(cell)) for cell, level in enumerate(feature.listed)
        ]
        cell = " ".join(line.strip() for line in case(known, str(_unlisted(feature)), number))
        return case([(f"{number} IS NULL", str(len(feature.levels)))], cell)

    def _cell(self, alias: str, feature: Feature) -> Lines:
        """A level matches as it is, then as it may be respelt, and then as a number."""
        sql, levels, stored = self._sql, feature.listed, self._stored(feature.name)
        read = {
            alias: [sql.words(stored)],
            f"{alias}_text": [when(sql.is_text.format(stored), "1")],
        }
        branches, keys = [], Counter(map(level_key, levels))
        for cell, level in enumerate(levels):
            # Only a model trained elsewhere tells "a" from "A", or has a blank level.
            is_exact = feature.verbatim or keys[level_key(level)] > 1 or not str(level).strip()
            if isinstance(level, str) and is_exact:
                # The bar keeps a database from ignoring spaces at the end.
                read[f"{alias}_written"] = [sql.joined(sql.as_text.format(stored), "'|'")]
                branches.append((f"{alias}_written = {sql.text(level + '|')}", str(cell)))
        branches.append((f"{alias} IS NULL", str(len(feature.levels or ()))))
        for cell, spellings in _spellings(feature).items():
            # SQLite knows the case of A to Z only, so other letters stay as they are written.
            texts = [
                sql.text(one.lower()) if one.isascii() else f"LOWER({sql.text(one)})"
                for one in spellings
            ]
            branches.append((sql.among(alias, texts), str(cell)))
        steps, otherwise = [read], str(_unlisted(feature))
        numbers = {cell: _number_of(level) for cell, level in enumerate(levels)}
        for cell, number in numbers.items():
            if number is not None:  # "00501" is the number 501, but not the text "0501"
                stored_so = f" AND {alias}_text IS NULL" * isinstance(levels[cell], str)
                branches.append((f"{alias}_number = {sql.exact(number)}{stored_so}", str(cell)))
        if any(number is not None for number in numbers.values()):
            steps.append(carried(read) | {f"{alias}_number": [sql.as_number.format(alias)]})
        elif are_words(levels):
            # Where a loader has turned a word into a date or a number, its spelling is lost.
            otherwise += f" * {alias}_text"
        self._readings.append([*steps, {alias: case(branches, otherwise)}])
        self._unreadable.append(f"{alias} IS NULL")
        return [alias]

    def _cell_of_dummies(self, alias: str, feature: Feature) -> Lines:
        flags = {f"{alias}_{cell}": cell for cell, name in enumerate(feature.dummies) if name}
        for flag, cell in flags.items():
            self._read_number(flag, feature.dummies[cell], Notation())
            self._unreadable.append(f"{flag} IS NULL OR {flag} NOT IN (0, 1)")
        self._unreadable.append(f"{' + '.join(flags)} > 1")
        none_set = [*feature.dummies, ""].index("")  # the level without a column, or else missing
        return case([(f"{flag} = 1", str(cell)) for flag, cell in flags.items()], str(none_set))

    def _date(self, feature: Feature) -> str:
        """The name of a date column whose fields have been taken apart."""
        if (column := feature.column) not in self._dates:
            date = self._dates[column] = f"date{len(self._dates) + 1}"
            gaps = [*_GAPS, *feature.notation.missing]
            self._readings.append(
                dates.date_steps(date, self._stored(column), feature.notation, gaps, self._sql)
            )
            self._unreadable.append(dates.is_unreadable(date))
        return self._dates[column]


def _spellings(feature: Feature) -> dict[int, list[str]]:
    """By cell, the likely ways to write it. The feature itself says which cell each one is."""
    texts = ["", *MISSING_MARKERS, *TRUE_WORDS, *FALSE_WORDS, "1", "0"]
    for level in (*feature.listed, *(written for written, _ in feature.notation.spellings)):
        words = str(level).strip()
        texts += [words, words.removesuffix("."), f"{words} 00:00:00"]
        if words.isdigit():
            texts += [words.lstrip("0"), f"{words.lstrip('0')}.0"]
        elif not words.isascii():
            texts += [
                words.casefold(),
                words.lower(),
                words.upper(),
                words.title(),
                words.capitalize(),
            ]
    texts = list(dict.fromkeys(texts))
    cells = feature.values(pd.DataFrame({feature.name: pd.Series(texts, dtype=object)}))
    found: dict[int, list[str]] = {}
    for words, cell in zip(texts, cells.tolist(), strict=True):
        if np.isnan(cell):
            found.setdefault(len(feature.levels or ()), []).append(words)
        elif cell < len(feature.listed) and not (feature.verbatim and are_words(feature.listed)):
            found.setdefault(int(cell), []).append(words)
    # Of levels that differ only in case, the last takes the spellings that match none exactly.
    return dict(sorted(found.items(), reverse=True))


def _all_numbers(feature: Feature) -> bool:
    return all(
        not isinstance(level, str) and _number_of(level) is not None for level in feature.listed
    )


def _number_of(level: Level) -> float | None:
    """The number that a level equals, if a double tells it from its neighbours."""
    if isinstance(level, str) and not re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", level.strip()):
        return None
    return float(level) if abs(float(level)) < 2**53 else None


def _unlisted(feature: Feature) -> int:
    """The cell of a level that is not listed: the pool, or else unseen."""
    count = len(feature.levels or ())
    return count - 1 if feature.pooled else count + 1
