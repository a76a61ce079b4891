"""Train: make a model or import one, see how accurate it is, and manage the stored ones."""

import dash_mantine_components as dmc
from dash import Input, html

from components.framework.address import SELECTION
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import View
from components.pages.setup.choices import (
    KEYS,
    Choices,
    chosen_dataset,
    keep_to,
    model_of,
    no_data,
)
from components.pages.train.import_form import import_card
from components.pages.train.training_form import TrainingForm, prepared, summary, training_controls
from components.theme import icon
from components.widgets.chart_card import chart_card
from components.widgets.jobs import job_status, loss_curve, watch_job
from components.widgets.layout import card, disclosure, row, table, unseen
from components.widgets.scores import accuracy_table
from components.widgets.states import link_button, problem
from components.widgets.stored import stored_actions, stored_dialog, unreadable
from explain_core.errors import InputError
from explain_core.models.libraries import ADAPTERS
from explain_core.models.settings import check_settings
from explain_core.plots import accuracy_views
from explain_core.plots.scores import MEASURES, score_text
from explain_core.plots.summary import accuracy_sentence
from explain_core.text.words import counted
from explain_core.workspace.models import ModelInfo
from explain_core.workspace.tasks.training import start_training

_HEADLINES = {"regression": "R2", "binary": "AUC", "multiclass": "ACC"}


def layout(view: View) -> Content:
    """The form, then what came of it."""
    dataset = chosen_dataset(view)
    if dataset is None:
        return [no_data(), _stored(view), stored_dialog()]
    keep_to(view, dataset)
    return [
        _form(view),
        _progress(view),
        _accuracy(view),
        _stored(view),
        import_card(view, dataset),
        stored_dialog(),
    ]


@part
def _form(view: View) -> Content:
    try:
        form = TrainingForm.read(view)
    except InputError as error:
        back = link_button("Change the set-up", "/setup")
        return card("This set-up cannot be trained", problem(str(error)), row(back))
    dataset, target = Choices.read(view).dataset, form.schema.target
    aim = (
        f"the chance that {target.label} is {target.classes[1]}" if target.task == "binary" else ""
    )
    features = counted(len(form.schema.features), "feature")
    return card(
        "A new model",
        *training_controls(view, form),
        html.Div(id="train-problem"),
        _start_button(view),
        about=f"{dataset.name} · predicts {aim or target.label} · {features}",
        actions=link_button("Change the set-up", "/setup", primary=False),
    )


@part
def _start_button(view: View) -> Content:
    try:
        words = summary(view, TrainingForm.read(view))
    except InputError:
        words = ""  # pressing the button says what is wrong
    button = dmc.Button("Train", id="train", leftSection=icon("player-play"), px="xl")
    return row(button, html.P(words, className="quiet"))


@callback(Input("train", "n_clicks"), problems="train-problem")
def _train(view: View, _clicks: int) -> None:
    clicked()
    if (running := watch_job(view)) and not running.finished:
        raise InputError("A model is still being made. Wait for it, or cancel it.")
    choices, settings = Choices.read(view), TrainingForm.read(view).settings(view)
    check_settings(settings, prepared(view, choices))
    training = settings.keywords()
    job = start_training(
        view.workspace,
        choices.dataset.id,
        choices.keywords(view),
        training.pop("library"),
        training,
        name=view.get("title").strip() or None,
    )
    view.go_to(view.link(job=job.id))


@part
def _progress(view: View) -> Content:
    job = watch_job(view)
    if job is None:
        return _other_jobs(view)
    if job.state == "done":
        if job.result in view.workspace.models:
            view.refresh()
            view.go_to(_model_link(view, view.workspace.models.get(job.result), finished=job.id))
        return None
    if job.finished:
        return html.Div(job_status(job), className="job-ending")
    return [card(None, job_status(job)), loss_curve(view, job)]


def _other_jobs(view: View) -> Content:
    """Ways back to training that goes on, for whoever left the page meanwhile."""
    return [
        card(
            None, row(f"{job.name} is under way.", html.A("Follow it", href=view.link(job=job.id)))
        )
        for job in view.workspace.jobs.list("train")
        if not job.finished
    ]


def _model_link(view: View, info: ModelInfo, finished: str | None = None) -> str:
    """This page for a model. What was chosen for the one before goes, unless it made this one."""
    dropped = ["job", "class", "title", "start"]
    if not finished:
        dropped += KEYS
    before = view.workspace.models.of(info.dataset_id)
    if view.get("model") not in {other.id for other in before}:
        dropped += SELECTION
    return view.link(**dict.fromkeys(dropped) | {"model": info.id, "finished": finished})


@part
def _accuracy(view: View) -> Content:
    dataset = chosen_dataset(view)
    info = model_of(view, dataset) if dataset else None
    if info is None:
        return None
    accuracy, job = view.opened.accuracy, watch_job(view, "finished")
    job = job if job and job.result == info.id else None
    onward = link_button("See what it learned", view.link("/overview"), picture="arrow-right")
    notes = html.Ul([html.Li(text) for text in info.notes], className="quiet")
    content = [disclosure("How the data was prepared", notes)] if info.notes else []
    if accuracy is None:
        about = "It was imported without a target, so its accuracy cannot be measured."
        return card(info.name, *content, about=about, actions=onward)
    tables: list[Content] = [accuracy_table(accuracy.table)]
    if (original := accuracy.original_table) is not None:
        tables = [
            html.H3("In original units"),
            accuracy_table(original),
            html.H3("On the scale that was trained"),
            *tables,
        ]
    about = f"Measured on all {counted(info.rows)}, which may include those it was trained on."
    if info.test_rows:
        about = (
            f"Trained on {counted(info.train_rows)}, and tested on the rest. Go by the test "
            "figures. The Review page warns you if the gap is too wide."
        )
    charts = [chart_card(view, one, one.title, key=one.kind) for one in accuracy_views(accuracy)]
    heading = card(
        f"{info.name}: {accuracy.headline}",
        html.P(accuracy_sentence(accuracy), className="sentence"),
        *tables,
        *content,
        about=about,
        actions=onward,
    )
    return [
        html.Div(heading, className="job-ending") if job else heading,
        html.Div([*charts, loss_curve(view, job)], className="columns two"),
    ]


@part
def _stored(view: View) -> Content:
    models, damaged = view.workspace.models.list(), unreadable(view, "model")
    if not models and not damaged:
        return None
    datasets = {info.id: info.name for info in view.workspace.datasets.list()}
    rows = [
        [
            [
                html.A(info.name, href=_model_link(view, info)),
                html.Span("Open", className="badge") if info.id == view.get("model") else None,
                html.P(datasets.get(info.dataset_id), className="quiet small"),
            ],
            _how_made(info),
            _score(info),
            f"{info.created.astimezone():%d %b %Y, %H:%M}",
            stored_actions("model", info.id, info.name),
        ]
        for info in models
    ]
    headings = ["Name and data set", "Made with", "Score", "Added", unseen("Actions")]
    return card("Stored models", table(headings, rows, numbers=(2, 3)), *damaged)


def _how_made(info: ModelInfo) -> str:
    library = ADAPTERS[info.library].title
    if info.training is None:
        return f"{library}, imported"
    directions = sum(map(bool, (info.training.get("monotone") or {}).values()))
    kept = f", {counted(directions, 'direction')}" if directions else ""
    return f"{library}, depth {info.training.get('max_depth', 2)}{kept}"


def _score(info: ModelInfo) -> str:
    key = _HEADLINES[info.task]
    return f"{MEASURES[key][0]} {score_text(info.scores[key])}" if key in info.scores else "–"


page = Page(
    path="/train",
    title="Train",
    summary="The usual settings suit most data. Press Train, and see how well the model predicts.",
    icon="player-play",
    section="Build",
    order=3,
    layout=layout,
    needs="nothing",
    keeps=KEYS,
)
