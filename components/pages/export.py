"""Export: the report, scored rows, the scorecard and the model's file."""

import re
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, html

from components.explaining.weighting import weighting_note
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.single_case.case_table import CaseTable
from components.server.transfers import job_file_url, model_file_url
from components.theme import icon
from components.widgets import controls
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.jobs import job_status, watch_job
from components.widgets.layout import card, columns, disclosure, row, stack
from components.widgets.reader_form import reader_fields, reader_options
from components.widgets.states import Tone, note
from explain_core.errors import InputError
from explain_core.export.scorecard import why_no_scorecard
from explain_core.text.words import counted, quoted
from explain_core.workspace.runner import Job
from explain_core.workspace.tasks import exporting

_FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_REASONS, _USUAL_REASONS = (0, 1, 2, 3, 4, 5, 10), 3
_NOTES_IN_SIGHT = 6
_SCORING = {"scoring": "file"}


def _layout(view: View) -> Content:
    return [
        _report_card(view),
        _scoring_card(view),
        columns(_scorecard_card(view), _model_card(view)),
    ]


def _report_card(view: View) -> Content:
    title = dmc.TextInput(id="report-title", label="Title", placeholder=view.info.name, flex=1)
    cases = dmc.TextInput(
        id="report-cases", label="Add single cases", placeholder="Row numbers, as 12, 407", w=230
    )
    return card(
        "Report for a committee",
        _review_state(view),
        weighting_note(view),
        row(title, cases, dmc.Button("Make the report", id="make-report")),
        html.Div(id="report-problem"),
        _report(view),
        about="One file that opens in any browser, offline, and prints well: the data and set-up, "
        "accuracy, importance, effects, findings and your notes. It covers all rows, whichever the "
        "header selects, and shows no single case unless you add one.",
    )


def _review_state(view: View) -> Content:
    review = view.workspace.reviews.get(view.info.id)
    said = sum(bool(one.direction or one.verdict or one.note) for one in review.features.values())
    link = html.A("Review", href=view.link("/review"))
    if not said and not review.note:
        return html.P(["You have no notes on this model yet. Add them under ", link, "."])
    held = ["your conclusion"] * bool(review.note)
    held += [f"your view of {counted(said, 'feature')}"] * bool(said)
    return html.P([f"It will hold {' and '.join(held)}, from ", link, "."])


@part
def _report(view: View) -> Content:
    job = _own_job(view, "report")
    return job and (job_status(job) or _download(job, "Download the report"))


def _scoring_card(view: View) -> Content:
    needed = dict.fromkeys(feature.column for feature in view.opened.model.schema.features)
    reasons = {count: str(count or "None") for count in _REASONS}
    hint = f"CSV, Excel or Parquet, with the columns {quoted(needed, 6)}"
    return card(
        "Score new cases",
        row(
            controls.segmented(view, "format", "Give it back as", _FORMATS),
            controls.select(
                view, "reasons", "Reasons for each row", reasons, _USUAL_REASONS, w=170
            ),
        ),
        drop_zone("score-file", "Drop a file to score, or choose one", hint),
        disclosure("Say how to read the file", reader_fields(_SCORING)),
        html.Div(id="score-problem"),
        _scores(view),
        about="Each row comes back as it went in, with its prediction and the features that moved "
        "it most. Columns match by name, in any order.",
    )


@part
def _scores(view: View) -> Content:
    job = _own_job(view, "scores")
    if job is None or not job.finished:
        return job and job_status(job)
    again = dmc.Button("Score it again", id={"score-again": job.about[1]}, variant="default")
    if job.state != "done":
        return [job_status(job), row(again)]
    rows, cautioned = job.result["rows"], job.result["cautioned"]
    heading = f"Scored {counted(rows)}."
    if cautioned:
        heading += (
            f" {cautioned:,} of them {'is' if cautioned == 1 else 'are'} unlike the training rows: "
            "see the column “caution”."
        )
    items = [html.Li(text) for text in job.result["notes"]]
    first, rest = items[:_NOTES_IN_SIGHT], items[_NOTES_IN_SIGHT:]
    more = disclosure(f"{len(rest):,} more", html.Ul(rest)) if rest else None
    tone: Tone = "warning" if cautioned else "success"
    return [
        note(html.Strong(heading), html.Ul(first) if first else None, more, tone=tone),
        _download(job, "Download the scores", again),
    ]


def _scorecard_card(view: View) -> Content:
    about = (
        "The whole model as look-up tables: a workbook to read and add up by hand, or one SQL "
        "query that scores a database table named “data”."
    )
    if reason := why_no_scorecard(view.opened.model):
        return card("Scorecard", note(reason), about=about)
    names = {name: name for name in view.opened.frame.columns}
    keep = dmc.MultiSelect(
        id="scorecard-keep",
        label="Columns that the query returns too",
        placeholder="Such as an identifier",
        data=controls.choices(names),
        value=CaseTable(view).identifiers[:1],
        **controls.searchable(names),
    )
    buttons = [
        dmc.Button(label, id={"make-scorecard": ending}, variant="default")
        for ending, label in {"xlsx": "Make the workbook", "sql": "Make the SQL"}.items()
    ]
    return card("Scorecard", keep, row(*buttons), _scorecard(view), about=about)


@part
def _scorecard(view: View) -> Content:
    job = _own_job(view, "scorecard")
    return job and (job_status(job) or _download(job, "Download the scorecard"))


def _model_card(view: View) -> Content:
    link = _download_link("Download the model", model_file_url(view.info.id), "button")
    usage = stack(
        html.P("To score a file of any size from a terminal:", className="quiet"),
        html.Code("glassboost score MODEL DATA --out scored.csv"),
    )
    return card(
        "The model itself",
        row(link),
        usage,
        about="One file for another Glassboost, for Python or for the command line. It holds the "
        "trees, and counts and ranges of the training rows, but no rows.",
    )


def _own_job(view: View, key: str) -> Job | None:
    """The job that the address names under this key, unless it is another model's."""
    job = watch_job(view, key)
    return job if job and job.kind == key and job.about[0] == view.info.id else None


def _download(job: Job, label: str, *others: Content) -> Content:
    link = _download_link(label, job_file_url(job.id), "button primary")
    return row(link, *others, html.Span(job.download, className="quiet"))


def _download_link(label: str, url: str, look: str) -> html.A:
    return html.A([icon("download"), label], href=url, download="", className=look)


def _start(view: View, kind: str, title: str, *call: Any, upload: str = "") -> None:
    """Run a function of `exporting` on the header's model, and watch it under the key `kind`."""
    function, *arguments = call
    about = (view.info.id, upload) if upload else (view.info.id,)
    job = view.workspace.jobs.start(kind, title, function, *about, *arguments, about=about)
    view.go_to(view.link(**{kind: job.id}))


def _row_numbers(text: str, rows: int) -> list[int]:
    words = re.findall(r"[^\s,;]+", text)
    for word in words:
        if not re.fullmatch(r"[0-9]{1,12}", word) or not 1 <= int(word) <= rows:
            raise InputError(
                f"'{word[:40]}' is not a row number. Give numbers from 1 to {rows}, as the Single "
                "case page shows them."
            )
    return list(dict.fromkeys(map(int, words)))


@callback(
    Input("make-report", "n_clicks"),
    State("report-title", "value"),
    State("report-cases", "value"),
    problems="report-problem",
)
def _make_report(view: View, _clicks: Any, title: str | None, cases: str | None) -> None:
    clicked()
    arguments = (title or "").strip(), _row_numbers(cases or "", view.info.rows), view.weighting
    _start(view, "report", "Making the report", exporting.make_report, *arguments)


@callback(
    dropped("score-file"),
    Input({"score-again": ALL}, "n_clicks"),
    State(_SCORING | {"reader": ALL}, "id"),
    State(_SCORING | {"reader": ALL}, "value"),
    problems="score-problem",
)
def _score(view: View, reply: str, _clicks: Any, ids: list[Any], values: list[Any]) -> None:
    source = clicked()
    upload = upload_id(reply) if source == "score-file" else source["score-again"]
    arguments = (
        f".{view.choice('format', _FORMATS)}",
        view.choice("reasons", _REASONS, _USUAL_REASONS),
        reader_options(zip(ids, values, strict=True)),
    )
    title = f"Scoring {view.workspace.uploads.get(upload).name}"
    _start(view, "scores", title, exporting.score_upload, *arguments, upload=upload)


@callback(Input({"make-scorecard": ALL}, "n_clicks"), State("scorecard-keep", "value"))
def _make_scorecard(view: View, _clicks: Any, keep: list[str] | None) -> None:
    ending = ".sql" if clicked()["make-scorecard"] == "sql" else ".xlsx"
    _start(view, "scorecard", "Making the scorecard", exporting.make_scorecard, ending, keep or [])


page = Page(
    path="/export",
    title="Export",
    summary="Hand the model over: a report, scored rows, a scorecard, or the model itself.",
    icon="file-export",
    section="Decide",
    order=5,
    layout=_layout,
    needs="model",
)
