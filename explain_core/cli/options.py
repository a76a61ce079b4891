"""The options and steps that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explain_core.errors import InputError
from explain_core.terminal import ProgressLine, tell

if TYPE_CHECKING:
    from explain_core.data.reading import Table
    from explain_core.models.model import Model

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


_READING = {
    "sheet": (str, "The workbook's sheet that holds the data."),
    "header_row": (int, "The row with the column names, counted from 1. 0 means none."),
    "separator": (str, "The character between cells."),
    "decimal": (click.Choice([".", ","]), "The decimal mark."),
    "date_order": (click.Choice(["day_first", "month_first", "year_first"]), "How to read 03/04."),
    "totals_row": (bool, "yes leaves the last row out as a total, and no keeps it."),
    "quotes": (bool, "no reads a quotation mark as an ordinary character."),
    "keep_na": (bool, "yes keeps NA and NULL in text columns as levels."),
    "percent": (click.Choice(["number", "fraction"]), "Whether 25% is 25 or 0.25."),
    "time_zone": (str, "The zone of times that have none, such as Europe/Paris."),
    "encoding": (str, "The text encoding, such as cp1252."),
}
_READING_COLUMNS = {
    "text_columns": ("--as-text", "Keep this column as text, whatever it holds."),
    "number_columns": ("--as-number", "Read this column as numbers. Other cells count as missing."),
}
READING = (*_READING, *_READING_COLUMNS)


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that overrule what the reader assumes."""
    for name, (flag, text) in reversed(_READING_COLUMNS.items()):
        command = columns_option(flag, text, name)(command)
    for name, (kind, text) in reversed(_READING.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=kind, help=text)(command)
    return command


def out_option(
    text: str, *, may_be_folder: bool = False, required: bool = True
) -> Callable[..., Any]:
    """The option --out, checked before the work rather than after it."""

    def check(_context: click.Context, _option: click.Option, path: Path | None) -> Path | None:
        if path and not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder '{path.parent}'.")
        return path

    kind = click.Path(dir_okay=may_be_folder, writable=True, path_type=Path)
    return click.option("--out", required=required, type=kind, callback=check, help=text)


def columns_option(flag: str, text: str, *keyword: str) -> Callable[..., Any]:
    """An option that names a column, and may be given again for others."""
    return click.option(
        flag, *keyword, multiple=True, metavar="COLUMN", help=f"{text} May be repeated."
    )


def given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    """Those of the named options that the user set."""
    return {name: options[name] for name in names if options[name] is not None}


def keep_inputs(out: Path, *inputs: Path) -> None:
    """Refuse to write over one of the inputs."""
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"'{out}' is one of the inputs. Give --out another name.")


def read_data(data: Path, options: dict[str, Any], model: Model | None = None) -> Table:
    """Read a command's data, as `model` reads it if that is given, and print the notes."""
    from explain_core.data.reading import read_table

    ProgressLine()(f"Reading {data.name}")
    table = read_table(data, model=model, **given(options, *READING))
    show_notes(table.notes)
    return table


def show_notes(notes: Sequence[str]) -> None:
    """Print notes on stderr."""
    for note in notes:
        tell(f"Note: {note}")
