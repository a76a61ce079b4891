"""The sizes beyond which Glassboost refuses at once, rather than run out of time or memory."""

from explain_core.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_COLUMNS = 2_000
MAX_FILE_CELLS = 2**28
MAX_SHEET_CELLS = 2**25
MAX_LINE_BYTES = 2**22
MAX_CLASSES = 50
MAX_LEAVES = 2_000_000
MAX_LEVELS = 254
MAX_TABLE_CELLS = 50_000_000
MAX_COMPARED_MODELS = 4
MAX_NOTE_LENGTH = 20_000


def check_file_size(size: int, what: str = "The file") -> None:
    """Refuse more bytes than the limit. A compressed file counts at its unpacked size."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{what} holds more than the limit of {MAX_FILE_BYTES / 2**30:g} GiB (unpacked size). "
            "Use fewer rows or columns, or a smaller model."
        )


def check_columns(count: int, what: str = "The table") -> None:
    """Refuse a table or a model with too many columns."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"{what} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove the columns that you do not need."
        )


def check_cells(rows: int, columns: int, most: int = MAX_FILE_CELLS) -> None:
    """Refuse too many columns or cells. Empty ones take no room in some files, but do in memory."""
    check_columns(columns)
    if rows * columns > most:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{most:,} cells. Use fewer rows or columns, and clear any far-off cell."
        )


def check_line(length: int) -> None:
    """Refuse a line of text that fills the limit."""
    if length >= MAX_LINE_BYTES:
        raise InputError(
            f"A line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB. "
            "Is this file a table?"
        )


def check_classes(
    count: int,
    what: str = "The model",
    remedy: str = "Choose another target, or predict it as a number.",
) -> None:
    """Refuse a target or a model with too many classes."""
    if count > MAX_CLASSES:
        raise InputError(
            f"{what} has {count:,} different values, and the limit is {MAX_CLASSES} classes. "
            f"{remedy}"
        )


def check_leaves(
    count: int, remedy: str = "Use fewer or shallower trees.", what: str = "The model has"
) -> None:
    """Refuse a model with too many leaves. `what` opens the sentence, up to its verb."""
    if count > MAX_LEAVES:
        raise InputError(f"{what} more than {MAX_LEAVES:,} leaves, which is the limit. {remedy}")


def check_compared(count: int) -> None:
    """Refuse too few or too many models to set side by side."""
    if not 2 <= count <= MAX_COMPARED_MODELS:
        raise InputError(f"Choose 2 to {MAX_COMPARED_MODELS} models to compare, not {count}.")


def check_note(text: str) -> None:
    """Refuse a note that is too long."""
    if len(text) > MAX_NOTE_LENGTH:
        raise InputError(f"A note holds {MAX_NOTE_LENGTH:,} characters. Shorten it to save it.")
