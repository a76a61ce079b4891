"""A model of main effects and pairs as look-up tables: a flat table, a workbook, or SQL."""

from collections.abc import Sequence
from os import PathLike

from explain_core.atomic import drafted, ending_of
from explain_core.errors import InputError
from explain_core.export.scorecard.flat_table import multiplies, scorecard_table
from explain_core.export.scorecard.points import why_no_points
from explain_core.export.scorecard.sql.dialects import DIALECTS
from explain_core.export.scorecard.sql.query import scorecard_sql
from explain_core.export.scorecard.tables import why_no_scorecard
from explain_core.export.scorecard.workbook import write_workbook
from explain_core.export.spreadsheet_text import csv_bytes
from explain_core.models.model import Model

__all__ = [
    "DIALECTS",
    "multiplies",
    "scorecard_sql",
    "scorecard_table",
    "why_no_points",
    "why_no_scorecard",
    "write_scorecard",
]


def write_scorecard(
    model: Model,
    out: str | PathLike[str],
    *,
    keep: Sequence[str] = (),
    dialect: str | None = None,
    points: Sequence[float] | None = None,
) -> None:
    """Write a model's look-up tables.

    Args:
        model: A model of main effects and pairs.
        out: Ends in .csv for the flat table, in .xlsx for a workbook, or in .sql for a query.
        keep, dialect: For a query, as in `scorecard_sql`.
        points: For the table or the workbook, a scale of whole points, as in `scorecard_table`.
    """
    ending = ending_of(out, (".sql", ".xlsx", ".csv"))
    if ending != ".sql" and (keep or dialect):
        raise InputError(f"Kept columns and a dialect are for SQL. Leave them out for {ending}.")
    if ending == ".sql" and points is not None:
        raise InputError("The SQL gives predictions. For points, write .csv or .xlsx.")
    with drafted(out) as draft:
        if ending == ".sql":
            draft.write_bytes(scorecard_sql(model, keep=keep, dialect=dialect).encode())
        elif ending == ".csv":
            draft.write_bytes(csv_bytes(scorecard_table(model, points)))
        else:
            write_workbook(model, draft, points)
