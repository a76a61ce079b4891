"""The choice of weighting, and the wait for one that has not been computed yet."""

from dash import html

from components.framework.parts import Content, part
from components.framework.view import View
from components.widgets import controls
from components.widgets.chart_card import help_button
from components.widgets.jobs import job_status, watch_job
from components.widgets.layout import card
from components.widgets.states import empty_state, link_button, note
from explain_core import InputError
from explain_core.plots import WEIGHTINGS, Help
from explain_core.workspace import start_purifying

_JOB = "purify"
# Up to here the work takes less time than starting a job for it would.
_QUICK_ROWS, _QUICK_LEAVES, _QUICK_ORDER = 100_000, 10_000, 2


@part
def weighting_choice(view: View) -> Content:
    """The weighting in plain words, with its help. It belongs in a row above the chart."""
    names = {key: f"{name} ({key})" for key, (name, _) in WEIGHTINGS.items()}
    choice = controls.select(view, "weighting", "Average over", names, resets=[_JOB])
    explanation = Help(
        "An effect is measured from an average row. The weighting decides that average, and so how "
        "a prediction is split into effects. It never changes a prediction.",
        "\n".join(f"{name}: {meaning}" for name, meaning in WEIGHTINGS.values()),
    )
    return html.Div(
        [choice, help_button(explanation, "What counts as average?")], className="weighting"
    )


def weighting_note(view: View) -> Content:
    """On a page without the choice: a reminder, if the weighting is not the usual one."""
    if view.weighting == "marginal":
        return None
    back = html.A("Use the usual weighting", href=view.link(weighting=None))
    return note(f"Effects here are weighted by “{WEIGHTINGS[view.weighting][0]}”. ", back, ".")


def weighting_wait(view: View) -> Content:
    """None once the chosen weighting is ready. Until then its progress, or why it was refused."""
    opened, weighting = view.opened, view.weighting
    if weighting == "marginal" or opened.has_tables(weighting):
        return None
    ensemble = opened.model.ensemble
    if (
        opened.info.rows <= _QUICK_ROWS
        and ensemble.leaf_count <= _QUICK_LEAVES
        and ensemble.order <= _QUICK_ORDER
    ):
        try:
            opened.explainer(weighting)
        except InputError as error:
            return _unavailable(view, str(error))
        return None

    job = watch_job(view, _JOB)
    if job is None or job.about != (opened.info.id,) or job.state == "done":
        if opened.has_tables(weighting):  # it finished just now
            return None
        job = start_purifying(view.workspace, opened.info.id, weighting)
        view.go_to(view.link(**{_JOB: job.id}))
    if job.state == "failed":
        return _unavailable(view, job.error or "")
    if job.state == "cancelled":
        return _unavailable(view, "Computing it was cancelled.")
    return card(
        None, job_status(job), html.P("This is done once for each model.", className="quiet")
    )


def _unavailable(view: View, reason: str) -> Content:
    return empty_state(
        f"The weighting “{WEIGHTINGS[view.weighting][0]}” is not available",
        reason,
        link_button("Use the usual weighting", view.link(weighting=None, **{_JOB: None})),
        picture="alert-triangle",
    )
