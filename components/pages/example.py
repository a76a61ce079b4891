"""Where `serve --example` opens while the example trains. It leads on to the Overview."""

from components.framework.address import href
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.widgets.jobs import job_status, loss_curve, watch_job
from components.widgets.layout import card, row
from components.widgets.states import link_button


@part
def _training(view: View) -> Content:
    job = watch_job(view)
    if job is None or job.state == "done":
        view.go_to(href("/overview", {"model": job and job.result}))
        return None
    if job.finished:
        return card(None, job_status(job), row(link_button("Choose other data", "/data")))
    return [card(None, job_status(job)), loss_curve(view, job)]


page = Page(
    path="/example",
    title="Training the example",
    summary="This happens once. The model opens as soon as it is ready.",
    icon="player-play",
    section="Build",
    order=4,
    layout=_training,
    needs="nothing",
    listed=False,
)
