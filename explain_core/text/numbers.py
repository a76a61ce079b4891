"""Numbers, percentages and units as they are printed."""

import math
import re

JOINER = "\N{WORD JOINER}"
# Signs that English always puts before the amount. The euro's stands on either side.
_LEADING_UNIT = re.compile(r"[A-Z]{0,2}\$|[£¥฿₦₩₪₱₹]")


def number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """A number to a few significant digits, with all its whole digits and a true minus sign."""
    size = abs(value)
    if size == 0 or not math.isfinite(size):
        return "0" if size == 0 else "–"
    if not 1e-6 <= size < 1e15:
        text = f"{size:.{digits}g}"
    else:
        decimals = max(0, digits - 1 - math.floor(math.log10(size)))
        text = f"{size:,.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
    return ("−" if value < 0 else "+" * signed) + text


def percent(share: float, digits: int = 2) -> str:
    """A share as a percentage. What is not quite none or all never reads as 0% or 100%."""
    if 0 < share < 1e-4:
        return "under 0.01%"
    if 0.999 < share < 1 - 1e-12:
        return "over 99.9%"
    return number(100 * share, max(digits, 3) if 0.99 < share < 1 else digits) + "%"


def short_percent(share: float) -> str:
    """The same where there is little room."""
    return "<0.01%" if 0 < share < 1e-4 else percent(share)


def percents(shares: list[float]) -> list[str]:
    """The parts of a whole, to a tenth of a percent, rounded so that they add up to 100%."""
    tenths = [round(1000 * share) for share in shares]
    tenths[tenths.index(max(tenths))] += 1000 - sum(tenths)
    ends = {0: "under 0.1%", 1000: "over 99.9%"} if len(shares) > 1 else {}
    return [ends.get(part, f"{part / 10:g}%") for part in tenths]


def with_unit(amount: str, unit: str) -> str:
    """A printed amount with its unit: "30 years", "12%", "−$1,200" or, for a key, "4 (1 = low)"."""
    if _LEADING_UNIT.fullmatch(unit):
        digits = amount.lstrip("+−-")
        return with_sign(amount.removesuffix(digits), unit + digits)
    if "=" in unit or any(word.isdigit() for word in unit.split()):
        return f"{amount} ({unit})"
    return amount + unit if unit in ("", "%") else f"{amount} {unit}"


def with_sign(sign: str, size: str) -> str:
    """A sign and a size. A line could break between two symbols, and part "$5" from its minus."""
    return sign + JOINER * bool(sign and _LEADING_UNIT.match(size)) + size


def first_of_two(amount: str, unit: str) -> str:
    """The start of a range, which leaves a unit to its end: "30" (to 39 years), but "$30"."""
    return with_unit(amount, unit) if _LEADING_UNIT.fullmatch(unit) else amount


def number_text(number: float, digits: int = 6, among: tuple[float, float] | None = None) -> str:
    """A value with this many significant digits and all its whole ones.

    A year gets no comma. `among`, the range of its column, tells a year from an amount like it.
    """
    low, high = among or (number, number)
    grouping = "" if low >= 1800 and high <= 2200 and number % 1 == 0 else ","
    shape = ".0f" if 10 ** (digits - 1) <= abs(number) < 1e15 else f".{digits}g"
    return format(number + 0.0, grouping + shape).replace("inf", "∞")
