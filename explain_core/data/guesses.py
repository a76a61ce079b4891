"""What each column is for, guessed from its values and its name."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from explain_core.data.columns import Kind, distinct_values, kind_of, numbers_of, with_text_names
from explain_core.data.levels import count_levels
from explain_core.limits import MAX_CLASSES

Role = Literal[
    "feature", "identifier", "free text", "constant", "empty", "leak", "repeat", "reserved"
]

_REASONS = {
    "identifier": "It identifies rows rather than describing them.",
    "free text": "It is free text.",
    "constant": "It has the same value in every row.",
    "empty": "It is empty.",
}
_SAMPLE_ROWS = 20_000
_FEWEST_ROWS = 10
_SHORTEST_ACCOUNT, _FEWEST_ACCOUNTS = 10**6, 50
_ID_WORDS = {
    *("id", "uuid", "guid", "key", "ref", "reference", "number", "no", "nr"),
    *("nummer", "iban", "ssn", "acct"),
}
_MEASURE_WORDS = {
    *("age", "tenure", "duration", "years", "months", "weeks", "days", "hours", "minutes"),
    *("dose", "temperature", "distance", "size", "weight", "height", "speed", "score", "percent"),
    *("amount", "price", "cost", "spend", "quantity", "units", "count", "sales", "income", "x"),
}
_ID_NAMES = (["index"], ["account"], ["konto"])
_CODE_WORDS = {"id", "code", "zip", "zipcode", "postcode"}
_GROUP_WORDS = {
    *("sex", "gender", "education", "marriage", "marital", "race", "occupation", "job", "status"),
    *("type", "category", "segment", "channel", "purpose", "region", "state", "country", "branch"),
}
_MOST_GROUPS = 12
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description", "text"}
_TIME_WORDS = {
    "year",
    "month",
    "week",
    "weekday",
    "day",
    "hour",
    "date",
    "time",
    "timestamp",
    "epoch",
}
_TARGET_WORDS = {"target", "label", "outcome", "response", "y"}
_OUTCOME_WORDS = {
    *("class", "species", "diagnosis", "result", "status", "survived", "approved", "converted"),
    *("default", "defaulted", "churn", "churned", "attrition", "fraud", "claim", "claims"),
    *("price", "value", "sales", "revenue", "profit", "loss", "charges", "demand", "quality"),
}


@dataclass(frozen=True)
class ColumnGuess:
    """A column's type, and whether it starts switched on. If not, `reason` says why."""

    name: str
    kind: Kind
    role: Role = "feature"
    reason: str = ""

    @property
    def active(self) -> bool:
        """Whether the column is used unless the user says otherwise."""
        return self.role == "feature"


def words_of(name: object) -> list[str]:
    """The lower-case words of a name such as "CustomerID" or "loan_amount". Never empty."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W_]+", spaced.casefold()) or [""]


def guess_columns(frame: pd.DataFrame) -> dict[str, ColumnGuess]:
    """A guess for every column, before any target is known."""
    return {name: guess_column(column) for name, column in with_text_names(frame).items()}


def with_last_resort(guesses: dict[str, ColumnGuess]) -> dict[str, ColumnGuess]:
    """If no column is of use, numbers that merely look like serial numbers count after all."""
    if any(guess.active for guess in guesses.values()):
        return guesses
    return guesses | {
        name: ColumnGuess(name, "numeric")
        for name, guess in guesses.items()
        if (guess.kind, guess.role) == ("numeric", "identifier")
        and not _is_named_as_id(words_of(name))
    }


def guess_column(column: pd.Series) -> ColumnGuess:
    """The type of one column, and whether it can serve as a feature."""
    kind = kind_of(column)
    words = words_of(column.name)
    role: Role
    if column.dtype.kind in "iu" and (column > 2**53).any():
        kind = "categorical"  # No amount is so large, and as floats such codes would run together.
    if kind == "numeric":
        values = numbers_of(column, keep_float32=True)
        role = _role_of_numbers(values, words)
        if role == "feature" and _are_codes(values, words):
            kind = "categorical"
    else:
        role = _role_of_levels(column, words, kind)
    return ColumnGuess(str(column.name), kind, role, _REASONS.get(role, ""))


def _are_whole(values: np.ndarray) -> bool:
    # Most columns of amounts give themselves away in their first rows.
    return all(np.array_equal(part, np.round(part), True) for part in (values[:100], values))


def _are_codes(values: np.ndarray, words: list[str]) -> bool:
    """Whether numbers name things: a store_id, or a region numbered from 1."""
    is_group = words[-1] in _GROUP_WORDS and np.nanmax(np.abs(values)) <= _MOST_GROUPS
    return (is_group or words[-1] in _CODE_WORDS) and _are_whole(values)


def _is_named_as_id(words: list[str]) -> bool:
    return words[-1] in _ID_WORDS or words[0] in ("id", "unnamed") or words in _ID_NAMES


def _role_of_numbers(values: np.ndarray, words: list[str]) -> Role:
    low, high = (float(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax))
    if np.isnan(low):
        return "empty"
    if low == high:
        # One value and gaps is a flag: filled or not.
        return "feature" if np.isnan(values).any() else "constant"
    rows = len(values)
    if rows < _FEWEST_ROWS or not _are_whole(values):
        return "feature"
    if _is_named_as_id(words):
        return "identifier" if _mostly_differ(len(pd.unique(values)), rows) else "feature"
    if words[-1] in _TIME_WORDS or not _MEASURE_WORDS.isdisjoint(words):
        return "feature"
    if _look_like_accounts(values, high):
        return "identifier"
    if high - low + 1 < rows:
        return "feature"
    # So many amounts in so narrow a range would repeat by chance. Serial numbers never do.
    expected_repeats = rows * (rows - 1) / 2 / (high - low + 1)
    counts_rows = low in (0, 1) and high - low + 1 == rows
    if (counts_rows or expected_repeats > 20) and _never_repeat(values):
        return "identifier"
    return "feature"


def _never_repeat(values: np.ndarray) -> bool:
    return all(len(pd.unique(part)) == len(part) for part in (values[:2_000], values))


def _look_like_accounts(values: np.ndarray, high: float) -> bool:
    """Whether whole numbers are long, of one length, unrounded, and without a typical size.

    Amounts differ in length, gather around a middle, or end in zeros.
    """
    if not _SHORTEST_ACCOUNT <= high < np.inf:
        return False
    filled = values[~np.isnan(values)].astype(float)
    lowest, low, upper, highest = np.quantile(filled, [0.02, 0.25, 0.75, 0.98])
    return bool(
        len(filled) >= _FEWEST_ACCOUNTS
        and np.mean(filled >= 10 ** np.floor(np.log10(high))) >= 0.8
        and np.mean(filled % 10 == 0) < 0.5
        and upper - low > 0.42 * (highest - lowest)  # 0.52 if even, and 0.33 for a bell
        and not 19_000_101 <= lowest <= highest <= 21_001_231  # dates, written as numbers
        and _mostly_differ(len(pd.unique(filled)), len(filled))
    )


def _mostly_differ(distinct: int, rows: int) -> bool:
    return distinct >= max(_FEWEST_ROWS, 0.3 * rows)


def _all_differ(distinct: int, rows: int) -> bool:
    return distinct >= max(_FEWEST_ROWS, 0.9 * rows)


def _count_distinct(column: pd.Series) -> int:
    return column.astype(str).nunique()


def _role_of_levels(column: pd.Series, words: list[str], kind: Kind) -> Role:
    sample = sample_of(column, _SAMPLE_ROWS)
    counts = count_levels(sample)
    if len(counts) <= 1 and len(sample) < len(column):
        sample, counts = column, count_levels(column)
    filled = sum(counts.values())
    if not counts:
        return "empty"
    if len(counts) == 1:
        return "constant" if filled == len(sample) else "feature"
    if kind == "date":
        return "feature"
    length = np.mean([len(str(level).split()) for level in list(counts)[:200]])
    varied = len(counts) >= max(_FEWEST_ROWS, filled / 2)
    if length >= 4 and (varied or words[-1] in _TEXT_WORDS):
        return "free text"
    # Thousands of levels can look all different in a sample, so the whole column has the say.
    if _all_differ(len(counts), filled) and _all_differ(_count_distinct(column), column.count()):
        return "free text" if words[-1] in _TEXT_WORDS else "identifier"
    if _is_named_as_id(words) and _mostly_differ(_count_distinct(column), column.count()):
        return "identifier"
    return "feature"


def sample_of(rows: pd.Series | pd.DataFrame, most: int) -> pd.Series | pd.DataFrame:
    """At most so many rows, in file order, and the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows.take(np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False)))


def identifier_columns(frame: pd.DataFrame) -> list[str]:
    """The columns by which a person would look up a row, and then those only named like them."""
    guesses = guess_columns(frame)
    found = [name for name, guess in guesses.items() if guess.role == "identifier"]
    return found + [n for n in guesses if n not in found and _is_named_as_id(words_of(n))]


def guess_target(frame: pd.DataFrame) -> str | None:
    """The column most likely to be predicted, or None if none could be.

    Names such as "target" count most. After that, tables tend to end with their outcome.
    """
    frame = with_text_names(frame)
    guesses = {name: guess for name, guess in guess_columns(frame).items() if guess.kind != "date"}
    candidates = [name for name, guess in with_last_resort(guesses).items() if guess.active]
    scores = {}
    for name in candidates:
        words = words_of(name)
        levels = len(distinct_values(sample_of(frame[name], 2_000))[1])
        if levels > MAX_CLASSES and kind_of(frame[name]) == "categorical":
            continue
        is_last = name == candidates[-1]
        scores[name] = (
            4 * (words[-1] in _TARGET_WORDS and (words[-1] != "y" or len(words) == 1))
            + 1.5 * (not _OUTCOME_WORDS.isdisjoint(words))
            + is_last
            + (levels == 2) * (1 if is_last else 0.25)
            - 2 * (len(words) == 1 and words[0] in _TIME_WORDS)
        )
    return max(reversed(scores), key=scores.__getitem__, default=None)
