"""The model as look-up tables: one flat table, a workbook, or a query."""

from typing import Any

from dash import ALL, Input, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.export.downloads import download, make_button, own_job, start
from components.pages.single_case.case_table import CaseTable
from components.widgets import controls
from components.widgets.jobs import job_status
from components.widgets.layout import card, row
from components.widgets.states import note
from explain_core.data import typed_number
from explain_core.export import DIALECTS, multiplies, why_no_points, why_no_scorecard
from explain_core.workspace import basis_of, make_scorecard

_PORTABLE = "portable"
_DATABASES = {_PORTABLE: "DuckDB or SQLite"} | {
    name: dialect.title for name, dialect in DIALECTS.items() if name not in ("duckdb", "sqlite")
}
_SCALE = {
    "score": ("A score of", "600"),
    "odds": ("At odds against of", "50"),
    "doubling": ("Points to double them", "20"),
}


def scorecard_cards(view: View) -> list[Content]:
    """One card for the tables that people read, and one for the query."""
    model = view.opened.model
    if reason := why_no_scorecard(model):
        simplify = html.A("Simplify it under Refine.", href=view.link("/refine"))
        return [card("Scorecard", note(reason, " ", simplify))]
    tables = card(
        "Rating table" if multiplies(model) else "Scorecard",
        None if why_no_points(model) else controls.switch(view, "points", "As whole points", True),
        _scale(view),
        row(
            make_button("Make the table", {"make-tables": ".csv"}, variant="default"),
            make_button("Make the workbook", {"make-tables": ".xlsx"}, variant="default"),
        ),
        _tables(view),
        about="The whole model as one flat table, or as a workbook to read and add up by hand.",
    )
    names = {name: name for name in view.opened.frame.columns}
    query = card(
        "SQL",
        controls.select(view, "database", "Database", _DATABASES, w=220),
        controls.multi_select(
            view,
            "keep",
            "Columns that the query returns too",
            names,
            _identifier(view),
            placeholder="Such as an identifier",
        ),
        row(make_button("Make the SQL", "make-query", variant="default")),
        _query(view),
        about="One query that scores a database table named “data”.",
    )
    return [tables, query]


def _identifier(view: View) -> list[str]:
    return CaseTable(view).identifiers[:1]


def _in_points(view: View) -> bool:
    return not why_no_points(view.opened.model) and view.flag("points", True)


@part
def _scale(view: View) -> Content:
    if not _in_points(view):
        return None
    fields = (controls.text(view, key, *shown, w=150) for key, shown in _SCALE.items())
    return row(*fields)


def _table_choices(view: View) -> dict[str, Any]:
    scale = (typed_number(view.get(key, usual)) for key, (_, usual) in _SCALE.items())
    return {"points": list(scale) if _in_points(view) else None}


def _query_choices(view: View) -> dict[str, Any]:
    database = view.choice("database", _DATABASES)
    keep = view.several("keep", view.opened.frame.columns, what="column")
    return {
        "dialect": None if database == _PORTABLE else database,
        "keep": keep if view.many("keep") else _identifier(view),
    }


def _made(view: View, kind: str, label: str, choices: dict[str, Any]) -> Content:
    if (job := own_job(view, kind)) is None or job.state != "done":
        return job and job_status(job)
    basis = basis_of(view.workspace, view.info.id, choices)
    notes = job.result["notes"] if job.result["basis"] == basis else []
    return [
        download(job, label, basis, "The choices have changed since the last file. Make it again."),
        *(html.P(words, className="quiet") for words in notes),
    ]


@part
def _tables(view: View) -> Content:
    return _made(view, "tables", "Download the scorecard", _table_choices(view))


@part
def _query(view: View) -> Content:
    return _made(view, "query", "Download the query", _query_choices(view))


@callback(Input({"make-tables": ALL}, "n_clicks"), role="editor")
def _make_tables(view: View, _clicks: Any) -> None:
    arguments = clicked()["make-tables"], _table_choices(view)
    start(view, "tables", "Making the scorecard", make_scorecard, *arguments)


@callback(Input("make-query", "n_clicks"), role="editor")
def _make_query(view: View, _clicks: Any) -> None:
    clicked()
    start(view, "query", "Making the SQL", make_scorecard, ".sql", _query_choices(view))
