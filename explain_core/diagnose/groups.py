"""Any column of some rows, used by the model or not, cut into groups that a reader can name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from explain_core.data.bins import Bins, date_of, read_amounts, roundest_between
from explain_core.data.columns import column_of, kind_of
from explain_core.data.levels import Level, as_level, count_levels, in_order, level_key
from explain_core.data.quantiles import Quantiles, quantiles_of
from explain_core.data.schema import Feature
from explain_core.data.subgroups import Condition
from explain_core.explain.axis import MISSING
from explain_core.explain.rows import Rows, RowSet, Sums
from explain_core.limits import MAX_LEVELS
from explain_core.text.numbers import number_text
from explain_core.text.words import calendar_names

_OWN_GROUPS = 24  # values, up to which each is a group: the hours of a day
_SAMPLE = 1_000
_OTHERS = "All others"


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column's bins. `lows` and `highs` are the ends of those that are ranges, both included."""

    bins: Bins
    lows: np.ndarray
    highs: np.ndarray
    has_gaps: bool = True

    @classmethod
    def between(cls, bins: Bins, seen: np.ndarray) -> "Grouping":
        """From the least and the negated greatest value in each range, which are inf if none is.

        A range reaches to its edges, which are the rounder numbers, unless it has a single value.
        """
        lows, highs = seen[0].copy(), -seen[1]
        if bins.period is None and bins.edges:
            edges, is_wide = np.array(bins.edges), lows != highs
            lows[1:] = np.where(is_wide[1:] & (highs[:-1] < edges), edges, lows[1:])
            highs[:-1] = np.where(is_wide[:-1], edges, highs[:-1])
        return cls(bins, lows, highs)

    @property
    def feature(self) -> Feature:
        """The column."""
        return self.bins.feature

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's group."""
        return self.bins.codes(self.bins.values(frame))

    @cached_property
    def labels(self) -> list[str]:
        """Such as "up to 25", "26 to 30", "Sep 2018", a level, or "Missing"."""
        return bin_labels(self.bins, self.lows, self.highs)

    @property
    def names(self) -> list[Level]:
        """The labels, but a level or a single number stays as the column holds it."""
        names: list[Level] = list(self.labels)
        if self.feature.levels is not None:
            names[:-2] = self.feature.levels
        elif self.bins.period is None:
            for at in np.flatnonzero(self.lows == self.highs):
                names[at] = as_level(self.lows[at])
        return names

    def condition(self, member: np.ndarray) -> Condition:
        """The rows of some groups: any levels, one run of ranges, one special code, or the gaps."""
        name, ranges = self.feature.name, self.bins.ranges
        if member[:-1].all() or not member[:-1].any():
            return Condition(name, missing=True, exclude=not member[-1])
        if self.feature.levels is not None:
            # What has no group of its own can only be named by what it is not.
            exclude = bool(member[-2]) or member[:-2].mean() > 0.5
            levels = np.array(self.feature.levels, object)[member[:-2] != exclude]
            missing = self.has_gaps and bool(member[-1] != exclude)
            return Condition(name, levels=tuple(levels), missing=missing, exclude=exclude)
        first, last = np.flatnonzero(member)[[0, -1]]
        if first >= ranges:
            code = self.feature.special[first - ranges]
            return Condition(name, code, code)
        low, high = self.lows[first:].min(), self.highs[: last + 1].max()
        if self.bins.period is not None:
            low, high = (str(date_of(end).date()) for end in (low, high))
        # An open end would take in any special codes beyond it.
        closed = low == high or bool(self.feature.special)
        if first and last == ranges - 1 and not (closed or self.bins.period):
            # "Above" the edge, which is rounder than the least value beyond it.
            return Condition(name, high=self.bins.edges[first - 1], missing=True, exclude=True)
        return Condition(
            name, low if closed or first else None, high if closed or last < ranges - 1 else None
        )


def groups_of(
    rows: RowSet, names: Sequence[str], parts: int, most_levels: int = MAX_LEVELS
) -> list[Grouping]:
    """Each column's groups. The rows must include the columns, or those that they come from.

    Numbers go into about `parts` ranges of equal weight with round edges, unless they have few
    values. Dates go by the calendar. Of levels, the commonest are kept.
    """
    sample = rows.sample(_SAMPLE).frame
    columns = [_described(rows, name, sample) for name in names]
    worded = [bins.feature for bins in columns if bins.feature.categorical]
    numeric = [bins for bins in columns if not bins.feature.categorical]
    found: dict[str, Grouping] = {}
    if worded:
        counted: Any = rows.total(partial(_count, worded))
        for feature, counts in zip(worded, counted, strict=True):
            levels = in_order(_commonest(counts, most_levels), feature.series(sample))
            bins = Bins(replace(feature, levels=levels, pooled=False))
            found[feature.name] = Grouping(
                bins, np.zeros(0), np.zeros(0), counts.total() < len(rows)
            )
    if numeric:
        stride = -(-_OWN_GROUPS // parts)
        quantiles = quantiles_of(rows.total, partial(read_amounts, numeric), parts * stride)
        numeric = [_cut(bins, own, stride) for bins, own in zip(numeric, quantiles, strict=True)]
        seen = rows.total(partial(_extremes, numeric), np.minimum)
        for bins, own in zip(numeric, seen, strict=True):
            found[bins.feature.name] = Grouping.between(bins, own)
    return [found[str(name)] for name in names]


def bin_labels(bins: Bins, lows: np.ndarray, highs: np.ndarray, least_digits: int = 4) -> list[str]:
    """The name of each bin, given the ends of the ranges, with the digits that tell them apart."""
    feature = bins.feature
    names = calendar_names(feature.date_part)
    if feature.levels is not None:
        texts = [names.get(level, str(level)) for level in feature.levels]  # type: ignore[arg-type]
        return [*texts, _OTHERS, "(no value)" if MISSING in texts else MISSING]
    if bins.period is not None:
        return [*(_period_text(day, bins.period) for day in lows), MISSING]
    is_one = lows == highs
    if not bins.whole:  # "2 to 3" reads better than "2.0025 to 3"
        lows = np.where(is_one, lows, np.append(lows[:1], bins.edges))
    ends = np.unique([lows, highs])
    ends = ends[np.isfinite(ends)]
    among = ends.min(initial=np.inf), ends.max(initial=-np.inf)

    def text(value: Any, digits: int) -> str:
        return names.get(value) or number_text(float(value), digits, among).replace("-", "−")

    tried = (least_digits, 4, 6, 9)
    digits = next((n for n in tried if len({text(one, n) for one in ends}) == len(ends)), 17)
    texts = []
    for at, (low, high) in enumerate(zip(lows, highs, strict=True)):
        start, end = text(low, digits), text(high, digits)
        if is_one[at]:
            texts.append(text(low, max(digits, 6)))
        elif len(lows) == 1:
            texts.append("Any value")
        elif at == 0:
            texts.append(f"up to {end}")
        elif at == len(lows) - 1:
            texts.append(f"{start} or more" if bins.whole else f"over {start}")
        else:
            texts.append(f"{start} to {end}")
    return [*texts, *(f"code {text(code, 17)}" for code in feature.special), MISSING]


def _described(rows: RowSet, name: str, sample: pd.DataFrame) -> Bins:
    """The model's own feature of that name, or else one that describes the column."""
    for feature in rows.model.schema.known:
        if feature.name == str(name):
            return Bins(feature)
    column = column_of(sample, str(name))
    feature, kind = Feature(str(name), unit="days" * (column.dtype.kind == "m")), kind_of(column)
    if kind == "categorical":
        return Bins(replace(feature, levels=()))
    return Bins(feature, period="D" if kind == "date" else None)


def _count(features: list[Feature], rows: Rows) -> tuple[Any, ...]:
    frame = rows.frame
    return tuple(Counter(count_levels(feature.series(frame))) for feature in features)


def _commonest(counts: Counter[Level], most: int) -> list[Level]:
    """Partitions may spell a level otherwise, so their spellings are merged once more."""
    spelling: dict[str, Level] = {}
    merged: Counter[Level] = Counter()
    for level, count in sorted(counts.items(), key=lambda pair: (-pair[1], str(pair[0]))):
        merged[spelling.setdefault(level_key(level), level)] += count
    return [level for level, _ in merged.most_common(most)]


def _cut(bins: Bins, quantiles: Quantiles, stride: int) -> Bins:
    if bins.period is not None:
        return bins.by_calendar(quantiles)
    edges = np.array(quantiles._replace(points=quantiles.points[stride - 1 :: stride]).edges)
    if quantiles.distinct is None:
        gaps = np.diff([quantiles.least, *edges, quantiles.greatest])
        slack = np.minimum(gaps[:-1], gaps[1:]) / 3
        edges = roundest_between(edges - slack, edges + slack)
        edges = np.unique(np.floor(edges) if quantiles.whole else edges)
    return replace(bins, edges=tuple(edges.tolist()), whole=quantiles.whole)


def _extremes(columns: list[Bins], rows: Rows) -> Sums:
    found = []
    for bins, values in zip(columns, read_amounts(columns, rows), strict=True):
        # Sorting is quicker than finding each value's bin.
        values = np.sort(values[np.isfinite(values)])
        ends = np.array([0, *np.searchsorted(values, bins.edges, "right"), len(values)])
        held, seen = ends[:-1] < ends[1:], np.full((2, bins.ranges), np.inf)
        seen[:, held] = values[ends[:-1][held]], -values[ends[1:][held] - 1]
        found.append(seen)
    return tuple(found)


def _period_text(day: float, period: str) -> str:
    if not np.isfinite(day):
        return ""
    start = pd.Period(date_of(day), period).start_time
    date = f"{start.day} {start:%b %Y}"
    named = {"W": f"Week of {date}", "M": f"{start:%b %Y}", "Q": f"Q{start.quarter} {start.year}"}
    return (named | {"Y": str(start.year)}).get(period, date)
