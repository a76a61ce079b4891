"""Numbers as they are written: 1,234.50, 1.234,50 €, (20.75), 12%, 5 kg."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.spelling import LETTERS, normalized

CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[£¥฿₠-₿]|kr\.?|Fr\.|zł|Kč|Rs\.?"
    r"|USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|AED)"
)
# Other units need a space before them, since 12B and 5G are labels.
SHORT_UNITS = r"(?:[kmc]?m|[km]?g|lbs?|oz|ft|mi|m?l|h|min|m?s|kWh?|m[23])"
# So may a word in another script, since most of Asia writes no space there.
_JOINED_UNITS = r"[\x{370}-\x{52f}]{2,12}\.?| ?[\x{530}-\x{1fff}\x{3040}-\x{d7af}]{1,12}"
# Digits that name something: 00501, +4930123456, or more of them than a float can hold.
CODE = r"^(?:0+[1-9]\d*|\+\d[\d ]{6,}|\d{16,})$"
LARGEST_WHOLE = 1e15

_PARTS = (
    rf"^(?P<opening>[-+(]?) ?(?P<before>{CURRENCY}?) *(?P<sign>[-+(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?|(?i:inf|infinity))(?P<inner>[-)]?)"
    rf"(?P<after> *(?:{CURRENCY}|CR|DR|%|°[CF]?|{SHORT_UNITS})|{_JOINED_UNITS}"
    rf"| [{LETTERS}][{LETTERS}/]{{0,11}}[23.]?|)"
    r"(?P<closing>[-)]?)$"
)
_GRAMMAR = {
    mark: rf"^(?:(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+{indian})(?:[{mark}]\d*)?"
    r"(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
    for mark, group, indian in [(".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ".", "")]
}


@dataclass(frozen=True)
class Numbers:
    """Texts read as numbers under each decimal mark (NaN where that fails), and their units."""

    by_mark: dict[str, np.ndarray]
    units: pd.Categorical

    def values(self, mark: str) -> np.ndarray:
        """The numbers under this mark. One that only the other mark can explain is read so."""
        preferred, other = self.by_mark[mark], self.by_mark["," if mark == "." else "."]
        return np.where(np.isnan(preferred), other, preferred)


def parse_numbers(texts: pa.Array) -> Numbers:
    """Read clean texts as numbers, in every way that they allow."""
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        texts = pc.replace_substring_regex(normalized(texts, "NFKC"), "[−–]", "-")
        texts = pc.replace_substring(texts, "’", "'")
    if pc.any(pc.match_substring(texts, "-")).as_py():
        # A dash stands for zeros in 12,- and in the "$ -" of an accounting format.
        texts = pc.replace_substring_regex(texts, r"(\d[.,])--?( |$)", r"\100\2")
        texts = pc.replace_substring_regex(texts, f"^({CURRENCY} *)-$|^-( *{CURRENCY})$", r"\10\2")
    fits = pc.match_substring_regex(texts, _PARTS).fill_null(False)
    where = np.flatnonzero(fits)
    codes = np.full(len(texts), -1, np.int32)
    by_mark = {mark: np.full(len(texts), np.nan) for mark in _GRAMMAR}
    if len(where) == 0:
        return Numbers(by_mark, pd.Categorical.from_codes(codes, []))
    opening, before, sign, digits, inner, after, closing = pc.extract_regex(
        texts.filter(fits), _PARTS
    ).flatten()
    signs = pc.binary_join_element_wise(opening, sign, inner, closing, "")
    factor = np.select(
        [np.asarray(pc.is_in(signs, pa.array(group))) for group in (["", "+"], ["-", "()"])],
        [1.0, -1.0],
        np.nan,
    )
    for mark, grammar in _GRAMMAR.items():
        plain = pc.if_else(pc.match_substring_regex(digits, grammar), digits, None)
        for grouping in ".,' ".replace(mark, ""):
            plain = pc.replace_substring(plain, grouping, "")
        parsed = pc.replace_substring(plain, ",", ".").cast(pa.float64())
        by_mark[mark][where] = factor * parsed.to_numpy(zero_copy_only=False)
    found = pc.dictionary_encode(
        pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, ""))
    )
    codes[where] = found.indices
    return Numbers(by_mark, pd.Categorical.from_codes(codes, found.dictionary.to_pylist()))


def shifted(value: float, places: int) -> float:
    """A number with its decimal mark moved. 0.07 becomes 7, where multiplying would miss it."""
    return float(Decimal(repr(value)).scaleb(places))
