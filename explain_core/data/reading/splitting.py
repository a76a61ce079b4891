"""Splitting text into rows of cells, and naming the line on which that goes wrong."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from explain_core.data.reading.options import ReadOptions
from explain_core.data.reading.source import Source
from explain_core.data.reading.untyped import HEAD_ROWS, block_of
from explain_core.errors import InputError
from explain_core.limits import MAX_LINE_BYTES, check_line
from explain_core.text.words import counted, quoted
from explain_core.threads import in_threads

_PIECE_CHARACTERS = 2**21
# Some databases write \"this\" inside a quoted cell, where the standard has ""this"".
_ESCAPED_QUOTES = re.compile(r'\\"(\w[^"\r\n]*)\\"')
_QUOTE_REMEDY = "Remove or close that quote, or choose to read quotes as ordinary characters."

# Only an open quote should make a cell too long for `csv`, whose own limit is 131,072 characters.
csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))


class _Piece(NamedTuple):
    """Some lines, their rows, how many lines each row takes, and the rows of another width.

    `heights` has one entry more than `block` has rows, for whatever is left unfinished.
    """

    text: str
    block: pa.Table
    heights: np.ndarray
    uneven: dict[int, list[str]]


def open_text(source: Source, options: ReadOptions) -> IO[str]:
    """The file as text, with its line ends as they are."""
    encoding = "utf_8_sig" if options.encoding == "utf_8" else options.encoding
    return io.TextIOWrapper(source.open(), encoding, newline="")


def lines_of(text: IO[str]) -> Iterator[str]:
    """The next lines, none of which may fill the memory."""
    while line := text.readline(MAX_LINE_BYTES):
        check_line(len(line))
        yield line


class Splitter:
    """pyarrow splits the table. It takes one width only, so `csv` splits titles and short rows."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options, self.separator = source, options, options.separator or ","
        self.notes: list[str] = []
        self.head: list[list[str]] = []
        self._starts = [1]  # The line on which each row of the head starts.
        with open_text(source, options) as text:
            rows = self._split(lines_of(text))
            try:
                for row in islice(rows, (options.header_row or 1) + HEAD_ROWS):
                    self.head.append(row)
                    self._starts.append(rows.line_num + 1)
            except csv.Error as error:
                raise _stray_quote(self._starts[-1]) from error
        first = next(filter(None, self.head), [])
        if max(map(len, self.head), default=0) == 1 and (width := len(self._opened(first))) > 2:
            self.head = [self._opened(row, width) for row in self.head]

    def blocks(self, skip: int, width: int) -> Iterator[pa.Table]:
        """All rows after the first `skip`, checked for extra cells and stray quotes."""
        line, unfinished, short_rows, first_short = self._starts[skip], "", 0, 0
        with open_text(self.source, self.options) as text:
            for first, after in pairwise(self._starts[: skip + 1]):
                if len(title := list(islice(text, after - first))) > 1:
                    self._check_quotes(title, first, width)
            pieces = iter(lambda: text.read(_PIECE_CHARACTERS) + next(lines_of(text), ""), "")
            for piece in in_threads(partial(self._split_piece, width), pieces):
                if unfinished:  # The cut fell inside a quoted cell.
                    piece = self._split_piece(width, unfinished + piece.text)
                starts = piece.heights.cumsum() - piece.heights
                odd = {*piece.uneven, *np.flatnonzero(piece.heights > 1).tolist()}
                lines = _lines_in(piece.text) if odd else []
                for at in sorted(odd - {len(piece.block)}):
                    row, number = lines[starts[at] : starts[at + 1]], line + starts[at]
                    self._check_quotes(row, number, width)
                    cells = piece.uneven.get(at, [])
                    self._check_width(cells, row[0], number, width)
                    if 1 < len(cells) < width:
                        short_rows, first_short = short_rows + 1, first_short or number
                line, unfinished = line + starts[-1], "".join(lines[starts[-1] :])
                if len(unfinished) > MAX_LINE_BYTES:
                    break
                yield piece.block
        if unfinished:
            raise _stray_quote(line)
        if short_rows:
            self.notes.append(
                f"The last cells are absent in {counted(short_rows, 'row')}, first on line "
                f"{first_short:,}. They count as missing."
            )

    def _split_piece(self, width: int, text: str) -> _Piece:
        aside: dict[int, str] = {}
        if self.options.quotes and "\\" in text:
            text = _ESCAPED_QUOTES.sub(r'""\1""', text)

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            aside[row.number - 1] = row.text
            return "skip"

        # The last row is this empty one, or an unfinished one whose open quote swallows it.
        end = "" if text.endswith(("\r", "\n")) else "\n"
        content = f"{text}{end}{self.separator * (width - 1)}\r\n".encode()
        layout = pa.schema((str(position), pa.string()) for position in range(width))
        block = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content), column_names=layout.names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.options.quotes and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=layout, null_values=[""], strings_can_be_null=True
            ),
        )
        uneven = {
            at: self._opened(next(self._split(_lines_in(row))), width) for at, row in aside.items()
        }
        block = _with_rows(block, uneven)
        heights = np.ones(len(block), int)
        if self.options.quotes and '"' in text:
            heights += _count_breaks(block)
            heights[list(aside)] = [len(_lines_in(row)) for row in aside.values()]
            block = _unwrapped(block)
        return _Piece(text, block[:-1], heights, uneven)

    def _split(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.options.quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=strict
        )

    def _opened(self, row: list[str], width: int | None = None) -> list[str]:
        """The cells of a row that Excel, using another separator, has quoted whole."""
        if len(row) != 1 or self.separator not in row[0]:
            return row
        cells = next(self._split(_lines_in(row[0])))
        return cells if width in (None, len(cells)) else row

    def _check_width(self, row: list[str], text: str, line: int, width: int) -> None:
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"Line {line:,} has an extra field: {len(row)} cells for "
                f"{counted(width, 'column')}. It reads {quoted([text.strip()])}. Put quotes "
                f"around a value that holds {self.separator!r}, or remove the extra cell."
            )

    def _check_quotes(self, lines: list[str], line: int, width: int) -> None:
        """Refuse a row whose quote is never closed, or is closed by another stray one."""
        if '"' not in lines[0]:
            return
        each_is_a_row = min(len(lines), width) > 1 and all(
            text.count(self.separator) == width - 1 for text in lines if text.strip()
        )
        stray = each_is_a_row and len(lines) > 3 and width > 2
        try:
            # Spaces after a closing quote are harmless, but a strict reader would object.
            list(self._split((re.sub(r'" +', '"', text) for text in lines), strict=True))
        except csv.Error:
            stray = True
        if stray:
            raise _stray_quote(line)
        if each_is_a_row and not any("stray quote" in note for note in self.notes):
            self.notes.append(
                f"A quoted cell on line {line:,} runs over {len(lines)} lines that look like "
                "rows. If that is a stray quote, read quotes as ordinary characters."
            )


def _stray_quote(line: int) -> InputError:
    return InputError(
        f'Line {line:,} has a stray quote (") that would swallow the cells or rows after it. '
        f"{_QUOTE_REMEDY}"
    )


def _lines_in(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _with_rows(block: pa.Table, rows: dict[int, list[str]]) -> pa.Table:
    if not rows:
        return block
    places = np.arange(len(block) + len(rows))
    order = np.argsort(np.concatenate([np.delete(places, list(rows)), list(rows)]))
    return pa.concat_tables([block, block_of(list(rows.values()), block.num_columns)]).take(order)


def _holds(cells: pa.ChunkedArray, characters: bytes) -> bool:
    """A glance at a column's bytes, which spares most columns a search of each cell."""
    contents = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(character in content for content in contents for character in characters)


def _count_breaks(block: pa.Table) -> np.ndarray:
    breaks = np.zeros(len(block), int)
    for cells in block.columns:
        if _holds(cells, b"\r\n"):
            breaks += pc.count_substring_regex(cells, r"\r\n|\r|\n").fill_null(0).to_numpy()
    return breaks


def _unwrapped(block: pa.Table) -> pa.Table:
    """Without the quotes that follow a space, or the = with which exports protect zeros."""
    columns = [
        pc.replace_substring_regex(cells, r'^(?: +|=)"(.*)" *$', r"\1")
        if _holds(cells, b'"')
        else cells
        for cells in block.columns
    ]
    return pa.table(columns, schema=block.schema)
