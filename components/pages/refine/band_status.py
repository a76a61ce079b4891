"""Beneath a curve that has no band yet: the wait for one, or the button that asks for one."""

import dash_mantine_components as dmc
from dash import Input, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View
from components.widgets.jobs import job_status
from components.widgets.layout import card, row
from explain_core.refine import why_no_bands
from explain_core.workspace import bands_job, current_user, start_bands


@part
def band_status(view: View) -> Content:
    """Nothing, once the header's model has bands."""
    opened = view.opened
    if opened.model.bands is not None:
        return None
    if reason := why_no_bands(opened):
        return html.P(
            f"These curves have no bands to show how sure they are. {reason}", className="quiet"
        )
    job = bands_job(view.workspace, opened.info.id)
    if job is not None and not job.finished:
        return _waiting(view, "unasked")
    may = current_user().may("editor")
    button = dmc.Button("Add bands", id="add-bands", variant="default", disabled=not may)
    words = "Bands show how sure each curve is. " + (
        "They take sixteen more fits." if may else "An editor can add them."
    )
    failure = job_status(job) if job is not None and job.state == "failed" else None
    return [failure, row(button, html.Span(words, className="quiet"))]


@part
def _waiting(view: View) -> Content:
    job = bands_job(view.workspace, view.info.id)
    if job is None or job.finished:
        view.refresh()
        return None
    view.poll()
    return card(None, job_status(job))


@callback(Input("add-bands", "n_clicks"), role="editor")
def _add(view: View, _clicks: int) -> None:
    clicked()
    if view.opened.model.bands is None:  # another tab may have added them meanwhile
        start_bands(view.workspace, view.info.id)
    view.refresh()
