"""The report for a committee."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, State, html

from components.explaining.weighting import weighting_note
from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.export.downloads import download, make_button, own_job, start
from components.widgets.jobs import job_status
from components.widgets.layout import card, row
from explain_core.data import typed_rows
from explain_core.text import counted, listed
from explain_core.workspace import make_report, report_basis


def report_card(view: View) -> Content:
    """The report's few choices, and its download."""
    title = dmc.TextInput(
        id="report-title", label="Title", placeholder=view.info.name, flex="1 1 220px"
    )
    cases = dmc.TextInput(
        id="report-cases", label="Add single cases", placeholder="Rows, such as 12, 407", w=230
    )
    return card(
        "Report for a committee",
        _review_state(view),
        weighting_note(view),
        row(title, cases, make_button("Make the report", "make-report")),
        html.Div(id="report-problem"),
        _report(view),
        about="One file that opens in any browser, offline, and prints well: the drivers, "
        "accuracy, checks, findings, edits, notes and sign-off. It covers all rows, whatever the "
        "header selects, and shows no single case unless you add one.",
    )


def _review_state(view: View) -> Content:
    review = view.workspace.reviews.get(view.info.id)
    said = sum(bool(one.direction or one.verdict or one.note) for one in review.features.values())
    link = html.A("Review", href=view.link("/review"))
    if not said and not review.note:
        return html.P(["This model has no notes yet. Add them under ", link, "."])
    held = ["the conclusion"] * bool(review.note)
    held += [f"what was said of {counted(said, 'feature')}"] * bool(said)
    return html.P([f"It will hold {' and '.join(held)}, from ", link, "."])


@part
def _report(view: View) -> Content:
    if (job := own_job(view, "report")) is None or job.state != "done":
        return job and job_status(job)
    basis = report_basis(view.workspace, view.info.id, view.weighting)
    outdated = (
        "The review, the model’s cut-off or the weighting has changed "
        "since the last report. Make it again."
    )
    numbers = [f"{number:,}" for number in job.result["cases"]]
    shows = f"It shows the values of row{'s' * (len(numbers) > 1)} {listed(numbers)}."
    return [
        download(job, "Download the report", basis, outdated),
        html.P(shows, className="quiet") if numbers else None,
    ]


@callback(
    Input("make-report", "n_clicks"),
    State("report-title", "value"),
    State("report-cases", "value"),
    problems="report-problem",
    role="editor",
)
def _make_report(view: View, _clicks: Any, title: str | None, cases: str | None) -> None:
    clicked()
    numbers = typed_rows(cases or "", int(view.opened.numbers[-1]))
    for number in numbers:
        view.opened.position_of(number)  # refuses one that was left out
    arguments = (title or "").strip(), numbers, view.weighting
    start(view, "report", "Making the report", make_report, *arguments)
