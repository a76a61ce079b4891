"""Counts and lists in a sentence."""

from collections.abc import Iterable

# In English whatever the system's language, like all other words.
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_CALENDAR = {
    "weekday": dict(enumerate(_WEEKDAYS.split())),
    "month": dict(enumerate(_MONTHS.split(), 1)),
}


def capitalised(text: str) -> str:
    """The text as the opening of a sentence. The rest keeps its case, unlike with `capitalize`."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    """A label as it stands within a sentence."""
    return text[:1].lower() + text[1:]


def counted(count: float, noun: str = "row") -> str:
    """A count with its noun: 1 row, or 1,200 rows."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(words: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(names: Iterable[object], most: int = 8) -> str:
    """Texts for a message: "'a', 'b' and 'c'". A long one is cut, and a long list is counted."""
    shown = [f"'{name[:80]}{'…' * (len(name) > 80)}'" for name in map(str, names)]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return listed(shown)


def calendar_names(date_part: str | None) -> dict[int, str]:
    """The name of each weekday from Monday as 0, or of each month from 1. Empty for other parts."""
    return _CALENDAR.get(date_part or "", {})
