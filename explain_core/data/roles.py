"""Columns with a role other than feature: the exposure is guessed, and the others suggested."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explain_core.data.columns import distinct_values, kind_of, numbers_of
from explain_core.data.guesses import ColumnGuess, words_of
from explain_core.data.leaks import Leak

REASONS = {
    "exposure": "It is the exposure, so the model predicts a rate per unit of it.",
    "weight": "It says how much each row counts.",
    "time": "It says which rows are the latest, for testing.",
    "group": "Its rows stay together, in training or in the test.",
    "protected": "It is protected: kept with the rows to check fairness, and out of the model.",
}
_EXPOSURE_STEMS = ("expos", "jahreseinheit")
_PERIOD_WORDS = {"years", "months", "weeks", "days", "hours", "duration"}
_EXPOSED_WORDS = {"policy", "person", "patient", "earned", "insured", "risk", "covered", "car"}
_CLAIM_STEMS = ("claim", "clm", "accident", "schaden", "schäden", "sinistre", "siniestro")
_WEIGHT_WORDS = {"weight", "weights", "wgt", "wt"}
_WEIGHED_WORDS = {"sample", "sampling", "survey", "row", "case", "frequency", "freq"}
_PROTECTED_WORDS = {
    *("sex", "gender", "race", "ethnicity", "ethnic", "religion", "disability", "nationality"),
    *("marital", "marriage", "geschlecht", "sexe", "sexo"),
}
_POWERS = (0, 0.5, 1, 1.5)
_LEAST_EVIDENCE = 10  # in log-likelihood
_LEAST_REPEATED = 0.2


@dataclass(frozen=True)
class Suggestion:
    """A role that some columns may have. Only the user can know."""

    role: str
    columns: tuple[str, ...]
    reason: str


def guess_exposure(
    frame: pd.DataFrame, target: str, guesses: Mapping[str, ColumnGuess]
) -> str | None:
    """The column that says how long each row was at risk, if the target is a count or a loss.

    It has such a name, and the target grows with it. A bare "years" must be in proportion.
    """
    named = {
        name: is_plain
        for name, guess in guesses.items()
        if guess.kind == "numeric" and (is_plain := _names_exposure(words_of(name))) is not None
    }
    if not named or kind_of(frame[target]) != "numeric":
        return None
    amounts = numbers_of(frame[target])
    known = np.isfinite(amounts)
    amounts = amounts[known]
    is_count = not (amounts % 1).any()
    if len(pd.unique(amounts)) < 3 or amounts.min() < 0:
        return None
    if not is_count and np.mean(amounts == 0) < 0.5:
        return None
    for name, is_plain in sorted(named.items(), key=lambda pair: not pair[1]):
        fits = _fits(amounts, numbers_of(frame[name])[known])
        best, gain = _POWERS[np.argmax(fits)], fits.max() - fits[0]
        if (best > 0) if is_plain else (is_count and best == 1 and gain > _LEAST_EVIDENCE):
            return name
    return None


def guess_severity(
    table: pd.DataFrame, used: pd.DataFrame, target: str, guesses: Mapping[str, ColumnGuess]
) -> tuple[str | None, list[Leak]]:
    """For a loss on just the rows that have a claim: their count, and what else tells of them.

    The count is then the exposure. Only the whole `table` shows it, by the zeros that the `used`
    rows have lost.
    """
    if kind_of(table[target]) != "numeric":
        return None, []
    losses, amounts = np.nan_to_num(numbers_of(table[target])), numbers_of(used[target])
    known = np.isfinite(amounts)
    if not known.any() or np.mean(losses == 0) < 0.5 or np.mean(amounts[known] == 0) >= 0.5:
        return None, []
    numbers = {n: guess for n, guess in guesses.items() if guess.kind == "numeric" and guess.active}
    count, leaks = None, []
    for name in numbers:
        is_zero, values = np.nan_to_num(numbers_of(table[name])) == 0, numbers_of(used[name])[known]
        if is_zero.mean() < 0.5 or losses[is_zero].any() or not (values > 0).all():
            continue
        leaks.append(Leak((name,), f"There is no '{target}' where '{name}' is zero.", True))
        is_count = not (values % 1).any() and np.median(values) < 3
        is_named = any(stem in name.casefold() for stem in _CLAIM_STEMS)
        if is_count and is_named and np.argmax(_fits(amounts[known], values)):
            count = count or name
    if period := guess_exposure(table.assign(**{target: losses}), target, numbers):
        why = f"'{period}' is not known in advance, since a large claim can end a policy early."
        leaks += [Leak((period,), why, True)] if amounts[known].all() or leaks else []
    return count, leaks


def _names_exposure(words: list[str]) -> bool | None:
    """True for a name that plainly means an exposure, False for one that may, and else None."""
    if any(word == "expo" or word.startswith(_EXPOSURE_STEMS) for word in words):
        # Exposure at default is an amount of money, and exposure to noise a feature.
        return None if {"default", "to", "ead"} & set(words) else len(words) <= 2
    if _PERIOD_WORDS.isdisjoint(words):
        return None
    return False if len(words) == 1 or not _EXPOSED_WORDS.isdisjoint(words) else None


def _fits(amounts: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """The Poisson log-likelihood of amounts that grow with each power of the exposure."""
    exposed = np.isfinite(exposures) & (exposures > 0)
    if exposed.mean() < 0.5:
        return np.zeros(len(_POWERS))
    amounts, logs = amounts[exposed], np.log(exposures[exposed] / exposures[exposed].max())
    return np.array(
        [amounts @ (power * logs - np.log(np.exp(power * logs).sum())) for power in _POWERS]
    )


def suggest_roles(frame: pd.DataFrame, guesses: Mapping[str, ColumnGuess]) -> list[Suggestion]:
    """Roles that columns may have, by their names, or as identifiers that repeat."""
    words = {name: set(words_of(name)) for name in guesses}
    weights = [
        name
        for name, guess in guesses.items()
        if guess.kind == "numeric" and words[name] & _WEIGHT_WORDS and words[name] & _WEIGHED_WORDS
    ]
    groups = [
        name
        for name, guess in guesses.items()
        if guess.role == "identifier" and _repeated_share(frame[name]) >= _LEAST_REPEATED
    ]
    protected = [name for name in guesses if sounds_protected(name)]
    found = (
        ("weight", weights[:1], "By its name, it says how much each row counts."),
        ("group", groups[:1], "Many rows share a value of it, and may resemble each other."),
        ("protected", protected, "The law may forbid deciding by this."),
    )
    return [Suggestion(role, tuple(names), reason) for role, names, reason in found if names]


def sounds_protected(name: str) -> bool:
    """Whether a column's name speaks of sex, race, religion or the like."""
    return not _PROTECTED_WORDS.isdisjoint(words_of(name))


def _repeated_share(column: pd.Series) -> float:
    return 1 - len(distinct_values(column)[1]) / max(column.count(), 1)
