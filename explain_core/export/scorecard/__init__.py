"""A model of main effects and pairs as look-up tables: a workbook, or one SQL SELECT."""

from collections.abc import Sequence
from os import PathLike

from explain_core.atomic import drafted, ending_of
from explain_core.errors import InputError
from explain_core.export.scorecard.sql.dialects import DIALECTS
from explain_core.export.scorecard.sql.query import scorecard_sql
from explain_core.export.scorecard.tables import why_no_scorecard
from explain_core.export.scorecard.workbook import write_workbook
from explain_core.models.model import Model

__all__ = ["DIALECTS", "scorecard_sql", "why_no_scorecard", "write_scorecard"]


def write_scorecard(
    model: Model, out: str | PathLike[str], *, keep: Sequence[str] = (), dialect: str | None = None
) -> None:
    """Write a model's look-up tables: as SQL if `out` ends in .sql, or as a workbook for .xlsx.

    `keep` names columns, such as an identifier, that the SQL returns beside its prediction, and
    `dialect` its database, as in `scorecard_sql`.
    """
    ending = ending_of(out, (".sql", ".xlsx"))
    if ending == ".xlsx" and (keep or dialect):
        raise InputError("Kept columns and a dialect are for SQL. Leave them out for a workbook.")
    with drafted(out) as draft:
        if ending == ".sql":
            draft.write_bytes(scorecard_sql(model, keep=keep, dialect=dialect).encode())
        else:
            write_workbook(model, draft)
