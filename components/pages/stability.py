"""Stability: whether the model still holds on later rows."""

from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import ALL, Input, State, html

import explain_core as ec
from components.checking.chosen_rows import is_large, rows_note
from components.checking.cutoff_fields import kept_cutoff
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.drop_zone import drop_zone, dropped, upload_id
from components.widgets.jobs import job_status, watch_job
from components.widgets.layout import card, columns, disclosure, row, stack, table, toolbar
from components.widgets.reader_form import reader_fields, reader_options
from components.widgets.states import note
from explain_core.diagnose import (
    OverTime,
    Period,
    Robustness,
    Stability,
    Timeline,
    drift_sentence,
    hindsight_note,
    outcome_sentences,
    time_column,
)
from explain_core.models import METRICS
from explain_core.plots import Reading
from explain_core.text import capitalised, counted, quoted
from explain_core.workspace import Job, later_frame, read_later

_HOLDS, _ROBUST = "Does it still hold?", "Robustness to small errors"
_FORM = {"later": "file"}
_PREDICTION = "(prediction)"


class _Later(NamedTuple):
    """Which rows are the later ones: the test rows, those from a period on, or a job's file."""

    kind: str
    column: str = ""
    start: str = ""
    job_id: str = ""


def _layout(view: View) -> Content:
    picker = controls.segmented(view, "later", "Compare", _kinds(view))
    return [
        toolbar(picker, _period_fields(view)),
        _file(view),
        _comparison.later(view, _HOLDS, slow=is_large(view)),
        _nudges.later(view, _ROBUST, slow=is_large(view)),
    ]


def _kinds(view: View) -> dict[str, str]:
    """The comparisons on offer, the most telling first."""
    periods = {"periods": "Two periods"} if _times(view) else {}
    test = {"test": "Train and test"} if view.info.test_rows else {}
    by_time = view.opened.model.schema.split_by_time
    return (test | periods if by_time else periods | test) | {"file": "A later file"}


def _times(view: View) -> dict[str, str]:
    study, names = view.opened, view.column_names
    dates = [name for name, dtype in study.frame.dtypes.items() if dtype.kind == "M"]
    return {name: names[name] for name in [time_column(study), *dates] if name}


def _timeline(view: View) -> tuple[str, Timeline]:
    column = view.choice("time", _times(view), what="time column")
    return column, Timeline.of(view.opened.rows, column)


@part
def _period_fields(view: View) -> Content:
    if view.choice("later", _kinds(view)) != "periods":
        return None
    times, (_, timeline) = _times(view), _timeline(view)
    starts = {label: label for label in timeline.labels[1:]}
    return [
        controls.select(view, "time", "Time", times, resets=["from"], w=200)
        if len(times) > 1
        else None,
        controls.select(
            view, "from", "The later period starts", starts, timeline.usual_start, w=200
        ),
    ]


def _job(view: View) -> Job | None:
    job = watch_job(view, "file")
    return job if job and job.kind == "later" and job.about[0] == view.info.id else None


@part
def _file(view: View) -> Content:
    if view.choice("later", _kinds(view)) != "file":
        return None
    needed = view.opened.model.schema.inputs
    hint = f"With the columns {quoted(needed, 5)}. Outcomes are optional."
    return card(
        None,
        drop_zone("later-file", "Drop a later file, or choose one", hint),
        disclosure("Say how to read the file", reader_fields(_FORM)),
        html.Div(id="later-problem"),
        _file_status(view),
    )


@part
def _file_status(view: View) -> Content:
    if (job := _job(view)) is None:
        gone = "That file was read for another model, or is no longer kept. Drop it again."
        return note(gone, tone="warning") if view.get("file") else None
    if not job.finished:
        return job_status(job)
    again = dmc.Button("Read it again", id={"read-later": job.about[1]}, variant="default")
    if job.state != "done":
        return [job_status(job), row(again)]
    notes = [html.Li(text) for text in job.result["notes"]]
    return [
        row(html.Strong(f"{job.result['name']}: {counted(job.result['rows'])}"), again),
        disclosure("What the reader assumed", html.Ul(notes)) if notes else None,
    ]


def _later(view: View) -> _Later | None:
    kind = view.choice("later", _kinds(view))
    if kind == "periods":
        column, timeline = _timeline(view)
        start = view.choice("from", timeline.labels[1:], timeline.usual_start, what="period")
        return _Later(kind, column, start)
    if kind == "file":
        job = _job(view)
        return _Later(kind, job_id=job.id) if job and job.state == "done" else None
    return _Later(kind, time_column(view.opened) or "")


def _file_rows(view: View, job_id: str) -> Any:
    frame = later_frame(view.workspace, job_id)
    return frame[view.subgroup.mask(frame, view.opened.model)] if view.subgroup else frame


@cached
def _stability(view: View, later: _Later) -> Stability:
    study = view.opened
    if later.kind == "periods":
        chosen, timeline = (
            study.mask(view.part, view.subgroup),
            Timeline.of(study.rows, later.column),
        )
        before, after = (study.rows.where(chosen & own) for own in timeline.parted(later.start))
        names = timeline.names(later.start)
    else:
        before, names = (
            study.select("train", view.subgroup),
            ("the training rows", "the later file"),
        )
        if later.kind == "file":
            after = _file_rows(view, later.job_id)
        else:
            by_time = study.model.schema.split_by_time
            after = study.select("test", view.subgroup)
            names = names[0], "the later test rows" if by_time else "the test rows"
    return ec.stability(study.model, before, after, output=view.output, names=names)


@cached
def _over_time(view: View, column: str, job_id: str) -> OverTime | None:
    rows = _file_rows(view, job_id) if job_id else view.rows
    if (column := column or view.opened.model.schema.time or "") not in rows.columns:
        return None
    study = view.opened
    is_test = None if job_id else study.is_test[study.mask(view.part, view.subgroup)]
    result = ec.over_time(study.model, rows, column, output=view.output, is_test=is_test)
    return result if len(result.labels) > 1 else None


@cached
def _robustness(view: View) -> Robustness:
    return ec.robustness(view.opened.model, view.rows, output=view.output)


def _ignores(view: View, later: _Later) -> str:
    is_apart = later.kind != "periods" and view.part != "all"
    return "This follows the header’s subgroup, but not its choice of rows." if is_apart else ""


@part
def _comparison(view: View) -> Content:
    if (later := _later(view)) is None:
        return None
    result, ignores = _stability(view, later), _ignores(view, later)

    def link(names: list[str]) -> str:
        return view.link(spread=names[0])

    return [
        _summary(view, later, result),
        _periods(view, later),
        columns(
            chart_card(view, result.shift, "What moved the prediction", link=link, ignores=ignores),
            chart_card(view, result, result.heading, key="psi", link=link, ignores=ignores),
        ),
        _spread(view),
    ]


def _summary(view: View, later: _Later, result: Stability) -> Content:
    reading, periods = Reading(result.measure), (result.before, result.after)
    metric = METRICS.get(result.after.score.metric)

    def line(period: Period) -> list[str]:
        actual = "–" if period.observed is None else reading.text(period.observed.actual[0], 3)
        figures = [f"{period.row_count:,}", reading.text(period.predicted, 3), actual]
        scores = [metric.text(period.score.value)] if metric else []
        return [capitalised(period.name), *figures, *scores]

    headings = ["", "Rows", "Predicted", "Actual", *([metric.name] if metric else [])]
    remarks = [*result.notes, _ignores(view, later)]
    if later.kind == "test" and view.info.setup and not view.opened.model.schema.split_by_time:
        remarks.append("The test rows were drawn at random, so expect no change. Try a later file.")
    if later.kind == "periods":
        remarks.append(hindsight_note(view.opened, later.column, later.start))
    elif metric:
        remarks.append("A model usually scores better on its training rows.")
    words = " ".join(outcome_sentences(result)[:1]) or drift_sentence(result)
    return card(
        _HOLDS,
        html.P(words, className="sentence"),
        table(headings, map(line, periods), numbers=range(1, len(headings))),
        html.P(" ".join(filter(None, remarks)), className="quiet"),
    )


def _periods(view: View, later: _Later) -> Content:
    if (result := _over_time(view, later.column, later.job_id)) is None:
        return None
    footer = None if later.job_id else rows_note(view)
    scores = result.scores and chart_card(
        view, result.scores, "Accuracy over time", key="scores", footer=footer
    )
    return stack(chart_card(view, result, "Level over time", key="level"), scores)


@part
def _spread(view: View) -> Content:
    if (later := _later(view)) is None:
        return None
    result = _stability(view, later)
    drifts = [*result.by_psi, *(result.drifts[name] for name in result.of_time)]
    names = {_PREDICTION: "The prediction"} | {d.feature.name: d.feature.label for d in drifts}
    picker = controls.select(view, "spread", "Of", names, w=260)
    drift = result.drifts.get(view.choice("spread", names, what="feature"), result.prediction)
    return chart_card(
        view, drift, "Before and after", controls=picker, ignores=_ignores(view, later)
    )


@part
def _nudges(view: View) -> Content:
    result = _robustness(view)
    if not result.features:
        return None
    link = html.A("Action list", href=view.link("/actions"))
    hint: list[Content] = ["Keep a cut-off on the ", link, " to see how many decisions would flip."]
    footer = None if kept_cutoff(view) else html.P(hint, className="quiet")
    return chart_card(view, result, _ROBUST, footer=footer, top=6)


@callback(
    dropped("later-file"),
    Input({"read-later": ALL}, "n_clicks"),
    State(_FORM | {"reader": ALL}, "id"),
    State(_FORM | {"reader": ALL}, "value"),
    problems="later-problem",
    role="editor",
)
def _read(view: View, reply: str, _clicks: Any, ids: list[Any], values: list[Any]) -> None:
    source = clicked()
    upload = upload_id(reply) if source == "later-file" else source["read-later"]
    about, options = (view.info.id, upload), reader_options(zip(ids, values, strict=True))
    title = f"Reading {view.workspace.uploads.get(upload).name}"
    job = view.workspace.jobs.start("later", title, read_later, *about, options, about=about)
    view.go_to(view.link(file=job.id))


page = Page(
    path="/stability",
    title="Stability",
    summary="Whether the model still holds on later rows, and what has changed in them.",
    icon="timeline",
    section="Check",
    order=2,
    layout=_layout,
)
