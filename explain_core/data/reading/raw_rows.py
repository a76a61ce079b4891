"""Cells as text: what text files and sheets have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa

from explain_core.data.reading.options import ReadOptions

HEAD_ROWS = 200
BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class RawRows:
    """A file's rows, before anything is known about headers or types.

    `head` holds the first rows. `blocks(skip, width)` gives all rows after the first `skip` as
    tables of `width` text columns, and may add to `notes`.
    """

    head: list[list[str]]
    blocks: Callable[[int, int], Iterator[pa.Table]]
    options: ReadOptions
    notes: list[str]
    sheets: Sequence[str] = ()


def block_of(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows as a table of `width` text columns, in which an empty cell is null."""
    columns = list(zip_longest(*rows, fillvalue=""))[:width]
    arrays = [pa.array([cell or None for cell in column], pa.string()) for column in columns]
    arrays += [pa.nulls(len(rows), pa.string())] * (width - len(arrays))
    return pa.table(arrays, names=[str(position) for position in range(width)])


def rebatched(blocks: Iterable[pa.Table], rows: int, total: int) -> Iterator[pa.Table]:
    """The first `total` rows of the blocks, in tables of `rows` rows and one for the rest."""
    waiting: list[pa.Table] = []
    for block in blocks:
        waiting.append(block)
        while total and sum(map(len, waiting)) >= (size := min(rows, total)):
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, size)
            waiting, total = [joined.slice(size)], total - size
