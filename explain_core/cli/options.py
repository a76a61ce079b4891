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

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


READING = {
    "sheet": (str, "The workbook's sheet that holds the data."),
    "header_row": (int, "The row with the column names, counted from 1. 0 means none."),
    "separator": (str, "The character between cells."),
    "decimal": (click.Choice([".", ","]), "The decimal mark."),
    "date_order": (click.Choice(["day_first", "month_first", "year_first"]), "How to read 03/04."),
    "totals_row": (bool, "yes leaves the last row out as a total, and no keeps it."),
    "quotes": (bool, "no reads a quotation mark as an ordinary character."),
    "keep_na": (bool, "yes keeps NA and NULL in text columns as levels."),
    "encoding": (str, "The text encoding, such as cp1252."),
}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that overrule what the reader assumes."""
    for name, (kind, text) in reversed(READING.items()):
        command = click.option(f"--{name.replace('_', '-')}", type=kind, help=text)(command)
    return command


def out_option(text: str, *, may_be_folder: bool = False) -> Callable[..., Any]:
    """The option --out, checked before the work rather than after it."""

    def check(_context: click.Context, _option: click.Option, path: Path) -> Path:
        if not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder '{path.parent}'.")
        return path

    kind = click.Path(dir_okay=may_be_folder, writable=True, path_type=Path)
    return click.option("--out", required=True, type=kind, callback=check, help=text)


def columns_option(name: str, text: str) -> Callable[..., Any]:
    return click.option(name, multiple=True, metavar="COLUMN", help=f"{text} May be repeated.")


def given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def keep_inputs(out: Path, *inputs: Path) -> None:
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"'{out}' is one of the inputs. Give --out another name.")


def read_data(data: Path, options: dict[str, Any]) -> Table:
    from explain_core.data.reading import read_table

    ProgressLine()(f"Reading {data.name}")
    table = read_table(data, **given(options, *READING))
    show_notes(table.notes)
    return table


def show_notes(notes: Sequence[str]) -> None:
    for note in notes:
        tell(f"Note: {note}")
