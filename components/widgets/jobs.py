"""Long work as it goes: its progress, Cancel, and how it ended."""

from collections.abc import Callable

from dash import Input, html

from components.framework.callbacks import callback
from components.framework.view import View
from components.theme import attributes
from components.widgets.chart_card import chart_card
from components.widgets.states import note, problem
from explain_core import InputError
from explain_core.plots import LossCurve
from explain_core.workspace import Job, current_user

CANCELLED = "cancelled-job"  # a Store, since a redraw of the progress would lose a Dash click


def watch_job(view: View, key: str = "job") -> Job | None:
    """The job that the address names. Until it has finished, the part keeps being redrawn."""
    job_id = view.get(key)
    if job_id not in view.workspace.jobs.store:
        return None
    job = view.workspace.jobs.get(job_id)
    if not job.finished:
        view.poll()
    return job


def check_idle(view: View, state: str) -> None:
    """Refuse to start a job while the address's own runs. `state` says what is still going on."""
    if (running := watch_job(view)) and not running.finished:
        raise InputError(f"{state}. Wait for it, or cancel it.")


def job_status(job: Job) -> html.Div | None:
    """Progress with Cancel, or why the job failed. A job that is done shows nothing."""
    if job.state == "failed":
        return problem(job.error or "")
    if job.state == "cancelled":
        return note("Cancelled. Nothing was saved.")
    if job.state == "done":
        return None
    words = html.Div([html.Strong(job.name), html.P(job.message, className="quiet")], role="status")
    cancel = html.Button(
        "Cancel",
        className="button",
        disabled=not current_user().may("editor"),
        **attributes(data_cancel_job=job.id),
    )
    return html.Div([words, cancel, progress_bar(job.name, job.fraction)], className="job")


def job_panel(job: Job) -> html.Div:
    """`job_status` of a job without a result: it still runs, or it failed or was cancelled."""
    return html.Div(job_status(job), className="job-ending" if job.finished else None)


def model_job(view: View, open_model: Callable[[View, str], None]) -> html.Div | None:
    """The panel of the address's job, which makes a model. That model's id goes to `open_model`."""
    job = watch_job(view)
    if job is None:
        return None
    if job.state != "done":
        return job_panel(job)
    if job.result in view.workspace.models:
        open_model(view, job.result)
    return None


def loss_curve(view: View, job: Job | None) -> html.Section | None:
    """The chart of a training job's error so far, once there is any."""
    if job is None or job.losses is None:
        return None
    named = {"Training": job.losses.train, "Validation": job.losses.validation}
    losses = {name: values for name, values in named.items() if values}
    is_stored = job.state == "done" and job.result in view.workspace.models
    kept = view.workspace.open(job.result).model.trees if is_stored else None
    curve = LossCurve(job.losses.rounds, losses, job.losses.metric, kept)
    return chart_card(view, curve, "Error while training", key="loss")


def progress_bar(label: str, fraction: float | None) -> html.Div:
    """A bar that is filled to `fraction`, or that sweeps if that is not known."""
    known = {} if fraction is None else attributes(aria_valuenow=str(round(100 * fraction)))
    return html.Div(
        className="progress",
        role="progressbar",
        style={"--share": f"{fraction or 0:.0%}"},
        **attributes(aria_label=label) | known,
    )


@callback(Input(CANCELLED, "data"), role="editor")
def _cancel(view: View, asked: dict[str, str]) -> None:
    view.workspace.jobs.cancel(asked["job"])
