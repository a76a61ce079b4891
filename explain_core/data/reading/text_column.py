"""One column's cells, and every way in which they could be read."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.dates import parse_dates
from explain_core.data.reading.numbers import Numbers, parse_numbers
from explain_core.data.reading.plain import read_plain
from explain_core.data.reading.spelling import MISSING_MARKERS, clean
from explain_core.threads import cached_property

_SAMPLE = 20_000


class TextColumn:
    """A column of text. Each reading is made when first asked for, on its distinct values.

    `plain` holds the cells' values, if they can be converted directly.
    """

    def __init__(self, text: pa.ChunkedArray) -> None:
        self.text, self.plain = text, read_plain(text)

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
