"""What the reader takes and gives: choices that the user can overrule, and the table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from explain_core.data.reading.notation import Percent
from explain_core.errors import InputError
from explain_core.text.words import quoted

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("month_first", "day_first", "year_first")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to the reader, or means that it did not arise.

    Attributes:
        sheet: The name of a workbook's sheet.
        header_row: The row of column names, counted from 1. With 0 there is none.
        separator: The character between the cells of a text file.
        decimal: "." or ",", for columns whose own values leave it open, such as 1.234.
        date_order: "day_first", "month_first" or "year_first", likewise.
        encoding: The encoding of a text file.
        totals_row: True leaves out the last row, and False keeps totals and remarks.
        quotes: False makes the double quote an ordinary character.
        keep_na: True keeps NA, N/A, NULL and the like as levels of text columns.
        serial_dates: False keeps 45306 or 20240115 a number in a column named "date".
        text_columns: Columns that stay text, whatever they hold.
        number_columns: Columns that are numbers. Any other cell in them counts as missing.
        percent: "number" reads 25% as 25, and "fraction" as 0.25.
        time_zone: The zone of times that have none, such as "Europe/Paris" or "+02:00".
    """

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    totals_row: bool | None = None
    quotes: bool = True
    keep_na: bool = False
    serial_dates: bool = True
    text_columns: tuple[str, ...] = ()
    number_columns: tuple[str, ...] = ()
    percent: Percent | None = None
    time_zone: str | None = None

    def __post_init__(self) -> None:
        for option in ("text_columns", "number_columns"):
            names = getattr(self, option)
            object.__setattr__(
                self, option, tuple(map(str, [names] if isinstance(names, str) else names))
            )
        if both := [name for name in self.text_columns if name in self.number_columns]:
            raise InputError(f"{quoted(both)} cannot be both text and a number. Choose one.")
        if self.percent not in (None, "number", "fraction"):
            raise InputError("A percentage must be read as a 'number' or as a 'fraction'.")
        if self.time_zone is not None:
            try:
                pd.Timestamp(0, tz=self.time_zone or "?")
            except (KeyError, ValueError, TypeError, OSError):
                raise InputError(
                    "The time zone must be a name such as Europe/Paris or UTC, or an offset such "
                    f"as +02:00, not {quoted([self.time_zone])}."
                ) from None
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise InputError(f"The decimal mark must be '.' or ',', not '{self.decimal}'.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"The date order must be one of {', '.join(DATE_ORDERS)}.")
        if self.header_row is not None and not (
            isinstance(self.header_row, int) and self.header_row >= 0
        ):
            raise InputError("The header row must be a row number from 1 up, or 0 for none.")
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n\0'
        ):
            raise InputError("The separator must be one plain character, such as ',' or ';'.")

    def check_columns(self, columns: list[str]) -> None:
        """Refuse a choice for a column that the table does not have."""
        if absent := [n for n in (*self.text_columns, *self.number_columns) if n not in columns]:
            raise InputError(
                f"The table has no column {quoted(absent)} to read as text or as a number. "
                f"It has {quoted(columns)}."
            )


@dataclass(frozen=True)
class Table:
    """A file's table, with what the reader assumed (`notes`) and the choices it used (`options`).

    `units` gives the unit of each column that has one, and `sheets` lists a workbook's sheets.
    """

    frame: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    sheets: list[str] = field(default_factory=list)
    cells: pa.Table | None = field(default=None, repr=False, compare=False)

    def written(self, names: Iterable[str]) -> pd.DataFrame:
        """These columns as the file has them, with the rows of `frame`.

        From a text file or a workbook that is each cell's text, of which only "" is missing.
        """
        names = list(names)
        if self.cells is None:
            return self.frame[names]
        return self.cells.select(names).to_pandas(ignore_metadata=True).set_axis(self.frame.index)
