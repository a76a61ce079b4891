"""Starting an export, and offering its file only while it is what the page says."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import html

from components.framework.parts import Content
from components.framework.view import View
from components.server.transfers import job_file_url
from components.theme import icon
from components.widgets.jobs import watch_job
from components.widgets.layout import row, stack
from components.widgets.states import note
from explain_core.workspace import Job, current_user


def make_button(label: str, button_id: Any, **props: Any) -> dmc.Button:
    """A button that starts an export, which a viewer may not."""
    return dmc.Button(label, id=button_id, disabled=not current_user().may("editor"), **props)


def start(
    view: View, kind: str, title: str, task: Callable[..., Any], *arguments: Any, upload: str = ""
) -> None:
    """Run a task on the header's model, and watch it under the address key `kind`."""
    about = (view.info.id, upload) if upload else (view.info.id,)
    job = view.workspace.jobs.start(kind, title, task, *about, *arguments, about=about)
    view.go_to(view.link(**{kind: job.id}))


def own_job(view: View, kind: str) -> Job | None:
    """The job that the address names under this key, unless it is another model's."""
    job = watch_job(view, kind)
    return job if job and job.kind == kind and job.about[0] == view.info.id else None


def download(job: Job, label: str, basis: Any, outdated: str, *others: Content) -> Content:
    """The link to a finished job's file, if the job had the `basis` that it would have now."""
    if job.result["basis"] != basis:
        return stack(note(outdated), row(*others) if others else None)
    link = download_link(label, job_file_url(job.id), "button primary")
    return row(link, *others, html.Span(job.download, className="quiet"))


def download_link(label: str, url: str, look: str) -> html.A:
    """A link that looks like a button, and saves a file."""
    return html.A([icon("download"), label], href=url, download="", className=look)
