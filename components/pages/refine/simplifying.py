"""The first step: accuracy against size, the choice of a size, and making the simple model."""

from contextlib import suppress

import dash_mantine_components as dmc
from dash import Input, html

from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.jobs import check_idle, job_status, model_job
from components.widgets.layout import card, columns, disclosure, row
from explain_core import InputError
from explain_core.refine import SimplificationPath
from explain_core.text import counted
from explain_core.workspace import Job, current_user, find_path, start_simplifying

_BANDS = {count: f"At most {count}" for count in (3, 4, 5, 6, 8, 10, 12, 16, 24)}
_OPTIONS = ("keep", "drop", "bands")


def layout(view: View) -> Content:
    """The chart, and beneath it the choices."""
    return [_path(view), card("The simple model", _size(view), _options(view), _making(view))]


@cached
def _effects(view: View) -> dict[str, str]:
    """Every feature, and then the pairs that the model lists, the largest first."""
    labels = {feature.name: feature.label for feature in view.opened.model.schema.known}
    with suppress(InputError):  # a very deep model does not list its effects
        terms = view.opened.importance("effect", output=view.output).terms
        return labels | {term.name: term.label for term in terms if len(term.features) == 2}
    return labels


def _found(view: View) -> SimplificationPath | Job:
    keep, drop = (view.several(key, _effects(view), what="effect") for key in ("keep", "drop"))
    found = find_path(view.workspace, view.info.id, keep, drop)
    if isinstance(found, Job) and not found.finished:
        view.poll()
    return found


def _size_key(view: View) -> str:
    """Each path has a key of its own, since a place on one slider means nothing on another."""
    return f"size.{view.info.id}.{'.'.join([*view.many('keep'), '', *view.many('drop')])}".strip(
        "."
    )


def _chosen(view: View, path: SimplificationPath) -> int:
    return view.integer(_size_key(view), path.suggested, path.fewest, len(path.order), what="size")


@part
def _path(view: View) -> Content:
    found = _found(view)
    if isinstance(found, Job):
        again = dmc.Button("Try again", id="rank-again", variant="default")
        ending = row(again) if found.finished else None
        return card("Accuracy against the number of effects", job_status(found), ending)
    return chart_card(
        view,
        found,
        found.heading,
        effects=_chosen(view, found),
        ignores="This is worked out on the training rows, whatever the header says.",
    )


@callback(Input("rank-again", "n_clicks"), role="viewer")
def _rank_again(view: View, _clicks: int) -> None:
    clicked()
    view.refresh()


@part
def _size(view: View) -> Content:
    path = _found(view)
    if isinstance(path, Job):
        return html.P("Its size can be chosen once the effects are ranked.", className="quiet")
    labels = [counted(size, "effect") for size in range(len(path.order) + 1)]
    # A screen reader gives the position, so that is the size itself.
    key, fewest = _size_key(view), path.fewest
    slider = controls.slider(view, key, "Number of effects", labels, path.suggested, fewest)
    return [slider if len(path.order) > fewest else None, _kept(view)]


@part
def _kept(view: View) -> Content:
    path = _found(view)
    if isinstance(path, Job):
        return None
    labels = path.labels[: _chosen(view, path)]
    items = [html.Li(label, className="badge") for label in labels]
    return html.Ol(items, className="kept-effects")


def _options(view: View) -> Content:
    effects = _effects(view)
    return disclosure(
        "Force effects in or out, and limit the bands",
        columns(
            controls.multi_select(view, "keep", "Always keep", effects),
            controls.multi_select(view, "drop", "Leave out", effects),
            controls.select(
                view,
                "bands",
                "Bands for each number",
                _BANDS,
                clearable=True,
                placeholder="As many as help",
                description="Few bands make a short table, and may cost some accuracy.",
                inputWrapperOrder=["label", "input", "description"],
                clearButtonProps={"aria-label": "As many as help"},
            ),
        ),
        is_open=any(view.current(key) for key in _OPTIONS),
    )


@part
def _making(view: View) -> Content:
    path = _found(view)
    is_ready = isinstance(path, SimplificationPath)
    words = "Make the simple model"
    if isinstance(path, SimplificationPath):
        words = f"Make a model of {counted(_chosen(view, path), 'effect')}"
    may = current_user().may("editor")
    button = dmc.Button(words, id="simplify", disabled=not (is_ready and may))
    remark = "It is fitted again on the same rows. This model stays as it is."
    about = html.Span(remark if may else "An editor can make it.", className="quiet")
    return [row(button, about), html.Div(id="simplify-problem"), _job(view)]


@callback(Input("simplify", "n_clicks"), role="editor", problems="simplify-problem")
def _simplify(view: View, _clicks: int) -> None:
    clicked()
    check_idle(view, "The simple model is still being made")
    path = _found(view)
    if isinstance(path, Job):
        raise InputError("The effects are still being ranked. Wait for the chart.")
    bands = view.optional("bands", _BANDS, what="number of bands")
    job = start_simplifying(view.workspace, view.info.id, path, _chosen(view, path), bands)
    view.go_to(view.link(job=job.id))


@part
def _job(view: View) -> Content:
    return model_job(view, _open_model)


def _open_model(view: View, model_id: str) -> None:
    cleared = dict.fromkeys([*_OPTIONS, "size", "step", "job", "feature", "edits"])
    view.refresh()
    view.go_to(view.link(model=model_id, **cleared))
