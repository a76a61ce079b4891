"""Set up: what to predict, which rows and columns to use and how, and which rows to hold back."""

from dataclasses import replace

from dash import html

from components.framework.page import Page
from components.framework.parts import Content, part
from components.framework.view import NotOnOffer, View
from components.pages.setup.choices import Choices
from components.pages.setup.column_rows import column_table, histogram, name_field, scaling_select
from components.pages.setup.kept_rows import rows_form
from components.pages.setup.origin import (
    AFRESH,
    KEYS,
    SETUP_KEYS,
    chosen_dataset,
    dataset_select,
    no_data,
    profile_of,
    starting_point,
)
from components.pages.setup.roles import codes_and_roles, numbers_in, role_select, suggestion
from components.widgets import controls
from components.widgets.layout import card, disclosure, row
from components.widgets.paging import PAGE_SIZE, matching, one_page, search_field
from components.widgets.states import link_button, note
from explain_core.data import TEST_SIZE, Leak, Setup, kept_rows, overall_rate, split_of, usable_rows
from explain_core.errors import InputError
from explain_core.text import counted, listed, number, percent, quoted
from explain_core.workspace import DatasetInfo

_TASKS = {
    "regression": "An amount",
    "binary": "One of two outcomes",
    "multiclass": "One of several",
}
_TEST_SHARES = (10, 15, 20, 25, 30, 40, 50)
_FOLLOW_THE_TARGET = (
    *("task", "positive", "every", "use", "exposure"),
    *("direction", "objective", "group"),
)
_LEGEND = (
    "Make a number a category if it is a code, such as 1 for married and 2 for single. Scaling is "
    "rarely needed, and charts keep your own units. A display name replaces the column's name in "
    "charts and reports."
)
_OTHER_SPLITS = (
    "Choose a date to test on the latest rows. If one customer has several rows, keep them "
    "together by the customer's number, so that the test is on new customers."
)
_CLASSES_NAMED = 6
_LEAKS_SHOWN = 8


def layout(view: View) -> Content:
    """The target first, since all the guesses below depend on it."""
    dataset = chosen_dataset(view)
    if dataset is None:
        return no_data(view)
    view.pin(data=dataset.id)
    target = controls.select(
        view,
        "target",
        "Column to predict",
        {name: name for name in dataset.columns},
        starting_point(view, dataset)[0].target,
        resets=_FOLLOW_THE_TARGET,
    )
    pickers = [dataset_select(view, dataset), target]
    try:
        choices = Choices.read(view)
    except InputError as error:
        return _refusal(view, dataset, pickers, error)
    is_long = len(choices.proposal.columns) > PAGE_SIZE
    return [
        card(
            "What to predict",
            _fields(*pickers, *_target_controls(view, choices)),
            *_target_summary(view, choices),
            _exposure(view, choices),
            rows_form(view, dataset),
            actions=_origin(view, dataset),
        ),
        _leaks(view),
        card(
            "What to predict it from",
            _columns(view),
            *codes_and_roles(view, choices),
            about="Use only what is known before the outcome. You can still look up a case by an "
            "identifier that is switched off.",
            actions=search_field(view, "Find a column") if is_long or view.get("find") else None,
        ),
        _split(view, choices),
        _onward(view, "onward"),
    ]


def _refusal(
    view: View, dataset: DatasetInfo, pickers: list[Content], error: InputError
) -> Content:
    """Why the target cannot be predicted, with each choice that may be the cause within reach."""
    task = _task_select(view, None) if view.get("task") else None
    exposure = _exposure_select(view, list(dataset.columns), None) if view.get("exposure") else None
    clear = None
    if isinstance(error, NotOnOffer):
        clear = html.A("Clear this choice", href=view.link(**{error.key: None}))
    return card(
        "What to predict",
        _fields(*pickers, task, exposure),
        note(f"{error} ", clear, tone="problem"),
        rows_form(view, dataset),
        actions=_origin(view, dataset),
    )


def _exposure_select(view: View, names: list[str], first: str | None) -> Content:
    resets = ("task", "positive", "objective")
    return role_select(view, "exposure", "Per unit of (exposure)", names, first, resets=resets)


def _fields(*fields: Content) -> html.Div:
    return html.Div(list(fields), className="fields wide")


def _task_select(view: View, default: str | None) -> Content:
    resets = ("positive", "direction", "objective", "exposure")
    return controls.select(view, "task", "Kind of prediction", _TASKS, default, resets=resets)


def _target_controls(view: View, choices: Choices) -> list[Content]:
    target = choices.proposal.target
    fields = [_task_select(view, target.task)]
    if target.task == "binary":
        classes = {level: str(level) for level in target.classes}
        label, first = "Predict the chance of", choices.proposal.positive
        fields.append(
            controls.select(view, "positive", label, classes, first, resets=["direction"])
        )
    return [*fields, name_field(view, choices, target.name, "Display name")]


def _target_summary(view: View, choices: Choices) -> Content:
    proposal, start = choices.proposal, choices.start
    target, shares = proposal.target, proposal.shares
    profile = profile_of(view, choices.dataset, target.name, start.keep)
    if not target.classes:
        words = f"'{target.name}' runs from {profile.summary}."
    else:
        named = [f"{level} ({percent(share)})" for level, share in shares[:_CLASSES_NAMED]]
        rest = [f"{len(shares) - _CLASSES_NAMED} more"] if len(shares) > _CLASSES_NAMED else []
        words = f"The outcomes are {listed(named + rest)}."
    if proposal.rows < choices.dataset.rows:
        words += f" {proposal.rows:,} of the {counted(choices.dataset.rows)} are used."
    if left_out := proposal.rows_without_target:
        words += f" Left out for having no value in it: {counted(left_out)}."
    summary = row(histogram(profile.counts), html.P(words, className="quiet"))
    return [summary, _chosen_by_target(start)]


def _chosen_by_target(start: Setup) -> Content:
    if not start.keep or start.target not in {one.column for one in start.keep.conditions}:
        return None
    return note(
        "The rows are chosen by their outcome, so the model will hold only where "
        f"{start.keep.label}. To predict '{start.target}' for any row, clear that below.",
        tone="warning",
    )


def _exposure(view: View, choices: Choices) -> Content:
    """The exposure or the scaling of an amount, folded away unless there is one."""
    start, target = choices.start, choices.proposal.target
    if target.task != "regression":
        return None
    is_scaled = target.name in start.scale or view.get(f"scale.{target.name}")
    return disclosure(
        "Predict a rate, such as claims per year, or scale the amounts",
        _fields(
            _exposure_select(view, numbers_in(choices), choices.first.exposure),
            None if start.exposure else scaling_select(view, choices, target.name, "Scaling"),
        ),
        _rate(view, choices),
        is_open=bool(start.exposure or choices.first.exposure or is_scaled),
    )


def _rate(view: View, choices: Choices) -> Content:
    """What an exposure makes of the target, and why it was guessed."""
    start, dataset = choices.start, choices.dataset
    if not (exposure := start.exposure):
        return None

    def compute() -> float:
        rows = kept_rows(view.workspace.frame(dataset.id), start.keep)
        return overall_rate(rows, start.target, exposure)

    try:
        rate = view.remember(
            ("rate", dataset.id, start.target, exposure, repr(start.keep)), compute
        )
    except InputError as error:
        return note(f"{error} Or clear the exposure above.", tone="problem")
    guessed = f"'{start.target}' grows with '{exposure}', so that is taken as the exposure. "
    return note(
        guessed if exposure == choices.proposal.exposure else "",
        f"The model predicts a rate: {start.target} per unit of {exposure}, which is "
        f"{number(rate)} overall. Each row counts as much as its {exposure}.",
    )


def _origin(view: View, dataset: DatasetInfo) -> Content:
    _, origin = starting_point(view, dataset)
    if not origin:
        return None
    afresh = view.link(start=AFRESH, **dict.fromkeys((*SETUP_KEYS, "direction", "group")))
    words: list[Content] = [f"Starting from {origin}. ", html.A("Start afresh", href=afresh)]
    return html.P(words, className="quiet small origin")


@part
def _leaks(view: View) -> Content:
    choices = Choices.read(view)
    in_use = set(choices.in_use(view))
    leaks = [
        leak for leak in choices.proposal.leaks if not any(map(choices.is_reserved, leak.columns))
    ]
    leaks.sort(key=lambda leak: not in_use.issuperset(leak.columns))
    return [_leak(view, leak, in_use) for leak in leaks[:_LEAKS_SHOWN]]


def _leak(view: View, leak: Leak, in_use: set[str]) -> Content:
    them = "it" if len(leak.columns) == 1 else "them"
    if not in_use.issuperset(leak.columns):
        off = quoted([name for name in leak.columns if name not in in_use])
        return note(html.Strong(f"Switched off, to keep the answer out: {off}. "), leak.reason)
    switch_off = view.link(**{f"use.{name}": "off" for name in leak.columns})
    return note(
        html.Strong("This gives the answer away. "),
        f"{leak.reason} If that is known only after the outcome, the model will look "
        "better than it is. ",
        html.A(f"Switch {them} off", href=switch_off),
        tone="warning",
    )


@part
def _columns(view: View) -> Content:
    choices = Choices.read(view)
    names = list(choices.proposal.columns)
    found = matching(view, names, [choices.default(name).display_name for name in names])
    if not found:
        return html.P("No other column has that in its name.", className="quiet")
    shown, pager = one_page(view, found)
    in_bulk = [_switch_many(view, found, len(found) == len(names), to) for to in ("on", "off")]
    foot = html.Div([row(*in_bulk), pager], className="row apart")
    return [column_table(view, choices, shown), foot, html.P(_LEGEND, className="quiet small")]


def _switch_many(view: View, names: list[str], are_all: bool, state: str) -> html.A:
    if are_all:
        return html.A(f"Switch all {state}", href=view.link(every=state, use=None))
    link = view.link(**{f"use.{name}": state for name in names})
    return html.A(f"Switch these {len(names):,} {state}", href=link)


def _split(view: View, choices: Choices) -> Content:
    first, guesses = choices.first, choices.proposal.columns
    dates_first = sorted(guesses, key=lambda name: guesses[name].kind != "date")
    times = [name for name in dates_first if guesses[name].role not in ("constant", "empty")]
    by_time = {"placeholder": "Random", "resets": ["since"]}
    remark = None
    if time := choices.start.time or choices.proposal.time:
        words = f"'{time}' tells when each row happened, so a second model is tested on "
        words += "random rows." if choices.start.time else "the latest rows."
        remark = html.P(f"{words} Train shows both results.", className="quiet small")
    return card(
        "Rows held back for testing",
        disclosure(
            "Change their share, test on the latest rows, or keep groups together",
            _fields(
                _share(view),
                controls.text(view, "seed", "Seed (picks the rows)", str(first.seed)),
            ),
            html.P(_OTHER_SPLITS, className="quiet"),
            _fields(
                role_select(view, "time", "The latest rows by", times, first.time, **by_time),
                _since(view, choices),
                role_select(view, "together", "Keep together by", list(guesses), first.group),
            ),
            is_open=bool(choices.start.time or choices.start.group),
        ),
        remark,
        suggestion(view, choices, "group"),
        about="The model never sees these rows, so they show how it would do on new cases.",
    )


@part
def _share(view: View) -> Content:
    """Nothing while the time at which the test rows start decides their share."""
    choices = Choices.read(view)
    if choices.test_from(view):
        return None
    share = round(100 * (choices.first.test_size or TEST_SIZE))
    shares = {each: f"{each}%" for each in sorted({*_TEST_SHARES, share})}
    return controls.select(view, "test", "Test share", shares, share)


def _since(view: View, choices: Choices) -> Content:
    if not (time := choices.start.time):
        return None
    is_date = choices.proposal.columns[time].kind == "date"
    hint = "Optional, such as 2024-01-31" if is_date else f"Optional: a value of {time}"
    return controls.text(view, "since", "Test from", choices.first_test_from, placeholder=hint)


def _held_back(view: View, choices: Choices) -> str:
    """Under a split by time, the rows themselves say how many they are, and where they start."""
    split = choices.split(view)
    if not (time := choices.start.time):
        return f"{split['test_size']:.0%} of the rows held back"
    setup = replace(choices.start, **split)

    def compute() -> str:
        rows = kept_rows(view.workspace.frame(choices.dataset.id), setup.keep)
        target = choices.proposal.target
        drawn = split_of(usable_rows(rows, setup, target, []), target, setup)
        return f"{counted(len(drawn.test_positions))} held back {drawn.description}"

    rules = setup.target, time, setup.group, setup.exposure, repr(setup.keep), repr(split)
    return view.remember(("held back", choices.dataset.id, *rules), compute)


@part
def _onward(view: View) -> Content:
    choices = Choices.read(view)
    in_use = choices.in_use(view)
    if not in_use:
        raise InputError("Every column is switched off. Switch on at least one.")
    words = (
        f"{len(in_use):,} of {counted(len(choices.proposal.columns), 'column')} in use, "
        f"and {_held_back(view, choices)}"
    )
    onward = view.link("/train", data=choices.dataset.id)
    button = link_button("Continue to training", onward, picture="arrow-right")
    return html.Div([html.P(words, role="status"), button], className="row apart")


page = Page(
    path="/setup",
    title="Set up",
    summary="Choose what to predict. The rest is already filled in, and you can change any of it.",
    icon="adjustments-horizontal",
    section="Build",
    order=2,
    layout=layout,
    needs="nothing",
    keeps=KEYS,
)
