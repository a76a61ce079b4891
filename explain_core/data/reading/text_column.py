"""One column's cells, and every way in which they could be read.

A column of bare numbers or ISO dates, which may have millions of values, takes a short cut: it is
converted directly, and gives what the general readings would give.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.dates import parse_dates
from explain_core.data.reading.numbers import LARGEST_WHOLE, Numbers, parse_numbers
from explain_core.data.reading.spelling import MISSING_MARKERS, clean
from explain_core.threads import cached_property

_SAMPLE = 20_000
_GLANCE = 200
_ISO_DATE = r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?)?$"
# Thousands come in threes and never follow a zero, so here the mark can only be decimal.
_SURELY_DECIMAL = r"^-?(?:0{0}\d+|\d{{4,}}{0}\d+|\d*{0}(?:\d\d?|\d{{4,}}))$"


@dataclass(frozen=True)
class PlainNumbers:
    """Each cell's value, the decimal mark if there is one, and the cells that say "no value"."""

    values: np.ndarray
    mark: str
    markers: pa.ChunkedArray

    @property
    def is_date(self) -> bool:
        """Whether the values are dates rather than numbers."""
        return self.values.dtype.kind == "M"


class TextColumn:
    """A column of text. Each reading is made when first asked for, on its distinct values.

    `written` is the text as given, and `text` the same without the lower-case words in `gaps`.
    `plain` holds the cells' values, if they can be converted directly.
    """

    def __init__(self, text: pa.ChunkedArray, gaps: tuple[str, ...] = ()) -> None:
        self.written = text
        if gaps:
            is_gap = pc.is_in(pc.utf8_lower(clean(text)), pa.array(gaps, text.type))
            text = pc.if_else(is_gap, None, text)
        self.text, self.plain = text, _read_plain(text)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        rows = len(self.text)
        if rows > 10 * _SAMPLE and len(self.text[:_SAMPLE].unique()) == _SAMPLE:
            picked = np.sort(np.random.default_rng(0).choice(rows, _SAMPLE, replace=False))
            if len(self.text.take(picked).unique()) == _SAMPLE:
                # These are identifiers, and looking for repeats among them is slow and of no use.
                return pa.DictionaryArray.from_arrays(
                    pa.arange(0, rows), self.text.combine_chunks()
                )
        return pc.dictionary_encode(self.text, null_encoding="encode").combine_chunks()

    @cached_property
    def positions(self) -> np.ndarray:
        """Where each cell's value stands in `distinct`."""
        return self._encoded.indices.to_numpy()

    @cached_property
    def distinct(self) -> pa.Array:
        """The distinct values, cleaned. A blank one is null."""
        return clean(self._encoded.dictionary)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many cells hold each distinct value."""
        return np.bincount(self.positions, minlength=len(self.distinct))

    @cached_property
    def _short(self) -> tuple[np.ndarray, pa.Array]:
        values = self.distinct
        # No special word is long, or is made of letters and digits like an identifier.
        identifier = pc.and_not(pc.ascii_is_alnum(values), pc.ascii_is_alpha(values))
        short = pc.and_not(pc.less_equal(pc.binary_length(values), 10), identifier).fill_null(False)
        return np.flatnonzero(short), pc.ascii_lower(values.filter(short))

    def among(self, words: tuple[str, ...]) -> np.ndarray:
        """Which distinct values are among these short lower-case words, in any letter case."""
        where, lower = self._short
        found = np.zeros(len(self.distinct), bool)
        found[where] = pc.is_in(lower, pa.array(words))
        return found

    def matching(self, pattern: str) -> np.ndarray:
        """Which distinct values match a regular expression."""
        return np.asarray(pc.match_substring_regex(self.distinct, pattern).fill_null(False))

    @cached_property
    def filled(self) -> np.ndarray:
        """Which distinct values are neither blank nor a way of saying "no value"."""
        return np.asarray(self.distinct.is_valid()) & ~self.among(MISSING_MARKERS)

    @cached_property
    def numbers(self) -> Numbers:
        """The distinct values as numbers."""
        return parse_numbers(self.distinct)

    @cached_property
    def dates(self) -> dict[str, np.ndarray]:
        """The distinct values as dates, under each date order."""
        return parse_dates(self.distinct)

    def examples(self, which: np.ndarray, most: int) -> list[str]:
        """The first few of these distinct values."""
        return self.distinct.take(np.flatnonzero(which)[:most]).to_pylist()


def _read_plain(text: pa.ChunkedArray) -> PlainNumbers | None:
    """The column's values, if its first cells are in a plain form and all the others keep to it."""
    glance, _ = _without_markers(text[:_GLANCE])
    form = _form(glance.drop_null())
    if form is None:
        return None
    markers = text[:0]
    values = _converted(text, *form) if glance.equals(text[:_GLANCE]) else None
    if values is None:
        text, markers = _without_markers(text)
        values = _converted(text, *form)
    return None if values is None else PlainNumbers(values, form[1], markers)


def _without_markers(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    text = pc.ascii_trim(text, " ")
    marked = pc.is_in(pc.ascii_lower(text), pa.array(["", *MISSING_MARKERS]))
    return pc.if_else(marked, None, text), text.filter(marked)


def _form(glance: pa.ChunkedArray) -> tuple[pa.DataType, str] | None:
    def seen(pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(glance, pattern))

    if len(glance) == 0:
        return None
    if seen(r"^-?\d+$").all():
        return pa.int64(), ""
    if seen(r"^-?[\d.,]+(?:[eE][-+]?\d+)?$").all():
        marks = [mark for mark in ".," if seen(_SURELY_DECIMAL.format(f"[{mark}]")).any()]
        return (pa.float64(), marks[0]) if len(marks) == 1 else None
    return (pa.timestamp("us"), "") if seen(_ISO_DATE).all() else None


def _converted(text: pa.ChunkedArray, kind: pa.DataType, mark: str) -> np.ndarray | None:
    whole = kind == pa.int64()
    values = np.empty(len(text), float if whole and text.null_count else kind.to_pandas_dtype())
    start = 0
    with suppress(pa.ArrowInvalid):
        # A chunk at a time stays in the processor's cache, and fails early.
        for chunk in filter(len, text.chunks):
            if mark == ",":
                if pc.any(pc.match_substring(chunk, ".")).as_py():
                    return None
                chunk = pc.replace_substring(chunk, ",", ".")
            part = chunk.cast(kind).to_numpy(zero_copy_only=False)
            # The general reading has something to say about codes, and about a spelled-out NaN.
            if whole and _has_codes(chunk, part):
                return None
            if mark and np.count_nonzero(np.isnan(part)) > chunk.null_count:
                return None
            values[start : start + len(part)] = part
            start += len(part)
        return values
    return None


def _has_codes(chunk: pa.Array, values: np.ndarray) -> bool:
    leading_zeros = pc.starts_with(chunk, "0").true_count > np.count_nonzero(values == 0)
    return leading_zeros or bool((np.abs(values) >= LARGEST_WHOLE).any())
