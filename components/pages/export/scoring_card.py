"""Scoring a new file."""

from typing import Any

from dash import ALL, Input, State, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.export.downloads import download, make_button, own_job, start
from components.widgets import controls
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.jobs import job_status
from components.widgets.layout import card, disclosure, row
from components.widgets.reader_form import reader_fields, reader_options
from components.widgets.states import new_rows_note
from explain_core.text import counted, quoted
from explain_core.workspace import basis_of, score_upload

_FORMATS = {"same": "As it came", "csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_REASONS, _USUAL_REASONS = (0, 1, 2, 3, 4, 5, 10), 3
_DIRECTIONS = {"usual": None, "up": 1, "down": -1}
_SCORING = {"scoring": "file"}


def scoring_card(view: View) -> Content:
    """The drop zone with its choices, and what came of the last file."""
    model = view.opened.model
    reasons = {count: str(count or "None") for count in _REASONS}
    directions = {
        "usual": "Count against the row" if model.cutoff else "Move it either way",
        "up": "Raise it",
        "down": "Lower it",
    }
    hint = f"Any table with the columns {quoted(model.schema.inputs, 6)}"
    return card(
        "Score new cases",
        row(
            controls.segmented(view, "format", "Give it back", _FORMATS),
            controls.select(
                view, "reasons", "Reasons for each row", reasons, _USUAL_REASONS, w=170
            ),
            controls.select(view, "direction", "Reasons that", directions, w=210),
        ),
        drop_zone("score-file", "Drop a file to score, or choose one", hint),
        disclosure("Say how to read the file", reader_fields(_SCORING)),
        html.Div(id="score-problem"),
        _scores(view),
        about="Each row comes back as it went in, with its prediction and the features that moved "
        "it most. Columns match by name, in any order, and are read as they were in training.",
    )


def _choices(view: View) -> dict[str, Any]:
    kind = view.choice("format", _FORMATS)
    return {
        "ending": None if kind == "same" else f".{kind}",
        "reasons": view.choice("reasons", _REASONS, _USUAL_REASONS),
        "direction": _DIRECTIONS[view.choice("direction", _DIRECTIONS)],
    }


@part
def _scores(view: View) -> Content:
    job = own_job(view, "scores")
    if job is None or not job.finished:
        return job and job_status(job)
    again = make_button("Score it again", {"score-again": job.about[1]}, variant="default")
    if job.state != "done":
        return [job_status(job), row(again)]
    heading = f"Scored {counted(job.result['rows'])}."
    basis = basis_of(view.workspace, view.info.id, _choices(view))
    outdated = "That file was scored under other choices, or another cut-off."
    return [
        new_rows_note(heading, job.result["cautioned"], job.result["notes"]),
        download(job, "Download the scores", basis, outdated, again),
    ]


@callback(
    dropped("score-file"),
    Input({"score-again": ALL}, "n_clicks"),
    State(_SCORING | {"reader": ALL}, "id"),
    State(_SCORING | {"reader": ALL}, "value"),
    problems="score-problem",
    role="editor",
)
def _score(view: View, reply: str, _clicks: Any, ids: list[Any], values: list[Any]) -> None:
    source = clicked()
    upload = upload_id(reply) if source == "score-file" else source["score-again"]
    options = reader_options(zip(ids, values, strict=True))
    title = f"Scoring {view.workspace.uploads.get(upload).name}"
    start(view, "scores", title, score_upload, _choices(view), options, upload=upload)
