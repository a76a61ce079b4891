"""Train: make a model or import one, see how accurate it is, and manage the stored ones."""

import dash_mantine_components as dmc
from dash import Input, html

from components.framework.address import SELECTION
from components.framework.callbacks import callback, clicked
from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import NotOnOffer, View
from components.pages.setup.choices import Choices
from components.pages.setup.origin import KEYS, chosen_dataset, model_of, no_data, starting_point
from components.pages.train.import_form import import_card
from components.pages.train.training_form import TrainingForm, prepared, summary, training_controls
from components.theme import icon
from components.widgets.chart_card import chart_card
from components.widgets.jobs import check_idle, job_panel, job_status, loss_curve, watch_job
from components.widgets.layout import card, disclosure, row, table, unseen
from components.widgets.scores import accuracy_tables
from components.widgets.states import link_button, problem
from components.widgets.stored import stored_actions, stored_dialog, unreadable
from explain_core.errors import InputError
from explain_core.models import ADAPTERS, check_settings, headline
from explain_core.plots import accuracy_sentence, accuracy_views
from explain_core.text import counted
from explain_core.workspace import ModelInfo, current_user, start_training


def layout(view: View) -> Content:
    """The form, then what came of it."""
    dataset = chosen_dataset(view)
    if dataset is None:
        return [no_data(view), _progress(view), _stored(view), stored_dialog()]
    view.pin(data=dataset.id)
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
    if chosen_dataset(view) is None:
        return no_data(view)
    try:
        form = TrainingForm.read(view)
    except NotOnOffer:
        raise
    except InputError as error:
        back = link_button("Change the set-up", "/setup")
        return card("This set-up cannot be trained", problem(str(error)), row(back))
    dataset, target = Choices.read(view).dataset, form.schema.target
    aim = target.label
    if target.task == "binary":
        aim = f"the chance that {aim} is {target.classes[1]}"
    if exposure := form.schema.exposure:
        aim += f" per unit of {exposure}"
    facts = [dataset.name, f"predicts {aim}", counted(len(form.schema.features), "feature")]
    facts += [f"weighted by {form.schema.weight}"] if form.schema.weight else []
    origin = starting_point(view, dataset)[1]
    return card(
        "A new model",
        html.P(
            form.rows + (f" · starting from {origin}" if origin else ""), className="quiet small"
        ),
        *training_controls(view, form),
        html.Div(id="train-problem"),
        _start_button(view),
        about=" · ".join(facts),
        actions=link_button("Change the set-up", "/setup", primary=False),
    )


@part
def _start_button(view: View) -> Content:
    try:
        words = summary(view, TrainingForm.read(view))
    except InputError:
        words = ""  # pressing the button says what is wrong
    if not (may_train := current_user().may("editor")):
        words = "Only an editor can train a model."
    picture = icon("player-play")
    button = dmc.Button("Train", id="train", leftSection=picture, px="xl", disabled=not may_train)
    return row(button, html.P(words, className="quiet"))


@callback(Input("train", "n_clicks"), problems="train-problem", role="editor")
def _train(view: View, _clicks: int) -> None:
    clicked()
    check_idle(view, "A model is still being made")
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
        return job_panel(job)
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
    is_imported = info.setup is None
    title = "How it was read" if is_imported else "How the data was prepared"
    content = [disclosure(title, notes, is_open=is_imported)] if info.notes else []
    if accuracy is None:
        about = "It was imported without a target, so its accuracy cannot be measured."
        return card(info.name, *content, about=about, actions=onward)
    about = f"Measured on all {counted(info.rows)}, which may include those it was trained on."
    if split := view.opened.split:
        how = "by its maker" if is_imported else split.description
        about = (
            f"Trained on {counted(info.train_rows)}. The rest were held back {how}. "
            "Go by the test figures. The Review page warns you if the gap is too wide."
        )
    if weight := accuracy.exposure or accuracy.weight:
        about += f" Each row counts as much as its {weight}."
    charts = [chart_card(view, one, one.title, key=one.kind) for one in accuracy_views(accuracy)]
    heading = card(
        f"{info.name}: {accuracy.headline}",
        html.P(accuracy_sentence(accuracy), className="sentence"),
        *accuracy_tables(accuracy),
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
    is_open = view.has_model  # read, so that the list is redrawn if another tab deletes it
    models, damaged = view.workspace.models.list(), unreadable(view, "model")
    if not models and not damaged:
        return None
    datasets = {info.id: info.name for info in view.workspace.datasets.list()}
    rows = [
        [
            [
                html.A(info.name, href=_model_link(view, info)),
                html.Span("Open", className="badge")
                if is_open and info.id == view.get("model")
                else None,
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
    if info.training is None and not info.parent_id:
        return f"{library}, imported"
    if info.training is None:
        return info.origin.capitalize()
    kept = f", {counted(len(info.directions), 'direction')}" if info.directions else ""
    made = info.origin or f"depth {info.training.get('max_depth', 2)}"
    return f"{library}, {made}{kept}"


def _score(info: ModelInfo) -> str:
    metric = headline(info.task, info.scores)
    if metric.key not in info.scores or metric.key == "LogLoss":  # too few cases to measure
        return "–"
    return f"{metric.name} {metric.text(info.scores[metric.key])}"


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
