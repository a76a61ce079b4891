"""Dates and times as they are written: 2024-01-31, 31.01.2024 14:05, Jan 31, 2024 2:05 PM."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.options import DATE_ORDERS

FIRST_SHORT_YEAR = 1940
SHORT_YEAR = r"^(?:\d\d?[-./ ]+\d\d?|\d*[-./ ]*[^\d ]+)[-./ ]+\d\d(?:$|[,: ]+\d\d?[:.])"
ZONE = r"(?i):\d\d(?:[.,]\d+)? ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?)+$"

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # June or July
}
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_PLAIN_MONTHS = sorted(set(_MONTHS) - {"gen", "mag", "out", "set"})  # SET-01 is a product code.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[a-zà-ü]{2,10}\.?, )?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-\d\d|\d\d?/(?:19|20)\d\d",
        r"\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?",
        r"\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",  # 1.2.10 is a version, not a date.
        rf"\d\d?(?:st|nd|rd|th| de)?[-/. ]*{_MONTH}(?: de)?[-/., ]*\d\d(?:\d\d)?",
        rf"{_MONTH}[-/. ]+(?:\d\d?(?:st|nd|rd|th)?[-/, ]+)?\d{{4}}",
        rf"(?:{'|'.join(_PLAIN_MONTHS)})\.?-\d\d",
    ]
)
LOOKS_LIKE_DATE = rf"(?i)^{_WEEKDAY}(?:{_DAY})(?:$|[t,: ]+\d\d?[:.]\d\d)"
_PARTS = (
    rf"(?i)^{_WEEKDAY}(?P<day>{_DAY})"
    r"(?:[t,: ]+(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?P<fraction>\.\d+)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?$"
)


def _serial_dates(days: np.ndarray) -> np.ndarray:
    """Days since 1900, as spreadsheets count them. Only 1927 to 2064 are believed."""
    seconds = np.round(np.where((days > 10_000) & (days < 60_000), days, np.nan) * 86_400)
    return np.datetime64("1899-12-30") + seconds.astype("timedelta64[s]")


def _compact_dates(numbers: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
    texts = [f"{number:.0f}" if 19e6 < number < 1e8 else "" for number in distinct]
    return pd.to_datetime(texts, format="%Y%m%d", errors="coerce").to_numpy()[codes]


# The ways in which a number can stand for a date. Each gives NaT for one that cannot.
NUMBERED = {"serial": _serial_dates, "compact": _compact_dates}
NUMBERED_NAMES = {"serial": "a spreadsheet's serial dates", "compact": "YYYYMMDD dates"}


def in_utc(moments: np.ndarray, zone: str) -> np.ndarray:
    """Times on a zone's clocks as UTC. An hour that occurs twice is taken as the first."""
    local = pd.DatetimeIndex(moments).tz_localize(
        zone, ambiguous=np.ones(len(moments), bool), nonexistent="shift_forward"
    )
    return local.tz_convert(None).to_numpy()


def zones_in(texts: pa.Array) -> list[str]:
    """The distinct zones of times that match `ZONE`, each as "UTC" or an offset like "+02:00"."""
    found = pc.extract_regex(texts, r"(?P<offset>[-+]\d\d(?::?\d\d)?)?$").flatten()[0]
    minutes = {round(_offset_seconds(text) / 60) for text in found.unique().to_pylist()}
    return [
        f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}" if each else "UTC"
        for each in sorted(minutes)
    ]


def parse_dates(texts: pa.Array) -> dict[str, np.ndarray]:
    """Read clean texts as moments under each date order, with NaT where that fails.

    A time with a zone becomes UTC, so that times from different zones can be compared.
    """
    fits = pc.match_substring_regex(texts, _PARTS).fill_null(False)
    day, clock, fraction, half, offset = pc.extract_regex(texts.filter(fits), _PARTS).flatten()
    seconds = (
        _each_distinct(pc.binary_join_element_wise(clock, half, " "), _clock_seconds, "float64")
        + pc.binary_join_element_wise("0", fraction, "").cast(pa.float64()).to_numpy()
        - _each_distinct(offset, _offset_seconds, "float64")
    )
    time = np.round(seconds * 1e6).astype("timedelta64[us]")
    fields = pc.replace_substring_regex(pc.utf8_lower(pc.unique(day)), r"\d+|[a-zà-ü]+", r" \0 ")
    positions = pc.index_in(day, pc.unique(day)).to_numpy()
    by_order = {}
    for order in DATE_ORDERS:
        days = _each_distinct(fields, partial(_day, order=order), "datetime64[us]")
        by_order[order] = np.full(len(texts), "NaT", "datetime64[us]")
        by_order[order][np.flatnonzero(fits)] = days[positions] + time
    return by_order


def _each_distinct(texts: pa.Array, parse: Callable[[str], object], dtype: str) -> np.ndarray:
    encoded = pc.dictionary_encode(texts)
    parsed = np.array([parse(text) for text in encoded.dictionary.to_pylist()], dtype)
    return parsed[encoded.indices.to_numpy()]


def _day(text: str, order: str) -> date | None:
    fields = [field for field in text.split() if field.isdigit() or field in _MONTHS]
    if len(fields) == 2:  # A month stands for its first day.
        fields.insert(2 if len(fields[0]) == 4 and fields[0].isdigit() else 1, "1")
        order = "month_first"
    if len(fields) < 3:  # The pattern ignores letter case more freely than `lower` does.
        return None
    if fields[0].isalpha():
        order = "month_first"
    elif fields[1].isalpha() or (order == "year_first" and len(fields[2]) == 4):
        order = "day_first" if fields[1].isalpha() else ""
    elif len(fields[0]) == 4:
        order = "year_first"
    places = {"day_first": (2, 1, 0), "month_first": (2, 0, 1), "year_first": (0, 1, 2)}
    with suppress(ValueError, KeyError):
        year, month, day = (_MONTHS.get(fields[at]) or int(fields[at]) for at in places[order])
        if len(fields[places[order][0]]) < 4:
            year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
        return date(year, month, day)
    return None


def _clock_seconds(text: str) -> float:
    clock, half = text.lower().split(" ")
    hour, minute, second = [*map(int, (clock or "0:0").replace(".", ":").split(":")), 0][:3]
    if hour > (12 if half else 24) or minute > 59 or second > 60:
        return np.nan
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    return 3600 * hour + 60 * minute + second


def _offset_seconds(text: str) -> float:
    digits = text[1:].replace(":", "").ljust(4, "0")
    return (3600 * int(digits[:2]) + 60 * int(digits[2:])) * (-1 if text.startswith("-") else 1)
