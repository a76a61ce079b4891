"""The second step: try an edit on a curve, keep it with a reason, and save the edited model."""

from contextlib import suppress
from dataclasses import replace

import dash_mantine_components as dmc
from dash import Input, State, html

from components.explaining.choices import range_switch, ranked_terms
from components.framework.callbacks import callback, clicked
from components.framework.parts import Content, part
from components.framework.view import View, cached
from components.pages.compare.lineup import KEY as COMPARED
from components.pages.refine import drafts
from components.pages.refine.band_status import band_status
from components.theme import attributes
from components.widgets import controls
from components.widgets.chart_card import chart_card
from components.widgets.controls import Ranked
from components.widgets.jobs import check_idle, model_job
from components.widgets.layout import beside, card, row, stack, table
from components.widgets.states import empty_state, link_button, note, problem
from explain_core import Feature, InputError, Part, Study
from explain_core.refine import EditedEffect, Simplified, level_choices, score_on
from explain_core.text import counted, listed, percent
from explain_core.workspace import current_user, draft, start_saving_edits

_PROMISES = {
    "flatten": "Within the stretch, the feature will make no difference.",
    "merge": "The chosen levels will all count the same.",
    "smooth": "Within the stretch, or everywhere if none is chosen, the curve will be averaged.",
    "shift": "What you choose will move up or down against the rest.",
    "remove": "It will play no part in any prediction.",
}
_ROWS: dict[Part, str] = {"train": "Training rows", "test": "Test rows"}


def layout(view: View) -> Content:
    """The effects beside the one that is being edited, and then the edits so far."""
    ranking = _ranking(view)
    if not ranking:
        return empty_state("This model uses no feature", "It predicts the same for every row.")
    links = controls.ranked_list(view, "feature", "Effects", ranking, ranking[0].value)
    effects = card("Effects", links, about="Share of the importance")
    return [_summary(view), beside(effects, stack(_editor(view), band_status(view))), _edits(view)]


@cached
def _ranking(view: View) -> list[Ranked]:
    with suppress(InputError):  # a very deep model does not list its effects
        return ranked_terms(view.opened.importance("effect", output=view.output), 1, 2)
    return ranked_terms(view.opened.importance("feature", output=view.output), 1)


def _features(view: View) -> list[Feature]:
    schema = view.opened.model.schema
    view.pin(feature=_ranking(view)[0].value)
    names = view.several("feature", schema.names, what="feature")
    if len(names) > 2:
        raise InputError("Only a feature or a pair can be edited. Choose one in the list.")
    return [schema.features[schema.position(name)] for name in names]


def _summary(view: View) -> Content:
    """How a simple model compares with the one that it was made from."""
    info, origin, models = view.info, view.opened.model.origin, view.workspace.models
    if not isinstance(origin, Simplified) or info.parent_id not in models:
        return None
    parent, accuracy = models.get(str(info.parent_id)), view.opened.accuracy
    words = (
        f"These {counted(len(origin.effects), 'effect')} capture "
        f"{percent(max(origin.agreement, 0))} of the variation in the predictions of "
        f"“{parent.name}”. "
    )
    if accuracy is not None and accuracy.metric.key in parent.scores:
        metric, rows = accuracy.metric, "test " if info.test_rows else ""
        words += (
            f"The {rows}{metric.noun} is {metric.text(accuracy.score)}, against "
            f"{metric.text(parent.scores[metric.key])} before. "
        )
    compare = html.A("Compare them", href=view.link("/compare", **{COMPARED: parent.id}))
    return note(words, compare, " or ", html.A("export the table", href=view.link("/export")), ".")


@part
def _editor(view: View) -> Content:
    features = _features(view)
    actions = drafts.actions_for(features)
    choice = controls.segmented(
        view, drafts.key_of("action", features), "Action", actions, hide_label=True
    )
    form = card(None, row(choice, _promise(view)), _fields(view), _cost(view), _keeping(view))
    keys = {f"data_{one}": drafts.key_of(one, features) for one in ("low", "high", "levels")}
    return html.Div([_curve(view), form], className="stack editor", **attributes(**keys))


@part
def _promise(view: View) -> Content:
    return html.Span(_PROMISES[drafts.chosen_action(view, _features(view))], className="quiet")


@part
def _fields(view: View) -> Content:
    features = _features(view)
    feature, action, fields = features[0], drafts.chosen_action(view, features), []
    if action == "remove":
        return None
    if not feature.categorical:
        for field, label, end in (("low", "From", "lowest"), ("high", "To", "highest")):
            key = drafts.key_of(field, features)
            fields.append(controls.text(view, key, label, placeholder=f"The {end}", w=140))
    if action != "smooth":
        label = "Levels" if feature.categorical else "And these values"
        key = drafts.key_of("levels", features)
        fields.append(controls.multi_select(view, key, label, level_choices(feature), miw=200))
    if action == "shift":
        key = drafts.key_of("amount", features)
        fields.append(controls.text(view, key, drafts.amount_label(view), w=160))
    return html.Div(fields, className="row edit-fields")


def _studies(view: View) -> tuple[Study, Study | None]:
    """The model with the edits that were kept, and with the one that is being tried too."""
    kept, change = drafts.kept_edits(view), drafts.tried_edit(view, _features(view))
    before = draft(view.workspace, view.info.id, kept)
    return before, draft(view.workspace, view.info.id, (*kept, change)) if change else None


@part
def _curve(view: View) -> Content:
    features, after = _features(view), None
    before: Study = view.opened
    with suppress(InputError):  # the form says why, and the curve stays as it was
        before = draft(view.workspace, view.info.id, drafts.kept_edits(view))
        after = _studies(view)[1]
    effect = EditedEffect.of(before, after, [feature.name for feature in features], view.output)
    return chart_card(
        view,
        effect,
        effect.before.term.label,
        footer=range_switch(view, effect.before.axes),
        ignores="This shows the training rows, whatever the header says.",
        full_range=view.flag("full"),
    )


@part
def _cost(view: View) -> Content:
    try:
        before, after = _studies(view)
    except InputError as error:
        return problem(str(error))
    if after is None:
        if _features(view)[0].categorical:
            return note("Click levels in the chart, or pick them above, to see what it would cost.")
        return note("Drag across the chart, or fill in the fields, to see what it would cost.")
    schema, guaranteed = after.model.schema, after.model.origin.directions
    lost = [
        schema.features[schema.position(name)].label
        for name, way in before.model.origin.directions.items()
        if way and name not in guaranteed
    ]
    warning = f"The prediction would no longer be sure to keep its direction along {listed(lost)}."
    return [_scores(view, before, after), note(warning, tone="warning") if lost else None]


def _scores(view: View, before: Study, after: Study) -> Content:
    if (accuracy := view.opened.accuracy) is None:
        return note("These rows have no outcomes, so the cost in accuracy is not known.")
    metric, lines = accuracy.metric, []
    parts: dict[Part, str] = _ROWS if view.info.test_rows else {"all": "All rows"}
    for rows, name in parts.items():
        old, new = (score_on(study, rows, metric) for study in (before, after))
        if old is not None and new is not None:
            texts = [f"{old:,.4f}", f"{new:,.4f}", f"{new - old:+z,.4f}"]
            lines.append([name, *(text.replace("-", "−") for text in texts)])
    return table([metric.name, "Before", "After", "Change"], lines, numbers=(1, 2, 3))


@part
def _keeping(view: View) -> Content:
    reason = dmc.TextInput(
        id="edit-reason",
        label="Reason",
        placeholder="Why this is right. The report lists it.",
        value="",
        flex=1,
        miw=220,
    )
    keep = dmc.Button("Keep this edit", id="keep-edit", variant="default")
    # The key empties the field once its edit is kept.
    fields = html.Div(
        [reason, keep],
        key=view.get(drafts.KEY),
        className="row edit-fields",
        **attributes(data_submit="keep-edit"),
    )
    return [fields, html.Div(id="edit-problem")]


@callback(
    Input("keep-edit", "n_clicks"),
    State("edit-reason", "value"),
    role="viewer",
    problems="edit-problem",
)
def _keep(view: View, _clicks: int, reason: str | None) -> None:
    clicked()
    if (after := _studies(view)[1]) is None:
        raise InputError("There is no edit to keep yet. Fill in the fields above.")
    if not (reason := (reason or "").strip()):
        raise InputError("Give a reason for the edit. It is kept with the model.")
    change = replace(after.model.origin.edits[-1], reason=reason)
    view.go_to(drafts.link_to(view, (*drafts.kept_edits(view), change)))


@part
def _edits(view: View) -> Content:
    try:
        kept = drafts.kept_edits(view)
    except drafts.OfAnotherModel as error:
        back = link_button("Back to that model", view.link(model=error.model_id, feature=None))
        drop = link_button("Drop the edits", drafts.link_to(view, ()), primary=False)
        return card("Edits", problem(str(error)), row(back, drop))
    model = view.opened.model
    lines: list[list[Content]] = [
        [one.describe(model.schema), one.reason, one.who] for one in model.origin.edits
    ]
    lines += [[one.describe(model.schema), one.reason, html.Em("Not saved yet")] for one in kept]
    if not lines:
        return None
    listing = table(["Edit", "Reason", "By"], lines)
    if not kept:
        return card("Edits", listing)
    may = current_user().may("editor")
    save = dmc.Button("Save as a new model", id="save-edits", disabled=not may)
    about = (
        "This model stays as it is." if may else "Send this page’s address to an editor to save."
    )
    undo = link_button("Undo the last edit", drafts.link_to(view, kept[:-1]), primary=False)
    together = _scores(view, view.opened, draft(view.workspace, view.info.id, kept))
    actions = [row(save, undo), html.Div(id="save-edits-problem"), _job(view)]
    return card("Edits", listing, together, *actions, about=about)


@callback(Input("save-edits", "n_clicks"), role="editor", problems="save-edits-problem")
def _save(view: View, _clicks: int) -> None:
    clicked()
    check_idle(view, "The edited model is still being saved")
    if not (kept := drafts.kept_edits(view)):
        raise InputError("There are no edits to save. Keep one first.")
    view.go_to(view.link(job=start_saving_edits(view.workspace, view.info.id, kept).id))


@part
def _job(view: View) -> Content:
    return model_job(view, _open_model)


def _open_model(view: View, model_id: str) -> None:
    last = drafts.kept_edits(view)[-1].features[0]
    feature = last if last in view.workspace.models.get(model_id).features else None
    compared = {COMPARED: view.info.id}
    view.refresh()
    view.go_to(view.link("/compare", model=model_id, feature=feature, **compared))
