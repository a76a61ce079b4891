"""From rows of text to typed frames: header, rows, footer, then each column's type."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explain_core.data.reading.column_types import Conventions, choose_type, typing_notes
from explain_core.data.reading.conversion import ColumnType, convert, verbatim
from explain_core.data.reading.evidence import Evidence
from explain_core.data.reading.footer import TAIL_ROWS, find_footer, starts_with_totals
from explain_core.data.reading.header import find_header, renaming_notes
from explain_core.data.reading.notation import (
    ColumnReading,
    Expected,
    expected_of,
    record_readings,
    unit_key,
)
from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.spelling import clean
from explain_core.data.reading.text_column import TextColumn
from explain_core.data.reading.trained import against_training, other_unit, trained_type
from explain_core.errors import InputError
from explain_core.limits import check_cells
from explain_core.text.words import counted
from explain_core.threads import in_threads

HEAD_ROWS = 200
_SURVEY_CELLS = 4_000_000


@dataclass(frozen=True)
class RawRows:
    """A file's rows, before anything is known about headers or types.

    `head` holds the first rows. `blocks(skip, width)` gives all rows after the first `skip` as
    tables of `width` text columns, and may add to `notes`. `as_shown` takes from a column of
    those whatever the file's own cells do not have.
    """

    head: list[list[str]]
    blocks: Callable[[int, int], Iterator[pa.Table]]
    options: ReadOptions
    notes: list[str]
    sheets: Sequence[str] = ()
    as_shown: Callable[[pa.ChunkedArray], pa.ChunkedArray] | None = None


def block_of(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows as a table of `width` text columns, in which an empty cell is null."""
    columns = list(zip_longest(*rows, fillvalue=""))[:width]
    arrays = [pa.array([cell or None for cell in column], pa.string()) for column in columns]
    arrays += [pa.nulls(len(rows), pa.string())] * (width - len(arrays))
    return pa.table(arrays, names=[str(position) for position in range(width)])


class RawRowsReader:
    """Types a file's columns from all of their cells.

    If `streamed`, the rows are never held together: the file is read once for its rows, once for
    its types, and again for the frames. Columns that a model `expected` are typed as it needs them.
    """

    def __init__(self, raw: RawRows, streamed: bool, expected: Mapping[str, Expected]) -> None:
        self.raw, self.sheets = raw, list(raw.sheets)
        self.header = header = find_header(raw.head, raw.options.header_row)
        raw.options.check_columns(header.names)
        self.expected = expected = expected_of(header.names, expected)
        self._held: list[pa.Table] | None = None
        self._whole: list[TextColumn] | None = None
        tail, notes = self._scan(streamed)
        footer = find_footer(tail, self.row_count, self._blocks, raw.options.totals_row)
        self.row_count -= footer.rows
        if self.row_count == 0:
            raise InputError("The table has no rows besides its totals. Keep the last row.")
        if raw.options.totals_row is not False:
            notes += self._skip_top_totals()
        if not streamed:
            self._whole = next(self._parts(self.row_count))

        evidence = [Evidence() for _ in header.names]
        for part in self._parts(max(1, _SURVEY_CELLS // len(evidence))):
            list(in_threads(Evidence.add, evidence, part))
        named = zip(header.names, evidence, strict=True)
        known = [(column, expected[name].notation) for name, column in named if name in expected]
        conventions = against_training(Conventions.of(evidence, raw.options), known)
        options = replace(
            raw.options, decimal=conventions.decimal, date_order=conventions.date_order
        )
        # Choosing False would also bring totals at the top back, so it is not reported with them.
        totals = footer.totals if self.header is header else footer.totals or None
        self.options = replace(options, header_row=header.row, totals_row=totals)
        # A column with neither name nor content is only a margin or a trailing separator.
        self._types = {
            position: self._type_of(header.names[position], column, conventions)
            for position, column in enumerate(evidence)
            if header.written[position] or column.count["filled"] or column.count["marker"]
        }
        self.columns = [header.names[position] for position in self._types]
        self.units = header.units | {
            header.names[position]: unit
            for position, kind in self._types.items()
            if (unit := kind.reading.notation.shown_unit)
        }
        if header.row:
            notes += renaming_notes([header.written[at] for at in self._types], self.columns)
        self._layout_notes = [*dict.fromkeys(raw.notes), *header.notes, *notes, *footer.notes]
        self.notes = self.notes_on(self.columns)

    def notes_on(self, columns: Collection[str]) -> list[str]:
        """What was assumed about the file's layout, and about the types of these columns."""
        types = zip(self.columns, self._types.values(), strict=True)
        chosen = {name: kind for name, kind in types if name in columns}
        return [*self._layout_notes, *typing_notes(chosen)]

    def frames(self, rows: int) -> Iterator[tuple[pd.DataFrame, pa.Table]]:
        """Frames of so many rows, each with its cells as `RawRows` has them."""
        for part in self._parts(rows):
            cells = [part[position] for position in self._types]
            converted = dict(
                zip(
                    self.columns,
                    in_threads(convert, self.columns, cells, self._types.values()),
                    strict=True,
                )
            )
            if self._whole is not None:
                self.notes += filter(None, (column.note for column in converted.values()))
            frame = pd.DataFrame({name: own.values for name, own in converted.items()}, copy=False)
            for name, column, kind in zip(self.columns, cells, self._types.values(), strict=True):
                if kind.form == "verbatim" and self.raw.as_shown:
                    frame[name] = verbatim(self.raw.as_shown(column.written), kind)
            readings = {name: self._completed(name, own.reading) for name, own in converted.items()}
            kept = {name: own.cells for name, own in converted.items() if own.cells is not None}
            written = pa.table([column.written for column in cells], names=self.columns)
            yield record_readings(frame, readings, kept), written

    def as_shown(self, cells: pa.Table) -> pa.Table:
        """The cells that `frames` gave, as the file has them."""
        if self.raw.as_shown is None:
            return cells
        return pa.table(list(map(self.raw.as_shown, cells.columns)), names=cells.column_names)

    def _type_of(self, name: str, column: Evidence, conventions: Conventions) -> ColumnType:
        if expected := self.expected.get(name):
            with suppress(*[InputError] * expected.spare):
                unit, known = self.header.units.get(name), expected.notation.unit
                if unit and known and unit_key(unit) != unit_key(known):
                    raise other_unit(name, unit, known)
                return trained_type(name, column, expected, conventions)
        return choose_type(name, column, conventions)

    def _completed(self, name: str, reading: ColumnReading) -> ColumnReading:
        """A column's reading, with what is known from outside its cells."""
        notation, encoding = reading.notation, self.options.encoding or "utf"
        if notation.kind == "number" and not notation.unit:
            notation = replace(notation, unit=self.header.units.get(name, ""))
        if not encoding.startswith("utf"):
            notation = replace(notation, encoding=encoding)
        return replace(reading, notation=notation)

    def _scan(self, streamed: bool) -> tuple[pa.Table, list[str]]:
        """Count the rows, and hold them unless streaming. Returns the last rows, and notes."""
        left_out: Counter[str] = Counter()
        held: list[pa.Table] = []
        self.row_count = 0
        for block in self._blocks(left_out):
            self.row_count += len(block)
            if streamed:
                held = [pa.concat_tables([*held, block])[-TAIL_ROWS:]]
            else:
                check_cells(self.row_count, block.num_columns)
                held.append(block)
        if self.row_count == 0:
            raise InputError("The file has column names but no rows. Export the table again.")
        self._held = None if streamed else held
        notes = [f"Left out {counted(count, what)}." for what, count in left_out.items() if count]
        return pa.concat_tables(held).slice(max(0, sum(map(len, held)) - TAIL_ROWS)), notes

    def _skip_top_totals(self) -> list[str]:
        skip, width = self.header.skip, len(self.header.written)
        top = [[cell.strip() for cell in row[:width]] for row in self.raw.head[skip:]]
        if not starts_with_totals(top, self.row_count, self._blocks()):
            return []
        self.header, self.row_count = replace(self.header, skip=skip + 1), self.row_count - 1
        self._held = self._held and [pa.concat_tables(self._held)[1:]]
        return [f"Row {skip + 1} was left out as a row of totals."]

    def _blocks(self, left_out: Counter[str] | None = None) -> Iterable[pa.Table]:
        """The rows below the header, without empty rows and repeats of the header."""
        if self._held is not None:
            yield from self._held
            return
        written = self.header.written
        unwanted = {"empty row": [""] * len(written)}
        if any(name and not name[0].isdigit() for name in written):
            unwanted["repeated header row"] = written
        for block in self.raw.blocks(self.header.skip, len(written)):
            first = clean(block.column(0)).fill_null("")
            for what, row in unwanted.items():
                if pc.any(pc.equal(first, row[0])).as_py():
                    before, block = len(block), _without(block, row)
                    if left_out is not None:
                        left_out[what] += before - len(block)
            yield block

    def _parts(self, rows: int) -> Iterator[list[TextColumn]]:
        if self._whole is not None:
            yield self._whole
            return
        gaps = [
            self.expected[name].gaps if name in self.expected else () for name in self.header.names
        ]
        for block in _rebatched(self._blocks(), rows, self.row_count):
            # Arrow pays for each chunk, and a wide file's chunks hold few rows. Joining them is a
            # copy, which would double a file that is held whole.
            joined = block.combine_chunks() if self._held is None else block
            yield list(in_threads(TextColumn, joined.columns, gaps))


def _without(block: pa.Table, row: list[str]) -> pa.Table:
    """The block, less the rows that read like this one."""
    found = everywhere = pa.arange(0, len(block))
    for column, text in zip(block.columns, row, strict=True):
        if len(found) == 0:
            return block
        found = found.filter(pc.equal(clean(column.take(found)).fill_null(""), text))
    return block.filter(pc.invert(pc.is_in(everywhere, found)))


def _rebatched(blocks: Iterable[pa.Table], rows: int, total: int) -> Iterator[pa.Table]:
    """The first `total` rows of the blocks, in tables of `rows` rows and one for the rest."""
    waiting: list[pa.Table] = []
    for block in blocks:
        waiting.append(block)
        while total and sum(map(len, waiting)) >= (size := min(rows, total)):
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, size)
            waiting, total = [joined.slice(size)], total - size
