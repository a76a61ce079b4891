"""The bins on which a simple model's tables are fitted, with round numbers for their edges."""

from dataclasses import dataclass

import numpy as np

from explain_core.data.schema import Feature

_MOST_DIGITS = 15


@dataclass(frozen=True, eq=False)
class Binning:
    """One feature's bins: first the ordinary ones, then those that lie off the axis.

    A number has `cuts[i - 1] < x <= cuts[i]`, then one bin per special code, then missing.
    A categorical feature has its levels, then unseen, then missing.
    """

    feature: Feature
    cuts: np.ndarray

    @property
    def ordinary(self) -> int:
        """How many bins lie along the axis, or are levels."""
        return len(self.cuts) + 1 if self.feature.levels is None else len(self.feature.levels)

    @property
    def size(self) -> int:
        """How many bins there are."""
        return self.ordinary + self.feature.categorical + len(self.feature.special) + 1

    def code(self, values: np.ndarray) -> np.ndarray:
        """The bin of each of `Feature.values`."""
        codes = values if self.feature.categorical else np.searchsorted(self.cuts, values)
        for place, special in enumerate(self.feature.special, self.ordinary):
            codes[values == special] = place
        return np.where(np.isnan(values), self.size - 1, codes).astype(np.uint32)

    def members(self) -> np.ndarray:
        """For each bin, a value that `code` puts in it."""
        if self.feature.categorical:
            return np.append(np.arange(self.ordinary + 1), np.nan)
        # A cut may itself be a special code, and the number just below it is not.
        below = np.isin(self.cuts, self.feature.special)
        ends = np.where(below, np.nextafter(self.cuts, -np.inf), self.cuts)
        return np.array([*ends, np.inf, *self.feature.special, np.nan])


def cuts_around_codes(feature: Feature) -> np.ndarray:
    """The cuts that give each of a feature's special codes a cell of its own."""
    codes = np.array(feature.special, float)
    return np.union1d(codes, np.nextafter(codes, -np.inf))


def quantile_cuts(distinct: np.ndarray, counts: np.ndarray, bins: int) -> np.ndarray:
    """Round cuts that part sorted values into about this many bins of equally many rows.

    A value that would fill a bin alone, such as a zero among amounts, gets its own.
    """
    if len(distinct) <= bins:
        return roundest(distinct[:-1], distinct[1:])
    capped = counts
    for _ in range(8):
        capped = np.minimum(counts, capped.sum() / bins)
    running = np.cumsum(capped)
    heavy = np.flatnonzero(capped < counts)
    fixed = np.append(heavy - 1, heavy)
    lasts = np.union1d(np.searchsorted(running, np.arange(1, bins) * running[-1] / bins), fixed)
    lasts = lasts[(lasts >= 0) & (lasts < len(distinct) - 1)]
    # Any other cut may move nearly half way to its neighbours, if that makes it rounder.
    gaps = np.diff(lasts, prepend=-1, append=len(distinct) - 1)
    free = ~np.isin(lasts, fixed)
    first, last = lasts - free * ((gaps[:-1] - 1) // 2), lasts + free * ((gaps[1:] - 1) // 2)
    return roundest(distinct[first], distinct[last + 1])


def roundest(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """In each range `low <= x < high`, a number with the fewest digits. A last 5 counts as half."""
    found = lows.astype(float)
    for step, decimals in _steps(np.maximum(np.abs(lows), np.abs(highs))):
        with np.errstate(all="ignore"):
            # Rounding first keeps 0.3 / 0.1 from being taken for a little over 3.
            count = np.ceil(np.round(lows / step, 6)) * np.round(step * 10.0**decimals)
            number = np.where(decimals > 0, count / 10.0**decimals, count * 10.0**-decimals)
        found = np.where((lows <= number) & (number < highs), number, found)
    return found + 0.0


def digits(numbers: np.ndarray) -> np.ndarray:
    """How many significant digits each number needs. A last 5 counts as half."""
    texts = (f"{abs(number):.14e}".partition("e")[0].replace(".", "") for number in numbers)
    return np.array([len(own := text.rstrip("0")) - own.endswith("5") / 2 for text in texts])


def _steps(sizes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Steps of 1 and 5 times a power of ten, the finest first, each with its decimal places."""
    leading = np.floor(np.log10(np.maximum(sizes, 1e-290)))
    return [
        (multiple * 10.0 ** (leading - digit), digit - leading)
        for digit in range(_MOST_DIGITS - 1, -2, -1)
        for multiple in (1, 5)
    ]
