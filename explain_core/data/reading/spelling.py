"""The ways in which people and programs spell things, above all "no value", names and levels."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TRUE_WORDS = ("true", "wahr", "vrai")
FALSE_WORDS = ("false", "falsch", "faux")

# Latin, Greek and Cyrillic. The class of all letters takes milliseconds to compile, per column.
LETTERS = r"A-Za-z\x{b5}\x{c0}-\x{52f}"

_ERROR_CELLS = (
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#n/b", "#n/d"),
    *("#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#waarde!", "#valore!", "#¡valor!"),
)

# These mean "no value" even among words.
MISSING_IN_TEXT: tuple[str, ...] = ("na", "n/a", "nan", "null", "<na>", "\\n", *_ERROR_CELLS)

# Among words, the further ones here are levels like any other.
MISSING_MARKERS = (
    *MISSING_IN_TEXT,
    *("n.a.", "nat", "none", "nil", "missing", "unknown", "?", "-", "--", "–", "—", ".", ".."),
    *("k.a.", "k. a.", "n.v.t.", "n.d.", "n/d", "n.c.", "(blank)", "(leer)", "(vide)", "(null)"),
    *("0000-00-00", "00.00.0000", "00/00/0000"),
)

_SPACES = " \t\r\n\0\x1a\x1f\xa0\u2003\u2009\u200b\u202f\u3000\ufeff"

_MAY_NORMALIZE = r"[^\x00-\x7f\x{c0}-\x{131}€£¥°]"

# Beyond this many distinct values, a column with few repeats holds identifiers, not levels.
_MANY_LEVELS = 1_000


def text_names(names: Iterable[object]) -> list[str]:
    """Distinct, non-empty names: 0 becomes "0", and a second "x" becomes "x (2)"."""
    given = [
        str(name) if str(name).strip() else f"column_{number}"
        for number, name in enumerate(names, start=1)
    ]
    taken = set(given)
    distinct: dict[str, None] = {}
    for name in given:
        if name in distinct:
            copy = 2
            while f"{name} ({copy})" in taken:
                copy += 1
            name = f"{name} ({copy})"
            taken.add(name)
        distinct[name] = None
    return list(distinct)


def recased_names(given: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """Each absent wanted name, by the one given name that differs from it only in letter case."""
    present, needed = set(given), set(wanted)
    if needed <= present:
        return {}
    sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for name in present ^ needed:
        sides[name.casefold()][name in needed].append(name)
    return {own[0]: other[0] for own, other in sides.values() if len(own) == len(other) == 1}


def normalized(values: pa.Array, form: Literal["NFC", "NFKC"]) -> pa.Array:
    """Texts in a Unicode normal form. Arrow's own leaves accents apart in its older releases."""
    odd = values.filter(pc.match_substring_regex(values, _MAY_NORMALIZE)).unique()
    if not len(odd):
        return values
    normal = pa.array([unicodedata.normalize(form, text) for text in odd.to_pylist()], values.type)
    return pc.coalesce(normal.take(pc.index_in(values, odd)), values)


def clean(values: pa.Array) -> pa.Array:
    """Text without surrounding spaces, and with accents and spaces in one form. Blank is null."""
    if pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.ascii_trim(values, _SPACES)
    else:
        values = normalized(pc.replace_substring(values, "\xa0", " "), "NFC")
        values = pc.utf8_trim(values, _SPACES)
    blank = pc.equal(values, "")
    return pc.if_else(blank, None, values) if pc.any(blank).as_py() else values


def spelling_keys(values: pa.Array) -> pa.Array:
    """Clean texts without their letter case, character width or final period."""
    keys = pc.utf8_lower(normalized(values, "NFKC"))
    return pc.replace_substring_regex(keys, rf"([{LETTERS}])\.$", r"\1")


def merge_spellings(values: pa.Array, counts: np.ndarray) -> pa.Array:
    """Give values that differ only in case, width or a final period their commonest spelling."""
    if len(values) > max(_MANY_LEVELS, counts.sum() / 2):
        return values
    levels = pc.dictionary_encode(spelling_keys(values), null_encoding="encode").indices.to_numpy()
    spellings = pc.dictionary_encode(values, null_encoding="encode").indices.to_numpy()
    commonest_first = np.argsort(-np.bincount(spellings, counts)[spellings], kind="stable")
    _, first = np.unique(levels[commonest_first], return_index=True)
    return values.take(commonest_first[first][levels])
