"""Values that a user types: numbers as the pages print them, dates, names and row numbers."""

import math
import re
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from explain_core.data.levels import Level, calendar_number
from explain_core.data.reading.dates import parse_dates
from explain_core.data.reading.notation import Notation, unit_key
from explain_core.data.reading.numbers import CURRENCY, parse_numbers
from explain_core.data.schema import Feature
from explain_core.errors import InputError
from explain_core.text.numbers import JOINER
from explain_core.text.words import quoted

_GAPS = ("", "missing", "(missing)")
_ROW_NUMBER = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3}){1,3}|[0-9]{1,12}")


def typed_value(feature: Feature, text: str) -> Level:
    """A feature's value: a level, a number in the feature's own units, or NaN for "missing".

    A weekday or a month may be given by name. A number is not held to the training range.
    """
    named = calendar_number(text, feature.date_part)
    if feature.levels is not None:
        cell = pd.DataFrame({feature.name: [text if named is None else named]})
        position = feature.values(cell)[0]
        if position < len(feature.levels) - feature.pooled:
            return feature.levels[int(position)]
        if feature.pooled and text.strip().lower() == str(feature.levels[-1]).lower():
            return feature.levels[-1]
        if np.isnan(position) or text.strip().lower() in _GAPS:
            return math.nan
        raise InputError(f"{feature.label} has no level {quoted([text])}. Pick one from its list.")
    if text.strip().lower() in _GAPS:
        return math.nan
    if named is not None:
        return float(named)
    if names := list(feature.value_names.values()):
        if not text.strip().isdigit():
            raise InputError(
                f"{quoted([text])} is not a {feature.date_part}. "
                f"Type a name from {names[0]} to {names[-1]}."
            )
        return float(text)
    if feature.special:
        text = text.strip().removeprefix("code ")  # as `value_text` prints one
    return typed_number(text, feature.notation, unit=feature.unit)


def typed_number(text: str | float, notation: Notation | None = None, *, unit: str = "") -> float:
    """A finite number, such as 200,000, −1,234.5, 1,5 or 70 kg.

    Pages print a comma between thousands, so 1,234 is over a thousand. The number may carry `unit`
    or the unit of `notation`, or any currency if there is neither. Another unit is refused.
    """
    notation, words = notation or Notation(), str(text).replace(JOINER, "").strip()
    numbers = parse_numbers(pa.array([words.removesuffix(unit).strip() if unit != "%" else words]))
    value = float(numbers.values(".")[0])
    if not math.isfinite(value):
        raise InputError(f"{quoted([words])} is not a number. Write it like 1,250.5.")
    given, known = numbers.units[0], [each for each in (notation.unit, unit) if each]
    if given == "%" and notation.percent == "fraction":
        return value / 100
    if not given or unit_key(given) in map(unit_key, known):
        return value
    if not known and re.fullmatch(CURRENCY, given):
        return value
    wanted = f"in {known[0]}" if known else "without a unit"
    raise InputError(f"{quoted([words])} is in {given}. Give the number {wanted}.")


def typed_date(text: str, notation: Notation | None = None) -> str:
    """A date as 2024-01-31, with its time if it has one. `notation` settles 03/04/2024."""
    moments = {order: found[0] for order, found in parse_dates(pa.array([text.strip()])).items()}
    known = notation.date_order if notation else ""
    if known in moments and not np.isnat(moments[known]):
        possible = {moments[known]}
    else:
        possible = {moments[order] for order in ("day_first", "month_first")}
    dates: list[datetime] = [moment.item() for moment in possible if not np.isnat(moment)]
    if len(dates) != 1:
        problem = "could be either of two days" if dates else "is not a date"
        raise InputError(f"{quoted([text])} {problem}. Write it like 2024-01-31.")
    return str(dates[0] if ":" in text else dates[0].date())


def typed_rows(text: str, rows: int) -> list[int]:
    """Distinct row numbers from 1 to `rows`, in a list such as "12, 2,080; 7" or "3,4,5"."""
    numbers = []
    for word in re.findall(r"[^\s;]+", text):
        word = word.strip(",")
        # A comma before exactly three digits is the one that pages print within a number.
        for part in [word] if _ROW_NUMBER.fullmatch(word) else filter(None, word.split(",")):
            unclear = part != word and re.search(r",[0-9]{3}(,|$)", word)
            number = int(part.replace(",", "")) if _ROW_NUMBER.fullmatch(part) else 0
            if unclear or not 1 <= number <= rows:
                raise InputError(
                    f"{quoted([word])} is not a row number. Give numbers from 1 to {rows:,}, with "
                    "a space between them."
                )
            numbers.append(number)
    return list(dict.fromkeys(numbers))
