"""Finding totals and remarks at a table's ends."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from explain_core.data.reading.numbers import parse_numbers
from explain_core.data.reading.options import DECIMAL_MARKS
from explain_core.data.reading.spelling import clean
from explain_core.data.reading.text_column import TextColumn
from explain_core.errors import InputError
from explain_core.text.words import counted, quoted

TAIL_ROWS = 30
_MOST_REMARKS = 10
_ROWS_UNDER_TOTALS = 20
_TOTAL = re.compile(
    r"(?i)\W*(grand |overall |sub-?)?"
    r"(totals?|totale|totaal|sum|summe|somme|suma|gesamt\w*|ergebnis|合计|合計)\b"
)
_SUMMARY = re.compile(r"(?i)\W*(average|avg|mean|median|count|min|max)\W*")
_REMARK = re.compile(
    r"(?i)(source|notes?|generated|exported|printed)\b|[*#©`†¹²³]|\(?\d+ rows?\b|.*: "
    r"|[(\[]?\w\w?[)\]] "  # a footnote's number
)
_HAS_SUBTOTALS = (
    "The table has subtotals among its rows, which would count as cases. "
    "Remove the subtotals and any grand total, or choose to keep the last row."
)


@dataclass(frozen=True)
class Footer:
    """How many rows at the end are not data, and whether totals are among them."""

    rows: int
    totals: bool | None
    notes: list[str]


def find_footer(
    tail: pa.Table, row_count: int, blocks: Callable[[], Iterable[pa.Table]], chosen: bool | None
) -> Footer:
    """Judge the table's last rows. `blocks` gives all of its rows, should sums be needed."""
    if chosen is False:
        return Footer(0, False, [])
    columns = [clean(column.combine_chunks()).fill_null("").to_pylist() for column in tail.columns]
    rows = [list(row) for row in zip(*columns, strict=True)]
    end = len(rows)
    for at in range(len(rows), max(2, len(rows) - _MOST_REMARKS), -1):
        if _is_remark(rows[:at]):
            end = at - 1
        elif not rows[at - 1][0] or any(rows[at - 1][1:]):
            break  # A lone text is a remark only if it follows one.
    notes = []
    if remarks := [" ".join(filter(None, row)) for row in rows[end:]]:
        notes.append(f"Left out {counted(len(remarks), 'row')} below the table: {quoted(remarks)}.")
    last = rows[end - 1]
    if chosen is None and end > 2 and _is_subtotal(last, rows[end - 2]):
        raise InputError(_HAS_SUBTOTALS)
    totals: bool | None = chosen
    label = next((cell for cell in last if _TOTAL.match(cell)), None)
    if totals is None and end > 2 and (label or _lacks_label(rows[:end])):
        stated, sums = _stated_and_summed(last, blocks(), row_count - len(remarks) - 1)
        is_sum = _agree(stated, sums)
        if label is None:
            totals = True if end > 3 and is_sum.any() and is_sum.all() else None
        elif _agree(2 * stated, sums).any() and _has_subtotals(rows[:end], last.index(label)):
            raise InputError(_HAS_SUBTOTALS)
        else:
            is_mean = _agree(stated, sums / (row_count - len(remarks) - 1))
            adds_up = is_sum.any() and (is_sum | is_mean).mean() >= 0.5
            totals = bool(adds_up) or _stands_among_values(rows[:end], last.index(label))
    shown = quoted([" ".join(filter(None, last))])
    if totals:
        notes.append(f"The last row was left out as a row of totals: {shown}.")
    elif totals is False:
        notes.append(f"The last row was kept, since it is not the total of the others: {shown}.")
    # Choosing False would also bring the remarks back, so it is not reported along with them.
    return Footer(len(remarks) + bool(totals), totals or (None if remarks else totals), notes)


def starts_with_totals(top: list[list[str]], row_count: int, blocks: Iterable[pa.Table]) -> bool:
    """Whether the first of so many rows is the sum of the others. `top` holds the first few.

    Unless it is labelled as a total or set apart, one column that adds up could be chance.
    """
    if row_count < 3 or not top:
        return False
    is_labelled = any(map(_TOTAL.match, top[0]))
    if not is_labelled and (row_count < 5 or not _towers_over(top[0], top[1:_ROWS_UNDER_TOTALS])):
        return False
    stated, sums = _stated_and_summed(top[0], blocks, row_count)
    is_sum = _agree(2 * stated, sums)
    return bool(
        is_sum.sum() >= (1 if is_labelled or not any(top[1]) else 2) and is_sum.mean() >= 0.5
    )


def _towers_over(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row has the greatest of most numbers. That spares other tables all the sums."""
    cells = [cell for row in (first, *below) for cell in [*row, *[""] * len(first)][: len(first)]]
    numbers = parse_numbers(pa.array(cells, pa.string()))
    sizes = np.abs([numbers.values(mark) for mark in DECIMAL_MARKS]).reshape(2, len(below) + 1, -1)
    beaten = np.count_nonzero(sizes[:, 1:] >= sizes[:, :1], axis=1)
    greatest = np.min(beaten, axis=0)[sizes[0, 0] > 0] == 0
    return bool(greatest.any() and greatest.mean() >= 0.5)


def _is_subtotal(row: list[str], above: list[str]) -> bool:
    """Whether a row reads "North Total" under "North", and leaves out something else."""
    labels = (re.fullmatch(r"(.+) (?:Total|Ergebnis)|Total (.+)", cell) for cell in row)
    named = any(label and cell in label.groups() for label, cell in zip(labels, above, strict=True))
    return named and row.count("") > above.count("")


def _is_remark(rows: list[list[str]]) -> bool:
    """Whether the last row is a lone text, or an average or the like, under a fuller table."""
    filled = [position for position, cell in enumerate(rows[-1]) if cell]
    text = rows[-1][filled[0]] if filled else ""
    if text == "```":
        return True
    if _SUMMARY.fullmatch(text):
        return _stands_among_values(rows, filled[0])
    if len(filled) != 1 or any(rows[0][: filled[0]]) or sum(map(bool, rows[0])) < 2:
        return False
    return bool(_REMARK.match(text)) or _stands_among_values(rows, filled[0])


def _stands_among_values(rows: list[list[str]], position: int) -> bool:
    """Whether the last row has words in a column of numbers or dates."""
    valued = [bool(re.fullmatch(r"[\d\W]*\d[\d\W]*", row[position])) for row in rows]
    return not valued[-1] and sum(valued) > max(1, len(rows) - 1 - _MOST_REMARKS, len(rows) / 2)


def _lacks_label(rows: list[list[str]]) -> bool:
    """Whether only the last row has nothing in the table's first column."""
    first = next((position for position, cell in enumerate(rows[0]) if cell), 0)
    return not rows[-1][first] and all(row[first] for row in rows[:-1])


def _has_subtotals(rows: list[list[str]], position: int) -> bool:
    labels = [row[position].lower() for row in rows]
    return labels[-1].startswith("grand") or any(map(_TOTAL.search, labels[:-1]))


def _agree(stated: np.ndarray, computed: np.ndarray) -> np.ndarray:
    """Cells are often rounded for display while their total is not, so nearly is enough."""
    return np.isclose(computed, stated, rtol=1e-3, atol=0).any(axis=0)


def _stated_and_summed(
    last: list[str], blocks: Iterable[pa.Table], row_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """A row's non-zero numbers and the sums of the first rows, each as decimal marks × columns."""
    stated = parse_numbers(pa.array(last, pa.string()))
    totals = np.array([stated.values(mark) for mark in DECIMAL_MARKS])
    positions = np.flatnonzero(np.abs(totals[0]) > 0)
    sums = np.zeros_like(totals)
    for block in blocks:
        block, row_count = block[:row_count], max(0, row_count - len(block))
        for position in positions if len(block) else ():
            cells = TextColumn(block.column(int(position)))
            if cells.plain is not None and not cells.plain.is_date:
                sums[:, position] += np.nansum(cells.plain.values)
            else:
                for index, mark in enumerate(DECIMAL_MARKS):
                    sums[index, position] += np.nansum(cells.numbers.values(mark) * cells.counts)
    return totals[:, positions], sums[:, positions]
