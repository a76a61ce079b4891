"""What a column's cells say about its type, as counts that add up over the parts of a file."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading import dates, numbers
from explain_core.data.reading.options import DATE_ORDERS, DECIMAL_MARKS
from explain_core.data.reading.spelling import FALSE_WORDS, MISSING_IN_TEXT, TRUE_WORDS
from explain_core.data.reading.text_column import PlainNumbers, TextColumn

MOST_EXAMPLES = 21
_MANY_VALUES = 2_000
_MOST_UNITS = 5

_DATE_PATTERNS = {
    "date-like": dates.LOOKS_LIKE_DATE,
    "zoned": dates.ZONE,
    "short year": dates.SHORT_YEAR,
    "dotted": r"^\d\d?\.",
    "timed": r"\d:\d\d|[Tt ]\d\d?\.\d\d(?:$|\.\d\d(?:$|[^\d]))",
}


@dataclass
class Evidence:
    """How many cells have each trait, and a few distinct examples of some traits.

    Among the traits are "filled", "number", "boolean", "code", each decimal mark and each date
    order. `units` counts the numbers by unit, and `low` and `high` bound them.
    """

    count: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    low: float = np.inf
    high: float = -np.inf

    def best(self, forms: tuple[str, ...]) -> list[str]:
        """Those of some decimal marks or date orders that explain the most cells."""
        most = max(self.count[form] for form in forms)
        return [form for form in forms if self.count[form] == most]

    def proves(self, forms: tuple[str, ...]) -> str | None:
        """The one form that explains most of the cells, and more of them than any other does."""
        best, *others = self.best(forms)
        return best if not others and self.count[best] > self.count["filled"] / 2 else None

    def add(self, cells: TextColumn) -> None:
        """Take in another part of the column."""
        self.count["cells"] += len(cells.text)
        if cells.plain is not None:
            self._add_plain(cells.text, cells.plain)
            return
        self._add_markers(cells)
        self._tally(cells, "filled", cells.filled, examples=True)
        if _is_surely_text(cells):
            for trait in ("number", *DATE_ORDERS):
                self._keep(f"not {trait}", self.examples["filled"])
            return
        self._tally(cells, "boolean", cells.among(TRUE_WORDS + FALSE_WORDS))
        self._tally(cells, "abbreviation", cells.matching("^[A-Z]{2,5}$") & cells.filled)
        self._tally(cells, "yes or no", cells.among(("yes", "no")))
        self._add_numbers(cells)
        self._add_dates(cells)

    def _add_markers(self, cells: TextColumn) -> None:
        marked = np.asarray(cells.distinct.is_valid()) & ~cells.filled
        self._tally(cells, "marker", marked, examples=True)
        self._tally(cells, "marker in text", cells.among(MISSING_IN_TEXT), examples=True)

    def _add_plain(self, text: pa.ChunkedArray, plain: PlainNumbers) -> None:
        values, mark = plain.values, plain.mark
        if len(plain.markers):
            self._add_markers(TextColumn(plain.markers))
        filled = len(text) - text.null_count - len(plain.markers)
        self.count["filled"] += filled
        self._keep("filled", text[:1000].drop_null().unique()[:MOST_EXAMPLES].to_pylist())
        if plain.is_date:
            self.count.update(dict.fromkeys([*DATE_ORDERS, "date-like"], filled))
            self.count["timed"] += pc.max(pc.binary_length(text)).as_py() > len("2024-01-31 00")
            return
        self.count.update(dict.fromkeys(["number", *(mark or DECIMAL_MARKS)], filled))
        self.units[""] += filled
        self.count[f"has {mark}"] += bool(mark)
        fraction = values.dtype.kind == "f" and _has_fraction(values)
        self.count.update({f"fraction {each}": int(fraction) for each in DECIMAL_MARKS})
        self._bound(values)

    def _add_numbers(self, cells: TextColumn) -> None:
        by_mark = cells.numbers.by_mark
        is_number = ~(np.isnan(by_mark["."]) & np.isnan(by_mark[","]))
        self._tally(cells, "number", is_number)
        self._tally(cells, "not number", cells.filled & ~is_number, examples=True)
        if not is_number.any():
            return
        self._tally(cells, "code", cells.matching(numbers.CODE), examples=True)
        for mark in DECIMAL_MARKS:
            self._tally(cells, mark, ~np.isnan(by_mark[mark]))
            self._tally(cells, f"has {mark}", is_number & cells.matching(rf"[{mark}]\d"))
            self.count[f"fraction {mark}"] += _has_fraction(cells.numbers.values(mark))
        both = ~np.isnan(by_mark["."]) & ~np.isnan(by_mark[","])
        self._tally(cells, "either mark", both & (by_mark["."] != by_mark[","]), examples=True)
        units = cells.numbers.units[is_number]
        totals = np.bincount(units.codes, cells.counts[is_number]).tolist()
        self.units.update({units.categories[at]: int(n) for at, n in enumerate(totals) if n})
        for unit in units.categories[:_MOST_UNITS]:
            self._keep(f"in {unit}", cells.examples(cells.numbers.units == unit, 2))
        self._bound(cells.numbers.values("."))

    def _add_dates(self, cells: TextColumn) -> None:
        if not cells.matching(dates.LOOKS_LIKE_DATE).any():
            for order in DATE_ORDERS:
                self._tally(cells, f"not {order}", cells.filled, examples=True)
            return
        for trait, pattern in _DATE_PATTERNS.items():
            self._tally(cells, trait, cells.matching(pattern), examples=True)
        self._keep("zones", dates.zones_in(cells.distinct.filter(cells.matching(dates.ZONE))))
        for order, moments in cells.dates.items():
            self._tally(cells, order, ~np.isnat(moments))
            self._tally(cells, f"not {order}", cells.filled & np.isnat(moments), examples=True)
            self._tally(cells, f"{order} month start", moments == moments.astype("datetime64[M]"))
        readings = np.array(list(cells.dates.values()))
        differ = np.fmin.reduce(readings) < np.fmax.reduce(readings)
        self._tally(cells, "either order", differ, examples=True)

    def _tally(
        self, cells: TextColumn, trait: str, which: np.ndarray, examples: bool = False
    ) -> None:
        self.count[trait] += int(cells.counts.sum(where=which))
        if examples:
            self._keep(trait, cells.examples(which, MOST_EXAMPLES))

    def _keep(self, trait: str, found: list[str]) -> None:
        known = self.examples.get(trait, [])
        self.examples[trait] = list(dict.fromkeys(known + found))[:MOST_EXAMPLES]

    def _bound(self, values: np.ndarray) -> None:
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        self.low, self.high = min(self.low, low), max(self.high, high)
        for form, as_dates in dates.NUMBERED.items():
            self.count[f"not {form}"] += any(
                (np.isnat(as_dates(part)) & ~np.isnan(part)).any()
                for part in (np.array([low, high]), values)
            )


def _is_surely_text(cells: TextColumn) -> bool:
    """Whether so many values are words that trying the rest as numbers or dates is no use."""
    if len(cells.distinct) < _MANY_VALUES:
        return False
    some = TextColumn(pa.chunked_array([cells.distinct[:_MANY_VALUES]]))
    possible = some.matching(f"{dates.LOOKS_LIKE_DATE}|^[A-Z]{{2,5}}$")
    return bool(np.mean(possible | ~np.isnan(some.numbers.values("."))) < 0.1)


def _has_fraction(values: np.ndarray) -> bool:
    return any((np.floor(part) < part).any() for part in (values[:100], values))
